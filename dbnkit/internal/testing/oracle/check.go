package oracle

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/driver"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// Output returns an output for every node, and the table that it fills. With
// values, its rows are those of Decode.
func (c Case) Output(values bool) (*engine.Output, Table) {
	t := c.newTable()
	out := &engine.Output{Diagnostic: func(string) []float64 { return make([]float64, c.Data.Steps()) }}
	for node := range t {
		out.Nodes = append(out.Nodes, node)
	}
	out.Write = func(i, first, end int, rows []float64, stride int) {
		v := &c.Net.Variables[out.Nodes[i]]
		width := len(v.States) + 2*len(v.Columns)
		if values {
			width = max(1, len(v.Columns))
		}
		for step := first; step < end; step++ {
			t[out.Nodes[i]][step] = slices.Clone(rows[(step-first)*stride:][:width])
		}
	}
	return out, t
}

// Gap returns the largest difference between two lists, relative to the larger
// of 1 and the wanted number. It is +Inf if their lengths differ or one has a NaN.
func Gap(got, want []float64) float64 {
	if len(got) != len(want) || floats.HasNaN(got) || floats.HasNaN(want) {
		return math.Inf(1)
	}
	gap := 0.0
	for i, x := range want {
		if got[i] != x {
			gap = max(gap, math.Abs(got[i]-x)/max(1, min(math.Abs(x), math.MaxFloat64)))
		}
	}
	return gap
}

// Flat returns all the table's numbers.
func (t Table) Flat() []float64 { return slices.Concat(slices.Concat(t...)...) }

// Flatten returns the counts and raw moments of statistics.
func Flatten(stats network.Stats) []float64 {
	var list []float64
	for _, s := range stats {
		list = append(list, s.Counts...)
		for _, m := range s.Moments {
			list = append(append(list, m.Weight), m.Scatter...)
			for _, mean := range m.Mean {
				list = append(list, m.Weight*mean)
			}
		}
	}
	return list
}

// Check opens an engine for each verb, or for all five if none is given, and
// returns the first failure or answer that is further than tolerance from enumeration.
func (c Case) Check(open func(*engine.Job) (driver.Runner, error), tolerance float64, verbs ...engine.Verb) error {
	if verbs == nil {
		verbs = []engine.Verb{engine.Score, engine.Filter, engine.Smooth, engine.Decode, engine.Fit}
	}
	for _, verb := range verbs {
		e, err := open(c.Job(verb))
		if err != nil {
			return fmt.Errorf("%s: %w", verb, err)
		}
		got, want, err := c.answers(e, verb)
		if err != nil {
			return fmt.Errorf("%s: %w", verb, err)
		}
		if gap := Gap(got, want); !(gap <= tolerance) {
			return fmt.Errorf("%s is off by %.3g:\n got %.6g\nwant %.6g", verb, gap, got, want)
		}
	}
	return nil
}

// Run calls a verb for its error alone.
func (c Case) Run(e driver.Runner, verb engine.Verb) (err error) {
	switch out, _ := c.Output(verb == engine.Decode); verb {
	case engine.Filter:
		err = e.Filter(out)
	case engine.Smooth:
		err = e.Smooth(out)
	case engine.Decode:
		_, err = e.Decode(out)
	case engine.Fit:
		_, _, err = e.Expect()
	default:
		_, err = e.Score()
	}
	return err
}

func (c Case) answers(e driver.Runner, verb engine.Verb) (got, want []float64, err error) {
	out, table := c.Output(verb == engine.Decode)
	switch verb {
	case engine.Filter:
		marginals, _ := c.Filter()
		err = e.Filter(out)
		return table.Flat(), marginals.Flat(), err
	case engine.Smooth:
		err = e.Smooth(out)
		return table.Flat(), c.Smooth().Flat(), err
	case engine.Decode:
		if got, err = e.Decode(out); err != nil {
			return nil, nil, err
		}
		best, given := c.Decode(table)
		return append(got, given...), append(best, best...), nil
	case engine.Fit:
		stats, loglik, err := e.Expect()
		for i := range stats {
			if f := &c.Net.Families[i]; f.Carried {
				stats[i] = f.CPD.NewStats() // learning never reads these
			}
		}
		return append(Flatten(stats), loglik), append(Flatten(c.Expect()), floats.Sum(c.Score())), err
	}
	got, err = e.Score()
	return got, c.Score(), err
}

// Posterior returns the probability of each path of a case of one sequence, by its Key.
func (c Case) Posterior() map[string]float64 {
	probs, loglik := map[string]float64{}, c.Score()[0]
	c.Each(func(w World, logProb float64) { probs[c.Key(w.State)] = math.Exp(logProb - loglik) })
	return probs
}

// Key names a path by the states of the discrete nodes, by step and then by node.
func (c Case) Key(state func(node, step int) int) string {
	var states []byte
	for step := range c.Data.Steps() {
		for node, v := range c.Net.Nodes() {
			if v.Discrete() {
				states = append(states, byte(state(node, step)))
			}
		}
	}
	return string(states)
}

// CheckDraws returns an error if a sampler draws a path too often for its probability, or too seldom.
func (c Case) CheckDraws(sampler driver.Runner, draws int, want map[string]float64) error {
	outs := make([]*engine.Output, draws)
	tables := make([]Table, draws)
	got := map[string]float64{}
	for i := range outs {
		outs[i], tables[i] = c.Output(true)
	}
	if err := sampler.SamplePaths(outs); err != nil {
		return err
	}
	n := float64(draws)
	for _, table := range tables {
		got[c.Key(func(node, step int) int { return int(table[node][step][0]) })] += 1 / n
	}
	for path, share := range got {
		if p := want[path]; p == 0 || math.Abs(share-p) > 4.5*math.Sqrt(max(0, p*(1-p))/n)+2/n {
			return fmt.Errorf("a path of probability %v was drawn %v of the time", p, share)
		}
	}
	return nil
}
