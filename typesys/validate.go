package typesys

import (
	"errors"
	"fmt"
)

// Validate fails if the type of a column is not one that SQL has, such as a DECFLOAT without a precision.
func (s Schema) Validate() error {
	for _, f := range s {
		if err := f.Type.validate(); err != nil {
			return fmt.Errorf("column %s: %w", QuoteName(f.Name), err)
		}
	}
	return nil
}

func (t Type) validate() error {
	if rule := t.brokenRule(); rule != "" {
		return errors.New("there is no type " + t.String() + ": " + rule)
	}
	for _, f := range t.Fields {
		if err := f.Type.validate(); err != nil {
			return err
		}
	}
	return nil
}

func (t Type) brokenRule() string {
	switch first, last := t.Units(); {
	case int(t.Kind) >= len(kindNames):
		return "its kind is unknown"
	case t.Kind == Decimal && (t.Precision < 1 || t.Precision > MaxDecimalPrecision || t.Scale < 0 || t.Scale > t.Precision):
		return "the precision must be 1 to 38, and the scale 0 to the precision"
	case t.Kind == DecFloat && t.Precision != 16 && t.Precision != 34:
		return "the precision must be 16 or 34"
	case t.IsTimestamp() && t.Precision != 0 && (t.Precision < 7 || t.Precision > 9):
		return "the precision must be 7 to 9, or 0 for microseconds"
	case t.Precision != 0 && t.Kind != Decimal && t.Kind != DecFloat && !t.IsTimestamp():
		return "it takes no precision"
	case t.Scale != 0 && t.Kind != Decimal:
		return "it takes no scale"
	case t.IsInterval() && (first > last || last > Second || (last <= Month) != (t.Kind == YearMonthInterval)):
		return "the units must be in order, and of one kind of interval"
	case t.Kind == Array && len(t.Fields) != 1:
		return "it needs one field, as ArrayOf gives it"
	case t.Kind == Map && len(t.Fields) != 2:
		return "it needs two fields, as MapOf gives it"
	case !t.IsNested() && len(t.Fields) != 0:
		return "it takes no fields"
	}
	return ""
}
