package cpd

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/model"
)

// Tunable is a distribution with numbers of its own. Through it they are
// counted, searched directly and given standard errors. It honours the
// declaration's "fixed" (see Select); "all" and "shared" are honoured for it.
type Tunable interface {
	// Free returns the free numbers, on a scale without bounds.
	Free() []float64
	// WithFree returns the distribution at other values of what the receiver's
	// Free returns. It fails where they make no distribution.
	WithFree(free []float64, prior Prior) (CPD, error)
}

// ErrNoUpdate is what Update returns if a Tunable has no M-step.
var ErrNoUpdate = errors.New("the distribution has no M-step")

// Carrier is a distribution whose statistics depend on its parameters.
type Carrier interface {
	// Carry restates statistics gathered under the receiver for next, which came from its Update or WithFree.
	Carry(stats Stats, next CPD) Stats
}

// Summarised is a distribution whose statistics say all that the data says of it.
type Summarised interface {
	Carrier
	// LogLikelihood returns the expected log-likelihood of the complete data behind stats.
	LogLikelihood(stats Stats) float64
}

// unlisted reports whether Fit has yet to read some of the states from the data.
func (s Shape) unlisted() bool {
	unknown := []string{"?"}
	return slices.Equal(s.States, unknown) || slices.ContainsFunc(s.Discrete, func(p DiscreteParent) bool { return slices.Equal(p.States, unknown) })
}

// selections reads "fixed" and "tied".
func selections(l model.Learning, shape Shape) (fixed, tied *Selection, err error) {
	fixed, err = Select("fixed", l.Fixed, shape)
	tied, tiedErr := Select("tied", l.Tied, shape)
	return fixed, tied, cmp.Or(err, tiedErr)
}

// ruled is a distribution that reads all of model.Learning.
type ruled interface{ ruled() }

func (*Table) ruled()    {}
func (*Gaussian) ruled() {}
func (*Mixture) ruled()  {}

// checkLearning refuses what a distribution would silently ignore.
func checkLearning(s model.CPD, d CPD) error {
	_, tunable := d.(Tunable)
	switch _, ok := d.(ruled); {
	case ok:
	case len(s.Tied) > 0 || s.Prior.OnNormals() || len(s.Prior.Counts) > 0:
		return fmt.Errorf(`this %s distribution takes no "tied" or "prior"`, s.Kind)
	case !tunable && slices.ContainsFunc(s.Fixed, func(what string) bool { return what != "all" }):
		return fmt.Errorf(`this %s distribution has no numbers of its own to fix; fix its named parameters`, s.Kind)
	}
	return nil
}
