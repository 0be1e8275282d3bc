package kernels

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lanewise/lanewise/internal/lane"
	"github.com/lanewise/lanewise/internal/lane/lanetest"
	"github.com/lanewise/lanewise/templates"
	"github.com/lanewise/lanewise/typesys"
	"github.com/lanewise/lanewise/typesys/decfloat"
)

type (
	bid64  = decfloat.Decimal64
	bid128 = decfloat.Decimal128
)

// bid is the scalar routines that the kernels of both widths must match.
type bid[T any] interface {
	comparable
	Add(T) T
	Sub(T) T
	Mul(T) T
	Div(T) T
	Neg() T
	Abs() T
	Canonical() T
	Cmp(T) int
	CmpTotal(T) int
	IsNaN() bool
	Hash() uint64
	Int64() (int64, bool)
	Float64() float64
	Scaled(precision, scale int) (typesys.Int128, bool)
}

// bidRows is no multiple of a block, so that every kernel has a tail.
func bidRows() int {
	if testing.Short() {
		return 1003
	}
	return 50_003
}

// edgeWord is an amount's coefficient, or lies beside a power of two or of ten.
func edgeWord(r *rand.Rand) uint64 {
	near := uint64(r.IntN(3) - 1)
	switch r.IntN(8) {
	case 0:
		return 1<<r.IntN(64) + near
	case 1:
		return uint64(math.Pow10(r.IntN(19)))*uint64(r.IntN(10)) + near
	case 2:
		return (1<<r.IntN(64))/uint64(math.Pow10(r.IntN(10))) + near
	case 3:
		return uint64(math.Pow10(r.IntN(4))) * uint64(r.IntN(2))
	case 4:
		return r.Uint64() >> r.IntN(64)
	}
	return r.Uint64() >> (24 + r.IntN(40))
}

// bidFields returns a sign and an exponent field, placed in a word. Every other row is near
// the same one of the exponent field's landmarks as its neighbour, the second form's among them.
func bidFields(r *rand.Rand, row, bias, shift int) uint64 {
	end := 3 << (61 - shift)
	centres := [...]int{bias - 4, bias - 4, bias - 4, bias - 4, bias - 4, 0, end, (end + bias) / 2, bias / 2, end * 5 / 4, end * 31 / 24, bias - 398, bias + 369}
	field := centres[row%len(centres)] + r.IntN(13) - 6
	if r.IntN(20) == 0 {
		field = r.Int()
	}
	return r.Uint64()&(1<<63) | uint64(field)<<shift&^(1<<63)
}

func bid64Column(seed uint64) []bid64 {
	r := rand.New(rand.NewPCG(seed, 64))
	column := make([]bid64, bidRows())
	for i := range column {
		column[i].Bits = bidFields(r, i, 398, 53) | edgeWord(r)&(1<<53-1)
	}
	return column
}

func bid128Column(seed uint64) []bid128 {
	r := rand.New(rand.NewPCG(seed, 128))
	column := make([]bid128, bidRows())
	for i := range column {
		column[i] = bid128{Lo: edgeWord(r), Hi: bidFields(r, i, 6176, 49)}
		if r.IntN(16) == 0 {
			column[i].Hi |= edgeWord(r) & (1<<49 - 1)
		}
	}
	return column
}

func checkRows[R comparable](t *testing.T, name string, got []R, want func(row int) R) {
	t.Helper()
	for row := range got {
		if got[row] != want(row) {
			t.Errorf("%s, row %d: got %v, want %v", name, row, got[row], want(row))
			return
		}
	}
}

func checkUnary[R comparable, T any](t *testing.T, name string, kernel func([]R, []T), scalar func(T) R, a []T) {
	t.Helper()
	got := make([]R, len(a))
	kernel(got, a)
	checkRows(t, name, got, func(i int) R { return scalar(a[i]) })
}

func checkBitmap(t *testing.T, name string, got Bitmap, n int, want func(row int) bool) {
	t.Helper()
	rows := make([]bool, n)
	for row := range got.Ones(n) {
		rows[row] = true
	}
	checkRows(t, name, rows, want)
}

// bidKernels is one width's kernels.
type bidKernels[T any] struct {
	nan, negativeInf             T
	add, sub, mul, div, min, max func(dst, a, b []T)
	negate, abs                  func(dst, a []T)
	compare                      func(dst []int8, a, b []T)
	equal, less                  func(dst Bitmap, a, b []T)
	isNaN                        func(dst Bitmap, a []T)
	hash                         func(dst []uint64, a []T)
	foldMin, foldMax             func(acc *[lane.FoldLanes]T, x []T, on Bitmap)
	foldSum                      func(acc *[lane.FoldLanes]templates.DecFloatSum, left Bitmap, x []T, on Bitmap)
	sum                          func(*decfloat.Sum, []T)
	addToSum                     func(*decfloat.Sum, T)
	toFloat                      func(dst []float64, a []T)
	toInt                        func(dst []int64, failed Bitmap, a []T)
	toScaled                     func(dst []int64, failed Bitmap, a []T, precision, scale uint8)
	toScaled128                  func(dst []typesys.Int128, failed Bitmap, a []T, precision, scale uint8)
	fromScaled                   func(dst []T, x []int64, scale uint8)
	fromScaled128                func(dst []T, x []typesys.Int128, scale uint8)
	scalarFromScaled             func(x typesys.Int128, scale int) T
}

func TestBID64(t *testing.T) {
	a, b := bid64Column(1), bid64Column(2)
	k := bidKernels[bid64]{
		decfloat.NaN64(), decfloat.Inf64(-1), AddBID64, SubBID64, MulBID64, DivBID64, MinBID64, MaxBID64,
		negateBID64, absBID64, CompareBID64, equalBID64, lessBID64, isNaNBID64, HashBID64,
		foldMinBID64, foldMaxBID64, foldSumBID64, SumBID64, (*decfloat.Sum).Add64,
		BID64ToFloat64, BID64ToInt64, BID64ToScaled, bID64ToScaled128, ScaledToBID64, scaled128ToBID64, decfloat.Decimal64FromScaled,
	}
	lanetest.OnEachTarget(t, func(t *testing.T) {
		checkBIDPairs(t, k, a, b)
		checkBIDFolds(t, k, a)
		checkBIDCasts(t, k, a)
		checkUnary(t, "widen", WidenBID64, bid64.Decimal128, a)
	})
}

func TestBID128(t *testing.T) {
	a, b := bid128Column(1), bid128Column(2)
	k := bidKernels[bid128]{
		decfloat.NaN128(), decfloat.Inf128(-1), AddBID128, SubBID128, MulBID128, DivBID128, MinBID128, MaxBID128,
		negateBID128, absBID128, CompareBID128, equalBID128, lessBID128, isNaNBID128, HashBID128,
		foldMinBID128, foldMaxBID128, foldSumBID128, SumBID128, (*decfloat.Sum).Add,
		BID128ToFloat64, BID128ToInt64, BID128ToScaled, bID128ToScaled128, ScaledToBID128, scaled128ToBID128, decfloat.Decimal128FromScaled,
	}
	lanetest.OnEachTarget(t, func(t *testing.T) {
		checkBIDPairs(t, k, a, b)
		checkBIDFolds(t, k, a)
		checkBIDCasts(t, k, a)
		checkUnary(t, "narrow", NarrowBID128, bid128.Decimal64, a)
	})
}

// extremeOf is SQL's min of the values if direction is -1, and its max if it is 1.
func extremeOf[T bid[T]](nan T, direction int, values ...T) T {
	best := slices.MaxFunc(values, func(a, b T) int { return direction * (2*a.Cmp(b) + a.CmpTotal(b)) })
	if best.IsNaN() {
		return nan
	}
	return best.Canonical()
}

func checkBIDPairs[T bid[T]](t *testing.T, k bidKernels[T], a, b []T) {
	for name, c := range map[string]struct {
		kernel func(dst, a, b []T)
		scalar func(a, b T) T
	}{
		"add": {k.add, T.Add}, "sub": {k.sub, T.Sub}, "mul": {k.mul, T.Mul}, "div": {k.div, T.Div},
		"min": {k.min, func(a, b T) T { return extremeOf(k.nan, -1, a, b) }},
		"max": {k.max, func(a, b T) T { return extremeOf(k.nan, 1, a, b) }},
	} {
		inPlace := slices.Clone(a) // a slow row must still find its operand
		c.kernel(inPlace, inPlace, b)
		checkRows(t, name, inPlace, func(i int) T { return c.scalar(a[i], b[i]) })
	}
	order, bitmap := make([]int8, len(a)), NewBitmap(len(a))
	k.compare(order, a, b)
	checkRows(t, "compare", order, func(i int) int8 { return int8(a[i].Cmp(b[i])) })
	k.equal(bitmap, a, b)
	checkBitmap(t, "equal", bitmap, len(a), func(i int) bool { return order[i] == 0 })
	k.less(bitmap, a, b)
	checkBitmap(t, "less", bitmap, len(a), func(i int) bool { return order[i] < 0 })
	k.isNaN(bitmap, a)
	checkBitmap(t, "isNaN", bitmap, len(a), func(i int) bool { return a[i].IsNaN() })
	checkUnary(t, "negate", k.negate, T.Neg, a)
	checkUnary(t, "abs", k.abs, T.Abs, a)
	checkUnary(t, "hash", k.hash, T.Hash, a)
}

func checkBIDFolds[T bid[T]](t *testing.T, k bidKernels[T], a []T) {
	// One huge or infinite value would hide every other, so most runs are of amounts.
	amounts := slices.DeleteFunc(slices.Clone(a), func(x T) bool {
		_, ok := x.Scaled(20, 0)
		return !ok || x.Add(x.Neg()).CmpTotal(k.scalarFromScaled(typesys.Int128{}, 10)) < 0
	})
	negativeZeros := slices.Repeat([]T{k.scalarFromScaled(typesys.Int128{}, 2).Neg()}, 70)
	runs := append(slices.Collect(slices.Chunk(amounts, 131)), amounts, negativeZeros, a[:9], a[:200], nil)
	r := rand.New(rand.NewPCG(3, 3))
	for i, run := range runs {
		var all, wantAll, some, wantSome decfloat.Sum
		on, left, kept := NewBitmap(len(run)), NewBitmap(len(run)), []T{}
		for row, x := range run {
			k.addToSum(&wantAll, x)
			if r.IntN(4) <= i%4 {
				on.Set(row, true)
				k.addToSum(&wantSome, x)
				kept = append(kept, x)
			}
		}
		k.sum(&all, run)
		var sums [lane.FoldLanes]templates.DecFloatSum
		k.foldSum(&sums, left, run, on)
		drainSums(&some, &sums)
		for row := range left.Ones(len(run)) {
			k.addToSum(&some, run[row])
		}
		if all.Total() != wantAll.Total() || some.Total() != wantSome.Total() {
			t.Errorf("run %d: sums are %v and %v, want %v and %v", i, all.Total(), some.Total(), wantAll.Total(), wantSome.Total())
		}

		least := [lane.FoldLanes]T(slices.Repeat([]T{k.nan}, lane.FoldLanes))
		greatest := [lane.FoldLanes]T(slices.Repeat([]T{k.negativeInf}, lane.FoldLanes))
		k.foldMin(&least, run, on)
		k.foldMax(&greatest, run, on)
		if got, want := extremeOf(k.nan, -1, least[:]...), extremeOf(k.nan, -1, append(kept, k.nan)...); got != want {
			t.Errorf("run %d: min is %v, want %v", i, got, want)
		}
		if got, want := extremeOf(k.nan, 1, greatest[:]...), extremeOf(k.nan, 1, append(kept, k.negativeInf)...); got != want {
			t.Errorf("run %d: max is %v, want %v", i, got, want)
		}
	}
}

func checkBIDCasts[T bid[T]](t *testing.T, k bidKernels[T], a []T) {
	n := len(a)
	floats, narrow, wide, failed := make([]float64, n), make([]int64, n), make([]typesys.Int128, n), NewBitmap(n)
	k.toFloat(floats, a)
	checkRows(t, "to float", make([]bool, n), func(i int) bool { return math.Float64bits(floats[i]) != math.Float64bits(a[i].Float64()) })
	k.toInt(narrow, failed, a)
	checkRows(t, "to integer", narrow, func(i int) int64 { x, _ := a[i].Int64(); return x })
	checkBitmap(t, "to integer", failed, n, func(i int) bool { _, ok := a[i].Int64(); return !ok })

	r := rand.New(rand.NewPCG(4, 4))
	integers, wideIntegers := make([]int64, n), make([]typesys.Int128, n)
	for i := range integers {
		integers[i] = int64(edgeWord(r)) * int64(1-2*r.IntN(2))
		wideIntegers[i] = typesys.Int128{Lo: uint64(integers[i]), Hi: integers[i] >> 63}
		if r.IntN(3) == 0 {
			wideIntegers[i].Hi ^= int64(edgeWord(r))
		}
	}
	for _, shape := range [][2]uint8{{0, 0}, {1, 0}, {9, 2}, {12, 9}, {18, 4}, {18, 18}, {25, 11}, {38, 6}, {39, 255}} {
		name, precision, scale := fmt.Sprint("DECIMAL", shape), int(shape[0]), int(shape[1])
		k.toScaled(narrow, failed, a, shape[0], shape[1])
		checkRows(t, "to narrow "+name, narrow, func(i int) int64 { x, _ := a[i].Scaled(min(precision, 18), scale); return int64(x.Lo) })
		checkBitmap(t, "to narrow "+name, failed, n, func(i int) bool { _, ok := a[i].Scaled(min(precision, 18), scale); return !ok })
		k.toScaled128(wide, failed, a, shape[0], shape[1])
		checkRows(t, "to "+name, wide, func(i int) typesys.Int128 {
			x, _ := a[i].Scaled(precision, scale)
			return x
		})
		checkBitmap(t, "to "+name, failed, n, func(i int) bool { _, ok := a[i].Scaled(precision, scale); return !ok })
		checkUnary(t, "from narrow "+name, func(dst []T, x []int64) { k.fromScaled(dst, x, shape[1]) },
			func(x int64) T { return k.scalarFromScaled(typesys.Int128{Lo: uint64(x), Hi: x >> 63}, scale) }, integers)
		checkUnary(t, "from "+name, func(dst []T, x []typesys.Int128) { k.fromScaled128(dst, x, shape[1]) },
			func(x typesys.Int128) T { return k.scalarFromScaled(x, scale) }, wideIntegers)
	}
}

func TestSumBIDOutgrowsItsLanes(t *testing.T) {
	const largest, n = 1<<53 - 1, 1 << 17 // a lane has room for about 2,200 of these
	lanetest.OnEachTarget(t, func(t *testing.T) {
		for _, sign := range []int64{1, -1} {
			var sum decfloat.Sum
			x := decfloat.New64(sign*largest, 0)
			SumBID64(&sum, slices.Repeat([]bid64{x}, n))
			if want := x.Decimal128().Mul(decfloat.New128(n, 0)); sum.Total() != want {
				t.Errorf("got %v, want %v", sum.Total(), want)
			}
		}
	})
}

// Most of these results must be rounded, so they take the second pass.
func TestRoundingBID64(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 64))
	operand := func(row int) bid64 {
		coef := []uint64{r.Uint64N(1e16), 1e16 - 1 - r.Uint64N(3), edgeWord(r) % 1e16, 5 * uint64(math.Pow10(r.IntN(16)))}[r.IntN(4)]
		exp := []int{-8, -8, -8, -398, 352, -205, 170}[row%7] + r.IntN([]int{2, 18}[r.IntN(2)])
		return decfloat.New64(int64(coef)*int64(1-2*r.IntN(2)), exp)
	}
	a, b := make([]bid64, 4*bidRows()), make([]bid64, 4*bidRows())
	for i := range a {
		a[i], b[i] = operand(i), operand(i)
	}
	lanetest.OnEachTarget(t, func(t *testing.T) {
		for name, c := range map[string]struct {
			kernel func(dst, a, b []bid64)
			scalar func(a, b bid64) bid64
		}{"add": {AddBID64, bid64.Add}, "sub": {SubBID64, bid64.Sub}, "mul": {MulBID64, bid64.Mul}} {
			apart, inPlace := make([]bid64, len(a)), slices.Clone(a)
			c.kernel(apart, a, b)
			c.kernel(inPlace, inPlace, b)
			for _, got := range [][]bid64{apart, inPlace} {
				checkRows(t, name, got, func(i int) bid64 { return c.scalar(a[i], b[i]) })
			}
		}
	})
}
