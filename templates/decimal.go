package templates

import (
	"math/bits"

	"github.com/lanewise/lanewise/internal/scalar/amount"
	"github.com/lanewise/lanewise/internal/scalar/bigdec"
	"github.com/lanewise/lanewise/internal/scalar/wideint"
	"github.com/lanewise/lanewise/typesys"
)

// These work on the unscaled integers of DECIMALs. The planner knows from the types how large
// they can be, and so which results need a check.

// WidenDecimal gives x in 128 bits.
//
//lanewise:kernel
func WidenDecimal(x int64) (wide typesys.Int128) { return typesys.Int128{Lo: uint64(x), Hi: x >> 63} }

// NarrowDecimal gives the low 64 bits of x, and whether they are not all of it.
//
//lanewise:kernel
func NarrowDecimal(x typesys.Int128) (narrow int64, overflow bool) {
	return int64(x.Lo), x.Hi != int64(x.Lo)>>63
}

// AddUnchecked gives a + b, wrapped.
//
//lanewise:kernel
func AddUnchecked(a, b int64) (sum int64) { return a + b }

// SubUnchecked gives a - b, wrapped.
//
//lanewise:kernel
func SubUnchecked(a, b int64) (difference int64) { return a - b }

// MulUnchecked gives a * b, wrapped.
//
//lanewise:kernel
func MulUnchecked(a, b int64) (product int64) { return a * b }

// MulHalves gives a * b, for operands that are known to fit in 32 bits.
//
//lanewise:kernel
func MulHalves(a, b int64) (product int64) { return int64(int32(a)) * int64(int32(b)) }

// AddInt128 gives a + b, wrapped.
//
//lanewise:kernel
func AddInt128(a, b typesys.Int128) (sum typesys.Int128) {
	lo, carry := bits.Add64(a.Lo, b.Lo, 0)
	return typesys.Int128{Lo: lo, Hi: a.Hi + b.Hi + int64(carry)}
}

// SubInt128 gives a - b, wrapped.
//
//lanewise:kernel
func SubInt128(a, b typesys.Int128) (difference typesys.Int128) {
	lo, borrow := bits.Sub64(a.Lo, b.Lo, 0)
	return typesys.Int128{Lo: lo, Hi: a.Hi - b.Hi - int64(borrow)}
}

// NegateInt128 gives -a.
//
//lanewise:kernel
func NegateInt128(a typesys.Int128) (negated typesys.Int128) { return SubInt128(typesys.Int128{}, a) }

// AbsInt128 gives the magnitude of a.
//
//lanewise:kernel
func AbsInt128(a typesys.Int128) (magnitude typesys.Int128) {
	if a.Hi < 0 {
		return NegateInt128(a)
	}
	return a
}

// MulToInt128 gives a * b exactly.
//
//lanewise:kernel
func MulToInt128(a, b int64) (product typesys.Int128) {
	hi, lo := mulSigned(a, b)
	return typesys.Int128{Lo: lo, Hi: hi}
}

// MulSmallToInt128 is MulToInt128 in one step, for operands that mostly fit in 32 bits.
//
//lanewise:kernel
func MulSmallToInt128(a, b int64) (product typesys.Int128) {
	if (uint64(a+1<<31)|uint64(b+1<<31))>>32 != 0 {
		return MulLargeToInt128(a, b)
	}
	return WidenDecimal(MulHalves(a, b))
}

// MulLargeToInt128 serves the other operands.
//
//lanewise:slow
func MulLargeToInt128(a, b int64) typesys.Int128 { return MulToInt128(a, b) }

// MulModest is MulInt128 for a product that mostly fits in 64 bits.
//
//lanewise:kernel
func MulModest(a, b typesys.Int128) (product typesys.Int128, overflow bool) {
	x, largeA := NarrowDecimal(a)
	y, largeB := NarrowDecimal(b)
	// The magnitudes in units of 2^16, rounded up, bound the product in one 32-bit multiplication.
	unitsX, unitsY := uint64(x^x>>63)>>16+1, uint64(y^y>>63)>>16+1
	if largeA || largeB || (unitsX|unitsY|uint64(uint32(unitsX))*uint64(uint32(unitsY)))>>31 != 0 {
		return MulLargeInt128(a, b)
	}
	return WidenDecimal(x * y), false
}

// MulInt128 gives a * b, and whether that has more than 38 digits.
//
//lanewise:kernel
func MulInt128(a, b typesys.Int128) (product typesys.Int128, overflow bool) {
	x, largeA := NarrowDecimal(a)
	y, largeB := NarrowDecimal(b)
	if largeA || largeB {
		return MulLargeInt128(a, b)
	}
	return MulToInt128(x, y), false
}

// MulLargeInt128 serves the other operands of those two.
//
//lanewise:slow
func MulLargeInt128(a, b typesys.Int128) (product typesys.Int128, overflow bool) {
	if a.Hi == int64(a.Lo)>>63 && b.Hi == int64(b.Lo)>>63 {
		return MulToInt128(int64(a.Lo), int64(b.Lo)), false
	}
	product, ok := bigdec.Mul(a, b, 0)
	return product, !ok
}

// ExceedsInt64 reports whether the magnitude of x is above limit, which is not negative.
//
//lanewise:kernel scalar=limit
func ExceedsInt64(x, limit int64) (exceeds bool) { return x > limit || x < -limit }

// ExceedsInt128 reports whether the magnitude of x is above limit, which is not negative.
//
//lanewise:kernel scalar=limit
func ExceedsInt128(x, limit typesys.Int128) (exceeds bool) {
	return LessInt128(limit, x) || LessInt128(x, NegateInt128(limit))
}

// DivRounded gives a / b rounded by a bigdec.Rounding, and 0 if b is. b is not -2^63.
//
//lanewise:kernel scalar=rounding
func DivRounded(a, b int64, rounding uint8) (quotient int64) {
	if b == 0 {
		return 0
	}
	quotient = a / b
	rest, sign := a-quotient*b, (a^b)>>63|1
	rest, b = max(rest, -rest), max(b, -b)
	var away bool
	switch bigdec.Rounding(rounding) {
	case bigdec.HalfUp:
		away = rest >= b-rest
	case bigdec.HalfEven:
		away = rest+quotient&1 > b-rest
	case bigdec.Floor:
		away = rest != 0 && sign < 0
	case bigdec.Ceiling:
		away = rest != 0 && sign > 0
	}
	if away {
		return quotient + sign
	}
	return quotient
}

// DivScaled gives a * 10^shift / b, rounded half up, by long division. It serves a divisor that mostly
// fits in 61 bits, and a whole quotient in 50. The powers are at most 10^14, and multiply to 10^shift.
//
//lanewise:kernel scalar=power1,power2,shift
func DivScaled(a, b typesys.Int128, power1, power2 int64, shift uint8) (quotient typesys.Int128, overflow bool) {
	x := magnitudeOf(a)
	y, large := NarrowDecimal(b)
	divisor := max(amount.WithSign(uint64(y), uint64(y)), 1)
	d := amount.NewDivision(divisor)
	ratio := d.Ratio(amount.Near(x.Hi, x.Lo))
	if large || divisor>>61|x.Hi>>62 != 0 || ratio >= 1<<50 || !fitsDecimal(ratio, power1, power2) {
		return DivLargeScaled(a, b, shift)
	}
	whole, d := d.Start(x.Lo, ratio)
	first, d := d.Next(power1)
	second, d := d.Next(power2)
	return scaledQuotient(wideint.Uint128{Lo: uint64(whole)}, power1, first, power2, second+d.HalfUp(), a.Hi^b.Hi), false
}

// DivScaledWide is DivScaled for a divisor of up to 125 bits, and a whole quotient of up to 100.
//
//lanewise:kernel scalar=power1,power2,shift
func DivScaledWide(a, b typesys.Int128, power1, power2 int64, shift uint8) (quotient typesys.Int128, overflow bool) {
	x, y := magnitudeOf(a), magnitudeOf(b)
	if y.IsZero() {
		y.Lo = 1
	}
	d := amount.NewWideDivision(y)
	ratio := d.Ratio(amount.Near(x.Hi, x.Lo))
	if y.Hi>>61|x.Hi>>62 != 0 || ratio >= 1<<100 || !fitsDecimal(ratio, power1, power2) {
		return DivLargeScaled(a, b, shift)
	}
	whole := d.StartLong(x, ratio)
	first := d.Next(power1)
	second := d.Next(power2)
	return scaledQuotient(whole, power1, first, power2, second+d.HalfUp(), a.Hi^b.Hi), false
}

func magnitudeOf(x typesys.Int128) wideint.Uint128 {
	return wideint.Uint128{Lo: x.Lo, Hi: uint64(x.Hi)}.NegateIf(uint64(x.Hi >> 63))
}

// fitsDecimal reports whether a ratio times the powers surely has at most 38 digits.
func fitsDecimal(ratio float64, power1, power2 int64) bool {
	return amount.Product(ratio, amount.Product(float64(power1), float64(power2))) < 9.99e37
}

// scaledQuotient joins the digits of a long division, and negates them if sign is negative.
func scaledQuotient(whole wideint.Uint128, power1, first, power2, second, sign int64) typesys.Int128 {
	q := amount.Append(amount.Append(whole, power1, first), power2, second).NegateIf(uint64(sign >> 63))
	return typesys.Int128{Lo: q.Lo, Hi: int64(q.Hi)}
}

// DivLargeScaled serves the other operands.
//
//lanewise:slow
func DivLargeScaled(a, b typesys.Int128, shift uint8) (quotient typesys.Int128, overflow bool) {
	quotient, ok := bigdec.Div(a, b, int(shift), bigdec.HalfUp)
	return quotient, !ok
}

// DropDigits gives x / power, rounded, for an x that mostly fits in 64 bits. power is 10^digits.
//
//lanewise:kernel scalar=power,digits,rounding
func DropDigits(x typesys.Int128, power int64, digits, rounding uint8) (quotient typesys.Int128) {
	narrow, large := NarrowDecimal(x)
	if large {
		return DropDigitsOfLarge(x, digits, rounding)
	}
	return WidenDecimal(DivRounded(narrow, power, rounding))
}

// DropDigitsOfLarge serves the other operands.
//
//lanewise:slow
func DropDigitsOfLarge(x typesys.Int128, digits, rounding uint8) typesys.Int128 {
	quotient, _ := bigdec.Rescale(x, -int(digits), bigdec.Rounding(rounding))
	return quotient
}

// DecimalToFloat64 gives the float nearest to x / 10^scale. power is 10^scale, or 0 if no float is.
//
//lanewise:kernel scalar=power,scale
func DecimalToFloat64(x typesys.Int128, power float64, scale int32) (dst float64) {
	narrow, large := NarrowDecimal(x)
	if large || uint64(narrow+1<<51)>>52 != 0 || power == 0 {
		return LargeDecimalToFloat64(x, scale)
	}
	return float64(narrow) / power
}

// LargeDecimalToFloat64 serves the operands that a float cannot hold exactly.
//
//lanewise:slow
func LargeDecimalToFloat64(x typesys.Int128, scale int32) float64 {
	return bigdec.ToFloat(x, int(scale), 64)
}
