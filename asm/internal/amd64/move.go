package amd64

import (
	"math/bits"
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
	"github.com/mmcloughlin/avo/x86"

	"github.com/lanewise/lanewise/asm/internal/vec"
)

// resize returns the node of an instruction whose source and result have other sizes.
func (r *routine) resize(i instruction, x *vec.Node, from, to int, immediates ...op) *vec.Node {
	n := &vec.Node{Args: []*vec.Node{x}, Emit: func(p vec.Placement) {
		r.add(i(append(slices.Clip(immediates), r.operandOf(p.Args[0], from), vector(p.Dst, to))...))
	}}
	if from < to {
		n.Memory = from
	}
	return n
}

// selectMove selects the operations that change the size or the order of elements.
func (r *routine) selectMove(b *vec.Builder, q vec.Request) *vec.Node {
	all, x, y := r.vectorBytes(), q.Args[0], q.Args[1]
	switch q.Op {
	case vec.FWiden:
		return r.resize(of(x86.VCVTPS2PD), x, all/2, all)
	case vec.FNarrow:
		return r.resize(r.pick(of(x86.VCVTPD2PSY), of(x86.VCVTPD2PS)), x, all, all/2)
	case vec.FToInt32:
		return b.DoImm(vec.ExtendS, 64, 32, b.Add(r.resize(r.pick(of(x86.VCVTTPD2DQY), of(x86.VCVTTPD2DQ)), x, all, all/2)))
	case vec.ExtendS:
		return r.resize(signExtend[widths{q.Imm, q.Width}], x, all*q.Imm/q.Width, all)
	case vec.ExtendU:
		return r.resize(zeroExtend[widths{q.Imm, q.Width}], x, all*q.Imm/q.Width, all)
	case vec.Narrow:
		return r.narrow(b, q)
	case vec.Shuffle, vec.ZipLo, vec.ZipHi:
		return r.plain(r.find(q.Op, q.Width), vec.Vector, q.Operands())
	case vec.Permute:
		return r.plain(r.find(q.Op, q.Width), vec.Vector, []*vec.Node{y, x})
	case vec.Permute2:
		return r.permute2(b, q)
	case vec.PermutePair:
		return r.overFirst(r.find(q.Op, q.Width), q.Args[2], x, y)
	case vec.Align:
		return r.align(b, x, y, q.Imm)
	case vec.Pack:
		return r.pack(b, q)
	case vec.SplitMask:
		return r.plain(of(x86.KSHIFTRQ), vec.Mask, q.Operands(), q.Imm)
	case vec.JoinMasks:
		return r.plain(joinMasks[8*all/q.Width], vec.Mask, []*vec.Node{y, x})
	case vec.ExtractSegment:
		return r.resize(r.pick(of(x86.VEXTRACTI128), of(x86.VEXTRACTI32X4)), x, all, 16, operand.U8(q.Imm))
	case vec.InsertSegment:
		return &vec.Node{Args: q.Operands(), Memory: 16, Emit: func(p vec.Placement) {
			r.insertSegment(q.Imm, r.operandOf(p.Args[1], 16), p.Args[0].Register, p.Dst)
		}}
	}
	return r.selectAccess(b, q)
}

func (r *routine) insertSegment(segment int, from op, into, dst int) {
	i := r.pick(of(x86.VINSERTI128), of(x86.VINSERTI32X4))
	r.add(i(operand.U8(segment), from, r.register(vec.Vector, into), r.register(vec.Vector, dst)))
}

func (r *routine) narrow(b *vec.Builder, q vec.Request) *vec.Node {
	x, all := q.Args[0], r.vectorBytes()
	switch {
	case r.avx512:
		return r.resize(truncate[widths{q.Imm, q.Width}], x, all, all*q.Imm/q.Width)
	case q.Imm == 32:
		return b.Do(vec.Permute, 32, x, b.Each(32, func(i int) uint64 { return uint64(2 * i % 8) }))
	}
	// Each half packs its elements where they belong in the result, so an OR joins them.
	narrow, wide := q.Imm/8, q.Width/8
	packed := b.Do(vec.Shuffle, 8, x, b.Each(8, func(i int) uint64 {
		if source := i%16/narrow*wide + i%narrow; source/16 == i/16 {
			return uint64(source % 16)
		}
		return 0x80
	}))
	return b.Do(vec.Or, 0, packed, b.DoImm(vec.ExtractSegment, 0, 1, packed))
}

// align moves whole words or segments first, since bytes move only within segments.
func (r *routine) align(b *vec.Builder, x, y *vec.Node, bytes int) *vec.Node {
	switch {
	case r.avx512 && bytes%4 == 0:
		return r.plain(of(x86.VALIGND), vec.Vector, []*vec.Node{y, x}, bytes/4)
	case bytes == 16 && x == y:
		return r.plain(of(x86.VPERMQ), vec.Vector, []*vec.Node{x}, 0b01_00_11_10)
	case bytes == 16:
		return r.plain(of(x86.VPERM2I128), vec.Vector, []*vec.Node{x, y}, 0x21)
	}
	low, high := b.DoImm(vec.Align, 0, bytes&^15, x, y), y
	if next := bytes&^15 + 16; next < r.vectorBytes() {
		high = b.DoImm(vec.Align, 0, next, x, y)
	}
	return r.plain(of(x86.VPALIGNR), vec.Vector, []*vec.Node{high, low}, bytes%16)
}

// pack saturates, so it first clears what would not fit. It works within segments, which then need putting in order.
func (r *routine) pack(b *vec.Builder, q vec.Request) *vec.Node {
	x, y, half := q.Args[0], q.Args[1], q.Width/2
	if r.avx512 && (half == 32 || r.target == IceLake) {
		even := make([]byte, 8*r.vectorBytes()/half)
		for i := range even {
			even[i] = byte(2 * i)
		}
		return b.Make(vec.Request{Op: vec.Permute2, Width: half, Args: q.Args, Data: string(even)})
	}
	var packed *vec.Node
	switch low := b.Splat(q.Width, 1<<half-1); {
	case half == 32:
		packed = r.plain(of(x86.VSHUFPS), vec.Vector, q.Operands(), 0b10_00_10_00)
	case q.Imm == vec.FitsSigned:
		packed = r.plain(packSigned[q.Width], vec.Vector, q.Operands())
	case q.Imm == vec.FitsUnsigned:
		packed = r.plain(packUnsigned[q.Width], vec.Vector, q.Operands())
	default:
		packed = r.plain(packUnsigned[q.Width], vec.Vector, []*vec.Node{b.Do(vec.And, 0, x, low), b.Do(vec.And, 0, y, low)})
	}
	if r.avx512 {
		return b.Do(vec.Permute, 64, b.Add(packed), b.Each(64, func(i int) uint64 { return uint64(i%4*2 + i/4) }))
	}
	return r.plain(of(x86.VPERMQ), vec.Vector, []*vec.Node{b.Add(packed)}, 0b11_01_10_00)
}

func (r *routine) permute2(b *vec.Builder, q vec.Request) *vec.Node {
	if !r.avx512 {
		return r.pickHalves(b, q.Args[0], q.Args[1], int(q.Data[0]/4), int(q.Data[4]/4))
	}
	args := []*vec.Node{q.Args[0], b.Each(q.Width, func(i int) uint64 { return uint64(q.Data[i]) }), q.Args[1]}
	return &vec.Node{Args: args, Memory: r.vectorBytes(), Destroys: []int{0}, Emit: func(p vec.Placement) {
		r.add(r.find(vec.Permute2, q.Width)(r.sources(args, p.Args)...))
	}}
}

// pickHalves returns two of the four halves of x and y. The low halves and the high halves are
// mostly wanted together, and then share one move across halves, which costs twice a blend.
func (r *routine) pickHalves(b *vec.Builder, x, y *vec.Node, low, high int) *vec.Node {
	const highFromSecond, inner = 0xf0, "\x04\x05\x06\x07\x08\x09\x0a\x0b"
	if low > high {
		x, y, low, high = y, x, low^2, high^2
	}
	crossed := func() *vec.Node {
		return b.Make(vec.Request{Op: vec.Permute2, Width: 32, Args: [4]*vec.Node{x, y}, Data: inner})
	}
	switch [2]int{low, high} {
	case [2]int{0, 2}:
		y = crossed()
	case [2]int{1, 3}:
		x = crossed()
	case [2]int{1, 2}:
		return r.plain(of(x86.VPERM2I128), vec.Vector, []*vec.Node{x, y}, low|high<<4)
	}
	return r.plain(of(x86.VPBLENDD), vec.Vector, []*vec.Node{x, y}, highFromSecond)
}

// selectAccess selects the operations on memory.
func (r *routine) selectAccess(b *vec.Builder, q vec.Request) *vec.Node {
	n := &vec.Node{Args: q.Operands()}
	switch lanes := b.Lanes(); q.Op {
	case vec.Broadcast:
		n.Emit = func(p vec.Placement) { r.broadcast(q, r.register(vec.Vector, p.Dst)) }
	case vec.Store:
		n.Class, n.Emit = vec.Effect, func(p vec.Placement) { r.store(vector(p.Args[0].Register, q.Imm), q.Imm, r.address(q.Address)) }
	case vec.LoadMask:
		n.Class, n.Emit = vec.Mask, func(p vec.Placement) { r.add(moveMask[lanes](r.address(q.Address), r.register(vec.Mask, p.Dst))) }
	case vec.StoreMask:
		return r.storeMask(b, q)
	case vec.Compress, vec.Expand:
		i := r.find(q.Op, q.Width)
		if i == nil {
			return nil
		}
		mask := q.Args[1]
		if mask == nil {
			mask = b.Make(vec.Request{Op: vec.LoadMask, Width: q.Width, Address: q.Address})
		}
		n = r.plain(i, vec.Vector, []*vec.Node{mask, q.Args[0]})
		n.Memory = 0 // the forms with memory are slow, and Compress's would be a store
	case vec.LoadPacked:
		n.Emit = func(p vec.Placement) { r.load(r.packedAddress(q), q.Imm, p.Dst) }
		if q.Imm < r.vectorBytes() {
			n.Emit = func(p vec.Placement) { r.add(r.broadcastSegment()(r.packedAddress(q), r.register(vec.Vector, p.Dst))) }
		}
	case vec.LoadByBits:
		n.Emit = func(p vec.Placement) {
			r.loadBits(q, lanes, p)
			r.add(x86.LEAQ(r.file.constant(q.Data), reg.RCX))
			r.add(x86.VPMOVZXBD(operand.Mem{Base: reg.RCX, Index: reg.RAX, Scale: 8}, r.register(vec.Vector, p.Dst)))
		}
	case vec.Advance:
		n.Class, n.Emit = vec.Effect, func(p vec.Placement) {
			r.loadBits(q, lanes, p)
			r.add(x86.POPCNTQ(reg.RAX, reg.RAX))
			if bits.OnesCount(uint(q.Stride)) == 1 {
				r.add(x86.SHLL(operand.U8(bits.TrailingZeros(uint(q.Stride))), reg.EAX))
			} else {
				r.add(x86.IMUL3Q(operand.U32(q.Stride), reg.RAX, reg.RAX))
			}
			r.add(x86.ADDQ(reg.RAX, r.pointers[q.Target]))
		}
	case vec.Gather:
		r.gather(n, q, lanes)
	case vec.LoadGroup:
		n.Emit = func(p vec.Placement) { r.load(r.accumulator(q), q.Imm, p.Dst) }
	case vec.StoreGroup:
		n.Class, n.Emit = vec.Effect, func(p vec.Placement) { r.store(vector(p.Args[0].Register, q.Imm), q.Imm, r.accumulator(q)) }
	}
	return n
}

// accumulator returns the memory of a LoadGroup or a StoreGroup.
func (r *routine) accumulator(q vec.Request) operand.Mem {
	r.add(x86.MOVL(r.address(vec.Address{Operand: q.Target, Offset: 4 * q.Row}), reg.EAX))
	switch words := q.Stride / 8; words {
	case 2, 3:
		r.add(x86.LEAQ(operand.Mem{Base: reg.RAX, Index: reg.RAX, Scale: uint8(words - 1)}, reg.RAX))
	default:
		r.add(x86.IMUL3Q(operand.U32(words), reg.RAX, reg.RAX))
	}
	return r.address(q.Address).Idx(reg.RAX, 8)
}

func (r *routine) broadcastSegment() instruction {
	return r.pick(of(x86.VBROADCASTI128), of(x86.VBROADCASTI32X4))
}

func (r *routine) broadcast(q vec.Request, dst reg.Register) {
	i := broadcast[8*q.Imm]
	if i == nil {
		i = r.broadcastSegment()
	}
	if q.Header {
		r.add(i(r.header(q.Operand).Offset(q.Offset), dst))
	} else {
		r.add(i(r.address(q.Address), dst))
	}
}

func (r *routine) store(from reg.Register, bytes int, to operand.Mem) {
	switch bytes {
	case 1:
		r.add(x86.VPEXTRB(operand.U8(0), from, to))
	case 2:
		r.add(x86.VPEXTRW(operand.U8(0), from, to))
	case 4:
		r.add(x86.VMOVD(from, to))
	case 8:
		r.add(x86.VMOVQ(from, to))
	default:
		r.moveVector(from, to)
	}
}

// loadBits puts a bit for each lane in AX.
func (r *routine) loadBits(q vec.Request, lanes int, p vec.Placement) {
	if q.Args[0] != nil {
		r.maskBits(p.Args[0].Register, lanes)
		return
	}
	r.add(loadScalar[max(lanes/8, 1)](r.address(q.Address), reg.EAX))
	if q.Imm > 0 {
		r.add(x86.SHRL(operand.U8(q.Imm), reg.EAX))
	} else if lanes < 8 {
		r.add(x86.ANDL(operand.U8(1<<lanes-1), reg.EAX))
	}
}

// maskBits puts a bit for each lane of a mask in AX. Without mask registers, lanes of 16 bits have two.
func (r *routine) maskBits(mask, lanes int) {
	switch from := vector(mask, r.vectorBytes()); {
	case r.avx512 && lanes == 64:
		r.add(x86.KMOVQ(r.register(vec.Mask, mask), reg.RAX))
	case r.avx512:
		r.add(moveMask[lanes](r.register(vec.Mask, mask), reg.EAX))
	case lanes == 4:
		r.add(x86.VMOVMSKPD(from, reg.EAX))
	case lanes == 8:
		r.add(x86.VMOVMSKPS(from, reg.EAX))
	default:
		r.add(x86.VPMOVMSKB(from, reg.EAX))
	}
}

func (r *routine) storeMask(b *vec.Builder, q vec.Request) *vec.Node {
	n := &vec.Node{Class: vec.Effect, Args: q.Operands()}
	if !r.avx512 && q.Width == 16 {
		n.Args = []*vec.Node{b.DoImm(vec.Narrow, 16, 8, q.Args[0])}
	}
	n.Emit = func(p vec.Placement) {
		mask := r.register(n.Args[0].Class, p.Args[0].Register)
		switch {
		case r.avx512:
			r.add(moveMask[b.Lanes()](mask, r.address(q.Address)))
		case q.Width == 8:
			r.add(x86.VPMOVMSKB(mask, reg.EAX))
			r.add(x86.MOVL(reg.EAX, r.address(q.Address)))
		case q.Width == 16:
			r.add(x86.VPMOVMSKB(mask, reg.EAX))
			r.add(x86.MOVW(reg.AX, r.address(q.Address)))
		case q.Width == 32:
			r.add(x86.VMOVMSKPS(mask, reg.EAX))
			r.add(x86.MOVB(reg.AL, r.address(q.Address)))
		default:
			r.add(x86.VMOVMSKPD(mask, reg.EAX))
			r.add(x86.VMOVMSKPD(r.register(vec.Vector, p.Args[1].Register), reg.ECX))
			r.add(x86.SHLL(operand.U8(4), reg.ECX))
			r.add(x86.ORL(reg.ECX, reg.EAX))
			r.add(x86.MOVB(reg.AL, r.address(q.Address)))
		}
	}
	return n
}

// gather uses the instruction on AVX-512. AVX2's is slower than scalar loads on many CPUs.
func (r *routine) gather(n *vec.Node, q vec.Request, lanes int) {
	table := func() operand.Mem {
		if q.Data == "" {
			return r.address(q.Address)
		}
		r.add(x86.LEAQ(r.file.constant(q.Data), reg.RDX))
		return operand.Mem{Base: reg.RDX}
	}
	scales := slices.Contains([]int{1, 2, 4, 8}, q.Stride)
	// The gather instructions are slower than single loads on elements that may cross cache lines.
	if r.avx512 && 8*q.Imm == q.Width && scales && q.Stride >= q.Imm {
		n.Early, n.Emit = true, func(p vec.Placement) {
			r.add(x86.KXNORQ(reg.K0, reg.K0, scratchMask))
			r.clear(p.Dst)
			index := r.register(vec.Vector, p.Args[0].Register)
			r.add(r.find(vec.Gather, q.Width)(table().Idx(index, uint8(q.Stride)), scratchMask, r.register(vec.Vector, p.Dst)))
		}
		return
	}
	n.Temps, n.Emit = 1, func(p vec.Placement) {
		r.toScratch(p.Args[0].Register)
		base, perSegment := table(), 128/q.Width
		for lane := range lanes {
			into := p.Dst
			if lane >= perSegment {
				into = p.Temps[0]
			}
			r.add(x86.MOVL(r.scratch.Offset(lane*q.Width/8), reg.EAX))
			element := base.Idx(reg.RAX, uint8(q.Stride))
			if !scales {
				r.add(x86.IMUL3Q(operand.U32(q.Stride), reg.RAX, reg.RAX))
				element.Scale = 1
			}
			r.insertElement(element, q.Imm, lane%perSegment*q.Width/8, vector(into, 16))
			if into != p.Dst && lane%perSegment == perSegment-1 {
				r.insertSegment(lane/perSegment, vector(into, 16), p.Dst, p.Dst)
			}
		}
	}
}

// toScratch puts a vector where scalar code can pick its lanes.
func (r *routine) toScratch(number int) {
	if r.scratch == nil {
		r.scratch = &operand.Mem{Base: stack, Disp: r.frame.Reserve(r.vectorBytes())}
	}
	r.moveVector(r.register(vec.Vector, number), *r.scratch)
}

// insertElement loads some bytes to an offset in x. The first in a segment clears the rest.
func (r *routine) insertElement(from operand.Mem, bytes, offset int, x reg.Register) {
	switch {
	case offset > 0:
		r.add(insert[8*bytes](operand.U8(offset/bytes), from, x, x))
	case bytes == 8:
		r.add(x86.VMOVQ(from, x))
	case bytes == 4:
		r.add(x86.VMOVD(from, x))
	default:
		r.add(loadScalar[bytes](from, reg.EAX))
		r.add(x86.VMOVD(reg.EAX, x))
	}
}
