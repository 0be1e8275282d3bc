package spill

import (
	"unsafe"

	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/internal/lane"
	"github.com/lanewise/lanewise/internal/lane/stock"
	"github.com/lanewise/lanewise/internal/memory"
	"github.com/lanewise/lanewise/kernels"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/typesys"
)

// A column is a header, its buffers as they lie in memory, and then its children. Only words that all fit in half
// of their width are not stored so, since the disk is slower than the kernels that narrow and widen them.

type header struct{ rows, validity, data, offsets, isNarrow, _ int64 }

const headerBytes = int(unsafe.Sizeof(header{}))

// padded keeps the next buffer aligned.
func padded(bytes int) int { return (bytes + 15) &^ 15 }

// encodedSize returns the most bytes that encode appends.
func encodedSize(c *batch.Column) int {
	size := headerBytes + padded(len(c.Validity)) + padded(len(c.Data)) + padded(4*len(c.Offsets))
	for _, child := range c.Children {
		size += encodedSize(child)
	}
	return size
}

// Encoder has one thread's scratch memory.
type Encoder struct {
	narrow   []int32
	overflow kernels.Bitmap
	narrowed int // counts words
}

// Encode appends builders' columns to a buffer. It also returns how many words Decode will widen.
func (e *Encoder) Encode(dst []byte, columns []*batch.Column) (_ []byte, narrowed int) {
	e.narrowed = 0
	for _, c := range columns {
		dst = e.encode(dst, c)
	}
	return dst, e.narrowed
}

func (e *Encoder) encode(dst []byte, c *batch.Column) []byte {
	data, offsets := c.Data, column.AsBytes(c.Offsets)
	sizes := [1]header{{rows: int64(c.Len), validity: int64(len(c.Validity)), offsets: int64(len(offsets))}}
	if c.Type.Width() >= 8 && e.tryNarrow(column.As[int64](data)) {
		data, sizes[0].isNarrow = column.AsBytes(e.narrow), 1
		e.narrowed += len(e.narrow)
	}
	sizes[0].data = int64(len(data))
	for _, buffer := range [...][]byte{column.AsBytes(sizes[:]), c.Validity, data, offsets} {
		dst = append(dst, buffer...)
		dst = append(dst, make([]byte, padded(len(buffer))-len(buffer))...)
	}
	for _, child := range c.Children {
		dst = e.encode(dst, child)
	}
	return dst
}

func (e *Encoder) tryNarrow(words []int64) bool {
	n := len(words)
	if n == 0 || words[0] != int64(int32(words[0])) {
		return false
	}
	e.narrow, e.overflow = memory.Scratch(e.narrow, n), memory.Scratch(e.overflow, (n+7)/8)
	stock.CastInt64Int32.Call(n, lane.Data(e.narrow), lane.Data(e.overflow), lane.Data(words))
	return e.overflow.Count(n) == 0
}

var nanosFields = []typesys.Field{{Type: typesys.Of(typesys.BigInt)}, {Type: typesys.Of(typesys.Int)}}

// Decode makes a batch's columns those that Encode gave as data, which they refer to. wide has room for the narrowed words.
func Decode(b *batch.Batch, types []typesys.Type, data []byte, wide []int64) {
	wide = wide[:0]
	b.Columns = memory.Reuse(b.Columns, len(types))
	for i, t := range types {
		if b.Columns[i] == nil {
			b.Columns[i] = new(batch.Column)
		}
		data = decode(b.Columns[i], t, data, &wide)
	}
}

// decode makes c the column at the start of data, and returns the rest. It appends the words that it widens to wide, which has room.
func decode(c *batch.Column, t typesys.Type, data []byte, wide *[]int64) []byte {
	take := func(bytes int64) (buffer []byte) {
		if bytes > 0 {
			buffer, data = data[:bytes:bytes], data[padded(int(bytes)):]
		}
		return buffer
	}
	sizes := column.As[header](take(int64(headerBytes)))[0]
	c.Type, c.Len = t, int(sizes.rows)
	c.Validity = take(sizes.validity)
	c.Data = take(sizes.data)
	c.Offsets = column.As[int32](take(sizes.offsets))
	if sizes.isNarrow != 0 {
		first, n := len(*wide), len(c.Data)/4
		*wide = (*wide)[:first+n]
		stock.WidenTo64Int32((*wide)[first:], column.As[int32](c.Data), 0)
		c.Data = column.AsBytes((*wide)[first:])
	}
	fields := t.Fields
	if t.Layout() == typesys.Nanos {
		fields = nanosFields
	}
	c.Children = memory.Reuse(c.Children, len(fields))
	for i, f := range fields {
		if c.Children[i] == nil {
			c.Children[i] = new(batch.Column)
		}
		data = decode(c.Children[i], f.Type, data, wide)
	}
	return data
}
