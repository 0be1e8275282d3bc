package decfloat

import (
	"testing"

	"github.com/lanewise/lanewise/bench/harness"
	"github.com/lanewise/lanewise/kernels"
	"github.com/lanewise/lanewise/typesys/decfloat"
)

// kernelSet is the kernels of one width that libbid has a counterpart of.
type kernelSet[T any] struct {
	arithmetic map[string]func(dst, a, b []T)
	compare    func(dst []int8, a, b []T)
	sum        func(*decfloat.Sum, []T)
}

var (
	kernels64 = kernelSet[decfloat.Decimal64]{map[string]func(dst, a, b []decfloat.Decimal64){
		"Add": kernels.AddBID64, "Sub": kernels.SubBID64, "Mul": kernels.MulBID64, "Div": kernels.DivBID64,
	}, kernels.CompareBID64, kernels.SumBID64}
	kernels128 = kernelSet[decfloat.Decimal128]{map[string]func(dst, a, b []decfloat.Decimal128){
		"Add": kernels.AddBID128, "Sub": kernels.SubBID128, "Mul": kernels.MulBID128, "Div": kernels.DivBID128,
	}, kernels.CompareBID128, kernels.SumBID128}
)

func TestKernels(t *testing.T) {
	testKernels(t, width64, kernels64)
	testKernels(t, width128, kernels128)
}

func testKernels[T decimal[T]](t *testing.T, w width[T], k kernelSet[T]) {
	for r := range batches {
		a, b := w.hardPairs(r, batchRows)
		for name, kernel := range k.arithmetic {
			got, want := make([]T, len(a)), make([]T, len(a))
			libbid[T, T](name+w.name)(want, make([]uint32, len(a)), a, b, decfloat.HalfEven)
			for target := range harness.OnEach(t, kernels.Targets()) {
				kernel(got, a, b)
				for i := range got {
					if got[i] != want[i] && (!a[i].IsNaN() || !b[i].IsNaN() || !got[i].IsNaN()) {
						t.Fatalf("%sBID%s(%v, %v) on %v: got %v, libbid has %v", name, w.name, a[i], b[i], target, got[i], want[i])
					}
				}
			}
		}
	}
}

func benchmarkKernels[T any](b *testing.B, w width[T], data dataSet, k kernelSet[T]) {
	x, y := columns(data, w.digits, w.parse)
	dst, order := make([]T, benchRows), make([]int8, benchRows)
	for target := range harness.OnTargets(b) {
		for _, name := range operations {
			if kernel := k.arithmetic[name]; kernel != nil {
				measure(b, name+"/"+target.String(), func() { kernel(dst, x, y) })
			}
		}
		measure(b, "Compare/"+target.String(), func() { k.compare(order, x, y) })
		measure(b, "Sum/"+target.String(), func() {
			var sum decfloat.Sum
			k.sum(&sum, x)
			sum.Total()
		})
	}
}
