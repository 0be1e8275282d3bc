package templates

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// These make and check the offsets of strings and lists.

// RunningEnds gives where each value ends, if the first starts at end. ends may be lengths.
//
//lanewise:kernel
func RunningEnds(ends, lengths []int32, end int32) {
	ends = ends[:len(lengths)]
	for i, length := range lengths {
		end += length
		ends[i] = end
	}
}

// RebaseOffsets makes offsets count from base.
//
//lanewise:kernel
func RebaseOffsets[T int32 | int64](rebased []int32, offsets []T, base T) {
	rebased = rebased[:len(offsets)]
	for i, offset := range offsets {
		rebased[i] = int32(offset - base)
	}
}

// IsSorted reports whether no offset is below the one before it.
//
//lanewise:kernel
func IsSorted[T int32 | int64](offsets []T) bool {
	for i := 1; i < len(offsets); i++ {
		if offsets[i] < offsets[i-1] {
			return false
		}
	}
	return true
}

// TotalLengths returns the sum of some lengths, and every bit that is set in one. Those tell
// whether a length is negative, or so large that the sum may have wrapped.
//
//lanewise:kernel
func TotalLengths(lengths []int64) (sum int64, bits uint64) {
	for _, length := range lengths {
		sum += length
		bits |= uint64(length)
	}
	return sum, bits
}

// Lengths gives the length of each value. There is one more offset than values.
//
//lanewise:kernel
func Lengths(lengths, offsets []int32) {
	for i := range lengths {
		lengths[i] = offsets[i+1] - offsets[i]
	}
}

// LengthRange returns the length of the shortest value and that of the longest.
//
//lanewise:kernel
func LengthRange(offsets []int32) (shortest, longest int32) {
	shortest = math.MaxInt32
	for i := 1; i < len(offsets); i++ {
		shortest = min(shortest, offsets[i]-offsets[i-1])
		longest = max(longest, offsets[i]-offsets[i-1])
	}
	return shortest, longest
}

// ListLonger lists the values that are longer than some length, and returns how many they are.
//
//lanewise:kernel
func ListLonger(places, offsets []int32, length int32) (count int) {
	for i := range len(offsets) - 1 {
		if offsets[i+1]-offsets[i] > length {
			places[count] = int32(i)
			count++
		}
	}
	return count
}

// FirstMarkedElements is the most elements that a list may have for FirstMarked.
const FirstMarkedElements = 25

// FirstMarked gives the first element of each list that a bitmap marks, or -1. The bitmap starts
// at the first list, and has four bytes to spare.
//
//lanewise:kernel
func FirstMarked(found, offsets []int32, marks []byte) {
	base := offsets[0]
	for i := range found {
		first, end := offsets[i], offsets[i+1]
		bit := uint32(first - base)
		at := first + int32(bits.TrailingZeros32(binary.LittleEndian.Uint32(marks[bit/8:])>>(bit%8)))
		if at >= end {
			at = -1
		}
		found[i] = at
	}
}
