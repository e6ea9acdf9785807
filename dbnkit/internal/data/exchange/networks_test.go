package exchange_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/dbnkit/dbn/dbnkit"
)

// smoothed checks a column of the posterior on a table, by every exact engine for discrete networks.
func smoothed(t *testing.T, m *dbnkit.Model, table, column string, want ...float64) {
	t.Helper()
	obs := dbnkit.Must(dbnkit.ParseCSV(strings.NewReader(table)))
	m, err := m.Observe(obs.Names()...)
	if err != nil {
		t.Fatal(err)
	}
	for _, engine := range []string{"auto", "interface", "direct"} {
		beliefs, err := dbnkit.Smooth(m, obs, dbnkit.Engine(engine))
		if err != nil {
			t.Fatal(err)
		}
		for row, p := range beliefs.Col(column).Float() {
			if math.Abs(p-want[row]) > 1e-12 {
				t.Errorf("%s, row %d, engine %s: got %v, want %v", column, row+1, engine, p, want[row])
			}
		}
	}
}

const plainBIF = `network unknown { }
variable heart { type discrete [ 2 ] { sound, ill }; }
variable xray { type discrete [ 3 ] { <5, >=7.5, Asy/Patch }; } // a remark
probability ( heart ) { table 0.8, 0.2; }
probability ( xray | heart ) { (sound) 0.7, 0.2, 0.1; (ill) 0.1, 0.3, 0.6; }`

const plainXDSL = `<smile><nodes>
<cpt id="heart"><state id="sound"/><state id="ill"/><probabilities>0.8 0.2</probabilities></cpt>
<cpt id="xray"><state id="&lt;5"/><state id=">=7.5"/><state id="Asy/Patch"/><parents>heart</parents>
<probabilities>0.7 0.2 0.1 0.1 0.3 0.6</probabilities></cpt></nodes></smile>`

func TestEachRowOfAPlainNetworkIsACase(t *testing.T) {
	for _, text := range []string{plainBIF, plainXDSL} {
		smoothed(t, parse(t, text), "xray\nAsy/Patch\n>=7.5\nNA\n", "heart=ill", 0.12/0.2, 0.06/0.22, 0.2)
	}
}

func TestRowsWithThreeDigitsAreRescaled(t *testing.T) {
	smoothed(t, parse(t, strings.Replace(plainBIF, "0.7, 0.2, 0.1", "0.333, 0.333, 0.333", 1)), "xray\n<5\n", "heart=ill", 0.02/(0.02+0.8/3))
}

func binaryBIF(names string, tables string) string {
	text := "network n { }\n"
	for name := range strings.FieldsSeq(names) {
		text += fmt.Sprintf("variable %s { type discrete[2] {a, b}; }\n", name)
	}
	return text + tables
}

func describe(m *dbnkit.Model) string {
	var nodes []string
	for _, node := range m.Nodes() {
		nodes = append(nodes, fmt.Sprint(node.Name, node.CPD.Parents, map[bool]string{true: "static"}[node.Static]))
	}
	return strings.Join(nodes, " ")
}

func TestRolesOfBIFVariables(t *testing.T) {
	for _, c := range []struct{ families, want string }{
		{"x_0; x_1|x_0; x_2|x_1", "x_0[] x_1[x_0] x_2[x_1]"},
		{"x0; xt|x0,shockt; shockt", "x[x[t-1] shock] shock[]"},
		{"x_0; x_t|x_0; echo_t|x_0", "x[x[t-1]] echo[x[t-1]]"},
		{"x_0; x_1|x_0; echo_1|x_1; weight", "x[x[t-1]] echo[x] weight[]static"},
		{"x0|weight; xt|x0,weight; weight|height; height", "x[x[t-1] weight] weight[height]static height[]static"},
	} {
		var names, tables string
		for family := range strings.SplitSeq(c.families, ";") {
			name, _, _ := strings.Cut(family, "|")
			names += name
			tables += fmt.Sprintf("probability (%s) { default 0.3 0.7; }\n", family)
		}
		if got := describe(parse(t, binaryBIF(names, tables))); got != c.want {
			t.Errorf("%s: got %s, want %s", c.families, got, c.want)
		}
	}
}

func TestSlicesThatDifferGetNoArc(t *testing.T) {
	m := parse(t, binaryBIF("x0 xt y0 yt", `probability (x0) { table 0.5 0.5; } probability (xt) { table 0.2 0.8; }
		probability (y0|x0) { (a) 0.9 0.1; (b) 0.3 0.7; } probability (yt|xt) { (a) 0.6 0.4; (b) 0.1 0.9; }`))
	if got := describe(m); got != "x[] y[x]" {
		t.Errorf("got %s", got)
	}
	for _, format := range []string{"json", "bif"} {
		smoothed(t, parse(t, export(t, m, format)), "y\na\na\nb\n", "x=a", 0.45/0.6, 0.12/0.2, 0.08/0.8)
	}
}

func TestStaticNodesAloneSurviveBIF(t *testing.T) {
	m, _ := dbnkit.NewModel(dbnkit.Discrete("kind", "a", "b").Follows(dbnkit.Table([][]float64{{0.5, 0.5}})).Once())
	if got := describe(parse(t, export(t, m, "bif"))); got != "kind[]static" {
		t.Errorf("got %s", got)
	}
}

func TestSeveralTemporalArcs(t *testing.T) {
	rows := func(n int) string {
		text := "<probabilities>"
		for row := range n {
			text += fmt.Sprint(float64(row+1)/32, " ", 1-float64(row+1)/32, " ")
		}
		return text + "</probabilities></cpt>"
	}
	node := func(id, parents string, n int) string {
		return `<cpt id="` + id + `" dynamic="plate"><state id="a"/><state id="b"/><parents>` + parents + "</parents>" + rows(n)
	}
	m := parse(t, "<smile><nodes>"+node("u", "", 1)+node("v", "", 1)+node("x", "u", 2)+"</nodes><dynamic>"+
		`<cpt id="x" order="3"><parents>u</parents>`+rows(16)+`<cpt id="x" order="1"><parents>v u</parents>`+rows(8)+"</dynamic></smile>")
	if got := describe(m); got != "u[] v[] x[u v[t-1] u[t-1] u[t-3]]" {
		t.Errorf("got %s", got)
	}
	// The parents' states, as binary digits, number the row.
	smoothed(t, m, "u,v\nb,a\na,b\nb,a\na,a\n", "x=a", (0b1+1)/32.0, (0b001+1)/32.0, (0b110+1)/32.0, (0b0011+1)/32.0)
}

func TestXDSLFromPyAgrumIsRefusedWhereTheOrderMatters(t *testing.T) {
	const signed = `</nodes><extensions><genie version="1.0" app="aGrUM 2.3.2"/></extensions>`
	const child = `<cpt id="c"><state id="a"/><state id="b"/><parents>heart xray</parents>
<probabilities>1 0 1 0 1 0 0 1 0 1 0 1</probabilities></cpt>`
	parse(t, strings.Replace(plainXDSL, "</nodes>", signed, 1))
	parse(t, strings.Replace(plainXDSL, "</nodes>", child+"</nodes>", 1))
	_, err := dbnkit.ParseModel([]byte(strings.Replace(plainXDSL, "</nodes>", child+signed, 1)))
	if !strings.Contains(fmt.Sprint(err), `node "c": pyAgrum wrote the file`) {
		t.Error(err)
	}
}
