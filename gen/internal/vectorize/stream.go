package vectorize

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"

	"github.com/lanewise/lanewise/gen/internal/affine"
	"github.com/lanewise/lanewise/gen/internal/lift"
	"github.com/lanewise/lanewise/internal/ir"
)

// widestRow is the longest stride, in bytes, of a stream. Vectors move all of that for each row.
const widestRow = 128

// stream is the accesses to an object that keep their distance from each other.
type stream struct {
	object *lift.Object
	base   *ir.Value
	stride int
	turns  []affine.Turn

	loads, stores []access
	pointer       ir.Pointer
}

// access is a load or a store, some bytes from its stream's base.
type access struct {
	lift.Moment
	offset, size int
	element      *ir.Value  // of a load
	store        lift.Store // of a store
}

func (a access) end() int { return a.offset + a.size }

// field returns the access as a field of a window that begins at start.
func (a access) field(t ir.Type, start int) ir.Field {
	return ir.Field{Type: t, Offset: a.offset - start, Path: fmt.Sprintf("%+d", a.offset)}
}

// meets reports whether a, moved by shift bytes, shares one with b.
func (a access) meets(b access, shift int) bool {
	return a.offset+shift < b.end() && b.offset < a.end()+shift
}

func (s *stream) rowBytes() int { return max(s.stride, -s.stride) }

// splitOffset is Split, but moves to the base what is too far for an instruction's displacement.
func (p *planner) splitOffset(f affine.Form) affine.Parts {
	const nearBits = 24
	parts := p.Split(f)
	near := parts.Const << (64 - nearBits) >> (64 - nearBits)
	parts.Base = p.Op(ir.Add, parts.Base, p.Int(parts.Const-near))
	parts.Const = near
	return parts
}

func (p *planner) streamOf(o *lift.Object, parts affine.Parts) *stream {
	for _, s := range p.streams {
		if s.object == o && s.base == parts.Base && s.stride == int(parts.Row) && slices.Equal(s.turns, parts.Turns) {
			return s
		}
	}
	p.streams = append(p.streams, &stream{object: o, base: parts.Base, stride: int(parts.Row), turns: parts.Turns})
	return p.streams[len(p.streams)-1]
}

func (p *planner) planStores() {
	for _, s := range p.stores {
		form := p.Read(s.Offset)
		parts, name := p.splitOffset(form), s.Object.Name
		switch {
		case !parts.IsLinear() || !s.Valid.Is(1):
			p.refuse(s.Pos, "the index of this store to %s does not move by a constant step, so two iterations may meet at one element; "+
				"compute the indexes and values in this loop, and store them in one marked //lanewise:slow", name)
		case parts.Row == 0:
			p.refuse(s.Pos, "every iteration stores to one element of %s; work on a local variable, and store that after the loop", name)
		case max(parts.Row, -parts.Row) > widestRow:
			p.refuse(s.Pos, "these stores to %s are %d bytes apart, and vectors reach %d; "+
				"give the field a slice of its own, or mark the loop //lanewise:slow", name, max(parts.Row, -parts.Row), widestRow)
		}
		p.Confine(&p.Bounds, form)
		stream := p.streamOf(s.Object, parts)
		stream.stores = append(stream.stores, access{Moment: s.Moment, offset: int(parts.Const), size: s.Value.Type.Bytes(), store: s})
	}
}

// live returns the values that the assembly will compute, before variables and elements are resolved.
func (p *planner) live() (values []*ir.Value) {
	roots := p.Loop.Roots()
	for _, s := range p.stores {
		roots = append(roots, s.Value, s.Mask)
	}
	for len(roots) > len(values) || values == nil {
		values = ir.Reachable(roots...)
		roots = slices.Clone(values)
		for _, v := range values {
			if r := p.resolved[v]; r != nil && !slices.Contains(roots, r) {
				roots = append(roots, r)
			}
		}
	}
	return values
}

func (p *planner) planLoads() {
	const manyElements = 16
	var gathered []*ir.Value
	for _, e := range p.live() {
		if e.Op != ir.Element || p.resolved[e] != nil || e.Uniform {
			continue
		}
		parts := p.splitOffset(p.Read(e.Args[0]))
		if !parts.IsLinear() || !e.Args[1].Is(1) || parts.Row == 0 && parts.Turns == nil {
			gathered = append(gathered, e)
			continue
		}
		s := p.streamOf(p.Objects[e.Aux], parts)
		s.loads = append(s.loads, access{Moment: p.body.Reads[e], offset: int(parts.Const), size: e.Type.Bytes(), element: e})
	}
	for _, s := range p.streams {
		byOffset := func(a, b access) int { return cmp.Compare(a.offset, b.offset) }
		slices.SortStableFunc(s.loads, byOffset)
		slices.SortStableFunc(s.stores, byOffset)
		p.checkDependences(s)
		p.IsAwkward = p.IsAwkward || max(len(s.loads), len(s.stores)) >= manyElements && s.rowBytes() >= manyElements
		// A gather moves about as many bytes for each lane as a segment of a vector has.
		if s.stores == nil && s.rowBytes() > min(16*max(len(s.loads), 2), widestRow) {
			for _, load := range s.loads {
				gathered = append(gathered, load.element)
			}
			s.loads = nil
			continue
		}
		p.planStream(s)
	}
	for _, e := range gathered {
		p.planGather(e)
	}
	var r *ir.Rewriter
	r = p.Rewriter(func(v *ir.Value) *ir.Value {
		switch replacement := p.resolved[v]; {
		case replacement != nil:
			return r.Value(replacement)
		case v.Uniform:
			return v
		}
		return nil
	})
	p.Loop.Rewrite(r.Value)
}

// checkDependences refuses a stream in which the order of iterations matters.
func (p *planner) checkDependences(s *stream) {
	const nearest = 16 // rows; a call for fewer gains nothing
	for i, store := range s.stores {
		if store.end()-s.stores[0].offset > s.rowBytes() || i > 0 && store.meets(s.stores[i-1], 0) {
			p.refuse(store.Pos, "this store to %s lands where another does, in the same iteration or a later one; "+
				"store each element once, or write a loop for each store", s.object.Name)
		}
		for _, load := range s.loads {
			// The first later row whose load may reach the store.
			rows := max((store.offset-load.offset)/s.stride-8, 1)
			for later := rows; later < rows+17; later++ {
				switch {
				case !load.meets(store, later*s.stride):
				case later >= ir.Stripes || later >= nearest && p.Stripes == nil: // a call ends before it gets there
					p.MostRows = p.Op(ir.Min, p.MostRows, p.Int(1<<(bits.Len(uint(later))-1)))
				default:
					p.refuse(load.Pos, "this reads the element of %s that was stored %d iterations before; %s",
						s.object.Name, later, useTwoSlices)
				}
			}
			isForwarded := load.offset == store.offset && load.element.Type == store.store.Value.Type
			if load.meets(store, 0) && load.Writes > store.Writes && !isForwarded {
				p.refuse(load.Pos, "this reads a part of what the same iteration has stored to %s; keep that in a variable", s.object.Name)
			}
		}
	}
}

func (p *planner) planStream(s *stream) {
	all := slices.Concat(s.loads, s.stores)
	first := slices.MinFunc(all, func(a, b access) int { return cmp.Compare(a.offset, b.offset) }).offset
	at := Address{s.object, p.Op(ir.Add, s.base, p.Int(int64(first)))}
	s.pointer = ir.Pointer{Field: p.pointer(at), Offset: -first, Backward: s.stride < 0}
	for _, turn := range s.turns {
		total := p.Op(ir.Mul, turn.Step, turn.Region.Count)
		s.pointer.Moves = append(s.pointer.Moves, ir.Move{Region: turn.Region.ID, Step: p.uniform(turn.Step), Total: p.uniform(total)})
	}
	if s.stores != nil {
		store, shape := new(ir.Store), ir.Shape{Size: s.rowBytes()}
		for _, a := range s.stores {
			shape.Fields = append(shape.Fields, a.field(a.store.Value.Type, s.stores[0].offset))
			store.Values = append(store.Values, a.store.Value)
			store.Masks = append(store.Masks, a.store.Mask)
		}
		fillsElements := shape.Size%s.object.Element == 0 && shape.Filled() == shape.Size/s.object.Element*s.object.Filled
		store.HasGaps = !fillsElements && shape.Filled() != shape.Size
		store.Operand = p.window(s, ir.Out, s.stores[0].offset, shape)
		p.Loop.Stores = append(p.Loop.Stores, store)
		p.addExtent(s, s.stores, true)
	}
	if s.loads != nil {
		p.planWindows(s)
		p.addExtent(s, s.loads, false)
	}
}

func (p *planner) window(s *stream, role ir.Role, offset int, shape ir.Shape) int {
	pointer := s.pointer
	pointer.Offset += offset
	verb := "read"
	if role == ir.Out {
		verb = "written"
	}
	p.note("%s: %s with a stride of %d bytes", s.object.Name, verb, s.stride)
	return p.operand(ir.Operand{Name: s.object.Name, Role: role, Shape: shape}, pointer)
}

// planWindows gives a stream's loads to operands, each of which has one stride's bytes for a row.
func (p *planner) planWindows(s *stream) {
	size := s.rowBytes()
	var pieces []access // none is wider than a row
	for _, load := range s.loads {
		p.Confine(&p.Bounds, p.Read(load.element.Args[0]))
		pieces = append(pieces, p.piecesOf(load, size)...)
	}
	slices.SortStableFunc(pieces, func(a, b access) int { return cmp.Compare(a.offset, b.offset) })
	for len(pieces) > 0 {
		start, count := pieces[0].offset, 1
		for count < len(pieces) && pieces[count].end() <= start+size {
			count++
		}
		role, shape := ir.In, ir.Shape{Size: size}
		if size == 0 {
			role, shape.Size = ir.Scalar, pieces[0].size
		} else {
			start = p.alignWindow(s, pieces[:count])
		}
		for i, piece := range pieces[:count] {
			shape.Fields = append(shape.Fields, piece.field(piece.element.Type, start))
			p.resolved[piece.element] = p.Access(ir.Load, piece.element.Type, ir.Place{Operand: len(p.Loop.Operands), Field: i})
		}
		p.window(s, role, start, shape)
		pieces = pieces[count:]
	}
}

// piecesOf puts a word that is wider than its stride together from bytes, as in Uint32(b[i:]).
func (p *planner) piecesOf(load access, stride int) (pieces []access) {
	if stride == 0 || load.size <= stride {
		return []access{load}
	}
	e, t := load.element, load.element.Type
	word := p.Const(t.Unsigned(), 0)
	for i := range load.size {
		part := p.Node(ir.Element, ir.U8, int(e.Aux), p.Simplify(p.Op(ir.Add, e.Args[0], p.Int(int64(i)))), e.Args[1])
		word = p.Op(ir.Or, word, p.ShiftBy(ir.Shl, p.Convert(word.Type, part), 8*i))
		pieces = append(pieces, access{offset: load.offset + i, size: 1, element: part})
	}
	p.resolved[e] = p.Bitcast(t, word)
	return pieces
}

// alignWindow returns where the window of some loads starts. Vectors read all of it, so if the
// loads leave its ends out, those too must lie within the object.
func (p *planner) alignWindow(s *stream, loads []access) (start int) {
	size, first := s.rowBytes(), loads[0].offset
	end := slices.MaxFunc(loads, func(a, b access) int { return cmp.Compare(a.end(), b.end()) }).end()
	if end-first == size {
		return first
	}
	start = first
	if aligned := first - (first%size+size)%size; end <= aligned+size {
		start = aligned
	}
	for _, offset := range []int{start, start + size - 1} {
		moved := p.Op(ir.Add, loads[0].element.Args[0], p.Int(int64(offset-first)))
		p.Ensure(&p.Bounds, p.Op(ir.Lt, p.Convert(ir.U64, moved), p.Convert(ir.U64, p.bytesOf(s.object))))
	}
	// A row near the start of the object may fail that, and later ones pass.
	p.Resumes = p.Resumes || s.stride < 0 || start < first && !isMultiple(p.Read(s.base), size)
	return start
}

func isMultiple(f affine.Form, of int) bool {
	return !slices.ContainsFunc(f.Factors(), func(factor int64) bool { return factor%int64(of) != 0 })
}

func (p *planner) bytesOf(o *lift.Object) *ir.Value {
	return p.Op(ir.Mul, o.Length, p.Int(int64(o.Element)))
}

// reachOf returns the bytes of an object that any access may get at.
func (p *planner) reachOf(o *lift.Object) *ir.Value {
	return p.Op(ir.Mul, o.Reach(), p.Int(int64(o.Element)))
}

// planGather loads an element by an index in each lane. That counts from the start of the object,
// unless the element is always in bounds and lies past a uniform base.
func (p *planner) planGather(e *ir.Value) {
	o, valid := p.Objects[e.Aux], e.Args[1]
	size := e.Type.Bytes()
	form := p.Read(e.Args[0])
	parts := p.Split(form)
	p.Confine(&p.Bounds, form)
	base := p.Int(0)
	if valid.Is(1) && parts.Row >= 0 && parts.Turns == nil && parts.Const >= 0 &&
		!slices.ContainsFunc(parts.Rest, func(m affine.Multiple) bool { return m.Factor < 0 || m.Value.Range.Negative }) {
		base, form = parts.Base, form.Plus(p.Read(parts.Base), -1)
	}
	unit := 8
	for !isMultiple(form, unit) {
		unit /= 2
	}
	field := 0
	if form.Const >= 0 && form.Const < int64(max(o.Element, size)) {
		field, form.Const = int(form.Const), 0
	}
	for form.Const%int64(unit) != 0 {
		unit /= 2
	}
	index := p.Value(form.Divided(int64(unit)))
	if parts.Row != 0 { // Go has checked only the rows that there are
		valid = p.Op(ir.And, valid, p.Node(ir.Live, ir.Bool, 0))
	}
	// A lane that is out of bounds reads some element past the base, and an index has 32 bits.
	after := p.Op(ir.Sub, p.bytesOf(o), base)
	p.Require(p.Op(ir.Le, p.Int(int64(field+size)), after))
	p.Require(p.Op(ir.Lt, p.reachOf(o), p.Int(int64(unit)<<31)))

	table := ir.Operand{Name: o.Name, Role: ir.Table, Shape: ir.Shape{Size: unit, Fields: []ir.Field{{Type: e.Type, Offset: field}}}}
	if valid.Is(1) && unit == size && field == 0 {
		table.Room = p.roomInRegisters(index.Range, size, after)
	}
	if table.Room > 0 {
		p.note("%s: a table of %d entries, in registers where the target has room", o.Name, table.Room)
	} else {
		p.note("%s: gathered lane by lane", o.Name)
	}
	at := Address{o, base}
	i := slices.IndexFunc(p.Arguments, func(a Argument) bool { return a.Address != nil && *a.Address == at && a.isTable })
	if i < 0 {
		i = p.pointer(at)
		p.Arguments[i].isTable = true
		p.extents = append(p.extents, &extent{Address: Address{o, p.Int(0)}, whole: true, accesses: []access{{Moment: p.body.Reads[e]}}})
	}
	index = p.Convert(ir.I32, index)
	if !valid.Is(1) {
		last := p.Op(ir.Sub, p.Op(ir.Sub, p.reachOf(o), base), p.Int(int64(field+size)))
		index = p.atMost(index, p.ShiftBy(ir.Shr, last, bits.TrailingZeros(uint(unit))))
	}
	p.resolved[e] = p.Access(ir.Gather, e.Type, ir.Place{Operand: p.operand(table, ir.Pointer{Field: i})}, index)
	p.IsAwkward = p.IsAwkward || len(ir.Find(ir.Phi, index)) > len(ir.Find(ir.Final, index))
}

// atMost brings an index into [0, last]. That takes one instruction, where a test and a select would delay the gather.
func (p *planner) atMost(index, last *ir.Value) *ir.Value {
	return p.Convert(ir.I32, p.Op(ir.Min, p.Convert(ir.U32, index), p.Convert(ir.U32, last)))
}

// roomInRegisters returns how many entries of a table may be loaded into registers, or 0 if they
// cannot hold one for each index. Go checks that the table has that many within its bytes.
func (p *planner) roomInRegisters(index ir.Range, entrySize int, bytes *ir.Value) int {
	const segment, largest = 16, 256
	needed := (int(min(index.Greatest, largest)) + 1) * entrySize
	if index.Negative || needed > largest {
		return 0
	}
	loaded := (needed + segment - 1) / segment * segment
	fits := p.Op(ir.Le, p.Int(int64(loaded)), bytes)
	if fits.Is(0) || loaded != needed && !fits.Is(1) {
		return 0
	}
	p.Require(fits)
	return loaded / entrySize
}
