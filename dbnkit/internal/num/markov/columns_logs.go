package markov

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// forwardOnLogs leaves the log of each filtered distribution in forward, and each step's log-likelihood in tops.
func (c *Columns) forwardOnLogs(logliks []float64) {
	size := len(c.Logs)
	matrix, terms := make([]float64, size*size), make([]float64, size)
	for sequence, end := range c.bounds[1:] {
		first := c.bounds[sequence]
		for step := first; step < end; step++ {
			c.LogTransition(matrix, step)
			for to := range size {
				c.vector[to] = c.Logs[to][step]
				if step == first {
					continue
				}
				for from := range terms {
					terms[from] = c.forward[from][step-1] + matrix[from*size+to]
				}
				c.vector[to] += floats.LogSumExp(terms)
			}
			c.tops[step] = floats.LogSumExp(c.vector)
			for state, logProb := range c.vector {
				c.forward[state][step] = logProb - c.tops[step]
			}
		}
		logliks[sequence] = simd.Sum(c.tops[first:end])
	}
}

// backwardOnLogs shares each step's posterior among the moves into it. It also fills Transition.
func (c *Columns) backwardOnLogs() {
	size := len(c.Logs)
	matrix, terms := make([]float64, size*size), make([]float64, size)
	c.moves = simd.Columns(c.moves, size*size, len(c.tops))
	for sequence, end := range c.bounds[1:] {
		for state, posterior := range c.Logs {
			clear(posterior[c.bounds[sequence]:end])
			posterior[end-1] = math.Exp(c.forward[state][end-1])
		}
		for step := end - 1; step >= c.bounds[sequence]; step-- {
			c.LogTransition(matrix, step)
			for at, logProb := range matrix {
				c.Transition[at][step] = math.Exp(logProb)
				c.moves[at][step] = 0
			}
			for to := 0; step > c.bounds[sequence] && to < size; to++ {
				for from := range terms {
					terms[from] = c.forward[from][step-1] + matrix[from*size+to]
				}
				total := floats.LogSumExp(terms)
				for from, term := range terms {
					c.moves[from*size+to][step] = c.Logs[to][step] * math.Exp(term-total)
					c.Logs[from][step-1] += c.moves[from*size+to][step]
				}
			}
		}
	}
}
