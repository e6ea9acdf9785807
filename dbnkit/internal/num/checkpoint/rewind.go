// Package checkpoint lets a backward pass see the states of a forward pass that
// are too many to keep. Some are kept as checkpoints, and the rest are computed
// again from those, as in the island algorithm (Binder, Murphy and Russell 1997).
//
// Rewind is for smoothers that correct the filter's beliefs, as Rauch-Tung-Striebel
// does. Tape is for two-filter smoothers, whose passes are independent.
package checkpoint

import "slices"

// Recorder filters from step first on, starting from a state that it leaves as it
// is, and keeps what the way back needs. If memory runs out it stops before end,
// and also returns a copy of the state there.
type Recorder[State any] func(from State, first, end int) (stop int, next State, loglik float64, err error)

// Rewind filters the steps from first to end, and returns their log-likelihood. It
// calls walkBack on each piece, the last first, just after that piece was recorded.
// A piece that will be recorded again is one that stops before the end that record is given.
func Rewind[State any](from State, first, end int, record Recorder[State], walkBack func(first, end int) error) (float64, error) {
	type piece struct {
		from       State
		first, end int
	}
	var earlier []piece
	total := 0.0
	for {
		stop, next, loglik, err := record(from, first, end)
		if err != nil {
			return 0, err
		}
		total += loglik
		if stop == end {
			break
		}
		earlier = append(earlier, piece{from, first, stop})
		from, first = next, stop
	}
	if err := walkBack(first, end); err != nil {
		return 0, err
	}
	for _, p := range slices.Backward(earlier) {
		if _, _, _, err := record(p.from, p.first, p.end); err != nil {
			return 0, err
		}
		if err := walkBack(p.first, p.end); err != nil {
			return 0, err
		}
	}
	return total, nil
}

// Stop returns where a Recorder with room for so many steps stops. The last piece,
// which is recorded only once, is then the longest.
func Stop(first, end, room int) int { return first + (end-first-1)%room + 1 }
