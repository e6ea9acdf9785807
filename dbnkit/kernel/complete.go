package kernel

import (
	"strings"
	"unicode/utf8"

	"github.com/cosmos72/gomacro/fast"
)

// Completion is the content of Jupyter's complete_reply.
type Completion struct {
	Status   string   `json:"status"`
	Matches  []string `json:"matches"`
	Start    int      `json:"cursor_start"`
	End      int      `json:"cursor_end"`
	Metadata struct{} `json:"metadata"`
}

// Complete lists the names that continue code at the cursor. Jupyter counts
// positions in characters, the interpreter in bytes.
func Complete(ir *fast.Interp, code string, cursor int) Completion {
	characters := []rune(code)
	cursor = max(0, min(cursor, len(characters)))
	typed := string(characters[:cursor])
	line := typed[strings.LastIndexByte(typed, '\n')+1:]
	_, matches, _ := ir.CompleteWords(line, len(line))
	start := cursor - utf8.RuneCountInString(fast.TailIdentifier(line))
	return Completion{Status: "ok", Matches: append([]string{}, matches...), Start: start, End: cursor}
}
