//go:build !linux

package frame

func allocate[T any](n int) []T { return make([]T, n) }
