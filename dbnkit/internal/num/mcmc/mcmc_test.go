package mcmc

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat"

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
	for _, phi := range []float64{0, 0.5, 0.9} {
		d, want := Diagnose(autoregressions(4, 5001, phi, 0)), 20000*(1-phi)/(1+phi)
		if math.Abs(d.Bulk/want-1) > 0.15 || d.RHat > 1.01 || d.Tail < 0.8*want {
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

// Each pair is a standard normal and a noisy multiple of its square, which no Gaussian fits.
func TestABentDensityFromAPoorStart(t *testing.T) {
	for _, dim := range []int{2, 8} {
		target := func(x []float64, _ uint64) (sum float64, _ error) {
			for i := 0; i < dim; i += 2 {
				gap := x[i+1] - x[i]*x[i]/2
				sum -= (x[i]*x[i] + gap*gap) / 2
			}
			return sum, nil
		}
		chains, err := Run(target, Draw{make([]float64, dim), 0}, nil, Plan{4, 2000, 5000, 1, task.Start(context.Background(), "", false)})
		if err != nil {
			t.Fatal(err)
		}
		var second []float64
		for _, draws := range chains {
			for _, draw := range draws {
				second = append(second, draw.X[1])
			}
		}
		if mean, variance := stat.MeanVariance(second, nil); math.Abs(mean-0.5) > 0.08 || math.Abs(variance-1.5) > 0.2 {
			t.Errorf("%d numbers: mean %v and variance %v, want 0.5 and 1.5", dim, mean, variance)
		}
	}
}
