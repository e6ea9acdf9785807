package grid

import (
	"math"

	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// predict passes a cloud onto a window, lifted. Beside the weights go the doubts,
// and the weights with alternating signs, whose sum measures the error of the sum.
func (l *pointMass) predict(p *passage, source *cloud, target window) {
	n := source.size
	l.stacked = simd.Resize(l.stacked, 4*n) // four rows are one pass of the kernel, and three are two
	copy(l.stacked, source.weights)
	copy(l.stacked[n:], source.doubts)
	simd.Mul(l.stacked[2*n:3*n], source.weights, l.alternating(n))
	clear(l.stacked[3*n:])
	l.now.resize(target)
	l.predicted, l.aliased = simd.Resize(l.predicted, target.size), simd.Resize(l.aliased, target.size)
	p.eachStrip(source.window, target, func(at, first, end int, cells []float64) {
		simd.Product(l.product[:], nil, l.stacked[first:], cells, 4, end-first, block, n)
		copy(l.predicted[at:], l.product[:block])
		copy(l.now.doubts[at:], l.product[block:2*block])
		copy(l.aliased[at:], l.product[2*block:3*block])
	})
	l.constant = fill(l.constant, target.size, leastPrediction)
	simd.Max(l.predicted, l.predicted, l.constant)
	simd.Max(l.now.doubts, l.now.doubts, l.constant)
}

func (l *pointMass) alternating(n int) []float64 {
	for len(l.signs) < n {
		l.signs = append(l.signs, 1, -1)
	}
	return l.signs[:n]
}

// update computes the new belief on a window, and leaves its logs, of which the
// largest is 0. It reports whether the window's lattice resolves the belief.
func (l *pointMass) update(p *passage, target window, step, slice int) (loglik float64, resolved bool, err error) {
	l.predict(p, &l.before, target)
	first, end := blocksAbove(l.predicted, max(simd.Largest(l.predicted)*l.shortfall, 2*leastPrediction))
	now, n := &l.now, end-first
	predicted := l.predicted[first:end]
	aliased := l.aliased[first:end]
	doubts := now.doubts[first:end]
	simd.Div(aliased, aliased, predicted)
	simd.Div(doubts, doubts, predicted)
	copy(now.doubts, doubts)
	now.resize(window{target.lattice, target.first + first, n})

	l.logs = simd.Resize(l.logs, n)
	simd.Log(l.logs, predicted)
	l.place(now.lattice, now.first, n)
	fault, err := l.weigh(l.logs, step, slice)
	if err == nil && fault != nil {
		err = excuse(fault, l.logs, predicted)
	}
	if err != nil {
		return 0, false, err
	}
	hidden := l.hidesPeak(predicted, step, slice)
	top, total := l.normalise(now.weights, l.logs)
	if hidden {
		return 0, false, nil
	}
	if top <= simd.Never {
		return 0, false, errCutOff
	}
	simd.Mul(now.doubts, now.doubts, now.weights)
	if simd.Sum(now.doubts)+now.weights[0]+now.weights[n-1] > 0.9 && target.step <= l.spacing {
		return 0, false, errCutOff
	}
	// The checks leave out the tails, where their products would be denormal.
	from, to := blocksAbove(now.weights, 1e-12)
	if p.previous >= 0 && !l.sumsHold(now.weights[from:to], aliased[from:to]) {
		return 0, false, errCoarse
	}
	return top - lift + math.Log(total), l.resolves(now.weights[from:to], l.logs[from:to]), nil
}

// normalise shifts logs to a largest of 0, and sets weights that sum to 1.
// It returns the shift, and the sum that it divided by.
func (l *pointMass) normalise(weights, logs []float64) (top, total float64) {
	l.constant = fill(l.constant, len(logs), -deepest)
	simd.ShiftRows(logs, l.single[:], len(logs))
	top = l.single[0]
	simd.Max(weights, logs, l.constant)
	simd.Exp(weights, weights)
	total = simd.Sum(weights)
	l.scale(weights, 1/total)
	return top, total
}

// excuse rules out the points where a distribution is invalid, as the root of a
// state far in its negative tail is. It returns the fault if they are not rare.
func excuse(fault error, logs, predicted []float64) error {
	invalid := 0.0
	for j, log := range logs {
		if !(log <= math.MaxFloat64) {
			invalid, logs[j] = invalid+predicted[j], simd.Never
		}
	}
	if invalid > negligible*math.Exp(lift) {
		return fault
	}
	return nil
}

// sumsHold judges the sums over the previous state by how their odd and even
// terms differ. That is the error at twice the spacing. Halving the spacing
// raises it to the fourth power for a Gaussian, squares it on a curve, and only
// quarters it at a kink.
func (l *pointMass) sumsHold(weights, aliased []float64) bool {
	simd.Mul(aliased, aliased, aliased)
	squares, fourthPowers := simd.Deviations(weights, aliased, 0)
	if l.kinked {
		return math.Sqrt(squares)/4 <= l.imbalance
	}
	if l.curved {
		return squares <= l.sumError
	}
	return fourthPowers/8 <= l.sumError
}

// resolves reports whether the odd weights balance the even, no few hold most
// of the mass, and their logs can be interpolated, as their sixth differences show.
func (l *pointMass) resolves(weights, logs []float64) bool {
	const largestWeight, midpointError = 0.35, 0.005
	balance, _ := simd.Deviations(weights, l.alternating(len(weights)), 0)
	l.imbalanced = math.Abs(balance)
	if l.imbalanced > l.imbalance || simd.Largest(weights) > largestWeight {
		return false
	}
	if l.Rough {
		return true
	}
	// Whole blocks go through the differences; the last few are then of no use.
	n := len(logs)
	l.gains, l.constant = fill(l.gains, n+1, -deepest), fill(l.constant, n+1, 0)
	differences, next := l.gains, l.constant
	simd.Max(differences[:n], logs, differences)
	for range stencil {
		simd.Sub(next[:n], differences[1:], differences)
		differences, next = next, differences
	}
	_, squares := simd.Deviations(weights[stencil/2:n-stencil/2], differences, 0)
	if l.kinked {
		return midpointError*math.Sqrt(squares) <= l.imbalance
	}
	return midpointError*math.Sqrt(squares) <= l.imbalance/20
}

// scale multiplies whole blocks of numbers.
func (l *pointMass) scale(xs []float64, by float64) {
	l.single[0] = by
	simd.ScaleRows(xs, l.single[:], len(xs))
}
