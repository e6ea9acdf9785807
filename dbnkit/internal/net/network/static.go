package network

import (
	"fmt"

	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/model"
)

// connectStatic gives a static node its declared family in the first slice, and
// an exact copy of itself in every other. Engines then need no case for it.
func (c *compiler) connectStatic(declared Family, node model.Node) error {
	if len(node.Initial) > 0 {
		return fmt.Errorf("%s: it is static, so it has one distribution and no initial one", declared.Title)
	}
	for _, p := range declared.Parents {
		if p.Lag > 0 || !c.Variables[p.Variable].Static {
			return fmt.Errorf("%s: it is static, so its parents must be static nodes without a lag, and %q is not", declared.Title, c.ParentName(p))
		}
	}
	v := &c.Variables[declared.Node]
	carried := Family{Node: declared.Node, Title: declared.Title, Carried: true, listed: 1,
		Shape: cpd.Shape{States: v.States, Columns: v.Columns, Cases: 1, Params: c.Params}}
	err := carried.addParent(Parent{declared.Node, 1}, v)
	carried.Shape.Listed = len(carried.Shape.Regressors)
	if err == nil {
		carried.CPD, err = cpd.NewCopy(carried.Shape, v.Observed)
	}
	if err != nil {
		return c.Blame(&carried, err)
	}
	v.Lag, c.MaxLag = 1, max(c.MaxLag, 1)
	v.Families, c.Families = []int{len(c.Families), len(c.Families) + 1}, append(c.Families, declared, carried)
	return nil
}
