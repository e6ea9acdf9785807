package driver

import (
	"testing"

	"github.com/dbnkit/dbn/dbnkit/internal/data/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

func TestSharesFollowTheCostAndCoverEveryStep(t *testing.T) {
	const sequences, length = 64, 1000
	data := &evidence.Data{}
	for i := range sequences + 1 {
		data.Bounds = append(data.Bounds, i*length)
	}
	r := &Run{Job: &engine.Job{Data: data}}
	for name, c := range map[string]struct {
		profile engine.Profile
		stats   network.Stats
		want    int
	}{
		"trivial":         {engine.Profile{StepCost: 1}, nil, 1},
		"short":           {engine.Profile{StepCost: 100}, nil, 16},
		"long":            {engine.Profile{StepCost: 5e4}, nil, sequences},
		"with statistics": {engine.Profile{StepCost: 5e4}, network.Stats{}, 16},
		"large":           {engine.Profile{StepCost: 5e4, Bytes: engine.MaxBytes / 2}, nil, 2},
		"serial":          {engine.Profile{StepCost: 5e4, Serial: true}, nil, 1},
	} {
		shares := r.cut(&part{profile: c.profile}, engine.Share{Stats: c.stats})
		if len(shares) != c.want {
			t.Errorf("%s: %d shares, want %d", name, len(shares), c.want)
		}
		end := 0
		for _, share := range shares {
			if share.First != end || share.End%length != 0 {
				t.Errorf("%s: share %v follows step %d", name, share.Span, end)
			}
			end = share.End
		}
		if end != data.Steps() {
			t.Errorf("%s: the shares end at step %d", name, end)
		}
	}
}
