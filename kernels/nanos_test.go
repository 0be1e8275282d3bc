package kernels

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/lanewise/lanewise/internal/lane/lanetest"
	"github.com/lanewise/lanewise/typesys"
	"github.com/lanewise/lanewise/typesys/nanotime"
)

// around returns n numbers: those near each of marks, and then random ones of every size.
func around[T int32 | int64](n int, marks ...T) []T {
	random := rand.New(rand.NewPCG(uint64(n), uint64(len(marks))))
	var values []T
	for _, mark := range marks {
		values = append(values, mark-2, mark-1, mark, mark+1, mark+2)
	}
	for len(values) < n {
		values = append(values, T(random.Uint64())>>random.IntN(24))
	}
	return values
}

func exactNanos(micros int64, nanos int32) *big.Int {
	n := new(big.Int).Mul(big.NewInt(micros), big.NewInt(1000))
	return n.Add(n, big.NewInt(int64(nanos)))
}

func ExampleSplitUnixNanos() {
	micros, nanos := make([]int64, 2), make([]int32, 2)
	SplitUnixNanos(micros, nanos, []int64{1_000_042, -1})
	fmt.Println(micros, nanos)
	// Output: [1000 -1] [42 999]
}

func TestSplitUnixNanos(t *testing.T) {
	lanetest.OnEachTarget(t, func(t *testing.T) {
		const n = 5003
		in := around[int64](n, 0, 1000, -1000, 1<<32, -1<<32, math.MaxInt64, math.MaxInt64-807, math.MinInt64+808)
		for i := n / 2; i < n; i++ {
			in[i] = in[i]/1000*1000 - int64(i%2) // where the quotient steps
		}
		micros, nanos := make([]int64, n), make([]int32, n)
		SplitUnixNanos(micros, nanos, in)
		for i, want := range in {
			if uint32(nanos[i]) > 999 || exactNanos(micros[i], nanos[i]).Cmp(big.NewInt(want)) != 0 {
				t.Fatalf("%d split into %d and %d", want, micros[i], nanos[i])
			}
		}
	})
}

func TestJoinNanos(t *testing.T) {
	var micros []int64
	var nanos []int32
	for _, m := range around[int64](300, 0, math.MaxInt64/1000, math.MinInt64/1000, math.MaxInt64, nanotime.MinMicros, nanotime.MaxMicros) {
		for _, n := range []int32{0, 191, 192, 807, 808, 999, 1000, -1} {
			micros, nanos = append(micros, m), append(nanos, n)
		}
	}
	n := len(micros)
	lanetest.OnEachTarget(t, func(t *testing.T) {
		narrow, wide, backMicros, backNanos := make([]int64, n), make([]typesys.Int128, n), make([]int64, n), make([]int32, n)
		failed, outside := NewBitmap(n), NewBitmap(n)
		JoinUnixNanos(narrow, failed, micros, nanos)
		joinWideNanos(wide, NewBitmap(n), micros, nanos)
		splitWideNanos(backMicros, backNanos, outside, wide)
		for i := range n {
			want, valid := exactNanos(micros[i], nanos[i]), uint32(nanos[i]) < 1000
			if fits := valid && want.IsInt64(); failed.Get(i) == fits || fits && narrow[i] != want.Int64() {
				t.Fatalf("%d and %d joined to %d, failed: %t", micros[i], nanos[i], narrow[i], failed.Get(i))
			}
			if !valid {
				continue
			}
			got := new(big.Int).Lsh(big.NewInt(wide[i].Hi), 64)
			if got.Add(got, new(big.Int).SetUint64(wide[i].Lo)).Cmp(want) != 0 {
				t.Fatalf("%d and %d joined to the decimal %v", micros[i], nanos[i], got)
			}
			inside := nanotime.Timestamp{EpochMicros: micros[i]}.Valid()
			if outside.Get(i) == inside || inside && (backMicros[i] != micros[i] || backNanos[i] != nanos[i]) {
				t.Fatalf("%v split into %d and %d, outside: %t", want, backMicros[i], backNanos[i], outside.Get(i))
			}
		}
	})
}

func TestPackAndCompareTimestamps(t *testing.T) {
	const n = 401
	stamps := make([]nanotime.Timestamp, n)
	for i, m := range around[int64](n, math.MaxInt64, 0) {
		stamps[i] = nanotime.Timestamp{EpochMicros: m, NanosWithinMicro: []int64{0, 999, 5, 5, 1000, -1, 1 << 32}[i%7]}
		if i%3 == 2 {
			stamps[i].EpochMicros = stamps[i-1].EpochMicros
		}
	}
	lanetest.OnEachTarget(t, func(t *testing.T) {
		micros, nanos, invalid, back := make([]int64, n), make([]int32, n), NewBitmap(n), make([]nanotime.Timestamp, n)
		UnpackTimestamps(micros, nanos, invalid, stamps)
		PackTimestamps(back, micros, nanos)
		for i, want := range stamps {
			if bad := i%7 >= 4; invalid.Get(i) != bad || !bad && back[i] != want {
				t.Fatalf("%#v came back as %#v, invalid: %t", want, back[i], invalid.Get(i))
			}
		}
		order := make([]int8, n-1)
		CompareTimestamps(order, micros[:n-1], nanos[:n-1], micros[1:], nanos[1:])
		for i, got := range order {
			if want := cmp.Or(cmp.Compare(micros[i], micros[i+1]), cmp.Compare(nanos[i], nanos[i+1])); int(got) != want {
				t.Fatalf("%#v against %#v is %d", back[i], back[i+1], got)
			}
		}
	})
}

func TestNarrowNanos(t *testing.T) {
	lanetest.OnEachTarget(t, func(t *testing.T) {
		nanos, got := make([]int32, 1000), make([]int32, 1000)
		for i := range nanos {
			nanos[i] = int32(i)
		}
		for precision, unit := range map[int32]int32{6: 1000, 7: 100, 8: 10, 9: 1} {
			NarrowNanos(got, nanos, precision)
			for i, n := range nanos {
				if got[i] != n/unit*unit {
					t.Fatalf("%d at precision %d is %d", n, precision, got[i])
				}
			}
		}
	})
}
