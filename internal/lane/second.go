package lane

import (
	"math/bits"
	"unsafe"
)

// rowsPerSlowRow is about how many rows a second pass does in the time that the twin takes for one.
var rowsPerSlowRow = [numTargets]int{AVX2: 2, AVX512: 6}

// retry gives the rows [from, to) to k's second pass, if enough of them are slow for that to pay.
// Those that it leaves too stay in slow.
func (k *Kernel) retry(target Target, args []unsafe.Pointer, from, to int, slow *SlowRows) {
	r, count := &k.Second.Vector[target], 0
	for _, word := range slow[:(to-from)/64] {
		count += bits.OnesCount64(word)
	}
	n := (to - from) &^ 63 // no block is longer
	if r.Run == nil || n == 0 || count*rowsPerSlowRow[target] < n {
		return
	}
	var room [8]unsafe.Pointer
	operands := room[:1]
	for i, o := range k.Operands {
		operands = append(operands, unsafe.Add(args[i], from*o.Size))
	}
	left := *slow
	clear(slow[:n/64])
	operands = append(operands, unsafe.Pointer(&left))
	operands[0] = operands[1]
	r.Run((*unsafe.Pointer)(hide(Data(operands))), 0, n, (*SlowRows)(hide(unsafe.Pointer(slow))))
}
