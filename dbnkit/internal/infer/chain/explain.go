package chain

import "fmt"

// Explain implements engine.Explainer.
func (c *chain) Explain() (string, float64) {
	// The matrix in both directions, a window of messages, and a checkpoint for each window.
	const windowCells = 1 << 13
	steps := c.Data.Steps()
	cells := 8*len(c.next.Prob) + 8*min(windowCells, steps*c.stride) + steps/max(8, windowCells/c.stride)*c.stride
	return fmt.Sprintf("the model is a hidden Markov chain on the %d states of %q", c.size, c.Net.Variables[c.state].Name), 8 * float64(cells)
}
