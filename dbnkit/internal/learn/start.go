package learn

import (
	"errors"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/free"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// starter makes one starting point. Blank families get their values by one
// M-step on guessed data. On a restart the guess is rougher, and given numbers are shaken.
type starter struct {
	net     *network.Network
	rough   *evidence.Data
	restart int
	rng     *rand.Rand
	view    view
	meter   task.Meter
	// A clustering is the best of so many tries, of so many rounds each.
	tries, rounds int
	// guessed is false if the data is complete.
	guessed bool
	// unexplained has, for some children, what the parents guessed so far leave of their features.
	unexplained map[int]points
}

func (p *problem) newStarter(restart int) *starter {
	return &starter{net: p.Net, rough: p.sample, guessed: p.overall().engine != "", restart: restart, rng: task.Random(p.Seed, restart),
		meter: task.Meter{Task: p.Task}, tries: 4, rounds: 20, unexplained: map[int]points{}}
}

func (p *problem) guess(restart int) *starter {
	s := p.newStarter(restart)
	if restart > 0 {
		s.tries, s.rounds = 1, restart%3 // converged clusterings would all be alike
	}
	if p.Net.FirstBlank() != nil {
		s.guess()
	}
	return s
}

func (s *starter) start(groups []free.Group, priors []cpd.Prior) (*network.Network, error) {
	distributions := free.Distributions(s.net)
	var given []free.Group
	for _, g := range groups {
		f := &s.net.Families[g[0]]
		if f.Blank == nil {
			given = append(given, g)
			continue
		}
		started, err := s.startGroup(g, priors[g[0]])
		if err == nil {
			err = g.Assign(distributions, s.net, started)
		}
		if err != nil {
			return nil, s.net.Blame(f, err)
		}
	}
	if s.restart == 0 {
		return s.net.With(distributions), nil
	}
	return s.shaken(free.Over(s.net.With(distributions), given, priors))
}

func (s *starter) startGroup(g free.Group, prior cpd.Prior) (cpd.CPD, error) {
	d := s.net.Families[g[0]].CPD
	if self, ok := d.(cpd.Starter); ok {
		batch := cpd.Batch{Complete: true}
		var all []int
		for _, family := range g {
			steps, cases := s.examples(family)
			for _, step := range steps {
				s.addTo(&batch, &s.net.Families[family], step)
			}
			all = append(all, cases...)
		}
		return self.Start(batch, all, prior, s.rng)
	}
	stats := d.NewStats()
	for _, family := range g {
		own, err := s.stats(family)
		if err != nil {
			return nil, err
		}
		stats.Merge(own)
	}
	started, _, err := d.Update(stats, prior)
	return started, err
}

// shaken moves every number of the space at random, less far if that makes no model.
func (s *starter) shaken(space *free.Space) (net *network.Network, err error) {
	units := slices.Repeat([]float64{1}, len(space.Start))
	for k, i := range space.Named {
		if p := space.Net.Params[i]; p.Min == nil && p.Max == nil && p.Value != 0 {
			units[k] = p.Value / 2
		}
	}
	for _, b := range space.Blocks {
		if scaled, ok := space.Net.Families[b.Group[0]].CPD.(interface{ Units() []float64 }); ok {
			copy(units[b.First:], scaled.Units())
		}
	}
	for size := 1.0; net == nil && size > 1e-3; size /= 2 {
		x := slices.Clone(space.Start)
		for i, unit := range units {
			x[i] += size * unit * s.rng.NormFloat64()
		}
		net, err = space.At(x)
	}
	return net, err
}

// examples lists the steps where a family applies and its node and regressors are
// known, and their cases, at random where a discrete parent is missing.
func (s *starter) examples(family int) (steps, cases []int) {
	f := &s.net.Families[family]
	own, dim := &s.rough.Series[f.Node], len(f.Shape.Columns)
	if own.Empty() || slices.ContainsFunc(f.Continuous, func(p network.Parent) bool { return s.rough.Series[p.Variable].Empty() }) {
		return nil, nil
	}
	var x []float64
	s.rough.Runs(s.net, f.Node, 0, s.rough.Steps(), func(serving, first, end int) {
		for step := first; serving == family && step < end; step++ {
			c := s.rough.Case(s.net, f, step)
			if c < 0 {
				c = s.rng.IntN(f.Shape.Cases)
			}
			x = s.rough.Regressors(x[:0], s.net, f, step)
			if !floats.HasNaN(x) && (dim > 0 && !floats.HasNaN(own.Values[step*dim:][:dim]) || dim == 0 && own.States[step] >= 0) {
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
		if s.net.Variables[f.Node].Observed && !s.net.Variables[f.Node].Static && family == s.net.FamilyAt(f.Node, s.net.MaxLag) {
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
// guesses are only guesses, and equal rows would stay equal under EM. With
// complete data the weight is even, so a row that is never visited ends uniform.
func (s *starter) countLoosely(counts []float64, table *cpd.Table, states []int32, steps, cases []int) {
	for i, step := range steps {
		counts[table.Entry(cases[i], states[step])]++
	}
	for row := range slices.Chunk(counts, len(table.States)) {
		spread := (1 + floats.Sum(row)/4) / float64(len(row))
		for i := range row {
			if s.guessed {
				row[i] += spread * (0.5 + s.rng.Float64())
			} else {
				row[i] += spread
			}
		}
	}
}

// splitCases clusters the examples of each case into components.
func (s *starter) splitCases(f *network.Family, steps, cases []int, k int) []int32 {
	all, components := features(s.net, s.rough, f.Node).take(steps), make([]int32, len(steps))
	members := make([][]int, f.Shape.Cases)
	for i, c := range cases {
		members[c] = append(members[c], i)
	}
	for _, examples := range members {
		if len(examples) == 0 {
			continue
		}
		for j, component := range s.cluster(all.take(examples), k, nil) {
			components[examples[j]] = component
		}
	}
	return components
}

// addExamples gives each example to its case. Every case also gets a tenth of a
// row like the whole data, so one with few examples starts broad.
func (s *starter) addExamples(stats cpd.Stats, g *cpd.Gaussian, f *network.Family, steps, cases []int, share func(example int) float64) error {
	const piece = 256
	evaluator, err := g.NewEvaluator()
	if err != nil {
		return err
	}
	stride := simd.Pad(g.Cases)
	weights, batch := make([]float64, piece*stride), cpd.Batch{Complete: true}
	for i, step := range steps {
		row := weights[batch.Steps*stride:][:g.Cases]
		simd.Fill(row, 0.1/float64(len(steps)))
		row[cases[i]] += share(i)
		s.addTo(&batch, f, step)
		if batch.Steps == piece || i == len(steps)-1 {
			s.meter.Spend(piece * f.Shape.Cases * cost(f))
			evaluator.Accumulate(stats, batch, weights)
			batch.Steps = 0
			batch.Values = batch.Values[:0]
			batch.Regressors = batch.Regressors[:0]
		}
	}
	return nil
}

// addTo adds one step's example to a batch.
func (s *starter) addTo(batch *cpd.Batch, f *network.Family, step int) {
	series, dim := &s.rough.Series[f.Node], len(f.Shape.Columns)
	batch.Values = append(batch.Values, series.Values[step*dim:][:dim]...)
	if dim == 0 {
		batch.States = append(batch.States, series.States[step])
	}
	batch.Steps, batch.Regressors = batch.Steps+1, s.rough.Regressors(batch.Regressors, s.net, f, step)
}
