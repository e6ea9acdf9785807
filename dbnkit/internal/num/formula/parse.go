// Package formula turns text such as "mu + phi*(h[t-1] - mu)" into arithmetic
// that runs over arrays. A formula can do nothing but arithmetic.
//
// There are three stages. [Parse] checks the syntax and lists the names.
// [Formula.Bind] replaces each name, usually by a numbered [Slot], and gives an
// [Expr], which has exact derivatives. [Compile] makes one [Program] of several
// expressions, and each goroutine runs it on its own [Machine].
package formula

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/dbnkit/dbn/dbnkit/internal/base/phrase"
)

// Limits on one formula, far above real use.
const (
	MaxLength = 10_000 // bytes
	MaxDepth  = 100    // nested brackets, calls and signs
)

// Formula is parsed text whose names have no meaning yet.
type Formula struct {
	Text string
	// Mentions lists every use of a name, from left to right.
	Mentions []Mention
	root     *syntax
}

// Mention is one use of a name.
type Mention struct {
	Name string
	Lag  int
	// Offset is the byte at which it starts.
	Offset int
}

// String writes the mention as "x" or "x[t-1]".
func (m Mention) String() string { return phrase.Lagged(m.Name, m.Lag) }

// Builtin reports whether the name has a meaning of its own, which holds unless the caller gives it another.
func (m Mention) Builtin() bool { return m.Name == "pi" && m.Lag == 0 }

// syntax is a number, a quoted label, a name, or a function or operator with its arguments.
type syntax struct {
	token
	lag  int
	args []*syntax
}

// Fault puts a place in the formula before cause.
func (f *Formula) Fault(offset int, cause error) error {
	return fmt.Errorf("in %.200q at character %d: %w", f.Text, utf8.RuneCountInString(f.Text[:offset])+1, cause)
}

// Parse checks a formula's syntax and its functions. It has its own grammar, not
// Go's, so that keywords such as range and type are ordinary names.
func Parse(text string) (*Formula, error) {
	if len(text) > MaxLength {
		return nil, fmt.Errorf("the formula has %d bytes, and the limit is %d", len(text), MaxLength)
	}
	p := parser{Formula: &Formula{Text: text}}
	p.advance()
	if p.err == nil && p.next.kind == end {
		return nil, errors.New("the formula is empty")
	}
	p.root = p.binary(0)
	if p.next.kind != end {
		p.unexpected("an operator")
	}
	if p.err != nil {
		return nil, p.err
	}
	return p.Formula, nil
}

// parser keeps its first error, after which it sees only the end of the text.
type parser struct {
	*Formula
	next        token
	read, depth int
	err         error
}

func (p *parser) fail(offset int, format string, args ...any) {
	if p.err == nil {
		p.err = p.Fault(offset, fmt.Errorf(format, args...))
	}
	p.next, p.read = token{kind: end, offset: len(p.Text)}, len(p.Text)
}

func (p *parser) unexpected(wanted string) {
	if p.next.kind == end {
		p.fail(p.next.offset, "the formula ends where it needs %s", wanted)
		return
	}
	p.fail(p.next.offset, "found %.40q where it needs %s", p.next.text, wanted)
}

func (p *parser) accept(text string) bool {
	found := p.next.kind == symbol && p.next.text == text
	if found {
		p.advance()
	}
	return found
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.unexpected(strconv.Quote(text))
	}
}

// levels lists the binary operators, loosest first.
var levels = [][]string{{"||"}, {"&&"}, {"==", "!=", "<", "<=", ">", ">="}, {"+", "-"}, {"*", "/"}}

const comparisons = 2

func (p *parser) binary(level int) *syntax {
	if level == len(levels) {
		return p.operand()
	}
	left := p.binary(level + 1)
	for count := 0; p.next.kind == symbol && slices.Contains(levels[level], p.next.text); count++ {
		operator := p.next
		if level == comparisons && count > 0 {
			p.fail(operator.offset, "comparisons do not chain: write a < b && b < c")
		}
		p.advance()
		left = &syntax{token: operator, args: []*syntax{left, p.binary(level + 1)}}
	}
	return left
}

func (p *parser) operand() *syntax {
	s := &syntax{token: p.next}
	p.depth++
	defer func() { p.depth-- }()
	switch {
	case p.depth > MaxDepth:
		p.fail(s.offset, "it is nested more than %d deep", MaxDepth)
	case p.accept("+"):
		return p.operand()
	case p.accept("-"):
		s.text, s.args = "negate", []*syntax{p.operand()}
	case p.accept("!"):
		s.args = []*syntax{p.operand()}
	case p.accept("("):
		s = p.binary(0)
		p.expect(")")
	case s.kind == number || s.kind == label:
		p.advance()
	case s.kind == name:
		p.advance()
		if p.accept("(") {
			p.call(s)
			break
		}
		if p.accept("[") {
			s.lag = p.lag()
		}
		p.Mentions = append(p.Mentions, s.mention())
	default:
		p.unexpected("a number, a name or a bracket")
	}
	return s
}

func (s *syntax) mention() Mention { return Mention{s.text, s.lag, s.offset} }

func (p *parser) lag() (lag int) {
	at := p.next.offset
	ok := p.next.kind == name && p.next.text == "t"
	p.advance()
	if p.accept("-") {
		ok = ok && p.next.kind == number && p.next.value == math.Trunc(p.next.value)
		lag = int(min(p.next.value, math.MaxInt32))
		p.advance()
	}
	if !ok || !p.accept("]") {
		p.fail(at, "an earlier value is written name[t-k], with k a whole number")
	}
	return lag
}

func (p *parser) call(s *syntax) {
	s.kind = symbol
	for more := true; more; more = p.accept(",") {
		s.args = append(s.args, p.binary(0))
	}
	p.expect(")")
	if err := checkCall(s.text, len(s.args)); err != nil {
		p.fail(s.offset, "%w", err)
	}
}
