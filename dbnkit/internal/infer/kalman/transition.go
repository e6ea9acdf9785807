package kalman

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/num/gauss"
)

// shift moves each carried node's earlier steps from one state into the next.
func (a *assembler) shift(now, before []float64) {
	for _, t := range a.moves.terms {
		copy(now[t.first+t.dim:], before[t.first:][:(t.depth-1)*t.dim])
	}
}

func (a *assembler) assembleMoves(prev gauss.Belief, changed bool) error {
	a.before = a.origin
	if a.moves.curved {
		a.before = a.Mean(prev)
	}
	a.shift(a.now, a.before)
	for _, t := range a.moves.terms {
		different, err := a.evaluate(t, a.now, a.before)
		if err != nil {
			return err
		}
		copy(a.now[t.first:], t.mean)
		changed = changed || different
	}
	m := &a.Transition
	if a.moves.curved && a.method == unscented {
		return a.unscentedMoves(prev)
	}
	if changed {
		a.buildMoves()
		a.Prepare(m)
	}
	a.passThrough(m, a.now, a.before, a.moves.curved)
	return nil
}

// passThrough sets a map's offset so that it takes a state, which is 0 unless curved, to a result.
func (a *assembler) passThrough(m *gauss.Map, result, state []float64, curved bool) {
	for i, y := range result[:m.Size] {
		if curved {
			y -= floats.Dot(m.Weights[i*a.Stride:][:a.N], state[:a.N])
		}
		m.Offset[i] = y
	}
}

// buildMoves substitutes the arcs within the slice, so that the whole state
// depends on the previous one and on independent sources of noise.
func (a *assembler) buildMoves() {
	m, stride := &a.Transition, a.Stride
	clear(m.Weights)
	m.Noise, m.Diffuse = m.Noise[:0], m.Diffuse[:0]
	if a.columns == 0 {
		m.Noise = appendRow(m.Noise, stride, 0, []float64{1})
	}
	for _, t := range a.moves.terms {
		for k := t.first; k < t.first+(t.depth-1)*t.dim; k++ {
			m.Weights[(k+t.dim)*stride+k] = 1
		}
		for i := range t.dim {
			row := m.Weights[(t.first+i)*stride:][:stride]
			for j, weight := range t.weights[i*len(t.columns):][:len(t.columns)] {
				switch column := t.columns[j]; {
				case weight == 0:
				case t.earlier[j]:
					row[column] += weight
				default:
					floats.AddScaled(row, weight, m.Weights[column*stride:][:stride])
					addColumn(m.Noise, stride, t.first+i, weight, column)
					addColumn(m.Diffuse, stride, t.first+i, weight, column)
				}
			}
			if t.linearizer == nil {
				m.Diffuse = appendRow(m.Diffuse, stride, t.first+i, []float64{t.diffuse.Width()})
			}
		}
		for source := range slices.Chunk(t.root, t.dim) {
			m.Noise = appendRow(m.Noise, stride, t.first, source)
		}
	}
}

// appendRow appends a row that has values from an offset on, and is otherwise 0.
func appendRow(rows []float64, stride, offset int, values []float64) []float64 {
	rows = append(rows, make([]float64, stride)...)
	copy(rows[len(rows)-stride+offset:], values)
	return rows
}

func addColumn(rows []float64, stride, to int, weight float64, from int) {
	for at := 0; at < len(rows); at += stride {
		rows[at+to] += weight * rows[at+from]
	}
}
