package decfloat

import "math/big"

// A Context64 does [Decimal64] arithmetic in a chosen rounding mode and collects the
// exceptions. The zero value rounds half to even. It is not for concurrent use.
type Context64 struct {
	Rounding RoundingMode
	Flags    Flags // operations set flags and never clear them
}

// Parse is [Parse64] in the context.
//
//lanewise:slow
func (c *Context64) Parse(s string) (Decimal64, error) {
	switch sign, digits := cutSign(s); {
	case isBlock(digits):
		if coef, places, ok := scanBlock(digits); ok {
			return encode64(sign, coef, -max(places, 0)), nil
		}
	case len(digits) == digits64Max+1 && digits[0]-'0' <= 9: // every digit, if there is a point too
		if coef, places, ok := scanBlock(digits[1:]); ok && places >= 0 {
			return encode64(sign, uint64(digits[0]-'0')*(limit64/10)+coef, -places), nil
		}
	}
	n, err := format64.parse((*context)(c), s)
	return n.pack64(), err
}

// FromBig returns coefficient * 10^exponent, rounded.
//
//lanewise:slow
func (c *Context64) FromBig(coefficient *big.Int, exponent int) Decimal64 {
	return format64.fromBig((*context)(c), coefficient, exponent).pack64()
}

// FromRat returns x, rounded.
//
//lanewise:slow
func (c *Context64) FromRat(x *big.Rat) Decimal64 {
	return format64.fromRatio((*context)(c), x.Num(), x.Denom(), 0).pack64()
}

// Compare is IEEE's quiet comparison. It returns -1, 0 or 1, or false if either is a NaN.
//
//lanewise:slow
func (c *Context64) Compare(a, b Decimal64) (order int, ordered bool) {
	return (*context)(c).compareQuiet(a.unpack(), b.unpack())
}

// Rem is [Decimal64.Rem] in the context.
//
//lanewise:slow
func (c *Context64) Rem(a, b Decimal64) Decimal64 {
	return format64.remainder((*context)(c), a.unpack(), b.unpack(), false).pack64()
}

// RemNear is [Decimal64.RemNear] in the context.
//
//lanewise:slow
func (c *Context64) RemNear(a, b Decimal64) Decimal64 {
	return format64.remainder((*context)(c), a.unpack(), b.unpack(), true).pack64()
}

// Reduce is [Decimal64.Reduce] in the context.
//
//lanewise:slow
func (c *Context64) Reduce(a Decimal64) Decimal64 {
	return format64.reduce((*context)(c), a.unpack()).pack64()
}

// Min is [Decimal64.Min] in the context.
//
//lanewise:slow
func (c *Context64) Min(a, b Decimal64) Decimal64 {
	return (*context)(c).extreme(a.unpack(), b.unpack(), -1).pack64()
}

// Max is [Decimal64.Max] in the context.
//
//lanewise:slow
func (c *Context64) Max(a, b Decimal64) Decimal64 {
	return (*context)(c).extreme(a.unpack(), b.unpack(), 1).pack64()
}
