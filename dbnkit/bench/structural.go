package main

import (
	"fmt"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit"
)

func init() {
	for _, s := range []seasonalShape{{12, 20_000}, {52, 2000}} {
		workloads = append(workloads, workload{name: fmt.Sprint("kalman-seasonal-", s.period), neighbour: true, target: 3, prepare: s.trial,
			shape: fmt.Sprintf("Smooth, trend and a season of %d, diffuse start, %d steps", s.period, s.steps)})
	}
	workloads = append(workloads, workload{name: "kalman-tracking", neighbour: true, target: 3, prepare: trackingTrial,
		shape: fmt.Sprintf("Smooth, constant velocity in the plane, uneven times, %d steps", trackingSteps)})
}

type seasonalShape struct{ period, steps int }

func (s seasonalShape) trial() (trial, error) {
	v := dbnkit.Variances{Noise: 1, Level: 0.1, Slope: 1e-4, Season: 0.01}
	m, err := dbnkit.Seasonal("y", s.period, v)
	if err != nil {
		return trial{}, err
	}
	obs, err := dbnkit.Simulate(m, s.steps, dbnkit.Nodes("y"))
	if err != nil {
		return trial{}, err
	}
	inputs := map[string]any{"y": obs.Col("y").Float(), "period": s.period, "variances": []float64{v.Noise, v.Level, v.Slope, v.Season}}
	return smoothingTrial(m, obs, "level.mean", python("statsmodels", "kalman", "statsmodels_seasonal", inputs)), nil
}

const trackingSteps = 100_000

func trackingTrial() (trial, error) {
	m, err := dbnkit.ConstantVelocity([]string{"east", "north"}, dbnkit.Variances{Acceleration: 1, Noise: 1})
	if err != nil {
		return trial{}, err
	}
	rng := newRandom()
	times, readings := make([]float64, trackingSteps), matrix(2, trackingSteps, func(_, _ int) float64 { return rng.NormFloat64() })
	for i := 1; i < len(times); i++ {
		times[i] = times[i-1] + 0.1 + rng.ExpFloat64()
	}
	obs := dataframe.New(series.New(times, series.Float, "t"), series.New(readings[0], series.Float, "east"), series.New(readings[1], series.Float, "north"))
	return smoothingTrial(m, obs, "x.mean", python("statsmodels", "kalman", "statsmodels_tracking", map[string]any{"t": times, "readings": readings})), nil
}

func smoothingTrial(m *dbnkit.Model, obs dataframe.DataFrame, column string, rival peer) trial {
	var result dataframe.DataFrame
	return trial{
		tolerance: 1e-6, peers: []peer{rival},
		call:   func() (err error) { result, err = dbnkit.Smooth(m, obs); return err },
		answer: func() []float64 { return result.Col(column).Float() },
	}
}
