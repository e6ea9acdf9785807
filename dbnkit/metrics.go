package dbnkit

import (
	"fmt"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit/internal/learn/classify"
)

// Metrics says how well cases were classified.
type Metrics struct {
	Accuracy float64
	// Summary is one row: "cases", "accuracy", and the means over the classes that
	// occur of "precision", "recall", "f1" and "auc".
	Summary dataframe.DataFrame
	// Classes has "class", "cases", "precision", "recall", "f1" and "auc", each class
	// against the rest. A figure is missing where it would divide by 0, and counts
	// as 0 in the mean precision.
	Classes dataframe.DataFrame
	// Confusion has a row for each true class, and a "predicted=label" column of counts for each.
	Confusion dataframe.DataFrame
	// Err is the error that Evaluate returned.
	Err error
}

// Evaluate measures a result of [Classifier.Classify] against its column of true
// classes. Any frame with that column and "predicted" will do; AUC needs the
// "truth=label" columns too. Cases without a true class are left out.
//
// Options: [Literal], [Seed].
func Evaluate(cases dataframe.DataFrame, truth string, options ...Option) (Metrics, error) {
	var m classify.Metrics
	err := begin("Evaluate", forClasses, options, func(c *call) error {
		f, err := view(cases, "the cases")
		if err == nil {
			m, err = classify.Evaluate(f, truth, c.columns.Literal)
		}
		return err
	})
	if err != nil {
		failed := dataframe.DataFrame{Err: err}
		return Metrics{Summary: failed, Classes: failed, Confusion: failed, Err: err}, err
	}
	return Metrics{Accuracy: m.Accuracy, Summary: m.Summary.Gota(), Classes: m.Classes.Gota(), Confusion: m.Confusion.Gota()}, nil
}

// String gives the accuracy.
func (m Metrics) String() string {
	if m.Summary.Nrow() == 0 {
		return fmt.Sprint(m.Err)
	}
	return fmt.Sprintf("accuracy %.4g%% on %v cases", 100*m.Accuracy, m.Summary.Elem(0, 0))
}
