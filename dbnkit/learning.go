package dbnkit

// learning holds the options of model choice, structure search and classification.
type learning struct{}
