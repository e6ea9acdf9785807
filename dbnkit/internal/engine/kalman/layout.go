package kalman

import (
	"fmt"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/gauss"
	"github.com/dbnkit/dbn/dbnkit/internal/model"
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
	// A bystander depends on no unknown number, and is known or has no children.
	bystander role = iota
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
}

type reading struct{ group, row int }

// group is the readings of one gauss.Sensor.
type group struct {
	nodes, columns []int // of each row
	pinned         bool  // they are columns of the state
}

// rule is a family of a carried node or a sensor.
type rule struct {
	*model.Family
	distribution cpd.Linearizable // nil if diffuse
	form         cpd.Form
	// columns gives the state's column for each regressor, or -1 if it is known.
	// earlier marks those that lie in the previous step's state.
	columns []int
	earlier []bool
	// curved means that it must be approximated, and constant that no step changes it.
	curved, constant bool
}

// layout writes a network, given what its data leaves unknown, as a state-space model.
type layout struct {
	*engine.Job
	gauss.Space
	method            method
	places            []place
	rules             []rule // for each family
	groups            []group
	bystanders, modes []int
	witnesses         []int // the nodes that have readings
	columns           int   // of the state, not counting an idle one
	combinations      int   // of the modes
	curved            bool
}

// method is how the distributions that are not linear-Gaussian are treated.
type method int

const (
	exact method = iota
	extended
	unscented
)

func newLayout(job *engine.Job, how method) (*layout, error) {
	l := &layout{Job: job, method: how, places: make([]place, len(job.Net.Variables)), rules: make([]rule, len(job.Net.Families)), combinations: 1}
	if !slices.ContainsFunc(job.Net.Nodes(), func(v model.Variable) bool { return !v.Discrete() }) {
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

func (l *layout) findUnknownParents() {
	for _, f := range l.Net.Families {
		for _, p := range f.Parents {
			switch v := &l.Net.Variables[p.Variable]; {
			case v.Input || l.Verb != engine.Stream && l.Data.Series[p.Variable].Complete:
			case v.Discrete():
				l.places[p.Variable].role = mode
			default:
				l.places[p.Variable].role = carried
			}
		}
	}
}

// hidden marks a family's regressors that the state holds.
func (l *layout) hidden(f *model.Family) []bool {
	marks := make([]bool, 0, len(f.Shape.Regressors))
	for _, p := range f.Continuous {
		for range l.Net.Variables[p.Variable].Columns {
			marks = append(marks, l.places[p.Variable].role == carried)
		}
	}
	return marks
}

// admit settles a node's role, or says why it has none.
func (l *layout) admit(node int) error {
	v, p := &l.Net.Variables[node], &l.places[node]
	involved, gaussian := p.role == carried, !v.Discrete()
	rules := make([]rule, len(v.Families))
	for i, family := range v.Families {
		f := &l.Net.Families[family]
		hidden := l.hidden(f)
		involved = involved || slices.Contains(hidden, true)
		rules[i] = newRule(f, hidden)
		gaussian = gaussian && !rules[i].curved
	}
	switch {
	case !involved && !gaussian && p.role == mode:
		l.modes = append(l.modes, node)
		return nil
	case !involved && !gaussian:
		l.bystanders = append(l.bystanders, node)
		return nil
	case v.Discrete():
		return engine.Unsuited("node %q is discrete, and depends on a number that is not always known", v.Name)
	case len(v.Columns) > maxColumns:
		return engine.Unsuited("node %q has %d columns, and the limit is %d", v.Name, len(v.Columns), maxColumns)
	case p.role != carried:
		p.role = sensor
	}
	for i, r := range rules {
		switch {
		case r.curved && l.method == exact:
			return engine.Unsuited("%s is not linear-Gaussian in what is unknown", r.Title)
		case r.curved && r.distribution == nil:
			return engine.Unsuited("%s has no mean and covariance to approximate it by", r.Title)
		case r.form.Opaque && l.method == extended:
			return engine.Unsuited("%s has entries that depend on what is unknown, and gives no derivatives of them", r.Title)
		case r.distribution == nil && i == len(rules)-1:
			return engine.Unsuited("%s is diffuse at every step; only a start or a static node can be", r.Title)
		}
		l.rules[v.Families[i]], l.curved, p.angle = r, l.curved || r.curved, p.angle || r.form.Angle
	}
	return nil
}

func newRule(f *model.Family, hidden []bool) rule {
	r, distribution := rule{Family: f}, f.CPD
	switch distribution.(type) {
	case *cpd.Diffuse:
		return r
	case cpd.Repeat:
		distribution, _ = cpd.NewCopy(f.Shape, false) // it fails only where the Repeat would have
	}
	if r.distribution, _ = distribution.(cpd.Linearizable); r.distribution != nil {
		r.form = r.distribution.Form(hidden)
	}
	r.curved = !r.form.Exact(hidden)
	return r
}

// arrange gives the carried nodes their columns, and the modes their digits.
func (l *layout) arrange() error {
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
				if l.combinations *= len(v.States); l.combinations > maxModes {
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

func (l *layout) locateRegressors(r *rule) {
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

// groupReadings puts evidence on the state first, and then the sensors.
func (l *layout) groupReadings() {
	for _, pinned := range []bool{true, false} {
		open := len(l.groups) // the first group that may take more
		for node, v := range l.Net.Nodes() {
			p := &l.places[node]
			if pinned && (p.role != carried || l.Verb != engine.Stream && l.Data.Series[node].Empty()) || !pinned && p.role != sensor {
				continue
			}
			l.witnesses = append(l.witnesses, node)
			piece := len(v.Columns)
			if piece > 2*groupSize && l.independent(node) {
				piece = 1
			}
			for d := range v.Columns {
				// Sigma points correlate the errors of all sensors, so those stay together.
				whole := pinned || l.method == unscented && l.curved
				if last := len(l.groups) - 1; last < open || !whole && d%piece == 0 && len(l.groups[last].nodes)+piece > groupSize {
					l.groups = append(l.groups, group{pinned: pinned})
				}
				g := &l.groups[len(l.groups)-1]
				p.readings = append(p.readings, reading{len(l.groups) - 1, len(g.nodes)})
				g.nodes, g.columns = append(g.nodes, node), append(g.columns, d)
			}
		}
	}
}

// independent reports whether a node's columns have uncorrelated noise.
func (l *layout) independent(node int) bool {
	for _, family := range l.Net.Variables[node].Families {
		g, ok := l.Net.Families[family].CPD.(*cpd.Gaussian)
		if !ok {
			return false
		}
		for _, normal := range g.Normals {
			for at, x := range normal.Cov {
				if x != 0 && at%(len(normal.Var)+1) != 0 {
					return false
				}
			}
		}
	}
	return true
}

// checkApproximation refuses what a Gaussian approximation would get wrong without a sign.
func (l *layout) checkApproximation() error {
	if !l.curved {
		return nil
	}
	moves := make([]bool, len(l.places)) // whether a variable moves another node's mean
	for _, r := range l.rules {
		if r.Family != nil && r.distribution == nil {
			return engine.Unsuited("%s is diffuse, which leaves no point to linearise about; give it a wide Gaussian", r.Title)
		}
		l.eachHiddenParent(&r, func(variable, regressor int) {
			moves[variable] = moves[variable] || r.form.InMean[regressor] && variable != r.Node
		})
	}
	var err error
	for _, r := range l.rules {
		l.eachHiddenParent(&r, func(variable, regressor int) {
			if r.form.InNoise[regressor] && !moves[variable] && variable != r.Node {
				err = engine.Unsuited("%q enters %s only through its variance, so a Kalman update would learn nothing about it", r.Shape.Regressors[regressor], r.Title)
			}
		})
	}
	return err
}

func (l *layout) eachHiddenParent(r *rule, visit func(variable, regressor int)) {
	if r.Family == nil {
		return
	}
	regressor := 0
	for _, p := range r.Continuous {
		for range l.Net.Variables[p.Variable].Columns {
			if r.columns[regressor] >= 0 {
				visit(p.Variable, regressor)
			}
			regressor++
		}
	}
}

// digit returns a mode's state some steps back, in a combination.
func (l *layout) digit(combination, node, lag int) int {
	size := len(l.Net.Variables[node].States)
	combination /= l.places[node].first
	for range lag {
		combination /= size
	}
	return combination % size
}

// caseOf returns a family's case at a step, under a combination of the modes. The
// family of a mode also needs the previous combination.
func (l *layout) caseOf(f *model.Family, step, combination, previous int) int {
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

func (l *layout) familyAt(node, slice int) *model.Family {
	return &l.Net.Families[l.Net.FamilyAt(node, slice)]
}
