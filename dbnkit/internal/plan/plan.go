// Package plan picks the engine for a job.
package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dbnkit/dbn/dbnkit/internal/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/engine/chain"
	"github.com/dbnkit/dbn/dbnkit/internal/phrase"
)

// Auto names the choice that the planner makes.
const Auto = "auto"

type provider struct {
	name string
	// open returns an *engine.UnsuitedError if the job is not for this engine.
	open func(*engine.Job) (engine.Engine, error)
	// particles and jeffrey mark the engines for which those settings mean something.
	particles, jeffrey bool
}

// providers is in the order that Auto tries them.
var providers = slices.Concat([]provider{{name: "chain", open: chain.Open}}, exactGaussian, hybrid, sampling, approximateGaussian, approximateDiscrete)

// Open returns the named engine, or for Auto the first that suits the job.
func Open(job *engine.Job, name string) (engine.Engine, error) {
	if err := settleStatic(job); err != nil {
		return nil, err
	}
	if name == Auto {
		return openFirst(job)
	}
	i := slices.IndexFunc(providers, func(p provider) bool { return p.name == name })
	if i < 0 {
		names := []string{Auto}
		for _, p := range providers {
			names = append(names, p.name)
		}
		return nil, fmt.Errorf("unknown engine %q %s", name, phrase.Choices(name, "engines", names))
	}
	opened, err := providers[i].try(job)
	if isUnsuited(err) {
		return nil, fmt.Errorf("engine %q cannot serve this call: %w", name, err)
	}
	return opened, err
}

func openFirst(job *engine.Job) (engine.Engine, error) {
	var reasons []string
	for _, p := range providers {
		opened, err := p.try(job)
		if !isUnsuited(err) {
			return opened, err
		}
		reasons = append(reasons, fmt.Sprintf("%s: %v", p.name, err))
	}
	return nil, fmt.Errorf("no engine serves this call (%s)", strings.Join(reasons, "; "))
}

func (p provider) try(job *engine.Job) (engine.Engine, error) {
	if job.Jeffrey && !p.jeffrey {
		return nil, engine.Unsuited("it does not apply Jeffrey's rule")
	}
	opened, err := p.open(job)
	if err == nil && job.Particles > 0 && !p.particles {
		return nil, fmt.Errorf("option Particles means nothing to engine %q", p.name)
	}
	return opened, err
}

func isUnsuited(err error) bool {
	var unsuited *engine.UnsuitedError
	return errors.As(err, &unsuited)
}
