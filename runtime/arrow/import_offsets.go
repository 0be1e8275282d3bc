package arrow

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/internal/lane/stock"
	"github.com/lanewise/lanewise/internal/scalar/uuid"
	"github.com/lanewise/lanewise/typesys"
)

var errOffsets = errors.New("an array's offsets are negative or descend")

// readOffsets sets the column's offsets, which count from start in the array's bytes or elements.
// With fromZero, start is where the first row does.
func (x *columnImporter) readOffsets(w window, fromZero bool) (start int64, err error) {
	width := 0
	switch t := w.storage().(type) {
	case *arrow.LargeStringType, *arrow.LargeBinaryType, *arrow.LargeListType:
		offsets := valuesOf[int64](w, 1, w.n+1)
		if offsets[0] < 0 || !stock.IsSortedInt64(offsets) {
			return 0, errOffsets
		}
		if offsets[w.n]-offsets[0] > math.MaxInt32 {
			return 0, column.ErrTooLarge
		}
		x.column.Offsets = scratch[int32](&x.offsets, len(offsets))
		stock.RebaseOffsetsInt64(x.column.Offsets, offsets, offsets[0])
		return offsets[0], nil
	case *arrow.FixedSizeBinaryType:
		width = t.ByteWidth
	case *arrow.FixedSizeListType:
		width = int(t.Len())
	default:
		offsets := valuesOf[int32](w, 1, w.n+1)
		if offsets[0] < 0 || offsets[w.n] < offsets[0] || x.distrust && !stock.IsSortedInt32(offsets) {
			return 0, errOffsets
		}
		if x.column.Offsets = offsets; !fromZero || offsets[0] == 0 {
			return 0, nil
		}
		x.column.Offsets = rebase(&x.offsets, offsets)
		return int64(offsets[0]), nil
	}
	return int64(w.from) * int64(width), x.setEvenOffsets(w.n, width)
}

// setEvenOffsets gives the column the offsets of n rows of one width.
func (x *columnImporter) setEvenOffsets(n, width int) error {
	if width < 0 || int64(n)*int64(width) > math.MaxInt32 {
		return column.ErrTooLarge
	}
	x.column.Offsets = scratch[int32](&x.offsets, n+1)
	stock.ProgressionInt32(x.column.Offsets, 0, int32(width))
	return nil
}

func (x *columnImporter) readStrings(w window) error {
	buffer := 2
	switch w.storage().ID() {
	case arrow.STRING_VIEW, arrow.BINARY_VIEW:
		return x.readStringViews(w)
	case arrow.FIXED_SIZE_BINARY:
		if x.typ.Kind == typesys.String {
			return x.readUUIDs(w)
		}
		buffer = 1
	}
	start, err := x.readOffsets(w, false)
	if err != nil {
		return err
	}
	data, size := w.bytes(buffer), int64(x.column.Offsets[w.n])
	if start > int64(len(data))-size {
		return errShort
	}
	x.column.Data = data[start : start+size]
	return nil
}

func (x *columnImporter) readUUIDs(w window) error {
	stored := w.bytes(1)[w.from*uuid.Size:][:w.n*uuid.Size]
	if err := x.setEvenOffsets(w.n, uuid.TextSize); err != nil {
		return err
	}
	x.column.Data = scratch[byte](&x.values, w.n*uuid.TextSize)
	uuid.Format(x.column.Data, stored)
	return nil
}

// readStringViews copies strings out of views: a length, then up to 12 bytes themselves,
// or else a prefix, the number of a buffer and an offset.
func (x *columnImporter) readStringViews(w window) error {
	const inlineBytes, firstBuffer = 12, 2
	b, views := x.emptyBuilder(), valuesOf[[16]byte](w, 1, w.n)
	for i := range views {
		view := views[i][:]
		switch size := binary.LittleEndian.Uint32(view); {
		case x.column.IsNull(i):
			b.AppendBytes(nil)
		case size <= inlineBytes:
			b.AppendBytes(view[4:][:size])
		default:
			buffer, offset := binary.LittleEndian.Uint32(view[8:]), binary.LittleEndian.Uint32(view[12:])
			b.AppendBytes(w.bytes(firstBuffer + int(buffer))[offset:][:size])
		}
	}
	built := b.Column()
	x.column.Offsets, x.column.Data = built.Offsets, built.Data
	return b.Err()
}

func (x *columnImporter) readList(w window) error {
	switch w.storage().ID() {
	case arrow.LIST_VIEW:
		return readListViews[int32](x, w)
	case arrow.LARGE_LIST_VIEW:
		return readListViews[int64](x, w)
	}
	start, err := x.readOffsets(w, true)
	if err != nil {
		return err
	}
	x.scope.offsets = x.column.Offsets
	children, elements := w.Children(), int64(x.column.Offsets[w.n])
	if w.storage().ID() == arrow.MAP {
		entries, err := windowOf(children[0], start, elements)
		if err != nil {
			return err
		}
		children, start = entries.Children(), int64(entries.from)
	}
	return x.readChildren(children, start, elements, &x.scope)
}

// readListViews copies lists whose elements lie anywhere in the child.
func readListViews[T int32 | int64](x *columnImporter, w window) error {
	starts, sizes, child := valuesOf[T](w, 1, w.n), valuesOf[T](w, 2, w.n), w.Children()[0]
	from, to, total := int64(child.Len()), int64(0), int64(0)
	for i := range starts {
		if x.column.IsNull(i) || sizes[i] == 0 {
			continue
		}
		start, size := int64(starts[i]), int64(sizes[i])
		if _, err := windowOf(child, start, size); err != nil {
			return err
		}
		from, to, total = min(from, start), max(to, start+size), total+size
	}
	if total > math.MaxInt32 {
		return column.ErrTooLarge
	}
	from = min(from, to)
	elements, err := x.child(0, x.typ.Fields[0].Type).read(child, from, to-from, nil)
	if err != nil {
		return err
	}
	b := x.emptyBuilder()
	for i := range starts {
		if first := int(int64(starts[i]) - from); !x.column.IsNull(i) {
			b.Child(0).AppendRange(elements, first, first+int(sizes[i]))
		}
		b.EndRow()
	}
	built := b.Column()
	x.column.Offsets, x.column.Children = built.Offsets, append(x.column.Children, built.Children[0])
	return b.Err()
}
