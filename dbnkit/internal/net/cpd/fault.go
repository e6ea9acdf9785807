package cpd

import "fmt"

// StepError is a fault at one step. The caller knows its sequence and row.
type StepError struct {
	Step int
	Err  error
}

func (e *StepError) Error() string { return fmt.Sprintf("step %d: %v", e.Step+1, e.Err) }

func (e *StepError) Unwrap() error { return e.Err }
