// Package kernel runs notebook cells inside gophernotes. It adds to the
// interpreter the stop button, rich output for frames, models and plots, and
// errors that cannot pass unseen.
//
// It is public only so that a kernel can be built in another module. Its one
// caller is the hook in the directory gophernotes, and its API may change.
package kernel

import (
	"errors"
	"fmt"
	"io"

	"github.com/cosmos72/gomacro/base"
	"github.com/cosmos72/gomacro/fast"
	"github.com/cosmos72/gomacro/imports"
	"github.com/cosmos72/gomacro/xreflect"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/kernel/internal/render"
)

// Data is gophernotes' description of one output.
type Data = render.Data

// Fallback renders the values that this package has no renderer for. The types
// are the interpreter's, or nil where unknown.
type Fallback func(values []any, types []xreflect.Type) Data

// Session is the state of one notebook. A process has at most one.
type Session struct {
	ir       *fast.Interp
	fallback Fallback
	stop     *stopButton
	console  *console
	progress progressLine
	// gophernotes sets the variable Display before each cell and dies if its
	// type has changed. So there are two: this one holds whichever is out of scope.
	otherDisplay *fast.Bind
	publish      func(Data) error
	// Each collection of garbage must mark the interpreter's tables. This block, which
	// is never touched and so takes no memory, makes collections rarer while the data is small.
	ballast []byte
}

// NewSession prepares the interpreter ir and takes over the interrupt signal.
func NewSession(ir *fast.Interp, fallback Fallback) *Session {
	s := &Session{ir: ir, fallback: fallback, stop: newStopButton(ir), console: &console{}, ballast: make([]byte, 16<<20)}
	task.SetHost(task.Host{Context: s.stop.context, Progress: s.progress.show})
	s.stop.governSleep(imports.Packages["time"])
	exitWithParent()

	ir.Comp.Options &^= base.OptShowPrompt | base.OptTrapPanic
	ir.Comp.Filepath = "cell"
	ir.DeclFunc(unreadCheck, failIfError)
	ir.DeclFunc("Show", s.show)
	s.swapDisplay()
	delete(ir.Comp.Binds, "Display")
	ir.DeclFunc("Display", func(value any) error { s.show(value); return nil })
	s.swapDisplay()
	return s
}

func (s *Session) swapDisplay() {
	binds := s.ir.Comp.Binds
	binds["Display"], s.otherDisplay = s.otherDisplay, binds["Display"]
}

// Run executes one cell and returns its result, which is empty if it has none.
// The function source runs the cell's % and $ commands and returns the Go that
// remains. A panic in any of this is returned as an error.
func (s *Session) Run(stdout, stderr io.Writer, broadcast Broadcast, source func() string) (result Data, err error) {
	restore, err := s.console.redirect(stdout, stderr)
	if err != nil {
		return Data{}, err
	}
	defer restore()
	s.progress.moveTo(broadcast)
	s.publish, _ = s.ir.ValueOf("Display").Interface().(func(Data) error)
	s.swapDisplay()
	defer s.swapDisplay()

	defer s.stop.arm()()
	err = catch(func() error {
		values, types, err := s.evaluate(source())
		if err == nil {
			result, err = s.display(values, types)
		}
		return err
	})
	if s.stop.context().Err() != nil {
		return Data{}, errInterrupted
	}
	return result, err
}

// catch returns the error of f, or its panic as an error.
func catch(f func() error) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case error:
			err = cause
		default:
			err = errors.New(fmt.Sprint(cause))
		}
	}()
	return f()
}
