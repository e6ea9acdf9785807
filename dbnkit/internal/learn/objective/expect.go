package objective

import (
	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/plan"
	"github.com/dbnkit/dbn/dbnkit/internal/net/network"
)

// Expectation is an E-step, and the M-step of the named parameters.
type Expectation struct {
	Loglik float64
	// Stats serve each distribution's Update.
	Stats network.Stats
	// Params has the next value of each named parameter, for Network.WithParams. See MaximizeNamed.
	Params []float64
}

// Expect is the E-step, if the engine has one. Like AddGradient, it keeps what it can from call to call.
func (l *Likelihood) Expect(net *network.Network) (e Expectation, err error) {
	err = task.Guard(func() error {
		opened, err := plan.Open(l.jobAt(engine.Fit, net.KeepingRows()), l.Engine)
		if err != nil {
			return err
		}
		e.Stats, e.Loglik, err = opened.Expect()
		if err == nil {
			e.Params = MaximizeNamed(net, l.job.Data, e.Stats)
		}
		return err
	})
	return e, err
}
