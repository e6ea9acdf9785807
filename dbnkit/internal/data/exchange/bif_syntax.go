package exchange

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/scanner"
	"unicode"
)

// bifVariable is a variable of one slice, with its probability block.
type bifVariable struct {
	name     string
	states   []string
	parents  []string
	rows     []bifRow
	fallback []float64 // for the rows that are not listed
	defined  bool
}

type bifRow struct {
	given []string
	probs []float64
	line  int
}

// bifParser keeps its first error, after which it sees only the end of the file.
type bifParser struct {
	scanner.Scanner
	token     string // empty at the end
	err       error
	variables []*bifVariable
	byName    map[string]*bifVariable
}

const bifMarks = "{}()[]|,;"

func readBIF(text string) (*bifParser, error) {
	p := &bifParser{byName: map[string]*bifVariable{}}
	p.Init(strings.NewReader(text))
	p.Mode = scanner.ScanIdents | scanner.ScanStrings | scanner.ScanComments | scanner.SkipComments
	p.IsIdentRune = func(r rune, at int) bool {
		if r == '/' {
			return at > 0 // as in Asy/Patch; otherwise it opens a comment
		}
		return r > ' ' && !unicode.IsSpace(r) && !strings.ContainsRune(bifMarks+`"`, r)
	}
	p.Error = func(_ *scanner.Scanner, message string) { p.fail("%s", message) }
	for p.next(); p.token != ""; {
		switch p.token {
		case "network":
			p.skipPast("}")
		case "variable":
			p.variable()
		case "probability":
			p.probability()
		default:
			p.unexpected("network, variable or probability")
		}
	}
	return p, p.err
}

func (p *bifParser) fail(format string, args ...any) {
	p.token = ""
	if p.err == nil {
		p.err = fmt.Errorf("line %d: %s", p.Pos().Line, fmt.Sprintf(format, args...))
	}
}

func (p *bifParser) unexpected(wanted string) {
	if p.token == "" {
		p.fail("the file is cut short: %s should follow", wanted)
	}
	p.fail("found %.60q where %s should be", p.token, wanted)
}

func (p *bifParser) next() {
	p.token = ""
	if p.err == nil && p.Scan() != scanner.EOF && p.err == nil {
		p.token = p.TokenText()
	}
}

func (p *bifParser) accept(token string) bool {
	found := p.token == token
	if found {
		p.next()
	}
	return found
}

func (p *bifParser) expect(tokens ...string) {
	for _, token := range tokens {
		if !p.accept(token) {
			p.unexpected(strconv.Quote(token))
		}
	}
}

func (p *bifParser) skipPast(token string) {
	for p.token != token && p.token != "" {
		p.next()
	}
	p.expect(token)
}

func (p *bifParser) word() string {
	word := strings.Trim(p.token, `"`)
	if len(p.token) <= 1 && strings.Contains(bifMarks, p.token) {
		p.unexpected("a name or number")
	}
	p.next()
	return word
}

// list reads words, with or without commas, and the mark that ends them.
func (p *bifParser) list(end string) (words []string) {
	for p.err == nil && !p.accept(end) {
		words = append(words, p.word())
		p.accept(",")
	}
	return words
}

func (p *bifParser) numbers() []float64 {
	probs, err := parseProbabilities(p.list(";"))
	if err != nil {
		p.fail("%v", err)
	}
	return mendRounding(probs)
}

func (p *bifParser) variable() {
	p.next()
	v := &bifVariable{name: p.word()}
	if p.byName[v.name] != nil {
		p.fail("variable %q is declared twice", v.name)
	}
	p.variables, p.byName[v.name] = append(p.variables, v), v
	for p.expect("{"); p.err == nil && !p.accept("}"); {
		if p.accept("property") {
			p.skipPast(";")
			continue
		}
		p.expect("type", "discrete", "[")
		size := p.word()
		p.expect("]", "{")
		v.states = p.list("}")
		if size != strconv.Itoa(len(v.states)) {
			p.fail("variable %q has %d states, not %.60s", v.name, len(v.states), size)
		}
		p.expect(";")
	}
	if len(v.states) == 0 {
		p.fail("variable %q has no states", v.name)
	}
}

func (p *bifParser) probability() {
	p.expect("probability", "(")
	name := p.word()
	p.accept("|")
	parents := p.list(")")
	for _, name := range append(slices.Clone(parents), name) {
		if p.byName[name] == nil {
			p.fail("%.60q is not a declared variable", name)
		}
	}
	v := p.byName[name]
	if p.err != nil || v.defined {
		p.fail("variable %q has two probability blocks", name)
		return
	}
	v.parents, v.defined = parents, true
	for p.expect("{"); p.err == nil && !p.accept("}"); {
		switch row := (bifRow{line: p.Line}); {
		case p.accept("property"):
			p.skipPast(";")
		case p.accept("default"):
			v.fallback = p.numbers()
		case p.token == "table" && len(parents) > 0:
			p.fail("variable %q has parents and one flat table, which is not supported because tools order it differently; write a row for each combination of labels", name)
		default:
			if !p.accept("table") {
				p.expect("(")
				row.given = p.list(")")
			}
			row.probs = p.numbers()
			v.rows = append(v.rows, row)
		}
	}
}
