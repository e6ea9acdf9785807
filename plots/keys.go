package plots

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-gota/gota/series"
)

// keys names a frame's sequence and time columns. Either may be empty.
type keys struct{ sequence, time string }

// guessKeys lists the readings of a frame to try, best first. A reading holds
// if time increases within each sequence.
func guessKeys(from source, s settings) []keys {
	known := keys{cmp.Or(s.sequence, from.ifPresent("sequence")), cmp.Or(s.time, from.ifPresent("t"))}
	if s.keysLead && len(from.names) > 2 && from.types[1] != series.Float {
		return append([]keys{{cmp.Or(s.sequence, from.names[0]), cmp.Or(s.time, from.names[1])}}, dataKeys(from, known, s.columns)...)
	} else if s.keysLead && len(from.names) > 1 {
		return append([]keys{{known.sequence, cmp.Or(known.time, from.names[0])}}, dataKeys(from, known, s.columns)...)
	}
	if isResult := from.has("logprob") || slices.IndexFunc(from.names, isEstimate) > 0; !isResult {
		return dataKeys(from, known, s.columns)
	}
	guesses := resultKeys(from, known)
	if s.time == "" && from.has("horizon") {
		// A forecast from uneven times has an empty time column.
		guesses = append(guesses, keys{guesses[0].sequence, "horizon"})
	}
	return guesses
}

// resultKeys relies on result frames starting with their sequence column, if
// any, and their time column, whatever the input called them.
func resultKeys(from source, known keys) []keys {
	if len(from.names) < 2 {
		return []keys{known}
	}
	first, second := from.names[0], from.names[1]
	switch {
	case known.time == second:
		return []keys{{cmp.Or(known.sequence, first), second}}
	case known.time != "":
		return []keys{known}
	case known.sequence == first:
		return []keys{{first, second}}
	case known.sequence != "" || isEstimate(second) || second == "horizon":
		return []keys{{known.sequence, first}}
	case !from.has("logprob"):
		return []keys{{first, second}}
	}
	// In a decoded path the second column may be time or a node.
	return []keys{{"", first}, {first, second}}
}

// dataKeys takes for time a column of dates, else leading whole numbers that
// rise, such as years. Failing those the rows are counted.
func dataKeys(from source, known keys, drawn []string) []keys {
	for col, name := range from.names {
		if known.time == "" && name != known.sequence && from.holdsDates(col) {
			known.time = name
		}
	}
	leading := from.names[0]
	spare := len(from.names) > 1 && !slices.Contains(drawn, leading) && from.types[0] != series.Float
	switch {
	case spare && known.sequence == "" && known.time == from.names[1]:
		return []keys{known, {leading, known.time}}
	case spare && known.time == "" && leading != known.sequence:
		return []keys{{known.sequence, leading}, known}
	}
	return []keys{known}
}

func (s source) ifPresent(name string) string {
	if s.has(name) {
		return name
	}
	return ""
}

// isEstimate tells whether a column is named as Filter, Smooth and Predict name theirs.
func isEstimate(column string) bool {
	return strings.Contains(column, "=") || strings.HasSuffix(column, ".mean")
}
