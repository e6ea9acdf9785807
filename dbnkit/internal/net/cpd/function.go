package cpd

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/base/phrase"
	"github.com/dbnkit/dbn/dbnkit/model"
)

// Function is a discrete node whose state its discrete parents determine.
type Function struct{ tabulated }

func init() {
	kinds[model.KindDeterministic] = kind{compile: func(s model.CPD, shape Shape) (CPD, error) { return newFunction(s, shape) }}
}

func newFunction(s model.CPD, shape Shape) (*Function, error) {
	t, err := newTabulated(s.Kind, shape)
	if err = cmp.Or(err, allowOnly(s, "Outcomes")); err != nil {
		return nil, err
	}
	if s.Outcomes == nil {
		s.Outcomes = slices.Repeat(shape.States[:1], shape.Cases)
	}
	if len(s.Outcomes) != shape.Cases {
		return nil, fmt.Errorf("it has %d outcomes and needs %d, one for each combination of its parents' states", len(s.Outcomes), shape.Cases)
	}
	states := make(map[string]int, len(shape.States))
	for state, label := range shape.States {
		states[label] = state
	}
	for c, label := range s.Outcomes {
		state, ok := states[label]
		if !ok {
			return nil, caseError(c, "the outcome %q is not a state %s", label, phrase.Choices(label, "states", shape.States))
		}
		t.table.add(state, 1)
		if err := t.table.endRow(); err != nil {
			return nil, err
		}
	}
	return &Function{t}, nil
}

// Spec implements CPD.
func (f *Function) Spec() model.CPD {
	s := model.CPD{Kind: model.KindDeterministic}
	for _, state := range f.table.State {
		s.Outcomes = append(s.Outcomes, f.table.States[state])
	}
	return s
}

// Parameters implements CPD: the outcome, with probability 1.
func (f *Function) Parameters(c int) []Parameter {
	return []Parameter{{Name: "p(" + f.table.States[f.table.State[c]] + ")", Value: 1}}
}

// Update implements CPD. Any other outcome would make what was counted impossible.
func (f *Function) Update(Stats, Prior) (CPD, []Note, error) { return f, nil, nil }

// LogPrior implements CPD.
func (f *Function) LogPrior(Prior) float64 { return 0 }

// Start implements Starter: each case gets its commonest state. Nothing can mend
// an outcome later, so a case without examples is an error.
func (f *Function) Start(examples Batch, cases []int, _ Prior, _ *rand.Rand) (CPD, error) {
	size := len(f.table.States)
	counts := make([]float64, f.table.Cases*size)
	for i, c := range cases {
		counts[c*size+int(examples.States[i])]++
	}
	s := f.Spec()
	for c := range s.Outcomes {
		row := counts[c*size:][:size]
		if floats.Sum(row) == 0 {
			return nil, caseError(c, "no row of the data shows the outcome; list the outcomes, or use a table")
		}
		s.Outcomes[c] = f.table.States[floats.MaxIdx(row)]
	}
	return newFunction(s, f.table.Shape)
}
