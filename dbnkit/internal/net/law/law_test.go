package law

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dbnkit/dbn/dbnkit/internal/num/formula"
)

func value(e *formula.Expr) float64 {
	dst := []float64{0}
	formula.Compile(e).NewMachine().At(dst, nil)
	return dst[0]
}

// Each row's density at y comes from gonum or from the textbook formula.
func TestDensitiesMomentsDrawsAndCDFsAgree(t *testing.T) {
	for _, c := range []struct {
		name    string
		args    []float64
		y, want float64
	}{
		{"normal", []float64{1, 2}, 0.3, distuv.Normal{Mu: 1, Sigma: 2}.LogProb(0.3)},
		{"Student t", []float64{1, 2, 9}, 4, distuv.StudentsT{Mu: 1, Sigma: 2, Nu: 9}.LogProb(4)},
		{"log-normal", []float64{1, 0.3}, 2, distuv.LogNormal{Mu: 1, Sigma: 0.3}.LogProb(2)},
		{"gamma", []float64{3, 2}, 1, distuv.Gamma{Alpha: 3, Beta: 2}.LogProb(1)},
		{"gamma", []float64{0.6, 2}, 0.2, distuv.Gamma{Alpha: 0.6, Beta: 2}.LogProb(0.2)},
		{"exponential", []float64{4}, 0.2, math.Log(4) - 0.8},
		{"beta", []float64{0.7, 2}, 0.3, distuv.Beta{Alpha: 0.7, Beta: 2}.LogProb(0.3)},
		{"uniform", []float64{-1, 3}, 2, -math.Log(4)},
		{"von_mises", []float64{0, 2}, 1, 2*math.Cos(1) - math.Log(2*math.Pi*2.279585302336067)},
		{"vonmises", []float64{0, 100}, 0.1, 100*math.Cos(0.1) - math.Log(2*math.Pi*1.0737517071310738e42)},
		{"poisson", []float64{3.5}, 2, distuv.Poisson{Lambda: 3.5}.LogProb(2)},
		{"poisson", []float64{80}, 77, distuv.Poisson{Lambda: 80}.LogProb(77)},
		{"negative binomial", []float64{6, 2}, 3, math.Log(4 * 0.25 * 0.25 * 0.75 * 0.75 * 0.75)},
		{"bernoulli", []float64{0.3}, 0, math.Log(0.7)},
		{"binomial", []float64{12, 0.9}, 11, distuv.Binomial{N: 12, P: 0.9}.LogProb(11)},
		{"binomial", []float64{10000, 0.002}, 18, distuv.Binomial{N: 10000, P: 0.002}.LogProb(18)},
		{"binomial", []float64{200, 0.3}, 58, distuv.Binomial{N: 200, P: 0.3}.LogProb(58)},
	} {
		l, err := Find(c.name)
		if err != nil {
			t.Fatal(err)
		}
		near := func(what string, got, want, tolerance float64) {
			if !(math.Abs(got-want) <= tolerance) {
				t.Errorf("%s%v: %s is %v, want %v", c.name, c.args, what, got, want)
			}
		}
		var args []*formula.Expr
		for _, x := range c.args {
			args = append(args, formula.Number(x))
		}
		near("the log density", value(l.LogDensity(formula.Number(c.y), args)), c.want, 1e-11)
		slope := (l.CDF(c.args, c.y+1e-6) - l.CDF(c.args, c.y-1e-6)) / 2e-6
		if l.Support == Counts {
			slope *= 2e-6
		}
		near("the CDF's slope", slope, math.Exp(c.want), 1e-7)

		rng, draws, below := rand.New(rand.NewPCG(1, 2)), make([]float64, 40000), 0.0
		for i := range draws {
			draws[i] = l.Draw(c.args, rng)
			below += step(draws[i] <= c.y) / float64(len(draws))
		}
		mean, variance := l.Moments(args)
		near("the mean of draws", stat.Mean(draws, nil), value(mean), 0.02*math.Sqrt(value(variance)))
		near("the variance of draws", stat.Variance(draws, nil), value(variance), 0.06*value(variance))
		near("the share of draws below y", below, l.CDF(c.args, c.y), 0.01)

		last := len(args) - 1
		c.args[last], args[last] = -2, formula.Number(-2)
		if l.Check(c.args) == nil || !math.IsNaN(value(l.LogDensity(formula.Number(c.y), args))) {
			t.Errorf("%s%v passes as valid", c.name, c.args)
		}
	}
}

// A fit can drive these arguments to any size, and must find no gain there that is only rounding.
func TestDensitiesAndCDFsReachTheirLimitsSmoothly(t *testing.T) {
	student, _ := Find("studentt")
	counts, _ := Find("negativebinomial")
	normal, poisson := distuv.Normal{Mu: 1, Sigma: 2}, distuv.Poisson{Lambda: 6}
	for size := 1e3; size < 1e200; size *= 30 {
		for name, gap := range map[string]float64{
			"Student t's density":         student.LogDensityAt(4, []float64{1, 2, size}) - normal.LogProb(4),
			"Student t's CDF":             student.CDF([]float64{1, 2, size}, 4) - normal.CDF(4),
			"negative binomial's density": counts.LogDensityAt(3, []float64{6, size}) - poisson.LogProb(3),
			"negative binomial's CDF":     counts.CDF([]float64{6, size}, 3) - poisson.CDF(3),
		} {
			if !(math.Abs(gap) < 4/size+1e-14) {
				t.Errorf("at %g, %s is %g from its limit", size, name, gap)
			}
		}
	}
	circle, _ := Find("vonmises")
	for l, args := range map[*Law][]float64{student: {1, 2, 1000}, counts: {6, 1e4}, circle: {2.5, 20}} {
		at := l.LogDensityAt(3, args)
		if args[len(args)-1] *= 1 - 1e-15; !(math.Abs(l.LogDensityAt(3, args)-at) < 1e-10) {
			t.Errorf("%s jumps from %v to %v where its method changes", l.Name, l.LogDensityAt(3, args), at)
		}
	}
}
