package stepping

import (
	"errors"
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/base/packed"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// bulkyNumbers is the size of a track's states past which packing them at each
// push would cost much time, and save little memory.
const bulkyNumbers = 256

// mostZeros is how many zeros at the end of a state are only counted.
const mostZeros = 127

// What a variable has in a track's past.
const (
	hasStates = 1 << iota
	hasSoft
	hasValues
	isComplete
)

// Bulk returns the checkpoints if they are better kept apart from the track's record, and otherwise nil.
func (t *Track) Bulk() []Checkpoint {
	if t.bulky {
		return t.saved
	}
	size := 0
	for _, saved := range t.saved {
		size += 1 + len(saved.State)
	}
	if size <= bulkyNumbers {
		return nil
	}
	bulk := slices.Clone(t.saved)
	for i := range bulk {
		bulk[i].State = slices.Clone(bulk[i].State) // it may lie in the track's own room
	}
	return bulk
}

// Pack appends the track's record, with or without the checkpoints.
func (t *Track) Pack(dst []byte, checkpoints bool) []byte {
	dst = packed.AppendFloats(dst, t.loglik, t.rounding)
	var saved []Checkpoint
	if checkpoints {
		saved = t.saved
	}
	dst = packed.AppendCount(dst, len(saved))
	for _, c := range saved {
		filled := len(c.State)
		for filled > max(0, len(c.State)-mostZeros) && math.Float64bits(c.State[filled-1]) == 0 {
			filled--
		}
		dst = packed.AppendCount(packed.AppendCount(dst, c.Steps), len(c.State)-filled)
		dst = packed.AppendFloats(packed.AppendCount(dst, filled), c.State[:filled]...)
	}
	dst = packed.AppendCount(dst, t.past.Steps())
	for i := range t.past.Series {
		s := &t.past.Series[i]
		flags := min(1, len(s.States))*hasStates | min(1, len(s.Soft))*hasSoft | min(1, len(s.Values))*hasValues
		if s.Complete {
			flags |= isComplete
		}
		dst = append(dst, byte(flags))
		for _, state := range s.States {
			dst = packed.AppendCount(dst, int(state)+1)
		}
		dst = packed.AppendFloats(packed.AppendFloats(dst, s.Soft...), s.Values...)
	}
	return dst
}

var errRecord = errors.New("a sequence's record does not fit the model")

// Unpack makes t the track of a record and its Bulk, neither of which a push
// changes. An empty record starts a sequence. It checks what the engines trust.
func (t *Track) Unpack(net *network.Network, id string, record []byte, bulk []Checkpoint) error {
	t.id = id
	t.past.Reset(net)
	if !t.bulky && cap(t.saved) > cap(t.checkpoints) {
		t.checkpoints = t.saved
	}
	t.saved = t.checkpoints[:0]
	t.numbers = t.numbers[:0]
	t.bulky = bulk != nil
	if len(record) == 0 {
		t.saved, t.loglik, t.rounding = append(t.saved, Checkpoint{}), 0, 0
		return nil
	}
	r := packed.Reader{Bytes: record}
	t.loglik, t.rounding = r.Float(), r.Float()
	for range r.Length() {
		c, first := Checkpoint{Steps: r.Count()}, len(t.numbers)
		zeros := min(mostZeros, r.Count())
		t.numbers = append(r.Floats(t.numbers, r.Length()), make([]float64, zeros)...)
		if len(t.numbers) > first {
			c.State = slices.Clip(t.numbers[first:])
		} else if c.Steps > 0 {
			c.State = engine.State{} // nil would start the sequence again
		}
		t.saved = append(t.saved, c)
	}
	if t.bulky {
		t.saved = bulk
	}
	steps := r.Count()
	if len(t.saved) < 2 || steps > t.present().Steps || steps < t.present().Steps-t.saved[0].Steps {
		return errRecord
	}
	t.past.Bounds[1] = steps
	for i := range t.past.Series {
		s, v, flags := &t.past.Series[i], &net.Variables[i], r.Count()
		s.Complete = flags&isComplete != 0
		for flags&hasStates != 0 && len(s.States) < steps {
			state := r.Count()
			if state > len(v.States) || r.Failed {
				return errRecord
			}
			s.States = append(s.States, int32(state-1))
		}
		if flags&hasSoft != 0 {
			s.Soft = r.Floats(s.Soft, steps*len(v.States))
		}
		if flags&hasValues != 0 {
			s.Values = r.Floats(s.Values, steps*len(v.Columns))
		}
		nilIfEmpty(&s.States)
		nilIfEmpty(&s.Soft)
		nilIfEmpty(&s.Values)
	}
	if r.Failed || len(r.Rest()) > 0 {
		return errRecord
	}
	return nil
}

func nilIfEmpty[T any](values *[]T) {
	if *values != nil && len(*values) == 0 {
		*values = nil
	}
}
