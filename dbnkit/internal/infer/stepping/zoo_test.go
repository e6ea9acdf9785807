package stepping_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit"
)

var must = dbnkit.Must

type options = []dbnkit.Option

func build(t testing.TB, parts ...dbnkit.Part) *dbnkit.Model {
	t.Helper()
	m, err := dbnkit.NewModel(parts...)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func normal(mean, variance float64, weights ...float64) dbnkit.Normal {
	n := dbnkit.Normal{Mean: []float64{mean}, Var: []float64{variance}}
	if weights != nil {
		n.Weights = [][]float64{weights}
	}
	return n
}

func gaussian(n dbnkit.Normal, parents ...string) dbnkit.CPD {
	return dbnkit.Gaussian([]dbnkit.Normal{n}, parents...)
}

func binary(yes []float64, parents ...string) dbnkit.CPD {
	var probs [][]float64
	for _, p := range yes {
		probs = append(probs, []float64{p, 1 - p})
	}
	return dbnkit.Table(probs, parents...)
}

var rain = dbnkit.Discrete("rain", "yes", "no").Starts(binary([]float64{0.5})).Follows(binary([]float64{0.7, 0.3}, "rain[t-1]"))

func umbrella(t testing.TB) *dbnkit.Model {
	return build(t, rain, dbnkit.Discrete("umbrella", "yes", "no").Observe().Follows(binary([]float64{0.9, 0}, "rain")))
}

// specimen is a model for one engine, with what to ask of it.
type specimen struct {
	name      string
	model     *dbnkit.Model
	options   options
	engine    options // those of the options that Score takes
	sequences int
	queries   bool // which Backtest does not take
	sampled   bool
	roughLag  bool    // its smoother approximates differently over a window
	rounding  float64 // by which a stream may differ from the batch
}

func zoo(t *testing.T) []specimen {
	coupled := build(t, rain,
		dbnkit.Discrete("flood", "yes", "no").Starts(binary([]float64{0.1})).Follows(binary([]float64{0.9, 0.6, 0.3, 0.05}, "flood[t-1]", "rain[t-1]")),
		dbnkit.Discrete("alarm", "yes", "no").Observe().Starts(binary([]float64{0.2})).Follows(binary([]float64{0.9, 0.7, 0.4, 0.1}, "flood", "alarm[t-2]")))
	level := dbnkit.Scalar("level").Starts(gaussian(normal(0, 4))).Follows(gaussian(normal(0, 0.3, 0.9), "level[t-1]"))
	drifting := build(t, level, dbnkit.Inputs("u"), dbnkit.Scalar("y").Observe().Follows(gaussian(normal(0, 1, 1, 2), "level", "u")))
	curved := build(t, level, dbnkit.Scalar("y").Observe().Follows(dbnkit.Formula("normal", dbnkit.Args{"mean": "level + sin(level)/2", "sd": "1"})))
	particles := options{dbnkit.Engine("particle"), dbnkit.Particles(500)}
	grid, imm, rbpf := options{dbnkit.Engine("grid")}, options{dbnkit.Engine("imm")}, options{dbnkit.Engine("rbpf"), dbnkit.Particles(40)}
	switching := build(t, rain,
		dbnkit.Discrete("flood", "yes", "no").Starts(binary([]float64{0.1})).Follows(binary([]float64{0.9, 0.6, 0.3, 0.05}, "flood[t-1]", "rain")),
		dbnkit.Scalar("level").Starts(gaussian(normal(0, 4))).Follows(dbnkit.Gaussian([]dbnkit.Normal{normal(1, 1, 0.9), normal(0, 0.1, 0.5)}, "flood", "level[t-1]")),
		dbnkit.Scalar("y").Observe().Follows(gaussian(normal(0, 1, 1), "level")))
	queries := options{dbnkit.Entropy(), dbnkit.Joint("rain", "flood")}
	return []specimen{
		{name: "umbrella", model: umbrella(t), sequences: 3},
		{name: "chain with an input", model: build(t, rain, dbnkit.Inputs("u"),
			dbnkit.Scalar("y").Observe().Follows(dbnkit.Gaussian([]dbnkit.Normal{normal(0, 1, 1), normal(3, 2, -1)}, "rain", "u"))),
			options: options{dbnkit.Nodes("rain", "y"), dbnkit.Quantiles(0.1), dbnkit.Expression("e", "exp(y/4)")}, sequences: 2},
		{name: "interface", model: coupled, sequences: 2, rounding: 1e-12},
		{name: "queries", model: coupled, options: options{dbnkit.Entropy(), dbnkit.Moments(), dbnkit.Joint("rain", "flood")}, sequences: 2, rounding: 1e-12, queries: true},
		{name: "bk", model: coupled, options: options{dbnkit.Engine("bk")}, engine: options{dbnkit.Engine("bk")}, sequences: 2, rounding: 1e-12, roughLag: true},
		{name: "kalman", model: drifting, options: options{dbnkit.Quantiles(0.9)}, sequences: 2, rounding: 1e-12},
		{name: "autoregression with gaps", model: build(t,
			dbnkit.Scalar("y").Observe().Starts(gaussian(normal(0, 1))).Follows(gaussian(normal(1, 2, 0.5), "y[t-1]"))), sequences: 2, rounding: 1e-12},
		{name: "ukf", model: curved, options: options{dbnkit.Engine("ukf")}, engine: options{dbnkit.Engine("ukf")}, sequences: 2, rounding: 1e-12},
		{name: "particle", model: curved, options: particles, engine: particles, sequences: 1, sampled: true, roughLag: true},
		{name: "grid", model: curved, options: append(options{dbnkit.Quantiles(0.1)}, grid...), engine: grid, sequences: 2, rounding: 1e-12},
		{name: "imm", model: switching, options: imm, engine: imm, sequences: 2, rounding: 1e-12},
		{name: "rbpf", model: switching, options: rbpf, engine: rbpf, sequences: 2, rounding: 1e-12, roughLag: true},
		{name: "imm queries", model: switching, options: slices.Concat(imm, queries), engine: imm, sequences: 2, rounding: 1e-12, queries: true},
		{name: "rbpf queries", model: switching, options: slices.Concat(rbpf, queries), engine: rbpf, sequences: 2, rounding: 1e-12, queries: true, roughLag: true},
	}
}

// data simulates so many steps of interleaved sequences, with times 10, 15, … and a fifth of the cells missing.
func (s specimen) data(steps int) dataframe.DataFrame {
	rng := rand.New(rand.NewPCG(1, 2))
	given := options{dbnkit.Sequences(s.sequences)}
	if s.model.Inputs() != nil {
		given = append(given, dbnkit.Future(inputs(0, steps)))
	}
	obs := must(dbnkit.Simulate(s.model, steps, given...))
	times := obs.Col("t").Float()
	for i := range times {
		times[i] = 5 + 5*times[i]
	}
	obs = obs.Mutate(series.New(times, series.Int, "t"))
	for _, node := range s.model.Nodes() {
		names := node.Columns
		if names == nil {
			names = []string{node.Name}
		}
		for _, name := range names {
			if !node.Observed {
				obs = obs.Drop(name)
				continue
			}
			for row, column := 0, slices.Index(obs.Names(), name); row < obs.Nrow(); row++ {
				if rng.IntN(5) == 0 {
					obs.Elem(row, column).Set(nil)
				}
			}
		}
	}
	order := make([]int, obs.Nrow())
	for i := range order {
		order[i] = i%s.sequences*steps + i/s.sequences
	}
	return obs.Subset(order)
}

// inputs gives the input u of the steps from first to end.
func inputs(first, end int) dataframe.DataFrame {
	var u []float64
	for step := first; step < end; step++ {
		u = append(u, math.Sin(float64(step)))
	}
	return dataframe.New(series.New(u, series.Float, "u"))
}

func (s specimen) future(first, end int) options {
	if s.model.Inputs() == nil {
		return nil
	}
	return options{dbnkit.Future(inputs(first, end))}
}

func rows(df dataframe.DataFrame, first, end int) dataframe.DataFrame {
	var chosen []int
	for row := first; row < min(end, df.Nrow()); row++ {
		chosen = append(chosen, row)
	}
	return df.Subset(chosen)
}

func where(df dataframe.DataFrame, column string, comparator series.Comparator, value any) dataframe.DataFrame {
	return df.Filter(dataframe.F{Colname: column, Comparator: comparator, Comparando: value})
}

// same compares the columns of want with those of got.
func same(t *testing.T, what string, got, want dataframe.DataFrame, tolerance float64) {
	t.Helper()
	if got.Err != nil || want.Err != nil || got.Nrow() != want.Nrow() {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
	for _, name := range want.Names() {
		a, b := got.Col(name), want.Col(name)
		if a.Err != nil {
			t.Fatalf("%s: no column %q in %v", what, name, got.Names())
		}
		for row := range b.Len() {
			x, y := a.Elem(row), b.Elem(row)
			if b.Type() == series.Float && !y.IsNA() && math.Abs(x.Float()-y.Float()) <= tolerance*max(1, math.Abs(y.Float())) {
				continue
			}
			if b.Type() == series.Float && !y.IsNA() || x.String() != y.String() {
				t.Fatalf("%s: column %q, row %d is %v, want %v", what, name, row+1, x.Val(), y.Val())
			}
		}
	}
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %q", err, want)
	}
}

func table(t *testing.T, lines ...string) dataframe.DataFrame {
	t.Helper()
	df, err := dbnkit.ParseCSV(strings.NewReader(strings.Join(lines, "\n")))
	if err != nil {
		t.Fatal(err)
	}
	return df
}
