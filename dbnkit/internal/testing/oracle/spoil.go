package oracle

import "math"

// Spoil changes one step's hard evidence in the first sequence. It returns that sequence
// and its first impossible step, or -1 if the model still allows it.
func (c Case) Spoil(seed int) (spoilt Case, step int) {
	c = c.Steps(0, c.Data.Bounds[1])
	for node, series := range c.Data.Series {
		if step := seed % c.Data.Steps(); series.States != nil && series.States[step] >= 0 && !c.Net.Variables[node].Static {
			series.States[step] = (series.States[step] + 1) % int32(len(c.Net.Variables[node].States))
		}
	}
	for step := range c.Data.Steps() {
		if math.IsInf(c.Steps(0, step+1).Score()[0], -1) {
			return c, step
		}
	}
	return c, -1
}

// Culprit returns the first node of an impossible step, parents first, whose evidence leaves nothing possible.
func (c Case) Culprit(step int) int {
	order := c.Net.Order(step)
	for i, node := range order {
		sofar := c.Steps(0, step+1)
		for _, later := range order[i+1:] {
			if s := &sofar.Data.Series[later]; s.States != nil {
				s.States[step] = -1
			}
		}
		if math.IsInf(sofar.Score()[0], -1) {
			return node
		}
	}
	return -1
}
