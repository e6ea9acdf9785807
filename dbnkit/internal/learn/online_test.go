package learn_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit"
)

// online pushes the data in pieces of the given size, and returns the model and the updates' log-likelihoods.
func online(m *dbnkit.Model, obs dataframe.DataFrame, size int, options ...dbnkit.Option) (*dbnkit.Model, []float64) {
	learner := must(dbnkit.NewLearner(m, options...))
	var cuts []int
	for cut := size; cut < obs.Nrow(); cut += size {
		cuts = append(cuts, cut)
	}
	var logliks []float64
	for _, piece := range pieces(obs, cuts...) {
		logliks = append(logliks, must(learner.Push(piece)).Col("loglik").Float()...)
	}
	return must(learner.Model()), logliks
}

func hiddenAR(phi, process, noise float64) *dbnkit.Model {
	return build(dbnkit.Scalar("x").Starts(gaussian(normal(0, 1)).Fix()).Follows(gaussian(normal(0, process, phi), "x[t-1]").Fix("mean")),
		dbnkit.Scalar("y").Observe().Follows(gaussian(normal(0, noise, 1), "x").Fix("mean", "weights")))
}

// switchingAR has a regime, and an observed node with two lags.
func switchingAR(a, b float64) *dbnkit.Model {
	cases := []dbnkit.Normal{normal(0, 1, a, 0.2), normal(3, 1, b, -0.2)}
	return build(sticky("s", 0.9, 0.8), dbnkit.Scalar("y").Observe().Starts(gaussian(normal(0, 9))).Follows(dbnkit.Gaussian(cases, "s", "y[t-1]", "y[t-2]")))
}

func TestOnlineEMNearsTheBatchFit(t *testing.T) {
	for name, c := range map[string]struct{ truth, start *dbnkit.Model }{
		"regimes":  {twoRegimes(normal(0, 1), normal(3, 2)), twoRegimes(normal(-1, 4), normal(1, 4))},
		"blank":    {twoRegimes(normal(0, 1), normal(3, 2)), build(blankChain("s"), dbnkit.Scalar("y").Observe().Follows(dbnkit.Gaussian(nil, "s")))},
		"kalman":   {hiddenAR(0.9, 0.5, 1), hiddenAR(0.5, 1, 2)},
		"two lags": {switchingAR(0.5, 0.1), switchingAR(0.3, 0.3)},
		"network":  {factorial(0.9, 2, 5), factorial(0.7, 1, 4)},
	} {
		t.Run(name, func(t *testing.T) {
			obs := observed(c.truth, 40_000)
			got, _ := online(c.start, obs, 7000)
			sameNumbers(t, got, fit(c.truth, obs).Model, 0.02)
		})
	}
}

func TestOnlineEMCountsCompleteDataExactly(t *testing.T) {
	m := must(switchingAR(0.5, 0.1).Observe("s"))
	obs := observed(m, 730, dbnkit.Sequences(3))
	got, _ := online(m, obs, 97)
	sameNumbers(t, got, fit(m, obs).Model, 1e-9)
}

func TestALearnerCarriesItsBeliefFromBatchToBatch(t *testing.T) {
	fixed := build(dbnkit.Discrete("s", "a", "b").Starts(dbnkit.Table(rows{{1, 0}}).Fix()).Follows(dbnkit.Table(rows{{0.9, 0.1}, {0.2, 0.8}}, "s[t-1]").Fix()),
		dbnkit.Scalar("y").Observe().Follows(dbnkit.Gaussian([]dbnkit.Normal{normal(0, 1), normal(1, 1)}, "s").Fix()))
	walk := build(dbnkit.Scalar("x").Starts(gaussian(normal(0, 1)).Fix()).Follows(gaussian(normal(5, 1, 1), "x[t-1]").Fix()),
		dbnkit.Scalar("y").Observe().Follows(gaussian(normal(0, 4, 1), "x").Fix()))
	static := build(dbnkit.Discrete("s", "a", "b").Once().Follows(dbnkit.Table(rows{{0.5, 0.5}}).Fix()),
		dbnkit.Scalar("y").Observe().Follows(dbnkit.Gaussian([]dbnkit.Normal{normal(0, 1), normal(0.1, 1)}, "s").Fix()))
	for _, m := range []*dbnkit.Model{fixed, walk, static} {
		obs := mapped(observed(m, 1000), "y", func(row int, y float64) float64 {
			if row%7 == 4 {
				return math.NaN()
			}
			return y
		})
		_, logliks := online(m, obs, 333)
		sum := 0.0
		for _, perRow := range logliks {
			sum += 250 * perRow
		}
		near(t, "the batches' log-likelihood", sum, loglik(m, obs), 1e-8)
	}
}

func TestPushSizesAndQuestionsDoNotChangeWhatIsLearned(t *testing.T) {
	obs, start := observed(hiddenAR(0.9, 0.5, 1), 900), hiddenAR(0.5, 1, 2)
	whole, _ := online(start, obs, 900)
	single, _ := online(start, obs, 1)
	sameNumbers(t, single, whole, 0)
	learner := must(dbnkit.NewLearner(start))
	for _, piece := range pieces(obs, 10, 300, 301) {
		must(learner.Model())
		must(learner.Push(piece))
	}
	sameNumbers(t, must(learner.Model()), whole, 0)
}

func TestInterleavedSequencesAreLearnedFrom(t *testing.T) {
	const sequences, steps = 300, 210
	truth := hiddenAR(0.9, 0.5, 1)
	obs := observed(truth, steps, dbnkit.Sequences(sequences))
	order := make([]int, obs.Nrow())
	for i := range order {
		order[i] = i%sequences*steps + i/sequences
	}
	got, _ := online(hiddenAR(0.5, 1, 2), obs.Subset(order), 10*sequences)
	sameNumbers(t, got, truth, 0.03)
}

func TestOneStreamLeavesOtherStartsLikely(t *testing.T) {
	got, _ := online(must(dbnkit.GaussianHMM(2, []string{"y"})), observed(twoRegimes(normal(0, 1), normal(6, 1)), 5000), 5000)
	near(t, "the first state's chance", values(got)["initial state p(s1)"], 0.5, 0.35)
}

func TestMemoryFollowsADrift(t *testing.T) {
	m := twoRegimes(normal(0, 1), normal(6, 1))
	obs := mapped(observed(m, 20_000), "y", func(row int, y float64) float64 { return y + 3*float64(row)/20_000 })
	got, _ := online(m, obs, 5000, dbnkit.Memory(500))
	near(t, "the first mean", values(got)["y mean(y) | s=a"], 3, 0.2)
}

func TestARegimeThatComesLateKeepsItsStart(t *testing.T) {
	obs := mapped(observed(build(dbnkit.Scalar("y").Observe().Follows(gaussian(normal(0, 1)))), 6000), "y", func(row int, y float64) float64 {
		return y + 12*float64(row/3000)
	})
	got, _ := online(twoRegimes(normal(1, 1), normal(10, 1)), obs, 6000, dbnkit.Pseudocount(0))
	near(t, "the early mean", values(got)["y mean(y) | s=a"], 0, 0.1)
	near(t, "the late mean", values(got)["y mean(y) | s=b"], 12, 0.1)
}

func TestALearnerSurvivesBadRows(t *testing.T) {
	m := build(dbnkit.Discrete("y", "u", "v", "w").Observe().Starts(dbnkit.Table(rows{{0.5, 0.5, 0}})).
		Follows(dbnkit.Table(rows{{0.5, 0.5, 0}, {0.5, 0.5, 0}, {0.5, 0.5, 0}}, "y[t-1]")))
	good := strings.Repeat("u\nu\nv\n", 100)
	learner, clean := must(dbnkit.NewLearner(m)), must(dbnkit.NewLearner(m))
	must(learner.Push(csv("y\n" + good)))
	_, err := learner.Push(csv("y\n" + good + "w\n" + good))
	refused(t, err, "row 601", "impossible")
	_, err = learner.Push(csv("y\nx\n"))
	refused(t, err, `"x"`)
	must(clean.Push(csv("y\n" + good)))
	sameNumbers(t, must(learner.Model()), must(clean.Model()), 0)

	must(learner.Push(csv("y\nw\n")))
	_, err = learner.Push(csv("y\n" + good))
	refused(t, err, "step 301", "impossible", "51 rows")
	must(learner.Push(csv("y\n" + good)))
	if err := learner.End(""); err != nil {
		t.Fatal(err)
	}
	near(t, "p(u | v)", values(must(learner.Model()))["y p(u) | y[t-1]=v"], 1, 1e-4)

	refused(t, learner.End("other"), `no sequence "other"`)
	_, err = dbnkit.NewLearner(must(dbnkit.HMM(2, []string{"y"})))
	refused(t, err, `"y" has no states`)
	_, err = dbnkit.NewLearner(poissonHMM(sticky("s", 0.9, 0.8), 2, 9))
	refused(t, err, "named parameter")
	_, err = dbnkit.NewLearner(m, dbnkit.MaxIter(3))
	refused(t, err, "MaxIter")
	_, err = dbnkit.Fit(m, csv("y\nu\n"), dbnkit.Memory(3))
	refused(t, err, "Memory")
	if text := fmt.Sprint((*dbnkit.Learner)(nil)); !strings.Contains(text, "no learner") {
		t.Error(text)
	}
}
