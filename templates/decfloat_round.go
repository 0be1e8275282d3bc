package templates

import (
	"math"

	"github.com/lanewise/lanewise/internal/scalar/amount"
	"github.com/lanewise/lanewise/typesys/decfloat"
)

// These are second passes for the rows whose 64-bit results must be rounded, or whose operands are long.
// A result of more than a word is known by its low word and a float near it, which between them fix its first 16 digits.

const (
	bidLimit64      = 1e16
	bidSecondForm64 = 3 << 61
	bidSpecial64    = 15 << 59
)

var wordUnits = [32]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17}

var floatUnits = [16]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// fieldsOf64 reads either form of the encoding. A value is plain if it is finite and canonical.
func fieldsOf64(a decfloat.Decimal64) (coef, exp uint64, plain bool) {
	coef, exp = a.Bits&bidCoefBits64, a.Bits>>bidExpShift64
	if a.Bits&bidSecondForm64 == bidSecondForm64 {
		coef, exp = a.Bits&(bidCoefBits64>>2)|1<<bidExpShift64, a.Bits>>(bidExpShift64-2)
	}
	return coef, exp & 0x3ff, a.Bits&bidSpecial64 != bidSpecial64 && coef < bidLimit64
}

// bid64 writes either form of the encoding.
func bid64(sign, coef, exp uint64) decfloat.Decimal64 {
	field := exp << bidExpShift64
	if coef > bidCoefBits64 {
		field = field>>2 + (bidSecondForm64 - 1<<bidExpShift64)
	}
	return decfloat.Decimal64{Bits: sign&bidSign | (field + coef)}
}

// rounded64 rounds, half to even, a coefficient below 10^32 that has this low word and is within a
// few units in the last place of near. It is not ok close to a power of ten, or at the exponent's limits.
func rounded64(sign, low uint64, near float64, exp uint64) (result decfloat.Decimal64, ok bool) {
	binary := math.Float64bits(near)>>52 - 1023
	dropped := max(uint64(uint32(binary))*1233>>12, 15) - 15 // or one more
	unit := wordUnits[dropped&31]
	if near >= bidLimit64*float64(int64(unit)) {
		dropped, unit = dropped+1, unit*10
	}
	divisor := float64(int64(unit))
	coef := uint64(int64(near / divisor))
	coef += uint64(int64(math.Floor(float64(int64(low-coef*unit)) / divisor)))
	rest := low - coef*unit
	ok = rest < unit && (coef >= bidLimit64/10 || dropped == 0) && exp < bidExpEnd64 && exp+dropped < bidExpEnd64
	if 2*rest+coef&1 > unit {
		coef++
	}
	return bid64(sign, coef, exp+dropped), ok && coef-1 < bidLimit64-1
}

// alignedSum64 is a + b at the lesser exponent, which is below the greatest. It gives the low word of a
// signed sum and a float near it, which are both to be negated if the top bit of sign is set.
func alignedSum64(a, b decfloat.Decimal64) (sign, low uint64, near float64, exp uint64, ok bool) {
	aCoef, aExp, _ := fieldsOf64(a)
	bCoef, bExp, _ := fieldsOf64(b)
	x, y := amount.Ordered(aCoef, bCoef, aExp < bExp)
	sign, _ = amount.Ordered(a.Bits, b.Bits, aExp < bExp)
	gap, term := max(aExp, bExp)-min(aExp, bExp), amount.WithSign(y, a.Bits^b.Bits)
	unit := floatUnits[gap&15]
	low, near = x*uint64(amount.Nearest(unit))+term, math.FMA(float64(int64(x)), unit, float64(int64(term)))
	return sign, low, near, min(aExp, bExp), x < bidLimit64 && y < bidLimit64 && gap < 16 && max(aExp, bExp) < bidExpEnd64-1
}

// roundedSum64 is not ok where it rounds close to a power of ten, or by more than 14 digits.
func roundedSum64(a, b decfloat.Decimal64) (sum decfloat.Decimal64, ok bool) {
	sign, low, near, exp, ok := alignedSum64(a, b)
	size := math.Abs(near)
	if !(size > 1<<50) {
		size = 1 << 50
	}
	dropped := (math.Float64bits(size)>>52*1233 - (1023*1233 + 15<<12)) >> 12 // or one more
	unit := floatUnits[dropped&15]
	// In doubt it drops too few digits, which shows in the coefficient.
	if size >= amount.Product(unit, bidLimit64*(1+0x1p-48)) {
		dropped, unit = dropped+1, amount.Product(unit, 10)
	}
	// The estimate is even and off by less than 10. So what it leaves fits a float, whose division rounds for both.
	estimate := amount.Nearest(amount.Product(near, 0.125)/unit) << 3
	rest := int64(low) - estimate*amount.Nearest(unit)
	signed := uint64(estimate + amount.Nearest(amount.Exactly(rest)/unit))
	if sign ^= signed; signed == 0 {
		sign = a.Bits & b.Bits
	}
	coef := amount.WithSign(signed, signed)
	return bid64(sign, coef, exp+dropped), ok && dropped < 15 && coef < bidLimit64
}

// CompareLongBID64 gives the order of a and b in the rows that are left.
//
//lanewise:kernel twin=neon
func CompareLongBID64(done int8, a, b decfloat.Decimal64, left bool) (dst int8) {
	if !left {
		return done
	}
	sign, low, near, _, ok := alignedSum64(a, b.Neg())
	switch {
	case !ok:
		return compareSlowly64(a, b)
	case near >= 1<<62: // the low word is not all of it
		low = 0
	case low == 0:
		return 0
	}
	return int8(int64(sign^low)>>63 | 1)
}

//lanewise:slow
func compareSlowly64(a, b decfloat.Decimal64) int8 { return int8(a.Cmp(b)) }

// AddRoundedBID64 gives a + b in the rows that are left.
//
//lanewise:kernel twin=neon
func AddRoundedBID64(done, a, b decfloat.Decimal64, left bool) (dst decfloat.Decimal64) {
	if !left {
		return done
	}
	if sum, ok := roundedSum64(a, b); ok {
		return sum
	}
	return new(decfloat.Context64).Add(a, b)
}

// SubRoundedBID64 gives a - b in the rows that are left.
//
//lanewise:kernel twin=neon
func SubRoundedBID64(done, a, b decfloat.Decimal64, left bool) (dst decfloat.Decimal64) {
	if !left {
		return done
	}
	if difference, ok := roundedSum64(a, b.Neg()); ok {
		return difference
	}
	return new(decfloat.Context64).Sub(a, b)
}

// MulRoundedBID64 gives a * b in the rows that are left.
//
//lanewise:kernel twin=neon
func MulRoundedBID64(done, a, b decfloat.Decimal64, left bool) (dst decfloat.Decimal64) {
	if !left {
		return done
	}
	x, aExp, aPlain := fieldsOf64(a)
	y, bExp, bPlain := fieldsOf64(b)
	product, ok := rounded64(a.Bits^b.Bits, x*y, float64(int64(x))*float64(int64(y)), aExp+bExp-bidBias64)
	if ok && aPlain && bPlain && min(x, y) != 0 {
		return product
	}
	return new(decfloat.Context64).Mul(a, b)
}
