// Package markov runs the recursions of a hidden Markov chain: the forward-backward
// algorithm with scaling (Rabiner 1989), Viterbi's algorithm, and forward filtering with
// backward sampling. It sees only a prior, a transition matrix and the log-likelihoods
// of each step's emissions.
//
// Work goes by windows of steps that fit the cache. A window holds several short
// sequences or a piece of a long one; neighbouring pieces share one step. Long
// sequences keep only a checkpoint per piece, and recompute the rest.
package markov

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// Chain is a hidden Markov chain. Goroutines share it, each with its own Passes.
type Chain struct {
	*Transition
	span        int // the most transitions in a window
	prior, ones message
	floor       []float64
	symbols     []int32
	lookup      *likelihoods
}

// NewChain returns a chain whose windows take so many steps; see WindowSteps. A
// lookup, if not nil, replaces the emissions' LogLikelihoods.
func NewChain(prior []float64, transition *Transition, lookup *Lookup, windowSteps int) *Chain {
	size, stride := transition.size, transition.stride
	c := &Chain{Transition: transition, span: windowSteps, floor: make([]float64, stride)}
	simd.Fill(c.floor[:size], lowest)
	c.ones.row = make([]float64, stride)
	simd.Fill(c.ones.row[:size], highest)
	c.prior.row = make([]float64, stride)
	copy(c.prior.row, prior)
	if slices.Min(prior) < lowest {
		simd.Log(c.prior.row, c.prior.row)
		c.prior.form = logarithmic
	}
	if lookup != nil {
		c.symbols = lookup.Symbols
		c.lookup = &likelihoods{logs: lookup.Logs}
		c.lookup.normalize(stride, true)
	}
	return c
}

// WindowSteps returns how many steps of a chain fit the inner cache. For smoothing it is
// the longest sequence, where that fits the outer cache and there are enough to share
// among the cores. No pass is then repeated.
func WindowSteps(states, sequences, longest int, smoothing bool) int {
	const innerCells, outerCells, leastSequences = 1 << 13, 1 << 17, 8
	steps := max(8, innerCells/simd.Pad(states))
	if smoothing && sequences >= leastSequences && longest*simd.Pad(states) <= outerCells {
		return max(steps, longest)
	}
	return steps
}

// Emissions is the caller's side of one goroutine's work.
type Emissions interface {
	// LogLikelihoods fills a row for each step, with stride simd.Pad(states) and
	// at most simd.Never in the padding.
	LogLikelihoods(dst []float64, first, end int)
	// Visit receives each step's posterior once, in no particular order.
	Visit(b *Block)
}

// Lookup is evidence that is one symbol a step.
type Lookup struct {
	Symbols []int32 // -1 where missing
	// Logs has the row for a missing symbol, then the row for each symbol. The chain changes it.
	Logs []float64
}

// ImpossibleError reports the first step whose evidence has probability 0.
type ImpossibleError struct {
	Step int
	// Reachable marks the states that the evidence before the step allows.
	Reachable []bool
}

func (e *ImpossibleError) Error() string {
	return fmt.Sprintf("the evidence at step %d is impossible", e.Step+1)
}

// Passes takes sequences through a chain, on one goroutine. Each pass takes the
// bounds of several sequences that fit one window, or of one sequence of any length.
// It adds to their log probabilities.
type Passes struct {
	*Chain
	Task *task.Task
	// NewEmissions is called for each window. A second one serves the later half of a long sequence.
	NewEmissions func() (Emissions, error)

	bounds   []int
	logProbs []float64
	start    message // the prior, or what Restore read
	resumed  bool
	carried  [2]message
	windows  [2]*window
}

func (p *Passes) begin(bounds []int, logProbs []float64) (*window, error) {
	p.bounds = bounds
	p.logProbs = logProbs
	p.start = p.prior
	if p.resumed {
		p.start = p.carried[0]
	}
	p.resumed = false
	return p.window(0)
}

// window returns the first or the second window.
func (p *Passes) window(side int) (*window, error) {
	if p.windows[side] == nil {
		emissions, err := p.NewEmissions()
		if err != nil {
			return nil, err
		}
		p.windows[side] = newWindow(p, emissions)
	}
	return p.windows[side], nil
}

// Release gives up the windows' memory for other calls to use.
func (p *Passes) Release() {
	for side, w := range p.windows {
		if w != nil {
			w.release()
			p.windows[side] = nil
		}
	}
}

// pieces returns the number of windows that the sequences at hand need.
func (p *Passes) pieces() int {
	return max(1, (p.bounds[len(p.bounds)-1]-p.bounds[0]+p.span-2)/p.span)
}

// errDeadEnd is evidence of probability 0, found by a pass that cannot tell where it began.
var errDeadEnd = errors.New("the evidence is impossible")

// explain replaces a dead end by the first impossible step.
func (p *Passes) explain(err error) error {
	if errors.Is(err, errDeadEnd) {
		return cmp.Or(p.windows[0].filter(false), err)
	}
	return err
}
