package plots

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"
)

var (
	days     = texts("date", "2020-03-01", "2020-03-02", "2020-03-03")
	level    = dataframe.New(ints("t", 1, 2, 3), floats("x.mean", 10, 10, 10), floats("x.sd", 1, 1, 1))
	position = level.Mutate(floats("y.mean", 0, 5, 10)).Mutate(floats("y.sd", 2, 2, 2)).Mutate(floats("cov(x,y)", 1.2, 1.2, 1.2))
)

// wantEdge checks that the shade changes at a height, and not just short of it.
func wantEdge(t *testing.T, p *plot.Plot, x, y float64) {
	t.Helper()
	picture := paint(p)
	if below, above := picture.at(x, y, -0.6), picture.at(x, y, 0.6); below == above || below != picture.at(x, y, -2) || above != picture.at(x, y, 2) {
		t.Errorf("no band ends at (%v, %v)", x, y)
	}
}

func TestBandsLieAtTheirLevels(t *testing.T) {
	p := outcome(Trajectory(level)).ok(t)
	wantWords(t, p, "x", "mean", "95%")
	wantEdge(t, p, 2, 10+1.96)
	wantEdge(t, p, 2, 10-1.96)
	wantEdge(t, outcome(Trajectory(level, Levels(0.5, 0.95))).ok(t), 2, 10.6745)

	skewed := level.Mutate(floats("x.q5", 9.5, 9.5, 9.5)).Mutate(floats("x.q95", 13, 13, 13)).Mutate(floats("x.q1", 0, 0, 0))
	p = outcome(Trajectory(skewed)).ok(t)
	wantWords(t, p, "90%")
	wantEdge(t, p, 2, 9.5)
	wantEdge(t, p, 2, 13)

	p = outcome(FilterVsSmooth(level.Mutate(floats("x.sd", 2, 2, 2)), level, Readings(position, "y.mean"), Truth(position, "y.sd"))).ok(t)
	wantWords(t, p, "filtered", "smoothed", "truth", "y.mean")
	wantEdge(t, p, 1.5, 10+1.96)
	wantEdge(t, p, 1.5, 10+3.92)
}

func TestAWideStartDoesNotFlattenTheRest(t *testing.T) {
	for _, sd := range []float64{1e9, math.Inf(1)} {
		p := outcome(Trajectory(level.Mutate(floats("x.sd", sd, 1, 1)))).ok(t)
		if words(t, p); p.Y.Max > 30 || paint(p).at(1.1, p.Y.Max, -1) == white {
			t.Errorf("with an sd of %v the axis runs to %v, or the band stops short of it", sd, p.Y.Max)
		}
	}
}

func TestForecastFollowsThePast(t *testing.T) {
	past := dataframe.New(days, floats("other", 0, 0, 0), floats("x", 9, 11, 10))
	ahead := dataframe.New(texts("date", "2020-03-04", "2020-03-05"), ints("horizon", 1, 2), floats("h.mean", 0, 0), floats("h.sd", 1, 1), floats("x.mean", 10, 10), floats("x.sd", 1, 1))
	p := outcome(Forecast(past, ahead)).ok(t)
	wantWords(t, p, "x", "date", "50%", "80%", "95%")
	const day, noonOfTheFourth = 86400, 1583323200
	if wantEdge(t, p, noonOfTheFourth, 11.2816); p.X.Max-p.X.Min != 5*day {
		t.Errorf("the axis spans %v days", (p.X.Max-p.X.Min)/day)
	}
	p = outcome(Forecast(past, ahead.Mutate(texts("date", "", "")))).ok(t)
	if wantWords(t, p, "horizon"); p.X.Min != -2.5 || p.X.Max != 2.5 {
		t.Errorf("without times the axis runs from %v to %v", p.X.Min, p.X.Max)
	}

	past = dataframe.New(texts("id", "a", "b", "b"), ints("t", 1, 1, 2), floats("x", 9, 11, 10))
	ahead = dataframe.New(texts("id", "a", "b"), ints("t", 2, 3), ints("horizon", 1, 1), floats("x.mean", 10, 10), floats("x.sd", 1, 1))
	if lines := strokes(outcome(Forecast(past, ahead, Only("b"))).ok(t), darkGrey); len(lines) != 1 || math.Abs(lines[0][0][1]-11) > 1e-9 {
		t.Errorf("the past of b is drawn as %v", lines)
	}
	if _, err := Forecast(past, ahead); err == nil || !strings.Contains(err.Error(), "choose one with Only") {
		t.Errorf("two sequences gave %v", err)
	}
}

func TestEllipsesAreTrueOnAnyPage(t *testing.T) {
	p := outcome(Track(position, "x", "y", Ellipses(1), Readings(position, "x.sd", "y.sd"), Truth(position, "x.mean", "y.sd"))).ok(t)
	wantWords(t, p, "x", "y", "estimate", "95%", "readings", "truth")
	for _, size := range []vg.Point{{X: 700, Y: 200}, {X: 250, Y: 600}} {
		var record recorder.Canvas
		page := draw.NewCanvas(&record, size.X, size.Y)
		p.Draw(page)
		area := p.DataCanvas(page)
		toX, toY := p.Transforms(&area)
		unit, corners := float64(toX(1)-toX(0)), 0
		if math.Abs(float64(toY(1)-toY(0))/unit-1) > 1e-9 {
			t.Errorf("on %v a unit is %v across and %v up", size, unit, toY(1)-toY(0))
		}
		for _, action := range record.Actions {
			line, ok := action.(*recorder.Stroke)
			for i := 0; ok && len(line.Path) > 20 && i < len(line.Path); i++ {
				u, v := float64(line.Path[i].Pos.X-toX(10))/unit, float64(line.Path[i].Pos.Y-toY(10))/unit/2
				if corners++; math.Abs((u*u-1.2*u*v+v*v)/(1-0.36)-5.991464547) > 1e-6 {
					t.Fatalf("(%v, %v) is not on the 95%% ellipse", u, v)
				}
			}
		}
		if corners == 0 {
			t.Error("no ellipse was drawn")
		}
	}
}

func TestResidualsFindTheirKeys(t *testing.T) {
	z := floats("z", math.NaN(), 3, -1)
	p := outcome(Residuals(dataframe.New(floats("seconds", 0.5, 1, 4), z))).ok(t)
	wantEdge(t, p, 2, 1.96)
	if got := words(t, p); p.X.Label.Text != "seconds" || !slices.Contains(got, "z") || paint(p).at(1, 3, 0) == white {
		t.Errorf("the plot has %q", got)
	}
	p = outcome(Residuals(dataframe.New(ints("unit", 7, 7, 7), days, z))).ok(t)
	if got := words(t, p); p.X.Label.Text != "date" || slices.Contains(got, "unit") {
		t.Errorf("the plot has %q", got)
	}
}

func TestContinuousPlotsNameTheirFaults(t *testing.T) {
	for want, d := range map[string]drawn{
		"no x.mean columns":               outcome(Trajectory(rain([]float64{1}, ints("t", 1)))),
		`no mean of "z"`:                  outcome(Trajectory(level, Node("z"))),
		"between 0 and 1":                 outcome(Trajectory(level, Levels(95))),
		"readings frame has 1 rows":       outcome(Trajectory(level, Readings(level.Subset(0), "x.sd"))),
		"nothing to a continuous node":    outcome(FilterVsSmooth(level, level, States("a"))),
		"dbnkit.Covariances()":            outcome(Track(position.Drop("cov(x,y)"), "x", "y")),
		"Truth needs two columns":         outcome(Track(position, "x", "y", Truth(level, "x.mean"))),
		"option Ellipses":                 outcome(Track(position, "x", "y", Ellipses(-1))),
		`the past frame has none of ["x"`: outcome(Forecast(dataframe.New(floats("z", 1)), level)),
	} {
		if d.err == nil || !strings.Contains(d.err.Error(), want) {
			t.Errorf("the error is %v, want one with %s", d.err, want)
		}
	}
}

// longWalk is a million steps of noise with gaps, which is the hardest to thin, and one outlier.
var longWalk = sync.OnceValue(func() dataframe.DataFrame {
	random := rand.New(rand.NewPCG(5, 6))
	steps, x, y, sd := make([]int, million), make([]float64, million), make([]float64, million), make([]float64, million)
	for i := range steps {
		steps[i], x[i], y[i], sd[i] = i+1, random.NormFloat64(), random.NormFloat64(), random.Float64()
		if i%97 == 0 {
			x[i] = math.NaN()
		}
	}
	x[spikeAt-1] = 9
	return dataframe.New(ints("t", steps...), floats("x.mean", x...), floats("x.sd", sd...), floats("y.mean", y...), floats("y.sd", sd...), floats("cov(x,y)", make([]float64, million)...))
})

func init() {
	walk := func(call func(dataframe.DataFrame) (*plot.Plot, error)) func(_, _ dataframe.DataFrame) drawn {
		return func(_, _ dataframe.DataFrame) drawn { return outcome(call(longWalk())) }
	}
	longPlots["Bands"] = walk(func(w dataframe.DataFrame) (*plot.Plot, error) { return FilterVsSmooth(w, w, Readings(w, "y.mean")) })
	longPlots["Track"] = walk(func(w dataframe.DataFrame) (*plot.Plot, error) {
		return Track(w, "x", "y", Readings(w, "y.mean", "x.mean"))
	})
	longPlots["Residuals"] = walk(func(w dataframe.DataFrame) (*plot.Plot, error) { return Residuals(w, Columns("x.mean", "y.mean")) })
	longPlots["Forecast"] = walk(func(w dataframe.DataFrame) (*plot.Plot, error) { return Forecast(w, w) })
}

func TestAnOutlierSurvivesInACloud(t *testing.T) {
	picture := paint(outcome(Residuals(longWalk(), Columns("x.mean"))).ok(t))
	if picture.at(spikeAt, 9, 0) == white || picture.at(spikeAt/2, 9, 0) != white {
		t.Error("the outlier is lost, or not alone")
	}
}
