package kernel_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/dbnkit/dbn/dbnkit/internal/tool/jupyter"
	"github.com/dbnkit/dbn/dbnkit/kernel"
)

func TestInspectionFindsTheNameOrTheCall(t *testing.T) {
	s := newSession(t)
	s.run(`import (d "github.com/dbnkit/dbn/dbnkit"; "strings"; "gonum.org/v1/gonum/integrate/quad"); size := 3`)
	for code, want := range map[string]string{
		"/* 雨 */ d.Smo|oth(m)":    "func Smooth(m *Model, obs dataframe.DataFrame",
		"d.Fit(m, f(x), |":        "\n\nFit ",
		`d.Scalar("x").Starts(|)`: "func (n Node) Starts(",
		"quad.Fixed|":             "Fixed approximates the integral",
		"strings.Repeat|":         "func(string, int) string",
		"size|":                   "size int",
		"d.Absent|":               "",
		"|":                       "",
	} {
		before, after, _ := strings.Cut(code, "|")
		request := map[string]any{"code": before + after, "cursor_pos": utf8.RuneCountInString(before)}
		reply, err := s.kernel.Request(s.ctx, "inspect_request", request, func(jupyter.Message) {})
		must(t, err)
		var got kernel.Inspection
		must(t, json.Unmarshal(reply, &got))
		if text := got.Data["text/plain"]; got.Found != (want != "") || !strings.Contains(text, want) {
			t.Errorf("%s: got %q, want %q", code, text, want)
		}
	}
}

// A front end waits for these replies, which gophernotes alone never sends.
func TestOtherRequestsAreAnswered(t *testing.T) {
	s := newSession(t)
	for _, kind := range []string{"history_request", "comm_info_request"} {
		reply, err := s.kernel.Request(s.ctx, kind, map[string]any{}, func(jupyter.Message) {})
		must(t, err)
		wantAll(t, string(reply), `"status":"ok"`)
	}
}
