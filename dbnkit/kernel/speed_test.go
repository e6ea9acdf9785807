package kernel_test

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/dbnkit/dbn/dbnkit"
)

// BenchmarkStart times a new kernel up to the result of its first cell.
func BenchmarkStart(b *testing.B) {
	must(b, buildKernel())
	for b.Loop() {
		s := newSession(b)
		s.gives(`import "github.com/dbnkit/dbn/dbnkit"; 6 * 7`, "42")
	}
}

// BenchmarkCall makes the same calls from a cell and compiled, in turn, and compares the best rounds.
func BenchmarkCall(b *testing.B) {
	const model = `{"format": "dbnkit/1", "nodes": [
		{"name": "rain", "states": ["yes", "no"], "initial": {"kind": "table", "probs": [[0.5, 0.5]]},
		 "cpd": {"kind": "table", "parents": ["rain[t-1]"], "probs": [[0.7, 0.3], [0.3, 0.7]]}},
		{"name": "umbrella", "states": ["yes", "no"], "observed": true,
		 "cpd": {"kind": "table", "parents": ["rain"], "probs": [[0.9, 0.1], [0.2, 0.8]]}}]}`
	m, err := dbnkit.ParseModel([]byte(model))
	must(b, err)
	for _, rows := range []int{5, 1000, 100_000, 1_000_000} {
		b.Run(fmt.Sprint(rows, " rows"), func(b *testing.B) {
			s, calls := newSession(b), 1+1_000_000/(rows+500)
			days := dbnkit.Must(dbnkit.Simulate(m, rows)).Select("umbrella")
			s.run(fmt.Sprintf(`import ("time"; "github.com/dbnkit/dbn/dbnkit")
				m, err := dbnkit.ParseModel([]byte(%q))
				days := dbnkit.Must(dbnkit.Simulate(m, %d)).Select("umbrella")`, model, rows))
			inCell, compiled := time.Hour, time.Hour
			for b.Loop() {
				took, err := strconv.Atoi(s.run(fmt.Sprintf(`start := time.Now()
					for i := 0; i < %d; i++ { post, err := dbnkit.Smooth(m, days) }
					int(time.Since(start))`, calls)).text())
				must(b, err)
				start := time.Now()
				for range calls {
					dbnkit.Must(dbnkit.Smooth(m, days))
				}
				inCell, compiled = min(inCell, time.Duration(took)), min(compiled, time.Since(start))
			}
			b.ReportMetric(float64(compiled)/float64(calls), "ns/op")
			b.ReportMetric(float64(inCell)/float64(compiled), "cell/compiled")
		})
	}
}

// BenchmarkShow times a cell that shows a value, up to the arrival of its output.
func BenchmarkShow(b *testing.B) {
	s := newSession(b)
	s.run(umbrellaCell + `
		import "github.com/dbnkit/dbn/plots"
		frame, err := dbnkit.Smooth(m, dbnkit.Must(dbnkit.Simulate(m, 1000000)).Select("umbrella"))
		longPlot, err := plots.Probabilities(frame)
		plot, err := plots.Probabilities(dbnkit.Must(dbnkit.Smooth(m, days)))`)
	for _, name := range []string{"frame", "m", "plot", "longPlot"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				s.run(name)
			}
		})
	}
}
