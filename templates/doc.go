// Package templates holds every stock kernel once, as scalar Go. It is the source that packages
// kernels and stock are generated from, not an API: its names may change in any release.
//
// A function marked //lanewise:kernel gives a kernel for each combination of distinct types that
// its constraints list, named after the function and those types.
//
// # Loops
//
// A template that loops over slices gives a function of package stock with the same signature, and
// a test that compares the two on every target: [Least] gives stock.LeastInt32 and its like. Its
// directive takes no options, and whatever it uses of this package must be exported. Write a loop
// for work on a whole slice, such as a sum, a scan or a search. A call costs a few nanoseconds, so
// a caller that mostly has under 32 values is faster with a loop of its own.
//
// # Rows
//
// Any other template does one row's work, and is the form that plans can fuse and that takes
// bitmaps. Its operands are its results and then its parameters; bools are bitmaps. It knows
// nothing of NULL, and reports a failure as a bool result. The directive takes these options:
//
//	export       the kernel's function over slices is public
//	scalar=p,q   these parameters are one value for all rows
//	table=p      this slice parameter is indexed by the rows
//	fold         the first parameter and result are an accumulator; also gives NAMEGrouped
//	few          a fold also gives NAMEFew, which holds the accumulators of four groups in registers
//	second=F     template F redoes the slow rows on vectors, unless they are very few: see lane.SecondPass
//	twin=t,u     these targets use the portable twin, which is faster there
//
// And for moving data:
//
//	indexed        no function is made; package kernels picks an instance by size or width
//	room=n         the table has at most n values, and that many can be read
//	planar=p       each element of this array is an operand of its own
//	dense=p,b      this operand has values only for the rows that bitmap b selects
//	packed=p,w,n   parameter p is bit-packed, and scalar w is its width: at most n, if that is given; no function is made
//	packedmsb=…    likewise, most significant bit first
package templates
