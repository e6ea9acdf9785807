package plan

import (
	"fmt"
	"math"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// settleStatic checks that each static node has one value a sequence, and carries
// it into the later steps that leave it empty.
func settleStatic(job *engine.Job) error {
	for node := range job.Net.Nodes() {
		v, series := &job.Net.Variables[node], &job.Data.Series[node]
		if !v.Static || series.Empty() || job.Verb == engine.Stream {
			continue
		}
		settled := evidence.Series{States: slices.Clone(series.States), Soft: series.Soft, Values: slices.Clone(series.Values)}
		for i, first := range job.Data.Bounds[:job.Data.Sequences()] {
			if err := carry(v, &settled, first, job.Data.Bounds[i+1]); err != nil {
				return err
			}
		}
		settled.Complete = settled.Soft == nil && !slices.Contains(settled.States, -1) && !slices.ContainsFunc(settled.Values, math.IsNaN)
		// A hidden number is carried by a Gaussian without noise, under which a repeat has no density.
		if v.Discrete() || v.Observed {
			*series = settled
		}
	}
	return nil
}

func carry(v *network.Variable, s *evidence.Series, first, end int) error {
	fault := func(step int, format string, args ...any) error {
		return &evidence.StepError{Step: step, Err: fmt.Errorf("node %q is static, so it has one value a sequence, but %s", v.Name, fmt.Sprintf(format, args...))}
	}
	for step := first + 1; s.States != nil && step < end; step++ {
		if before, now := s.States[step-1], s.States[step]; now < 0 {
			s.States[step] = before
		} else if before >= 0 && before != now {
			return fault(step, "it changes from %q to %q", v.States[before], v.States[now])
		}
	}
	dim := len(v.Columns)
	for i := (first + 1) * dim; s.Values != nil && i < end*dim; i++ {
		if before, now := s.Values[i-dim], s.Values[i]; math.IsNaN(now) {
			s.Values[i] = before
		} else if before != now && !math.IsNaN(before) {
			return fault(i/dim, "column %q changes from %v to %v", v.Columns[i%dim], before, now)
		}
	}
	for step, seen := first, false; s.Soft != nil && step < end; step++ {
		if math.IsNaN(s.Soft[step*len(v.States)]) {
			continue
		}
		if seen {
			return fault(step, "a second row has soft evidence on it, which would count again; keep one row's, or give the node an observed child for repeated readings")
		}
		seen = true
	}
	return nil
}

// Rewritten does for the data of a stream, once rewritten, what Open does for other data.
func Rewritten(net *network.Network, data *evidence.Data) error {
	return settleStatic(&engine.Job{Net: net, Data: data})
}
