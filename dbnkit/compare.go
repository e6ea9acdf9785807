package dbnkit

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/base/phrase"
	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/plan"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

const maxFolds = 1000

// Candidate is a model for [Compare], usually a blank one.
type Candidate struct {
	Name  string
	Model *Model
}

// Folds sets how many parts of the data [Compare] holds out in turn; the default
// is 5. With 0 it holds out none, and fits each model just once.
func Folds(k int) Option {
	return option("Folds", forChoice, func(s *settings) { s.learning.folds = &k }).
		requiring(k >= 0 && k <= maxFolds, "the number must be from 0 to %d, not %d", maxFolds, k)
}

// Compare fits each candidate to obs, with the options of [Fit], and returns a
// row for each: "model", "parameters" (the free ones), "loglik", "aic" and "bic"
// (lower is better), "heldout" (higher is better) and "stop".
//
// "heldout" sums the log-likelihood of data that a fit has not seen. With at least
// as many sequences as [Folds], and at least 2 folds, each sequence is held out
// once. Otherwise the later half of each sequence is cut into that many blocks, and
// each is scored, given its past, by a fit to that past.
func Compare(candidates []Candidate, obs dataframe.DataFrame, options ...Option) (dataframe.DataFrame, error) {
	var table frame.Frame
	err := begin("Compare", forData|forFit|forChoice, options, func(c *call) error {
		if err := c.refuse(options, "StandardErrors"); err != nil {
			return err
		}
		if len(candidates) == 0 {
			return errors.New("there are no candidates")
		}
		n, k := len(candidates), *cmp.Or(c.learning.folds, new(5))
		names := make([]string, n)
		stops := make([]string, n)
		counts := make([]int, n)
		logliks := make([]float64, n)
		aics := make([]float64, n)
		bics := make([]float64, n)
		heldOut := make([]float64, n)
		c.task.Stage(c.name, n*(k+1))
		var modelled []string
		for i, candidate := range candidates {
			if !candidate.Model.valid() {
				return fmt.Errorf("model %q: %w", candidate.Name, errNoModel)
			}
			c.net = candidate.Model.net
			fitted, err := c.assess(obs, k)
			if err != nil {
				return fmt.Errorf("model %q: %w", candidate.Name, c.place(err))
			}
			if i > 0 && !slices.Equal(modelled, c.modelled()) {
				return fmt.Errorf("model %q explains %s, and model %q explains %s, so their likelihoods cannot be compared",
					candidates[0].Name, phrase.List(modelled), candidate.Name, phrase.List(c.modelled()))
			}
			modelled, names[i], stops[i], counts[i] = c.modelled(), candidate.Name, fitted.stop, (&Model{fitted.net}).FreeParameters()
			logliks[i], heldOut[i] = fitted.loglik, fitted.heldOut
			aics[i], bics[i] = 2*float64(counts[i])-2*logliks[i], math.Log(float64(c.observedSteps()))*float64(counts[i])-2*logliks[i]
		}
		table = frame.Frame{frame.Strings("model", names), frame.Ints("parameters", counts), frame.Floats("loglik", logliks), frame.Floats("aic", aics), frame.Floats("bic", bics)}
		if k > 0 {
			table = append(table, frame.Floats("heldout", heldOut))
		}
		table = append(table, frame.Strings("stop", stops))
		return nil
	})
	return deliver(table, err)
}

// modelled lists the evidence that the likelihood is of.
func (c *call) modelled() (names []string) {
	for node, v := range c.net.Nodes() {
		if series := &c.data.Series[node]; v.Discrete() && !series.Empty() {
			names = append(names, v.Name+" as labels")
		} else if !series.Empty() {
			names = append(names, v.Columns...)
		}
	}
	slices.Sort(names)
	return names
}

// observedSteps counts the steps with any evidence, and is at least 1.
func (c *call) observedSteps() (count int) {
	known := func(x float64) bool { return !math.IsNaN(x) }
	for step := range c.data.Steps() {
		for node, v := range c.net.Nodes() {
			s := &c.data.Series[node]
			if s.States != nil && s.States[step] >= 0 || s.Soft != nil && known(s.Soft[step*len(v.States)]) ||
				s.Values != nil && slices.ContainsFunc(s.Values[step*len(v.Columns):][:len(v.Columns)], known) {
				count++
				break
			}
		}
	}
	return max(1, count)
}

type assessment struct {
	net             *network.Network
	stop            string
	loglik, heldOut float64
}

// fold is one fit and its test: the log-likelihood of scored, less that of given.
type fold struct{ train, scored, given []evidence.Span }

func (c *call) assess(obs dataframe.DataFrame, k int) (a assessment, err error) {
	if err := c.observeToFit(obs); err != nil {
		return a, err
	}
	folds, err := c.folds(k)
	if err != nil {
		return a, err
	}
	scores := make([]float64, len(folds))
	err = task.Parallel(len(folds), func(i int) error {
		fitted, err := c.fitOn(c.net, folds[i].train...)
		if err != nil {
			return err
		}
		if i == 0 {
			a.net, a.stop = fitted.Net, string(fitted.Stop)
		}
		scored, err := c.scoreOn(fitted.Net, folds[i].scored...)
		if errors.Is(err, evidence.ErrImpossible) {
			scores[i] = math.Inf(-1)
			return c.task.Advance(1)
		} else if err != nil {
			return err
		}
		given, err := c.scoreOn(fitted.Net, folds[i].given...)
		scores[i] = floats.Sum(scored) - floats.Sum(given)
		return cmp.Or(err, c.task.Advance(1))
	})
	a.loglik, a.heldOut = scores[0], floats.Sum(scores[1:])
	return a, err
}

// folds returns a fit to all the data, scored on it, and then k that hold some out.
func (c *call) folds(k int) ([]fold, error) {
	folds := make([]fold, k+1)
	for sequence := range c.data.Sequences() {
		whole := c.data.Span(sequence)
		folds[0].train, folds[0].scored = append(folds[0].train, whole), append(folds[0].scored, whole)
		half := (whole.End - whole.First) / 2
		for i := range k {
			f := &folds[i+1]
			past := evidence.Span{First: whole.First, End: whole.End - half*(k-i)/k}
			switch {
			case c.data.Sequences() < k || k == 1:
				f.train, f.given = append(f.train, past), append(f.given, past)
				f.scored = append(f.scored, evidence.Span{First: whole.First, End: whole.End - half*(k-i-1)/k})
			case sequence%k == i:
				f.scored = append(f.scored, whole)
			default:
				f.train = append(f.train, whole)
			}
		}
	}
	if slices.ContainsFunc(folds, func(f fold) bool { return slices.Equal(f.scored, f.given) }) {
		return nil, fmt.Errorf("the data is too short for %d folds; ask for fewer with Folds", k)
	}
	return folds, nil
}

// scoreOn returns the log-likelihood of each span, as a sequence of its own.
func (c *call) scoreOn(net *network.Network, spans ...evidence.Span) ([]float64, error) {
	if len(spans) == 0 {
		return nil, nil
	}
	opened, err := plan.Open(c.jobOn(engine.Score, net, spans), c.engine)
	if err != nil {
		return nil, evidence.Uncut(err, spans...)
	}
	logliks, err := opened.Score()
	return logliks, evidence.Uncut(err, spans...)
}
