package search

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"
)

// Climber maximises a smooth function by L-BFGS on central differences.
type Climber struct {
	F Func
	// Negligible is the gain that is not worth a step.
	Negligible float64
	// Tangent, if set, returns a function that is cheaper than F and has the
	// same slopes at x along the coordinates marked in Cheap.
	Tangent func(x []float64) (Func, error)
	Cheap   []bool
	// Stepped, if set, is told of each better point, and ends the climb by returning false.
	Stepped func(Point) bool
	gauges  []gauge
}

// Climb measures the coordinates' scales afresh and takes up to the given number
// of steps. It returns the best point that it met, also with an error.
func (c *Climber) Climb(from Point, steps int) (Point, error) {
	best, err := c.follow(from, steps)
	if err != nil || best.Value > from.Value+10*c.Negligible {
		return best, err
	}
	return c.leap(best)
}

// leap looks across the plateaus that have no slope to follow, such as that of
// the log of a variance which is far too small to matter.
func (c *Climber) leap(from Point) (Point, error) {
	const mostPlateaus = 40
	var open []int
	for i, g := range c.gauges {
		if g.lopsided && len(open) < mostPlateaus {
			open = append(open, i)
		}
	}
	best, steps := from, make([]float64, len(from.X))
	// Each coordinate is flat up to the first distance, and has fallen by the second.
	flat, fallen := make([]float64, len(from.X)), make([]float64, len(from.X))
	try := func() error {
		values, err := c.F.around(from.X, open, func(i int) float64 { return steps[i] })
		for k := 0; err == nil && k < len(open); k++ {
			i, sides := open[k], values[2*k:][:2]
			if side := floats.MaxIdx(sides); sides[side] > best.Value+c.Negligible {
				best = Point{slices.Clone(from.X), sides[side]}
				best.X[i] += float64(1-2*side) * steps[i]
			}
			switch {
			case fallen[i] > 0 && steps[i] > fallen[i]:
			case floats.Min(sides) < from.Value-c.Negligible:
				fallen[i] = steps[i]
			default:
				flat[i] = steps[i]
			}
		}
		return err
	}
	for _, share := range []float64{0.3, 0.55, 0.7, 0.8, 0.9, 1, 1.1, 1.2, 1.4} {
		for _, i := range open {
			steps[i] = share * c.gauges[i].scale
		}
		if err := try(); err != nil {
			return best, err
		}
	}
	// On a wide plateau those can straddle a rise at its edge.
	const narrowest, mostHalvings = 2, 10
	for range mostHalvings {
		open = slices.DeleteFunc(open, func(i int) bool { return flat[i] == 0 || fallen[i]-flat[i] < narrowest })
		if len(open) == 0 || best.Value > from.Value {
			break
		}
		for _, i := range open {
			steps[i] = (flat[i] + fallen[i]) / 2
		}
		if err := try(); err != nil {
			return best, err
		}
	}
	return best, nil
}

func (c *Climber) follow(from Point, steps int) (best Point, err error) {
	const mostTrials = 25 // of a line search
	if len(c.gauges) != len(from.X) {
		c.gauges = make([]gauge, len(from.X))
	}
	// The optimiser minimises, starting at 0, in units of the scales.
	here := &optimize.Location{X: make([]float64, len(from.X)), F: -from.Value, Gradient: make([]float64, len(from.X))}
	negligible := max(c.Negligible, 1e-14*math.Abs(from.Value))
	if err := c.descent(here.Gradient, from, true); err != nil || floats.Norm(here.Gradient, 2) < 0.01*math.Sqrt(negligible) {
		return from, err
	}
	method := optimize.LinesearchMethod{NextDirectioner: &bounded{LBFGS: optimize.LBFGS{Store: 40}}, Linesearcher: &optimize.Bisection{}}
	best, at, reached := from, from, from.Value
	idle, trials := 0, 0
	// The method's error says only that it can go no further.
	for op, stuck := method.Init(here); stuck == nil && idle < 2 && trials < mostTrials; op, stuck = method.Iterate(here) {
		switch {
		case op == optimize.MajorIteration:
			idle, trials, steps = idle+1, 0, steps-1
			if best.Value-reached > negligible {
				idle = 0
			}
			reached = best.Value
			if c.Stepped != nil && !c.Stepped(best) || steps == 0 {
				return best, nil
			}
		case op&optimize.FuncEvaluation != 0:
			x := slices.Clone(from.X)
			for i, g := range c.gauges {
				x[i] += g.scale * here.X[i]
			}
			if at, err = c.F.at(x); err != nil {
				return best, err
			}
			here.F, trials = -at.Value, trials+1
			if at.Value > best.Value {
				best = at
			}
		}
		if op&optimize.GradEvaluation != 0 {
			if err := c.descent(here.Gradient, at, false); err != nil {
				return best, err
			}
		}
	}
	return best, nil
}

// bounded is L-BFGS whose first step is Newton's for the probed curvatures, within reason.
type bounded struct{ optimize.LBFGS }

func (b *bounded) InitDirection(loc *optimize.Location, dir []float64) float64 {
	const longest = 10
	return min(1, longest*b.LBFGS.InitDirection(loc, dir))
}

// descent fills dst with minus the gradient in units of the scales, which it first measures if asked.
func (c *Climber) descent(dst []float64, at Point, measure bool) error {
	var cheap, dear []int
	for i := range at.X {
		if c.Tangent != nil && c.Cheap[i] {
			cheap = append(cheap, i)
		} else {
			dear = append(dear, i)
		}
	}
	if err := c.difference(dst, c.F, at, dear, measure); err != nil || cheap == nil {
		return err
	}
	tangent, err := c.Tangent(at.X)
	if err == nil {
		at, err = tangent.at(at.X)
	}
	if err != nil {
		return err
	}
	return c.difference(dst, tangent, at, cheap, measure)
}

func (c *Climber) difference(dst []float64, f Func, at Point, coordinates []int, measure bool) error {
	const step = 0.004
	if measure {
		if err := f.probe(at, coordinates, c.gauges, 1); err != nil {
			return err
		}
	}
	values, err := f.around(at.X, coordinates, func(i int) float64 { return step * c.gauges[i].scale })
	if err != nil {
		return err
	}
	for k, i := range coordinates {
		// Beside a wall, only a slope that leads away from it counts.
		switch above, below := values[2*k], values[2*k+1]; {
		case math.IsInf(above, -1):
			dst[i] = max(0, below-at.Value) / step
		case math.IsInf(below, -1):
			dst[i] = min(0, at.Value-above) / step
		default:
			dst[i] = (below - above) / (2 * step)
		}
	}
	return nil
}
