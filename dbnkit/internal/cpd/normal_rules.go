package cpd

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/dbnkit/dbn/dbnkit/internal/spec"
)

// normalRules is what a declaration tells Fit about a list of Normals: a
// Gaussian's cases, or a mixture's layers one after another.
type normalRules struct {
	form   string // "spherical", "tied" or ""
	prior  spec.Imagined
	layout func() *layout
}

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
	if i, j = min(i, j), max(i, j); i == j {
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

// ruleReader gathers the ties and fixes of a list of Normals, numbering their numbers in one run.
type ruleReader struct {
	Shape
	normals []Normal
	// component returns a Normal's component, from 1; 0 in a Gaussian, and -1 if it is only filling.
	component func(normal int) int
	starts    []int
	values    []float64
	ties      classes
}

func newNormalRules(s spec.CPD, shape Shape, normals []Normal, component func(int) int, fixed, tied *Selection) (*normalRules, error) {
	rules := &normalRules{prior: s.Learning.Clone().Prior}
	if err := cmp.Or(checkPrior(rules.prior, shape), checkForm(s.Covariance, normals)); err != nil {
		return nil, err
	}
	if s.Covariance == spec.Spherical || s.Covariance == spec.Tied {
		rules.form = s.Covariance
	}
	r := &ruleReader{Shape: shape, normals: normals, component: component}
	read := sync.OnceValues(func() (*layout, error) { return r.read(rules.form, fixed, tied) })
	rules.layout = func() *layout {
		l, _ := read() // only rules can fail, and they are read below
		return l
	}
	if rules.form == "" && len(fixed.selectors)+len(tied.selectors) == 0 {
		return rules, nil
	}
	_, err := read()
	return rules, err
}

func checkForm(form string, normals []Normal) error {
	if err := checkFormName(form); err != nil || form == "" {
		return err
	}
	for _, n := range normals {
		switch full := n.Cov != nil; {
		case full && (form == spec.Diagonal || form == spec.Spherical):
			return fmt.Errorf("a %s covariance is given by var, not cov", form)
		case !full && form == spec.Full:
			return errors.New("a full covariance is given by cov, not var")
		}
	}
	return nil
}

func checkPrior(p spec.Imagined, shape Shape) error {
	for _, rows := range []float64{p.MeanRows, p.WeightsRows, p.VarRows} {
		if !(rows >= 0 && rows <= math.MaxFloat64) {
			return fmt.Errorf("a prior's rows must be finite and not negative, not %v", rows)
		}
	}
	dim := len(shape.Columns)
	var meanErr, weightsErr, varErr error
	if p.MeanRows > 0 || len(p.Mean) > 0 {
		meanErr = checkVector("the prior's mean", p.Mean, dim)
	}
	if len(p.Weights) > 0 {
		_, weightsErr = flatten("the prior's weights", p.Weights, dim, len(shape.Regressors))
	}
	if p.VarRows > 0 || len(p.Var) > 0 {
		varErr = cmp.Or(checkVector("the prior's var", p.Var, dim), checkVariances(p.Var))
	}
	switch {
	case p.WeightsRows > 0 && len(shape.Regressors) == 0:
		return errors.New("there is a prior on weights, but no continuous parents")
	case len(p.Mean) > 0 && p.MeanRows == 0, len(p.Weights) > 0 && p.WeightsRows == 0, len(p.Var) > 0 && p.VarRows == 0:
		return errors.New("a prior's mean, weights and var each need a number of rows above 0")
	}
	return cmp.Or(meanErr, weightsErr, varErr)
}

func (r *ruleReader) read(form string, fixed, tied *Selection) (*layout, error) {
	for i := range r.normals {
		r.starts, r.values = append(r.starts, len(r.values)), append(r.values, r.normals[i].numbers()...)
	}
	r.starts, r.ties = append(r.starts, len(r.values)), newClasses(len(r.values))
	l := &layout{dim: len(r.Columns), regressors: len(r.Regressors)}
	var err error
	if form == spec.Tied {
		err = r.tie(&selector{text: "cov", what: "cov"})
	}
	for i := range tied.selectors {
		err = cmp.Or(err, r.tie(&tied.selectors[i]))
	}
	for n := 0; form == spec.Spherical && n < len(r.normals); n++ {
		for i := range l.dim {
			if !r.join(r.starts[n]+l.cell(0, 0), r.starts[n]+l.cell(i, i)) {
				return nil, caseError(n%r.Cases, "a spherical covariance needs equal variances")
			}
		}
	}
	if err != nil {
		return nil, err
	}
	r.number(l, r.heldClasses(l, fixed))
	l.findRegressions(r.normals)
	l.findSpreads(r.normals)
	return l, nil
}

// join ties two numbers, and reports whether they are equal.
func (r *ruleReader) join(a, b int) bool {
	r.ties.join(a, b)
	return r.values[a] == r.values[b]
}

func (r *ruleReader) tie(s *selector) error {
	first := map[string]int{}
	for n := range r.normals {
		for k, p := range r.normals[n].parameters(r.Shape) {
			if r.component(n) < 0 || !s.picks(n%r.Cases, r.component(n), p.Name) {
				continue
			}
			if leader, seen := first[p.Name]; !seen {
				first[p.Name] = r.starts[n] + k
			} else if !r.join(leader, r.starts[n]+k) {
				return caseError(n%r.Cases, "tied %q: %s must start equal to %v, which it is tied to, and is %v", s.text, p.Name, r.values[leader], p.Value)
			}
		}
	}
	return nil
}

// heldClasses marks the ties that have a fixed member. A variance of 0 is fixed, like a 0 in a table.
func (r *ruleReader) heldClasses(l *layout, fixed *Selection) []bool {
	marks := make([]bool, len(r.values))
	for n, normal := range r.normals {
		hold := func(k int) { marks[r.ties.of(r.starts[n]+k)] = true }
		size := r.starts[n+1] - r.starts[n]
		for k := 0; r.component(n) < 0 && k < size; k++ {
			hold(k)
		}
		for i, variance := range normal.Var {
			for j := 0; variance == 0 && j < l.dim; j++ {
				if l.cell(i, j) < size {
					hold(l.cell(i, j))
				}
			}
		}
		if len(fixed.selectors) == 0 || r.component(n) < 0 {
			continue
		}
		for k, p := range normal.parameters(r.Shape) {
			if fixed.picks(n%r.Cases, r.component(n), p.Name) {
				hold(k)
			}
		}
	}
	return marks
}

func (r *ruleReader) number(l *layout, isHeld []bool) {
	slots := make([]int32, len(r.values))
	for at := range slots {
		switch leader := r.ties.of(at); {
		case isHeld[leader]:
			slots[at] = held
		case leader == at:
			slots[at], l.uses = int32(len(l.uses)), append(l.uses, 1)
		default:
			slots[at] = slots[leader]
			l.uses[slots[at]]++
		}
	}
	for n := range r.normals {
		l.slots = append(l.slots, slots[r.starts[n]:r.starts[n+1]])
	}
}

// linker joins the items that use the same unknown.
type linker struct {
	classes
	first []int32 // one more than the first item to use each unknown
}

func (k linker) use(item int, slot int32) {
	if slot == held {
		return
	}
	if k.first[slot] == 0 {
		k.first[slot] = int32(item + 1)
	}
	k.join(item, int(k.first[slot]-1))
}

// findRegressions keeps the columns of a Normal apart if its covariance is
// diagonal, or if all have the same free regressors: least squares is then exact.
func (l *layout) findRegressions(normals []Normal) {
	rows := linker{newClasses(len(normals) * l.dim), make([]int32, len(l.uses))}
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
			rows.join(n*l.dim, n*l.dim+i)
			l.coupled = true
		}
	}
	l.regressions = rows.members()
}

func (l *layout) findSpreads(normals []Normal) {
	linked := linker{newClasses(len(normals)), make([]int32, len(l.uses))}
	cells := func(n int) []int32 { return l.slots[n][l.cell(0, 0):] }
	for n := range normals {
		for _, slot := range cells(n) {
			linked.use(n, slot)
		}
	}
	for _, members := range linked.members() {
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
