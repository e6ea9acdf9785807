package timeline

import (
	"errors"

	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
)

// EachRow returns a timeline in which every row of f is a sequence of its own.
func EachRow(f frame.Frame) (*Timeline, error) {
	if f.Rows() == 0 {
		return nil, errors.New("the data has no rows")
	}
	t := &Timeline{Bounds: make([]int, f.Rows()+1), numbered: &f[0]}
	for row := range t.Bounds {
		t.Bounds[row] = row
	}
	return t, nil
}
