// Package batch holds columns, batches of them, and the sources that they come from.
package batch

import (
	"unsafe"

	"github.com/lanewise/lanewise/kernels"
	"github.com/lanewise/lanewise/typesys"
)

// Batch is some rows of a table, a column at a time. It may have rows and no columns.
type Batch struct {
	Len     int
	Columns []*Column
	// Resumed is 0 but under Hints.Unnest, in a batch whose only row was also the last of the batch
	// before. It counts the elements of that row's collection that earlier batches held.
	Resumed int
}

// Encoding says how a column's rows map to its values.
type Encoding uint8

// The encodings.
const (
	Flat       Encoding = iota // row i has value i
	Constant                   // every row has value 0 and validity bit 0
	Dictionary                 // Data holds an int32 code for each row, which indexes Entries
)

// Column holds the values of one type, in the buffers that its typesys.Layout names.
// The value in a NULL row is arbitrary but safe to use: offsets ascend, and codes are in range.
type Column struct {
	Type     typesys.Type
	Encoding Encoding
	Len      int
	Validity kernels.Bitmap // a clear bit is a NULL; nil if there are none
	Data     []byte         // fixed-width values (aligned), bits, or the bytes of strings
	Offsets  []int32        // value i is [Offsets[i], Offsets[i+1]) of Data or of the children
	Children []*Column
	// Entries is a Dictionary column's values: flat, not empty, without NULLs, and never changed,
	// so that work done for its entries can be kept for as long as the pointer stays the same.
	Entries *Column
}

// Values returns the Data of a column as values or codes of type T, without copying it. T is not
// checked: it must be int32 for a Dictionary column, and otherwise a type of Type.Width bytes.
// Only in a Flat column is element i row i: see [Column.Locate].
func Values[T any](c *Column) []T {
	var value T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(c.Data))), len(c.Data)/int(unsafe.Sizeof(value)))
}

// IsNull reports whether a row is NULL.
func (c *Column) IsNull(row int) bool {
	if c.Encoding == Constant {
		row = 0
	}
	return c.Type.Kind == typesys.Null || c.Validity != nil && !c.Validity.Get(row)
}

// Locate returns the column and the position in its buffers that hold a row's value.
func (c *Column) Locate(row int) (*Column, int) {
	switch c.Encoding {
	case Constant:
		return c, 0
	case Dictionary:
		return c.Entries, int(*(*int32)(unsafe.Pointer(&c.Data[4*row]))) // Values would keep Bytes from being inlined
	}
	return c, row
}

// Bytes returns a row of a STRING or BINARY column, without copying it.
// The caller must neither change it nor append to it.
func (c *Column) Bytes(row int) []byte {
	c, row = c.Locate(row)
	return c.Data[c.Offsets[row]:c.Offsets[row+1]]
}
