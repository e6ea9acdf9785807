package main

import (
	"fmt"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit"
)

func init() {
	add := func(name string, e epidemic, neighbour bool) {
		shape := fmt.Sprintf("Score, a chain-binomial SIR of %d people, %d days, %d particles", e.people, e.days, e.particles)
		jobs = append(jobs, workload{name: name, shape: shape, target: 3, neighbour: neighbour, prepare: e.trial})
	}
	add("epidemic", epidemic{people: 700_000, days: 100, particles: 12_000}, false)
	add("epidemic-town", epidemic{people: 5000, days: 60, particles: 5000}, true)
}

// epidemic is the shape of an SIR model whose new cases are counted with Poisson noise.
type epidemic struct{ people, days, particles int }

func (e epidemic) trial() (trial, error) {
	const contact, recovery, first, reported = 0.35, 0.2, 50, 0.1
	exactly := func(value string) dbnkit.CPD { return dbnkit.Formula("normal", dbnkit.Args{"mean": value, "sd": "0"}) }
	binomial := func(n, p string) dbnkit.CPD { return dbnkit.Formula("binomial", dbnkit.Args{"n": n, "p": p}) }
	m, err := dbnkit.NewModel(
		dbnkit.Scalar("cases").Starts(exactly("0")).Follows(binomial("s[t-1]", fmt.Sprintf("1 - exp(-%v*i[t-1])", contact/float64(e.people)))),
		dbnkit.Scalar("cures").Starts(exactly("0")).Follows(binomial("i[t-1]", fmt.Sprint(recovery))),
		dbnkit.Scalar("s").Starts(exactly(fmt.Sprint(e.people-first))).Follows(exactly("s[t-1] - cases")),
		dbnkit.Scalar("i").Starts(exactly(fmt.Sprint(first))).Follows(exactly("i[t-1] + cases - cures")),
		dbnkit.Scalar("y").Observe().Follows(dbnkit.Formula("poisson", dbnkit.Args{"rate": fmt.Sprintf("%v*cases + 1", reported)})))
	if err != nil {
		return trial{}, err
	}
	obs, err := dbnkit.Simulate(m, e.days, dbnkit.Nodes("y"))
	if err != nil {
		return trial{}, err
	}
	var result dataframe.DataFrame
	return trial{
		call: func() (err error) {
			result, err = dbnkit.Score(m, obs, dbnkit.Engine("particle"), dbnkit.Particles(e.particles))
			return err
		},
		answer:    func() []float64 { return result.Col("loglik").Float() },
		tolerance: 0.005, // of some hundreds of nats; both sides are random
		peers: []peer{python("numpy", "epidemic", "numpy_Score", map[string]any{"counts": obs.Col("y").Float(), "people": e.people,
			"particles": e.particles, "contact": contact, "recovery": recovery, "first": first, "reported": reported})},
	}, nil
}
