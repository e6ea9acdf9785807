package objective

import (
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/plan"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

func (l *Likelihood) chooseMethod(chosen plan.Choice) {
	switch {
	case chosen.Noisy:
		l.Method = None
	case chosen.Exact && l.findExpectation():
		l.Method = Exact
	default:
		l.Method = Differences
	}
}

// findExpectation looks for an exact E-step whose statistics hold the score.
func (l *Likelihood) findExpectation() bool {
	for _, name := range []string{l.Engine, plan.Auto} {
		chosen, err := plan.Choose(l.jobAt(engine.Fit, l.job.Net), name)
		if err != nil || !chosen.Exact {
			continue
		}
		lacksScore := func(f network.Family) bool { return !hasScore(&f, chosen.Name == "kalman") }
		l.newDifferentiator = func() differentiator { return fisher{l, chosen.Name} }
		return !slices.ContainsFunc(l.job.Net.Families, lacksScore)
	}
	return false
}

func hasScore(f *network.Family, gaussian bool) bool {
	switch d := f.CPD.(type) {
	case *cpd.Gaussian:
		_, err := d.NewEvaluator()
		return err == nil || f.Carried
	case cpd.LawFormula, *cpd.FormulaStates:
		return !gaussian || len(d.(cpd.Parametric).Uses()) == 0
	case cpd.Parametric:
		return len(d.Uses()) == 0
	}
	return true
}

// fisher takes the score from an engine's E-step, by Fisher's identity.
type fisher struct {
	*Likelihood
	engine string
}

func (f fisher) Differentiate(net *network.Network, score *network.Score) (float64, error) {
	opened, err := plan.Open(f.jobAt(engine.Fit, net), f.engine)
	if err != nil {
		return 0, err
	}
	stats, loglik, err := opened.Expect()
	if err == nil {
		score.AddStats(net, stats)
	}
	return loglik, err
}
