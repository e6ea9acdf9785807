package kalman_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/dbnkit/dbn/dbnkit"
	"github.com/dbnkit/dbn/dbnkit/internal/testing/tables"
	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/gonum/mat"
)

// panel returns two factors under many sensors, whose noise is given as variances or as a full matrix.
func panel(sensors int, full bool) *dbnkit.Model {
	rng := rand.New(rand.NewPCG(1, 2))
	var columns []string
	var reading dbnkit.Normal
	for i := range sensors {
		columns = append(columns, fmt.Sprint("y", i))
		reading.Mean = append(reading.Mean, rng.NormFloat64())
		reading.Weights = append(reading.Weights, []float64{rng.NormFloat64(), rng.NormFloat64()})
		reading.Var = append(reading.Var, 0.5+rng.Float64())
	}
	if full {
		for i, variance := range reading.Var {
			reading.Cov = append(reading.Cov, make([]float64, sensors))
			reading.Cov[i][i] = variance
		}
		reading.Var = nil
	}
	start := dbnkit.Normal{Mean: []float64{0, 0}, Var: []float64{1, 2}}
	move := dbnkit.Normal{Mean: []float64{0, 0}, Weights: [][]float64{{0.8, 0.1}, {0, 0.5}}, Var: []float64{1, 0.3}}
	return sound(dbnkit.NewModel(
		dbnkit.Vector("x", "a", "b").Starts(dbnkit.Gaussian([]dbnkit.Normal{start})).Follows(dbnkit.Gaussian([]dbnkit.Normal{move}, "x[t-1]")),
		dbnkit.Vector("y", columns...).Observe().Follows(dbnkit.Gaussian([]dbnkit.Normal{reading}, "x"))))
}

func readingsWithGaps(m *dbnkit.Model, steps int) dataframe.DataFrame {
	rng, drawn := rand.New(rand.NewPCG(3, 4)), sound(dbnkit.Simulate(m, steps, dbnkit.Nodes("y")))
	var columns []any
	for i, name := range drawn.Names()[1:] {
		cells := make([]float64, steps)
		for step := range cells {
			cells[step] = drawn.Elem(step, i+1).Float()
			if rng.Float64() < 0.2 {
				cells[step] = nan
			}
		}
		columns = append(columns, name, cells)
	}
	return table(columns...)
}

// The full matrix takes the path that is tested against the joint Gaussian.
func TestDiagonalNoiseEqualsItsFullMatrix(t *testing.T) {
	diagonal, full := panel(40, false), panel(40, true)
	obs, all := readingsWithGaps(diagonal, 12), dbnkit.Nodes("x", "y")
	for verb, call := range map[string]func(*dbnkit.Model) (dataframe.DataFrame, error){
		"Smooth": func(m *dbnkit.Model) (dataframe.DataFrame, error) {
			return dbnkit.Smooth(m, obs, all, dbnkit.Quantiles(0.9))
		},
		"Predict": func(m *dbnkit.Model) (dataframe.DataFrame, error) {
			return dbnkit.Predict(m, obs, 2, dbnkit.Covariances())
		},
		"Decode": func(m *dbnkit.Model) (dataframe.DataFrame, error) { return dbnkit.Decode(m, obs, all) },
		"Score":  func(m *dbnkit.Model) (dataframe.DataFrame, error) { return dbnkit.Score(m, obs) },
	} {
		if err := tables.Match(tables.Of(sound(call(diagonal))), tables.Of(sound(call(full))), tolerance); err != nil {
			t.Errorf("%s: %v", verb, err)
		}
	}
	step := func(m *dbnkit.Model) dbnkit.Normal {
		return sound(dbnkit.Maximize(m, sound(dbnkit.Expect(m, obs)))).Nodes()[1].CPD.Cases[0]
	}
	got, want := step(diagonal), step(full)
	for i, variance := range got.Var {
		wantNear(t, "a mean", got.Mean[i], want.Mean[i], tolerance)
		wantNear(t, "a loading", got.Weights[i][1], want.Weights[i][1], tolerance)
		wantNear(t, "a variance", variance, want.Cov[i][i], 1e-6)
	}
}

func TestTenThousandSensorsStayExactInLittleMemory(t *testing.T) {
	m := panel(10_000, false)
	obs := readingsWithGaps(m, 3)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	explained, filtered := sound(dbnkit.Explain(m, obs)), sound(dbnkit.Filter(m, obs))
	runtime.ReadMemStats(&after)
	if bytes := after.TotalAlloc - before.TotalAlloc; explained.Engine != "kalman" || bytes > 200<<20 {
		t.Errorf("engine %q, and %d bytes", explained.Engine, bytes)
	}
	// The conjugate update of the first row, in information form.
	precision, pull := mat.NewDense(2, 2, []float64{1, 0, 0, 0.5}), mat.NewVecDense(2, nil)
	reading := m.Nodes()[1].CPD.Cases[0]
	for i, variance := range reading.Var {
		if y, w := obs.Elem(0, i).Float(), mat.NewVecDense(2, reading.Weights[i]); !math.IsNaN(y) {
			precision.RankOne(precision, 1/variance, w, w)
			pull.AddScaledVec(pull, (y-reading.Mean[i])/variance, w)
		}
	}
	dbnkit.Check(pull.SolveVec(precision, pull))
	wantNear(t, "the first factor", cell(filtered, 0, "a.mean"), pull.AtVec(0), tolerance)
}
