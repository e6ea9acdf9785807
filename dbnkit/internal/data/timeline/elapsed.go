package timeline

import "math"

// Elapsed returns dt, the time since the previous step: in the column's units,
// days for dates and seconds for time stamps. It is 1 without a time column or
// under Gaps("ignore"), and NaN at a first step or where it is unknown.
func (t *Timeline) Elapsed() []float64 {
	dt := make([]float64, t.Steps())
	for sequence := range t.Sequences() {
		first := t.Bounds[sequence]
		dt[first] = math.NaN()
		anchor, reached := first, 0.0 // the last step with a row, and the time gone by since
		for step := first + 1; step < t.Bounds[sequence+1]; step++ {
			switch {
			case t.Time == nil || t.consecutive:
				dt[step] = 1
			case t.Row(step) >= 0:
				dt[step] = t.clock.dt(t.Row(anchor), t.Row(step)) - reached
				anchor, reached = step, 0
			default:
				total := t.clock.elapsed(t.Row(anchor), float64(step-anchor)*t.spacing[sequence])
				dt[step], reached = total-reached, total
			}
		}
	}
	return dt
}
