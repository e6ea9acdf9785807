package posterior

import (
	"math"
	"math/rand/v2"

	"github.com/dbnkit/dbn/dbnkit/internal/net/free"
)

// axisKind says what an entry of the vector is to the number that it stands for.
type axisKind int

const (
	logarithm axisKind = iota // of a distance from a bound, or of odds against another entry
	logit                     // of a share of the way between two bounds
	signed                    // the number itself, of unknown size
	scaled                    // the number itself, of the size that the data implies
)

// axis says where along one entry of the vector to look for modes.
type axis struct {
	kind         axisKind
	centre, unit float64
}

func axesOf(space *free.Space, defaults []defaultPrior) []axis {
	axes := make([]axis, len(space.Start))
	for i := range axes {
		axes[i].unit = 1
	}
	for k, i := range space.Named {
		switch param := space.Net.Params[i]; {
		case param.Min != nil && param.Max != nil:
			axes[k].kind = logit
		case param.Min == nil && param.Max == nil:
			axes[k] = axis{kind: signed, unit: math.Abs(param.Value)}
		}
	}
	for _, prior := range defaults {
		if !prior.ofSD {
			axes[prior.index] = axis{scaled, prior.centre, prior.width / priorWidth}
		}
	}
	return axes
}

// reach is the size of a signed number, given its value and standard deviation at a mode.
func (a axis) reach(x, sd float64) float64 { return max(a.unit, math.Abs(x), 3*sd) }

// along returns a place on the axis, for a share between 0 and 1, given a mode's.
func (a axis) along(share, x, sd float64) float64 {
	const logRange, signedRange, scaledRange = 7, 30, 5
	side := 2*share - 1
	switch a.kind {
	case logit:
		return math.Log(share / (1 - share))
	case signed:
		return a.reach(x, sd) * math.Sinh(side*math.Asinh(signedRange))
	case scaled:
		return a.centre + side*scaledRange*a.unit
	}
	return x + side*logRange
}

// scattered returns a random start, given a mode's.
func (a axis) scattered(x, sd float64, rng *rand.Rand) float64 {
	z := rng.NormFloat64()
	switch a.kind {
	case logit:
		return 1.5 * z
	case signed:
		return z * a.reach(x, sd)
	case scaled:
		return a.centre + z*a.unit
	}
	return x + 1.5*z
}
