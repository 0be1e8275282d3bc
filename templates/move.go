package templates

// Movable lists a type for each size of value that is compressed and expanded.
type Movable interface{ Word | [2]uint64 }

// Compress keeps the selected values.
//
//lanewise:kernel indexed dense=kept,keep
func Compress[T Movable](value T, keep bool) (kept T) { return value }

// Expand spreads values over the selected rows.
//
//lanewise:kernel indexed dense=value,present
func Expand[T Movable](value T, present bool) (spread T) {
	if present {
		return value
	}
	return spread
}

// MergeWords is Expand, but keeps the other rows.
//
//lanewise:kernel indexed dense=value,present
func MergeWords[T uint64](old, value T, present bool) (merged T) {
	if present {
		return value
	}
	return old
}

// Gather looks values up. Only AVX-512's gather of this size keeps up with scalar loads on every CPU.
//
//lanewise:kernel indexed table=table twin=avx2,neon
func Gather[T uint32](table []T, index int32) (value T) { return table[index] }

// GatherFrom16 is Gather for a table that AVX-512 can hold in registers.
//
//lanewise:kernel indexed table=table room=16 twin=avx2,neon
func GatherFrom16[T uint32 | uint64](table []T, index int32) (value T) { return table[index] }

// GatherFrom64 is GatherFrom16 for a larger table.
//
//lanewise:kernel indexed table=table room=64 twin=avx2,neon
func GatherFrom64[T uint32 | uint64](table []T, index int32) (value T) { return table[index] }

// TestWordBit looks a bit up in a word, and keeps the greatest index for the caller to check.
//
//lanewise:kernel fold scalar=word
func TestWordBit(greatest uint32, index int32, word uint32) (next uint32, set bool) {
	return max(greatest, uint32(index)), word>>uint32(index)&1 != 0
}

// TestTableBit looks a bit up in a table that AVX-512 can hold in registers.
//
//lanewise:kernel table=table room=64 twin=avx2,neon
func TestTableBit(table []uint32, index int32) (set bool) { return table[index>>5]>>(index&31)&1 != 0 }

// TestLargeTableBit is TestTableBit for a table that takes twice the registers, such as one of eleven years of days.
//
//lanewise:kernel table=table room=128 twin=avx2,neon
func TestLargeTableBit(table []uint32, index int32) (set bool) { return TestTableBit(table, index) }

// TestSmallTableBit is TestTableBit for a table that AVX2 can hold too.
//
//lanewise:kernel table=table room=16 twin=neon
func TestSmallTableBit(table []uint32, index int32) (set bool) { return TestTableBit(table, index) }

// LookUpNibble takes the eight nibbles of a word as a table. It gives 0 past them.
//
//lanewise:kernel scalar=word
func LookUpNibble(index, word uint32) (value uint32) { return word >> (4 * min(index, 8)) & 15 }
