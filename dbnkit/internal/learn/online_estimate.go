package learn

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// estimate is what online EM has learned. It is never changed in place.
//
// The E-steps run under net, which follows the recent statistics: those forget
// fast, to leave a poor start behind. The answer comes from the averaged ones,
// which forget slowly, to use all the data.
type estimate struct {
	net              *network.Network
	recent, averaged tally
	scales           [][]float64
	seen             int
	// remembered is the rows seen, as discounted by the user's Memory.
	remembered float64
	// counted means that no batch had anything to infer, so none is out of date.
	counted bool
}

// tally is discounted statistics under the estimate's net, and the rows that they weigh.
type tally struct {
	stats network.Stats
	rows  float64
}

func (t tally) plus(keep float64, batch Summary) tally {
	sum := tally{scaled(batch.Stats, 1), float64(batch.Rows) + keep*t.rows}
	if t.stats != nil {
		sum.stats.Merge(scaled(t.stats, keep))
	}
	return sum
}

func (t tally) carried(from, to *network.Network) tally {
	stats := slices.Clone(t.stats)
	for i, f := range from.Families {
		if carrier, ok := f.CPD.(cpd.Carrier); ok {
			stats[i] = carrier.Carry(stats[i], to.Families[i].CPD)
		}
	}
	return tally{stats, t.rows}
}

// advance returns the estimate after one more batch.
func (o *Online) advance(e estimate, stretches []*stretch, goesOn bool) (estimate, batch, error) {
	// Step sizes must shrink more slowly than 1/k and faster than 1/√k (Cappé and Moulines, 2009).
	// They start large, since EM needs many whole steps where much is hidden.
	const shrinking, scale, leastKept = 0.55, 4, 0.2
	// Without it, a batch that lacks a label would make later ones impossible.
	const leastPseudocount = 0.01
	var err error
	if e.net.FirstBlank() != nil {
		if e.net, err = o.start(stretches); err != nil {
			return e, batch{}, err
		}
	}
	b, err := o.expectBatch(e.net, stretches, goesOn)
	if err != nil {
		return e, b, err
	}
	e.seen, e.counted, e.scales = e.seen+b.Rows, e.counted && b.counted, leastScales(b.Scales, e.scales)
	share, keep := float64(b.Rows)/float64(e.seen), 1.0
	if o.Memory > 0 {
		keep = math.Exp(-float64(b.Rows) / float64(o.Memory))
	}
	e.remembered = keep*e.remembered + float64(b.Rows)
	e.recent = e.recent.plus(min(keep, max(leastKept, 1-scale*math.Pow(share, shrinking))), b.Summary)
	if !e.counted {
		keep = min(keep, (1-share)*(1-share))
	}
	e.averaged = e.averaged.plus(keep, b.Summary)
	next, err := o.maximizeTally(e, e.recent, max(o.Pseudocount, leastPseudocount), true)
	if err != nil {
		return e, b, err
	}
	e.net, e.recent, e.averaged = next, e.recent.carried(e.net, next), e.averaged.carried(e.net, next)
	return e, b, nil
}

func (o *Online) reported(e estimate) (*network.Network, error) {
	if e.seen == 0 {
		return e.net, nil
	}
	return o.maximizeTally(e, e.averaged, o.Pseudocount, !e.counted)
}

// maximizeTally weighs a tally against the priors as all the rows that it stands for.
func (o *Online) maximizeTally(e estimate, t tally, pseudocount float64, cautious bool) (*network.Network, error) {
	weight := e.remembered / t.rows
	stats := scaled(t.stats, weight)
	for i := 0; cautious && i < len(stats); i++ {
		clearThinCases(e.net.Families[i].CPD, stats[i], weight)
	}
	priors := priorsAt(e.net, e.scales, pseudocount)
	for i := range priors {
		priors[i].Pseudocount = pseudocountOf(o.Net, i, pseudocount)
	}
	next, _, err := maximize(e.net, stats, o.updated, priors)
	return next, err
}

// clearThinCases empties the cases that have too few rows to be estimated, so that
// they keep their values: a regime that the stream has yet to enter must not be
// pulled onto the data of another. One row weighs unit.
func clearThinCases(d cpd.CPD, stats cpd.Stats, unit float64) {
	cases := 0
	switch d := d.(type) {
	case *cpd.Table:
		for c := range d.Cases {
			if row := stats.Counts[d.Starts[c]:d.Starts[c+1]]; floats.Sum(row) < unit/2 {
				clear(row)
			}
		}
	case *cpd.Gaussian:
		cases = d.Cases
	case *cpd.Mixture:
		cases = d.Cases
	}
	for c := range cases {
		rows, needed := 0.0, 0
		for i := c; i < len(stats.Moments); i += cases {
			rows, needed = rows+stats.Moments[i].Weight/unit, needed+2+len(stats.Moments[i].Mean)
		}
		for i := c; i < len(stats.Moments) && rows < float64(needed); i += cases {
			stats.Moments[i].Weight = 0
			clear(stats.Moments[i].Scatter)
		}
	}
}

// pseudocountOf gives a blank initial table one imagined sequence, since a stream may start only once.
func pseudocountOf(net *network.Network, family int, pseudocount float64) float64 {
	if table, ok := net.Families[family].CPD.(*cpd.Table); ok && pseudocount > 0 && blankInitial(net, family) {
		return max(pseudocount, 1/float64(len(table.States)))
	}
	return pseudocount
}
