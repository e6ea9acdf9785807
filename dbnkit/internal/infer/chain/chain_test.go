package chain_test

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/dbnkit/dbn/dbnkit"
)

var onChain = dbnkit.Engine("chain")

func table(lines ...string) dataframe.DataFrame {
	return dbnkit.Must(dbnkit.ParseCSV(strings.NewReader(strings.Join(lines, "\n"))))
}

func build(t *testing.T, parts ...dbnkit.Part) *dbnkit.Model {
	t.Helper()
	m, err := dbnkit.NewModel(parts...)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

var rain = dbnkit.Discrete("rain", "yes", "no").Starts(dbnkit.Table([][]float64{{0.5, 0.5}})).
	Follows(dbnkit.Table([][]float64{{0.7, 0.3}, {0.3, 0.7}}, "rain[t-1]"))

func umbrella(t *testing.T, rainy, dry float64) *dbnkit.Model {
	return build(t, rain, dbnkit.Discrete("umbrella", "yes", "no").Observe().Follows(dbnkit.Table([][]float64{{rainy, 1 - rainy}, {dry, 1 - dry}}, "rain")))
}

func sensors(t *testing.T) *dbnkit.Model {
	return build(t, rain, dbnkit.Vector("y", "a", "b").Observe().Follows(dbnkit.Gaussian([]dbnkit.Normal{
		{Mean: []float64{1, 10}, Cov: [][]float64{{1, 1.6}, {1.6, 4}}},
		{Mean: []float64{-1, 20}, Cov: [][]float64{{2, -1}, {-1, 1}}},
	}, "rain")))
}

func near(t *testing.T, got dataframe.DataFrame, column string, tolerance float64, want ...float64) {
	t.Helper()
	if got.Err != nil {
		t.Fatal(got.Err)
	}
	if values := got.Col(column).Float(); len(values) != len(want) || !floats.EqualApprox(values, want, tolerance) {
		t.Errorf("%s is %v, want %v", column, values, want)
	}
}

func TestTheTextbookUmbrella(t *testing.T) {
	m, days := umbrella(t, 0.9, 0.2), table("umbrella", "yes", "yes")
	second := 0.9 * (0.3 + 0.4*9/11) / (0.2 + 0.7*(0.3+0.4*9/11))
	near(t, dbnkit.Must(dbnkit.Filter(m, days, onChain)), "rain=yes", 1e-14, 9.0/11, second)
	near(t, dbnkit.Must(dbnkit.Smooth(m, days, onChain)), "rain=yes", 1e-14, second, second)
	near(t, dbnkit.Must(dbnkit.Score(m, days, onChain)), "loglik", 1e-14, math.Log(0.55*(0.2+0.7*(0.3+0.4*9/11))))
	best := math.Log(0.5 * 0.9 * 0.7 * 0.9)
	near(t, dbnkit.Must(dbnkit.Decode(m, days, onChain)), "logprob", 1e-14, best, best)
	near(t, dbnkit.Must(dbnkit.Predict(m, days, 1, onChain)), "umbrella=yes", 1e-14, 0.2+0.7*(0.3+0.4*second))
}

func TestMissingRowsOnlyPredict(t *testing.T) {
	m := umbrella(t, 0.9, 0.2)
	near(t, dbnkit.Must(dbnkit.Filter(m, table("t,umbrella", "1,", "2,NA", "3,yes", "4,"), onChain)), "rain=yes", 1e-14, 0.5, 0.5, 9.0/11, 0.3+0.4*9/11)
	near(t, dbnkit.Must(dbnkit.Score(m, table("t,umbrella", "1,", "2,"), onChain)), "loglik", 1e-15, 0)
}

func TestPartialLabelsAreEvidenceOnlyOnRequest(t *testing.T) {
	m, days := umbrella(t, 0.9, 0.2), table("rain,umbrella", "no,yes", ",yes")
	near(t, dbnkit.Must(dbnkit.Smooth(m, days, dbnkit.Labels("rain"), onChain)), "rain=yes", 1e-14, 0, 0.27/(0.27+0.14))
	if _, err := dbnkit.Smooth(m, days); err == nil || !strings.Contains(err.Error(), "Labels") {
		t.Errorf("the truth was taken without asking: %v", err)
	}
}

func TestAMissingSensorEqualsTheModelWithoutIt(t *testing.T) {
	lone := build(t, rain, dbnkit.Scalar("b").Observe().Follows(dbnkit.Gaussian([]dbnkit.Normal{
		{Mean: []float64{10}, Var: []float64{4}}, {Mean: []float64{20}, Var: []float64{1}}}, "rain")))
	obs := table("a,b", ",16", ",17.5", ",15")
	near(t, dbnkit.Must(dbnkit.Smooth(sensors(t), obs, onChain)), "rain=yes", 1e-13, dbnkit.Must(dbnkit.Smooth(lone, obs)).Col("rain=yes").Float()...)
	near(t, dbnkit.Must(dbnkit.Score(sensors(t), obs, onChain)), "loglik", 1e-13, dbnkit.Must(dbnkit.Score(lone, obs)).Col("loglik").Float()...)
}

func TestImpossibleEvidenceNamesItsPlace(t *testing.T) {
	m, days := umbrella(t, 1, 1), table("sequence,umbrella", "north,yes", "south,yes", "north,yes", "south,no")
	for _, verb := range []func(*dbnkit.Model, dataframe.DataFrame, ...dbnkit.Option) (dataframe.DataFrame, error){dbnkit.Filter, dbnkit.Smooth, dbnkit.Decode, dbnkit.Score} {
		result, err := verb(m, days, onChain)
		if err == nil || !errors.Is(result.Err, err) {
			t.Fatalf("the error is %v, and the frame's %v", err, result.Err)
		}
		for _, word := range []string{"south", "row 4", `"umbrella"`, "impossible"} {
			if !strings.Contains(err.Error(), word) {
				t.Errorf("%q lacks %q", err, word)
			}
		}
	}
}

func TestAnswersDependOnNeitherLaterRowsNorCores(t *testing.T) {
	m := sensors(t)
	obs := dbnkit.Must(dbnkit.Simulate(m, 9000, dbnkit.Nodes("y")))
	run := func() []float64 {
		fit, err := dbnkit.Fit(m, obs, dbnkit.MaxIter(2))
		if err != nil {
			t.Fatal(err)
		}
		return slices.Concat(dbnkit.Must(dbnkit.Filter(m, obs)).Col("rain=yes").Float(), dbnkit.Must(dbnkit.Smooth(m, obs)).Col("rain=yes").Float(),
			dbnkit.Must(dbnkit.SamplePaths(m, obs, 2, dbnkit.Nodes("y"))).Col("a").Float(), fit.Params.Col("value").Float())
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	alone := run()
	if runtime.GOMAXPROCS(5); !slices.Equal(run(), alone) {
		t.Error("five cores give another answer than one")
	}
	near(t, dbnkit.Must(dbnkit.Filter(m, obs.Subset([]int{0, 1, 2}))), "rain=yes", 0, alone[:3]...)
}

func TestSampledPathsFillInAPartlyMissingVector(t *testing.T) {
	const draws = 20000
	m, obs := sensors(t), table("sequence,a,b", "x,,16", "y,0,15", "x,0.5,")
	paths := dbnkit.Must(dbnkit.SamplePaths(m, obs, draws, dbnkit.Nodes("rain", "y"), onChain))
	want := dbnkit.Must(dbnkit.Smooth(m, obs, dbnkit.Nodes("y"), onChain))
	if got := paths.Subset([]int{3, 4, 5}).Select([]string{"draw", "sequence", "t"}).Records()[1:]; !slices.Equal(slices.Concat(got...), strings.Fields("2 x 1 2 y 1 2 x 2")) {
		t.Errorf("the second draw's keys are %v", got)
	}
	for _, column := range []string{"a", "b"} {
		all := paths.Col(column).Float()
		for row := range obs.Nrow() {
			var values []float64
			for i := row; i < len(all); i += obs.Nrow() {
				values = append(values, all[i])
			}
			mean, sd := stat.MeanStdDev(values, nil)
			wantMean, wantSD := want.Col(column + ".mean").Float()[row], want.Col(column + ".sd").Float()[row]
			if math.Abs(mean-wantMean) > 0.03*wantSD || math.Abs(sd-wantSD) > 0.03*wantSD {
				t.Errorf("%s, row %d: the draws have %v ± %v, want %v ± %v", column, row+1, mean, sd, wantMean, wantSD)
			}
		}
	}
}

func TestACancelledCallStops(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := dbnkit.Smooth(umbrella(t, 0.9, 0.2), table("umbrella", "yes"), dbnkit.Context(ctx)); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
}
