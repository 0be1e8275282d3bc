package snappy

import (
	"encoding/binary"
	"math"
	"unsafe"
)

// The kinds of element, in the low two bits of its first byte, the tag.
const (
	literal = iota
	copy1   // by the bytes of offset that follow
	copy2
	copy4
)

// tagTable describes elements by their tags. Where a field does not apply it is 0.
type tagTable struct {
	pairedLength, pairedSize [256]uint8 // of a literal that shares a stride, without and with its tag

	// These are for copies with one or two bytes of offset.
	length                 [256]uint8
	offsetMask, highOffset [256]uint32
	// leastOffset is the nearest source from which one move does a copy. Other tags have none.
	leastOffset [256]uint32
}

var tags = func() (t tagTable) {
	for tag := range 256 {
		high := uint8(tag >> 2)
		switch tag & 3 {
		case literal:
			if high < longestPaired {
				t.pairedLength[tag], t.pairedSize[tag] = high+1, high+2
			}
		case copy1:
			t.length[tag], t.offsetMask[tag], t.highOffset[tag] = 4+high&7, 0xff, uint32(high>>3)<<8
		case copy2:
			t.length[tag], t.offsetMask[tag] = 1+high, 0xffff
		}
		t.leastOffset[tag] = math.MaxInt32
		if length := t.length[tag]; 0 < length && length <= move {
			t.leastOffset[tag] = uint32(length)
		}
	}
	return t
}()

func at[T any](base unsafe.Pointer, offset int) *T { return (*T)(unsafe.Add(base, offset)) }

func load32(base unsafe.Pointer, offset int) uint32 {
	return binary.LittleEndian.Uint32(at[[4]byte](base, offset)[:])
}

// shortElements decodes until it reaches lastTo or endFrom, or an element that is long, rare or
// damaged. It returns the positions that it reached. The table is an argument to keep it in a register.
func shortElements(out, in unsafe.Pointer, strides *[window]uint8, t *tagTable, to, from, lastTo, endFrom int) (int, int) {
	for to <= lastTo && from < endFrom {
		// If there is no literal, this one is empty.
		first := *at[uint8](in, from)
		*at[[move]byte](out, to) = *at[[move]byte](in, from+1)
		to += int(t.pairedLength[first])
		element := from + int(t.pairedSize[first])
		from += int(*at[uint8](unsafe.Pointer(strides), from))

		tag := *at[uint8](in, element)
		offset := int(load32(in, element+1)&t.offsetMask[tag] | t.highOffset[tag])
		length := int(t.length[tag])
		switch {
		case offset > to:
			return to, element
		case offset >= int(t.leastOffset[tag]):
			*at[[move]byte](out, to) = *at[[move]byte](out, to-offset)
		case offset >= move:
			for i := 0; i < longestCopy; i += move {
				*at[[move]byte](out, to+i) = *at[[move]byte](out, to+i-offset)
			}
		case offset == 8 || offset == 4: // a run of one number
			word := uint64(load32(out, to-offset)) | uint64(load32(out, to-4))<<32
			for i := 0; i < longestCopy; i += move {
				binary.LittleEndian.PutUint64(at[[8]byte](out, to+i)[:], word)
				binary.LittleEndian.PutUint64(at[[8]byte](out, to+i+8)[:], word)
			}
		case tag&3 == literal && tag < move<<2:
			*at[[move]byte](out, to) = *at[[move]byte](in, element+1)
			length = int(tag>>2) + 1
			from = element + 1 + length
		default:
			return to, element
		}
		to += length
	}
	return to, from
}

// anyElement decodes one element to a position in dst. If it is damaged, read is 0.
func anyElement(dst, src []byte, to int) (written, read int) {
	tag := src[0]
	kind, length := tag&3, uint64(tag>>2)+1
	following := [4]int{literal: max(int(length)-60, 0), copy1: 1, copy2: 2, copy4: 4}[kind]
	if following >= len(src) {
		return 0, 0
	}
	var number uint64
	for i, b := range src[1 : 1+following] {
		number |= uint64(b) << (8 * i)
	}
	read = 1 + following
	switch {
	case kind == literal && following > 0:
		length = number + 1
	case kind == copy1:
		length, number = uint64(tags.length[tag]), number|uint64(tags.highOffset[tag])
	}
	switch {
	case length > uint64(len(dst)-to):
		return 0, 0
	case kind == literal && length <= uint64(len(src)-read):
		return copy(dst[to:], src[read:][:length]), read + int(length)
	case kind == literal || number == 0 || number > uint64(to):
		return 0, 0
	}
	// A copy that overlaps its source repeats it, and each pass doubles what there is to repeat.
	for start, end := to-int(number), to+int(length); to < end; {
		to += copy(dst[to:end], dst[start:to])
	}
	return int(length), read
}
