package rowstore

import (
	"slices"

	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/typesys"
)

// A reference stands for a value of a Store, with the value's column above its ID. It is NULL if the value is.
// Values of varying size move as references, since their copies together may pass any limit.

// ReferenceType is the type of a column of references.
var ReferenceType = typesys.Of(typesys.BigInt)

// MovesByReference reports whether the values of a type do.
func MovesByReference(t typesys.Type) bool { return t.Layout() == typesys.Variable || t.IsNested() }

// References returns a reference to each of some rows of a column.
func (g *Gatherer) References(store *Store, index int, ids []ID) *batch.Column {
	g.reset(ReferenceType)
	references := column.Extend[uint64](g.flat, len(ids))
	for i, id := range ids {
		references[i] = uint64(index)<<32 | uint64(id)
	}
	store.Column(index).markNulls(g.flat, ids)
	return g.flat.Column()
}

// Locate returns the value of a row of a flat column of references, which is not NULL.
func (s *Store) Locate(references *batch.Column, row int) (*batch.Column, int) {
	reference := batch.Values[uint64](references)[row]
	return s.columns[reference>>32].Locate(ID(reference))
}

// Dereference returns the values, of type t, of the first references: as many as fit a batch, and at least one.
func (g *Gatherer) Dereference(store *Store, t typesys.Type, references *batch.Column) (*batch.Column, error) {
	g.reset(t)
	if t.IsNested() {
		g.dereferenceNested(store, references)
	} else {
		g.dereferenceStrings(store, references)
	}
	return g.flat.Column(), g.flat.Err()
}

func (g *Gatherer) dereferenceNested(store *Store, references *batch.Column) {
	for row, bytes := 0, 0; row < references.Len && bytes < chunkBytes; row++ {
		if references.IsNull(row) {
			g.flat.AppendNulls(1)
			continue
		}
		part, at := store.Locate(references, row)
		g.flat.AppendRange(part, at, at+1)
		bytes += column.RowSize(part, at)
	}
}

func (g *Gatherer) dereferenceStrings(store *Store, references *batch.Column) {
	g.strings = g.strings[:0]
	for row, bytes := 0, 0; row < references.Len && bytes < chunkBytes; row++ {
		var value []byte
		if !references.IsNull(row) {
			part, at := store.Locate(references, row)
			value = slices.Clip(part.Bytes(at))
		}
		g.strings = append(g.strings, value)
		bytes += len(value)
	}
	Prefetch(g.strings, 0)
	g.flat.AppendStrings(g.strings)
	if references.Validity != nil {
		g.flat.Mask(references.Validity, len(g.strings))
	}
}
