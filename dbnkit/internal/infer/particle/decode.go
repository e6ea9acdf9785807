package particle

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/points"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// Decoding splices paths. The Viterbi recursion first finds the best way through
// the values of some posterior draws (Godsill, Doucet and West, 2001). Each later
// round does the same among variants of the best path, which lie ever closer to it.
const (
	keptDraws  = 128
	firstWidth = 64
	laterWidth = 32
	rounds     = 20
	shrinkage  = 0.85
	// A splice is judged by the later steps that it affects: up to mostAhead
	// through lags, and by computedAhead through a node without noise.
	mostAhead, computedAhead = 64, 8
)

// bundle is some paths through a sequence. It has a slot for each column that is not always known.
type bundle struct {
	size, slots int
	values      []float64
}

func (b *bundle) at(slice, slot int) []float64 {
	return b.values[(slice*b.slots+slot)*b.size:][:b.size]
}

// decoder finds a probable path through one sequence.
type decoder struct {
	*joint
	// What the recursion carries: the best beginning that ends on each path of a bundle.
	survivors [][]float64
	scores    []float64
	// Every pair of a survivor and a path, at this step and some steps on.
	pairs, ahead batch
	from, to     []int32
}

func (f *filter) Decode(b *engine.Block) error {
	f.enter(b)
	d := decoder{joint: f.newJoint(b.First, b.End)}
	best, err := d.search()
	if err == nil {
		b.LogProbs[0], err = d.follow(best, f.share.Paths[0])
	}
	return err
}

func (d *decoder) newBundle(size int) *bundle {
	return &bundle{size, d.slots, make([]float64, d.steps*d.slots*size)}
}

// draw returns paths from the posterior.
func (d *decoder) draw() (*bundle, error) {
	if cells := d.steps * d.slots * (keptDraws + firstWidth + laterWidth); cells > maxCells {
		return nil, fmt.Errorf("decoding %d steps by particles needs %.1f GiB, and the limit is 2; cut the data into shorter sequences", d.steps, float64(cells)/(1<<27))
	}
	draws := d.newBundle(keptDraws)
	return draws, d.walkBack(d.origin, d.origin+d.steps, max(keptDraws, min(d.n, fewestPaths)), nil, func(p *paths, step int) error {
		d.eachSlot(func(node, j, slot int) {
			column, values := d.of(p.later[0], node, 0)[j], draws.at(step-d.origin, slot)
			for k := range values {
				values[k] = cpd.Cell(column, k)
			}
		})
		return nil
	})
}

func (d *decoder) search() (*bundle, error) {
	draws, err := d.draw()
	if err != nil {
		return nil, err
	}
	some := d.newBundle(firstWidth)
	for i := range d.steps * d.slots {
		copy(some.at(0, i), draws.at(0, i))
	}
	best, top, err := d.splice(some)
	variants := d.newBundle(laterWidth)
	for round := 0; err == nil && round < rounds; round++ {
		d.vary(variants, best, draws, round)
		var found *bundle
		var score float64
		if found, score, err = d.splice(variants); score > top {
			best, top = found, score
		}
	}
	if err == nil && top < simd.Impossible {
		err = errors.New("the particles give no path that the model allows; use more Particles")
	}
	return best, err
}

// vary makes each variant but the first by moving best towards a draw. A number
// goes part of the way, which keeps it in its range; a state or a count all or none.
func (d *decoder) vary(variants, best, draws *bundle, round int) {
	// Only paths that agree on a static node can be spliced, so they come in groups that do.
	const group = laterWidth / 4
	d.source.Place(d.filter.random.At(round, engine.ForVariants))
	targets, shares := d.source.Perm(draws.size), make([]float64, variants.size)
	d.eachSlot(func(node, _, slot int) {
		leader := func(k int) int {
			if d.Net.Variables[node].Static {
				return k - k%group
			}
			return k
		}
		smooth := d.isSmooth(node)
		for k := 1; k < len(shares); k++ {
			shares[k] = math.Pow(shrinkage, float64(round+2))
			if !smooth {
				shares[k] = float64(d.source.IntN(2))
			}
		}
		for slice := range d.steps {
			from := best.at(slice, slot)[0]
			towards := draws.at(slice, slot)
			values := variants.at(slice, slot)
			for k := range values {
				values[k] = from + shares[leader(k)]*(towards[targets[leader(k)]]-from)
			}
		}
	})
}

// splice returns the best path that takes each step's values from some path of b, and its log joint density.
func (d *decoder) splice(b *bundle) (*bundle, float64, error) {
	d.survivors, d.scores = points.Columns(d.survivors, d.columns, 1), append(d.scores[:0], 0)
	links, winners := make([]uint8, d.steps*b.size), make([]int32, b.size)
	for slice := range d.steps {
		count := len(d.scores)
		merits, err := d.pair(b, slice)
		if err != nil {
			return nil, 0, err
		}
		for k := range winners {
			link := floats.MaxIdx(merits[k*count:][:count])
			links[slice*b.size+k], winners[k] = uint8(link), int32(k*count+link)
		}
		d.eachCarried(func(_, i int) { d.survivors[i] = pick(d.survivors[i], d.pairs.values[i], winners) })
		d.scores = pick(d.scores, d.pairs.logs, winners)
	}
	best, k := d.newBundle(1), floats.MaxIdx(d.scores)
	top := d.scores[k]
	for slice := d.steps - 1; slice >= 0; slice-- {
		for slot := range b.slots {
			best.at(slice, slot)[0] = b.at(slice, slot)[k]
		}
		k = int(links[slice*b.size+k])
	}
	return best, top, nil
}

// pair extends every survivor by every path, and returns the merit of each pair. Where
// later steps read the survivor too, that includes their densities along the path.
func (d *decoder) pair(b *bundle, slice int) ([]float64, error) {
	if count := len(d.scores); len(d.from) != count*b.size || slice < 2 {
		d.from, d.to = d.from[:0], d.to[:0]
		for i := range count * b.size {
			d.from, d.to = append(d.from, int32(i%count)), append(d.to, int32(i/count))
		}
	}
	d.pairs.values = points.Columns(d.pairs.values, d.columns, 1)
	d.pairs.logs = simd.Resize(d.pairs.logs, len(d.from))
	d.eachCarried(func(_, i int) { d.pairs.values[i] = repeat(d.pairs.values[i], d.survivors[i], b.size) })
	for part := range slices.Chunk(d.pairs.logs, len(d.scores)) {
		copy(part, d.scores)
	}
	if err := d.extend(&d.pairs, slice, b, d.to); err != nil || d.reach == 0 {
		return d.pairs.logs, err
	}
	d.ahead.values = points.Columns(d.ahead.values, d.columns, 1)
	d.ahead.logs = append(d.ahead.logs[:0], d.pairs.logs...)
	d.eachCarried(func(_, i int) { d.ahead.values[i] = append(d.ahead.values[i][:0], d.pairs.values[i]...) })
	for later := slice + 1; later < min(d.steps, slice+1+d.reach); later++ {
		if err := d.extend(&d.ahead, later, b, d.to); err != nil {
			return nil, err
		}
	}
	return d.ahead.logs, nil
}

// repeat lays copies of a column end to end in buffer, unless it has one value for all.
func repeat(buffer, column []float64, copies int) []float64 {
	buffer = append(buffer[:0], column...)
	for ; many(column) && copies > 1; copies-- {
		buffer = append(buffer, column...)
	}
	return buffer
}

// follow copies the one path of a bundle, and returns its log joint density.
func (d *decoder) follow(best *bundle, path engine.Path) (float64, error) {
	one := batch{points.Columns(nil, d.columns, 1), []float64{0}}
	for slice := range d.steps {
		if err := d.extend(&one, slice, best, []int32{0}); err != nil {
			return 0, err
		}
		d.write(path, d.origin+slice, one.values, 0)
	}
	return one.logs[0], nil
}
