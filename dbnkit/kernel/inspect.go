package kernel

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/cosmos72/gomacro/fast"
)

// Help holds declarations with their comments: of a function or type under
// "PATH.Name", and of all the methods of one name under ".Name".
type Help map[string]string

// Inspection is the content of Jupyter's inspect_reply.
type Inspection struct {
	Status   string            `json:"status"`
	Found    bool              `json:"found"`
	Data     map[string]string `json:"data"`
	Metadata struct{}          `json:"metadata"`
}

// Inspect describes the name at the cursor, or else the call around it. It runs no code.
func Inspect(ir *fast.Interp, help Help, code string, cursor int) Inspection {
	characters := []rune(code)
	cursor = max(0, min(cursor, len(characters)))
	text := help.describe(ir, nameAt(characters, cursor))
	if open := openParenthesis(characters[:cursor]); text == "" && open >= 0 {
		text = help.describe(ir, nameAt(characters, open))
	}
	return Inspection{Status: "ok", Found: text != "", Data: map[string]string{"text/plain": strings.TrimSpace(text)}}
}

func (h Help) describe(ir *fast.Interp, name string) string {
	dot := strings.LastIndexByte(name, '.')
	if dot < 0 {
		if symbol := ir.Comp.TryResolve(name); symbol != nil {
			return fmt.Sprint(name, " ", symbol.Type)
		}
		return ""
	}
	if symbol := ir.Comp.TryResolve(name[:dot]); symbol != nil {
		if pkg, ok := symbol.Value.(*fast.Import); ok {
			text := h[pkg.Path+name[dot:]]
			if member := pkg.Binds[name[dot+1:]]; text == "" && member != nil {
				return fmt.Sprint(name, " ", member.Type)
			}
			return text
		}
	}
	return h[name[dot:]]
}

// nameAt returns the identifier that touches the cursor, with the selectors before it.
func nameAt(code []rune, cursor int) string {
	inName := func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
	start, end := cursor, cursor
	for start > 0 && (inName(code[start-1]) || code[start-1] == '.') {
		start--
	}
	for end < len(code) && inName(code[end]) {
		end++
	}
	return string(code[start:end])
}

// openParenthesis returns the position of the last one that is not closed, or -1.
func openParenthesis(code []rune) int {
	depth := 0
	for i := len(code) - 1; i >= 0; i-- {
		switch code[i] {
		case ')':
			depth++
		case '(':
			depth--
			if depth < 0 {
				return i
			}
		}
	}
	return -1
}
