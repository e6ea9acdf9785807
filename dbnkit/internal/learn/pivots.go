package learn

import (
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/plan"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// pivotAt makes the search turn each regression about the middle of its data.
func (c *climb) pivotAt(stats network.Stats) {
	c.pivoted = slices.Clone(c.priors)
	for i := range c.pivoted {
		c.pivoted[i].Pivots = stats[i].Moments
	}
}

// pivotAtFiltered is pivotAt without an E-step: a regressor's middle is the average of its filtered means.
func (c *climb) pivotAtFiltered() error {
	stats := c.Net.NewStats()
	regresses := func(i int) bool { return len(stats[i].Moments) > 0 && len(c.Net.Families[i].Continuous) > 0 }
	var hidden []int
	for i, f := range c.Net.Families {
		for _, p := range f.Continuous {
			if regresses(i) && !c.Net.Variables[p.Variable].Input && c.sample.Series[p.Variable].Empty() && !slices.Contains(hidden, p.Variable) {
				hidden = append(hidden, p.Variable)
			}
		}
	}
	values, err := c.filteredMeans(hidden)
	if err != nil {
		return err
	}
	for i, f := range c.Net.Families {
		if !regresses(i) {
			continue
		}
		var centre []float64
		for _, p := range f.Continuous {
			dim := len(c.Net.Variables[p.Variable].Columns)
			for d := range dim {
				mean, _ := columnMoments(values[p.Variable], d, dim)
				centre = append(centre, mean)
			}
		}
		stats[i].Moments = slices.Repeat([]cpd.Moments{{Mean: centre}}, len(stats[i].Moments))
	}
	c.pivotAt(stats)
	return nil
}

// filteredMeans returns the sample's values of each variable, with filtered means for the given nodes.
func (c *climb) filteredMeans(nodes []int) ([][]float64, error) {
	steps, values := c.sample.Steps(), make([][]float64, len(c.Net.Variables))
	for variable := range values {
		values[variable] = c.sample.Series[variable].Values
	}
	if nodes == nil {
		return values, nil
	}
	for _, node := range nodes {
		values[node] = slices.Repeat([]float64{math.NaN()}, steps*len(c.Net.Variables[node].Columns))
	}
	opened, err := plan.Open(c.job(engine.Filter, c.Net, c.sample, c.progress.Quiet()), c.way.engine)
	if err != nil {
		return nil, err
	}
	return values, opened.Filter(&engine.Output{Nodes: nodes, Diagnostic: func(string) []float64 { return make([]float64, steps) },
		Write: func(i, first, end int, rows []float64, stride int) {
			dim := len(c.Net.Variables[nodes[i]].Columns)
			for at := range (end - first) * dim {
				values[nodes[i]][first*dim+at] = rows[at/dim*stride+at%dim*2]
			}
		}})
}
