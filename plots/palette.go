package plots

import (
	"image/color"
	"slices"
)

const paleness = 0.62

// stateColors gives the colours in which a plot shows states, so that its strips can match them.
// If the plot gives them none, it only fixes their order.
type stateColors struct {
	labels []string
	colors []color.NRGBA
}

// pale fades a hue, so that lines stand out against it.
func pale(hue color.NRGBA) color.NRGBA { return mix(hue, white, paleness) }

func paleHues(n int) []color.NRGBA {
	colors := make([]color.NRGBA, n)
	for i := range colors {
		colors[i] = pale(categoryColor(i, n))
	}
	return colors
}

// covers reports whether a column holds only these states.
func (s stateColors) covers(c categories) bool {
	return len(ordered(s.labels, c.labels)) == len(s.labels)
}

func (s stateColors) ribbon(c categories, edges []float64) ribbon {
	return ribbon{categories: c.recode(s.labels), edges: edges, colors: s.colors}
}

// palette colours the strips of one plot, so that no hue stands for two things.
type palette struct {
	known []stateColors
	spare []color.NRGBA
}

// spareOrder leaves out the two blues, since every plot has blue data, and starts with the hues that differ most when pale.
var spareOrder = []color.NRGBA{distinct[1], distinct[2], distinct[3], distinct[6], distinct[7], distinct[5], distinct[8], distinct[9]}

// newPalette holds back the hues of a plot's states and of its legend.
func newPalette(states stateColors, legend []legendEntry) *palette {
	used := slices.Clone(states.colors)
	for _, entry := range legend {
		switch thumb := entry.thumb.(type) {
		case curve:
			used = append(used, thumb.color)
		case scatter:
			used = append(used, translucent(thumb.color, 1))
		}
	}
	spare := slices.DeleteFunc(slices.Clone(spareOrder), func(hue color.NRGBA) bool {
		return slices.Contains(used, hue) || slices.Contains(used, pale(hue))
	})
	return &palette{[]stateColors{states}, spare}
}

// ribbon colours a column like the states, or like an earlier strip, if it holds only their labels.
func (p *palette) ribbon(c categories, edges []float64) ribbon {
	i := slices.IndexFunc(p.known, func(s stateColors) bool { return s.covers(c) })
	if i < 0 {
		labels := ordered(nil, c.labels)
		if len(labels) == 2 {
			slices.Reverse(labels) // so that yes, true, on and 1 are the dark ones
		}
		i = len(p.known)
		p.known = append(p.known, stateColors{labels: labels})
	}
	states := &p.known[i]
	if states.colors == nil {
		states.colors = p.take(len(states.labels))
	}
	return states.ribbon(c, edges)
}

// take returns n colours: pale hues while they last, and greys for two labels or too many.
func (p *palette) take(n int) []color.NRGBA {
	colors := make([]color.NRGBA, n)
	if n <= 2 || n > len(p.spare) {
		for i := range colors {
			colors[i] = mix(darkGrey, lightGrey, float64(i)/float64(max(n-1, 1)))
		}
		return colors
	}
	for i := range colors {
		colors[i] = pale(p.spare[i])
	}
	p.spare = p.spare[n:]
	return colors
}
