// Package vec compiles the lane IR to a loop of vector instructions for any Target. It lowers
// values to a small set of operations, emulates those that a target lacks, unrolls, schedules
// and allocates registers. A target only selects and prints instructions.
//
// For dst[i] = a[i] >> 1 on bytes, lowering asks for a Load, a ShrImm of width 8 and a Store.
// AVX2 has no shift of bytes, so Select returns nil for that, and it is emulated by a ShrImm of
// width 16 and an And. The And's constant is the same in every row, so it is loaded before the loop.
package vec

import "github.com/lanewise/lanewise/internal/ir"

// Op is an operation on vectors whose elements have a Request's Width.
// A segment is 16 bytes of a vector.
type Op uint8

// Integer operations.
const (
	Add Op = iota
	Sub
	Mul
	MulHiU
	MulWideU // 64-bit products of the low halves
	MulWideS
	MinS
	MinU
	MaxS
	MaxU
	ShlImm // by Imm, less than Width
	ShrImm
	SarImm
	Shl // by each element of Args[1]; a count past Width shifts everything out, and Imm is 1 if there is none
	Shr
	Sar
	LeadingZeros
	OnesCount
	AddSatS
	AddSatU
	SubSatS
	SubSatU
	AverageU  // rounded up
	SumPairsS // each element is the sum of its two halves
	SumPairsU
	DotPairs  // each 32-bit element is the sum of the signed products of its halves
	Distances // each 64-bit element is the sum of the distances between its bytes
)

// Operations on bits and masks. The logic takes vectors or masks.
const (
	And    Op = iota + Distances + 1
	AndNot    // Args[0] &^ Args[1]
	Or
	Xor
	Not
	MaskConst // all lanes are Imm
	Eq
	LtS
	LtU
	HasBit // Args[0] has the one bit that Args[1] has
	Select // Args[1] where Args[0], else Args[2]
	Copy
)

// Float operations.
const (
	FAdd Op = iota + Copy + 1
	FSub
	FMul
	FDiv
	FMA
	FSqrt
	FFloor
	FCeil
	FTrunc
	FRoundEven
	FEq
	FLt
	FLe
	FLesser  // Args[0] if it is less than Args[1], else Args[1]
	FGreater // likewise
	FMin     // as Go's min; only for the targets that gain by it, since it has no emulation
	FMax
	FFromS
	FFromU
	FToS     // the least integer where out of range
	FToInt32 // likewise, from doubles, sign-extended
	FWiden   // the floats in the low half of a vector become doubles
	FNarrow  // and back
)

// Operations that move elements.
const (
	ExtendS Op = iota + FNarrow + 1 // the Imm-bit elements at the start of a vector widen to Width
	ExtendU
	Narrow      // and back; the rest of the vector is arbitrary
	Shuffle     // within each segment, the bytes of Args[0] that Args[1] indexes; 0x80 gives zero
	ShuffleOnto // Args[0], but the bytes of Args[1] where Args[2] has an index below 16
	ZipLo       // within each segment, the low elements of Args[0] and Args[1] in turn
	ZipHi
	Permute        // the elements of Args[0] that Args[1] indexes, modulo their number
	Permute2       // the elements of Args[0] and Args[1] that the bytes of Data index
	PermutePair    // the elements of Args[0] and Args[1] that Args[2] indexes, modulo their number
	InsertSegment  // Args[0] with the first segment of Args[1] as segment Imm
	ExtractSegment // segment Imm as the first
	Align          // the bytes of Args[0] from Imm on, and then those of Args[1]
	Pack           // the low halves of the elements of Args[0] and then of Args[1]; Imm is a Fit
	SplitMask      // the lanes of a mask from Imm on
	JoinMasks      // the lanes of Args[0] and then of Args[1]
	Compress       // the elements of Args[0] for the set bits at Address, from bit Imm, or for the mask Args[1], packed
	Expand         // and back
)

// A Fit says what is known of the elements that are packed.
const (
	FitsNothing = iota
	FitsSigned
	FitsUnsigned
)

// Operations on memory at a Request's Address.
const (
	Broadcast   Op = iota + Expand + 1 // Imm bytes, repeated
	Store                              // the first Imm bytes
	LoadMask                           // a bit for each lane, from a byte boundary
	StoreMask                          // as many masks as fill a byte
	LoadPacked                         // Imm bytes, repeated, from Offset bytes after the one in which the bit-packed value of Row starts
	LoadByBits                         // the entry of the table Data for the bits from bit Imm, one for each lane, or for the mask Args[0]
	Advance                            // moves dense operand Target on by the number of those bits that are set
	Gather                             // Imm bytes for each index in Args[0], Stride apart, in the table Data or else at Address
	LoadGroup                          // Imm bytes at Address in the accumulator, of Stride bytes, that operand Target numbers for Row
	StoreGroup                         // and back
	LoadMasked                         // the elements that the mask Args[0] selects, and zeros; only on targets with mask registers
	StoreMasked                        // those of the first Imm bytes of Args[0] that the mask Args[1] selects
	RowNumber                          // that of the block's first row, in each element
	Remaining                          // the rows from there on; bytes have at most MostRemaining
	JumpIfAny                          // to the label Data if the mask Args[0] has a lane; if Imm is 1, the row moves on to the first such
	Commit                             // jumps to the label Data if dense operand Target has passed its room, and else keeps what it has
)

// MostRemaining is more than a masked block has rows.
const MostRemaining = 126

// Address is a place in an operand: from the current row, or from the start if it has no rows.
type Address struct{ Operand, Offset int }

// Request asks for an operation. Equal requests share one Node.
type Request struct {
	Op    Op
	Width int
	Args  [4]*Node
	Imm   int
	Address
	Data   string
	Stride int
	Target int
	Row    int  // within the block
	Header bool // the Address is in a Table's slice header, not among its elements
}

// Operands returns the Args that are set.
func (r Request) Operands() []*Node {
	n := 0
	for n < len(r.Args) && r.Args[n] != nil {
		n++
	}
	return r.Args[:n]
}

// Class is a kind of register.
type Class uint8

// The classes.
const (
	Vector Class = iota
	Mask         // only on targets with mask registers
	Effect       // no register: the node is run for what it writes
)

// Node is an instruction, a few that belong together, or a value that lives in memory.
type Node struct {
	Class    Class
	Args     []*Node
	Memory   int   // the last argument may be in memory, of which this many bytes are read
	Commutes bool  // the last two arguments may be swapped
	Destroys []int // the result is written over one of these arguments
	Early    bool  // the result is written before the arguments are read for the last time
	Temps    int   // vector registers needed meanwhile
	Emit     func(Placement)
	Negate   func() *Node           // if set, gives the opposite mask at no extra cost
	Under    func(mask *Node) *Node // if set, gives this mask and another at no extra cost

	home      *Home // where a node without Emit is
	invariant bool
	origin    *Request // the last that it was made for
	depth     int
	rank      int // the position of its source in the kernel, or 0 if it should wait until needed
	note      string
	updates   *carried // for a node that ends a turn of an accumulator
	region    *region  // for a node that is a whole inner loop
	jumps     bool     // it may leave the block
}

// Origin returns what n was made as, unless it is the same in every row.
func (n *Node) Origin() (_ Request, ok bool) {
	if n.origin == nil || n.invariant {
		return Request{}, false
	}
	return *n.origin, true
}

// IsInvariant reports whether n is the same in every row.
func (n *Node) IsInvariant() bool { return n.invariant }

// RepeatedLane returns x and a lane of it, if n is a Shuffle that repeats that lane. Otherwise x is nil.
func (n *Node) RepeatedLane(width int) (x *Node, lane int) {
	r, ok := n.Origin()
	if !ok || r.Op != Shuffle || r.Args[1].constant() == "" {
		return nil, 0
	}
	pattern, size := r.Args[1].constant(), width/8
	lane = int(pattern[0]) / size
	for i := range len(pattern) {
		if pattern[i] >= segmentBytes || int(pattern[i]) != lane*size+i%size {
			return nil, 0
		}
	}
	return r.Args[0], lane
}

// Undo returns x, and the request's width and constant, if n was made as op of x. Otherwise x is nil.
func (n *Node) Undo(op Op) (x *Node, width, imm int) {
	if n.origin == nil || n.origin.Op != op {
		return nil, 0, 0
	}
	return n.origin.Args[0], n.origin.Width, n.origin.Imm
}

func (n *Node) negation() *Node {
	x, _, _ := n.Undo(Not)
	return x
}

// Placement tells Emit where the allocator has put things.
type Placement struct {
	Dst   int
	Args  []Location
	Temps []int
}

// Location is a register, unless Home is set.
type Location struct {
	Register int
	Home     *Home
}

// HomeKind is a kind of memory.
type HomeKind uint8

// The kinds.
const (
	InFrame   HomeKind = iota // at Offset
	InPool                    // the constant Data
	InOperand                 // at Address
)

// Home is memory that holds the first Bytes of a value. Loading it zeroes the rest.
type Home struct {
	Kind HomeKind
	Address
	Data  string
	Bytes int
}

// Traits are the facts about a target that shape the code.
type Traits struct {
	VectorBytes  int
	Registers    [Effect]int // by class; with no Mask registers, a mask is a vector of all-ones lanes
	Permutes     bool        // Permute2 takes any pattern, not only whole segments, and Permute takes 16-bit elements
	Finest       int         // if not 0, both take elements from this many bits up, and should be used to move fields
	ShufflesOnto bool        // it has ShuffleOnto, and its vectors are one segment
	AddsPairs    bool        // adding a SumPairsS or a SumPairsU to a vector is one instruction
}

// Machine is an instruction set, and the text of one routine as it is printed.
type Machine interface {
	Traits() Traits
	// Select returns the instructions for a request, or nil if the target lacks them.
	Select(b *Builder, r Request) *Node

	Load(c Class, register int, from *Home)
	Spill(c Class, register int, to *Home)
	Move(c Class, dst, src int)
	Comment(text string)
}

// Target prints the routine of an ir.Kernel.
type Target interface {
	Machine
	// Begin is followed by the code before the loop, Loop by its body, Repeat by the code after it.
	Begin(f *Frame)
	Loop()
	Repeat()
	End()
}

// LoopTarget prints the routine of an ir.Loop.
type LoopTarget interface {
	Machine
	Enter(l *ir.Loop, regions []*ir.Region, f *Frame)
	// Label starts a block of rows, if it is the top of a loop.
	Label(name string, isTop bool)
	JumpIfFewer(rows int, label string)
	// Step moves on by some rows, and jumps back while at least so many others remain.
	Step(rows, least int, label string)
	// Leave returns the rows that are done.
	Leave()

	// BeginTurns is followed by the body of a region, and EndTurn by its test, unless it is counted.
	// EndTurn jumps to giveUp once the block has had ir.MaxTurns.
	BeginTurns(r *ir.Region, label string)
	EndTurn(r *ir.Region, label, giveUp string)
}

// IsLimited reports whether the turns of a region count against ir.MaxTurns. Go has checked the others.
func IsLimited(r *ir.Region) bool { return r.Count == nil || r.Outer != nil }
