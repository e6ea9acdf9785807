package grid

import (
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/points"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/formula"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// A likelihood can have a peak between two points of the lattice that neither feels.
// Its formulas say where: at the zero of a landmark. The filter closes in on each such
// zero, and refines the lattice if it finds mass there that the neighbours do not show.

// landmarks are those of one family, as a program over its parents and then its own value.
type landmarks struct {
	family  int
	program *formula.Program
	count   int
}

// findLandmarks notes those of a family that hangs from the state.
func (l *layout) findLandmarks(family int) {
	f := &l.Net.Families[family]
	if f.Node == l.state || formulaOf(f) == nil {
		return
	}
	args, marked := l.arguments(f)
	if named := lawOf(f); named != nil && named.Name == "studentt" { // its log density is all but flat away from the peak
		residual := formula.Apply("-", formula.Slot(len(f.Shape.Regressors)+len(f.Discrete)), args[0])
		args = append(slices.Clone(args[1:]), formula.Apply("abs", residual))
	}
	var found []*formula.Expr
	for _, arg := range args {
		found = append(found, arg.Landmarks(marked)...)
	}
	if found != nil {
		l.landmarks = append(l.landmarks, landmarks{family, formula.Compile(found...), len(found)})
	}
}

// probing is a filter's space for the search.
type probing struct {
	machines     []*formula.Machine // for each of the landmarks
	slots, marks [][]float64
	crossings    []crossing
	probed       [block]float64
	// needle means that a peak has been too narrow for particles to hit.
	needle bool
}

// crossing is a landmark that changes sign between a point and the next.
type crossing struct{ group, landmark, point int }

// mark evaluates a group of landmarks at the placed points.
func (l *pointMass) mark(group, step int) [][]float64 {
	for len(l.machines) <= group {
		l.machines = append(l.machines, l.landmarks[len(l.machines)].program.NewMachine())
	}
	own, n := &l.landmarks[group], len(l.columns[l.state])
	at := l.parents(own.family, step, n)
	l.slots = append(append(l.slots[:0], at.Continuous...), at.Discrete...)
	l.slots = l.appendColumns(l.slots, l.Net.Families[own.family].Node, step)
	l.marks = points.Columns(l.marks, own.count, n)
	l.machines[group].Over(l.marks, l.slots, n)
	return l.marks
}

// signChange returns the first point from which a column changes sign, or -1.
func signChange(column []float64, from int) int {
	for j := from; j+1 < len(column); j++ {
		if column[j] <= 0 && column[j+1] > 0 || column[j] >= 0 && column[j+1] < 0 {
			return j
		}
	}
	return -1
}

// weighs reports whether a family bears on a step's likelihood.
func (l *pointMass) weighs(f *network.Family, step int) bool {
	return l.varying[f.Node] || l.Data.Known(l.Net, f.Node, step) || l.soft(f.Node, step) != nil
}

// hidesPeak reports whether the new belief, whose logs are not yet normalised and whose
// points are still placed, misses mass between its points. It raises the log beside each
// such peak, so that the next window covers it.
func (l *pointMass) hidesPeak(predicted []float64, step, slice int) (hidden bool) {
	l.crossings = l.crossings[:0]
	for group, own := range l.landmarks {
		f := &l.Net.Families[own.family]
		if l.Net.FamilyAt(f.Node, slice) != own.family || !l.weighs(f, step) {
			continue
		}
		for landmark, column := range l.mark(group, step) {
			for j := signChange(column, 0); j >= 0; j = signChange(column, j+1) {
				l.crossings = append(l.crossings, crossing{group, landmark, j})
			}
		}
	}
	if len(l.crossings) == 0 {
		return false
	}
	const negligibleShare, fewestHits, widestForDips = 1e-5, 1e-4, 4096
	least := simd.Largest(l.logs) + math.Log(negligibleShare)
	for _, c := range l.crossings {
		prior := math.Log(max(predicted[c.point], predicted[c.point+1]))
		left := l.logs[c.point] - math.Log(predicted[c.point])
		right := l.logs[c.point+1] - math.Log(predicted[c.point+1])
		peak, width, dips := l.probe(c, span{min(left, right), max(left, right)}, step, slice)
		// A dip holds little mass, but later evidence may peak there. One without a bottom must not be chased.
		hidden = hidden || dips && l.Checked && l.now.size < widestForDips && prior+max(left, right) > least
		if width > 0 && prior+peak+math.Log(width) > least {
			hidden = true
			l.logs[c.point] = max(l.logs[c.point], prior+peak)
			l.needle = l.needle || width*math.Exp(prior-lift) < fewestHits
		}
	}
	return hidden
}

// probe closes in on a crossing until the log-likelihood rises clearly above that at
// both its points. It returns that, and the share of the cell over which it does, or 0.
// It also reports whether it falls clearly below both.
func (l *pointMass) probe(c crossing, ends span, step, slice int) (peak, width float64, dips bool) {
	const rounds, clearly = 6, 0.3
	from, gap := float64(l.now.first+c.point), 1.0
	for range rounds {
		gap /= block - 1
		l.columns[l.state] = simd.Resize(l.columns[l.state], block)
		for j := range block {
			l.columns[l.state][j], _ = l.now.value((from + float64(j)*gap) * l.now.step)
		}
		clear(l.probed[:])
		if _, err := l.weigh(l.probed[:], step, slice); err != nil {
			return 0, 0, false
		}
		peak = ends.to
		for _, log := range l.probed {
			dips = dips || log < ends.from-clearly
			if log > ends.to+clearly {
				peak = max(peak, log)
				width += gap
			}
		}
		j := signChange(l.mark(c.group, step)[c.landmark], 0)
		if width > 0 || j < 0 {
			break
		}
		from += float64(j) * gap
	}
	return peak, width, dips
}
