package plan

import (
	"github.com/dbnkit/dbn/dbnkit/internal/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/evidence"
	"github.com/dbnkit/dbn/dbnkit/internal/model"
)

// Rewritten does for the data of a stream, once rewritten, what Open does for other data.
func Rewritten(net *model.Network, data *evidence.Data) error {
	return settleStatic(&engine.Job{Net: net, Data: data})
}
