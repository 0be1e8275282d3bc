package aggregate

import (
	"math/bits"
	"sync/atomic"

	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/internal/exec/hashtable"
	"github.com/lanewise/lanewise/internal/exec/keys"
	"github.com/lanewise/lanewise/internal/memory"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/typesys"
)

// maskBits is how many low bits of an integer pick its place in a mask.
const maskBits = 6

// valueMasks lets one entry of a set's table stand for 64 consecutive integers. The table has their high bits, and a
// mask says which of them were met. IDs, dates and amounts lie close together, so the table is then many times smaller.
type valueMasks struct {
	perGroup[uint64] // by entry

	words keys.Words
	high  []int64
	highs batch.Column

	// These are for reading some entries.
	entryHighs *column.Builder
	met        []int64
	groups     []int32 // of each value met
	counter    column.Counter
}

// takesMasks reports whether the arguments of a set are one integer, or one value that is stored as such.
func takesMasks(types []typesys.Type) bool {
	t := types[0]
	return len(types) == 1 && t.Layout() == typesys.Fixed && keys.HasOrderedWords(t) && !keys.HasTwoWords(t) && !t.IsFloat()
}

func newValueMasks(reservation *memory.Reservation) *valueMasks {
	m := &valueMasks{entryHighs: column.NewBuilder(bigint)}
	m.reservation = reservation
	return m
}

// load takes some values in hand, and returns the column of their high bits.
func (m *valueMasks) load(c *batch.Column) (*batch.Column, error) {
	if err := m.words.Load(c); err != nil {
		return nil, err
	}
	m.high = memory.Scratch(m.high, c.Len)
	high := m.high
	for row, word := range m.words.First {
		high[row] = word >> maskBits
	}
	m.highs = batch.Column{Type: bigint, Len: c.Len, Data: column.AsBytes(high)}
	return &m.highs, nil
}

// mark notes the values in hand, given their entries in a table of some length.
func (m *valueMasks) mark(entries []int32, length int) error {
	if err := m.resize(length); err != nil {
		return err
	}
	masks, words := m.values, m.words.First[:len(entries)]
	for row, entry := range entries {
		masks[entry] |= 1 << (words[row] & (1<<maskBits - 1))
	}
	return nil
}

// take adds the masks of another table's duplicates to their originals. Threads may call it at once.
func (m *valueMasks) take(from *valueMasks, moves []hashtable.Move) {
	for _, move := range moves {
		to, mask := &m.values[move.To], from.values[move.From]
		if mask&^atomic.LoadUint64(to) != 0 {
			atomic.OrUint64(to, mask)
		}
	}
}

// appendValues appends the values of some entries of a table. Given the group of each entry, it returns that of each value.
func (m *valueMasks) appendValues(out *column.Builder, table *hashtable.Table, entries, groupOf []int32) []int32 {
	m.entryHighs.Reset()
	table.AppendKeys(m.entryHighs, 0, entries)
	highs := batch.Values[int64](m.entryHighs.Column())
	met, groups := m.met[:0], m.groups[:0]
	for i, entry := range entries {
		for mask := m.values[entry]; mask != 0; mask &= mask - 1 {
			met = append(met, highs[i]<<maskBits|int64(bits.TrailingZeros64(mask)))
			groups = append(groups, groupOf[i])
		}
	}
	m.met, m.groups = met, groups
	keys.AppendWords(out, met, nil, m.counter.First(len(met)))
	return groups
}

// entriesWithin returns how many of some entries, and at least one, have at most so many values between them.
func (m *valueMasks) entriesWithin(entries []int32, values int) int {
	for i, entry := range entries {
		if values -= bits.OnesCount64(m.values[entry]); values < 0 {
			return max(i, 1)
		}
	}
	return len(entries)
}
