package dbnkit

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
)

// Classify returns a row for each case: its sequence, its true class if obs has
// that column, "predicted", and the probability of each class as "column=label".
func (k *Classifier) Classify(obs dataframe.DataFrame, options ...Option) (dataframe.DataFrame, error) {
	var cases frame.Frame
	err := begin("Classify", forData, options, func(c *call) error {
		if err := k.check(); err != nil {
			return err
		}
		c.task.Stage(c.name, len(k.Classes))
		logPosteriors := make([][]float64, len(k.Classes))
		for i, class := range k.Classes {
			// Classes that were fitted together read the data alike.
			previous := c.net
			c.net = class.Model.net
			if i == 0 || !reflect.DeepEqual(previous.Variables, c.net.Variables) {
				if err := c.observeCases(obs, k); err != nil {
					return err
				}
			}
			logliks, err := c.scoreCases(0, c.data.Sequences())
			if err = cmp.Or(err, c.task.Advance(1)); err != nil {
				return fmt.Errorf("class %q: %w", class.Label, c.place(err))
			}
			floats.AddConst(math.Log(class.Prior), logliks)
			logPosteriors[i] = logliks
		}
		var err error
		cases, err = c.verdicts(k, logPosteriors)
		return err
	})
	return deliver(cases, err)
}

// scoreCases scores some sequences, and finds by halving those that are impossible.
func (c *call) scoreCases(first, end int) ([]float64, error) {
	spans := make([]evidence.Span, end-first)
	for i := range spans {
		spans[i] = c.data.Span(first + i)
	}
	logliks, err := c.scoreOn(c.net, spans...)
	if !errors.Is(err, evidence.ErrImpossible) {
		return logliks, err
	}
	if len(spans) == 1 {
		return []float64{math.Inf(-1)}, nil
	}
	if logliks, err = c.scoreCases(first, (first+end)/2); err != nil {
		return nil, err
	}
	rest, err := c.scoreCases((first+end)/2, end)
	return append(logliks, rest...), err
}

func (c *call) verdicts(k *Classifier, logPosteriors [][]float64) (frame.Frame, error) {
	n, truth := c.data.Sequences(), c.input.Find(k.Column)
	verdicts := frame.Frame{frame.NewStrings("predicted", n)}
	for _, class := range k.Classes {
		verdicts = append(verdicts, frame.NewFloats(k.Column+"="+class.Label, n))
	}
	rows, logs := make([]int, n), make([]float64, len(k.Classes))
	for sequence := range n {
		for i := range logs {
			logs[i] = logPosteriors[i][sequence]
		}
		total := floats.LogSumExp(logs)
		if math.IsInf(total, -1) {
			return nil, &evidence.StepError{Step: c.line.Bounds[sequence], Err: fmt.Errorf("the case is %w under every class", evidence.ErrImpossible)}
		}
		verdicts[0].Strings[sequence].Value = k.Classes[floats.MaxIdx(logs)].Label
		for i, l := range logs {
			verdicts[1+i].Floats[sequence].Value = math.Exp(l - total)
		}
		var err error
		rows[sequence] = c.line.FirstRow(sequence)
		if truth != nil {
			if rows[sequence], err = c.classRow(truth, sequence); err != nil {
				return nil, err
			}
		}
	}
	var keys frame.Frame
	for _, column := range slices.Compact([]*frame.Column{c.line.Sequence, truth}) {
		if column != nil && column.Name == "predicted" {
			return nil, errors.New(`the result would have two columns named "predicted"; rename the data's column`)
		} else if column != nil {
			keys = append(keys, column.Take(rows))
		}
	}
	return append(keys, verdicts...), nil
}
