package conformance

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/gonum/stat"

	"github.com/dbnkit/dbn/dbnkit"
)

// twinsDiffer checks that no two sequences of a result are the same but for their ids.
func twinsDiffer(df dataframe.DataFrame) error {
	sequences := rowsBySequence(df)
	df = df.Drop("sequence")
	for i, rows := range sequences {
		for j, earlier := range sequences[:i] {
			if match(df.Subset(rows), df.Subset(earlier), 0) == nil {
				return fmt.Errorf("sequences %d and %d got the same random numbers", j+1, i+1)
			}
		}
	}
	return nil
}

// triplets returns the zoo with three equal sequences for each model.
func triplets(length int) []specimen {
	var specimens []specimen
	for _, s := range zoo {
		specimens = append(specimens, s.tiled(length, length, length))
	}
	return specimens
}

func TestEqualSequencesGetDifferentRandomNumbers(t *testing.T) {
	eachTrial(t, triplets(30), []string{"Filter", "Smooth", "Score"}, func(c trial) error {
		c.particles /= 4 // fewer than the discrete histories, so that a mixture of Kalman filters must draw
		if c.engine.exact || !c.random() {
			return nil
		}
		return twinsDiffer(c.result(c.verb))
	})
	eachTrial(t, triplets(5), []string{"SamplePaths"}, func(c trial) error {
		return twinsDiffer(c.result(c.verb))
	})
}

func TestSimulatedSequencesDiffer(t *testing.T) {
	const steps = 40
	for _, s := range zoo {
		if s.name == "diffuse" { // nothing can be drawn from its start
			continue
		}
		check(t, s.name, func() error {
			simulate := func(seed int) dataframe.DataFrame {
				return must(dbnkit.Simulate(s.model, steps, append(s.future(steps), dbnkit.Sequences(5), dbnkit.Seed(seed))...))
			}
			if match(simulate(1), simulate(2), 0) == nil {
				return errors.New("the seed changes nothing")
			}
			return errors.Join(twinsDiffer(simulate(1)), sameOnAnyCores(func() dataframe.DataFrame { return simulate(1) }))
		})
	}
}

// A particle estimate of the likelihood is unbiased (Del Moral 2004). So is the
// product over sequences, but only if their random numbers are independent.
func TestLikelihoodOfSeveralSequencesIsUnbiased(t *testing.T) {
	const seeds = 1000
	s := named("coupled").tiled(15, 15, 15)
	exact := must(dbnkit.Score(s.model, s.obs)).Col("loglik").Sum()
	check(t, "rbpf", func() error {
		ratios := make([]float64, seeds)
		for seed := range ratios {
			scores := must(dbnkit.Score(s.model, s.obs, dbnkit.Engine("rbpf"), dbnkit.Particles(6), dbnkit.Seed(seed)))
			ratios[seed] = math.Exp(scores.Col("loglik").Sum() - exact)
		}
		mean, sd := stat.MeanStdDev(ratios, nil)
		standardError := stat.StdErr(sd, seeds)
		if !(math.Abs(mean-1) < 4*standardError) {
			return fmt.Errorf("the estimate is %.4f ± %.4f times the likelihood", mean, standardError)
		}
		return nil
	})
}

func sameOnAnyCores(run func() dataframe.DataFrame) error {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	want := run()
	runtime.GOMAXPROCS(3)
	return about("on three cores", match(run(), want, 0))
}

func TestOneAnswerOnAnyNumberOfCores(t *testing.T) {
	law := func(c trial) error {
		return sameOnAnyCores(func() dataframe.DataFrame { return c.result(c.verb) })
	}
	eachTrial(t, zoo, verbs, law)
	eachTrial(t, longZoo(), []string{"Smooth", "Score", "SamplePaths", "Fit"}, law)
}
