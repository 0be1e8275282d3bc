package program

import (
	"fmt"

	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/internal/diag/sqlerr"
	"github.com/lanewise/lanewise/internal/lane"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/typesys"
)

// Value is a column taken apart into slots. What they hold in a NULL row is arbitrary.
type Value struct {
	Type typesys.Type
	// Valid has the rows that are not NULL.
	Valid Slot
	// Data holds lanes, or a whole column unless InLanes(Type). That column's own validity
	// means nothing.
	Data Slot
	// Nanos holds the second child of a nanosecond timestamp, whose first is Data.
	Nanos Slot
}

// InLanes reports whether kernels can work on the values of a type.
func InLanes(t typesys.Type) bool {
	layout := t.Layout()
	return layout != typesys.Variable && layout != typesys.List && layout != typesys.Record
}

// Parts returns the slots that hold the values: Data, and Nanos if the type has it.
func (v Value) Parts() []Slot {
	if v.Type.Layout() == typesys.Nanos {
		return []Slot{v.Data, v.Nanos}
	}
	return []Slot{v.Data}
}

// ValueOf returns the value without NULLs that has these Parts. Further slots are ignored.
func ValueOf(t typesys.Type, parts ...Slot) Value {
	v := Value{Type: t, Data: parts[0]}
	if t.Layout() == typesys.Nanos {
		v.Nanos = parts[1]
	}
	return v
}

// The names of the steps that lend memory.
const (
	valuesName = "values"
	packName   = "pack "
	chooseName = "choose"
)

type valueKey struct {
	typ                string
	valid, data, nanos Slot
}

func (v Value) key() valueKey { return valueKey{v.Type.String(), v.Valid, v.Data, v.Nanos} }

// Input returns a column of the batch.
func (b *Builder) Input(index int, f typesys.Field) Value {
	read := func(r *Runner, _ int, _, out []*register) error {
		out[0].column = r.batch.Columns[index]
		return nil
	}
	s := &step{name: fmt.Sprint("column ", index), stage: varying, rule: ruleOfInput(index, f.Type), start: stateless(read)}
	whole := b.add(s, slot{shape: wholeColumn, name: f.Name})[0]
	if !InLanes(f.Type) {
		b.sizedInputs[whole] = index
	}
	return b.passThrough(whole, f)
}

// Param returns a parameter.
func (b *Builder) Param(f typesys.Field) Value {
	name, t := f.Name, f.Type
	read := func(r *Runner, _ int, _, out []*register) error {
		c := r.params[name]
		switch {
		case c == nil:
			return sqlerr.UnboundSQLParameter.Errorf("parameter :%s has no value", name)
		case c.IsNull(0) && !f.Nullable:
			return sqlerr.DatatypeMismatch.Errorf("parameter :%s cannot be NULL", name)
		case !c.Type.Equal(t):
			return sqlerr.DatatypeMismatch.Errorf("parameter :%s must be %s, not %s", name, t, c.Type)
		}
		out[0].column = c
		return nil
	}
	s := &step{name: "parameter " + name, stage: invariant, start: stateless(read)}
	return b.passThrough(b.add(s, slot{shape: wholeColumn, name: ":" + name})[0], f)
}

// Constant returns the value of a Constant column.
func (b *Builder) Constant(c *batch.Column) Value {
	return b.passThrough(b.constantColumn(c), typesys.Field{Type: c.Type, Nullable: true})
}

// Null returns a NULL of type t.
func (b *Builder) Null(t typesys.Type) Value { return b.Constant(column.ConstantNull(t)) }

func (b *Builder) constantColumn(c *batch.Column) Slot {
	s := slot{shape: wholeColumn, value: &register{column: c, uniform: true}}
	if c.Type.Layout() != typesys.Variable || c.IsNull(0) {
		return b.newSlot(s)
	}
	key := fmt.Sprintf("%s %q", c.Type, c.Bytes(0))
	if b.shared[key] == nil {
		b.shared[key] = []Slot{b.newSlot(s)}
	}
	return b.shared[key][0]
}

// passThrough is unpack, and lets Column undo it for nothing.
func (b *Builder) passThrough(column Slot, f typesys.Field) Value {
	v := b.unpack(column, f.Type, f.Nullable)
	if _, ok := b.columns[v.key()]; !ok {
		b.columns[v.key()] = column
	}
	return v
}

func (b *Builder) unpack(column Slot, t typesys.Type, nullable bool) Value {
	if t.Layout() == typesys.NoValues {
		return Value{Type: t, Valid: False, Data: False}
	}
	name := b.slots[column].name
	v := Value{Type: t, Data: column}
	if InLanes(t) {
		parts := []slot{{size: t.Width(), name: name}}
		if t.Layout() == typesys.Nanos {
			parts = []slot{{size: 8, name: name}, {size: 4, name: subname(name, "nanos")}}
		}
		v = ValueOf(t, b.add(&step{name: valuesName, in: []Slot{column}, rule: copying, start: readValues}, parts...)...)
	}
	if nullable {
		s := &step{name: "validity", in: []Slot{column}, start: stateless(readValidity)}
		v.Valid = b.add(s, slot{name: subname(name, "valid")})[0]
	}
	return v
}

func subname(name, part string) string {
	if name == "" {
		return ""
	}
	return name + "." + part
}

func readValidity(_ *Runner, n int, in, out []*register) error {
	c, valid := in[0].column, out[0]
	if c.Validity != nil && c.Encoding != batch.Constant {
		valid.data = lane.Data(c.Validity)
	} else {
		valid.data = valid.buffer
		valid.bits(n).Fill(0, n, !c.IsNull(0))
	}
	return nil
}

func readValues() action {
	var flat column.Buffer
	var children [2]column.Buffer
	return func(_ *Runner, _ int, in, out []*register) error {
		c, err := flat.Flatten(in[0].column)
		if err != nil || len(out) == 1 {
			out[0].data = lane.Data(c.Data)
			return err
		}
		for i, child := range c.Children {
			if child, err = children[i].Flatten(child); err != nil {
				return err
			}
			out[i].data = lane.Data(child.Data)
		}
		return nil
	}
}

// Column returns a slot that holds v as a column. A column of the batch keeps its encoding.
func (b *Builder) Column(v Value) Slot {
	if column, ok := b.columns[v.key()]; ok {
		return column
	}
	t, nullable := v.Type, v.Valid != True
	if v.Valid == False {
		return b.constantColumn(column.ConstantNull(t))
	}
	s := &step{name: packName + t.String(), in: v.Parts(), rule: copying, start: func() action { return pack(t, nullable) }}
	if nullable {
		s.in = append(s.in, v.Valid)
	}
	return b.add(s, slot{shape: wholeColumn})[0]
}

func pack(t typesys.Type, nullable bool) action {
	var c batch.Column
	var flat column.Buffer
	var children []*batch.Column
	if t.Layout() == typesys.Nanos {
		children = []*batch.Column{{Type: typesys.Of(typesys.BigInt)}, {Type: typesys.Of(typesys.Int)}}
	}
	return func(r *Runner, n int, in, out []*register) (err error) {
		c = batch.Column{Len: n, Children: children}
		hasNulls := nullable && in[len(in)-1].bits(n).Count(n) < n
		switch whole := in[0].column; {
		case whole != nil:
			if hasNulls && whole.Encoding == batch.Constant {
				if r.crowdedAt > 0 && column.FlatSize(whole, 0, n) > r.crowdedAt {
					return errCrowded
				}
				whole, err = flat.Flatten(whole)
			}
			c = *whole
		case children != nil:
			for i, child := range children {
				child.Len, child.Data = n, in[i].bytes(n)
			}
		default:
			c.Data = in[0].bytes(n)
		}
		c.Type, c.Validity = t, nil
		if hasNulls {
			c.Validity = in[len(in)-1].bits(n)
		}
		out[0].column = &c
		return err
	}
}
