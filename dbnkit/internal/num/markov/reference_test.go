package markov

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// problem is a chain as plain matrices, which the textbook recursions on logs can answer.
type problem struct {
	prior      []float64
	transition [][]float64
	logs       [][]float64 // a row of log-likelihoods for each step
	bounds     []int
}

type recipe struct {
	states     int
	lengths    []int
	successors int     // of each state besides the next; negative for a left-to-right chain
	sharpness  float64 // the scale of the log-likelihoods
}

func (r recipe) draw(rng *rand.Rand) problem {
	p := problem{prior: make([]float64, r.states), bounds: []int{0}}
	for i := range r.states {
		row := make([]float64, r.states)
		if r.successors < 0 {
			row[i], row[min(i+1, r.states-1)] = 5, 1
		} else {
			row[(i+1)%r.states] = 1
		}
		for _, j := range rng.Perm(r.states)[:max(0, min(r.successors, r.states))] {
			row[j] = rng.ExpFloat64()
		}
		floats.Scale(1/floats.Sum(row), row)
		if p.transition = append(p.transition, row); i == 0 || r.successors >= 0 {
			p.prior[i] = rng.ExpFloat64()
		}
	}
	floats.Scale(1/floats.Sum(p.prior), p.prior)
	for _, length := range r.lengths {
		for range length {
			row := make([]float64, r.states)
			for j := range row {
				row[j] = r.sharpness * rng.NormFloat64()
			}
			p.logs = append(p.logs, row)
		}
		p.bounds = append(p.bounds, len(p.logs))
	}
	return p
}

type answers struct {
	filtered, smoothed, counts [][]float64
	stepLogliks, logliks       []float64
	path                       []int32
	logProbs                   []float64
}

func logsOf(xs []float64) []float64 {
	logs := make([]float64, len(xs))
	for i, x := range xs {
		logs[i] = math.Log(x)
	}
	return logs
}

func softmax(logs []float64) []float64 {
	total, probs := floats.LogSumExp(logs), make([]float64, len(logs))
	for i, l := range logs {
		probs[i] = math.Exp(l - total)
	}
	return probs
}

func sum(a, b []float64) []float64 { return floats.AddTo(make([]float64, len(a)), a, b) }

// through combines, for each output, the terms that a message and a matrix of logs give it.
func through(message []float64, entry func(in, out int) float64, combine func([]float64) float64) []float64 {
	next, terms := make([]float64, len(message)), []float64{}
	for out := range next {
		terms = append(terms[:0], math.Inf(-1))
		for in, l := range message {
			if term := l + entry(in, out); !math.IsInf(term, -1) {
				terms = append(terms, term)
			}
		}
		next[out] = combine(terms)
	}
	return next
}

func (p problem) solve() answers {
	var a answers
	var logMatrix [][]float64
	for _, row := range p.transition {
		logMatrix, a.counts = append(logMatrix, logsOf(row)), append(a.counts, make([]float64, len(row)))
	}
	ahead, back := func(i, j int) float64 { return logMatrix[i][j] }, func(j, i int) float64 { return logMatrix[i][j] }
	for s, end := range p.bounds[1:] {
		logs := p.logs[p.bounds[s]:end]
		n := len(logs)
		alpha, best := make([][]float64, n), make([][]float64, n)
		predicted, reach := logsOf(p.prior), logsOf(p.prior)
		for t, row := range logs {
			alpha[t], best[t] = sum(predicted, row), sum(reach, row)
			a.stepLogliks = append(a.stepLogliks, floats.LogSumExp(alpha[t]))
			floats.AddConst(-floats.LogSumExp(alpha[t]), alpha[t])
			a.filtered = append(a.filtered, softmax(alpha[t]))
			predicted, reach = through(alpha[t], ahead, floats.LogSumExp), through(best[t], ahead, floats.Max)
		}
		smoothed, path, beta := make([][]float64, n), make([]int32, n), make([]float64, len(p.prior))
		path[n-1] = int32(floats.MaxIdx(best[n-1]))
		for t := n - 1; ; t-- {
			if smoothed[t] = softmax(sum(alpha[t], beta)); t == 0 {
				break
			}
			later := sum(beta, logs[t])
			beta = through(later, back, floats.LogSumExp)
			total, scores := floats.LogSumExp(sum(alpha[t-1], beta)), slices.Clone(best[t-1])
			for i, row := range logMatrix {
				for j, l := range row {
					if p.transition[i][j] > 0 {
						a.counts[i][j] += math.Exp(alpha[t-1][i] + l + later[j] - total)
					}
				}
				scores[i] += row[path[t]]
			}
			floats.AddConst(-total, beta)
			path[t-1] = int32(floats.MaxIdx(scores))
		}
		a.smoothed, a.path = append(a.smoothed, smoothed...), append(a.path, path...)
		a.logliks, a.logProbs = append(a.logliks, floats.Sum(a.stepLogliks[p.bounds[s]:])), append(a.logProbs, floats.Max(best[n-1]))
	}
	return a
}

// recorder is emissions that keep what it is shown.
type recorder struct {
	problem
	posterior       [][]float64
	counts, logliks []float64
}

func (r *recorder) LogLikelihoods(dst []float64, first, end int) {
	simd.Fill(dst, simd.Never)
	for t, row := range r.logs[first:end] {
		copy(dst[t*simd.Pad(len(row)):], row)
	}
}

func (r *recorder) Visit(b *Block) {
	for t := b.First; t < b.End; t++ {
		r.posterior[t] = slices.Clone(b.Posterior[(t-b.First)*b.Stride:][:len(r.prior)])
	}
	if r.logliks != nil {
		clear(r.logliks[b.First:b.End])
		b.AddLogliks(r.logliks[b.First:b.End])
	} else {
		b.CountTransitions(r.counts)
	}
}

// chain records posteriors, and step log-likelihoods or, if those are nil, counts.
func (p problem) chain(logliks []float64) (*runner, [][]float64) {
	starts, to, prob := []int32{0}, []int32{}, []float64{}
	for _, row := range p.transition {
		for j, x := range row {
			if x > 0 {
				to, prob = append(to, int32(j)), append(prob, x)
			}
		}
		starts = append(starts, int32(len(to)))
	}
	posterior := make([][]float64, len(p.logs))
	chain := NewChain(p.prior, NewTransition(starts, to, prob), nil, WindowSteps(len(p.prior), 1, 0, false))
	c := &runner{Passes: Passes{Chain: chain, Task: task.Start(context.Background(), "", false)}, all: p.bounds}
	c.NewEmissions = func() (Emissions, error) {
		c.recorders = append(c.recorders, &recorder{p, posterior, make([]float64, len(prob)), logliks})
		return c.recorders[len(c.recorders)-1], nil
	}
	return c, posterior
}

// runner takes all of a problem's sequences through a pass.
type runner struct {
	Passes
	all       []int
	recorders []*recorder
}

// each runs a pass on as many sequences at a time as fit a window.
func (r *runner) each(pass func(bounds []int, logProbs []float64) error) ([]float64, error) {
	logProbs := make([]float64, len(r.all)-1)
	for from, to := 0, 1; from < len(logProbs); from, to = to, to+1 {
		for to < len(logProbs) && r.all[to+1]-r.all[from] <= r.span {
			to++
		}
		if err := pass(r.all[from:to+1], logProbs[from:to]); err != nil {
			return nil, err
		}
	}
	return logProbs, nil
}

func (r *runner) forward(visit bool) ([]float64, error) {
	return r.each(func(bounds []int, logliks []float64) error { return r.Forward(bounds, logliks, visit) })
}

func (r *runner) decode() ([]int32, []float64, error) {
	path := make([]int32, r.all[len(r.all)-1])
	logProbs, err := r.each(func(bounds []int, logProbs []float64) error { return r.Decode(bounds, logProbs, path[bounds[0]:]) })
	return path, logProbs, err
}

func (r *runner) sample(draws int) (paths [][]int32, err error) {
	for range draws {
		paths = append(paths, make([]int32, r.all[len(r.all)-1]))
	}
	rng := task.Random(1, 0)
	_, err = r.each(func(bounds []int, _ []float64) error {
		own := make([][]int32, draws)
		for i, path := range paths {
			own[i] = path[bounds[0]:]
		}
		return r.Sample(bounds, own, func(int) *rand.Rand { return rng })
	})
	return paths, err
}
