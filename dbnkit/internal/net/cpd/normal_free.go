package cpd

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Free implements Tunable: means and weights as they are, the logs of variances,
// and for a full covariance L·D·Lᵀ, log D and what is below L's unit diagonal.
func (g *Gaussian) Free() []float64 { return g.chart().free() }

// WithFree implements Tunable.
func (g *Gaussian) WithFree(free []float64, prior Prior) (CPD, error) {
	normals, err := g.chart().withFree(free, prior)
	if err != nil {
		return nil, err
	}
	return gaussianOf(g.Shape, normals, g.rules), nil
}

// withNumbers is the inverse of Normal.numbers.
func (l *layout) withNumbers(numbers []float64, full bool) (Normal, error) {
	first := l.cell(0, 0)
	n := Normal{Mean: numbers[:l.dim:l.dim], Weights: numbers[l.dim:first:first], Var: numbers[first:][:l.dim:l.dim]}
	if total := floats.Sum(numbers); math.IsNaN(total) || math.IsInf(total, 0) {
		return n, errors.New("a mean, weight or variance overflows")
	}
	if !full {
		return n, checkVariances(n.Var)
	}
	cov := make([]float64, l.dim*l.dim)
	for at := range cov {
		cov[at] = numbers[l.cell(at/l.dim, at%l.dim)]
	}
	return n, n.setCov(cov)
}

// unbounded returns each Normal's numbers on the free scale, and which
// covariances are factored. The cells that a singular covariance lacks are NaN.
func (l *layout) unbounded(normals []Normal) (numbers [][]float64, factored []bool) {
	factored = make([]bool, len(normals))
	for _, s := range l.spreads {
		for _, n := range s.members {
			factored[n] = s.whole
		}
	}
	for n := range normals {
		list := normals[n].numbers()
		if factored[n] {
			l.factor(list)
		}
		for i := range l.dim {
			list[l.cell(i, i)] = math.Log(list[l.cell(i, i)])
		}
		numbers = append(numbers, list)
	}
	return numbers, factored
}

// factor replaces the covariance by its L·D·Lᵀ factors.
func (l *layout) factor(numbers []float64) {
	for j := range l.dim {
		variance := numbers[l.cell(j, j)]
		for i := j; i < l.dim; i++ {
			cell := &numbers[l.cell(i, j)]
			*cell -= l.explained(numbers, i, j, j)
			if i > j {
				*cell /= numbers[l.cell(j, j)]
			} else if *cell <= 1e-14*variance {
				*cell = math.NaN()
			}
		}
	}
}

// explained returns the part of covariance (i, j) that is due to the factors before end.
func (l *layout) explained(factors []float64, i, j, end int) float64 {
	sum := 0.0
	for k := range end {
		part := factors[l.cell(k, k)]
		for _, row := range [2]int{i, j} {
			if row != k {
				part *= factors[l.cell(row, k)]
			}
		}
		if !math.IsNaN(factors[l.cell(k, k)]) {
			sum += part
		}
	}
	return sum
}

// unknowns returns the value of each unknown on the free scale.
func (l *layout) unknowns(numbers [][]float64) []float64 {
	values := make([]float64, len(l.uses))
	for n, slots := range l.slots {
		for k, slot := range slots {
			if slot != held {
				values[slot] = numbers[n][k]
			}
		}
	}
	return values
}

// chart is the free scale about some Normals.
type chart struct {
	*layout
	normals  []Normal
	factored []bool
	// origin has the value of each unknown, or NaN for one that a singular covariance lacks.
	origin []float64
}

func (l *layout) chartAt(normals []Normal) *chart {
	numbers, factored := l.unbounded(normals)
	return &chart{l, normals, factored, l.unknowns(numbers)}
}

func (l *chart) free() []float64 { return slices.DeleteFunc(slices.Clone(l.origin), math.IsNaN) }

// values returns each unknown, with the variances raised to their floors.
func (l *chart) values(free []float64, prior Prior) []float64 {
	values := slices.Clone(l.origin)
	for slot, value := range values {
		if !math.IsNaN(value) {
			values[slot], free = free[0], free[1:]
		}
	}
	for i, floor := range prior.Floors {
		least := math.Log(floor)
		for n := range l.normals {
			if slot := l.covariance(n, i, i); slot != held {
				values[slot] = max(values[slot], least)
			}
		}
	}
	return values
}

// factors returns a Normal's numbers, with L and D in place of a covariance that is factored.
func (l *chart) factors(n int, values []float64) []float64 {
	numbers := l.normals[n].numbers()
	for k, slot := range l.slots[n] {
		switch {
		case slot == held:
		case l.isVariance(k):
			numbers[k] = max(leastVariance, math.Exp(values[slot]))
		default:
			numbers[k] = values[slot]
		}
	}
	return numbers
}

func (l *layout) isVariance(k int) bool { return k >= l.cell(0, 0) && k < l.cell(0, 0)+l.dim }

func (l *chart) withFree(free []float64, prior Prior) ([]Normal, error) {
	normals := l.normals
	values := l.values(free, prior)
	next := make([]Normal, len(normals))
	for n := range normals {
		numbers := l.factors(n, values)
		for i := l.dim - 1; l.factored[n] && i >= 0; i-- {
			for j := i; j >= 0; j-- {
				numbers[l.cell(i, j)] = l.explained(numbers, i, j, j+1)
			}
		}
		if prior.Pivots != nil {
			l.pivot(numbers, n, normals[n].Weights, prior.Pivots[n].Mean)
		}
		var err error
		if next[n], err = l.withNumbers(numbers, normals[n].Cov != nil); err != nil {
			return nil, err
		}
	}
	return next, nil
}

// pivot moves the means that are a Normal's own to learn, so that its change of
// weights leaves the prediction at the centre as it was.
func (l *layout) pivot(numbers []float64, n int, before, centre []float64) {
	regressors := len(before) / l.dim
	for at, weight := range before {
		i := at / regressors
		if slot := l.slots[n][i]; slot != held && l.uses[slot] == 1 {
			numbers[i] -= (numbers[l.dim+at] - weight) * centre[at%regressors]
		}
	}
}

// Units returns a change of modest size in each free number.
func (g *Gaussian) Units() []float64 { return g.rules.layout().units(g.Normals) }

// units gives a mean its standard deviation, a log variance 1, and anything else a share of itself.
func (l *layout) units(normals []Normal) []float64 {
	numbers, _ := l.unbounded(normals)
	for n, list := range numbers {
		floats.Scale(0.25, list)
		for i, variance := range normals[n].Var {
			list[i] = math.Sqrt(variance)
			if !math.IsNaN(list[l.cell(i, i)]) {
				list[l.cell(i, i)] = 1
			}
		}
	}
	return slices.DeleteFunc(l.unknowns(numbers), math.IsNaN)
}
