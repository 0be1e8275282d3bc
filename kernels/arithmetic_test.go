package kernels

import (
	"cmp"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/lanewise/lanewise/internal/lane/lanetest"
	"github.com/lanewise/lanewise/templates"
)

// everyPair returns the two columns of a cross product.
func everyPair[T any](values []T) (a, b []T) {
	for _, x := range values {
		for _, y := range values {
			a, b = append(a, x), append(b, y)
		}
	}
	return a, b
}

func edgeIntegers[T templates.Integer]() []T {
	r, size := rand.New(rand.NewPCG(1, 1)), 8*int(unsafe.Sizeof(T(0)))
	values := []T{T(r.Uint64()), T(r.Uint64()), T(r.Uint64() >> (64 - size/2)), 10}
	for _, shift := range []int{0, size/2 - 1, size / 2, size - 2, size - 1} {
		p := T(1) << shift
		values = append(values, p, p-1, p+1, -p, -p-1)
	}
	return values
}

var edgeFloats = []float64{
	0, math.Copysign(0, -1), 1, -1, 0.5, -0.9, 3, 127.9, 128, -128.9, -129, 32768, 1 << 31, -1<<31 - 0.5, -1<<31 - 1, 1 << 63, -1 << 63,
	1<<63 - 1024, -1<<63 - 2048, 0.1, 1e15, 1e300, 5e-324, math.MaxFloat64, math.Inf(1), math.Inf(-1), math.NaN(),
}

func bigInteger[T templates.Integer](x T) *big.Int {
	if x < 0 {
		return big.NewInt(int64(x))
	}
	return new(big.Int).SetUint64(uint64(x))
}

func testChecked[T templates.Integer](t *testing.T, name string, kernel func([]T, Bitmap, []T, []T), exact func(z, a, b *big.Int) *big.Int) {
	a, b := everyPair(edgeIntegers[T]())
	got, failed := make([]T, len(a)), NewBitmap(len(a))
	kernel(got, failed, a, b)
	for i := range a {
		want := exact(new(big.Int), bigInteger(a[i]), bigInteger(b[i]))
		fits := want != nil && (want.IsInt64() && bigInteger(T(want.Int64())).Cmp(want) == 0 || want.IsUint64() && bigInteger(T(want.Uint64())).Cmp(want) == 0)
		if failed.Get(i) == fits || fits && bigInteger(got[i]).Cmp(want) != 0 {
			t.Fatalf("%s of the %T %d and %d = %d, failed %t, want %v", name, a[i], a[i], b[i], got[i], failed.Get(i), want)
		}
	}
}

func testRing[T templates.Integer](t *testing.T, add, sub, mul func([]T, Bitmap, []T, []T)) {
	testChecked(t, "sum", add, (*big.Int).Add)
	testChecked(t, "difference", sub, (*big.Int).Sub)
	testChecked(t, "product", mul, (*big.Int).Mul)
}

func testSigned[T templates.Signed](t *testing.T, div, rem func([]T, Bitmap, []T, []T), negate, abs func([]T, Bitmap, []T)) {
	unlessZero := func(f func(z, a, b *big.Int) *big.Int) func(z, a, b *big.Int) *big.Int {
		return func(z, a, b *big.Int) *big.Int {
			if b.Sign() == 0 {
				return nil
			}
			return f(z, a, b)
		}
	}
	testChecked(t, "quotient", div, unlessZero((*big.Int).Quo))
	testChecked(t, "remainder", rem, unlessZero((*big.Int).Rem))
	testChecked(t, "negation", func(dst []T, failed Bitmap, a, _ []T) { negate(dst, failed, a) }, func(z, a, _ *big.Int) *big.Int { return z.Neg(a) })
	testChecked(t, "magnitude", func(dst []T, failed Bitmap, a, _ []T) { abs(dst, failed, a) }, func(z, a, _ *big.Int) *big.Int { return z.Abs(a) })
}

func TestCheckedArithmetic(t *testing.T) {
	lanetest.OnEachTarget(t, func(t *testing.T) {
		testRing(t, AddInt8, SubInt8, MulInt8)
		testRing(t, AddInt16, SubInt16, MulInt16)
		testRing(t, AddInt32, SubInt32, MulInt32)
		testRing(t, AddInt64, SubInt64, MulInt64)
		testRing(t, AddUint8, SubUint8, MulUint8)
		testRing(t, AddUint16, SubUint16, MulUint16)
		testRing(t, AddUint32, SubUint32, MulUint32)
		testRing(t, AddUint64, SubUint64, MulUint64)
		testSigned(t, DivInt8, RemInt8, NegateInt8, AbsInt8)
		testSigned(t, DivInt16, RemInt16, NegateInt16, AbsInt16)
		testSigned(t, DivInt32, RemInt32, NegateInt32, AbsInt32)
		testSigned(t, DivInt64, RemInt64, NegateInt64, AbsInt64)
	})
}

func testOrder[T templates.Integer | templates.Float](t *testing.T, values []T, equal, less, lessEqual func(Bitmap, []T, []T),
	within func(Bitmap, []T, T, T), pick func([]T, Bitmap, []T, []T)) {
	a, b := everyPair(values)
	n, lo, hi := len(a), values[0], values[2]
	eq, lt, le, in, least := NewBitmap(n), NewBitmap(n), NewBitmap(n), NewBitmap(n), make([]T, n)
	equal(eq, a, b)
	less(lt, a, b)
	lessEqual(le, a, b)
	within(in, a, min(lo, hi), max(lo, hi))
	pick(least, lt, a, b)
	for i, x := range a {
		y, want := b[i], b[i]
		if x < y {
			want = x
		}
		if eq.Get(i) != (x == y) || lt.Get(i) != (x < y) || le.Get(i) != (x <= y) || in.Get(i) != (min(lo, hi) <= x && x <= max(lo, hi)) || cmp.Compare(least[i], want) != 0 {
			t.Fatalf("the %T %v and %v: ==, <, <=, within are %t %t %t %t, least %v", x, x, y, eq.Get(i), lt.Get(i), le.Get(i), in.Get(i), least[i])
		}
	}
}

func narrowFloats() []float32 {
	narrow := make([]float32, len(edgeFloats))
	ConvertFloat64Float32(narrow, edgeFloats)
	return narrow
}

func TestComparisonAndSelection(t *testing.T) {
	lanetest.OnEachTarget(t, func(t *testing.T) {
		testOrder(t, edgeIntegers[int8](), EqualInt8, LessInt8, LessEqualInt8, WithinInt8, SelectInt8)
		testOrder(t, edgeIntegers[int16](), EqualInt16, LessInt16, LessEqualInt16, WithinInt16, SelectInt16)
		testOrder(t, edgeIntegers[int32](), EqualInt32, LessInt32, LessEqualInt32, WithinInt32, SelectInt32)
		testOrder(t, edgeIntegers[int64](), EqualInt64, LessInt64, LessEqualInt64, WithinInt64, SelectInt64)
		testOrder(t, edgeIntegers[uint8](), EqualUint8, LessUint8, LessEqualUint8, WithinUint8, SelectUint8)
		testOrder(t, edgeIntegers[uint16](), EqualUint16, LessUint16, LessEqualUint16, WithinUint16, SelectUint16)
		testOrder(t, edgeIntegers[uint32](), EqualUint32, LessUint32, LessEqualUint32, WithinUint32, SelectUint32)
		testOrder(t, edgeIntegers[uint64](), EqualUint64, LessUint64, LessEqualUint64, WithinUint64, SelectUint64)
		testOrder(t, narrowFloats(), EqualFloat32, LessFloat32, LessEqualFloat32, WithinFloat32, SelectFloat32)
		testOrder(t, edgeFloats, EqualFloat64, LessFloat64, LessEqualFloat64, WithinFloat64, SelectFloat64)

		a, b := everyPair(edgeFloats)
		same, before := NewBitmap(len(a)), NewBitmap(len(a))
		SameFloat64(same, a, b)
		BeforeFloat64(before, a, b)
		for i := range a {
			if order := cmp.Compare(-b[i], -a[i]); same.Get(i) != (order == 0) || before.Get(i) != (order < 0) {
				t.Fatalf("%g and %g: same %t, before %t", a[i], b[i], same.Get(i), before.Get(i))
			}
		}
	})
}

func testCast[From, To templates.Signed](t *testing.T, cast func([]To, Bitmap, []From)) {
	_, from := everyPair(edgeIntegers[From]())
	got, overflow := make([]To, len(from)), NewBitmap(len(from))
	cast(got, overflow, from)
	for i, x := range from {
		if got[i] != To(x) || overflow.Get(i) != (int64(got[i]) != int64(x)) {
			t.Fatalf("the %T %d gives the %T %d, overflow %t", x, x, got[i], got[i], overflow.Get(i))
		}
	}
}

func testTruncate[From templates.Float, To templates.Signed](t *testing.T, values []From, truncate func([]To, Bitmap, []From)) {
	_, from := everyPair(values)
	got, overflow := make([]To, len(from)), NewBitmap(len(from))
	truncate(got, overflow, from)
	least := int64(-1) << (8*unsafe.Sizeof(got[0]) - 1)
	for i, x := range from {
		want, exact := int64(0), big.Below
		if x == x {
			want, exact = big.NewFloat(math.Trunc(float64(x))).Int64()
		}
		if clamped := min(max(want, least), ^least); int64(got[i]) != clamped || overflow.Get(i) != (exact != big.Exact || clamped != want) {
			t.Fatalf("the %T %g gives the %T %d, overflow %t", x, x, got[i], got[i], overflow.Get(i))
		}
	}
}

func TestCasts(t *testing.T) {
	lanetest.OnEachTarget(t, func(t *testing.T) {
		testCast(t, CastInt8Int64)
		testCast(t, CastInt16Int8)
		testCast(t, CastInt16Int32)
		testCast(t, CastInt32Int16)
		testCast(t, CastInt64Int8)
		testCast(t, CastInt64Int32)
		testTruncate(t, edgeFloats, TruncateFloat64Int8)
		testTruncate(t, edgeFloats, TruncateFloat64Int32)
		testTruncate(t, edgeFloats, TruncateFloat64Int64)
		testTruncate(t, narrowFloats(), TruncateFloat32Int16)
		testTruncate(t, narrowFloats(), TruncateFloat32Int32)
		testTruncate(t, narrowFloats(), TruncateFloat32Int64)

		// The last would round twice on its way through a float64.
		_, from := everyPair(append(edgeIntegers[int64](), 1<<60+1<<36+1))
		wide, narrow := make([]float64, len(from)), make([]float32, len(from))
		ConvertInt64Float64(wide, from)
		ConvertInt64Float32(narrow, from)
		for i, x := range from {
			wantWide, _ := new(big.Float).SetInt64(x).Float64()
			if wantNarrow, _ := new(big.Float).SetInt64(x).Float32(); wide[i] != wantWide || narrow[i] != wantNarrow {
				t.Fatalf("%d gives %g and %g", x, wide[i], narrow[i])
			}
		}
	})
}

func sameFloat(a, b float64) bool {
	return math.Float64bits(a) == math.Float64bits(b) || math.IsNaN(a) && math.IsNaN(b)
}

func TestFloatRemainder(t *testing.T) {
	a, b := everyPair(edgeFloats)
	r := rand.New(rand.NewPCG(2, 2))
	for range 2000 {
		y := math.Ldexp(r.NormFloat64(), r.IntN(40)-20)
		a, b = append(a, y*float64(r.Int64()>>r.IntN(63))), append(b, y) // just by a multiple
	}
	lanetest.OnEachTarget(t, func(t *testing.T) {
		got := make([]float64, len(a))
		remFloat64(got, a, b)
		for i := range a {
			if want := math.Mod(a[i], b[i]); !sameFloat(got[i], want) {
				t.Fatalf("%g %% %g = %g, want %g", a[i], b[i], got[i], want)
			}
		}
	})
}
