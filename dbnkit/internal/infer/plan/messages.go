package plan

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/dbnkit/dbn/dbnkit/internal/infer/engine"
	"github.com/dbnkit/dbn/dbnkit/internal/infer/junction"
)

// Messages opens the forward and backward variables, which engine "interface" has.
func Messages(job *engine.Job, name string) (*junction.Messages, error) {
	own := provider{name: "interface"}
	switch {
	case name != Auto && name != own.name:
		return nil, fmt.Errorf("engine %q does not give forward and backward variables; engine %q does", name, own.name)
	case needsJeffrey(job):
		return nil, errors.New("there are no forward and backward variables under Jeffrey's rule")
	}
	if err := cmp.Or(own.checkSettings(job), settleStatic(job)); err != nil {
		return nil, err
	}
	return junction.OpenMessages(job)
}
