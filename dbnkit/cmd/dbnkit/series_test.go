package main

import "testing"

func TestSeriesModelsFitToEachSequence(t *testing.T) {
	t.Chdir(t.TempDir())
	d := desk{t}
	d.run("model arima --column y --order 1,1,0 --seasonal 0,0,1,4 -o start.json")
	d.run("simulate start.json --steps 40 --sequences 3 --nodes y -o shops.csv")
	d.says(d.run("fit start.json shops.csv --each -o fits.json"), "sequence,loglik,stop,ar1,ar1.se", "sma1")
	if rows := d.records(d.run("predict fits.json shops.csv --steps 2")); len(rows) != 1+3*2 {
		t.Errorf("the forecasts are %v", rows)
	}
	d.says(d.run("convert fits.json --of 2"), `"dbnkit/1"`, `"seasonal_ma"`)
	d.says(d.run("model seasonal --column y --period 12 --harmonics 2 --regressors law --readings poisson"), "beta_law", "season_cos2", "poisson")
	if _, err := d.try("", "model arima --column y --order 1,1"); err == nil {
		t.Error("an order of two numbers passed")
	}
}
