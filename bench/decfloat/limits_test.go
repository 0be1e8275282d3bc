package decfloat

import (
	"strings"
	"testing"

	"github.com/lanewise/lanewise/bench/harness"
)

// benchmarkLimits copies as many bytes as each operation reads and writes.
func benchmarkLimits[T any](b *testing.B, w width[T], data dataSet) {
	column, texts := harness.Size(make([]T, benchRows)), len(strings.Join(strs(data, w.digits), ""))
	limit := func(moved int, operations ...string) {
		for _, operation := range operations {
			measure(b, operation+"/"+harness.Limit, harness.Copier(moved))
		}
	}
	limit(3*column, "Add", "Sub", "Mul", "Div", "RemNear", "Quantize")
	limit(2*column, "Sqrt", "Round")
	limit(2*column+benchRows, "Compare")
	limit(column, "Sum")
	limit(column+texts, "Format", "Parse")
}
