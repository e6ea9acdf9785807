package plots

import (
	"fmt"
	"math"

	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/plot"
)

// Trace draws a fit's log-likelihood by iteration, from FitResult.Trace, and its
// objective too where a prior sets the two visibly apart.
//
// Options: Title, Font.
func Trace(trace dataframe.DataFrame, opts ...Option) (*plot.Plot, error) {
	return build("Trace", opts, nil, func(f *figure) error {
		t, loglik, err := readTrace("trace", trace)
		if err != nil {
			return err
		}
		curves := []namedCurve{{"log-likelihood", nthCurve(0, t.x, loglik)}}
		if t.from.has("objective") {
			objective, err := t.numbers(t.from, "objective")
			if err != nil {
				return err
			}
			if visiblyApart(loglik, objective) {
				curves = append(curves, namedCurve{"objective", nthCurve(1, t.x, objective)})
			}
		}
		return f.drawTraces(curves)
	})
}

// Traces draws the log-likelihood of several fits by iteration, each under its name.
//
// Options: Title, Font.
func Traces(names []string, traces []dataframe.DataFrame, opts ...Option) (*plot.Plot, error) {
	return build("Traces", opts, nil, func(f *figure) error {
		if len(names) != len(traces) {
			return fmt.Errorf("%d names for %d traces", len(names), len(traces))
		}
		curves := make([]namedCurve, len(traces))
		for i, trace := range traces {
			t, loglik, err := readTrace(fmt.Sprintf("%q trace", names[i]), trace)
			if err != nil {
				return err
			}
			curves[i] = namedCurve{names[i], nthCurve(i, t.x, loglik)}
			curves[i].unmarked = len(t.x) > 1
		}
		return f.drawTraces(curves)
	})
}

func readTrace(role string, trace dataframe.DataFrame) (*timeline, []float64, error) {
	from, err := newSource(role, trace)
	if err != nil {
		return nil, nil, err
	}
	t, err := newTimeline(from, settings{time: "iteration"})
	if err != nil {
		return nil, nil, err
	}
	loglik, err := t.numbers(from, "loglik")
	return t, loglik, err
}

func visiblyApart(a, b []float64) bool {
	low, high := extent(math.Inf(-1), a)
	for i := range a {
		if math.Abs(a[i]-b[i]) > 0.01*(high-low) {
			return true
		}
	}
	return false
}

func (f *figure) drawTraces(curves []namedCurve) error {
	legend, err := f.addCurves(curves)
	if err != nil {
		return err
	}
	if len(legend) > 1 {
		f.addLegend(legend)
	}
	iterations := make([][]float64, len(curves))
	for i, c := range curves {
		iterations[i] = c.x
	}
	f.X.Label.Text = "iteration"
	f.X.Tick.Marker = numberTicks{whole: true}
	f.Y.Label.Text = "log-likelihood"
	return fitAxis(&f.X, false, iterations...)
}
