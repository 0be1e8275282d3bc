package harness

import (
	"testing"

	"github.com/lanewise/lanewise/kernels"
	"github.com/lanewise/lanewise/runtime/batch"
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

func TestColumnBytesLeavesOutWhatABatchShares(t *testing.T) {
	strings := &batch.Column{Len: 3, Data: make([]byte, 1000), Offsets: []int32{100, 110, 130, 160}}
	lists := &batch.Column{Len: 1, Offsets: []int32{1, 2}, Children: []*batch.Column{strings}}
	if got, want := ColumnBytes([]*batch.Column{strings, lists}), (12+60)+(4+4+20); got != want {
		t.Errorf("got %d bytes, want %d", got, want)
	}
}
