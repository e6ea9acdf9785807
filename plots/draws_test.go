package plots

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/gonum/stat/distuv"
	"gonum.org/v1/plot"
)

func simulatedDraws(names ...string) dataframe.DataFrame {
	const n = 200
	rng := rand.New(rand.NewPCG(1, 2))
	chains, divergent := make([]int, n), make([]int, n)
	for row := range chains {
		chains[row] = 1 + 2*row/n
	}
	divergent[7], divergent[150] = 1, 1
	frame := dataframe.New(ints("chain", chains...), ints("divergent", divergent...))
	for _, name := range names {
		values := make([]float64, n)
		for row := range values {
			values[row] = rng.NormFloat64()
		}
		frame = frame.Mutate(floats(name, values...))
	}
	return frame
}

func TestPlotsOfDraws(t *testing.T) {
	frame := simulatedDraws("<a>", "y var(y) | s=1").Mutate(floats("stuck", make([]float64, 200)...))
	for name, c := range map[string]struct {
		draw func(dataframe.DataFrame, ...Option) (*plot.Plot, error)
		want []string
	}{
		"Chains":    {Chains, []string{"chain 2", "2 divergent", "draw"}},
		"Densities": {Densities, []string{"chain 2", "central 95%"}},
		"Pairs":     {Pairs, []string{"2 divergent"}},
	} {
		found := words(t, outcome(c.draw(frame)).ok(t))
		for _, want := range append(c.want, "<a>", "y var(y)", "s=1", "stuck") {
			if !slices.Contains(found, want) {
				t.Errorf("%s lacks %q among %q", name, want, found)
			}
		}
		if found := words(t, outcome(c.draw(frame, Columns("<a>"))).ok(t)); slices.Contains(found, "stuck") {
			t.Errorf("%s draws a column that was not chosen", name)
		}
		for want, bad := range map[string]dataframe.DataFrame{
			`no column "chain"`: frame.Drop("chain"),
			"no parameter":      simulatedDraws(),
			"row 1":             frame.Mutate(floats("stuck", slices.Repeat([]float64{math.Inf(1)}, 200)...)),
		} {
			if _, err := c.draw(bad); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: want %q, got %v", name, want, err)
			}
		}
	}
	if p := outcome(Pairs(simulatedDraws(strings.Fields("a b c d e f g")...))).ok(t); !strings.Contains(p.Title.Text, "5 of 7") {
		t.Errorf("the title is %q", p.Title.Text)
	}
}

func TestADensityKeepsItsHeightAtABound(t *testing.T) {
	law := distuv.Exponential{Rate: 1}
	values, x := make([]float64, 4000), make([]float64, 200)
	for i := range values {
		values[i] = law.Quantile((float64(i) + 0.5) / 4000)
	}
	for i := range x {
		x[i] = float64(i) / 40
	}
	for i, height := range kernelDensity(values, x, bandwidth(values)) {
		if math.Abs(height-law.Prob(x[i])) > 0.1*law.Prob(x[i]) {
			t.Fatalf("the density at %v is %v, want %v", x[i], height, law.Prob(x[i]))
		}
	}
}
