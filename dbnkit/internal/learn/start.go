package learn

import (
	"errors"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/model"
	"github.com/dbnkit/dbn/dbnkit/internal/simd"
	"github.com/dbnkit/dbn/dbnkit/internal/task"
)

// starter gives blank families their values by one M-step on guessed data.
type starter struct {
	net   *model.Network
	rough *evidence.Data
	rng   *rand.Rand
}

func start(net *model.Network, data *evidence.Data, priors []cpd.Prior, seed uint64) (*model.Network, error) {
	if net.FirstBlank() == nil {
		return net, nil
	}
	s := starter{net: net, rng: task.Random(seed, 0)}
	s.rough = guess(net, data, s.rng)
	distributions := make([]cpd.CPD, len(net.Families))
	for i := range net.Families {
		f := &net.Families[i]
		if distributions[i] = f.CPD; f.Blank == nil {
			continue
		}
		stats, err := s.stats(i)
		if err == nil {
			distributions[i], _, err = f.CPD.Update(stats, priors[i])
		}
		if err != nil {
			return nil, net.Blame(f, err)
		}
	}
	return net.With(distributions), nil
}

// examples lists the steps where a family applies and all its members are known, and their cases.
func (s *starter) examples(family int) (steps, cases []int) {
	f := &s.net.Families[family]
	own, dim := &s.rough.Series[f.Node], len(f.Shape.Columns)
	if own.Empty() || slices.ContainsFunc(f.Parents, func(p model.Parent) bool { return s.rough.Series[p.Variable].Empty() }) {
		return nil, nil
	}
	var x []float64
	s.rough.Runs(s.net, f.Node, 0, s.rough.Steps(), func(serving, first, end int) {
		for step := first; serving == family && step < end; step++ {
			c := s.rough.Case(s.net, f, step)
			x = s.rough.Regressors(x[:0], s.net, f, step)
			if c >= 0 && !floats.HasNaN(x) && (dim > 0 && !floats.HasNaN(own.Values[step*dim:][:dim]) || dim == 0 && own.States[step] >= 0) {
				steps, cases = append(steps, step), append(cases, c)
			}
		}
	})
	return steps, cases
}

func (s *starter) stats(family int) (cpd.Stats, error) {
	f := &s.net.Families[family]
	stats := f.CPD.NewStats()
	steps, cases := s.examples(family)
	if table, ok := f.CPD.(*cpd.Table); ok {
		s.countLoosely(stats.Counts, table, s.rough.Series[f.Node].States, steps, cases)
		return stats, nil
	}
	if len(steps) == 0 {
		if s.net.Variables[f.Node].Observed && family == s.net.FamilyAt(f.Node, s.net.MaxLag) {
			return stats, errors.New("the data has no values to start it from")
		}
		return stats, nil
	}
	switch d := f.CPD.(type) {
	case *cpd.Gaussian:
		return stats, s.addExamples(stats, d, f, steps, cases, func(int) float64 { return 1 })
	case *cpd.Mixture:
		components := s.splitCases(f, steps, cases, len(d.Layers))
		for k, layer := range d.Layers {
			share := func(i int) float64 {
				if int(components[i]) == k {
					return 1
				}
				return 0.01 / float64(len(d.Layers))
			}
			if err := s.addExamples(d.LayerStats(stats, k), layer, f, steps, cases, share); err != nil {
				return stats, err
			}
		}
	}
	return stats, nil
}

// countLoosely counts the examples, then spreads random weight over each row:
// guesses are only guesses, and equal rows would stay equal under EM.
func (s *starter) countLoosely(counts []float64, table *cpd.Table, states []int32, steps, cases []int) {
	for i, step := range steps {
		counts[table.Entry(cases[i], states[step])]++
	}
	for row := range slices.Chunk(counts, len(table.States)) {
		spread := (1 + floats.Sum(row)/4) / float64(len(row))
		for i := range row {
			row[i] += spread * (0.5 + s.rng.Float64())
		}
	}
}

// splitCases clusters the examples of each case into components.
func (s *starter) splitCases(f *model.Family, steps, cases []int, k int) []int32 {
	all, components := features(s.net, s.rough, []int{f.Node}).take(steps), make([]int32, len(steps))
	members := make([][]int, f.Shape.Cases)
	for i, c := range cases {
		members[c] = append(members[c], i)
	}
	for _, examples := range members {
		if len(examples) == 0 {
			continue
		}
		for j, component := range cluster(all.take(examples), k, nil, s.rng) {
			components[examples[j]] = component
		}
	}
	return components
}

// addExamples gives each example to its case. Every case also gets a tenth of a
// row like the whole data, so one with few examples starts broad.
func (s *starter) addExamples(stats cpd.Stats, g *cpd.Gaussian, f *model.Family, steps, cases []int, share func(example int) float64) error {
	const piece = 256
	evaluator, err := g.NewEvaluator()
	if err != nil {
		return err
	}
	stride, dim := simd.Pad(g.Cases), len(g.Columns)
	weights, batch := make([]float64, piece*stride), cpd.Batch{Complete: true}
	for i, step := range steps {
		row := weights[batch.Steps*stride:][:g.Cases]
		simd.Fill(row, 0.1/float64(len(steps)))
		row[cases[i]] += share(i)
		batch.Values = append(batch.Values, s.rough.Series[f.Node].Values[step*dim:][:dim]...)
		batch.Regressors = s.rough.Regressors(batch.Regressors, s.net, f, step)
		if batch.Steps++; batch.Steps == piece || i == len(steps)-1 {
			evaluator.Accumulate(stats, batch, weights)
			batch.Steps, batch.Values, batch.Regressors = 0, batch.Values[:0], batch.Regressors[:0]
		}
	}
	return nil
}
