package engine

import (
	"cmp"
	"math"

	"github.com/dbnkit/dbn/dbnkit/internal/num/simd"
)

// Compared returns an engine that answers as fine does, and estimates its error from how
// far a much coarser rival differs. The workers of both have every verb of their method.
func Compared(job *Job, fine, rival Engine) Engine { return &compared{fine, job, rival} }

// differenceShare is the part of the difference that is taken for the finer answer's error.
const differenceShare = 0.5

type compared struct {
	Engine
	job   *Job
	rival Engine
}

func (c *compared) NewWorker() (Worker, error) {
	fine, err := c.Engine.NewWorker()
	if err != nil {
		return nil, err
	}
	rival, err := c.rival.NewWorker()
	return &comparer{job: c.job, fine: recorder{Worker: fine}, rival: recorder{Worker: rival}}, err
}

// comparer runs two workers side by side.
type comparer struct {
	job         *Job
	share       *Share
	fine, rival recorder
}

// recorder is a worker with a copy of its results.
type recorder struct {
	Worker
	share   Share
	out     Output
	rows    [][]float64 // by node of the output, for the steps of the share
	logliks []float64
}

func (c *comparer) width(node int) int {
	v := &c.job.Net.Variables[node]
	return len(v.States) + 2*len(v.Columns)
}

func (c *comparer) Begin(share *Share) error {
	c.share = share
	c.fine.share = *share
	c.rival.share = Share{Span: share.Span, Shares: share.Shares}
	c.rival.share.Task = share.Task.Quiet()
	if c.job.Verb == Decode {
		c.rival.share.Paths = share.Paths // the finer worker writes over them
	}
	shown := cmp.Or(share.Out, &Output{})
	c.fine.out = *shown
	c.rival.out = Output{Nodes: shown.Nodes, Tail: shown.Tail}
	c.record(&c.fine, shown.Write)
	c.record(&c.rival, nil)
	return cmp.Or(c.fine.Begin(&c.fine.share), c.rival.Begin(&c.rival.share))
}

// record has a worker write to its copy, and also to shown unless that is nil.
func (c *comparer) record(r *recorder, shown func(i, first, end int, rows []float64, stride int)) {
	r.share.Out = &r.out
	r.logliks = simd.Resize(r.logliks, c.share.End)
	clear(r.logliks[c.share.First:])
	r.out.Logliks = r.logliks
	r.rows = r.rows[:0]
	for _, node := range r.out.Nodes {
		r.rows = append(r.rows, make([]float64, c.width(node)*(c.share.End-c.share.First)))
	}
	r.out.Write = func(i, first, end int, rows []float64, stride int) {
		width := c.width(r.out.Nodes[i])
		for step := first; step < end; step++ {
			copy(r.rows[i][(step-c.share.First)*width:][:width], rows[(step-first)*stride:])
		}
		if shown != nil {
			shown(i, first, end, rows, stride)
		}
	}
}

// both takes the rival and then the finer worker through a block, and compares their log probabilities.
func (c *comparer) both(b *Block, pass func(Worker, *Block) error) error {
	rivalBlock := *b
	rivalBlock.LogProbs = make([]float64, len(b.LogProbs))
	rivalErr := pass(c.rival.Worker, &rivalBlock)
	if err := cmp.Or(pass(c.fine.Worker, b), c.job.Task.Err()); err != nil {
		return err
	}
	if rivalErr != nil {
		step, _ := AsMiss(rivalErr)
		return Miss(max(step, b.First), "its check fails: %w", rivalErr)
	}
	// Small differences of one sign add up. The step with the largest is blamed for their sum.
	worst := b.First
	for step := b.First; step < b.End; step++ {
		if c.loglikDifference(step) > c.loglikDifference(worst) {
			worst = step
		}
	}
	return c.share.Assess(worst, Estimate{Loglik: differenceShare * math.Abs(b.LogProbs[0]-rivalBlock.LogProbs[0])})
}

func (c *comparer) loglikDifference(step int) float64 {
	return math.Abs(c.fine.logliks[step] - c.rival.logliks[step])
}

func (c *comparer) Forward(b *Block) error { return c.both(b, Worker.Forward) }
func (c *comparer) Smooth(b *Block) error  { return c.both(b, Worker.Smooth) }

func (c *comparer) Decode(b *Block) error {
	return c.both(b, func(w Worker, b *Block) error {
		if w == c.rival.Worker {
			defer c.share.Paths[0].Reopen(c.job, b.Span)
		}
		return w.(Decoder).Decode(b)
	})
}

func (c *comparer) Sample(b *Block) error { return c.fine.Worker.(Sampler).Sample(b) }

// Finish compares the rows, which a worker may have held until now.
func (c *comparer) Finish() error {
	err := cmp.Or(c.fine.Finish(), c.rival.Finish(), c.fine.share.Flush())
	for step := c.share.First; err == nil && step < c.share.End; step++ {
		c.share.Out.AddLoglik(step, c.fine.logliks[step])
		err = c.share.Assess(step, c.estimate(step))
	}
	return err
}

func (c *comparer) estimate(step int) Estimate {
	e := Estimate{Loglik: differenceShare * c.loglikDifference(step)}
	for i, node := range c.fine.out.Nodes {
		width := c.width(node)
		fine := c.fine.rows[i][(step-c.share.First)*width:][:width]
		rival := c.rival.rows[i][(step-c.share.First)*width:][:width]
		for j, x := range fine {
			difference := differenceShare * math.Abs(x-rival[j])
			if c.job.Net.Variables[node].Discrete() {
				e.Probability = max(e.Probability, difference)
				continue
			}
			// What is known but for rounding, or still diffuse, has no error to speak of.
			mean, sd := fine[j&^1], fine[j|1]
			if difference > 1e-7*(math.Abs(mean)+1e-2) && !math.IsInf(sd, 1) {
				e.Moment = max(e.Moment, difference/sd)
			}
		}
	}
	return e
}

// Save lays out the length of the finer worker's state, that state, and the rival's.
func (c *comparer) Save(dst State) State {
	at := len(dst)
	dst = c.fine.Worker.(Codec).Save(append(dst, 0))
	dst[at] = float64(len(dst) - at - 1)
	return c.rival.Worker.(Codec).Save(dst)
}

func (c *comparer) Restore(from State) (State, error) {
	if len(from) == 0 || !(from[0] >= 0 && from[0] < float64(len(from))) {
		return nil, ErrForeignState
	}
	cut := 1 + int(from[0])
	if _, err := c.fine.Worker.(Codec).Restore(from[1:cut]); err != nil {
		return nil, err
	}
	return c.rival.Worker.(Codec).Restore(from[cut:])
}
