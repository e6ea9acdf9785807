package oracle

import (
	"context"

	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// Case is a network with evidence that it allows.
type Case struct {
	Net  *network.Network
	Data *evidence.Data
}

// Job returns a job on the case.
func (c Case) Job(verb engine.Verb) *engine.Job {
	return &engine.Job{Verb: verb, Net: c.Net, Data: c.Data, Task: task.Start(context.Background(), string(verb), false)}
}

// Append adds the steps of another case from first to end, as a new sequence.
func (c Case) Append(from Case, first, end int) {
	for i, v := range c.Net.Variables {
		source, series := &from.Data.Series[i], &c.Data.Series[i]
		series.Complete = source.Complete
		if source.States != nil {
			series.States = append(series.States, source.States[first:end]...)
		}
		if source.Soft != nil {
			series.Soft = append(series.Soft, source.Soft[first*len(v.States):end*len(v.States)]...)
		}
		if source.Values != nil {
			series.Values = append(series.Values, source.Values[first*len(v.Columns):end*len(v.Columns)]...)
		}
	}
	c.Data.Bounds = append(c.Data.Bounds, c.Data.Steps()+end-first)
}

// Steps returns the case whose one sequence is the steps from first to end.
func (c Case) Steps(first, end int) Case {
	cut := Case{c.Net, &evidence.Data{Bounds: []int{0}, Series: make([]evidence.Series, len(c.Data.Series))}}
	cut.Append(c, first, end)
	return cut
}

func (c Case) state(node, step int) int32 {
	if states := c.Data.Series[node].States; states != nil {
		return states[step]
	}
	return -1
}
