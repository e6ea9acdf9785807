package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/driver"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// scripted is an engine whose log-likelihood has an error that halves with each effort, or that gives way.
type scripted struct {
	*engine.Job
	estimate float64 // 0 gives way
	share    *engine.Share
	ran      func()
}

func (s *scripted) Profile() engine.Profile           { return engine.Profile{} }
func (s *scripted) Describe() string                  { return "" }
func (s *scripted) NewWorker() (engine.Worker, error) { return s, nil }
func (s *scripted) Finish() error                     { return nil }
func (s *scripted) Smooth(b *engine.Block) error      { return s.Forward(b) }

func (s *scripted) Begin(share *engine.Share) error {
	s.share = share
	return nil
}

func (s *scripted) Forward(*engine.Block) error {
	s.ran()
	if s.estimate == 0 {
		return engine.GiveWay(1, "it is lost")
	}
	return s.share.Assess(2, engine.Estimate{Loglik: s.estimate / float64(int(1)<<s.Effort)})
}

// scoreBy scores with only the engines "first" and "second", and lists the runs.
func scoreBy(t *testing.T, name string, first, second float64) (runs []string, opened driver.Runner, err error) {
	t.Helper()
	method := func(name string, estimate float64) *engine.Method {
		return &engine.Method{Name: name, Verbs: []engine.Verb{engine.Score}, Efforts: 3, Open: func(job *engine.Job) ([]engine.Engine, error) {
			return engine.Whole(&scripted{Job: job, estimate: estimate, ran: func() { runs = append(runs, fmt.Sprint(name, job.Effort)) }}, nil)
		}}
	}
	defer func(all []*engine.Method) { methods = all }(methods)
	methods = []*engine.Method{method("first", first), method("second", second)}
	job := &engine.Job{Verb: engine.Score, Net: &network.Network{}, Data: &evidence.Data{Bounds: []int{0, 4}}, Task: task.Start(context.Background(), "", false)}
	opened, err = Open(job, name)
	if err == nil {
		_, err = opened.Score()
	}
	return runs, opened, err
}

func TestAutoSpendsMoreEffortAndThenTakesTheNextEngine(t *testing.T) {
	runs, opened, err := scoreBy(t, Auto, 1, 0.1)
	if want := []string{"first0", "first1", "first2", "second0", "second1"}; err != nil || !slices.Equal(runs, want) {
		t.Fatalf("ran %v, want %v: %v", runs, want, err)
	}
	if got := opened.(driver.Estimator).LoglikErrors(); !slices.Equal(got, []float64{0.05}) {
		t.Errorf("the estimated error is %v", got)
	}
}

func TestAutoFailsAtTheStepWithTheRemedy(t *testing.T) {
	runs, _, err := scoreBy(t, Auto, 0, 1)
	fault, ok := errors.AsType[*evidence.StepError](err)
	if !ok || fault.Step != 1 || len(runs) != 4 {
		t.Fatalf("ran %v: %v", runs, err)
	}
	for _, part := range []string{"it is lost", "log-likelihood may be off", "option Engine"} {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%q lacks %q", err, part)
		}
	}
}

func TestANamedEngineRunsAsAsked(t *testing.T) {
	if runs, _, err := scoreBy(t, "first", 1, 1); err != nil || len(runs) != 1 {
		t.Fatalf("ran %v: %v", runs, err)
	}
}
