package plan

import (
	"github.com/dbnkit/dbn/dbnkit/internal/engine/grid"
	"github.com/dbnkit/dbn/dbnkit/internal/engine/kalman"
)

var quadrature = []provider{{name: "grid", open: grid.Open}}

var approximateGaussian = []provider{{name: "ukf", open: kalman.OpenUnscented}, {name: "ekf", open: kalman.OpenExtended}}
