package dbnkit

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-gota/gota/dataframe"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/bind"
	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/learn"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// Shard is one piece of a data set, which holds whole sequences.
type Shard struct {
	// Name stands for the shard in errors.
	Name string
	// Read returns the same rows at every call. Different shards are read at the same time.
	Read func() (dataframe.DataFrame, error)
}

// FileShards returns a shard for each file, which [ReadCSV] reads with the options.
func FileShards(paths []string, options ...Option) []Shard {
	shards := make([]Shard, len(paths))
	for i, path := range paths {
		shards[i] = Shard{path, func() (dataframe.DataFrame, error) { return ReadCSV(path, options...) }}
	}
	return shards
}

// FitShards is [Fit] for more data than memory holds. It reads every shard again
// for each pass, and holds one at a time on each core. Sequences in different
// shards are independent, even if they have the same id.
func FitShards(m *Model, shards []Shard, options ...Option) (FitResult, error) {
	return fitting("FitShards", m, options, func(c *call) (fitted learn.Result, err error) {
		if len(shards) == 0 {
			return fitted, errors.New("there are no shards")
		}
		if len(shards) == 1 {
			err = c.onShard(shards, 0, func(part *call, obs dataframe.DataFrame) (err error) {
				fitted, err = part.fitFrame(obs)
				return err
			})
			return fitted, err
		}
		if err := c.listShardStates(shards); err != nil {
			return fitted, err
		}
		visit := func(i int, use func(*evidence.Data) error) error {
			return c.onShard(shards, i, func(part *call, obs dataframe.DataFrame) error {
				if err := part.observe(obs, 0); err != nil {
					return err
				}
				return use(part.data)
			})
		}
		return learn.FitShards(engine.Job{Verb: engine.Fit, Net: c.net, Task: c.task, Settings: c.Settings}, learn.Shards{Count: len(shards), Visit: visit}, c.fit)
	})
}

// onShard reads a shard and runs body on a copy of the call. Errors name the shard.
func (c *call) onShard(shards []Shard, i int, body func(*call, dataframe.DataFrame) error) error {
	name := shards[i].Name
	if name == "" {
		name = fmt.Sprintf("shard %d", i+1)
	}
	if shards[i].Read == nil {
		return fmt.Errorf("%s has no Read function", name)
	}
	if err := c.task.Err(); err != nil && len(shards) > 1 {
		return err
	}
	obs, err := shards[i].Read()
	if err != nil {
		return fmt.Errorf("reading shard %d: %w", i+1, err)
	}
	own := *c.settings
	part := &call{settings: &own, name: c.name, net: c.net, task: c.task}
	err = task.Guard(func() error { return body(part, obs) })
	var atStep *evidence.StepError
	if errors.As(err, &atStep) {
		err = fmt.Errorf("%s: %w", part.line.Place(atStep.Step), atStep.Err)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// listShardStates gives the nodes that were declared without states those of all the shards.
func (c *call) listShardStates(shards []Shard) error {
	if !slices.ContainsFunc(c.net.Variables, func(v network.Variable) bool { return v.Unlisted }) {
		return nil
	}
	listed := make([][]network.Variable, len(shards))
	err := task.Parallel(len(shards), func(i int) error {
		return c.onShard(shards, i, func(part *call, obs dataframe.DataFrame) error {
			err := part.listStates(obs)
			if err == nil {
				listed[i] = part.net.Variables
			}
			return err
		})
	})
	declared := c.net.Spec()
	for node, v := range c.net.Nodes() {
		if err != nil || !v.Unlisted {
			continue
		}
		var labels []string
		for _, variables := range listed {
			labels = append(labels, variables[node].States...)
		}
		column := frame.Strings(v.Name, labels)
		declared.Nodes[node].States, err = bind.Labels(&column)
	}
	if err == nil {
		c.net, err = network.Compile(declared)
	}
	return err
}
