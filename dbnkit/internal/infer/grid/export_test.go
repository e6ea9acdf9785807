package grid

import "testing"

// ShortenTape makes backward passes filter again, until the test ends.
func ShortenTape(t *testing.T, cells int) {
	before := tapeCells
	tapeCells = cells
	t.Cleanup(func() { tapeCells = before })
}
