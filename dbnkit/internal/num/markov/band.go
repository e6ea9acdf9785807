package markov

import (
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// diagonal holds the entries of a matrix that lead from state j+offset to state j.
// A left-to-right chain, whose messages are nearly always logs, has two or three.
type diagonal struct {
	offset  int
	logProb []float64
}

// diagonals returns the operator's entries by diagonal, or nil if there are too many.
func (o *operator) diagonals(stride int) []diagonal {
	const most = 4
	var band []diagonal
	for j := range len(o.starts) - 1 {
		sources, logProbs := o.inputs(j)
		for k, source := range sources {
			offset := int(source) - j
			i := slices.IndexFunc(band, func(d diagonal) bool { return d.offset == offset })
			if i < 0 {
				i = len(band)
				if i == most {
					return nil
				}
				band = append(band, diagonal{offset, slices.Repeat([]float64{simd.Never}, stride)})
			}
			band[i].logProb[j] = logProbs[k]
		}
	}
	return band
}

// passBand passes logs through the diagonals.
func (w *window) passBand(out []float64, band []diagonal, logs []float64) {
	// The margins hold zeros or old logs, which only ever meet entries that are log 0.
	w.margined = simd.Resize(w.margined, 3*w.stride)
	copy(w.margined[w.stride:], logs)
	simd.Add(out, band[0].logProb, w.margined[w.stride+band[0].offset:])
	for _, d := range band[1:] {
		simd.Add(logs, d.logProb, w.margined[w.stride+d.offset:])
		simd.LogAdd(out, out, logs)
	}
}
