package cpd

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/dbnkit/dbn/dbnkit/internal/base/partition"
	"github.com/dbnkit/dbn/dbnkit/model"
)

// normalRules is what a declaration tells Fit about a list of Normals: a
// Gaussian's cases, or a mixture's layers one after another.
type normalRules struct {
	form   string // "spherical", "tied" or ""
	prior  model.Imagined
	layout func() *layout
}

// ruleReader gathers the ties and fixes of a list of Normals, numbering their numbers in one run.
type ruleReader struct {
	Shape
	normals []Normal
	// component returns a Normal's component, from 1; 0 in a Gaussian, and -1 if it is only filling.
	component func(normal int) int
	starts    []int
	values    []float64
	ties      partition.Classes
}

func newNormalRules(s model.CPD, shape Shape, normals []Normal, component func(int) int, fixed, tied *Selection) (*normalRules, error) {
	rules := &normalRules{prior: CloneLearning(s.Learning).Prior}
	if err := cmp.Or(checkPrior(rules.prior, shape), checkForm(s.Covariance, normals)); err != nil {
		return nil, err
	}
	if s.Covariance == model.Spherical || s.Covariance == model.Tied {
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
		case full && (form == model.Diagonal || form == model.Spherical):
			return fmt.Errorf("a %s covariance is given by var, not cov", form)
		case !full && form == model.Full:
			return errors.New("a full covariance is given by cov, not var")
		}
	}
	return nil
}

func checkPrior(p model.Imagined, shape Shape) error {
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
	r.starts, r.ties = append(r.starts, len(r.values)), partition.New(len(r.values))
	l := &layout{dim: len(r.Columns), regressors: len(r.Regressors)}
	var err error
	if form == model.Tied {
		err = r.tie(&selector{text: "cov", what: "cov"})
	}
	for i := range tied.selectors {
		err = cmp.Or(err, r.tie(&tied.selectors[i]))
	}
	for n := 0; form == model.Spherical && n < len(r.normals); n++ {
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
	r.ties.Join(a, b)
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
		hold := func(k int) { marks[r.ties.Of(r.starts[n]+k)] = true }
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
		switch leader := r.ties.Of(at); {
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
