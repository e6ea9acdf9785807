package summary

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// knot is a point on a quantile function: the value x has the CDF that z has under a standard normal.
type knot struct{ z, x float64 }

// followCurve lays a grid over the quantiles of a belief that has a CDF. One call
// of that can cost a pass over all the particles, so only the coarse grid is
// inverted, and the fine one, which must come after it, is interpolated.
func (c *cloud) followCurve(m marginal, g grid) {
	const reach = 7 // further out, a CDF's rounding hides its slope
	if len(g.z) == fewPoints {
		c.knots = c.knots[:0]
		for _, z := range g.z {
			z = min(max(z, -reach), reach)
			if len(c.knots) == 0 || z > c.knots[len(c.knots)-1].z {
				c.knots = append(c.knots, knot{z, m.quantile(distuv.UnitNormal.CDF(z), nil)})
			}
			c.slots[0] = append(c.slots[0], c.knots[len(c.knots)-1].x)
		}
		c.weights = append(c.weights, g.weights...)
		return
	}
	if c.enumerate(m) {
		return
	}
	c.refined = append(c.refined[:0], c.knots[0])
	for i, right := range c.knots[1:] {
		c.refine(m, c.knots[i], right, 0)
	}
	next := 1
	for _, z := range g.z {
		for z = min(max(z, -reach), reach); c.refined[next].z < z; {
			next++
		}
		left, right := c.refined[next-1], c.refined[next]
		c.slots[0] = append(c.slots[0], left.x+(right.x-left.x)*(z-left.z)/(right.z-left.z))
	}
	c.weights = append(c.weights, g.weights...)
}

// enumerate lists the values of a count with their exact probabilities, if they are few enough.
func (c *cloud) enumerate(m marginal) bool {
	least, most := c.knots[0].x, c.knots[len(c.knots)-1].x
	if most-least >= manyPoints || math.Abs(most) > 1<<52 || slices.ContainsFunc(c.knots, func(k knot) bool { return k.x != math.Trunc(k.x) }) {
		return false
	}
	for x, below := least, 0.0; x <= most; x++ {
		reached := max(below, m.cdf(x))
		c.slots[0] = append(c.slots[0], x)
		c.weights = append(c.weights, reached-below)
		below = reached
	}
	return true
}

// refine appends knots up to right, halving until a straight line is right to a small probability.
func (c *cloud) refine(m marginal, left, right knot, depth int) {
	const tolerance, deepest = 1e-5, 12
	middle := knot{x: left.x/2 + right.x/2}
	reached := m.cdf(middle.x)
	middle.z = probit(reached)
	if !(left.z < middle.z && middle.z < right.z) {
		c.refined = append(c.refined, right)
		return
	}
	if depth == deepest || math.Abs(reached-distuv.UnitNormal.CDF(left.z/2+right.z/2)) < tolerance {
		c.refined = append(c.refined, middle, right)
		return
	}
	c.refine(m, left, middle, depth+1)
	c.refine(m, middle, right, depth+1)
}
