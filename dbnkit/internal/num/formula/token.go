package formula

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

type tokenKind int

const (
	end tokenKind = iota
	number
	name
	label  // a state, in quotes
	symbol // an operator, a bracket or, once parsed, a function
)

type token struct {
	kind   tokenKind
	text   string
	value  float64
	offset int
}

var (
	numberPattern = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?`)
	namePattern   = regexp.MustCompile(`^[\pL_][\pL\pN\pM_.]*`)
	quotedPattern = regexp.MustCompile("^(\"[^\"]*\"|'[^']*'|`[^`]*`)")
	symbolPattern = regexp.MustCompile(`^(?s:\|\||&&|[=!<>]=|\*\*|.)`)
)

const noPower = "there is no power operator: write pow(x, 2)"

// habits answers the symbols that other languages use.
var habits = map[string]string{
	"^": noPower, "**": noPower,
	"%": "there is no remainder operator: write mod(a, b)",
	"?": "a conditional is written if(condition, a, b)",
	"=": "a comparison is written ==",
	"&": "a conjunction is written &&",
	"|": "an alternative is written ||",
	`"`: "the quote is not closed", "'": "the quote is not closed", "`": "the quote is not closed",
}

// advance reads the next token.
func (p *parser) advance() {
	rest := strings.TrimLeftFunc(p.Text[p.read:], unicode.IsSpace)
	t := token{offset: len(p.Text) - len(rest)}
	match := func(pattern *regexp.Regexp) bool {
		t.text = pattern.FindString(rest)
		p.read = t.offset + len(t.text)
		return t.text != ""
	}
	switch {
	case match(numberPattern):
		var err error
		if t.value, err = strconv.ParseFloat(t.text, 64); err != nil {
			p.fail(t.offset, "the number %.40s is too large", t.text)
			return
		}
		t.kind = number
	case match(namePattern):
		t.kind = name
	case match(quotedPattern):
		t.kind, t.text = label, t.text[1:len(t.text)-1]
		if rest[0] == '`' {
			t.kind = name
		}
	case match(symbolPattern):
		if advice, ok := habits[t.text]; ok {
			p.fail(t.offset, "found %q, but %s", t.text, advice)
			return
		}
		t.kind = symbol
	}
	p.next = t
}
