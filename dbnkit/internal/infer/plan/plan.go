// Package plan picks the engine for a job.
//
// Auto takes the first provider that suits the job, and exact ones come first. If
// an exact engine applies but would not fit, Auto refuses: it approximates only
// where no exact engine applies.
package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/base/phrase"
	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/jeffrey"
)

// Auto names the choice that the planner makes.
const Auto = "auto"

// Choice is an opened engine.
type Choice struct {
	engine.Engine
	Name  string
	Exact bool
}

// Open returns the named engine, or for Auto the first that suits the job.
func Open(job *engine.Job, name string) (engine.Engine, error) {
	choice, err := Choose(job, name)
	return choice.Engine, err
}

// Choose is Open, and also says which engine it took.
func Choose(job *engine.Job, name string) (Choice, error) {
	if err := settleStatic(job); err != nil {
		return Choice{}, err
	}
	if name == Auto {
		return chooseFirst(job)
	}
	i := slices.IndexFunc(providers, func(p provider) bool { return p.name == name })
	if i < 0 {
		names := []string{Auto}
		for _, p := range providers {
			names = append(names, p.name)
		}
		return Choice{}, fmt.Errorf("unknown engine %q %s", name, phrase.Choices(name, "engines", names))
	}
	if err := providers[i].checkSettings(job); err != nil {
		return Choice{}, err
	}
	choice, err := providers[i].try(job)
	if engine.IsUnsuited(err) || isTooLarge(err) {
		return Choice{}, fmt.Errorf("engine %q cannot serve this call: %w; %s", name, err, alternatives(job, name))
	}
	return choice, err
}

func chooseFirst(job *engine.Job) (Choice, error) {
	var tooLarge, idleSetting error
	var refusers []string
	for _, p := range providers {
		if p.byName || tooLarge != nil && !p.exact {
			continue
		}
		choice, err := p.try(job)
		if isTooLarge(err) && tooLarge == nil {
			tooLarge = fmt.Errorf("exact inference is too large for engine %q: %w", p.name, err)
			if !p.exact {
				return Choice{}, fmt.Errorf("engine %q cannot serve this call: %w; %s", p.name, err, alternatives(job, refusers...))
			}
		}
		if engine.IsUnsuited(err) || isTooLarge(err) {
			refusers = append(refusers, p.name)
			continue
		}
		if err != nil {
			return Choice{}, err
		}
		if strained, ok := choice.Engine.(interface{ Strained() bool }); ok && strained.Strained() {
			continue // it may crawl or give up, and a later engine will not
		}
		// A setting may pick among approximations, but never trades an exact answer for one.
		if err = p.checkSettings(job); err == nil {
			return choice, nil
		} else if p.exact {
			return Choice{}, fmt.Errorf("%w, which is exact here; name another with Engine (--engine) if you want it", err)
		} else if idleSetting == nil {
			idleSetting = err
		}
	}
	switch {
	case tooLarge != nil:
		return Choice{}, fmt.Errorf("%w; %s", tooLarge, alternatives(job, refusers...))
	case idleSetting != nil:
		return Choice{}, idleSetting
	}
	return Choice{}, noEngine(job)
}

// needsJeffrey is false where there is no soft evidence for the rule to apply to.
func needsJeffrey(job *engine.Job) bool {
	return job.Jeffrey && (job.Verb == engine.Stream || slices.ContainsFunc(job.Data.Series, func(s evidence.Series) bool { return s.Soft != nil }))
}

func (p provider) try(job *engine.Job) (Choice, error) {
	var opened engine.Engine
	var err error
	switch {
	case job.Verb == engine.List && !p.lists:
		err = engine.Unsuited("it does not list paths")
	case !needsJeffrey(job):
		opened, err = p.openForVerb(job)
	case p.exact:
		opened, err = jeffrey.Open(job, p.openForVerb)
	default:
		err = engine.Unsuited("it does not apply Jeffrey's rule")
	}
	if err != nil {
		return Choice{}, err
	}
	return Choice{opened, p.name, p.exact}, nil
}

func (p provider) openForVerb(job *engine.Job) (engine.Engine, error) {
	opened, err := p.open(job)
	if err != nil {
		return nil, err
	}
	if _, ok := opened.(engine.PathSampler); !ok && job.Verb == engine.Sample {
		return nil, engine.Unsuited("it does not draw paths")
	}
	if _, ok := opened.(engine.Stepper); !ok && job.Verb == engine.Stream {
		return nil, engine.Unsuited("it does not go step by step")
	}
	return opened, nil
}

func (p provider) checkSettings(job *engine.Job) error {
	var idle string
	switch {
	case job.Particles > 0 && !p.particles:
		idle = "Particles"
	case job.Resampling != "" && !p.particles:
		idle = "Resampling"
	case job.ResampleBelow != nil && !p.particles:
		idle = "ResampleBelow"
	case job.Clusters != nil && !p.clusters:
		idle = "Clusters"
	case job.Sweeps > 0 && !p.sweeps:
		idle = "Sweeps"
	default:
		return nil
	}
	return fmt.Errorf("option %s means nothing to engine %q", idle, p.name)
}

func isTooLarge(err error) bool {
	var tooLarge *engine.TooLargeError
	return errors.As(err, &tooLarge)
}
