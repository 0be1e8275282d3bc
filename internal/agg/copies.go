package agg

import (
	"unsafe"

	"github.com/lanewise/lanewise/internal/agg/budget"
	"github.com/lanewise/lanewise/internal/lane"
	"github.com/lanewise/lanewise/internal/stock"
)

const (
	copyBits     = 3
	copiesOfEach = lane.RowsApart // 1 << copyBits

	// The most groups for which copies pay: where they only spare rows from waiting, and where
	// they let folds run on vectors.
	fewGroups  = 32
	someGroups = 1024
)

var copyOfGroup = stock.Lookup("CopyOfGroup")

// copies is more accumulators for a bank's folds, used while it has few groups. Rows then often
// follow one of their own group and would wait for its update, so they take turns among copies.
// That also keeps the lanes of a vector apart.
type copies struct {
	memory   *budget.Budget
	measures []accumulator // like the bank's, but only the folds
	inUse    bool
	rows     int64 // that the bank has had
	turns    []int32
	groups   []int32
}

// pay reports whether the bank should use copies for n more rows.
func (c *copies) pay(b *bank, n int) bool {
	c.rows += int64(n)
	most := fewGroups
	if b.plan.hasWideFolds {
		most = someGroups
	}
	return b.groups <= most && c.rows >= 2*copiesOfEach*int64(b.groups)
}

// spread sets the copy that each row updates.
func (c *copies) spread(b *bank, groups []int32) error {
	if c.measures == nil {
		c.measures = make([]accumulator, len(b.measures))
		for _, f := range b.plan.folds {
			c.measures[f.measure] = b.plan.measures[f.measure](c.memory)
		}
	}
	for _, f := range b.plan.folds {
		if !c.inUse {
			c.measures[f.measure].reset()
		}
		if err := c.measures[f.measure].resize(b.groups * copiesOfEach); err != nil {
			return err
		}
	}
	for len(c.turns) < len(groups) {
		c.turns = append(c.turns, int32(len(c.turns)%copiesOfEach))
	}
	shift := uint32(copyBits)
	c.inUse, c.groups = true, budget.Scratch(c.groups, len(groups))
	copyOfGroup.Call(len(groups), lane.Data(c.groups), lane.Data(groups), lane.Data(c.turns), unsafe.Pointer(&shift))
	return nil
}

var groupOfCopy = func() (groups [someGroups * copiesOfEach]int32) {
	for i := range groups {
		groups[i] = int32(i / copiesOfEach)
	}
	return groups
}()

// gatherCopies merges the copies into their groups, after the last row.
func (b *bank) gatherCopies() error {
	if !b.copies.inUse {
		return nil
	}
	b.copies.inUse = false
	for _, f := range b.plan.folds {
		if err := b.measures[f.measure].merge(b.copies.measures[f.measure], groupOfCopy[:]); err != nil {
			return err
		}
	}
	return nil
}
