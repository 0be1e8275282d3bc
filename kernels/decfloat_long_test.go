package kernels

import (
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lanewise/lanewise/internal/lane/lanetest"
	"github.com/lanewise/lanewise/internal/scalar/bigdec"
	"github.com/lanewise/lanewise/typesys"
	"github.com/lanewise/lanewise/typesys/decfloat"
)

func longRows() int { return min(bidRows(), 10_003) }

// longInteger has up to so many digits, and either sign. It favours what makes carries, ties and exact quotients.
func longInteger(r *rand.Rand, most int) *big.Int {
	digits := make([]byte, []int{most, 1 + r.IntN(most)}[r.IntN(2)])
	for i := range digits {
		digits[i] = '0' + byte(r.IntN(10))
	}
	head := string(digits[:r.IntN(len(digits))*r.IntN(2)])
	tail := len(digits) - len(head) - 1
	text := []string{
		string(digits), string(digits), string(digits), head + strings.Repeat("9", tail+1),
		head + "5" + strings.Repeat("0", tail), head + "1" + strings.Repeat("0", tail),
		new(big.Int).Lsh(big.NewInt(1), uint(r.IntN(3*most))).String(), strconv.Itoa(r.IntN(21)),
	}[r.IntN(8)]
	x, _ := new(big.Int).SetString(text, 10)
	if r.IntN(4) == 0 && x.Sign() > 0 {
		x.Sub(x, big.NewInt(1))
	}
	return x.Mul(x, big.NewInt(int64(1-2*r.IntN(2))))
}

// longPairs draws operands, of which some nearly cancel or divide exactly. Within each run of rows
// a different share are short amounts, so that a second pass meets both few slow rows and many.
func longPairs[T bid[T]](digits, leastExp, mostExp int, from func(*big.Int, int) T) (a, b []T) {
	r := rand.New(rand.NewPCG(21, uint64(digits)))
	for row := range 3 * longRows() {
		most, exp := digits, []int{-8, -8, -8, -8, -8, leastExp, mostExp - 10}[row%7]
		if r.IntN(3) < row/longRows() {
			most = 1 + r.IntN(12)
		}
		x, y := from(longInteger(r, most), exp+r.IntN(11)), from(longInteger(r, most), exp+r.IntN(11))
		switch r.IntN(10) {
		case 0:
			x = x.Mul(y)
		case 1:
			x = y.Add(from(longInteger(r, most/2+1), exp))
		case 2:
			y = x.Div(from(longInteger(r, 3), 0))
		}
		a, b = append(a, x), append(b, y)
	}
	return a, b
}

type longCase[T any] struct {
	kernel func(dst, a, b []T)
	scalar func(a, b T) T
}

func checkLongPairs[T bid[T]](t *testing.T, a, b []T, cases map[string]longCase[T], compare func([]int8, []T, []T), order func(a, b T) (int, bool)) {
	lanetest.OnEachTarget(t, func(t *testing.T) {
		for name, c := range cases {
			got := slices.Clone(a)
			for from := 0; from < len(a); from += longRows() {
				run := got[from:][:longRows()]
				c.kernel(run, run, b[from:][:longRows()])
			}
			checkRows(t, name, got, func(i int) T { return c.scalar(a[i], b[i]) })
		}
		got := make([]int8, len(a))
		compare(got, a, b)
		checkRows(t, "compare", got, func(i int) int8 {
			if want, ordered := order(a[i], b[i]); ordered {
				return int8(want)
			}
			return int8(a[i].Cmp(b[i]))
		})
	})
}

func TestLongBID64(t *testing.T) {
	var c decfloat.Context64
	a, b := longPairs(16, -398, 369, decfloat.Decimal64FromBig)
	cases := map[string]longCase[bid64]{"add": {AddBID64, c.Add}, "sub": {SubBID64, c.Sub}, "mul": {MulBID64, c.Mul}, "div": {DivBID64, c.Div}}
	checkLongPairs(t, a, b, cases, CompareBID64, c.Compare)
}

// The share of slow rows decides how they reach the second pass, and a NaN is slow there too.
func TestSecondPassBID64AtAnyShareOfRows(t *testing.T) {
	var c decfloat.Context64
	r := rand.New(rand.NewPCG(21, 64))
	for _, percent := range []int{5, 20, 60, 95} {
		a, b := make([]bid64, 4099), make([]bid64, 4099)
		for i := range a {
			a[i], b[i] = decfloat.New64(r.Int64N(2e12)-1e12, -2), decfloat.New64(r.Int64N(2e3)-1e3, -2)
			if r.IntN(100) < percent {
				b[i] = decfloat.New64(r.Int64N(2e12)-1e12, -9)
			}
			if i%1500 == 1499 {
				a[i] = decfloat.NaN64()
			}
		}
		lanetest.OnEachTarget(t, func(t *testing.T) {
			overA, overB, apart := slices.Clone(a), slices.Clone(b), make([]bid64, len(a))
			AddBID64(overA, overA, b)
			AddBID64(overB, a, overB)
			if allocations := testing.AllocsPerRun(1, func() { AddBID64(apart, a, b) }); allocations != 0 {
				t.Errorf("got %v allocations", allocations)
			}
			for name, got := range map[string][]bid64{"over a": overA, "over b": overB, "apart": apart} {
				checkRows(t, name, got, func(i int) bid64 { return c.Add(a[i], b[i]) })
			}
		})
	}
}

// Sums of every alignment, at ties and beside powers of ten, where a float's estimate is least sure.
func TestRoundedSumsBID64AtEveryGap(t *testing.T) {
	var c decfloat.Context64
	r := rand.New(rand.NewPCG(21, 16))
	var a, b []bid64
	for row := range 3 * longRows() {
		exp := []int{-8, -8, -8, -398, 369 - 17}[row%5]
		a = append(a, decfloat.Decimal64FromBig(longInteger(r, 16), exp+r.IntN(18)))
		b = append(b, decfloat.Decimal64FromBig(longInteger(r, 16), exp))
	}
	cases := map[string]longCase[bid64]{"add": {AddBID64, c.Add}, "sub": {SubBID64, c.Sub}}
	checkLongPairs(t, a, b, cases, CompareBID64, c.Compare)
	checkLongPairs(t, b, a, cases, CompareBID64, c.Compare)
}

func TestLongBID128(t *testing.T) {
	var c decfloat.Context128
	a, b := longPairs(34, -6176, 6111, decfloat.Decimal128FromBig)
	cases := map[string]longCase[bid128]{"add": {AddBID128, c.Add}, "sub": {SubBID128, c.Sub}, "div": {DivBID128, c.Div}}
	checkLongPairs(t, a, b, cases, CompareBID128, c.Compare)
}

func TestDivScaled(t *testing.T) {
	r := rand.New(rand.NewPCG(21, 38))
	draw := func() typesys.Int128 {
		x := longInteger(r, []int{6, 18, 30, 38}[r.IntN(4)])
		high, low := new(big.Int).DivMod(x, new(big.Int).Lsh(big.NewInt(1), 64), new(big.Int))
		return typesys.Int128{Lo: low.Uint64(), Hi: high.Int64()}
	}
	var a, b []typesys.Int128
	for len(a) < longRows()/2 {
		if divisor := draw(); divisor != (typesys.Int128{}) {
			a, b = append(a, draw()), append(b, divisor)
		}
	}
	lanetest.OnEachTarget(t, func(t *testing.T) {
		for _, c := range []struct {
			power1, power2 int64
			shift          uint8
		}{{1, 1, 0}, {10, 1, 1}, {1e6, 1, 6}, {1e14, 1, 14}, {1e14, 1e4, 18}, {1e14, 1e14, 28}} {
			for i, kernel := range []func([]typesys.Int128, Bitmap, []typesys.Int128, []typesys.Int128, int64, int64, uint8){divScaled, divScaledWide} {
				got, overflow := make([]typesys.Int128, len(a)), NewBitmap(len(a))
				kernel(got, overflow, a, b, c.power1, c.power2, c.shift)
				fits := make([]bool, len(a))
				checkRows(t, []string{"word", "wide"}[i], got, func(row int) (want typesys.Int128) {
					want, fits[row] = bigdec.Div(a[row], b[row], int(c.shift), bigdec.HalfUp)
					return want
				})
				checkBitmap(t, "overflow", overflow, len(a), func(row int) bool { return !fits[row] })
			}
		}
	})
}
