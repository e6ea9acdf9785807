package classify_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/dbnkit/dbn/dbnkit"
)

func TestCrossValidateEqualsAClassifierForEachFold(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	text := "kind,x\n"
	for row := range 27 {
		text += fmt.Sprintf("%s,%v\n", []string{"None", "None", "b"}[row%3], float64(row%3)+rng.NormFloat64())
	}
	obs := dbnkit.Must(dbnkit.ParseCSV(strings.NewReader(text)))
	m, _ := dbnkit.NewModel(dbnkit.Scalar("x").Observe().Follows(dbnkit.Gaussian(nil)))
	if _, err := dbnkit.CrossValidate(m, obs, "kind"); !strings.Contains(fmt.Sprint(err), `Literal("None")`) {
		t.Errorf("a class that may be missing gave %v", err)
	}
	literal := dbnkit.Literal("None")
	cases := dbnkit.Must(dbnkit.CrossValidate(m, obs, "kind", dbnkit.Folds(3), literal))
	for fold := 1.0; fold <= 3; fold++ {
		var kept, heldOut []int
		for row, its := range cases.Col("fold").Float() {
			if its == fold {
				heldOut = append(heldOut, row)
			} else {
				kept = append(kept, row)
			}
		}
		k, err := dbnkit.FitClassifier(m, obs.Subset(kept), "kind", literal)
		if err != nil || len(heldOut) != 9 || k.Classes[1].Prior != 1.0/3 {
			t.Fatalf("fold %v has %d cases, and gives %v, %v", fold, len(heldOut), k, err)
		}
		got := cases.Subset(heldOut).Col("kind=b").Float()
		for i, want := range dbnkit.Must(k.Classify(obs.Subset(heldOut))).Col("kind=b").Float() {
			if math.Abs(got[i]-want) > 1e-12 {
				t.Errorf("fold %v, case %d: got %v, want %v", fold, i, got[i], want)
			}
		}
	}
	if metrics, err := dbnkit.Evaluate(cases, "kind"); err != nil || metrics.Classes.Nrow() != 2 {
		t.Errorf("got %v, %v", metrics.Classes, err)
	}
}
