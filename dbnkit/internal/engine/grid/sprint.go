package grid

import (
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/model"
	"github.com/dbnkit/dbn/dbnkit/internal/simd"
)

// sprinting is a lane's space for going through many steps on one window.
//
// A rough likelihood of a model that never changes needs no new window at each
// step. Its matrix is looked up once, its evidence is evaluated in one batch, and
// only the range is checked; the full step between two sprints checks the rest.
type sprinting struct {
	sprints                      bool
	lastSprint                   int // its steps
	band                         []bandRows
	tiled, repeated, likelihoods []float64
	tops, carried, passed        []float64
	tiledFor                     window
}

// bandRows is the rows of a strip that matter, from a source point on.
type bandRows struct {
	first int
	cells []float64
}

// steady reports whether the state reads only itself, and the evidence is formulas of the state alone.
func (l *layout) steady() bool {
	for node, v := range l.Net.Nodes() {
		own := &l.Net.Families[v.Families[len(v.Families)-1]]
		if slices.ContainsFunc(own.Parents, func(p model.Parent) bool { return p.Variable != l.state }) ||
			node != l.state && (l.varying[node] || lawOf(own) == nil) {
			return false
		}
	}
	return true
}

// sprint takes the belief through as many steps from first on as is safe, and returns their log-likelihood.
func (l *lane) sprint(first int, s stretch) (steps int, loglik float64) {
	const mostSteps, mostSize, nearEnd, atEnd, surprising = 32, 512, 1e-10, 1e-7, 15
	now := &l.now
	if first == s.end || now.step != l.spacing || now.lattice != l.before.lattice || now.size > mostSize {
		return 0, 0
	}
	w := now.window
	if now.weights[block/4] > nearEnd {
		w.first, w.size = w.first-block, w.size+block
	}
	if now.weights[now.size-1-block/4] > nearEnd {
		w.size += block
	}
	if !l.findBand(w, first, first-s.start) {
		return 0, 0
	}
	n, offset, most := w.size, now.first-w.first, l.weighMany(w, first, min(mostSteps, 4*l.lastSprint+4, s.end-first))
	// Each has the weights, and then the doubts.
	l.carried, l.passed = fill(l.carried, 2*n, leastWeight), simd.Resize(l.passed, 2*n)
	carried, passed := l.carried, l.passed
	copy(carried[offset:], now.weights)
	copy(carried[n+offset:], now.doubts)
	for least := math.Exp(lift - surprising); steps < most; steps++ {
		for j, rows := range l.band {
			simd.Product(l.product[:], nil, carried[rows.first:], rows.cells, 2, len(rows.cells)/block, block, n)
			*(*[block]float64)(passed[j*block:]) = *(*[block]float64)(l.product[:])
			*(*[block]float64)(passed[n+j*block:]) = *(*[block]float64)(l.product[block:])
		}
		simd.Mul(passed[:n], passed, l.likelihoods[steps*n:])
		simd.Mul(passed[n:], passed[n:], l.likelihoods[steps*n:])
		total := simd.Sum(passed[:n])
		if !(total > least && passed[0]+passed[n-1] < atEnd*total) {
			break
		}
		passed[n], passed[2*n-1] = passed[0], passed[n-1]
		l.scale(passed, 1/total)
		carried, passed, loglik = passed, carried, loglik+l.tops[steps]-lift+math.Log(total)
	}
	l.lastSprint = steps
	now.resize(w)
	l.constant = fill(l.constant, n, leastWeight)
	simd.Max(now.weights, carried, l.constant)
	l.scale(carried[n:], math.Pow(fading, float64(steps)))
	simd.Max(now.doubts, carried[n:], l.constant)
	return steps, loglik
}

// findBand gathers the matrix from a window to itself, and reports whether it is valid throughout.
func (l *lane) findBand(w window, step, slice int) bool {
	p, err := l.passageAt(step, slice)
	if err != nil {
		return false
	}
	l.sourceReach, l.band = p.reachesOf(l.sourceReach[:0], w), l.band[:0]
	if slices.ContainsFunc(l.sourceReach, func(r *reach) bool { return r.fault != nil }) {
		return false
	}
	least := math.Exp(lift - l.depth)
	p.eachStrip(w, w, func(_, first, _ int, cells []float64) {
		from, to := blocksAbove(cells, least)
		l.band = append(l.band, bandRows{first + from/block, cells[from:to]})
	})
	return true
}

// weighMany fills a row of likelihoods for each of some steps, and the log of each row's
// scale. It returns how many it could, which is none if a distribution is invalid.
func (l *lane) weighMany(w window, first, steps int) int {
	const floor = -40 // far under what a step of a sprint can feel
	n := w.size
	if l.tiledFor != w || len(l.tiled) < steps*n {
		l.tiled, l.tiledFor = simd.Resize(l.tiled, steps*n), w
		w.values(l.tiled[:n], w.first)
		for done := n; done < len(l.tiled); done *= 2 {
			copy(l.tiled[done:], l.tiled[:done])
		}
	}
	l.likelihoods, l.gains = fill(l.likelihoods, steps*n, 0), simd.Resize(l.gains, steps*n)
	for node, v := range l.Net.Nodes() {
		if node == l.state || l.Data.Series[node].Empty() {
			continue
		}
		values := l.Data.Series[node].Values[first:][:steps]
		if gap := slices.IndexFunc(values, math.IsNaN); gap == 0 {
			return 0
		} else if gap > 0 {
			steps = gap
		}
		l.repeated = simd.Resize(l.repeated, steps*n)
		for t, y := range values[:steps] {
			simd.Fill(l.repeated[t*n:][:n], y)
		}
		at := l.parents(v.Families[0], first, steps*n)
		for i := range at.Continuous {
			at.Continuous[i] = l.tiled[:at.N]
		}
		if l.own[0] = l.repeated; l.kernel(v.Families[0]).LogDensity(l.gains, l.own[:], at) != nil {
			return 0
		}
		simd.Add(l.likelihoods[:at.N], l.likelihoods, l.gains)
	}
	l.tops, l.constant = simd.Resize(l.tops, steps), fill(l.constant, steps*n, floor)
	logs := l.likelihoods[:steps*n]
	simd.ShiftRows(logs, l.tops, n)
	simd.Max(logs, logs, l.constant)
	simd.Exp(logs, logs)
	return steps
}
