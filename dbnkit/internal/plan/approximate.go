package plan

import "github.com/dbnkit/dbn/dbnkit/internal/engine/approx"

var approximateDiscrete = []provider{
	{name: "bk", open: approx.OpenBK, byName: true, clusters: true, sweeps: true},
	{name: "loopy", open: approx.OpenLoopy, byName: true, sweeps: true},
	{name: "meanfield", open: approx.OpenMeanField, byName: true, clusters: true, sweeps: true},
	{name: "gibbs", open: approx.OpenGibbs, byName: true, clusters: true, sweeps: true},
}
