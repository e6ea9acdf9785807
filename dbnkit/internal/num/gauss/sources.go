package gauss

import (
	"math"

	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
	"gonum.org/v1/gonum/floats"
)

// rows is a matrix that gains and loses rows, in no particular order.
type rows struct {
	cells []float64
	width int
}

func (r *rows) count() int { return len(r.cells) / r.width }

func (r *rows) at(i int) []float64 { return r.cells[i*r.width:][:r.width] }

// add returns a new row of zeros.
func (r *rows) add() []float64 {
	r.cells = append(r.cells, make([]float64, r.width)...)
	return r.cells[len(r.cells)-r.width:]
}

// addAll adds each row of a matrix of the given columns, from an offset on.
func (r *rows) addAll(matrix []float64, stride, columns, offset int) {
	for ; len(matrix) > 0; matrix = matrix[stride:] {
		copy(r.add()[offset:], matrix[:columns])
	}
}

func (r *rows) remove(i int) {
	last := len(r.cells) - r.width
	copy(r.at(i), r.cells[last:])
	r.cells = r.cells[:last]
}

// prune moves the rows that are 0 in their first columns to another matrix.
func (r *rows) prune(columns int, to *rows) {
	for i := r.count() - 1; i >= 0; i-- {
		if isZero(r.at(i)[:columns]) {
			to.cells = append(to.cells, r.at(i)...)
			r.remove(i)
		}
	}
}

func (r *rows) norm(column int) float64 {
	squares := 0.0
	for at := column; at < len(r.cells); at += r.width {
		squares += r.cells[at] * r.cells[at]
	}
	return math.Sqrt(squares)
}

func (r *rows) clearColumn(column int) {
	for at := column; at < len(r.cells); at += r.width {
		r.cells[at] = 0
	}
}

// sources is a Gaussian as a sum of independent sources, a row each.
type sources struct {
	finite, diffuse rows
	// idle holds the finite sources that no longer affect the state.
	idle               rows
	pivot, axis, along []float64
}

func (s *sources) reset(columns int) {
	width := simd.Pad(columns)
	s.finite = rows{s.finite.cells[:0], width}
	s.diffuse = rows{s.diffuse.cells[:0], width}
	s.idle = rows{s.idle.cells[:0], width}
	s.pivot, s.along = simd.Resize(s.pivot, width), simd.Resize(s.along, width)
}

// absorb follows isolateDiffuse: the diffuse source takes over whatever finite ones add to its column.
func (s *sources) absorb(column int) {
	s.axis = s.axis[:0]
	for i := range s.finite.count() {
		s.axis = append(s.axis, -s.finite.at(i)[column]/s.pivot[column])
	}
	s.addOuter(s.pivot)
	s.finite.clearColumn(column)
}

// isolateFinite changes to sources of which only one affects a column, and moves
// that one to pivot. If the column's sd is at most tiny, it becomes 0 instead.
func (s *sources) isolateFinite(column int, tiny float64) (found bool) {
	// Reflecting onto the largest row keeps the digits of much smaller ones.
	largest, size, squares := 0, 0.0, 0.0
	s.axis = s.axis[:0]
	for at := column; at < len(s.finite.cells); at += s.finite.width {
		x := s.finite.cells[at]
		squares += x * x
		if math.Abs(x) > size {
			largest, size = len(s.axis), math.Abs(x)
		}
		s.axis = append(s.axis, x)
	}
	norm := math.Sqrt(squares)
	if norm <= max(tiny, 1e-150) {
		s.finite.clearColumn(column)
		return false
	}
	norm = math.Copysign(norm, s.axis[largest])
	s.axis[largest] += norm
	simd.Product(s.along, nil, s.axis, s.finite.cells, 1, len(s.axis), s.finite.width, 0)
	scale := -1 / (norm * s.axis[largest])
	for i := range s.axis {
		s.axis[i] *= scale
	}
	s.addOuter(s.along)
	copy(s.pivot, s.finite.at(largest))
	s.pivot[column] = -norm
	s.finite.remove(largest)
	s.finite.clearColumn(column)
	return true
}

// addOuter adds a multiple of row, taken from axis, to each finite source.
func (s *sources) addOuter(row []float64) {
	simd.Product(s.finite.cells, s.finite.cells, s.axis, row, len(s.axis), 1, s.finite.width, 1)
}

// isolateDiffuse rotates the diffuse rows that affect a column into pivot.
func (s *sources) isolateDiffuse(column int) (found bool) {
	for i := s.diffuse.count() - 1; i >= 0; i-- {
		switch row := s.diffuse.at(i); {
		case row[column] == 0:
		case !found:
			found = true
			copy(s.pivot, row)
			s.diffuse.remove(i)
		default:
			length := math.Hypot(s.pivot[column], row[column])
			cos, sin := s.pivot[column]/length, row[column]/length
			for j, a := range s.pivot {
				b := row[j]
				s.pivot[j] = flush(cos*a+sin*b, math.Abs(cos*a)+math.Abs(sin*b))
				row[j] = flush(cos*b-sin*a, math.Abs(cos*b)+math.Abs(sin*a))
			}
		}
	}
	return found
}

// eliminate subtracts from each row the multiple of pivot that clears a column.
func (r *rows) eliminate(column int, pivot []float64) {
	for i := range r.count() {
		row := r.at(i)
		floats.AddScaled(row, -row[column]/pivot[column], pivot)
	}
}
