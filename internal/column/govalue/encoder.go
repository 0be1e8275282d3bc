package govalue

import (
	"fmt"
	"time"
	"unsafe"

	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/typesys"
)

// Encoder appends structs to columns. It is for one thread at a time.
type Encoder[S any] struct {
	fields []encodedField
	// Converters read these copies, so that a caller's few structs can stay on its stack.
	tile []S
	lone S
}

// NewEncoder takes a record that describes S and fits the schema.
func NewEncoder[S any](record Record, schema typesys.Schema) *Encoder[S] {
	return &Encoder[S]{fields: encodedFields(record, schema)}
}

// Encode appends each field to its column. After an error the columns may differ in length.
func (e *Encoder[S]) Encode(columns []*column.Builder, structs []S) error {
	if len(structs) == 1 {
		e.lone = structs[0]
		return encodeLone(columns, e.fields, unsafe.Pointer(&e.lone))
	}
	for len(structs) > 0 {
		rows := min(len(structs), tileRows)
		e.tile = append(e.tile[:0], structs[:rows]...)
		for i := range e.fields {
			if err := e.fields[i].encodeFrom(columns[i], spanOf(e.tile)); err != nil {
				return err
			}
		}
		structs = structs[rows:]
	}
	return nil
}

// encodedField is a member, and the column that it goes to.
type encodedField struct {
	Member
	name     string
	shortcut shortcut
	// A field that may be NULL has a bool, at this distance from its value.
	hasFlag bool
	flag    uintptr
}

// shortcut is a way to append a lone value, which costs less than a converter takes to begin its loop.
type shortcut uint8

const (
	noShortcut shortcut = iota
	asFourBytes
	asEightBytes
	asBool
	asString
	asMicros
	asNanos
)

func encodedFields(record Record, schema typesys.Schema) []encodedField {
	fields := make([]encodedField, len(record))
	for i, m := range record {
		f, value := &fields[i], m.converter
		if n, ok := value.(nullable); ok {
			value, f.hasFlag, f.flag = n.converter, true, n.valid
		}
		f.Member, f.name, f.shortcut = m, schema[i].Name, shortcutFor(value, schema[i].Type)
	}
	return fields
}

func shortcutFor(conv converter, t typesys.Type) shortcut {
	switch conv := conv.(type) {
	case verbatim:
		return map[uintptr]shortcut{4: asFourBytes, 8: asEightBytes}[conv.size()]
	case boolean:
		return asBool
	case text:
		return asString
	case clock:
		if t.Kind == typesys.Timestamp && t.Precision == 0 {
			return asMicros
		} else if t.Kind == typesys.Timestamp && t.Precision == 9 {
			return asNanos
		}
	}
	return noShortcut
}

func (f *encodedField) encodeFrom(b *column.Builder, structs span) error {
	if err := f.encode(b, structs.field(f.offset)); err != nil {
		return fmt.Errorf("column %s: %w", typesys.QuoteName(f.name), err)
	}
	return nil
}

// encodeLone appends the fields of one struct.
func encodeLone(columns []*column.Builder, fields []encodedField, lone unsafe.Pointer) error {
	for i := range fields {
		f, b := &fields[i], columns[i]
		switch value := unsafe.Add(lone, f.offset); {
		case f.hasFlag && !*(*bool)(unsafe.Add(value, f.flag)):
			b.AppendNulls(1)
		case f.shortcut == asEightBytes:
			column.Append(b, *(*uint64)(value))
		case f.shortcut == asString:
			b.AppendString(*(*string)(value))
		case f.shortcut == asFourBytes:
			column.Append(b, *(*uint32)(value))
		case f.shortcut == asBool:
			b.AppendBool(*(*bool)(value))
		case (f.shortcut == asMicros || f.shortcut == asNanos) && appendInstant(b, (*time.Time)(value), f.shortcut == asNanos):
		default:
			if err := f.encodeFrom(b, span{base: lone, n: 1}); err != nil {
				return err
			}
		}
	}
	return nil
}
