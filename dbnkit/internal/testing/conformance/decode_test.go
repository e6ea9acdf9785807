package conformance

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dbnkit/dbn/dbnkit"
	"github.com/dbnkit/dbn/dbnkit/internal/testing/tables"
)

// Decode sums out the missing or soft values of observed nodes that have no evidence
// below them, and maximises all other unknowns jointly. Each case here is worked out by hand.
type decoding struct {
	name    string
	nodes   []dbnkit.Part
	data    string
	path    tables.Table
	logprob float64
}

func logNormal(x, mean, variance float64) float64 {
	return distuv.Normal{Mu: mean, Sigma: math.Sqrt(variance)}.LogProb(x)
}

// normal is N(mean + weights·parents, variance).
func normal(mean, variance float64, weights ...float64) dbnkit.Normal {
	n := dbnkit.Normal{Mean: []float64{mean}, Var: []float64{variance}}
	if weights != nil {
		n.Weights = [][]float64{weights}
	}
	return n
}

func gaussian(n dbnkit.Normal, parents ...string) dbnkit.CPD {
	return dbnkit.Gaussian([]dbnkit.Normal{n}, parents...)
}

func discreteDecodings() []decoding {
	alarm := dbnkit.Discrete("alarm", "on", "off").Observe().Follows(dbnkit.Table([][]float64{{0.5, 0.5}, {0.45, 0.55}}, "h"))
	chain := []dbnkit.Part{alarm, dbnkit.Discrete("h", "a", "b").
		Starts(dbnkit.Table([][]float64{{0.51, 0.49}})).
		Follows(dbnkit.Table([][]float64{{0.7, 0.3}, {0.4, 0.6}}, "h[t-1]"))}
	driven := []dbnkit.Part{alarm.Follows(dbnkit.Table([][]float64{{0.9, 0.1}, {0.2, 0.8}}, "h")),
		dbnkit.Discrete("s", "low", "mid", "high").Observe().Follows(dbnkit.Table([][]float64{{0.4, 0.35, 0.25}})),
		dbnkit.Discrete("h", "a", "b").Follows(dbnkit.Table([][]float64{{0.9, 0.1}, {0.2, 0.8}, {0.1, 0.9}}, "s"))}
	return []decoding{
		{"missing-label", chain, "t,alarm\n1,\n2,on", tables.Table{"h", "a", "a"}, math.Log(0.51 * 0.7 * 0.5)},
		{"soft-label", chain, "t,alarm=on,alarm=off\n1,0.6,0.4", tables.Table{"h", "a"}, math.Log(0.51 * (0.5*0.6 + 0.5*0.4))},
		{"label-parent-above-nothing", driven, "t,s,alarm\n1,,", tables.Table{"h", "b"}, math.Log(0.4*0.1 + 0.35*0.8 + 0.25*0.9)},
		{"label-parent-above-evidence", driven, "t,s,alarm\n1,,on", tables.Table{"h", "a"}, math.Log(0.4 * 0.9 * 0.9)},
	}
}

func continuousDecodings() []decoding {
	y := dbnkit.Scalar("y").Observe().Follows(gaussian(normal(0, 1, 1), "x"))
	x := dbnkit.Scalar("x").Starts(gaussian(normal(0.4, 0.5))).Follows(gaussian(normal(1, 0.5, 0.5), "x[t-1]"))
	driven := []dbnkit.Part{y,
		dbnkit.Scalar("w").Observe().Follows(gaussian(normal(1, 2))),
		x.Starts(gaussian(normal(0, 0.5, 1), "w")).Follows(gaussian(normal(0, 0.5, 0.5, 1), "x[t-1]", "w"))}
	s := dbnkit.Discrete("s", "calm", "wild").Observe().Follows(dbnkit.Table([][]float64{{0.55, 0.45}}))
	switchedState := []dbnkit.Part{s, y, x.Follows(dbnkit.Gaussian([]dbnkit.Normal{normal(1, 0.5, 0.5), normal(1, 0.8, 0.5)}, "s", "x[t-1]"))}
	switchedReading := []dbnkit.Part{s, x, y.Follows(dbnkit.Gaussian([]dbnkit.Normal{normal(0, 1, 1), normal(0, 3, 1)}, "s", "x"))}

	// In each of these models, y = 1 in the first row moves x from 0.4 to 0.6, and x is next expected at 1.3.
	path := tables.Table{"x", "0.6", "1.3"}
	firstRow := logNormal(0.6, 0.4, 0.5) + logNormal(1, 0.6, 1)
	peak := func(variance float64) float64 { return logNormal(0, 0, variance) }
	calm := math.Log(0.55)
	mixturePeak := math.Log(0.55*math.Exp(peak(0.5)) + 0.45*math.Exp(peak(0.8)))
	return []decoding{
		{"missing-number", []dbnkit.Part{x, y}, "t,y\n1,1\n2,", path, firstRow + peak(0.5)},
		{"number-parent-above-nothing", driven, "t,w,y\n1,0.4,1\n2,,", path, logNormal(0.4, 1, 2) + firstRow + peak(0.5+2)},
		{"number-parent-above-evidence", driven, "t,w,y\n1,0.4,1\n2,,1.3", path, logNormal(0.4, 1, 2) + firstRow + peak(2) + peak(0.5) + peak(1)},
		{"switch-of-reading-above-nothing", switchedReading, "t,s,y\n1,calm,1\n2,,", path, calm + firstRow + peak(0.5)},
		{"switch-of-state-above-nothing", switchedState, "t,s,y\n1,calm,1\n2,,", path, calm + firstRow + mixturePeak},
		{"switch-of-state-above-evidence", switchedState, "t,s,y\n1,calm,1\n2,,1.3", path, calm + firstRow + calm + peak(0.5) + peak(1)},
	}
}

func TestDecodeMaximisesTheSameUnknowns(t *testing.T) {
	for _, d := range append(discreteDecodings(), continuousDecodings()...) {
		s := specimen{d.name, must(dbnkit.NewModel(d.nodes...)), parse(d.data)}
		// The mode of a mixture has no closed form, so an engine may decline that case.
		if len(s.serving("Decode")) == 0 && d.name != "switch-of-state-above-nothing" {
			t.Errorf("no engine decodes %s", d.name)
		}
		eachTrial(t, []specimen{s}, []string{"Decode"}, func(c trial) error {
			c.particles = 1000
			got := c.result("Decode")
			// Maximising the wrong unknowns moves logprob by 0.1 or more.
			tolerance := 0.02
			if c.engine.exact {
				tolerance = rounding
			}
			logprob := got.Col("logprob").Float()[0]
			if !(math.Abs(logprob-d.logprob) <= tolerance) {
				return fmt.Errorf("logprob is %v, want %v", logprob, d.logprob)
			}
			return tables.Match(tables.Of(got), d.path, 5*tolerance)
		})
	}
}

func TestNoEngineDecodesABetterPathThanAnExactOne(t *testing.T) {
	eachTrial(t, zoo, []string{"Decode"}, func(c trial) error {
		reference := newTrial(c.specimen, c.serving("Decode")[0], "Decode")
		if !reference.engine.exact {
			return nil
		}
		best := reference.result("Decode")
		if c.engine.exact {
			return match(c.result("Decode"), best, rounding)
		}
		for row, logprob := range c.result("Decode").Col("logprob").Float() {
			most := best.Col("logprob").Elem(row).Float()
			if !(logprob <= most+rounding) {
				return fmt.Errorf("row %d: logprob is %v, and the maximum is %v", row+1, logprob, most)
			}
		}
		return nil
	})
}

// The driver sums out many sequences at once, among others that have nothing to sum out.
func TestDecodeSumsOutEachSequenceAsIfAlone(t *testing.T) {
	s := dbnkit.Discrete("s", "calm", "wild").Observe().Follows(dbnkit.Table([][]float64{{0.55, 0.45}}))
	w := dbnkit.Scalar("w").Observe().Follows(gaussian(normal(1, 2)))
	x := dbnkit.Scalar("x").Starts(gaussian(normal(0, 0.5, 1), "w")).Follows(gaussian(normal(0, 0.5, 0.5, 1), "x[t-1]", "w"))
	h := dbnkit.Discrete("h", "a", "b").Follows(dbnkit.Table([][]float64{{0.6, 0.4}, {0.1, 0.9}}, "s"))
	y := dbnkit.Scalar("y").Observe().Follows(dbnkit.Gaussian([]dbnkit.Normal{normal(0, 1, 1), normal(1, 3, 1)}, "h", "x"))
	m := must(dbnkit.NewModel(s, w, x, h, y))
	const header = "sequence,t,s,w,y\n"
	sequences := []string{
		"a,1,calm,0.4,1\na,2,,,\n",
		"b,1,wild,0.1,2\n",
		"c,1,calm,1.4,0\nc,2,wild,,\n",
		"d,1,wild,0.2,3\nd,2,calm,2,1\nd,3,,1,\n",
		"e,1,calm,0.9,1\ne,2,calm,,\ne,3,calm,,\n",
	}
	together := must(dbnkit.Decode(m, parse(header+strings.Join(sequences, ""))))
	var alone dataframe.DataFrame
	for i, rows := range sequences {
		own := must(dbnkit.Decode(m, parse(header+rows)))
		if i > 0 {
			own = alone.RBind(own)
		}
		alone = own
	}
	if err := match(together, alone, rounding); err != nil {
		t.Error(err)
	}
}

// The path is then the evidence, so a message on the data alone would mislead.
func TestAFailureToSumOutSaysSo(t *testing.T) {
	m := must(dbnkit.NewModel(
		dbnkit.Scalar("w").Observe().Follows(gaussian(normal(1, 2))),
		dbnkit.Scalar("x").Follows(dbnkit.Formula("normal", dbnkit.Args{"mean": "w + 0.2*sin(w)", "sd": "1e-6"}))))
	_, err := dbnkit.Decode(m, parse("t,w\n1,1\n2,"), dbnkit.Engine("particle"))
	if err == nil || !strings.Contains(err.Error(), "row 2: summing out") {
		t.Errorf("got %v, want the row and the cause", err)
	}
}
