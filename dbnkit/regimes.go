package dbnkit

import (
	"github.com/dbnkit/dbn/dbnkit/internal/net/catalog"
	"github.com/dbnkit/dbn/dbnkit/model"
)

// StationaryStart is, for [Node.Starts], the distribution that the node's own dynamics
// keep. It follows their parameters in a fit. The node is discrete or linear-Gaussian, and
// its only parent is itself, one step back.
func StationaryStart() CPD { return CPD{Kind: model.KindStationary} }

// Rates is a discrete chain in continuous time, stepped over dt. rates[i][j] is the rate of
// jumps from state i to state j. The diagonal is written 0, and zeros stay zero in a fit.
//
// The first parent is the node's own past. Any others are numbers that multiply each rate
// by exp(effect·number); see WithEffects. ExactWhen marks events whose time is known exactly.
func Rates(rates [][]float64, parents ...string) CPD {
	return CPD{Kind: model.KindRates, Parents: parents, Jumps: model.Jumps{Rates: rates}}
}

// Law is a blank distribution of one number, with any name that [Formula] takes but uniform
// and deterministic. [Fit] makes it a formula, with named parameters for each combination of
// the discrete parents' states, such as step_mean_resting, that start from the data.
//
// Continuous parents act on the mean: on its log if it is positive, and on its log odds if
// it is a share. A binomial's first one is its number of trials.
func Law(dist string, parents ...string) CPD {
	return CPD{Kind: model.KindLaw, Parents: parents, Formulas: model.Formulas{Dist: dist}}
}

// SwitchingAR returns Hamilton's (1989) autoregression about a mean that switches:
//
//	y - mean(state) = ar1·(y[t-1] - mean(state[t-1])) + … + sigma·noise
//
// The chain starts stationary. The first rows, as many as the order, have a [Diffuse]
// start, and with that number as [BurnIn] the likelihood is that of the rest given them.
//
// Options: [Hidden], [Seed].
func SwitchingAR(column string, states, order int, options ...Option) (*Model, error) {
	return hiddenMarkov("SwitchingAR", forHidden, options, func(h catalog.HMM) ([]Part, error) { return h.SwitchingAR(column, states, order) })
}
