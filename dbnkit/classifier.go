package dbnkit

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/bind"
	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/data/timeline"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/result"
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
		if err := cmp.Or(c.refuse(options, "StandardErrors"), c.listStates(obs)); err != nil {
			return err
		}
		sequence, _, err := timeline.Keys(input, c.time)
		if err != nil {
			return err
		}
		k.ByRow = sequence == nil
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
			k.Classes[i] = Class{labels[i], float64(len(members[i])) / float64(c.data.Sequences()), &Model{fitted.Net}, result.Trace(fitted.Run).Gota()}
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
	if slices.ContainsFunc(c.net.Variables, func(v network.Variable) bool { return v.Name == k.Column || slices.Contains(v.Columns, k.Column) }) {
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
	if c.line, err = timeline.EachRow(c.input); err != nil {
		return err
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
		class, known := index[classAt(column, row)]
		if !known {
			return nil, nil, column.Fault(row, "the class is missing")
		}
		members[class] = append(members[class], c.data.Span(sequence))
	}
	return labels, members, nil
}

// classAt returns a cell's label, or "" if it is missing.
func classAt(column *frame.Column, row int) string {
	text := strings.TrimSpace(column.Text(row))
	if !frame.CouldBeLabel(text) || column.Strings == nil && frame.IsMissing(text) {
		return ""
	}
	return text
}

// classRow returns a row that has the sequence's class, if any has. The others may be empty.
func (c *call) classRow(column *frame.Column, sequence int) (int, error) {
	found, class := c.line.FirstRow(sequence), ""
	for step := c.line.Bounds[sequence]; step < c.line.Bounds[sequence+1]; step++ {
		row := c.line.Row(step)
		if row < 0 {
			continue
		}
		switch text := classAt(column, row); {
		case text == class || text == "":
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
