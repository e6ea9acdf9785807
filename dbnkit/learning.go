package dbnkit

import "github.com/dbnkit/dbn/dbnkit/internal/learn/structure"

// learning holds the options of structure learning and model choice.
type learning struct {
	structure            structure.Settings
	maxLag, maxParents   *int
	required, forbidden  [][2]string // parent and child
	numeric, categorical []string
	folds                *int
}
