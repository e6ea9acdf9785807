package grid

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// curve is a cloud between its points. It interpolates the log of the density,
// which is exact for a Gaussian however coarse the lattice.
type curve struct {
	window
	logs []float64
	// below has the mass to the left of each point, once it is needed.
	below []float64
}

const stencil = 6

func (c *curve) through(points *cloud) {
	c.window = points.window
	c.logs = simd.Resize(c.logs, points.size)
	c.below = c.below[:0]
	simd.Log(c.logs, points.weights)
}

// near returns the first of the points that shape the curve after point i.
func (c *curve) near(i int) int { return min(max(i-stencil/2+1, 0), c.size-stencil) }

// at returns the log density at a position counted in points.
func (c *curve) at(position float64) float64 {
	i := min(int(position), c.size-2)
	first := c.near(i)
	y, a := c.logs[first:first+stencil], position-float64(first)
	left2 := a * (a - 1)
	left3, right2 := left2*(a-2), (a-4)*(a-5)
	right3 := right2 * (a - 3)
	sum := (left3*(a-3)*(a-4)*y[5]-(a-1)*(a-2)*right3*y[0])/120 + (a*(a-2)*right3*y[1]-left3*(a-3)*(a-5)*y[4])/24 + (left3*right2*y[3]-left2*right3*y[2])/12
	// A polynomial overshoots beside a cliff.
	return min(max(sum, min(c.logs[i], c.logs[i+1])-overshoot), max(c.logs[i], c.logs[i+1])+overshoot)
}

// overshoot is how far the log density between two points can pass them, on a lattice that resolves it.
const overshoot = 0.3

// refine sets dst to the cloud on a lattice so many times finer.
func (c *curve) refine(dst, from *cloud, times int) {
	c.through(from)
	dst.resize(window{from.spaced(from.step / float64(times)), from.first * times, from.size * times})
	for j := range dst.weights {
		dst.weights[j] = c.at(min(float64(j)/float64(times), float64(from.size-1)))
	}
	simd.Exp(dst.weights, dst.weights)
	floats.Scale(1/simd.Sum(dst.weights), dst.weights)
	if len(from.doubts) == 0 {
		dst.doubts = dst.doubts[:0]
		return
	}
	for i := range from.size {
		doubt := max(from.doubts[i], from.doubts[min(i+1, from.size-1)]) / float64(times)
		if slices.Min(from.weights[c.near(i):][:stencil]) < 2*leastWeight {
			doubt = 1 // the curve bends to meet the floor
		}
		for j := i * times; j < (i+1)*times; j++ {
			dst.doubts[j] = max(min(doubt, dst.weights[j]), leastWeight)
		}
	}
}

// mass integrates from a point over a share of the way to the next, by Gauss-Legendre.
func (c *curve) mass(i int, share float64) float64 {
	const offset = 0.3872983346207417
	mid := float64(i) + share/2
	return share * (5*math.Exp(c.at(mid-offset*share)) + 8*math.Exp(c.at(mid)) + 5*math.Exp(c.at(mid+offset*share))) / 18
}

func (c *curve) accumulate() (total float64) {
	if len(c.below) == 0 {
		negligible := simd.Largest(c.logs) - 40
		c.below = append(c.below, 0)
		for i := range c.size - 1 {
			if max(c.logs[i], c.logs[i+1]) > negligible {
				total += c.mass(i, 1)
			}
			c.below = append(c.below, total)
		}
	}
	return c.below[c.size-1]
}

// cdf returns the probability that the state is at most x.
func (c *curve) cdf(_ int, x float64) float64 {
	position := min(max(c.coordinate(x)/c.step-float64(c.first), 0), float64(c.size-1))
	total, i := c.accumulate(), int(position)
	return min(1, (c.below[i]+c.mass(i, position-float64(i)))/total)
}

// draw picks a cell by its mass, and a place in it by rejection.
func (c *curve) draw(rng *rand.Rand) float64 {
	share := c.accumulate() * (1 - rng.Float64())
	next, _ := slices.BinarySearch(c.below, share)
	top := max(c.logs[next-1], c.logs[next]) + overshoot
	for {
		if position := float64(next) - rng.Float64(); c.at(position) > top-rng.ExpFloat64() {
			x, _ := c.value((float64(c.first) + position) * c.step)
			return x
		}
	}
}
