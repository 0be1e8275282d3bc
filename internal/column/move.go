package column

import (
	"slices"

	"github.com/lanewise/lanewise/internal/lane/stock"
	"github.com/lanewise/lanewise/kernels"
	"github.com/lanewise/lanewise/typesys"
)

// gather copies the given values of src, each width bytes, to dst.
func gather(dst, src []byte, width int, rows []int32) {
	switch width {
	case 1:
		gatherAs[uint8](dst, src, rows)
	case 2:
		gatherAs[uint16](dst, src, rows)
	case 4:
		gatherAs[uint32](dst, src, rows)
	case 8:
		gatherAs[uint64](dst, src, rows)
	default:
		gatherAs[typesys.Int128](dst, src, rows)
	}
}

func gatherAs[T any](dst, src []byte, rows []int32) {
	mustBeInRange(kernels.Gather(As[T](dst), As[T](src), rows))
}

func gatherBits(dst, src kernels.Bitmap, srcLen int, rows []int32) {
	mustBeInRange(kernels.GatherBits(dst, src, srcLen, rows))
}

// mustBeInRange panics as indexing would: rows and codes are in range by contract.
func mustBeInRange(err error) {
	if err != nil {
		panic(err)
	}
}

// compress copies the values of src that keep selects, each width bytes, to dst.
func compress(dst, src []byte, width int, keep kernels.Bitmap) {
	switch width {
	case 1:
		compressAs[uint8](dst, src, keep)
	case 2:
		compressAs[uint16](dst, src, keep)
	case 4:
		compressAs[uint32](dst, src, keep)
	case 8:
		compressAs[uint64](dst, src, keep)
	default:
		compressAs[typesys.Int128](dst, src, keep)
	}
}

func compressAs[T any](dst, src []byte, keep kernels.Bitmap) {
	kernels.Compress(As[T](dst), As[T](src), keep)
}

// WidenTo64 gives the signed integers that data holds, each of width bytes, with a base added.
func WidenTo64(dst []int64, data []byte, width int, base int64) {
	switch width {
	case 1:
		stock.WidenTo64Int8(dst, As[int8](data), base)
	case 2:
		stock.WidenTo64Int16(dst, As[int16](data), base)
	case 4:
		stock.WidenTo64Int32(dst, As[int32](data), base)
	default:
		stock.WidenTo64Int64(dst, As[int64](data), base)
	}
}

// rowNumbers is 0, 1, 2... for a batch of the usual size.
var rowNumbers = func() (numbers [4096]int32) {
	for i := range numbers {
		numbers[i] = int32(i)
	}
	return numbers
}()

// Counter gives the numbers of the first rows, which it writes only once. Its zero value is ready.
type Counter struct{ numbers []int32 }

// First returns 0 to n-1. The caller must not change them.
func (c *Counter) First(n int) []int32 {
	if n > len(c.numbers) {
		c.numbers = make([]int32, max(n, 2*len(c.numbers)))
		stock.ProgressionInt32(c.numbers, 0, 1)
	}
	return c.numbers[:n]
}

// sparseIndexes is how many rows there must be for each set bit, for a loop over those to beat a pass over all.
const sparseIndexes = 64

// Indexes returns the positions of the set bits among the first n, in dst's memory if it has room.
func Indexes(dst []int32, keep kernels.Bitmap, n int) []int32 {
	if n <= len(rowNumbers) && keep.Count(n)*sparseIndexes > n {
		dst = slices.Grow(dst[:0], n)[:n]
		return dst[:kernels.Compress(dst, rowNumbers[:n], keep)]
	}
	dst = dst[:0]
	for row := range keep.Ones(n) {
		dst = append(dst, int32(row))
	}
	return dst
}
