// Package lane is the calling convention of compiled kernels: it picks the target for this CPU,
// feeds the assembly bounded chunks, and gives the rows that it leaves to the portable twin.
package lane

import (
	"fmt"
	"math/bits"
	"unsafe"
)

const (
	// ChunkRows bounds one call of assembly, which cannot be preempted.
	ChunkRows = 8192
	// FoldLanes is the number of accumulators in a State operand.
	FoldLanes = 32
	// RowsApart is how many rows, from any multiple of it on, must have different groups for the
	// assembly of a kernel with a GroupState. Other rows are for its twin: see CallSplit.
	RowsApart = 8
	// FewGroups is how many groups the Few form of a fold holds in registers.
	FewGroups = 4
)

// Role says how a kernel uses an operand, and so what the operand's pointer points at.
type Role uint8

// The roles.
const (
	In         Role = iota // the first of n values, or a bitmap of n bits
	Out                    // likewise; it may be an In of the same type
	Scalar                 // one value for all rows; a bool is bit 0 of a byte
	Table                  // a slice of at most math.MaxInt32 values, which rows index
	State                  // a [FoldLanes]T of accumulators; a row goes to any one of them
	GroupState             // the first of the accumulators that the kernel's group numbers index, unchecked
	DenseIn                // a Cursor, which advances only over selected rows
	DenseOut               // likewise
)

// Operand describes one argument of a kernel.
type Operand struct {
	Name string
	Role Role
	Size int // bytes of a value on a 64-bit machine; 0 for a bitmap
}

// Cursor is a position in an array.
type Cursor struct {
	Base unsafe.Pointer
	Next int
}

// SlowRows has a bit for each row of a chunk that the assembly left undone.
type SlowRows [ChunkRows / 64]uint64

// Routine is a kernel's assembly for one target.
type Routine struct {
	// Run does rows [from, to), a whole number of blocks.
	Run   func(args *unsafe.Pointer, from, to int, slow *SlowRows)
	Block int // rows in one turn of its loop, a power of two
}

// Routines holds a kernel's assembly by target. A target without a routine uses the twin.
type Routines [numTargets]Routine

// Kernel is a compiled function over rows.
type Kernel struct {
	Name     string
	Operands []Operand
	Twin     func(args []unsafe.Pointer, from, to int)
	Vector   *Routines
	Bytewise bool        // every operand is a bitmap, and the code's "rows" are their bytes
	HasSlow  bool        // the assembly may leave rows undone
	Second   *SecondPass // if not nil, it takes the rows that the assembly leaves
}

// Call runs the kernel over n rows, with a pointer for each operand. It clears the spare bits
// in the last byte of each bitmap that it writes. It panics if Current fails.
func (k *Kernel) Call(n int, args ...unsafe.Pointer) { k.CallSplit(n, n, args...) }

// CallSplit is Call, but keeps the assembly to the first vectorRows rows. It serves kernels
// whose loads and stores reach past the rows that they are working on, and grouped folds.
// It returns how many rows the assembly took but left undone.
func (k *Kernel) CallSplit(vectorRows, n int, operands ...unsafe.Pointer) (redone int) {
	c := chosen.Load()
	if c.err != nil {
		panic(c.err)
	}
	args := unsafe.Slice((*unsafe.Pointer)(hide(Data(operands))), len(operands))
	rows := n
	if k.Bytewise {
		rows, vectorRows = (n+7)/8, vectorRows/8
	}
	done := 0
	if r := &k.Vector[c.target]; r.Run != nil {
		end := vectorRows &^ (r.Block - 1)
		for done < end {
			to := min(done+ChunkRows, end)
			if k.HasSlow {
				redone += k.runAndRedo(c.target, args, done, to)
			} else {
				r.Run(&args[0], done, to, nil)
			}
			done = to
		}
	}
	if done < rows {
		k.Twin(args, done, rows)
	}
	if spare := n % 8; spare != 0 {
		for i, o := range k.Operands {
			if o.Role == Out && o.Size == 0 {
				*(*byte)(unsafe.Add(args[i], n/8)) &= 1<<spare - 1
			}
		}
	}
	return redone
}

func (k *Kernel) runAndRedo(target Target, args []unsafe.Pointer, from, to int) (redone int) {
	var slow SlowRows
	k.Vector[target].Run(&args[0], from, to, (*SlowRows)(hide(unsafe.Pointer(&slow))))
	if k.Second != nil {
		k.retry(target, args, from, to, &slow)
	}
	for w, word := range slow[:(to-from+63)/64] {
		for word != 0 {
			first := bits.TrailingZeros64(word)
			count := bits.TrailingZeros64(^(word >> first))
			row := from + 64*w + first
			k.Twin(args, row, row+count)
			word &= ^uint64(0) << (first + count)
			redone += count
		}
	}
	return redone
}

// hide keeps p from escape analysis, which assumes that an indirect call retains its arguments.
// No kernel does. Inlined, it would let the compiler keep the address as an integer, which is not
// adjusted when the stack moves.
//
//go:noinline
//go:nosplit
func hide(p unsafe.Pointer) unsafe.Pointer {
	address := uintptr(p)
	return *(*unsafe.Pointer)(unsafe.Pointer(&address))
}

// Data returns the operand for a slice.
func Data[S ~[]T, T any](s S) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(s)) }

// Rows returns the length that a kernel's slices share. It panics if they differ.
func Rows(kernel string, n int, others ...int) int {
	for _, other := range others {
		if other != n {
			panic(fmt.Sprintf("%s: slices differ in length: %d and %d", kernel, n, other))
		}
	}
	return n
}

// CheckBitmaps panics unless bitmaps of the given lengths in bytes each hold n bits.
func CheckBitmaps(kernel string, n int, lengths ...int) {
	for _, length := range lengths {
		if n < 0 || length < (n+7)/8 {
			panic(fmt.Sprintf("%s: a bitmap of %d bytes cannot hold %d rows", kernel, length, n))
		}
	}
}
