package kernels

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lanewise/lanewise/bench/harness"
	"github.com/lanewise/lanewise/bench/kernels/gcc"
	stock "github.com/lanewise/lanewise/kernels"
)

const rows = 4096

// raceKernel checks that the contestants agree before it times them.
func raceKernel[T comparable](b *testing.B, name string, inputBytes int, loop, c, kernel func(dst []T)) {
	b.Run(name, func(b *testing.B) {
		want, dst := make([]T, rows), make([]T, rows)
		loop(want)
		verify := func(contestant string, run func(dst []T)) {
			clear(dst)
			if run(dst); !slices.Equal(dst, want) {
				b.Fatalf("%s gives other results than Go", contestant)
			}
		}
		verify("gcc", c)
		for target := range harness.OnTargets(b) {
			verify(target.String(), kernel)
		}
		harness.Race(b, rows, inputBytes+harness.Size(dst), func() { kernel(dst) },
			harness.Peer{Name: "go", Run: func() { loop(dst) }}, harness.Peer{Name: "gcc", Run: func() { c(dst) }})
	})
}

func column[T any](n int, value func() T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = value()
	}
	return values
}

func BenchmarkUserKernels(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	double := func() float64 { return 70 * random.Float64() }
	price, quantity := column(rows, double), column(rows, double)
	raceKernel(b, "fee", harness.Size(price)+harness.Size(quantity), func(dst []float64) {
		for i := range dst {
			dst[i] = fee(price[i], quantity[i])
		}
	}, func(dst []float64) { gcc.Fee(dst, price, quantity) }, func(dst []float64) { FeeKernel(dst, price, quantity) })

	single := func() float32 { return 90 * random.Float32() }
	x, y := column(rows, single), column(rows, single)
	raceKernel(b, "falloff", harness.Size(x)+harness.Size(y), func(dst []float32) {
		for i := range dst {
			dst[i] = falloff(x[i], y[i])
		}
	}, func(dst []float32) { gcc.Falloff(dst, x, y) }, func(dst []float32) { FalloffKernel(dst, x, y) })

	keys, seed := column(rows, random.Uint32), random.Uint32()
	raceKernel(b, "mix", harness.Size(keys), func(dst []uint32) {
		for i := range dst {
			dst[i] = mix(keys[i], seed)
		}
	}, func(dst []uint32) { gcc.Mix(dst, keys, seed) }, func(dst []uint32) { MixKernel(dst, keys, seed) })

	pixel := func() uint8 { return uint8(random.Uint32()) }
	over, under, alpha := column(rows, pixel), column(rows, pixel), column(rows, pixel)
	raceKernel(b, "blend", harness.Size(over)+harness.Size(under)+harness.Size(alpha), func(dst []uint8) {
		for i := range dst {
			dst[i] = blend(over[i], under[i], alpha[i])
		}
	}, func(dst []uint8) { gcc.Blend(dst, over, under, alpha) }, func(dst []uint8) { BlendKernel(dst, over, under, alpha) })

	quotes := column(rows, func() quote { return quote{double(), double()} })
	lots := column(rows, func() int32 { return random.Int32N(200) - 100 })
	raceKernel(b, "spreadCost", harness.Size(quotes)+harness.Size(lots), func(dst []float64) {
		for i := range dst {
			dst[i] = spreadCost(quotes[i], lots[i])
		}
	}, func(dst []float64) { gcc.SpreadCost(dst, &quotes[0].bid, lots) }, func(dst []float64) { SpreadCostKernel(dst, quotes, lots) })
}

func BenchmarkByteStreamSplit(b *testing.B) {
	for _, width := range []int{2, 4, 8, 16, 3, 7, 12} {
		page, values := column(rows*width, func() byte { return byte(rand.Uint32()) }), make([]byte, rows*width)
		moved := len(page) + len(values)
		b.Run(fmt.Sprint("decode/width=", width), func(b *testing.B) {
			harness.Race(b, rows, moved, func() { harness.Check(b, stock.DecodeByteStreamSplit(values, page, width)) }, harness.Peer{Name: "go", Run: func() {
				for stream := range width {
					for i, v := range page[stream*rows:][:rows] {
						values[i*width+stream] = v
					}
				}
			}})
		})
		b.Run(fmt.Sprint("encode/width=", width), func(b *testing.B) {
			harness.Race(b, rows, moved, func() { harness.Check(b, stock.EncodeByteStreamSplit(values, page, width)) })
		})
	}
}
