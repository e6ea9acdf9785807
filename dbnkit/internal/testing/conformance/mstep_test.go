package conformance

import (
	"math"
	"testing"

	infer "github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/learn/objective"
	"github.com/dbnkit/dbn/dbnkit/internal/net/free"
)

// EM on the named parameters alone must never lose, and must end where their gradient is 0.
func TestNamedParametersHaveAnMStep(t *testing.T) {
	for _, trial := range [][2]string{{"laws", "chain"}, {"laws", "interface"}, {"movement", "auto"}, {"causes", "auto"}} {
		t.Run(trial[0]+"/"+trial[1], func(t *testing.T) {
			c := simulatedCase(compiled(trial[0]), 0, 100, 150)
			net := c.Net
			if trial[0] == "laws" {
				c.Data.Series[must(net.Find("y7"))].Values = nil // the ends of a uniform distribution are no smooth maximum
				c.Data.Series[must(net.Find("y7"))].Complete = false
			}
			likelihood := must(objective.New(*c.Job(infer.Score), trial[1]))
			for before, iteration := math.Inf(-1), 0; iteration < 300; iteration++ {
				e := must(likelihood.Expect(net))
				now := e.Loglik + net.LogPrior()
				if now < before-1e-9 {
					t.Fatalf("iteration %d falls from %v to %v", iteration, before, now)
				}
				if now < before+1e-10 {
					break
				}
				before = now
				net = must(net.WithParams(e.Params))
			}
			space := free.Named(net)
			gradient := make([]float64, len(space.Start))
			must(likelihood.AddGradient(gradient, space, space.Start, net))
			space.LogPrior(space.Start, gradient, net)
			for k, derivative := range gradient {
				if math.Abs(derivative) > 1e-3 {
					t.Errorf("EM ends where the derivative by %q is %v", net.Params[space.Named[k]].Name, derivative)
				}
			}
		})
	}
}
