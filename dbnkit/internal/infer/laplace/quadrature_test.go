package laplace_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dbnkit/dbn/dbnkit"
)

func must[T any](value T, err error) T {
	dbnkit.Check(err)
	return value
}

func normal(mean string, sd float64) dbnkit.CPD {
	return dbnkit.Formula("normal", dbnkit.Args{"mean": mean, "sd": fmt.Sprint(sd)})
}

// chain is a scalar state, as a formula and as Go, with the points of its quadrature.
type chain struct {
	formula     string
	mean        func(before float64) float64
	sd, startSD float64
	points      []float64
}

func evenly(from, to float64, n int) []float64 { return floats.Span(make([]float64, n), from, to) }

func autoregression(name string, phi, sd, startSD float64, points []float64) chain {
	return chain{fmt.Sprintf("%v*%s[t-1]", phi, name), func(x float64) float64 { return phi * x }, sd, startSD, points}
}

// unused is the second state of a problem that has one.
var unused = chain{points: []float64{0}}

func (c chain) weights(mean, sd float64) []float64 {
	weights := make([]float64, len(c.points))
	for i, x := range c.points {
		weights[i] = distuv.Normal{Mu: mean, Sigma: sd}.Prob(x) * (c.points[1] - c.points[0])
	}
	return weights
}

func (c chain) start() *mat.VecDense {
	if len(c.points) == 1 {
		return mat.NewVecDense(1, []float64{1})
	}
	return mat.NewVecDense(len(c.points), c.weights(0, c.startSD))
}

func (c chain) transition() *mat.Dense {
	m := mat.NewDense(len(c.points), len(c.points), nil)
	for i, x := range c.points {
		m.Set(i, i, 1)
		if c.sd > 0 {
			m.SetRow(i, c.weights(c.mean(x), c.sd))
		}
	}
	return m
}

// problem is two independent chains, a and b, under one reading.
type problem struct {
	a, b    chain
	reading dbnkit.CPD
	law     func(a, b float64, source rand.Source) distuv.RandLogProber
	y       []float64
}

func (p problem) model() *dbnkit.Model {
	parts := []dbnkit.Part{dbnkit.Scalar("y").Observe().Follows(p.reading)}
	for i, c := range []chain{p.a, p.b} {
		if c.mean != nil {
			parts = append(parts, dbnkit.Scalar("ab"[i:i+1]).Starts(normal("0", c.startSD)).Follows(normal(c.formula, c.sd)))
		}
	}
	return must(dbnkit.NewModel(parts...))
}

func (p problem) obs() dataframe.DataFrame { return dataframe.New(series.New(p.y, series.Float, "y")) }

// simulated draws the readings from given first states, and leaves one in ten out.
func (p problem) simulated(steps int, a, b float64) problem {
	rng := rand.New(rand.NewPCG(1, uint64(steps)))
	for range steps {
		y := p.law(a, b, rng).Rand()
		if rng.IntN(10) == 0 {
			y = math.NaN()
		}
		p.y = append(p.y, y)
		a = p.a.mean(a) + p.a.sd*rng.NormFloat64()
		if p.b.mean != nil {
			b = p.b.mean(b) + p.b.sd*rng.NormFloat64()
		}
	}
	return p
}

// integrate is the forward-backward algorithm on the product of the chains' points.
func (p problem) integrate() (filtered, smoothed []*mat.Dense, loglik float64) {
	ta, tb := p.a.transition(), p.b.transition()
	weigh := func(m *mat.Dense, y float64) float64 {
		if !math.IsNaN(y) {
			m.Apply(func(i, j int, x float64) float64 {
				return x * math.Exp(p.law(p.a.points[i], p.b.points[j], nil).LogProb(y))
			}, m)
		}
		total := mat.Sum(m)
		m.Scale(1/total, m)
		return math.Log(total)
	}
	for t, y := range p.y {
		now := new(mat.Dense)
		if t == 0 {
			now.Outer(1, p.a.start(), p.b.start())
		} else {
			now.Product(ta.T(), filtered[t-1], tb)
		}
		loglik += weigh(now, y)
		filtered = append(filtered, now)
	}
	smoothed = make([]*mat.Dense, len(p.y))
	later := mat.DenseCopyOf(filtered[0])
	later.Apply(func(int, int, float64) float64 { return 1 }, later)
	for t := len(p.y) - 1; t >= 0; t-- {
		smoothed[t] = new(mat.Dense)
		smoothed[t].MulElem(filtered[t], later)
		weigh(later, p.y[t])
		later.Product(ta, mat.DenseCopyOf(later), tb.T())
	}
	return filtered, smoothed, loglik
}

// worstError returns the largest error of a result's means and sds, in posterior sds.
func (p problem) worstError(got dataframe.DataFrame, want []*mat.Dense) float64 {
	worst := 0.0
	for i, c := range []chain{p.a, p.b} {
		if c.mean == nil {
			continue
		}
		means, sds := got.Col("ab"[i:i+1]+".mean").Float(), got.Col("ab"[i:i+1]+".sd").Float()
		for t, joint := range want {
			weights := make([]float64, len(c.points))
			for k := range weights {
				if i == 0 {
					weights[k] = mat.Sum(joint.RowView(k))
				} else {
					weights[k] = mat.Sum(joint.ColView(k))
				}
			}
			mean, sd := stat.PopMeanStdDev(c.points, weights)
			worst = max(worst, math.Abs(means[t]-mean)/sd, math.Abs(sds[t]-sd)/sd)
		}
	}
	return worst
}

func counts(a, b chain, y ...float64) problem {
	rate := "exp(a + b)"
	if b.mean == nil {
		rate = "exp(a)"
	}
	law := func(a, b float64, source rand.Source) distuv.RandLogProber {
		return distuv.Poisson{Lambda: math.Exp(a + b), Src: source}
	}
	return problem{a, b, dbnkit.Formula("poisson", dbnkit.Args{"rate": rate}), law, y}
}

func outliers(sd, scale float64, y ...float64) problem {
	law := func(a, _ float64, source rand.Source) distuv.RandLogProber {
		return distuv.StudentsT{Mu: a, Sigma: scale, Nu: 4, Src: source}
	}
	reading := dbnkit.Formula("studentt", dbnkit.Args{"mean": "a", "scale": fmt.Sprint(scale), "df": "4"})
	return problem{autoregression("a", 0.98, sd, 2, evenly(-12, 12, 600)), unused, reading, law, y}
}

func volatility() problem {
	law := func(a, b float64, source rand.Source) distuv.RandLogProber {
		return distuv.Normal{Sigma: math.Exp((a + b) / 2), Src: source}
	}
	reading := dbnkit.Formula("normal", dbnkit.Args{"mean": "0", "sd": "exp((a + b)/2)"})
	return problem{autoregression("a", 0.97, 0.2, 0.8, evenly(-4.5, 4.5, 60)), autoregression("b", 0.5, 0.6, 0.7, evenly(-4, 4, 30)), reading, law, nil}
}

// curved has a nonlinear transition and reading.
func curved(formula string, mean func(float64) float64) problem {
	a := chain{"0.8*a[t-1] + sin(a[t-1])/2", func(x float64) float64 { return 0.8*x + math.Sin(x)/2 }, 0.5, 1, evenly(-7, 7, 300)}
	law := func(a, _ float64, source rand.Source) distuv.RandLogProber {
		return distuv.Normal{Mu: mean(a), Sigma: 0.5, Src: source}
	}
	return problem{a, unused, normal(formula, 0.5), law, nil}
}

func problems() map[string]problem {
	intercept := autoregression("b", 1, 0, 1, evenly(-3.5, 3.5, 110))
	return map[string]problem{
		"a zero among counts":     counts(autoregression("a", 1, 0.15, 10, evenly(2, 7, 400)), unused, 200, 205, 0, 202, 197),
		"zeros from a wide start": counts(autoregression("a", 1, 0.2, 10, evenly(-50, 6, 560)), unused, 0, 0, 0, 0, 1, 0, 3),
		"rare counts":             counts(autoregression("a", 0.7, 0.5, 0.7, evenly(-4, 4, 30)), intercept).simulated(290, 0, -0.5),
		"volatility":              volatility().simulated(80, 0, 0),
		"outliers":                outliers(0.3, 0.5, 0.2, 0.5, 30, 0.1, -0.4, -9, -0.2, 0.3, 4, 0.6),
		"a shift, not outliers":   outliers(0.6, 0.3, 0, 0.1, -0.1, 0, 5, 5.2, 4.9, 5.1, 5, 5.1),
		"sharp heavy tails":       outliers(1, 0.15).simulated(40, 0, 0),
		"curved":                  curved("a + tanh(a)", func(x float64) float64 { return x + math.Tanh(x) }).simulated(60, 1, 0),
	}
}

func TestThePromiseHoldsAgainstQuadrature(t *testing.T) {
	for name, p := range problems() {
		t.Run(name, func(t *testing.T) {
			filtered, smoothed, want := p.integrate()
			model, obs, engine := p.model(), p.obs(), dbnkit.Engine("laplace")
			score := must(dbnkit.Score(model, obs, engine)).Col("loglik").Sum()
			filterError := p.worstError(must(dbnkit.Filter(model, obs, engine)), filtered)
			smoothError := p.worstError(must(dbnkit.Smooth(model, obs, engine)), smoothed)
			t.Logf("errors: loglik %.3f, Filter %.3f sds, Smooth %.3f sds", score-want, filterError, smoothError)
			if !(math.Abs(score-want) <= max(0.2, 0.001*float64(len(p.y))) && filterError <= 0.2 && smoothError <= 0.2) {
				t.Error("the promise is broken")
			}
		})
	}
}

func TestKalmanFiltersDownWeightOutliers(t *testing.T) {
	p := outliers(0.3, 0.5, 0.2, 0.5, 30, 0.1, math.NaN(), -0.4, -9, -0.2, 0.3, 0.6)
	filtered, smoothed, want := p.integrate()
	for _, name := range []string{"ekf", "ukf"} {
		model, obs, engine := p.model(), p.obs(), dbnkit.Engine(name)
		score := must(dbnkit.Score(model, obs, engine)).Col("loglik").Sum()
		filterError := p.worstError(must(dbnkit.Filter(model, obs, engine)), filtered)
		smoothError := p.worstError(must(dbnkit.Smooth(model, obs, engine)), smoothed)
		if !(math.Abs(score-want) < 0.3 && filterError < 0.3 && smoothError < 0.3) {
			t.Errorf("%s: the errors are %.3f in loglik, %.3f sds in Filter and %.3f in Smooth", name, score-want, filterError, smoothError)
		}
	}
}
