package notebook

import (
	"strings"
	"testing"
)

func withParameters(source string) *Notebook {
	return &Notebook{Cells: []Cell{{Type: "code", Source: Text(source), Metadata: map[string]any{"tags": []any{"parameters"}}}}}
}

func TestAParameterKeepsItsType(t *testing.T) {
	for _, c := range []struct{ source, value, want string }{
		{`x := "a" // 雨`, "b\"\n", `x := "b\"\n" // 雨`},
		{"import (\n\"fmt\"\n)\n雨, x := 1, -2", "+08", "import (\n\"fmt\"\n)\n雨, x := 1, 8"},
		{`x := 1.0 / 3`, "2", `x := 2.0`},
		{`x := 1e-6`, "-1e-9", `x := -1e-09`},
		{`var x float64 = 1`, "0.5", `var x float64 = 0.5`},
		{`var x string`, "", `var x string = ""`},
		{`const ( y = 1; x = false )`, "TRUE", `const ( y = 1; x = true )`},
		{`x := int64(1)`, "5", `x := int64(5)`},
		{`x := []float64{}`, "1, 2.5", `x := []float64{1.0, 2.5}`},
		{`x := []string{"a"}`, "", `x := []string{}`},
	} {
		nb := withParameters(c.source)
		if err := nb.SetParameter("x", c.value); err != nil || string(nb.Cells[0].Source) != c.want {
			t.Errorf("%s with %q became %s (%v)", c.source, c.value, nb.Cells[0].Source, err)
		}
	}
}

func TestBadParametersAreRefused(t *testing.T) {
	for _, c := range []struct{ source, value, want string }{
		{`days := 1`, "1+1", `"1+1" is not a value of its type, int`},
		{`days := 1`, "1.5", "its type, int"},
		{`var days uint8`, "256", "its type, uint8"},
		{`days := 1.5`, "NaN", "its type, float64"},
		{`days := true`, "panic(1)", "its type, bool"},
		{`days := []int{1}`, "1,x", `"x" is not`},
		{`days := count()`, "1", "must be declared with a literal"},
		{`day := 1`, "1", `did you mean "day"?`},
		{"days := 1\ndays := 2", "1", "declared twice"},
		{`func days() {}`, "1", "only imports and statements"},
		{`import (`, "1", "parameters"},
		{``, "1", `a cell tagged "parameters"`},
	} {
		nb := withParameters(c.source)
		err := nb.SetParameter("days", c.value)
		if err == nil || !strings.Contains(err.Error(), c.want) || string(nb.Cells[0].Source) != c.source {
			t.Errorf("%s with %q: got %v, want %q", c.source, c.value, err, c.want)
		}
	}
}
