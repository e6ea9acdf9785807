package classify

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/data/bind"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
)

// Metrics says how well cases were classified.
type Metrics struct {
	Accuracy                    float64
	Summary, Classes, Confusion frame.Frame
}

// Evaluate measures a table of verdicts against its column of true classes. Its summary has macro averages.
func Evaluate(f frame.Frame, truth string, literal []string) (m Metrics, err error) {
	labels, actual, guessed, err := readVerdicts(f, truth, literal)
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
	accuracy := float64(right) / float64(all)
	classes := frame.Frame{frame.Strings("class", labels), frame.Ints("cases", totals),
		frame.Floats("precision", precision), frame.Floats("recall", recall), frame.Floats("f1", f1), frame.Floats("auc", auc)}
	summary := frame.Frame{frame.Ints("cases", []int{all}), frame.Floats("accuracy", []float64{accuracy})}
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
	return Metrics{accuracy, summary, classes, confusion}, nil
}

// readVerdicts numbers each row's true class, which is -1 if missing, and its predicted one.
func readVerdicts(f frame.Frame, truth string, literal []string) (labels []string, actual, guessed []int, err error) {
	for _, name := range f.Names() {
		if class, isClass := strings.CutPrefix(name, truth+"="); isClass {
			literal = append(slices.Clip(literal), class)
		}
	}
	both := frame.NewStrings(truth, 2*f.Rows())
	both.Numbering = func(row int) int { return row % f.Rows() }
	for i, name := range []string{truth, "predicted"} {
		column, err := f.Need(name)
		if err != nil {
			return nil, nil, nil, err
		}
		for row := range f.Rows() {
			both.Strings[i*f.Rows()+row].Value = bind.LabelAt(column, row, literal)
			if i > 0 && both.Text(f.Rows()+row) == "" {
				return nil, nil, nil, column.Fault(row, "the prediction is missing")
			}
		}
	}
	if labels, err = bind.Labels(&both, literal); err != nil {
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

// areaUnderCurve is the chance that a case of the class scores above one of another, with ties as
// half: the Mann-Whitney statistic, which equals the area under the ROC curve.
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
