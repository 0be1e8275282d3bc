package decfloat

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/lanewise/lanewise/internal/scalar/wideint"
)

// The most decimal places that putAmount takes, and the most bytes that it writes.
const (
	amountPlaces  = 15
	maxAmountText = 18
)

// A pointLayout puts a point into 16 digits by moving those before it one byte to the left.
type pointLayout struct {
	moved, kept, point wideint.Uint128
	one                uint64 // the coefficient of 1, whose text is the shortest
	least              uint64 // a smaller coefficient is written with an exponent
}

// pointLayouts is indexed by the number of decimal places.
var pointLayouts = func() (table [amountPlaces + 1]pointLayout) {
	all := wideint.Uint128{}.Sub(wideint.Uint128{Lo: 1})
	table[0] = pointLayout{kept: all, one: 1}
	for places := 1; places < len(table); places++ {
		at := uint(8 * (15 - places))
		table[places] = pointLayout{
			moved: wideint.Uint128{Lo: 1}.Shl(at).Add(all),
			kept:  all.Shl(at + 8),
			point: wideint.Uint128{Lo: '.'}.Shl(at),
			one:   pow10[places],
		}
		if places > 6 {
			table[places].least = pow10[places-6]
		}
	}
	return table
}()

// countShift is where a number plus the digitCarries of its bit length has the count of its digits.
const countShift = 56

var digitCarries = func() (table [65]uint64) {
	for length := 1; length < countShift; length++ {
		digits := digits64(1 << (length - 1))
		table[length] = uint64(digits+1)<<countShift - min(pow10[digits], 1<<countShift)
	}
	return table
}()

// isAmount reports whether coef < 10^16 over 10^places is written with no exponent, and suits putAmount.
func isAmount(coef, places uint64) bool {
	return places <= amountPlaces && coef >= pointLayouts[places].least
}

func hasRoomForAmount(dst []byte) bool { return cap(dst)-len(dst) >= maxAmountText }

// putAmount writes an amount after dst, which has room for one, and returns where it ends. The sign is the
// top bit of top. It builds the text in registers, stores no byte beyond it, and calls nothing, so it needs no stack check.
func putAmount(dst []byte, top, coef, places uint64) int {
	layout := &pointLayouts[places&amountPlaces]
	widest := max(coef, layout.one)
	length := (widest+digitCarries[bits.Len64(widest|1)])>>countShift + (places+amountPlaces)>>4 // one for a point
	start, end := len(dst), len(dst)+int(length+top>>63)
	// The stores below lie within dst[start:end], and checks of that would take a fifth of the time.
	// Where they overlap, the later one is right.
	base := unsafe.Pointer(unsafe.SliceData(dst))
	at := func(fromEnd uint64) unsafe.Pointer { return unsafe.Add(base, end-int(fromEnd)) }
	*(*byte)(unsafe.Add(base, start)) = '-'
	if length <= 8 {
		last := eightDigits(coef)
		last = last>>8&layout.moved.Hi | last&layout.kept.Hi | layout.point.Hi
		text := last >> (-length * 8 & 63)
		if length >= 4 {
			binary.LittleEndian.PutUint32((*[4]byte)(at(length))[:], uint32(text))
			binary.LittleEndian.PutUint32((*[4]byte)(at(4))[:], uint32(last>>32))
			return end
		}
		*(*byte)(at(min(length, 2))) = byte(last >> 48)
		*(*byte)(at(length)) = byte(text)
		*(*byte)(at(1)) = byte(last >> 56)
		return end
	}
	high := coef / 1e8
	first, last := eightDigits(high), eightDigits(coef-high*1e8)
	if length > 16 { // the point pushes the first digit out of the two words
		*(*byte)(at(length)) = byte(first)
		length = 16
	}
	first = (first>>8|last<<56)&layout.moved.Lo | first&layout.kept.Lo | layout.point.Lo
	last = last>>8&layout.moved.Hi | last&layout.kept.Hi | layout.point.Hi
	binary.LittleEndian.PutUint64((*[8]byte)(at(length))[:], first>>(-length*8&63))
	binary.LittleEndian.PutUint64((*[8]byte)(at(8))[:], last)
	return end
}
