package frame

import "slices"

// Marks are the numbers that stand for a missing value, however a cell spells them:
// pandas writes -999 as -999.0, and single precision holds -999.9 as -999.9000244140625.
type Marks []float64

// MarksOf returns the numbers among the texts of option Missing. A code such as 09 is no number.
func MarksOf(texts []string) Marks {
	var marks Marks
	for _, text := range texts {
		x, isNumber := ParseNumber(text)
		if isNumber && !isCode(text) {
			marks = append(marks, x)
		}
	}
	return marks
}

// HasFloat reports whether x is a mark, in double or single precision.
func (m Marks) HasFloat(x float64) bool {
	return slices.ContainsFunc(m, func(mark float64) bool { return x == mark || x == float64(float32(mark)) })
}

// HasInt reports whether x is a mark. Past 2^53 a float cannot tell.
func (m Marks) HasInt(x int) bool {
	return int64(max(x, -x)) < 1<<53 && slices.Contains(m, float64(x))
}
