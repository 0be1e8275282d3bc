package column

import (
	"math"
	"slices"
	"unsafe"

	"github.com/lanewise/lanewise/internal/lane/stock"
	"github.com/lanewise/lanewise/kernels"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/typesys"
)

// AppendRange appends rows [from, to) of src.
func (b *Builder) AppendRange(src *batch.Column, from, to int) {
	n := to - from
	switch {
	case n == 0:
		return
	case src.Type.Layout() == typesys.NoValues:
		b.AppendNulls(n)
		return
	case src.Encoding == batch.Constant:
		b.appendConstant(src, n)
		return
	}
	if src.Validity != nil {
		b.coverValidity(n)
		b.validity.Copy(b.len, src.Validity, from, n)
	}
	if src.Encoding == batch.Dictionary {
		b.gatherValues(src.Entries, batch.Values[int32](src)[from:to])
	} else {
		b.copyValues(src, from, to)
	}
	b.len += n
}

// AppendRows appends the given rows of src.
func (b *Builder) AppendRows(src *batch.Column, rows []int32) {
	n := len(rows)
	switch {
	case n == 0:
		return
	case src.Type.Layout() == typesys.NoValues:
		b.AppendNulls(n)
		return
	case src.Encoding == batch.Constant:
		b.appendConstant(src, n)
		return
	}
	if src.Validity != nil {
		b.coverValidity(n)
		b.gatherBits(b.validity, src.Validity, src.Len, rows)
	}
	if src.Encoding == batch.Dictionary {
		b.codes = b.scratchRows(b.codes, n)
		gather(AsBytes(b.codes), src.Data, 4, rows)
		src, rows = src.Entries, b.codes
	}
	b.gatherValues(src, rows)
	b.len += n
}

// AppendRowsOrNull is AppendRows, but a negative row gives NULL.
func (b *Builder) AppendRowsOrNull(src *batch.Column, rows []int32) {
	if stock.GreatestInt32(rows, -1) < 0 {
		b.AppendNulls(len(rows))
		return
	}
	if !hasFixedSize(src.Type) {
		b.appendRuns(src, rows)
		return
	}
	b.safe = b.scratchRows(b.safe, len(rows))
	stock.RaiseToZero(b.safe, rows)
	first := b.len
	b.AppendRows(src, b.safe)
	b.coverValidity(0)
	b.clearValidity(first, rows)
}

// clearValidity makes NULLs of the rows from first on that a negative row was given for.
func (b *Builder) clearValidity(first int, rows []int32) {
	for ; len(rows) > 0 && first%8 != 0; first, rows = first+1, rows[1:] {
		b.validity.Set(first, rows[0] >= 0 && b.validity.Get(first))
	}
	b.bits = Resize(b.bits, bitmapBytes(len(rows)))
	kernels.WithinInt32(b.bits, rows, 0, math.MaxInt32)
	valid := b.validity[first/8:]
	kernels.And(valid, valid, b.bits, len(rows))
}

func hasFixedSize(t typesys.Type) bool {
	layout := t.Layout()
	return layout == typesys.Fixed || layout == typesys.Bits || layout == typesys.Nanos ||
		layout == typesys.Record && !slices.ContainsFunc(t.Fields, func(f typesys.Field) bool { return !hasFixedSize(f.Type) })
}

// appendRuns is AppendRowsOrNull for values that may be too large to copy under a NULL.
func (b *Builder) appendRuns(src *batch.Column, rows []int32) {
	for len(rows) > 0 {
		n := 1
		for n < len(rows) && rows[n] < 0 == (rows[0] < 0) {
			n++
		}
		if rows[0] < 0 {
			b.AppendNulls(n)
		} else {
			b.AppendRows(src, rows[:n])
		}
		rows = rows[n:]
	}
}

func (b *Builder) appendConstant(src *batch.Column, n int) {
	switch {
	case src.IsNull(0):
		b.AppendNulls(n)
		return
	case b.layout == typesys.Bits:
		b.extendBits(n).Fill(b.len, n, kernels.Bitmap(src.Data).Get(0))
	case b.layout == typesys.Fixed:
		dst := b.extendData(n * b.width)
		for done := copy(dst, src.Data[:b.width]); done < len(dst); done *= 2 {
			copy(dst[done:], dst[:done])
		}
	case b.layout == typesys.Nanos:
		for i, child := range b.children {
			child.appendConstant(src.Children[i], n)
		}
	default:
		b.codes = b.scratchRows(b.codes, n)
		clear(b.codes)
		b.gatherValues(src, b.codes)
	}
	b.len += n
}

// copyValues appends values [from, to) of src's own buffers, without their validity.
func (b *Builder) copyValues(src *batch.Column, from, to int) {
	n := to - from
	switch b.layout {
	case typesys.Bits:
		b.extendBits(n).Copy(b.len, src.Data, from, n)
	case typesys.Fixed:
		copy(b.extendData(n*b.width), src.Data[from*b.width:to*b.width])
	case typesys.Variable, typesys.List:
		start, end := src.Offsets[from], src.Offsets[to]
		if !b.fits(int64(end-start), n) {
			return
		}
		shift := b.lastOffset() - start
		stock.RebaseOffsetsInt32(b.extendOffsets(n), src.Offsets[from+1:to+1], -shift)
		if b.layout == typesys.Variable {
			copy(b.extendData(int(end-start)), src.Data[start:end])
		}
		from, to = int(start), int(end)
	}
	for i, child := range b.children {
		child.AppendRange(src.Children[i], from, to)
	}
}

// gatherValues is copyValues for the given rows.
func (b *Builder) gatherValues(src *batch.Column, rows []int32) {
	switch b.layout {
	case typesys.Bits:
		b.gatherBits(b.extendBits(len(rows)), src.Data, 8*len(src.Data), rows)
	case typesys.Fixed:
		gather(b.extendData(len(rows)*b.width), src.Data, b.width, rows)
	case typesys.Variable:
		if size, ok := b.gatherOffsets(src.Offsets, rows); ok {
			b.data = b.withRoom(b.data, size+ShortString)
			touchStrings(src, rows)
			gatherStrings(b.extendData(size), src, rows)
		}
	case typesys.List:
		size, ok := b.gatherOffsets(src.Offsets, rows)
		if !ok {
			return
		}
		b.elements = slices.Grow(b.elements[:0], size)
		for _, row := range rows {
			for e := src.Offsets[row]; e < src.Offsets[row+1]; e++ {
				b.elements = append(b.elements, e)
			}
		}
		rows = b.elements
	}
	for i, child := range b.children {
		child.AppendRows(src.Children[i], rows)
	}
}

// gatherOffsets appends the offsets of the given rows, and returns their bytes or elements.
func (b *Builder) gatherOffsets(offsets, rows []int32) (size int, ok bool) {
	start := int64(b.lastOffset())
	end := start
	dst := b.extendOffsets(len(rows))
	for i, row := range rows {
		end += int64(offsets[row+1] - offsets[row])
		dst[i] = int32(end)
	}
	if end != int64(int32(end)) {
		b.offsets = b.offsets[:len(b.offsets)-len(rows)]
		return 0, b.fits(end-start, len(rows))
	}
	return int(end - start), true
}

// ShortString is the length up to which one fixed move beats a call of copy.
const ShortString = 16

// LineString is a longer fixed move, for strings of a few words, in whose copy each length class costs a misprediction.
const LineString = 48

// MoveString copies a value to the start of dst's capacity. It may read all the value's capacity, and overwrite all dst's.
func MoveString(dst, value []byte) {
	if len(value) > LineString || min(cap(dst), cap(value)) < LineString {
		copy(dst[:len(value)], value)
		return
	}
	to, from := (*[3][ShortString]byte)(unsafe.Pointer(unsafe.SliceData(dst))), (*[3][ShortString]byte)(unsafe.Pointer(unsafe.SliceData(value)))
	to[0] = from[0]
	to[1] = from[1]
	to[2] = from[2]
}

// touchStrings loads the first byte of each string of a column that is too large for the cache.
// Those misses overlap, which they do not in a loop that copies.
//
//go:noinline
func touchStrings(src *batch.Column, rows []int32) (sum byte) {
	const cachedBytes, mostRows = 64 << 10, 4096
	data, offsets := src.Data, src.Offsets
	if len(data) <= cachedBytes || len(rows) > mostRows {
		return 0
	}
	for _, row := range rows {
		sum += data[min(int(offsets[row]), len(data)-1)]
	}
	return sum
}

// gatherStrings packs the given rows into dst, which has ShortString bytes of spare capacity.
func gatherStrings(dst []byte, src *batch.Column, rows []int32) {
	data, offsets := slices.Clip(src.Data), src.Offsets
	at := 0
	if len(dst) > len(rows)*ShortString/2 {
		for _, row := range rows {
			value := data[offsets[row]:offsets[row+1]]
			MoveString(dst[at:], value)
			at += len(value)
		}
		return
	}
	dst = dst[:len(dst)+ShortString]
	for _, row := range rows {
		start, end := int(offsets[row]), int(offsets[row+1])
		if end-start <= ShortString && len(data)-start >= ShortString {
			*(*[ShortString]byte)(dst[at:]) = [ShortString]byte(data[start:])
		} else {
			copy(dst[at:], data[start:end])
		}
		at += end - start
	}
}

// gatherBits puts the given bits of src into dst, after the builder's rows.
func (b *Builder) gatherBits(dst, src kernels.Bitmap, srcLen int, rows []int32) {
	if b.len%8 == 0 {
		gatherBits(dst[b.len/8:], src, srcLen, rows)
		return
	}
	b.bits = Resize(b.bits, bitmapBytes(len(rows)))
	gatherBits(b.bits, src, srcLen, rows)
	dst.Copy(b.len, b.bits, 0, len(rows))
}
