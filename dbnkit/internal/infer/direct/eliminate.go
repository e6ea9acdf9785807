package direct

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/factor"
	"github.com/dbnkit/dbn/dbnkit/internal/num/elim"
	"github.com/dbnkit/dbn/dbnkit/internal/num/logspace"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
	"gonum.org/v1/gonum/floats"
)

// elimination sums the unrolled network a variable at a time (Zhang and Poole 1994), with each
// static node as one variable. Passing a message from step to step would tie all the static
// nodes together, however loosely the network does.
type elimination struct {
	*unrolled
	terms    []term
	unknowns []unknown // by number
	problem  elim.Problem
	// tables has the sum of the terms with each scope, and tableOf each term's place there, or -1.
	tables  [][]float64
	tableOf []int
	offset  float64
}

// mostUnknowns limits a sequence, since planning takes time in their square.
const mostUnknowns = 4096

// OpenElimination returns the engine that eliminates the variables of each unrolled
// sequence, if that costs under budget nanoseconds in all.
func OpenElimination(g *factor.Graph, budget float64) (engine.Engine, bool) {
	d := &direct{Graph: g, plans: &plans{known: map[string]*elim.Plan{}}}
	for sequence := range g.Data.Sequences() {
		u, cells := &unrolled{direct: d, first: g.Data.Bounds[sequence], end: g.Data.Bounds[sequence+1]}, 0.0
		for step := u.first; step < u.end && len(u.terms) <= mostFactors; step++ {
			for _, f := range g.At(step, step-u.first).Factors {
				u.terms = append(u.terms, term{Factor: f, step: step})
				cells += float64(f.Stride)
			}
		}
		e := u.newElimination(u.terms)
		if len(u.terms) > mostFactors || len(e.unknowns) > mostUnknowns {
			return nil, false
		}
		plan, passes := e.plan(), 1.0
		if g.Verb == engine.Filter {
			passes = float64(u.end - u.first)
		}
		d.cost += passes * (10*plan.Cost + 300*float64(len(u.terms)))
		d.bytes = max(d.bytes, 8*(2*cells+3*plan.Cells)+200*float64(len(u.terms)))
		if d.cost > budget || d.bytes > engine.MaxBytes || g.Task.Err() != nil {
			return nil, false
		}
	}
	return d, true
}

// newElimination numbers the unknowns of some terms, and sums the terms that have been read.
func (u *unrolled) newElimination(terms []term) *elimination {
	e := &elimination{unrolled: u, terms: terms, tableOf: make([]int, len(terms))}
	numbers, places := map[unknown]int{}, map[string]int{}
	var key []byte
	for i, t := range terms {
		e.tableOf[i] = -1
		if t.Copy {
			continue // the node and its past are one variable
		}
		e.offset += t.offset
		if t.Scope == nil {
			continue
		}
		scope := make([]int, len(t.Scope))
		key = key[:0]
		for k, v := range t.Scope {
			scope[k] = e.number(numbers, unknown{v.Variable, t.step - v.Lag})
			key = binary.AppendUvarint(key, uint64(scope[k]))
		}
		place, seen := places[string(key)]
		if !seen {
			place = len(e.tables)
			places[string(key)] = place
			e.problem.Inputs = append(e.problem.Inputs, scope)
			e.tables = append(e.tables, make([]float64, min(t.Cells, len(t.logs))))
		}
		e.tableOf[i] = place
		floats.Add(e.tables[place], t.logs[:len(e.tables[place])])
	}
	return e
}

func (e *elimination) number(numbers map[unknown]int, v unknown) int {
	if e.Merges(v.node) {
		v.step = e.first
	}
	number, seen := numbers[v]
	if !seen {
		number = len(e.unknowns)
		numbers[v] = number
		e.unknowns = append(e.unknowns, v)
		e.problem.Sizes = append(e.problem.Sizes, len(e.Net.Variables[v.node].States))
	}
	return number
}

// plans keeps the plan of each shape, which sequences of one length share.
type plans struct {
	sync.Mutex
	known map[string]*elim.Plan
}

func (e *elimination) plan() *elim.Plan {
	const mostKept = 256
	key := fmt.Sprint(e.problem)
	e.plans.Lock()
	defer e.plans.Unlock()
	if e.plans.known[key] == nil {
		if len(e.plans.known) >= mostKept {
			clear(e.plans.known)
		}
		e.plans.known[key] = elim.NewPlan(e.problem)
	}
	return e.plans.known[key]
}

// run returns the machine, and the log of the sum or the maximum over all paths.
func (e *elimination) run(want elim.Want, adjoints [][]float64) (*elim.Machine, float64, error) {
	want.Output = true
	m, result := e.plan().Program(want).NewMachine(nil), make([]float64, 1)
	for i, table := range e.tables {
		m.Input(i, table)
	}
	for i, adjoint := range adjoints {
		m.Adjoint(i, adjoint)
	}
	m.Seed([]float64{0})
	m.Output(result)
	if want.Max {
		m.Run(elim.Max)
	} else {
		m.Run(elim.Logs)
	}
	return m, e.offset + result[0], e.Task.Err()
}

func (e *elimination) possible() (bool, error) {
	_, total, err := e.run(elim.Want{Max: true}, nil)
	return total > logspace.Zero, err
}

// checked is run, and fails if no path is possible.
func (e *elimination) checked(want elim.Want, adjoints [][]float64) (*elim.Machine, float64, error) {
	m, total, err := e.run(want, adjoints)
	if err == nil && !(total > logspace.Zero) {
		err = e.blame()
	}
	return m, total, err
}

func (e *elimination) loglik() (float64, error) {
	_, total, err := e.checked(elim.Want{}, nil)
	return total, err
}

func (e *elimination) posteriors(from int) ([][]float64, float64, error) {
	var want elim.Want
	beliefs := make([][]float64, len(e.tables))
	for i, table := range e.tables {
		want.Adjoints = append(want.Adjoints, i)
		beliefs[i] = make([]float64, len(table), simd.Pad(len(table)))
	}
	_, total, err := e.checked(want, beliefs)
	if err != nil {
		return nil, 0, err
	}
	for i, belief := range beliefs {
		floats.Add(belief, e.tables[i])
		logspace.Normalize(belief)
	}
	posteriors := make([][]float64, len(e.terms)-from)
	for k, t := range e.terms[from:] {
		if place := e.tableOf[from+k]; place >= 0 {
			posteriors[k] = beliefs[place][:t.Stride]
		} else if t.Scope != nil {
			posteriors[k] = e.copied(t, beliefs)
		}
	}
	return posteriors, total, nil
}

// copied returns the posterior of a static node and its past, which agree.
func (e *elimination) copied(copying term, beliefs [][]float64) []float64 {
	first := slices.IndexFunc(e.terms, func(t term) bool { return t.Node == copying.Node && t.Kind == factor.Conditional })
	own, states := e.terms[first], copying.Sizes[0]
	marginal, pair := make([]float64, states), make([]float64, copying.Stride)
	own.Marginal(marginal, beliefs[e.tableOf[first]], len(own.Scope)-1)
	for state, p := range marginal {
		pair[state*states+state] = p
	}
	return pair
}

func (e *elimination) decode(path engine.Path) (float64, error) {
	m, logProb, err := e.checked(elim.Want{Max: true, Trace: true}, nil)
	if err == nil {
		e.trace(m, path, nil)
	}
	return logProb, err
}

func (e *elimination) sample(paths []engine.Path, rng *rand.Rand) error {
	m, _, err := e.checked(elim.Want{Trace: true}, nil)
	for i := 0; err == nil && i < len(paths); i++ {
		e.trace(m, paths[i], rng)
		err = e.Task.Err()
	}
	return err
}

func (e *elimination) trace(m *elim.Machine, path engine.Path, rng *rand.Rand) {
	states := make([]int32, len(e.unknowns))
	m.Trace(states, rng)
	for i, v := range e.unknowns {
		end := v.step + 1
		if e.Merges(v.node) {
			end = e.end
		}
		for step := v.step; step < end; step++ {
			path[v.node].States[step] = states[i]
		}
	}
}
