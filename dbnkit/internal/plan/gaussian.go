package plan

import "github.com/dbnkit/dbn/dbnkit/internal/engine/kalman"

var exactGaussian = []provider{{name: "kalman", open: kalman.Open, exact: true}}
