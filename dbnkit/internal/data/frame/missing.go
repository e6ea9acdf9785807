package frame

import (
	"math"
	"slices"
)

// missingSpellings are the texts that mean "unobserved", unless declared as labels.
var missingSpellings = []string{
	"", "NA", "NaN", // in any frame
	"nan", "NAN", "na", "N/A", "n/a", "#N/A", "<NA>", "NaT", "null", "NULL", "Null", `\N`,
	"None", "-", "?", ".", // also plausible as labels
}

const universalSpellings, doubtfulSpellings = 3, 4

// IsMissing reports whether text is a usual spelling of a missing value.
func IsMissing(text string) bool { return slices.Contains(missingSpellings, text) }

// CouldBeLabel reports whether text can be a label that nobody declared: None can, and N/A cannot.
func CouldBeLabel(text string) bool {
	return !slices.Contains(missingSpellings[:len(missingSpellings)-doubtfulSpellings], text)
}

// A missing number that was read from a file remembers its spelling, because a
// model may declare "NA" as a label beside "1" and "2". Its value is one of
// these plus its place in missingSpellings.
const (
	spelledInt          = math.MinInt
	spelledFloat uint64 = 0x7ff8_0000_0db0_0000 // a NaN
)
