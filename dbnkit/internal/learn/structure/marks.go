package structure

// marks lets one pass over the rows count a family against every feature at
// once. A row has a byte for each state but the first of each discrete feature,
// which is 1 if the feature is in that state, and rows are added eight bytes at a time.
type marks struct {
	rows    []uint64
	words   int   // in a row; a multiple of 4
	offsets []int // of each feature's bytes, or -1 if it has none
}

// maxMarkedStates is where counting a feature by itself becomes faster.
const maxMarkedStates = 16

func newMarks(t *Table) marks {
	m, bytes := marks{offsets: make([]int, len(t.sizes))}, 0
	for f, size := range t.sizes {
		m.offsets[f] = -1
		if size > 0 && size <= maxMarkedStates {
			m.offsets[f], bytes = bytes, bytes+size-1
		}
	}
	m.words = (bytes + 31) / 32 * 4
	m.rows = make([]uint64, t.Rows*m.words)
	for first := 0; first < t.Rows; first += blockRows {
		for f, offset := range m.offsets {
			if offset < 0 || t.sizes[f] == 1 {
				continue
			}
			rows := m.rows[first*m.words:]
			for i, state := range t.states[f][first:min(t.Rows, first+blockRows)] {
				// State 0 adds nothing, without a branch that could not be predicted.
				marked := (uint(state) + 255) >> 8
				at := uint(offset) + uint(state) - marked
				rows[i*m.words+int(at>>3)] += uint64(marked) << (at & 7 * 8)
			}
		}
	}
	return m
}

// tally returns the rows in each case of the features, and for each case the sum of those rows' marks.
func (t *Table) tally(discrete []int, cells int) (counts, sums []int32) {
	words := t.marks.words
	counts, sums = make([]int32, cells), make([]int32, cells*words*8)
	pending := make([]uint64, cells*words)
	flush := func(c int) {
		for i := c * words; i < (c+1)*words; i++ {
			word, wide := pending[i], (*[8]int32)(sums[i*8:])
			for b := range wide {
				wide[b] += int32(word >> (8 * b) & 255)
			}
			pending[i] = 0
		}
	}
	t.eachCase(discrete, func(first int, cases []int32) {
		rows := t.marks.rows[first*words:]
		for i, c := range cases {
			for w := 0; w < words; w += 4 {
				sum, row := (*[4]uint64)(pending[int(c)*words+w:]), (*[4]uint64)(rows[i*words+w:])
				sum[0] += row[0]
				sum[1] += row[1]
				sum[2] += row[2]
				sum[3] += row[3]
			}
			counts[c]++
			if counts[c]&127 == 0 { // before a byte can overflow
				flush(int(c))
			}
		}
	})
	for c, count := range counts {
		if count > 0 {
			flush(c)
		}
	}
	return counts, sums
}

// extend fills dst with the counts by the feature's state and then by case.
func (t *Table) extend(dst, counts, sums []int32, feature int) []int32 {
	dst = append(dst[:0], counts...)
	for state := range t.sizes[feature] - 1 {
		for c := range counts {
			n := sums[c*t.marks.words*8+t.marks.offsets[feature]+state]
			dst[c] -= n
			dst = append(dst, n)
		}
	}
	return dst
}
