package report

import (
	"encoding/json"
	"html"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/dbnkit/dbn/dbnkit/internal/tool/notebook"
)

func render(t *testing.T, dir string, cells ...notebook.Cell) string {
	t.Helper()
	page, err := HTML(&notebook.Notebook{Cells: cells}, Options{Dir: dir, Name: "untitled"})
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
		"text":                    "<title>untitled</title>",
		"# Rain & sun":            "<title>Rain &amp; sun</title>",
		"| a |\n|---|\n| 1 |":     "<td>1</td>",
		"```go\nfunc f() {}\n```": `<span class="keyword">func</span>`,
		"![](a%20b.png)":          `src="data:image/png;base64,YWJj"`,
		"![](attachment:x.png)":   `src="data:image/png;base64,AAAA"`,
		"$5 and *then* $6":        "$5 and <em>then</em> $6",
	} {
		cell := notebook.Cell{Type: "markdown", Source: source, Attachments: map[string]notebook.Bundle{"x.png": bundle("image/png", "AAAA")}}
		if page := render(t, dir, cell); !strings.Contains(page, want) {
			_, body, _ := strings.Cut(page, "<main>")
			t.Errorf("%q: no %q in %s", source, want, body)
		}
	}
}

func TestMissingImageNamesTheCell(t *testing.T) {
	_, err := HTML(&notebook.Notebook{Cells: []notebook.Cell{{Type: "markdown", Source: "![](gone.png)"}}}, Options{Dir: t.TempDir()})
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
		{Type: "display_data", Data: bundle("image/png", hostile), Metadata: map[string]any{"image/png": map[string]any{"width": hostile, "alt": hostile}}},
		{Type: "display_data", Data: bundle(hostile, "")},
	}})
	if strings.Contains(page, "<script") || !strings.Contains(page, "default-src 'none'") {
		t.Error(page)
	}
}

func TestFormulas(t *testing.T) {
	for source, want := range map[notebook.Text]string{
		`so $a*b*c < \{d\}$ holds`:                       "<mo>&lt;</mo>",
		"雨 $$\n\\alpha_1\n$$ after":                      "<msub><mi>α</mi><mn>1</mn></msub>",
		"\\begin{align}\na &= b\n\\end{align}":           "<mtable",
		`$\newcommand{\half}{\frac{1}{2}}$ $\half$`:      "<mfrac>",
		`$\nosuchmacro{a_1} < b_1$`:                      `<code class="tex">\nosuchmacro{a_1} &lt; b_1</code>`,
		`$\operatorname{tr} A$`:                          ">tr</mo>",
		`$$\frac{a$$`:                                    `<code class="tex display">\frac{a</code>`,
		`$$a, \qquad b$$`:                                `</math><math`,
		`$$\left(a \quad b\right) \frac{c \quad d}{e}$$`: `<mfrac>`,
		`\$5 or \$6, \*plain\*`:                          "<p>$5 or $6, *plain*</p>",
		`$\text{<script>alert(1)</script>} & b$`:         "alert",
	} {
		page := render(t, "", notebook.Cell{Type: "markdown", Source: source})
		if _, body, _ := strings.Cut(page, "<main>"); !strings.Contains(body, want) || strings.Contains(body, "<script") {
			t.Errorf("%q: want %q in %s", source, want, body)
		}
	}
}

func TestFormulasGiveTheSameBytes(t *testing.T) {
	cell := notebook.Cell{Type: "markdown", Source: `$$\left(\sum_i \hat x_i\right) \begin{array}{l|r} 1 & 2 \\ 3 & 4 \end{array}$$`}
	first := render(t, "", cell)
	for range 20 {
		if page := render(t, "", cell); page != first || !strings.Contains(page, "<mtable") {
			t.Fatalf("got\n%s\nthen\n%s", first, page)
		}
	}
}

func TestHighlightingKeepsTheSource(t *testing.T) {
	tags := regexp.MustCompile(`<[^>]*>`)
	for _, source := range []string{"x := f(1e3, '<') // <b>\n/* two\nlines */ y", "%go111module on\n$ls #", "`open\nraw", "\"open\nfor", "/* open", "\ufeff雨 := \xff 0x"} {
		if got := html.UnescapeString(tags.ReplaceAllString(string(highlight(source, "go")), "")); got != "\n"+source {
			t.Errorf("%q became %q", source, got)
		}
	}
}
