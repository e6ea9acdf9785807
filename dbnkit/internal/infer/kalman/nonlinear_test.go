package kalman_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/mat"

	"github.com/dbnkit/dbn/dbnkit"
)

var approximations = []string{"ekf", "ukf"}

func normal(mean, sd string) dbnkit.CPD {
	return dbnkit.Formula("normal", dbnkit.Args{"mean": mean, "sd": sd})
}

func TestApproximationsAreExactOnLinearModels(t *testing.T) {
	// A bend too small to matter sends the model down the path for curved ones.
	build := func(bend string) *dbnkit.Model {
		plus := func(x string) string { return strings.ReplaceAll(bend, "X", x) }
		return sound(dbnkit.NewModel(
			dbnkit.Scalar("a").Starts(normal("1", "2")).Follows(normal("0.5*a[t-1] + 0.2*a[t-2] - 0.3*b[t-1]"+plus("a[t-1]"), "0.7")),
			dbnkit.Scalar("b").Starts(normal("-1", "1")).Follows(normal("0.8*b[t-1] + 0.4*a"+plus("a"), "0.3")),
			dbnkit.Scalar("y").Observe().Follows(normal("a - b + 2"+plus("b"), "0.5")),
			dbnkit.Scalar("z").Observe().Follows(normal("b[t-1]", "0.9")).Starts(normal("0", "1"))))
	}
	linear, bent := build(""), build(" + 1e-200*sin(X)")
	if _, err := dbnkit.Score(bent, table("y", []float64{1}, "z", []float64{1}), exactly); err == nil {
		t.Fatal("the bent model counts as linear")
	}
	obs := table("y", []float64{2.5, nan, 1, 3, nan, 0.2, 4}, "z", []float64{0.1, -1, nan, 0.4, nan, 1, 2})
	all := dbnkit.Nodes("a", "b", "y", "z")
	for _, name := range approximations {
		for _, m := range []*dbnkit.Model{linear, bent} {
			by := dbnkit.Engine(name)
			wantSameFrames(t, sound(dbnkit.Filter(m, obs, by, all, dbnkit.Covariances())), sound(dbnkit.Filter(linear, obs, exactly, all, dbnkit.Covariances())))
			wantSameFrames(t, sound(dbnkit.Smooth(m, obs, by, all, dbnkit.Covariances())), sound(dbnkit.Smooth(linear, obs, exactly, all, dbnkit.Covariances())))
			wantSameFrames(t, sound(dbnkit.Predict(m, obs, 3, by)), sound(dbnkit.Predict(linear, obs, 3, exactly)))
			full := obs.Subset([]int{0, 3, 5})
			wantSameFrames(t, sound(dbnkit.Innovations(m, full, by)), sound(dbnkit.Innovations(linear, full)))
			wantSameFrames(t, sound(sound(dbnkit.NewStream(m, by)).Push(obs)), sound(dbnkit.Filter(linear, obs, exactly)))
			wantSameFrames(t, sound(dbnkit.Score(m, obs, by)), sound(dbnkit.Score(linear, obs, exactly)))
		}
	}
}

func byJacobian(f func(y, x []float64), mean *mat.VecDense, cov *mat.Dense) (*mat.VecDense, *mat.Dense, *mat.Dense) {
	jacobian, y := mat.NewDense(2, 2, nil), make([]float64, 2)
	fd.Jacobian(jacobian, f, mean.RawVector().Data, &fd.JacobianSettings{Formula: fd.Central})
	f(y, mean.RawVector().Data)
	return mat.NewVecDense(2, y), product(jacobian, cov, jacobian.T()), product(cov, jacobian.T())
}

// bySigmaPoints is Julier and Uhlmann's transform in two dimensions, with κ = 1.
func bySigmaPoints(f func(y, x []float64), mean *mat.VecDense, cov *mat.Dense) (*mat.VecDense, *mat.Dense, *mat.Dense) {
	a := math.Sqrt(3 * cov.At(0, 0))
	b := 3 * cov.At(0, 1) / a
	c := math.Sqrt(3*cov.At(1, 1) - b*b)
	offsets, results := mat.NewDense(5, 2, []float64{0, 0, a, b, -a, -b, 0, c, 0, -c}), mat.NewDense(5, 2, nil)
	weights := []float64{1.0 / 3, 1.0 / 6, 1.0 / 6, 1.0 / 6, 1.0 / 6}
	for i := range weights {
		f(results.RawRowView(i), []float64{mean.AtVec(0) + offsets.At(i, 0), mean.AtVec(1) + offsets.At(i, 1)})
	}
	var centre mat.VecDense
	centre.MulVec(results.T(), mat.NewVecDense(5, weights))
	results.Apply(func(_, j int, y float64) float64 { return y - centre.AtVec(j) }, results)
	return &centre, product(results.T(), mat.NewDiagDense(5, weights), results), product(offsets.T(), mat.NewDiagDense(5, weights), results)
}

func TestApproximationsMatchTheTextbookOnAPendulum(t *testing.T) {
	const steps = 25
	m := sound(dbnkit.NewModel(
		dbnkit.Scalar("a").Starts(normal("1", "0.5")).Follows(normal("a[t-1] + 0.2*w[t-1]", "0.1")),
		dbnkit.Scalar("w").Starts(normal("0", "0.5")).Follows(normal("w[t-1] - 0.6*sin(a[t-1])", "0.2")),
		dbnkit.Scalar("y").Observe().Follows(normal("sin(a)", "0.3")),
		dbnkit.Scalar("z").Observe().Follows(normal("w*cos(a)", "0.4"))))
	move := func(y, x []float64) { y[0], y[1] = x[0]+0.2*x[1], x[1]-0.6*math.Sin(x[0]) }
	sense := func(y, x []float64) { y[0], y[1] = math.Sin(x[0]), x[1]*math.Cos(x[0]) }
	obs := sound(dbnkit.Simulate(m, steps, dbnkit.Nodes("y", "z")))
	for name, through := range map[string]func(func(y, x []float64), *mat.VecDense, *mat.Dense) (*mat.VecDense, *mat.Dense, *mat.Dense){"ekf": byJacobian, "ukf": bySigmaPoints} {
		of := func(f func(y, x []float64)) transform {
			return func(mean *mat.VecDense, cov *mat.Dense) (*mat.VecDense, *mat.Dense, *mat.Dense) {
				return through(f, mean, cov)
			}
		}
		book := textbook{[]string{"a", "w"}, []string{"y", "z"}, of(move), of(sense), mat.NewDiagDense(2, []float64{0.01, 0.04}), mat.NewDiagDense(2, []float64{0.09, 0.16})}
		// The Jacobians are finite differences.
		book.want(t, m, obs, dbnkit.Engine(name), mat.NewVecDense(2, []float64{1, 0}), mat.NewDense(2, 2, []float64{0.25, 0, 0, 0.25}), 1e-8)
	}
}

// Turning the whole scene by half a turn moves it onto the cut at ±π, and must change nothing else.
func TestAnglesWrap(t *testing.T) {
	angle := func(mean string) dbnkit.CPD {
		return dbnkit.Formula("vonmises", dbnkit.Args{"mean": mean, "kappa": "50"})
	}
	bearings := func(x string) *dbnkit.Model {
		return sound(dbnkit.NewModel(
			dbnkit.Scalar("x").Starts(normal(x, "1")).Follows(normal("x[t-1]", "0.1")),
			dbnkit.Scalar("y").Starts(normal("0", "1")).Follows(normal("y[t-1]", "0.4")),
			dbnkit.Scalar("seen").Observe().Follows(angle("atan2(y, x)"))))
	}
	headings := func(start string) *dbnkit.Model {
		return sound(dbnkit.NewModel(
			dbnkit.Scalar("y").Starts(angle(start)).Follows(angle("y[t-1]")),
			dbnkit.Scalar("seen").Observe().Follows(angle("y"))))
	}
	near := []float64{0.1, -0.2, 0.15, nan, -0.1, 0.3, -0.3}
	far := make([]float64, len(near))
	for i, x := range near {
		far[i] = math.Remainder(x+math.Pi, 2*math.Pi)
	}
	for _, name := range approximations {
		by := dbnkit.Engine(name)
		for scene, pair := range map[string][2]*dbnkit.Model{"bearing": {bearings("10"), bearings("-10")}, "heading": {headings("0"), headings(fmt.Sprint(math.Pi))}} {
			want, got := sound(dbnkit.Smooth(pair[0], table("seen", near), by)), sound(dbnkit.Smooth(pair[1], table("seen", far), by))
			for row := range near {
				mean := -cell(want, row, "y.mean")
				if scene == "heading" {
					mean = math.Remainder(math.Pi-mean, 2*math.Pi)
				}
				wantNear(t, name+", "+scene+": mean", cell(got, row, "y.mean"), mean, tolerance)
				wantNear(t, name+", "+scene+": sd", cell(got, row, "y.sd"), cell(want, row, "y.sd"), tolerance)
			}
			wantSameFrames(t, sound(dbnkit.Score(pair[1], table("seen", far), by)), sound(dbnkit.Score(pair[0], table("seen", near), by)))
		}
	}
}

func TestApproximationsRefuseByName(t *testing.T) {
	walk := dbnkit.Scalar("h").Starts(normal("0", "1")).Follows(normal("0.9*h[t-1]", "0.3"))
	obs, seen := table("y", []float64{1, 0}), dbnkit.Scalar("y").Observe()
	for _, name := range approximations {
		for want, parts := range map[string][]dbnkit.Part{
			`"h" enters node "y" only through its variance`: {walk, seen.Follows(normal("0", "exp(h/2)"))},
			`node "h", initial is diffuse`:                  {dbnkit.Scalar("h").Starts(dbnkit.Diffuse()).Follows(normal("h[t-1]", "1")), seen.Follows(normal("sin(h)", "1"))},
			`node "s" is a discrete parent`:                 {dbnkit.Discrete("s", "a", "b").Follows(dbnkit.Table([][]float64{{0.5, 0.5}})), walk, seen.Follows(normal("pick(s, h, -h)", "1"))},
			`row 1: node "y"`:                               {walk, seen.Follows(normal("sqrt(h)", "1"))},
		} {
			_, err := dbnkit.Filter(sound(dbnkit.NewModel(parts...)), obs, dbnkit.Engine(name))
			wantError(t, err, want)
		}
		_, err := dbnkit.Decode(sound(dbnkit.NewModel(walk, seen.Follows(normal("sin(h)", "1")))), obs, dbnkit.Engine(name))
		wantError(t, err, "no whole paths")
	}
}

func TestApproximationsLearn(t *testing.T) {
	build := func(gain_, noise float64) *dbnkit.Model {
		return sound(dbnkit.NewModel(dbnkit.Parameter("gain_", gain_),
			dbnkit.Scalar("x").Starts(normal("0", "1")).Follows(normal("x[t-1] - gain_*sin(x[t-1])", "0.3")),
			dbnkit.Scalar("y").Observe().Follows(dbnkit.Gaussian([]dbnkit.Normal{{Mean: []float64{0}, Weights: [][]float64{{1}}, Var: []float64{noise}}}, "x").Fix("mean", "weights"))))
	}
	obs := sound(dbnkit.Simulate(build(0.4, 0.05), 1500, dbnkit.Nodes("y")))
	for _, name := range approximations {
		fit := sound(dbnkit.Fit(build(0.1, 1), obs, dbnkit.Engine(name)))
		for what, truth := range map[string]float64{"gain_": 0.4, "var(y)": 0.05} {
			row := slices.Index(fit.Params.Col("parameter").Records(), what)
			if got, se := cell(fit.Params, row, "value"), cell(fit.Params, row, "se"); !(math.Abs(got-truth) < 3*se && se < truth/5) {
				t.Errorf("%s: %s is %v ± %v, want %v", name, what, got, se, truth)
			}
		}
	}
}
