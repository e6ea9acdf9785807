// Package task carries one call's cancellation and progress, and spreads its
// work over the cores.
package task

import (
	"context"
	"sync/atomic"
)

// Host is a program, such as the notebook kernel, that governs every call.
type Host struct {
	// Context is asked at the start of each call, which stops when it is done.
	Context func() context.Context
	// Progress, if set, shows the line of every call that does not turn it off. An empty line wipes it.
	Progress func(line string)
}

var host atomic.Pointer[Host]

// SetHost puts all later calls under h.
func SetHost(h Host) { host.Store(&h) }

// HostShowsProgress reports whether the host asks for progress lines.
func HostShowsProgress() bool {
	h := host.Load()
	return h != nil && h.Progress != nil
}

// Task is one running call. Its methods may be called from any goroutine.
type Task struct {
	contexts []context.Context
	line     *progressLine // nil when progress is off
}

// Start begins a task that stops with ctx or with the host's context.
func Start(ctx context.Context, label string, showProgress bool) *Task {
	t := &Task{contexts: []context.Context{ctx}}
	if h := host.Load(); h != nil && h.Context != nil {
		t.contexts = append(t.contexts, h.Context())
	}
	if showProgress {
		t.line = newProgressLine(label)
	}
	return t
}

// Quiet returns a task that stops with t and shows no progress.
func (t *Task) Quiet() *Task { return &Task{contexts: t.contexts} }

// Stage starts a stretch of total units of work under a new label.
func (t *Task) Stage(label string, total int) {
	if t.line != nil {
		t.line.stage(label, total)
	}
}

// Advance records finished work and returns the cause if the task was cancelled.
func (t *Task) Advance(units int) error {
	if t.line != nil {
		t.line.advance(units)
	}
	return t.Err()
}

// Err returns the cause if the task was cancelled.
func (t *Task) Err() error {
	for _, ctx := range t.contexts {
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// Finish wipes the progress line.
func (t *Task) Finish() {
	if t.line != nil {
		t.line.finish()
	}
}
