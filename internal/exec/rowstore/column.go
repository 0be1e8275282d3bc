package rowstore

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/internal/lane/stock"
	"github.com/lanewise/lanewise/internal/memory"
	"github.com/lanewise/lanewise/kernels"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/typesys"
)

// Column is one column of all of a Store's chunks.
type Column struct {
	Type     typesys.Type
	Parts    []*batch.Column // of each chunk
	HasNulls bool
	Children []Column // of the Nanos layout

	shift   uint
	data    []unsafe.Pointer // of each part
	entries *batch.Column    // the dictionary that every part has, or nil
	// hasLargeValues is set if a gather copies values that are large on average in some part.
	hasLargeValues bool
}

// Index prepares the parts for reading by the IDs of a store with some Shift.
func (c *Column) Index(t typesys.Type, shift uint) {
	*c = Column{Type: t, Parts: c.Parts, Children: c.Children, shift: shift, data: c.data[:0]}
	for i, part := range c.Parts {
		c.data = append(c.data, unsafe.Pointer(unsafe.SliceData(part.Data)))
		c.HasNulls = c.HasNulls || column.HasNulls(part)
		if i == 0 {
			c.entries = part.Entries
		} else if part.Entries != c.entries {
			c.entries = nil
		}
	}
	c.hasLargeValues = c.entries == nil && MovesByReference(t) && slices.ContainsFunc(c.Parts, hasLargeValues)
	if t.Layout() != typesys.Nanos {
		return
	}
	c.Children = memory.Reuse(c.Children, 2)
	for i, kind := range [...]typesys.Kind{typesys.BigInt, typesys.Int} {
		child := &c.Children[i]
		child.Parts = child.Parts[:0]
		for _, part := range c.Parts {
			child.Parts = append(child.Parts, part.Children[i])
		}
		child.Index(typesys.Of(kind), shift)
	}
}

func hasLargeValues(part *batch.Column) bool {
	const largeBytes = 256
	values := cmp.Or(part.Entries, part)
	return column.FlatSize(values, 0, values.Len) > largeBytes*values.Len
}

func (c *Column) forget() {
	clear(c.Parts[:cap(c.Parts)])
	clear(c.data[:cap(c.data)])
	c.entries = nil
	for i := range c.Children {
		c.Children[i].forget()
	}
}

// Locate returns a row's part, and its place there.
func (c *Column) Locate(id ID) (*batch.Column, int) {
	return c.Parts[id>>(c.shift&31)], int(id & (1<<(c.shift&31) - 1))
}

// IsNull reports whether a row is NULL.
func (c *Column) IsNull(id ID) bool {
	part, row := c.Locate(id)
	return part.Validity != nil && !part.Validity.Get(row)
}

// Bit returns a row of a BOOLEAN column.
func (c *Column) Bit(id ID) bool {
	part, row := c.Locate(id)
	return kernels.Bitmap(part.Data).Get(row)
}

// Strings finds all the strings before any is read, so that their cache misses overlap. A NULL is empty.
func (c *Column) Strings(dst [][]byte, ids []ID) {
	for i, id := range ids {
		part, row := c.Locate(id)
		if part.Entries != nil {
			part, row = part.Entries, int(batch.Values[int32](part)[row])
		}
		dst[i] = part.Data[part.Offsets[row]:part.Offsets[row+1]:len(part.Data)]
	}
	if c.HasNulls {
		for i, id := range ids {
			if c.IsNull(id) {
				dst[i] = nil
			}
		}
	}
}

// Prefetch reads a byte of each string. Its loop has no branch to mispredict, so the cache misses
// overlap, which they do not in a loop that copies.
//
//go:noinline
func Prefetch(strings [][]byte, offset int) (sum byte) {
	for _, s := range strings {
		if offset < len(s) {
			sum += s[offset]
		}
	}
	return sum
}

// consecutive returns the bytes of some values, each of a width, if they lie side by side. Otherwise it returns nil.
func (c *Column) consecutive(ids []ID, width int) []byte {
	n := len(ids)
	if n == 0 || ids[n-1]-ids[0] != ID(n-1) || (ids[0]^ids[n-1])>>(c.shift&31) != 0 || !stock.CountsUp(ids) {
		return nil
	}
	part, row := c.Locate(ids[0])
	return part.Data[row*width : (row+n)*width]
}

// Read copies values of the width of T, or a dictionary's codes.
func Read[T any](dst []T, c *Column, ids []ID) {
	var value T
	if values := c.consecutive(ids, int(unsafe.Sizeof(value))); values != nil {
		copy(dst, column.As[T](values))
		return
	}
	data, shift := c.data, c.shift&31
	mask := ID(1)<<shift - 1
	dst = dst[:len(ids)]
	for i, id := range ids {
		dst[i] = *(*T)(unsafe.Add(data[id>>shift], uintptr(id&mask)*unsafe.Sizeof(dst[0])))
	}
}

// ReadWords widens the integer that lies at an offset in each value, and adds a base.
func ReadWords[T int8 | int16 | int32 | int64](dst []uint64, c *Column, ids []ID, offset uintptr, base uint64) {
	readWords[T](dst[:len(ids)], c, ids, uintptr(c.Type.Width()), offset, base)
}

// ReadCodes widens the codes of a column whose parts are all dictionaries.
func ReadCodes(dst []uint64, c *Column, ids []ID) { readWords[int32](dst[:len(ids)], c, ids, 4, 0, 0) }

func readWords[T int8 | int16 | int32 | int64](dst []uint64, c *Column, ids []ID, width, offset uintptr, base uint64) {
	if values := c.consecutive(ids, int(width)); values != nil && width == unsafe.Sizeof(T(0)) {
		column.WidenTo64(column.As[int64](column.AsBytes(dst)), values, int(width), int64(base))
		return
	}
	data, shift := c.data, c.shift&31
	mask := ID(1)<<shift - 1
	for i, id := range ids {
		dst[i] = uint64(*(*T)(unsafe.Add(data[id>>shift], uintptr(id&mask)*width+offset))) + base
	}
}

func (c *Column) markNulls(b *column.Builder, ids []ID) {
	if !c.HasNulls {
		return
	}
	for i, id := range ids {
		if c.IsNull(id) {
			b.SetNull(i)
		}
	}
}
