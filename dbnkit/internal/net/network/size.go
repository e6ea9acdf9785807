package network

import (
	"fmt"
	"slices"

	"github.com/dbnkit/dbn/dbnkit/internal/net/cpd"
	"github.com/dbnkit/dbn/dbnkit/model"
)

// checkBlanks limits the numbers that all the blank distributions need together,
// since a small file can declare many. One that is too large alone says so itself.
func (c *compiler) checkBlanks(nodes []model.Node) error {
	total := 0.0
	for i, node := range nodes {
		for _, declared := range append(slices.Clip(node.Initial), node.CPD) {
			if !declared.Blank() || declared.Kind == model.KindNoisyOR {
				continue
			}
			if cells := c.blankCells(&c.Variables[i], declared); cells <= cpd.MaxCells {
				total += cells
			}
		}
	}
	if total > cpd.MaxCells {
		return fmt.Errorf("the blank distributions need %.3g numbers in all, and the limit is %d", total, cpd.MaxCells)
	}
	return nil
}

func (c *compiler) blankCells(v *Variable, declared model.CPD) float64 {
	cases, perColumn := float64(max(1, declared.Components)), 1
	for _, text := range declared.Parents {
		if p, err := c.parent(text); err == nil { // connect reports the error
			cases *= float64(max(1, len(c.Variables[p.Variable].States)))
			perColumn += len(c.Variables[p.Variable].Columns)
		}
	}
	if declared.Covariance == model.Full || declared.Covariance == model.Tied {
		perColumn += len(v.Columns)
	}
	return cases * float64(len(v.States)+len(v.Columns)) * float64(perColumn)
}
