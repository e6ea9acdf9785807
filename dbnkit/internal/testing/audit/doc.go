// Package audit tests the promise: under default options an answer is right, or it is an error.
//
// It draws small seeded models that have no exact engine, asks the public verbs about
// them, and compares with enumeration or quadrature that shares no code with the engines.
// By default it draws a few of each family. The full audit is
//
//	go test ./dbnkit/internal/testing/audit -v -models 2040
package audit
