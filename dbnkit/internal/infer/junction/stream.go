package junction

import (
	"errors"
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// A state has, for each part in turn: the length of its message, 1 for logs or 0, its total, and its values.
const stateHeader = 3

var errState = errors.New("the saved state does not belong to this model and these rows")

func (n *junction) Advance(from engine.State, first, end int, out *engine.Output) (state engine.State, err error) {
	if out.Logliks != nil {
		clear(out.Logliks[first:end])
	}
	state = make(engine.State, 0, len(from))
	err = n.resume(from, first, end, request{out: out, logliks: out.Logliks}, func(w *walker, start *message) error {
		last, _, err := w.filter(start, first, first, end)
		if err != nil {
			return err
		}
		state = append(state, float64(len(last.values)), 0, last.total)
		if last.logs {
			state[len(state)-2] = 1
		}
		for _, value := range last.values {
			state = append(state, max(value, simd.Never)) // files have no -Inf
		}
		return nil
	})
	return state, err
}

func (n *junction) SmoothFrom(from engine.State, first, end int, out *engine.Output) error {
	return n.resume(from, first, end, request{out: out, smoothed: true}, func(w *walker, start *message) error {
		_, err := w.smooth(start, first, end)
		return err
	})
}

// resume gives work each part's walker, which lasts between calls, and its message from a state.
func (n *junction) resume(state engine.State, first, end int, r request, work func(w *walker, start *message) error) error {
	if err := n.CheckStream(first, end); err != nil {
		return err
	}
	fresh := state == nil
	return n.each(func(p *part) error {
		w, start := p.streamWalker(r, first, end), opening
		if !fresh {
			start = &w.messages[0]
			if len(state) < stateHeader || !(state[0] >= 1 && state[0] <= float64(len(state)-stateHeader)) {
				return errState
			}
			cells := int(state[0])
			start.restore(state[stateHeader:][:cells], state[1] == 1, state[2])
			state = state[stateHeader+cells:]
		}
		_, s, err := w.at(first)
		if err != nil {
			return err
		}
		if s.in != len(start.values) {
			return errState
		}
		return w.finish(work(w, start))
	})
}

func (m *message) restore(values []float64, logs bool, total float64) {
	m.values = append(m.values[:0], values...)
	m.logs = logs
	m.total = total
	if !logs {
		_, _, m.least = simd.Survey(m.values)
	}
	for i := 0; logs && i < len(values); i++ {
		if values[i] <= simd.Never {
			m.values[i] = math.Inf(-1)
		}
	}
}

func (p *part) streamWalker(r request, first, end int) *walker {
	slot := &p.streams[min(1, len(r.out.Nodes))]
	if *slot == nil || !slices.Equal((*slot).streamed, r.out.Nodes) {
		*slot = p.newWalker(new(request), 0, 0)
		(*slot).streamed = slices.Clone(r.out.Nodes)
	}
	w := *slot
	*w.request, w.first, w.end = r, first, end
	w.windows[0].end, w.windows[1].end = 0, 0
	return w
}
