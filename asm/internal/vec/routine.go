package vec

import (
	"slices"

	"github.com/lanewise/lanewise/internal/ir"
)

// Bounds that the calling convention sets.
const (
	foldLanes   = 32 // accumulators in a State operand
	widestBlock = 64
)

// Frame is what a target needs to know to enter, repeat and leave a routine.
type Frame struct {
	// Operands are the kernel's, and then, if HasSlow, the bitmap of the rows left undone,
	// which starts at the routine's first row.
	Operands []ir.Operand
	HasSlow  bool
	Streams  bool // see ir.Kernel
	Block    int  // rows in one turn of the loop
	Size     int  // bytes of stack in use
}

// Reserve returns the offset of some bytes of the stack, aligned to their size.
func (f *Frame) Reserve(bytes int) int {
	offset := (f.Size + bytes - 1) / bytes * bytes
	f.Size = offset + bytes
	return offset
}

// ReserveBuffer is Reserve for what a loop appends: all its rows, and whole vectors past them.
func (f *Frame) ReserveBuffer(l *ir.Loop) int {
	offset := f.Reserve(widestBlock)
	f.Size += (l.Rows + widestBlock) * l.Operands[l.Append.Operand].Size
	return offset
}

// RowBits returns the bits that each row takes in an operand, or 0 if rows do not index it or it is bit-packed.
func RowBits(o ir.Operand) int {
	switch {
	case o.Role != ir.In && o.Role != ir.Out, o.IsPacked():
		return 0
	case o.Packing == ir.Bitmap:
		return 1
	}
	return 8 * o.Size
}

// routine is a kernel on its way to one target.
type routine struct {
	kernel      *ir.Kernel
	operands    []ir.Operand
	uses        map[*ir.Value]int
	onlyBitmaps map[*ir.Value]bool // the values that are logic on bitmaps alone
	aliases     []bool             // whether each operand is an output that may be an input too
}

// carried is a field of an accumulator, in one set of lanes.
type carried struct {
	home     Home
	class    Class
	versions []*Node // its value in each vector of the block that updates it
	initial  *Node
	sum      addend // what it holds, if it is a sum
}

// loop is the nodes of a routine.
type loop struct {
	*Builder
	body    []*Node
	carried []*carried
	finals  []*Node // the stores of the accumulators
	hasSlow bool
}

// Compile prints the routine for a kernel on a target.
func Compile(k *ir.Kernel, t Target) *Frame {
	r := analyze(k)
	width := 8
	if k.Has(ir.State) {
		width = 16 // so that no target has more than foldLanes
	}
	for _, v := range ir.Reachable(k.Roots()...) {
		width = max(width, v.Type.Bits())
	}
	for _, o := range k.Operands {
		for _, f := range o.Fields {
			width = max(width, f.Type.Bits())
		}
	}
	// One vector shows how wide the lanes must be, and how much of the machine the kernel takes.
	single := r.tryBuild(t, width)
	for single == nil {
		width *= 2
		single = r.tryBuild(t, width)
	}
	vectors, together := r.unroll(single)
	l := r.build(t, width, vectors, together)
	frame := &Frame{Operands: r.operands[:len(k.Operands)], HasSlow: l.hasSlow, Streams: k.Streams, Block: vectors * l.Lanes()}
	if l.hasSlow {
		frame.Operands = r.operands
	}
	l.print(t, frame)
	return frame
}

func analyze(k *ir.Kernel) *routine {
	r := &routine{
		kernel: k, operands: append(slices.Clone(k.Operands), ir.BitmapOperand("slow", ir.Out)),
		uses: map[*ir.Value]int{}, onlyBitmaps: map[*ir.Value]bool{},
	}
	for _, v := range k.Roots() {
		r.uses[v]++
	}
	for _, v := range ir.Reachable(k.Roots()...) {
		only := v.Type == ir.Bool && (v.Op == ir.Load && k.Operands[v.Operand].Packing == ir.Bitmap || ir.And <= v.Op && v.Op <= ir.Not)
		for _, arg := range v.Args {
			r.uses[arg]++
			only = only && r.onlyBitmaps[arg]
		}
		r.onlyBitmaps[v] = only
	}
	for _, out := range k.Operands {
		r.aliases = append(r.aliases, (out.Role == ir.Out || out.Role == ir.DenseOut) && slices.ContainsFunc(k.Operands, func(in ir.Operand) bool {
			return in.Role == ir.In && in.Packing == out.Packing && in.Size == out.Size
		}))
	}
	return r
}

// tryBuild builds as few vectors as fill a byte of a bitmap, or returns nil if lanes must be wider.
func (r *routine) tryBuild(t Target, width int) *loop {
	defer func() {
		if p := recover(); p != nil && (p != needWiderLanes{} || width == 64) {
			panic(p)
		}
	}()
	return r.build(t, width, max(1, width/t.Traits().VectorBytes), 1)
}

// Streams of bytes that lie a power of two apart, as BYTE_STREAM_SPLIT's often do, share a set of
// the cache. If they outnumber its ways, a line must be used up before the next stream evicts it.
const cacheWays, cacheLine = 8, 64

// planes returns the number of streams of bytes if the kernel only moves values to or from those.
func (r *routine) planes() int {
	n := 0
	for _, o := range r.kernel.Operands {
		if RowBits(o) == 8 {
			n++
		}
	}
	if n+1 != len(r.kernel.Operands) || r.kernel.Uses(func(v *ir.Value) bool { return v.Op != ir.Load && v.Op != ir.Const }) {
		return 0
	}
	return n
}

// linesOfValues returns the whole cache lines that some turns load of values that they split, by rising address.
// A transposition asks for them in a scattered order, in which they come slower from the second-level cache.
func (r *routine) linesOfValues(turns []turn) []*Node {
	all := scheduler{done: map[*Node]bool{}}
	for _, t := range turns {
		for _, n := range t.stores {
			all.add(n, func(n *Node) bool { return !n.invariant })
		}
	}
	lines := slices.DeleteFunc(all.order, func(n *Node) bool {
		return n.home == nil || n.home.Bytes != cacheLine || r.operands[n.home.Operand].Size == 1
	})
	slices.SortFunc(lines, func(a, b *Node) int { return a.home.Offset - b.home.Offset })
	return lines
}

// unroll decides how many vectors a turn of the loop has, and how many of those are interleaved
// to hide each other's latency. Interleaved vectors have accumulators of their own.
func (r *routine) unroll(single *loop) (vectors, together int) {
	lanes := single.Lanes()
	fewest := max(1, 8/lanes)
	size, need := len(single.body)/fewest, pressure(single.body)
	for _, c := range single.carried {
		need[c.class]++
	}
	if r.planes() > cacheWays && single.VectorBytes*2 == cacheLine {
		return 2, 2
	}
	fits := func(n int) bool {
		const forConstants = 2
		return n*need[Vector]+forConstants <= single.Registers[Vector] && n*need[Mask] <= single.Registers[Mask] &&
			(len(single.carried) == 0 || n*lanes <= foldLanes) && !r.kernel.Has(ir.DenseIn) && !r.kernel.Has(ir.DenseOut)
	}
	switch {
	case size <= 16:
		vectors = 4
	case size <= 48 || size <= 400 && fits(2):
		vectors = 2
	}
	if vectors = max(min(vectors, widestBlock/lanes), fewest); r.kernel.Has(ir.GroupState) {
		vectors = groupedBlock / lanes
	}
	if slices.ContainsFunc(r.kernel.Operands, ir.Operand.IsPacked) {
		vectors = min(vectors, packedBlock/lanes)
	}
	for together = vectors; together > 1 && !fits(together); {
		together /= 2
	}
	together = max(together, r.overlap(single, size, need[Mask]))
	return max(vectors, together), together
}

// overlap returns how many vectors to interleave even if they spill. Where most instructions wait for
// the one before, a CPU's scheduler fills up before it reaches the next vector, which costs more than spills do.
func (r *routine) overlap(single *loop, size, masks int) int {
	const (
		longChain, veryLongChain = 20, 48
		widestGraph              = 4 // instructions for each one in the chain
		largest                  = 512
		mostMasks                = 4
		mostRows                 = 32 // the twin does what does not fill a block
	)
	chain := 0
	for _, n := range single.body {
		chain = max(chain, n.depth)
	}
	special := func(o ir.Operand) bool {
		return o.IsPacked() || !slices.Contains([]ir.Role{ir.In, ir.Out, ir.Scalar, ir.Table}, o.Role)
	}
	switch {
	case single.VectorBytes == segmentBytes: // NEON's gain has not been measured
		return 1
	case chain < longChain, size > min(widestGraph*chain, largest), slices.ContainsFunc(r.kernel.Operands, special):
		return 1
	case chain >= veryLongChain:
		return min(4, mostRows/single.Lanes())
	case masks > mostMasks: // a spilled mask is slow to come back
		return 1
	}
	return min(2, mostRows/single.Lanes())
}

func (r *routine) build(t Target, width, vectors, together int) *loop {
	b := newBuilder(t, width)
	l := &loop{Builder: b}
	sets := make([]map[ir.Place]*carried, together)
	for i := range sets {
		sets[i] = l.carry(r, i*b.Lanes())
	}
	s := scheduler{done: map[*Node]bool{}}
	masks := make([][]*Node, len(r.operands)) // those that wait for their byte to fill
	for first := 0; first < vectors; first += together {
		var turns []turn
		var stores []*Node
		for i, set := range sets {
			lower := &lowering{
				Builder: b, routine: r, row: (first + i) * b.Lanes(), nodes: map[*ir.Value]lowered{},
				fields: map[int][]*Node{}, words: map[*ir.Value]*Node{}, states: map[ir.Place]*Node{},
			}
			turns = append(turns, lower.vector(set))
			l.hasSlow = lower.slow != nil
			for operand, mask := range turns[i].masks {
				if mask == nil {
					continue
				}
				if masks[operand] = append(masks[operand], mask); len(masks[operand])*b.Lanes() >= 8 {
					stores = append(stores, b.access(StoreMask, lower.address(operand), 0, masks[operand]...))
					masks[operand] = nil
				}
			}
		}
		if r.planes() >= cacheWays && b.VectorBytes == cacheLine {
			s.hold(r.linesOfValues(turns))
		}
		s.interleave(turns, stores)
	}
	l.body = s.order
	return l
}

// carry sets up the accumulators for the lanes from first on.
func (l *loop) carry(r *routine, first int) map[ir.Place]*carried {
	set := map[ir.Place]*carried{}
	for operand, o := range r.kernel.Operands {
		if o.Role != ir.State {
			continue
		}
		at := Address{operand, first * o.Size}
		var finals []*Node
		for field, initial := range l.loadValues(at, o.Shape) {
			c := &carried{class: initial.Class, initial: initial, home: Home{Bytes: l.VectorBytes}}
			set[ir.Place{Operand: operand, Field: field}], l.carried = c, append(l.carried, c)
			c.versions = []*Node{{Class: c.class, home: &c.home, depth: 1}}
			finals = append(finals, c.versions[0])
		}
		l.finals = append(l.finals, l.storeValues(at, o.Shape, finals)...)
	}
	return set
}

// turn is the work for one vector of rows.
type turn struct {
	results []*Node // are computed before any of stores, if an input may be an output
	updates []*Node
	stores  []*Node
	masks   []*Node // by operand
}

func (l *lowering) vector(set map[ir.Place]*carried) turn {
	for place, c := range set {
		l.states[place] = &Node{Class: c.class, home: &c.home, depth: 1}
		c.versions = append(c.versions, l.states[place])
	}
	results := make([][]*Node, len(l.operands))
	for operand, values := range l.kernel.Results {
		for _, v := range values {
			results[operand] = append(results[operand], l.low(v))
		}
	}
	if !l.kernel.Slow.Is(0) {
		l.leave(l.low(l.kernel.Slow))
	}
	t := turn{masks: make([]*Node, len(l.operands))}
	t.masks[len(l.operands)-1] = l.slow
	l.rank = 0
	for operand, fields := range results {
		o := l.operands[operand]
		for field, n := range fields {
			place := ir.Place{Operand: operand, Field: field}
			switch {
			case o.Role == ir.State:
				t.updates = append(t.updates, l.update(set[place], l.states[place], n))
			case n.home != nil && l.planes() > cacheWays: // read once
				fields[field] = l.Do(Copy, 0, n)
			case o.Role == ir.DenseOut:
				fields[field] = l.dense(Compress, o.By, n)
			case l.slow != nil && l.aliases[operand]: // scalar code will need the input
				fields[field] = l.blend(l.slow, l.loadRows(operand)[field], n)
			}
		}
		switch {
		case fields == nil, o.Role == ir.State:
		case o.Role == ir.GroupState:
			t.stores = append(t.stores, l.storeGroups(operand, fields)...)
		case o.Packing == ir.Bitmap && fields[0].home != nil: // an accumulator may change before the byte is full
			t.masks[operand] = l.Do(Copy, 0, fields[0])
		case o.Packing == ir.Bitmap:
			t.masks[operand] = fields[0]
		default:
			t.stores = append(t.stores, l.storeValues(l.address(operand), o.Shape, fields)...)
		}
	}
	if slices.Contains(l.aliases, true) {
		t.results = l.settle(&t)
	}
	for operand, o := range l.operands {
		if o.Role == ir.DenseIn || o.Role == ir.DenseOut {
			t.stores = append(t.stores, l.Make(Request{Op: Advance, Address: l.address(o.By), Imm: l.row % 8, Target: operand, Stride: o.Size}))
		}
	}
	return t
}

func (l *lowering) update(c *carried, old, next *Node) *Node {
	if l.slow != nil {
		next = l.blend(l.slow, old, next)
	}
	if next.home != nil {
		next = l.Do(Copy, 0, next)
	}
	return l.Add(&Node{Class: Effect, Args: []*Node{next}, updates: c})
}

// settle returns what must be in hand before the first store. A value that is stored as it was
// loaded is copied, or the allocator might read it from memory after another store has changed it.
func (l *lowering) settle(t *turn) []*Node {
	var results []*Node
	for _, store := range t.stores {
		if v := store.Args[0]; v.home != nil && v.home.Kind == InOperand && len(t.stores) > 1 {
			store.Args[0] = l.Do(Copy, 0, v)
		}
		results = append(results, store.Args[0])
	}
	return results
}
