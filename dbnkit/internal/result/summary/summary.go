// Package summary turns the beliefs of any engine into further columns of a
// result: quantiles, summaries of expressions, and covariances.
package summary

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/dbnkit/dbn/dbnkit/internal/base/phrase"
	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/formula"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// maxCovaried limits the columns whose covariances are reported.
const maxCovaried = 200

// Request is what the user asked for.
type Request struct {
	Levels      []float64
	Expressions []Named
	Covariances bool
	// Copies names the node that holds each input or earlier value that the expressions mention.
	Copies map[string]string
	// Refitted means that the parameters change from row to row.
	Refitted bool
	// Task, if set, ends the work when it is cancelled, since one row may take long.
	Task *task.Task
}

// Joins reports whether it may need one belief about several nodes.
func (r Request) Joins() bool { return r.Expressions != nil || r.Covariances }

// Empty reports whether nothing was asked for.
func (r Request) Empty() bool { return r.Levels == nil && r.Expressions == nil && !r.Covariances }

// Named is an expression as the user wrote it.
type Named struct{ Name, Text string }

// Plan is a request bound to a network. A nil plan adds nothing.
type Plan struct {
	// Names are those of the added columns.
	Names []string
	// nodes are the reported ones, then those that only expressions need.
	nodes    []int
	reported int
	levels   []float64
	// tasks has a list for each of nodes, and a last one for the joint belief.
	tasks   [][]job
	spaces  sync.Pool
	running *task.Task
}

// job fills some neighbouring columns from a belief.
type job struct {
	first, width int
	fill         func(dst []float64, b *engine.Belief, c *cloud) error
}

// New returns the plan for a result that reports the given nodes.
func New(r Request, net *network.Network, nodes []int) (*Plan, error) {
	if r.Empty() {
		return nil, nil
	}
	p := &Plan{running: r.Task, nodes: slices.Clone(nodes), reported: len(nodes), levels: slices.Compact(slices.Sorted(slices.Values(r.Levels)))}
	p.tasks = make([][]job, len(net.Variables)+1)
	p.spaces.New = func() any { return &space{cloud: cloud{machines: map[*expression]*formula.Machine{}}} }
	for i, node := range nodes {
		for column, name := range net.Variables[node].Columns {
			p.add(i, p.quantileNames(name), func(dst []float64, b *engine.Belief, c *cloud) error {
				for k, level := range p.levels {
					dst[k] = marginalOf(b, column).quantile(level, &c.points)
				}
				return nil
			})
		}
	}
	for _, named := range r.Expressions {
		if err := p.addExpression(net, named, r); err != nil {
			return nil, fmt.Errorf("option Expression: %q: %w", named.Name, err)
		}
	}
	if r.Levels != nil && p.Names == nil {
		return nil, errors.New("option Quantiles: no reported node is continuous; choose one with Nodes")
	}
	if r.Covariances {
		return p, p.addCovariances(net)
	}
	return p, nil
}

func (p *Plan) add(list int, names []string, fill func([]float64, *engine.Belief, *cloud) error) {
	if len(names) > 0 {
		p.tasks[list] = append(p.tasks[list], job{len(p.Names), len(names), fill})
		p.Names = append(p.Names, names...)
	}
}

func (p *Plan) quantileNames(column string) (names []string) {
	for _, level := range p.levels {
		names = append(names, QuantileName(column, level))
	}
	return names
}

// QuantileName names a column's quantile in percent, as in "x.q2.5".
func QuantileName(column string, level float64) string {
	percent, _ := strconv.ParseFloat(strconv.FormatFloat(100*level, 'g', 13, 64), 64)
	return column + ".q" + strconv.FormatFloat(percent, 'f', -1, 64)
}

// locate returns the list whose belief holds all the columns, and their places in it.
func (p *Plan) locate(net *network.Network, columns []string) (list int, places []int) {
	var joint []string
	for i, node := range p.nodes {
		own := net.Variables[node].Columns
		joint = append(joint, own...)
		if !slices.ContainsFunc(columns, func(name string) bool { return !slices.Contains(own, name) }) {
			return i, indices(own, columns)
		}
	}
	return len(p.tasks) - 1, indices(joint, columns)
}

func indices(in, of []string) (places []int) {
	for _, name := range of {
		places = append(places, slices.Index(in, name))
	}
	return places
}

func (p *Plan) addExpression(net *network.Network, named Named, r Request) error {
	parsed, err := formula.Parse(named.Text)
	if err != nil {
		return err
	}
	var columns []string
	bound, err := parsed.Bind(func(m formula.Mention) (formula.Meaning, error) {
		if node, copied := r.Copies[m.String()]; copied {
			m = formula.Mention{Name: node}
		}
		var known []string
		for _, param := range net.Params {
			known = append(known, param.Name)
			if param.Name == m.String() && r.Refitted {
				return formula.Meaning{}, fmt.Errorf("parameter %q changes with each refit, so an expression cannot mention it", param.Name)
			} else if param.Name == m.String() {
				return formula.Meaning{Value: formula.Number(param.Value)}, nil
			}
		}
		for node, v := range net.Nodes() {
			known = append(known, v.Columns...)
			if !slices.Contains(v.Columns, m.String()) {
				continue
			}
			if !slices.Contains(p.nodes, node) {
				p.nodes = append(p.nodes, node)
			}
			if !slices.Contains(columns, m.Name) {
				columns = append(columns, m.Name)
			}
			return formula.Meaning{Value: formula.Slot(slices.Index(columns, m.Name))}, nil
		}
		return formula.Meaning{}, fmt.Errorf("%q is neither a parameter nor a continuous node at this step %s", m.String(), phrase.Choices(m.String(), "names", known))
	})
	if err != nil {
		return err
	}
	if columns == nil {
		return errors.New("it mentions no node")
	}
	list, places := p.locate(net, columns)
	e := &expression{named.Name, formula.Compile(bound), places}
	p.add(list, append([]string{e.name + ".mean", e.name + ".sd"}, p.quantileNames(e.name)...), func(dst []float64, b *engine.Belief, c *cloud) error {
		return c.summarise(dst, e, b, p.levels)
	})
	return nil
}

func (p *Plan) addCovariances(net *network.Network) error {
	var columns, names []string
	for _, node := range p.nodes[:p.reported] {
		columns = append(columns, net.Variables[node].Columns...)
	}
	if len(columns) < 2 || len(columns) > maxCovaried {
		return fmt.Errorf("option Covariances: it needs from 2 to %d continuous columns, and the reported nodes have %d; choose them with Nodes", maxCovaried, len(columns))
	}
	for i, a := range columns {
		for _, b := range columns[i+1:] {
			names = append(names, "cov("+a+","+b+")")
		}
	}
	list, places := p.locate(net, columns)
	p.add(list, names, func(dst []float64, b *engine.Belief, _ *cloud) error {
		for i, first := range places {
			for _, second := range places[i+1:] {
				dst[0], dst = covariance(marginalOf(b, first), marginalOf(b, second)), dst[1:]
			}
		}
		return nil
	})
	return nil
}

// space is what one goroutine works in.
type space struct {
	cloud
	row []float64
}

// Attach makes an output, whose nodes are the plan's reported ones, also give set
// the added columns. After the run, check returns the earliest fault.
func (p *Plan) Attach(out *engine.Output, set func(step, first int, values []float64)) (check func() error) {
	var earliest struct {
		sync.Mutex
		fault *evidence.StepError
	}
	served := make([]atomic.Bool, len(p.tasks))
	serve := func(list, step int, b *engine.Belief) {
		if p.running != nil && p.running.Err() != nil {
			return // check reports it
		}
		s := p.spaces.Get().(*space)
		defer p.spaces.Put(s)
		served[list].Store(true)
		for _, j := range p.tasks[list] {
			s.row = simd.Resize(s.row, j.width)
			if err := j.fill(s.row, b, &s.cloud); err != nil {
				earliest.Lock()
				if earliest.fault == nil || step < earliest.fault.Step {
					earliest.fault = &evidence.StepError{Step: step, Err: err}
				}
				earliest.Unlock()
			}
			set(step, j.first, s.row)
		}
	}
	write, joint := out.Write, len(p.tasks)-1
	var wrote atomic.Bool
	out.Nodes = p.nodes
	out.Write = func(i, first, end int, rows []float64, stride int) {
		wrote.Store(true)
		if i < p.reported {
			write(i, first, end, rows, stride)
		}
	}
	out.Describe = serve
	if p.tasks[joint] != nil {
		out.Joint = func(step int, b *engine.Belief) { serve(joint, step, b) }
	}
	return func() error {
		if p.running != nil && p.running.Err() != nil {
			return p.running.Err()
		}
		for list, jobs := range p.tasks {
			if jobs != nil && wrote.Load() && !served[list].Load() {
				what := "only means and sds"
				if list == joint {
					what = "no joint belief about several nodes"
				}
				return fmt.Errorf("column %q cannot be computed: for this model the engine keeps %s", p.Names[jobs[0].first], what)
			}
		}
		if earliest.fault != nil {
			return earliest.fault
		}
		return nil
	}
}
