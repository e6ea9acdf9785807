package cpd

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// SoftmaxSheet evaluates a softmax of at least two states at many rows at once, under
// one set of numbers after another. It serves one goroutine.
type SoftmaxSheet struct {
	// Probs has a column for each state of each case.
	Probs [][]float64
	batch Batch
	// design has a row of ones and one for each regressor. transposed has those as its columns.
	design, transposed             []float64
	stride, width                  int
	contrasts, odds, totals, cells []float64
}

// NewSheet returns the sheet of a batch, whose regressors it keeps.
func (d *Softmax) NewSheet(batch Batch) *SoftmaxSheet {
	width := 1 + len(d.Regressors)
	s := &SoftmaxSheet{batch: batch, stride: simd.Pad(batch.Steps), width: width}
	s.design = make([]float64, width*s.stride)
	s.transposed = make([]float64, batch.Steps*simd.Pad(width))
	for step := range batch.Steps {
		row := s.transposed[step*simd.Pad(width):][:width]
		row[0] = 1
		copy(row[1:], batch.Regressors[step*(width-1):])
		for j, x := range row {
			s.design[j*s.stride+step] = x
		}
	}
	s.cells = make([]float64, d.Cases*len(d.States)*s.stride)
	for column := range slices.Chunk(s.cells, s.stride) {
		s.Probs = append(s.Probs, column[:batch.Steps])
	}
	s.contrasts = make([]float64, len(d.States)*simd.Pad(width))
	s.odds = make([]float64, (len(d.States)-1)*s.stride)
	s.totals = make([]float64, s.stride)
	return s
}

// Evaluate fills Probs, and returns the least of them. That is 0 or NaN if some odds overflow.
func (s *SoftmaxSheet) Evaluate(d *Softmax) float64 {
	size, least := len(d.States), 1.0
	ones := s.design[:s.batch.Steps]
	for c := range d.Cases {
		for state := 1; state < size; state++ {
			simd.Sub(s.contrasts[(state-1)*s.width:][:s.width], d.row(c, state), d.row(c, 0))
		}
		simd.Product(s.odds, nil, s.contrasts, s.design, size-1, s.width, s.stride, s.width)
		simd.Exp(s.odds, s.odds)
		probs := s.Probs[c*size:][:size]
		totals := ones
		for odds := range slices.Chunk(s.odds, s.stride) {
			simd.Add(probs[0], totals, odds)
			totals = probs[0]
		}
		simd.Div(probs[0], ones, totals)
		for state, column := range probs {
			if state > 0 {
				simd.Mul(column, s.odds[(state-1)*s.stride:], probs[0])
			}
			sum, own, _ := simd.Survey(column)
			least = min(least, own, sum)
		}
	}
	return least
}

// AddScore adds the score of one case. byLogit fills a column with the derivatives by a state's logit.
func (s *SoftmaxSheet) AddScore(score []float64, c int, byLogit func(dst []float64, state int)) {
	size, padded := 1+len(s.odds)/s.stride, simd.Pad(s.width)
	for state := 1; state < size; state++ {
		byLogit(s.odds[(state-1)*s.stride:][:s.batch.Steps], state)
	}
	simd.Product(s.contrasts, nil, s.odds, s.transposed, size-1, s.batch.Steps, padded, s.stride)
	score = score[c*size*s.width:]
	for state := 1; state < size; state++ {
		for j, x := range s.contrasts[(state-1)*padded:][:s.width] {
			score[state*s.width+j] += x
			score[j] -= x // the derivatives by all the logits sum to 0
		}
	}
}

// Accumulate adds the statistics of each case, at the last Probs. seen fills a column with the weight of a case and a state.
func (s *SoftmaxSheet) Accumulate(stats Stats, d *Softmax, seen func(dst []float64, c, state int)) {
	size, groups, rows := len(d.States), d.groups(), s.batch.Steps
	e := softmaxEvaluator{Softmax: d}
	width := simd.Pad(1 + len(d.Regressors) + len(d.Regressors)*len(d.Regressors))
	centre := e.expand(s.batch, width)
	masses, totals := make([]float64, groups*rows), make([]float64, groups*width)
	mass := func(group int) []float64 { return masses[group*rows:][:rows] }
	floor := slices.Repeat([]float64{leastProduct}, rows)
	for c := range d.Cases {
		weights, probs := s.totals[:rows], s.Probs[c*size:][:size]
		clear(weights)
		for state := range size {
			seen(mass(state), c, state)
			simd.Add(weights, weights, mass(state))
		}
		pair := 2 * size
		for k, p := range probs {
			simd.Mul(mass(size+k), weights, p)
			for _, q := range probs[:k] {
				simd.Mul(mass(pair), p, q)
				simd.Max(mass(pair), mass(pair), floor)
				simd.Mul(mass(pair), mass(pair), weights)
				pair++
			}
		}
		simd.Product(totals, nil, masses, e.features, groups, rows, width, rows)
		mergeTotals(stats.Moments[c*groups:][:groups], totals, centre)
	}
}

// LogProbs fills dst with the log probability of each state, which unlike Probs never underflows.
func (d *Softmax) LogProbs(dst []float64, c int, x []float64) {
	for state := range dst {
		dst[state] = d.logit(c, state, x)
	}
	floats.AddConst(-floats.LogSumExp(dst), dst)
}
