package aggregate

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/internal/exec/hashtable"
	"github.com/lanewise/lanewise/internal/exec/program"
	"github.com/lanewise/lanewise/internal/exec/run"
	"github.com/lanewise/lanewise/internal/memory"
	"github.com/lanewise/lanewise/internal/scalar/exact"
	"github.com/lanewise/lanewise/internal/sql/expr"
	"github.com/lanewise/lanewise/internal/sql/logical"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/typesys"
)

// Half is one of the two aggregations that do the work of one.
type Half struct {
	Keys  []*expr.Expr
	Calls []logical.Call
}

// Split returns an aggregation for parts of the rows, and one for its results, which must come in
// the order of the parts. It fails if a call needs all of its values at once.
func Split(keys []*expr.Expr, calls []logical.Call) (partial, merging Half, ok bool) {
	partial.Keys = slices.Clone(keys)
	for i, key := range keys {
		merging.Keys = append(merging.Keys, columnFor(i, key))
	}
	if !slices.ContainsFunc(calls, func(c logical.Call) bool { return !c.Distinct || c.Filter != nil || len(c.Args) != 1 }) {
		// Every call is of distinct values, so each part drops its own repeats.
		for _, call := range calls {
			arg := call.Args[0]
			if arg.Type.Kind == typesys.DecFloat || arg.Type.IsFloat() || arg.Type.IsNested() {
				return Half{}, Half{}, false // min and max tell apart values that group together
			}
			call.Args, partial.Keys = []*expr.Expr{columnFor(len(partial.Keys), arg)}, append(partial.Keys, arg)
			merging.Calls = append(merging.Calls, call)
		}
		return partial, merging, true
	}
	for _, call := range calls {
		firsts, second, ok := splitCall(call)
		if !ok {
			return Half{}, Half{}, false
		}
		for _, first := range firsts {
			second.Args = append(second.Args, expr.Column(len(keys)+len(partial.Calls), first.Field()))
			partial.Calls = append(partial.Calls, first)
		}
		merging.Calls = append(merging.Calls, second)
	}
	return partial, merging, true
}

func columnFor(index int, e *expr.Expr) *expr.Expr {
	return expr.Column(index, typesys.Field{Name: e.String(), Type: e.Type, Nullable: e.Nullable})
}

// splitCall returns the calls for a part, and without its arguments, the one that takes their results.
func splitCall(call logical.Call) (firsts []logical.Call, second logical.Call, ok bool) {
	m := methodOf(call)
	_, blind := m.(repeatBlind)
	_, merges := m.(merger)
	first, second := call, logical.Call{Name: call.Name, Type: call.Type, Nullable: call.Nullable}
	if name, byKey := strings.CutSuffix(call.Name, "_by"); byKey {
		if name == "last" {
			name = "max"
		}
		key := logical.Call{Name: name, Args: call.Args[1:], Filter: call.Filter, Type: call.Args[1].Type, Nullable: true}
		return []logical.Call{first, key}, second, true
	}
	if _, ok := m.(stateful); ok {
		first.Whole, first.Merges = &call, false // even if the call is a second half itself
		first.Type = binaryType
		first.Nullable = true
	}
	if merges {
		second.Whole, second.Merges = &call, true
	}
	return []logical.Call{first}, second, blind || merges && !call.Distinct
}

// merger is a method whose partial results are not merged by the function itself.
type merger interface{ merging() method }

// stateful is a merger whose partial results are BINARY: a count and an exact sum, or NULL for no rows.
type stateful interface {
	merger
	partial() method
}

func (s summing[Near, Total, P]) partial() method {
	s.finish = appendState[Total, P]
	return s
}

func (s summing[Near, Total, P]) merging() method { return mergingStates[Total, P]{s, s.finish} }

func (s spread) partial() method { return spread{isPartial: true} }

func (s spread) merging() method { return mergingStates[moments, *moments]{s, s.finish} }

func appendState[Total any, P total[Total]](out *column.Builder, total *Total, count int64) error {
	if count == 0 {
		out.AppendNulls(1)
		return nil
	}
	state, err := P(total).AppendBinary(binary.AppendUvarint(out.Spare(), uint64(count)))
	out.AppendBytes(state)
	return err
}

type mergingStates[Total any, P total[Total]] struct {
	method
	finish finisher[Total]
}

func (m mergingStates[Total, P]) merging() method { return m }

func (m mergingStates[Total, P]) partial() method {
	m.finish = appendState[Total, P]
	return m
}

func (m mergingStates[Total, P]) slide(out *column.Builder, f *frames) error {
	var part partialSum[Total, P]
	var damage error
	addRow := func(total *partialSum[Total, P], c *batch.Column, row int) {
		damage = cmp.Or(damage, part.UnmarshalBinary(c.Bytes(row)))
		total.Merge(&part)
	}
	err := slideTotals(out, f, addRow, func(out *column.Builder, s *partialSum[Total, P], _ int64) error {
		return m.finish(out, &s.total, s.count)
	})
	return cmp.Or(damage, err)
}

func (m mergingStates[Total, P]) plan(p *statesPlan, args []program.Value) reader {
	state := p.collect(collection{"merge partial sums", func(reservation *memory.Reservation) collector {
		return &partialSums[Total, P]{perGroup: perGroup[partialSum[Total, P]]{reservation: reservation}}
	}}, args[0])
	return func(out *column.Builder, v *view) error {
		return v.accumulators[state].(*partialSums[Total, P]).appendResults(out, v.groups, m.finish)
	}
}

// partialSum is a sum of so many values.
type partialSum[Total any, P total[Total]] struct {
	total Total
	count int64
}

func (s *partialSum[Total, P]) Merge(other *partialSum[Total, P]) {
	s.count += other.count
	P(&s.total).Merge(&other.total)
}

func (s *partialSum[Total, P]) HeapBytes() int { return P(&s.total).HeapBytes() }

// UnmarshalBinary reads what appendState wrote.
func (s *partialSum[Total, P]) UnmarshalBinary(data []byte) error {
	count, size := binary.Uvarint(data)
	s.count = int64(count)
	if size <= 0 || s.count <= 0 {
		return exact.ErrDamaged
	}
	return P(&s.total).UnmarshalBinary(data[size:])
}

// partialSums is the accumulator of mergingStates.
type partialSums[Total any, P total[Total]] struct {
	perGroup[partialSum[Total, P]]
	heapBytes int
	touched   byte
}

func (s *partialSums[Total, P]) reset() {
	clear(s.values)
	s.perGroup.reset()
	s.reservation.Shrink(s.heapBytes)
	s.heapBytes = 0
}

func (s *partialSums[Total, P]) add(groups []int32, args []*batch.Column, _ run.Position) error {
	s.touched += s.touch(groups)
	var part partialSum[Total, P]
	for row, g := range groups {
		if args[0].IsNull(row) {
			continue
		}
		if err := part.UnmarshalBinary(args[0].Bytes(row)); err != nil {
			return err
		}
		if err := s.addSum(g, &part); err != nil {
			return err
		}
	}
	return nil
}

func (s *partialSums[Total, P]) addSum(g int32, part *partialSum[Total, P]) error {
	if g == hashtable.Spare {
		return nil
	}
	to := &s.values[g]
	before := to.HeapBytes()
	to.Merge(part)
	return s.noteGrowth(to.HeapBytes() - before)
}

func (s *partialSums[Total, P]) noteGrowth(bytes int) error {
	if bytes == 0 {
		return nil
	}
	if err := s.reservation.Adjust(bytes); err != nil {
		return err
	}
	s.heapBytes += bytes
	return nil
}

func (s *partialSums[Total, P]) appendResults(out *column.Builder, groups []int32, finish finisher[Total]) error {
	for _, g := range groups {
		if sum := &s.values[g]; sum.count == 0 {
			out.AppendNulls(1)
		} else if err := finish(out, &sum.total, sum.count); err != nil {
			return err
		}
	}
	return nil
}

func (s *partialSums[Total, P]) merge(other accumulator, moves []hashtable.Move) error {
	parts := other.(*partialSums[Total, P]).values
	for _, m := range moves {
		if err := s.addSum(m.To, &parts[m.From]); err != nil {
			return err
		}
	}
	return nil
}

func (c counting) merging() method     { return mergingCounts{c} }
func (c trueCounting) merging() method { return mergingCounts{c} }

type mergingCounts struct{ method }

func (m mergingCounts) merging() method { return m }

func (mergingCounts) plan(p *statesPlan, args []program.Value) reader {
	start := func(reservation *memory.Reservation) collector { return newCounts(reservation) }
	return readCounter(readCounts(p.collect(collection{"add partial counts", start}, args[0])))
}

func (mergingCounts) slide(out *column.Builder, f *frames) error {
	running := runningSum[int64]{values: batch.Values[int64](f.args[0]), frames: f}
	for i, start := range f.starts {
		column.Append(out, running.of(start, f.ends[i]))
	}
	return nil
}

func (c *counts) add(groups []int32, args []*batch.Column, _ run.Position) error {
	for row, g := range groups {
		if !args[0].IsNull(row) { // as it is where an outer join has padded it
			values, i := args[0].Locate(row)
			c.values[g] += batch.Values[int64](values)[i]
		}
	}
	return nil
}
