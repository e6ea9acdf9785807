package main

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
)

// impatient is a context that is cancelled once it has been asked so many times.
type impatient struct {
	context.Context
	asked *atomic.Int64
}

func (c impatient) Err() error {
	if c.asked.Add(1) > 50 {
		return context.Canceled
	}
	return nil
}

func TestAnInterruptedFitSavesItsBestModelAndSaysSo(t *testing.T) {
	d := newDesk(t)
	d.run("simulate umbrella.json --steps 200 --nodes umbrella -o long.csv")
	var printed, said strings.Builder
	root := newRootCommand()
	root.SetArgs(strings.Fields("fit umbrella.json long.csv --tol 0 -o best.json"))
	root.SetOut(&printed)
	root.SetErr(&said)
	err := root.ExecuteContext(impatient{t.Context(), new(atomic.Int64)})
	if !errors.Is(err, context.Canceled) || printed.Len() > 0 || !strings.Contains(said.String(), "so far is saved in best.json") {
		t.Fatalf("got %v, having printed %q and said %q", err, &printed, &said)
	}
	loglik := func(model string) float64 {
		return parse(d.run("score " + model + " long.csv")).Col("loglik").Float()[0]
	}
	if start, best := loglik("umbrella.json"), loglik("best.json"); !(best > start) {
		t.Errorf("the saved model scores %v, and the start %v", best, start)
	}
}
