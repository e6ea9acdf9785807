// Package kernel runs notebook cells inside gophernotes. It answers Jupyter's requests,
// and adds to the interpreter the stop button, rich output for frames, models and plots,
// errors that cannot pass unseen, and messages that say what to type.
//
// It is public only so that a kernel can be built in another module. Its one
// caller is the hook in the directory gophernotes, and its API may change.
package kernel

import (
	"fmt"
	"io"
	"log"
	"sync/atomic"

	"github.com/cosmos72/gomacro/base"
	"github.com/cosmos72/gomacro/fast"
	"github.com/cosmos72/gomacro/imports"
	"github.com/cosmos72/gomacro/xreflect"
	"gonum.org/v1/plot"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/kernel/internal/render"
)

const module = "github.com/dbnkit/dbn"

// Data is gophernotes' description of one output.
type Data = render.Data

// Host is what gophernotes provides.
type Host struct {
	Interpreter *fast.Interp
	Version     string
	Help        Help
	Log         *log.Logger
	// Fallback renders the values that this package has no renderer for. The types
	// are the interpreter's, or nil where unknown.
	Fallback func(values []any, types []xreflect.Type) Data
	// RunCommands runs a cell's % and $ commands, and returns the Go that remains. It fails by panicking.
	RunCommands func(stdout, stderr io.Writer, code string) string
}

// session is the state of one notebook. A process has at most one.
type session struct {
	host     Host
	ir       *fast.Interp
	globals  *fast.Env
	stop     *stopButton
	console  *console
	progress progressLine
	atCursor *fast.Comp // the scope in which the cursor was last compiled

	// These belong to the running cell. Its goroutines may reach all but the first two.
	review      *review
	assigned    []variable // by the running step
	overwritten overwritten
	goroutines  atomic.Pointer[goroutines]
	broadcast   atomic.Pointer[Sender]
	shown       atomic.Bool
	savedPlot   atomic.Pointer[plot.Plot]
	stoppedFit  atomic.Pointer[stoppedFit]

	goroutineFailure atomic.Pointer[error] // that no cell has reported yet

	// Each collection of garbage must mark the interpreter's tables. This block, which
	// is never touched and so takes no memory, makes collections rarer while the data is small.
	ballast []byte
}

// newSession prepares the interpreter and takes over the interrupt signal.
func newSession(host Host) *session {
	ir := host.Interpreter
	s := &session{host: host, ir: ir, globals: ir.PrepareEnv(), stop: newStopButton(ir), console: &console{}, ballast: make([]byte, 16<<20)}
	task.SetHost(task.Host{Context: s.stop.context, Progress: s.progress.show})
	s.stop.governSleep(imports.Packages["time"])
	s.watchSavedPlots(imports.Packages[module+"/plots"])
	forbidExits()
	exitWithParent()

	ir.Comp.Options &^= base.OptShowPrompt | base.OptTrapPanic
	ir.Comp.Filepath = "cell"
	ir.DeclBuiltin(probeName, fast.Builtin{Compile: s.compileProbe})
	ir.DeclBuiltin(guardName, fast.Builtin{Compile: s.compileGuard, ArgMin: 1, ArgMax: 1})
	ir.DeclBuiltin(supervisorName, fast.Builtin{Compile: s.compileSupervisor, ArgMin: 1, ArgMax: 1})
	ir.DeclBuiltin(cursorName, fast.Builtin{Compile: s.compileCursor})
	ir.DeclFunc(columnsName, checkColumns)
	ir.DeclFunc(groupsName, checkGroups)
	ir.DeclFunc("Show", s.show)
	delete(ir.Comp.Binds, "Display")
	ir.DeclFunc("Display", func(value any) error { s.show(value); return nil })
	return s
}

// runCell executes code, broadcasts what it prints and shows, and returns its result, which is empty if it has none.
func (s *session) runCell(code string, broadcast Sender) (result Data, err error) {
	stdout := streamWriter{"stdout", broadcast}
	stderr := streamWriter{"stderr", broadcast}
	restore, err := s.console.redirect(stdout, stderr)
	if err != nil {
		return Data{}, err
	}
	defer restore()
	s.progress.moveTo(broadcast)
	s.broadcast.Store(&broadcast)
	s.shown.Store(false)
	s.savedPlot.Store(nil)
	s.stoppedFit.Store(nil)

	started := &goroutines{cellEnded: make(chan struct{})}
	s.goroutines.Store(started)
	defer close(started.cellEnded)

	disarm := s.stop.arm()
	err = catch(func() error {
		if failure := s.goroutineFailure.Swap(nil); failure != nil {
			return fmt.Errorf("this cell did not run, because of an earlier one: %w", *failure)
		}
		values, types, err := s.evaluate(s.host.RunCommands(stdout, stderr, code))
		if err != nil {
			return err
		}
		if saved := s.savedPlot.Load(); saved != nil && len(values) == 0 && !s.shown.Load() {
			values, types = []any{saved}, []xreflect.Type{nil}
		}
		result, err = s.display(values, types)
		return err
	})
	started.settle()
	if s.stop.pressed() {
		err = errInterrupted
	}
	disarm()
	if failure := s.goroutineFailure.Swap(nil); failure != nil {
		err = *failure
	}
	s.overwritten.end(err != nil)
	if stopped := s.stoppedFit.Load(); err != nil && stopped != nil {
		err = fmt.Errorf("%w\n%s", err, s.handOver(stopped))
	}
	return result, err
}

// streamWriter sends text to the notebook as its standard output or standard error.
type streamWriter struct {
	name      string
	broadcast Sender
}

func (w streamWriter) Write(text []byte) (int, error) {
	return len(text), w.broadcast("stream", map[string]string{"name": w.name, "text": string(text)})
}
