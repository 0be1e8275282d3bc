package orc

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/internal/lane"
	"github.com/lanewise/lanewise/internal/lane/stock"
	"github.com/lanewise/lanewise/kernels"
)

var (
	errVarint = errors.New("a varint is longer than 64 bits")
	errPatch  = errors.New("a patch lies outside its run of integers")
	errDelta  = errors.New("a run of deltas is too short")

	widenUnpacked  = stock.WidenUnpacked
	decodeZigzag32 = stock.DecodeZigzag32
	decodeZigzag64 = stock.DecodeZigzag64
)

// signedness says whether a stream's integers have their sign in the lowest bit.
type signedness uint64

const (
	unsigned signedness = iota
	signed
)

func (s signedness) value(stored uint64) int64 {
	return int64(stored>>(s&1)) ^ -int64(stored&uint64(s))
}

const varintEnds = 0x8080808080808080

// varint returns the number at src[at] and the place after it, which is not after at if it overflows.
func varint(src []byte, at int) (value uint64, next int) {
	word := binary.LittleEndian.Uint64(src[at:])
	ends := ^word & varintEnds
	if ends == 0 {
		value, size := binary.Uvarint(src[at:])
		return value, at + size
	}
	return joinSevens(word & (ends ^ (ends - 1))), at + 1 + bits.TrailingZeros64(ends)/8
}

// joinSevens puts the low seven bits of each byte side by side.
func joinSevens(word uint64) uint64 {
	word = word&0x007f007f007f007f | word>>1&0x3f803f803f803f80
	word = word&0x00003fff00003fff | word>>2&0x0fffc0000fffc000
	return word&0x000000000fffffff | word>>4&0x00fffffff0000000
}

// progression fills dst up to n, and maybe three further, with values a step apart.
func progression(dst []int64, n int, first, step int64) {
	for i := 0; i < n; i += 4 {
		four := (*[4]int64)(dst[i:])
		four[0], four[1], four[2], four[3] = first, first+step, first+2*step, first+3*step
		first += 4 * step
	}
}

// integersV1 decodes the first run-length encoding: progressions, and lists of varints.
type integersV1 struct{ sign signedness }

func (d *integersV1) Decode(dst []int64, want int, src []byte, at, end int) (count, next int, err error) {
	for count < want && at < end {
		header := int(int8(src[at]))
		if header >= 0 {
			first, next := varint(src, at+2)
			if next <= at+2 {
				return 0, 0, errVarint
			}
			progression(dst[count:], header+3, d.sign.value(first), int64(int8(src[at+1])))
			count, at = count+header+3, next
			continue
		}
		at++
		literals := dst[count : count-header]
		for i := range literals {
			stored, next := varint(src, at)
			if next <= at {
				return 0, 0, errVarint
			}
			literals[i], at = d.sign.value(stored), next
		}
		count -= header
	}
	return count, at, nil
}

// The forms of a run in the second encoding, from the top two bits of its header.
const (
	shortRepeat = iota
	direct
	patchedBase
	delta
)

// bitWidths are the widths that the five bits of a header stand for.
var bitWidths = [32]uint8{
	1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56, 64,
}

// integersV2 decodes the second run-length encoding.
type integersV2 struct {
	sign     signedness
	unpacked *[runValues]uint32
}

func (d *integersV2) Decode(dst []int64, want int, src []byte, at, end int) (count, next int, err error) {
	sign := d.sign
	for count < want && at < end {
		head := (*[16]byte)(src[at:])
		header, out := head[0], dst[count:]
		if header>>6 == shortRepeat {
			size := int(header>>3&7) + 1
			v := sign.value(binary.BigEndian.Uint64(head[1:]) >> ((64 - 8*size) & 63))
			ten := (*[10]int64)(out)
			ten[0], ten[1], ten[2], ten[3], ten[4], ten[5], ten[6], ten[7], ten[8], ten[9] = v, v, v, v, v, v, v, v, v, v
			count, at = count+int(header&7)+3, at+1+size
			continue
		}
		n, width := int(header&1)<<8+int(head[1])+1, int(bitWidths[header>>1&31])
		var size int
		switch header >> 6 {
		case direct:
			size = d.unpack(out, n, src[at+2:], width, sign)
		case patchedBase:
			size, err = d.patched(out, n, src[at+2:], width)
		case delta:
			size, err = d.deltas(out, n, src[at+2:], width)
		}
		if err != nil {
			return 0, 0, err
		}
		count, at = count+n, at+2+size
	}
	return count, at, nil
}

// shortRun is the most values for which a loop is faster than calling kernels.
const shortRun = 24

// unpack reads n values of a width, and maybe a vector more. It returns the bytes that the n take.
func (d *integersV2) unpack(dst []int64, n int, src []byte, width int, sign signedness) int {
	switch {
	case width == 64:
		for i := range dst[:n] {
			dst[i] = sign.value(binary.BigEndian.Uint64(src[8*i:]))
		}
	case n <= shortRun:
		for i := range dst[:n] {
			bit := uint(i * width)
			dst[i] = sign.value(binary.BigEndian.Uint64(src[bit/8:]) << (bit % 8) >> ((64 - width) & 63))
		}
	default:
		d.unpackVectors(dst[:(n+vectorValues-1)&^(vectorValues-1)], src, width, sign)
	}
	return bitmapBytes(n * width)
}

// unpackVectors can ignore the kernels' errors: the width is from a table, and src is padded.
func (d *integersV2) unpackVectors(dst []int64, src []byte, width int, sign signedness) {
	if width > 32 {
		_ = kernels.UnpackBitsMSB64(column.As[uint64](column.AsBytes(dst)), src, width)
		if sign == signed {
			decodeZigzag64.Call(len(dst), lane.Data(dst), lane.Data(dst))
		}
		return
	}
	narrow, widen := d.unpacked[:len(dst)], widenUnpacked
	_ = kernels.UnpackBitsMSB(narrow, src, width)
	if sign == signed {
		widen = decodeZigzag32
	}
	widen.Call(len(dst), lane.Data(dst), lane.Data(narrow))
}

// patched reads offsets from a base, whose few large ones have their high bits in a list after them.
func (d *integersV2) patched(dst []int64, n int, src []byte, width int) (size int, err error) {
	baseSize, patchWidth := int(src[0]>>5)+1, int(bitWidths[src[0]&31])
	gapWidth, patches := int(src[1]>>5)+1, int(src[1]&31)
	if gapWidth+patchWidth > 64 {
		return 0, errPatch
	}
	stored := binary.BigEndian.Uint64(src[2:]) // a sign, then a magnitude
	base := int64(stored &^ (1 << 63) >> (64 - 8*baseSize))
	if stored>>63 != 0 {
		base = -base
	}
	size = 2 + baseSize
	size += d.unpack(dst, n, src[size:], width, unsigned)

	entryWidth := gapWidth + patchWidth
	for code := min(entryWidth, 24) - 1; ; code++ {
		if int(bitWidths[code]) >= entryWidth {
			entryWidth = int(bitWidths[code])
			break
		}
	}
	row := uint64(0)
	for i := range patches {
		bit := i * entryWidth
		entry := binary.BigEndian.Uint64(src[size+bit/8:]) << (bit % 8) >> (64 - entryWidth)
		if row += entry >> patchWidth; row >= uint64(n) {
			return 0, errPatch
		}
		dst[row] |= int64(entry & (1<<patchWidth - 1) << width)
	}
	stock.AddBase(dst[:n], base)
	return size + bitmapBytes(patches*entryWidth), nil
}

// deltas reads a first value and a first step, then unless all steps are equal the others' magnitudes.
func (d *integersV2) deltas(dst []int64, n int, src []byte, width int) (size int, err error) {
	first, afterFirst := varint(src, 0)
	if afterFirst <= 0 {
		return 0, errVarint
	}
	second, size := varint(src, afterFirst)
	if size <= afterFirst {
		return 0, errVarint
	}
	value, step := d.sign.value(first), signed.value(second)
	if width == 1 { // here its code means no bits
		if n <= shortRun {
			progression(dst, n, value, step)
		} else {
			stock.ProgressionInt64(dst[:n], value, step)
		}
		return size, nil
	}
	if n < 2 {
		return 0, errDelta
	}
	size += d.unpack(dst[2:], n-2, src[size:], width, unsigned)
	dst[0], dst[1] = value, value+step
	stock.AddUpMagnitudes(dst[2:n], dst[1], step>>63)
	return size, nil
}
