package conformance

import (
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit"
	"github.com/dbnkit/dbn/dbnkit/internal/testing/tables"
)

const lag = 2

// eachStream checks a law on every engine that starts a stream with the given options.
func eachStream(t *testing.T, specimens []specimen, options []dbnkit.Option, law func(trial) error) {
	started := 0
	for _, s := range specimens {
		for _, e := range s.serving("Filter") {
			c := newTrial(s, e, "Filter")
			_, err := dbnkit.NewStream(c.model, c.options(options...)...)
			if err == nil {
				started++
				check(t, "Stream/"+s.name+"/"+e.name, func() error { return c.obeys(law) })
			}
		}
	}
	if started < len(specimens) {
		t.Errorf("only %d streams started, on %d models", started, len(specimens))
	}
}

func (c trial) stream(options ...dbnkit.Option) *dbnkit.Stream {
	return must(dbnkit.NewStream(c.model, c.options(options...)...))
}

// pieces cuts a frame into pieces of 1, 2, 3... rows.
func pieces(df dataframe.DataFrame) []dataframe.DataFrame {
	var all []dataframe.DataFrame
	for first := 0; first < df.Nrow(); first += len(all) {
		all = append(all, tables.Rows(df, first, min(first+len(all)+1, df.Nrow())))
	}
	return all
}

func streamEqualsBatch(c trial) error {
	stream := c.stream()
	filtered := c.result("Filter")
	want := pieces(filtered)
	for i, piece := range pieces(c.obs) {
		err := match(must(stream.Push(piece)), want[i], rounding)
		if err != nil {
			return fmt.Errorf("push %d: %w", i+1, err)
		}
	}
	err := about("Belief", match(must(stream.Belief()), lastRows(filtered, 1), rounding))
	if c.serves("Predict") {
		forecast := must(stream.Predict(horizon, c.future(horizon)...))
		err = errors.Join(err, about("Predict", match(forecast, c.result("Predict"), rounding)))
	}
	if c.serves("Score") {
		err = errors.Join(err, about("Score", match(must(stream.Score()), c.result("Score"), rounding)))
	}
	return err
}

func TestStreamEqualsBatch(t *testing.T) {
	eachStream(t, append(longZoo(), zoo...), nil, streamEqualsBatch)
}

func TestStreamEqualsBatchOnOneSequence(t *testing.T) {
	eachStream(t, zoo, nil, func(c trial) error {
		c.specimen = c.tiled(12)
		return streamEqualsBatch(c)
	})
}

func TestInterleavedStreamEqualsBatch(t *testing.T) {
	eachStream(t, zoo, nil, func(c trial) error {
		c.obs = interleaved(c.obs)
		return streamEqualsBatch(c)
	})
}

func TestLaggedStreamEqualsSmooth(t *testing.T) {
	eachStream(t, zoo, []dbnkit.Option{dbnkit.Lag(lag)}, func(c trial) error {
		c.particles = manyParticles
		stream := c.stream(dbnkit.Lag(lag))
		for _, piece := range pieces(interleaved(c.obs)) {
			dbnkit.Check(stream.Absorb(piece))
		}
		return match(beliefs(must(stream.Smooth())), beliefs(lastRows(c.result("Smooth"), lag+1)), c.smoothingTolerance())
	})
}

func TestResumedStreamEqualsUnbrokenStream(t *testing.T) {
	path := filepath.Join(t.TempDir(), "stream")
	for name, options := range map[string][]dbnkit.Option{"plain": nil, "lagged": {dbnkit.Lag(lag)}} {
		t.Run(name, func(t *testing.T) {
			eachStream(t, zoo, options, func(c trial) error {
				unbroken := c.stream(options...)
				resumed := c.stream(options...)
				var errs []error
				for _, piece := range pieces(interleaved(c.obs)) {
					errs = append(errs, about("Push", match(must(resumed.Push(piece)), must(unbroken.Push(piece)), 0)))
					dbnkit.Check(resumed.Save(path))
					resumed = must(dbnkit.LoadStream(path, c.model, c.options(options...)...))
				}
				if c.serves("Predict") {
					future := c.future(horizon)
					errs = append(errs, about("Predict", match(must(resumed.Predict(horizon, future...)), must(unbroken.Predict(horizon, future...)), 0)))
				}
				if c.serves("Score") {
					errs = append(errs, about("Score", match(must(resumed.Score()), must(unbroken.Score()), 0)))
				}
				if options != nil {
					errs = append(errs, about("Smooth", match(must(resumed.Smooth()), must(unbroken.Smooth()), 0)))
				}
				return errors.Join(errs...)
			})
		})
	}
}
