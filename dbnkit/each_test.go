package dbnkit_test

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit"
)

// shops interleaves two simulated series with a third, "new", that has three rows.
func shops() dataframe.DataFrame {
	obs := seriesFile("simulated")
	var ids []string
	var weeks []int
	var sales, prices []float64
	for row := range 60 {
		for _, shop := range [][2]string{{"north", "integrated"}, {"new", "plain"}, {"south", "integrated_gaps"}} {
			if shop[0] == "new" && row > 2 {
				continue
			}
			at := row + len(shop[1])
			ids = append(ids, shop[0])
			weeks = append(weeks, row)
			sales = append(sales, obs.Col(shop[1]).Elem(at).Float())
			prices = append(prices, obs.Col("price").Elem(at).Float())
		}
	}
	return dataframe.New(series.New(ids, series.String, "sequence"), series.New(weeks, series.Int, "t"),
		series.New(sales, series.Float, "sales"), series.New(prices, series.Float, "price"))
}

func rowsOfShop(df dataframe.DataFrame, shop string) dataframe.DataFrame {
	return df.Filter(dataframe.F{Colname: "sequence", Comparator: series.Eq, Comparando: shop})
}

func TestAModelForEachSequenceEqualsSeparateFits(t *testing.T) {
	obs := shops()
	m := built(dbnkit.ARIMA("sales", 1, 1, 0, dbnkit.Regressors("price")))
	fits, err := dbnkit.FitEach(m, obs)
	dbnkit.Check(err)
	if failure := fits.Estimates.Col("error").Elem(1).String(); !strings.Contains(failure, "too short") {
		t.Errorf("the short series has the error %q", failure)
	}
	saved, err := fits.Model.MarshalJSON()
	dbnkit.Check(err)
	all := built(dbnkit.ParseModel(saved))
	future := dataframe.New(series.New([]string{"south", "north"}, series.String, "sequence"), series.New([]float64{4, 6}, series.Float, "price"))
	type verb func(*dbnkit.Model, dataframe.DataFrame, ...dbnkit.Option) (dataframe.DataFrame, error)
	verbs := map[string]verb{"Filter": dbnkit.Filter, "Smooth": dbnkit.Smooth, "Score": dbnkit.Score, "Impute": dbnkit.Impute, "Innovations": dbnkit.Innovations,
		"Predict": func(m *dbnkit.Model, obs dataframe.DataFrame, _ ...dbnkit.Option) (dataframe.DataFrame, error) {
			return dbnkit.Predict(m, obs, 1, dbnkit.Future(future))
		},
		"Backtest": func(m *dbnkit.Model, obs dataframe.DataFrame, _ ...dbnkit.Option) (dataframe.DataFrame, error) {
			return dbnkit.Backtest(m, obs, 2)
		}}
	for _, shop := range []string{"north", "south"} {
		alone, err := dbnkit.Fit(m, rowsOfShop(obs, shop))
		dbnkit.Check(err)
		value, se := estimateOf(alone, "beta_price")
		wantWithin(t, "the estimate", rowsOfShop(fits.Estimates, shop).Col("beta_price").Sum(), value, 0)
		wantWithin(t, "its se", rowsOfShop(fits.Estimates, shop).Col("beta_price.se").Sum(), se, 0)
		for name, run := range verbs {
			want := dbnkit.Must(run(alone.Model, rowsOfShop(obs, shop)))
			together := dbnkit.Must(run(all, obs))
			if got := rowsOfShop(together, shop).Drop("error"); !reflect.DeepEqual(got.Records(), want.Records()) {
				t.Errorf("%s of %s is %v, want %v", name, shop, got, want)
			}
			if failure := rowsOfShop(together, "new").Col("error").Elem(0).String(); !strings.Contains(failure, "too short") {
				t.Errorf("%s of the short series has the error %q", name, failure)
			}
		}
	}
	keys := []string{"sequence", "t"}
	if smoothed := dbnkit.Must(dbnkit.Smooth(all, obs)); !reflect.DeepEqual(smoothed.Select(keys).Records(), obs.Select(keys).Records()) {
		t.Error("the rows are not in the input's order")
	}
}

func TestAModelForEachSequenceNamesItsFaults(t *testing.T) {
	obs := shops()
	m := built(dbnkit.LocalLevel("sales", dbnkit.Variances{Level: 1, Noise: 1}))
	sales := obs.Col("sales").Float()
	sales[20] = math.Inf(1)
	fits, err := dbnkit.FitEach(m, obs.Mutate(series.New(sales, series.Float, "sales")))
	dbnkit.Check(err)
	if text := fmt.Sprint(fits.Estimates.Records()); !strings.Contains(text, "row 21") || !strings.Contains(text, "var(level)") || strings.Contains(text, "weight(") {
		t.Errorf("the estimates are %s", text)
	}
	stranger := rowsOfShop(obs, "new").Mutate(series.New([]string{"east", "east", "east"}, series.String, "sequence"))
	_, unknown := dbnkit.Score(fits.Model, stranger)
	_, single := dbnkit.Simulate(fits.Model, 3)
	_, ungrouped := dbnkit.FitEach(m, rowsOfShop(obs, "north").Drop("sequence"))
	_, allFail := dbnkit.FitEach(m, obs.Drop("sales"))
	for want, err := range map[string]error{`no model for sequence "east"`: unknown, "Model.Of": single, "needs a sequence column": ungrouped, "every sequence failed": allFail} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func ExampleFitEach() {
	obs := shops()
	m, err := dbnkit.LocalLevel("sales", dbnkit.Variances{Level: 1, Noise: 1})
	dbnkit.Check(err)
	fits, err := dbnkit.FitEach(m, obs)
	dbnkit.Check(err)
	next, err := dbnkit.Predict(fits.Model, obs, 4)
	dbnkit.Check(err)
	fmt.Println(fits.Estimates.Nrow(), next.Col("sequence").Elem(0))
	// Output: 3 north
}
