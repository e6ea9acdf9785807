package main

import (
	"math"
	"math/rand/v2"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dbnkit/dbn/dbnkit"
)

func init() {
	jobs = append(jobs, workload{"fit-poisson", "Fit Poisson counts on a level, a slope and an AR(1), 170 rows", 10, false, poissonTrial})
}

func poissonTrial() (trial, error) {
	normal := func(mean, sd string) dbnkit.CPD { return dbnkit.Formula("normal", dbnkit.Args{"mean": mean, "sd": sd}) }
	m, err := dbnkit.NewModel(
		dbnkit.Parameter("levelSD", 0.1).Above(0),
		dbnkit.Parameter("slopeSD", 0.01).Above(0),
		dbnkit.Parameter("cycleSD", 0.1).Above(0),
		dbnkit.Parameter("phi", 0.3).Between(-1, 1),
		dbnkit.Scalar("slope").Starts(normal("0", "0.1")).Follows(normal("slope[t-1]", "slopeSD")),
		dbnkit.Scalar("level").Starts(normal("0", "10")).Follows(normal("level[t-1] + slope[t-1]", "levelSD")),
		dbnkit.Scalar("cycle").Starts(normal("0", "0.3")).Follows(normal("phi*cycle[t-1]", "cycleSD")),
		dbnkit.Scalar("y").Observe().Follows(dbnkit.Formula("poisson", dbnkit.Args{"rate": "exp(level + cycle)"})))
	counts := simulatedCounts(170)
	rival := python("statsmodels", "laplace", "fit_poisson", map[string]any{"y": counts})
	t := fitTrial(m, dataframe.New(series.New(counts, series.Float, "y")), rival)
	t.shortfall = 0.1 // the peer's likelihood is Laplace's approximation, and ours is corrected by draws
	return t, err
}

func simulatedCounts(steps int) []float64 {
	rng := rand.New(rand.NewPCG(1, 1))
	counts := make([]float64, steps)
	level, slope, cycle := 3.0, 0.0, 0.0
	for step := range counts {
		counts[step] = distuv.Poisson{Lambda: math.Exp(level + cycle), Src: rng}.Rand()
		level += slope + 0.06*rng.NormFloat64()
		slope += 0.002 * rng.NormFloat64()
		cycle = 0.5*cycle + 0.2*rng.NormFloat64()
	}
	return counts
}
