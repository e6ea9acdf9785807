//go:build !linux

package frame

// Allocate returns n zeros.
func Allocate[T any](n int) []T { return make([]T, n) }
