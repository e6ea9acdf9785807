package parts_test

import (
	"math"
	"slices"
	"testing"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit"
	"github.com/dbnkit/dbn/dbnkit/internal/testing/tables"
)

func must[T any](value T, err error) T {
	dbnkit.Check(err)
	return value
}

func normal(mean, sd string) dbnkit.CPD {
	return dbnkit.Formula("normal", dbnkit.Args{"mean": mean, "sd": sd})
}

// Every part reads the observed node "day", and the last also the observed number "w".
var (
	shared = []dbnkit.Part{
		dbnkit.Discrete("day", "work", "rest", "feast").Observe().Follows(dbnkit.Table([][]float64{{0.6, 0.3, 0.1}})),
		dbnkit.Scalar("w").Observe().Follows(normal("0", "2")),
	}
	regimes = []dbnkit.Part{
		dbnkit.Discrete("mode", "calm", "wild").Starts(dbnkit.Table([][]float64{{0.5, 0.5}})).Follows(dbnkit.Table([][]float64{{0.9, 0.1}, {0.2, 0.8}}, "mode[t-1]")),
		dbnkit.Scalar("n").Observe().Follows(dbnkit.Formula("poisson", dbnkit.Args{"rate": "pick(mode, 1, 4)*pick(day, 1, 2, 3)"})),
	}
	level = []dbnkit.Part{
		dbnkit.Scalar("x").Starts(normal("0", "1")).Follows(normal("0.9*x[t-1]", "0.5")),
		dbnkit.Scalar("y").Observe().Follows(normal("x + pick(day, 0, 1, 2)", "0.7")),
	}
	volatility = []dbnkit.Part{
		dbnkit.Scalar("h").Starts(normal("0", "1")).Follows(normal("0.8*h[t-1] + 0.1*w", "0.4")),
		dbnkit.Scalar("r").Observe().Follows(normal("pick(day, 0, 0.1, 0.2)", "exp(h/2)")),
	}
)

func loglik(m *dbnkit.Model, obs dataframe.DataFrame) float64 {
	return must(dbnkit.Score(m, obs)).Col("loglik").Sum()
}

func TestPartsEqualTheirOwnModels(t *testing.T) {
	for engine, groups := range map[string][][]dbnkit.Part{"parts": {regimes, level}, "mixed": {regimes, level, volatility}} {
		whole := must(dbnkit.NewModel(slices.Concat(shared, slices.Concat(groups...))...))
		var observed []string
		for _, node := range whole.Nodes() {
			if node.Observed {
				observed = append(observed, node.Name)
			}
		}
		obs := must(dbnkit.Simulate(whole, 40, dbnkit.Sequences(3), dbnkit.Nodes(observed...)))
		if chosen := must(dbnkit.Explain(whole, obs)).Engine; chosen != engine {
			t.Fatalf("auto takes %q, want %q", chosen, engine)
		}
		common := loglik(must(dbnkit.NewModel(shared...)), obs)
		want := common
		for _, group := range groups {
			own := must(dbnkit.NewModel(slices.Concat(shared, group)...))
			want += loglik(own, obs) - common
			for name, verb := range map[string]func(*dbnkit.Model, dataframe.DataFrame, ...dbnkit.Option) (dataframe.DataFrame, error){
				"Filter": dbnkit.Filter, "Smooth": dbnkit.Smooth, "Decode": dbnkit.Decode,
			} {
				alone := must(verb(own, obs)).Select([]int{0, 1, 2})
				if err := tables.Match(tables.Of(must(verb(whole, obs)).Select(alone.Names())), tables.Of(alone), 1e-9); err != nil {
					t.Errorf("%s, %s: %v", engine, name, err)
				}
			}
		}
		rows := must(dbnkit.Anomalies(whole, obs)).Col("loglik").Sum()
		if got := loglik(whole, obs); math.Abs(got-want) > 1e-6 || math.Abs(rows-want) > 1e-6 {
			t.Errorf("%s: the log-likelihood is %v, and by rows %v; want %v", engine, got, rows, want)
		}
	}
}

func TestAnExpressionKeepsItsNodesTogether(t *testing.T) {
	m := must(dbnkit.NewModel(slices.Concat(shared, regimes, level, volatility)...))
	obs := must(dbnkit.Simulate(m, 5, dbnkit.Nodes("day", "w", "n", "y", "r")))
	got := must(dbnkit.Filter(m, obs, dbnkit.Expression("sum", "x + h")))
	if sum := got.Col("x.mean").Sum() + got.Col("h.mean").Sum(); math.Abs(got.Col("sum.mean").Sum()-sum) > 1e-6 {
		t.Errorf("the means sum to %v, want %v", got.Col("sum.mean").Sum(), sum)
	}
}
