package engine

import (
	"errors"
	"fmt"

	"github.com/dbnkit/dbn/dbnkit/internal/base/phrase"
)

// UnsuitedError says why an engine cannot serve a job that another might.
type UnsuitedError struct {
	Reason string
	// Undeclared means that the engine has the verb for no model.
	Undeclared bool
}

func (e *UnsuitedError) Error() string { return e.Reason }

// Unsuited returns an *UnsuitedError.
func Unsuited(format string, args ...any) error {
	return &UnsuitedError{Reason: fmt.Sprintf(format, args...)}
}

// IsUnsuited reports whether err is, or wraps, an *UnsuitedError.
func IsUnsuited(err error) bool {
	_, unsuited := errors.AsType[*UnsuitedError](err)
	return unsuited
}

// IsUndeclared reports whether err refuses a verb that the engine has for no model.
func IsUndeclared(err error) bool {
	unsuited, ok := errors.AsType[*UnsuitedError](err)
	return ok && unsuited.Undeclared
}

// MaxBytes is the most working memory that an exact engine plans for.
const MaxBytes = 4 << 30

// TooLargeError says that an engine applies to a job, but that the work is past
// its limit. The planner then refuses, where for an UnsuitedError it might approximate.
type TooLargeError struct {
	Reason string
	Bytes  float64 // 0 if the limit is not on memory
}

func (e *TooLargeError) Error() string { return e.Reason }

// TooLarge returns a *TooLargeError for work that needs the given memory, and says why.
func TooLarge(bytes float64, format string, args ...any) error {
	return &TooLargeError{fmt.Sprintf("%s, which needs %s of memory, and the limit is %s", fmt.Sprintf(format, args...), phrase.Bytes(bytes), phrase.Bytes(MaxBytes)), bytes}
}

// IsTooLarge reports whether err is, or wraps, a *TooLargeError.
func IsTooLarge(err error) bool {
	_, tooLarge := errors.AsType[*TooLargeError](err)
	return tooLarge
}

// ErrForeignState refuses a state that a codec did not save.
var ErrForeignState = errors.New("the saved state belongs to another model or engine")

// MaxListed is the most paths that are listed for one sequence.
const MaxListed = 1 << 20

// ErrTooManyPaths refuses to list more.
var ErrTooManyPaths = fmt.Errorf("a sequence has more than %d paths to list; choose fewer nodes with Nodes, or use SamplePaths", MaxListed)
