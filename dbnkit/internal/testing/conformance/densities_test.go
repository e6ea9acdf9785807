package conformance

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit"
	"github.com/dbnkit/dbn/dbnkit/internal/testing/tables"
)

// densityCase is a node that depends on a mode, with SciPy's log density of some rows
// under each mode. The enumeration oracle borrows the library's densities, so it cannot check them.
type densityCase struct {
	Name         string
	Node         dbnkit.Node
	Inputs       []string
	Columns      []string
	Rows         [][]any
	LogDensities [][]float64
}

var (
	modes     = []string{"calm", "busy"}
	modeProbs = []float64{0.6, 0.4}
)

// specimen returns the case's model and rows, and the log-likelihood of each row. The mode is
// a chain that forgets its past. It is hidden if given is -1, and otherwise that mode at every row.
func (d densityCase) specimen(given int) (specimen, []float64) {
	mode := dbnkit.Discrete("mode", modes...).
		Starts(dbnkit.Table([][]float64{modeProbs})).
		Follows(dbnkit.Table([][]float64{modeProbs, modeProbs}, "mode[t-1]"))
	name := d.Name + "-hidden"
	header := strings.Join(d.Columns, ",") + ",sequence"
	ending := "1"
	if given >= 0 {
		mode = mode.Observe()
		name = d.Name + "-" + modes[given]
		header += ",mode"
		ending += "," + modes[given]
	}
	// Repeating the rows reaches the vector code, unless they carry their own times.
	count := 19
	if slices.Contains(d.Columns, "t") {
		count = len(d.Rows)
	}
	lines := []string{header}
	var logliks []float64
	for i := range count {
		row := i % len(d.Rows)
		lines = append(lines, cellsOf(d.Rows[row])+ending)
		joint := []float64{math.Log(modeProbs[0]), math.Log(modeProbs[1])}
		floats.Add(joint, d.LogDensities[row])
		if given >= 0 {
			joint = joint[given : given+1]
		}
		logliks = append(logliks, floats.LogSumExp(joint))
	}
	m := must(dbnkit.NewModel(mode, d.Node, dbnkit.Inputs(d.Inputs...)))
	return specimen{name, m, parse(strings.Join(lines, "\n"))}, logliks
}

// cellsOf writes each cell with a comma after it.
func cellsOf(row []any) string {
	var text strings.Builder
	for _, cell := range row {
		if cell != nil {
			fmt.Fprint(&text, cell)
		}
		text.WriteByte(',')
	}
	return text.String()
}

func TestDensitiesAreSciPys(t *testing.T) {
	var cases []densityCase
	dbnkit.Check(json.Unmarshal(must(os.ReadFile("testdata/densities/cases.json")), &cases))
	for _, d := range cases {
		for _, given := range []int{-1, 1} {
			s, want := d.specimen(given)
			if len(s.serving("Score")) == 0 {
				t.Errorf("no engine scores %s", s.name)
			}
			eachTrial(t, []specimen{s}, []string{"Score"}, func(c trial) error {
				// With nothing hidden, the approximate engines are exact too.
				if given < 0 && !c.engine.exact || !c.serves("Filter") {
					return nil
				}
				for row, got := range c.result("Anomalies").Col("loglik").Float() {
					if !tables.Near(got, want[row], 1e-10) {
						return fmt.Errorf("row %d: the log-likelihood is %v, want %v", row+1, got, want[row])
					}
				}
				return nil
			})
		}
	}
}
