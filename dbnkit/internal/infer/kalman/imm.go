package kalman

import (
	"math"

	"github.com/dbnkit/dbn/dbnkit/internal/num/gauss"
	"github.com/dbnkit/dbn/dbnkit/internal/num/logspace"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// leastParent is the share under which a parent leaves no trace in a merged belief that rounding would spare.
const leastParent = 1e-9

// smoothed is the posterior of a step, as a Gaussian for each hypothesis. within
// leaves out the spread between the futures that were blended into whole.
type smoothed struct{ whole, within []gauss.Blend }

// interacting smooths what a bank that merges parents has filtered. Each
// hypothesis goes back to its merged prior as in a Kalman smoother, and what that
// learnt from the future is then applied to each parent in the merger.
type interacting struct {
	*bank
	later, earlier smoothed
	kernel         *gauss.BackwardKernel
	rebaser        *gauss.Rebaser
	// before and narrow are the posterior of the merged prior, and rebased that of each of its parents.
	merged, before, narrow gauss.Normal
	rebased                smoothed
	ratios                 []float64
	// follow, if set, sees each hypothesis that has weight, while parents and ratios hold its parents.
	follow func(step, own int, now *generation)
}

func newInteracting(b *bank) *interacting {
	return &interacting{bank: b, kernel: &b.NewKernels(1)[0], rebaser: b.NewRebaser(), merged: b.NewNormal(), before: b.NewNormal(), narrow: b.NewNormal()}
}

// reset empties the posterior, and gives it room for so many hypotheses.
func (s *smoothed) reset(space gauss.Space, hypotheses int) {
	if len(s.whole) < hypotheses {
		s.whole = space.NewBlends(2 * hypotheses)
		s.within = space.NewBlends(2 * hypotheses)
	}
	for c := range s.whole {
		s.whole[c].Weight, s.within[c].Weight = 0, 0
	}
}

func (m *interacting) smoothTo(r *reporter, from *generation, s span) error {
	_, err := m.walk(r, nil, from, s)
	return err
}

func (m *interacting) expect(t *tally, s span) (float64, error) { return m.walk(nil, t, nil, s) }

// walk smooths a span into a reporter or a tally.
func (m *interacting) walk(r *reporter, t *tally, from *generation, s span) (float64, error) {
	return m.rewind(from, s, func(step int, now, before *generation) error {
		if step == s.end-1 {
			m.start(now)
		}
		m.earlier.reset(m.Space, len(before.items))
		m.rebased.reset(m.Space, len(before.items))
		reports := r != nil && r.out.Wants(step, s.end)
		if reports {
			r.begin()
		}
		m.posterior = simd.Zeros(m.posterior, m.combinations)
		divided := -1
		for i, h := range now.items {
			own, target := &m.later.whole[i], int(h.combination)
			m.posterior[target] += own.Weight
			if own.Weight == 0 {
				continue
			}
			a, err := m.system(target, step, m.slice)
			if err == nil {
				err = m.tick(len(m.incoming[target]))
			}
			if err != nil {
				return err
			}
			if reports {
				r.add(own.Weight, a, &own.Normal)
			}
			if step > s.first {
				if target != divided {
					m.split(before, target)
					divided = target
				}
				m.take(int(h.parent))
				m.unmix(t, a, i, before)
			} else if t != nil {
				t.add(own.Weight, a, &own.Normal, &own.Normal, t.cross)
				m.count(step, m.slice, 0, target, own.Weight)
			}
			if m.follow != nil {
				m.follow(step, i, now)
			}
		}
		m.later, m.earlier = m.earlier, m.later
		if reports {
			r.finish()
		}
		if t == nil {
			return nil
		}
		if err := m.record(t.stats, step, m.slice); err != nil {
			return err
		}
		return t.accumulate(t.stats, step, m.slice, m.posterior)
	})
}

func (m *interacting) start(last *generation) {
	m.later.reset(m.Space, len(last.items))
	for i, h := range last.items {
		state := m.smoother.Filtered(last.belief(i))
		m.later.whole[i].Add(math.Exp(h.logWeight), state)
		m.later.within[i].Add(math.Exp(h.logWeight), state)
	}
}

// unmix hands the posterior of a hypothesis back to its parents, which are gathered.
func (m *interacting) unmix(t *tally, a *assembler, own int, before *generation) {
	whole, within := &m.later.whole[own], &m.later.within[own]
	m.mix(before)
	m.merged.Set(m.smoother.Filtered(m.mixed))
	m.reverser.Bridge(m.kernel, whole.Mean, m.mixed, &a.System)
	copy(within.Mean, whole.Mean)
	m.narrow.Set(m.back(m.kernel, a, &within.Normal, m.mixed))
	m.before.Set(m.back(m.kernel, a, &whole.Normal, m.mixed))
	if len(m.merged.Diffuse) == 0 && m.Widens(m.narrow.Cov, m.merged.Cov, 0) {
		// A prediction that is all but singular has magnified rounding, and what the future says is lost.
		m.before.Set(&m.merged)
		m.narrow.Set(&m.merged)
	} else if t != nil {
		m.smoother.Cross(t.cross, m.kernel, nil, m.mixed)
		t.add(whole.Weight, a, &whole.Normal, &m.before, t.cross)
	}
	kept := 0
	for k, share := range m.shares {
		if share >= leastParent {
			m.parents[kept], m.shares[kept] = m.parents[k], share
			kept++
		}
	}
	m.parents, m.ratios = m.parents[:kept], m.ratios[:0]
	// Even a parent too light to keep may have widened the merger.
	rebased := len(m.shares) > 1 && m.rebase(before)
	for k := len(m.ratios); k < kept; k++ {
		m.ratios = append(m.ratios, math.Log(m.shares[k]))
	}
	logspace.Normalize(m.ratios)
	clear(m.narrow.Mean)
	for k, parent := range m.parents {
		source, weight := int(before.items[parent].combination), whole.Weight*m.ratios[k]
		state, narrow := &m.before, &m.narrow
		if rebased {
			state, narrow = &m.rebased.whole[k].Normal, &m.rebased.within[k].Normal
		}
		m.earlier.whole[parent].Add(weight, state)
		m.earlier.within[parent].Add(weight, narrow)
		if t != nil {
			m.count(a.step, a.slice, source, a.combination, weight)
		}
	}
}

// rebase finds each parent's posterior and the log of its weight. Under a diffuse
// prior it fails: they then share the merged posterior and keep their weights, as in Kim's smoother.
func (m *interacting) rebase(before *generation) bool {
	if !m.rebaser.SetPrior(&m.merged) {
		return false
	}
	m.rebaser.SetPosterior(&m.before, m.narrow.Cov)
	for k, parent := range m.parents {
		logRatio := m.rebaser.Rebase(&m.rebased.whole[k].Normal, m.rebased.within[k].Cov, m.smoother.Filtered(before.belief(parent)))
		m.ratios = append(m.ratios, math.Log(m.shares[k])+logRatio)
	}
	return true
}
