package particle_test

import (
	"math"
	"runtime"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dbnkit/dbn/dbnkit"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/driver"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/plan"
	"github.com/dbnkit/dbn/dbnkit/internal/testing/oracle"
)

var pendulum = build(state("speed", normal("0", "0.1"), normal("0.95*speed[t-1] - 0.1*sin(angle[t-1])", "0.05")),
	state("angle", normal("0.5", "0.1"), normal("angle[t-1] + 0.1*speed", "0.02")), sensor("y", normal("sin(angle)", "0.3")))

func TestDecodeOfRandomNetworksMatchesEnumeration(t *testing.T) {
	const networks = 60
	named := func(job *engine.Job) (driver.Runner, error) { return plan.Open(job, "particle") }
	for seed := range networks {
		if err := oracle.Random(seed, oracle.Shape{}).Check(named, 1e-9, engine.Decode); err != nil {
			t.Errorf("seed %d: %.300v", seed, err)
		}
	}
}

func TestDecodeMatchesChain(t *testing.T) {
	m := build(dbnkit.Discrete("mode", "a", "b", "c").Starts(dbnkit.Table([][]float64{{0.3, 0.3, 0.4}})).
		Follows(dbnkit.Table([][]float64{{0.9, 0.1, 0}, {0, 0.85, 0.15}, {0.1, 0.1, 0.8}}, "mode[t-1]")), sensor("y", normal("pick(mode, 0, 1, 2)", "1")))
	obs := readings(m, 300, "y")
	got, want := dbnkit.Must(dbnkit.Decode(m, obs, byParticles, dbnkit.Particles(2000))), dbnkit.Must(dbnkit.Decode(m, obs, dbnkit.Engine("chain")))
	agree(t, "Decode", got, want.Select("logprob"), 1e-9)
}

func TestDecodeNearsKalman(t *testing.T) {
	const steps = 100
	y := sensor("y", normal("x", "1"))
	for name, c := range map[string]struct {
		model *dbnkit.Model
		// The root mean square error in posterior sds, and the log density lost a step.
		gap, loss float64
	}{
		"scalar":        {linear, 0.005, 1e-5},
		"two nodes":     {build(state("v", normal("0", "0.1"), normal("0.95*v[t-1] - 0.1*x[t-1]", "0.05")), state("x", normal("0.5", "0.1"), normal("x[t-1] + 0.1*v", "0.02")), y), 0.2, 0.002},
		"four nodes":    {build(drift, state("a", normal("0", "1"), normal("0.5*a[t-1] + 0.3*x", "1")), state("b", normal("0", "1"), normal("0.8*b[t-1]", "0.3")), dbnkit.Scalar("c").Follows(normal("a - b", "1")), sensor("y", normal("x + c", "1"))), 0.05, 0.002},
		"second order":  {build(state("x", normal("0", "1"), normal("0.5*x[t-1] + 0.3*x[t-2]", "0.7")), y), 0.005, 1e-5},
		"deterministic": {build(drift, dbnkit.Scalar("d").Follows(exactly("1 - x")), sensor("y", normal("d", "1"))), 0.005, 1e-5},
		"integrated":    {build(drift, state("sum", normal("0", "1"), exactly("0.5*sum[t-1] + x[t-1]")), sensor("y", normal("sum", "2"))), 0.005, 1e-5},
		"static":        {build(drift, dbnkit.Scalar("bias").Once().Follows(normal("0", "1")), sensor("y", normal("x + bias", "1"))), 0.2, 0.001},
		"sensor's past": {build(drift, state("y", normal("x", "1"), normal("x + 0.5*y[t-1]", "1")).Observe()), 0.01, 1e-5},
	} {
		obs := readings(c.model, steps, "y")
		got, want := dbnkit.Must(dbnkit.Decode(c.model, obs, byParticles)), dbnkit.Must(dbnkit.Decode(c.model, obs, dbnkit.Engine("kalman")))
		errs := got.Col("x").Float()
		floats.Sub(errs, want.Col("x").Float())
		floats.Div(errs, dbnkit.Must(dbnkit.Smooth(c.model, obs)).Col("x.sd").Float())
		gap, loss := floats.Norm(errs, 2)/math.Sqrt(steps), (want.Col("logprob").Float()[0]-got.Col("logprob").Float()[0])/steps
		if t.Logf("%s: off by %.2g sds, losing %.2g a step", name, gap, loss); !(gap < c.gap && loss < c.loss && loss > -1e-9) {
			t.Errorf("%s: want under %v and %v", name, c.gap, c.loss)
		}
	}
}

func TestLogprobIsTheDensityOfThePath(t *testing.T) {
	obs := readings(pendulum, 40, "y")
	path := dbnkit.Must(dbnkit.Decode(pendulum, obs, dbnkit.Nodes("speed", "angle", "y")))
	speed, angle, filled, sum := path.Col("speed").Float(), path.Col("angle").Float(), path.Col("y").Float(), 0.0
	add := func(x, mean, sd float64) { sum += distuv.Normal{Mu: mean, Sigma: sd}.LogProb(x) }
	add(speed[0], 0, 0.1)
	add(angle[0], 0.5, 0.1)
	for i, y := range obs.Col("y").Float() {
		if i > 0 {
			add(speed[i], 0.95*speed[i-1]-0.1*math.Sin(angle[i-1]), 0.05)
			add(angle[i], angle[i-1]+0.1*speed[i], 0.02)
		}
		if !math.IsNaN(y) {
			add(y, math.Sin(angle[i]), 0.3)
		} else if !(math.Abs(filled[i]-math.Sin(angle[i])) < 0.01) {
			t.Errorf("the gap in row %d is filled with %v, want %v", i+1, filled[i], math.Sin(angle[i]))
		}
	}
	if got := path.Col("logprob").Float()[0]; !(math.Abs(got-sum) < 1e-9) {
		t.Errorf("logprob is %v, want %v", got, sum)
	}
}

func TestDecodeKeepsCountsWholeAndRatesPositive(t *testing.T) {
	gamma := func(rate string) dbnkit.CPD { return dbnkit.Formula("gamma", dbnkit.Args{"shape": "5", "rate": rate}) }
	m := build(state("rate", gamma("1"), gamma("5/sqrt(5*rate[t-1])")), dbnkit.Scalar("n").Follows(dbnkit.Formula("poisson", dbnkit.Args{"rate": "rate"})), sensor("y", normal("n", "1")))
	path := dbnkit.Must(dbnkit.Decode(m, readings(m, 30, "y"), byParticles))
	for i, n := range path.Col("n").Float() {
		if rate := path.Col("rate").Float()[i]; n != math.Round(n) || !(rate > 0) {
			t.Errorf("row %d has the count %v and the rate %v", i+1, n, rate)
		}
	}
}

func TestDecodeIsTheSameOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	obs := dbnkit.Must(dbnkit.Simulate(pendulum, 8, dbnkit.Sequences(3), dbnkit.Nodes("y")))
	want := dbnkit.Must(dbnkit.Decode(pendulum, obs))
	runtime.GOMAXPROCS(7)
	agree(t, "Decode", dbnkit.Must(dbnkit.Decode(pendulum, obs)), want, 0)
}

func TestDecodeRefusesNodesWithoutADensityByName(t *testing.T) {
	blind := dbnkit.Custom(dbnkit.Functions{Draw: func(_ []float64, rng *dbnkit.Random) float64 { return rng.Float64() }})
	_, err := dbnkit.Decode(build(dbnkit.Scalar("x").Follows(blind), sensor("y", normal("x", "1"))), rowsOf("y", "1"), byParticles)
	failsWith(t, err, `"x"`, "LogDensity")
	m, err := dbnkit.StateSpace(dbnkit.System{
		States: []string{"a", "b"}, Sensors: []string{"y"}, Transition: [][]float64{{1, 1}, {0, 1}}, Observation: [][]float64{{1, 0}},
		ProcessNoise: [][]float64{{0.25, 0.5}, {0.5, 1}}, SensorNoise: [][]float64{{1}}, StartCov: [][]float64{{1, 0}, {0, 1}},
	})
	dbnkit.Check(err)
	_, err = dbnkit.Decode(m, rowsOf("y", "1", "2"), byParticles)
	failsWith(t, err, `"state"`, "only some directions")
}
