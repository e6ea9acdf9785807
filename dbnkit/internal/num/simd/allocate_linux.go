package simd

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// Allocate asks for huge pages under a large array: faulting it in by 4 KiB
// pages takes longer than computing its values.
func Allocate[T any](n int) []T {
	const worthwhile, page = 1 << 20, 4096
	cells := make([]T, n)
	if size := n * int(unsafe.Sizeof(*new(T))); size >= worthwhile {
		// Large objects start on a page. The advice is only a hint, so failure is harmless.
		_ = unix.Madvise(unsafe.Slice((*byte)(unsafe.Pointer(&cells[0])), size&^(page-1)), unix.MADV_HUGEPAGE)
	}
	return cells
}
