package dbnkit

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/bind"
	"github.com/dbnkit/dbn/dbnkit/internal/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/learn"
	"github.com/dbnkit/dbn/dbnkit/internal/model"
	"github.com/dbnkit/dbn/dbnkit/internal/task"
	"github.com/dbnkit/dbn/dbnkit/internal/timeline"
)

const maxClasses = 10_000

// Classifier names the class of a sequence by Bayes' rule, with a model for each class.
type Classifier struct {
	// Column holds the class in the training data.
	Column string
	// ByRow means that each row is a case of its own.
	ByRow   bool
	Classes []Class
}

// Class is one class of a [Classifier].
type Class struct {
	Label string
	// Prior starts as the class's share of the training cases. Only ratios matter.
	Prior float64
	Model *Model
	// Trace is that of the class's [Fit]. It is not saved.
	Trace dataframe.DataFrame
}

// FitClassifier fits m, with the options of [Fit], to the sequences of each class
// that the named column holds.
//
// If obs has no sequence column, each row is a case of its own. So a model of
// observed nodes without parents is naive Bayes, and Pseudocount(1) is Laplace smoothing.
func FitClassifier(m *Model, obs dataframe.DataFrame, column string, options ...Option) (*Classifier, error) {
	k := &Classifier{Column: column}
	err := perform("FitClassifier", forData|forFit, m, options, func(c *call) error {
		input, err := view(obs, "the data")
		if err != nil {
			return err
		}
		if c.net, err = bind.ListStates(c.net, input); err != nil {
			return err
		}
		k.ByRow = c.time.Sequence == "" && input.Find("sequence") == nil
		if k.ByRow && c.net.MaxLag > 0 {
			return errors.New("the model spans several steps, and the data has no sequence column to tell the cases apart; name it with Sequence (--sequence)")
		}
		if err := c.observeCases(obs, k); err != nil {
			return err
		}
		labels, members, err := c.classes(column)
		if err != nil {
			return err
		}
		k.Classes = make([]Class, len(labels))
		c.task.Stage(c.name, len(labels))
		return task.Parallel(len(labels), func(i int) error {
			fitted, err := c.fitOn(c.net, members[i]...)
			if err != nil {
				return fmt.Errorf("class %q: %w", labels[i], c.place(err))
			}
			k.Classes[i] = Class{labels[i], float64(len(members[i])) / float64(c.data.Sequences()), &Model{fitted.Net}, traceOf(fitted)}
			return c.task.Advance(1)
		})
	})
	if err != nil {
		return nil, err
	}
	return k, nil
}

// observeCases is observe with a sequence for each case.
func (c *call) observeCases(obs dataframe.DataFrame, k *Classifier) (err error) {
	if c.input, err = view(obs, "the data"); err != nil {
		return err
	}
	if slices.ContainsFunc(c.net.Variables, func(v model.Variable) bool { return v.Name == k.Column || slices.Contains(v.Columns, k.Column) }) {
		return fmt.Errorf("column %q holds the class, so it cannot also be in the model", k.Column)
	}
	if !k.ByRow {
		if c.input.Find(k.Column) != nil {
			c.columns.Ignore = append(slices.Clip(c.columns.Ignore), k.Column)
		}
		return c.observe(obs, 0)
	}
	if c.time.Sequence != "" || c.time.Time != "" || c.time.Gaps != "" {
		return errors.New("each row is a case of its own, so options Sequence, Time and Gaps mean nothing")
	}
	if c.input.Rows() == 0 {
		return errors.New("the data has no rows")
	}
	c.line = &timeline.Timeline{Bounds: make([]int, c.input.Rows()+1)}
	for row := range c.line.Bounds {
		c.line.Bounds[row] = row
	}
	binding, err := bind.Match(c.net, c.input, c.columns)
	if err == nil {
		c.data, err = binding.Read(c.line)
	}
	if err != nil {
		return err
	}
	return c.readInputs()
}

// classes returns the labels of a column, and the sequences that have each.
func (c *call) classes(name string) (labels []string, members [][]evidence.Span, err error) {
	column, err := c.input.Need(name)
	if err == nil {
		labels, err = bind.Labels(column)
	}
	if err != nil {
		return nil, nil, err
	}
	if len(labels) < 2 || len(labels) > maxClasses {
		return nil, nil, fmt.Errorf("a classifier needs from 2 to %d classes, and column %q has %d", maxClasses, name, len(labels))
	}
	index := map[string]int{}
	for class, label := range labels {
		index[label] = class
	}
	members = make([][]evidence.Span, len(labels))
	for sequence := range c.data.Sequences() {
		row, err := c.classRow(column, sequence)
		if err != nil {
			return nil, nil, err
		}
		class, known := index[strings.TrimSpace(column.Text(row))]
		if !known {
			return nil, nil, column.Fault(row, "the class is missing")
		}
		members[class] = append(members[class], c.data.Span(sequence))
	}
	return labels, members, nil
}

// classRow returns a row that has the sequence's class, if any has. The others may be empty.
func (c *call) classRow(column *frame.Column, sequence int) (int, error) {
	found, class := c.line.FirstRow(sequence), ""
	for step := c.line.Bounds[sequence]; step < c.line.Bounds[sequence+1]; step++ {
		row := c.line.Row(step)
		if row < 0 {
			continue
		}
		switch text := strings.TrimSpace(column.Text(row)); {
		case text == class || frame.IsMissing(text):
		case class == "":
			found, class = row, text
		default:
			return 0, column.Fault(row, "a sequence has one class, and this one changes from %q to %q", class, text)
		}
	}
	return found, nil
}

func (k *Classifier) check() error {
	if k == nil || len(k.Classes) == 0 {
		return errors.New("there is no classifier: check the error of the call that should have made it")
	}
	for i, class := range k.Classes {
		switch {
		case !class.Model.valid() || class.Model.Blank():
			return fmt.Errorf("class %q has no fitted model", class.Label)
		case !(class.Prior > 0 && class.Prior <= math.MaxFloat64):
			return fmt.Errorf("class %q: its prior must be positive, not %v", class.Label, class.Prior)
		case slices.ContainsFunc(k.Classes[:i], func(other Class) bool { return other.Label == class.Label }):
			return fmt.Errorf("class %q is listed twice", class.Label)
		}
	}
	return nil
}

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
			if c.net = class.Model.net; i == 0 || !reflect.DeepEqual(previous.Variables, c.net.Variables) {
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
		if rows[sequence] = c.line.FirstRow(sequence); truth != nil {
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

// String lists the classes.
func (k *Classifier) String() string {
	if err := k.check(); err != nil {
		return err.Error()
	}
	var classes []string
	for _, class := range k.Classes {
		classes = append(classes, fmt.Sprintf("%s (prior %.3g)", class.Label, class.Prior))
	}
	return fmt.Sprintf("a classifier of %q into %s", k.Column, strings.Join(classes, ", "))
}

func traceOf(fitted learn.Result) dataframe.DataFrame {
	iterations := make([]int, len(fitted.Logliks))
	for i := range iterations {
		iterations[i] = i
	}
	return frame.Frame{frame.Ints("iteration", iterations), frame.Floats("loglik", fitted.Logliks), frame.Floats("objective", fitted.Objectives)}.Gota()
}
