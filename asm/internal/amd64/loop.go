package amd64

import (
	"fmt"
	"slices"

	"github.com/mmcloughlin/avo/attr"
	avo "github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
	"github.com/mmcloughlin/avo/x86"

	"github.com/lanewise/lanewise/asm/internal/vec"
	"github.com/lanewise/lanewise/internal/ir"
	"github.com/lanewise/lanewise/internal/lane"
)

const loopSignature = "func(args *byte, rows, tier int) (done int)"

func loopArgument(name string) operand.Mem {
	return operand.NewParamAddr(name, 8*slices.Index([]string{"args", "rows", "tier", "done"}, name))
}

// loopRoutine is the function of an ir.Loop.
type loopRoutine struct {
	*routine
	loop     *ir.Loop
	counters map[int]op // of the counted regions, by ID
	turns    op         // how many more a block may take, or nil
	labels   int

	// What is appended goes to the stack in whole vectors, and in the end is copied exactly.
	buffer, limit, committed operand.Mem
}

// LoopRoutine starts the function of a loop for "avx2", "avx512" or IceLake.
func (f *File) LoopRoutine(target, symbol string) vec.LoopTarget {
	return &loopRoutine{routine: f.start(target, symbol, loopSignature), counters: map[int]op{}}
}

// DropIfPlain drops the last routine, and reports so, if it needs nothing that IceLake adds.
func (f *File) DropIfPlain() (dropped bool) {
	last := len(f.routines) - 1
	for _, i := range f.routines[last].function.Instructions() {
		if slices.ContainsFunc(i.ISA, func(extension string) bool { return slices.Contains(iceLakeExtensions, extension) }) {
			return false
		}
	}
	f.routines = f.routines[:last]
	return true
}

// Dispatch adds a function that jumps to the routine for its tier. Those for AVX2, AVX-512 and
// perhaps IceLake are given in that order.
func (f *File) Dispatch(symbol string, routines []string) {
	r := f.start("avx2", symbol, loopSignature)
	r.function.Attributes = attr.NOSPLIT
	for i, routine := range slices.Backward(routines) {
		lower := fmt.Sprint("lower", i)
		if i > 0 {
			r.add(x86.CMPQ(loopArgument("tier"), operand.U8([]lane.Tier{1: lane.TierAVX512, 2: lane.TierIceLake}[i])))
			r.add(x86.JLT(operand.LabelRef(lower)))
		}
		r.add(x86.JMP(operand.LabelRef("·" + routine + "(SB)")))
		if i > 0 {
			r.function.AddLabel(avo.Label(lower))
		}
	}
}

func (r *loopRoutine) Traits() vec.Traits {
	traits := r.routine.Traits()
	traits.Finest = map[string]int{"avx512": 16, IceLake: 8}[r.target]
	return traits
}

func (r *loopRoutine) slot() operand.Mem { return operand.Mem{Base: stack, Disp: r.frame.Reserve(8)} }

func (r *loopRoutine) Enter(l *ir.Loop, regions []*ir.Region, f *vec.Frame) {
	r.start(f)
	r.loop = l
	free := pointerRegisters
	take := func() op {
		if len(free) == 0 {
			return r.slot()
		}
		defer func() { free = free[1:] }()
		return free[0]
	}
	r.add(x86.MOVQ(loopArgument("args"), reg.RCX))
	byField := map[int]op{}
	fetch := func(roles ...ir.Role) {
		for i, p := range l.Pointers[1:] {
			if !slices.Contains(roles, l.Operands[i+1].Role) {
				continue
			}
			if byField[p.Field] == nil {
				byField[p.Field] = take()
				r.copy(operand.Mem{Base: reg.RCX, Disp: r.offsetOf(p.Field)}, byField[p.Field])
			}
			r.pointers[i+1] = byField[p.Field]
			r.offsets[i+1] = p.Offset
			r.backward[i+1] = p.Backward
		}
	}
	// Registers go first to what changes most often.
	for _, region := range regions {
		if region.Count != nil {
			r.counters[region.ID] = take()
		}
		if r.turns == nil && vec.IsLimited(region) {
			r.turns = take()
		}
	}
	if l.Append != nil {
		r.enterAppend(take())
	}
	fetch(ir.In, ir.Out, ir.Scalar)
	fetch(ir.Table)
	r.pointers[0] = take()
	r.copy(reg.RCX, r.pointers[0])
	fetch(ir.State)
	r.add(x86.XORL(row.As32(), row.As32()))
}

func (r *loopRoutine) enterAppend(cursor op) {
	a := r.loop.Append
	r.limit, r.committed = r.slot(), r.slot()
	r.buffer = operand.Mem{Base: stack, Disp: r.frame.ReserveBuffer(r.loop)}
	r.pointers[a.Operand] = cursor
	r.add(x86.LEAQ(r.buffer, reg.RAX))
	r.add(x86.MOVQ(reg.RAX, cursor))
	r.add(x86.MOVQ(reg.RAX, r.committed))
	r.add(x86.ADDQ(operand.Mem{Base: reg.RCX, Disp: r.offsetOf(a.Room)}, reg.RAX))
	r.add(x86.MOVQ(reg.RAX, r.limit))
}

// copy moves a word, through AX if both places are in memory.
func (r *loopRoutine) copy(from, to op) {
	if operand.IsMem(from) && operand.IsMem(to) {
		r.add(x86.MOVQ(from, reg.RAX))
		from = reg.RAX
	}
	r.add(x86.MOVQ(from, to))
}

func (r *loopRoutine) offsetOf(field int) int { return r.loop.Operands[0].Fields[field].Offset }

// field returns a field of the argument block.
func (r *loopRoutine) field(field int) operand.Mem {
	return r.address(vec.Address{Offset: r.offsetOf(field)})
}

func (r *loopRoutine) Label(name string, isTop bool) {
	if !isTop {
		r.function.AddLabel(avo.Label(name))
		return
	}
	r.top(name)
	if r.turns != nil {
		r.add(x86.MOVQ(operand.U32(ir.MaxTurns), r.turns))
	}
}

// compareRemaining sets the flags by whether so many rows pass the end.
func (r *loopRoutine) compareRemaining(rows int) {
	r.add(x86.LEAQ(operand.Mem{Base: row, Disp: rows}, reg.RAX))
	r.add(x86.CMPQ(reg.RAX, loopArgument("rows")))
}

func (r *loopRoutine) JumpIfFewer(rows int, label string) {
	r.compareRemaining(rows)
	r.add(x86.JGT(operand.LabelRef(label)))
}

func (r *loopRoutine) Step(rows, least int, label string) {
	r.loop.EachPointer(func(i int, p ir.Pointer) {
		switch step := vec.RowBits(r.loop.Operands[i]) / 8 * rows; {
		case p.Backward:
			r.add(x86.SUBQ(operand.U32(step), r.pointers[i]))
		case step > 0 && !r.indexed(i):
			r.add(x86.ADDQ(operand.U32(step), r.pointers[i]))
		}
	})
	r.add(x86.ADDQ(operand.U32(rows), row))
	r.compareRemaining(least)
	r.add(x86.JLE(operand.LabelRef(label)))
}

func (r *loopRoutine) Leave() {
	// A masked block counts whole.
	r.add(x86.CMPQ(row, loopArgument("rows")))
	r.add(x86.CMOVQGT(loopArgument("rows"), row))
	r.add(x86.MOVQ(row, loopArgument("done")))
	if a := r.loop.Append; a != nil {
		r.add(x86.MOVQ(loopArgument("args"), reg.RDX))
		r.add(x86.MOVQ(operand.Mem{Base: reg.RDX, Disp: r.offsetOf(r.loop.Pointers[a.Operand].Field)}, reg.RDI))
		r.add(x86.LEAQ(r.buffer, reg.RSI))
		r.add(x86.MOVQ(r.committed, reg.RCX))
		r.add(x86.SUBQ(reg.RSI, reg.RCX))
		r.add(x86.MOVQ(reg.RCX, operand.Mem{Base: reg.RDX, Disp: r.offsetOf(a.Count)}))
		r.function.AddInstruction(&avo.Instruction{Opcode: "REP"})
		r.function.AddInstruction(&avo.Instruction{Opcode: "MOVSB"})
	}
	r.leave()
}

func (r *loopRoutine) BeginTurns(region *ir.Region, label string) {
	switch count := region.Count; {
	case count == nil:
	case count.IsConst():
		r.add(x86.MOVQ(operand.U32(count.Aux), r.counters[region.ID]))
	default:
		r.copy(r.field(int(count.Aux)), r.counters[region.ID])
	}
	r.top(label)
}

// movePointers adds a field of the argument block to each pointer that a region moves, or subtracts it.
func (r *loopRoutine) movePointers(region *ir.Region, by instruction, field func(ir.Move) int) {
	r.loop.EachMove(region, func(i int, m ir.Move) {
		var amount op = r.field(field(m))
		if operand.IsMem(r.pointers[i]) {
			r.add(x86.MOVQ(amount, reg.RAX))
			amount = reg.RAX
		}
		r.add(by(amount, r.pointers[i]))
	})
}

func (r *loopRoutine) EndTurn(region *ir.Region, label, giveUp string) {
	if vec.IsLimited(region) {
		r.add(x86.DECQ(r.turns))
		r.add(x86.JEQ(operand.LabelRef(giveUp)))
	}
	if region.Count != nil {
		r.movePointers(region, of(x86.ADDQ), func(m ir.Move) int { return m.Step })
		r.add(x86.DECQ(r.counters[region.ID]))
		r.add(x86.JNE(operand.LabelRef(label)))
		r.movePointers(region, of(x86.SUBQ), func(m ir.Move) int { return m.Total })
	}
}

func (r *loopRoutine) newLabel(stem string) string {
	r.labels++
	return fmt.Sprint(stem, r.labels)
}

// Select implements vec.Machine.
func (r *loopRoutine) Select(b *vec.Builder, q vec.Request) *vec.Node {
	n := &vec.Node{Args: q.Operands()}
	switch q.Op {
	case vec.LoadMasked:
		n.Emit = func(p vec.Placement) {
			r.add(moveOrZero[q.Width](r.address(q.Address), r.register(vec.Mask, p.Args[0].Register), r.register(vec.Vector, p.Dst)))
		}
	case vec.StoreMasked:
		r.storeMasked(n, q)
	case vec.RowNumber:
		n.Emit = func(p vec.Placement) { r.splat(row, q.Width, p.Dst) }
	case vec.Remaining:
		n.Emit = func(p vec.Placement) {
			r.add(x86.MOVQ(loopArgument("rows"), reg.RAX))
			r.add(x86.SUBQ(row, reg.RAX))
			if q.Width == 8 { // wider elements hold any number of rows
				r.add(x86.MOVL(operand.U32(vec.MostRemaining), reg.ECX))
				r.add(x86.CMPQ(reg.RAX, reg.RCX))
				r.add(x86.CMOVQGT(reg.RCX, reg.RAX))
			}
			r.splat(reg.RAX, q.Width, p.Dst)
		}
	case vec.JumpIfAny:
		n.Class, n.Emit = vec.Effect, func(p vec.Placement) { r.jumpIfAny(q, p.Args[0].Register) }
	case vec.Commit:
		n.Class, n.Emit = vec.Effect, func(vec.Placement) {
			r.add(x86.MOVQ(r.pointers[q.Target], reg.RAX))
			r.add(x86.CMPQ(reg.RAX, r.limit))
			r.add(x86.JHI(operand.LabelRef(q.Data)))
			r.add(x86.MOVQ(reg.RAX, r.committed))
		}
	default:
		return r.routine.Select(b, q)
	}
	return n
}

// splat puts a general register in every element.
func (r *loopRoutine) splat(from reg.GPPhysical, width, dst int) {
	var source op = from.As32()
	switch {
	case !r.avx512:
		source = vector(dst, 16)
		r.add(x86.VMOVQ(from, source))
	case width == 64:
		source = from
	}
	r.add(broadcast[width](source, r.register(vec.Vector, dst)))
}

func (r *loopRoutine) jumpIfAny(q vec.Request, mask int) {
	lanes := 8 * r.vectorBytes() / q.Width
	if q.Imm == 0 && r.avx512 {
		r.add(testMask[lanes](r.register(vec.Mask, mask), r.register(vec.Mask, mask)))
	} else {
		r.maskBits(mask, lanes)
		r.add(x86.TESTQ(reg.RAX, reg.RAX))
	}
	if q.Imm == 0 {
		r.add(x86.JNE(operand.LabelRef(q.Data)))
		return
	}
	none := r.newLabel("none")
	r.add(x86.JEQ(operand.LabelRef(none)))
	r.add(x86.BSFQ(reg.RAX, reg.RAX))
	if !r.avx512 && q.Width == 16 {
		r.add(x86.SHRL(operand.U8(1), reg.EAX))
	}
	r.add(x86.ADDQ(reg.RAX, row))
	r.add(x86.JMP(operand.LabelRef(q.Data)))
	r.function.AddLabel(avo.Label(none))
}

// storeMasked stores an element at a time on AVX2, whose own masked stores lack bytes, are slow on
// AMD's CPUs, and may there fault on what they skip.
func (r *loopRoutine) storeMasked(n *vec.Node, q vec.Request) {
	n.Class = vec.Effect
	if r.avx512 {
		n.Emit = func(p vec.Placement) {
			r.add(moveSome[q.Width](vector(p.Args[0].Register, q.Imm), r.register(vec.Mask, p.Args[1].Register), r.address(q.Address)))
		}
		return
	}
	n.Temps, n.Emit = 1, func(p vec.Placement) {
		size := q.Width / 8
		some := r.newLabel("some")
		next := r.newLabel("next")
		end := r.newLabel("stored")
		firstBytes := uint32(0)
		for offset := 0; offset < q.Imm; offset += size {
			firstBytes |= 1 << offset
		}
		r.add(x86.VPMOVMSKB(r.register(vec.Vector, p.Args[1].Register), reg.EAX))
		r.add(x86.ANDL(operand.U32(firstBytes), reg.EAX))
		r.add(x86.JEQ(operand.LabelRef(end)))
		r.add(x86.LEAQ(r.address(q.Address), reg.RDX))
		r.add(x86.CMPL(reg.EAX, operand.U32(firstBytes)))
		r.add(x86.JNE(operand.LabelRef(some)))
		r.store(vector(p.Args[0].Register, q.Imm), q.Imm, operand.Mem{Base: reg.RDX})
		r.add(x86.JMP(operand.LabelRef(end)))
		r.function.AddLabel(avo.Label(some))
		r.toScratch(p.Args[0].Register)
		r.function.AddLabel(avo.Label(next))
		r.add(x86.BSFL(reg.EAX, reg.ECX))
		element := vector(p.Temps[0], 16)
		r.add(broadcast[q.Width](r.scratch.Idx(reg.RCX, 1), element))
		r.store(element, size, operand.Mem{Base: reg.RDX, Index: reg.RCX, Scale: 1})
		r.add(x86.LEAL(operand.Mem{Base: reg.RAX, Disp: -1}, reg.ECX))
		r.add(x86.ANDL(reg.ECX, reg.EAX))
		r.add(x86.JNE(operand.LabelRef(next)))
		r.function.AddLabel(avo.Label(end))
	}
}
