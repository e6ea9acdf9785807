package direct

import (
	"cmp"
	"math"
	"math/rand/v2"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/factor"
)

// unknown is a node at a step.
type unknown struct{ node, step int }

// term is a factor at a step. Its logs have 0 as their largest, and offset is what was taken from them.
type term struct {
	*factor.Factor
	step   int
	logs   []float64
	offset float64
}

// unrolled is the factor graph of one sequence, by step and then parents first.
type unrolled struct {
	*direct
	first, end int
	terms      []term
}

func (w *worker) unroll(b *engine.Block) (*unrolled, error) {
	w.share.Count(b.End - b.First)
	u := &unrolled{direct: w.direct, first: b.First, end: b.End}
	for step := u.first; step < u.end; step++ {
		for _, f := range w.At(step, step-u.first).Factors {
			t := term{Factor: f, step: step, logs: make([]float64, f.Stride)}
			if err := w.reader.Logs(t.logs, f, step, step+1); err != nil {
				return u, err
			}
			t.offset = floats.Max(t.logs)
			if !math.IsInf(t.offset, -1) {
				floats.AddConst(-t.offset, t.logs)
			}
			u.terms = append(u.terms, t)
		}
	}
	return u, w.share.Flush()
}

// unknownsOf lists the variables whose distributions are among some terms.
func unknownsOf(terms []term) (list []unknown) {
	for _, t := range terms {
		if t.Kind == factor.Conditional {
			list = append(list, unknown{t.Node, t.step})
		}
	}
	return list
}

// solver sums over the paths of a sequence's first terms.
type solver interface {
	possible() (bool, error)
	loglik() (float64, error)
	// posteriors returns the posterior over the scope of each term from a given one on, and the log-likelihood.
	posteriors(from int) ([][]float64, float64, error)
	// decode and sample need all the terms.
	decode(path engine.Path) (logProb float64, err error)
	sample(paths []engine.Path, rng *rand.Rand) error
}

func (u *unrolled) solver(terms []term) solver {
	if u.plans != nil {
		return u.newElimination(terms)
	}
	return u.inOrder(terms)
}

// inOrder returns the tree of the first terms, which branches as time goes.
func (u *unrolled) inOrder(terms []term) *tree { return u.newTree(terms, unknownsOf(terms)) }

// addKnown adds terms without a scope to a log-likelihood.
func (u *unrolled) addKnown(loglik float64, terms []term) (float64, error) {
	for _, t := range terms {
		loglik += t.offset
		if math.IsInf(loglik, -1) {
			return 0, u.blame()
		}
	}
	return loglik, nil
}

// blame names the first evidence that leaves no path possible.
func (u *unrolled) blame() error {
	var err error
	culprit := sort.Search(len(u.terms)-1, func(last int) bool {
		possible, cancelled := u.solver(u.terms[:last+1]).possible()
		err = cmp.Or(err, cancelled)
		return !possible
	})
	if err != nil {
		return err
	}
	return evidence.Impossible(u.terms[culprit].step, &u.Net.Variables[u.terms[culprit].Node])
}
