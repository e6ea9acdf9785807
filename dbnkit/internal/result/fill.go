package result

import (
	"math"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// Fill turns the marginals of the nodes into best guesses, each with its uncertainty.
func (r *Builder) Fill(net *network.Network, data *evidence.Data, nodes []int) {
	for i, node := range nodes {
		v := &net.Variables[node]
		columns := r.columns[i]
		values := data.Series[node].Values
		if v.Discrete() {
			r.columns[i] = likeliest(v, columns)
		}
		for j, name := range v.Columns {
			columns[2*j].Name = name
			// An engine may return a given value only to within rounding.
			r.eachRow(func(row, _, step int) {
				if at := step*len(v.Columns) + j; values != nil && !math.IsNaN(values[at]) {
					columns[2*j].Floats[row].Value, columns[2*j+1].Floats[row].Value = values[at], 0
				}
			})
		}
	}
}

func likeliest(v *network.Variable, probs frame.Frame) frame.Frame {
	labels := frame.NewStrings(v.Name, probs.Rows())
	best := frame.NewFloats(v.Name+".prob", probs.Rows())
	for state, label := range v.States {
		for row, cell := range probs[state].Floats {
			if cell.Value > best.Floats[row].Value {
				labels.Strings[row].Value, best.Floats[row] = label, cell
			}
		}
	}
	return frame.Frame{labels, best}
}
