package harness

import (
	"iter"
	"testing"

	"github.com/lanewise/lanewise/kernels"
)

// OnEach makes each of some targets current in turn, and then restores the one that was.
func OnEach(tb testing.TB, targets []kernels.Target) iter.Seq[kernels.Target] {
	return func(yield func(kernels.Target) bool) {
		before, err := kernels.CurrentTarget()
		Check(tb, err)
		defer func() { Check(tb, kernels.UseTarget(before)) }()
		for _, target := range targets {
			if Check(tb, kernels.UseTarget(target)); !yield(target) {
				return
			}
		}
	}
}

// OnTargets is [OnEach] of the machine's vector targets, or of the generic one if it has none.
func OnTargets(tb testing.TB) iter.Seq[kernels.Target] {
	targets := kernels.Targets()
	if len(targets) > 1 {
		targets = targets[1:]
	}
	return OnEach(tb, targets)
}
