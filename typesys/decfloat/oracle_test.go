package decfloat_test

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/lanewise/lanewise/typesys/decfloat"
)

// These tests check against exact rational arithmetic.

var modes = []decfloat.RoundingMode{decfloat.HalfEven, decfloat.HalfUp, decfloat.Down, decfloat.Ceiling, decfloat.Floor}

func randomDigits(r *rand.Rand, n int) string {
	alphabet := []string{"0123456789", "0123456789", "09", "05", "9", "0001"}[r.IntN(6)]
	digits := make([]byte, n)
	for i := range digits {
		digits[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(digits)
}

func randomText(r *rand.Rand, digits, exp int) string {
	return fmt.Sprintf("%s%sE%d", "-"[:r.IntN(2)], randomDigits(r, 1+r.IntN(digits)), exp)
}

func ratPow10(exp int) *big.Rat {
	x, _ := new(big.Rat).SetString(fmt.Sprint("1e", exp))
	return x
}

// roundedTo returns x / 10^exp as an integer.
func roundedTo(x *big.Rat, exp int, mode decfloat.RoundingMode) *big.Int {
	x = new(big.Rat).Quo(x, ratPow10(exp))
	q, r := new(big.Int).QuoRem(x.Num(), x.Denom(), new(big.Int))
	toHalf := r.Lsh(r, 1).CmpAbs(x.Denom())
	away := map[decfloat.RoundingMode]bool{
		decfloat.HalfEven: toHalf > 0 || toHalf == 0 && q.Bit(0) == 1,
		decfloat.HalfUp:   toHalf >= 0,
		decfloat.Ceiling:  r.Sign() > 0,
		decfloat.Floor:    r.Sign() < 0,
	}[mode]
	if away {
		q.Add(q, big.NewInt(int64(x.Sign())))
	}
	return q
}

// rounded returns x rounded to so many digits, none of them below 10^minExp.
func rounded(x *big.Rat, digits, minExp int, mode decfloat.RoundingMode) *big.Rat {
	exp := len(x.Num().String()) - len(x.Denom().String()) - digits - 2
	exp = max(exp, minExp)
	for len(strings.TrimPrefix(roundedTo(x, exp, decfloat.Down).String(), "-")) > digits {
		exp++
	}
	coef := new(big.Rat).SetInt(roundedTo(x, exp, mode))
	return coef.Mul(coef, ratPow10(exp))
}

func TestRoundingOfTextAndRationals(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for i := range 3000 {
		mode := modes[i%len(modes)]
		digits := randomDigits(r, 1+r.IntN(70))
		point := r.IntN(len(digits) + 1)
		text := "-"[:r.IntN(2)] + digits[:point] + "." + digits[point:] + []string{"", "e-7", "E+20", "E-390", "E-420"}[r.IntN(5)]
		x, _ := new(big.Rat).SetString(text)

		narrow, wide := decfloat.Context64{Rounding: mode}, decfloat.Context128{Rounding: mode}
		a, _ := narrow.Parse(text)
		b, _ := wide.Parse(text)
		want := rounded(x, 16, -398, mode)
		if a.Rat().Cmp(want) != 0 || (narrow.Flags&decfloat.Inexact == 0) != (want.Cmp(x) == 0) {
			t.Fatalf("%s, %v: got %v (%v)", text, mode, a, narrow.Flags)
		}
		if b.Rat().Cmp(rounded(x, 34, -6176, mode)) != 0 {
			t.Fatalf("%s, %v: got %v", text, mode, b)
		}
		x.Quo(x, big.NewRat(1+r.Int64N(1000), 1))
		if got := narrow.FromRat(x); got.Rat().Cmp(rounded(x, 16, -398, mode)) != 0 {
			t.Fatalf("%v, %v: got %v", x, mode, got)
		}
		if got := wide.FromRat(x); got.Rat().Cmp(rounded(x, 34, -6176, mode)) != 0 {
			t.Fatalf("%v, %v: got %v", x, mode, got)
		}
	}
}

func TestConversionsAreExact(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 5000 {
		a := decfloat.MustParse128(randomText(r, 34, r.IntN(60)-45))
		if back := decfloat.Decimal128FromBig(a.Big()); back != a && !a.IsZero() {
			t.Fatalf("%v came back from math/big as %v", a, back)
		}
		if want, _ := a.Rat().Float64(); a.Float64() != want {
			t.Fatalf("%v: Float64 is %v, want %v", a, a.Float64(), want)
		}
		if want, _ := a.Rat().Float32(); a.Float32() != want {
			t.Fatalf("%v: Float32 is %v, want %v", a, a.Float32(), want)
		}
		whole := roundedTo(a.Rat(), 0, decfloat.Down)
		if n, ok := a.Int64(); ok != whole.IsInt64() || ok && n != whole.Int64() {
			t.Fatalf("%v: Int64 is %d, %v", a, n, ok)
		}

		precision, scale := 1+r.IntN(38), r.IntN(39)
		want := roundedTo(a.Rat(), -scale, decfloat.HalfUp)
		x, ok := a.Scaled(precision, scale)
		got := new(big.Int).Lsh(big.NewInt(x.Hi), 64)
		got.Add(got, new(big.Int).SetUint64(x.Lo))
		if ok != (want.CmpAbs(ratPow10(precision).Num()) < 0) || ok && got.Cmp(want) != 0 {
			t.Fatalf("%v: Scaled(%d, %d) is %v, %v", a, precision, scale, got, ok)
		}
		if back, want := decfloat.Decimal64FromScaled(x, scale), decfloat.MustParse64(fmt.Sprint(got, "E", -scale)); back != want {
			t.Fatalf("%v at scale %d is %v, want %v", got, scale, back, want)
		}
	}
}

func TestHashFollowsValue(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	values := map[uint64]decfloat.Decimal128{}
	for range 20000 {
		a := decfloat.MustParse64(randomText(r, 16, r.IntN(60)-30))
		wide := a.Decimal128()
		padded := wide.Quantize(decfloat.New128(1, a.Exponent()-r.IntN(19)))
		if a.Hash() != wide.Hash() || a.Hash() != padded.Hash() || a.Hash() != a.Reduce().Hash() {
			t.Fatalf("%v, %v and %v hash differently", a, padded, a.Reduce())
		}
		if other, taken := values[a.Hash()]; taken && other.Cmp(wide) != 0 {
			t.Fatalf("%v and %v collide", a, other)
		}
		values[a.Hash()] = wide
	}
	if decfloat.MustParse64("-sNaN7").Hash() != decfloat.NaN128().Hash() {
		t.Error("NaNs hash differently")
	}
}

func TestSumIsExactInAnyOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	for range 600 {
		spread := []int{1, 9, 40, 45, 80, 600}[r.IntN(6)]
		values := make([]decfloat.Decimal128, 1+r.IntN(40))
		exact, smallest := new(big.Rat), spread
		for i := range values {
			values[i] = decfloat.MustParse128(randomText(r, 34, r.IntN(spread)-spread/2))
			if i > 0 && r.IntN(3) == 0 {
				values[i] = values[r.IntN(i)].Neg()
			}
			exact.Add(exact, values[i].Rat())
			smallest = min(smallest, values[i].Exponent())
		}
		var whole, merged decfloat.Sum
		parts := make([]decfloat.Sum, 4)
		for i, j := range r.Perm(len(values)) {
			whole.Add(values[i])
			parts[r.IntN(len(parts))].Add(values[j])
		}
		for i := range parts {
			merged.Merge(&parts[i])
		}
		total := decfloat.MustParse128(fmt.Sprint(roundedTo(exact, smallest, decfloat.Down), "E", smallest))
		if whole.Total() != merged.Total() || whole.Total() != total && (!total.IsZero() || whole.Total() != total.Neg()) {
			t.Fatalf("%v: sums are %v and %v, want %v", values, whole.Total(), merged.Total(), total)
		}
		count := int64(len(values))
		mean := rounded(exact.Quo(exact, big.NewRat(count, 1)), 34, -6176, decfloat.HalfEven)
		if got := merged.Mean(count); got != whole.Mean(count) || got.Rat().Cmp(mean) != 0 {
			t.Fatalf("%v: means are %v and %v, want %v", values, got, whole.Mean(count), mean)
		}
	}
}
