package report

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dbnkit/dbn/dbnkit/internal/notebook"
)

func render(t *testing.T, dir string, cells ...notebook.Cell) string {
	t.Helper()
	page, err := HTML(&notebook.Notebook{Cells: cells}, dir, "untitled")
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

func bundle(mime, text string) notebook.Bundle {
	encoded, _ := json.Marshal(text)
	return notebook.Bundle{mime: encoded}
}

func TestMarkdown(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "a b.png"), []byte("abc"), 0o600); err != nil {
		t.Fatal(err)
	}
	for source, want := range map[notebook.Text]string{
		"text":                         "<title>untitled</title>",
		"# Rain & sun":                 "<title>Rain &amp; sun</title>",
		"| a |\n|---|\n| 1 |":          "<td>1</td>",
		"```go\nfunc f() {}\n```":      `<span class="kd">func</span>`,
		"![](a%20b.png)":               `src="data:image/png;base64,YWJj"`,
		"![](attachment:x.png)":        `src="data:image/png;base64,AAAA"`,
		`so $a*b*c < \{d\}$ holds`:     `so <code class="tex">a*b*c &lt; \{d\}</code> holds`,
		"雨 $$\nα_1 \\\\ b_2\n$$ after": "雨 <code class=\"tex display\">α_1 \\\\ b_2</code> after",
		"$5 and *then* $6":             "$5 and <em>then</em> $6",
	} {
		cell := notebook.Cell{Type: "markdown", Source: source, Attachments: map[string]notebook.Bundle{"x.png": bundle("image/png", "AAAA")}}
		if page := render(t, dir, cell); !strings.Contains(page, want) {
			_, body, _ := strings.Cut(page, "<main>")
			t.Errorf("%q: no %q in %s", source, want, body)
		}
	}
}

func TestMissingImageNamesTheCell(t *testing.T) {
	_, err := HTML(&notebook.Notebook{Cells: []notebook.Cell{{Type: "markdown", Source: "![](gone.png)"}}}, t.TempDir(), "")
	if err == nil || !strings.Contains(err.Error(), "cell 1") || !strings.Contains(err.Error(), "gone.png") {
		t.Error(err)
	}
}

func TestTextStaysText(t *testing.T) {
	const hostile = `"><script>alert(1)</script>`
	page := render(t, "", notebook.Cell{Type: "raw", Source: hostile}, notebook.Cell{Type: "code", Source: hostile, Outputs: []notebook.Output{
		{Type: "stream", Name: hostile, Text: hostile},
		{Type: "error", Traceback: []string{hostile}},
		{Type: "execute_result", Data: bundle("text/plain", hostile)},
		{Type: "display_data", Data: bundle("image/svg+xml", hostile)},
		{Type: "display_data", Data: bundle("image/png", hostile), Metadata: map[string]any{"image/png": map[string]any{"width": hostile}}},
		{Type: "display_data", Data: bundle(hostile, "")},
	}})
	if strings.Contains(page, "<script") || !strings.Contains(page, "default-src 'none'") {
		t.Error(page)
	}
}
