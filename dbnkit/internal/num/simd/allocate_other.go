//go:build !linux

package simd

// Allocate returns n zeros.
func Allocate[T any](n int) []T { return make([]T, n) }
