// Package particle is sequential Monte Carlo for any network.
//
// The particles are columns: one for each column of each variable at each lag
// that the network reads. A step draws the nodes in order, from the optimal
// proposal where a node allows it, and weights by the evidence. Smoothing walks
// back with one Metropolis-Hastings move a path and step, in linear time.
// Decoding splices such paths.
//
// Random streams belong to a sequence, a step and a block of particles. So any
// number of cores gives one answer, a stream equals the batch, and a smoother
// can recompute its steps instead of keeping them.
package particle

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/num/resample"
)

const (
	// DefaultParticles serves unless the user gives a number.
	DefaultParticles = 10_000
	// maxCells limits the numbers in one generation: 2 GiB.
	maxCells = 1 << 28
)

type particles struct {
	*engine.Job
	n, cores int
	// first is each variable's first column, depth the largest lag at which it is read, and width its columns.
	first, depth, width []int
	columns             int
	// leaf marks the nodes that nothing reads. They are summed out, not drawn.
	leaf     []bool
	isFrozen []bool // by column
	computed []bool // by family, for Decode: it has no noise
	stream   *filter
}

var errNoExpect = errors.New("it has no E-step")

// Open returns the engine.
func Open(job *engine.Job) (engine.Engine, error) {
	if job.Verb == engine.Fit {
		return nil, engine.Unsuited("%v", errNoExpect)
	}
	count := len(job.Net.Variables)
	p := &particles{Job: job, n: cmp.Or(job.Particles, DefaultParticles), cores: runtime.GOMAXPROCS(0), depth: make([]int, count), leaf: make([]bool, count)}
	for node := range job.Net.Nodes() {
		p.leaf[node] = true
	}
	for _, f := range job.Net.Families {
		if _, diffuse := f.CPD.(*cpd.Diffuse); diffuse {
			return nil, engine.Unsuited("%s is diffuse, so no particle can be drawn from it; give it a wide Gaussian", f.Title)
		}
		for _, parent := range f.Parents {
			p.leaf[parent.Variable], p.depth[parent.Variable] = false, max(p.depth[parent.Variable], parent.Lag)
		}
		if d := cpd.AsFormula(f.CPD); d != nil && d.Law == nil {
			p.leaf[f.Node] = false // its moments are unknown
			// Go functions take turns anyway, and a notebook can interrupt them only on its own goroutine.
			p.cores = 1
		}
	}
	for i, v := range job.Net.Variables {
		p.first, p.width = append(p.first, p.columns), append(p.width, max(1, len(v.Columns)))
		p.columns += p.width[i] * (1 + p.depth[i])
	}
	if cells := p.n * (p.columns + 4); cells > maxCells {
		return nil, fmt.Errorf("%d particles of %d numbers need %.1f GiB, and the limit is 2; use fewer Particles", p.n, p.columns, float64(cells)/(1<<27))
	}
	if job.Rough {
		p.cores = 1 // a fit scores several models at once
	}
	p.isFrozen = p.frozen()
	if job.Verb == engine.Decode {
		return p, p.readyToDecode()
	}
	return p, nil
}

// Explain implements engine.Explainer.
func (p *particles) Explain() (string, float64) {
	method := fmt.Sprintf("%d particles with %s resampling", p.n, cmp.Or(p.Resampling, resample.Systematic))
	cells := p.n * (p.columns + 4)
	if p.Verb == engine.Smooth || p.Verb == engine.Sample || p.Verb == engine.Decode {
		longest := 1
		for sequence := range p.Data.Sequences() {
			longest = max(longest, p.Data.Bounds[sequence+1]-p.Data.Bounds[sequence])
		}
		_, kept := p.checkpoints(longest)
		method, cells = method+", then backward simulation", cells+kept
		if p.Verb == engine.Decode {
			method, cells = method+" and splicing", cells+longest*p.columns*keptDraws
		}
	}
	return method, 8 * float64(cells)
}

// Noisy says that the log-likelihood is a random estimate.
func (p *particles) Noisy() bool { return true }

// of returns a variable's columns at some lag.
func (p *particles) of(columns [][]float64, variable, lag int) [][]float64 {
	return columns[p.first[variable]+lag*p.width[variable]:][:p.width[variable]]
}

// eachSequence shares the sequences among the cores, or else the particles.
func (p *particles) eachSequence(work func(f *filter, first, end int) error) error {
	sequences, cores := p.Data.Sequences(), p.cores
	shares := max(1, min(sequences, cores, maxCells/(p.n*(p.columns+4))))
	return task.Parallel(shares, func(i int) error {
		f := p.newFilter(cores / shares)
		defer f.crew.dismiss()
		for sequence := i * sequences / shares; sequence < (i+1)*sequences/shares; sequence++ {
			f.start(sequence)
			if err := work(f, p.Data.Bounds[sequence], p.Data.Bounds[sequence+1]); err != nil {
				return err
			}
		}
		return nil
	})
}

func diagnostic(out *engine.Output) []float64 {
	if out.Diagnostic == nil {
		return nil
	}
	return out.Diagnostic("ess")
}

func (p *particles) Filter(out *engine.Output) error {
	ess := diagnostic(out)
	return p.eachSequence(func(f *filter, first, end int) error { return f.run(first, end, out, ess) })
}

func (p *particles) Score() ([]float64, error) {
	logliks := make([]float64, p.Data.Sequences())
	return logliks, p.eachSequence(func(f *filter, first, end int) error {
		err := f.run(first, end, &engine.Output{}, nil)
		logliks[f.sequence] = f.loglik
		return err
	})
}

func (p *particles) Smooth(out *engine.Output) error {
	ess := diagnostic(out)
	return p.eachSequence(func(f *filter, first, end int) error { return f.smooth(first, end, out, ess) })
}

func (p *particles) SamplePaths(draws []*engine.Output) error {
	for _, node := range draws[0].Nodes {
		p.leaf[node] = false
	}
	return p.eachSequence(func(f *filter, first, end int) error { return f.samplePaths(first, end, draws) })
}

func (p *particles) Expect() (network.Stats, float64, error) {
	return nil, 0, engine.Unsuited("%v", errNoExpect)
}

func (p *particles) resume(from engine.State) (*filter, error) {
	if p.stream == nil {
		p.stream = p.newFilter(p.cores)
	}
	p.stream.start(0)
	return p.stream, p.stream.restore(from)
}

func (p *particles) Advance(from engine.State, first, end int, out *engine.Output) (engine.State, error) {
	f, err := p.resume(from)
	defer f.crew.dismiss()
	if err == nil {
		err = f.run(first, end, out, diagnostic(out))
	}
	if err != nil {
		return nil, err
	}
	return f.save(), nil
}

func (p *particles) SmoothFrom(from engine.State, first, end int, out *engine.Output) error {
	f, err := p.resume(from)
	defer f.crew.dismiss()
	if err != nil {
		return err
	}
	return f.smooth(first, end, out, diagnostic(out))
}
