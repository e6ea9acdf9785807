package kernel_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/dbnkit/dbn/dbnkit/internal/tool/jupyter"
)

// ask sends a request about the place in code that | marks, and reads the reply.
func (s session) ask(kind, code string, reply any) {
	s.Helper()
	before, after, _ := strings.Cut(code, "|")
	request := map[string]any{"code": before + after, "cursor_pos": utf8.RuneCountInString(before)}
	content, err := s.kernel.Request(s.ctx, kind, request, func(jupyter.Message) {})
	must(s.TB, err)
	must(s.TB, json.Unmarshal(content, reply))
}

const typedCell = umbrellaCell + `
import (d "github.com/dbnkit/dbn/dbnkit"; "strings"; "gonum.org/v1/gonum/integrate/quad")
fit, err := dbnkit.Fit(m, days, dbnkit.MaxIter(1))
size := 3
type run struct { dbnkit.FitResult; label string }
func (r *run) twice() string { return r.label + r.label }
runs := []*run{}
func fresh() dbnkit.FitResult { size++; return fit }`

func TestHelpFollowsTheType(t *testing.T) {
	s := newSession(t)
	s.run(typedCell)
	for code, want := range map[string]string{
		"/* 雨 */ d.Smo|oth(m)":      "func Smooth(m *Model, obs dataframe.DataFrame",
		"d.Fit(m, f(x), \")\", |":   "\n\nFit ",
		`d.Scalar("x").Starts(|)`:   "func (n Node) Starts(",
		"quad.Fixed|":               "Fixed approximates the integral",
		"strings.Repeat|":           "func(string, int) string",
		"size|":                     "size int",
		"fit|":                      "FitResult is what",
		"fit.Model|":                "FitResult.Model *Model",
		"runs[0].Log|lik":           "Loglik is the log-likelihood",
		"fresh().Model.Save(|":      "func (m *Model) Save(",
		"days.Nrow|":                "Nrow returns the number of rows",
		"days.\n\tCol(`a`).Mean|()": "func (s Series) Mean() float64",
		"post, err := d.Smooth(m, days)\npost.Col|":  "func (df DataFrame) Col(",
		"for _, r := range runs {\n\tr.Model.Save(|": "func (m *Model) Save(",
		"d.Absent|": "",
		"fit.Save|": "",
		"|":         "",
	} {
		var got struct {
			Found bool
			Data  map[string]string
		}
		s.ask("inspect_request", code, &got)
		if text := got.Data["text/plain"]; got.Found != (want != "") || !strings.Contains(text, want) {
			t.Errorf("%s: got %q, want %q", code, text, want)
		}
	}
	s.gives("size", "3")
}

type completion struct {
	Matches []string
	Start   int `json:"cursor_start"`
	End     int `json:"cursor_end"`
}

func TestCompletionFollowsTheType(t *testing.T) {
	s := newSession(t)
	s.run(typedCell)
	for code, want := range map[string]string{
		"fit.Mo|":                           "Model",
		"fit.Nr|":                           "",
		"days.n|":                           "",
		"x := 1 + days.Nr|":                 "Nrow",
		"fit.Model.Sav|":                    "Save",
		"Show(days.Col(`a`).Me|)":           "Mean Median",
		"days.Select(0).\n\tNc|":            "Ncol",
		"runs[0].tw|":                       "twice",
		"runs[0].Log|":                      "Loglik",
		"fresh().Tr|":                       "Trace",
		"siz|":                              "size",
		"for _, r := range runs {\n\tr.tw|": "twice",
		"func (own *run) f(n int) { if c := own.Trace.Col(`a`); n > 0 { c.Me|": "Mean Median",
		"switch inner := fit; size {\ncase 1:\n\tinner.Mo|":                    "Model",
		"for { gone := fit }\ngone.Mo|":                                        "",
		"unknown.|":                                                            "",
		"import `sort`\nsort.Strin|":                                           "StringSlice Strings StringsAreSorted",
		"post, err := d.Smooth(m, days)\nShow(\n1,\npost.Nr|":                  "Nrow",
	} {
		var got completion
		s.ask("complete_request", code, &got)
		if strings.Join(got.Matches, " ") != want {
			t.Errorf("%s: got %q, want %q", code, got.Matches, want)
		}
	}
	s.fails("post", "undefined identifier")
	for _, value := range []string{"fit", "m", "days", "runs[0]"} {
		var got completion
		s.ask("complete_request", value+".|", &got)
		s.run("func use() { _ = " + value + "." + strings.Join(got.Matches, "; _ = "+value+".") + " }")
	}

	var got completion
	s.ask("complete_request", "// 雨 🌧.\né := strings.ToUpperS|(x)", &got)
	if got.Start != 21 || got.End != 29 || len(got.Matches) != 1 {
		t.Errorf("positions count characters, and the reply is %+v", got)
	}
}
