package simd

import "slices"

// Sparse is a sparse matrix laid out for products with vectors. Its rows are
// sorted by length and taken four at a time, so the inner loop has independent
// sums and a predictable count.
type Sparse struct {
	size    int
	groups  []sparseGroup
	entries []sparseEntries
}

type sparseGroup struct {
	rows   [4]int32
	length int32
}

// sparseEntries has one entry of each row in a group; short rows are padded with zeros.
type sparseEntries struct {
	values  [4]float64
	columns [4]int32
}

// NewSparse copies a square matrix whose row j has the entries from starts[j] to starts[j+1].
func NewSparse(starts, columns []int32, values []float64) *Sparse {
	s := &Sparse{size: len(starts) - 1}
	length := func(row int32) int32 { return starts[row+1] - starts[row] }
	order := make([]int32, s.size)
	for row := range order {
		order[row] = int32(row)
	}
	slices.SortStableFunc(order, func(a, b int32) int { return int(length(a) - length(b)) })
	for len(order)%4 != 0 {
		order = append(order, order[len(order)-1])
	}
	for rows := range slices.Chunk(order, 4) {
		group := sparseGroup{[4]int32(rows), length(rows[3])}
		for k := range group.length {
			var e sparseEntries
			for lane, row := range rows {
				if k < length(row) {
					e.values[lane], e.columns[lane] = values[starts[row]+k], columns[starts[row]+k]
				}
			}
			s.entries = append(s.entries, e)
		}
		s.groups = append(s.groups, group)
	}
	return s
}

// Apply sets dst to the matrix times x, which is finite, and returns the least element of dst.
func (s *Sparse) Apply(dst, x []float64) float64 {
	return narrow.sparseApply(s, dst[:s.size], x[:s.size])
}

func sparseApplyPlain(s *Sparse, dst, x []float64) float64 {
	entries, least := s.entries, -Never
	for i := range s.groups {
		group := &s.groups[i]
		var s0, s1, s2, s3 float64
		for k := range entries[:group.length] {
			e := &entries[k]
			s0 += e.values[0] * x[e.columns[0]]
			s1 += e.values[1] * x[e.columns[1]]
			s2 += e.values[2] * x[e.columns[2]]
			s3 += e.values[3] * x[e.columns[3]]
		}
		entries = entries[group.length:]
		dst[group.rows[0]], dst[group.rows[1]], dst[group.rows[2]], dst[group.rows[3]] = s0, s1, s2, s3
		if s0 < least || s1 < least || s2 < least || s3 < least {
			least = min(s0, s1, s2, s3)
		}
	}
	return least
}
