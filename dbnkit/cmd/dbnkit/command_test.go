package main

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/dbnkit/dbn/dbnkit"
)

func TestUmbrellaWorld(t *testing.T) {
	d := newDesk(t)
	rain := parse(d.run("filter umbrella.json days.csv")).Col("rain=yes").Float()
	// By hand: 0.45 against 0.1, then 6.9·0.9 against 4.1·0.2.
	if math.Abs(rain[0]-9.0/11) > 1e-15 || math.Abs(rain[1]-6.21/7.03) > 1e-15 {
		t.Errorf("got %v", rain)
	}
}

func TestCommandsPrintWhatTheLibraryReturns(t *testing.T) {
	d := newDesk(t)
	d.run("simulate level.json --steps 40 --nodes flow --seed 3 -o river.csv")
	u, days := d.model("umbrella.json"), parse(d.read("days.csv"))
	l, river := d.model("level.json"), parse(d.read("river.csv"))
	d.write("odd.csv", "when,carried\n1,Y\n2,yes\n5,no\n")
	d.write("seeded.csv", "umbrella,seeded\nyes,\nno,yes\n")
	fitted, err := dbnkit.Fit(u, days, dbnkit.MaxIter(3), dbnkit.Tol(0), dbnkit.Pseudocount(1))
	for line, want := range map[string]string{
		"simulate umbrella.json --steps 3 --sequences 2 --seed 5": d.csv(dbnkit.Simulate(u, 3, dbnkit.Sequences(2), dbnkit.Seed(5))),
		"filter --nodes rain,umbrella umbrella.json days.csv":     d.csv(dbnkit.Filter(u, days, dbnkit.Nodes("rain", "umbrella"))),
		"smooth umbrella.json days.csv --lag 1 --keep umbrella":   d.csv(dbnkit.Smooth(u, days, dbnkit.Lag(1), dbnkit.Keep("umbrella"))),
		"decode umbrella.json days.csv":                           d.csv(dbnkit.Decode(u, days)),
		"score umbrella.json days.csv --engine interface":         d.csv(dbnkit.Score(u, days, dbnkit.Engine("interface"))),
		"paths umbrella.json days.csv --draws 3 --seed 2":         d.csv(dbnkit.SamplePaths(u, days, 3, dbnkit.Seed(2))),
		"joint umbrella.json days.csv":                            d.csv(dbnkit.JointPosterior(u, days)),
		"forward-backward umbrella.json days.csv":                 d.csv(dbnkit.ForwardBackward(u, days)),
		"stationary umbrella.json --entropy --moments":            d.csv(dbnkit.Stationary(u, dbnkit.Entropy(), dbnkit.Moments())),
		"smooth umbrella.json days.csv --joint rain[t-1],rain":    d.csv(dbnkit.Smooth(u, days, dbnkit.Joint("rain[t-1]", "rain"))),
		"score umbrella.json seeded.csv --do rain=seeded":         d.csv(dbnkit.Score(u, parse(d.read("seeded.csv")), dbnkit.Do("rain", "seeded"))),
		"anomalies level.json river.csv":                          d.csv(dbnkit.Anomalies(l, river)),
		"impute level.json river.csv":                             d.csv(dbnkit.Impute(l, river)),
		"innovations level.json river.csv":                        d.csv(dbnkit.Innovations(l, river)),
		"whiteness level.json river.csv --lags 3":                 d.csv(dbnkit.Whiteness(l, river, 3)),
		"backtest level.json river.csv --steps 2 --start 30":      d.csv(dbnkit.Backtest(l, river, 2, dbnkit.Start(30))),
		"params umbrella.json --node rain":                        d.csv(u.Table("rain")),
		"params level.json":                                       d.csv(l.Params(), nil),
		"arcs river.csv --resamples 5":                            d.csv(dbnkit.ArcConfidence(river, 5)),
		"bin river.csv --column flow --edges 900 --states lo,hi":  d.csv(dbnkit.Bin(river, "flow", "flow", []float64{900}, "lo", "hi")),

		"fuzzify river.csv --column flow --node f --set lo=700,200 --set hi=800,900,Inf,Inf": d.csv(
			dbnkit.Fuzzify(river, "flow", "f", dbnkit.Bell("lo", 700, 200), dbnkit.Trapezoid("hi", 800, 900, math.Inf(1), math.Inf(1)))),
		"predict level.json river.csv --steps 2 --quantiles 0.1,0.9 --expression high=level>=900 --covariances": d.csv(
			dbnkit.Predict(l, river, 2, dbnkit.Quantiles(0.1, 0.9), dbnkit.Expression("high", "level>=900"), dbnkit.Covariances())),
		"filter level.json river.csv --engine particle --particles 300 --resampling residual --resample-below 0.9 --seed 4": d.csv(
			dbnkit.Filter(l, river, dbnkit.Engine("particle"), dbnkit.Particles(300), dbnkit.Resampling("residual"), dbnkit.ResampleBelow(0.9), dbnkit.Seed(4))),
		"smooth umbrella.json odd.csv --time when --gaps fill --column umbrella=carried --alias umbrella:Y=yes": d.csv(
			dbnkit.Smooth(u, parse("when,umbrella\n1,yes\n2,yes\n5,no\n"), dbnkit.Time("when"), dbnkit.Gaps("fill"))),
		"fit umbrella.json days.csv -o fitted.json --max-iter 3 --tol 0 --pseudocount 1": d.csv(fitted.Trace, err),
		"compare days.csv umbrella.json --folds 0": d.csv(
			dbnkit.Compare([]dbnkit.Candidate{{Name: "umbrella", Model: u}}, days, dbnkit.Folds(0))),
	} {
		d.same(line, d.run(line), want)
	}
	d.same("the saved model", d.run("params fitted.json"), d.csv(fitted.Model.Params(), nil))
	d.says(d.run("explain umbrella.json days.csv --for paths"), "chain (exact")
	d.says(d.run("explain level.json river.csv --all"), "kalman,true,true")
}

func TestFutureInputs(t *testing.T) {
	d := newDesk(t)
	d.write("m.json", `{"format": "dbnkit/1", "inputs": ["u"], "nodes": [{"name": "y", "observed": true,
		"cpd": {"kind": "gaussian", "parents": ["u"], "cases": [{"mean": [0], "weights": [[2]], "var": [1]}]}}]}`)
	d.write("past.csv", "a,b\n\nu;y\n1;2\n")
	d.same("predict", d.pipe("u\n1,5\n", "predict m.json past.csv --steps 1 --header-line 3 --future -"), "t,horizon,y.mean,y.sd\n2,1,3,1\n")
	d.refuses("predict m.json past.csv --steps 1 --header-line 3 --future lost.csv", "--future", "lost.csv")
}

func TestModelsOfEachKindCanBeCheckedAndFitted(t *testing.T) {
	d := newDesk(t)
	d.run("simulate level.json --steps 60 --nodes flow -o river.csv")
	for _, kind := range []string{
		"gaussian-hmm --columns flow --hidden regime,dry,wet --covariance tied", "gmm-hmm --columns flow --left-to-right", "local-level --column flow",
		"local-trend --column flow", "seasonal --column flow --period 4", "constant-velocity --columns flow", "var --columns flow --order 2",
	} {
		d.run("model " + kind + " -o m.json")
		d.says(d.run("check m.json river.csv"), "the model is sound", "sequences: 1; steps: 60")
		d.says(d.run("fit m.json river.csv -o m.json --max-iter 2 --show params"), "parameter,value")
	}
	d.says(d.pipe(d.run("model hmm --columns umbrella --states 3"), "check - days.csv"), "3 states", "steps: 5")
}

func TestManyFilesAndShardsEqualOneFit(t *testing.T) {
	d := newDesk(t)
	d.write("more.csv", "umbrella\nno\nno\nyes\n")
	d.write("both.csv", "sequence,umbrella\n1,yes\n1,yes\n1,no\n1,yes\n1,yes\n2,no\n2,no\n2,yes\n")
	d.run("fit umbrella.json both.csv -o one.json --max-iter 1")
	d.run("fit umbrella.json days.csv more.csv -o many.json --max-iter 1")
	d.run("expect umbrella.json days.csv -o a.stats")
	d.run("expect umbrella.json more.csv -o b.stats")
	d.says(d.run("maximize umbrella.json a.stats b.stats -o merged.json"), "steps,loglik\n8,")
	want := d.model("one.json").Params().Col("value").Float()
	for _, name := range []string{"many.json", "merged.json"} {
		for i, got := range d.model(name).Params().Col("value").Float() {
			if math.Abs(got-want[i]) > 1e-12 {
				t.Errorf("%s: parameter %d is %v, want %v", name, i, got, want[i])
			}
		}
	}
	d.refuses("fit umbrella.json days.csv - -o many.json", "ordinary file")
}

func TestOnlineFit(t *testing.T) {
	d := newDesk(t)
	log := d.run("simulate pump.json --steps 500 --nodes alarm,heat")
	learner, err := dbnkit.NewLearner(d.model("pump.json"), dbnkit.BatchRows(100))
	dbnkit.Check(err)
	d.same("the trace", d.pipe(log, "fit pump.json - --online --batch-rows 100 -o m.json"), d.csv(learner.Push(parse(log))))
	m, err := learner.Model()
	d.same("the model", d.run("params m.json"), d.csv(m.Params(), err))
}

func TestPosterior(t *testing.T) {
	d := newDesk(t)
	d.write("m.json", `{"format": "dbnkit/1", "params": {"mu": {"value": 0, "min": -20, "max": 20}},
		"nodes": [{"name": "y", "observed": true, "cpd": {"kind": "formula", "dist": "normal", "args": {"mean": "mu", "sd": "1"}}}]}`)
	summary := parse(d.pipe("y\n2\n3\n3\n4\n", "posterior m.json - --chains 2 --draws 2000 --save-draws draws.csv --save-model mean.json"))
	// Under a flat prior the posterior is N(3, 1/4).
	if mean, sd := summary.Col("mean").Sum(), summary.Col("sd").Sum(); math.Abs(mean-3) > 0.1 || math.Abs(sd-0.5) > 0.1 || parse(d.read("draws.csv")).Nrow() != 4000 {
		t.Errorf("got %v", summary)
	}
	d.says(d.run("params mean.json"), "mu")
	for _, picture := range []string{"chains", "densities", "pairs"} {
		d.run("plot " + picture + " draws.csv -o draws.svg")
		d.says(d.read("draws.svg"), ">mu<")
	}
	d.run("posterior umbrella.json days.csv --draws 50 --save-states states.csv")
	d.says(d.read("states.csv"), "rain=yes")
	d.says(d.run("model volatility --column r"), "phi")
}

func TestStructureThenFit(t *testing.T) {
	d := newDesk(t)
	d.run("simulate umbrella.json --steps 2000 -o both.csv")
	d.says(d.run("structure both.csv -o found.json --forbid umbrella,rain"), "rain,rain,1", "rain,umbrella,0")
	d.run("fit found.json both.csv -o found.json")
	if stay := parse(d.run("params found.json --node rain")).Col("rain=yes").Max(); math.Abs(stay-0.7) > 0.05 {
		t.Errorf("rain stays with probability %v", stay)
	}
}

func TestClassifier(t *testing.T) {
	d := newDesk(t)
	d.write("train.csv", "sequence,town,umbrella\n1,wet,yes\n1,wet,yes\n1,wet,no\n2,dry,no\n2,dry,no\n2,dry,no\n")
	d.run("fit-classifier umbrella.json train.csv --class town -o towns.json")
	d.run("classify towns.json train.csv -o cases.csv")
	d.says(d.run("evaluate cases.csv --class town"), "cases,accuracy", "\n2,1,")
	d.says(d.run("evaluate cases.csv --class town --show confusion"), "predicted=wet")
	d.run("plot confusion cases.csv --class town -o confusion.svg")
}

func TestConvert(t *testing.T) {
	d := newDesk(t)
	d.run("convert umbrella.json -o umbrella.bif")
	d.same("through BIF", d.run("smooth umbrella.bif days.csv --observed umbrella"), d.run("smooth umbrella.json days.csv"))
	d.says(d.run("convert umbrella.bif --to dot"), "digraph")
	d.refuses("convert level.json -o level.bif", "level")
}

func TestPlots(t *testing.T) {
	d := newDesk(t)
	d.run("simulate level.json --steps 30 -o river.csv")
	for _, line := range []string{"filter umbrella.json days.csv -o f.csv", "smooth umbrella.json days.csv -o s.csv", "decode umbrella.json days.csv -o d.csv",
		"smooth level.json river.csv --ignore level --nodes level,flow -o l.csv", "predict level.json river.csv --ignore level --steps 5 -o p.csv",
		"innovations level.json river.csv --ignore level -o i.csv", "arcs river.csv --resamples 3 -o a.csv"} {
		d.run(line)
	}
	d.write("trace.csv", d.run("fit umbrella.json days.csv -o fitted.json --max-iter 3"))
	for _, line := range []string{
		"probabilities s.csv --data days.csv --observations umbrella", "heat-map s.csv", "filter-vs-smooth f.csv s.csv", "path d.csv days.csv",
		"lines river.csv --log-y", "trace trace.csv", "trace trace.csv trace.csv", "arcs a.csv", "graph pump.json", "table umbrella.json --node rain",
		"trajectory l.csv --data river.csv --readings flow --truth level --levels 0.5", "forecast river.csv p.csv", "residuals i.csv", "track river.csv --x level --y flow",
	} {
		d.says(d.run("plot "+line+" --title Heading -o -"), "<svg", "Heading")
	}
	d.says(d.pipe("t,y\n01/02/2024,1\n01/03/2024,2\n01/04/2024,1\n", "plot lines - --dates day-first -o -"), "Mar")
	d.run("plot graph umbrella.json -o g.png --width 2 --height 1")
	d.says(d.read("g.png"), "PNG", "\x00\x00\x01\x90\x00\x00\x00\xc8") // 400 by 200
	d.refuses("plot graph umbrella.json -o g.png --width 1e6", "inches")
	d.refuses("plot graph umbrella.json -o g.doc", "png")
}

func TestHostileLabelsStayText(t *testing.T) {
	d := newDesk(t)
	const hostile = `</text><script>alert(\"x\")</script>\u0001&`
	d.write("m.json", strings.NewReplacer(`"yes"`, `"=cmd|`+hostile+`"`, "rain", hostile).Replace(d.read("umbrella.json")))
	d.run("simulate m.json --steps 20 --nodes umbrella -o obs.csv")
	d.says(d.read("obs.csv"), `,"'=cmd|`)
	d.run("smooth m.json obs.csv -o s.csv")
	d.run("decode m.json obs.csv -o d.csv")
	for _, line := range []string{"graph m.json", "table m.json --node umbrella", "probabilities s.csv", "heat-map s.csv", "path d.csv obs.csv"} {
		for svg := xml.NewDecoder(strings.NewReader(d.run("plot " + line + " -o -"))); ; {
			token, err := svg.Token()
			if errors.Is(err, io.EOF) {
				break
			} else if element, _ := token.(xml.StartElement); err != nil || element.Name.Local == "script" {
				t.Fatalf("plot %s: %v, %v", line, token, err)
			}
		}
	}
}

func TestRefusalsPrintNothingAndKeepTheOldFile(t *testing.T) {
	d := newDesk(t)
	d.write("bad.csv", "umbrella\nyes\nperhaps\n")
	d.write("old", "kept")
	for line, words := range map[string][]string{
		"smooth umbrella.json bad.csv":                    {"row 2", "perhaps"},
		"smooth umbrella.json bad.csv -o old":             {"row 2"},
		"check umbrella.json bad.csv":                     {"row 2"},
		"fit umbrella.json bad.csv -o old":                {"row 2"},
		"filter umbrella.json bad.csv --stream -o old":    {"row 2"},
		"smooth umbrella.json":                            {"usage: dbnkit smooth MODEL DATA"},
		"smooth days.csv umbrella.json":                   {"days.csv", "JSON"},
		"smooth umbrella.json lost.csv":                   {"lost.csv"},
		"score umbrella.json -":                           {"standard input", "empty"},
		"smooth - -":                                      {"only one"},
		"smooth umbrella.json days.csv --steps 3":         {"--steps", "dbnkit smooth --help"},
		"smooth umbrella.json days.csv --gaps fil":        {"--gaps:", `"fill"`},
		"smooth umbrella.json days.csv --column umbrella": {"--column", "node=column"},
		"smooth umbrella.json days.csv -o days.csv":       {"would replace"},
		"fit umbrella.json days.csv -o lost/m.json":       {"lost/m.json"},
		"fit umbrella.json days.csv -o trace.csv":         {".json"},
		"fit umbrella.json days.csv":                      {"output"},
		"predict umbrella.json days.csv":                  {"steps"},
		"plot pie days.csv":                               {"pie"},
		"filter umbrella.json days.csv --save-every 1s":   {"--save"},
	} {
		d.refuses(line, words...)
	}
	d.same("the old file", d.read("old"), "kept")
}

func TestCancellingEndsAWaitAndKeepsTheOldFile(t *testing.T) {
	d := newDesk(t)
	d.write("old", "kept")
	for _, line := range []string{"smooth umbrella.json -", "score umbrella.json -", "fit umbrella.json -", "filter umbrella.json --stream"} {
		ctx, cancel := context.WithCancel(t.Context())
		in, feed := io.Pipe()
		go func() {
			fmt.Fprint(feed, "umbrella\nyes\n")
			cancel()
		}()
		if err := execute(ctx, in, io.Discard, line+" -o old"); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", line, err)
		}
		feed.Close()
	}
	if files, _ := os.ReadDir("."); d.read("old") != "kept" || strings.HasPrefix(files[0].Name(), ".") {
		t.Errorf("the old file has %q, among %v", d.read("old"), files)
	}
}

// TestExamplesInTheHelpParse catches an example that outlives a flag.
func TestExamplesInTheHelpParse(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		for example := range strings.Lines(cmd.Example) {
			words := strings.Fields(example[:strings.IndexAny(example+"|", "|<&")])
			found, rest, err := newRootCommand().Find(words[1:])
			if err == nil {
				err = found.ParseFlags(rest)
			}
			if err == nil {
				err = errors.Join(found.ValidateArgs(found.Flags().Args()), found.ValidateRequiredFlags())
			}
			if err != nil {
				t.Errorf("%s: %v", example, err)
			}
		}
		for _, child := range cmd.Commands() {
			visit(child)
		}
	}
	visit(newRootCommand())
}
