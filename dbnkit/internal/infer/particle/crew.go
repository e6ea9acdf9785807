package particle

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
)

// crew shares each step's blocks among cores. A step can take ten microseconds,
// less than it takes to wake a thread, so helpers stay alert between steps. They
// leave if no step comes, and a step never waits for one that has not arrived.
type crew struct {
	shares []share
	work   func(share int) error
	// round counts steps; a share is taken by whoever brings its own count up to it.
	round, left, helpers atomic.Int64
	dismissed            atomic.Bool
	present              sync.WaitGroup
	aloneUntil           time.Time
	last                 time.Duration // of the last shared round
}

type share struct {
	taken atomic.Int64
	err   error
	_     [40]byte // a cache line each
}

// run does work on every share, and returns the error of the first that failed.
func (c *crew) run(work func(share int) error) error {
	if len(c.shares) == 1 {
		return work(0)
	}
	start := time.Now()
	if start.Before(c.aloneUntil) {
		for i := range c.shares {
			if err := work(i); err != nil {
				return err
			}
		}
		return nil
	}
	c.work = work
	c.left.Store(int64(len(c.shares)))
	round := c.round.Add(1)
	for helper := c.helpers.Load() + 1; helper < int64(len(c.shares)); helper++ {
		c.helpers.Add(1)
		c.present.Go(func() { c.help(int(helper)) })
	}
	c.take(0, round)
	for spins := 1; c.left.Load() > 0; spins++ {
		rest(spins)
	}
	// A stall means that the machine is busy, and helpers then cost more than they give.
	took := time.Since(start)
	if c.last > 0 && took > 2*time.Millisecond+8*c.last {
		c.aloneUntil = time.Now().Add(16 * took)
	}
	c.last = took
	for i := range c.shares {
		if err := c.shares[i].err; err != nil {
			return err
		}
	}
	return nil
}

func rest(spins int) {
	if spins%(1<<14) == 0 {
		runtime.Gosched()
	}
}

// take does the shares that are free, its own first, since that one's data is in its cache.
func (c *crew) take(own int, round int64) {
	for k := range c.shares {
		i := (own + k) % len(c.shares)
		if s := &c.shares[i]; s.taken.CompareAndSwap(round-1, round) {
			s.err = task.Guard(func() error { return c.work(i) })
			c.left.Add(-1)
		}
	}
}

func (c *crew) help(own int) {
	const patience = 1 << 19 // about a fifth of a millisecond
	defer c.helpers.Add(-1)
	for seen, spins := int64(0), 1; spins < patience && !c.dismissed.Load(); spins++ {
		if round := c.round.Load(); round != seen {
			c.take(own, round)
			seen, spins = round, 0
		} else {
			rest(spins)
		}
	}
}

// dismiss waits for the helpers to leave. The crew can run again.
func (c *crew) dismiss() {
	c.dismissed.Store(true)
	c.present.Wait()
	c.dismissed.Store(false)
}
