package templates

import "github.com/lanewise/lanewise/typesys/decfloat"

// signOfSum is the sign bit of the pair's sum, given whether y outweighs x or they cancel.
func (p decimalPair) signOfSum(outweighs uint64, zero bool) uint64 {
	if zero {
		return p.xTop & p.yTop & bidSign
	}
	return (p.xTop ^ outweighs) & bidSign
}

func exactSum64(a, b decfloat.Decimal64) (sum decfloat.Decimal64, ok bool) {
	p, gap, _, fits := pairOf64(a, b)
	high, low := halvesTimes(p.x, smallPow10(gap))
	total := high<<32 + low + withSign(p.y, p.xTop^p.yTop)
	coef := withSign(total, total)
	sum.Bits = p.signOfSum(total, total == 0) | p.yTop&bidExpBits64 | coef
	return sum, fits && high>>29|coef>>bidExpShift64 == 0
}

func exactSum128(a, b decfloat.Decimal128) (sum decfloat.Decimal128, ok bool) {
	p, gap, _, fits := pairOf128(a, b)
	high, low := halvesTimes(p.x, smallPow10(gap))
	low += withSign(p.y, p.xTop^p.yTop)
	total, upper := high<<32+low, int64(high)+int64(low)>>32
	// A negative total is above -y, so its magnitude has no high word.
	sum.Lo = withSign(total, uint64(upper))
	sum.Hi = p.signOfSum(uint64(upper), total|uint64(upper) == 0) | p.yTop&bidExpBits128 | uint64(max(upper, 0))>>32
	return sum, fits
}

// AddBID64 gives a + b, as [decfloat.Decimal64.Add] does.
//
//lanewise:kernel export second=AddRoundedBID64
func AddBID64(a, b decfloat.Decimal64) (dst decfloat.Decimal64) {
	if sum, ok := exactSum64(a, b); ok {
		return sum
	}
	return slowAdd64(a, b)
}

// AddBID128 gives a + b, as [decfloat.Decimal128.Add] does.
//
//lanewise:kernel export
func AddBID128(a, b decfloat.Decimal128) (dst decfloat.Decimal128) {
	if areWords(a, b) {
		if sum, ok := exactSum128(a, b); ok {
			return sum
		}
	}
	return slowAdd128(a, b)
}

// SubBID64 gives a - b, as [decfloat.Decimal64.Sub] does.
//
//lanewise:kernel export second=SubRoundedBID64
func SubBID64(a, b decfloat.Decimal64) (dst decfloat.Decimal64) {
	if difference, ok := exactSum64(a, NegateBID64(b)); ok {
		return difference
	}
	return slowSub64(a, b)
}

// SubBID128 gives a - b, as [decfloat.Decimal128.Sub] does.
//
//lanewise:kernel export
func SubBID128(a, b decfloat.Decimal128) (dst decfloat.Decimal128) {
	if areWords(a, b) {
		if difference, ok := exactSum128(a, NegateBID128(b)); ok {
			return difference
		}
	}
	return slowSub128(a, b)
}

// productOfCoefs multiplies two coefficients below 2^56.
func productOfCoefs(x, y uint64) (hi, lo uint64) {
	middle, low := halvesTimes(x, uint32(y))
	high, other := halvesTimes(x, uint32(y>>32))
	middle += other
	return high + (middle+low>>32)>>32, middle<<32 + low
}

// MulBID64 gives a * b, as [decfloat.Decimal64.Mul] does.
//
//lanewise:kernel export second=MulRoundedBID64
func MulBID64(a, b decfloat.Decimal64) (dst decfloat.Decimal64) {
	aExp, bExp := a.Bits&bidExpBits64>>bidExpShift64, b.Bits&bidExpBits64>>bidExpShift64
	exp := aExp + bExp - bidBias64
	hi, lo := productOfCoefs(a.Bits&bidCoefBits64, b.Bits&bidCoefBits64)
	if hi|lo>>bidExpShift64 != 0 || aExp >= bidExpEnd64 || bExp >= bidExpEnd64 || exp >= bidExpEnd64 {
		return slowMul64(a, b)
	}
	return decfloat.Decimal64{Bits: (a.Bits^b.Bits)&bidSign | exp<<bidExpShift64 | lo}
}

// MulBID128 gives a * b, as [decfloat.Decimal128.Mul] does.
//
//lanewise:kernel export
func MulBID128(a, b decfloat.Decimal128) (dst decfloat.Decimal128) {
	aExp, bExp := a.Hi&bidExpBits128>>bidExpShift128, b.Hi&bidExpBits128>>bidExpShift128
	exp := aExp + bExp - bidBias128
	// A product below 2^112 has at most 34 digits.
	if (a.Hi|b.Hi)&bidCoefBits128|(a.Lo|b.Lo)>>56 != 0 || aExp >= bidExpEnd128 || bExp >= bidExpEnd128 || exp >= bidExpEnd128 {
		return slowMul128(a, b)
	}
	hi, lo := productOfCoefs(a.Lo, b.Lo)
	return decfloat.Decimal128{Lo: lo, Hi: (a.Hi^b.Hi)&bidSign | exp<<bidExpShift128 | hi}
}

// NegateBID64 gives a with the opposite sign.
//
//lanewise:kernel
func NegateBID64(a decfloat.Decimal64) (dst decfloat.Decimal64) {
	return decfloat.Decimal64{Bits: a.Bits ^ bidSign}
}

// NegateBID128 gives a with the opposite sign.
//
//lanewise:kernel
func NegateBID128(a decfloat.Decimal128) (dst decfloat.Decimal128) {
	return decfloat.Decimal128{Lo: a.Lo, Hi: a.Hi ^ bidSign}
}

// AbsBID64 gives a with its sign cleared.
//
//lanewise:kernel
func AbsBID64(a decfloat.Decimal64) (dst decfloat.Decimal64) {
	return decfloat.Decimal64{Bits: a.Bits &^ bidSign}
}

// AbsBID128 gives a with its sign cleared.
//
//lanewise:kernel
func AbsBID128(a decfloat.Decimal128) (dst decfloat.Decimal128) {
	return decfloat.Decimal128{Lo: a.Lo, Hi: a.Hi &^ bidSign}
}

//lanewise:slow
func slowAdd64(a, b decfloat.Decimal64) decfloat.Decimal64 { return a.Add(b) }

//lanewise:slow
func slowAdd128(a, b decfloat.Decimal128) decfloat.Decimal128 { return a.Add(b) }

//lanewise:slow
func slowSub64(a, b decfloat.Decimal64) decfloat.Decimal64 { return a.Sub(b) }

//lanewise:slow
func slowSub128(a, b decfloat.Decimal128) decfloat.Decimal128 { return a.Sub(b) }

//lanewise:slow
func slowMul64(a, b decfloat.Decimal64) decfloat.Decimal64 { return a.Mul(b) }

//lanewise:slow
func slowMul128(a, b decfloat.Decimal128) decfloat.Decimal128 { return a.Mul(b) }
