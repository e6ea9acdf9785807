package start

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// features describes each step by a node's standardised values, or by its
// labels. Those may be blurred over the neighbouring steps, since one label says little.
func features(net *network.Network, data *evidence.Data, node int, blur bool) points {
	const mostLabels = 16 // more share columns
	v, series := &net.Variables[node], &data.Series[node]
	if !v.Discrete() {
		return points{slices.Clone(series.Values), len(v.Columns)}.standardised()
	}
	p := newPoints(data.Steps(), min(mostLabels, len(v.States)))
	for step, state := range series.States {
		if state >= 0 {
			p.at(step)[int(state)%mostLabels] = 1
		}
	}
	if !blur {
		return p
	}
	return p.blurred([]float64{0.25, 0.5, 1, 0.5, 0.25})
}

func newPoints(n, dim int) points { return points{make([]float64, n*dim), dim} }

// standardised gives each column mean 0 and variance 1, in place. What is missing becomes 0.
func (p points) standardised() points {
	for d := range p.dim {
		mean, sd := evidence.ColumnMoments(p.values, d, p.dim)
		for at := d; at < len(p.values); at += p.dim {
			p.values[at] = (p.values[at] - mean) / sd
			if !(math.Abs(p.values[at]) <= math.MaxFloat64) {
				p.values[at] = 0
			}
		}
	}
	return p
}

func (p points) blurred(kernel []float64) points {
	blurred := newPoints(p.len(), p.dim)
	for i, share := range kernel {
		shift := (i - len(kernel)/2) * p.dim
		if n := len(p.values) - max(shift, -shift); n > 0 {
			floats.AddScaled(blurred.values[max(0, shift):][:n], share, p.values[max(0, -shift):][:n])
		}
	}
	return blurred
}

// beside puts the parts side by side, reading each the given number of steps ahead.
func beside(parts []points, ahead []int) points {
	if len(parts) == 1 && ahead[0] == 0 {
		return parts[0]
	}
	n, dim := parts[0].len(), 0
	for _, part := range parts {
		dim += part.dim
	}
	all := points{make([]float64, 0, n*dim), dim}
	for step := range n {
		for k, part := range parts {
			all.values = append(all.values, part.at(min(n-1, step+ahead[k]))...)
		}
	}
	return all
}

func (p points) matrix() *mat.Dense { return mat.NewDense(p.len(), p.dim, p.values) }

// explain takes from p, in place, what a ridge regression on the standardised causes explains.
func (p points) explain(causes points) {
	var gram, cross, weights, explained mat.Dense
	gram.Mul(causes.matrix().T(), causes.matrix())
	for i := range causes.dim {
		gram.Set(i, i, gram.At(i, i)+1e-9*float64(p.len()))
	}
	cross.Mul(causes.matrix().T(), p.matrix())
	if weights.Solve(&gram, &cross) == nil {
		explained.Mul(causes.matrix(), &weights)
		floats.Sub(p.values, explained.RawMatrix().Data)
	}
}

// shown describes each step by what the children show of a node.
func (s *Guess) shown(node int, children []int) points {
	var parts []points
	var ahead []int
	for _, child := range children {
		f := &s.net.Families[OwnFamily(s.net, child)]
		if _, ok := s.unexplained[child]; !ok {
			s.unexplained[child] = features(s.net, s.rough, child, s.view != someColumns)
		}
		part := s.unexplained[child]
		if regressors, ok := s.regressors(f); ok && s.net.Variables[node].Discrete() && f.Shape.States == nil {
			part = regimes(part, regressors)
		} else if v := &s.net.Variables[node]; v.Discrete() && v.Lag > 0 && f.Shape.States == nil && s.bySpread && part.onlySpreadPersists() {
			part = part.localSpreads()
		}
		parts, ahead = append(parts, part), append(ahead, lagOf(f, node))
	}
	return beside(parts, ahead)
}

// onlySpreadPersists reports whether neighbouring steps are alike in the size of
// their standardised values but hardly in their level, as returns are. Clusters of
// the values would then be bands that every regime crosses.
func (p points) onlySpreadPersists() bool {
	const lags, sampled, clearly = 5, 1 << 16, 4
	values := p.values[:min(len(p.values), sampled)]
	sizes := points{make([]float64, len(values)/p.dim*p.dim), p.dim}
	for i := range sizes.values {
		sizes.values[i] = math.Abs(values[i])
	}
	sizes.standardised()
	var level, spread, pairs float64
	for lag := 1; lag <= min(lags, sizes.len()-1); lag++ {
		shift := lag * p.dim
		n := len(sizes.values) - shift
		level += math.Abs(floats.Dot(values[:n], values[shift:][:n]))
		spread, pairs = spread+floats.Dot(sizes.values[:n], sizes.values[shift:]), pairs+float64(n)
	}
	return spread > 2*level && spread > clearly*math.Sqrt(pairs)
}

// localSpreads returns the log of the mean size of each column near each step.
func (p points) localSpreads() points {
	const reach = 10
	sizes, kernel := newPoints(p.len(), p.dim), make([]float64, 2*reach+1)
	for i, x := range p.values {
		sizes.values[i] = math.Abs(x)
	}
	for i := range kernel {
		kernel[i] = float64(1+min(i, 2*reach-i)) / ((reach + 1) * (reach + 1))
	}
	spreads := sizes.blurred(kernel)
	for i, x := range spreads.values {
		spreads.values[i] = math.Log(x + 0.01)
	}
	return spreads.standardised()
}

// regressors returns a family's standardised regressors, if it has some and all have values.
func (s *Guess) regressors(f *network.Family) (points, bool) {
	if len(f.Continuous) == 0 || slices.ContainsFunc(f.Continuous, func(p network.Parent) bool { return s.rough.Series[p.Variable].Empty() }) {
		return points{}, false
	}
	p := points{slices.Repeat([]float64{math.NaN()}, s.rough.Steps()*len(f.Shape.Regressors)), len(f.Shape.Regressors)}
	for i, end := range s.rough.Bounds[1:] {
		for step := s.rough.Bounds[i] + s.net.Variables[f.Node].Lag; step < end; step++ {
			s.rough.Regressors(p.at(step)[:0], s.net, f, step)
		}
	}
	return p.standardised(), true
}

// regimes describes how one regression for all steps goes wrong near each: in
// level, in spread and in slope.
func regimes(values, regressors points) points {
	residuals := points{slices.Clone(values.values), values.dim}
	residuals.explain(regressors)
	residuals.standardised()
	slopes := min(4, regressors.dim)
	p := newPoints(values.len(), values.dim*(2+slopes))
	for step := range p.len() {
		row := p.at(step)[:0]
		for _, r := range residuals.at(step) {
			row = append(row, r, math.Abs(r))
			for _, x := range regressors.at(step)[:slopes] {
				row = append(row, r*x)
			}
		}
	}
	return p.standardised().blurred([]float64{1, 2, 3, 4, 5, 5, 5, 4, 3, 2, 1})
}
