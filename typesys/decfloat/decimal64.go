package decfloat

import (
	"database/sql/driver"
	"fmt"
	"math/big"
)

// A Decimal64 is an IEEE 754 decimal64 in the BID encoding: 16 digits, and magnitudes from
// 1E-398 to just under 1E+385. The zero value is 0E-398. It equals 0, but a sum that starts
// from it is padded to 16 digits, so start from New64(0, 0) or use a [Sum].
type Decimal64 struct{ Bits uint64 }

// Parse64 reads a number such as "1.50", "-.5" or "1e-7", or in either case "Inf",
// "Infinity", or "NaN" or "sNaN" with an optional payload. Spaces are not allowed.
// It rounds as arithmetic does, so a number that is too large gives an infinity.
// Bad text gives NaN and an error that wraps [strconv.ErrSyntax].
//
//lanewise:slow
func Parse64(s string) (Decimal64, error) { return new(Context64).Parse(s) }

// MustParse64 is [Parse64] for constants. It panics if s is bad.
//
//lanewise:slow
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
//
//lanewise:slow
func Decimal64FromFloat64(x float64) Decimal64 {
	return format64.fromFloat(new(context), x, 64).pack64()
}

// Decimal64FromFloat32 is [Decimal64FromFloat64] for the shortest digits among float32 values.
//
//lanewise:slow
func Decimal64FromFloat32(x float32) Decimal64 {
	return format64.fromFloat(new(context), float64(x), 32).pack64()
}

// Decimal64FromBig returns coefficient * 10^exponent, rounded half to even.
//
//lanewise:slow
func Decimal64FromBig(coefficient *big.Int, exponent int) Decimal64 {
	return new(Context64).FromBig(coefficient, exponent)
}

// Decimal64FromRat returns x rounded half to even.
//
//lanewise:slow
func Decimal64FromRat(x *big.Rat) Decimal64 { return new(Context64).FromRat(x) }

// IsFinite reports whether a is neither an infinity nor a NaN.
func (a Decimal64) IsFinite() bool { return a.Bits&infBits != infBits }

// IsInf reports whether a is an infinity.
func (a Decimal64) IsInf() bool { return a.Bits&nanBits == infBits }

// IsNaN reports whether a is a NaN, quiet or signaling.
func (a Decimal64) IsNaN() bool { return a.Bits&nanBits == nanBits }

// IsZero reports whether a is a zero, of any sign and exponent.
func (a Decimal64) IsZero() bool {
	coef, _ := a.finite()
	return coef == 0 && a.IsFinite()
}

// Signbit reports whether a's sign is minus, as it also is in -0.
func (a Decimal64) Signbit() bool { return a.Bits&signBit != 0 }

// Sign returns -1 if a < 0, 1 if a > 0, and 0 for a zero or a NaN.
func (a Decimal64) Sign() int {
	if a.IsZero() || a.IsNaN() {
		return 0
	}
	return int(int64(a.Bits)>>63) | 1
}

// Exponent returns the power of ten of a's last digit: -2 for 1.50. It is 0 unless a is finite.
func (a Decimal64) Exponent() int { return a.unpack().exp }

// Canonical returns the encoding of a that arithmetic would produce. It keeps the exponent.
func (a Decimal64) Canonical() Decimal64 { return a.unpack().pack64() }

// Neg returns a with the opposite sign, even if it is a zero or a NaN.
func (a Decimal64) Neg() Decimal64 { return Decimal64{a.Bits ^ signBit} }

// Abs returns a with its sign cleared.
func (a Decimal64) Abs() Decimal64 { return Decimal64{a.Bits &^ signBit} }

// Div returns a / b. An exact quotient has as few trailing zeros as the operands imply: 1.00 / 2 is 0.50.
//
//lanewise:slow
func (a Decimal64) Div(b Decimal64) Decimal64 { return new(Context64).Div(a, b) }

// Rem returns a - n*b, where n is a/b truncated to an integer. It is exact and has a's sign.
// It is NaN if n has more than 16 digits.
//
//lanewise:slow
func (a Decimal64) Rem(b Decimal64) Decimal64 { return new(Context64).Rem(a, b) }

// RemNear returns IEEE's remainder, a - n*b, where n is the integer nearest a/b, the even
// one in a tie. It is exact for n of any size.
//
//lanewise:slow
func (a Decimal64) RemNear(b Decimal64) Decimal64 { return new(Context64).RemNear(a, b) }

// Sqrt returns the square root of a.
//
//lanewise:slow
func (a Decimal64) Sqrt() Decimal64 { return new(Context64).Sqrt(a) }

// Quantize returns a rounded or padded to b's exponent, or NaN if that takes more than 16 digits.
//
//lanewise:slow
func (a Decimal64) Quantize(b Decimal64) Decimal64 { return new(Context64).Quantize(a, b) }

// Reduce returns a without trailing zeros: 1.50 gives 1.5, 100 gives 1E+2 and -0.00 gives -0.
//
//lanewise:slow
func (a Decimal64) Reduce() Decimal64 { return new(Context64).Reduce(a) }

// SameQuantum reports whether a and b have one exponent, are both infinite or are both NaN.
func (a Decimal64) SameQuantum(b Decimal64) bool { return sameQuantum(a.unpack(), b.unpack()) }

// CmpTotal returns -1, 0 or 1 by IEEE's total order, which tells all values apart:
// -NaN < -Infinity < -1 < -1.0 < -0 < 0 < 1.0 < 1 < Infinity < sNaN < NaN.
//
//lanewise:slow
func (a Decimal64) CmpTotal(b Decimal64) int { return compareTotal(a.unpack(), b.unpack()) }

// Float32 returns the float32 nearest a.
//
//lanewise:slow
func (a Decimal64) Float32() float32 { return float32(a.unpack().float(32)) }

// Big returns a as coefficient * 10^exponent. The coefficient is nil unless a is finite.
//
//lanewise:slow
func (a Decimal64) Big() (coefficient *big.Int, exponent int) { return a.unpack().big() }

// Rat returns the exact value of a, or nil unless a is finite.
//
//lanewise:slow
func (a Decimal64) Rat() *big.Rat { return a.unpack().rat() }

// String returns the scientific string, such as "1.50", "1E+34", "-0" or "NaN".
// [Parse64] reads it back to the same sign, coefficient and exponent.
//
//lanewise:slow
func (a Decimal64) String() string { return a.unpack().String() }

// EngineeringString is like String, but any exponent is a multiple of three: "12.3E-9".
//
//lanewise:slow
func (a Decimal64) EngineeringString() string { return string(a.unpack().appendNotation(nil, 3)) }

// Format implements [fmt.Formatter]. %v, %s and %q print String. %e and %f work as they do
// for floats, and %g prints String after rounding to the precision. They round half to even,
// and keep the value's own digits if there is no precision.
func (a Decimal64) Format(state fmt.State, verb rune) { a.unpack().printf(state, verb, "Decimal64") }

// AppendText appends String to dst. It never fails.
func (a Decimal64) AppendText(dst []byte) ([]byte, error) {
	if coef, places := a.Bits&coefMask64, bias64-a.field(); isAmount(coef, places) && hasRoomForAmount(dst) {
		return dst[:putAmount(dst, a.Bits, coef, places)], nil
	}
	return a.unpack().appendText(dst), nil
}

// MarshalText returns String. It never fails.
func (a Decimal64) MarshalText() ([]byte, error) { return a.AppendText(make([]byte, 0, maxText)) }

// UnmarshalText reads text as [Parse64] does. An error leaves a unchanged.
func (a *Decimal64) UnmarshalText(text []byte) error {
	return a.set(Parse64(string(text)))
}

// MarshalJSON returns String as a JSON string, because most readers take a JSON number for a float.
func (a Decimal64) MarshalJSON() ([]byte, error) { return a.unpack().marshalJSON(), nil }

// UnmarshalJSON reads a JSON string or number. null leaves a unchanged.
func (a *Decimal64) UnmarshalJSON(data []byte) error {
	text, err := jsonText(data)
	if err != nil || string(data) == "null" {
		return err
	}
	return a.set(Parse64(text))
}

// Value implements [driver.Valuer]. It returns String.
func (a Decimal64) Value() (driver.Value, error) { return a.String(), nil }

// Scan implements [database/sql.Scanner] for text, integers and floats.
func (a *Decimal64) Scan(src any) error {
	n, err := format64.scan(src)
	return a.set(n.pack64(), err)
}

func (a *Decimal64) set(read Decimal64, err error) error {
	if err == nil {
		*a = read
	}
	return err
}
