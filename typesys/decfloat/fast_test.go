package decfloat

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/lanewise/lanewise/internal/scalar/wideint"
	"github.com/lanewise/lanewise/typesys"
)

// These tests compare each fast path with the general routine behind it, on both sides of its bounds.

// borderWord is small, or beside a power of two, a multiple of a power of ten, or a tie.
func borderWord(r *rand.Rand) uint64 {
	word, unit := r.Uint64()>>r.IntN(64), pow10[r.IntN(17)]
	near := [...]uint64{word, word >> 24, 1 << r.IntN(64), 1 << r.IntN(64) / unit, unit, word / unit * unit, word/unit*unit + unit/2, 1}
	return near[r.IntN(len(near))] + uint64(r.IntN(3)-1)
}

// borderTop is a sign and an exponent field. The fields that one round draws lie close together.
func borderTop(r *rand.Rand, round, bias, end, shift int) uint64 {
	centres := [...]int{bias - 4, bias - 4, bias - 4, bias - 4, 0, end, (end + bias) / 2, bias / 2, end * 5 / 4, end * 31 / 24, bias - bias64, bias + maxExp64}
	field := centres[round%len(centres)] + r.IntN(13) - 6
	return r.Uint64()&signBit | uint64(field)<<shift&^signBit
}

// borderPlaces is near exp's count of places, or absurd.
func borderPlaces(r *rand.Rand, exp int) int {
	if r.IntN(50) == 0 {
		return [...]int{math.MinInt, math.MinInt + 1, math.MaxInt, -maxExp64 - 1, -maxExp128 - 1}[r.IntN(5)]
	}
	return -exp + r.IntN(24) - 12
}

func borderRounds() int {
	if testing.Short() {
		return 5000
	}
	return 300_000
}

type outcome[T any] struct {
	value T
	ok    bool
}

func outcomeOf[T any](value T, ok bool) outcome[T] { return outcome[T]{value, ok} }

// A trial is one round's operands.
type trial struct {
	*testing.T
	a, b   number
	places int
	mode   RoundingMode
}

func (t trial) same(name string, got, want any) {
	if got != want {
		t.Fatalf("%s of %v and %v, at %d places and %v: got %v, want %v", name, t.a, t.b, t.places, t.mode, got, want)
	}
}

type reader[T any] interface {
	Cmp(T) int
	Equal(T) bool
	Less(T) bool
	IsZero() bool
	Sign() int
	Hash() uint64
	Int64() (int64, bool)
	Float64() float64
	Scaled(precision, scale int) (typesys.Int128, bool)
}

func checkReaders[T reader[T]](t trial, a, b T, precision int) {
	order, ordered := compare(t.a, t.b), !t.a.isNaN() && !t.b.isNaN()
	t.same("Cmp", a.Cmp(b), order)
	t.same("Equal", a.Equal(b), ordered && order == 0)
	t.same("Less", a.Less(b), ordered && order < 0)
	t.same("IsZero", a.IsZero(), t.a.isZero())
	t.same("Sign", a.Sign(), compare(t.a, number{})*int(bit(!t.a.isNaN())))
	t.same("Hash", a.Hash(), t.a.hash())
	t.same("Int64", outcomeOf(a.Int64()), outcomeOf(t.a.int64()))
	t.same("Float64", math.Float64bits(a.Float64()), math.Float64bits(t.a.float(64)))
	t.same("Scaled", outcomeOf(a.Scaled(precision, t.places)), outcomeOf(t.a.scaled(precision, t.places)))
}

func TestFastPaths64(test *testing.T) {
	r := rand.New(rand.NewPCG(1, 64))
	for round := range borderRounds() {
		draw := func() Decimal64 {
			return Decimal64{borderTop(r, round, bias64, fieldEnd64, expShift64) | borderWord(r)&coefMask64}
		}
		a, b, c := draw(), draw(), new(Context64)
		t := trial{test, a.unpack(), b.unpack(), borderPlaces(r, a.Exponent()), RoundingMode(r.IntN(6))}
		t.same("Add", a.Add(b), c.Add(a, b))
		t.same("Sub", a.Sub(b), c.Sub(a, b))
		t.same("Mul", a.Mul(b), c.Mul(a, b))
		t.same("Min", a.Min(b), c.Min(a, b))
		t.same("Max", a.Max(b), c.Max(a, b))
		t.same("Round", a.Round(t.places, t.mode), format64.roundToPlaces(&context{Rounding: t.mode}, t.a, t.places).pack64())
		t.same("Decimal128", a.Decimal128(), a.widen())
		checkReaders(t, a, b, r.IntN(41))
	}
}

func TestFastPaths128(test *testing.T) {
	r := rand.New(rand.NewPCG(1, 128))
	for round := range borderRounds() {
		draw := func() Decimal128 {
			a := Decimal128{borderWord(r), borderTop(r, round, bias128, fieldEnd128, expShift128)}
			if r.IntN(10) == 0 {
				a.Hi |= borderWord(r) & coefMask128
			}
			return a
		}
		a, b, c := draw(), draw(), new(Context128)
		t := trial{test, a.unpack(), b.unpack(), borderPlaces(r, a.Exponent()), RoundingMode(r.IntN(6))}
		t.same("Add", a.Add(b), c.Add(a, b))
		t.same("Sub", a.Sub(b), c.Sub(a, b))
		t.same("Mul", a.Mul(b), c.Mul(a, b))
		t.same("Min", a.Min(b), c.Min(a, b))
		t.same("Max", a.Max(b), c.Max(a, b))
		t.same("Round", a.Round(t.places, t.mode), format128.roundToPlaces(&context{Rounding: t.mode}, t.a, t.places).pack128())
		t.same("Decimal64", a.Decimal64(), new(Context64).Narrow(a))
		checkReaders(t, a, b, r.IntN(41))
	}
}

func TestFastParse64(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range borderRounds() {
		text := make([]byte, 14+r.IntN(6))
		for i := range text {
			text[i] = "01234567899"[r.IntN(11)]
		}
		for range r.IntN(3) {
			text[r.IntN(len(text))*min(r.IntN(4), 1)] = "....-+e/:"[r.IntN(9)]
		}
		var fast Context64
		var general context
		got, gotErr := fast.Parse(string(text))
		want, wantErr := format64.parse(&general, string(text))
		if got != want.pack64() || (gotErr == nil) != (wantErr == nil) || fast.Flags != general.Flags {
			t.Fatalf("%s: got %v and %v, want %v and %v", text, got, gotErr, want, wantErr)
		}
	}
}

func TestFastConstructors(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range borderRounds() {
		x := wideint.Uint128{Lo: borderWord(r), Hi: borderWord(r) * uint64(r.IntN(2))}.NegateIf(wideint.SignMask(r.Uint64()))
		scale := borderPlaces(r, [...]int{0, -bias64, maxExp64, -bias128, maxExp128}[r.IntN(5)])
		unscaled, word, exp := typesys.Int128{Lo: x.Lo, Hi: int64(x.Hi)}, int64(x.Lo), clampExp(int64(scale))
		for _, c := range []struct{ got, want any }{
			{New64(word, scale), format64.fromInt128(new(context), word>>63, x.Lo, exp).pack64()},
			{New128(word, scale), format128.fromInt128(new(context), word>>63, x.Lo, exp).pack128()},
			{Decimal64FromScaled(unscaled, scale), format64.fromInt128(new(context), unscaled.Hi, x.Lo, -exp).pack64()},
			{Decimal128FromScaled(unscaled, scale), format128.fromInt128(new(context), unscaled.Hi, x.Lo, -exp).pack128()},
		} {
			if c.got != c.want {
				t.Fatalf("%v and %d: got %v, want %v", unscaled, scale, c.got, c.want)
			}
		}
	}
}
