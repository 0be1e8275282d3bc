package amd64

import (
	"cmp"
	"slices"

	avo "github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/x86"

	"github.com/lanewise/lanewise/asm/internal/vec"
)

// fuse returns one AVX-512 instruction for a request and the operation that it takes, or nil.
// That never costs more than the request alone, even if something else needs the operation too.
func (r *routine) fuse(b *vec.Builder, q vec.Request) *vec.Node {
	switch {
	case !r.avx512:
	case q.Op == vec.Select:
		return r.underMask(q)
	case truthTables[q.Op] != nil && q.Args[0].Class == vec.Vector:
		return r.ternaryLogic(q)
	case q.Op == vec.FMax:
		return r.floatMax(b, q)
	case q.Op == vec.Add:
		return cmp.Or(r.addTo(b, q.Width, q.Args[0], q.Args[1]), r.addTo(b, q.Width, q.Args[1], q.Args[0]))
	}
	return nil
}

// floatMax merges both orders of x86's maximum: the sign is set if both have it, and any other bit if either does.
func (r *routine) floatMax(b *vec.Builder, q vec.Request) *vec.Node {
	w, x, y := q.Width, q.Args[0], q.Args[1]
	const table = thirdBit&firstBit&secondBit | ^thirdBit&(firstBit|secondBit)
	return r.ternary(table, b.Do(vec.FGreater, w, x, y), b.Do(vec.FGreater, w, y, x), b.Splat(w, 1<<(w-1)))
}

// addTo returns one instruction that computes a term and adds it, or nil.
func (r *routine) addTo(b *vec.Builder, width int, sum, term *vec.Node) *vec.Node {
	inner, ok := term.Origin()
	switch mask := inner.Args[0]; {
	case !ok || inner.Width != width:
	case inner.Op == vec.DotPairs && r.target == IceLake:
		return r.overFirst(of(x86.VPDPWSSD), sum, inner.Args[0], inner.Args[1])
	case inner.Op == vec.Select && inner.Args[2].IsZero():
		return r.overFirst(r.find(vec.Add, width), sum, mask, sum, inner.Args[1])
	case inner.Op == vec.Select && inner.Args[1].IsZero() && mask.Negate != nil:
		return r.overFirst(r.find(vec.Add, width), sum, b.Do(vec.Not, 0, mask), sum, inner.Args[2])
	}
	return nil
}

// overFirst returns the node of an instruction whose result replaces its first argument.
func (r *routine) overFirst(i instruction, args ...*vec.Node) *vec.Node {
	return &vec.Node{Args: args, Memory: r.vectorBytes(), Destroys: []int{0}, Emit: func(p vec.Placement) { r.add(i(r.sources(args, p.Args)...)) }}
}

var maskable = []vec.Op{vec.Add, vec.Sub, vec.MinS, vec.MinU, vec.MaxS, vec.MaxU, vec.FAdd, vec.FSub, vec.FMul, vec.FLesser, vec.FGreater}

// underMask turns Select(mask, x op y, z) into the op, under the mask, onto z.
func (r *routine) underMask(q vec.Request) *vec.Node {
	mask, kept := q.Args[0], q.Args[2]
	inner, ok := q.Args[1].Origin()
	if !ok || !slices.Contains(maskable, inner.Op) || inner.Width != q.Width || kept.IsZero() || r.find(inner.Op, q.Width) == nil {
		return nil
	}
	args := []*vec.Node{kept, mask, inner.Args[0], inner.Args[1]}
	return r.overFirst(r.find(inner.Op, q.Width), args...)
}

var truthTables = map[vec.Op]func(x, y uint8) uint8{
	vec.And:    func(x, y uint8) uint8 { return x & y },
	vec.AndNot: func(x, y uint8) uint8 { return x &^ y },
	vec.Or:     func(x, y uint8) uint8 { return x | y },
	vec.Xor:    func(x, y uint8) uint8 { return x ^ y },
}

// The table of a function of three bits is its result on these bytes.
const firstBit, secondBit, thirdBit = 0xf0, 0xcc, 0xaa

func (r *routine) ternary(table uint8, args ...*vec.Node) *vec.Node {
	return r.overFirst(func(o ...op) (*avo.Instruction, error) {
		return x86.VPTERNLOGQ(append([]op{operand.U8(table)}, o...)...)
	}, args...)
}

// ternaryLogic does two operations of logic at once.
func (r *routine) ternaryLogic(q vec.Request) *vec.Node {
	for side, arg := range q.Operands() {
		inner, ok := arg.Origin()
		if !ok || truthTables[inner.Op] == nil || len(arg.Args) != 2 {
			continue
		}
		operands := [2]uint8{secondBit, secondBit}
		operands[side] = truthTables[inner.Op](firstBit, thirdBit)
		return r.ternary(truthTables[q.Op](operands[0], operands[1]), inner.Args[0], q.Args[1-side], inner.Args[1])
	}
	return nil
}
