package decfloat

import (
	"database/sql/driver"
	"fmt"
	"math/big"
	"math/bits"
)

// A Decimal128 is an IEEE 754 decimal128 in the BID encoding: 34 digits, and magnitudes from
// 1E-6176 to just under 1E+6145. The zero value is 0E-6176. It equals 0, but a sum that starts
// from it is padded to 34 digits, so start from New128(0, 0) or use a [Sum].
type Decimal128 struct{ Lo, Hi uint64 }

// Parse128 reads a number such as "1.50", "-.5" or "1e-7", or in either case "Inf",
// "Infinity", or "NaN" or "sNaN" with an optional payload. Spaces are not allowed.
// It rounds as arithmetic does, so a number that is too large gives an infinity.
// Bad text gives NaN and an error that wraps [strconv.ErrSyntax].
//
//lanewise:slow
func Parse128(s string) (Decimal128, error) { return new(Context128).Parse(s) }

// MustParse128 is [Parse128] for constants. It panics if s is bad.
//
//lanewise:slow
func MustParse128(s string) Decimal128 {
	a, err := Parse128(s)
	if err != nil {
		panic(err)
	}
	return a
}

// Inf128 returns Infinity if sign >= 0, and otherwise -Infinity.
func Inf128(sign int) Decimal128 { return number{head: bit(sign < 0)<<63 | infBits}.pack128() }

// NaN128 returns the quiet NaN without a payload.
func NaN128() Decimal128 { return number{head: nanBits}.pack128() }

// Decimal128FromFloat64 converts by the shortest digits that identify x, so 0.1 gives 0.1.
// A whole number below 10^16 gets the exponent 0.
//
//lanewise:slow
func Decimal128FromFloat64(x float64) Decimal128 {
	return format128.fromFloat(new(context), x, 64).pack128()
}

// Decimal128FromFloat32 is [Decimal128FromFloat64] for the shortest digits among float32 values.
//
//lanewise:slow
func Decimal128FromFloat32(x float32) Decimal128 {
	return format128.fromFloat(new(context), float64(x), 32).pack128()
}

// Decimal128FromBig returns coefficient * 10^exponent, rounded half to even.
//
//lanewise:slow
func Decimal128FromBig(coefficient *big.Int, exponent int) Decimal128 {
	return new(Context128).FromBig(coefficient, exponent)
}

// Decimal128FromRat returns x rounded half to even.
//
//lanewise:slow
func Decimal128FromRat(x *big.Rat) Decimal128 { return new(Context128).FromRat(x) }

// IsFinite reports whether a is neither an infinity nor a NaN.
func (a Decimal128) IsFinite() bool { return a.Hi&infBits != infBits }

// IsInf reports whether a is an infinity.
func (a Decimal128) IsInf() bool { return a.Hi&nanBits == infBits }

// IsNaN reports whether a is a NaN, quiet or signaling.
func (a Decimal128) IsNaN() bool { return a.Hi&nanBits == nanBits }

// IsZero reports whether a is a zero, of any sign and exponent.
func (a Decimal128) IsZero() bool { return a.IsFinite() && (a.coef().IsZero() || !a.isPlain()) }

// Signbit reports whether a's sign is minus, as it also is in -0.
func (a Decimal128) Signbit() bool { return a.Hi&signBit != 0 }

// Sign returns -1 if a < 0, 1 if a > 0, and 0 for a zero or a NaN.
func (a Decimal128) Sign() int {
	if a.IsZero() || a.IsNaN() {
		return 0
	}
	return int(int64(a.Hi)>>63) | 1
}

// Exponent returns the power of ten of a's last digit: -2 for 1.50. It is 0 unless a is finite.
func (a Decimal128) Exponent() int { return a.unpack().exp }

// Canonical returns the encoding of a that arithmetic would produce. It keeps the exponent.
func (a Decimal128) Canonical() Decimal128 { return a.unpack().pack128() }

// Neg returns a with the opposite sign, even if it is a zero or a NaN.
func (a Decimal128) Neg() Decimal128 { return Decimal128{a.Lo, a.Hi ^ signBit} }

// Abs returns a with its sign cleared.
func (a Decimal128) Abs() Decimal128 { return Decimal128{a.Lo, a.Hi &^ signBit} }

// Div returns a / b. An exact quotient has as few trailing zeros as the operands imply: 1.00 / 2 is 0.50.
//
//lanewise:slow
func (a Decimal128) Div(b Decimal128) Decimal128 { return new(Context128).Div(a, b) }

// Rem returns a - n*b, where n is a/b truncated to an integer. It is exact and has a's sign.
// It is NaN if n has more than 34 digits.
//
//lanewise:slow
func (a Decimal128) Rem(b Decimal128) Decimal128 { return new(Context128).Rem(a, b) }

// RemNear returns IEEE's remainder, a - n*b, where n is the integer nearest a/b, the even
// one in a tie. It is exact for n of any size.
//
//lanewise:slow
func (a Decimal128) RemNear(b Decimal128) Decimal128 { return new(Context128).RemNear(a, b) }

// Sqrt returns the square root of a.
//
//lanewise:slow
func (a Decimal128) Sqrt() Decimal128 { return new(Context128).Sqrt(a) }

// Quantize returns a rounded or padded to b's exponent, or NaN if that takes more than 34 digits.
//
//lanewise:slow
func (a Decimal128) Quantize(b Decimal128) Decimal128 { return new(Context128).Quantize(a, b) }

// Reduce returns a without trailing zeros: 1.50 gives 1.5, 100 gives 1E+2 and -0.00 gives -0.
//
//lanewise:slow
func (a Decimal128) Reduce() Decimal128 { return new(Context128).Reduce(a) }

// SameQuantum reports whether a and b have one exponent, are both infinite or are both NaN.
func (a Decimal128) SameQuantum(b Decimal128) bool { return sameQuantum(a.unpack(), b.unpack()) }

// CmpTotal returns -1, 0 or 1 by IEEE's total order, which tells all values apart:
// -NaN < -Infinity < -1 < -1.0 < -0 < 0 < 1.0 < 1 < Infinity < sNaN < NaN.
//
//lanewise:slow
func (a Decimal128) CmpTotal(b Decimal128) int { return compareTotal(a.unpack(), b.unpack()) }

// Float32 returns the float32 nearest a.
//
//lanewise:slow
func (a Decimal128) Float32() float32 { return float32(a.unpack().float(32)) }

// Big returns a as coefficient * 10^exponent. The coefficient is nil unless a is finite.
//
//lanewise:slow
func (a Decimal128) Big() (coefficient *big.Int, exponent int) { return a.unpack().big() }

// Rat returns the exact value of a, or nil unless a is finite.
//
//lanewise:slow
func (a Decimal128) Rat() *big.Rat { return a.unpack().rat() }

// String returns the scientific string, such as "1.50", "1E+34", "-0" or "NaN".
// [Parse128] reads it back to the same sign, coefficient and exponent.
//
//lanewise:slow
func (a Decimal128) String() string { return a.unpack().String() }

// EngineeringString is like String, but any exponent is a multiple of three: "12.3E-9".
//
//lanewise:slow
func (a Decimal128) EngineeringString() string { return string(a.unpack().appendNotation(nil, 3)) }

// Format implements [fmt.Formatter]. %v, %s and %q print String. %e and %f work as they do
// for floats, and %g prints String after rounding to the precision. They round half to even,
// and keep the value's own digits if there is no precision.
func (a Decimal128) Format(state fmt.State, verb rune) { a.unpack().printf(state, verb, "Decimal128") }

// AppendText appends String to dst. It never fails.
func (a Decimal128) AppendText(dst []byte) ([]byte, error) {
	// Bits of the coefficient in the high word are rotated above the exponent, where they make places huge.
	places := bias128 - bits.RotateLeft64(a.Hi&^signBit, -expShift128)
	if a.Lo < 1e16 && isAmount(a.Lo, places) && hasRoomForAmount(dst) {
		return dst[:putAmount(dst, a.Hi, a.Lo, places)], nil
	}
	return a.unpack().appendText(dst), nil
}

// MarshalText returns String. It never fails.
func (a Decimal128) MarshalText() ([]byte, error) { return a.AppendText(make([]byte, 0, maxText)) }

// UnmarshalText reads text as [Parse128] does. An error leaves a unchanged.
func (a *Decimal128) UnmarshalText(text []byte) error {
	return a.set(Parse128(string(text)))
}

// MarshalJSON returns String as a JSON string, because most readers take a JSON number for a float.
func (a Decimal128) MarshalJSON() ([]byte, error) { return a.unpack().marshalJSON(), nil }

// UnmarshalJSON reads a JSON string or number. null leaves a unchanged.
func (a *Decimal128) UnmarshalJSON(data []byte) error {
	text, err := jsonText(data)
	if err != nil || string(data) == "null" {
		return err
	}
	return a.set(Parse128(text))
}

// Value implements [driver.Valuer]. It returns String.
func (a Decimal128) Value() (driver.Value, error) { return a.String(), nil }

// Scan implements [database/sql.Scanner] for text, integers and floats.
func (a *Decimal128) Scan(src any) error {
	n, err := format128.scan(src)
	return a.set(n.pack128(), err)
}

func (a *Decimal128) set(read Decimal128, err error) error {
	if err == nil {
		*a = read
	}
	return err
}
