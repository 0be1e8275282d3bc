package templates

import "math"

// A sort makes one word of each row: pieces of its keys above its ID.

// CountsUp reports whether each ID follows the one before.
//
//lanewise:kernel
func CountsUp(ids []uint32) bool {
	for i := 1; i < len(ids); i++ {
		if ids[i] != ids[i-1]+1 {
			return false
		}
	}
	return true
}

// IDsOfWords takes the IDs out of words.
//
//lanewise:kernel
func IDsOfWords(ids []uint32, words []uint64, mask uint32) {
	ids = ids[:len(words)]
	for i, word := range words {
		ids[i] = uint32(word) & mask
	}
}

// FloatOrdinal is the magnitude's bits with the value's sign: the zeros meet, and so do all NaNs.
func FloatOrdinal(x float64) int64 {
	const infinity = 0x7ff << 52
	pattern := int64(math.Float64bits(x))
	magnitude, sign := pattern&math.MaxInt64, pattern>>63
	if magnitude > infinity {
		return infinity + 1<<32 // leaves the low bits of a widened FLOAT's ordinals clear
	}
	return (magnitude ^ sign) - sign
}

// OrderFloats replaces the bits of floats by unsigned integers in their order.
//
//lanewise:kernel
func OrderFloats(values []uint64) {
	for i, pattern := range values {
		values[i] = uint64(FloatOrdinal(math.Float64frombits(pattern))) ^ 1<<63
	}
}

// Spread returns the least and the greatest of some values, and the bits in which they differ from one more.
//
//lanewise:kernel
func Spread(values []uint64, other uint64) (least, greatest, differing uint64) {
	least, greatest = other, other
	for _, value := range values {
		least = min(least, value)
		greatest = max(greatest, value)
		differing |= value ^ other
	}
	return least, greatest, differing
}

// Piece says which bits of a value go where in a word.
type Piece struct {
	Flip, Base uint64 // the value is first XORed with one, and the other is then taken off
	Low, Mask  uint64 // its bits from Low on
	At         uint64 // in the word
}

// AddPieces puts a piece of each value in its word.
//
//lanewise:kernel
func AddPieces(words, values []uint64, p Piece) {
	words = words[:len(values)]
	for i, value := range values {
		words[i] |= (((value ^ p.Flip) - p.Base) >> (p.Low & 63) & p.Mask) << (p.At & 63)
	}
}

// TakePieces undoes AddPieces for signed integers that lost no bits.
//
//lanewise:kernel
func TakePieces[T int32 | int64](values []T, words []uint64, p Piece) {
	values = values[:len(words)]
	for i, word := range words {
		values[i] = T(((word>>(p.At&63)&p.Mask)<<(p.Low&63) + p.Base) ^ p.Flip ^ 1<<63)
	}
}

// FollowTies takes the next key of some rows, of which tied has 1 for those that equal the row before so far.
// It clears those that no longer do, and reports whether one of them falls, and whether any is left.
//
//lanewise:kernel
func FollowTies(tied []uint8, values []uint64) (falls, ties bool) {
	tied = tied[:len(values)]
	for row := 1; row < len(values); row++ {
		wasTied := tied[row] != 0
		var still uint8
		if wasTied && values[row] == values[row-1] {
			still, ties = 1, true
		}
		falls = falls || wasTied && values[row] < values[row-1]
		tied[row] = still
	}
	return falls, ties
}
