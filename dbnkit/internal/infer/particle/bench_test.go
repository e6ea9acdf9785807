package particle_test

import (
	"testing"

	"github.com/dbnkit/dbn/dbnkit"
)

// BenchmarkModels times each way in which a node is drawn and weighed.
func BenchmarkModels(b *testing.B) {
	const steps, particles = 100, 10_000
	formula := dbnkit.Formula
	mode := dbnkit.Discrete("mode", "a", "b", "c").Starts(dbnkit.Table([][]float64{{0.3, 0.3, 0.4}})).
		Follows(dbnkit.Table([][]float64{{0.8, 0.1, 0.1}, {0.1, 0.8, 0.1}, {0.1, 0.1, 0.8}}, "mode[t-1]"))
	for name, m := range map[string]*dbnkit.Model{
		"volatility": volatility,
		"linear":     linear,
		"growth":     build(state("x", normal("0", "2"), normal("x[t-1]/2 + 25*x[t-1]/(1 + pow(x[t-1], 2))", "3")), sensor("y", normal("x*x/20", "1"))),
		"pendulum":   build(state("x", normal("0", "1"), normal("x[t-1] - 0.1*sin(x[t-1])", "0.2")), sensor("y", normal("cos(x)", "0.3"))),
		"bearing": build(drift, state("z", normal("0", "1"), normal("0.9*z[t-1]", "0.5")),
			sensor("y", formula("vonmises", dbnkit.Args{"mean": "atan2(z, x + 5)", "kappa": "10*hypot(z, x + 5)"}))),
		"counts":    build(drift, sensor("y", formula("negativebinomial", dbnkit.Args{"mean": "exp(x)", "size": "3"}))),
		"gamma":     build(state("x", formula("gamma", dbnkit.Args{"shape": "2", "rate": "1"}), formula("gamma", dbnkit.Args{"shape": "10", "rate": "10/pow(x[t-1], 0.8)"})), sensor("y", normal("0", "sqrt(x)"))),
		"discrete":  build(mode, sensor("y", normal("pick(mode, 0, 1, 2)", "1"))),
		"switching": build(mode, state("x", normal("0", "1"), normal("0.9*x[t-1]", "pick(mode, 0.1, 0.5, 1)")), sensor("y", normal("0", "exp(x/2)"))),
	} {
		obs := dbnkit.Must(dbnkit.Simulate(m, steps, dbnkit.Nodes("y")))
		for title, run := range map[string]verb{"Filter": dbnkit.Filter, "Smooth": dbnkit.Smooth} {
			b.Run(title+"/"+name, func(b *testing.B) {
				for b.Loop() {
					dbnkit.Must(run(m, obs, byParticles, dbnkit.Particles(particles)))
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*steps*particles), "ns/particle-step")
			})
		}
	}
}
