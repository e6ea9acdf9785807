package classify

import (
	"fmt"
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
)

// CrossValidate returns the Verdicts of stratified k-fold cross-validation, and each case's fold.
func (c Cases) CrossValidate(column string, folds int) (frame.Frame, error) {
	labels, members, err := c.classes(column)
	if err != nil {
		return nil, err
	}
	n := c.Data.Sequences()
	if folds < 2 || folds > n {
		return nil, fmt.Errorf("option Folds: the number must be from 2 to that of the cases, %d, not %d", n, folds)
	}
	k := Classifier{Column: column}
	logJoints := make([][]float64, len(labels))
	for class, label := range labels {
		if len(members[class]) < 2 {
			return nil, fmt.Errorf("class %q has one case, so nothing is left to fit once that is held out", label)
		}
		k.Classes = append(k.Classes, Class{Label: label})
		logJoints[class] = make([]float64, n)
	}
	foldOf, heldOut := c.deal(members, folds)
	// One fit and its scores. Each writes cells of its own.
	judge := func(class, fold int) error {
		kept := slices.DeleteFunc(slices.Clone(members[class]), func(sequence int) bool { return foldOf[sequence] == fold+1 })
		fitted, err := c.Fit(c.Net, c.spans(kept)...)
		if err != nil {
			return err
		}
		logliks, err := c.scoreCases(fitted.Net, c.spans(heldOut[fold]))
		for i, loglik := range logliks {
			logJoints[class][heldOut[fold][i]] = loglik + math.Log(float64(len(kept)))
		}
		return err
	}
	c.Task.Stage("CrossValidate", folds*len(labels))
	err = task.Parallel(folds*len(labels), func(i int) error {
		class, fold := i/folds, i%folds
		if err := judge(class, fold); err != nil {
			return fmt.Errorf("class %q, fold %d: %w", labels[class], fold+1, c.locate(err))
		}
		return c.Task.Advance(1)
	})
	if err != nil {
		return nil, err
	}
	verdicts, err := c.Verdicts(&k, logJoints)
	if err != nil {
		return nil, err
	}
	name := "fold"
	if verdicts.Find(name) != nil {
		name += ".result"
	}
	return append(verdicts, frame.Ints(name, foldOf)), nil
}

// deal shuffles each class and deals its cases round the folds. It returns each case's fold, from 1, and each fold's cases.
func (c Cases) deal(members [][]int, folds int) (foldOf []int, cases [][]int) {
	foldOf = make([]int, c.Data.Sequences())
	cases = make([][]int, folds)
	rng := task.Random(c.Seed, 0)
	fold := 0
	for _, sequences := range members {
		for _, i := range rng.Perm(len(sequences)) {
			foldOf[sequences[i]] = fold + 1
			cases[fold] = append(cases[fold], sequences[i])
			fold = (fold + 1) % folds
		}
	}
	return foldOf, cases
}

func (c Cases) spans(sequences []int) []evidence.Span {
	spans := make([]evidence.Span, len(sequences))
	for i, sequence := range sequences {
		spans[i] = c.Data.Span(sequence)
	}
	return spans
}
