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
	_, _, _ = s.Matrix[s.Stride*s.Stride-1], s.Floor[last], s.Scratch[last]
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

func maxSumPlain(s *Scan, messages []float64, at, steps, direction int) int {
	weighted := s.Scratch[:s.Size]
	for range steps {
		addPlain(weighted, messages[at*s.Stride:], s.Weights[int(s.Index[at])*s.Stride:])
		at += direction
		next := messages[at*s.Stride:][:s.Stride]
		Fill(next, math.Inf(-1))
		for i, w := range weighted {
			row := s.Matrix[i*s.Stride:][:s.Size]
			for j, best := range next[:len(row)] {
				if v := w + row[j]; v > best {
					next[j] = v
				}
			}
		}
	}
	return steps
}
