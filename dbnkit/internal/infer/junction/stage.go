package junction

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/factor"
	"github.com/dbnkit/dbn/dbnkit/internal/num/elim"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// stage is the plan for one slice. Input 0 is the message, and input i+1 is factor active[i].
type stage struct {
	*factor.Slice
	plan      *elim.Plan   // nil if the slice has no unknown
	variables []factor.Var // by their numbers in the plan
	active    []int        // the factors that have a scope
	in, out   int          // the cells of the messages

	constantLogs func() [][]float64 // by factor
	mutex        sync.Mutex
	programs     map[string]*elim.Program
}

func newStage(g *factor.Graph, slice *factor.Slice) *stage {
	slice = slice.WithoutCopies()
	s := &stage{Slice: slice, variables: slices.Clone(slice.In), in: 1, out: 1, programs: map[string]*elim.Program{}}
	for _, node := range slice.Unknown {
		s.variables = append(s.variables, factor.Var{Variable: node})
	}
	if len(s.variables) == 0 {
		return s
	}
	slices.SortFunc(s.variables, factor.Compare)
	problem := elim.Problem{Inputs: [][]int{s.numbers(slice.In)}, Output: s.numbers(slice.Out)}
	for _, v := range s.variables {
		problem.Sizes = append(problem.Sizes, g.Size(v))
		if slice.Summed != nil {
			problem.Summed = append(problem.Summed, slices.Contains(slice.Summed, v))
		}
	}
	for i, f := range slice.Factors {
		if f.Scope != nil {
			s.active, problem.Inputs = append(s.active, i), append(problem.Inputs, s.numbers(f.Scope))
		}
	}
	cellsOf := func(scope []factor.Var) float64 {
		cells := 1.0
		for _, v := range scope {
			cells *= float64(g.Size(v))
		}
		return cells
	}
	if out := cellsOf(slice.Out); out > elim.MaxCells {
		s.plan = &elim.Plan{Cost: out, Cells: out, Widest: out}
		return s
	}
	s.plan, s.in, s.out = elim.NewPlan(problem), int(cellsOf(slice.In)), int(cellsOf(slice.Out))
	s.constantLogs = sync.OnceValue(func() [][]float64 {
		logs := make([][]float64, len(slice.Factors))
		for i, f := range slice.Factors {
			if f.Constant != nil {
				logs[i] = make([]float64, f.Cells)
				simd.Log(logs[i], f.Constant())
			}
		}
		return logs
	})
	return s
}

func (s *stage) numbers(scope []factor.Var) []int {
	numbers := make([]int, len(scope))
	for i, v := range scope {
		var found bool
		numbers[i], found = slices.BinarySearchFunc(s.variables, v, factor.Compare)
		if !found {
			numbers[i]-- // a static node is its own past, which comes just before
		}
	}
	return numbers
}

// cost estimates the nanoseconds of a step.
func (s *stage) cost() float64 {
	cost := 0.0
	for _, f := range s.Factors {
		if f.Constant == nil {
			cost += 2 * float64(f.Stride)
		}
	}
	if s.plan != nil {
		cost += 60 + s.plan.Cost
	}
	return cost
}

// shared makes a program once for all goroutines.
func (s *stage) shared(key string, build func() *elim.Program) *elim.Program {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.programs[key] == nil {
		s.programs[key] = build()
	}
	return s.programs[key]
}

func (s *stage) program(want elim.Want) *elim.Program {
	return s.shared(fmt.Sprint(want), func() *elim.Program { return s.plan.Program(want) })
}

// marginals returns the program that sums one message over Out, or the product of two, to each variable.
func (s *stage) marginals(alone bool) *elim.Program {
	return s.shared(fmt.Sprint(alone), func() *elim.Program {
		var sizes []int
		for _, v := range s.plan.Output {
			sizes = append(sizes, s.plan.Sizes[v])
		}
		return elim.NewMarginals(sizes, alone)
	})
}

// leastLog returns the least of some logs that is not log 0, or 0 if that is less.
func leastLog(logs []float64) float64 {
	least := 0.0
	for _, l := range logs {
		if l < least && l >= -math.MaxFloat64 {
			least = l
		}
	}
	return least
}
