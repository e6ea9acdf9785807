package plan

import "github.com/dbnkit/dbn/dbnkit/internal/engine/kalman"

var approximateGaussian = []provider{{name: "ukf", open: kalman.OpenUnscented}, {name: "ekf", open: kalman.OpenExtended}}
