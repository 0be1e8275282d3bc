package harness

import (
	"bytes"
	"testing"
	"unsafe"

	"github.com/lanewise/lanewise/runtime/batch"
)

// Limit is the name of the contestant that only moves a case's bytes.
const Limit = "limit"

// Size returns the bytes that some values take.
func Size[T any](values []T) int {
	var value T
	return len(values) * int(unsafe.Sizeof(value))
}

// ColumnBytes returns the bytes that some columns take.
func ColumnBytes(columns []*batch.Column) (n int) {
	for _, c := range columns {
		n += rowBytes(c, 0, c.Len)
	}
	return n
}

// rowBytes counts only the rows [from, to), since a batch may share the strings and elements of a whole table.
func rowBytes(c *batch.Column, from, to int) (n int) {
	if from == to {
		return 0
	}
	n = len(c.Validity) * (to - from) / c.Len
	if c.Offsets == nil || c.Encoding != batch.Flat {
		n += len(c.Data) * (to - from) / c.Len
	} else {
		n += Size(c.Offsets[from:to])
		if from, to = int(c.Offsets[from]), int(c.Offsets[to]); c.Children == nil {
			n += to - from
		}
	}
	for _, child := range c.Children {
		if c.Encoding == batch.Flat {
			n += rowBytes(child, from, to)
		}
	}
	return n
}

// Memory is bytes to read. They have been written, so that each page is its own.
type Memory []byte

// NewMemory returns so many bytes.
func NewMemory(size int) Memory { return bytes.Repeat([]byte{1}, size) }

// Reader returns a function that reads the next n bytes, and starts over at the end.
// So it finds them in the cache only if the whole memory fits there.
func (m Memory) Reader(n int) func() {
	next := 0
	return func() {
		if next+n > len(m) {
			next = 0
		}
		bytes.IndexByte(m[next:next+n], 0)
		next += n
	}
}

// Copier returns a function whose copy reads and writes so many bytes in all, half of them each way.
func Copier(moved int) func() {
	dst, src := NewMemory(moved/2), NewMemory(moved/2)
	return func() { copy(dst, src) }
}

// ReadLimit is a benchmark that reads n bytes from beyond the caches. It keeps no memory,
// which would make the garbage collector run less often in the benchmarks after it.
func ReadLimit(n int) func(*testing.B) {
	const beyondCaches = 256 << 20
	return func(b *testing.B) {
		read := NewMemory(n + beyondCaches).Reader(n)
		for b.Loop() {
			read()
		}
	}
}
