package conformance

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit/internal/testing/tables"
)

const (
	manyParticles = 8000
	// approximation is several Monte Carlo errors at manyParticles, and far less than a wrong row or weight costs.
	approximation = 0.15
)

// beliefs drops the diagnostics that some engines add to a result.
func beliefs(df dataframe.DataFrame) dataframe.DataFrame {
	return df.Select(slices.DeleteFunc(df.Names(), func(name string) bool {
		return !strings.ContainsAny(name, "=.") && !slices.Contains([]string{"sequence", "t", "loglik"}, name)
	}))
}

// resolved sets to 0 each mean whose sd is infinite, since it is arbitrary.
func resolved(df dataframe.DataFrame) dataframe.DataFrame {
	for _, name := range df.Names() {
		stem, isSD := strings.CutSuffix(name, ".sd")
		if !isSD {
			continue
		}
		means := df.Col(stem + ".mean").Float()
		for row, sd := range df.Col(name).Float() {
			if math.IsInf(sd, 1) {
				means[row] = 0
			}
		}
		df = df.Mutate(series.New(means, series.Float, stem+".mean"))
	}
	return df
}

// smoothingTolerance is rounding, unless the smoother draws or iterates beyond its filter.
func (c trial) smoothingTolerance() float64 {
	if c.engine.takesParticles || c.engine.takesSweeps {
		return approximation
	}
	return rounding
}

func TestAnomaliesSumToScore(t *testing.T) {
	eachTrial(t, append(longZoo(), zoo...), []string{"Score"}, func(c trial) error {
		if !c.serves("Filter") {
			return nil
		}
		anomalies := c.result("Anomalies")
		scores := c.result("Score").Col("loglik").Float()
		for i, rows := range rowsBySequence(anomalies) {
			sum := anomalies.Subset(rows).Col("loglik").Sum()
			if !tables.Near(sum, scores[i], rounding) {
				return fmt.Errorf("sequence %d: the rows sum to %v, and Score is %v", i+1, sum, scores[i])
			}
		}
		return nil
	})
}

func TestLastSmoothedRowIsFiltered(t *testing.T) {
	eachTrial(t, append(longZoo(), zoo...), []string{"Smooth"}, func(c trial) error {
		if !c.serves("Filter") || c.engine.takesParticles && strings.HasSuffix(c.name, "-long") {
			return nil
		}
		c.particles = manyParticles
		return match(beliefs(lastRows(c.result("Smooth"), 1)), beliefs(lastRows(c.result("Filter"), 1)), c.smoothingTolerance())
	})
}

func TestInterleavingChangesNothing(t *testing.T) {
	eachTrial(t, zoo, []string{"Filter", "Smooth", "Decode"}, func(c trial) error {
		want := interleaved(c.result(c.verb))
		c.obs = interleaved(c.obs)
		return match(c.result(c.verb), want, 0)
	})
}

func TestSequencesAreIndependent(t *testing.T) {
	eachTrial(t, zoo, []string{"Filter", "Smooth", "Decode", "Predict", "Score"}, func(c trial) error {
		if c.engine.takesParticles || c.random() {
			return nil
		}
		together := c.result(c.verb)
		for i, rows := range rowsBySequence(c.obs) {
			alone := c
			alone.obs = c.obs.Subset(rows)
			want := together.Subset(rowsBySequence(together)[i]).Drop("t")
			if c.verb == "Score" {
				want = together.Subset(i)
			}
			err := match(alone.result(c.verb), want, rounding)
			if err != nil {
				return fmt.Errorf("sequence %d alone: %w", i+1, err)
			}
		}
		return nil
	})
}

// The reference is the first engine that serves, which is exact if any is.
func TestEnginesAgree(t *testing.T) {
	eachTrial(t, zoo, []string{"Filter", "Smooth", "Predict", "Score"}, func(c trial) error {
		c.particles = manyParticles
		reference := c
		reference.engine = c.serving(c.verb)[0]
		if c.engine == reference.engine {
			return nil
		}
		tolerance := approximation
		if c.engine.exact {
			tolerance = rounding
		}
		return about("against "+reference.engine.name, match(resolved(c.result(c.verb)), resolved(beliefs(reference.result(c.verb))), tolerance))
	})
}

func TestExactEnginesTakeTheSameEMStep(t *testing.T) {
	eachTrial(t, zoo, []string{"Fit"}, func(c trial) error {
		if !c.engine.exact {
			return nil
		}
		reference := newTrial(c.specimen, c.serving("Fit")[0], "Fit")
		return match(c.result("Fit"), reference.result("Fit"), rounding)
	})
}
