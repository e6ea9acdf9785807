package cpd

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/dbnkit/dbn/dbnkit/model"
)

// readRules gives the mixture its rules. Its shares learn as the rows of a table do.
func (m *Mixture) readRules(s model.CPD, normals []Normal) error {
	fixed, tied, err := selections(s.Learning, m.Shape)
	if err != nil {
		return err
	}
	component := func(n int) int {
		if n/m.Cases >= len(m.Shares[n%m.Cases]) {
			return -1
		}
		return 1 + n/m.Cases
	}
	if m.rules, err = newNormalRules(s, m.Shape, normals, component, fixed, tied); err != nil {
		return err
	}
	m.setLayers(normals)
	m.shares = &Table{Shape: Shape{States: make([]string, len(m.Layers)), Cases: m.Cases}, Starts: []int32{0}}
	for _, shares := range m.Shares {
		for k, share := range shares {
			m.shares.add(k, share)
		}
		m.shares.Starts = append(m.shares.Starts, int32(len(m.shares.Prob)))
	}
	err = m.shares.readRules(fixed, tied, s.Prior.Counts, func(k int) (int, string) { return k + 1, "weight" })
	if err != nil || len(s.Fixed)+len(s.Tied) == 0 {
		return err
	}
	known := append(m.Layers[0].Parameters(0), m.Parameters(0)...)
	return cmp.Or(fixed.Check(known), tied.Check(known))
}

func (m *Mixture) setLayers(normals []Normal) {
	for layer := range slices.Chunk(normals, m.Cases) {
		m.Layers = append(m.Layers, gaussianOf(m.Shape, layer, nil))
	}
	m.chart = sync.OnceValue(func() *chart { return m.rules.layout().chartAt(normals) })
}

// normals lists the layers one after another.
func (m *Mixture) normals() []Normal {
	var all []Normal
	for _, layer := range m.Layers {
		all = append(all, layer.Normals...)
	}
	return all
}

func (m *Mixture) with(normals []Normal, shares CPD) *Mixture {
	next := &Mixture{Shape: m.Shape, Shares: make([][]float64, m.Cases), rules: m.rules, shares: shares.(*Table)}
	next.setLayers(normals)
	for c := range next.Shares {
		next.Shares[c] = make([]float64, len(m.Shares[c]))
		next.shares.Probs(next.Shares[c], c, nil)
	}
	return next
}

// NewStats implements CPD: the moments of each layer in turn.
func (m *Mixture) NewStats() Stats {
	var stats Stats
	for _, layer := range m.Layers {
		stats.Moments = append(stats.Moments, layer.NewStats().Moments...)
	}
	return stats
}

// LayerStats returns the part of stats that belongs to layer k.
func (m *Mixture) LayerStats(stats Stats, k int) Stats {
	return Stats{Moments: stats.Moments[k*m.Cases:][:m.Cases]}
}

// Update implements CPD.
func (m *Mixture) Update(stats Stats, prior Prior) (CPD, []Note, error) {
	normals, notes, err := m.rules.update(m.Shape, m.normals(), stats.Moments, prior)
	if err != nil {
		return nil, nil, err
	}
	for i, note := range notes {
		notes[i] = Note{note.Case % m.Cases, fmt.Sprintf("component %d: %s", 1+note.Case/m.Cases, note.Text)}
	}
	shares, _, err := m.shares.Update(m.shareCounts(stats), Prior{})
	if err != nil {
		return nil, nil, err
	}
	return m.with(normals, shares), notes, nil
}

func (m *Mixture) shareCounts(stats Stats) Stats {
	counts := m.shares.NewStats()
	for n, moments := range stats.Moments {
		if entry := m.shares.Entry(n%m.Cases, int32(n/m.Cases)); entry >= 0 {
			counts.Counts[entry] = moments.Weight
		}
	}
	return counts
}

// LogLikelihood implements Summarised.
func (m *Mixture) LogLikelihood(stats Stats) float64 {
	sum := m.shares.LogLikelihood(m.shareCounts(stats))
	for k, layer := range m.Layers {
		sum += layer.LogLikelihood(m.LayerStats(stats, k))
	}
	return sum
}

// LogPrior implements CPD.
func (m *Mixture) LogPrior(prior Prior) float64 {
	sum := m.shares.LogPrior(Prior{})
	for c, shares := range m.Shares {
		for k := range shares {
			sum += m.rules.logPrior(&m.Layers[k].Normals[c], prior)
		}
	}
	return sum
}

// Carry implements Carrier.
func (m *Mixture) Carry(stats Stats, next CPD) Stats {
	return carry(stats.Moments, m.normals(), next.(*Mixture).normals())
}

// Free implements Tunable: the shares as a table's, then the components as a Gaussian's.
func (m *Mixture) Free() []float64 {
	return append(m.shares.Free(), m.chart().free()...)
}

// WithFree implements Tunable.
func (m *Mixture) WithFree(free []float64, prior Prior) (CPD, error) {
	split := len(m.shares.Free())
	shares, sharesErr := m.shares.WithFree(free[:split], prior)
	normals, err := m.chart().withFree(free[split:], prior)
	if err = cmp.Or(sharesErr, err); err != nil {
		return nil, err
	}
	return m.with(normals, shares), nil
}

// Units returns a change of modest size in each free number.
func (m *Mixture) Units() []float64 {
	return append(slices.Repeat([]float64{1}, len(m.shares.Free())), m.rules.layout().units(m.normals())...)
}
