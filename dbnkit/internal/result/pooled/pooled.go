// Package pooled mixes the marginals of several draws of the parameters into one result.
package pooled

import (
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/frame"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/plan"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
	"github.com/dbnkit/dbn/dbnkit/internal/result"
	"github.com/dbnkit/dbn/dbnkit/internal/result/summary"
)

// So many draws are pooled that their results have about cellBudget cells in all.
const fewestDraws, mostDraws, cellBudget = 20, 400, 1 << 25

// Request describes the result.
type Request struct {
	Engine    string
	Layout    result.Layout
	Nodes     []int
	Summaries summary.Request
}

// Smooth mixes the smoothed beliefs under some of the networks that draws returns.
func Smooth(job engine.Job, r Request, draws func(n int) ([]*network.Network, error)) (frame.Frame, error) {
	progress, levels := job.Task, r.Summaries.Levels
	job.Task = progress.Quiet()
	if levels != nil {
		r.Summaries.Levels = knotLevels()
	}
	blank, _, err := result.Beliefs(r.Layout, job.Net, r.Nodes, r.Summaries)
	if err != nil {
		return nil, err
	}
	shape, err := blank.Finish()
	if err != nil {
		return nil, err
	}
	nets, err := draws(min(mostDraws, max(fewestDraws, cellBudget/max(1, len(shape)*shape.Rows()))))
	if err != nil {
		return nil, err
	}
	progress.Stage("Smooth, over the draws", len(nets))
	results := make([]frame.Frame, len(nets))
	err = task.Parallel(len(nets), func(i int) error {
		own := job
		own.Net = nets[i]
		own.Seed = uint64(task.Key(job.Seed).At(i))
		smoothed, err := r.smooth(own)
		if err != nil {
			return err
		}
		results[i] = smoothed[:len(shape)] // without an engine's diagnostics
		return progress.Advance(1)
	})
	if err != nil {
		return nil, err
	}
	return pool(results, len(r.Layout.Keys()), levels, progress)
}

func (r Request) smooth(job engine.Job) (frame.Frame, error) {
	data := *job.Data
	data.Series = slices.Clone(data.Series) // the planner may replace one
	job.Data = &data
	opened, err := plan.Open(&job, r.Engine)
	if err != nil {
		return nil, err
	}
	builder, out, err := result.Beliefs(r.Layout, job.Net, r.Nodes, r.Summaries)
	if err == nil {
		err = opened.Smooth(out)
	}
	if err != nil {
		return nil, err
	}
	return builder.Finish()
}
