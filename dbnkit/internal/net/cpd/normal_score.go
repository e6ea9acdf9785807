package cpd

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/model"
)

// A Normal's score is by its numbers, in their order. A covariance off the diagonal
// stands for both of its cells. Each of several Normals gets as much room as the largest.

// normalScoreSize returns the room for each of some Normals.
func normalScoreSize(normals []Normal) int {
	dim := len(normals[0].Mean)
	size := 2*dim + len(normals[0].Weights)
	if slices.ContainsFunc(normals, func(n Normal) bool { return n.Cov != nil }) {
		size += dim * (dim - 1) / 2
	}
	return size
}

// addScore adds the derivatives of logDensity. With precision Λ and residuals r, they are
// Λ·Σ r·(1, x) for the mean and weights, and (Λ·Σ r·rᵀ·Λ - rows·Λ)/2 for the covariance.
func (s *sums) addScore(score []float64, n *Normal) {
	dim := len(n.Mean)
	l := layout{dim: dim, regressors: len(n.Weights) / dim}
	inverse, _, _ := n.precision()
	partners := func(i int) (first, end int) {
		if n.Cov == nil {
			return i, i + 1
		}
		return 0, dim
	}
	weighted := make([]float64, dim) // a row of Λ·Σ r·rᵀ
	for i := range dim {
		first, end := partners(i)
		clear(weighted[first:end])
		for k := first; k < end; k++ {
			precision := inverse(i, k)
			total := s.Weight * s.Mean[l.regressors+k]
			score[i] += precision * total
			for j := range l.regressors {
				score[dim+i*l.regressors+j] += precision * (s.scatter(j, l.regressors+k) + total*s.Mean[j])
			}
			for j := first; j < end; j++ {
				weighted[j] += precision * s.product(n, k, j)
			}
		}
		for j := i; j < end; j++ {
			sum := -s.rows * inverse(i, j)
			for k := first; k < end; k++ {
				sum += weighted[k] * inverse(k, j)
			}
			if i == j {
				sum /= 2
			}
			score[l.cell(i, j)] += sum
		}
	}
}

func addNormalScores(score []float64, normals []Normal, moments []Moments) {
	size := len(score) / len(normals)
	for n, m := range moments {
		if m.Weight > 0 {
			(&sums{m, m.Weight}).addScore(score[n*size:], &normals[n])
		}
	}
}

// imaginedSums returns the imagined data alone.
func imaginedSums(n *Normal, imagined model.Imagined) sums {
	none := newMoments(len(n.Mean)+len(n.Weights)/len(n.Mean), n.Cov == nil && len(n.Weights) == 0)
	return withPrior(&none, n, imagined)
}

// addPriorScore adds the derivatives of logPrior.
func (r *normalRules) addPriorScore(score []float64, n *Normal, prior Prior) {
	if imagined := r.imagined(prior); imagined.OnNormals() {
		s := imaginedSums(n, imagined)
		s.addScore(score, n)
	}
}

// addFreeGradient is the chain rule through withFree. A variance under its floor has the derivative 0.
func (l *chart) addFreeGradient(gradient, free, score []float64, prior Prior) {
	values := l.values(free, prior)
	bySlot := make([]float64, len(values))
	size := len(score) / len(l.normals)
	for n := range l.normals {
		numbers := l.factors(n, values)
		own := slices.Clone(score[n*size:][:len(numbers)])
		if prior.Pivots != nil {
			l.unpivot(own, n, prior.Pivots[n].Mean)
		}
		if l.factored[n] {
			l.byFactors(own, numbers)
		}
		for k, slot := range l.slots[n] {
			switch {
			case slot == held:
			case l.isVariance(k):
				bySlot[slot] += own[k] * numbers[k]
			default:
				bySlot[slot] += own[k]
			}
		}
	}
	at := 0
	for slot, value := range values {
		if math.IsNaN(value) {
			continue
		}
		if value == free[at] {
			gradient[at] += bySlot[slot]
		}
		at++
	}
}

// unpivot is the chain rule through pivot.
func (l *layout) unpivot(score []float64, n int, centre []float64) {
	for i := range l.dim {
		if slot := l.slots[n][i]; slot != held && l.uses[slot] == 1 {
			floats.AddScaled(score[l.dim+i*l.regressors:][:l.regressors], -score[i], centre[:l.regressors])
		}
	}
}

// byFactors turns the derivatives by a covariance L·D·Lᵀ into those by L and D.
func (l *layout) byFactors(score, factors []float64) {
	byCell := slices.Clone(score)
	column := make([]float64, l.dim)
	for k := range l.dim {
		variance := factors[l.cell(k, k)]
		if math.IsNaN(variance) {
			continue
		}
		for i := k; i < l.dim; i++ {
			column[i] = factors[l.cell(i, k)]
		}
		column[k] = 1
		byVariance := 0.0
		for i := k; i < l.dim; i++ {
			sum := byCell[l.cell(i, i)] * column[i] // the diagonal counts twice
			for j := k; j < l.dim; j++ {
				sum += byCell[l.cell(i, j)] * column[j]
			}
			score[l.cell(i, k)] = sum * variance
			byVariance += sum * column[i] / 2
		}
		score[l.cell(k, k)] = byVariance
	}
}

// coordinates describes each free number, given the number of cases. It also returns its
// power in the Jacobian: 1 for a log variance, and 1 more for each loading that it scales.
func (l *chart) coordinates(cases int) (list []Coordinate, powers []float64) {
	all := make([]Coordinate, len(l.origin))
	allPowers := make([]float64, len(l.origin))
	for n := range slices.Backward(l.normals) {
		describe := func(slot int32, role Role, column, other int) {
			if slot != held {
				all[slot] = Coordinate{Role: role, Case: n % cases, Column: column, Other: other}
			}
		}
		for i := l.dim - 1; i >= 0; i-- {
			describe(l.coefficient(n, i, 0), Mean, i, 0)
			for j := range l.regressors {
				describe(l.coefficient(n, i, 1+j), Weight, i, j)
			}
			describe(l.covariance(n, i, i), LogVariance, i, i)
			power := 1.0
			for later := i + 1; l.normals[n].Cov != nil && later < l.dim; later++ {
				slot := l.covariance(n, later, i)
				describe(slot, Covariance, later, i)
				if l.factored[n] && slot != held {
					describe(slot, Loading, later, i)
					power++
				}
			}
			if slot := l.covariance(n, i, i); slot != held {
				allPowers[slot] = power
			}
		}
	}
	for slot, value := range l.origin {
		if !math.IsNaN(value) {
			list = append(list, all[slot])
			powers = append(powers, allPowers[slot])
		}
	}
	return list, powers
}

func (l *chart) logJacobian(gradient, free []float64) float64 {
	_, powers := l.coordinates(1)
	floats.Add(gradient, powers)
	return floats.Dot(powers, free)
}

// Coordinates implements Tunable.
func (g *Gaussian) Coordinates() []Coordinate {
	list, _ := g.chart().coordinates(g.Cases)
	return list
}

// ScoreSize implements Tunable.
func (g *Gaussian) ScoreSize() int { return g.Cases * normalScoreSize(g.Normals) }

// AddScore implements Tunable. It is right only where the covariances are not singular.
func (g *Gaussian) AddScore(score []float64, stats Stats) {
	addNormalScores(score, g.Normals, stats.Moments)
}

// AddPriorScore implements Tunable.
func (g *Gaussian) AddPriorScore(score []float64, prior Prior) {
	for c := range g.Normals {
		g.rules.addPriorScore(score[c*len(score)/g.Cases:], &g.Normals[c], prior)
	}
}

// AddFreeGradient implements Tunable.
func (g *Gaussian) AddFreeGradient(gradient, free, score []float64, _ CPD, prior Prior) {
	g.chart().addFreeGradient(gradient, free, score, prior)
}

// LogJacobian implements Tunable.
func (g *Gaussian) LogJacobian(gradient, free []float64) float64 {
	return g.chart().logJacobian(gradient, free)
}
