package junction

import "github.com/dbnkit/dbn/dbnkit/internal/num/simd"

// tape runs a message along a sequence, and plays it back in reverse. It keeps
// every message if they fit its width, and otherwise evenly spaced checkpoints,
// from which it fills a stretch again when playback reaches it, level by level.
//
// A position lies between steps: position p is just before step p.
type tape struct {
	*walker
	kind  kind
	marks []mark
	spare []*message
	// made counts its messages, and planned those that the longest recording needs.
	made, planned int
}

type mark struct {
	position int
	*message
}

// record starts the tape with a message, and returns the message at position to
// with the log of the factor by which the total grew on the way.
func (t *tape) record(k kind, start *message, from, to int) (*message, float64, error) {
	for _, m := range t.marks {
		t.spare = append(t.spare, m.message)
	}
	t.planned = max(t.planned, min(max(to-from, from-to), t.tapeWidth())+2)
	t.kind, t.marks = k, append(t.marks[:0], mark{from, t.blank()})
	t.marks[0].set(start)
	growth, err := t.fill(to)
	return t.marks[len(t.marks)-1].message, growth, err
}

// slabCells is enough memory to get huge pages. Faulting in small ones takes longer than a step.
const slabCells = 1 << 21

// blank returns a message with room for any step's. They are made many at a time.
func (t *tape) blank() *message {
	if len(t.spare) == 0 {
		cells := (int(t.message) + 7) &^ 7
		batch := make([]message, min(max(1, t.planned-t.made, t.made/4), max(1, slabCells/max(8, cells))))
		slab := simd.Allocate[float64](len(batch) * cells)
		for i := range batch {
			batch[i].values, t.spare = slab[i*cells:][:0:cells], append(t.spare, &batch[i])
		}
		t.made += len(batch)
	}
	m := t.spare[len(t.spare)-1]
	t.spare = t.spare[:len(t.spare)-1]
	return m
}

// distance is the number of steps from the last mark on to a position.
func (t *tape) distance(position int) int {
	if t.kind == backwards {
		return t.marks[len(t.marks)-1].position - position
	}
	return position - t.marks[len(t.marks)-1].position
}

// fill goes from the last mark to a position, and marks that too.
func (t *tape) fill(to int) (growth float64, err error) {
	at, steps := t.marks[len(t.marks)-1], t.distance(to)
	spacing, marked := (steps+t.tapeWidth()-1)/t.tapeWidth(), true
	for done := 1; done <= steps; done++ {
		next, step := mark{at.position + 1, t.blank()}, at.position
		if t.kind == backwards {
			next.position, step = at.position-1, at.position-1
		}
		grown, err := t.pass(t.kind, step, at.message, nil, next.message)
		if err != nil {
			return 0, err
		}
		if !marked {
			t.spare = append(t.spare, at.message)
		}
		at = next
		growth = growth + grown
		marked = done%spacing == 0 || done == steps
		if marked {
			t.marks = append(t.marks, at)
		}
	}
	return growth, nil
}

// play returns the message at a position, and forgets those past it. The walker
// is that of the goroutine, which need not be the one that recorded.
func (t *tape) play(w *walker, position int) (*message, error) {
	for t.distance(position) < 0 {
		t.spare, t.marks = append(t.spare, t.marks[len(t.marks)-1].message), t.marks[:len(t.marks)-1]
	}
	var err error
	if owner := t.walker; t.distance(position) > 0 {
		t.walker = w
		_, err = t.fill(position)
		t.walker = owner
	}
	return t.marks[len(t.marks)-1].message, err
}
