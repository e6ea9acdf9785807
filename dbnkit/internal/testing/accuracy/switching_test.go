package accuracy

import (
	"context"
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit"
)

var switchingEngines = []string{"gsf", "imm", "rbpf"}

// switching has a state that moves by one of two Gaussians, and a noisy reading of it.
func switching(stay, noise float64, regimes ...dbnkit.Normal) *dbnkit.Model {
	return must(dbnkit.NewModel(sticky("mode", stay),
		dbnkit.Scalar("x").Starts(gaussian("", normal(0, 1))).Follows(gaussian("mode x[t-1]", regimes...)),
		dbnkit.Scalar("y").Observe().Follows(gaussian("x", normal(0, noise, 1)))))
}

func volatile() *dbnkit.Model { return switching(0.9, 0.1, normal(0, 0.05, 0.9), normal(0, 4, 0.5)) }

func manoeuvring() *dbnkit.Model {
	moves := func(push float64) dbnkit.Normal {
		return dbnkit.Normal{Mean: []float64{0, 0}, Weights: [][]float64{{1, 1}, {0, 1}}, Var: []float64{0, push}}
	}
	return must(dbnkit.NewModel(sticky("mode", 0.9),
		dbnkit.Vector("state", "x", "v").Starts(gaussian("", dbnkit.Normal{Mean: []float64{0, 0}, Var: []float64{1, 1}})).
			Follows(gaussian("mode state[t-1]", moves(0.001), moves(1))),
		dbnkit.Scalar("y").Observe().Follows(gaussian("state", normal(0, 1, 1, 0)))))
}

// everyPath makes rbpf exact on sequences of up to 11 steps.
var everyPath = []dbnkit.Option{dbnkit.Engine("rbpf"), dbnkit.Particles(1 << 11)}

// TestSwitchingErrors measures the table in docs/approximate.md. The bounds are its figures, with a little room.
func TestSwitchingErrors(t *testing.T) {
	cases := []struct {
		name   string
		model  *dbnkit.Model
		bounds []float64
	}{
		{"volatile", volatile(), []float64{0.001, 0.004, 0.02}},
		{"manoeuvring", manoeuvring(), []float64{0.005, 0.08, 0.03}},
		{"drifting", switching(0.9, 1, normal(-0.5, 0.05, 1), normal(0.5, 0.05, 1)), []float64{0.002, 0.02, 0.02}},
	}
	for _, c := range cases {
		obs := observe(c.model, 11, dbnkit.Sequences(20))
		smoothed, filtered, scores := must(dbnkit.Smooth(c.model, obs, everyPath...)), must(dbnkit.Filter(c.model, obs, everyPath...)), must(dbnkit.Score(c.model, obs, everyPath...))
		long := observe(c.model, 300)
		reference := must(dbnkit.Filter(c.model, long, dbnkit.Engine("rbpf"), dbnkit.Particles(4096)))
		for i, name := range switchingEngines {
			drift, _ := gaps(must(dbnkit.Filter(c.model, long, dbnkit.Engine(name))), reference, "=1")
			describe := func(got, want dataframe.DataFrame) (float64, string) {
				rms, largest := gaps(got, want, "=1")
				mean, _ := gaps(got, want, "x.mean")
				sd, _ := gaps(got, want, "x.sd")
				return rms, fmt.Sprintf("mode %.2g (largest %.2g), mean %.2g and sd %.2g of an sd of %.2g", rms, largest, mean, sd, want.Col("x.sd").Mean())
			}
			rms, smoothing := describe(must(dbnkit.Smooth(c.model, obs, dbnkit.Engine(name))), smoothed)
			_, filtering := describe(must(dbnkit.Filter(c.model, obs, dbnkit.Engine(name))), filtered)
			score, _ := gaps(must(dbnkit.Score(c.model, obs, dbnkit.Engine(name))), scores, "loglik")
			if t.Logf("%s, %s: Smooth %s; Filter %s; Score %.2g; long Filter %.2g", c.name, name, smoothing, filtering, score, drift); !(max(rms, drift) <= c.bounds[i]) {
				t.Errorf("the error is past %g", c.bounds[i])
			}
		}
	}
}

// Over long sequences, the truth must fall where the smoother says it does.
func TestLongSmoothingIsCalibrated(t *testing.T) {
	models := map[string]*dbnkit.Model{
		"volatile": volatile(), "manoeuvring": manoeuvring(),
		"decays without noise": switching(0.95, 1, normal(0, 0, 0.5), normal(0, 4, 1)),
		"holds or jumps":       switching(0.9, 1, normal(0, 0, 1), normal(0, 25, 0)),
		"resets to a point":    switching(0.9, 1, normal(0, 0, 0), normal(0, 1, 1)),
		"has no sensor noise":  switching(0.9, 0, normal(0, 0.05, 0.9), normal(0, 4, 0.5)),
	}
	for title, m := range models {
		sim := must(dbnkit.Simulate(m, 1000))
		ys := sim.Col("y").Float()
		for i := 0; i < len(ys); i += 7 {
			ys[i] = math.NaN()
		}
		obs := dataframe.New(series.New(ys, series.Float, "y"))
		for _, options := range [][]dbnkit.Option{nil, {dbnkit.Engine("imm")}, {dbnkit.Engine("rbpf"), dbnkit.Particles(64)}} {
			got := must(dbnkit.Smooth(m, obs, options...))
			means, sds, modes, truth := got.Col("x.mean").Float(), got.Col("x.sd").Float(), got.Col("mode=1").Float(), sim.Col("mode").Float()
			var squares, variances, misses, doubts float64
			for i, x := range sim.Col("x").Float() {
				squares, variances = squares+(x-means[i])*(x-means[i]), variances+sds[i]*sds[i]
				misses, doubts = misses+(truth[i]-modes[i])*(truth[i]-modes[i]), doubts+modes[i]*(1-modes[i])
			}
			if !(math.Abs(math.Log(squares/variances)) < 0.4 && math.Abs(math.Log(misses/doubts)) < 0.4) {
				t.Errorf("%s: squared errors are %.3g times the variance for x, and %.3g times for the mode", title, squares/variances, misses/doubts)
			}
		}
	}
}

func TestFitRecoversASwitchingModel(t *testing.T) {
	truth := switching(0.95, 0.2, normal(1, 0.1, 0.8), normal(-1, 2, 0.4))
	obs := observe(truth, 1000, dbnkit.Sequences(2))
	start := switching(0.8, 0.5, normal(0.3, 0.4, 0.6), normal(-0.3, 1, 0.6))
	// Without this, any change of x's scale and origin would fit as well.
	nodes := start.Nodes()
	nodes[2].CPD.Fixed = []string{"mean", "weights"}
	// Two sequences say little about a start.
	nodes[0].Initial[0].Fixed, nodes[1].Initial[0].Fixed = []string{"all"}, []string{"all"}
	start = must(dbnkit.NewModel(nodes[0], nodes[1], nodes[2]))
	for _, options := range [][]dbnkit.Option{nil, {dbnkit.Engine("rbpf"), dbnkit.Particles(12), dbnkit.MaxIter(25)}} {
		fit := must(dbnkit.Fit(start, obs, options...))
		near(t, "parameters", values(fit.Model), values(truth), 0.15)
	}
}

func TestFitStartsABlankSwitchingModel(t *testing.T) {
	truth := switching(0.95, 0.2, normal(1, 0.1, 0.8), normal(-1, 2, 0.4))
	obs := observe(truth, 500)
	blank := must(dbnkit.NewModel(
		dbnkit.Discrete("mode", "0", "1").Starts(dbnkit.Table(nil)).Follows(dbnkit.Table(nil, "mode[t-1]")),
		dbnkit.Scalar("x").Starts(gaussian("")).Follows(gaussian("mode x[t-1]")),
		dbnkit.Scalar("y").Observe().Follows(gaussian("x"))))
	fit := must(dbnkit.Fit(blank, obs, dbnkit.MaxIter(40)))
	if want := must(dbnkit.Score(truth, obs)).Col("loglik").Float()[0]; fit.Loglik < want {
		t.Errorf("the fit reaches %v, and the truth %v", fit.Loglik, want)
	}
}

func TestSwitchingIsBlindToShiftAndScale(t *testing.T) {
	const shift, scale = 1e3, 1e-6
	walk := func(shift, scale float64) *dbnkit.Model {
		return must(dbnkit.NewModel(sticky("mode", 0.9),
			dbnkit.Scalar("x").Starts(gaussian("", normal(shift, scale*scale))).Follows(gaussian("mode x[t-1]", normal(0, 0.01*scale*scale, 1), normal(0, 4*scale*scale, 1))),
			dbnkit.Scalar("y").Observe().Follows(gaussian("x", normal(0, scale*scale, 1)))))
	}
	obs := observe(walk(0, 1), 100)
	moved := obs.Col("y").Float()
	for i := range moved {
		moved[i] = shift + scale*moved[i]
	}
	got := must(dbnkit.Smooth(walk(shift, scale), dataframe.New(series.New(moved, series.Float, "y"))))
	near(t, "mode", got.Col("mode=1").Float(), must(dbnkit.Smooth(walk(0, 1), obs)).Col("mode=1").Float(), 1e-5)
}

func TestADiffuseStartIsTheLimitOfAWideOne(t *testing.T) {
	level := func(start dbnkit.CPD) *dbnkit.Model {
		return must(dbnkit.NewModel(sticky("mode", 0.9),
			dbnkit.Scalar("x").Starts(start).Follows(gaussian("mode x[t-1]", normal(0, 0.01, 1), normal(0, 4, 1))),
			dbnkit.Scalar("y").Observe().Follows(gaussian("x", normal(0, 1, 1)))))
	}
	obs := csv("y\nNA\nNA\n5\n5.5\n9\nNA\n8\n8.2\n")
	for _, name := range switchingEngines {
		got, want := must(dbnkit.Smooth(level(dbnkit.Diffuse()), obs, dbnkit.Engine(name))), must(dbnkit.Smooth(level(gaussian("", normal(0, 1e9))), obs, dbnkit.Engine(name)))
		for _, column := range []string{"mode=1", "x.mean"} {
			near(t, name+" "+column, got.Col(column).Float(), want.Col(column).Float(), 1e-4)
		}
	}
}

func TestAnAutoregressiveHMMBridgesItsGaps(t *testing.T) {
	m := must(dbnkit.NewModel(sticky("mode", 0.9),
		dbnkit.Scalar("y").Observe().Starts(gaussian("", normal(0, 1))).Follows(gaussian("mode y[t-1]", normal(1, 0.1, 0.8), normal(0, 2, -0.3)))))
	whole := observe(m, 200)
	near(t, "no gaps", must(dbnkit.Smooth(m, whole, dbnkit.Engine("imm"))).Col("mode=1").Float(), must(dbnkit.Smooth(m, whole)).Col("mode=1").Float(), 1e-9)
	gapped := csv("y\n0.3\n1.1\nNA\n2.9\n-1\nNA\nNA\n0.4\n1.5\n")
	if rms, _ := gaps(must(dbnkit.Smooth(m, gapped)), must(dbnkit.Smooth(m, gapped, everyPath...)), "=1"); !(rms < 0.05) {
		t.Errorf("across gaps, imm is off by %.3g", rms)
	}
}

func TestAnExactRepeatProvesAStuckSensor(t *testing.T) {
	m := must(dbnkit.NewModel(sticky("stuck", 0.9),
		dbnkit.Scalar("y").Observe().Starts(gaussian("", normal(0, 1))).Follows(gaussian("stuck y[t-1]", normal(0, 1e-4, 0.9), normal(0, 0, 1)))))
	for _, name := range switchingEngines {
		got := must(dbnkit.Smooth(m, csv("y\n0.031\n0.027\n0.027\n0.027\n0.011\nNA\n0.011\n"), dbnkit.Engine(name)))
		near(t, name, got.Col("stuck=1").Float()[1:5], []float64{0, 1, 1, 0}, 1e-12)
	}
}

func TestSwitchingEnginesNameWhatIsImpossible(t *testing.T) {
	m := switching(1, 1, normal(0, 1, 0.9), normal(0, 4, 0.5))
	frozen := switching(0.9, 0, normal(0, 0, 1), normal(1, 0, 1))
	for _, name := range switchingEngines {
		_, err := dbnkit.Filter(m, csv("mode,y\n0,1\nNA,2\n1,3\n"), dbnkit.Engine(name), dbnkit.Labels("mode"))
		refused(t, err, "row 3", `"mode"`, "impossible")
		_, err = dbnkit.Filter(frozen, csv("y\n1\n2\n2\n2.5\n"), dbnkit.Engine(name))
		refused(t, err, "row 4", `"y"`, "impossible")
		_, err = dbnkit.Filter(m, csv("y\n1\n1e300\n"), dbnkit.Engine(name))
		refused(t, err, "row 2")
	}
	_, err := dbnkit.Filter(m, csv("y\n1\n"), dbnkit.Engine("rbpf"), dbnkit.ResampleBelow(0.5))
	refused(t, err, "ResampleBelow")
}

func TestSwitchingForecastQuantilesAreThoseOfTheMixture(t *testing.T) {
	m := switching(0.5, 1e-12, normal(-10, 1, 0), normal(10, 1, 0))
	for _, name := range switchingEngines {
		got := must(dbnkit.Predict(m, csv("y\n0\n"), 2, dbnkit.Engine(name), dbnkit.Quantiles(0.25), dbnkit.Nodes("y")))
		near(t, name, got.Col(got.Names()[got.Ncol()-1]).Float(), []float64{-10, -10}, 1e-6)
	}
}

func TestSoftEvidenceOnARegimeIsALikelihood(t *testing.T) {
	m := volatile()
	lit := must(m.With(dbnkit.Discrete("lamp", "0", "1").Observe().Follows(binary("mode", 0.2, 0.8))))
	for _, name := range switchingEngines {
		got := must(dbnkit.Smooth(m, csv("y,mode=0,mode=1\n1,0.2,0.8\n2,NA,NA\n0,0.8,0.2\n"), dbnkit.Engine(name), dbnkit.Labels("mode")))
		want := must(dbnkit.Smooth(lit, csv("y,lamp\n1,1\n2,NA\n0,0\n"), dbnkit.Engine(name)))
		near(t, name, got.Col("mode=1").Float(), want.Col("mode=1").Float(), 1e-12)
	}
}

func TestAutoTakesASensibleEngine(t *testing.T) {
	m, obs := volatile(), csv("y\n1\n")
	for want, options := range map[string][]dbnkit.Option{"gsf": nil, "particle": {dbnkit.ResampleBelow(1)}} {
		if got := must(dbnkit.Explain(m, obs, options...)).Engine; got != want {
			t.Errorf("auto takes %s, not %s", got, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := dbnkit.Smooth(m, observe(m, 1000), dbnkit.Particles(1000), dbnkit.Context(ctx)); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled call gave %v", err)
	}
}
