// Package templates holds every stock kernel once, as scalar Go. It is the source that package
// kernels is generated from, not an API: its names may change in any release.
//
// A function marked //lanewise:kernel gives a kernel for each combination of distinct types that
// its constraints list, named after the function and those types. Its operands are its results
// and then its parameters; bools are bitmaps. A template knows nothing of NULL, and reports a
// failure as a bool result. The directive takes these options:
//
//	export       the kernel's function over slices is public
//	scalar=p,q   these parameters are one value for all rows
//	table=p      this slice parameter is indexed by the rows
//	fold         the first parameter and result are an accumulator; also gives NAMEGrouped
//	few          a fold also gives NAMEFew, which holds the accumulators of four groups in registers
//	second=F     template F redoes the slow rows on vectors where they are many: see lane.Kernel
//	twin=t,u     these targets use the portable twin, which is faster there
//
// And for moving data:
//
//	indexed        no function is made; package kernels picks an instance by size or width
//	room=n         the table has at most n values, and that many can be read
//	planar=p       each element of this array is an operand of its own
//	dense=p,b      this operand has values only for the rows that bitmap b selects
//	packed=1-32    the parameter is bit-packed: a kernel for each of these widths
//	packedmsb=1-32 likewise, most significant bit first
package templates
