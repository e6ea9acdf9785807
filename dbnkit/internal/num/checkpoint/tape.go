package checkpoint

// Pass takes a message across a step into dst, and returns the log of the factor by which its total grew.
type Pass[Message any] func(dst, from Message, step int) (float64, error)

// Tape runs a message along a sequence, in either direction, and plays it back in
// reverse. It keeps every message if they fit its width. Otherwise it keeps evenly
// spaced ones, and fills a stretch again when playback reaches it, level by level.
//
// A position lies between steps: position p is just before step p.
type Tape[Message any] struct {
	// Width is the number of messages that are kept at each level.
	Width int
	// New returns one or more blank messages.
	New func() []Message

	direction int
	marks     []mark[Message]
	spare     []Message
}

type mark[Message any] struct {
	position int
	message  Message
}

// Start empties the tape, and returns the message at its first position for the caller to fill.
func (t *Tape[Message]) Start(position int) Message {
	for len(t.marks) > 0 {
		t.drop()
	}
	t.marks = append(t.marks, mark[Message]{position, t.blank()})
	return t.last().message
}

// Record follows Start. It returns the message at a position, and the sum of what the passes returned.
func (t *Tape[Message]) Record(to int, pass Pass[Message]) (Message, float64, error) {
	t.direction = 1
	if to < t.last().position {
		t.direction = -1
	}
	growth, err := t.fill(to, pass)
	return t.last().message, growth, err
}

// Play returns the message at a position, and forgets those past it. Its pass
// belongs to the caller's goroutine, which need not be the one that recorded.
func (t *Tape[Message]) Play(position int, pass Pass[Message]) (Message, error) {
	for t.distance(position) < 0 {
		t.drop()
	}
	var err error
	if t.distance(position) > 0 {
		_, err = t.fill(position, pass)
	}
	return t.last().message, err
}

// fill goes from the last mark to a position, and marks that too.
func (t *Tape[Message]) fill(to int, pass Pass[Message]) (growth float64, err error) {
	steps := t.distance(to)
	spacing := (steps + t.Width - 1) / t.Width
	at, marked := t.last(), true
	for done := 1; done <= steps; done++ {
		next := mark[Message]{at.position + t.direction, t.blank()}
		grown, err := pass(next.message, at.message, min(at.position, next.position))
		if err != nil {
			return 0, err
		}
		growth += grown
		if !marked {
			t.spare = append(t.spare, at.message)
		}
		at = next
		marked = done%spacing == 0 || done == steps
		if marked {
			t.marks = append(t.marks, at)
		}
	}
	return growth, nil
}

func (t *Tape[Message]) last() mark[Message] { return t.marks[len(t.marks)-1] }

// distance is the number of steps from the last mark on to a position.
func (t *Tape[Message]) distance(position int) int {
	return (position - t.last().position) * t.direction
}

func (t *Tape[Message]) drop() {
	t.spare = append(t.spare, t.last().message)
	t.marks = t.marks[:len(t.marks)-1]
}

func (t *Tape[Message]) blank() Message {
	if len(t.spare) == 0 {
		t.spare = append(t.spare, t.New()...)
	}
	message := t.spare[len(t.spare)-1]
	t.spare = t.spare[:len(t.spare)-1]
	return message
}
