package engine

// WindowSmoother is a Stepper that can also look back, which fixed-lag smoothing needs.
type WindowSmoother interface {
	// SmoothFrom is Advance, except that it writes each step's marginals given the
	// evidence up to end, and returns no state.
	SmoothFrom(from State, first, end int, out *Output) error
}
