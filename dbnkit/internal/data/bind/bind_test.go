package bind

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/data/timeline"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/model"
)

func labelled(name string, states ...string) model.Node {
	return model.Node{Name: name, States: append([]string{}, states...), CPD: model.CPD{Kind: model.KindTable}}
}

func numeric(name string, columns ...string) model.Node {
	return model.Node{Name: name, Columns: columns, CPD: model.CPD{Kind: model.KindGaussian}}
}

func compiled(t testing.TB, parts ...model.Part) *network.Network {
	net, err := network.Compile(model.Assemble(parts))
	if err != nil {
		t.Fatal(err)
	}
	return net
}

// table reads rows that are set apart by " / ".
func table(t testing.TB, text string) frame.Frame {
	f, err := frame.ReadCSV(strings.NewReader(strings.ReplaceAll(text, " / ", "\n")), frame.Dialect{})
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func read(net *network.Network, f frame.Frame, rules Rules, gaps string) (*evidence.Data, error) {
	b, err := Match(net, f, rules)
	if err != nil {
		return nil, err
	}
	line, err := timeline.New(f, timeline.Rules{Used: b.Used, Taken: b.Taken, Gaps: gaps})
	if err != nil {
		return nil, err
	}
	return b.Read(line)
}

// describe lists the evidence on each variable, with "?" after any that is not complete.
func describe(data *evidence.Data, err error) (text string) {
	if err != nil {
		return err.Error()
	}
	for _, s := range data.Series {
		text += strings.ReplaceAll(fmt.Sprint(s.States, s.Soft, s.Values), "[]", "")
		text = strings.TrimSpace(text) + map[bool]string{true: ";", false: "?;"}[s.Complete]
	}
	return strings.Join(strings.Fields(strings.ReplaceAll(text, ";", "; ")), " ")
}

func TestColumns(t *testing.T) {
	weather := compiled(t, labelled("rain", "yes", "no"), labelled("umbrella", "yes", "no").Observe())
	track := compiled(t, numeric("state", "x", "v"), numeric("gps", "east", "north").Observe(), model.Inputs{"u"})
	cased := compiled(t, numeric("T").Observe(), numeric("x"), numeric("X").Observe())
	one := func(states ...string) *network.Network { return compiled(t, labelled("y", states...).Observe()) }
	names := func(names ...string) []string { return names }
	for _, c := range []struct {
		net   *network.Network
		text  string
		rules Rules
		want  string
	}{
		{weather, "umbrella,other / no,1 / yes,2", Rules{}, "?; [1 0];"},
		{weather, "umbrella,other / ,1 / NA,2 / NaN,3 / N/A,4 / no,5", Rules{}, "[-1 -1 -1 -1 1]?;"},
		{weather, "umbrellas,other / no,1", Rules{}, `observed node "umbrella": the data has no column "umbrella" (did you mean "umbrellas"? the columns are "umbrellas", "other")`},
		{weather, "Report,May / day,umbrella / mon,no", Rules{}, "row 1 holds that name, so if the header is there"},
		{weather, "umbrella / no / maybe", Rules{}, `column "umbrella", row 2: "maybe" is not a state of node "umbrella" (the states are "yes", "no")`},
		{weather, "umbrella / no", Rules{Ignore: names("umbrella")}, "?; ?;"},

		{weather, "rain,umbrella / no,no", Rules{}, `Labels("rain") (--labels) uses it as evidence, and Ignore("rain")`},
		{weather, "Rain,umbrella / no,no", Rules{}, `column "Rain" belongs to the hidden node`},
		{weather, "rain=yes,umbrella / 1,no", Rules{}, `column "rain=yes" belongs to the hidden node`},
		{weather, "rain,umbrella / no,no / ,no", Rules{Labels: names("rain")}, "[1 -1]?; [1 1];"},
		{weather, "Rain,umbrella / no,no", Rules{Ignore: names("rain")}, "?; [1];"},
		{weather, "rain,umbrella / no,no", Rules{Keep: names("rain")}, "?; [1];"},
		{weather, "rain,umbrella / no,no", Rules{Keep: names("rain", "umbrella"), Labels: names("rain")}, "[1]; [1];"},
		{weather, "umbrella / no", Rules{Labels: names("rain")}, `labelled node "rain": the data has no column`},
		{weather, "umbrella / no", Rules{Labels: names("umbrella")}, "is evidence already"},
		{weather, "umbrella / no", Rules{Labels: names("rain"), Ignore: names("rain")}, "both Labels and Ignore"},
		{weather, "umbrella / no", Rules{Ignore: names("typo")}, `option Ignore: the data has no column "typo"`},
		{weather, "umbrella / no", Rules{Keep: names("typo")}, `option Keep: the data has no column "typo"`},

		{weather, "umbrella=no,umbrella=yes / 0.2,0.8 / NA,", Rules{}, "[0.8 0.2 NaN NaN]?;"},
		{weather, "Umbrella=No,UMBRELLA=YES / 1,3", Rules{}, "[3 1]?;"},
		{weather, "umbrella,umbrella=no,umbrella=yes / no,, / ,1,2", Rules{}, "[1 -1] [NaN NaN 2 1]?;"},
		{weather, "umbrella,umbrella=no,umbrella=yes / no,1,2", Rules{}, "row 1: the row has both"},
		{weather, "umbrella=no / 1", Rules{}, `"umbrella=yes" is missing`},
		{weather, "umbrella=no,umbrella=ys / 1,1", Rules{}, `has no state "ys"`},
		{weather, "umbrella=no,umbrella=yes / 1,", Rules{}, "missing for this state"},
		{weather, "umbrella=no,umbrella=yes / 1,-1", Rules{}, "cannot be negative"},
		{weather, "umbrella=no,umbrella=yes / 0,0", Rules{}, "0 for every state"},

		{weather, "UMBRELLA / No / YES", Rules{}, "[1 0];"},
		{weather, "Umbrella,umbrella / yes,no", Rules{}, "?; [1];"},
		{weather, "Umbrella,UMBRELLA / yes,no", Rules{}, "differ only in letter case"},
		{weather, "Umbrella,UMBRELLA / yes,no", Rules{Ignore: names("Umbrella")}, "?; [1];"},
		{cased, "t,T,X / 1,20,3", Rules{}, "[20]; ?; [3];"},
		{cased, "t,X / 1,3", Rules{}, `no column "T"`},

		{weather, "seen,umbrella / no,yes", Rules{Columns: map[string]string{"umbrella": "seen"}}, "?; [1];"},
		{weather, "rain / no", Rules{Columns: map[string]string{"umbrella": "rain"}}, "?; [1];"},
		{weather, "p=yes,p=no / 1,2", Rules{Columns: map[string]string{"umbrella": "p"}}, "[1 2]?;"},
		{weather, "seen / no", Rules{Columns: map[string]string{"umbrellas": "seen"}}, `option Column: the model reads no column "umbrellas" (did you mean`},
		{weather, "seen / no", Rules{Columns: map[string]string{"umbrella": "sen"}}, `option Column: the data has no column "sen"`},
		{track, "east,north,push / 1,2,3", Rules{Columns: map[string]string{"east": "north", "north": "east", "u": "push"}}, "[2 1]; [3];"},

		{track, "north,east,u / 1,2.5,0 / ,3,0", Rules{}, "?; [2.5 1 3 NaN]?; [0 0];"},
		{track, "north,east,u / 1,2,0", Rules{Ignore: names("north")}, "[2 NaN]?;"},
		{track, "north,east,u,x / 1,2,0,7", Rules{Labels: names("state")}, "[7 NaN]?;"},
		{track, "north,east,u,v / 1,2,0,7", Rules{}, `column "v" belongs to the hidden node "state"`},
		{track, "north,u / 1,0", Rules{}, `no column "east"`},
		{track, "north,east / 1,0", Rules{}, `input "u": the data has no column`},
		{track, "north,east,u / 1,2,0", Rules{Ignore: names("u")}, `input "u" needs column "u"`},
		{track, "north,east,u / 1,2,0 / 1,+Inf,0", Rules{}, `column "east", row 2: +Inf is not a finite number`},
		{track, "north,east,u / 1,n/a,0 / 1,#DIV/0!,0", Rules{}, `column "east", row 2: "#DIV/0!" is not a finite number`},

		{one("NA", "None", "x"), "y,z / NA,1 / None,1 / ,1 / NaN,1", Rules{}, "[0 1 -1 -1]?;"},
		{one("0.5", "NA"), "y / NA / 0.50 / null", Rules{}, "[1 0 -1]?;"},
		{one("1", "None"), "y / None / 1", Rules{}, "[1 0];"},
		{one("Na", "K"), "y / NA", Rules{}, "could be a missing value or the state"},
		{one("007", "7"), "y / 7 / 007", Rules{}, "[1 0];"},
		{one("1.1", "1.10"), "y / 1.1", Rules{}, "AsText"},
		{one("On", "ON"), "y / ON / On", Rules{}, "[1 0];"},
		{one("On", "ON"), "y / on", Rules{}, `"on" could be any of the states "On", "ON"`},
		{one("On", "ON"), "y / on", Rules{Aliases: map[string]map[string]string{"y": {"on": "ON"}}}, "[1];"},
		{one("yes", "no"), "y / 0 / 1", Rules{Aliases: map[string]map[string]string{"y": {"0": "no", "1": "yes"}}}, "[1 0];"},
		{one("yes", "no"), "y / 0", Rules{Aliases: map[string]map[string]string{"y": {"0": "nope"}}}, `option Alias: node "y" has no state "nope"`},
		{one("café", "light rain", "雨"), "y / CAFE\u0301 / light\u00a0rain / 雨", Rules{}, "[0 1 2];"},
	} {
		if got := describe(read(c.net, table(t, c.text), c.rules, "")); !strings.Contains(got, c.want) {
			t.Errorf("%s with %+v:\n got %s\nwant %s", c.text, c.rules, got, c.want)
		}
	}
}

func TestLabelsInAnyGotaType(t *testing.T) {
	net := compiled(t, labelled("y", "0", "1").Observe())
	for _, s := range []series.Series{
		series.Ints([]any{1, 0, nil}), series.Floats([]float64{1, 0, math.NaN()}), series.Bools([]any{true, false, nil}),
		series.Strings([]string{"1.0", " 0", "NaN"}), series.Strings([]string{"1", "0", ""}),
	} {
		s.Name = "y"
		f, _ := frame.View(dataframe.New(s))
		if got := describe(read(net, f, Rules{}, "")); got != "[1 0 -1]?;" {
			t.Errorf("%v: got %s", s, got)
		}
	}
}

// Long columns take the cached paths, here with more labels than a cache has slots, shuffled rows and filled gaps.
func TestLongColumns(t *testing.T) {
	const rows, states = 100_000, 700
	rng := rand.New(rand.NewPCG(1, 2))
	var labels []string
	for state := range states {
		labels = append(labels, fmt.Sprint(state))
	}
	net := compiled(t, labelled("text", labels...).Observe(), labelled("int", labels...).Observe(), labelled("float", labels...).Observe(), numeric("x").Observe())
	f := frame.Frame{frame.NewStrings("text", rows), frame.NewInts("int", rows), frame.NewFloats("float", rows), frame.NewInts("x", rows), frame.NewInts("sequence", rows), frame.NewInts("t", rows)}
	var want [2][]int32
	for row := range rows {
		state, sequence := rng.IntN(states+1)-1, min(row, rng.IntN(2))
		if len(want[sequence]) > 0 && rng.IntN(50) == 0 {
			want[sequence] = append(want[sequence], missing)
		}
		f[4].Ints[row].Value, f[5].Ints[row].Value = sequence, len(want[sequence])
		want[sequence] = append(want[sequence], int32(state))
		f[0].Strings[row].Value, f[1].Ints[row].Value, f[2].Floats[row].Value, f[3].Ints[row].Value = labels[max(0, state)], state, float64(state), state
		for i := 0; i < 4 && state < 0; i++ {
			f[i].SetMissing(row)
		}
	}
	data, err := read(net, f, Rules{}, timeline.Fill)
	if err != nil {
		t.Fatal(err)
	}
	for step, state := range append(want[0], want[1]...) {
		s := data.Series
		if x := s[3].Values[step]; s[0].States[step] != state || s[1].States[step] != state || s[2].States[step] != state || x != float64(state) && !(state < 0 && math.IsNaN(x)) {
			t.Fatalf("step %d is not state %d", step, state)
		}
	}
	for i, s := range data.Series {
		if s.Complete {
			t.Errorf("series %d has gaps and is called complete", i)
		}
	}
}

func TestStatesFromTheData(t *testing.T) {
	for text, want := range map[string]string{
		"Y / b / 10 / NA / 9 / None / a / N/A": "[9 10 None a b]", "y / 2 / ? / 1": "[1 2]", "y / 2 / None / 1": "[1 2 None]",
		"y / a / ?": `row 2: "?" may be a missing value or a label`, "y / 1.1 / 1.10 / 1.2": "[1.1 1.10 1.2]",
		"y / On / on": "differ only in letter case", "y / NA": "no labels", "z / 1": `no column "y"`,
	} {
		net, err := ListStates(compiled(t, labelled("y").Observe()), table(t, text), Rules{Literal: []string{"None"}})
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(net.Variables[0].States)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s", text, got)
		}
	}
}

func BenchmarkRead(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 2))
	words := []string{"yes", "no", "light rain", "heavy rain", "1", "2", "3", "4"}
	for _, rows := range []int{5, 1e6} {
		f := frame.Frame{frame.NewStrings("shared", rows), frame.NewStrings("copied", rows), frame.NewInts("int", rows), frame.NewFloats("x", rows)}
		for row := range rows {
			word := words[rng.IntN(len(words))]
			f[0].Strings[row].Value, f[1].Strings[row].Value, f[2].Ints[row].Value = word, strings.Clone(word), 1+rng.IntN(4)
		}
		for i, node := range []model.Node{labelled("shared", words...), labelled("copied", words...), labelled("int", words...), numeric("x")} {
			net := compiled(b, labelled("hidden", "a", "b"), node.Observe())
			b.Run(fmt.Sprint(node.Name, rows), func(b *testing.B) {
				for b.Loop() {
					if _, err := read(net, f[i:i+1], Rules{}, ""); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
