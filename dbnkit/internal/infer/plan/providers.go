package plan

import (
	"github.com/dbnkit/dbn/dbnkit/internal/infer/approx"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/chain"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/direct"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/grid"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/junction"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/kalman"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/particle"
)

type provider struct {
	name string
	// open returns an *engine.UnsuitedError if the job is not for this engine, or
	// an *engine.TooLargeError. It must be quick and allocate little: the planner
	// also opens engines only to list them.
	open  func(*engine.Job) (engine.Engine, error)
	exact bool
	// byName keeps Auto from taking the engine.
	byName bool
	// The settings that mean something to the engine. particles includes resampling.
	particles, clusters, sweeps bool
	// lists marks a PathLister, which is known before it is opened.
	lists bool
}

// providers is in the order that Auto tries them.
var providers = []provider{
	{name: "chain", open: chain.Open, exact: true},
	{name: "kalman", open: kalman.Open, exact: true},
	{name: "interface", open: junction.Open, exact: true},
	{name: "direct", open: direct.Open, exact: true, lists: true},
	{name: "imm", open: kalman.OpenInteracting},
	{name: "rbpf", open: kalman.OpenParticles, particles: true},
	{name: "grid", open: grid.Open},
	{name: "particle", open: particle.Open, particles: true},
	{name: "ukf", open: kalman.OpenUnscented},
	{name: "ekf", open: kalman.OpenExtended},
	{name: "bk", open: approx.OpenBK, byName: true, clusters: true, sweeps: true},
	{name: "loopy", open: approx.OpenLoopy, byName: true, clusters: true, sweeps: true},
	{name: "meanfield", open: approx.OpenMeanField, byName: true, clusters: true, sweeps: true},
	{name: "gibbs", open: approx.OpenGibbs, byName: true, clusters: true, sweeps: true},
}
