package objective

import (
	"cmp"
	"errors"
	"math"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/plan"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// chooseMethod prefers the engine's own differentiator, and then an E-step that holds the score.
func (l *Likelihood) chooseMethod(chosen plan.Choice) {
	l.Approximate = chosen.Smoothable
	l.job.Smoothed = chosen.Smoothable
	if chosen.Noisy && !chosen.Smoothable {
		l.Method = None
		return
	}
	if chosen.Run != nil {
		if own := chosen.Run.NewDifferentiator(); own != nil {
			l.newDifferentiator = chosen.Run.NewDifferentiator
			l.idle = append(l.idle, &workspace{own: own})
		}
	}
	l.scoring = chosen.Scoring && l.job.Net.Differentiable()
	l.Method = Differences
	if l.scoring || l.newDifferentiator != nil {
		l.Method = Exact
	}
}

// differentiate sets the workspace's score, and returns the log-likelihood.
func (l *Likelihood) differentiate(w *workspace, net *network.Network) (loglik float64, err error) {
	if w.own != nil {
		w.score.Reset(net)
		err = task.Guard(func() (err error) {
			loglik, err = w.own.Differentiate(net, &w.score)
			return err
		})
		if !(math.Abs(loglik+w.score.Sum()) <= math.MaxFloat64) {
			err = errNotFinite
		}
		if errors.Is(err, engine.ErrRoughValue) {
			return l.Value(net)
		}
		if err == nil || !l.scoring {
			return loglik, err
		}
	}
	stats, loglik, err := l.expect(net)
	if err == nil {
		w.score.Reset(net)
		w.score.AddStats(net, stats)
	}
	return loglik, err
}

// expect runs the engine's E-step. If an exact one has none for this job, another gives the same.
func (l *Likelihood) expect(net *network.Network) (stats network.Stats, loglik float64, err error) {
	err = task.Guard(func() error {
		chosen, err := plan.Choose(l.jobAt(engine.Fit, net), l.Engine)
		if engine.IsUnsuited(err) && l.scoring {
			var other error
			chosen, other = plan.ChooseIf(l.jobAt(engine.Fit, net), plan.Auto, func(m *engine.Method) bool { return m.Exact && m.Scoring })
			if other == nil {
				err = nil
			}
		}
		if err == nil {
			stats, loglik, err = chosen.Expect()
		}
		return err
	})
	return stats, loglik, cmp.Or(l.job.Task.Err(), err)
}
