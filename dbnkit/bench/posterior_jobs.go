package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit"
)

func init() {
	jobs = append(jobs,
		workload{"posterior-level", "Posterior, 400 effective draws, a local level with 18 regressors, 200 rows", 2, false, levelPosteriorTrial},
		workload{"posterior-regimes", "the same, a 2-state Poisson regression HMM, 20 parameters, 300 rows", 2, false, regimesPosteriorTrial})
}

// nutsTrial counts each side's whole run, warm-up included, for 400 effective draws of its slowest
// parameter. The answers are the posterior means and sds of the named parameters, by name.
func nutsTrial(truth *dbnkit.Model, rows int, inputs []string, function string, hidden string) (trial, error) {
	rng := newRandom()
	columns := make([]series.Series, len(inputs))
	for j, values := range matrix(len(inputs), rows, func(int, int) float64 { return rng.NormFloat64() }) {
		columns[j] = series.New(values, series.Float, inputs[j])
	}
	obs, err := dbnkit.Simulate(truth, rows, dbnkit.Future(dataframe.New(columns...)))
	if err != nil {
		return trial{}, err
	}
	obs = obs.Drop(hidden)
	data := func(dense bool) map[string]any {
		return map[string]any{"x": rowsOf(obs, inputs...), "y": obs.Col("y").Float(), "dense": dense}
	}
	var result dbnkit.PosteriorResult
	return trial{
		call: func() (err error) {
			result, err = dbnkit.Posterior(truth, obs)
			if err == nil && !result.Converged {
				err = fmt.Errorf("%v", result)
			}
			return err
		},
		answer: func() []float64 {
			named := slices.IndexFunc(append(result.Summary.Col("parameter").Records(), " "), func(name string) bool { return strings.Contains(name, " ") })
			return append(result.Summary.Col("mean").Float()[:named], result.Summary.Col("sd").Float()[:named]...)
		},
		tolerance: 0.015,
		yield:     func() float64 { return slices.Min(result.Summary.Col("ess").Float()) / 400 },
		peers:     []peer{python("NumPyro", "nuts", function, data(false)), python("NumPyro, dense", "nuts", function, data(true))},
	}, nil
}

func normalFormula(mean, sd string) dbnkit.CPD {
	return dbnkit.Formula("normal", dbnkit.Args{"mean": mean, "sd": sd})
}

// regression declares a weight for each input, with a standard normal prior, and returns their weighted sum.
func regression(parts *[]dbnkit.Part, prefix string, inputs []string, weight func(j int) float64) string {
	terms := make([]string, len(inputs))
	for j, input := range inputs {
		name := fmt.Sprintf("%s%02d", prefix, j)
		*parts = append(*parts, dbnkit.Parameter(name, weight(j)).Follows(normalFormula("0", "1")))
		terms[j] = name + "*" + input
	}
	return strings.Join(terms, " + ")
}

func levelPosteriorTrial() (trial, error) {
	inputs := numbered("x", 18)
	parts := []dbnkit.Part{dbnkit.Inputs(inputs...),
		dbnkit.Parameter("sd_level", 0.3).Above(0).Follows(normalFormula("0", "2")),
		dbnkit.Parameter("sd_noise", 1).Above(0).Follows(normalFormula("0", "2")),
		dbnkit.Scalar("level").Starts(normalFormula("0", "10")).Follows(normalFormula("level[t-1]", "sd_level"))}
	effects := regression(&parts, "beta", inputs, func(j int) float64 { return math.Sin(float64(j)) })
	m, err := dbnkit.NewModel(append(parts, dbnkit.Scalar("y").Observe().Follows(normalFormula("level + "+effects, "sd_noise")))...)
	if err != nil {
		return trial{}, err
	}
	return nutsTrial(m, 200, inputs, "level", "level")
}

func regimesPosteriorTrial() (trial, error) {
	inputs := numbered("x", 8)
	parts := []dbnkit.Part{dbnkit.Inputs(inputs...),
		dbnkit.Parameter("a1", 0.5).Follows(normalFormula("0", "3")),
		dbnkit.Parameter("a2", 2).Follows(normalFormula("0", "3")),
		dbnkit.Discrete("state", "low", "high").Starts(dbnkit.Table([][]float64{{0.5, 0.5}}).Fix()).Follows(dbnkit.Table(sticky(2, 0.9), "state[t-1]"))}
	low := regression(&parts, "b", inputs, func(j int) float64 { return 0.2 * math.Sin(float64(j)) })
	high := regression(&parts, "c", inputs, func(j int) float64 { return 0.2 * math.Cos(float64(j)) })
	counts := dbnkit.Formula("poisson", dbnkit.Args{"rate": fmt.Sprintf("exp(pick(state, a1 + %s, a2 + %s))", low, high)})
	m, err := dbnkit.NewModel(append(parts, dbnkit.Scalar("y").Observe().Follows(counts))...)
	if err != nil {
		return trial{}, err
	}
	return nutsTrial(m, 300, inputs, "regimes", "state")
}
