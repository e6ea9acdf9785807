package kalman

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/num/formula"
	"github.com/dbnkit/dbn/dbnkit/internal/num/gauss"
)

func (a *assembler) assembleSensors(prev gauss.Belief, changed bool) error {
	point := a.origin
	if a.sensors.curved {
		point = a.predicted(prev)
	}
	for _, t := range a.sensors.terms {
		different, err := a.evaluate(t, point, nil)
		if err != nil {
			return err
		}
		changed = changed || different
	}
	if a.sensors.curved && a.weighOutliers(prev) {
		changed = true
	}
	if a.sensors.curved && a.method == unscented {
		return a.unscentedSensors(prev, point)
	}
	if changed {
		a.buildSensors()
	}
	for _, t := range a.sensors.terms {
		for i, r := range t.readings {
			a.Sensors[r.group].Offset[r.row] = t.mean[i]
		}
	}
	for _, s := range a.Sensors {
		if s.Pins == nil && changed {
			a.Prepare(&s.Map)
		}
		if s.Pins == nil && a.sensors.curved {
			a.passThrough(&s.Map, s.Offset, point, true)
		}
	}
	return nil
}

func (a *assembler) predicted(prev gauss.Belief) []float64 {
	a.Apply(&a.Transition, a.now, a.Mean(prev))
	return a.now
}

func (a *assembler) buildSensors() {
	for _, s := range a.Sensors {
		if s.Pins == nil {
			clear(s.Weights)
			s.Noise, s.Diffuse = s.Noise[:0], s.Diffuse[:0]
		}
	}
	for _, t := range a.sensors.terms {
		for i, r := range t.readings {
			s := a.Sensors[r.group]
			for j, weight := range t.weights[i*len(t.columns):][:len(t.columns)] {
				if weight != 0 {
					s.Weights[r.row*a.Stride+t.columns[j]] = weight
				}
			}
			if t.diagonal && t.cov[i] > 0 {
				s.Noise = appendRow(s.Noise, s.Stride, r.row, []float64{math.Sqrt(t.cov[i])})
			}
			if t.linearizer == nil {
				s.Diffuse = appendRow(s.Diffuse, s.Stride, r.row, []float64{t.diffuse.Width()})
			}
		}
		for k, pivot := range t.pivots {
			// A node that spans groups has independent columns, so a source stays in one.
			s := a.Sensors[t.readings[pivot].group]
			s.Noise = appendRow(s.Noise, s.Stride, 0, nil)
			for i, x := range t.root[k*t.dim:][:t.dim] {
				if x != 0 {
					s.Noise[len(s.Noise)-s.Stride+t.readings[i].row] = x
				}
			}
		}
	}
}

// read hands the step's evidence to the sensors. An angle takes the turn nearest to its prediction.
func (a *assembler) read(prev gauss.Belief) {
	for _, node := range a.sensed {
		t := &a.terms[node]
		values := a.evidenceOn(t)
		for i, r := range t.readings {
			a.Sensors[r.group].Values[r.row] = values[i]
		}
		for i := 0; t.angle && i < t.dim; i++ {
			s, row := a.Sensors[t.readings[i].group], t.readings[i].row
			expected := s.Offset[row] + floats.Dot(s.Weights[row*a.Stride:][:a.Stride], a.predicted(prev))
			s.Values[row] = expected + formula.Wrap(values[i]-expected)
		}
	}
}

// evidenceOn returns a node's values at the current step; NaN is missing.
func (a *assembler) evidenceOn(t *term) []float64 {
	if values := a.Data.Series[t.Node].Values; values != nil {
		return values[a.step*t.dim:][:t.dim]
	}
	for len(a.gaps) < t.dim {
		a.gaps = append(a.gaps, math.NaN())
	}
	return a.gaps[:t.dim]
}

// blame words a failure of the filter at the current step.
func (a *assembler) blame(err error) error {
	var contradiction *gauss.Contradiction
	if errors.As(err, &contradiction) {
		return evidence.Impossible(a.step, &a.Net.Variables[a.groups[contradiction.Sensor].nodes[contradiction.Reading]])
	}
	return &evidence.StepError{Step: a.step, Err: err}
}
