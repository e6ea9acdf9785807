package dbnkit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/base/phrase"
	"github.com/dbnkit/dbn/dbnkit/model"
)

type (
	// Terms is a [Normal] whose entries are formulas: Mean (nil for 0), Weights, and Var or Cov.
	Terms = model.Terms
	// Term is one entry of [Terms], such as "1" or "0.5*dt".
	Term = model.Term
)

// Diffuse is a start about which nothing is known: the limit of a Gaussian as its
// variances grow. The kalman engine handles it exactly. Until the data settles a
// column, its sd is +Inf. [Simulate] starts it at 0.
func Diffuse() CPD { return CPD{Kind: model.KindDiffuse} }

// Linear is N(Mean + Weights·parents, Var or Cov) with entries that are formulas of
// inputs, dt, parameters and discrete nodes, so they may change from row to row.
//
//	Linear(Terms{Weights: [][]Term{{"price"}}, Var: []Term{"noise*noise"}}, "beta")
func Linear(terms Terms, parents ...string) CPD {
	return CPD{Kind: model.KindLinear, Parents: parents, Dynamics: model.Dynamics{Terms: &terms}}
}

// ContinuousTime is the exact step over dt of
//
//	dx = (Mean + Weights·parents) dt + dw,
//
// where dw has covariance Var or Cov per unit of time. The first parent is the node
// itself, as "x[t-1]". Other parents, and the entries, are constant during the step.
func ContinuousTime(terms Terms, parents ...string) CPD {
	return CPD{Kind: model.KindContinuous, Parents: parents, Dynamics: model.Dynamics{Terms: &terms}}
}

// System is a linear state-space model by its matrices:
//
//	state   = Transition·state[t-1] + Control·inputs + N(0, ProcessNoise)
//	reading = Observation·state + N(0, SensorNoise)
type System struct {
	// States, Sensors and Inputs name the columns.
	States, Sensors, Inputs          []string
	Transition, Control, Observation [][]float64
	// A noise that is diagonal stays so in learning, and a variance of 0 stays 0.
	ProcessNoise, SensorNoise [][]float64
	// The first state is N(StartMean, StartCov), or [Diffuse] if both are nil.
	StartMean []float64
	StartCov  [][]float64
	// Learn lists the fields that [Fit] may change, by name. The default is
	// "ProcessNoise" and "SensorNoise".
	Learn []string
}

// StateSpace returns the model of a system. Its nodes are "state" and "reading".
func StateSpace(s System) (*Model, error) {
	m, err := s.model()
	if err != nil {
		return nil, fmt.Errorf("StateSpace: %w", err)
	}
	return m, nil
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

func (s System) model() (*Model, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	if s.Learn == nil {
		s.Learn = []string{"ProcessNoise", "SensorNoise"}
	}
	taken := slices.Concat(s.States, s.Sensors, s.Inputs)
	state, reading := unusedName("state", taken), unusedName("reading", taken)
	// fix holds numbers of a distribution unless their field is learned.
	fix := func(d *CPD, field string, what ...string) {
		if !slices.Contains(s.Learn, field) && len(what) > 0 {
			*d = d.Fix(what...)
		}
	}
	weights := slices.Clone(s.Transition)
	for i, row := range s.Control {
		weights[i] = slices.Concat(weights[i], row)
	}
	moves := Gaussian([]Normal{centred(weights, s.ProcessNoise)}, append([]string{state + "[t-1]"}, s.Inputs...)...).Fix("mean")
	if slices.Contains(s.Learn, "Transition") || slices.Contains(s.Learn, "Control") {
		fix(&moves, "Transition", weightNames(s.States, s.States, "[t-1]")...)
		fix(&moves, "Control", weightNames(s.States, s.Inputs, "")...)
	} else {
		moves = moves.Fix("weights")
	}
	fix(&moves, "ProcessNoise", "cov")
	senses := Gaussian([]Normal{centred(s.Observation, s.SensorNoise)}, state).Fix("mean")
	fix(&senses, "Observation", "weights")
	fix(&senses, "SensorNoise", "cov")
	start := Diffuse()
	if s.StartCov != nil {
		first := centred(nil, s.StartCov)
		if s.StartMean != nil {
			first.Mean = s.StartMean
		}
		start = Gaussian([]Normal{first})
		fix(&start, "StartMean", "mean")
		fix(&start, "StartCov", "cov")
	}
	return NewModel(Inputs(s.Inputs...), Vector(state, s.States...).Starts(start).Follows(moves), Vector(reading, s.Sensors...).Observe().Follows(senses))
}

func unusedName(name string, taken []string) string {
	for slices.Contains(taken, name) {
		name += "_"
	}
	return name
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
func centred(weights, cov [][]float64) Normal {
	n := Normal{Mean: make([]float64, len(cov)), Weights: weights}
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
