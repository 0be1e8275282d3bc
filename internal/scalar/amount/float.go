package amount

import "math"

// floatPowers holds the high halves of the floats 10^k, whose low halves are zero up to MaxShift.
var floatPowers = [16]uint32{
	0x3ff00000, 0x40240000, 0x40590000, 0x408f4000, 0x40c38800, 0x40f86a00, 0x412e8480, 0x416312d0, 0x4197d784, 0x41cdcd65,
}

// SignedPow10 is Pow10 as a float, negated if the top bit of sign is set.
func SignedPow10(k, sign uint64) float64 {
	return math.Float64frombits(uint64(floatPowers[k&15])<<32 | sign&(1<<63))
}

// Signed is a magnitude, negated if the top bit of sign is set.
func Signed(magnitude float64, sign uint64) float64 {
	return math.Float64frombits(math.Float64bits(magnitude) | sign&(1<<63))
}

// Near is within two units in the last place of the signed integer hi:lo, which is below 2^127 - 2^63.
// It is exact up to 2^53.
func Near(hi, lo uint64) float64 {
	return float64(float64(int64(hi+lo>>63))*(1<<64)) + float64(int64(lo))
}

// Nearest is the integer nearest to x, whose magnitude is below 2^51.
func Nearest(x float64) int64 {
	const shifter = 3 << 51 // floats near it are one apart
	return int64(math.Float64bits(x+shifter) - math.Float64bits(shifter))
}

// Exactly undoes Nearest. On AVX2 it is quicker than a conversion.
func Exactly(x int64) float64 { return toFloat(uint64(x)) }

// Product is x*y, which no CPU fuses with a later sum.
func Product(x, y float64) float64 { return float64(x * y) }

// Decade is the exponent of the greatest power of ten that is at most the magnitude of x, or one
// less, for a magnitude from 2^-200 to 2^200. Zero gives a large negative number.
func Decade(x float64) int64 {
	binary := int64(int32(math.Float64bits(x)>>52&0x7ff)) - 1023
	return binary * 1233 >> 12
}
