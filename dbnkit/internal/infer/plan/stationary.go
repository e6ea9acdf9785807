package plan

import (
	"errors"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/junction"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/kalman"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/parts"
)

// Stationary writes, as the last step's, the marginals that a network tends to. The job is
// for Filter, on one sequence of MaxLag+1 steps without evidence.
func Stationary(job *engine.Job, out *engine.Output) error {
	err := stationaryWhole(job, out)
	if engine.IsUnsuited(err) {
		err = parts.Each(job, out, stationaryWhole)
	}
	if engine.IsUnsuited(err) {
		return errors.New("no exact engine applies to this model when nothing is observed; Predict many steps ahead, or Simulate")
	}
	return err
}

func stationaryWhole(job *engine.Job, out *engine.Output) error {
	err := junction.Stationary(job, out)
	if engine.IsUnsuited(err) {
		return kalman.Stationary(job, out)
	}
	return err
}
