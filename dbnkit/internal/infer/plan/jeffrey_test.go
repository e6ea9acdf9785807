package plan

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
	"github.com/dbnkit/dbn/dbnkit/internal/testing/oracle"
)

// eachHardening visits each way to make the soft cells hard, with its stated probability.
func eachHardening(c oracle.Case, weight float64, visit func(hard oracle.Case, weight float64)) {
	for node, v := range c.Net.Nodes() {
		soft, n := c.Data.Series[node].Soft, len(v.States)
		if at := slices.IndexFunc(soft, func(p float64) bool { return !math.IsNaN(p) }); at >= 0 {
			for state, p := range soft[at : at+n] {
				hard := c.Steps(0, c.Data.Steps())
				hard.Data.Series[node].States[at/n] = int32(state)
				simd.Fill(hard.Data.Series[node].Soft[at:at+n], math.NaN())
				eachHardening(hard, weight*p/floats.Sum(soft[at:at+n]), visit)
			}
			return
		}
	}
	visit(c, weight)
}

// raw turns each sd into a second moment, so that tables can be averaged.
func raw(c oracle.Case, table oracle.Table) []float64 {
	for node, rows := range table {
		for _, row := range rows {
			if !c.Net.Variables[node].Discrete() {
				row[1] = row[0]*row[0] + row[1]*row[1]
			}
		}
	}
	return table.Flat()
}

func TestJeffreyAveragesTheHardAnswers(t *testing.T) {
	tried := 0
	for seed := 0; tried < 40; seed++ {
		c := oracle.Random(seed, oracle.Shape{Positive: true, Paths: 60})
		c = c.Steps(0, c.Data.Bounds[1])
		var want []float64
		paths, ways := map[string]float64{}, 0
		eachHardening(c, 1, func(hard oracle.Case, weight float64) {
			filtered, logliks := hard.Filter()
			own := slices.Concat(raw(c, filtered), logliks, raw(c, hard.Smooth()), hard.Score())
			if ways++; want == nil {
				want = make([]float64, len(own))
			}
			floats.AddScaled(want, weight, own)
			for key, p := range hard.Posterior() {
				paths[key] += weight * p
			}
		})
		if ways == 1 {
			continue
		}
		tried++
		job := func(verb engine.Verb) *engine.Job {
			j := c.Job(verb)
			j.Jeffrey = true
			return j
		}
		for _, name := range []string{Auto, "direct"} {
			filter, filtered := c.Output(false)
			smooth, smoothed := c.Output(false)
			filter.Logliks = make([]float64, c.Data.Steps())
			if err := errors.Join(must(Open(job(engine.Filter), name)).Filter(filter), must(Open(job(engine.Smooth), name)).Smooth(smooth)); err != nil {
				t.Fatal(seed, err)
			}
			got := slices.Concat(raw(c, filtered), filter.Logliks, raw(c, smoothed), must(must(Open(job(engine.Score), name)).Score()))
			if gap := oracle.Gap(got, want); gap > 1e-10 {
				t.Errorf("seed %d, %s: off by %.3g", seed, name, gap)
			}
		}
		stats := c.Net.NewStats()
		eachHardening(c, 1, func(hard oracle.Case, weight float64) {
			for i, s := range hard.Expect() {
				stats[i].Merge(s.Scaled(weight))
			}
		})
		if got, _, err := must(Open(job(engine.Fit), Auto)).Expect(); err != nil || oracle.Gap(oracle.Flatten(got), oracle.Flatten(stats)) > 1e-10 {
			t.Errorf("seed %d: the statistics differ: %v", seed, err)
		}
		if got := listed(t, job(engine.List)); !samePaths(got, paths) {
			t.Errorf("seed %d: listed %v, want %v", seed, got, paths)
		}
		if tried%8 == 0 {
			if err := c.CheckDraws(must(Open(job(engine.Sample), Auto)), 300, paths); err != nil {
				t.Error(seed, err)
			}
		}
	}
}
