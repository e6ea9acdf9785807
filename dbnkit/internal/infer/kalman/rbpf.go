package kalman

import (
	"math"

	"github.com/dbnkit/dbn/dbnkit/internal/num/resample"
)

// pruner is Fearnhead and Clifford's resampling for discrete particles. A child that
// would be drawn at least once stays as it is, and the rest are drawn for the places
// that remain, so no place goes to a copy and the likelihood stays unbiased.
type pruner struct {
	*bank
	particles int
	resampler resample.Resampler
	// rest lists the children that are not yet sure to stay, and weights has theirs.
	rest, drawn []int32
	weights     []float64
	logs        []float64 // by child: its next weight
}

func (l *stateSpace) newPruningBank(particles int) *bank {
	p := &pruner{particles: particles, resampler: resample.Resampler{Scheme: l.Resampling}}
	p.bank = l.newBank(max(particles, l.combinations+1), p.prune)
	return p.bank
}

func (p *pruner) prune(next, children *generation) {
	if len(children.items) <= p.particles {
		next.set(children)
		return
	}
	places := max(1, p.particles-p.keepBest(children))
	sum := 0.0
	for left := -1; left != len(p.rest) && places > 0; {
		left, sum = len(p.rest), 0
		for _, weight := range p.weights {
			sum += weight
		}
		threshold, kept := sum/float64(places), 0
		for k, i := range p.rest {
			if weight := p.weights[k]; weight < threshold || places == 0 {
				p.rest[kept], p.weights[kept] = i, weight
				kept++
			} else {
				p.logs[i] = children.items[i].logWeight
				places--
			}
		}
		p.rest, p.weights = p.rest[:kept], p.weights[:kept]
	}
	if places > 0 && len(p.rest) > 0 {
		// The draw depends on the sequence and the step alone, so that a stream or a checkpoint repeats it.
		p.drawn = append(p.drawn[:0], make([]int32, places)...)
		p.resampler.Ancestors(p.drawn, p.weights, p.random.Piece(children.steps))
		each, copies := math.Log(sum/float64(places)), 0
		for at, k := range p.drawn {
			p.logs[p.rest[k]], copies = each, copies+1
			if at == 0 || p.drawn[at-1] != k {
				copies = 1
			} else {
				p.logs[p.rest[k]] += math.Log(float64(copies))
			}
		}
	}
	next.reset(children.steps, true)
	for i, h := range children.items {
		h.logWeight = p.logs[i]
		if h.logWeight > math.Inf(-1) {
			next.add(h, children.belief(i))
		}
	}
}

// keepBest keeps the heaviest child of each combination, however light, so that no
// regime is ruled out by chance. It lists the rest, and returns the number kept.
func (p *pruner) keepBest(children *generation) (kept int) {
	p.rest, p.weights, p.logs = p.rest[:0], p.weights[:0], p.logs[:0]
	items, best := children.items, 0
	for i, h := range items {
		p.logs = append(p.logs, math.Inf(-1))
		if h.logWeight > items[best].logWeight {
			best = i
		}
		if i+1 == len(items) || items[i+1].combination != h.combination {
			p.logs[best], best, kept = items[best].logWeight, i+1, kept+1
		}
	}
	for i, weight := range p.posterior {
		if weight > 1e-290 && math.IsInf(p.logs[i], -1) {
			p.rest, p.weights = append(p.rest, int32(i)), append(p.weights, weight)
		}
	}
	return kept
}
