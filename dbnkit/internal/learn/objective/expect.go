package objective

import (
	"github.com/dbnkit/dbn/dbnkit/internal/base/task"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/internal/net/free"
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
	w := l.take()
	defer l.release(w)
	var sheet *cpd.DensitySheet
	var fused []int
	keeping := net.KeepingRows()
	own, ok := w.own.(engine.Expecter)
	if ok {
		e.Stats = keeping.NewStats()
		err = task.Guard(func() (err error) {
			e.Loglik, sheet, fused, err = own.Expect(keeping, e.Stats)
			return err
		})
	}
	if !ok || err != nil {
		sheet, fused = nil, nil
		e.Stats, e.Loglik, err = l.expect(keeping)
	}
	if err != nil {
		return Expectation{}, err
	}
	sheets, held := weightedSheets(net, l.job.Data, e.Stats, fused)
	if sheet != nil {
		sheets = append(sheets, sheet)
	}
	e.Params = newMStep(free.Named(net), sheets, held).maximize()
	return e, nil
}
