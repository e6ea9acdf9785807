package particle_test

import (
	"fmt"
	"math"
	"runtime"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dbnkit/dbn/dbnkit"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/driver"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/particle"
	"github.com/dbnkit/dbn/dbnkit/internal/num/resample"
	"github.com/dbnkit/dbn/dbnkit/internal/testing/oracle"
)

func TestRandomNetworksMatchEnumeration(t *testing.T) {
	open := func(job *engine.Job) (driver.Runner, error) {
		job.Particles = 20_000
		return driver.Opener(particle.Method)(job)
	}
	for seed := range 40 {
		if err := oracle.Random(seed, oracle.Shape{}).Check(open, 0.08, engine.Score, engine.Filter, engine.Smooth); err != nil {
			t.Errorf("seed %d: %.300v", seed, err)
		}
	}
}

func TestLinearModelsMatchKalman(t *testing.T) {
	vectors, err := dbnkit.StateSpace(dbnkit.System{
		States: []string{"a", "b"}, Sensors: []string{"u", "v"}, Transition: [][]float64{{0.8, 0.3}, {-0.2, 0.7}}, Observation: [][]float64{{1, 0}, {0.5, 1}},
		ProcessNoise: [][]float64{{0.5, 0.2}, {0.2, 0.4}}, SensorNoise: [][]float64{{1, 0.4}, {0.4, 1}}, StartCov: [][]float64{{1, 0}, {0, 2}},
	})
	dbnkit.Check(err)
	y := []string{"y"}
	for name, c := range map[string]struct {
		model    *dbnkit.Model
		observed []string
	}{
		"scalar":        {linear, y},
		"vectors":       {vectors, []string{"reading"}},
		"second order":  {build(state("x", normal("0", "1"), normal("0.5*x[t-1] + 0.3*x[t-2]", "0.7")), sensor("y", normal("x", "1"))), y},
		"deterministic": {build(drift, dbnkit.Scalar("d").Follows(exactly("1 - x")), sensor("y", normal("d", "1"))), y},
		"integrated":    {build(drift, state("sum", normal("0", "1"), exactly("0.5*sum[t-1] + x[t-1]")), sensor("y", normal("sum", "2"))), y},
		"static":        {build(drift, dbnkit.Scalar("bias").Once().Follows(normal("0", "1")), sensor("y", normal("x + bias", "1"))), y},
		"sharp sensor":  {build(drift, sensor("y", normal("x", "1e-6"))), y},
		"sensor's past": {build(drift, state("y", normal("x", "1"), normal("x + 0.5*y[t-1]", "1")).Observe()), y},
		"large offset":  {build(state("x", normal("1e9", "1"), normal("x[t-1]", "0.5")), sensor("y", normal("x", "1"))), y},
	} {
		obs := readings(c.model, 15, c.observed...)
		for title, run := range map[string]verb{"Filter": dbnkit.Filter, "Smooth": dbnkit.Smooth, "Predict": predict, "Score": dbnkit.Score} {
			agree(t, name+", "+title, dbnkit.Must(run(c.model, obs, byParticles, dbnkit.Particles(40_000))), dbnkit.Must(run(c.model, obs, dbnkit.Engine("kalman"))), 0.06)
		}
	}
}

// The likelihood itself is unbiased, so its mean over seeds is held to its own standard error.
func TestEveryResamplingRuleGivesKalmansLikelihood(t *testing.T) {
	// The second model hides that it is linear, and so is filtered without guidance.
	for _, m := range []*dbnkit.Model{linear, build(drift, sensor("y", normal("max(x, -1e9)", "1")))} {
		obs := readings(linear, 8, "y")
		want := dbnkit.Must(dbnkit.Score(linear, obs)).Col("loglik").Float()[0]
		for _, scheme := range resample.Schemes {
			for _, below := range []float64{0, 0.5, 1} {
				ratios := make([]float64, 40)
				for seed := range ratios {
					score := dbnkit.Must(dbnkit.Score(m, obs, byParticles, dbnkit.Particles(1500), dbnkit.Seed(seed), dbnkit.Resampling(scheme), dbnkit.ResampleBelow(below)))
					ratios[seed] = math.Exp(score.Col("loglik").Float()[0] - want)
				}
				if mean, sd := stat.MeanStdDev(ratios, nil); !(math.Abs(mean-1) < 4*sd/math.Sqrt(40)) || sd > 0.2 {
					t.Errorf("%s below %v: the likelihood is %v of Kalman's, with sd %v", scheme, below, mean, sd)
				}
			}
		}
	}
}

func TestASwitchingModelMatchesAMixtureOfKalmans(t *testing.T) {
	mode := dbnkit.Discrete("mode", "slow", "fast").Once().Follows(dbnkit.Table([][]float64{{0.3, 0.7}}))
	withNoise := func(sd string, more ...dbnkit.Part) *dbnkit.Model {
		return build(append(more, state("x", normal("0", "1"), normal("x[t-1]", sd)), sensor("y", normal("x", "1")))...)
	}
	obs := rowsOf("y", "0.3", "1.5", "NA", "2.9", "1.1")
	var weights, means []float64
	for sd, prior := range map[string]float64{"1.5": 0.7, "0.3": 0.3} {
		weights = append(weights, prior*math.Exp(dbnkit.Must(dbnkit.Score(withNoise(sd), obs)).Col("loglik").Float()[0]))
		means = append(means, dbnkit.Must(dbnkit.Smooth(withNoise(sd), obs)).Col("x.mean").Float()[2])
	}
	m := withNoise("pick(mode, 0.3, 1.5)", mode)
	if got, want := dbnkit.Must(dbnkit.Smooth(m, obs, byParticles)).Col("x.mean").Float()[2], stat.Mean(means, weights); math.Abs(got-want) > 0.04 {
		t.Errorf("the mean is %v, want %v", got, want)
	}
	if got, want := dbnkit.Must(dbnkit.Score(m, obs, byParticles)).Col("loglik").Float()[0], math.Log(floats.Sum(weights)); math.Abs(got-want) > 0.04 {
		t.Errorf("the log-likelihood is %v, want %v", got, want)
	}
}

func TestAGammaRateWithCountsMatchesItsConjugateAnswer(t *testing.T) {
	m := build(dbnkit.Scalar("rate").Once().Follows(dbnkit.Formula("gamma", dbnkit.Args{"shape": "2", "rate": "1"})), sensor("n", dbnkit.Formula("poisson", dbnkit.Args{"rate": "rate"})))
	got, want := dbnkit.Must(dbnkit.Filter(m, rowsOf("n", "3", "5", "2"), byParticles, dbnkit.Quantiles(0.1))), distuv.Gamma{Alpha: 12, Beta: 4}
	for name, x := range map[string]float64{"rate.mean": want.Mean(), "rate.sd": want.StdDev(), "rate.q10": want.Quantile(0.1)} {
		if value := got.Col(name).Float()[2]; math.Abs(value-x) > 0.04 {
			t.Errorf("%s is %v, want %v", name, value, x)
		}
	}
}

func TestSummariesMatchKalman(t *testing.T) {
	obs, asked := readings(linear, 6, "y"), []dbnkit.Option{dbnkit.Quantiles(0.05, 0.5), dbnkit.Expression("size", "exp(x/4) - y"), dbnkit.Covariances(), dbnkit.Nodes("x", "y")}
	for title, run := range map[string]verb{"Filter": dbnkit.Filter, "Smooth": dbnkit.Smooth, "Predict": predict} {
		agree(t, title, dbnkit.Must(run(linear, obs, append(asked, byParticles, dbnkit.Particles(30_000))...)), dbnkit.Must(run(linear, obs, asked...)), 0.05)
	}
	agree(t, "Lag", dbnkit.Must(dbnkit.Smooth(linear, obs, dbnkit.Lag(2), byParticles)), dbnkit.Must(dbnkit.Smooth(linear, obs, dbnkit.Lag(2))), 0.05)
}

// 700 steps are more than the smoother keeps, so it recomputes them.
func TestTheStartOfALongSequenceIsSmoothedWell(t *testing.T) {
	obs := readings(linear, 700, "y")
	got, want := dbnkit.Must(dbnkit.Smooth(linear, obs, byParticles, dbnkit.Particles(2000))), dbnkit.Must(dbnkit.Smooth(linear, obs))
	if rms := floats.Distance(got.Col("x.mean").Float(), want.Col("x.mean").Float(), 2) / math.Sqrt(700); rms > 0.03 {
		t.Errorf("the means are off by %v", rms)
	}
	if ess := stat.Mean(got.Col("ess").Float()[:20], nil); ess < 300 {
		t.Errorf("the first steps have %v effective particles", ess)
	}
}

func TestPathsHaveThePosteriorsSteps(t *testing.T) {
	const steps, draws = 6, 4000
	obs := readings(linear, steps, "y")
	moments := func(name string) (float64, float64) {
		x, moves := dbnkit.Must(dbnkit.SamplePaths(linear, obs, draws, dbnkit.Engine(name))).Col("x").Float(), make([]float64, draws)
		for i := range moves {
			moves[i] = x[i*steps+3] - x[i*steps+2]
		}
		return stat.MeanStdDev(moves, nil)
	}
	mean, sd := moments("particle")
	if wantMean, wantSD := moments("kalman"); math.Abs(mean-wantMean) > 0.04 || math.Abs(sd-wantSD) > 0.03 {
		t.Errorf("a step is %v ± %v, want %v ± %v", mean, sd, wantMean, wantSD)
	}
}

func TestOneSeedGivesOneAnswerOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, sequences := range []int{1, 3} {
		obs := dbnkit.Must(dbnkit.Simulate(volatility, 12, dbnkit.Sequences(sequences), dbnkit.Nodes("y")))
		for title, run := range map[string]verb{"Filter": dbnkit.Filter, "Smooth": dbnkit.Smooth, "Score": dbnkit.Score} {
			runtime.GOMAXPROCS(1)
			want := dbnkit.Must(run(volatility, obs, byParticles))
			for _, cores := range []int{2, 7} {
				runtime.GOMAXPROCS(cores)
				agree(t, fmt.Sprint(title, " on ", cores), dbnkit.Must(run(volatility, obs, byParticles)), want, 0)
			}
		}
	}
}

func TestAStreamEqualsTheBatch(t *testing.T) {
	obs, path := readings(volatility, 12, "y"), t.TempDir()+"/stream"
	want := dbnkit.Must(dbnkit.Filter(volatility, obs, byParticles))
	stream, err := dbnkit.NewStream(volatility, byParticles)
	for row := 0; err == nil && row < obs.Nrow(); row += 3 {
		var got dataframe.DataFrame
		rows := []int{row, row + 1, row + 2}
		got, err = stream.Push(obs.Subset(rows))
		dbnkit.Check(err)
		agree(t, "Push", got, want.Subset(rows), 0)
		dbnkit.Check(stream.Save(path))
		stream, err = dbnkit.LoadStream(path, volatility, byParticles)
	}
	dbnkit.Check(err)
}

func TestFitFindsKalmansMaximum(t *testing.T) {
	m := build(dbnkit.Parameter("level", 1), dbnkit.Parameter("noise", 2).Above(0), drift, sensor("y", normal("level + x", "noise")))
	obs := readings(linear, 100, "y")
	want, err := dbnkit.Fit(m, obs)
	dbnkit.Check(err)
	got, err := dbnkit.Fit(m, obs, byParticles, dbnkit.Particles(1000))
	dbnkit.Check(err)
	if loglik := dbnkit.Must(dbnkit.Score(got.Model, obs)).Col("loglik").Float()[0]; got.Stop != dbnkit.Converged || loglik < want.Loglik-0.1 {
		t.Errorf("%v; its exact log-likelihood is %v, want %v", got, loglik, want.Loglik)
	}
}
