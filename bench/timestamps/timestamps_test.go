// Package timestamps times the nanosecond timestamp kernels beside the obvious Go loops, in cache.
package timestamps

import (
	"cmp"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/lanewise/lanewise/bench/harness"
	"github.com/lanewise/lanewise/kernels"
	"github.com/lanewise/lanewise/typesys/nanotime"
)

const rows = 1024

func race(b *testing.B, name string, moved int, kernel, loop func()) {
	b.Run(name, func(b *testing.B) { harness.Race(b, rows, moved, kernel, harness.Peer{Name: "loop", Run: loop}) })
}

func BenchmarkTimestamps(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	unix, joined, micros, otherMicros := make([]int64, rows), make([]int64, rows), make([]int64, rows), make([]int64, rows)
	nanos, otherNanos, narrowed := make([]int32, rows), make([]int32, rows), make([]int32, rows)
	stamps, copied := make([]nanotime.Timestamp, rows), make([]nanotime.Timestamp, rows)
	order, failed := make([]int8, rows), kernels.NewBitmap(rows)
	for i := range unix {
		unix[i] = 1.7e18 + random.Int64N(1e15)
		stamps[i] = nanotime.FromUnixNano(unix[i])
		otherMicros[i], otherNanos[i] = stamps[i].EpochMicros+random.Int64N(3)-1, random.Int32N(1000)
	}
	kernels.SplitUnixNanos(micros, nanos, unix)

	columnBytes := harness.Size(micros) + harness.Size(nanos)
	race(b, "Split", harness.Size(unix)+columnBytes,
		func() { kernels.SplitUnixNanos(micros, nanos, unix) }, func() { split(micros, nanos, unix) })
	race(b, "Join", columnBytes+harness.Size(joined)+harness.Size(failed),
		func() { kernels.JoinUnixNanos(joined, failed, micros, nanos) }, func() { join(joined, micros, nanos) })
	race(b, "Unpack", harness.Size(stamps)+columnBytes+harness.Size(failed),
		func() { kernels.UnpackTimestamps(micros, nanos, failed, stamps) }, func() { unpack(micros, nanos, stamps) })
	race(b, "Pack", columnBytes+harness.Size(copied),
		func() { kernels.PackTimestamps(copied, micros, nanos) }, func() { pack(copied, micros, nanos) })
	race(b, "Narrow", harness.Size(nanos)+harness.Size(narrowed),
		func() { kernels.NarrowNanos(narrowed, nanos, 7) }, func() { narrow(narrowed, nanos) })
	race(b, "Compare", 2*columnBytes+harness.Size(order),
		func() { kernels.CompareTimestamps(order, micros, nanos, otherMicros, otherNanos) },
		func() { compare(order, micros, nanos, otherMicros, otherNanos) })
}

func split(micros []int64, nanos []int32, unix []int64) {
	for i, n := range unix {
		t := nanotime.FromUnixNano(n)
		micros[i], nanos[i] = t.EpochMicros, int32(t.NanosWithinMicro)
	}
}

func join(unix, micros []int64, nanos []int32) bool {
	for i, m := range micros {
		n := m*1000 + int64(nanos[i])
		if uint32(nanos[i]) > 999 || m < math.MinInt64/1000-1 || m > math.MaxInt64/1000 || (n < 0) != (m < 0) {
			return false
		}
		unix[i] = n
	}
	return true
}

func unpack(micros []int64, nanos []int32, stamps []nanotime.Timestamp) bool {
	for i, t := range stamps {
		if uint64(t.NanosWithinMicro) > 999 {
			return false
		}
		micros[i], nanos[i] = t.EpochMicros, int32(t.NanosWithinMicro)
	}
	return true
}

func pack(stamps []nanotime.Timestamp, micros []int64, nanos []int32) {
	for i := range stamps {
		stamps[i] = nanotime.Timestamp{EpochMicros: micros[i], NanosWithinMicro: int64(nanos[i])}
	}
}

func narrow(dst, nanos []int32) {
	for i, n := range nanos {
		dst[i] = n / 100 * 100
	}
}

func compare(order []int8, aMicros []int64, aNanos []int32, bMicros []int64, bNanos []int32) {
	for i := range order {
		c := cmp.Compare(aMicros[i], bMicros[i])
		if c == 0 {
			c = cmp.Compare(aNanos[i], bNanos[i])
		}
		order[i] = int8(c)
	}
}
