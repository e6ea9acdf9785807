package kalman

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/gauss"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// Dynamics is the state of a network and its transitions, for an engine that reads
// the other nodes by itself. The noise is Gaussian, and the means may be curved.
type Dynamics struct {
	gauss.Space
	Curved bool
	layout *stateSpace
}

// NewDynamics lays out the state of a job, or says why it is not Gaussian.
func NewDynamics(job *engine.Job) (*Dynamics, error) {
	l := &stateSpace{Job: job, method: extended, places: make([]place, len(job.Net.Variables)), rules: make([]rule, len(job.Net.Families)), combinations: 1}
	l.findUnknownParents()
	for node := range l.Net.Nodes() {
		if err := l.admitToDynamics(node); err != nil {
			return nil, err
		}
	}
	if err := l.arrange(); err != nil {
		return nil, err
	}
	if l.columns == 0 {
		return nil, engine.Unsuited("no unknown number is a parent")
	}
	for i := range l.rules {
		if r := &l.rules[i]; r.Family != nil {
			l.locateRegressors(r)
		}
	}
	return &Dynamics{Space: l.Space, Curved: l.curved, layout: l}, nil
}

func (l *stateSpace) admitToDynamics(node int) error {
	v := &l.Net.Variables[node]
	switch role := l.places[node].role; {
	case role == mode:
		return engine.Unsuited("node %q is a discrete parent that may be unknown", v.Name)
	case role != carried:
		return nil
	case v.Observed || !l.Data.Series[node].Empty():
		return engine.Unsuited("node %q is a parent that may be known at some steps only", v.Name)
	}
	if err := l.admit(node); err != nil {
		return err
	}
	for _, family := range v.Families {
		r := &l.rules[family]
		gaussian := r.form
		gaussian.Affine = gaussian.Affine || cpd.AsFormula(r.CPD) != nil
		if r.distribution != nil && !gaussian.Exact(l.hidden(r.Family)) {
			return engine.Unsuited("%s is a state whose noise is not Gaussian, or depends on what is unknown", r.Title)
		}
	}
	return nil
}

// Column returns the state's first column for a node, or -1 if the state does not hold it.
func (d *Dynamics) Column(node int) int {
	if p := &d.layout.places[node]; p.role == carried {
		return p.first
	}
	return -1
}

// Regressors returns the state's column for each regressor of a family whose node
// is not in the state, or -1 where the data gives it.
func (d *Dynamics) Regressors(f *network.Family) []int {
	r := rule{Family: f}
	d.layout.locateRegressors(&r)
	return r.columns
}

// Mover assembles the transitions of Dynamics, on one goroutine.
type Mover struct {
	a *assembler

	machines                 []*cpd.FormulaMachine // of each family
	points                   cpd.Points
	variance, effects, named []float64
	// reversibles has a place for each family.
	reversibles []reversible
}

// NewMover returns a mover for a job like that of the dynamics. It may have other numbers and other rows.
func (d *Dynamics) NewMover(job *engine.Job) *Mover {
	l := *d.layout
	l.Job = job
	l.rules = slices.Clone(l.rules)
	m := &Mover{a: l.newAssembler()}
	m.machines = make([]*cpd.FormulaMachine, len(l.rules))
	m.reversibles = make([]reversible, len(l.rules))
	m.a.linearizers = make([]cpd.Linearizer, len(l.rules))
	for family, r := range l.rules {
		if r.distribution != nil {
			m.reversibles[family] = reversible{Reversible: cpd.NewReversible(r.distribution), by: cpd.NewLinearization(&r.Shape)}
			m.a.linearizers[family] = m.reversibles[family]
		}
	}
	return m
}

type reversible struct {
	cpd.Reversible
	by cpd.Linearization
}

// Rebind takes up the numbers of the job's network, once that has been replaced.
func (m *Mover) Rebind() {
	for family, r := range m.reversibles {
		if r.Reversible != nil {
			r.Rebind(m.a.Net.Families[family].CPD)
		}
	}
	clear(m.machines)
	m.a.class = -1
	for i := range m.a.terms {
		m.a.terms[i].fresh = true
	}
}

// Map returns the transition about the last Move, without its offset.
func (m *Mover) Map() *gauss.Map { return &m.a.Transition }

// Move sets the state at a step, given the one before and the value of each source of
// noise. Those of Map's Diffuse come first. It reports whether Map has changed.
func (m *Mover) Move(now, before, noise []float64, step, slice int) (changed bool, err error) {
	a := m.a
	a.step, a.slice = step, slice
	changed = min(slice, a.Net.MaxLag) != a.class
	if changed {
		a.enter(slice)
	}
	a.shift(now, before)
	diffuse, finite := 0, m.diffuseSources()
	for _, t := range a.moves.terms {
		different, err := a.evaluate(t, now, before)
		if err != nil {
			a.class = -1
			return false, err
		}
		changed = changed || different
		own := now[t.first:][:t.dim]
		copy(own, t.mean)
		if t.linearizer == nil {
			diffuse += copy(own, noise[diffuse:])
		}
		for at := 0; at < len(t.root); at += t.dim {
			floats.AddScaled(own, noise[finite], t.root[at:][:t.dim])
			finite++
		}
	}
	if changed {
		a.buildMoves()
	}
	return changed, nil
}

// Repeats reports whether a slice has the very transition of the last Move.
func (m *Mover) Repeats(slice int) bool {
	return m.a.moves.constant && min(slice, m.a.Net.MaxLag) == m.a.class
}

func (m *Mover) diffuseSources() int {
	count := 0
	for _, t := range m.a.moves.terms {
		if t.linearizer == nil {
			count += t.dim
		}
	}
	return count
}

// MoveMany repeats the last Move at many points. Each argument has a slice for each column or source.
func (m *Mover) MoveMany(now, before, noise [][]float64) error {
	terms := m.a.moves.terms
	for _, t := range terms {
		for k := t.first; k < t.first+(t.depth-1)*t.dim; k++ {
			copy(now[k+t.dim], before[k])
		}
	}
	diffuse, finite := 0, m.diffuseSources()
	for _, t := range terms {
		own := now[t.first:][:t.dim]
		if t.linearizer == nil {
			for _, column := range own {
				copy(column, noise[diffuse])
				diffuse++
			}
			continue
		}
		if err := m.meansOf(own, t, now, before); err != nil {
			return m.a.fault(t, err)
		}
		for source := range slices.Chunk(t.root, t.dim) {
			for i, x := range source {
				floats.AddScaled(own[i], x, noise[finite])
			}
			finite++
		}
	}
	return nil
}

func (m *Mover) meansOf(means [][]float64, t *term, now, before [][]float64) error {
	at := &m.points
	at.N = len(means[0])
	at.Continuous = at.Continuous[:0]
	for j, column := range t.columns {
		switch {
		case column < 0:
			at.Continuous = append(at.Continuous, t.x[j:j+1])
		case t.earlier[j]:
			at.Continuous = append(at.Continuous, before[column])
		default:
			at.Continuous = append(at.Continuous, now[column])
		}
	}
	if t.curved {
		return m.curvedMeans(means[0], t)
	}
	for i, mean := range means {
		weights := t.weights[i*len(t.columns):][:len(t.columns)]
		simd.Fill(mean, t.mean[i]-floats.Dot(weights, t.x))
		for j, weight := range weights {
			if weight != 0 {
				floats.AddScaled(mean, weight, at.Continuous[j])
			}
		}
	}
	return nil
}

func (m *Mover) curvedMeans(means []float64, t *term) error {
	at := &m.points
	at.Discrete = at.Discrete[:0]
	for _, p := range t.Discrete {
		at.Discrete = append(at.Discrete, []float64{float64(m.a.Data.Series[p.Variable].States[m.a.step-p.Lag])})
	}
	if m.machines[t.family] == nil {
		m.machines[t.family] = cpd.AsFormula(m.a.Net.Families[t.family].CPD).NewMachine()
	}
	m.variance = simd.Resize(m.variance, at.N)
	return m.machines[t.family].Moments(means, m.variance, at)
}
