package main

import (
	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit"
)

type (
	frame    = dataframe.DataFrame
	verb     = func(*dbnkit.Model, frame, ...dbnkit.Option) (frame, error)
	counting = func(*dbnkit.Model, frame, int, ...dbnkit.Option) (frame, error)
)

func plainly(v verb, options ...dbnkit.Option) func(*dbnkit.Model, frame, dbnkit.Option) (frame, error) {
	return func(m *dbnkit.Model, obs frame, engine dbnkit.Option) (frame, error) {
		return v(m, obs, append([]dbnkit.Option{engine}, options...)...)
	}
}

func withCount(v counting, n int) func(*dbnkit.Model, frame, dbnkit.Option) (frame, error) {
	return func(m *dbnkit.Model, obs frame, engine dbnkit.Option) (frame, error) { return v(m, obs, n, engine) }
}

var errands = []errand{
	{"Filter", 1, "filter", plainly(dbnkit.Filter)},
	{"Smooth", 1, "smooth", plainly(dbnkit.Smooth)},
	{"Decode", 1, "decode", plainly(dbnkit.Decode)},
	{"Score", 1, "score", plainly(dbnkit.Score)},
	{"Predict", 1, "predict --steps 10", withCount(dbnkit.Predict, 10)},
	{"Quantiles", 5, "", plainly(dbnkit.Filter, dbnkit.Nodes("y"), dbnkit.Quantiles(0.05, 0.95))},
	{"Lag-5", 5, "", plainly(dbnkit.Smooth, dbnkit.Lag(5))},
	{"Backtest-5", 5, "", withCount(dbnkit.Backtest, 5)},
	{"SamplePaths-5", 5, "", withCount(dbnkit.SamplePaths, 5)},
	{"Anomalies", 1, "", plainly(dbnkit.Anomalies)},
	{"Impute", 1, "", plainly(dbnkit.Impute)},
	{"Fit-3", 5, "fit --max-iter 3 --tol 0 -o FITTED", func(m *dbnkit.Model, obs frame, engine dbnkit.Option) (frame, error) {
		fit, err := dbnkit.Fit(m, obs, engine, dbnkit.MaxIter(3), dbnkit.Tol(0))
		return fit.Trace, err
	}},
	{"Push", 1, "filter --stream", func(m *dbnkit.Model, obs frame, engine dbnkit.Option) (frame, error) {
		stream, err := dbnkit.NewStream(m, engine)
		if err != nil {
			return frame{}, err
		}
		return stream.Push(obs)
	}},
	{"Simulate", 1, "", func(m *dbnkit.Model, obs frame, _ dbnkit.Option) (frame, error) {
		return dbnkit.Simulate(m, obs.Nrow())
	}},
}
