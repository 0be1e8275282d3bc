package kernels

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math/bits"
)

// Bitmap holds a bit for each row, least significant bit first, as Arrow does.
// A bitmap does not know its number of rows; bits past them are ignored.
// Its methods panic if they are asked for bits that it does not have.
type Bitmap []byte

// NewBitmap returns a bitmap of n clear bits.
func NewBitmap(n int) Bitmap { return make(Bitmap, (n+7)/8) }

// Get returns bit i.
func (b Bitmap) Get(i int) bool { return b[i>>3]>>(i&7)&1 != 0 }

// Set makes bit i equal to v.
func (b Bitmap) Set(i int, v bool) {
	var bit byte
	if v {
		bit = 1
	}
	b[i>>3] = b[i>>3]&^(1<<(i&7)) | bit<<(i&7)
}

// mustHold stops a method from slicing on into b's spare capacity, which may be another's memory.
func (b Bitmap) mustHold(at, n int) {
	if n > 0 && (at+n-1)>>3 >= len(b) {
		panic("Bitmap: the bits asked for go past its end")
	}
}

// word returns up to 64 bits from bit i, a multiple of 8, leaving out those from n on.
func (b Bitmap) word(i, n int) uint64 {
	if n-i >= 64 {
		return binary.LittleEndian.Uint64(b[i>>3:])
	}
	var last [8]byte
	copy(last[:], b[i>>3:(n+7)/8])
	return binary.LittleEndian.Uint64(last[:]) & (1<<(n-i) - 1)
}

// Count returns how many of the first n bits are set.
func (b Bitmap) Count(n int) int {
	b.mustHold(0, n)
	count := 0
	for ; n >= 256; b, n = b[32:], n-256 {
		w0, w1, w2, w3 := b.fourWords()
		count += bits.OnesCount64(w0) + bits.OnesCount64(w1) + bits.OnesCount64(w2) + bits.OnesCount64(w3)
	}
	for i := 0; i < n; i += 64 {
		count += bits.OnesCount64(b.word(i, n))
	}
	return count
}

// First returns the position of the first set bit among the first n, or -1.
func (b Bitmap) First(n int) int {
	b.mustHold(0, n)
	skipped := 0
	for ; n-skipped >= 256; skipped += 256 {
		if w0, w1, w2, w3 := b[skipped/8:].fourWords(); w0|w1|w2|w3 != 0 {
			break
		}
	}
	for i := range b[skipped/8:].Ones(n - skipped) {
		return skipped + i
	}
	return -1
}

func (b Bitmap) fourWords() (w0, w1, w2, w3 uint64) {
	_ = b[31]
	return binary.LittleEndian.Uint64(b), binary.LittleEndian.Uint64(b[8:]), binary.LittleEndian.Uint64(b[16:]), binary.LittleEndian.Uint64(b[24:])
}

// Ones yields the positions of the set bits among the first n, in order.
func (b Bitmap) Ones(n int) iter.Seq[int] {
	b.mustHold(0, n)
	return func(yield func(int) bool) {
		for i := 0; i < n; i += 64 {
			for w := b.word(i, n); w != 0; w &= w - 1 {
				if !yield(i + bits.TrailingZeros64(w)) {
					return
				}
			}
		}
	}
}

var allOnes = bytes.Repeat([]byte{0xff}, 512)

// Fill makes the n bits from position at equal to v.
func (b Bitmap) Fill(at, n int, v bool) {
	b.mustHold(at, n)
	for ; n > 0 && at&7 != 0; at, n = at+1, n-1 {
		b.Set(at, v)
	}
	if whole := b[at>>3:][:n>>3]; !v {
		clear(whole)
	} else if len(whole) > 0 {
		for done := copy(whole, allOnes); done < len(whole); done *= 2 {
			copy(whole[done:], whole[:done])
		}
	}
	for i := at + n&^7; i < at+n; i++ {
		b.Set(i, v)
	}
}

// Copy copies the n bits of src from position from to position at. The two must not overlap.
func (b Bitmap) Copy(at int, src Bitmap, from, n int) {
	b.mustHold(at, n)
	src.mustHold(from, n)
	for ; n > 0 && at&7 != 0; at, from, n = at+1, from+1, n-1 {
		b.Set(at, src.Get(from))
	}
	d, s, shift := b[at>>3:][:n>>3], src[from>>3:], from&7
	if shift == 0 {
		copy(d, s[:len(d)])
	} else {
		for ; len(d) >= 8; d, s = d[8:], s[8:] {
			binary.LittleEndian.PutUint64(d, binary.LittleEndian.Uint64(s)>>shift|uint64(s[8])<<(64-shift))
		}
		for i := range d {
			d[i] = s[i]>>shift | s[i+1]<<(8-shift)
		}
	}
	for i := n &^ 7; i < n; i++ {
		b.Set(at+i, src.Get(from+i))
	}
}
