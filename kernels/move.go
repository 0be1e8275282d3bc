package kernels

import (
	"fmt"
	"math"
	"math/bits"
	"reflect"
	"slices"
	"unsafe"

	"github.com/lanewise/lanewise/internal/lane"
	"github.com/lanewise/lanewise/internal/lane/stock"
)

// widestBlock bounds the rows in one turn of a kernel's loop.
const widestBlock = 64

// kernelFor picks the instance that moves values of T's size.
func kernelFor[T any](name string, bySize *[17]*lane.Kernel) *lane.Kernel {
	return bySize[movedSize[T](name)]
}

// movedSize returns the size of T. It panics unless kernels can move such values.
func movedSize[T any](name string) uintptr {
	t := reflect.TypeFor[T]()
	if size := t.Size(); size <= 16 && bits.OnesCount(uint(size)) == 1 && !holdsPointers(t) {
		return size
	}
	panic(fmt.Sprintf("%s: cannot move values of type %v, only 1, 2, 4, 8 or 16 bytes without pointers", name, t))
}

func holdsPointers(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return holdsPointers(t.Elem())
	case reflect.Struct:
		for i := range t.NumField() {
			if holdsPointers(t.Field(i).Type) {
				return true
			}
		}
		return false
	}
	return t.Kind() > reflect.Complex128
}

// denseRows checks that a slice of the given length has a value for each selected row. It returns
// their number, and the rows for which a whole vector of values lies within the slice.
func denseRows(name string, selected Bitmap, n, length int) (count, vectorRows int) {
	lane.CheckBitmaps(name, n, len(selected))
	if count = selected.Count(n); count > length {
		panic(fmt.Sprintf("%s: %d rows are selected, but the slice holds %d values", name, count, length))
	}
	// Rows up to r touch the values below min(r, selected(r)+widestBlock).
	vectorRows = n
	for before := count; vectorRows > length && before+widestBlock > length; {
		start := (vectorRows - 1) &^ 63
		before -= bits.OnesCount64(selected.word(start, vectorRows))
		vectorRows = start
	}
	return count, vectorRows
}

// Compress copies the values of src whose bits are set in keep to the start of dst, and returns
// their number. The rest of dst may be overwritten. dst may be src, and must have room for the
// values kept; it is fastest with room for all.
//
// T must be 1, 2, 4, 8 or 16 bytes without pointers, here and in Expand and Gather.
func Compress[T any](dst, src []T, keep Bitmap) int {
	count, vectorRows := denseRows("Compress", keep, len(src), len(dst))
	kept := lane.Cursor{Base: lane.Data(dst)}
	kernelFor[T]("Compress", &stock.CompressKernels).CallSplit(vectorRows, len(src), unsafe.Pointer(&kept), lane.Data(src), lane.Data(keep))
	return count
}

// Expand undoes Compress: it fills the rows of dst whose bits are set in present with the values
// at the start of src, and the others with zero. It returns the number of values taken.
// The slices must not overlap.
func Expand[T any](dst, src []T, present Bitmap) int {
	count, vectorRows := denseRows("Expand", present, len(dst), len(src))
	checkApart("Expand", dst, src[:count])
	values := lane.Cursor{Base: lane.Data(src)}
	kernelFor[T]("Expand", &stock.ExpandKernels).CallSplit(vectorRows, len(dst), lane.Data(dst), unsafe.Pointer(&values), lane.Data(present))
	return count
}

// Gather sets dst[i] to table[indexes[i]]. It fails if an index is out of range.
// dst must not overlap table.
func Gather[T any](dst, table []T, indexes []int32) (err error) {
	n, size := lane.Rows("Gather", len(dst), len(indexes)), movedSize[T]("Gather")
	checkApart("Gather", dst, table)
	target, err := lane.Current()
	if err != nil {
		return err
	}
	table = table[:min(len(table), math.MaxInt32)]
	defer func() {
		if recover() != nil { // a bounds check
			err = checkIndexes(indexes, len(table))
		}
	}()
	const mostInRegisters = 64
	switch {
	case target == lane.AVX512 && (size == 4 || size == 8) && 0 < len(table) && len(table) <= mostInRegisters:
		k := stock.GatherFrom64Kernels[size]
		if len(table) <= 16 {
			k = stock.GatherFrom16Kernels[size]
		}
		var room [mostInRegisters]uint64
		padded := unsafe.Slice((*T)(unsafe.Pointer(&room)), len(table))
		copy(padded, table)
		k.Call(n, lane.Data(dst), unsafe.Pointer(&padded), lane.Data(indexes))
	case target == lane.AVX512 && size == 4:
		stock.GatherKernels[size].Call(n, lane.Data(dst), unsafe.Pointer(&table), lane.Data(indexes))
	case target != lane.Generic && staysInRange(dst, indexes, len(table)):
		gatherByLoads(dst, table, indexes)
	default:
		for i, index := range indexes {
			dst[i] = table[index]
		}
	}
	return nil
}

// staysInRange reports whether all the indexes are below a length, and filling dst cannot change that.
func staysInRange[T any](dst []T, indexes []int32, length int) bool {
	unsigned := unsafe.Slice((*uint32)(lane.Data(indexes)), len(indexes))
	dstBytes := int64(len(dst)) * int64(unsafe.Sizeof(dst[0]))
	return !lane.Overlap(lane.Data(dst), dstBytes, lane.Data(indexes), 4*int64(len(indexes))) && int64(stock.GreatestUint32(unsigned, 0)) < int64(length)
}

// gatherByLoads takes indexes that stay in range. It is unrolled, which makes it faster than the gather instructions of many CPUs.
func gatherByLoads[T any](dst, table []T, indexes []int32) {
	base := unsafe.Pointer(unsafe.SliceData(table))
	at := func(index int32) T { return *(*T)(unsafe.Add(base, uintptr(uint32(index))*unsafe.Sizeof(table[0]))) }
	whole := len(indexes) &^ 7
	for i := 0; i < whole; i += 8 {
		to, from := (*[8]T)(dst[i:i+8]), (*[8]int32)(indexes[i:i+8])
		to[0] = at(from[0])
		to[1] = at(from[1])
		to[2] = at(from[2])
		to[3] = at(from[3])
		to[4] = at(from[4])
		to[5] = at(from[5])
		to[6] = at(from[6])
		to[7] = at(from[7])
	}
	for i := whole; i < len(indexes); i++ {
		dst[i] = table[indexes[i]]
	}
}

func checkIndexes(indexes []int32, length int) error {
	if row := slices.IndexFunc(indexes, func(i int32) bool { return i < 0 || int(i) >= length }); row >= 0 {
		return fmt.Errorf("index %d in row %d is outside a table of %d values", indexes[row], row, length)
	}
	return nil
}
