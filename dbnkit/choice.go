package dbnkit

import (
	"slices"
	"strings"

	"github.com/dbnkit/dbn/dbnkit/model"
)

// Logits is one case of a [Softmax]: a Bias for each state, and a row of Weights
// for each state, with a column for each component of the continuous parents.
type Logits = model.Logits

// NoisyOR is for a node of two states, one of which is the effect. Each cause is a
// parent's state, as in "pump=failed" or "valve[t-1]=stuck". When it is present it
// brings about the effect with its strength, whatever the other causes do, and leak
// is the probability of the effect with none present:
//
//	P(effect) = 1 - (1 - leak) ∏ (1 - strength)
//
// With nil strengths it is blank, and [Fit] starts them and the leak from the data.
// Otherwise a probability of 0 or 1 stays so in learning.
func NoisyOR(effect string, leak float64, strengths []float64, causes ...string) CPD {
	var parents []string
	for _, cause := range causes {
		if parent, _, _ := strings.Cut(cause, "="); !slices.Contains(parents, parent) {
			parents = append(parents, parent)
		}
	}
	return CPD{Kind: model.KindNoisyOR, Parents: parents, Choice: model.Choice{Effect: effect, Causes: causes, Strengths: strengths, Leak: leak}}
}

// Softmax is for a discrete node with continuous parents or inputs, x. It has
// [Logits] for each combination of the discrete parents' states:
//
//	P(state k) ∝ exp(Bias[k] + Weights[k]·x)
//
// With the node's own past among the parents, it is a transition that inputs drive.
// With nil it is blank. Only differences between states matter, so [Fit] leaves the
// first state's numbers as they are.
func Softmax(cases []Logits, parents ...string) CPD {
	return CPD{Kind: model.KindSoftmax, Parents: parents, Choice: model.Choice{Logits: cases}}
}

// Multinomial is for a vector node of counts: how many of the trials fell in each
// column. probs has a row for each combination of the discrete parents' states, as a
// [Table] has; with nil it is blank.
//
// With 0 trials the total may differ from row to row. A continuous parent or input
// then gives it. Without one, each row's own sum is taken as given, and a row that is
// simulated or predicted has one trial. A row is impossible if a count is negative or
// not whole, or if the counts disagree with the total.
func Multinomial(trials int, probs [][]float64, parents ...string) CPD {
	return CPD{Kind: model.KindMultinomial, Parents: parents, Probs: probs, Choice: model.Choice{Trials: trials}}
}

// Deterministic makes a discrete node a function of its discrete parents. outcomes
// has the node's state for each combination of theirs, the last parent changing
// fastest. With nil it is blank, and [Fit] reads the outcomes from the data.
func Deterministic(outcomes []string, parents ...string) CPD {
	return CPD{Kind: model.KindDeterministic, Parents: parents, Choice: model.Choice{Outcomes: outcomes}}
}
