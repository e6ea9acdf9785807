package driver

import "github.com/dbnkit/dbn/dbnkit/internal/infer/engine"

// NewDifferentiator is engine.Differentiable's. It returns nil if the engine has none.
func (r *Run) NewDifferentiator() engine.Differentiator {
	if e, ok := r.heaviest.Engine.(engine.Differentiable); ok && len(r.parts) == 1 {
		return e.NewDifferentiator()
	}
	return nil
}
