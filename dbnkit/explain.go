package dbnkit

import (
	"fmt"
	"math"
	"strings"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"github.com/dbnkit/dbn/dbnkit/internal/base/phrase"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/plan"
)

// Explanation says how a call would be answered.
type Explanation struct {
	// Engine is the one that would run, or "" if the call would be refused.
	Engine string
	Exact  bool
	// Reason is the engine's method and why it was taken, or else the refusal.
	Reason string
	// Bytes estimates the working memory, without the data and the result. For a
	// refusal it is what exact inference would need. It is NaN if unknown.
	Bytes float64
	// Engines has a row for each engine, in the order that "auto" tries them:
	// "engine", "exact", "serves", "bytes", and in "note" its method or its objection.
	Engines dataframe.DataFrame
}

// String gives the explanation in a sentence or two.
func (e Explanation) String() string {
	if e.Engine == "" {
		return "refused: " + e.Reason
	}
	kind := "approximate"
	if e.Exact {
		kind = "exact"
	}
	if !math.IsNaN(e.Bytes) {
		kind += ", about " + phrase.Bytes(e.Bytes) + " of working memory"
	}
	return fmt.Sprintf("%s (%s): %s", e.Engine, kind, e.Reason)
}

// For names the call that [Explain] is about: "Filter", "Smooth" (the default),
// "Decode", "Predict" (of ten steps), "Score", "Fit" or "SamplePaths", in either case.
func For(verb string) Option {
	verb = strings.ToLower(verb)
	return option("For", forExplain, func(s *settings) { s.explained = verb }).
		among(verb, "filter", "smooth", "decode", "predict", "score", "fit", "samplepaths")
}

// explainedHorizon is the number of steps that Explain assumes of Predict.
const explainedHorizon = 10

var explainedVerbs = map[string]engine.Verb{
	"": engine.Smooth, "filter": engine.Filter, "smooth": engine.Smooth, "decode": engine.Decode,
	"predict": engine.Filter, "score": engine.Score, "fit": engine.Fit, "samplepaths": engine.Sample,
}

// Explain says which engine would answer [Smooth], or the call that [For] names,
// without running it. The plan depends on the data too: a parent counts as hidden
// where it is missing. A call that no engine would take is no error here; bad data is.
//
// Options: [Context], [Do], [Entropy], [For], [Joint], [Moments], [Progress], [Seed], and the
// [Option] values for data and inference.
func Explain(m *Model, obs dataframe.DataFrame, options ...Option) (Explanation, error) {
	var e Explanation
	err := begin("Explain", forData|forExplain|forQuery|forDo, options, func(c *call) error {
		if !m.valid() {
			return m.invalid()
		}
		c.net = m.net
		if c.explained == "fit" {
			if err := c.listStates(obs); err != nil {
				return err
			}
		} else if err := needNumbers(c.net); err != nil {
			return fmt.Errorf("%w; For(\"Fit\") explains that fit", err)
		}
		enlarged, err := c.queries.Enlarge(c.net, &c.columns)
		if err != nil {
			return err
		}
		c.net = enlarged
		if err := c.observe(obs, 0); err != nil {
			return err
		}
		if c.explained == "predict" {
			c.data = c.data.Extended(c.net, explainedHorizon)
		}
		report, err := plan.Explain(c.job(explainedVerbs[c.explained]), c.engine)
		e = Explanation{report.Name, report.Exact, report.Note, report.Bytes, verdictFrame(report.All)}
		return err
	})
	if err != nil {
		return Explanation{}, err
	}
	return e, nil
}

func verdictFrame(verdicts []plan.Verdict) dataframe.DataFrame {
	var names, notes []string
	var exact, serves []bool
	var bytes []float64
	for _, v := range verdicts {
		names = append(names, v.Name)
		notes = append(notes, v.Note)
		bytes = append(bytes, math.Ceil(v.Bytes))
		exact, serves = append(exact, v.Exact), append(serves, v.Serves)
	}
	return dataframe.New(series.New(names, series.String, "engine"), series.New(exact, series.Bool, "exact"),
		series.New(serves, series.Bool, "serves"), series.New(bytes, series.Float, "bytes"), series.New(notes, series.String, "note"))
}
