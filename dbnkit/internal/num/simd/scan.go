package simd

import "math"

// Scan is a recursion over a block of steps: the message of one step, weighted
// by that step's evidence, passes through a matrix to become the next message.
type Scan struct {
	Size, Stride int       // the number of states, and Pad of it
	Matrix       []float64 // Stride×Stride; the padding is 0 for SumProduct and -Inf for MaxSum
	Weights      []float64 // rows of evidence
	Index        []int32   // the row of Weights for each step; trusted
	Floor        []float64 // one row
	Scratch      []float64 // one row
}

// SumProduct starts from row at of messages and fills the following rows in
// direction (1 or -1):
//
//	messages[t+direction, j] = Σ_i messages[t,i] Weights[Index[t],i] Matrix[i,j]
//
// It stops after the given steps, or after the first row with an entry below
// Floor, and returns the number of rows filled.
func (s *Scan) SumProduct(messages []float64, at, steps, direction int) int {
	s.check(messages, at, steps, direction)
	switch s.Stride {
	case 4:
		return narrow.sumProduct4(s, messages, at, steps, direction)
	case 8:
		return wide.sumProduct8(s, messages, at, steps, direction)
	}
	return wide.sumProduct(s, messages, at, steps, direction)
}

// MaxSum is the forward recursion on logs, with max for Σ. It ignores Floor.
func (s *Scan) MaxSum(messages []float64, at, steps int) {
	s.check(messages, at, steps, 1)
	forStride(s.Stride).maxSum(s, messages, at, steps, 1)
}

func (s *Scan) check(messages []float64, at, steps, direction int) {
	if steps < 1 {
		panic("simd: a scan needs a step")
	}
	last := s.Stride - 1
	_, _ = messages[at*s.Stride+last], messages[(at+steps*direction)*s.Stride+last]
	_, _ = s.Index[at], s.Index[at+(steps-1)*direction]
	_ = s.Matrix[s.Stride*s.Stride-1]
	_ = s.Floor[last]
	_ = s.Scratch[last]
}

// MaxRows sets dst[j] to the largest of scores[i] + matrix[i,j] over the listed
// rows i, which are trusted. The stride is len(dst), a multiple of 8.
func MaxRows(dst, scores, matrix []float64, rows []int32) {
	wide.maxRows(dst, scores[:len(dst)], matrix[:len(dst)*len(dst)], rows)
}

func sumProductPlain(s *Scan, messages []float64, at, steps, direction int) int {
	weighted := s.Scratch[:s.Size]
	for done := 1; ; done++ {
		mulPlain(weighted, messages[at*s.Stride:], s.Weights[int(s.Index[at])*s.Stride:])
		at += direction
		next := messages[at*s.Stride:][:s.Stride]
		clear(next)
		addCombination(next[:s.Size], weighted, 1, s.Matrix, s.Size, s.Stride)
		for j, floor := range s.Floor[:s.Size] {
			if next[j] < floor {
				return done
			}
		}
		if done == steps {
			return done
		}
	}
}

// sumProduct4Plain keeps the message in registers.
func sumProduct4Plain(s *Scan, messages []float64, at, steps, direction int) int {
	a := (*[16]float64)(s.Matrix)
	floor := (*[4]float64)(s.Floor)
	m := (*[4]float64)(messages[4*at:])
	m0, m1, m2, m3 := m[0], m[1], m[2], m[3]
	for done, weights, index := 1, s.Weights, s.Index; ; done++ {
		row := 4 * int(index[at])
		w := weights[row : row+4 : row+4]
		w0, w1, w2, w3 := m0*w[0], m1*w[1], m2*w[2], m3*w[3]
		m0 = (w0*a[0] + w1*a[4]) + (w2*a[8] + w3*a[12])
		m1 = (w0*a[1] + w1*a[5]) + (w2*a[9] + w3*a[13])
		m2 = (w0*a[2] + w1*a[6]) + (w2*a[10] + w3*a[14])
		m3 = (w0*a[3] + w1*a[7]) + (w2*a[11] + w3*a[15])
		at += direction
		next := messages[4*at : 4*at+4 : 4*at+4]
		next[0], next[1], next[2], next[3] = m0, m1, m2, m3
		if done == steps || m0 < floor[0] || m1 < floor[1] || m2 < floor[2] || m3 < floor[3] {
			return done
		}
	}
}

func maxSumPlain(s *Scan, messages []float64, at, steps, direction int) int {
	weighted := s.Scratch[:s.Size]
	for range steps {
		addPlain(weighted, messages[at*s.Stride:], s.Weights[int(s.Index[at])*s.Stride:])
		at += direction
		next := messages[at*s.Stride:][:s.Stride]
		Fill(next, math.Inf(-1))
		for i, w := range weighted {
			raise(next[:s.Size], w, s.Matrix[i*s.Stride:])
		}
	}
	return steps
}

func maxRowsPlain(dst, scores, matrix []float64, rows []int32) {
	Fill(dst, math.Inf(-1))
	for _, i := range rows {
		raise(dst, scores[i], matrix[int(i)*len(dst):])
	}
}

// raise uses the built-in max, which has no branch to mispredict and is one instruction on arm64.
func raise(best []float64, score float64, row []float64) {
	for j, entry := range row[:len(best)] {
		best[j] = max(best[j], score+entry)
	}
}
