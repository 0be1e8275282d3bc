package templates

import "github.com/lanewise/lanewise/typesys"

// Each of these takes the place of a kernel with the same operands, where known ranges show that its check must pass.

// AddSmall is Add for a sum that fits.
//
//lanewise:kernel
func AddSmall[T Signed](a, b T) (sum T, overflow bool) { return a + b, false }

// SubSmall is Sub for a difference that fits.
//
//lanewise:kernel
func SubSmall[T Signed](a, b T) (difference T, overflow bool) { return a - b, false }

// MulSmall is Mul for a product that fits.
//
//lanewise:kernel
func MulSmall[T Signed](a, b T) (product T, overflow bool) { return a * b, false }

// MulHalvesToInt128 is MulToInt128 for operands that fit in 32 bits.
//
//lanewise:kernel
func MulHalvesToInt128(a, b int64) (product typesys.Int128) { return WidenDecimal(MulHalves(a, b)) }

// MulWordToInt128 is MulToInt128 for a product that fits in 64 bits.
//
//lanewise:kernel
func MulWordToInt128(a, b int64) (product typesys.Int128) { return WidenDecimal(a * b) }

// MulWordInt128 is MulInt128 for a product that fits in 64 bits.
//
//lanewise:kernel
func MulWordInt128(a, b typesys.Int128) (product typesys.Int128, overflow bool) {
	return WidenDecimal(int64(a.Lo * b.Lo)), false
}

// NeverExceedsInt64 is ExceedsInt64 for an x within the limit.
//
//lanewise:kernel scalar=limit
func NeverExceedsInt64(x, limit int64) (exceeds bool) { return false }

// NeverExceedsInt128 is ExceedsInt128 for an x within the limit.
//
//lanewise:kernel scalar=limit
func NeverExceedsInt128(x, limit typesys.Int128) (exceeds bool) { return false }
