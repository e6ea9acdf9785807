package kernel

import (
	"errors"
	"fmt"
	"go/token"
	"regexp"
	"strconv"
	"strings"
)

// catch returns the error of f, or its panic as an error.
func catch(f func() error) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case error:
			err = cause
		default:
			err = errors.New(fmt.Sprint(cause))
		}
	}()
	return f()
}

func catchPanic(f func()) error {
	return catch(func() error {
		f()
		return nil
	})
}

// line is one line of a cell.
type line struct {
	number int
	text   string
}

// lineError is a failure, with the line that it came from.
type lineError struct {
	line
	cause error
}

func (e lineError) Error() string { return fmt.Sprintf("line %d: %v", e.number, e.cause) }

func (e lineError) Unwrap() error { return e.cause }

// traceback is what front ends print of a failure: its message, then each line that it names.
func traceback(err error) []string {
	lines := strings.Split(err.Error(), "\n")
	for at := (lineError{cause: err}); errors.As(at.cause, &at); {
		lines = append(lines, fmt.Sprintf("%4d | %.200s", at.number, at.text))
	}
	return lines
}

func (r *review) lineNumbered(number int) line {
	return line{number, strings.TrimSpace(r.lines[max(1, min(number, len(r.lines)))-1])}
}

func (r *review) lineAt(pos token.Pos) line {
	return r.lineNumbered(r.comp.Fileset.Position(pos).Line)
}

// locate gives a failure at run time the line of the statement at pos, unless it has a better one in this cell.
func (r *review) locate(pos token.Pos, err error) error {
	var inner lineError
	if !errors.As(err, &inner) {
		return lineError{r.lineAt(pos), explainLiteral(err)}
	}
	if inner.line != r.lineNumbered(inner.number) {
		return lineError{r.lineAt(pos), fmt.Errorf("in an earlier cell, %w", err)}
	}
	return err
}

var (
	position = regexp.MustCompile(`(?s)^(?:.*\n\t)?cell:(\d+):\d+: `) // the innermost
	// internals are what the interpreter's messages tell of its own workings, and of the review's.
	internals  = regexp.MustCompile(` <\*ast\.\w+>| // \*ast\.\w+|\s*` + probeName + `\(\)|·\w+`)
	nodeType   = regexp.MustCompile(`\*ast\.(\w+)`)
	importPath = regexp.MustCompile(`\b[\w-]+(\.[\w-]+)*(/[\w.-]+)*/(\w+\.[A-Z])`)
)

// reword turns a message of the parser or the compiler into the notebook's terms.
func (r *review) reword(err error) error {
	text := internals.ReplaceAllString(explainLiteral(err).Error(), "")
	text = shortenPaths(nodeType.ReplaceAllString(text, "$1"))
	number := r.comp.Position().Line
	if match := position.FindStringSubmatch(text); match != nil {
		number, _ = strconv.Atoi(match[1])
		text = text[len(match[0]):]
	}
	if text == "illegal rune literal" {
		text += `: text goes in double quotes, as in "sales"`
	}
	return lineError{r.lineNumbered(number), errors.New(text)}
}

// shortenPaths writes the types in text as a cell does, without their packages' paths.
func shortenPaths(text string) string { return importPath.ReplaceAllString(text, "$3") }

// explainLiteral rewords the interpreter's failure to give a string or bool literal a type from a linked package.
func explainLiteral(err error) error {
	if _, name, found := strings.Cut(err.Error(), "value of type reflect.Value cannot be converted to type "); found {
		return fmt.Errorf("the interpreter cannot make a %s from a literal: put it in a variable x, and write %[1]s(x)", name)
	}
	return err
}
