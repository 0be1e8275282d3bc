package decfloat

import (
	"testing"

	"github.com/lanewise/lanewise/typesys/decfloat"
)

// Benchmarks are named Width/data/operation/implementation.

func Benchmark64(b *testing.B) {
	for _, data := range dataSets {
		b.Run(data.name, func(b *testing.B) {
			type T = decfloat.Decimal64
			benchmarkLibbid(b, width64, data)
			benchmarkKernels(b, width64, data, kernels64)
			benchmarkLimits(b, width64, data)
			benchmarkScalar(b, width64, data, (*decfloat.Sum).Add64, decfloat.Parse64, map[string]func(a, b T) T{
				"Add": T.Add, "Sub": T.Sub, "Mul": T.Mul, "Div": T.Div, "RemNear": T.RemNear, "Quantize": T.Quantize,
				"Sqrt":  func(a, _ T) T { return a.Sqrt() },
				"Round": func(a, _ T) T { return a.Round(0, decfloat.HalfEven) },
			})
		})
	}
}

func Benchmark128(b *testing.B) {
	for _, data := range dataSets {
		b.Run(data.name, func(b *testing.B) {
			type T = decfloat.Decimal128
			benchmarkLibbid(b, width128, data)
			benchmarkKernels(b, width128, data, kernels128)
			benchmarkLimits(b, width128, data)
			benchmarkScalar(b, width128, data, (*decfloat.Sum).Add, decfloat.Parse128, map[string]func(a, b T) T{
				"Add": T.Add, "Sub": T.Sub, "Mul": T.Mul, "Div": T.Div, "RemNear": T.RemNear, "Quantize": T.Quantize,
				"Sqrt":  func(a, _ T) T { return a.Sqrt() },
				"Round": func(a, _ T) T { return a.Round(0, decfloat.HalfEven) },
			})
			benchmarkWoodsbury(b, data)
			benchmarkApd(b, data)
			benchmarkShopspring(b, data)
		})
	}
}

var operations = []string{"Add", "Sub", "Mul", "Div", "RemNear", "Quantize", "Sqrt", "Round"}

// operands gives a square root the magnitudes, and every other operation x.
func operands[T decimal[T]](operation string, x []T) []T {
	if operation != "Sqrt" {
		return x
	}
	magnitudes := make([]T, len(x))
	for i := range x {
		magnitudes[i] = x[i].Abs()
	}
	return magnitudes
}

// measureEach times f on each pair of rows.
func measureEach[R, T any](b *testing.B, name string, x, y []T, f func(a, b T) R) {
	dst := make([]R, benchRows)
	measure(b, name, func() {
		for i := range dst {
			dst[i] = f(x[i], y[i])
		}
	})
}

func strs(data dataSet, digits int) []string {
	texts, _ := columns(data, digits, func(s string) string { return s })
	return texts
}

func benchmarkScalar[T decimal[T]](b *testing.B, w width[T], data dataSet,
	accumulate func(*decfloat.Sum, T), parse func(string) (T, error), methods map[string]func(a, b T) T,
) {
	x, y := columns(data, w.digits, w.parse)
	for _, operation := range operations {
		measureEach(b, operation+"/scalar", operands(operation, x), y, methods[operation])
	}
	measureEach(b, "Compare/scalar", x, y, T.Cmp)
	measure(b, "Sum/scalar", func() {
		var sum decfloat.Sum
		for _, value := range x {
			accumulate(&sum, value)
		}
		sum.Total()
	})
	texts, parsed := strs(data, w.digits), make([]T, benchRows)
	measure(b, "Parse/scalar", func() {
		for i, s := range texts {
			parsed[i], _ = parse(s)
		}
	})
	printed := make([]text, benchRows)
	measure(b, "Format/scalar", func() {
		for i, value := range x {
			_, _ = value.AppendText(printed[i][:0])
		}
	})
}

func measureLibbid[R, T any](b *testing.B, operation, loop string, x, y []T) {
	run, dst, status := libbid[R, T](loop), make([]R, benchRows), make([]uint32, benchRows)
	measure(b, operation+"/libbid", func() { run(dst, status, x, y, decfloat.HalfEven) })
}

func benchmarkLibbid[T decimal[T]](b *testing.B, w width[T], data dataSet) {
	x, y := columns(data, w.digits, w.parse)
	for _, operation := range operations {
		measureLibbid[T](b, operation, operation+w.name, operands(operation, x), y)
	}
	measureLibbid[bool](b, "Compare", "Less"+w.name, x, y)
	measureLibbid[T](b, "Sum", "Sum"+w.name, x, y)
	measureLibbid[text](b, "Format", "Format"+w.name, x, y)
	texts, _ := columns(data, w.digits, func(s string) (slot text) {
		copy(slot[:], s)
		return slot
	})
	measureLibbid[T](b, "Parse", "Parse"+w.name, texts, texts)
}
