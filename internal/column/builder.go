package column

import (
	"errors"
	"math"
	"slices"
	"unsafe"

	"github.com/lanewise/lanewise/kernels"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/typesys"
)

// ErrTooLarge reports a column whose offsets would not fit in 32 bits.
var ErrTooLarge = errors.New("the strings or elements of one column of one batch pass the limit of 2 GiB; try a smaller batch size")

// Builder makes a flat column by appending to it. The columns that it copies from must have
// its type, and must not be its own.
type Builder struct {
	typ      typesys.Type
	layout   typesys.Layout
	width    int
	len      int
	data     []byte
	offsets  []int32
	children []*Builder
	validity kernels.Bitmap
	known    int // validity covers this many rows, 0 if none is NULL; later rows are not NULL
	tooLarge bool
	pooled   bool

	view                  batch.Column
	codes, elements, safe []int32 // scratch for the rows of entries, of children, and without negatives
	bits                  kernels.Bitmap
}

// NewBuilder returns an empty builder of columns of type t.
func NewBuilder(t typesys.Type) *Builder {
	b := &Builder{typ: t, layout: t.Layout(), width: t.Width()}
	if b.layout == typesys.Nanos {
		b.children = []*Builder{NewBuilder(typesys.Of(typesys.BigInt)), NewBuilder(typesys.Of(typesys.Int))}
	}
	for _, f := range t.Fields {
		b.children = append(b.children, NewBuilder(f.Type))
	}
	b.Reset()
	return b
}

// Type returns the type of the column.
func (b *Builder) Type() typesys.Type { return b.typ }

// Len returns the number of rows.
func (b *Builder) Len() int { return b.len }

// Size returns the bytes that the builder holds, used or not.
func (b *Builder) Size() int {
	size := cap(b.data) + cap(b.validity) + 4*(cap(b.offsets)+cap(b.codes)+cap(b.elements)+cap(b.safe))
	for _, child := range b.children {
		size += child.Size()
	}
	return size
}

// Err returns ErrTooLarge if a value was left out for want of offsets.
func (b *Builder) Err() error {
	if b.tooLarge || slices.ContainsFunc(b.children, func(child *Builder) bool { return child.Err() != nil }) {
		return ErrTooLarge
	}
	return nil
}

// Reset empties the builder and keeps its buffers.
func (b *Builder) Reset() {
	b.len = 0
	b.known = 0
	b.tooLarge = false
	b.data, b.validity = b.data[:0], b.validity[:0]
	if b.hasOffsets() {
		b.offsets = b.offsets[:0]
		b.extendOffsets(1)[0] = 0
	}
	for _, child := range b.children {
		child.Reset()
	}
}

func (b *Builder) hasOffsets() bool { return b.layout == typesys.Variable || b.layout == typesys.List }

// Grow makes room for more rows, but not for their bytes or elements.
func (b *Builder) Grow(rows int) {
	switch b.layout {
	case typesys.Bits:
		b.data = b.withRoom(b.data, bitmapBytes(rows))
	case typesys.Fixed:
		b.data = b.withRoom(b.data, rows*b.width)
	case typesys.Variable, typesys.List:
		b.offsets = b.withRoomForRows(b.offsets, rows)
	default:
		for _, child := range b.children {
			child.Grow(rows)
		}
	}
}

// Column returns the rows so far. It is valid until the builder changes.
func (b *Builder) Column() *batch.Column {
	b.view = batch.Column{Type: b.typ, Len: b.len, Data: b.data, Offsets: b.offsets, Children: b.view.Children[:0]}
	if b.known > 0 {
		b.coverValidity(0)
		b.view.Validity = b.validity
	}
	for _, child := range b.children {
		b.view.Children = append(b.view.Children, child.Column())
	}
	return &b.view
}

// Finish returns the rows in a column that is the caller's to keep, and empties the builder.
func (b *Builder) Finish() *batch.Column {
	c := *b.Column()
	c.Children = nil
	for _, child := range b.children {
		c.Children = append(c.Children, child.Finish())
	}
	b.data = nil
	b.offsets = nil
	b.validity = nil
	b.Reset()
	b.Column() // lets go of the buffers
	return &c
}

// Constant is Finish for a builder of one row, giving a Constant column.
func (b *Builder) Constant() *batch.Column {
	c := b.Finish()
	c.Encoding = batch.Constant
	return c
}

// coverValidity extends the validity over the rows so far and n more, whose bits the caller sets.
func (b *Builder) coverValidity(n int) {
	b.validity = b.extend(b.validity, bitmapBytes(b.len+n)-len(b.validity))
	b.validity.Fill(b.known, b.len-b.known, true)
	b.known = b.len + n
}

// extendBits makes room for n more booleans and returns the bitmap of all.
func (b *Builder) extendBits(n int) kernels.Bitmap {
	b.data = b.extend(b.data, bitmapBytes(b.len+n)-len(b.data))
	return b.data
}

// extendData makes room for n more bytes and returns them.
func (b *Builder) extendData(n int) []byte {
	at := len(b.data)
	if n > cap(b.data)-at {
		b.data = b.withRoom(b.data, n)
	}
	b.data = b.data[:at+n]
	return b.data[at:]
}

// extendOffsets makes room for the ends of n more values and returns them.
func (b *Builder) extendOffsets(n int) []int32 {
	at := len(b.offsets)
	if n > cap(b.offsets)-at {
		b.offsets = b.withRoomForRows(b.offsets, n)
	}
	b.offsets = b.offsets[:at+n]
	return b.offsets[at:]
}

func (b *Builder) lastOffset() int32 { return b.offsets[len(b.offsets)-1] }

// fits reports whether the offsets can address so many more bytes or elements.
// If not, it stands n empty values in for the rows that needed them.
func (b *Builder) fits(more int64, n int) bool {
	if int64(b.lastOffset())+more <= math.MaxInt32 {
		return true
	}
	b.tooLarge = true
	b.appendEmpty(n)
	return false
}

func (b *Builder) appendEmpty(n int) {
	last := b.lastOffset()
	fill(b.extendOffsets(n), last)
}

func fill[T any](values []T, v T) {
	for i := range values {
		values[i] = v
	}
}

// AppendNulls appends n NULLs.
func (b *Builder) AppendNulls(n int) {
	if n == 0 {
		return
	}
	b.coverValidity(n)
	b.validity.Fill(b.len, n, false)
	b.AppendZeros(n)
}

// AppendZeros appends n zero or empty values, such as lie under NULLs.
func (b *Builder) AppendZeros(n int) {
	switch b.layout {
	case typesys.Bits:
		b.extendBits(n).Fill(b.len, n, false)
	case typesys.Fixed:
		clear(b.extendData(n * b.width))
	case typesys.Variable, typesys.List:
		b.appendEmpty(n)
	case typesys.Nanos:
		b.children[0].AppendZeros(n)
		b.children[1].AppendZeros(n)
	case typesys.Record:
		for _, child := range b.children {
			child.AppendNulls(n)
		}
	}
	b.len += n
}

// Append appends a value to a column of the Fixed layout, whose width must be T's.
func Append[T any](b *Builder, value T) {
	at, width := len(b.data), b.width
	if width > cap(b.data)-at {
		b.data = b.withRoom(b.data, width)
	}
	b.data = b.data[:at+width]
	*(*T)(unsafe.Pointer(&b.data[at])) = value
	b.len++
}

// AppendSlice is Append for many values.
func AppendSlice[T any](b *Builder, values []T) { copy(Extend[T](b, len(values)), values) }

// Extend appends n rows to a column of the Fixed layout, and returns them for the caller to fill.
func Extend[T any](b *Builder, n int) []T {
	b.len += n
	return As[T](b.extendData(n * b.width))
}

// SetNull makes a row that was appended NULL.
func (b *Builder) SetNull(row int) {
	b.coverValidity(0)
	b.validity.Set(row, false)
}

// Mask makes NULL those of the last n rows, which have no NULLs, whose bit in valid is clear.
func (b *Builder) Mask(valid kernels.Bitmap, n int) {
	b.len -= n
	b.coverValidity(n)
	b.validity.Copy(b.len, valid, 0, n)
	b.len += n
}

// AppendBits appends n BOOLEANs.
func (b *Builder) AppendBits(values kernels.Bitmap, n int) {
	b.extendBits(n).Copy(b.len, values, 0, n)
	b.len += n
}

// AppendBool appends a BOOLEAN.
func (b *Builder) AppendBool(value bool) {
	b.extendBits(1).Set(b.len, value)
	b.len++
}

// AppendBytes appends a STRING or a BINARY.
func (b *Builder) AppendBytes(value []byte) {
	at, end := len(b.data), len(b.data)+len(value)
	b.len++
	switch {
	case end <= min(cap(b.data), math.MaxInt32) && len(b.offsets) < cap(b.offsets):
		b.data = b.data[:end]
		b.offsets = append(b.offsets, int32(end))
		copy(b.data[at:], value)
	case b.fits(int64(len(value)), 1):
		copy(b.extendData(len(value)), value)
		b.extendOffsets(1)[0] = int32(end)
	}
}

// Spare returns an empty slice with the builder's unused capacity, in which to make the next value for AppendBytes.
func (b *Builder) Spare() []byte { return b.data[len(b.data):] }

// AppendString is AppendBytes for a string.
func (b *Builder) AppendString(value string) {
	b.AppendBytes(unsafe.Slice(unsafe.StringData(value), len(value)))
}

// AppendStrings is AppendBytes for many values. It may read all of their capacity.
func (b *Builder) AppendStrings(values [][]byte) {
	var size int64
	for _, value := range values {
		size += int64(len(value))
	}
	data, at, ends := b.ExtendStrings(len(values), size)
	for i := range ends {
		MoveString(data[at:], values[i])
		at += len(values[i])
		ends[i] = int32(at)
	}
}

// ExtendStrings appends n strings of size bytes in all. The caller puts them in data from at on,
// and may write ShortString bytes past them. It sets where each ends, unless they do not fit: see Err.
func (b *Builder) ExtendStrings(n int, size int64) (data []byte, at int, ends []int32) {
	b.len += n
	if !b.fits(size, n) {
		return nil, 0, nil
	}
	at = len(b.data)
	b.data = b.withRoom(b.data, int(size)+ShortString)[:at+int(size)]
	return b.data[:len(b.data)+ShortString], at, b.extendOffsets(n)
}

// ExtendNanos is Extend for a column of the Nanos layout.
func (b *Builder) ExtendNanos(n int) (micros []int64, nanos []int32) {
	b.len += n
	return Extend[int64](b.children[0], n), Extend[int32](b.children[1], n)
}

// AppendNanos appends a timestamp of the Nanos layout.
func (b *Builder) AppendNanos(micros int64, nanos int32) {
	Append(b.children[0], micros)
	Append(b.children[1], nanos)
	b.len++
}

// Child returns the builder of a STRUCT's field, an ARRAY's elements, or a MAP's keys or values.
func (b *Builder) Child(i int) *Builder { return b.children[i] }

// EndRow appends the nested value that was given to the children since the last row.
func (b *Builder) EndRow() {
	if b.layout == typesys.List && b.fits(int64(b.children[0].len)-int64(b.lastOffset()), 1) {
		b.extendOffsets(1)[0] = int32(b.children[0].len)
	}
	b.len++
}

// ConstantOf returns a Constant column of one row, for a type of the Fixed layout.
func ConstantOf[T any](t typesys.Type, value T) *batch.Column {
	b := NewBuilder(t)
	Append(b, value)
	return b.Constant()
}

// ConstantBool is ConstantOf for a BOOLEAN.
func ConstantBool(value bool) *batch.Column {
	b := NewBuilder(typesys.Of(typesys.Boolean))
	b.AppendBool(value)
	return b.Constant()
}

// ConstantBytes is ConstantOf for a STRING or a BINARY.
func ConstantBytes(t typesys.Type, value []byte) *batch.Column {
	b := NewBuilder(t)
	b.AppendBytes(value)
	return b.Constant()
}

// ConstantNull is ConstantOf for a NULL of any type.
func ConstantNull(t typesys.Type) *batch.Column {
	b := NewBuilder(t)
	b.AppendNulls(1)
	return b.Constant()
}
