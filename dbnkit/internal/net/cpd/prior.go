package cpd

import (
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/dbnkit/dbn/dbnkit/internal/net/law"
	"github.com/dbnkit/dbn/dbnkit/internal/num/formula"
	"github.com/dbnkit/dbn/dbnkit/model"
)

// SettlePrior validates the prior of a named number, and narrows the number's bounds to its support.
func SettlePrior(p model.Param) (model.Param, error) {
	if p.Prior.Kind == "" {
		p.Prior.Kind = model.KindFormula
	}
	l, args, err := priorOf(p)
	if err != nil {
		return p, fmt.Errorf("prior: %w", err)
	}
	least, most := math.Inf(-1), math.Inf(1)
	switch l.Support {
	case law.Counts, law.Point:
		return p, fmt.Errorf("a prior needs a density, and a %s distribution has none", l.Name)
	case law.Positive:
		least = 0
	case law.Interval:
		least, most = args[0], args[1]
	case law.Circle:
		least, most = args[0]-math.Pi, args[0]+math.Pi
	case law.UnitInterval:
		if p.Min == nil || p.Max == nil {
			least, most = 0, 1
		}
	}
	if !math.IsInf(least, 0) && (p.Min == nil || *p.Min < least) {
		p = p.Above(least)
	}
	if !math.IsInf(most, 0) && (p.Max == nil || *p.Max > most) {
		p = p.Below(most)
	}
	if !(LogPriorOf(p) > math.Inf(-1)) || p.Min != nil && p.Value < *p.Min || p.Max != nil && p.Value > *p.Max {
		return p, fmt.Errorf("its value, %v, is impossible under its prior", p.Value)
	}
	return p, nil
}

func priorOf(p model.Param) (*law.Law, []float64, error) {
	if p.Prior.Kind != model.KindFormula || p.Prior.Parents != nil {
		return nil, nil, errors.New("it must be a formula distribution without parents")
	}
	if err := allowOnly(*p.Prior, "Dist", "Args"); err != nil {
		return nil, nil, err
	}
	l, err := law.Find(p.Prior.Dist)
	if err != nil {
		return nil, nil, err
	}
	args, err := l.Arguments(p.Prior.Args, func(text string) (*formula.Expr, error) {
		f, err := formula.Parse(text)
		if err != nil {
			return nil, err
		}
		return f.Bind(func(m formula.Mention) (formula.Meaning, error) {
			return formula.Meaning{}, fmt.Errorf("it names %q, but a prior's arguments are constants", m.Name)
		})
	})
	if err != nil {
		return nil, nil, err
	}
	values := make([]float64, len(args))
	for i, e := range args {
		values[i], _ = e.Constant()
	}
	return l, values, l.Check(values)
}

// LogPriorOf returns the log density of a named number under its settled prior.
func LogPriorOf(p model.Param) float64 {
	logDensity, _ := CompilePrior(p)(p.Value)
	return logDensity
}

// CompilePrior returns LogPriorOf and its derivative as a function of the value, for any goroutine.
func CompilePrior(p model.Param) func(value float64) (logDensity, slope float64) {
	l, values, _ := priorOf(p)
	origin, stretch := 0.0, 1.0
	if l.Support == law.UnitInterval {
		origin, stretch = *p.Min, *p.Max-*p.Min
	}
	args := make([]*formula.Expr, len(values))
	for i, value := range values {
		args[i] = formula.Number(value)
	}
	logDensity := l.LogDensity(formula.Slot(0), args)
	program := formula.Compile(logDensity, logDensity.Derivative(0))
	machines := sync.Pool{New: func() any { return program.NewMachine() }}
	logStretch := math.Log(stretch)
	return func(value float64) (float64, float64) {
		var results [2]float64
		machine := machines.Get().(*formula.Machine)
		machine.At(results[:], []float64{(value - origin) / stretch})
		machines.Put(machine)
		return results[0] - logStretch, results[1] / stretch
	}
}
