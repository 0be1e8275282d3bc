package vec

import (
	"slices"

	"github.com/lanewise/lanewise/internal/ir"
)

// largestByteTable is the most bytes that shuffles look up in.
const largestByteTable = 256

func tableBytes(v *ir.Value) (data []byte) {
	for _, c := range v.Table {
		data = appendElement(data, v.Type.Bits(), c)
	}
	return data
}

// shuffles reports whether shuffleTable is the best way to look up so many entries of a type.
func (b *Builder) shuffles(t ir.Type, entries int) bool {
	const mostWide = 64 // bytes; NEON has no other way than loading each lane
	if t.Bits() == 8 {
		return b.LaneBits < 32 || entries <= 2*b.Lanes()*segmentBytes/4 && (entries > b.VectorBytes/4 || b.VectorBytes == segmentBytes)
	}
	if t.Bits() == 16 && b.LaneBits == 16 {
		return 2*entries <= mostWide
	}
	return t.Bits() == 32 && b.LaneBits == 32 && b.VectorBytes == segmentBytes && 4*entries <= mostWide
}

// shuffleTable looks each byte up in pieces of a table, and picks among those by the index's high
// bits. Piece returns a vector that repeats some bytes of the table.
func (l *lowering) shuffleTable(t ir.Type, index *ir.Value, bytes int, piece func(offset, size int) *Node) *Node {
	at := l.low(index)
	if w := t.Bits(); w > 8 { // each byte of an entry gets an index of its own
		ones := lowBits(w) / 0xff
		at = l.Do(Add, w, l.Do(Mul, w, l.whole(index), l.Splat(w, ones*uint64(w/8))), l.Splat(w, 0x03020100))
	}
	if l.ShufflesOnto {
		found := l.Do(Shuffle, 8, piece(0, segmentBytes), at)
		for offset := segmentBytes; offset < bytes; offset += segmentBytes {
			at = l.Do(Sub, 8, at, l.Splat(8, segmentBytes))
			found = l.Do(ShuffleOnto, 8, found, piece(offset, segmentBytes), at)
		}
		return found
	}
	op, size, within := Shuffle, segmentBytes, at
	switch {
	case bytes <= segmentBytes:
	case l.Finest == 8:
		op, size = Permute, l.VectorBytes
	default:
		within = l.Do(And, 0, at, l.Splat(8, segmentBytes-1))
	}
	var among func(offset, count int) *Node
	among = func(offset, count int) *Node {
		switch half := count / 2; {
		case count == size:
			return l.Do(op, 8, piece(offset, size), within)
		case offset+half >= bytes:
			return among(offset, half)
		default:
			return l.Do(Select, 8, l.Do(HasBit, 8, at, l.Splat(8, uint64(half))), among(offset+half, half), among(offset, half))
		}
	}
	return among(0, max(nextPowerOfTwo(bytes), size))
}

// gather looks up in a Table operand of a Loop.
func (l *lowering) gather(v *ir.Value) lowered {
	o, index := l.operands[v.Operand], v.Args[0]
	bytes := o.Room * o.Size
	piece := func(offset, size int) *Node {
		if size == segmentBytes && l.VectorBytes > segmentBytes {
			return l.broadcast(Address{v.Operand, offset}, size)
		}
		return l.joinSegments(func(segment int) *Node {
			n := l.load(Address{v.Operand, min(offset+segment*segmentBytes, bytes-segmentBytes)}, segmentBytes)
			n.invariant = true
			return n
		})
	}
	switch {
	case o.Room == 0:
	case l.shuffles(v.Type, o.Room):
		return lowered{Node: l.shuffleTable(v.Type, index, bytes, piece)}
	case v.Type.Bits() == l.LaneBits && l.LaneBits >= 32 && l.VectorBytes > segmentBytes && l.holdsTable(o.Room):
		return lowered{Node: l.permuteAmong(0, max(nextPowerOfTwo(o.Room), l.Lanes()), l.whole(index), func(first int) *Node {
			return piece(first*o.Size, l.VectorBytes)
		})}
	}
	if l.LaneBits < 32 {
		panic(needWiderLanes{})
	}
	r := Request{Op: Gather, Width: l.LaneBits, Args: [4]*Node{l.whole(index)}, Address: Address{v.Operand, o.Fields[0].Offset}, Imm: v.Type.Bytes(), Stride: o.Size}
	return lowered{l.Make(r), !v.Type.IsSigned()}
}

// holdsTable reports whether permuteAmong beats a gather. Without mask registers, selects are slow and only 32 bits permute.
func (b *Builder) holdsTable(values int) bool {
	return b.MaskClass() == Mask || b.LaneBits == 32 && values <= 2*b.Lanes()
}

// permuteAmong looks up among a power of two of values, which fill whole vectors.
func (b *Builder) permuteAmong(first, values int, index *Node, vector func(first int) *Node) *Node {
	w, half := b.LaneBits, values/2
	if values <= b.Lanes() {
		return b.Do(Permute, w, vector(first), index)
	}
	return b.Do(Select, w, b.Do(HasBit, w, index, b.Splat(w, uint64(half))), b.permuteAmong(first+half, half, index, vector), b.permuteAmong(first, half, index, vector))
}

// lookup permutes a small table in registers, and gathers from a larger one.
func (l *lowering) lookup(v *ir.Value) lowered {
	if entries := tableBytes(v); len(entries) <= largestByteTable && l.shuffles(v.Type, len(v.Table)) {
		return lowered{Node: l.shuffleTable(v.Type, v.Args[0], len(entries), func(offset, size int) *Node {
			return l.Const(append(slices.Clone(entries), make([]byte, size)...)[offset:][:size])
		})}
	}
	if l.LaneBits < 32 {
		panic(needWiderLanes{})
	}
	w, index, perVector := l.LaneBits, l.whole(v.Args[0]), l.VectorBytes/4
	wide := v.Type.Bits() == 64 && (v.Type.IsFloat() || !v.Range.Fits(ir.U32))
	permutes := (len(v.Table) + perVector - 1) / perVector
	if wide {
		permutes *= 2
	}
	if wide && l.Permutes && len(v.Table) <= 4*l.Lanes() {
		return lowered{l.lookupWords(v.Table, index), true}
	}
	if l.VectorBytes == segmentBytes || permutes > l.Lanes()/2 {
		var data []byte
		for _, c := range v.Table {
			data = appendElement(data, w, c)
		}
		return lowered{l.Make(Request{Op: Gather, Width: w, Args: [4]*Node{index}, Imm: w / 8, Stride: w / 8, Data: string(data)}), true}
	}
	half := func(shift int) (n *Node) {
		for start := 0; start < len(v.Table); start += perVector {
			entries := l.Each(32, func(i int) uint64 { return v.Table[min(start+i, len(v.Table)-1)] >> shift })
			if part := l.Do(Permute, 32, entries, index); n == nil {
				n = part
			} else {
				n = l.Do(Select, w, l.Do(LtS, w, l.Splat(w, uint64(start-1)), index), part, n)
			}
		}
		return n
	}
	switch {
	case w == 32:
		return lowered{half(0), true}
	case v.Type.Bits() <= 32:
		return lowered{Node: half(0)}
	case wide:
		return lowered{l.Do(Or, 0, l.extend(half(0), 32, false), l.DoImm(ShlImm, 64, 32, half(32))), true}
	}
	return lowered{l.extend(half(0), 32, false), true}
}

// lookupWords looks up among at most four vectors of 64-bit constants.
func (b *Builder) lookupWords(table []uint64, index *Node) *Node {
	vector := func(first int) *Node {
		return b.Each(64, func(i int) uint64 { return table[min(first+i, len(table)-1)] })
	}
	switch pair := 2 * b.Lanes(); {
	case len(table) <= b.Lanes():
		return b.Do(Permute, 64, vector(0), index)
	case len(table) <= pair:
		return b.Do(PermutePair, 64, vector(0), vector(b.Lanes()), index)
	default:
		beyond := b.Do(LtS, 64, b.Splat(64, uint64(pair-1)), index)
		return b.Do(Select, 64, beyond, b.lookupWords(table[pair:], index), b.lookupWords(table[:pair], index))
	}
}
