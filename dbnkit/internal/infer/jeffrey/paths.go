package jeffrey

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/driver"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/num/resample"
)

// SamplePaths implements driver.Runner. Each draw first draws the soft cells'
// states, so nothing is exponential here.
func (j *jeffrey) SamplePaths(draws []*engine.Output) error {
	return task.Parallel(len(draws), func(i int) error {
		var b batch
		rng := task.Key(j.Seed).At(i, engine.ForPaths).Rand()
		for sequence, cells := range j.cells {
			choices := make([]int, len(cells))
			for k, c := range cells {
				choices[k] = resample.Draw(c.probs, rng.Float64())
			}
			b.add(j, sequence, choices, 1)
		}
		e, err := b.open(j, rng.Uint64())
		if err == nil {
			err = e.SamplePaths(draws[i : i+1])
		}
		return b.place(err)
	})
}

// ListPaths implements driver.Runner.
func (j *jeffrey) ListPaths(nodes []int, visit func(sequence int, states []int32, p float64) error) error {
	probs, current := map[string]float64{}, 0 // the keys sort as the paths do
	flush := func() error {
		for _, key := range slices.Sorted(maps.Keys(probs)) {
			states := make([]int32, len(key)/4)
			for i := range states {
				states[i] = int32(binary.BigEndian.Uint32([]byte(key[4*i:][:4])))
			}
			if err := visit(current, states, min(1, probs[key])); err != nil {
				return err
			}
		}
		clear(probs)
		return nil
	}
	var key []byte
	err := j.inBatches(1, func(b *batch, e driver.Runner) error {
		if b.sequences[0] != current {
			if err := flush(); err != nil {
				return err
			}
			current = b.sequences[0]
		}
		return e.ListPaths(nodes, func(_ int, states []int32, p float64) error {
			key = key[:0]
			for _, state := range states {
				key = binary.BigEndian.AppendUint32(key, uint32(state))
			}
			probs[string(key)] += b.weights[0] * p
			if len(probs) > engine.MaxListed {
				return engine.ErrTooManyPaths
			}
			return nil
		})
	})
	if err != nil {
		return err
	}
	return flush()
}
