package plan

import "github.com/dbnkit/dbn/dbnkit/internal/engine/junction"

var exactDiscrete = []provider{
	{name: "interface", open: junction.Open, exact: true},
}
