package cpd

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/dbnkit/dbn/dbnkit/internal/base/phrase"
	"github.com/dbnkit/dbn/dbnkit/model"
)

// NoisyOR is a node of two states (Pearl 1988). Each cause that is present brings about
// the effect on its own, with its own probability. The leak is a cause that is always present.
type NoisyOR struct {
	tabulated
	effect int
	names  []string  // of the causes, as declared
	causes [][]int   // for each state of each parent, its place in chance, or 0 if it is no cause
	chance []float64 // the leak, then each cause's strength
	fixed  []bool    // like chance
}

func init() {
	kinds[model.KindNoisyOR] = kind{compile: func(s model.CPD, shape Shape) (CPD, error) { return newNoisyOR(s, shape) }}
}

func newNoisyOR(s model.CPD, shape Shape) (*NoisyOR, error) {
	t, err := newTabulated(s.Kind, shape)
	if err = cmp.Or(err, allowOnly(s, "Effect", "Causes", "Strengths", "Leak")); err != nil {
		return nil, err
	}
	n := &NoisyOR{tabulated: t, effect: slices.Index(shape.States, s.Effect), names: slices.Clone(s.Causes)}
	switch {
	case len(shape.States) != 2:
		return nil, errors.New("a noisy-or distribution needs a node with two listed states")
	case n.effect < 0:
		return nil, fmt.Errorf("the effect %q is not a state %s", s.Effect, phrase.Choices(s.Effect, "states", shape.States))
	}
	if err := cmp.Or(n.findCauses(), n.readFixed(s.Fixed)); err != nil {
		return nil, err
	}
	if s.Strengths == nil {
		s.Strengths = slices.Repeat([]float64{0.5}, len(s.Causes))
		if !n.fixed[0] {
			s.Leak = cmp.Or(s.Leak, 0.1)
		}
	}
	if err := checkVector("strengths", s.Strengths, len(s.Causes)); err != nil {
		return nil, err
	}
	chance := append([]float64{s.Leak}, s.Strengths...)
	for i, p := range chance {
		if !(p >= 0 && p <= 1) {
			return nil, fmt.Errorf("%s is %v, which is not a probability", n.name(i), p)
		}
	}
	return n.with(chance)
}

func (n *NoisyOR) findCauses() error {
	var parents []string
	for _, p := range n.table.Discrete {
		parents, n.causes = append(parents, p.Name), append(n.causes, make([]int, len(p.States)))
	}
	for i, cause := range n.names {
		name, label, ok := strings.Cut(cause, "=")
		if !ok {
			return fmt.Errorf("cause %q is not written as parent=state", cause)
		}
		parent := slices.Index(parents, name)
		if parent < 0 {
			return fmt.Errorf("cause %q names no parent %s", cause, phrase.Choices(name, "parents", parents))
		}
		states := n.table.Discrete[parent].States
		state := slices.Index(states, label)
		if state < 0 {
			return fmt.Errorf("cause %q names no listed state of %q %s", cause, name, phrase.Choices(label, "states", states))
		}
		if n.causes[parent][state] != 0 {
			return fmt.Errorf("cause %q is listed twice", cause)
		}
		n.causes[parent][state] = 1 + i
	}
	for parent, causes := range n.causes {
		if slices.Max(causes) == 0 {
			return fmt.Errorf("no state of parent %q is a cause", parents[parent])
		}
	}
	return nil
}

func (n *NoisyOR) readFixed(texts []string) error {
	selection, err := Select("fixed", texts, Shape{Cases: 1})
	if err != nil {
		return err
	}
	var known []Parameter
	for i := range 1 + len(n.names) {
		known = append(known, Parameter{Name: n.name(i)})
		n.fixed = append(n.fixed, selection.Picks(0, n.name(i)))
	}
	return selection.Check(known)
}

// learns reports whether chance[i] is free. A probability of 0 or 1 is not.
func (n *NoisyOR) learns(i int) bool { return !n.fixed[i] && n.chance[i] > 0 && n.chance[i] < 1 }

// name is what Params calls chance[i].
func (n *NoisyOR) name(i int) string {
	if i == 0 {
		return "leak"
	}
	return "strength(" + n.names[i-1] + ")"
}

// present appends the places in chance of the causes of case c, the leak first.
func (n *NoisyOR) present(dst []int, c int) []int {
	dst = append(dst, 0)
	for _, causes := range slices.Backward(n.causes) {
		if cause := causes[c%len(causes)]; cause > 0 {
			dst = append(dst, cause)
		}
		c /= len(causes)
	}
	return dst
}

// combine returns the probabilities of the effect and of its absence. Neither is
// taken from the other, so a tiny one keeps its digits.
func combine(chance []float64, present []int) (effect, absence float64) {
	absence = 1
	for _, cause := range present {
		effect, absence = effect+absence*chance[cause], absence*(1-chance[cause])
	}
	return min(1, effect), absence
}

func (n *NoisyOR) with(chance []float64) (*NoisyOR, error) {
	next := *n
	next.chance, next.table = chance, &Table{Shape: n.table.Shape, Starts: []int32{0}}
	var present []int
	for c := range n.table.Cases {
		var row [2]float64
		present = n.present(present[:0], c)
		row[n.effect], row[1-n.effect] = combine(chance, present)
		next.table.add(0, row[0])
		next.table.add(1, row[1])
		if err := next.table.endRow(); err != nil {
			return nil, err
		}
	}
	return &next, nil
}

// Spec implements CPD.
func (n *NoisyOR) Spec() model.CPD {
	return model.CPD{Kind: model.KindNoisyOR, Choice: model.Choice{
		Effect: n.table.States[n.effect], Causes: slices.Clone(n.names), Leak: n.chance[0], Strengths: append([]float64{}, n.chance[1:]...)}}
}

// Parameters implements CPD. Each number is listed once, under the first case in which it acts.
func (n *NoisyOR) Parameters(c int) []Parameter {
	var list []Parameter
	if c == 0 {
		list = append(list, Parameter{Name: n.name(0), Value: n.chance[0]})
	}
	stride := n.table.Cases
	for _, causes := range n.causes {
		stride /= len(causes)
		if state := c / stride; c%stride == 0 && state < len(causes) && causes[state] > 0 {
			list = append(list, Parameter{Name: n.name(causes[state]), Value: n.chance[causes[state]]})
		}
	}
	return list
}

// LogPrior implements CPD: a beta density on each free number, up to a constant.
func (n *NoisyOR) LogPrior(prior Prior) (sum float64) {
	for i, p := range n.chance {
		if n.learns(i) {
			sum += prior.Pseudocount * (math.Log(p) + math.Log1p(-p))
		}
	}
	return sum
}

// Update implements CPD. Which cause acted is itself hidden, so the M-step is a
// small EM of its own, on the counts.
func (n *NoisyOR) Update(stats Stats, prior Prior) (CPD, []Note, error) {
	const mostRounds, settled = 200, 1e-10
	type visit struct {
		present []int
		effects float64
	}
	var visits []visit
	trials := make([]float64, len(n.chance))
	for c := range n.table.Cases {
		var counts [2]float64
		states, _ := n.table.Row(c)
		for i, state := range states {
			counts[state] = stats.Counts[int(n.table.Starts[c])+i]
		}
		if counts == [2]float64{} {
			continue
		}
		v := visit{n.present(nil, c), counts[n.effect]}
		for _, cause := range v.present {
			trials[cause] += counts[0] + counts[1]
		}
		if v.effects > 0 {
			visits = append(visits, v)
		}
	}
	chance, acted := slices.Clone(n.chance), make([]float64, len(n.chance))
	for round, change := 0, 1.0; round < mostRounds && change > settled; round++ {
		clear(acted)
		for _, v := range visits {
			effect, _ := combine(chance, v.present)
			for _, cause := range v.present {
				acted[cause] += v.effects * (chance[cause] / effect)
			}
		}
		change = 0
		for i, p := range chance {
			if n.learns(i) && trials[i] > 0 {
				chance[i] = min(1, (acted[i]+prior.Pseudocount)/(trials[i]+2*prior.Pseudocount))
				change = max(change, math.Abs(chance[i]-p))
			}
		}
	}
	next, err := n.with(chance)
	return next, nil, err
}

// Start implements Starter. A random share keeps the numbers apart, and away from 0 and 1.
func (n *NoisyOR) Start(examples Batch, cases []int, _ Prior, rng *rand.Rand) (CPD, error) {
	fitted, _, err := n.Update(n.count(examples, cases), Prior{Pseudocount: 1})
	if err != nil {
		return nil, err
	}
	chance := fitted.(*NoisyOR).chance
	for i, p := range chance {
		if n.learns(i) {
			chance[i] = 0.8*p + 0.2*(0.05+0.9*rng.Float64())
		}
	}
	return n.with(chance)
}

// Free implements Tunable: log odds.
func (n *NoisyOR) Free() (free []float64) {
	for i, p := range n.chance {
		if n.learns(i) {
			free = append(free, math.Log(p)-math.Log1p(-p))
		}
	}
	return free
}

// WithFree implements Tunable. No number becomes 0 or 1.
func (n *NoisyOR) WithFree(free []float64, _ Prior) (CPD, error) {
	chance := slices.Clone(n.chance)
	for i := range chance {
		if n.learns(i) {
			chance[i], free = 1/(1+math.Exp(-min(36, max(-600, free[0])))), free[1:]
		}
	}
	return n.with(chance)
}

// Carry implements Carrier.
func (n *NoisyOR) Carry(stats Stats, next CPD) Stats {
	return n.table.Carry(stats, next.(*NoisyOR).table)
}
