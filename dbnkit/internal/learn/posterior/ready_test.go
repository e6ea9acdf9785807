package posterior_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dbnkit/dbn/dbnkit"
)

func TestATableIsDirichlet(t *testing.T) {
	obs := dataframe.New(series.New(strings.Fields("a a a b a b a"), series.String, "y"))
	table := dbnkit.Table([][]float64{{0.2, 0.3, 0.5}}).PriorCounts([]float64{0, 2, 0})
	r := must(dbnkit.Posterior(must(dbnkit.NewModel(dbnkit.Discrete("y", "a", "b", "c").Observe().Follows(table))), obs))
	for k, concentration := range []float64{6, 5, 1} {
		name, want := fmt.Sprintf("y p(%c)", 'a'+k), distuv.Beta{Alpha: concentration, Beta: 12 - concentration}
		expect(t, r, name, want.Mean(), want.StdDev())
		if got := r.Model.Params().Col("value").Float()[k]; math.Abs(got-cell(t, r, name, "mean")) > 1e-9 {
			t.Errorf("the model has %v for %s, which is not its mean", got, name)
		}
	}
}

// levelFilter is the Kalman filter of a local level from a diffuse start. It returns the last level too.
func levelFilter(y []float64, level, noise float64) (loglik, mean, variance float64) {
	mean, variance = y[0], noise
	for _, value := range y[1:] {
		variance += level
		total := variance + noise
		loglik += distuv.Normal{Mu: mean, Sigma: math.Sqrt(total)}.LogProb(value)
		mean += variance / total * (value - mean)
		variance *= noise / total
	}
	return loglik, mean, variance
}

// The quadrature has the priors as the manual states them. The start is on the wrong scale.
func TestALocalLevelAndItsBandsMatchQuadrature(t *testing.T) {
	obs := simulated(40, 6, func(row int) (float64, float64) { return 1000 + 150*math.Sin(float64(row)/6), 80 })
	y := obs.Col("y").Float()
	prior := distuv.StudentsT{Sigma: 2.5 * stat.PopStdDev(y, nil), Nu: 3}
	var levels, noises, lasts, lastVariances, weights []float64
	for a := 1.0; a < 300; a += 2 {
		for b := 1.0; b < 300; b += 2 {
			loglik, mean, variance := levelFilter(y, a*a, b*b)
			levels, noises = append(levels, a), append(noises, b)
			lasts, lastVariances = append(lasts, mean), append(lastVariances, variance)
			weights = append(weights, math.Exp(loglik)*prior.Prob(a)*prior.Prob(b))
		}
	}
	floats.Scale(1/floats.Sum(weights), weights)
	r := must(dbnkit.Posterior(must(dbnkit.LocalLevel("y", dbnkit.Variances{Level: 1, Noise: 1})), obs))
	for name, values := range map[string][]float64{"level var(level)": levels, "y var(y)": noises} {
		mean, sd := stat.PopMeanStdDev(values, weights)
		expectRoot(t, r, name, mean, sd)
	}

	bands := must(r.Smooth(obs, dbnkit.Quantiles(0.025)))
	last := func(column string) float64 { return bands.Col(column).Float()[len(y)-1] }
	mean, between := stat.PopMeanVariance(lasts, weights)
	sd := math.Sqrt(between + stat.Mean(lastVariances, weights))
	below := 0.0
	for i, weight := range weights {
		below += weight * distuv.Normal{Mu: lasts[i], Sigma: math.Sqrt(lastVariances[i])}.CDF(last("level.q2.5"))
	}
	if math.Abs(last("level.mean")-mean) > 0.05*sd || math.Abs(last("level.sd")/sd-1) > 0.03 || math.Abs(below-0.025) > 0.004 {
		t.Errorf("%v\nwant mean %v and sd %v in the last row, and %v is below its quantile", bands, mean, sd, below)
	}
}

// With the level known given the parameter, all of a band is the parameter's uncertainty.
func TestBandsHoldTheParametersUncertainty(t *testing.T) {
	m := must(dbnkit.NewModel(dbnkit.Parameter("a", 0), dbnkit.Scalar("x").Follows(normal("a", "0.01")), observed(normal("x", "2"))))
	obs := readings(1, 2, 4, 5)
	bands := must(must(dbnkit.Posterior(m, obs)).Smooth(obs, dbnkit.Quantiles(0.8413), dbnkit.Keep("y")))
	for column, want := range map[string]float64{"x.mean": 3, "x.sd": 1, "x.q84.13": 4, "y": 1} {
		if got := bands.Col(column).Float()[0]; !(math.Abs(got-want) < 0.2) {
			t.Errorf("%s is %v, want %v", column, got, want)
		}
	}
}

func TestSeasonalAsItComes(t *testing.T) {
	obs := simulated(48, 7, func(row int) (float64, float64) { return float64(row%4) + float64(row)/20, 0.5 })
	m := must(dbnkit.Seasonal("y", 4, dbnkit.Variances{Level: 1, Season: 1, Noise: 1}))
	r := must(dbnkit.Posterior(m, obs, dbnkit.Draws(500)))
	if !r.Converged || r.Summary.Nrow() != 3 || cell(t, r, "y var(y)", "q2.5") > 0.25 || cell(t, r, "y var(y)", "q97.5") < 0.25 {
		t.Error(r, r.Summary)
	}
}

func regimes(means, sds [2]float64) dataframe.DataFrame {
	return simulated(160, 8, func(row int) (float64, float64) { return means[row/20%2], sds[row/20%2] })
}

// inOrder checks that every draw has the one column below the other.
func inOrder(t *testing.T, r dbnkit.PosteriorResult, lower, upper string) {
	t.Helper()
	gaps := r.Draws.Col(upper).Float()
	floats.Sub(gaps, r.Draws.Col(lower).Float())
	if !r.Converged || r.Modes != 1 || !(slices.Min(gaps) > 0) {
		t.Errorf("%v\n%v\n%s is not always below %s", r, r.Summary, lower, upper)
	}
}

func TestABlankHMMKeepsItsLabelsInOrder(t *testing.T) {
	m := must(dbnkit.GaussianHMM(2, []string{"y"}))
	obs := regimes([2]float64{3, 0}, [2]float64{1, 1})
	r := must(dbnkit.Posterior(m, obs, dbnkit.Draws(250)))
	inOrder(t, r, "observation mean(y) | state=s1", "observation mean(y) | state=s2")
	if first := must(r.Smooth(obs)).Col("state=s2").Float()[5]; first < 0.95 {
		t.Errorf("the high state has the probability %v at the start", first)
	}
}

func TestStatesThatDifferOnlyInVarianceAreNotScrambled(t *testing.T) {
	chain := dbnkit.Discrete("state", "wild", "calm").Starts(dbnkit.Table([][]float64{{0.5, 0.5}})).
		Follows(dbnkit.Table([][]float64{{0.9, 0.1}, {0.1, 0.9}}, "state[t-1]"))
	m := must(dbnkit.NewModel(chain,
		dbnkit.Parameter("m1", 0).Follows(normal("0", "3")), dbnkit.Parameter("m2", 0).Follows(normal("0", "3")),
		dbnkit.Parameter("wide", 2).Between(0, 20), dbnkit.Parameter("narrow", 1).Between(0, 20),
		observed(normal("pick(state, m1, m2)", "pick(state, wide, narrow)"))))
	inOrder(t, must(dbnkit.Posterior(m, regimes([2]float64{}, [2]float64{1, 4}), dbnkit.Draws(250))), "narrow", "wide")
}

// So few rows let the chains cross between the labellings. The answer is that of the lower and the higher mean.
func TestLabelsThatSwitchArePutBack(t *testing.T) {
	y := []float64{-1, -0.5, 0.8, 1.4}
	m := must(dbnkit.NewModel(dbnkit.Discrete("k", "a", "b").Follows(dbnkit.Table([][]float64{{0.5, 0.5}}).Fix()),
		dbnkit.Parameter("low", -1).Follows(normal("0", "1")), dbnkit.Parameter("high", 1).Follows(normal("0", "1")),
		observed(normal("pick(k, low, high)", "1"))))
	var lows, weights []float64
	unit := distuv.UnitNormal
	for a := -5.0; a < 5; a += 0.04 {
		for b := a + 0.02; b < 5; b += 0.04 {
			weight := unit.Prob(a) * unit.Prob(b)
			for _, value := range y {
				weight *= unit.Prob(value-a) + unit.Prob(value-b)
			}
			lows, weights = append(lows, a), append(weights, weight)
		}
	}
	r := must(dbnkit.Posterior(m, readings(y...)))
	mean, sd := stat.PopMeanStdDev(lows, weights)
	expect(t, r, "low", mean, sd)
	inOrder(t, r, "low", "high")
}

func TestManyParametersMatchLeastSquares(t *testing.T) {
	const rows, width = 180, 150
	rng := rand.New(rand.NewPCG(9, 0))
	x, y := mat.NewDense(rows, width, nil), make([]float64, rows)
	x.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, x)
	for i := range y {
		y[i] = x.At(i, 0) + rng.NormFloat64()
	}
	columns := []series.Series{series.New(y, series.Float, "y")}
	var parts []dbnkit.Part
	var terms []string
	for j := range width {
		input, weight := fmt.Sprint("x", j), fmt.Sprint("b", j)
		columns = append(columns, series.New(mat.Col(nil, j, x), series.Float, input))
		parts = append(parts, dbnkit.Inputs(input), dbnkit.Parameter(weight, 0))
		terms = append(terms, weight+"*"+input)
	}
	m := must(dbnkit.NewModel(append(parts, observed(normal(strings.Join(terms, "+"), "1")))...))
	r := must(dbnkit.Posterior(m, dataframe.New(columns...), dbnkit.Warmup(50), dbnkit.Draws(300), dbnkit.Chains(2)))
	var cov, means mat.Dense
	cov.Mul(x.T(), x)
	dbnkit.Check(cov.Inverse(&cov))
	dbnkit.Check(means.Solve(x, mat.NewVecDense(rows, y)))
	for j := 0; j < width; j += 10 {
		expect(t, r, fmt.Sprint("b", j), means.At(j, 0), math.Sqrt(cov.At(j, j)))
	}
}
