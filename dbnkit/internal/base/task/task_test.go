package task

import (
	"strings"
	"testing"
)

func TestInternalErrorKeepsItsStack(t *testing.T) {
	err := Parallel(4, func(i int) error { return overrun(nil, i) })
	if err == nil || !strings.Contains(err.Error(), "index out of range") || !strings.Contains(err.Error(), "task.overrun") {
		t.Errorf("got %v", err)
	}
}

func overrun(errs []error, i int) error { return errs[i] }

// The test would time out if a line needed a finished unit of work.
func TestProgressShowsWhileOneUnitRuns(t *testing.T) {
	lines := make(chan string, 100)
	SetHost(Host{Progress: func(line string) { lines <- line }})
	defer SetHost(Host{})
	running := Start(t.Context(), "Fit", true)
	running.Stage("Fit: starts", 200)
	if line := <-lines; !strings.HasPrefix(line, "Fit: starts 0%") {
		t.Errorf("the line is %q", line)
	}
	running.Finish()
}
