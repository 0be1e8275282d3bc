package amd64

import (
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
	"github.com/mmcloughlin/avo/x86"

	"github.com/lanewise/lanewise/asm/internal/vec"
)

func (r *routine) find(o vec.Op, width int) instruction {
	own := onlyAVX2
	if r.avx512 {
		own = onlyAVX512
	}
	if i := onlyIceLake[o][width]; i != nil && r.target == IceLake {
		return i
	}
	if i := own[o][width]; i != nil {
		return i
	}
	return common[o][width]
}

var commutative = []vec.Op{
	vec.Add, vec.Mul, vec.MulHiU, vec.MulWideU, vec.MulWideS, vec.MinS, vec.MinU, vec.MaxS, vec.MaxU,
	vec.And, vec.Or, vec.Xor, vec.Eq, vec.FAdd, vec.FMul,
	vec.AddSatS, vec.AddSatU, vec.AverageU, vec.DotPairs, vec.Distances,
}

// Immediates of VCMPPS and VPCMP. Setting the bit negated gives the opposite predicate.
const (
	equal       = 0
	less        = 1
	lessOrEqual = 2
	negated     = 4
)

// roundingModes are immediates of VROUNDPS and VRNDSCALEPS; 8 suppresses the inexact exception.
var roundingModes = map[vec.Op]int{vec.FRoundEven: 8, vec.FFloor: 9, vec.FCeil: 10, vec.FTrunc: 11}

// plain returns the node of an instruction on whole registers: in Go's order, it takes its
// immediates, its arguments from last to first, and its result.
func (r *routine) plain(i instruction, class vec.Class, args []*vec.Node, immediates ...int) *vec.Node {
	n := &vec.Node{Class: class, Args: args}
	if args[len(args)-1].Class == vec.Vector {
		n.Memory = r.vectorBytes()
	}
	n.Emit = func(p vec.Placement) {
		r.add(i(append(r.sources(args, p.Args, immediates...), r.register(class, p.Dst))...))
	}
	return n
}

func (r *routine) sources(args []*vec.Node, at []vec.Location, immediates ...int) []op {
	var ops []op
	for _, immediate := range immediates {
		ops = append(ops, operand.U8(immediate))
	}
	for i, arg := range slices.Backward(args) {
		if arg.Class == vec.Mask {
			ops = append(ops, r.register(vec.Mask, at[i].Register))
		} else {
			ops = append(ops, r.operandOf(at[i], r.vectorBytes()))
		}
	}
	return ops
}

// Select implements vec.Target.
func (r *routine) Select(b *vec.Builder, q vec.Request) *vec.Node {
	if fused := r.fuse(b, q); fused != nil {
		return fused
	}
	args := q.Operands()
	if q.Op >= vec.FWiden || q.Op == vec.FToInt32 {
		return r.selectMove(b, q)
	}
	switch q.Op {
	case vec.Copy:
		class := args[0].Class
		return &vec.Node{Class: class, Args: args, Emit: func(p vec.Placement) { r.Move(class, p.Dst, p.Args[0].Register) }}
	case vec.AndNot: // x86 inverts the first
		args = []*vec.Node{args[1], args[0]}
	case vec.FFloor, vec.FCeil, vec.FTrunc, vec.FRoundEven:
		return r.plain(r.find(vec.FFloor, q.Width), vec.Vector, args, roundingModes[q.Op])
	case vec.Eq, vec.LtS, vec.LtU, vec.FEq, vec.FLt, vec.FLe:
		return r.compare(b, q)
	case vec.Select:
		return r.blend(q.Width, args[0], args[1], args[2])
	case vec.SumPairsS, vec.SumPairsU:
		return r.sumPairs(b, q)
	case vec.MaskConst:
		return r.maskConst(q.Imm != 0)
	}
	if args[0].Class == vec.Mask {
		return r.maskLogic(q.Op, args)
	}
	i := r.find(q.Op, q.Width)
	if i == nil {
		return nil
	}
	n := r.plain(i, vec.Vector, args)
	n.Commutes = slices.Contains(commutative, q.Op)
	switch q.Op {
	case vec.ShlImm, vec.ShrImm, vec.SarImm:
		n = r.plain(i, vec.Vector, args, q.Imm)
		n.Memory = 0
	case vec.FMA:
		n.Destroys = []int{0, 1}
		n.Emit = func(p vec.Placement) {
			other := p.Args[0]
			if other.Register == p.Dst {
				other = p.Args[1]
			}
			r.add(i(append(r.sources(args[1:], []vec.Location{other, p.Args[2]}), r.register(vec.Vector, p.Dst))...))
		}
	}
	return n
}

// sumPairs multiplies by ones and adds.
func (r *routine) sumPairs(b *vec.Builder, q vec.Request) *vec.Node {
	x, ones := q.Args[0], b.Splat(q.Width/2, 1)
	switch {
	case q.Width == 16 && q.Op == vec.SumPairsU: // the first bytes are unsigned, and the second signed
		return r.plain(of(x86.VPMADDUBSW), vec.Vector, []*vec.Node{x, ones})
	case q.Width == 16:
		return r.plain(of(x86.VPMADDUBSW), vec.Vector, []*vec.Node{ones, x})
	case q.Width == 32 && q.Op == vec.SumPairsS:
		return b.Do(vec.DotPairs, 32, x, ones)
	}
	return nil
}

func (r *routine) maskConst(set bool) *vec.Node {
	if !r.avx512 {
		return nil
	}
	i := of(x86.KXORQ)
	if set {
		i = of(x86.KXNORQ)
	}
	return &vec.Node{Class: vec.Mask, Emit: func(p vec.Placement) { r.add(i(reg.K0, reg.K0, r.register(vec.Mask, p.Dst))) }}
}

// maskLogic folds a negation or a conjunction into the comparison that it follows.
func (r *routine) maskLogic(o vec.Op, args []*vec.Node) *vec.Node {
	switch {
	case o == vec.Not && args[0].Negate != nil:
		return args[0].Negate()
	case o == vec.And && args[1].Under != nil:
		return args[1].Under(args[0])
	case o == vec.And && args[0].Under != nil:
		return args[0].Under(args[1])
	}
	return r.plain(maskLogic[o], vec.Mask, args)
}

func (r *routine) compare(b *vec.Builder, q vec.Request) *vec.Node {
	args := q.Operands()
	i, predicate := r.find(q.Op, q.Width), less
	switch q.Op {
	case vec.FEq, vec.FLt, vec.FLe:
		i, predicate = r.find(vec.FEq, q.Width), []int{equal, less, lessOrEqual}[q.Op-vec.FEq]
	case vec.Eq:
		if predicate = equal; r.avx512 {
			i = r.find(vec.LtS, q.Width)
		}
	}
	switch {
	case i == nil:
		return nil
	case r.avx512:
		return r.compareToMask(i, args, predicate)
	case q.Op == vec.LtS: // AVX2 has only "greater"
		return r.plain(i, vec.Vector, []*vec.Node{args[1], args[0]})
	case q.Op == vec.Eq:
		n := r.plain(i, vec.Vector, args)
		n.Commutes = true
		return n
	}
	return r.plain(i, b.MaskClass(), args, predicate)
}

func (r *routine) compareToMask(i instruction, args []*vec.Node, predicate int) *vec.Node {
	n := r.plain(i, vec.Mask, args, predicate)
	n.Negate = func() *vec.Node { return r.compareToMask(i, args, predicate^negated) }
	n.Under = func(mask *vec.Node) *vec.Node {
		return &vec.Node{Class: vec.Mask, Args: append([]*vec.Node{mask}, args...), Memory: n.Memory, Emit: func(p vec.Placement) {
			r.add(i(append(r.sources(args, p.Args[1:], predicate), r.register(vec.Mask, p.Args[0].Register), r.register(vec.Mask, p.Dst))...))
		}}
	}
	return n
}

func (r *routine) blend(width int, cond, yes, no *vec.Node) *vec.Node {
	i, values := r.find(vec.Select, width), []*vec.Node{no, yes}
	if r.avx512 && no.IsZero() {
		i, values = moveOrZero[width], values[1:]
	}
	return &vec.Node{Args: append([]*vec.Node{cond}, values...), Memory: r.vectorBytes(), Emit: func(p vec.Placement) {
		mask, dst := r.register(cond.Class, p.Args[0].Register), r.register(vec.Vector, p.Dst)
		if sources := r.sources(values, p.Args[1:]); r.avx512 {
			r.add(i(append(sources, mask, dst)...))
		} else {
			r.add(x86.VPBLENDVB(mask, sources[0], sources[1], dst))
		}
	}}
}
