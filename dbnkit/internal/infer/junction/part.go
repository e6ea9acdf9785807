package junction

import (
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/dbnkit/dbn/dbnkit/internal/base/phrase"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/factor"
)

// part is the plan for a graph that shares no unknown with the others.
type part struct {
	*factor.Graph
	forced choices
	joint  *joint // nil unless the joint matrix is cheaper

	// cost estimates the nanoseconds of a pass over the data. The rest are the most that any step needs.
	cost                        float64
	message, widest, cells, row float64
	frontier                    []factor.Var

	mutex  sync.Mutex
	stages map[*factor.Slice]*stage
}

const (
	// dearStep is the cost of a step from which it may pay to plan for each pattern of gaps.
	dearStep = 2e4
	// planningCost estimates the nanoseconds of planning and compiling one factor.
	planningCost = 2e4
)

func newPart(g *factor.Graph, forced choices) (*part, error) {
	p, err := survey(g, forced, math.Inf(1))
	stepwise := g.Stepwise()
	switch {
	case stepwise == nil || forced.whole:
	case g.Verb == engine.Stream && (err != nil || p.cost > dearStep || forced.stepwise):
		// The gaps to come are not known, so each slice is checked when it is met.
		p = &part{Graph: stepwise, forced: forced, row: p.row}
		p.frontier = stepwise.LeastFrontier()
		p.message, p.widest = p.size(p.frontier), p.size(p.frontier)
		err = p.checkSize()
	case err != nil || forced.stepwise:
		p, err = survey(stepwise, forced, math.Inf(1))
	case p.cost > dearStep*float64(g.Data.Steps()):
		if other, err := survey(stepwise, forced, p.cost); err == nil {
			p = other
		}
	}
	if err == nil && !forced.eliminate && !forced.whole && g.Verb != engine.Stream && g.Verb != engine.Sample {
		p.joint = newJoint(p)
	}
	return p, err
}

var errDearer = errors.New("the other plan is cheaper")

// survey plans every slice of the data, unless that and a pass cost more than budget.
func survey(g *factor.Graph, forced choices, budget float64) (*part, error) {
	p := &part{Graph: g, forced: forced}
	if g.Steady() && p.Data.Longest() > g.Net.MaxLag {
		// The first steps would also be refused, but would understate the size.
		p.frontier = g.LeastFrontier()
		p.message = p.size(p.frontier)
		if p.checkSize() != nil {
			return p, p.checkSize()
		}
	}
	var planning float64
	visit := func(slice *factor.Slice, first, end int) error {
		s, known := p.stages[slice]
		if !known {
			s, planning = p.stageOf(slice), planning+planningCost*float64(len(slice.Factors))
			if err := errors.Join(p.admit(s), p.Task.Err()); err != nil {
				return err
			}
		}
		p.cost += s.cost() * float64(end-first)
		if p.cost+planning/4 > budget {
			return errDearer
		}
		return nil
	}
	if g.Verb != engine.Stream {
		return p, g.Runs(0, g.Data.Steps(), visit)
	}
	for position := range g.Net.MaxLag + 1 {
		p.cost = 0
		if visit(g.At(0, position), 0, 1) != nil {
			break
		}
	}
	return p, p.checkSize()
}

// admit takes in the sizes of a stage, and refuses if they are too large.
func (p *part) admit(s *stage) error {
	if size := p.size(s.Out); size > p.message {
		p.message, p.frontier = size, s.Out
	}
	row := 0.0
	for _, f := range s.Factors {
		row += float64(f.Stride)
	}
	p.row = max(p.row, row)
	if s.plan != nil {
		p.widest, p.cells = max(p.widest, s.plan.Widest), max(p.cells, s.plan.Cells)
	}
	return p.checkSize()
}

func (p *part) size(scope []factor.Var) float64 {
	size := 1.0
	for _, v := range scope {
		size *= float64(p.Size(v))
	}
	return size
}

func (p *part) checkSize() error {
	switch bytes := p.bytes(); {
	case bytes <= engine.MaxBytes:
		return nil
	case p.Verb == engine.Decode && p.Holds():
		return engine.TooLarge(bytes, "missing observed nodes with hidden nodes but no evidence below them are summed out, which ties those "+
			"hidden nodes together (dropping empty rows at the end of a sequence helps): %s", p.describe(p.frontier))
	case p.widest > 16*p.message:
		return engine.TooLarge(bytes, "a step needs a table of %s cells", count(p.widest))
	default:
		return engine.TooLarge(bytes, "%s", p.describe(p.frontier))
	}
}

func (p *part) describe(frontier []factor.Var) string {
	var names []string
	for _, v := range frontier[:min(len(frontier), 6)] {
		names = append(names, p.Net.ParentName(v))
	}
	list := phrase.List(names)
	if more := len(frontier) - len(names); more > 0 {
		list += fmt.Sprintf(" and %d more", more)
	}
	return fmt.Sprintf("the unknowns that link one step to the next (%s) have %s joint states", list, count(p.size(frontier)))
}

// bytes estimates the memory of the work on one sequence.
func (p *part) bytes() float64 {
	if p.joint != nil {
		return 64*float64(p.joint.entries) + 1<<19
	}
	cells := p.cells + 3*p.message + 5*p.row*float64(p.windowSteps())
	if p.Verb == engine.Score || p.Verb == engine.Filter || p.Verb == engine.Stream || p.Memoryless() {
		return 8 * cells
	}
	width, steps := float64(p.tapeWidth()), float64(p.Data.Longest()+1)
	return 8 * 2 * (cells + p.message*min(steps/2+1, width*math.Ceil(math.Log(steps)/math.Log(width))))
}

// tapeWidth is the number of messages that a tape keeps at each level.
func (p *part) tapeWidth() int {
	const tapeCells = 1 << 24
	if p.forced.tapeWidth > 0 {
		return p.forced.tapeWidth
	}
	return int(min(1<<14, max(4, tapeCells/p.message)))
}

// windowSteps is the number of steps whose factors are read at a time.
func (p *part) windowSteps() int {
	if p.forced.windowSteps > 0 {
		return p.forced.windowSteps
	}
	return int(min(1024, max(1, (1<<14)/p.row)))
}

func (p *part) stageOf(slice *factor.Slice) *stage {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.stages[slice] == nil {
		if p.stages == nil || len(p.stages) >= factor.MaxSlices {
			p.stages = map[*factor.Slice]*stage{}
		}
		p.stages[slice] = newStage(p.Graph, slice)
	}
	return p.stages[slice]
}
