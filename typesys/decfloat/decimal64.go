package decfloat

import (
	"database/sql/driver"
	"fmt"
	"math/big"

	"github.com/lanewise/lanewise/typesys"
)

// A Decimal64 is an IEEE 754 decimal64 in the BID encoding: 16 digits, and magnitudes from
// 1E-398 to just under 1E+385. The zero value is 0E-398. It equals 0, but a sum that starts
// from it is padded to 16 digits, so start from New64(0, 0) or use a [Sum].
type Decimal64 struct{ Bits uint64 }

// New64 returns coefficient * 10^exponent, rounded if it does not fit. New64(150, -2) is 1.50.
func New64(coefficient int64, exponent int) Decimal64 {
	return format64.fromInt128(new(context), coefficient>>63, uint64(coefficient), clampExp(int64(exponent))).pack64()
}

// Parse64 reads a number such as "1.50", "-.5" or "1e-7", or in either case "Inf",
// "Infinity", or "NaN" or "sNaN" with an optional payload. Spaces are not allowed.
// It rounds as arithmetic does, so a number that is too large gives an infinity.
// Bad text gives NaN and an error that wraps [strconv.ErrSyntax].
func Parse64(s string) (Decimal64, error) { return new(Context64).Parse(s) }

// MustParse64 is [Parse64] for constants. It panics if s is bad.
func MustParse64(s string) Decimal64 {
	a, err := Parse64(s)
	if err != nil {
		panic(err)
	}
	return a
}

// Inf64 returns Infinity if sign >= 0, and otherwise -Infinity.
func Inf64(sign int) Decimal64 { return number{head: bit(sign < 0)<<63 | infBits}.pack64() }

// NaN64 returns the quiet NaN without a payload.
func NaN64() Decimal64 { return number{head: nanBits}.pack64() }

// Decimal64FromFloat64 converts by the shortest digits that identify x, so 0.1 gives 0.1.
// A whole number below 10^16 gets the exponent 0.
func Decimal64FromFloat64(x float64) Decimal64 {
	return format64.fromFloat(new(context), x, 64).pack64()
}

// Decimal64FromFloat32 is [Decimal64FromFloat64] for the shortest digits among float32 values.
func Decimal64FromFloat32(x float32) Decimal64 {
	return format64.fromFloat(new(context), float64(x), 32).pack64()
}

// Decimal64FromScaled returns unscaled over 10^scale, rounded half to even. That is how SQL
// and Arrow hold a DECIMAL.
func Decimal64FromScaled(unscaled typesys.Int128, scale int) Decimal64 {
	return format64.fromInt128(new(context), unscaled.Hi, unscaled.Lo, -clampExp(int64(scale))).pack64()
}

// Decimal64FromBig returns coefficient * 10^exponent, rounded half to even.
func Decimal64FromBig(coefficient *big.Int, exponent int) Decimal64 {
	return new(Context64).FromBig(coefficient, exponent)
}

// Decimal64FromRat returns x rounded half to even.
func Decimal64FromRat(x *big.Rat) Decimal64 { return new(Context64).FromRat(x) }

// IsFinite reports whether a is neither an infinity nor a NaN.
func (a Decimal64) IsFinite() bool { return a.Bits&infBits != infBits }

// IsInf reports whether a is an infinity.
func (a Decimal64) IsInf() bool { return a.Bits&nanBits == infBits }

// IsNaN reports whether a is a NaN, quiet or signaling.
func (a Decimal64) IsNaN() bool { return a.Bits&nanBits == nanBits }

// IsZero reports whether a is a zero, of any sign and exponent.
func (a Decimal64) IsZero() bool { return a.unpack().isZero() }

// Signbit reports whether a's sign is minus, as it also is in -0.
func (a Decimal64) Signbit() bool { return a.Bits&signBit != 0 }

// Sign returns -1 if a < 0, 1 if a > 0, and 0 for a zero or a NaN.
func (a Decimal64) Sign() int {
	if n := a.unpack(); !n.isZero() && !n.isNaN() {
		return n.direction()
	}
	return 0
}

// Exponent returns the power of ten of a's last digit: -2 for 1.50. It is 0 unless a is finite.
func (a Decimal64) Exponent() int { return a.unpack().exp }

// Canonical returns the encoding of a that arithmetic would produce. It keeps the exponent.
func (a Decimal64) Canonical() Decimal64 { return a.unpack().pack64() }

// Neg returns a with the opposite sign, even if it is a zero or a NaN.
func (a Decimal64) Neg() Decimal64 { return Decimal64{a.Bits ^ signBit} }

// Abs returns a with its sign cleared.
func (a Decimal64) Abs() Decimal64 { return Decimal64{a.Bits &^ signBit} }

// Add returns a + b.
func (a Decimal64) Add(b Decimal64) Decimal64 { return new(Context64).add(a, b, 0) }

// Sub returns a - b.
func (a Decimal64) Sub(b Decimal64) Decimal64 { return new(Context64).add(a, b, signBit) }

// Mul returns a * b.
func (a Decimal64) Mul(b Decimal64) Decimal64 { return new(Context64).Mul(a, b) }

// Div returns a / b. An exact quotient has as few trailing zeros as the operands imply: 1.00 / 2 is 0.50.
func (a Decimal64) Div(b Decimal64) Decimal64 { return new(Context64).Div(a, b) }

// Rem returns a - n*b, where n is a/b truncated to an integer. It is exact and has a's sign.
// It is NaN if n has more than 16 digits.
func (a Decimal64) Rem(b Decimal64) Decimal64 { return new(Context64).Rem(a, b) }

// RemNear returns IEEE's remainder, a - n*b, where n is the integer nearest a/b, the even
// one in a tie. It is exact for n of any size.
func (a Decimal64) RemNear(b Decimal64) Decimal64 { return new(Context64).RemNear(a, b) }

// Sqrt returns the square root of a.
func (a Decimal64) Sqrt() Decimal64 { return new(Context64).Sqrt(a) }

// Quantize returns a rounded or padded to b's exponent, or NaN if that takes more than 16 digits.
func (a Decimal64) Quantize(b Decimal64) Decimal64 { return new(Context64).Quantize(a, b) }

// Round returns a rounded to at most so many decimal places; negative places round to tens,
// hundreds and so on. It adds no trailing zeros. Round(0, Floor) is the floor of a.
func (a Decimal64) Round(places int, mode RoundingMode) Decimal64 {
	return (&Context64{Rounding: mode}).Round(a, places)
}

// Reduce returns a without trailing zeros: 1.50 gives 1.5, 100 gives 1E+2 and -0.00 gives -0.
func (a Decimal64) Reduce() Decimal64 { return new(Context64).Reduce(a) }

// SameQuantum reports whether a and b have one exponent, are both infinite or are both NaN.
func (a Decimal64) SameQuantum(b Decimal64) bool { return sameQuantum(a.unpack(), b.unpack()) }

// Equal reports whether a and b have one value. As for floats, a NaN equals nothing.
func (a Decimal64) Equal(b Decimal64) bool { return !a.IsNaN() && a.Cmp(b) == 0 }

// Less reports whether a < b. As for floats, it is false if either is a NaN.
func (a Decimal64) Less(b Decimal64) bool { return !b.IsNaN() && a.Cmp(b) < 0 }

// CmpTotal returns -1, 0 or 1 by IEEE's total order, which tells all values apart:
// -NaN < -Infinity < -1 < -1.0 < -0 < 0 < 1.0 < 1 < Infinity < sNaN < NaN.
func (a Decimal64) CmpTotal(b Decimal64) int { return compareTotal(a.unpack(), b.unpack()) }

// Min returns the lesser of a and b by CmpTotal, but prefers a number to a quiet NaN.
func (a Decimal64) Min(b Decimal64) Decimal64 { return new(Context64).Min(a, b) }

// Max returns the greater of a and b by CmpTotal, but prefers a number to a quiet NaN.
func (a Decimal64) Max(b Decimal64) Decimal64 { return new(Context64).Max(a, b) }

// Hash returns one hash for all values that Cmp finds equal, whichever their width.
// It is not seeded, and may change between releases.
func (a Decimal64) Hash() uint64 { return a.unpack().hash() }

// Int64 returns a truncated toward zero. It fails if a is not finite or that does not fit.
func (a Decimal64) Int64() (n int64, ok bool) { return a.unpack().int64() }

// Scaled returns a * 10^scale, rounded half up. It fails if a is not finite or that takes more
// than precision (1 to 38) digits.
func (a Decimal64) Scaled(precision, scale int) (unscaled typesys.Int128, ok bool) {
	return a.unpack().scaled(precision, scale)
}

// Float64 returns the float64 nearest a.
func (a Decimal64) Float64() float64 { return a.unpack().float(64) }

// Float32 returns the float32 nearest a.
func (a Decimal64) Float32() float32 { return float32(a.unpack().float(32)) }

// Big returns a as coefficient * 10^exponent. The coefficient is nil unless a is finite.
func (a Decimal64) Big() (coefficient *big.Int, exponent int) { return a.unpack().big() }

// Rat returns the exact value of a, or nil unless a is finite.
func (a Decimal64) Rat() *big.Rat { return a.unpack().rat() }

// String returns the scientific string, such as "1.50", "1E+34", "-0" or "NaN".
// [Parse64] reads it back to the same sign, coefficient and exponent.
func (a Decimal64) String() string { return a.unpack().String() }

// EngineeringString is like String, but any exponent is a multiple of three: "12.3E-9".
func (a Decimal64) EngineeringString() string { return string(a.unpack().appendNotation(nil, 3)) }

// Format implements [fmt.Formatter]. %v, %s and %q print String. %e and %f work as they do
// for floats, and %g prints String after rounding to the precision. They round half to even,
// and keep the value's own digits if there is no precision.
func (a Decimal64) Format(state fmt.State, verb rune) { a.unpack().printf(state, verb, "Decimal64") }

// AppendText appends String to dst. It never fails.
func (a Decimal64) AppendText(dst []byte) ([]byte, error) {
	if coef, exp := a.finite(); a.IsFinite() {
		return appendAmount(dst, a.Bits&signBit, coef, -exp), nil
	}
	return a.unpack().appendText(dst), nil
}

// MarshalText returns String. It never fails.
func (a Decimal64) MarshalText() ([]byte, error) { return a.AppendText(make([]byte, 0, maxText)) }

// UnmarshalText reads text as [Parse64] does. An error leaves a unchanged.
func (a *Decimal64) UnmarshalText(text []byte) error {
	return a.set(format64.parse(new(context), string(text)))
}

// MarshalJSON returns String as a JSON string, because most readers take a JSON number for a float.
func (a Decimal64) MarshalJSON() ([]byte, error) { return a.unpack().marshalJSON(), nil }

// UnmarshalJSON reads a JSON string or number. null leaves a unchanged.
func (a *Decimal64) UnmarshalJSON(data []byte) error {
	text, err := jsonText(data)
	if err != nil || string(data) == "null" {
		return err
	}
	return a.set(format64.parse(new(context), text))
}

// Value implements [driver.Valuer]. It returns String.
func (a Decimal64) Value() (driver.Value, error) { return a.String(), nil }

// Scan implements [database/sql.Scanner] for text, integers and floats.
func (a *Decimal64) Scan(src any) error { return a.set(format64.scan(src)) }

func (a *Decimal64) set(n number, err error) error {
	if err == nil {
		*a = n.pack64()
	}
	return err
}
