package plan

import "github.com/dbnkit/dbn/dbnkit/internal/engine/particle"

var sampling = []provider{{name: "particle", open: particle.Open, particles: true}}
