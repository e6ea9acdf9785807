package posterior_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
	"gonum.org/v1/gonum/stat"

	"github.com/dbnkit/dbn/dbnkit"
)

func must[T any](value T, err error) T {
	dbnkit.Check(err)
	return value
}

func normal(mean, sd string) dbnkit.CPD {
	return dbnkit.Formula("normal", dbnkit.Args{"mean": mean, "sd": sd})
}

func readings(values ...float64) dataframe.DataFrame {
	return dataframe.New(series.New(values, series.Float, "y"))
}

// cell reads the summary.
func cell(t *testing.T, r dbnkit.PosteriorResult, parameter, column string) float64 {
	t.Helper()
	row := slices.Index(r.Summary.Col("parameter").Records(), parameter)
	if row < 0 {
		t.Fatalf("no parameter %q among %q", parameter, r.Summary.Col("parameter").Records())
	}
	return r.Summary.Col(column).Float()[row]
}

// expect allows four Monte Carlo errors, by the sampler's own count of effective draws.
func expect(t *testing.T, r dbnkit.PosteriorResult, parameter string, mean, sd float64) {
	t.Helper()
	expectMoments(t, r, parameter, cell(t, r, parameter, "mean"), cell(t, r, parameter, "sd"), mean, sd)
}

// expectRoot is expect for the root of a variance. The error of an sd that it allows for holds only without a long tail.
func expectRoot(t *testing.T, r dbnkit.PosteriorResult, parameter string, mean, sd float64) {
	t.Helper()
	roots := r.Draws.Col(parameter).Float()
	for i, variance := range roots {
		roots[i] = math.Sqrt(variance)
	}
	expectMoments(t, r, parameter, stat.Mean(roots, nil), stat.StdDev(roots, nil), mean, sd)
}

func expectMoments(t *testing.T, r dbnkit.PosteriorResult, parameter string, gotMean, gotSD, mean, sd float64) {
	t.Helper()
	within := 4 * sd / math.Sqrt(min(cell(t, r, parameter, "ess"), cell(t, r, parameter, "ess_tail")))
	if !r.Converged || !(math.Abs(gotMean-mean) <= within && math.Abs(gotSD-sd) <= within) {
		t.Errorf("%v\n%s has mean %v and sd %v, want %v and %v", r, parameter, gotMean, gotSD, mean, sd)
	}
}

// simulated returns a column y, with the given mean and sd in each row.
func simulated(rows int, seed uint64, at func(row int) (mean, sd float64)) dataframe.DataFrame {
	rng := rand.New(rand.NewPCG(seed, 0))
	values := make([]float64, rows)
	for i := range values {
		mean, sd := at(i)
		values[i] = mean + sd*rng.NormFloat64()
	}
	return readings(values...)
}

func observed(follows dbnkit.CPD) dbnkit.Node { return dbnkit.Scalar("y").Observe().Follows(follows) }

var counts = must(dbnkit.NewModel(
	dbnkit.Parameter("rate", 1).Follows(dbnkit.Formula("gamma", dbnkit.Args{"shape": "2", "rate": "1"})),
	dbnkit.Scalar("y").Observe().Follows(dbnkit.Formula("poisson", dbnkit.Args{"rate": "rate"}))))

func TestAGammaPriorOnCountsStaysGamma(t *testing.T) {
	obs := readings(0, 2, 1)
	r := must(dbnkit.Posterior(counts, obs))
	expect(t, r, "rate", 5.0/4, math.Sqrt(5)/4)
	if got := r.Model.Params().Col("value").Float()[0]; got != r.Summary.Col("mean").Float()[0] || r.Notes != nil || r.Sampler != "NUTS" || r.Draws.Nrow() != 4000 {
		t.Errorf("the model has %v, with %d draws and notes %v", got, r.Draws.Nrow(), r.Notes)
	}
	rate, loglik := r.Draws.Col("rate").Float()[7], r.Draws.Col("loglik").Float()[7]
	if want := 3*math.Log(rate) - 3*rate - math.Ln2; math.Abs(loglik-want) > 1e-9 {
		t.Errorf("loglik is %v, want %v", loglik, want)
	}
}

// quadrature integrates over the parameter a, which is uniform on (0, 1).
func quadrature(m *dbnkit.Model, obs dataframe.DataFrame) (mean, sd float64) {
	var values, weights []float64
	for a := 0.005; a < 1; a += 0.01 {
		values, weights = append(values, a), append(weights, math.Exp(dbnkit.Must(dbnkit.Score(must(m.With(dbnkit.Parameter("a", a))), obs)).Col("loglik").Float()[0]))
	}
	return stat.PopMeanStdDev(values, weights)
}

func TestEveryLikelihoodGivesTheQuadratureAnswer(t *testing.T) {
	a, obs := dbnkit.Parameter("a", 0.5).Between(0, 1), readings(1.5, 2.2, 2.9, math.NaN(), 1.1, 1.8, -0.3, -1)
	drift := dbnkit.Scalar("x").Starts(normal("0", "1")).Follows(normal("a*x[t-1]", "0.7"))
	sensor := func(mean, sd string) dbnkit.Node { return dbnkit.Scalar("y").Observe().Follows(normal(mean, sd)) }
	mode := func(name string) dbnkit.Node {
		return dbnkit.Discrete(name, "low", "high").Starts(dbnkit.Table([][]float64{{0.5, 0.5}}).Fix()).
			Follows(dbnkit.Table([][]float64{{0.9, 0.1}, {0.2, 0.8}}, name+"[t-1]").Fix())
	}
	for engine, parts := range map[string][]dbnkit.Part{
		"kalman":    {a, drift, sensor("x", "1")},
		"grid":      {a, drift, sensor("x", "exp(x/4)")},
		"particle":  {a, drift, sensor("x", "exp(x/4)")},
		"chain":     {a, mode("m"), sensor("pick(m, 0, 3*a)", "1")},
		"interface": {a, mode("m"), mode("n"), sensor("pick(m, 0, 3*a) - pick(n, 0, 1)", "1")},
	} {
		m, options := must(dbnkit.NewModel(parts...)), []dbnkit.Option{dbnkit.Chains(2), dbnkit.Draws(800)}
		if engine == "particle" {
			options = append(options, dbnkit.Engine(engine))
		}
		r := must(dbnkit.Posterior(m, obs, options...))
		mean, sd := quadrature(m, obs)
		expect(t, r, "a", mean, sd)
		if r.Engine != engine {
			t.Errorf("engine %q, want %q", r.Engine, engine)
		}
	}
}

func TestOneSeedGivesOneAnswerOnAnyCores(t *testing.T) {
	draw := func(cores, seed int) []float64 {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		return must(dbnkit.Posterior(counts, readings(3, 1), dbnkit.Draws(50), dbnkit.Warmup(3), dbnkit.Seed(seed))).Draws.Col("rate").Float()
	}
	if first := draw(1, 5); !reflect.DeepEqual(first, draw(3, 5)) || reflect.DeepEqual(first, draw(1, 6)) {
		t.Error("the draws depend on the cores, or not on the seed")
	}
}

func TestFaults(t *testing.T) {
	for want, call := range map[string]func() (dbnkit.PosteriorResult, error){
		"no free number": func() (dbnkit.PosteriorResult, error) {
			return dbnkit.Posterior(must(counts.With(dbnkit.Parameter("rate", 1).Fix())), readings(1))
		},
		"another name": func() (dbnkit.PosteriorResult, error) {
			return dbnkit.Posterior(must(counts.With(dbnkit.Parameter("draw", 1))), readings(1))
		},
		"row 2": func() (dbnkit.PosteriorResult, error) { return dbnkit.Posterior(counts, readings(1, -1)) },
		"too many": func() (dbnkit.PosteriorResult, error) {
			return dbnkit.Posterior(counts, readings(1), dbnkit.Draws(10_000_000))
		},
		"option Chains": func() (dbnkit.PosteriorResult, error) { return dbnkit.Posterior(counts, readings(1), dbnkit.Chains(0)) },
	} {
		if r, err := call(); err == nil || !strings.Contains(err.Error(), want) || r.Draws.Err == nil {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	if _, err := dbnkit.Posterior(counts, readings(1), dbnkit.Context(ctx)); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled call gave %v", err)
	}
}

// Each count has its own log rate, N(a, 4), so that the Laplace approximation is poor. The idle numbers bring in NUTS.
func TestNUTSOnTheLaplaceEngineIsExact(t *testing.T) {
	parts := []dbnkit.Part{dbnkit.Parameter("a", 0).Follows(normal("0", "1")), dbnkit.Scalar("x").Follows(normal("a", "2")),
		observed(dbnkit.Formula("poisson", dbnkit.Args{"rate": "exp(x)"}))}
	for _, name := range strings.Fields("b c d e f") {
		parts = append(parts, dbnkit.Parameter(name, 0).Follows(normal("0", "1")))
	}
	y := []float64{0, 1, 0, 4}
	mean, sd := onGrid(-5, 5, func(a float64) float64 {
		sum := -a * a / 2
		for _, count := range y {
			mass := 0.0
			for x := -14.0; x < 6; x += 0.25 {
				mass += math.Exp(count*x - math.Exp(x) - (x-a)*(x-a)/8)
			}
			sum += math.Log(mass)
		}
		return sum
	})
	r := must(dbnkit.Posterior(must(dbnkit.NewModel(parts...)), readings(y...), dbnkit.Engine("laplace"), dbnkit.Chains(2), dbnkit.Draws(400), dbnkit.Warmup(60)))
	expect(t, r, "a", mean, sd)
	if r.Sampler != "NUTS" {
		t.Error(r)
	}
}
