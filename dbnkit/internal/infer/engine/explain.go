package engine

import (
	"fmt"

	"github.com/dbnkit/dbn/dbnkit/internal/base/phrase"
)

// Explainer is an engine that can say how it will answer its job.
type Explainer interface {
	// Explain returns the method in a clause, and an estimate of the working
	// memory in bytes, without the data and the result.
	Explain() (method string, bytes float64)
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
