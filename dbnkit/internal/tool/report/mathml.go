package report

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/wyatt915/treeblood"
)

// typesetter turns the TeX of one report into MathML, which browsers draw without
// a script. It remembers each \newcommand for the formulas that follow.
type typesetter struct{ document *treeblood.Pitziil }

// TreeBlood lacks these common commands and environments. A report numbers no equations.
var (
	macros = map[string]string{
		"arg": `\mathop{arg}`, "operatorname": `\mathop{#1}`, "stackrel": `\overset{#1}{#2}`, "nonumber": `{}`,
		"bm": `\boldsymbol{#1}`, "textbf": `\mathbf{\text{#1}}`, "textit": `\mathit{\text{#1}}`, "textrm": `\text{#1}`,
	}
	environments = strings.NewReplacer("{gather}", "{matrix}", "{gather*}", "{matrix}", "{gathered}", "{matrix}", "{split}", "{aligned}")
)

func newTypesetter() typesetter {
	document := treeblood.NewDocument(macros, false)
	document.PrintOneLine = true
	return typesetter{document}
}

// typeset returns a formula's markup. TeX that cannot be converted shows as its source.
// Equations that stand side by side each get their own, so that a narrow page can break between them.
func (t typesetter) typeset(tex string, display bool) string {
	if !display {
		return t.convert(tex, false)
	}
	var markup strings.Builder
	for _, equation := range sideBySide(tex) {
		markup.WriteString(t.convert(equation, true))
	}
	return `<span class="equations">` + markup.String() + "</span>"
}

var texToken = regexp.MustCompile(`\\[a-zA-Z]+|\\.|[{}]`)

// sideBySide splits TeX at each \quad and \qquad that lies outside all groups.
func sideBySide(tex string) []string {
	var pieces []string
	start, depth := 0, 0
	for _, at := range texToken.FindAllStringIndex(tex, -1) {
		switch tex[at[0]:at[1]] {
		case "{", `\begin`, `\left`:
			depth++
		case "}", `\end`, `\right`:
			depth--
		case `\quad`, `\qquad`:
			if depth == 0 {
				pieces = append(pieces, tex[start:at[0]])
				start = at[1]
			}
		}
	}
	pieces = append(pieces, tex[start:])
	return slices.DeleteFunc(pieces, func(piece string) bool { return strings.TrimSpace(piece) == "" })
}

func (t typesetter) convert(tex string, display bool) string {
	convert, class := t.document.TextStyle, "tex"
	if display {
		convert, class = t.document.DisplayStyle, "tex display"
	}
	markup, err := convert(environments.Replace(tex))
	if err == nil {
		// The annotation repeats the source, without escaping it.
		markup, _, _ = strings.Cut(strings.TrimSpace(markup), "<annotation ")
		markup, err = canonical(markup + "</semantics></math>")
	}
	if err != nil {
		return fmt.Sprintf(`<code class="%s">%s</code>`, class, html.EscapeString(tex))
	}
	return markup
}

// canonical checks MathML and sorts its attributes and styles, which come in random order.
func canonical(markup string) (string, error) {
	decoder := xml.NewDecoder(strings.NewReader(markup))
	decoder.Entity = xml.HTMLEntity
	decoder.Strict = false // MathML has more entities than HTML 4
	var out strings.Builder
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return out.String(), nil
		} else if err != nil {
			return "", err
		}
		switch token := token.(type) {
		case xml.StartElement:
			name := token.Name.Local
			if name == "merror" || name[0] != 'm' && name != "semantics" && name != "none" {
				return "", fmt.Errorf("the formula holds <%s>", name)
			}
			out.WriteString("<" + name + attributes(token.Attr) + ">")
		case xml.EndElement:
			out.WriteString("</" + token.Name.Local + ">")
		case xml.CharData:
			out.WriteString(html.EscapeString(html.UnescapeString(string(token))))
		}
	}
}

func attributes(all []xml.Attr) (text string) {
	slices.SortStableFunc(all, func(a, b xml.Attr) int { return cmp.Compare(a.Name.Local, b.Name.Local) })
	for _, attribute := range all {
		value := attribute.Value
		if attribute.Name.Local == "style" {
			value = strings.Join(slices.Sorted(strings.SplitAfterSeq(value, ";")), "")
		}
		text += fmt.Sprintf(` %s="%s"`, attribute.Name.Local, html.EscapeString(value))
	}
	return text
}
