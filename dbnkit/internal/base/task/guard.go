package task

import (
	"fmt"
	"runtime/debug"
)

type aborted struct{ error }

// Abort ends the work that the nearest Guard runs, which returns err. It is for
// inner loops whose signatures carry no error.
func Abort(err error) { panic(aborted{err}) }

// Guard runs work and turns a panic into an error that holds its stack.
func Guard(work func() error) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case aborted:
			err = cause.error
		default:
			err = fmt.Errorf("internal error: %v; this is a fault in dbnkit, so please report it with this stack:\n%s", cause, debug.Stack())
		}
	}()
	return work()
}
