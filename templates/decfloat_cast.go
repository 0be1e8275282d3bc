package templates

import (
	"math"

	"github.com/lanewise/lanewise/typesys"
	"github.com/lanewise/lanewise/typesys/decfloat"
)

// WidenBID64 gives a in the wider format, as [decfloat.Decimal64.Decimal128] does.
//
//lanewise:kernel export
func WidenBID64(a decfloat.Decimal64) (dst decfloat.Decimal128) {
	exp := a.Bits & bidExpBits64 >> bidExpShift64
	if exp >= bidExpEnd64 {
		return slowWiden(a)
	}
	return decfloat.Decimal128{Lo: a.Bits & bidCoefBits64, Hi: a.Bits&bidSign | (exp+bidBias128-bidBias64)<<bidExpShift128}
}

// NarrowBID128 gives a rounded to the narrower format, as [decfloat.Decimal128.Decimal64] does.
//
//lanewise:kernel export
func NarrowBID128(a decfloat.Decimal128) (dst decfloat.Decimal64) {
	exp := a.Hi&bidExpBits128>>bidExpShift128 - (bidBias128 - bidBias64)
	if a.Hi&bidCoefBits128|a.Lo>>bidExpShift64 != 0 || exp >= bidExpEnd64 {
		return slowNarrow(a)
	}
	return decfloat.Decimal64{Bits: a.Hi&bidSign | exp<<bidExpShift64 | a.Lo}
}

//lanewise:slow
func slowWiden(a decfloat.Decimal64) decfloat.Decimal128 { return a.Decimal128() }

//lanewise:slow
func slowNarrow(a decfloat.Decimal128) decfloat.Decimal64 { return a.Decimal64() }

// ScaledToBID64 gives x over 10^scale, rounded half to even.
//
//lanewise:kernel export scalar=scale
func ScaledToBID64(x int64, scale uint8) (dst decfloat.Decimal64) {
	coef := withSign(uint64(x), uint64(x))
	if coef>>bidExpShift64 != 0 {
		return slowFromScaled64(typesys.Int128{Lo: uint64(x), Hi: x >> 63}, scale)
	}
	return decfloat.Decimal64{Bits: uint64(x)&bidSign | (bidBias64-uint64(scale))<<bidExpShift64 | coef}
}

// ScaledToBID128 gives x over 10^scale, which is exact.
//
//lanewise:kernel export scalar=scale
func ScaledToBID128(x int64, scale uint8) (dst decfloat.Decimal128) {
	return decfloat.Decimal128{Lo: withSign(uint64(x), uint64(x)), Hi: uint64(x)&bidSign | (bidBias128-uint64(scale))<<bidExpShift128}
}

// Scaled128ToBID64 gives x over 10^scale, rounded half to even.
//
//lanewise:kernel scalar=scale
func Scaled128ToBID64(x typesys.Int128, scale uint8) (dst decfloat.Decimal64) {
	if x.Hi != int64(x.Lo)>>63 {
		return slowFromScaled64(x, scale)
	}
	return ScaledToBID64(int64(x.Lo), scale)
}

// Scaled128ToBID128 gives x over 10^scale, rounded half to even.
//
//lanewise:kernel scalar=scale
func Scaled128ToBID128(x typesys.Int128, scale uint8) (dst decfloat.Decimal128) {
	sign := uint64(x.Hi) & bidSign
	hi := uint64(x.Hi ^ x.Hi>>63)
	if x.Lo == 0 {
		hi += sign >> 63
	}
	if hi>>48 != 0 { // below 2^112 there are at most 34 digits
		return slowFromScaled128(x, scale)
	}
	return decfloat.Decimal128{Lo: withSign(x.Lo, sign), Hi: sign | (bidBias128-uint64(scale))<<bidExpShift128 | hi}
}

// scaled is the amount times 10^scale, rounded half up. It is ok if that surely has at most
// precision digits.
func (a decimalAmount) scaled(precision, scale uint8) (x int64, ok bool) {
	pad := int64(scale) - int64(a.places)
	high, low := halvesTimes(a.coef, smallPow10(uint64(max(pad, 0))))
	unit := uint64(smallPow10(uint64(max(-pad, 0))))
	coef := (high<<32 + low + unit/2) / unit
	digits := min(uint64(precision), 2*maxGap)
	limit := uint64(smallPow10(min(digits, maxGap))) * uint64(smallPow10(digits-min(digits, maxGap)))
	return int64(withSign(coef, a.top)), a.fits && pad <= maxGap && high < 1<<29 && coef < limit && precision-1 < 38
}

// truncated is the amount's whole part.
func (a decimalAmount) truncated() int64 {
	return int64(withSign(a.coef&bidCoefBits64/uint64(smallPow10(a.places)), a.top))
}

// float is the nearest float64, since both operands of the division are exact.
func (a decimalAmount) float() float64 {
	quotient := float64(int64(a.coef&bidCoefBits64)) / float64(int32(smallPow10(a.places)))
	return math.Float64frombits(math.Float64bits(quotient) | a.top&bidSign)
}

//lanewise:slow
func slowFromScaled64(x typesys.Int128, scale uint8) decfloat.Decimal64 {
	return decfloat.Decimal64FromScaled(x, int(scale))
}

//lanewise:slow
func slowFromScaled128(x typesys.Int128, scale uint8) decfloat.Decimal128 {
	return decfloat.Decimal128FromScaled(x, int(scale))
}

// BID64ToScaled128 gives a * 10^scale, rounded half up. It fails, giving 0, if a is not finite
// or that takes more than precision digits.
//
//lanewise:kernel scalar=precision,scale
func BID64ToScaled128(a decfloat.Decimal64, precision, scale uint8) (dst typesys.Int128, failed bool) {
	if x, ok := amountOf64(a).scaled(precision, scale); ok {
		return typesys.Int128{Lo: uint64(x), Hi: x >> 63}, false
	}
	return slowScaled64(a, precision, scale)
}

// BID128ToScaled128 gives a * 10^scale, rounded half up. It fails, giving 0, if a is not finite
// or that takes more than precision digits.
//
//lanewise:kernel scalar=precision,scale
func BID128ToScaled128(a decfloat.Decimal128, precision, scale uint8) (dst typesys.Int128, failed bool) {
	if x, ok := amountOf128(a).scaled(precision, scale); ok {
		return typesys.Int128{Lo: uint64(x), Hi: x >> 63}, false
	}
	return slowScaled128(a, precision, scale)
}

// BID64ToScaled gives a * 10^scale, rounded half up. It fails, giving 0, if a is not finite
// or that takes more than precision digits, or more than 18.
//
//lanewise:kernel export scalar=precision,scale
func BID64ToScaled(a decfloat.Decimal64, precision, scale uint8) (dst int64, failed bool) {
	wide, failed := BID64ToScaled128(a, min(precision, 18), scale)
	return int64(wide.Lo), failed
}

// BID128ToScaled gives a * 10^scale, rounded half up. It fails, giving 0, if a is not finite
// or that takes more than precision digits, or more than 18.
//
//lanewise:kernel export scalar=precision,scale
func BID128ToScaled(a decfloat.Decimal128, precision, scale uint8) (dst int64, failed bool) {
	wide, failed := BID128ToScaled128(a, min(precision, 18), scale)
	return int64(wide.Lo), failed
}

//lanewise:slow
func slowScaled64(a decfloat.Decimal64, precision, scale uint8) (x typesys.Int128, failed bool) {
	x, ok := a.Scaled(int(precision), int(scale))
	return x, !ok
}

//lanewise:slow
func slowScaled128(a decfloat.Decimal128, precision, scale uint8) (x typesys.Int128, failed bool) {
	x, ok := a.Scaled(int(precision), int(scale))
	return x, !ok
}

// BID64ToInt64 gives a truncated toward zero. It fails, giving 0, if a is not finite or that does not fit.
//
//lanewise:kernel export
func BID64ToInt64(a decfloat.Decimal64) (dst int64, failed bool) {
	if x := amountOf64(a); x.fits {
		return x.truncated(), false
	}
	return slowTruncate64(a)
}

// BID128ToInt64 gives a truncated toward zero. It fails, giving 0, if a is not finite or that does not fit.
//
//lanewise:kernel export
func BID128ToInt64(a decfloat.Decimal128) (dst int64, failed bool) {
	if x := amountOf128(a); x.fits {
		return x.truncated(), false
	}
	return slowTruncate128(a)
}

//lanewise:slow
func slowTruncate64(a decfloat.Decimal64) (x int64, failed bool) {
	x, ok := a.Int64()
	return x, !ok
}

//lanewise:slow
func slowTruncate128(a decfloat.Decimal128) (x int64, failed bool) {
	x, ok := a.Int64()
	return x, !ok
}

// BID64ToFloat64 gives the float64 nearest a.
//
//lanewise:kernel export
func BID64ToFloat64(a decfloat.Decimal64) (dst float64) {
	if x := amountOf64(a); x.fits {
		return x.float()
	}
	return slowToFloat64(a)
}

// BID128ToFloat64 gives the float64 nearest a.
//
//lanewise:kernel export
func BID128ToFloat64(a decfloat.Decimal128) (dst float64) {
	if x := amountOf128(a); x.fits {
		return x.float()
	}
	return slowToFloat128(a)
}

//lanewise:slow
func slowToFloat64(a decfloat.Decimal64) float64 { return a.Float64() }

//lanewise:slow
func slowToFloat128(a decfloat.Decimal128) float64 { return a.Float64() }
