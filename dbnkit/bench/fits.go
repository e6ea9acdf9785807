package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit"
)

func init() {
	add := func(name, shape string, target float64, prepare func() (trial, error)) {
		jobs = append(jobs, workload{name, shape, target, false, prepare})
	}
	add("fit-movement", "Fit with standard errors, 3 states, gamma and von Mises, 2 covariates on transitions, 5000 rows", 2, movementTrial)
	add("fit-counts-errors", "Fit with standard errors, 4 states, 10 Poisson columns, 5000 rows", 2, func() (trial, error) { return countsTrial(true) })
	add("fit-counts", "the same without standard errors", 10, func() (trial, error) { return countsTrial(false) })
	add("fit-blank", "Fit a blank Gaussian HMM, 4 states, 3 columns, 1000 rows", 3, blankTrial)
}

// fitTrial times a fit to convergence.
func fitTrial(m *dbnkit.Model, obs dataframe.DataFrame, rival peer, options ...dbnkit.Option) trial {
	var fit dbnkit.FitResult
	return trial{
		call: func() (err error) {
			fit, err = dbnkit.Fit(m, obs, options...)
			return err
		},
		answer:    func() []float64 { return []float64{fit.Loglik} },
		shortfall: 0.05,
		peers:     []peer{rival},
	}
}

// byState declares a parameter for each state, and returns the formula that picks among them.
func byState(parts *[]dbnkit.Part, name string, values []float64, positive bool) string {
	names := numbered(name+"_", len(values))
	for i, value := range values {
		p := dbnkit.Parameter(names[i], value)
		if positive {
			p = p.Above(0)
		}
		*parts = append(*parts, p)
	}
	return "pick(state, " + strings.Join(names, ", ") + ")"
}

// sticky is a transition matrix that stays with the given probability.
func sticky(states int, stay float64) [][]float64 {
	return matrix(states, states, func(i, j int) float64 {
		if i == j {
			return stay
		}
		return (1 - stay) / float64(states-1)
	})
}

func chainOf(states int, transition dbnkit.CPD) dbnkit.Node {
	even := stochastic(1, states, func(int, int) float64 { return 1 })
	return dbnkit.Discrete("state", numbered("s", states)...).Starts(dbnkit.Table(even)).Follows(transition)
}

// movement is an animal's step lengths and turning angles, in each state.
type movement struct {
	shapes, scales, angles, kappas []float64
	// The logits of a move are stay, on the diagonal, plus effect times a pattern of the covariates.
	stay, effect float64
}

func (v movement) model() (*dbnkit.Model, error) {
	states := len(v.shapes)
	logits := make([]dbnkit.Logits, states)
	for from := range logits {
		logits[from].Bias = make([]float64, states)
		logits[from].Bias[from] = v.stay
		logits[from].Weights = matrix(states, 2, func(to, j int) float64 { return v.effect * math.Sin(float64(1+from+2*to+3*j)) })
	}
	parts := []dbnkit.Part{dbnkit.Inputs("u0", "u1"), chainOf(states, dbnkit.Softmax(logits, "state[t-1]", "u0", "u1"))}
	step := dbnkit.Args{"shape": byState(&parts, "shape", v.shapes, true), "scale": byState(&parts, "scale", v.scales, true)}
	turn := dbnkit.Args{"mean": byState(&parts, "angle", v.angles, false), "kappa": byState(&parts, "kappa", v.kappas, true)}
	return dbnkit.NewModel(append(parts,
		dbnkit.Scalar("step").Observe().Follows(dbnkit.Formula("gamma", step)),
		dbnkit.Scalar("turn").Observe().Follows(dbnkit.Formula("vonmises", turn)))...)
}

func movementTrial() (trial, error) {
	const rows = 5000
	truth := movement{[]float64{1.2, 2, 4}, []float64{0.1, 0.5, 1}, []float64{3, 0.3, 0}, []float64{0.6, 1, 5}, 2.5, 0.5}
	start := movement{[]float64{1, 1.5, 3}, []float64{0.2, 0.8, 1.5}, []float64{2.5, 0, 0}, []float64{1, 1, 2}, 2, 0}
	rng := newRandom()
	covariates := matrix(2, rows, func(int, int) float64 { return rng.NormFloat64() })
	inputs := dataframe.New(series.New(covariates[0], series.Float, "u0"), series.New(covariates[1], series.Float, "u1"))
	source, err := truth.model()
	if err != nil {
		return trial{}, err
	}
	obs, err := dbnkit.Simulate(source, rows, dbnkit.Future(inputs))
	if err != nil {
		return trial{}, err
	}
	m, err := start.model()
	rival := python("JAX", "fits", "movement_jax", map[string]any{"rows": rowsOf(obs, "step", "turn", "u0", "u1"),
		"shapes": start.shapes, "scales": start.scales, "angles": start.angles, "kappas": start.kappas, "stay": start.stay})
	return fitTrial(m, obs.Drop("state"), rival, dbnkit.StandardErrors(true)), err
}

// countsModel has a row of rates for each column.
func countsModel(rates, transition [][]float64) (*dbnkit.Model, error) {
	parts := []dbnkit.Part{chainOf(len(transition), dbnkit.Table(transition, "state[t-1]"))}
	for j, column := range numbered("y", len(rates)) {
		rate := byState(&parts, fmt.Sprint("rate", j), rates[j], true)
		parts = append(parts, dbnkit.Scalar(column).Observe().Follows(dbnkit.Formula("poisson", dbnkit.Args{"rate": rate})))
	}
	return dbnkit.NewModel(parts...)
}

func countsTrial(withErrors bool) (trial, error) {
	const states, columns, rows = 4, 10, 5000
	rng := newRandom()
	rates := matrix(columns, states, func(int, int) float64 { return 3 * math.Exp(0.5*rng.NormFloat64()) })
	guesses := matrix(columns, states, func(i, j int) float64 { return rates[i][j] * math.Exp(0.3*rng.NormFloat64()) })
	source, err := countsModel(rates, sticky(states, 0.9))
	if err != nil {
		return trial{}, err
	}
	obs, err := dbnkit.Simulate(source, rows)
	if err != nil {
		return trial{}, err
	}
	transition := sticky(states, 0.7)
	inputs := map[string]any{"rows": rowsOf(obs, numbered("y", columns)...), "rates": guesses, "transition": transition}
	rival := python("hmmlearn", "fits", "counts_hmmlearn", inputs)
	if withErrors {
		rival = python("JAX", "fits", "counts_jax", inputs)
	}
	m, err := countsModel(guesses, transition)
	return fitTrial(m, obs.Drop("state"), rival, dbnkit.StandardErrors(withErrors)), err
}

func blankTrial() (trial, error) {
	const states, rows = 4, 1000
	rng, columns := newRandom(), numbered("y", 3)
	var cases []dbnkit.Normal
	for _, mean := range matrix(states, len(columns), func(int, int) float64 { return 3 * rng.NormFloat64() }) {
		cases = append(cases, dbnkit.Normal{Mean: mean, Var: []float64{1, 1, 1}})
	}
	source, err := dbnkit.NewModel(chainOf(states, dbnkit.Table(sticky(states, 0.9), "state[t-1]")),
		dbnkit.Vector("y", columns...).Observe().Follows(dbnkit.Gaussian(cases, "state")))
	if err != nil {
		return trial{}, err
	}
	obs, err := dbnkit.Simulate(source, rows)
	if err != nil {
		return trial{}, err
	}
	m, err := dbnkit.GaussianHMM(states, columns)
	rival := python("hmmlearn", "fits", "blank_hmmlearn", map[string]any{"rows": rowsOf(obs, columns...), "states": states})
	return fitTrial(m, obs.Drop("state"), rival), err
}
