package dbnkit_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit"
)

// countdown is a context that is cancelled once it has been asked so many times.
type countdown struct {
	context.Context
	left atomic.Int64
}

func cancelAfter(t *testing.T, looks int64) *countdown {
	c := &countdown{Context: t.Context()}
	c.left.Store(looks)
	return c
}

func (c *countdown) Err() error {
	if c.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

// noise returns columns of simulated standard normals, and their names.
func noise(rows, columns int) (dataframe.DataFrame, []string) {
	rng := rand.New(rand.NewPCG(1, 2))
	var all []series.Series
	for i := range columns {
		values := make([]float64, rows)
		for row := range values {
			values[row] = rng.NormFloat64()
		}
		all = append(all, series.New(values, series.Float, fmt.Sprint("y", i)))
	}
	obs := dataframe.New(all...)
	return obs, obs.Names()
}

func TestACancelledFitSaysWhereItsModelIsAndBeginsNoMoreStarts(t *testing.T) {
	obs, columns := noise(300, 1)
	m, _ := dbnkit.GaussianHMM(3, columns)
	fit, err := dbnkit.Fit(m, obs, dbnkit.Restarts(200), dbnkit.Tol(0), dbnkit.Context(cancelAfter(t, 400)))
	if !errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), "the result's Model") {
		t.Fatalf("got %v", err)
	}
	score := dbnkit.Must(dbnkit.Score(fit.Model, obs)).Col("loglik").Float()[0]
	if !(math.Abs(score-fit.Loglik) < 1e-8) {
		t.Errorf("the model scores %v, and the fit says %v", score, fit.Loglik)
	}
	if stop := fit.Restarts.Col("stop").Records()[199]; stop != dbnkit.Cancelled {
		t.Errorf("the last start ended as %q", stop)
	}
}

// Neither start runs an engine, so only its own loops can notice.
func TestALongStartIsCancelled(t *testing.T) {
	wide, columns := noise(2000, 20)
	autoregression, _ := dbnkit.VAR(columns, 12)
	clustered, _ := dbnkit.GaussianHMM(40, columns)
	for name, m := range map[string]*dbnkit.Model{"regression": autoregression, "k-means": clustered} {
		fit, err := dbnkit.Fit(m, wide, dbnkit.Context(cancelAfter(t, 0)))
		if !errors.Is(err, context.Canceled) || fit.Model != nil || strings.Contains(err.Error(), "Model") {
			t.Errorf("%s: got the model %v and %v", name, fit.Model, err)
		}
	}
}

// A call that looks at its context often enough is stopped by one that lasts for so many looks.
func TestLongLoopsLookAtTheirContext(t *testing.T) {
	obs, columns := noise(2000, 20)
	level, _ := dbnkit.LocalLevel("y0", dbnkit.Variances{Level: 1, Noise: 1})
	autoregression, _ := dbnkit.VAR(columns, 12)
	_, regression := dbnkit.Fit(autoregression, obs, dbnkit.Context(cancelAfter(t, 40)))
	_, quantiles := dbnkit.Filter(level, obs, dbnkit.Quantiles(0.1), dbnkit.Context(cancelAfter(t, 1000)))
	_, search := dbnkit.LearnStructure(obs, dbnkit.Context(cancelAfter(t, 130)))
	for name, err := range map[string]error{"regression": regression, "quantiles": quantiles, "structure search": search} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
