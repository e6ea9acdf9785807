package factor

import (
	"slices"
	"sync"

	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
)

// Kind says where a factor's numbers come from.
type Kind uint8

const (
	// Conditional is an unknown node's distribution. The node is last in the scope.
	Conditional Kind = iota
	// Evidence is the hard or soft evidence on an unknown node, which is its scope.
	Evidence
	// Emission is the likelihood of a Known or Leaf node's evidence, over its unknown parents.
	Emission
)

// Factor is a table over unknown variables, the last changing fastest.
type Factor struct {
	Kind         Kind
	Node, Family int
	Scope        []Var
	Sizes        []int
	// Cells is the size of the table, and Stride that of a row for each step:
	// simd.Pad(Cells), or 1 if the scope is empty.
	Cells, Stride int
	// Constant returns the table itself, not its logs, if it is the same at every
	// step. Otherwise it is nil, and a Reader gives the logs.
	Constant func() []float64

	// Copy marks the factor that makes a static node equal its past, where nothing else tells the two apart.
	Copy bool

	known []knownParent
	cases func() []int32 // what each combination of the unknown parents adds to the case
}

// knownParent is a discrete parent with its weight in the number of a case.
type knownParent struct {
	Var
	weight int32
}

func ones(n int) func() []float64 {
	return sync.OnceValue(func() []float64 { return slices.Repeat([]float64{1}, n) })
}

// Offsets lists Σ weight·state for each combination of states, the last changing fastest.
func Offsets(sizes []int, weights []int32) []int32 {
	list := []int32{0}
	for i, size := range slices.Backward(sizes) {
		block := len(list)
		list = slices.Grow(list, block*(size-1))
		for state := 1; state < size; state++ {
			for _, offset := range list[:block] {
				list = append(list, offset+int32(state)*weights[i])
			}
		}
	}
	return list
}

func (f *Factor) fillProbs(table []float64, d cpd.Discrete, base int32, regressors []float64) {
	states := f.Sizes[len(f.Sizes)-1]
	for i, c := range f.cases() {
		d.Probs(table[i*states:][:states], int(base+c), regressors)
	}
}

// Marginal sets dst to the sum of a table over all but one of the factor's variables.
func (f *Factor) Marginal(dst, table []float64, axis int) {
	inner := 1
	for _, size := range f.Sizes[axis+1:] {
		inner *= size
	}
	dst = dst[:f.Sizes[axis]]
	clear(dst)
	for table = table[:f.Cells]; len(table) > 0; {
		for state := range dst {
			for _, p := range table[:inner] {
				dst[state] += p
			}
			table = table[inner:]
		}
	}
}
