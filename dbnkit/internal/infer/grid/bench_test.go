package grid_test

import (
	"testing"

	"github.com/dbnkit/dbn/dbnkit"
)

func BenchmarkVolatility(b *testing.B) {
	m := build(state(normal("-0.9", "0.57"), normal("-0.9 + 0.993*(x[t-1] + 0.9)", "0.067")), sensor(normal("0", "exp(x/2)")))
	obs := simulated(m, 3000)
	for name, v := range pastVerbs {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				dbnkit.Must(v(m, obs))
			}
		})
	}
}
