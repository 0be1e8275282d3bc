package harness

import (
	"testing"

	"github.com/lanewise/lanewise/kernels"
)

func TestOnEachRestoresTheTarget(t *testing.T) {
	before, err := kernels.CurrentTarget()
	Check(t, err)
	for target := range OnEach(t, kernels.Targets()) {
		if current, _ := kernels.CurrentTarget(); current != target {
			t.Errorf("%v is current in the turn of %v", current, target)
		}
		break
	}
	if after, _ := kernels.CurrentTarget(); after != before {
		t.Errorf("%v is current, but %v was", after, before)
	}
}

func TestRaceReportsEveryContestant(t *testing.T) {
	work, ranOn := Copier(1<<16), map[kernels.Target]bool{}
	result := testing.Benchmark(func(b *testing.B) {
		Race(b, 1024, 1<<16, func() {
			current, _ := kernels.CurrentTarget()
			ranOn[current] = true
			work()
		}, Peer{"go", work})
	})
	names := []string{Limit, "go"}
	for target := range OnTargets(t) {
		if names = append(names, target.String()); !ranOn[target] {
			t.Errorf("the kernel never ran on %v", target)
		}
	}
	for _, name := range names {
		if result.Extra[name+"-ns/row"] <= 0 {
			t.Errorf("%s has no time in %v", name, result.Extra)
		}
	}
}
