package lane

import (
	"math/bits"
	"unsafe"
)

// SecondPass redoes on vectors the rows that a kernel leaves. That kernel's operands are a result and
// two inputs, all arrays: of 16 bytes each, or of 8, or a byte from two of 8.
type SecondPass struct {
	// Kernel is slower but can do more rows. Its operands are the result, all three of those, and a bitmap of the rows to do.
	Kernel *Kernel
	// Compress moves the 8-byte values that a bitmap selects side by side, and Merge puts such values back.
	Compress, Merge *Kernel
}

const (
	leastRetried = 16  // fewer slow rows than this are not worth a second pass
	packedRows   = 128 // how many are packed together for one call of it
	mergedRows   = 512 // likewise, if vectors pack them
)

// retry gives the slow rows among [from, to) to k's second pass. Those that it leaves too stay in slow.
func (k *Kernel) retry(target Target, args []unsafe.Pointer, from, to int, slow *SlowRows) {
	r, count := &k.Second.Kernel.Vector[target], 0
	n := (to - from) &^ 63 // no block is longer
	for _, word := range slow[:n/64] {
		count += bits.OnesCount64(word)
	}
	if r.Run == nil || count < leastRetried {
		return
	}
	first := func(operand int) unsafe.Pointer { return unsafe.Add(args[operand], from*k.Operands[operand].Size) }
	dst, a, b := first(0), first(1), first(2)
	switch size := k.Operands[0].Size; {
	case 3*count >= 2*n: // packing would cost more than it saves
		left := *slow
		clear(slow[:n/64])
		r.runSecond(n, dst, a, b, unsafe.Pointer(&left), slow)
	case size == 8 && 6*count >= n:
		k.Second.retryMerged(r, n, dst, a, b, slow)
	case size == 1:
		retryPacked[uint8, uint64](r, n, dst, a, b, slow)
	case size == 8:
		retryPacked[uint64, uint64](r, n, dst, a, b, slow)
	default:
		type words struct{ Lo, Hi uint64 }
		retryPacked[words, words](r, n, dst, a, b, slow)
	}
}

func (r *Routine) runSecond(n int, dst, a, b, left unsafe.Pointer, slow *SlowRows) {
	operands := [...]unsafe.Pointer{dst, dst, a, b, left}
	r.Run((*unsafe.Pointer)(hide(unsafe.Pointer(&operands))), 0, n, (*SlowRows)(hide(unsafe.Pointer(slow))))
}

// retryPacked copies the slow rows among the first n side by side, so that they fill their vectors.
func retryPacked[R, T any](r *Routine, n int, dst, a, b unsafe.Pointer, slow *SlowRows) {
	results, as, bs := unsafe.Slice((*R)(dst), n), unsafe.Slice((*T)(a), n), unsafe.Slice((*T)(b), n)
	var (
		rows               [packedRows]uint16
		packed             [packedRows]R
		packedAs, packedBs [packedRows]T
		again              SlowRows
	)
	all := [packedRows / 64]uint64{^uint64(0), ^uint64(0)}
	for w := 0; w < n/64; {
		count := 0
		for ; w < n/64 && count+bits.OnesCount64(slow[w]) <= packedRows; w++ {
			for word := slow[w]; word != 0; word &= word - 1 {
				row := 64*w + bits.TrailingZeros64(word)
				rows[count], packedAs[count], packedBs[count] = uint16(row), as[row], bs[row]
				count++
			}
			slow[w] = 0
		}
		if count == 0 {
			return
		}
		clear(again[:len(all)])
		blocks := (count + r.Block - 1) &^ (r.Block - 1)
		r.runSecond(blocks, unsafe.Pointer(&packed), unsafe.Pointer(&packedAs), unsafe.Pointer(&packedBs), unsafe.Pointer(&all), &again)
		for i, row := range rows[:count] {
			if again[uint(i)/64]>>(uint(i)%64)&1 == 0 {
				results[row] = packed[i]
			} else {
				slow[row/64] |= 1 << (row % 64)
			}
		}
	}
}

// retryMerged is retryPacked for words of which so many are slow that vectors move them quicker.
func (s *SecondPass) retryMerged(r *Routine, n int, dst, a, b unsafe.Pointer, slow *SlowRows) {
	const overrun = 8 // Compress and Merge reach a vector past their last value
	var (
		packed, packedBs [mergedRows + overrun]uint64 // the results replace the first inputs
		all              [mergedRows / 64]uint64
		again            SlowRows
	)
	for i := range all {
		all[i] = ^uint64(0)
	}
	for w := 0; w < n/64; {
		first, count := w, 0
		for ; w < n/64 && count+bits.OnesCount64(slow[w]) <= mergedRows; w++ {
			count += bits.OnesCount64(slow[w])
		}
		if count == 0 {
			return
		}
		words, rows, offset := slow[first:w], 64*(w-first), 8*64*first
		as, bs, merged := Cursor{Base: Data(packed[:])}, Cursor{Base: Data(packedBs[:])}, Cursor{Base: Data(packed[:])}
		s.Compress.Call(rows, unsafe.Pointer(&as), unsafe.Add(a, offset), Data(words))
		s.Compress.Call(rows, unsafe.Pointer(&bs), unsafe.Add(b, offset), Data(words))
		clear(again[:len(all)])
		blocks := (count + r.Block - 1) &^ (r.Block - 1)
		r.runSecond(blocks, unsafe.Pointer(&packed), unsafe.Pointer(&packed), unsafe.Pointer(&packedBs), unsafe.Pointer(&all), &again)
		results := unsafe.Add(dst, offset)
		if again.noneBefore(count) {
			s.Merge.Call(rows, results, results, unsafe.Pointer(&merged), Data(words))
			clear(words)
		} else {
			mergeDone(unsafe.Slice((*uint64)(results), rows), packed[:count], words, &again)
		}
	}
}

// noneBefore reports whether none of the first n rows is slow.
func (s *SlowRows) noneBefore(n int) bool {
	some := s[n/64] & (1<<(n%64) - 1)
	for _, word := range s[:n/64] {
		some |= word
	}
	return some == 0
}

// mergeDone puts packed results in the rows of slow, and clears those, unless they are slow again.
func mergeDone(results, packed, slow []uint64, again *SlowRows) {
	i := uint(0)
	for w, word := range slow {
		for ; word != 0; word, i = word&(word-1), i+1 {
			if again[i/64]>>(i%64)&1 == 0 {
				results[64*w+bits.TrailingZeros64(word)] = packed[i]
				slow[w] ^= word & -word
			}
		}
	}
}
