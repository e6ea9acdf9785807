package dbnkit_test

import (
	"fmt"
	"strings"

	"github.com/dbnkit/dbn/dbnkit"
)

func ExampleClusters() {
	parts := []dbnkit.Part{}
	for _, pair := range [][2]string{{"a", "b"}, {"b", "c"}, {"c", "a"}} {
		name, neighbour := pair[0], pair[1]
		parts = append(parts,
			dbnkit.Discrete(name, "up", "down").Starts(dbnkit.Table([][]float64{{0.9, 0.1}})).
				Follows(dbnkit.NoisyOR("down", 0.05, []float64{0.8, 0.3}, name+"[t-1]=down", neighbour+"[t-1]=down")),
			dbnkit.Discrete("ping_"+name, "ok", "lost").Observe().Follows(dbnkit.Table([][]float64{{0.9, 0.1}, {0.2, 0.8}}, name)))
	}
	m, err := dbnkit.NewModel(parts...)
	dbnkit.Check(err)
	obs := dbnkit.Must(dbnkit.ParseCSV(strings.NewReader("ping_a,ping_b,ping_c\nok,lost,ok\nlost,lost,ok\nlost,ok,lost\n")))

	post, err := dbnkit.Smooth(m, obs, dbnkit.Engine("bk"), dbnkit.Clusters([]string{"a", "b"}))
	dbnkit.Check(err)
	fmt.Println("converged:", post.Col("converged").Min() == 1)

	fmt.Printf("bk    %.3f\nexact %.3f\n", post.Col("a=down").Float(), dbnkit.Must(dbnkit.Smooth(m, obs)).Col("a=down").Float())
	// Output:
	// converged: true
	// bk    [0.063 0.946 0.965]
	// exact [0.062 0.947 0.965]
}

func Example_switchingKalman() {
	m, err := dbnkit.NewModel(
		dbnkit.Discrete("mode", "calm", "wild").Starts(dbnkit.Table([][]float64{{0.5, 0.5}})).
			Follows(dbnkit.Table([][]float64{{0.9, 0.1}, {0.1, 0.9}}, "mode[t-1]")),
		dbnkit.Scalar("x").Starts(dbnkit.Gaussian([]dbnkit.Normal{{Mean: []float64{0}, Var: []float64{1}}})).
			Follows(dbnkit.Gaussian([]dbnkit.Normal{
				{Mean: []float64{0}, Weights: [][]float64{{0.9}}, Var: []float64{0.05}}, // calm
				{Mean: []float64{0}, Weights: [][]float64{{0.5}}, Var: []float64{4}},    // wild
			}, "mode", "x[t-1]")),
		dbnkit.Scalar("y").Observe().Follows(dbnkit.Formula("normal", dbnkit.Args{"mean": "x", "sd": "0.3"})))
	dbnkit.Check(err)
	obs := dbnkit.Must(dbnkit.ParseCSV(strings.NewReader("y\n0.2\n0.1\n0.3\n3.1\nNA\n-2.4\n-2.1\n-1.9\n")))

	careful := dbnkit.Must(dbnkit.Smooth(m, obs)) // gsf
	quick := dbnkit.Must(dbnkit.Smooth(m, obs, dbnkit.Engine("imm")))

	fmt.Printf("%.2f\n%.2f\n", quick.Col("mode=wild").Float(), careful.Col("mode=wild").Float())
	fmt.Println(dbnkit.Must(dbnkit.Decode(m, obs)).Col("mode").Records())
	// Output:
	// [0.33 0.29 0.41 1.00 0.99 0.94 0.33 0.23]
	// [0.33 0.29 0.41 1.00 0.99 0.79 0.28 0.19]
	// [calm calm calm wild wild calm calm calm]
}
