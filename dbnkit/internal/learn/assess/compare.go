package assess

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/base/phrase"
	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/learn"
	"github.com/dbnkit/dbn/dbnkit/internal/net/free"
)

// Assessment is how one candidate fared.
type Assessment struct {
	name              string
	modelled          []string
	stop              learn.Stop
	parameters, steps int
	loglik, heldOut   float64
}

// Comparable refuses two likelihoods that are of different evidence.
func (a Assessment) Comparable(other Assessment) error {
	if slices.Equal(a.modelled, other.modelled) {
		return nil
	}
	return fmt.Errorf("model %q explains %s, and model %q explains %s, so their likelihoods cannot be compared",
		a.name, phrase.List(a.modelled), other.name, phrase.List(other.modelled))
}

// Table has a row for each assessment, with AIC (Akaike 1974) and BIC (Schwarz 1978).
func Table(all []Assessment, withHeldOut bool) frame.Frame {
	var names, stops []string
	var counts []int
	var logliks, aics, bics, heldOut []float64
	for _, a := range all {
		names = append(names, a.name)
		stops = append(stops, string(a.stop))
		counts = append(counts, a.parameters)
		logliks = append(logliks, a.loglik)
		aics = append(aics, 2*float64(a.parameters)-2*a.loglik)
		bics = append(bics, math.Log(float64(a.steps))*float64(a.parameters)-2*a.loglik)
		heldOut = append(heldOut, a.heldOut)
	}
	table := frame.Frame{frame.Strings("model", names), frame.Ints("parameters", counts), frame.Floats("loglik", logliks), frame.Floats("aic", aics), frame.Floats("bic", bics)}
	if withHeldOut {
		table = append(table, frame.Floats("heldout", heldOut))
	}
	return append(table, frame.Strings("stop", stops))
}

// Assess fits the network to all the data, and again for each of k folds. It
// advances the task by one for each fit.
func (p Parts) Assess(name string, k int) (a Assessment, err error) {
	a = Assessment{name: name, modelled: p.modelled(), steps: max(1, p.Data.ObservedSteps(p.Net, p.BurnIn))}
	folds, err := p.folds(k)
	if err != nil {
		return a, err
	}
	scores := make([]float64, len(folds))
	err = task.Parallel(len(folds), func(i int) error {
		fitted, err := p.Fit(p.Net, folds[i].train...)
		if err != nil {
			return err
		}
		if i == 0 {
			a.stop = fitted.Stop
			a.parameters, _ = free.Count(fitted.Net) // the fit has checked the groups
		}
		scored, err := p.Score(fitted.Net, folds[i].scored...)
		if errors.Is(err, evidence.ErrImpossible) {
			scores[i] = math.Inf(-1)
			return p.Task.Advance(1)
		} else if err != nil {
			return err
		}
		given, err := p.Score(fitted.Net, folds[i].given...)
		scores[i] = floats.Sum(scored) - floats.Sum(given)
		return cmp.Or(err, p.Task.Advance(1))
	})
	a.loglik, a.heldOut = scores[0], floats.Sum(scores[1:])
	return a, err
}

// fold is one fit and its test: the log-likelihood of scored, less that of given.
type fold struct{ train, scored, given []evidence.Span }

// folds returns a fit to all the data, scored on it, and then k that hold some out: whole
// sequences if there are enough, and otherwise blocks after a rolling origin.
func (p Parts) folds(k int) ([]fold, error) {
	folds := make([]fold, k+1)
	for sequence := range p.Data.Sequences() {
		whole := p.Data.Span(sequence)
		folds[0].train, folds[0].scored = append(folds[0].train, whole), append(folds[0].scored, whole)
		half := (whole.End - whole.First) / 2
		for i := range k {
			f := &folds[i+1]
			past := evidence.Span{First: whole.First, End: whole.End - half*(k-i)/k}
			switch {
			case p.Data.Sequences() < k || k == 1:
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

// modelled lists the evidence that the likelihood is of.
func (p Parts) modelled() (names []string) {
	for node, v := range p.Net.Nodes() {
		if series := &p.Data.Series[node]; v.Discrete() && !series.Empty() {
			names = append(names, v.Name+" as labels")
		} else if !series.Empty() {
			names = append(names, v.Columns...)
		}
	}
	slices.Sort(names)
	return names
}
