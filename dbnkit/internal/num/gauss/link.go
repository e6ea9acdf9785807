package gauss

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// Link is the distribution of one step's state given the next one's.
//
// It speaks of each state in the coordinates of its filtered belief: the distance
// from the mean for a covariance, and the values of the sources for a root. A
// singular or diffuse state then needs no inverse.
type Link struct {
	// gain has a row for each later coordinate, with its effect on the earlier ones.
	gain []float64
	// A fast link holds the predicted covariance, and offset is added before the
	// gain. A careful one holds its sources, and offset is added after.
	fast              bool
	predicted, offset []float64
	noise, vague      []float64
	// share is the least part of a predicted variance that the other columns leave unexplained.
	share float64
}

// NewLinks returns n links in one allocation.
func (s Space) NewLinks(n int) []Link {
	links, size := make([]Link, n), 2*s.Cells()+s.Stride
	cells := make([]float64, n*size)
	for i := range links {
		own := cells[i*size:][:size]
		links[i] = Link{gain: own[:s.Cells()], predicted: own[s.Cells():][:s.Cells()], offset: own[2*s.Cells():]}
	}
	return links
}

// Linker makes links. It is working space for one goroutine.
type Linker struct {
	*Filter
	// last is a fast link, made from the covariance from under a system.
	last *Link
	from []float64
	made stamp
}

// NewLinker returns working space.
func (s Space) NewLinker() *Linker { return &Linker{Filter: s.NewFilter()} }

// Forget must be called before a link or belief given to the last Link is changed.
func (l *Linker) Forget() { l.last = nil }

// Link fills the link of the step that led from prev to next under a system.
func (l *Linker) Link(link *Link, next, prev Belief, system *System) {
	if l.isRoot(next) || !l.fastLink(link, l.Mean(next), prev, system) {
		l.CarefulLink(link, next, prev, system)
	}
}

func (l *Linker) fastLink(link *Link, mean []float64, prev Belief, system *System) bool {
	t, before := &system.Transition, prev[:l.Cells()]
	if l.isRoot(prev) || len(t.Vague) > 0 {
		return false
	}
	if made := (stamp{system, t.version}); l.last != nil && l.made == made && simd.Same(before, l.from) {
		copy(link.gain, l.last.gain)
		copy(link.predicted, l.last.predicted)
		link.share = l.last.share
	} else {
		l.last, l.made = nil, made
		l.Push(link.predicted, l.spread, before, t)
		link.share = l.factor(link.predicted)
		if !(link.share > leastShare) {
			return false
		}
		simd.SolveLower(l.spread, l.multipliers, l.N, l.Stride, l.Stride)
		simd.ScaleRowsTo(link.gain, l.spread, l.inverses, l.Stride)
		simd.SolveUpper(link.gain, l.multipliers, l.N, l.Stride, l.Stride)
	}
	l.last, l.from, link.fast = link, before, true
	l.Apply(t, link.offset, l.Mean(prev))
	for j, x := range mean[:l.N] {
		link.offset[j] = x - link.offset[j]
	}
	return true
}

// CarefulLink is Link without subtraction. It repeats the step in square-root
// form, following the earlier coordinates through it.
func (l *Linker) CarefulLink(link *Link, next, prev Belief, system *System) {
	c := &l.careful
	c.predict(prev, system, true, lacksNoise(system))
	_, _ = c.observe(system) // the filter has passed this step
	if root := l.finish(link); !l.isRoot(next) {
		l.solve(link.gain, root)
	}
}

// finish moves the careful step into a link, and returns the root whose sources its gain speaks of.
func (l *Linker) finish(link *Link) Belief {
	c := &l.careful
	c.before = simd.Resize(c.before, l.BeliefSize())
	c.triangulate(c.before)
	l.last, link.fast = nil, false
	copy(link.gain, c.tails)
	copy(link.offset, c.mean[l.N:][:l.N])
	link.noise, link.vague = l.trackedRows(l.trackedRows(link.noise[:0], &c.idle), &c.finite), l.trackedRows(link.vague[:0], &c.vague)
	return c.before
}

func (l *Linker) trackedRows(dst []float64, from *rows) []float64 {
	for i := range from.count() {
		if row := from.at(i)[l.N:][:l.N]; !isZero(row) {
			dst = append(append(dst, row...), make([]float64, l.Stride-l.N)...)
		}
	}
	return dst
}

// solve turns a gain on the sources of a root into one on the state.
func (l *Linker) solve(gain []float64, root Belief) {
	for i := l.N - 1; i >= 0; i-- {
		row, own := l.row(gain, i), l.row(root, i)
		if own[i] != 0 {
			simd.Product(l.vector, nil, own[i+1:], gain[(i+1)*l.Stride:], 1, l.N-1-i, l.Stride, 0)
			floats.Sub(row, l.vector)
			floats.Scale(1/own[i], row)
		}
	}
}

// Bridge fills the link from prev to a next state that is given by its distance
// from mean, whatever the sensors read. It returns the log density of mean under
// the prediction, up to a constant, and the dimension of the prediction's support.
// Off that support the density is 0.
func (l *Linker) Bridge(link *Link, mean []float64, prev Belief, system *System) (logDensity float64, rank int) {
	l.Forget()
	if !l.fastLink(link, mean, prev, system) {
		return l.CarefulBridge(link, mean, prev, system)
	}
	gap := l.vector
	copy(gap, link.offset)
	for i, inverse := range l.inverses {
		logDensity += (math.Log(inverse) - gap[i]*inverse*gap[i]) / 2
		floats.AddScaled(gap[i+1:l.N], gap[i], l.row(l.multipliers, i)[i+1:l.N])
	}
	return logDensity, l.N
}

// CarefulBridge is Bridge without subtraction.
func (l *Linker) CarefulBridge(link *Link, mean []float64, prev Belief, system *System) (logDensity float64, rank int) {
	l.careful.predict(prev, system, true, true)
	root := l.finish(link)
	l.solve(link.gain, root)
	gap := floats.SubTo(l.vector, mean, l.Mean(root))
	simd.Product(link.offset, link.offset, gap, link.gain, 1, l.N, l.Stride, 0)
	for i, kind := range l.kinds(root) {
		if own := l.row(root, i); own[i] != 0 {
			z := gap[i] / own[i]
			floats.AddScaled(gap, -z, own)
			logDensity -= math.Log(math.Abs(own[i]))
			if kind == finiteRow {
				logDensity -= z * z / 2
			}
			rank++
		} else if math.Abs(gap[i]) > 1e-9*(l.careful.sizes[i]+l.careful.sds[i]) {
			logDensity = math.Inf(-1)
		}
	}
	return logDensity, rank
}
