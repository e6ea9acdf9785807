package start

import (
	"math/rand/v2"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/net/free"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// Shaken moves every number of a vector of the space at random, less far if that makes no model.
func Shaken(space *free.Space, centre []float64, rng *rand.Rand) (net *network.Network, err error) {
	units := slices.Repeat([]float64{1}, len(centre))
	for k, i := range space.Named {
		if p := space.Net.Params[i]; p.Min == nil && p.Max == nil && p.Value != 0 {
			units[k] = p.Value / 2
		}
	}
	for _, b := range space.Blocks {
		if scaled, ok := space.Net.Families[b.Group[0]].CPD.(interface{ Units() []float64 }); ok {
			copy(units[b.First:], scaled.Units())
		}
	}
	for size := 1.0; net == nil && size > 1e-3; size /= 2 {
		x := slices.Clone(centre)
		for i, unit := range units {
			x[i] += size * unit * rng.NormFloat64()
		}
		net, err = space.At(x)
	}
	return net, err
}
