package render

import (
	"cmp"
	"image"
	"image/color"
	"iter"
	"maps"
	"slices"
)

// reduceColours redraws an opaque picture in at most 256 colours, which makes
// its PNG about a third of the size. The commonest colours stay exact.
func reduceColours(picture *image.RGBA) *image.Paletted {
	counts := map[color.RGBA]int{}
	for colour, length := range runs(picture) {
		counts[colour] += length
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
	reduced := image.NewPaletted(picture.Bounds(), palette)
	rest := reduced.Pix
	for colour, length := range runs(picture) {
		entry := index[colour]
		for i := range rest[:length] {
			rest[i] = entry
		}
		rest = rest[length:]
	}
	return reduced
}

// runs yields each stretch of equal pixels with its length. A plot is mostly long ones.
func runs(picture *image.RGBA) iter.Seq2[color.RGBA, int] {
	return func(yield func(color.RGBA, int) bool) {
		for rest := picture.Pix; len(rest) > 0; {
			first, end := [4]byte(rest), 4
			for end < len(rest) && [4]byte(rest[end:]) == first {
				end += 4
			}
			if !yield(color.RGBA{first[0], first[1], first[2], first[3]}, end/4) {
				return
			}
			rest = rest[end:]
		}
	}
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
		palette = append(palette, colour)
		if len(palette) > 256 {
			return nil
		}
	}
	return palette
}
