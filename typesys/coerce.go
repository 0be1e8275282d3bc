package typesys

import "strings"

// Common returns the type that values of a and b take when they are compared or are alternatives,
// by the rules of Spark's ANSI mode. It reports false if there is none.
func Common(a, b Type) (Type, bool) {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case a.Kind == Null, a.Equal(b) && !a.IsNested():
		return b, true
	case a.IsNumeric() && b.IsNumeric():
		return commonNumber(a, b), true
	case a.Kind == String:
		return besideString(b)
	case b.Kind == String:
		return besideString(a)
	case a.Kind == Date && b.IsTimestamp():
		return b, true
	case a.IsTimestamp() && b.IsTimestamp():
		return Type{Kind: a.Kind, Precision: max(a.Precision, b.Precision)}, true
	case a.IsInterval() && a.Kind == b.Kind:
		firstA, lastA := a.Units()
		firstB, lastB := b.Units()
		return IntervalOf(min(firstA, firstB), max(lastA, lastB)), true
	case a.IsNested() && a.Kind == b.Kind:
		return commonParts(a, b)
	}
	return Type{}, false
}

// commonNumber takes the kind of higher precedence second. Numeric kinds are declared in that order.
func commonNumber(a, b Type) Type {
	switch b.Kind {
	case DecFloat:
		return Type{Kind: DecFloat, Precision: 34}
	case Float, Double:
		return Of(Double)
	case Decimal:
		a = a.AsDecimal()
		whole := max(a.Precision-a.Scale, b.Precision-b.Scale)
		scale := min(max(a.Scale, b.Scale), MaxDecimalPrecision-whole)
		return DecimalOf(whole+scale, scale)
	}
	return b
}

// besideString returns the type that a string is read as when it meets a t.
func besideString(t Type) (Type, bool) {
	switch {
	case t.IsInteger():
		return Of(BigInt), true
	case t.Kind == DecFloat:
		return Type{Kind: DecFloat, Precision: 34}, true
	case t.IsNumeric():
		return Of(Double), true
	case t.Layout() == Nanos:
		return Type{Kind: t.Kind, Precision: 9}, true
	}
	return t, !t.IsInterval() && !t.IsNested() && t.Kind != Unsupported
}

func commonParts(a, b Type) (Type, bool) {
	if len(a.Fields) != len(b.Fields) {
		return Type{}, false
	}
	t := Type{Kind: a.Kind, Fields: make([]Field, len(a.Fields))}
	for i, f := range a.Fields {
		g := b.Fields[i]
		part, ok := Common(f.Type, g.Type)
		if !ok || a.Kind == Struct && !strings.EqualFold(f.Name, g.Name) {
			return Type{}, false
		}
		t.Fields[i] = Field{f.Name, part, f.Nullable || g.Nullable}
	}
	return t, true
}

// AsDecimal returns the DECIMAL that an integer type converts to. It returns any other type as it is.
func (t Type) AsDecimal() Type {
	if !t.IsInteger() {
		return t
	}
	return DecimalOf([...]int{TinyInt: 3, SmallInt: 5, Int: 10, BigInt: 20}[t.Kind], 0)
}

// DecimalResult returns the type of a op b for two DECIMALs, where op is one of + - * / %.
// It panics on any other.
func DecimalResult(op byte, a, b Type) Type {
	const keptScale = 6 // digits after the point that a result keeps even at the risk of overflow
	wholeA, wholeB, scale := a.Precision-a.Scale, b.Precision-b.Scale, max(a.Scale, b.Scale)
	var whole int
	switch op {
	case '*':
		whole, scale = wholeA+wholeB+1, a.Scale+b.Scale
	case '/':
		whole, scale = wholeA+b.Scale, max(keptScale, a.Scale+b.Precision+1)
	case '%':
		whole = min(wholeA, wholeB)
	case '+', '-':
		whole = max(wholeA, wholeB) + 1
	default:
		panic("typesys: DecimalResult has no operator " + string(rune(op)))
	}
	if whole+scale > MaxDecimalPrecision {
		return DecimalOf(MaxDecimalPrecision, max(MaxDecimalPrecision-whole, min(scale, keptScale)))
	}
	return DecimalOf(whole+scale, scale)
}
