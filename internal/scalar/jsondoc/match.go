package jsondoc

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	wordBytes = 8
	headBytes = 2 * wordBytes
)

// wordAt returns some bytes of a text that has at least wordBytes. Those past its end are zero, which is valid nowhere in JSON.
func wordAt(text []byte, at int) uint64 {
	if last := len(text) - wordBytes; at > last {
		return binary.LittleEndian.Uint64(text[last:]) >> uint(8*(at-last))
	}
	return binary.LittleEndian.Uint64(text[at : at+wordBytes])
}

const ones, highs = 0x0101010101010101, 0x8080808080808080

// specials marks the first quote, backslash or control character of a word, and perhaps bytes after it.
func specials(word uint64) uint64 {
	// Flipping bit 1 puts the quote just above the control characters.
	return (((word ^ 2*ones) - 0x21*ones) | ((word ^ '\\'*ones) - ones)) &^ word & highs
}

// bytesBefore counts those before the first that is marked.
func bytesBefore(marks uint64) int { return bits.TrailingZeros64(marks) >> 3 }

// digitBytes counts the digits that a word starts with.
func digitBytes(word uint64) int {
	word ^= '0' * ones
	return bytesBefore(((word + (0x80-10)*ones) | word) & highs)
}

// continuesGap has the bytes that show a gap to be only the start of a longer one.
var continuesGap = [256]bool{' ': true, '\t': true, '\r': true, '\n': true, '[': true, ']': true, '{': true}

// match lists the values of a text, and reports whether it has known gaps with valid scalars between them.
//
// Nearly all of a log's time is spent here. Common strings and numbers are measured in line, as a call would take as long as they do.
func (l *layouts) match(d *Document) bool {
	text := d.text
	if len(text) < wordBytes {
		l.short = [wordBytes]byte{}
		copy(l.short[:], text)
		text = l.short[:]
	}
	d.values, d.open = d.values[:0], noValue
	for g, at := l.start, 0; g != nil; {
		if wordAt(text, at)&g.mask[0] != g.head[0] || wordAt(text, at+wordBytes)&g.mask[1] != g.head[1] {
			g = g.other
			continue
		}
		from := at + len(g.text)
		word := wordAt(text, from)
		if g.next != nil && continuesGap[byte(word)] || len(g.text) > headBytes && !g.starts(text[at:]) {
			g = g.other
			continue
		}
		if (len(g.brackets) > 0 || len(d.values) == cap(d.values)) && !d.addBrackets(g, int32(at)) {
			return false
		}
		if g.next == nil {
			return true
		}
		d.values = d.values[:len(d.values)+1]
		v := &d.values[len(d.values)-1]
		v.from, v.end = int32(from), int32(len(d.values))
		v.key = g.scalar.key
		v.kind, v.escaped = String, false

		var common bool
		if byte(word) == '"' {
			// Even steps let a word load before the last has been tested. The first has the opening quote, which is hidden.
			marks := specials(word | 0xff)
			for at = from; marks == 0; marks = specials(wordAt(text, at)) {
				at += wordBytes
			}
			at += bytesBefore(marks)
			common = at < len(text) && text[at] == '"'
			at++
		} else {
			whole := digitBytes(word)
			v.kind, at = Integer, from+whole
			common = whole == 1 || 1 < whole && whole < wordBytes && byte(word) != '0'
			if at < len(text) && text[at] == '.' {
				scale := digitBytes(wordAt(text, at+1))
				v.kind, at = Real, at+1+scale
				common = common && 0 < scale && scale < wordBytes
			}
			common = common && at < len(text) && text[at]|0x20 != 'e'
		}
		if !common {
			var size int
			if size, v.kind, v.escaped = scanScalar(text[from:]); size == 0 {
				return false
			}
			at = from + size
		}
		v.to = int32(at)
		g = g.next
	}
	return false
}

func (g *gap) starts(text []byte) bool {
	return len(text) >= len(g.text) && string(text[:len(g.text)]) == g.text
}

// addBrackets opens and closes the arrays and objects of a gap at an offset, and makes room for a scalar.
// It reports false if the values may be too many.
func (d *Document) addBrackets(g *gap, at int32) bool {
	if cap(d.values)-len(d.values) <= len(g.brackets) {
		d.values = slices.Grow(d.values, len(g.brackets)+1)
	}
	for i := range g.brackets {
		bracket := &g.brackets[i]
		if bracket.kind < Array {
			d.closeValue(at + bracket.to)
			continue
		}
		last := len(d.values)
		d.values = d.values[:last+1]
		v := &d.values[last]
		v.from, v.end = at+bracket.from, d.open
		v.key = bracket.key
		v.kind, v.escaped = bracket.kind, false
		d.open = int32(last)
	}
	return len(d.values) <= MaxValues
}
