// Package jsondoc parses JSON into a flat list of values, follows Spark's paths through it, and writes it as Spark does.
//
// The parser is jsontext. Logs repeat a few layouts, so a Parser also remembers the text that jsontext has accepted
// between one scalar and the next. A document that is made only of such text and of scalars needs no second verdict.
package jsondoc

import (
	"bytes"
	"iter"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	"github.com/lanewise/lanewise/internal/scalar/format"
)

// Kind is the sort of a value.
type Kind uint8

// The kinds.
const (
	Null Kind = iota
	Boolean
	Integer
	Real      // a number with a point or an exponent
	NonFinite // NaN or an infinity, without quotes
	String
	Array
	Object
)

// value is where a value lies in a document's text.
type value struct {
	from, to int32
	end      int32 // the number of the value that follows it and its parts
	key
	kind    Kind
	escaped bool
}

// key is where a member's name lies, without its quotes.
type key struct {
	keyBack, keyLen int32 // it starts so far before the value
	keyID           KeyID
}

// KeyID is a number that a Parser has given to a key that it often meets, and to no other.
type KeyID uint32

// NoKeyID is that of any other key.
const NoKeyID KeyID = 0

// Document is a parsed text. Its values are numbered in the order in which they start, from Root.
type Document struct {
	text           []byte
	values         []value
	open           int32  // while parsing, the innermost array or object that has not ended
	name, unquoted []byte // the last key and the last string that had escapes
}

// Root is the number of the value that is the whole document.
const Root = 0

// ValueBytes is the memory that a document takes for each value, beside its text.
const ValueBytes = int(unsafe.Sizeof(value{}))

// Len returns the number of values.
func (d *Document) Len() int { return len(d.values) }

// Kind returns the sort of a value.
func (d *Document) Kind(v int) Kind { return d.values[v].kind }

// Offset returns where a value starts in the text.
func (d *Document) Offset(v int) int { return int(d.values[v].from) }

// Raw returns a value as it was written.
func (d *Document) Raw(v int) []byte { return d.text[d.values[v].from:d.values[v].to] }

// Parts yields the elements of an array, or the members of an object.
func (d *Document) Parts(v int) iter.Seq[int] {
	return func(yield func(int) bool) {
		values := d.values[:d.values[v].end]
		for part := v + 1; part < len(values) && yield(part); {
			part = int(values[part].end)
		}
	}
}

// Key returns the name of an object's member. It is valid until the next call.
func (d *Document) Key(member int) []byte {
	v := &d.values[member]
	name := d.text[v.from-v.keyBack:][:v.keyLen]
	if d.hasEscapedKey(v) {
		return unescape(&d.name, name)
	}
	return name
}

func (d *Document) hasEscapedKey(v *value) bool {
	return v.keyID == NoKeyID && bytes.IndexByte(d.text[v.from-v.keyBack:][:v.keyLen], '\\') >= 0
}

// KeyID returns that of a member's key, which is quicker to compare.
func (d *Document) KeyID(member int) KeyID { return d.values[member].keyID }

// LastingKey is Key, but lasts as long as the text does.
func (d *Document) LastingKey(member int) string {
	if d.hasEscapedKey(&d.values[member]) {
		return string(d.Key(member))
	}
	return format.View(d.Key(member))
}

// HasKey reports whether an object's member has some name.
func (d *Document) HasKey(member int, name string) bool {
	v := &d.values[member]
	if v.keyID == NoKeyID {
		return string(d.Key(member)) == name
	}
	return string(d.text[v.from-v.keyBack:][:v.keyLen]) == name
}

// mayHaveKey is a quick test by length. Only a key without an ID can have escapes.
func (k *key) mayHaveKey(name string) bool { return int(k.keyLen) == len(name) || k.keyID == NoKeyID }

// Text returns the characters of a string, or any other value as it was written. It is valid until the next call.
func (d *Document) Text(v int) []byte {
	at := &d.values[v]
	switch {
	case at.kind != String:
		return d.text[at.from:at.to]
	case at.escaped:
		return unescape(&d.unquoted, d.text[at.from+1:at.to-1])
	}
	return d.text[at.from+1 : at.to-1]
}

// unescape decodes valid escapes into a buffer. jsontext's own would refuse what a Dialect allows.
func unescape(buffer *[]byte, text []byte) []byte {
	dst := (*buffer)[:0]
	for {
		plain, rest, found := bytes.Cut(text, []byte{'\\'})
		dst = append(dst, plain...)
		if !found {
			*buffer = dst
			return dst
		}
		var r rune
		r, text = cutEscape(rest)
		dst = utf8.AppendRune(dst, r) // half of a surrogate pair becomes U+FFFD
	}
}

// cutEscape decodes what follows a backslash.
func cutEscape(text []byte) (r rune, rest []byte) {
	if i := bytes.IndexByte([]byte(controlLetters), text[0]); i >= 0 {
		return rune(namedControls[i]), text[1:]
	}
	if text[0] != 'u' {
		return rune(text[0]), text[1:]
	}
	r, rest = codeUnit(text[1:]), text[5:]
	if utf16.IsSurrogate(r) && bytes.HasPrefix(rest, []byte(`\u`)) {
		if pair := utf16.DecodeRune(r, codeUnit(rest[2:])); pair != utf8.RuneError {
			return pair, rest[6:]
		}
	}
	return r, rest
}

// The control characters that have short escapes, and the letters of those.
const (
	namedControls  = "\b\f\n\r\t"
	controlLetters = "bfnrt"
)

func codeUnit(hex []byte) rune {
	unit, _ := strconv.ParseUint(format.View(hex[:4]), 16, 16) // the parser has checked the digits
	return rune(unit)
}
