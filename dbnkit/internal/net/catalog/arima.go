package catalog

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dbnkit/dbn/dbnkit/internal/base/phrase"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/arma"
	"github.com/dbnkit/dbn/dbnkit/model"
)

// mostDifferences is far above real use, and keeps the differencing well conditioned.
const mostDifferences = 4

// Order is the order of an ARIMA model, or of its seasonal part.
type Order struct{ AR, Differences, MA int }

func (o Order) check(period int) error {
	switch {
	case min(o.AR, o.Differences, o.MA) < 0:
		return fmt.Errorf("the order %d,%d,%d is impossible: none of its numbers can be negative", o.AR, o.Differences, o.MA)
	case o.Differences > mostDifferences:
		return fmt.Errorf("the order %d,%d,%d has too many differences; the limit is %d", o.AR, o.Differences, o.MA, mostDifferences)
	case max(o.AR, o.Differences, o.MA) > network.MaxLag/period:
		return fmt.Errorf("the order %d,%d,%d reaches past the largest lag, %d", o.AR, o.Differences, o.MA, network.MaxLag)
	}
	return nil
}

// ARIMA is a regression with seasonal ARIMA errors (Box and Jenkins 1970). The differenced
// series is a stationary process, and the readings that the differences use up are flat.
func ARIMA(column string, order Order, s Series) ([]model.Part, error) {
	if err := s.checkARIMA(column, order); err != nil {
		return nil, err
	}
	b := newAssembly(column, s)
	state, width := b.process(order, s.Seasonal, s.Period, 1)
	differences := arma.Differences(order.Differences, s.Seasonal.Differences, s.Period)
	parents := []string{state}
	weights := firstOf(width)
	for i, weight := range differences {
		if weight != 0 {
			parents = append(parents, phrase.Lagged(column, i+1))
			weights = append(weights, number(weight))
		}
	}
	var mean []string
	if len(differences) == 0 {
		mean = append(mean, b.param(model.Param{Name: "mean"}))
	}
	for _, regressor := range s.Regressors {
		mean = append(mean, b.coefficient(regressor)+"*("+differenced(regressor, differences)+")")
	}
	terms := model.Terms{Weights: [][]model.Term{weights}, Var: []model.Term{"0"}}
	if mean != nil {
		terms.Mean = []model.Term{strings.Join(mean, " + ")}
	}
	reading := scalar(column).Observe().Follows(linear(terms, parents...))
	if len(differences) > 0 {
		reading = reading.Starts(model.CPD{Kind: model.KindFlat})
	}
	return append(b.parts, reading), nil
}

func (s Series) checkARIMA(column string, order Order) error {
	if err := order.check(1); err != nil {
		return err
	}
	if s.Seasonal != (Order{}) {
		if err := checkPeriod(s.Period); err != nil {
			return err
		}
		if err := s.Seasonal.check(s.Period); err != nil {
			return fmt.Errorf("with a period of %d, %w", s.Period, err)
		}
	}
	return s.checkRegressors(column)
}

// differenced is the formula of a column's differences.
func differenced(column string, differences []float64) string {
	text := quoted(column)
	for i, weight := range differences {
		switch lagged := phrase.Lagged(quoted(column), i+1); {
		case weight > 0:
			text += " - " + number(weight) + "*" + lagged
		case weight < 0:
			text += " + " + number(-weight) + "*" + lagged
		}
	}
	return text
}

// process adds the state of white noise that may become an ARMA process. It returns the node's name and width.
func (b *assembly) process(order, seasonal Order, period int, variance float64) (name string, width int) {
	coefficients := func(stem string, n int) (names []string) {
		for lag := 1; lag <= n; lag++ {
			names = append(names, b.param(model.Param{Name: stem + strconv.Itoa(lag)}))
		}
		return names
	}
	process := model.Process{
		AR: coefficients("ar", order.AR), SeasonalAR: coefficients("sar", seasonal.AR),
		MA: coefficients("ma", order.MA), SeasonalMA: coefficients("sma", seasonal.MA),
		Var: b.param(model.Param{Name: "sigma2", Value: variance}.Above(0)),
	}
	if seasonal.AR+seasonal.MA > 0 {
		process.Period = period
	}
	columns := []string{b.name("arma")}
	for i := 2; i <= process.Columns(); i++ {
		columns = append(columns, b.name("arma_"+strconv.Itoa(i)))
	}
	name = b.name("process")
	start := model.CPD{Kind: model.KindARMA, Dynamics: model.Dynamics{Process: &process}}
	step := start
	step.Parents = []string{name + "[t-1]"}
	b.add(vector(name, columns...).Starts(start).Follows(step))
	return name, len(columns)
}

// firstOf is the weights that pick the first of some columns.
func firstOf(width int) []model.Term {
	return append([]model.Term{"1"}, slices.Repeat([]model.Term{"0"}, width-1)...)
}
