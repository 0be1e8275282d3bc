package templates

import (
	"math"

	"github.com/lanewise/lanewise/typesys"
)

// A key is held as words, which are equal where the keys are equal in SQL and,
// compared as signed integers from the first, in the same order.

// WordOf gives the word of a narrow integer.
//
//lanewise:kernel
func WordOf[T int8 | int16 | int32](x T) (word int64) { return int64(x) }

// WordOfBool gives 0 or 1.
//
//lanewise:kernel
func WordOfBool(x bool) (word int64) {
	if x {
		return 1
	}
	return 0
}

// WordOfFloat64 gives the rank of x, or that of 0 for -0.
//
//lanewise:kernel
func WordOfFloat64(x float64) (word int64) {
	if x == 0 {
		return 0
	}
	return RankFloat64(x)
}

// WordOfFloat32 is WordOfFloat64 for a float32.
//
//lanewise:kernel
func WordOfFloat32(x float32) (word int64) {
	if x == 0 {
		return 0
	}
	return int64(RankFloat32(x))
}

// WordsOfInt128 gives the words for which x is high<<64 + low. As both are signed, values
// near zero have words near zero. No DECIMAL is large enough for high to wrap.
//
//lanewise:kernel
func WordsOfInt128(x typesys.Int128) (high, low int64) {
	return x.Hi - int64(x.Lo)>>63, int64(x.Lo)
}

// HashWord mixes a word into a hash, whose high bits are the best.
//
//lanewise:kernel
func HashWord(hash uint64, word int64) (next uint64) {
	const goldenRatio = 0x9e3779b97f4a7c15
	next = hash ^ uint64(word)
	next = (next ^ next>>32) * goldenRatio
	return (next ^ next>>29) * goldenRatio
}

// HashFirstWord begins a hash.
//
//lanewise:kernel scalar=seed
func HashFirstWord(word int64, seed uint64) (hash uint64) { return HashWord(seed, word) }

// PackWord gives a word's distance from base as the low bits of an index, or all ones if it
// needs more than width bits. An index that was all ones stays negative.
//
//lanewise:kernel scalar=base,width
func PackWord(index, word, base int64, width uint64) (next int64) {
	offset := uint64(word - base)
	if offset>>(width&63) != 0 {
		offset = math.MaxUint64
	}
	return index<<(width&63) | int64(offset)
}

// PackFirstWord begins an index.
//
//lanewise:kernel scalar=base,width
func PackFirstWord(word, base int64, width uint64) (index int64) {
	return PackWord(0, word, base, width)
}

// PackCode appends a dictionary code, which is below count, to an index.
//
//lanewise:kernel scalar=count
func PackCode(index, code, count int32) (next int32) { return index*count + code }

// CopyOfGroup gives the number of one of the 2^shift copies of a group.
//
//lanewise:kernel scalar=shift
func CopyOfGroup(group, which int32, shift uint32) (number int32) { return group<<(shift&31) | which }

// RepeatsGroup reports whether one of the seven rows before has the same group, other than 0.
//
//lanewise:kernel
func RepeatsGroup(group, back1, back2, back3, back4, back5, back6, back7 uint32) (repeats bool) {
	nearest := min(group^back1, group^back2, group^back3, group^back4, group^back5, group^back6, group^back7)
	return nearest == 0 && group != 0
}
