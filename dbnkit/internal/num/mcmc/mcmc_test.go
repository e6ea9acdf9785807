package mcmc

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
)

func autoregressions(chains, n int, phi, apart float64) [][]float64 {
	rng, all := rand.New(rand.NewPCG(1, 2)), make([][]float64, chains)
	for c := range all {
		x := rng.NormFloat64()
		for range n {
			x = phi*x + math.Sqrt(1-phi*phi)*rng.NormFloat64()
			all[c] = append(all[c], x+apart*float64(c))
		}
	}
	return all
}

func TestEffectiveSizeOfAnAutoregression(t *testing.T) {
	for _, phi := range []float64{-0.3, 0, 0.5, 0.9} {
		d, want := Diagnose(autoregressions(4, 5001, phi, 0)), 20000*(1-phi)/(1+phi)
		if math.Abs(d.Bulk/want-1) > 0.15 || d.RHat > 1.01 || d.Tail < 0.8*min(want, 20000) {
			t.Errorf("phi %v: %+v, want about %v draws", phi, d, want)
		}
	}
}

func TestRHatSeesChainsThatDiffer(t *testing.T) {
	wider, drifting := autoregressions(2, 1000, 0, 0), autoregressions(1, 1000, 0, 0)
	for i := range 1000 {
		wider[1][i] *= 4
		drifting[0][i] += float64(i) / 400
	}
	for name, chains := range map[string][][]float64{"apart": autoregressions(2, 1000, 0, 1), "wider": wider, "drifting": drifting, "stuck": {make([]float64, 10)}} {
		if d := Diagnose(chains); !(d.RHat > 1.1) {
			t.Errorf("%s: %+v", name, d)
		}
	}
}

func TestTheFFTGivesTheSameAutocovariances(t *testing.T) {
	s := newSplit(autoregressions(1, 600, 0.9, 0)[0], 300)
	for lag, got := range s.allAutocovariances()[:50] {
		if want := s.autocovariance(lag); math.Abs(got-want) > 1e-12 {
			t.Fatalf("lag %d: %v, want %v", lag, got, want)
		}
	}
}

type density func(x, gradient []float64) float64

// targets returns a density with its gradient, for NUTS, and without.
func (f density) targets() map[string]Target {
	value := func(x []float64, _ uint64) (float64, error) { return f(x, make([]float64, len(x))), nil }
	gradient := func(x, gradient []float64) (float64, error) { return f(x, gradient), nil }
	return map[string]Target{"NUTS": {Gradient: gradient}, "Metropolis": {Value: value}}
}

func roundMode(variance float64, x ...float64) Mode {
	cov := mat.NewSymDense(len(x), nil)
	for i := range x {
		cov.SetSym(i, i, variance)
	}
	return Mode{X: x, Cov: cov}
}

func run(t *testing.T, target Target, warmup, draws int, modes ...Mode) []Draw {
	t.Helper()
	chains, err := Run(target, modes, Plan{Chains: 4, Warmup: warmup, Draws: draws, Seed: 1, Task: task.Start(context.Background(), "", false)})
	if err != nil {
		t.Fatal(err)
	}
	return slices.Concat(chains...)
}

func moments(draws []Draw, i int) (mean, variance float64) {
	var values []float64
	for _, draw := range draws {
		values = append(values, draw.X[i])
	}
	return stat.MeanVariance(values, nil)
}

// Each pair is a standard normal and a noisy multiple of its square, which no Gaussian fits.
func TestABentDensityFromAPoorStart(t *testing.T) {
	bent := density(func(x, gradient []float64) (sum float64) {
		for i := 0; i < len(x); i += 2 {
			gap := x[i+1] - x[i]*x[i]/2
			sum -= (x[i]*x[i] + gap*gap) / 2
			gradient[i], gradient[i+1] = x[i]*(gap-1), -gap
		}
		return sum
	})
	for name, target := range bent.targets() {
		for _, dim := range []int{2, 8} {
			mean, variance := moments(run(t, target, 2000, 5000, roundMode(1e-4, make([]float64, dim)...)), 1)
			if math.Abs(mean-0.5) > 0.08 || math.Abs(variance-1.5) > 0.2 {
				t.Errorf("%s, %d numbers: mean %v and variance %v, want 0.5 and 1.5", name, dim, mean, variance)
			}
		}
	}
}

func TestModesGetTheirMass(t *testing.T) {
	for _, apart := range []float64{2, 40} {
		narrow, wide := distuv.Normal{Mu: apart, Sigma: 0.2}, distuv.Normal{Sigma: 1}
		mixture := density(func(x, gradient []float64) float64 {
			a, b := 0.2*narrow.Prob(x[0]), 0.8*wide.Prob(x[0])
			gradient[0] = (a*narrow.ScoreInput(x[0]) + b*wide.ScoreInput(x[0])) / (a + b)
			return math.Log(a + b)
		})
		for name, target := range mixture.targets() {
			mean, _ := moments(run(t, target, 200, 5000, roundMode(0.04, apart), roundMode(1, 0)), 0)
			if math.Abs(mean/apart-0.2) > 0.02 {
				t.Errorf("%s, %v apart: the mean is %v, want %v", name, apart, mean, 0.2*apart)
			}
		}
	}
}

// The approximation is N(0, 1), and the noisy correction moves it to N(0.5, 1).
func TestACorrectionMakesAnApproximationExact(t *testing.T) {
	target := density(func(x, gradient []float64) float64 {
		gradient[0] = -x[0]
		return -x[0] * x[0] / 2
	}).targets()["NUTS"]
	target.Correction = func(x []float64, seed uint64) (float64, error) {
		return x[0]/2 + task.Key(seed).Rand().NormFloat64()/2, nil
	}
	if mean, variance := moments(run(t, target, 200, 5000, roundMode(1, 0)), 0); math.Abs(mean-0.5) > 0.05 || math.Abs(variance-1) > 0.08 {
		t.Errorf("mean %v and variance %v, want 0.5 and 1", mean, variance)
	}
}

// Neal's funnel has a neck that no one step suits.
func TestAFunnelDiverges(t *testing.T) {
	funnel := density(func(x, gradient []float64) float64 {
		precision := math.Exp(-x[0])
		gradient[0], gradient[1] = -x[0]/25+(precision*x[1]*x[1]-1)/2, -precision*x[1]
		return -x[0]*x[0]/50 - (precision*x[1]*x[1]+x[0])/2
	})
	if draws := run(t, funnel.targets()["NUTS"], 200, 1000, roundMode(1, 0, 0)); !slices.ContainsFunc(draws, func(d Draw) bool { return d.Divergent }) {
		t.Error("no draw is divergent")
	}
}

func TestSurveyFindsANoisyPeakFromAfar(t *testing.T) {
	noisy := func(x []float64, seed uint64) (float64, error) {
		a, b := (x[0]-4)/0.01, (x[1]-x[0])/0.1
		return 0.7*task.Random(seed, 0).NormFloat64() - (a*a+b*b)/2, nil
	}
	found, err := Survey(Target{Value: noisy}, roundMode(1, 0, 0), task.Random(1, 0))
	if sd := math.Sqrt(found.Cov.At(0, 0)); err != nil || math.Abs(found.X[0]-4) > 0.01 || math.Abs(found.X[1]-4) > 0.1 || sd < 0.005 || sd > 0.02 {
		t.Errorf("%v with sd %v: %v", found.X, sd, err)
	}
}
