package grid

import (
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/law"
)

const stateHeader = 6

// save lays out the lattice, the window's start and the next spacing, then the weights and the doubts.
func (l *pointMass) save(dst engine.State) engine.State {
	c := &l.now
	dst = append(dst, float64(c.support), c.low, c.high, c.step, float64(c.first), l.spacing)
	return append(append(dst, c.weights...), c.doubts...)
}

// restore undoes save. A nil state is the start of a sequence.
func (l *pointMass) restore(s engine.State) {
	if s == nil {
		l.now.set(&origin)
		l.spacing, l.lastSprint = 0, 0
		return
	}
	size := (len(s) - stateHeader) / 2
	l.spacing = s[5]
	l.now.set(&cloud{window{lattice{law.Support(s[0]), s[1], s[2], s[3]}, int(s[4]), size}, s[stateHeader:][:size], s[stateHeader+size:]})
}

func (w *worker) Save(dst engine.State) engine.State { return w.filters[0].save(dst) }

func (w *worker) Restore(s engine.State) (engine.State, error) {
	size := (len(s) - stateHeader) / 2
	if size < block || size%block != 0 || len(s) != stateHeader+2*size || !(s[3] > 0 && s[5] >= 0 && math.Mod(s[4], block) == 0) ||
		slices.ContainsFunc(s[stateHeader:], func(weight float64) bool { return !(weight >= 0 && weight <= 2) }) {
		return nil, engine.ErrForeignState
	}
	w.restored = s
	return nil, nil
}
