package kalman

import (
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// sheet gathers rows for an output, so that it writes many steps at a time. The
// steps may come forwards or backwards.
type sheet struct {
	out        *engine.Output
	offsets    []int // of each node in a row, then the width
	cells      []float64
	height     int // a power of two
	first, end int // the steps that it holds
}

func (l *stateSpace) resetSheet(s *sheet, out *engine.Output) {
	*s = sheet{out: out, offsets: append(s.offsets[:0], 0), cells: s.cells, height: 1}
	for i, node := range out.Nodes {
		v := &l.Net.Variables[node]
		s.offsets = append(s.offsets, s.offsets[i]+len(v.States)+2*len(v.Columns))
	}
	for s.height < min(256, l.Data.Steps()) && s.height*s.width() < 1<<13 {
		s.height *= 2
	}
	s.cells = simd.Zeros(s.cells, s.height*s.width())
}

func (s *sheet) width() int { return s.offsets[len(s.offsets)-1] }

// row returns the place for a step's numbers.
func (s *sheet) row(step int) []float64 {
	switch at := step & (s.height - 1); {
	case step == s.end && at != 0:
		s.end++
	case step == s.first-1 && at != s.height-1:
		s.first--
	default:
		s.flush()
		s.first, s.end = step, step+1
	}
	return s.cells[step&(s.height-1)*s.width():][:s.width()]
}

func (s *sheet) flush() {
	for i := 0; s.first < s.end && i < len(s.out.Nodes); i++ {
		s.out.Write(i, s.first, s.end, s.cells[s.first&(s.height-1)*s.width()+s.offsets[i]:], s.width())
	}
	s.first = s.end
}
