package laplace_test

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dbnkit/dbn/dbnkit"
	"github.com/dbnkit/dbn/dbnkit/internal/testing/tables"
)

var byName = dbnkit.Engine("laplace")

// seasonal is counts on a level and a season of four rows, with an effect that sets in at row 40.
func seasonal(start dbnkit.CPD) (*dbnkit.Model, dataframe.DataFrame) {
	model := must(dbnkit.NewModel(dbnkit.Inputs("u"),
		dbnkit.Scalar("level").Starts(start).Follows(normal("level[t-1]", 0.03)),
		dbnkit.Scalar("season").Starts(start).Follows(normal("-season[t-1] - season[t-2] - season[t-3]", 0.01)),
		dbnkit.Scalar("effect").Starts(start).Follows(normal("effect[t-1]", 0)),
		dbnkit.Scalar("y").Observe().Follows(dbnkit.Formula("poisson", dbnkit.Args{"rate": "exp(level + season + effect*u)"}))))
	csv := "u,y\n" + strings.Repeat("0,21\n0,35\n0,\n0,12\n0,18\n0,30\n0,26\n0,15\n", 5) + strings.Repeat("1,11\n1,19\n1,13\n1,6\n", 5)
	return model, must(dbnkit.ParseCSV(strings.NewReader(csv)))
}

func TestADiffuseStartIsTheLimitOfAWideOne(t *testing.T) {
	const sd, diffuseValues = 300, 5
	diffuse, obs := seasonal(dbnkit.Diffuse())
	wide, _ := seasonal(normal("0", sd))
	got := must(dbnkit.Score(diffuse, obs)).Col("loglik").Sum()
	want := must(dbnkit.Score(wide, obs)).Col("loglik").Sum() + diffuseValues*math.Log(sd)
	if !(math.Abs(got-want) < 0.1) {
		t.Errorf("the log-likelihood is %v, want %v", got, want)
	}
	filtered, limit := must(dbnkit.Filter(diffuse, obs)), must(dbnkit.Filter(wide, obs))
	for _, name := range []string{"level.sd", "season.sd", "effect.sd"} {
		for row, want := range limit.Col(name).Float() {
			got := filtered.Col(name).Elem(row).Float()
			if math.IsInf(got, 1) != (want > 10) || want <= 10 && math.Abs(got/want-1) > 0.2 {
				t.Errorf("row %d: %s is %v, and from a wide start %v", row+1, name, got, want)
			}
		}
	}
}

func TestALongStreamEqualsTheBatch(t *testing.T) {
	const rows, piece = 400, 57
	p := outliers(0.2, 0.5).simulated(rows, 0, 0)
	options := []dbnkit.Option{byName, dbnkit.Particles(64)}
	model, obs, path := p.model(), p.obs(), filepath.Join(t.TempDir(), "stream")
	filtered := must(dbnkit.Filter(model, obs, options...))
	stream := must(dbnkit.NewStream(model, options...))
	for first := 0; first < rows; first += piece {
		end := min(rows, first+piece)
		got := must(stream.Push(tables.Rows(obs, first, end)))
		if err := tables.Match(tables.Of(got), tables.Of(tables.Rows(filtered, first, end)), 0); err != nil {
			t.Fatalf("from row %d: %v", first+1, err)
		}
		dbnkit.Check(stream.Save(path))
		stream = must(dbnkit.LoadStream(path, model, options...))
	}
	got, want := must(stream.Score()).Col("loglik").Sum(), must(dbnkit.Score(model, obs, options...)).Col("loglik").Sum()
	if !tables.Near(got, want, 1e-10) {
		t.Errorf("the stream scores %v, and the batch %v", got, want)
	}
}

func TestDecodeFindsTheMode(t *testing.T) {
	p := curved("a + tanh(a)", func(x float64) float64 { return x + math.Tanh(x) }).simulated(6, 1, 0)
	cost := func(path []float64) (sum float64) {
		prior := distuv.Normal{Sigma: p.a.startSD}
		for step, x := range path {
			sum -= prior.LogProb(x)
			if !math.IsNaN(p.y[step]) {
				sum -= p.law(x, 0, nil).LogProb(p.y[step])
			}
			prior = distuv.Normal{Mu: p.a.mean(x), Sigma: p.a.sd}
		}
		return sum
	}
	best := must(optimize.Minimize(optimize.Problem{Func: cost}, make([]float64, len(p.y)), nil, &optimize.NelderMead{}))
	got := must(dbnkit.Decode(p.model(), p.obs(), byName))
	if path := got.Col("a").Float(); !floats.EqualApprox(path, best.X, 1e-3) {
		t.Errorf("the path is %v, want %v", path, best.X)
	}
	if logProb := got.Col("logprob").Elem(0).Float(); !(math.Abs(logProb+best.F) < 1e-6) {
		t.Errorf("logprob is %v, want %v", logProb, -best.F)
	}
}

func TestPathsFollowASkewedPosterior(t *testing.T) {
	const draws = 2000
	p := counts(autoregression("a", 1, 0.4, 3, evenly(-18, 5, 200)), unused, 0, 0, 1, 0)
	_, smoothed, _ := p.integrate()
	paths := must(dbnkit.SamplePaths(p.model(), p.obs(), draws, byName))
	for step, want := range smoothed {
		values := paths.Filter(dataframe.F{Colname: "t", Comparator: "==", Comparando: step + 1}).Col("a").Float()
		mean, sd := stat.PopMeanStdDev(p.a.points, want.RawMatrix().Data)
		gotMean, gotSD := stat.MeanStdDev(values, nil)
		if len(values) != draws || !(math.Abs(gotMean-mean) < 0.1*sd && math.Abs(gotSD-sd) < 0.1*sd) {
			t.Errorf("row %d: %d draws have %.3f ± %.3f, want %.3f ± %.3f", step+1, len(values), gotMean, gotSD, mean, sd)
		}
	}
}

// The square hides the sign of a. The second state keeps the grid away.
func TestAutoIsRightWhereThereAreTwoModes(t *testing.T) {
	law := func(a, b float64, source rand.Source) distuv.RandLogProber {
		return distuv.Normal{Mu: a*a + b, Sigma: 1, Src: source}
	}
	for _, rows := range []int{5, 40} {
		a, b := autoregression("a", 1, 0.1, 3, evenly(-6, 6, 200)), autoregression("b", 0.5, 0.3, 0.3, evenly(-2, 2, 20))
		p := problem{a, b, normal("a*a + b", 1), law, nil}.simulated(rows, 3, 0)
		_, smoothed, _ := p.integrate()
		got, err := dbnkit.Smooth(p.model(), p.obs())
		if err != nil && !strings.Contains(err.Error(), "several modes") {
			t.Fatal(err)
		}
		if err == nil && p.worstError(got, smoothed) > 0.2 {
			t.Errorf("%d rows: the error is %.2f sds", rows, p.worstError(got, smoothed))
		}
	}
}
