package task

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Parallel runs work(0) to work(n-1) on all cores. It returns the error of the
// lowest index that failed, so the outcome does not depend on the scheduling.
// A panic in work becomes an error.
func Parallel(n int, work func(i int) error) error {
	if n == 1 {
		return Guard(func() error { return work(0) })
	}
	errs := make([]error, n)
	var next atomic.Int64
	var failed atomic.Bool
	drain := func() {
		for !failed.Load() {
			i := int(next.Add(1)) - 1
			if i >= n {
				return
			}
			errs[i] = Guard(func() error { return work(i) })
			if errs[i] != nil {
				failed.Store(true)
			}
		}
	}
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		workers.Go(drain)
	}
	drain()
	workers.Wait()
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

// Both is Parallel for two different pieces of work.
func Both(first, second func() error) error {
	return Parallel(2, func(i int) error { return []func() error{first, second}[i]() })
}

// Ranges cuts [0, n) into pieces of the given size and runs them in parallel.
func Ranges(n, size int, work func(first, end int) error) error {
	if 0 < n && n <= size { // saves an allocation, which counts in a stream
		return Guard(func() error { return work(0, n) })
	}
	return Parallel((n+size-1)/size, func(i int) error {
		return work(i*size, min(n, (i+1)*size))
	})
}
