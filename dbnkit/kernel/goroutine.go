package kernel

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cosmos72/gomacro/fast"
	"github.com/cosmos72/gomacro/xreflect"
)

const (
	// unwindingTime lets a goroutine report a panic after its deferred calls have released the cell.
	unwindingTime = 100 * time.Millisecond
	// stuckTime is how long a cell may take to stop after a goroutine has failed. It may be waiting for that one for ever.
	stuckTime = 5 * time.Second
)

// goroutines are those that started during one cell.
type goroutines struct {
	running      atomic.Int64
	firstFailure sync.Once
	cellEnded    chan struct{}
}

// settle gives them a moment to end.
func (g *goroutines) settle() {
	deadline := time.Now().Add(unwindingTime)
	for g.running.Load() > 0 && time.Now().Before(deadline) {
		time.Sleep(time.Millisecond)
	}
}

// superviseGoroutine wraps the function that a call runs on another goroutine, where a panic would end the kernel.
func (r *review) superviseGoroutine(t typer, call *ast.CallExpr, parent ast.Node) {
	var function *ast.Expr
	if _, isGo := parent.(*ast.GoStmt); isGo {
		function = &call.Fun
	} else if startsGoroutine(t, call) {
		function = &call.Args[len(call.Args)-1]
	} else {
		return
	}
	// A literal is not tried, since the interpreter would compile its body.
	if _, literal := (*function).(*ast.FuncLit); literal || hasKind(t.typeOf(*function), reflect.Func) {
		*function = kernelCall(supervisorName, *function, *function)
	}
}

func startsGoroutine(t typer, call *ast.CallExpr) bool {
	selector, ok := call.Fun.(*ast.SelectorExpr)
	if !ok || len(call.Args) == 0 {
		return false
	}
	switch selector.Sel.Name {
	case "Go":
		return is[sync.WaitGroup](indirect(t.typeOf(selector.X)))
	case "AfterFunc":
		return t.imported(selector.X) != nil
	}
	return false
}

// compileSupervisor makes a supervisor a function that takes a function and returns one of the same type.
func (s *session) compileSupervisor(comp *fast.Comp, _ fast.Symbol, wrapper *ast.CallExpr) *fast.Call {
	at := s.review.lineAt(wrapper.Pos())
	function := comp.Expr1(wrapper.Args[0], nil)
	types := []xreflect.Type{function.Type}
	signature := comp.Universe.FuncOf(types, types, false)
	supervisor := xreflect.MakeFunc(signature, func(args []xreflect.Value) []xreflect.Value {
		return []xreflect.Value{xreflect.MakeValue(s.supervised(args[0].ReflectValue(), at))}
	})
	return &fast.Call{Fun: functionExpr(signature, supervisor), Args: []*fast.Expr{function}, OutTypes: types}
}

func (s *session) supervised(function reflect.Value, at line) reflect.Value {
	group := s.goroutines.Load()
	call := function.Call
	if function.Type().IsVariadic() {
		call = function.CallSlice
	}
	return reflect.MakeFunc(function.Type(), func(args []reflect.Value) (results []reflect.Value) {
		group.running.Add(1)
		defer group.running.Add(-1)
		err := catchPanic(func() { call(args) })
		if err != nil && !errors.Is(err, context.Canceled) {
			group.firstFailure.Do(func() { s.failCell(lineError{at, fmt.Errorf("in a goroutine: %w", err)}) })
		}
		for result := range function.Type().Outs() {
			results = append(results, reflect.Zero(result))
		}
		return results
	})
}

// failCell fails the running cell, or else the next.
func (s *session) failCell(err error) {
	ended := s.goroutines.Load().cellEnded
	s.goroutineFailure.CompareAndSwap(nil, &err)
	s.stop.press()
	go func() {
		select {
		case <-ended:
		case <-time.After(stuckTime):
			err = fmt.Errorf("%w\nthe cell is still waiting and cannot be stopped, so the kernel ends", err)
			_ = (*s.broadcast.Load())("error", errorContent(err))
			time.Sleep(unwindingTime)
			s.host.Log.Fatal(err)
		}
	}()
}
