package dbnkit

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"
)

// staticTree returns a binary tree of static nodes, each with a reading at every step.
func staticTree(t *testing.T, size int) *Model {
	noisy := [][]float64{{0.8, 0.2}, {0.3, 0.7}}
	var parts []Part
	for i := range size {
		name, follows := fmt.Sprint("s", i), Table([][]float64{{0.4, 0.6}})
		if i > 0 {
			follows = Table(noisy, fmt.Sprint("s", (i-1)/2))
		}
		parts = append(parts, Discrete(name, "a", "b").Once().Follows(follows), Discrete(fmt.Sprint("y", i), "a", "b").Observe().Follows(Table(noisy, name)))
	}
	return newTestModel(t, parts...)
}

func TestManyStaticNodesAreEliminatedLikeAnyOthers(t *testing.T) {
	const size = 60
	m, noisy := staticTree(t, size), [2][2]float64{{0.8, 0.2}, {0.3, 0.7}}
	for _, steps := range []int{1, 25} {
		var readings []string
		for i := range size {
			readings = append(readings, fmt.Sprint("y", i))
		}
		obs := Must(Simulate(m, steps, Nodes(readings...)))
		// Pearl's messages, from the leaves up.
		below := slices.Repeat([][2]float64{{1, 1}}, size)
		for i := size - 1; i >= 0; i-- {
			for _, label := range obs.Col(readings[i]).Records() {
				below[i][0] *= noisy[0][label[0]-'a']
				below[i][1] *= noisy[1][label[0]-'a']
			}
			for state := 0; i > 0 && state < 2; state++ {
				below[(i-1)/2][state] *= noisy[state][0]*below[i][0] + noisy[state][1]*below[i][1]
			}
			if i > 0 { // only ratios matter
				parent := &below[(i-1)/2]
				*parent = [2]float64{parent[0] / parent[1], 1}
			}
		}
		want := 0.4 * below[0][0] / (0.4*below[0][0] + 0.6*below[0][1])
		for name, got := range map[string]dataframe.DataFrame{"Smooth": Must(Smooth(m, obs)), "Filter": Must(Filter(m, obs))} {
			if p := got.Col("s0=a").Float()[steps-1]; math.Abs(p/want-1) > 1e-9 {
				t.Errorf("%s of %d steps gives %v, want %v", name, steps, p, want)
			}
		}
		Must(Decode(m, obs))
		Must(SamplePaths(m, obs, 3))
	}
}

func TestStationarySolvesItsEquation(t *testing.T) {
	normal := func(mean, sd string) CPD { return Formula("normal", Args{"mean": mean, "sd": sd}) }
	for name, c := range map[string]struct {
		parts    []Part
		mean, sd float64
	}{
		"slow decay": {[]Part{Scalar("x").Starts(normal("5", "1")).Follows(normal("1e-7 + 0.9999999*x[t-1]", "1"))}, 1, 1 / math.Sqrt(1e-7*1.9999999)},
		"diffuse":    {[]Part{Scalar("x").Starts(Diffuse()).Follows(normal("1 + 0.6*x[t-1]", "0.8"))}, 2.5, 1},
		"order 2":    {[]Part{Scalar("x").Starts(normal("0", "1")).Follows(normal("0.5*x[t-1] + 0.3*x[t-2]", "1"))}, 0, math.Sqrt(0.7 / 1.3 / (0.49 - 0.25))},
		"static level": {[]Part{Scalar("level").Once().Follows(normal("3", "2")),
			Scalar("x").Starts(normal("0", "1")).Follows(normal("0.4*level + 0.6*x[t-1]", "0.8"))}, 3, math.Sqrt(5)},
	} {
		got := Must(Stationary(newTestModel(t, c.parts...)))
		if mean, sd := got.Col("x.mean").Float()[0], got.Col("x.sd").Float()[0]; math.Abs(mean-c.mean) > 1e-7 || math.Abs(sd/c.sd-1) > 1e-7 {
			t.Errorf("%s: %v ± %v, want %v ± %v", name, mean, sd, c.mean, c.sd)
		}
	}
	if _, err := Stationary(newTestModel(t, Scalar("x").Starts(normal("1", "1")).Follows(normal("-x[t-1]", "0")))); err == nil {
		t.Error("a cycle has no stationary distribution")
	}
}

func TestAHugeGapIsRefusedByItsRow(t *testing.T) {
	m, err := LocalLevel("y", Variances{Level: 1, Noise: 1})
	Check(err)
	obs := dataframe.LoadRecords([][]string{{"t", "y"}, {"1", "0"}, {"2", "1"}, {"1000000000", "2"}})
	_, filtering := Filter(m, obs, Gaps("fill"))
	_, explaining := Explain(m, obs, Gaps("fill"))
	stream, err := NewStream(m, Gaps("fill"))
	Check(err)
	for _, err := range []error{filtering, explaining, stream.Absorb(obs)} {
		if err == nil || !strings.Contains(err.Error(), "row 3") || !strings.Contains(err.Error(), "gap") {
			t.Errorf("the error is %v", err)
		}
	}
}
