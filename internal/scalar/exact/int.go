// Package exact holds sums that lose nothing, so that the order of adding and merging cannot
// matter, and rounds them once when they are read. The zero value of each is an empty sum.
package exact

import (
	"math/big"
	"math/bits"

	"github.com/lanewise/lanewise/templates"
	"github.com/lanewise/lanewise/typesys"
)

// Int is a sum of integers of up to 128 bits, in two's complement.
type Int struct {
	Lo, Mid uint64
	Hi      int64
}

// Add adds x.
func (s *Int) Add(x int64) { s.Add128(typesys.Int128{Lo: uint64(x), Hi: x >> 63}) }

// Add128 adds x.
func (s *Int) Add128(x typesys.Int128) { s.Merge(&Int{x.Lo, uint64(x.Hi), x.Hi >> 63}) }

// AddWide adds what a kernel has summed.
func (s *Int) AddWide(x *templates.WideSum) {
	loLower, hiLower := x.Lo-x.LoUpper<<32, uint64(x.Hi-x.HiUpper<<32)
	s.Merge(&Int{Lo: loLower, Mid: hiLower})
	s.Merge(&Int{Lo: x.LoUpper << 32, Mid: x.LoUpper >> 32})
	s.Merge(&Int{Mid: uint64(x.HiUpper) << 32, Hi: x.HiUpper >> 32})
}

// Merge adds other.
func (s *Int) Merge(other *Int) {
	lo, carry := bits.Add64(s.Lo, other.Lo, 0)
	mid, carry := bits.Add64(s.Mid, other.Mid, carry)
	*s = Int{lo, mid, s.Hi + other.Hi + int64(carry)}
}

// HeapBytes returns how much memory the sum holds outside its own struct.
func (s *Int) HeapBytes() int { return 0 }

// Int64 returns the sum and whether it fits.
func (s *Int) Int64() (int64, bool) {
	sign := int64(s.Lo) >> 63
	return int64(s.Lo), int64(s.Mid) == sign && s.Hi == sign
}

// Decimal returns the sum and whether it has at most so many digits, up to 38.
func (s *Int) Decimal(digits int) (typesys.Int128, bool) {
	const wordDigits = 19
	sum := typesys.Int128{Lo: s.Lo, Hi: int64(s.Mid)}
	if _, isWord := s.Int64(); isWord && digits >= wordDigits {
		return sum, true
	}
	return sum, s.magnitude().hasAtMost(digits)
}

// Big returns the sum.
func (s *Int) Big() *big.Int {
	sum, word := big.NewInt(s.Hi), new(big.Int)
	sum.Lsh(sum, 64).Add(sum, word.SetUint64(s.Mid))
	return sum.Lsh(sum, 64).Add(sum, word.SetUint64(s.Lo))
}

// Mean returns the float nearest to the sum over count, which must be positive.
func (s *Int) Mean(count int64) float64 {
	if sum, ok := s.Int64(); ok {
		const lowBits = 1<<32 - 1
		hi, lo := templates.TwoSum(float64(sum&^lowBits), float64(sum&lowBits))
		if mean, ok := quotient(hi, lo, 0, float64(count)); ok {
			return mean
		}
	}
	return ratio(s.Big(), 0, big.NewInt(count))
}

// ScaledMean returns the sum times 10^digits over count, with halves rounded away from zero.
// The sum must be that of count values, and digits at most 18.
func (s *Int) ScaledMean(count int64, digits int) Int {
	m, divisor := s.magnitude(), uint64(count)
	var top, rest uint64
	for i, word := range m {
		hi, lo := bits.Mul64(word, powersOfTen[digits][0])
		var carry uint64
		m[i], carry = bits.Add64(lo, top, 0)
		top = hi + carry
	}
	rest = top // less than count, since the mean is below 2^127 times 10^18
	for i := len(m) - 1; i >= 0; i-- {
		if rest != 0 || m[i] != 0 {
			m[i], rest = bits.Div64(rest, m[i], divisor)
		}
	}
	mean := Int{m[0], m[1], int64(m[2])}
	if rest >= divisor-rest {
		mean.Add(1)
	}
	if s.Hi < 0 {
		return mean.negated()
	}
	return mean
}

func (s *Int) negated() Int {
	negated := Int{^s.Lo, ^s.Mid, ^s.Hi}
	negated.Add(1)
	return negated
}

// natural is an unsigned integer, low word first.
type natural [3]uint64

func (s *Int) magnitude() natural {
	if s.Hi < 0 {
		negated := s.negated()
		s = &negated
	}
	return natural{s.Lo, s.Mid, uint64(s.Hi)}
}

func (n natural) hasAtMost(digits int) bool {
	limit := &powersOfTen[digits]
	return n[2] == 0 && (n[1] < limit[1] || n[1] == limit[1] && n[0] < limit[0])
}

var powersOfTen = func() (powers [typesys.MaxDecimalPrecision + 1][2]uint64) {
	powers[0][0] = 1
	for i, power := range powers[1:] {
		power[1], power[0] = bits.Mul64(powers[i][0], 10)
		power[1] += powers[i][1] * 10
		powers[i+1] = power
	}
	return powers
}()
