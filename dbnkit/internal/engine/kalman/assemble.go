package kalman

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/formula"
	"github.com/dbnkit/dbn/dbnkit/internal/gauss"
	"github.com/dbnkit/dbn/dbnkit/internal/simd"
)

// term is a carried node's or a sensor's distribution at one step.
type term struct {
	*rule
	*place
	family, c, dim int
	linearizer     cpd.Linearizer
	fresh          bool // nothing has been evaluated under this rule
	x, mean        []float64
	weights, cov   []float64
	root           []float64 // the sources of the noise, a row each
	pivots         []int
}

// side is the terms of the transition, or of the sensors.
type side struct {
	terms            []*term
	curved, constant bool
}

// assembler turns the network into the system of one step after another, and
// rebuilds only what changes. It serves one goroutine.
type assembler struct {
	*layout
	gauss.System
	combination    int // of the modes
	step, slice    int
	class          int // the slices of one class have the same families
	terms          []term
	moves, sensors side
	// now and before are the states about which the terms are linearised.
	now, before, origin []float64
	x, spare, gaps      []float64
	linearizers         []cpd.Linearizer // of each family
	rooter              gauss.Rooter
	sigma               sigmaPoints
}

func (l *layout) newAssembler() *assembler {
	a := &assembler{layout: l, class: -1, terms: make([]term, len(l.Net.Nodes()))}
	a.Transition = l.NewMap(l.N)
	a.now, a.origin = make([]float64, l.Stride), make([]float64, l.Stride)
	for _, g := range l.groups {
		s := &gauss.Sensor{Map: l.NewMap(len(g.nodes)), Values: make([]float64, len(g.nodes))}
		for row := 0; g.pinned && row < s.Size; row++ {
			s.Pins = append(s.Pins, l.places[g.nodes[row]].first+g.columns[row])
			s.Weights[row*l.Stride+s.Pins[row]] = 1
		}
		if a.Sensors = append(a.Sensors, s); g.pinned {
			l.Prepare(&s.Map)
		}
	}
	return a
}

// assemble makes the system of a step, which is the given slice of its sequence.
// prev, the belief before it, matters only if some distribution is curved.
func (a *assembler) assemble(step, slice int, prev gauss.Belief) error {
	a.step, a.slice = step, slice
	entered := min(slice, a.Net.MaxLag) != a.class
	if entered {
		a.enter(slice)
	}
	var err error
	if entered || !a.moves.constant {
		err = a.assembleMoves(prev, entered)
	}
	if err == nil && (entered || !a.sensors.constant) {
		err = a.assembleSensors(prev, entered)
	}
	if err != nil {
		a.class = -1
		return err
	}
	a.read(prev)
	return nil
}

// enter takes up the families of a slice.
func (a *assembler) enter(slice int) {
	a.class = min(slice, a.Net.MaxLag)
	a.moves, a.sensors = side{terms: a.moves.terms[:0], constant: true}, side{terms: a.sensors.terms[:0], constant: true}
	for _, node := range a.Net.Order(slice) {
		family, t, s := a.Net.FamilyAt(node, slice), &a.terms[node], &a.sensors
		r := &a.rules[family]
		if r.Family == nil {
			continue
		}
		if t.rule != r {
			dim := len(r.Shape.Columns)
			t.rule, t.place, t.family, t.dim, t.fresh = r, &a.places[node], family, dim, true
			t.mean, t.weights, t.cov = zeros(t.mean, dim), zeros(t.weights, dim*len(r.columns)), zeros(t.cov, dim*dim)
			if t.root, t.pivots, t.linearizer = t.root[:0], t.pivots[:0], nil; r.distribution != nil {
				t.linearizer = a.linearizer(family)
			}
		}
		if t.role == carried {
			s = &a.moves
		}
		s.terms, s.curved, s.constant = append(s.terms, t), s.curved || r.curved, s.constant && r.constant
	}
}

func zeros(buffer []float64, n int) []float64 {
	buffer = simd.Resize(buffer, n)
	clear(buffer)
	return buffer
}

func (a *assembler) linearizer(family int) cpd.Linearizer {
	if a.linearizers == nil {
		a.linearizers = make([]cpd.Linearizer, len(a.rules))
	}
	if a.linearizers[family] == nil {
		a.linearizers[family] = a.rules[family].distribution.NewLinearizer()
	}
	return a.linearizers[family]
}

// regressors appends a rule's regressors at the current step, given the two states.
func (a *assembler) regressors(x []float64, r *rule, now, before []float64) []float64 {
	for _, p := range r.Continuous {
		dim, j := len(a.Net.Variables[p.Variable].Columns), len(x)
		switch {
		case r.columns[j] < 0:
			x = append(x, a.Data.Series[p.Variable].Values[(a.step-p.Lag)*dim:][:dim]...)
		case r.earlier[j]:
			x = append(x, before[r.columns[j]:][:dim]...)
		default:
			x = append(x, now[r.columns[j]:][:dim]...)
		}
	}
	return x
}

// evaluate brings a term up to date, and reports whether its weights or noise changed.
func (a *assembler) evaluate(t *term, now, before []float64) (changed bool, err error) {
	if t.linearizer == nil {
		return false, nil
	}
	c := a.caseOf(t.Family, a.step, a.combination, 0)
	a.x = a.regressors(a.x[:0], t.rule, now, before)
	same := !t.fresh && c == t.c
	if same && slices.Equal(a.x, t.x) {
		return false, nil
	}
	t.x, t.c = append(t.x[:0], a.x...), c
	var weights, cov []float64
	if !same || !t.form.Steady {
		a.spare = simd.Resize(a.spare, len(t.weights)+len(t.cov))
		weights, cov = a.spare[:len(t.weights)], a.spare[len(t.weights):]
	}
	if err := t.linearizer.Linearize(t.mean, weights, cov, c, t.x); err != nil {
		t.fresh = true
		return false, a.fault(t, err)
	}
	if t.fresh = false; cov == nil {
		return false, nil
	}
	for j, column := range t.columns {
		for at := j; column < 0 && at < len(weights); at += len(t.columns) {
			weights[at] = 0
		}
	}
	if changed = !slices.Equal(weights, t.weights); changed {
		copy(t.weights, weights)
	}
	if !slices.Equal(cov, t.cov) {
		copy(t.cov, cov)
		var pivots []int
		t.root, pivots = a.rooter.Append(t.root[:0], t.dim, t.cov, t.dim, t.dim)
		t.pivots, changed = append(t.pivots[:0], pivots...), true
	}
	return changed, nil
}

func (a *assembler) fault(t *term, err error) error {
	return &evidence.StepError{Step: a.step, Err: a.Net.Blame(t.Family, err)}
}

// shift moves each carried node's earlier steps from one state into the next.
func (a *assembler) shift(now, before []float64) {
	for _, t := range a.moves.terms {
		copy(now[t.first+t.dim:], before[t.first:][:(t.depth-1)*t.dim])
	}
}

func (a *assembler) assembleMoves(prev gauss.Belief, changed bool) error {
	if a.before = a.origin; a.moves.curved {
		a.before = a.Mean(prev)
	}
	a.shift(a.now, a.before)
	for _, t := range a.moves.terms {
		different, err := a.evaluate(t, a.now, a.before)
		if err != nil {
			return err
		}
		copy(a.now[t.first:], t.mean)
		changed = changed || different
	}
	m := &a.Transition
	if a.moves.curved && a.method == unscented {
		return a.unscentedMoves(prev)
	}
	if changed {
		a.buildMoves()
		a.Prepare(m)
	}
	a.passThrough(m, a.now, a.before, a.moves.curved)
	return nil
}

// passThrough sets a map's offset so that it takes a state, which is 0 unless curved, to a result.
func (a *assembler) passThrough(m *gauss.Map, result, state []float64, curved bool) {
	for i, y := range result[:m.Size] {
		if curved {
			y -= floats.Dot(m.Weights[i*a.Stride:][:a.N], state[:a.N])
		}
		m.Offset[i] = y
	}
}

// buildMoves substitutes the arcs within the slice, so that the whole state
// depends on the previous one and on independent sources of noise.
func (a *assembler) buildMoves() {
	m, stride := &a.Transition, a.Stride
	clear(m.Weights)
	m.Noise, m.Vague = m.Noise[:0], m.Vague[:0]
	if a.columns == 0 {
		m.Noise = appendRow(m.Noise, stride, 0, []float64{1})
	}
	for _, t := range a.moves.terms {
		for k := t.first; k < t.first+(t.depth-1)*t.dim; k++ {
			m.Weights[(k+t.dim)*stride+k] = 1
		}
		for i := range t.dim {
			row := m.Weights[(t.first+i)*stride:][:stride]
			for j, weight := range t.weights[i*len(t.columns):][:len(t.columns)] {
				switch column := t.columns[j]; {
				case weight == 0:
				case t.earlier[j]:
					row[column] += weight
				default:
					floats.AddScaled(row, weight, m.Weights[column*stride:][:stride])
					addColumn(m.Noise, stride, t.first+i, weight, column)
					addColumn(m.Vague, stride, t.first+i, weight, column)
				}
			}
			if t.linearizer == nil {
				m.Vague = appendRow(m.Vague, stride, t.first+i, []float64{1})
			}
		}
		for source := range slices.Chunk(t.root, t.dim) {
			m.Noise = appendRow(m.Noise, stride, t.first, source)
		}
	}
}

// appendRow appends a row that has values from an offset on, and is otherwise 0.
func appendRow(rows []float64, stride, offset int, values []float64) []float64 {
	rows = append(rows, make([]float64, stride)...)
	copy(rows[len(rows)-stride+offset:], values)
	return rows
}

func addColumn(rows []float64, stride, to int, weight float64, from int) {
	for at := 0; at < len(rows); at += stride {
		rows[at+to] += weight * rows[at+from]
	}
}

func (a *assembler) assembleSensors(prev gauss.Belief, changed bool) error {
	point := a.origin
	if a.sensors.curved {
		point = a.predicted(prev)
	}
	for _, t := range a.sensors.terms {
		different, err := a.evaluate(t, point, nil)
		if err != nil {
			return err
		}
		changed = changed || different
	}
	if a.sensors.curved && a.method == unscented {
		return a.unscentedSensors(prev, point)
	}
	if changed {
		a.buildSensors()
	}
	for _, t := range a.sensors.terms {
		for i, r := range t.readings {
			a.Sensors[r.group].Offset[r.row] = t.mean[i]
		}
	}
	for _, s := range a.Sensors {
		if s.Pins == nil && changed {
			a.Prepare(&s.Map)
		}
		if s.Pins == nil && a.sensors.curved {
			a.passThrough(&s.Map, s.Offset, point, true)
		}
	}
	return nil
}

func (a *assembler) predicted(prev gauss.Belief) []float64 {
	a.Apply(&a.Transition, a.now, a.Mean(prev))
	return a.now
}

func (a *assembler) buildSensors() {
	for _, s := range a.Sensors {
		if s.Pins == nil {
			clear(s.Weights)
			s.Noise, s.Vague = s.Noise[:0], s.Vague[:0]
		}
	}
	for _, t := range a.sensors.terms {
		for i, r := range t.readings {
			s := a.Sensors[r.group]
			for j, weight := range t.weights[i*len(t.columns):][:len(t.columns)] {
				if weight != 0 {
					s.Weights[r.row*a.Stride+t.columns[j]] = weight
				}
			}
			if t.linearizer == nil {
				s.Vague = appendRow(s.Vague, s.Stride, r.row, []float64{1})
			}
		}
		for k, pivot := range t.pivots {
			// A node that spans groups has independent columns, so a source stays in one.
			s := a.Sensors[t.readings[pivot].group]
			s.Noise = appendRow(s.Noise, s.Stride, 0, nil)
			for i, x := range t.root[k*t.dim:][:t.dim] {
				if x != 0 {
					s.Noise[len(s.Noise)-s.Stride+t.readings[i].row] = x
				}
			}
		}
	}
}

// read hands the step's evidence to the sensors. An angle takes the turn nearest to its prediction.
func (a *assembler) read(prev gauss.Belief) {
	for _, node := range a.witnesses {
		t := &a.terms[node]
		values := a.evidenceOn(t)
		for i, r := range t.readings {
			a.Sensors[r.group].Values[r.row] = values[i]
		}
		for i := 0; t.angle && i < t.dim; i++ {
			s, row := a.Sensors[t.readings[i].group], t.readings[i].row
			expected := s.Offset[row] + floats.Dot(s.Weights[row*a.Stride:][:a.Stride], a.predicted(prev))
			s.Values[row] = expected + formula.Wrap(values[i]-expected)
		}
	}
}

// evidenceOn returns a node's values at the current step; NaN is missing.
func (a *assembler) evidenceOn(t *term) []float64 {
	if values := a.Data.Series[t.Node].Values; values != nil {
		return values[a.step*t.dim:][:t.dim]
	}
	for len(a.gaps) < t.dim {
		a.gaps = append(a.gaps, math.NaN())
	}
	return a.gaps[:t.dim]
}

// blame words a failure of the filter at the current step.
func (a *assembler) blame(err error) error {
	var contradiction *gauss.Contradiction
	if errors.As(err, &contradiction) {
		return evidence.Impossible(a.step, &a.Net.Variables[a.groups[contradiction.Sensor].nodes[contradiction.Reading]])
	}
	return &evidence.StepError{Step: a.step, Err: err}
}
