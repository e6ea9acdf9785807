package exchange_test

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/dbnkit/dbn/dbnkit"
)

func fixture(t testing.TB, name string) string {
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func parse(t *testing.T, text string) *dbnkit.Model {
	t.Helper()
	m, err := dbnkit.ParseModel([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func export(t *testing.T, m *dbnkit.Model, format string) string {
	t.Helper()
	text, err := m.Export(format)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// refuses checks the error for each change to a good file: {old, new, part of the error}.
func refuses(t *testing.T, good string, changes [][3]string) {
	t.Helper()
	for _, c := range changes {
		if _, err := dbnkit.ParseModel([]byte(strings.ReplaceAll(good, c[0], c[1]))); !strings.Contains(fmt.Sprint(err), c[2]) {
			t.Errorf("with %q: got %v, want %q", c[1], err, c[2])
		}
	}
}

func TestXDSL(t *testing.T) {
	good := fixture(t, "pump.xdsl")
	m := parse(t, strings.ReplaceAll(good, "north", "Troms\xf8"))
	site, wear, alarm := m.Nodes()[0], m.Nodes()[1], m.Nodes()[2]
	got := fmt.Sprint(site.Static, site.States, wear.Initial[0].Parents, wear.CPD.Parents, wear.CPD.Probs[3], alarm.Observed, alarm.CPD.Entries)
	if want := "true [Tromsø south] [Site] [Site Wear[t-1]] [0.7 0.3 0] true [{0 0 1} {1 0 1} {2 1 1}]"; got != want {
		t.Errorf("got %s", got)
	}
	if later := parse(t, strings.Replace(good, `order="1"`, `order="3"`, 1)).Nodes()[1]; later.CPD.Parents[1] != "Wear[t-3]" {
		t.Errorf("order 3 gives %v", later.CPD.Parents)
	}
	refuses(t, good, [][3]string{
		{"deterministic", "noisymax", `node "Alarm": noisymax nodes are not supported`},
		{`id="Site"`, `id="Site" dynamic="anchor"`, `node "Site": anchor nodes are not supported`},
		{"</dynamic>", `<cpt id="Wear" order="1"><parents>Wear</parents></cpt></dynamic>`, "order 1: it is defined twice"},
		{`order="1"`, `order="99999"`, "past the largest lag"},
		{`"Wear" order`, `"Site" order`, "not a node in the temporal plate"},
		{` dynamic="plate"`, "", "not a node in the temporal plate"},
		{"0.25 0.75", "0.25 0.7", "sum to 0.95"},
		{"0.25 0.75", "0.25", "do not make rows"},
		{"0.25 0.75", "0,25 0,75", `"0,25" is not a probability`},
		{"off off on", "off off up", `"up" is not one of its states`},
		{"</smile>", "", "line 35: unexpected EOF"},
	})
}

// testdata/pyagrum_check.py makes the files, and has pyAgrum read written.bif.
func TestBIFAgreesWithPyAgrum(t *testing.T) {
	m, err := parse(t, fixture(t, "pyagrum.bif")).Observe("alarm")
	if err != nil {
		t.Fatal(err)
	}
	written := export(t, m, "bif")
	if written != fixture(t, "written.bif") {
		t.Errorf("the written file is not the one that pyAgrum checked:\n%s", written)
	}
	if export(t, parse(t, written), "json") != export(t, m, "json") {
		t.Error("the model changed when it was written and read")
	}
	want := dbnkit.Must(dbnkit.ReadCSV("testdata/pyagrum.csv"))
	got := dbnkit.Must(dbnkit.Smooth(m, want, dbnkit.Ignore("wear", "load", "site")))
	for j, name := range want.Names()[1:] {
		for row, p := range got.Col(name).Float() {
			if q := want.Elem(row, j+1).Float(); math.Abs(p-q) > 1e-12 {
				t.Errorf("%s, row %d: got %v, want %v", name, row+1, p, q)
			}
		}
	}
}

const smallBIF = `/* two slices */ network "n" { property author x; }
variable weight { type discrete[2] {light, heavy}; property position = (1, 2); }
variable x_0 { type discrete [ 2 ] { a b }; }
variable x_1 { type discrete[2] {a, b}; }
probability (weight) { table 0.5, 0.5; }
probability (x_0) { table 1e-300 1; }
probability (x_1 | x_0, weight) {
  (b, light) 0.1 0.9; // out of order
  default 0.6 0.4;
}`

func TestBIFSyntax(t *testing.T) {
	nodes := parse(t, smallBIF).Nodes()
	got := fmt.Sprintln(nodes[0].Name, nodes[0].Static, nodes[1].Name, nodes[1].CPD.Parents, nodes[1].Initial[0].Probs, nodes[1].CPD.Probs)
	if want := "weight true x [x[t-1] weight] [[1e-300 1]] [[0.6 0.4] [0.6 0.4] [0.1 0.9] [0.6 0.4]]\n"; got != want {
		t.Errorf("got %s", got)
	}
	for _, lineEnd := range []string{"\r", "\r\n"} {
		if got := export(t, parse(t, strings.ReplaceAll("// a remark\n"+smallBIF, "\n", lineEnd)), "json"); got != export(t, parse(t, smallBIF), "json") {
			t.Errorf("with %q at the ends of lines: %s", lineEnd, got)
		}
	}
	refuses(t, smallBIF, [][3]string{
		{"{a, b}", "{a, c}", "their states differ"},
		{"[ 2 ]", "[3]", `line 3: variable "x_0" has 2 states, not 3`},
		{"(b, light)", "(b, lite)", `line 8: "lite" is not a state of "weight"`},
		{"(b, light)", "(b)", "1 labels for 2 parents"},
		{"(b, light)", "table", "one flat table"},
		{"default", "(b, light) 1 0; default", "line 9: the row is given twice"},
		{"default 0.6 0.4;", "", "has 1 rows of probabilities and needs 4"},
		{"0.4;\n}", "0.4", "line 9: the file is cut short"},
		{"| x_0,", "| z,", `"z" is not a declared variable`},
		{"(x_0) { table", "(x_0 | x_1) { default", "in the first slice, and cannot depend"},
		{"(weight) { table", "(weight | x_1) { default", "so it is static"},
		{"| x_0,", "|" + strings.Repeat(" x_0,", 60), "which is the limit"},
	})
}

func TestBIFNamesAndRefusals(t *testing.T) {
	coin := dbnkit.Table([][]float64{{0.5, 0.5}})
	flip := [][]float64{{0, 1}, {1, 0}}
	m, _ := dbnkit.NewModel(dbnkit.Discrete("x1", "-1", "1").Follows(coin), dbnkit.Discrete("y_", "a", "b").Starts(coin).Follows(dbnkit.Table(flip, "x1[t-1]")))
	if text := export(t, m, "bif"); !strings.Contains(text, "(y__t | x1_0)") || export(t, parse(t, text), "json") != export(t, m, "json") {
		t.Errorf("got %s", text)
	}
	for want, node := range map[string]dbnkit.Node{
		"continuous":             dbnkit.Scalar("x").Follows(dbnkit.Gaussian(nil)),
		"no parameters":          dbnkit.Discrete("x", "a").Follows(dbnkit.Table(nil)),
		"2 steps back":           dbnkit.Discrete("x", "a", "b").Starts(coin).Follows(dbnkit.Table(flip, "x[t-2]")),
		`the label "light rain"`: dbnkit.Discrete("x", "a", "light rain").Follows(coin),
		"only ASCII":             dbnkit.Discrete("雨", "a", "b").Follows(coin),
		"as a slice":             dbnkit.Discrete("weight", "a", "b").Follows(coin).Once(),
	} {
		m, _ := dbnkit.NewModel(node)
		if _, err := m.Export("bif"); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDOT(t *testing.T) {
	text := export(t, parse(t, fixture(t, "pump.xdsl")), "dot")
	for _, want := range []string{`n0 [label="Site", shape=box, peripheries=2];`, "n0 -> n1;", `n1 -> n1 [label=" t-1", style=dashed];`, `"Alarm", shape=box, style=filled`} {
		if !strings.Contains(text, want) || strings.Contains(text, "n0 -> n0") {
			t.Errorf("no %s in %s", want, text)
		}
	}
	m, _ := dbnkit.NewModel(dbnkit.Scalar("\"]; <b>&lt;\\N\nx\\").Follows(dbnkit.Gaussian(nil)))
	if text := export(t, m, "dot"); !strings.Contains(text, `  n0 [label="\"]; <b>&amp;lt;\\N x\\"];`+"\n}") {
		t.Errorf("a hostile name gives %s", text)
	}
}

// fuzz checks that a parser never panics, and that what it takes can be saved and read again unchanged.
func fuzz(f *testing.F, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, err := dbnkit.ParseModel([]byte(text))
		if err != nil {
			return
		}
		if saved := export(t, m, "json"); export(t, parse(t, saved), "json") != saved {
			t.Errorf("%s changed when it was read", saved)
		}
		export(t, m, "dot")
		_, _ = m.Export("bif")
	})
}

func FuzzXDSL(f *testing.F) { fuzz(f, fixture(f, "pump.xdsl")) }

func FuzzBIF(f *testing.F) { fuzz(f, smallBIF, fixture(f, "written.bif")) }
