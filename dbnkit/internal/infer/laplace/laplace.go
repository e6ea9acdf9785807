// Package laplace is the engine for Gaussian states, linear or not, under any smooth law of the readings.
//
// Newton's method finds the most probable path: each step expands the readings' log densities
// to the second order, and smooths the Gaussian model that results (Durbin and Koopman 1997).
// That model then twists a particle filter, whose weights correct it and measure its
// error (Vihola, Helske and Franks 2020). Where the model is close, the filter never
// resamples, and is importance sampling.
//
// A window is a stretch of rows with its mode, and a sampler draws on it. Smoothing takes a whole
// sequence as one window. Filtering takes the latest rows, after an anchor: a Gaussian
// that stands for the earlier ones. Package kalman lays out the state and assembles its
// transitions, and package gauss conditions them.
package laplace

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/kalman"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/law"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

const (
	// firstDraws is where the number of draws starts, unless the user fixes it.
	firstDraws = 1024
	// Each effort halves the goal, and allows four times the draws.
	efforts = 2
	// maxColumns limits the state: a step costs its cube, and a draw its square.
	maxColumns = 128
	// maxSensors limits a Gaussian reading, whose density holds a square matrix.
	maxSensors = 2048
)

// Method declares the engine.
var Method = &engine.Method{
	Name:     "laplace",
	Verbs:    []engine.Verb{engine.Filter, engine.Predict, engine.Smooth, engine.Score, engine.Decode, engine.Sample, engine.Stream},
	Faithful: true, Noisy: true, Smoothable: true, Efforts: efforts, Particles: firstDraws,
	Open: func(job *engine.Job) ([]engine.Engine, error) { return engine.Whole(open(job)) },
}

// model is the engine, open for a job.
type model struct {
	*engine.Job
	*kalman.Dynamics
	// readings has a place for each family. Those of the nodes in the state are nil.
	readings    []*readingForm
	heavyTailed bool
}

func open(job *engine.Job) (engine.Engine, error) {
	dynamics, err := kalman.NewDynamics(job)
	if err != nil {
		return nil, err
	}
	m := &model{Job: job, Dynamics: dynamics, readings: make([]*readingForm, len(job.Net.Families))}
	if m.N > maxColumns {
		return nil, engine.Unsuited("the state would hold %d numbers, and the limit is %d", m.N, maxColumns)
	}
	for family := range job.Net.Families {
		f := &job.Net.Families[family]
		if m.Column(f.Node) >= 0 {
			continue
		}
		m.readings[family], err = m.admit(f)
		if err != nil {
			return nil, err
		}
	}
	if job.Checked && job.Particles > 0 && !slices.ContainsFunc(job.Net.Families, isDiffuse) {
		return nil, engine.Unsuited("option Particles asks for a filter with a fixed number of them")
	}
	if bytes := m.Profile().Bytes; bytes > engine.MaxBytes {
		return nil, engine.Unsuited("%v", engine.TooLarge(bytes, "it holds all the steps of a sequence at once"))
	}
	return m, nil
}

func isDiffuse(f network.Family) bool {
	_, diffuse := f.CPD.(*cpd.Diffuse)
	return diffuse
}

// readingForm is how a family whose node is not in the state depends on the state.
type readingForm struct {
	// columns has the state's column for each regressor, or -1. hidden lists the regressors that have one.
	columns, hidden []int
	// taylor is set for formulas that read the state. Any other family that does is linear-Gaussian.
	taylor *cpd.Taylor
}

func (m *model) admit(f *network.Family) (*readingForm, error) {
	form := &readingForm{columns: m.Regressors(f)}
	marks := make([]bool, len(form.columns))
	for j, column := range form.columns {
		marks[j] = column >= 0
		if marks[j] {
			form.hidden = append(form.hidden, j)
		}
	}
	v, series := &m.Net.Variables[f.Node], &m.Data.Series[f.Node]
	formula := cpd.FormulaOf(f.CPD)
	linear, isLinear := f.CPD.(cpd.Linearizable)
	switch {
	case formula != nil && formula.Law == nil:
		return nil, engine.Unsuited("%s is given by Go functions, which have no derivatives", f.Title)
	case series.Soft != nil:
		return nil, engine.Unsuited(softEvidence, v.Name)
	case isDiffuse(*f):
		return nil, engine.Unsuited("%s is diffuse, and no state", f.Title)
	case !v.Observed && m.Verb == engine.Decode && (formula == nil || formula.Law != law.Deterministic):
		return nil, engine.Unsuited("node %q is hidden, and no state", v.Name)
	case form.hidden == nil:
	case formula != nil:
		form.taylor = formula.Taylor(marks)
		m.heavyTailed = m.heavyTailed || form.taylor.HeavyTailed
		if !form.taylor.Smooth && (v.Observed || !series.Empty()) {
			return nil, engine.Unsuited("the density of %s is not smooth in what is unknown", f.Title)
		}
	case !isLinear || !linear.Form(marks).Exact(marks):
		return nil, engine.Unsuited("%s reads what is unknown, and is neither a formula nor linear-Gaussian", f.Title)
	case len(v.Columns) > maxSensors:
		return nil, engine.Unsuited("node %q has %d columns, and the limit is %d", v.Name, len(v.Columns), maxSensors)
	default:
		if _, err := f.CPD.NewEvaluator(); err != nil {
			return nil, engine.Unsuited("%s has no noise", f.Title)
		}
	}
	return form, nil
}

const softEvidence = "node %q has soft evidence"

func (m *model) Describe() string {
	draws := fmt.Sprintf("%d or more", firstDraws)
	if m.Particles > 0 {
		draws = fmt.Sprint(m.Particles)
	}
	return fmt.Sprintf("Laplace's approximation on a state of size %d, corrected by %s draws", m.N, draws)
}

func (m *model) Profile() engine.Profile {
	steps := min(m.Data.Longest(), 2*spacings[0])
	if m.Verb.LooksBack() || m.approximates() {
		steps = m.Data.Longest()
	}
	draws := cmp.Or(m.Particles, firstDraws)
	cells := steps*(9*m.Cells()+12*m.Stride+50) + 8*draws*m.N
	profile := engine.Profile{StepCost: m.drawCost(draws), Bytes: 8 * float64(cells), DrawsAtOnce: firstDraws / 4, Diagnostics: []string{"ess"}}
	profile.Local = m.Checked && slices.ContainsFunc(m.Net.Families, m.folds)
	return profile
}

// drawCost estimates the nanoseconds that so many draws take at a step.
func (m *model) drawCost(draws int) float64 { return float64(draws) * (5 + float64(m.N*m.N)/8) }

// stepCost estimates the nanoseconds of a step of Newton's method, for each row.
func (m *model) stepCost() float64 { return 300 + float64(m.N*m.Cells()) }
