// Package lanetest runs tests on each target.
package lanetest

import (
	"testing"

	"github.com/lanewise/lanewise/internal/lane"
)

// OnEachTarget runs a subtest with each of this CPU's targets in force.
func OnEachTarget(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	original, err := lane.Current()
	if err != nil {
		t.Fatal(err)
	}
	use := func(target lane.Target) {
		if err := lane.Use(target); err != nil {
			t.Fatal(err)
		}
	}
	defer use(original)
	for _, target := range lane.Available() {
		use(target)
		t.Run(target.String(), test)
	}
}
