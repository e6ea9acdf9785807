// Package released has only tests: what a release saved still opens, and goes on
// to the results that the release gave.
//
// The folder testdata has hand-written models and simulated data. Below it, a
// folder for each release has the files that it saved, and its answers. They stand
// for users' files: never change them. To add a release's, run these tests on its
// source with -save NAME. The tests of package model guard every key of a model file.
package released
