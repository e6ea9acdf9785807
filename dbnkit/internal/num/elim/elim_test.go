package elim

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func randomProblem(rng *rand.Rand) (Problem, [][]float64) {
	var p Problem
	for cells := 1; cells < 300; cells *= p.Sizes[len(p.Sizes)-1] {
		p.Sizes = append(p.Sizes, []int{1, 2, 2, 3, 5, 9, 17}[rng.IntN(7)])
	}
	var tables [][]float64
	for range 1 + rng.IntN(6) {
		scope := rng.Perm(len(p.Sizes))[:rng.IntN(len(p.Sizes)+1)]
		if rng.IntN(2) == 0 {
			slices.Sort(scope)
		}
		p.Inputs, tables = append(p.Inputs, scope), append(tables, randomTable(rng, p.size(scope)))
	}
	used := union(slices.Concat(p.Inputs...), nil)
	for v := range p.Sizes {
		if !slices.Contains(used, v) {
			p.Sizes[v] = 1
		} else if rng.IntN(3) == 0 {
			p.Output = append(p.Output, v)
		}
	}
	return p, tables
}

func randomTable(rng *rand.Rand, size float64) []float64 {
	table := make([]float64, int(size))
	for i := range table {
		table[i] = max(0, rng.Float64()-0.05)
	}
	return table
}

func (p *Problem) cell(scope []int, states []int32) (cell int) {
	for _, v := range scope {
		cell = cell*p.Sizes[v] + int(states[v])
	}
	return cell
}

func (p *Problem) each(visit func(states []int32)) {
	for states, v := make([]int32, len(p.Sizes)), 0; v < len(states); {
		visit(states)
		for v = 0; v < len(states); v++ {
			if states[v]++; int(states[v]) < p.Sizes[v] {
				break
			}
			states[v] = 0
		}
	}
}

func (p *Problem) product(tables [][]float64, states []int32, without int) float64 {
	product := 1.0
	for i, scope := range p.Inputs {
		if i != without {
			product *= tables[i][p.cell(scope, states)]
		}
	}
	return product
}

func apply(f func(float64) float64, xs []float64) []float64 {
	xs = slices.Clone(xs)
	for i, x := range xs {
		xs[i] = f(x)
	}
	return xs
}

func same(x float64) float64 { return x }

func TestOutputAndAdjointsEqualEnumeration(t *testing.T) {
	for seed := range uint64(300) {
		rng := rand.New(rand.NewPCG(seed, 1))
		p, tables := randomProblem(rng)
		output, seeds, input := make([]float64, int(p.size(p.Output))), randomTable(rng, p.size(p.Output)), rng.IntN(len(tables))
		adjoint := make([]float64, len(tables[input]))
		p.each(func(states []int32) {
			output[p.cell(p.Output, states)] += p.product(tables, states, -1)
			adjoint[p.cell(p.Inputs[input], states)] += p.product(tables, states, input) * seeds[p.cell(p.Output, states)]
		})
		m := NewPlan(p).Program(Want{Output: true, Adjoints: []int{input}}).NewMachine(nil)
		for mode, forms := range [][2]func(float64) float64{Plain: {same, same}, Logs: {math.Log, math.Exp}} {
			got := make([]float64, len(output)+len(adjoint))
			for i, table := range tables {
				m.Input(i, apply(forms[0], table))
			}
			m.Seed(apply(forms[0], seeds))
			m.Output(got)
			m.Adjoint(input, got[len(output):])
			if m.Run(Mode(mode)); !floats.EqualApprox(apply(forms[1], got), slices.Concat(output, adjoint), 1e-12) {
				t.Fatalf("seed %d, mode %d: %+v is wrong", seed, mode, p)
			}
		}
	}
}

func TestMaxTracesTheBestStates(t *testing.T) {
	for seed := range uint64(300) {
		rng := rand.New(rand.NewPCG(seed, 2))
		p, tables := randomProblem(rng)
		want := make([]float64, int(p.size(p.Output)))
		p.each(func(states []int32) {
			cell := p.cell(p.Output, states)
			want[cell] = max(want[cell], p.product(tables, states, -1))
		})
		m, got := NewPlan(p).Program(Want{Trace: true, Max: true}).NewMachine(nil), make([]float64, len(want))
		for i, table := range tables {
			m.Input(i, apply(math.Log, table))
		}
		m.Output(got)
		m.Run(Max)
		states := make([]int32, len(p.Sizes))
		m.Trace(states, nil)
		if !floats.EqualApprox(apply(math.Exp, got), want, 1e-12) || math.Abs(p.product(tables, states, -1)-want[0]) > 1e-12 {
			t.Fatalf("seed %d: %+v is wrong", seed, p)
		}
	}
}

func TestMarginalsOfEveryAxis(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	p := Problem{Sizes: []int{3, 10, 2, 7, 11, 4}, Inputs: [][]int{{0, 1, 2, 3, 4, 5}, {0, 1, 2, 3, 4, 5}}}
	tables := [][]float64{randomTable(rng, p.size(p.Inputs[0])), randomTable(rng, p.size(p.Inputs[0]))}
	for _, without := range []int{-1, 1} {
		m, got, want := NewMarginals(p.Sizes, without == 1).NewMachine(nil), make([]float64, 6*11), make([]float64, 6*11)
		m.Input(0, tables[0])
		m.Input(1, tables[1])
		for v := range p.Sizes {
			m.Adjoint(v, got[11*v:])
			p.each(func(states []int32) { want[11*v+int(states[v])] += p.product(tables, states, without) })
		}
		if m.Run(Plain); !floats.EqualApprox(got, want, 1e-12) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestIndependentChainsNeverMeetAsOneMatrix(t *testing.T) {
	p := Problem{Sizes: slices.Repeat([]int{10}, 10), Inputs: [][]int{{0, 2, 4, 6, 8}}, Output: []int{1, 3, 5, 7, 9}}
	for v := 0; v < 10; v += 2 {
		if p.Inputs = append(p.Inputs, []int{v, v + 1}); v > 0 {
			p.Inputs = append(p.Inputs, []int{v - 1, v + 1})
		}
	}
	if plan := NewPlan(p); plan.Widest != 1e5 || plan.Cells > 5.1e5 {
		t.Errorf("the widest table has %g cells, and all %g; five passes over 1e5 suffice", plan.Widest, plan.Cells)
	}
}
