package kernels

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/lanewise/lanewise/internal/lane"
	"github.com/lanewise/lanewise/internal/lane/stock"
)

// widestSplit is the widest value that has a kernel of its own. Wider ones go in parts of this size.
const widestSplit = len(stock.JoinStreamsKernels) - 1

var errSplitInPlace = errors.New("BYTE_STREAM_SPLIT: dst and src overlap")

// DecodeByteStreamSplit decodes a whole page in Parquet's BYTE_STREAM_SPLIT encoding, which holds
// the first byte of every value, then the second, and so on. dst receives len(src) bytes: the
// values, of width bytes each. The slices must not overlap.
func DecodeByteStreamSplit(dst, src []byte, width int) error {
	if len(dst) < len(src) {
		return fmt.Errorf("BYTE_STREAM_SPLIT: %d bytes do not fit in a buffer of %d", len(src), len(dst))
	}
	return DecodeByteStreamSplitAt(dst[:len(src)], src, width, 0)
}

// DecodeByteStreamSplitAt fills dst with the values of the page src from number first on.
// A reader resumes or skips by choosing first; nothing before it is read.
func DecodeByteStreamSplitAt(dst, src []byte, width, first int) error {
	if err := checkSplit(width, len(src), len(dst)); err != nil {
		return err
	}
	n, total := len(dst)/width, len(src)/width
	if first < 0 || first > total-n {
		return fmt.Errorf("BYTE_STREAM_SPLIT: a page of %d values does not have %d from number %d on", total, n, first)
	}
	switch streams := src[first:]; {
	case n == 0:
	case overlap(dst, src):
		return errSplitInPlace
	case width == 1:
		copy(dst, streams)
	case width <= widestSplit:
		joinStreams(dst, streams, total, width, n)
	default:
		var tile splitTile
		eachTile(n, width, func(row, rows, column int) {
			joinStreams(tileBytes(&tile), streams[column*total+row:], total, widestSplit, rows)
			for i := range rows {
				*(*[widestSplit]byte)(dst[(row+i)*width+column:]) = tile[i]
			}
		})
	}
	return nil
}

// EncodeByteStreamSplit undoes DecodeByteStreamSplit: dst receives the page for the values in src.
func EncodeByteStreamSplit(dst, src []byte, width int) error {
	if len(dst) < len(src) {
		return fmt.Errorf("BYTE_STREAM_SPLIT: %d bytes do not fit in a buffer of %d", len(src), len(dst))
	}
	if err := checkSplit(width, len(src)); err != nil {
		return err
	}
	switch n := len(src) / width; {
	case n == 0:
	case overlap(dst[:len(src)], src):
		return errSplitInPlace
	case width == 1:
		copy(dst, src)
	case width == widestSplit && streamsClash(width, n):
		splitByHalves(dst, src, n)
	case width < widestSplit && streamsClash(width, n):
		splitByBuffer(dst, src, width, n)
	case width <= widestSplit:
		splitStreams(stock.SplitStreamsKernels[width], dst, src, n, n)
	default:
		var tile splitTile
		eachTile(n, width, func(row, rows, column int) {
			for i := range rows {
				tile[i] = [widestSplit]byte(src[(row+i)*width+column:])
			}
			splitStreams(stock.SplitStreamsKernels[widestSplit], dst[column*n+row:], tileBytes(&tile), n, rows)
		})
	}
	return nil
}

func checkSplit(width int, sizes ...int) error {
	if width < 1 {
		return fmt.Errorf("BYTE_STREAM_SPLIT: a value cannot have %d bytes", width)
	}
	for _, size := range sizes {
		if size%width != 0 {
			return fmt.Errorf("BYTE_STREAM_SPLIT: %d bytes are not a whole number of values of %d bytes", size, width)
		}
	}
	_, err := lane.Current()
	return err
}

func joinStreams(values, streams []byte, stride, width, n int) {
	args := [1 + widestSplit]unsafe.Pointer{lane.Data(values)}
	for i := range width {
		args[1+i] = lane.Data(streams[i*stride:])
	}
	stock.JoinStreamsKernels[width].Call(n, args[:1+width]...)
}

// splitStreams calls a kernel whose operands are some streams and then the values.
func splitStreams(k *lane.Kernel, streams, values []byte, stride, n int) {
	var args [widestSplit + 1]unsafe.Pointer
	count := len(k.Operands) - 1
	for i := range count {
		args[i] = lane.Data(streams[i*stride:])
	}
	args[count] = lane.Data(values)
	k.Call(n, args[:count+1]...)
}

// streamsClash reports whether streams crowd into a set or two of the first-level cache, and outnumber the lines of one.
func streamsClash(count, stride int) bool {
	const mostWays, wayBytes, drift = 12, 4096, 12
	return count > mostWays && stride > drift && (stride+drift)%wayBytes <= 2*drift
}

// Streams that clash are written so many at a time, from as many rows as stay in the cache meanwhile.
const streamsTogether, clashingRows = 8, 1024

// splitByHalves reads the widest values twice, which costs no more shuffles than reading them once.
func splitByHalves(streams, values []byte, n int) {
	for row := 0; row < n; row += clashingRows {
		tile, rows := values[row*widestSplit:], min(clashingRows, n-row)
		splitStreams(stock.SplitFirstStreamsKernels[widestSplit], streams[row:], tile, n, rows)
		splitStreams(stock.SplitLastStreamsKernels[widestSplit], streams[streamsTogether*n+row:], tile, n, rows)
	}
}

// splitByBuffer writes the first streams in place, and the others by way of a buffer.
func splitByBuffer(streams, values []byte, width, n int) {
	const cacheLine = 64
	var room [(widestSplit - streamsTogether) * (clashingRows + cacheLine)]byte
	aligned := room[-uintptr(unsafe.Pointer(&room))%cacheLine:]
	buffer := func(stream int) []byte { return aligned[(stream-streamsTogether)*(clashingRows+cacheLine):] }
	var args [widestSplit + 1]unsafe.Pointer
	for i := streamsTogether; i < width; i++ {
		args[i] = lane.Data(buffer(i))
	}
	for row := 0; row < n; row += clashingRows {
		rows := min(clashingRows, n-row)
		for i := range streamsTogether {
			args[i] = lane.Data(streams[i*n+row:])
		}
		args[width] = lane.Data(values[row*width:])
		stock.SplitStreamsKernels[width].Call(rows, args[:width+1]...)
		for i := streamsTogether; i < width; i++ {
			copy(streams[i*n+row:], buffer(i)[:rows])
		}
	}
}

// splitTile holds a part of each of some wide values.
type splitTile [256][widestSplit]byte

func tileBytes(t *splitTile) []byte { return unsafe.Slice(&t[0][0], unsafe.Sizeof(*t)) }

// eachTile covers n wide values with tiles. The last column of tiles overlaps the one before.
func eachTile(n, width int, visit func(row, rows, column int)) {
	for row := 0; row < n; row += len(splitTile{}) {
		for column := 0; column < width; column += widestSplit {
			visit(row, min(len(splitTile{}), n-row), min(column, width-widestSplit))
		}
	}
}
