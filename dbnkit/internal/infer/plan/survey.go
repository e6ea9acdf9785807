package plan

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
)

// Verdict is what one engine says of a job.
type Verdict struct {
	Name          string
	Exact, Serves bool
	// Note is how it would serve the job, or why it cannot.
	Note       string
	Bytes      float64 // NaN if the engine does not say
	undeclared bool
}

// survey asks every engine about a job, in the order that Auto tries them.
func survey(job *engine.Job) []Verdict {
	var verdicts []Verdict
	for _, m := range methods {
		choice, err := try(job, m)
		v := Verdict{Name: m.Name, Exact: m.Exact, Serves: err == nil, undeclared: engine.IsUndeclared(err)}
		if v.Serves {
			v.Note, v.Bytes = choice.Explain()
		} else {
			v.Note, v.Bytes = err.Error(), bytesOf(err)
		}
		verdicts = append(verdicts, v)
	}
	return verdicts
}

func bytesOf(err error) float64 {
	if tooLarge, ok := errors.AsType[*engine.TooLargeError](err); ok && tooLarge.Bytes > 0 {
		return tooLarge.Bytes
	}
	return math.NaN()
}

// Report is the verdict of the engine that Choose takes, with those of all. If
// Choose refuses, it has no Name, and its Note is the refusal.
type Report struct {
	Verdict
	All []Verdict
}

// Explain says what Choose does with a job, and why.
func Explain(job *engine.Job, name string) (Report, error) {
	choice, err := Choose(job, name)
	if refuses(err) {
		return Report{Verdict{Note: err.Error(), Bytes: bytesOf(err)}, survey(job)}, nil
	} else if err != nil {
		return Report{}, err
	}
	all := survey(job)
	r := Report{all[slices.IndexFunc(all, func(v Verdict) bool { return v.Name == choice.Name })], all}
	reasons := []string{r.Note}
	switch {
	case name != Auto:
		reasons = append(reasons, "option Engine names it")
	case !r.Exact:
		reasons = append(reasons, "no exact engine applies ("+objections(slices.DeleteFunc(slices.Clone(all), func(v Verdict) bool { return !v.Exact }))+")")
	case r.Note == "":
		reasons = append(reasons, "it is the first exact engine that applies")
	}
	r.Note = strings.TrimPrefix(strings.Join(reasons, "; "), "; ")
	return r, nil
}

// objections lists why engines cannot serve, and each reason once.
func objections(verdicts []Verdict) string {
	var reasons []string
	refusers := map[string][]string{}
	for _, v := range verdicts {
		if v.Serves {
			continue
		}
		if refusers[v.Note] == nil {
			reasons = append(reasons, v.Note)
		}
		refusers[v.Note] = append(refusers[v.Note], v.Name)
	}
	for i, reason := range reasons {
		reasons[i] = strings.Join(refusers[reason], ", ") + ": " + reason
	}
	return strings.Join(reasons, "; ")
}
