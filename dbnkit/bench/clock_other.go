//go:build !unix

package main

// cpuTime is the wall clock here, which on one thread of an idle machine is much the same.
var cpuTime = wallTime
