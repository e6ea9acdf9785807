package released

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit"
	"github.com/dbnkit/dbn/dbnkit/internal/testing/tables"
)

var shortFit = []dbnkit.Option{dbnkit.MaxIter(2), dbnkit.Restarts(1)}

func TestFittedModelsKeepTheirResults(t *testing.T) {
	for _, name := range []string{"hmm", "autoregressive", "coupled", "linear", "diffuse", "nonlinear"} {
		m, obs := load(name)
		save := func(path string) {
			dbnkit.Check(must(dbnkit.Fit(m, obs, shortFit...)).Model.Save(path))
		}
		ask := func(_ *testing.T, path string) answers {
			fitted := must(dbnkit.LoadModel(path))
			return answers{"Score": table(dbnkit.Score(fitted, obs)), "Smooth": table(dbnkit.Smooth(fitted, obs))}
		}
		savedFile{name + ".model", save, ask}.check(t)
	}
}

func TestSavedClassifiersClassifyAlike(t *testing.T) {
	chain, sequences := load("hmm")
	var sites []string
	for _, id := range sequences.Col("sequence").Records() {
		sites = append(sites, map[string]string{"a": "north", "b": "south", "c": "south", "d": "south"}[id])
	}
	sequences = sequences.Mutate(series.New(sites, series.String, "site"))
	checkClassifier(t, "sequences.classifier", chain, sequences)

	naiveBayes := must(dbnkit.NewModel(
		dbnkit.Discrete("alarm", "on", "off").Observe().Follows(dbnkit.Table(nil)),
		dbnkit.Scalar("y").Observe().Follows(dbnkit.Gaussian(nil))))
	checkClassifier(t, "rows.classifier", naiveBayes, sequences.Select([]string{"alarm", "y", "site"}))
}

func checkClassifier(t *testing.T, name string, m *dbnkit.Model, obs dataframe.DataFrame) {
	save := func(path string) {
		dbnkit.Check(must(dbnkit.FitClassifier(m, obs, "site", shortFit...)).Save(path))
	}
	ask := func(_ *testing.T, path string) answers {
		return answers{"Classify": table(must(dbnkit.LoadClassifier(path)).Classify(obs))}
	}
	savedFile{name, save, ask}.check(t)
}

func TestSavedStatisticsMergeAndMaximizeAlike(t *testing.T) {
	released := dbnkit.Pseudocount(0.001) // that release's default, whatever the model's size
	for _, name := range []string{"hmm", "soft", "autoregressive", "coupled", "linear", "diffuse", "choices"} {
		m, obs := load(name)
		save := func(path string) {
			text := must(json.Marshal(must(dbnkit.Expect(m, obs))))
			dbnkit.Check(os.WriteFile(path, text, 0o644))
		}
		ask := func(_ *testing.T, path string) answers {
			saved := new(dbnkit.Statistics)
			dbnkit.Check(json.Unmarshal(must(os.ReadFile(path)), saved))
			merged := must(saved.Merge(must(dbnkit.Expect(m, tables.Rows(obs, 0, 9)))))
			return answers{
				"totals":                         {"rows,loglik", fmt.Sprintf("%d,%v", saved.Rows(), saved.Loglik())},
				"Score after Maximize":           table(dbnkit.Score(must(dbnkit.Maximize(m, saved, released)), obs)),
				"Score after Merge and Maximize": table(dbnkit.Score(must(dbnkit.Maximize(m, merged, released)), obs)),
			}
		}
		savedFile{name + ".statistics", save, ask}.check(t)
	}
}
