package stats

import (
	"bytes"
	"cmp"
	"math"
	"math/big"
	"time"

	"github.com/lanewise/lanewise/kernels"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/typesys"
)

// Bounds is what is certain about a column in some rows. Its zero value says nothing.
type Bounds struct {
	Min, Max Value // of the values other than NULL and NaN; neither need occur
	NoNaNs   bool  // matters for FLOAT and DOUBLE only
	NoNulls  bool
	AllNull  bool
}

// IsUnknown reports whether the bounds say nothing.
func (b *Bounds) IsUnknown() bool {
	return b.Min.family == unknown && b.Max.family == unknown && !b.NoNulls && !b.AllNull
}

// Magnitude returns how far from zero the integers that hold a column's values can be, if ValueAt read the bounds from it.
func (b *Bounds) Magnitude() float64 {
	switch {
	case b.AllNull:
		return 0
	case b.Min.family == exactNumber && b.Max.family == exactNumber:
		return max(-b.Min.float, b.Max.float)
	}
	return math.Inf(1)
}

// CompareBest orders two bounds by the value in each that would sort first. One that is unknown comes first.
func (b *Bounds) CompareBest(other *Bounds, descending bool) int {
	v, w := b.Min, other.Min
	if descending {
		v, w = b.Max, other.Max
	}
	switch order, ok := v.Compare(w); {
	case !ok:
		return cmp.Compare(v.family, w.family)
	case descending:
		return -order
	default:
		return order
	}
}

// Value is one value of a column, in a form that compares across types. Its zero value is unknown.
type Value struct {
	family family
	exact  *big.Rat
	float  float64 // of an exactNumber, the integer that holds it, rounded
	bytes  []byte
}

// family groups the types whose values compare with each other.
type family uint8

const (
	unknown family = iota
	exactNumber
	floatNumber
	byteString
	truth
	timeOfDay
	instant
	wallClock
	months
	duration
)

// ValueAt returns a row of a column, which must not be NULL. It keeps nothing of the column.
func ValueAt(column *batch.Column, row int) Value {
	c, i := column.Locate(row)
	switch t := c.Type; t.Kind {
	case typesys.Float:
		return Value{family: floatNumber, float: float64(batch.Values[float32](c)[i])}
	case typesys.Double:
		return Value{family: floatNumber, float: batch.Values[float64](c)[i]}
	case typesys.String, typesys.Binary:
		return Value{family: byteString, bytes: bytes.Clone(c.Bytes(i))}
	case typesys.Boolean:
		if kernels.Bitmap(c.Data).Get(i) {
			return Value{family: truth, float: 1}
		}
		return Value{family: truth}
	case typesys.TinyInt, typesys.SmallInt, typesys.Int, typesys.BigInt, typesys.Decimal:
		stored := IntegerAt(c, i)
		v := scaled(exactNumber, stored, t.Scale)
		v.float, _ = stored.Float64()
		return v
	case typesys.Date:
		days := IntegerAt(c, i)
		return scaled(wallClock, days.Mul(days, big.NewInt(int64(24*time.Hour))), 0)
	case typesys.Time:
		return scaled(timeOfDay, IntegerAt(c, i), 0)
	case typesys.Timestamp:
		return scaled(instant, nanosAt(c, i), 0)
	case typesys.TimestampNTZ:
		return scaled(wallClock, nanosAt(c, i), 0)
	case typesys.YearMonthInterval:
		return scaled(months, IntegerAt(c, i), 0)
	case typesys.DayTimeInterval:
		return scaled(duration, IntegerAt(c, i), 0)
	}
	return Value{}
}

func scaled(f family, unscaled *big.Int, scale int) Value {
	if scale == 0 {
		return Value{family: f, exact: new(big.Rat).SetInt(unscaled)}
	}
	return Value{family: f, exact: new(big.Rat).SetFrac(unscaled, PowerOfTen(scale))}
}

// PowerOfTen returns 10 to the n.
func PowerOfTen(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

// IntegerAt returns a row of a Flat column of integers, of any width.
func IntegerAt(c *batch.Column, i int) *big.Int {
	switch c.Type.Width() {
	case 1:
		return big.NewInt(int64(batch.Values[int8](c)[i]))
	case 2:
		return big.NewInt(int64(batch.Values[int16](c)[i]))
	case 4:
		return big.NewInt(int64(batch.Values[int32](c)[i]))
	case 8:
		return big.NewInt(batch.Values[int64](c)[i])
	}
	wide := batch.Values[typesys.Int128](c)[i]
	n := big.NewInt(wide.Hi)
	return n.Add(n.Lsh(n, 64), new(big.Int).SetUint64(wide.Lo))
}

func nanosAt(c *batch.Column, i int) *big.Int {
	var nanos int32
	if c.Type.Layout() == typesys.Nanos {
		c, nanos = c.Children[0], batch.Values[int32](c.Children[1])[i]
	}
	n := big.NewInt(batch.Values[int64](c)[i])
	return n.Add(n.Mul(n, big.NewInt(1000)), big.NewInt(int64(nanos)))
}

// IsNaN reports whether v is a FLOAT or a DOUBLE that is not a number.
func (v Value) IsNaN() bool { return v.family == floatNumber && math.IsNaN(v.float) }

// Extended returns a bound above every string that starts with v, for a maximum that may have
// been cut short. Values of other types are returned as they are.
func (v Value) Extended() Value {
	if v.family != byteString {
		return v
	}
	for i := len(v.bytes) - 1; i >= 0; i-- {
		if v.bytes[i] != 0xff {
			return Value{family: byteString, bytes: append(v.bytes[:i:i], v.bytes[i]+1)}
		}
	}
	return Value{}
}

// Compare orders v and w as SQL does, if their types let it.
func (v Value) Compare(w Value) (order int, ok bool) {
	if v.family == exactNumber && w.family == floatNumber {
		// SQL compares these as DOUBLEs, and rounding keeps a bound a bound.
		rounded, _ := v.exact.Float64()
		v = Value{family: floatNumber, float: rounded}
	}
	switch {
	case v.family != w.family || v.family == unknown:
		return 0, false
	case v.family == byteString:
		return bytes.Compare(v.bytes, w.bytes), true
	case v.exact != nil && v.exact.IsInt() && w.exact.IsInt():
		return v.exact.Num().Cmp(w.exact.Num()), true // without allocating
	case v.exact != nil:
		return v.exact.Cmp(w.exact), true
	}
	// cmp puts NaN below all numbers, so the negated values put it above.
	return cmp.Compare(-w.float, -v.float), true
}

// InUnitsOf returns the integers on either side of v divided by a positive unit. It reports false
// unless both values are exact and of one family, and an int64 has room beyond those integers.
func (v Value) InUnitsOf(unit Value) (floor, ceiling int64, ok bool) {
	if v.family != unit.family || v.exact == nil {
		return 0, 0, false
	}
	ratio := new(big.Rat).Quo(v.exact, unit.exact)
	whole := new(big.Int).Div(ratio.Num(), ratio.Denom())
	if whole.BitLen() > 62 {
		return 0, 0, false
	}
	if floor = whole.Int64(); ratio.IsInt() {
		return floor, floor, true
	}
	return floor, floor + 1, true
}

// Exactly returns the bounds of a Constant column.
func Exactly(c *batch.Column) Bounds {
	if c.IsNull(0) {
		return Bounds{AllNull: true}
	}
	v := ValueAt(c, 0)
	return Bounds{Min: v, Max: v, NoNaNs: !v.IsNaN(), NoNulls: true}
}

// SignificandBits is the precision of a DOUBLE.
const SignificandBits = 53

// As returns a file's bounds for the type that its column is widened to. Values compare across those
// types, but integers that a float may not hold must be read, since rounding them is an error.
func (b Bounds) As(t typesys.Type) Bounds {
	if !t.IsFloat() || b.Min.family != exactNumber && b.Max.family != exactNumber {
		return b
	}
	ends := [2]Value{b.Min, b.Max}
	for i, v := range ends {
		if v.family != exactNumber || v.exact.Num().BitLen() > SignificandBits {
			return Bounds{NoNulls: b.NoNulls}
		}
		float, _ := v.exact.Float64()
		ends[i] = Value{family: floatNumber, float: float}
	}
	b.Min = ends[0]
	b.Max = ends[1]
	b.NoNaNs = true
	return b
}

// Admits reports whether a row within the bounds may meet a condition without Terms.
func (b *Bounds) Admits(c *Condition) bool {
	test, v := c.Test, c.value
	switch {
	case test == batch.IsNull:
		return !b.NoNulls
	case b.AllNull:
		return false
	case test == batch.IsNotNull:
		return true
	}
	if order, ok := b.Min.Compare(b.Max); b.Min.IsNaN() || b.Max.IsNaN() || ok && order > 0 {
		return true // the writer got them wrong
	}
	low, ok := b.Min.Compare(v)
	if !ok {
		low = -1
	}
	high, ok := b.Max.Compare(v)
	if !ok || b.Max.family == floatNumber && !b.NoNaNs && (test != batch.Equal || v.IsNaN()) {
		high = 1
	}
	switch test {
	case batch.Equal:
		return low <= 0 && high >= 0
	case batch.NotEqual:
		return low != 0 || high != 0
	case batch.Less:
		return low < 0
	case batch.LessOrEqual:
		return low <= 0
	case batch.Greater:
		return high > 0
	}
	return high >= 0
}

// Union returns the bounds of the rows of both. A NaN among them must be the Max, as SQL orders it.
func (b Bounds) Union(other Bounds) Bounds {
	if b.AllNull {
		b, other = other, b
	}
	b.NoNulls = b.NoNulls && other.NoNulls
	if other.AllNull {
		return b
	}
	low, hasLow := other.Min.Compare(b.Min)
	high, hasHigh := other.Max.Compare(b.Max)
	if !hasLow || !hasHigh {
		return Bounds{NoNulls: b.NoNulls}
	}
	if low < 0 {
		b.Min = other.Min
	}
	if high > 0 {
		b.Max = other.Max
	}
	b.NoNaNs = b.NoNaNs && other.NoNaNs
	return b
}
