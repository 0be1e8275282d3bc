package aggregate

import (
	"slices"

	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/internal/lane"
	"github.com/lanewise/lanewise/internal/lane/stock"
	"github.com/lanewise/lanewise/internal/memory"
	"github.com/lanewise/lanewise/kernels"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/typesys"
)

// block is consecutive rows of the source, in order of partition.
type block struct {
	stretch
	columns []*batch.Column // a column of 8-byte values may have been narrowed to INT
	rows    []uint16        // the number that each row had in the order of the source
	starts  [radixPartitions + 1]int32
	data    []byte // the memory of rows and columns
	isLent  bool   // a table refers to its strings
}

// stagedColumn is a column of the open block, in the order of the source. While its values are of
// 8 bytes but fit in 4, it narrows them, since a block's cost is its trip to main memory and back.
type stagedColumn struct {
	typ      typesys.Type
	isNarrow bool
	values   *column.Builder // unless isNarrow
	narrow   *column.Builder
	sorted   *column.Builder
	flat     column.Buffer
	overflow kernels.Bitmap
}

func newStagedColumn(t typesys.Type) *stagedColumn {
	s := &stagedColumn{typ: t, values: column.NewPooledBuilder(t), narrow: column.NewPooledBuilder(integer), sorted: column.NewPooledBuilder(t)}
	s.free()
	return s
}

// free readies the column for another run.
func (s *stagedColumn) free() {
	s.isNarrow = s.typ.Layout() == typesys.Fixed && s.typ.Width() == 8
	s.values.Free()
	s.narrow.Free()
	s.sorted.Free()
}

func (s *stagedColumn) heldBytes() int { return s.values.Size() + s.narrow.Size() + s.sorted.Size() }

func (s *stagedColumn) column() *batch.Column {
	if s.isNarrow {
		return s.narrow.Column()
	}
	return s.values.Column()
}

// append adds the rows [from, to) of c.
func (s *stagedColumn) append(c *batch.Column, from, to int) error {
	if s.isNarrow {
		flat, err := s.flat.Flatten(c)
		if err != nil {
			return err
		}
		before := s.narrow.Len()
		if flat.Validity == nil && s.appendNarrowed(batch.Values[int64](flat)[from:to]) {
			return nil
		}
		s.isNarrow = false
		stock.WidenTo64Int32(column.Extend[int64](s.values, before), batch.Values[int32](s.narrow.Column())[:before], 0)
	}
	s.values.AppendRange(c, from, to)
	return s.values.Err()
}

// appendNarrowed reports whether all the values fitted.
func (s *stagedColumn) appendNarrowed(values []int64) bool {
	n := len(values)
	s.overflow = memory.Scratch(s.overflow, (n+7)/8)
	stock.CastInt64Int32.Call(n, lane.Data(column.Extend[int32](s.narrow, n)), lane.Data(s.overflow), lane.Data(values))
	return s.overflow.Count(n) == 0
}

// moveTo lays out all the rows in another order, and empties the column.
func (s *stagedColumn) moveTo(a *arena, order []int32) (*batch.Column, error) {
	defer s.narrow.Reset()
	defer s.values.Reset()
	c := s.column()
	moved := &batch.Column{Type: c.Type, Len: c.Len}
	switch layout, width := c.Type.Layout(), c.Type.Width(); {
	case c.Validity != nil:
	case layout == typesys.Fixed && width == 4:
		moved.Data = a.take(len(c.Data))
		return moved, kernels.Gather(batch.Values[uint32](moved), batch.Values[uint32](c), order)
	case layout == typesys.Fixed && width == 8:
		moved.Data = a.take(len(c.Data))
		return moved, kernels.Gather(batch.Values[uint64](moved), batch.Values[uint64](c), order)
	case layout == typesys.Variable:
		moved.Offsets = column.As[int32](a.take(4 * len(c.Offsets)))
		moved.Data = slices.Clip(a.take(len(c.Data)))
		moveStrings(moved, c, order)
		return moved, nil
	}
	s.sorted.Reset()
	s.sorted.AppendRows(c, order)
	return a.copy(s.sorted.Column()), s.sorted.Err()
}

// moveStrings fills a column's buffers with the strings of another, in some order.
func moveStrings(to, from *batch.Column, order []int32) {
	data, offsets := from.Data, from.Offsets
	room, ends, at := to.Data, to.Offsets[1:], 0
	to.Offsets[0] = 0
	for i, row := range order {
		value := data[offsets[row]:offsets[row+1]]
		if len(value) > column.LineString && len(value) <= 2*column.LineString { // two fixed moves still beat a call of copy
			column.MoveString(room[at:], value[:column.LineString])
			at += column.LineString
			value = value[column.LineString:]
		}
		column.MoveString(room[at:], value)
		at += len(value)
		ends[i] = int32(at)
	}
}

// slicer reads some rows of blocks at a time.
type slicer struct {
	types   []typesys.Type
	buffers []column.Buffer
	widened []batch.Column
	columns []*batch.Column
}

func newSlicer(types []typesys.Type) *slicer {
	n := len(types)
	return &slicer{types, make([]column.Buffer, n), make([]batch.Column, n), make([]*batch.Column, n)}
}

// slice returns the rows [from, to), which last until the next call.
func (s *slicer) slice(b *block, from, to int) []*batch.Column {
	for i, c := range b.columns {
		if c.Type.Layout() == typesys.Variable { // some are compared before any is copied, which would miss the cache one at a time
			memory.Fetch(c.Data[c.Offsets[from]:c.Offsets[to]])
		}
		if c.Type.Width() == s.types[i].Width() {
			s.columns[i] = s.buffers[i].Slice(c, from, to)
			continue
		}
		wide := &s.widened[i]
		wide.Type, wide.Len = s.types[i], to-from
		wide.Data = column.Resize(wide.Data, 8*wide.Len)
		stock.WidenTo64Int32(batch.Values[int64](wide), batch.Values[int32](c)[from:to], 0)
		s.columns[i] = wide
	}
	return s.columns
}

// arena is the unused part of a pooled buffer in which flat columns are laid out.
type arena []byte

// padded rounds a size up to whole cache lines.
func padded(bytes int) int { return (bytes + 63) &^ 63 }

// paddedSize returns the bytes of an arena that a builder's column takes, in any order of its rows.
func paddedSize(c *batch.Column) int {
	size := padded(len(c.Validity)) + padded(len(c.Data)) + padded(4*len(c.Offsets))
	for _, child := range c.Children {
		size += paddedSize(child)
	}
	return size
}

func (a *arena) take(bytes int) []byte {
	taken := (*a)[:bytes]
	*a = (*a)[padded(bytes):]
	return taken
}

// copy lays out a flat column.
func (a *arena) copy(c *batch.Column) *batch.Column {
	place := func(data []byte) []byte {
		if data == nil {
			return nil
		}
		return append(a.take(len(data))[:0], data...)
	}
	copied := &batch.Column{Type: c.Type, Len: c.Len, Validity: place(c.Validity), Data: place(c.Data)}
	copied.Offsets = column.As[int32](place(column.AsBytes(c.Offsets)))
	for _, child := range c.Children {
		copied.Children = append(copied.Children, a.copy(child))
	}
	return copied
}
