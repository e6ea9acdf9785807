package kernel

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"reflect"
	"sync"
	"time"

	"github.com/cosmos72/gomacro/fast"
	"github.com/cosmos72/gomacro/imports"
)

var errInterrupted = errors.New("interrupted")

// stopButton turns Jupyter's interrupt signal into the end of the running cell:
// a cancelled context for compiled code, an interrupt for interpreted code.
type stopButton struct {
	ir     *fast.Interp
	mu     sync.Mutex
	ctx    context.Context
	cancel context.CancelFunc // nil between cells
}

func newStopButton(ir *fast.Interp) *stopButton {
	b := &stopButton{ir: ir, ctx: context.Background()}
	presses := make(chan os.Signal, 1)
	signal.Notify(presses, os.Interrupt)
	go func() {
		for range presses {
			b.press()
		}
	}()
	return b
}

func (b *stopButton) press() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.cancel != nil {
		b.cancel()
		b.ir.Interrupt(os.Interrupt)
	}
}

// pressed reports whether the running cell has been stopped.
func (b *stopButton) pressed() bool { return b.context().Err() != nil }

// arm gives a cell its context, which after a press stays cancelled until disarm.
// Disarming does not cancel it: goroutines may outlive their cell.
func (b *stopButton) arm() (disarm func()) {
	b.set(context.WithCancel(context.Background()))
	return func() { b.set(context.Background(), nil) }
}

func (b *stopButton) set(ctx context.Context, cancel context.CancelFunc) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.ctx, b.cancel = ctx, cancel
}

func (b *stopButton) context() context.Context {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.ctx
}

// governSleep replaces the notebook's time.Sleep with one that a press ends.
func (b *stopButton) governSleep(timePackage imports.Package) {
	timePackage.Binds["Sleep"] = reflect.ValueOf(func(d time.Duration) {
		select {
		case <-time.After(d):
		case <-b.context().Done():
		}
	})
}

// exitWithParent ends the kernel when the program that started it is killed.
// Jupyter and `dbnkit run` ask for this by setting JPY_PARENT_PID.
func exitWithParent() {
	if os.Getenv("JPY_PARENT_PID") == "" {
		return
	}
	parent := os.Getppid()
	go func() {
		for os.Getppid() == parent {
			time.Sleep(250 * time.Millisecond)
		}
		os.Exit(1)
	}()
}
