package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/base/phrase"
	"github.com/dbnkit/dbn/dbnkit/model"
)

// System is a linear-Gaussian state-space model by its matrices; see dbnkit.System.
type System struct {
	States, Sensors, Inputs          []string
	Transition, Control, Observation [][]float64
	ProcessNoise, SensorNoise        [][]float64
	StartMean                        []float64
	StartCov                         [][]float64
	Learn                            []string
}

// Parts declares the state and its reading.
func (s System) Parts() ([]model.Part, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	if s.Learn == nil {
		s.Learn = []string{"ProcessNoise", "SensorNoise"}
	}
	taken := slices.Concat(s.States, s.Sensors, s.Inputs)
	state, reading := unusedName("state", taken), unusedName("reading", taken)
	// fix holds numbers of a distribution unless their field is learned.
	fix := func(d *model.CPD, field string, what ...string) {
		if !slices.Contains(s.Learn, field) && len(what) > 0 {
			*d = d.Fix(what...)
		}
	}
	weights := slices.Clone(s.Transition)
	for i, row := range s.Control {
		weights[i] = slices.Concat(weights[i], row)
	}
	moves := gaussian([]model.Normal{centred(weights, s.ProcessNoise)}, append([]string{state + "[t-1]"}, s.Inputs...)...).Fix("mean")
	if slices.Contains(s.Learn, "Transition") || slices.Contains(s.Learn, "Control") {
		fix(&moves, "Transition", weightNames(s.States, s.States, "[t-1]")...)
		fix(&moves, "Control", weightNames(s.States, s.Inputs, "")...)
	} else {
		moves = moves.Fix("weights")
	}
	fix(&moves, "ProcessNoise", "cov")
	senses := gaussian([]model.Normal{centred(s.Observation, s.SensorNoise)}, state).Fix("mean")
	fix(&senses, "Observation", "weights")
	fix(&senses, "SensorNoise", "cov")
	start := diffuse()
	if s.StartCov != nil {
		first := centred(nil, s.StartCov)
		if s.StartMean != nil {
			first.Mean = s.StartMean
		}
		start = gaussian([]model.Normal{first})
		fix(&start, "StartMean", "mean")
		fix(&start, "StartCov", "cov")
	}
	return []model.Part{model.Inputs(s.Inputs), vector(state, s.States...).Starts(start).Follows(moves), vector(reading, s.Sensors...).Observe().Follows(senses)}, nil
}

func (s System) check() error {
	n, p := len(s.States), len(s.Sensors)
	if n == 0 || p == 0 {
		return errors.New("name at least one of States and one of Sensors")
	}
	matrix := func(name string, rows [][]float64, height, width int, needed bool) error {
		if (needed || rows != nil) && (len(rows) != height || slices.ContainsFunc(rows, func(row []float64) bool { return len(row) != width })) {
			return fmt.Errorf("%s needs %d rows, each of %d numbers", name, height, width)
		}
		return nil
	}
	fields := []string{"Transition", "Control", "Observation", "ProcessNoise", "SensorNoise", "StartMean", "StartCov"}
	for _, name := range s.Learn {
		if !slices.Contains(fields, name) {
			return fmt.Errorf("unknown field %q in Learn %s", name, phrase.Choices(name, "fields", fields))
		}
	}
	return cmp.Or(matrix("Transition", s.Transition, n, n, true), matrix("Control", s.Control, n, len(s.Inputs), len(s.Inputs) > 0),
		matrix("Observation", s.Observation, p, n, true), matrix("ProcessNoise", s.ProcessNoise, n, n, true),
		matrix("SensorNoise", s.SensorNoise, p, p, true), matrix("StartCov", s.StartCov, n, n, s.StartMean != nil))
}

func weightNames(columns, regressors []string, lag string) (names []string) {
	for _, column := range columns {
		for _, regressor := range regressors {
			names = append(names, "weight("+column+", "+regressor+lag+")")
		}
	}
	return names
}

// centred returns a Normal without an offset, which is diagonal if cov is.
func centred(weights, cov [][]float64) model.Normal {
	n := model.Normal{Mean: make([]float64, len(cov)), Weights: weights}
	for i, row := range cov {
		for j, x := range row {
			if i != j && x != 0 {
				n.Var, n.Cov = nil, cov
				return n
			}
		}
		n.Var = append(n.Var, row[i])
	}
	return n
}
