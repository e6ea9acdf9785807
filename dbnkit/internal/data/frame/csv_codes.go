package frame

import (
	"math"
	"math/bits"
	"sync/atomic"
)

// Codes such as 1.1 and 1.10 look like numbers, and as numbers they would merge.

// mostCodePlaces is the longest fraction that a code is taken to have.
const mostCodePlaces = 6

// placesSeen has bit k set if some cell has k decimal places, and bit 32+k if such a cell ends in 0.
type placesSeen struct{ atomic.Uint64 }

// placesBits returns the bits of placesSeen for one cell.
func placesBits(text string, places int) uint64 {
	var padded uint64
	if text[len(text)-1] == '0' {
		padded = 1 << 32
	}
	return (1 | padded) << (places & 31)
}

// mayCollide reports whether a cell could be another with zeros added. Programs
// write numbers with fixed places or with no spare zeros, so it seldom is so.
func (p *placesSeen) mayCollide() bool {
	seen := p.Load()
	fractions, padded := uint32(seen)&^1, uint32(seen>>32)
	return bits.Len32(fractions) <= mostCodePlaces+1 && bits.Len32(padded)-1 > bits.TrailingZeros32(fractions)
}

// keepCodesApart reads again as text the columns in which different cells became one number.
func (t *table) keepCodesApart(blocks []block, lines int) error {
	numbers := map[int][]Cell[float64]{}
	for i := range t.columns {
		c := &t.columns[i]
		if c.form == asPlain && c.places.mayCollide() && t.collides(blocks, i) {
			numbers[i] = c.Floats
			c.form, c.done = asText, false
		}
	}
	if err := t.fill(blocks, lines); err != nil {
		return err
	}
	for i, cells := range numbers {
		for row, cell := range cells {
			if cell.NA {
				t.columns[i].SetMissing(row)
			}
		}
	}
	return nil
}

// collides reports whether a column spells some fraction in two ways, and has nothing but codes.
func (t *table) collides(blocks []block, column int) bool {
	placesOf := map[float64]int{}
	found, codes := false, true
	for i := 0; i < len(blocks) && codes; i++ {
		t.split(&blocks[i], func(spans []span) {
			for row := range blocks[i].rows {
				text := t.clean(cellList{blocks[i].text, spans[column:], len(t.columns)}.at(row))
				x, places, isPlain := parseDecimal(text, '.')
				if !isPlain || x < 0 {
					codes = codes && IsMissing(text)
				} else if x != math.Trunc(x) {
					found = found || placesOf[x] != 0 && placesOf[x] != places
					placesOf[x] = places
				}
			}
		})
	}
	return found && codes
}
