package kernels

import "unsafe"

func overlap[S ~[]T, T any](a, b S) bool {
	size := unsafe.Sizeof(a[0])
	startA, startB := uintptr(unsafe.Pointer(unsafe.SliceData(a))), uintptr(unsafe.Pointer(unsafe.SliceData(b)))
	return len(a) > 0 && len(b) > 0 && startA < startB+uintptr(len(b))*size && startB < startA+uintptr(len(a))*size
}

// checkApart guards the kernels that, in place, would overwrite values before reading them.
func checkApart[S ~[]T, T any](name string, dst, src S) {
	if overlap(dst, src) {
		panic(name + ": dst overlaps the values that it is filled from")
	}
}
