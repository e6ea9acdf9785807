package cpd

import (
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/base/partition"
)

// layout says which unknown each number of each Normal is. Tied numbers are the same unknown.
type layout struct {
	dim, regressors int
	// slots has each Normal's unknowns in the order of its numbers, or held.
	slots [][]int32
	uses  []int32 // of each unknown
	// regressions are the sets of rows (normal×dim + column) whose means and weights are solved together.
	regressions [][]int
	// coupled means that the best means and weights depend on the covariances.
	coupled bool
	// spreads are the sets of Normals whose covariances are solved together.
	spreads []spread
}

// held is the slot of a fixed number.
const held = -1

// spread is a set of Normals that share unknowns in their covariances.
type spread struct {
	members []int
	// diagonal means that all are. whole means that all have the same matrix,
	// and that it is free wherever its variances are not 0.
	diagonal, whole bool
}

// numbers lists the means, weights, variances, and covariances above the diagonal, as parameters does.
func (n *Normal) numbers() []float64 {
	list := slices.Concat(n.Mean, n.Weights, n.Var)
	for i, dim := 0, len(n.Mean); n.Cov != nil && i < dim; i++ {
		list = append(list, n.Cov[i*dim+i+1:(i+1)*dim]...)
	}
	return list
}

// coefficient returns the slot of column i's mean, for j = 0, or of its weight on regressor j-1.
func (l *layout) coefficient(normal, i, j int) int32 {
	if j == 0 {
		return l.slots[normal][i]
	}
	return l.slots[normal][l.dim+i*l.regressors+j-1]
}

// cell returns the position of a covariance among a Normal's numbers.
func (l *layout) cell(i, j int) int {
	first := l.dim * (1 + l.regressors)
	i, j = min(i, j), max(i, j)
	if i == j {
		return first + i
	}
	return first + l.dim + i*(2*l.dim-i-1)/2 + j - i - 1
}

// covariance returns the slot of a cell of the covariance.
func (l *layout) covariance(normal, i, j int) int32 {
	if at := l.cell(i, j); at < len(l.slots[normal]) {
		return l.slots[normal][at]
	}
	return held
}

// linker joins the items that use the same unknown.
type linker struct {
	partition.Classes
	first []int32 // one more than the first item to use each unknown
}

func (k linker) use(item int, slot int32) {
	if slot == held {
		return
	}
	if k.first[slot] == 0 {
		k.first[slot] = int32(item + 1)
	}
	k.Join(item, int(k.first[slot]-1))
}

// findRegressions keeps the columns of a Normal apart if its covariance is
// diagonal, or if all have the same free regressors: least squares is then exact.
func (l *layout) findRegressions(normals []Normal) {
	rows := linker{partition.New(len(normals) * l.dim), make([]int32, len(l.uses))}
	for n := range normals {
		alike := true
		for i := range l.dim {
			for j := range 1 + l.regressors {
				slot := l.coefficient(n, i, j)
				rows.use(n*l.dim+i, slot)
				shared := slot != held && l.uses[slot] > 1
				alike = alike && !shared && (slot == held) == (l.coefficient(n, 0, j) == held)
				l.coupled = l.coupled || shared
			}
		}
		for i := 1; !alike && normals[n].Cov != nil && i < l.dim; i++ {
			rows.Join(n*l.dim, n*l.dim+i)
			l.coupled = true
		}
	}
	l.regressions = rows.Members()
}

func (l *layout) findSpreads(normals []Normal) {
	linked := linker{partition.New(len(normals)), make([]int32, len(l.uses))}
	cells := func(n int) []int32 { return l.slots[n][l.cell(0, 0):] }
	for n := range normals {
		for _, slot := range cells(n) {
			linked.use(n, slot)
		}
	}
	for _, members := range linked.Members() {
		first := members[0]
		if slices.Max(cells(first)) == held {
			continue
		}
		s := spread{members: members, diagonal: true, whole: normals[first].Cov != nil}
		for _, n := range members {
			s.diagonal, s.whole = s.diagonal && normals[n].Cov == nil, s.whole && slices.Equal(cells(n), cells(first))
		}
		for i, support := 0, normals[first].support(); s.whole && i < len(support); i++ {
			s.whole = !slices.ContainsFunc(support, func(j int) bool { return l.covariance(first, support[i], j) == held })
		}
		l.spreads = append(l.spreads, s)
	}
}

// support lists the columns whose variance is not 0.
func (n *Normal) support() []int {
	var columns []int
	for i, variance := range n.Var {
		if variance > 0 {
			columns = append(columns, i)
		}
	}
	return columns
}
