package kalman

import "slices"

// searcher looks for the path of the modes under which the states and the evidence
// can reach the highest density. It is Viterbi's algorithm, except that the Kalman
// filter never forgets: histories compete only once their last few steps agree.
type searcher struct {
	*bank
	best []int32 // by recent steps: a child, counted from 1
	// trail has the hypotheses of each step whose combination is not yet settled, and ends where each step's stop.
	trail []ancestor
	ends  []int
	path  []int32
}

type ancestor struct{ combination, parent int32 }

// histories returns the number of distinct recent histories that a search of at most the given width keeps.
func (l *stateSpace) histories(width int) int {
	count := l.combinations
	for steps := 1; l.combinations > 1 && count*l.combinations <= width && steps < l.Data.Longest(); steps++ {
		count *= l.combinations
	}
	return count
}

func (l *stateSpace) newSearcher(width int) *searcher {
	s := &searcher{best: make([]int32, l.histories(width))}
	s.bank = l.newBank(len(s.best), s.compete)
	s.peaks = new(density)
	return s
}

func (s *searcher) compete(next, children *generation) {
	prev := &s.pair[0]
	if next == prev {
		prev = &s.pair[1]
	}
	clear(s.best)
	for i := range children.items {
		h := &children.items[i]
		h.recent = int32((int(prev.items[h.parent].recent)*s.combinations + int(h.combination)) % len(s.best))
		if rival := s.best[h.recent]; rival == 0 || h.logWeight > children.items[rival-1].logWeight {
			s.best[h.recent] = int32(i + 1)
		}
	}
	next.reset(children.steps, children.pruned || len(children.items) > len(s.best))
	for i, h := range children.items {
		if s.best[h.recent] == int32(i+1) {
			next.add(h, children.belief(i))
		}
	}
}

// search returns the combination at each step of a sequence. It lasts until the next call.
func (s *searcher) search(whole span) ([]int32, error) {
	s.peaks.begin(s.stateSpace, whole)
	s.trail = s.trail[:0]
	s.ends = append(s.ends[:0], 0)
	s.path = s.path[:0]
	due := 1 << 16
	last, _, err := s.filter(nil, whole, func(_ int, _, kept *generation, _ float64) {
		for _, h := range kept.items {
			s.trail = append(s.trail, ancestor{h.combination, h.parent})
		}
		s.ends = append(s.ends, len(s.trail))
		if len(s.trail) >= due {
			s.settleShared(len(kept.items))
			due = max(due, 2*len(s.trail))
		}
	})
	if err != nil {
		return nil, err
	}
	best := 0
	for i, h := range last.items {
		if h.logWeight > last.items[best].logWeight {
			best = i
		}
	}
	s.settle(len(s.ends)-1, int32(best))
	return s.path, nil
}

// settleShared settles the steps on which all the living hypotheses agree, which keeps the trail short.
func (s *searcher) settleShared(living int) {
	at := make([]int32, living)
	for i := range at {
		at[i] = int32(i)
	}
	for steps := len(s.ends) - 1; steps > 1; steps-- {
		for i, h := range at {
			at[i] = s.trail[s.ends[steps-1]+int(h)].parent
		}
		if slices.Min(at) == slices.Max(at) {
			s.settle(steps-1, at[0])
			return
		}
	}
}

// settle moves the first steps of the trail to the path, given the hypothesis at the last of them.
func (s *searcher) settle(steps int, at int32) {
	s.path = append(s.path, make([]int32, steps)...)
	for i := steps - 1; i >= 0; i-- {
		own := s.trail[s.ends[i]+int(at)]
		s.path[len(s.path)-steps+i], at = own.combination, own.parent
	}
	cut := s.ends[steps]
	s.trail, s.ends = slices.Delete(s.trail, 0, cut), slices.Delete(s.ends, 0, steps)
	for i := range s.ends {
		s.ends[i] -= cut
	}
}
