package grid_test

import (
	"math"
	"testing"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit"
)

// Posterior reports the rough likelihood of each draw.
func TestTheRoughLikelihoodIsClose(t *testing.T) {
	s := dbnkit.Parameter("s", 0.1).Between(0.05, 0.2)
	volatility := build(s, state(normal("0", "0.7"), normal("0.99*x[t-1]", "s")), sensor(normal("0", "exp(x/2)")))
	level := build(s, state(normal("0", "1"), normal("x[t-1] + 0.05", "s")), sensor(normal("x", "0.5")))
	counts := build(s, state(normal("0", "0.7"), normal("0.99*x[t-1]", "s")), sensor(law("poisson", "rate", "exp(x)")))
	shocked := func(m *dbnkit.Model, by float64) dataframe.DataFrame {
		y := simulated(m, 600).Col("y").Float()
		y[200], y[450] = y[200]+by, y[450]+by
		return readings(y...)
	}
	for name, c := range map[string]struct {
		model *dbnkit.Model
		shock float64
	}{"volatility": {volatility, 0}, "crash": {volatility, 25}, "level": {level, 0}, "glitch": {level, 9}, "counts": {counts, 12}} {
		obs := shocked(c.model, c.shock)
		draws := must(dbnkit.Posterior(c.model, obs, byGrid, dbnkit.Chains(1), dbnkit.Warmup(1), dbnkit.Draws(10))).Draws
		for _, row := range []int{0, 9} {
			at := must(c.model.With(dbnkit.Parameter("s", draws.Col("s").Float()[row])))
			if got, want := draws.Col("loglik").Float()[row], dbnkit.Must(dbnkit.Score(at, obs)).Col("loglik").Float()[0]; !(math.Abs(got-want) < 0.01) {
				t.Errorf("%s: %v, want %v", name, got, want)
			}
		}
	}
}
