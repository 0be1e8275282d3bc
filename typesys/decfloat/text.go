package decfloat

import (
	"encoding/binary"
	"strconv"

	"github.com/lanewise/lanewise/internal/scalar/wideint"
)

// maxText is room for any value's scientific string.
const maxText = 48

// A digitBuffer holds a coefficient's digits at its end, with zeros before them.
type digitBuffer [48]byte

// asciiZeros is eight ASCII zeros. Words of text have their first byte lowest.
const asciiZeros = '0' * ones

// ones has a one in each byte.
const ones = 0x0101010101010101

// fourDigits holds the text of each number below 10^4.
var fourDigits [1e4]uint32

func init() {
	for i := range uint32(len(fourDigits)) {
		fourDigits[i] = i/1000 | i/100%10<<8 | i/10%10<<16 | i%10<<24 | asciiZeros>>32
	}
}

// eightDigits is the text of x < 10^8.
func eightDigits(x uint64) uint64 {
	high := x * 109951163 >> 40 // x / 10^4
	return uint64(fourDigits[high]) | uint64(fourDigits[x-high*1e4])<<32
}

// putSixteenDigits writes x < 10^16.
func putSixteenDigits(dst *[16]byte, x uint64) {
	binary.LittleEndian.PutUint64(dst[:], eightDigits(x/1e8))
	binary.LittleEndian.PutUint64(dst[8:], eightDigits(x%1e8))
}

// fill writes x and returns its digits, at least one.
func (b *digitBuffer) fill(x wideint.Uint128) []byte {
	count := max(countDigits(x), 1)
	p := &powersOfTen[16]
	for end := len(b); ; end -= 16 {
		if x.Hi == 0 && x.Lo < 1e16 {
			putSixteenDigits((*[16]byte)(b[end-16:]), x.Lo)
			return b[len(b)-count:]
		}
		q := x.MulWide(p.magic).Hi.Shr(p.magicShift)
		putSixteenDigits((*[16]byte)(b[end-16:]), x.Lo-q.Lo*1e16)
		x = q
	}
}

// appendText appends IEEE's scientific string.
func (n number) appendText(dst []byte) []byte {
	places := uint64(-n.exp)
	if !n.isFinite() || n.coef.Hi != 0 || n.coef.Lo >= 1e16 || !isAmount(n.coef.Lo, places) {
		return n.appendNotation(dst, 1)
	}
	if hasRoomForAmount(dst) {
		return dst[:putAmount(dst, n.head, n.coef.Lo, places)]
	}
	var text [maxAmountText]byte
	return append(dst, text[:putAmount(text[:0], n.head, n.coef.Lo, places)]...)
}

// appendNotation appends n so that a written exponent is a multiple of step, which is 1 or 3.
func (n number) appendNotation(dst []byte, step int) []byte {
	if n.sign() != 0 {
		dst = append(dst, '-')
	}
	if !n.isFinite() {
		return n.appendSpecial(dst)
	}
	var buffer digitBuffer
	digits := buffer.fill(n.coef)
	adjusted := n.exp + len(digits) - 1
	if n.exp <= 0 && adjusted >= -6 {
		return appendFixed(dst, digits, n.exp)
	}
	shown := adjusted
	if step == 3 {
		if shown -= (adjusted%3 + 3) % 3; n.coef.IsZero() && shown != adjusted {
			shown += 3 // a zero cannot be padded on the right
		}
	}
	dst = appendFixed(dst, digits, n.exp-shown)
	if shown == 0 {
		return dst
	}
	return appendExponent(dst, 'E', shown, 1)
}

func (n number) appendSpecial(dst []byte) []byte {
	if n.isInf() {
		return append(dst, "Infinity"...)
	}
	if n.isSignaling() {
		dst = append(dst, 's')
	}
	dst = append(dst, "NaN"...)
	if n.coef.IsZero() {
		return dst
	}
	var buffer digitBuffer
	return append(dst, buffer.fill(n.coef)...)
}

// appendFixed appends digits * 10^exp with no exponent.
func appendFixed(dst, digits []byte, exp int) []byte {
	whole := len(digits) + exp
	switch {
	case exp >= 0:
		return appendZeros(append(dst, digits...), exp)
	case whole > 0:
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	}
	return append(appendZeros(append(dst, "0."...), -whole), digits...)
}

func appendZeros(dst []byte, count int) []byte {
	for range count {
		dst = append(dst, '0')
	}
	return dst
}

func appendExponent(dst []byte, letter byte, exp, minDigits int) []byte {
	sign := byte('+')
	if exp < 0 {
		sign, exp = '-', -exp
	}
	dst = appendZeros(append(dst, letter, sign), minDigits-digits64(uint64(exp|1)))
	return strconv.AppendInt(dst, int64(exp), 10)
}

func (n number) String() string {
	var text [maxText]byte
	return string(n.appendText(text[:0]))
}
