package dbnkit

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/data/bind"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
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
func Evaluate(cases dataframe.DataFrame, truth string) (Metrics, error) {
	metrics, err := evaluate(cases, truth)
	if err != nil {
		failed := dataframe.DataFrame{Err: fmt.Errorf("Evaluate: %w", err)}
		return Metrics{Summary: failed, Classes: failed, Confusion: failed, Err: failed.Err}, failed.Err
	}
	return metrics, nil
}

func evaluate(cases dataframe.DataFrame, truth string) (m Metrics, err error) {
	f, err := view(cases, "the cases")
	if err != nil {
		return m, err
	}
	labels, actual, guessed, err := readVerdicts(f, truth)
	if err != nil {
		return m, err
	}
	n := len(labels)
	confusion := frame.Frame{frame.Strings(truth, labels)}
	totals := make([]int, n)
	guesses := make([]int, n)
	right := 0
	all := 0
	for _, label := range labels {
		confusion = append(confusion, frame.NewInts("predicted="+label, n))
	}
	for row, class := range actual {
		if class >= 0 {
			confusion[1+guessed[row]].Ints[class].Value++
			totals[class]++
			guesses[guessed[row]]++
		}
	}
	precision := make([]float64, n)
	recall := make([]float64, n)
	f1 := make([]float64, n)
	auc := make([]float64, n)
	for class, label := range labels {
		hits := confusion[1+class].Ints[class].Value
		right, all = right+hits, all+totals[class]
		precision[class], recall[class] = float64(hits)/float64(guesses[class]), float64(hits)/float64(totals[class])
		f1[class] = 2 * float64(hits) / float64(guesses[class]+totals[class])
		if auc[class], err = areaUnderCurve(f.Find(truth+"="+label), actual, class); err != nil {
			return m, err
		}
	}
	m.Accuracy = float64(right) / float64(all)
	classes := frame.Frame{frame.Strings("class", labels), frame.Ints("cases", totals),
		frame.Floats("precision", precision), frame.Floats("recall", recall), frame.Floats("f1", f1), frame.Floats("auc", auc)}
	summary := frame.Frame{frame.Ints("cases", []int{all}), frame.Floats("accuracy", []float64{m.Accuracy})}
	for _, column := range classes[2:] {
		var occurring []float64
		for class, cell := range column.Floats {
			if totals[class] > 0 && cell.NA && column.Name == "precision" {
				occurring = append(occurring, 0)
			} else if totals[class] > 0 {
				occurring = append(occurring, cell.Value)
			}
		}
		summary = append(summary, frame.Floats(column.Name, []float64{floats.Sum(occurring) / float64(len(occurring))}))
	}
	m.Summary, m.Classes, m.Confusion = summary.Gota(), classes.Gota(), confusion.Gota()
	return m, nil
}

// readVerdicts numbers each row's true class, which is -1 if missing, and its predicted one.
func readVerdicts(f frame.Frame, truth string) (labels []string, actual, guessed []int, err error) {
	both := frame.NewStrings(truth, 2*f.Rows())
	for i, name := range []string{truth, "predicted"} {
		column, err := f.Need(name)
		if err != nil {
			return nil, nil, nil, err
		}
		for row := range f.Rows() {
			both.Strings[i*f.Rows()+row].Value = classAt(column, row)
			if i > 0 && both.Text(f.Rows()+row) == "" {
				return nil, nil, nil, column.Fault(row, "the prediction is missing")
			}
		}
	}
	if labels, err = bind.Labels(&both); err != nil {
		return nil, nil, nil, err
	}
	if len(labels) > maxClasses {
		return nil, nil, nil, fmt.Errorf("there are %d classes, and the limit is %d", len(labels), maxClasses)
	}
	places, classes := map[string]int{}, make([]int, both.Len())
	for i, label := range labels {
		places[label] = i + 1
	}
	for i := range classes {
		classes[i] = places[both.Text(i)] - 1
	}
	if slices.Max(classes[:f.Rows()]) < 0 {
		return nil, nil, nil, fmt.Errorf("column %q has no labels", truth)
	}
	return labels, classes[:f.Rows()], classes[f.Rows():], nil
}

// areaUnderCurve is the chance that a case of the class scores above one of another, with ties as half.
func areaUnderCurve(column *frame.Column, actual []int, class int) (float64, error) {
	if column == nil {
		return math.NaN(), nil
	}
	var scores [2][]float64 // of the others, and of the class
	for row, own := range actual {
		score, err := column.Number(row)
		if own >= 0 && math.IsNaN(score) || err != nil {
			return 0, cmp.Or(err, column.Fault(row, "the probability is missing"))
		}
		if own == class {
			scores[1] = append(scores[1], score)
		} else if own >= 0 {
			scores[0] = append(scores[0], score)
		}
	}
	slices.Sort(scores[0])
	halves := 0
	for _, score := range scores[1] {
		below, _ := slices.BinarySearch(scores[0], score)
		notAbove, _ := slices.BinarySearch(scores[0], math.Nextafter(score, math.Inf(1)))
		halves += below + notAbove
	}
	return float64(halves) / 2 / float64(len(scores[0])) / float64(len(scores[1])), nil
}

// String gives the accuracy.
func (m Metrics) String() string {
	if m.Summary.Nrow() == 0 {
		return fmt.Sprint(m.Err)
	}
	return fmt.Sprintf("accuracy %.4g%% on %v cases", 100*m.Accuracy, m.Summary.Elem(0, 0))
}
