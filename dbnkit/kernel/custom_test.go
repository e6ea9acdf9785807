//go:build unix

package kernel_test

import "testing"

const customCell = `import ("fmt"; "math"; "github.com/dbnkit/dbn/dbnkit")
calls, trouble := 0, ""
noise := dbnkit.Functions{
	Draw: func(a []float64, rng *dbnkit.Random) float64 { return a[0] + rng.NormFloat64() },
	LogDensity: func(y float64, a []float64) float64 {
		calls++
		if trouble == "panic" { return a[5] }
		if trouble == "spin" { fmt.Println("spinning"); for {} }
		return -(y-a[0])*(y-a[0])/2 - math.Log(2*math.Pi)/2
	},
}
normal := func(mean string) dbnkit.CPD { return dbnkit.Formula("normal", dbnkit.Args{"mean": mean, "sd": "1"}) }
x := dbnkit.Scalar("x").Starts(normal("0")).Follows(normal("x[t-1]/2"))
m, err := dbnkit.NewModel(x, dbnkit.Scalar("y").Observe().Follows(dbnkit.Custom(noise, "x")))
exact, err := dbnkit.NewModel(x, dbnkit.Scalar("y").Observe().Follows(normal("x")))
obs, err := dbnkit.Simulate(m, 3, dbnkit.Sequences(2), dbnkit.Nodes("y"))
coin := dbnkit.Discrete("c", "0", "1").Follows(dbnkit.Table([][]float64{{0.5, 0.5}}))
chain, err := dbnkit.NewModel(coin, dbnkit.Scalar("y").Observe().Follows(dbnkit.Custom(noise, "c")))`

func TestACellsFunctionsServeAsADistribution(t *testing.T) {
	s := newSession(t)
	s.run(customCell)
	const score = `dbnkit.Must(dbnkit.Score(m, obs, dbnkit.Engine("particle"))).Col("loglik").Sum()`
	const check = "calls = 0\nfmt.Sprint(math.Abs(" + score + ` - dbnkit.Must(dbnkit.Score(exact, obs)).Col("loglik").Sum()) < 0.1, calls)`
	s.gives(check, "true 60000")
	// The chain engine calls them from its workers, and no count is lost.
	s.gives("calls = 0\nmany, err := dbnkit.Simulate(chain, 500, dbnkit.Sequences(40), dbnkit.Nodes(`y`))\nscores, err := dbnkit.Score(chain, many)\ncalls", "40000")
	s.run(`trouble = "panic"`)
	s.fails(score, "LogDensity panicked")
	s.fails("dbnkit.Score(chain, many)", "LogDensity panicked")
	s.interrupt("trouble = `spin`\n" + score)
	s.gives("trouble = ``\n"+check, "true 60000")
}
