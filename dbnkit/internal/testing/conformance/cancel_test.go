package conformance

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"testing"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit"
)

// countdown is a context that cancels itself once it has been asked a number of times.
type countdown struct {
	context.Context
	cancel  context.CancelFunc
	allowed int64
	asked   atomic.Int64
}

func cancelAfter(allowed int64) *countdown {
	ctx, cancel := context.WithCancel(context.Background())
	if allowed == 0 {
		cancel()
	}
	return &countdown{Context: ctx, cancel: cancel, allowed: allowed}
}

func (c *countdown) Err() error {
	if c.asked.Add(1) > c.allowed {
		c.cancel()
	}
	return c.Context.Err()
}

// stopsWhenCancelled cancels a call before it starts, and half way through its checks.
func stopsWhenCancelled(call func(dbnkit.Option) error) error {
	whole := cancelAfter(math.MaxInt64)
	dbnkit.Check(call(dbnkit.Context(whole)))
	checks := whole.asked.Load()
	for _, allowed := range []int64{0, checks / 2} {
		err := call(dbnkit.Context(cancelAfter(allowed)))
		if err == nil {
			return fmt.Errorf("cancelled after %d of %d checks, the call ran to its end", allowed, checks)
		}
		if !errors.Is(err, context.Canceled) {
			return fmt.Errorf("the error does not wrap the context's: %w", err)
		}
	}
	return nil
}

func TestCancellingStopsACall(t *testing.T) {
	eachTrial(t, zoo, verbs, func(c trial) error {
		return stopsWhenCancelled(func(ctx dbnkit.Option) error {
			_, err := c.call(c.verb, ctx)
			return err
		})
	})
}

func TestCancellingStopsAStream(t *testing.T) {
	eachStream(t, zoo, nil, func(c trial) error {
		return stopsWhenCancelled(func(ctx dbnkit.Option) error {
			stream, err := dbnkit.NewStream(c.model, c.options(ctx)...)
			if err != nil {
				return err
			}
			return stream.Absorb(c.obs)
		})
	})
}

func TestCancellingStopsASimulation(t *testing.T) {
	check(t, "hmm", func() error {
		return stopsWhenCancelled(func(ctx dbnkit.Option) error {
			_, err := dbnkit.Simulate(named("hmm").model, 2000, dbnkit.Sequences(4), ctx)
			return err
		})
	})
}

// interruption is a context that fails one check, as when a notebook's cell is stopped and run again.
type interruption struct {
	context.Context
	checksLeft atomic.Int64
}

func (i *interruption) Err() error {
	if i.checksLeft.Add(-1) == 0 {
		return context.Canceled
	}
	return nil
}

// A stream keeps its workers, so nothing of a push that was cut short may stay in them.
func TestAnInterruptedPushChangesNothing(t *testing.T) {
	eachStream(t, zoo, []dbnkit.Option{dbnkit.Lag(lag)}, func(c trial) error {
		ctx := &interruption{Context: context.Background()}
		unbroken := c.stream(dbnkit.Lag(lag))
		interrupted := c.stream(dbnkit.Lag(lag), dbnkit.Context(ctx))
		var errs []error
		for _, piece := range pieces(interleaved(c.obs)) {
			var got dataframe.DataFrame
			err := context.Canceled
			for check := int64(1); errors.Is(err, context.Canceled); check++ {
				ctx.checksLeft.Store(check)
				got, err = interrupted.Push(piece)
			}
			ctx.checksLeft.Store(0)
			errs = append(errs, match(must(got, err), must(unbroken.Push(piece)), 0))
		}
		return errors.Join(append(errs, match(must(interrupted.Smooth()), must(unbroken.Smooth()), 0))...)
	})
}
