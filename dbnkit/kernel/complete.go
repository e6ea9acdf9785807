package kernel

import (
	"go/token"
	"strings"
	"unicode/utf8"

	"github.com/cosmos72/gomacro/fast"
)

// complete lists the names that continue the code at the cursor. After a dot they follow the type of what precedes it.
func (s *session) complete(at cursor) content {
	typed, _ := at.split()
	word := fast.TailIdentifier(typed)
	scope := s.scopeAfter(typed)
	var candidates []string
	lexemes := scan(strings.TrimSuffix(typed, word))
	if last := len(lexemes) - 1; last < 0 || lexemes[last].kind != token.PERIOD {
		candidates = scope.comp.CompleteWords([]string{word})
	} else if operand := trailingOperand(typed[:lexemes[last].offset]); operand != nil {
		candidates = scope.members(operand)
	}
	matches := []string{}
	for _, name := range candidates {
		if strings.HasPrefix(name, word) {
			matches = append(matches, name)
		}
	}
	end := utf8.RuneCountInString(typed)
	return content{"matches": matches, "cursor_start": end - utf8.RuneCountInString(word), "cursor_end": end, "metadata": content{}}
}
