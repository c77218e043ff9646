package main

import (
	"fmt"
	"os"
)

// A run takes many minutes, so a job that fails must not cost the results of the others.

// failure is the panic that ends a job.
type failure string

var anyFailed bool

// attempt calls f. If that fails, it prints why, among the results.
func attempt(job string, f func()) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			anyFailed = true
			fmt.Printf("--- FAIL: %s: %s\n", job, cause)
		default:
			panic(cause)
		}
	}()
	f()
}

// measureJob prints the results of a job, or why it has none.
func measureJob(job string, measure func() []result) {
	attempt(job, func() {
		results := measure()
		if len(results) == 0 {
			failf("nothing was measured")
		}
		printResults(job, results)
	})
}

func exitIfAnyFailed() {
	if anyFailed {
		os.Exit(1)
	}
}

func failf(format string, arguments ...any) { panic(failure(fmt.Sprintf(format, arguments...))) }

func check(err error) {
	if err != nil {
		failf("%v", err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func expect(counted float64, want int) {
	if counted != float64(want) {
		failf("wrong count: %v in place of %d", counted, want)
	}
}
