package summary_test

import (
	"math"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dbnkit/dbn/dbnkit"
)

type law interface {
	CDF(float64) float64
	Mean() float64
	Variance() float64
}

// Each forecast is 0.3 of one law and 0.7 of another, whose CDFs and moments gonum knows.
func TestSummariesOfMixedForecasts(t *testing.T) {
	for dist, c := range map[string]struct {
		args          dbnkit.Args
		first, second law
	}{
		"normal":   {dbnkit.Args{"mean": "pick(mode, 0, 9)", "sd": "pick(mode, 1, 2)"}, distuv.Normal{Sigma: 1}, distuv.Normal{Mu: 9, Sigma: 2}},
		"poisson":  {dbnkit.Args{"rate": "pick(mode, 0.5, 12)"}, distuv.Poisson{Lambda: 0.5}, distuv.Poisson{Lambda: 12}},
		"gamma":    {dbnkit.Args{"shape": "pick(mode, 2, 30)", "rate": "3"}, distuv.Gamma{Alpha: 2, Beta: 3}, distuv.Gamma{Alpha: 30, Beta: 3}},
		"studentt": {dbnkit.Args{"mean": "pick(mode, 0, 5)", "scale": "1", "df": "7"}, distuv.StudentsT{Sigma: 1, Nu: 7}, distuv.StudentsT{Mu: 5, Sigma: 1, Nu: 7}},
	} {
		m, err := dbnkit.NewModel(dbnkit.Discrete("mode", "a", "b").Follows(dbnkit.Table([][]float64{{0.3, 0.7}})),
			dbnkit.Scalar("y").Observe().Follows(dbnkit.Formula(dist, c.args)))
		if err != nil {
			t.Fatal(err)
		}
		next := dbnkit.Must(dbnkit.Predict(m, dataframe.LoadRecords([][]string{{"y"}, {"1"}}), 1, dbnkit.Quantiles(0.05, 0.6),
			dbnkit.Expression("low", "y <= 4"), dbnkit.Expression("square", "y*y"), dbnkit.Expression("falling", "3 - 2*y")))
		at := func(column string) float64 { return next.Col(column).Float()[0] }
		mixed := func(f func(law) float64) float64 { return 0.3*f(c.first) + 0.7*f(c.second) }
		cdf := func(x float64) float64 { return mixed(func(l law) float64 { return l.CDF(x) }) }
		for column, level := range map[string]float64{"y.q5": 0.05, "y.q60": 0.6} {
			if q := at(column); !(cdf(q+1e-8) >= level && cdf(q-1e-8) < level) {
				t.Errorf("%s: %s is %v, where the CDF is %v", dist, column, q, cdf(q))
			}
		}
		if got, want := at("low.mean"), cdf(4); !(math.Abs(got-want) < 1e-3) {
			t.Errorf("%s: P(y <= 4) is %v, want %v", dist, got, want)
		}
		if got, want := at("square.mean"), mixed(func(l law) float64 { return l.Variance() + l.Mean()*l.Mean() }); !(math.Abs(got/want-1) < 1e-3) {
			t.Errorf("%s: the mean square is %v, want %v", dist, got, want)
		}
		if got := (3 - at("falling.q60")) / 2; !(cdf(got+1e-8) >= 0.4 && cdf(got-1e-8) < 0.4) {
			t.Errorf("%s: a falling expression's quantile maps back to %v", dist, got)
		}
	}
}
