package keys

import (
	"encoding/binary"
	"math/bits"

	"github.com/lanewise/lanewise/internal/lane/stock"
	"github.com/lanewise/lanewise/internal/scalar/strfunc"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/templates"
)

const oddBits = 0x9e3779b97f4a7c15

// Fingerprint gives a word for a string. If it is not negative, it holds the string's length
// and bytes, and no other string has it. Otherwise it is a hash.
func Fingerprint(seed uint64, s []byte) int64 {
	switch {
	case len(s) <= templates.HeadBytes:
		return strfunc.Head(s)
	case len(s) <= templates.FingerprintBytes:
		return templates.FingerprintAt(s, 0, int32(len(s)), seed)
	}
	return hashLong(seed, s)
}

// Fingerprints gives the Fingerprint of each of the first rows of a flat column.
func Fingerprints(dst []int64, seed uint64, c *batch.Column) {
	const rowsAtOnce = 512
	for from := 0; from < len(dst); from += rowsAtOnce {
		to := min(from+rowsAtOnce, len(dst))
		var room [rowsAtOnce]int32
		fingerprintSome(dst[from:to], seed, c.Data, c.Offsets[from:to+1], room[:])
	}
}

// fingerprintSome leaves to kernels all but the long strings, which it lists in room.
func fingerprintSome(dst []int64, seed uint64, data []byte, offsets, room []int32) {
	shortest, longest := stock.LengthRange(offsets)
	if longest <= templates.HeadBytes {
		strfunc.Heads(dst, data, offsets)
		return
	}
	if shortest <= templates.FingerprintBytes {
		loadable := strfunc.WithRoom(data, offsets[:len(dst)])
		stock.Fingerprints(dst[:loadable], data, offsets, seed)
		strfunc.Heads(dst[loadable:], data, offsets[loadable:])
	}
	for _, row := range room[:stock.ListLonger(room, offsets, templates.FingerprintBytes)] {
		dst[row] = hashLong(seed, data[offsets[row]:offsets[row+1]])
	}
}

// hashLong takes 32 bytes at a time, in two independent chains. The last 32 may overlap those before.
func hashLong(seed uint64, s []byte) int64 {
	const block = 32
	secret := seed * oddBits
	a, b := seed, bits.RotateLeft64(seed, 32)
	last := len(s) - block
	for at := 0; at < len(s); at += block {
		bytes := (*[block]byte)(s[min(at, last):])
		a = mix(binary.LittleEndian.Uint64(bytes[0:])^secret, binary.LittleEndian.Uint64(bytes[8:])^a)
		b = mix(binary.LittleEndian.Uint64(bytes[16:])^secret, binary.LittleEndian.Uint64(bytes[24:])^b)
	}
	return int64(mix(a^b, secret^uint64(len(s))) | 1<<63)
}

// mix folds the halves of a product together.
func mix(x, y uint64) uint64 {
	high, low := bits.Mul64(x, y)
	return high ^ low
}
