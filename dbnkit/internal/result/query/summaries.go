package query

import (
	"math"

	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// Entropy returns "title.entropy", in bits, from a column for each state.
func Entropy(title string, probs frame.Frame) frame.Column {
	entropy := frame.NewFloats(title+".entropy", probs.Rows())
	for i := range probs {
		for row, p := range probs[i].Floats {
			if p.NA {
				entropy.SetMissing(row)
			} else if p.Value > 0 && p.Value < 1 {
				entropy.Floats[row].Value -= p.Value * math.Log2(p.Value)
			}
		}
	}
	return entropy
}

// Moments returns "node.mean" and "node.sd" from a column for each state. A state counts as
// the number that its label is, or if some label is none, as its place counted from 0.
func Moments(v *network.Variable, probs frame.Frame) frame.Frame {
	values, numeric := make([]float64, len(v.States)), true
	for state, label := range v.States {
		x, ok := frame.ParseNumber(label)
		values[state], numeric = x, numeric && ok && math.Abs(x) <= math.MaxFloat64
	}
	for state := 0; !numeric && state < len(values); state++ {
		values[state] = float64(state)
	}
	means := frame.NewFloats(v.Name+".mean", probs.Rows())
	sds := frame.NewFloats(v.Name+".sd", probs.Rows())
	for row := range probs.Rows() {
		var mean, variance float64
		for state, x := range values {
			mean += probs[state].Floats[row].Value * x
		}
		for state, x := range values {
			variance += probs[state].Floats[row].Value * (x - mean) * (x - mean)
		}
		means.Floats[row], sds.Floats[row] = frame.FloatCell(mean), frame.FloatCell(math.Sqrt(variance))
	}
	return frame.Frame{means, sds}
}
