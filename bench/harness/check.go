// Package harness is what the benchmarks share: a turn on each target, and the hardware's limit.
package harness

import "testing"

// Check ends a test or benchmark if there is an error.
func Check(tb testing.TB, err error) {
	if err != nil {
		tb.Helper() // only here, since it is too slow for a timed loop
		tb.Fatal(err)
	}
}
