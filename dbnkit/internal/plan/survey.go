package plan

import (
	"errors"
	"math"
	"strings"

	"github.com/dbnkit/dbn/dbnkit/internal/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/phrase"
)

// Verdict is what one engine says of a job.
type Verdict struct {
	Name  string
	Exact bool
	// Err is why it cannot serve the job, and otherwise Method is how it would.
	Err    error
	Method string
	Bytes  float64 // NaN if the engine does not say
}

// Survey asks every engine about a job, in the order that Auto tries them.
func Survey(job *engine.Job) []Verdict {
	var verdicts []Verdict
	for _, p := range providers {
		choice, err := p.try(job)
		v := Verdict{Name: p.name, Exact: p.exact, Err: err, Bytes: math.NaN()}
		var tooLarge *engine.TooLargeError
		if explainer, ok := choice.Engine.(engine.Explainer); ok {
			v.Method, v.Bytes = explainer.Explain()
		} else if errors.As(err, &tooLarge) && tooLarge.Bytes > 0 {
			v.Bytes = tooLarge.Bytes
		}
		verdicts = append(verdicts, v)
	}
	return verdicts
}

// alternatives names the engines that can serve a job.
func alternatives(job *engine.Job) string {
	able := map[bool][]string{}
	for _, v := range Survey(job) {
		if v.Err == nil {
			able[v.Exact] = append(able[v.Exact], v.Name)
		}
	}
	var parts []string
	if able[true] != nil {
		parts = append(parts, phrase.List(able[true])+" (exact)")
	}
	if able[false] != nil {
		parts = append(parts, phrase.List(able[false])+" (approximate)")
	}
	switch {
	case parts != nil:
		return "option Engine (--engine) can choose " + strings.Join(parts, " or ")
	case needsJeffrey(job):
		likelihoods := *job
		likelihoods.Jeffrey = false
		return "no other engine applies Jeffrey's rule; with the soft evidence as likelihoods, " + alternatives(&likelihoods)
	}
	return "no other engine can serve it"
}
