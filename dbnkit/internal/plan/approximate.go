package plan

import (
	"github.com/dbnkit/dbn/dbnkit/internal/engine/approx"
	"github.com/dbnkit/dbn/dbnkit/internal/engine/kalman"
)

var hybrid = []provider{
	{name: "imm", open: kalman.OpenInteracting},
	{name: "rbpf", open: kalman.OpenParticles, particles: true},
}

var approximateDiscrete = []provider{
	{name: "bk", open: approx.OpenBK, byName: true, clusters: true, sweeps: true},
	{name: "loopy", open: approx.OpenLoopy, byName: true, clusters: true, sweeps: true},
	{name: "meanfield", open: approx.OpenMeanField, byName: true, clusters: true, sweeps: true},
	{name: "gibbs", open: approx.OpenGibbs, byName: true, clusters: true, sweeps: true},
}
