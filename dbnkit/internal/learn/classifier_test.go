package learn_test

import (
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit"
)

func naiveBayes(columns ...string) *dbnkit.Model {
	var parts []dbnkit.Part
	for _, name := range columns {
		parts = append(parts, dbnkit.Discrete(name).Observe().Follows(dbnkit.Table(nil)))
	}
	return build(parts...)
}

func TestNaiveBayesWithLaplaceSmoothing(t *testing.T) {
	train := csv("sky,wind,fault\nsun,low,None\nsun,high,None\nrain,low,None\nrain,high,leak\nsnow,high,leak\n")
	k := must(dbnkit.FitClassifier(naiveBayes("sky", "wind"), train, "fault", dbnkit.Pseudocount(1), dbnkit.Literal("None")))
	cases := must(k.Classify(csv("sky,wind,fault\nsnow,low,leak\nsun,,None\n")))
	for row, joint := range [][2]float64{{3. / 5 * 1 / 6 * 3 / 5, 2. / 5 * 2 / 5 * 1 / 4}, {3. / 5 * 3 / 6, 2. / 5 * 1 / 5}} {
		near(t, "P(None)", cases.Col("fault=None").Float()[row], joint[0]/(joint[0]+joint[1]), 1e-12)
	}
	near(t, "the accuracy", must(dbnkit.Evaluate(cases, "fault")).Accuracy, 0.5, 0)

	strict := must(dbnkit.FitClassifier(naiveBayes("sky", "wind"), train, "fault", dbnkit.Pseudocount(0), dbnkit.Literal("None")))
	if got := must(strict.Classify(csv("sky,wind\nsnow,high\nrain,high\nsun,low\n"))).Col("fault=leak").Float(); got[0] != 1 || got[2] != 0 {
		t.Errorf("P(leak) is %v", got)
	}
	_, err := strict.Classify(csv("sky,wind\nsun,low\nsnow,low\n"))
	refused(t, err, "row 2", "every class")
}

func TestAClassifierIsBayesRuleOverEachClassFit(t *testing.T) {
	var parts []dataframe.DataFrame
	for i, sequences := range []int{6, 4} {
		part := observed(twoRegimes(normal(0, 1), normal(2+float64(i), 1)), 20, dbnkit.Sequences(sequences), dbnkit.Seed(i))
		part = mapped(part, "sequence", func(_ int, id float64) float64 { return id + 10*float64(i) })
		parts = append(parts, part.Mutate(series.New(slices.Repeat([]string{"pq"[i : i+1]}, part.Nrow()), series.String, "class")))
	}
	all, blank := parts[0].RBind(parts[1]), must(dbnkit.GaussianHMM(2, []string{"y"}))
	k := must(dbnkit.FitClassifier(blank, all, "class"))
	cases := must(k.Classify(all))
	p, q := must(dbnkit.Score(fit(blank, parts[0]).Model, all)).Col("loglik").Float(), must(dbnkit.Score(fit(blank, parts[1]).Model, all)).Col("loglik").Float()
	for i, got := range cases.Col("class=p").Float() {
		near(t, "P(p)", got, 1/(1+4./6*math.Exp(q[i]-p[i])), 1e-9)
	}

	path := filepath.Join(t.TempDir(), "classifier.json")
	if err := k.Save(path); err != nil {
		t.Fatal(err)
	}
	if again := must(must(dbnkit.LoadClassifier(path)).Classify(all)); !reflect.DeepEqual(again.Maps(), cases.Maps()) {
		t.Errorf("after loading: %v", again)
	}
}

func TestBadClassesAreRefused(t *testing.T) {
	for text, words := range map[string][]string{
		"y,class\nu,p\nv,p\n":                     {"from 2"},
		"y,class\nu,p\nv,\nv,q\n":                 {"row 2", "missing"},
		"Sequence,y,class\n1,u,p\n1,v,q\n2,v,q\n": {"row 2", "changes"},
		"y,kind\nu,p\n":                           {`"class"`, "kind"},
	} {
		_, err := dbnkit.FitClassifier(naiveBayes("y"), csv(text), "class")
		refused(t, err, words...)
	}
	_, err := dbnkit.FitClassifier(naiveBayes("y", "class"), csv("y,class\nu,p\nv,q\n"), "class")
	refused(t, err, "holds the class")
	_, err = dbnkit.FitClassifier(must(dbnkit.HMM(2, []string{"y"})), csv("y,class\nu,p\nv,q\n"), "class")
	refused(t, err, "Sequence")
}

func TestMetricsByHand(t *testing.T) {
	m := must(dbnkit.Evaluate(csv(`truth,predicted,truth=a,truth=b,truth=c
a,a,0.7,0.2,0.1
a,a,0.5,0.3,0.2
a,b,0.3,0.6,0.1
b,b,0.1,0.8,0.1
b,a,0.5,0.4,0.1
c,b,0.2,0.5,0.3
,a,0.9,0.1,0
`), "truth"))
	for name, want := range map[string]numbers{
		"precision": {2. / 3, 1. / 3, math.NaN()}, "recall": {2. / 3, 1. / 2, 0}, "f1": {2. / 3, 2. / 5, 0}, "auc": {7.5 / 9, 6. / 8, 1},
	} {
		mean := 0.0
		for class, got := range m.Classes.Col(name).Float() {
			if !math.IsNaN(want[class]) || !math.IsNaN(got) {
				near(t, name, got, want[class], 1e-15)
				mean += want[class] / 3
			}
		}
		near(t, "the mean "+name, m.Summary.Col(name).Sum(), mean, 1e-15)
	}
	want := [][]string{{"truth", "predicted=a", "predicted=b", "predicted=c"}, {"a", "2", "1", "0"}, {"b", "1", "1", "0"}, {"c", "0", "1", "0"}}
	if near(t, "the accuracy", m.Accuracy, 0.5, 0); !reflect.DeepEqual(m.Confusion.Records(), want) {
		t.Error(m.Confusion)
	}
	_, err := dbnkit.Evaluate(csv("truth,predicted\na,a\nb,\n"), "truth")
	refused(t, err, "row 2", "missing")
}
