package dbnkit

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
)

// coupledRing returns so many binary chains, each driven by the next, and simulated readings of them.
func coupledRing(t *testing.T, chains, steps int) (*Model, dataframe.DataFrame) {
	var parts []Part
	var sensors []string
	for i := range chains {
		name := "x" + strconv.Itoa(i)
		sensors = append(sensors, "y"+name)
		parts = append(parts,
			Discrete(name, "a", "b").Starts(Table([][]float64{{0.5, 0.5}})).
				Follows(Table([][]float64{{0.9, 0.1}, {0.6, 0.4}, {0.4, 0.6}, {0.1, 0.9}}, name+"[t-1]", fmt.Sprintf("x%d[t-1]", (i+1)%chains))),
			Discrete(sensors[i], "a", "b").Observe().Follows(Table([][]float64{{0.8, 0.2}, {0.3, 0.7}}, name)))
	}
	m := newTestModel(t, parts...)
	return m, Must(Simulate(m, steps, Nodes(sensors...)))
}

func expectError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want it to say %s", err, part)
		}
	}
}

func TestWhatIsTooLargeIsRefusedWithItsAlternatives(t *testing.T) {
	m, obs := coupledRing(t, 50, 100)
	_, err := Smooth(m, obs)
	expectError(t, err, "1.13e+15 joint states", `"bk"`)
	plan, err := Explain(m, obs)
	if err != nil || plan.Engine != "" || plan.Bytes < 1e15 || !strings.HasPrefix(plan.String(), "refused: ") {
		t.Errorf("got %v, %v", plan, err)
	}
	if plan, err = Explain(m, obs, Engine("bk")); err != nil || plan.Engine != "bk" || plan.Exact {
		t.Errorf("got %v, %v", plan, err)
	}

	m, obs = coupledRing(t, 2, 30)
	_, err = Smooth(m, obs, Engine("direct"))
	expectError(t, err, "the limit is 67108864", `"interface" (exact)`)
	soft := obs.Drop("yx0").Mutate(series.New(slices.Repeat([]float64{0.3}, 30), series.Float, "yx0=a")).
		Mutate(series.New(slices.Repeat([]float64{0.7}, 30), series.Float, "yx0=b"))
	_, err = Smooth(m, soft, Soft("jeffrey"))
	expectError(t, err, "30 soft cells", "as likelihoods")
	_, err = Decode(m, soft, Soft("jeffrey"))
	expectError(t, err, "JointPosterior")
}

func TestExplainFollowsTheDataAndTheVerb(t *testing.T) {
	lines := []Normal{{Mean: []float64{0}, Weights: [][]float64{{0.5}}, Var: []float64{1}}, {Mean: []float64{2}, Weights: [][]float64{{-0.5}}, Var: []float64{1}}}
	m := newTestModel(t,
		Discrete("regime", "a", "b").Starts(Table([][]float64{{0.5, 0.5}})).Follows(Table([][]float64{{0.9, 0.1}, {0.2, 0.8}}, "regime[t-1]")),
		Scalar("y").Observe().Starts(Gaussian([]Normal{{Mean: []float64{0}, Var: []float64{1}}})).Follows(Gaussian(lines, "regime", "y[t-1]")))
	whole, gapped := csvFrame("y\n1\n2\n0\n"), csvFrame("y\n1\nNA\n0\n")
	for _, test := range []struct {
		obs   dataframe.DataFrame
		verb  string
		exact bool
	}{{whole, "Smooth", true}, {whole, "Fit", true}, {whole, "Predict", false}, {gapped, "Smooth", false}} {
		plan, err := Explain(m, test.obs, For(test.verb))
		if err != nil || plan.Engine == "" || plan.Exact != test.exact || plan.Engines.Nrow() < 4 {
			t.Errorf("%s: got %v, %v", test.verb, plan, err)
		}
	}
	if _, err := Smooth(m, gapped, Lag(1)); err != nil {
		t.Error(err)
	}
	_, err := Explain(m, whole, Engine("nonesuch"))
	expectError(t, err, "unknown engine")
}

func TestExplainTakesABlankModelOnlyForFit(t *testing.T) {
	m, err := HMM(2, []string{"y"})
	Check(err)
	obs := csvFrame("y\nu\nv\n")
	if plan, err := Explain(m, obs, For("Fit")); err != nil || plan.Engine != "chain" {
		t.Errorf("got %v, %v", plan, err)
	}
	_, err = Explain(m, obs)
	expectError(t, err, "no parameters yet", `For("Fit")`)
}
