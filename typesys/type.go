// Package typesys describes SQL types: what they are, how they lie in memory,
// and how they combine.
package typesys

import (
	"fmt"
	"slices"
	"strings"
)

// Kind is the family of a Type. Later releases may add kinds, so a switch on one needs a default.
type Kind uint8

// The kinds.
const (
	Null Kind = iota // the type of a bare NULL
	Boolean
	TinyInt
	SmallInt
	Int
	BigInt
	Decimal
	Float
	Double
	DecFloat
	String
	Binary
	Date         // days since 1970-01-01
	Time         // nanoseconds since midnight
	Timestamp    // an instant, shown in the query's time zone
	TimestampNTZ // a wall-clock time
	YearMonthInterval
	DayTimeInterval
	Array
	Map
	Struct
	Unsupported // a file's column that cannot be read; naming it in a query is an error
)

var kindNames = [...]string{
	"VOID", "BOOLEAN", "TINYINT", "SMALLINT", "INT", "BIGINT", "DECIMAL", "FLOAT", "DOUBLE", "DECFLOAT",
	"STRING", "BINARY", "DATE", "TIME", "TIMESTAMP", "TIMESTAMP_NTZ", "INTERVAL YEAR TO MONTH",
	"INTERVAL DAY TO SECOND", "ARRAY", "MAP", "STRUCT", "UNSUPPORTED",
}

// String returns the kind's name in SQL.
func (k Kind) String() string {
	if int(k) >= len(kindNames) {
		return fmt.Sprintf("Kind(%d)", k)
	}
	return kindNames[k]
}

// Limits of DECIMAL.
const (
	MaxDecimalPrecision = 38
	MaxNarrowPrecision  = 18 // the most digits that are held in an int64
)

// Type is a SQL type, such as Of(Int), DecimalOf(10, 2) or Type{Kind: DecFloat, Precision: 34}.
// Nothing is checked as one is made: see [Schema.Validate].
type Type struct {
	Kind Kind
	// Precision counts the digits of a DECIMAL, 1 to 38, or of a DECFLOAT, 16 or 34.
	// For a timestamp it is 7 to 9, or 0 for microseconds.
	Precision int
	// Scale counts the digits after the point of a DECIMAL.
	Scale int
	// Fields holds a STRUCT's fields, an ARRAY's element, or a MAP's key and value.
	Fields []Field

	units [2]Unit // an interval's first and last fields; zero for all of them
}

// Field is a named column, or a part of a nested type.
type Field struct {
	Name     string
	Type     Type
	Nullable bool
}

// Schema lists the columns of a table or a result.
type Schema []Field

// Of returns the type of a kind that has no parameters.
func Of(k Kind) Type { return Type{Kind: k} }

// DecimalOf returns DECIMAL(precision, scale).
func DecimalOf(precision, scale int) Type {
	return Type{Kind: Decimal, Precision: precision, Scale: scale}
}

// ArrayOf returns ARRAY<element>.
func ArrayOf(element Type) Type {
	return Type{Kind: Array, Fields: []Field{{"element", element, true}}}
}

// MapOf returns MAP<key, value>.
func MapOf(key, value Type) Type {
	return Type{Kind: Map, Fields: []Field{{"key", key, false}, {"value", value, true}}}
}

// StructOf returns STRUCT<fields>.
func StructOf(fields ...Field) Type { return Type{Kind: Struct, Fields: fields} }

// Equal reports whether t and u are the same type, whatever the nullability of their parts
// and the letter case of field names.
func (t Type) Equal(u Type) bool {
	return t.Kind == u.Kind && t.Precision == u.Precision && t.Scale == u.Scale && t.units == u.units &&
		slices.EqualFunc(t.Fields, u.Fields, func(a, b Field) bool {
			return a.Type.Equal(b.Type) && (t.Kind != Struct || strings.EqualFold(a.Name, b.Name))
		})
}

// IsInteger reports whether t is TINYINT, SMALLINT, INT or BIGINT.
func (t Type) IsInteger() bool { return TinyInt <= t.Kind && t.Kind <= BigInt }

// IsFloat reports whether t is FLOAT or DOUBLE.
func (t Type) IsFloat() bool { return t.Kind == Float || t.Kind == Double }

// IsNumeric reports whether t is a number of any kind.
func (t Type) IsNumeric() bool { return TinyInt <= t.Kind && t.Kind <= DecFloat }

// IsTimestamp reports whether t is a timestamp, with or without a time zone.
func (t Type) IsTimestamp() bool { return t.Kind == Timestamp || t.Kind == TimestampNTZ }

// IsNested reports whether t is an ARRAY, a MAP or a STRUCT.
func (t Type) IsNested() bool { return Array <= t.Kind && t.Kind <= Struct }

// String returns the type as CREATE TABLE spells it.
func (t Type) String() string {
	switch {
	case t.Kind == Decimal:
		return fmt.Sprintf("DECIMAL(%d,%d)", t.Precision, t.Scale)
	case t.Kind == Timestamp && t.Precision > 0:
		return fmt.Sprintf("TIMESTAMP_LTZ(%d)", t.Precision)
	case t.Precision > 0:
		return fmt.Sprintf("%s(%d)", t.Kind, t.Precision)
	case t.IsInterval():
		return t.intervalName()
	case !t.IsNested():
		return t.Kind.String()
	}
	parts := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		parts[i] = f.Type.String()
		if t.Kind == Struct {
			parts[i] = QuoteName(f.Name) + ": " + parts[i]
		}
	}
	return t.Kind.String() + "<" + strings.Join(parts, ", ") + ">"
}

// QuoteName returns name as SQL must spell it: in backticks unless it is a plain word.
func QuoteName(name string) string {
	const digits, letters = "0123456789", "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	if name != "" && strings.Trim(name, letters+digits) == "" && !strings.Contains(digits, name[:1]) {
		return name
	}
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}

// Index returns the position of the first column called name, in any letter case, or -1.
func (s Schema) Index(name string) int {
	return slices.IndexFunc(s, func(f Field) bool { return strings.EqualFold(f.Name, name) })
}
