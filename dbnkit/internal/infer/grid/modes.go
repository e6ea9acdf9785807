package grid

import (
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
	"gonum.org/v1/gonum/floats"
)

// A mode that the evidence has all but ruled out may be favoured later. Cutting it off would
// leave no trace, since no mass leads to it from the rest. So it is held just above the depth
// of the cut, and all that is added counts as doubt: should it return, the filter knows.

// widestHeld is the size of a window past which it is not kept wide for a mode.
const widestHeld = 1 << 13

// valley is the ratio of weights by which a mode must stand apart.
const valley = 20

// heldDepth is the depth at which modes are held.
func (l *pointMass) heldDepth() float64 { return 0.9 * l.depth }

// outerModes returns the first and the last local maximum of the new belief's logs,
// each only if it lies beyond all that is above the held depth, and otherwise -1.
func (l *pointMass) outerModes() (modes [2]int) {
	modes = [2]int{-1, -1}
	if l.accuracy == rough || len(l.logs) > widestHeld {
		return modes
	}
	logs, level := l.logs, -l.heldDepth()
	for side, inward := range [2]int{1, -1} {
		for j := 1 + side*(len(logs)-3); j > 0 && j < len(logs)-1 && logs[j] < level; j += inward {
			if logs[j] > logs[j-inward] && logs[j] >= logs[j+inward] && logs[j] > simd.Never && l.isApart(j, inward) {
				modes[side] = j
				break
			}
		}
	}
	return modes
}

// isApart reports whether a real valley lies inward of a local maximum, which tells it from a ripple where the prediction is cut.
func (l *pointMass) isApart(j, inward int) bool {
	for k := j + inward; k >= 0 && k < len(l.logs) && l.logs[k] <= l.logs[j]; k += inward {
		if l.logs[k] < l.logs[j]-math.Log(valley) {
			return true
		}
	}
	return false
}

// holdModes raises the outer modes to the held depth.
func (l *pointMass) holdModes() {
	now := &l.now
	for _, j := range l.outerModes() {
		if j >= 0 {
			now.weights[j] = simd.Largest(now.weights) * math.Exp(-l.heldDepth())
			now.doubts[j] = now.weights[j]
		}
	}
}

// modeReturned reports whether the doubts before a step lie mostly in a mode of their own.
// Other engines would lose that mode too, and might not know.
func (l *pointMass) modeReturned() bool {
	c := &l.before
	doubtful, likeliest := floats.MaxIdx(c.doubts), floats.MaxIdx(c.weights)
	between := c.weights[min(doubtful, likeliest) : max(doubtful, likeliest)+1]
	return c.doubts[doubtful] > c.weights[doubtful]/2 && valley*slices.Min(between) < c.weights[doubtful]
}

// spansModes reports whether trimming a cloud to a least weight would cut off a separate mode.
func spansModes(c *cloud, least float64) bool {
	first, end := blocksAbove(c.weights, least)
	lowest := math.Inf(1)
	for j := first - 1; j >= 0; j-- {
		if c.weights[j] > valley*lowest {
			return true
		}
		lowest = min(lowest, c.weights[j])
	}
	lowest = math.Inf(1)
	for _, weight := range c.weights[end:] {
		if weight > valley*lowest {
			return true
		}
		lowest = min(lowest, weight)
	}
	return false
}
