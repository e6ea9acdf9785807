package dbnkit

// queries holds the options of the queries on general networks.
type queries struct {
	verb string
}
