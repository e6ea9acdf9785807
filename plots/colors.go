package plots

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/vg/draw"
)

var (
	ink       = rgb(0x222222)
	darkGrey  = rgb(0x555555)
	midGrey   = rgb(0x999999)
	lightGrey = rgb(0xDDDDDD)
	white     = rgb(0xFFFFFF)
)

// distinct holds colours that stay apart under colour blindness: six of Okabe
// and Ito's, then four of Paul Tol's.
var distinct = []color.NRGBA{
	rgb(0x0072B2), rgb(0xE69F00), rgb(0x009E73), rgb(0xCC79A7), rgb(0x56B4E9),
	rgb(0xD55E00), rgb(0x332288), rgb(0x999933), rgb(0x882255), rgb(0x777777),
}

// blues is ColorBrewer's sequential scheme, which also reads in greyscale.
var blues = []color.NRGBA{
	rgb(0xF7FBFF), rgb(0xDEEBF7), rgb(0xC6DBEF), rgb(0x9ECAE1), rgb(0x6BAED6),
	rgb(0x4292C6), rgb(0x2171B5), rgb(0x08519C), rgb(0x08306B),
}

// viridis orders labels that are too many for distinct colours.
var viridis = []color.NRGBA{rgb(0x440154), rgb(0x3B528B), rgb(0x21918C), rgb(0x5EC962), rgb(0xFDE725)}

func rgb(hex uint32) color.NRGBA {
	return color.NRGBA{R: uint8(hex >> 16), G: uint8(hex >> 8), B: uint8(hex), A: 0xFF}
}

func mix(a, b color.NRGBA, share float64) color.NRGBA {
	channel := func(a, b uint8) uint8 { return uint8(math.Round(float64(a) + share*(float64(b)-float64(a)))) }
	return color.NRGBA{R: channel(a.R, b.R), G: channel(a.G, b.G), B: channel(a.B, b.B), A: 0xFF}
}

// along is the colour at a position from 0 to 1 on a ramp.
func along(ramp []color.NRGBA, position float64) color.NRGBA {
	position = min(max(position, 0), 1) * float64(len(ramp)-1)
	i := min(int(position), len(ramp)-2)
	return mix(ramp[i], ramp[i+1], position-float64(i))
}

// categoryColor is the colour of the i-th of n labels.
func categoryColor(i, n int) color.NRGBA {
	if n <= len(distinct) {
		return distinct[i]
	}
	return along(viridis, float64(i)/float64(n-1))
}

// inkOn is a text colour that can be read on the background.
func inkOn(background color.Color) color.Color {
	if color.GrayModel.Convert(background).(color.Gray).Y < 135 {
		return white
	}
	return ink
}

// swatch is a patch of colour in the legend.
type swatch color.NRGBA

func (s swatch) Thumbnail(c *draw.Canvas) {
	c.SetColor(color.NRGBA(s))
	c.Fill(c.Path())
}
