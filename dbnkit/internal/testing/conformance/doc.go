// Package conformance has only tests: the laws that every engine obeys, checked
// through the public API on a zoo of small models with simulated data.
//
// The laws name no engine. They read from Explain which engines there are and what
// each serves, so a new engine is covered as soon as it serves a model in testdata.
// A subtest is named LAW/VERB/MODEL/ENGINE.
package conformance
