package bind

import (
	"sync/atomic"
	"unsafe"

	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/data/timeline"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// stateReader reads one piece of a column of labels.
type stateReader struct {
	*labelIndex
	column *frame.Column
	first  int
	rows   []int // nil if they count up from first
	gaps   bool
}

// fewSteps are read without the caches, which would take longer to clear.
const fewSteps = 16

func (x *labelIndex) read(column *frame.Column, line *timeline.Timeline) (states []int32, complete bool, err error) {
	states = simd.Allocate[int32](line.Steps())
	var gaps atomic.Bool
	var bits []frame.Cell[uint64]
	if column.Kind == series.Int || column.Kind == series.Float {
		bits = column.Bits()
	}
	err = task.Ranges(len(states), 2*pieceCells, func(first, end int) (err error) {
		r := stateReader{labelIndex: x, column: column, first: first, rows: line.RowsOf(first, end)}
		switch piece := states[first:end]; {
		case len(piece) <= fewSteps || column.Kind == series.Bool:
			for i := 0; i < len(piece) && err == nil; i++ {
				piece[i], err = r.resolve(r.row(i))
			}
		case bits != nil:
			err = r.readNumbers(piece, bits)
		default:
			err = r.readTexts(piece)
		}
		if r.gaps {
			gaps.Store(true)
		}
		return err
	})
	return states, !gaps.Load(), err
}

func (r *stateReader) row(i int) int {
	if r.rows != nil {
		return r.rows[i]
	}
	return r.first + i
}

func (r *stateReader) resolve(row int) (state int32, err error) {
	state = missing
	if row >= 0 {
		state, err = r.state(r.column, row)
	}
	r.gaps = r.gaps || state == missing
	return state, err
}

// scatter maps a word to a slot of a cache.
func scatter(word uint64) uint8 { return uint8(word * 0x9e37_79b9_7f4a_7c15 >> 56) }

// readNumbers resolves each distinct cell once. A small cache in front of the map is several times faster than the map alone.
func (r *stateReader) readNumbers(states []int32, cells []frame.Cell[uint64]) error {
	var recent [256]struct {
		bits       uint64
		state      int32
		na, filled bool
	}
	known := map[frame.Cell[uint64]]int32{}
	for i := range states {
		row := r.row(i)
		if row < 0 {
			states[i], r.gaps = missing, true
			continue
		}
		cell := cells[row]
		slot := &recent[scatter(cell.Value^cell.Value>>32)]
		if slot.bits != cell.Value || slot.na != cell.NA || !slot.filled {
			state, ok := known[cell]
			if !ok {
				var err error
				if state, err = r.resolve(row); err != nil {
					return err
				}
				known[cell] = state
			}
			slot.bits = cell.Value
			slot.state = state
			slot.na = cell.NA
			slot.filled = true
		}
		states[i] = slot.state
	}
	return nil
}

// readTexts looks a label up by its address, which repeats in most frames, and only then by its bytes.
func (r *stateReader) readTexts(states []int32) error {
	var byAddress [256]struct {
		address     uintptr // the frame keeps it alive, and in place
		size, state int32
	}
	var byText [256]struct {
		text  string
		state int32
	}
	cells := r.column.Strings
	for i := range states {
		row := r.row(i)
		if row < 0 || cells[row].NA || cells[row].Value == "" {
			states[i], r.gaps = missing, true
			continue
		}
		text := cells[row].Value
		address := uintptr(unsafe.Pointer(unsafe.StringData(text)))
		slot := &byAddress[scatter(uint64(address))]
		if slot.address != address || int(slot.size) != len(text) {
			known := &byText[frame.HashText(text)]
			if known.text != text {
				var err error
				if known.state, err = r.resolve(row); err != nil {
					return err
				}
				known.text = text
			}
			slot.address = address
			slot.size = int32(len(text))
			slot.state = known.state
		}
		states[i] = slot.state
	}
	return nil
}
