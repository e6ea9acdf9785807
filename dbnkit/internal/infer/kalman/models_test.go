package kalman_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/dbnkit/dbn/datasets"
	"github.com/dbnkit/dbn/dbnkit"
)

var nan = math.NaN()

// table takes each column's name and then its values.
func table(columns ...any) dataframe.DataFrame {
	var all []series.Series
	for pair := range slices.Chunk(columns, 2) {
		all = append(all, series.New(pair[1], series.Float, pair[0].(string)))
	}
	return dataframe.New(all...)
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("the error is %v, want one with %s", err, want)
	}
}

func parameter(params dataframe.DataFrame, name, column string) float64 {
	params = params.Filter(dataframe.F{Colname: "distribution", Comparator: series.Eq, Comparando: "cpd"})
	return cell(params, slices.Index(params.Col("parameter").Records(), name), column)
}

func TestNileFromAnyStartAndInAnyUnits(t *testing.T) {
	for _, unit := range []float64{1, 1e-6, 1e8} {
		volume := datasets.Nile().Col("volume").Float()
		for i := range volume {
			volume[i] *= unit
		}
		for _, start := range []dbnkit.Variances{{Level: 1, Noise: 1}, {Level: 1e6 * unit * unit, Noise: 10 * unit * unit}, {Level: 10 * unit * unit, Noise: 1e6 * unit * unit}} {
			fit := sound(dbnkit.Fit(sound(dbnkit.LocalLevel("volume", start)), table("volume", volume)))
			what := fmt.Sprint("unit ", unit, ", start ", start, ": ")
			wantNear(t, what+"noise", parameter(fit.Params, "var(volume)", "value")/unit/unit, 15099, 1e-3)
			wantNear(t, what+"level", parameter(fit.Params, "var(level)", "value")/unit/unit, 1469.1, 1e-3)
		}
	}
}

// The figures are from statsmodels 0.15: UnobservedComponents with use_exact_diffuse.
func TestStructuralModelsMatchAPeer(t *testing.T) {
	nile := datasets.Nile().Select([]string{"volume"})
	for name, test := range map[string]struct {
		model             *dbnkit.Model
		loglik, level, sd float64 // smoothed, in the first year
	}{
		"level":    {sound(dbnkit.LocalLevel("volume", dbnkit.Variances{Level: 1469, Noise: 15099})), -633.4645636495, 1111.668027296, 63.49836103733},
		"trend":    {sound(dbnkit.LocalTrend("volume", dbnkit.Variances{Level: 1469, Slope: 10, Noise: 15099})), -633.1415807549, 1124.201333599, 69.42857277359},
		"seasonal": {sound(dbnkit.Seasonal("volume", 4, dbnkit.Variances{Level: 1469, Slope: 10, Season: 100, Noise: 15099})), -622.5416387501, 1118.962906919, 70.01997892105},
	} {
		smoothed := sound(dbnkit.Smooth(test.model, nile))
		wantNear(t, name+": loglik", cell(sound(dbnkit.Score(test.model, nile)), 0, "loglik"), test.loglik, tolerance)
		wantNear(t, name+": level", cell(smoothed, 0, "level.mean"), test.level, tolerance)
		wantNear(t, name+": sd", cell(smoothed, 0, "level.sd"), test.sd, tolerance)
	}
}

func TestNileStandardErrorsAreThoseOfTheHessian(t *testing.T) {
	fit := sound(dbnkit.Fit(sound(dbnkit.LocalLevel("volume", dbnkit.Variances{Level: 1, Noise: 1})), datasets.Nile(), dbnkit.Time("year")))
	// statsmodels 0.15, with cov_type="approx".
	wantNear(t, "noise", parameter(fit.Params, "var(volume)", "se"), 3145.5, 1e-3)
	wantNear(t, "level", parameter(fit.Params, "var(level)", "se"), 1280.4, 1e-3)
}

func TestConstantVelocityIsTheKnownDiscretisation(t *testing.T) {
	m := sound(dbnkit.ConstantVelocity([]string{"east"}, dbnkit.Variances{Acceleration: 0.3, Noise: 2}))
	state := dbnkit.Linear(dbnkit.Terms{Weights: [][]dbnkit.Term{{"1", "dt"}, {"0", "1"}}, Cov: [][]dbnkit.Term{{"0.1*dt*dt*dt", "0.15*dt*dt"}, {"0.15*dt*dt", "0.3*dt"}}}, "state[t-1]")
	byHand := sound(dbnkit.NewModel(dbnkit.Vector("state", "x", "vx").Starts(dbnkit.Diffuse()).Follows(state), dbnkit.Scalar("east").Observe().Follows(normal("x", "sqrt(2)"))))
	obs := table("t", []float64{0, 0.001, 0.5, 3, 3.1, 1000, 1001}, "east", []float64{1, 1.2, nan, 4, 5, 900, 903})
	want := sound(dbnkit.Smooth(byHand, obs))
	wantSameFrames(t, sound(dbnkit.Smooth(m, obs)), want)
	wantSameFrames(t, sound(dbnkit.Smooth(sound(dbnkit.ParseModel(sound(m.MarshalJSON()))), obs)), want)
}

func TestAStiffProcessForgetsOverALongGap(t *testing.T) {
	gain_ := dbnkit.ContinuousTime(dbnkit.Terms{Mean: []dbnkit.Term{"3000"}, Weights: [][]dbnkit.Term{{"-1000"}}, Var: []dbnkit.Term{"8000"}}, "x[t-1]")
	m := sound(dbnkit.NewModel(dbnkit.Scalar("x").Observe().Starts(dbnkit.Diffuse()).Follows(gain_)))
	filtered := sound(dbnkit.Filter(m, table("t", []float64{0, 1e9}, "x", []float64{50, nan})))
	wantNear(t, "mean", cell(filtered, 1, "x.mean"), 3, tolerance)
	wantNear(t, "sd", cell(filtered, 1, "x.sd"), 2, tolerance)
}

func TestVARIsLeastSquares(t *testing.T) {
	weather := datasets.SeattleWeather().Select([]string{"temp_max", "wind"})
	a, b := weather.Col("temp_max").Float(), weather.Col("wind").Float()
	x, y := mat.NewDense(len(a)-2, 5, nil), mat.NewDense(len(a)-2, 2, nil)
	for i := range len(a) - 2 {
		x.SetRow(i, []float64{a[i+1], b[i+1], a[i], b[i], 1})
		y.SetRow(i, []float64{a[i+2], b[i+2]})
	}
	var want mat.Dense
	dbnkit.Check(want.Solve(x, y))
	got := sound(dbnkit.Fit(sound(dbnkit.VAR(weather.Names(), 2)), weather)).Model.Nodes()[0].CPD.Cases[0]
	for i, row := range got.Weights {
		for j, weight := range append(slices.Clone(row), got.Mean[i]) {
			wantNear(t, "a weight", weight, want.At(j, i), tolerance)
		}
	}
}

func twoSensors() dbnkit.System {
	return dbnkit.System{
		States: []string{"x", "v"}, Sensors: []string{"a", "b"},
		Transition: [][]float64{{0.9, 0.5}, {0, 0.7}}, Observation: [][]float64{{1, 0}, {1, 1}},
		ProcessNoise: [][]float64{{0.3, 0}, {0, 0.2}}, SensorNoise: [][]float64{{1, 0.6}, {0.6, 2}}, StartCov: [][]float64{{1, 0}, {0, 1}},
	}
}

func TestLearningKeepsWhatIsFixedAndDiagonal(t *testing.T) {
	obs := sound(dbnkit.Simulate(sound(dbnkit.StateSpace(twoSensors())), 2000, dbnkit.Nodes("reading")))
	guess := twoSensors()
	guess.ProcessNoise, guess.SensorNoise = [][]float64{{1, 0}, {0, 1}}, [][]float64{{3, 0.1}, {0.1, 3}}
	fit := sound(dbnkit.Fit(sound(dbnkit.StateSpace(guess)), obs))
	for name, truth := range map[string]float64{"var(x)": 0.3, "var(v)": 0.2, "cov(a, b)": 0.6} {
		if got, se := parameter(fit.Params, name, "value"), parameter(fit.Params, name, "se"); !(math.Abs(got-truth) < 3*se && se < 0.1) {
			t.Errorf("%s is %v ± %v, want %v", name, got, se, truth)
		}
	}
	if moves := fit.Model.Nodes()[0].CPD.Cases[0]; moves.Cov != nil || fmt.Sprint(moves.Weights) != fmt.Sprint(guess.Transition) {
		t.Errorf("the transition became %+v", moves)
	}
}

func TestAMissingSensorIsAsIfAbsent(t *testing.T) {
	one := twoSensors()
	one.Sensors, one.Observation, one.SensorNoise = one.Sensors[1:], one.Observation[1:], [][]float64{{2}}
	both, single := sound(dbnkit.StateSpace(twoSensors())), sound(dbnkit.StateSpace(one))
	obs := table("a", []float64{nan, nan, nan, nan}, "b", []float64{nan, 1, -2, 3})
	wantSameFrames(t, sound(dbnkit.Smooth(both, obs)), sound(dbnkit.Smooth(single, obs)))
	wantSameFrames(t, sound(dbnkit.Score(both, obs)), sound(dbnkit.Score(single, obs)))
	wantNear(t, "the loglik of nothing", cell(sound(dbnkit.Score(both, obs.Subset(0))), 0, "loglik"), 0, 0)
}

// Long runs let the covariance settle, which the filter exploits and a stream cannot.
func TestLaterRowsAndStreamingChangeNoBit(t *testing.T) {
	m := sound(dbnkit.StateSpace(twoSensors()))
	obs := sound(dbnkit.Simulate(m, 400, dbnkit.Nodes("reading")))
	obs.Elem(200, 1).Set(nan)
	whole, stream := sound(dbnkit.Filter(m, obs)), sound(dbnkit.NewStream(m))
	for row := range obs.Nrow() {
		pushed := sound(stream.Push(obs.Subset(row)))
		for _, name := range whole.Names() {
			wantNear(t, name, cell(pushed, 0, name), cell(whole, row, name), 0)
		}
	}
}

func TestAPreciseSensorAfterADiffuseStart(t *testing.T) {
	const steps, noise = 50, 1e-10
	m := sound(dbnkit.StateSpace(dbnkit.System{
		States: []string{"x", "v"}, Sensors: []string{"y"}, Transition: [][]float64{{1, 1}, {0, 1}}, Observation: [][]float64{{1, 0}},
		ProcessNoise: [][]float64{{0, 0}, {0, 0}}, SensorNoise: [][]float64{{noise}}, StartCov: [][]float64{{1e10, 0}, {0, 1e10}},
	}))
	smoothed := sound(dbnkit.Smooth(m, table("y", make([]float64, steps))))
	// The state is a line fitted by least squares.
	wantNear(t, "slope", cell(smoothed, 0, "v.sd")/math.Sqrt(12*noise/(steps*(steps*steps-1))), 1, tolerance)
	wantNear(t, "start", cell(smoothed, 0, "x.sd")/math.Sqrt(noise*(4*steps-2)/(steps*(steps+1))), 1, tolerance)
}

func TestFaultsAreNamed(t *testing.T) {
	for want, change := range map[string]func(*dbnkit.System){
		`node "state"`:                   func(s *dbnkit.System) { s.ProcessNoise = [][]float64{{1, 2}, {2, 1}} },
		`node "reading"`:                 func(s *dbnkit.System) { s.SensorNoise = [][]float64{{1, 0.5}, {0.1, 1}} },
		"Observation needs 2 rows":       func(s *dbnkit.System) { s.Observation = s.Observation[:1] },
		"Control needs 2 rows":           func(s *dbnkit.System) { s.Inputs = []string{"u"} },
		`unknown field "Noise" in Learn`: func(s *dbnkit.System) { s.Learn = []string{"Noise"} },
	} {
		s := twoSensors()
		change(&s)
		_, err := dbnkit.StateSpace(s)
		wantError(t, err, want)
	}
	still := twoSensors()
	still.ProcessNoise, still.SensorNoise = [][]float64{{0, 0}, {0, 0}}, [][]float64{{0, 0}, {0, 0}}
	_, err := dbnkit.Filter(sound(dbnkit.StateSpace(still)), table("a", []float64{1, 5}, "b", []float64{2, nan}))
	wantError(t, err, `row 2: the evidence on node "reading" is impossible`)

	wild := twoSensors()
	wild.Transition[0][0] = 1e100
	_, err = dbnkit.Predict(sound(dbnkit.StateSpace(wild)), table("a", []float64{1}, "b", []float64{2}), 9)
	wantError(t, err, "overflows")

	driven := dbnkit.Linear(dbnkit.Terms{Var: []dbnkit.Term{"u"}})
	_, err = dbnkit.Score(sound(dbnkit.NewModel(dbnkit.Inputs("u"), dbnkit.Scalar("y").Observe().Follows(driven))), table("y", []float64{1, 1}, "u", []float64{1, -1}))
	wantError(t, err, `row 2: node "y"`)
}

func TestADiffuseStartInEveryVerb(t *testing.T) {
	m := sound(dbnkit.LocalTrend("y", dbnkit.Variances{Level: 1, Slope: 0.1, Noise: 4}))
	first := sound(dbnkit.Simulate(m, 3))
	wantNear(t, "the simulated start", math.Hypot(cell(first, 0, "level"), cell(first, 0, "slope")), 0, 0)

	obs, tails := table("y", []float64{10, 12, 13}), dbnkit.Quantiles(0.05, 0.95)
	filtered, ahead := sound(dbnkit.Filter(m, obs, tails)), sound(dbnkit.Predict(m, obs.Subset(0), 2, tails))
	wantNear(t, "an open slope", cell(filtered, 0, "slope.q5"), math.Inf(-1), 0)
	wantNear(t, "a settled slope", cell(filtered, 1, "slope.q95"), 2+1.6448536269514722*math.Sqrt(9.1), tolerance)
	wantNear(t, "a forecast from one row", cell(ahead, 1, "y.q95"), math.Inf(1), 0)
	tested := sound(dbnkit.Backtest(m, obs, 1, tails))
	wantNear(t, "the backtest from one row", cell(tested, 0, "y.sd"), math.Inf(1), 0)
	wantNear(t, "the backtest from two rows", cell(tested, 1, "y.mean"), 14, tolerance)
	if pit := cell(tested, 0, "y.pit"); !math.IsNaN(pit) {
		t.Errorf("a forecast that says nothing has the transform %v, which would pass for calibration", pit)
	}
	_, err := dbnkit.Decode(m, obs.Subset(0))
	wantError(t, err, "row 1: the data leaves part of a diffuse start unknown")
	rising := sound(dbnkit.Filter(m, obs, dbnkit.Expression("double", "2*slope")))
	wantNear(t, "an expression of an open slope", cell(rising, 0, "double.sd"), math.Inf(1), 0)
	wantNear(t, "an expression of a settled slope", cell(rising, 1, "double.mean"), 4, tolerance)
}

func TestEnginesAgreeOnValuesUnderADiffuseStart(t *testing.T) {
	switched := dbnkit.Gaussian([]dbnkit.Normal{{Mean: []float64{0}, Weights: [][]float64{{0.5}}, Var: []float64{1}}, {Mean: []float64{1}, Weights: [][]float64{{0.9}}, Var: []float64{2}}}, "s", "y[t-1]")
	m := sound(dbnkit.NewModel(dbnkit.Discrete("s", "0", "1").Observe().Follows(dbnkit.Table([][]float64{{0.3, 0.7}})), dbnkit.Scalar("y").Observe().Starts(dbnkit.Diffuse()).Follows(switched)))
	obs := table("s", []float64{0, 1, 0}, "y", []float64{5, 4, 1})
	wantSameFrames(t, sound(dbnkit.Score(m, obs, dbnkit.Engine("chain"))), sound(dbnkit.Score(m, obs, exactly)))
}

func TestInnovationsMatchTheJointGaussian(t *testing.T) {
	compared := 0
	for seed := range 60 {
		n := newNetwork(seed, 6, traits{diffuse: seed%2 == 0})
		last := len(n.nodes) - 1
		for i := range last {
			n.nodes[i].observed = false // with one observed node, the order of the readings is plain
		}
		n.obs, n.truth = nil, nil
		n.simulate()
		j, got := n.joint(), sound(dbnkit.Innovations(sound(n.model()), n.frame(0, 6)))
		for step := range n.obs {
			for d, want := range n.obs[step][last] {
				if !math.IsNaN(want) {
					_, want = j.condition(j.index(step, last, d), want)
				}
				if z := cell(got, step, n.nodes[last].columns[d]); !math.IsNaN(z) || !math.IsNaN(want) {
					wantNear(t, fmt.Sprint("seed ", seed, ", step ", step), z, want, tolerance)
					compared++
				}
			}
		}
	}
	if compared < 300 {
		t.Errorf("only %d innovations were compared", compared)
	}
}

func TestWhitenessIsLjungAndBox(t *testing.T) {
	const lags = 5
	nile := datasets.Nile().Select([]string{"volume"})
	for level, white := range map[float64]bool{1469: true, 0: false} {
		m := sound(dbnkit.LocalLevel("volume", dbnkit.Variances{Level: level, Noise: 15099}))
		z := sound(dbnkit.Innovations(m, nile)).Col("volume").Float()[1:]
		mean, variance := stat.PopMeanVariance(z, nil)
		n, want := float64(len(z)), 0.0
		for lag := 1; lag <= lags; lag++ {
			r := 0.0
			for i := lag; i < len(z); i++ {
				r += (z[i] - mean) * (z[i-lag] - mean) / (n * variance)
			}
			want += n * (n + 2) * r * r / (n - float64(lag))
		}
		test := sound(dbnkit.Whiteness(m, nile, lags))
		if wantNear(t, "the statistic", cell(test, 0, "statistic"), want, tolerance); cell(test, 0, "p") > 0.05 != white {
			t.Errorf("with a level variance of %v, p is %v", level, cell(test, 0, "p"))
		}
	}
}

// Large states take other paths: sparse transitions, sensors in groups, and covariances that settle.
func TestLargeSystemsMatchTheTextbook(t *testing.T) {
	for _, shape := range []struct {
		states, sensors, steps int
		sparse                 bool
	}{{9, 3, 300, false}, {13, 37, 20, false}, {83, 5, 6, true}} {
		n, p := shape.states, shape.sensors
		random := newNetwork(n, 1, traits{})
		a, h, q, r := scaled(1/math.Sqrt(float64(n)), random.quarters(n, n)), random.quarters(p, n), random.affine(n, 0, false).cov, mat.NewDense(p, p, nil)
		a.Apply(func(i, j int, x float64) float64 {
			if shape.sparse && i > 0 && j != i-1 {
				return 0
			}
			return x
		}, a)
		for i := range max(n, p) {
			q.Set(i%n, i%n, q.At(i%n, i%n)+1)
			r.Set(i%p, i%p, float64(1+i%3))
		}
		system := dbnkit.System{Transition: rowsOf(a, 0), Observation: rowsOf(h, 0), ProcessNoise: rowsOf(q, 0), SensorNoise: rowsOf(r, 0), StartCov: rowsOf(q, 0)}
		for i := range n {
			system.States = append(system.States, fmt.Sprint("x", i))
		}
		for i := range p {
			system.Sensors = append(system.Sensors, fmt.Sprint("y", i))
		}
		m := sound(dbnkit.StateSpace(system))
		obs := sound(dbnkit.Simulate(m, shape.steps, dbnkit.Nodes("reading")))
		textbook{system.States, system.Sensors, byMatrix(a), byMatrix(h), q, r}.want(t, m, obs, exactly, mat.NewVecDense(n, nil), q, tolerance)
	}
}

func byMatrix(m *mat.Dense) transform {
	return func(mean *mat.VecDense, cov *mat.Dense) (*mat.VecDense, *mat.Dense, *mat.Dense) {
		var moved mat.VecDense
		moved.MulVec(m, mean)
		return &moved, product(m, cov, m.T()), product(cov, m.T())
	}
}

func TestNoEngineGuessesADiffuseStartOfACurvedModel(t *testing.T) {
	m := sound(dbnkit.NewModel(dbnkit.Scalar("h").Starts(dbnkit.Diffuse()).Follows(normal("h[t-1]", "1")), dbnkit.Scalar("y").Observe().Follows(normal("sin(h)", "1"))))
	_, err := dbnkit.Filter(m, table("y", []float64{0.1, 0.2}))
	wantError(t, err, "no answer is sure") // the posterior has a mode in every period of the sine
}
