package typesys

import (
	"strings"
	"testing"
)

func TestValidate(t *testing.T) {
	for _, valid := range []Type{
		Of(Null), Of(Unsupported), Of(Timestamp), DecimalOf(38, 38), {Kind: DecFloat, Precision: 16}, {Kind: TimestampNTZ, Precision: 7},
		Of(YearMonthInterval), IntervalOf(Month, Month), IntervalOf(Hour, Second), MapOf(Of(String), ArrayOf(Of(Int))), StructOf(),
	} {
		if err := (Schema{{Name: "c", Type: valid}}).Validate(); err != nil {
			t.Error(err)
		}
	}
	for want, invalid := range map[string]Type{
		"Kind(99): its kind":                Of(99),
		"DECIMAL(0,0): the precision":       Of(Decimal),
		"DECIMAL(5,9): the precision":       ArrayOf(DecimalOf(5, 9)),
		"DECFLOAT: the precision must be":   Of(DecFloat),
		"TIMESTAMP_LTZ(6): the precision":   {Kind: Timestamp, Precision: 6},
		"BIGINT(20): it takes no precision": {Kind: BigInt, Precision: 20},
		"INT: it takes no scale":            {Kind: Int, Scale: 2},
		"INTERVAL MONTH TO DAY: the units":  IntervalOf(Month, Day),
		"ARRAY<>: it needs one field":       Of(Array),
		"MAP<>: it needs two fields":        Of(Map),
	} {
		if err := (Schema{{Name: "c", Type: invalid}}).Validate(); err == nil || !strings.Contains(err.Error(), "column c: there is no type "+want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
