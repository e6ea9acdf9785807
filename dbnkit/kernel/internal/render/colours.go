package render

import (
	"cmp"
	"image"
	"image/color"
	"maps"
	"slices"
)

// reduceColours redraws an opaque picture in at most 256 colours, which makes
// its PNG about a third of the size. The commonest colours stay exact.
func reduceColours(picture image.Image) *image.Paletted {
	bounds := picture.Bounds()
	pixels := make([]color.RGBA, 0, bounds.Dx()*bounds.Dy())
	counts := map[color.RGBA]int{}
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		for x := bounds.Min.X; x < bounds.Max.X; x++ {
			pixel := color.RGBAModel.Convert(picture.At(x, y)).(color.RGBA)
			pixels = append(pixels, pixel)
			counts[pixel]++
		}
	}
	colours := slices.SortedFunc(maps.Keys(counts), func(a, b color.RGBA) int {
		return cmp.Or(counts[b]-counts[a], cmp.Compare(a.R, b.R), cmp.Compare(a.G, b.G), cmp.Compare(a.B, b.B))
	})
	var palette color.Palette
	for tolerance := 0; palette == nil; tolerance += 1 + tolerance/3 {
		palette = cover(colours, tolerance)
	}
	index := map[color.RGBA]uint8{}
	for _, colour := range colours {
		index[colour] = uint8(palette.Index(colour))
	}
	reduced := image.NewPaletted(bounds, palette)
	for i, pixel := range pixels {
		reduced.Pix[i] = index[pixel]
	}
	return reduced
}

// cover returns a palette that comes within tolerance of every colour, or nil if it would need over 256.
func cover(colours []color.RGBA, tolerance int) color.Palette {
	near := func(a, b uint8) bool { return int(max(a, b)-min(a, b)) <= tolerance }
	var palette color.Palette
	for _, colour := range colours {
		covered := slices.ContainsFunc(palette, func(entry color.Color) bool {
			kept := entry.(color.RGBA)
			return near(kept.R, colour.R) && near(kept.G, colour.G) && near(kept.B, colour.B)
		})
		if covered {
			continue
		}
		if palette = append(palette, colour); len(palette) > 256 {
			return nil
		}
	}
	return palette
}
