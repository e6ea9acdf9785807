package cpd

// Coordinates implements Tunable.
func (d *Softmax) Coordinates() []Coordinate {
	var list []Coordinate
	width := 1 + len(d.Regressors)
	for i, free := range d.free {
		row := i / width
		coordinate := Coordinate{Role: Bias, Case: row / len(d.States), Column: row % len(d.States)}
		if i%width > 0 {
			coordinate.Role = LogitWeight
			coordinate.Other = i%width - 1
		}
		if free {
			list = append(list, coordinate)
		}
	}
	return list
}

// ScoreSize implements Tunable. The score is by each coefficient.
func (d *Softmax) ScoreSize() int { return len(d.coefficients) }

// AddScore implements Tunable: the regressors summed where each state was seen, less where it was expected.
func (d *Softmax) AddScore(score []float64, stats Stats) {
	size, width := len(d.States), 1+len(d.Regressors)
	for c := range d.Cases {
		moments := stats.Moments[c*d.groups():]
		for state := range size {
			seen, expected := &moments[state], &moments[size+state]
			row := score[(c*size+state)*width:][:width]
			row[0] += seen.Weight - expected.Weight
			for j := range d.Regressors {
				row[1+j] += seen.Weight*seen.Mean[j] - expected.Weight*expected.Mean[j]
			}
		}
	}
}

// AddPriorScore implements Tunable.
func (d *Softmax) AddPriorScore([]float64, Prior) {}

// AddFreeGradient implements Tunable.
func (d *Softmax) AddFreeGradient(gradient, _, score []float64, _ CPD, _ Prior) {
	addWhereFree(gradient, score, d.free)
}

// addWhereFree adds the marked entries of a score to a gradient that has only those.
func addWhereFree(gradient, score []float64, marks []bool) {
	for i, free := range marks {
		if free {
			gradient[0] += score[i]
			gradient = gradient[1:]
		}
	}
}

// LogJacobian implements Tunable.
func (d *Softmax) LogJacobian(_, _ []float64) float64 { return 0 }
