package kalman

import (
	"fmt"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/gauss"
)

const (
	// maxColumns limits the state and each sensor; a step costs their cube.
	maxColumns = 2048
	// maxModes limits the combinations of unknown discrete values that a step depends on.
	maxModes = 1024
	// groupSize is the number of independent readings that are best taken together.
	groupSize = 16
)

// role is the part that a variable plays in a job.
type role int

const (
	// An emission depends on no unknown number, and is known or has no children.
	emission role = iota
	// A carried node is a continuous parent that may be unknown, so the state holds it.
	carried
	// A sensor is a continuous node that is known or has no children.
	sensor
	// A mode is a discrete parent that may be unknown.
	mode
)

// place says where a variable's values lie.
type place struct {
	role role
	// depth is the number of its latest steps that the state, or the modes, hold.
	depth int
	// first is the state's column for a carried node; earlier steps follow it. For
	// a mode it is the place value of its digit in a combination.
	first int
	// readings gives the row of each column that may have evidence.
	readings []reading
	angle    bool
	// diagonal marks a wide sensor with independent noises, which are never held as a matrix.
	diagonal bool
}

// rule is a family of a carried node or a sensor.
type rule struct {
	*network.Family
	distribution cpd.Linearizable // nil if diffuse
	diffuse      *cpd.Diffuse
	form         cpd.Form
	// columns gives the state's column for each regressor, or -1 if it is known.
	// earlier marks those that lie in the previous step's state.
	columns []int
	earlier []bool
	// curved means that it must be approximated, and constant that no step changes it.
	curved, constant bool
}

// stateSpace writes a network, given what its data leaves unknown, as a state-space model.
type stateSpace struct {
	*engine.Job
	gauss.Space
	method          method
	places          []place
	rules           []rule // for each family
	groups          []group
	emitters, modes []int
	sensed          []int // the nodes that have readings
	columns         int   // of the state, not counting an idle one
	combinations    int   // of the modes
	curved          bool
}

// method is how the distributions that are not linear-Gaussian are treated.
type method int

const (
	exact method = iota
	extended
	unscented
)

func newStateSpace(job *engine.Job, how method) (*stateSpace, error) {
	l := &stateSpace{Job: job, method: how, places: make([]place, len(job.Net.Variables)), rules: make([]rule, len(job.Net.Families)), combinations: 1}
	if !slices.ContainsFunc(job.Net.Nodes(), func(v network.Variable) bool { return !v.Discrete() }) {
		return nil, engine.Unsuited("no node is continuous")
	}
	l.findUnknownParents()
	for node := range l.Net.Nodes() {
		if err := l.admit(node); err != nil {
			return nil, err
		}
	}
	if err := l.arrange(); err != nil {
		return nil, err
	}
	for i := range l.rules {
		if r := &l.rules[i]; r.Family != nil {
			l.locateRegressors(r)
		}
	}
	l.groupReadings()
	return l, l.checkApproximation()
}

// arrange gives the carried nodes their columns, and the modes their digits.
func (l *stateSpace) arrange() error {
	for _, f := range l.Net.Families {
		for _, p := range f.Parents {
			// A child of the parent's own role reads the previous step's state as well.
			parent, depth := &l.places[p.Variable], p.Lag+1
			if parent.role == l.places[f.Node].role {
				depth = max(1, p.Lag)
			}
			parent.depth = max(parent.depth, depth)
		}
	}
	for node, v := range l.Net.Nodes() {
		switch p := &l.places[node]; p.role {
		case carried:
			p.first, l.columns = l.columns, l.columns+p.depth*len(v.Columns)
		case mode:
			p.first = l.combinations
			for range p.depth {
				l.combinations *= len(v.States)
				if l.combinations > maxModes {
					return engine.Unsuited("the discrete parents that are not always known, such as %q, have more than %d combinations", v.Name, maxModes)
				}
			}
		}
	}
	if l.columns > maxColumns && l.modes != nil {
		return engine.Unsuited("a switching state of %d numbers is past the limit, %d", l.columns, maxColumns)
	} else if l.columns > maxColumns {
		return &engine.TooLargeError{Reason: fmt.Sprintf("the state would hold %d numbers, and the limit is %d", l.columns, maxColumns)}
	}
	// With nothing to carry, one idle column spares the arithmetic a special case.
	l.Space = gauss.NewSpace(max(1, l.columns))
	return nil
}

func (l *stateSpace) locateRegressors(r *rule) {
	for _, p := range r.Continuous {
		parent, dim := &l.places[p.Variable], len(l.Net.Variables[p.Variable].Columns)
		lag, earlier := p.Lag, p.Lag > 0 && l.places[r.Node].role == carried
		if earlier {
			lag--
		}
		for d := range dim {
			column := -1
			if parent.role == carried {
				column = parent.first + lag*dim + d
			}
			r.columns, r.earlier = append(r.columns, column), append(r.earlier, earlier && column >= 0)
		}
	}
	r.constant = !r.curved && r.Shape.Cases == 1 && !slices.Contains(r.columns, -1)
}

// digit returns a mode's state some steps back, in a combination.
func (l *stateSpace) digit(combination, node, lag int) int {
	size := len(l.Net.Variables[node].States)
	combination /= l.places[node].first
	for range lag {
		combination /= size
	}
	return combination % size
}

// caseOf returns a family's case at a step, under a combination of the modes. The
// family of a mode also needs the previous combination.
func (l *stateSpace) caseOf(f *network.Family, step, combination, previous int) int {
	c := 0
	for _, p := range f.Discrete {
		c *= len(l.Net.Variables[p.Variable].States)
		switch {
		case l.places[p.Variable].role != mode:
			c += int(l.Data.Series[p.Variable].States[step-p.Lag])
		case p.Lag > 0 && l.places[f.Node].role == mode:
			c += l.digit(previous, p.Variable, p.Lag-1)
		default:
			c += l.digit(combination, p.Variable, p.Lag)
		}
	}
	return c
}

func (l *stateSpace) familyAt(node, slice int) *network.Family {
	return &l.Net.Families[l.Net.FamilyAt(node, slice)]
}
