package task

// Pace lets an inner loop count its steps cheaply. It tells the task, and looks
// for cancelling, once in a while. It serves one goroutine.
type Pace struct {
	Task        *Task
	steps       int
	nanoseconds float64
}

// Tick counts finished steps, and the estimated nanoseconds since the last tick.
// A pass that repeats steps counts none.
func (p *Pace) Tick(steps int, nanoseconds float64) error {
	const period = 2e5
	p.steps += steps
	p.nanoseconds += nanoseconds
	if p.nanoseconds < period {
		return nil
	}
	return p.Flush()
}

// Count is Tick for a loop that ticks elsewhere.
func (p *Pace) Count(steps int) { p.steps += steps }

// Flush tells the task of the steps so far, and returns the cause if it was cancelled.
func (p *Pace) Flush() error {
	steps := p.steps
	p.steps, p.nanoseconds = 0, 0
	return p.Task.Advance(steps)
}
