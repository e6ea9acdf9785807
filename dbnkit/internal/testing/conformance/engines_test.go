package conformance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit"
	"github.com/dbnkit/dbn/dbnkit/internal/testing/tables"
)

const (
	rounding = 1e-8
	horizon  = 2
	draws    = 12
)

// verbs are the calls for which Explain says who serves them.
var verbs = []string{"Filter", "Smooth", "Decode", "Predict", "Score", "SamplePaths", "Fit"}

// engine is what Explain reveals of one.
type engine struct {
	name                               string
	exact, takesParticles, takesSweeps bool
}

var engines = listEngines()

func listEngines() []engine {
	s := zoo[0]
	verdicts := must(dbnkit.Explain(s.model, s.obs)).Engines
	var all []engine
	for i, name := range verdicts.Col("engine").Records() {
		takes := func(setting dbnkit.Option) bool {
			_, err := dbnkit.Explain(s.model, s.obs, dbnkit.Engine(name), setting)
			return err == nil
		}
		exact := must(verdicts.Col("exact").Elem(i).Bool())
		all = append(all, engine{name, exact, takes(dbnkit.Particles(8)), takes(dbnkit.Sweeps(8))})
	}
	return all
}

// serving returns the engines that declare a verb for a specimen, exact ones first.
func (s specimen) serving(verb string) []engine {
	verdicts := must(dbnkit.Explain(s.model, s.obs, dbnkit.For(verb))).Engines
	var able []engine
	for i, serves := range must(verdicts.Col("serves").Bool()) {
		if serves {
			able = append(able, engines[i])
		}
	}
	return able
}

// trial is one engine at work on one specimen.
type trial struct {
	specimen
	engine    engine
	verb      string
	particles int
}

func newTrial(s specimen, e engine, verb string) trial {
	return trial{specimen: s, engine: e, verb: verb, particles: 24}
}

func (c trial) serves(verb string) bool { return slices.Contains(c.serving(verb), c.engine) }

func (c trial) options(more ...dbnkit.Option) []dbnkit.Option {
	options := []dbnkit.Option{dbnkit.Engine(c.engine.name)}
	if c.engine.takesParticles {
		options = append(options, dbnkit.Particles(c.particles))
	}
	return append(options, more...)
}

// call runs a verb. Fit takes one step, and gives the parameters.
func (c trial) call(verb string, more ...dbnkit.Option) (dataframe.DataFrame, error) {
	options := c.options(more...)
	switch verb {
	case "Predict":
		return dbnkit.Predict(c.model, c.obs, horizon, append(options, c.future(horizon)...)...)
	case "SamplePaths":
		return dbnkit.SamplePaths(c.model, c.obs, draws, options...)
	case "Fit":
		fit, err := dbnkit.Fit(c.model, c.obs, append(options, dbnkit.MaxIter(1), dbnkit.Tol(0), dbnkit.StandardErrors(false))...)
		if err != nil {
			return dataframe.DataFrame{}, err
		}
		return fit.Model.Params(), nil
	}
	return plainVerbs[verb](c.model, c.obs, options...)
}

var plainVerbs = map[string]func(*dbnkit.Model, dataframe.DataFrame, ...dbnkit.Option) (dataframe.DataFrame, error){
	"Filter": dbnkit.Filter, "Smooth": dbnkit.Smooth, "Decode": dbnkit.Decode, "Score": dbnkit.Score,
	"Anomalies": dbnkit.Anomalies, "Innovations": dbnkit.Innovations,
	"JointPosterior": dbnkit.JointPosterior, "ForwardBackward": dbnkit.ForwardBackward,
}

// result is call for a verb that must succeed.
func (c trial) result(verb string, more ...dbnkit.Option) dataframe.DataFrame {
	return must(c.call(verb, more...))
}

// random reports whether the seed changes the result of the trial's verb.
func (c trial) random() bool {
	return match(c.result(c.verb, dbnkit.Seed(1)), c.result(c.verb, dbnkit.Seed(2)), rounding) != nil
}

func match(got, want dataframe.DataFrame, tolerance float64) error {
	return tables.Match(tables.Of(got), tables.Of(want), tolerance)
}

// eachTrial checks a law on every engine that declares one of the verbs for one of the specimens.
func eachTrial(t *testing.T, specimens []specimen, verbs []string, law func(trial) error) {
	for _, verb := range verbs {
		for _, s := range specimens {
			for _, e := range s.serving(verb) {
				check(t, verb+"/"+s.name+"/"+e.name, func() error { return newTrial(s, e, verb).obeys(law) })
			}
		}
	}
}

// obeys checks a law with few particles, and again with more for as long as they collapse.
func (c trial) obeys(law func(trial) error) error {
	for {
		err := recovering(func() error { return law(c) })
		if err == nil || !strings.Contains(err.Error(), "collapsed") || c.particles > manyParticles {
			return err
		}
		c.particles *= 4
	}
}

// check runs a subtest. A panic, such as that of must, fails it alone.
func check(t *testing.T, name string, law func() error) {
	t.Run(name, func(t *testing.T) {
		err := recovering(law)
		if err != nil {
			t.Error(err)
		}
	})
}

func recovering(law func() error) (err error) {
	defer func() {
		failure := recover()
		if failure != nil {
			err = fmt.Errorf("%v", failure)
		}
	}()
	return law()
}

// about says which part of a law an error, if there is one, comes from.
func about(part string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", part, err)
}

func TestTheZooExercisesEveryEngine(t *testing.T) {
	exercised := map[engine]bool{}
	for _, s := range zoo {
		for _, verb := range verbs {
			for _, e := range s.serving(verb) {
				exercised[e] = true
			}
		}
	}
	for _, e := range engines {
		if !exercised[e] {
			t.Errorf("engine %q serves no model in testdata; add one", e.name)
		}
	}
}
