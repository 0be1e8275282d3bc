package function

import (
	"bytes"

	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/internal/exec/program"
	"github.com/lanewise/lanewise/internal/lane"
	"github.com/lanewise/lanewise/internal/lane/stock"
	"github.com/lanewise/lanewise/internal/memory"
	"github.com/lanewise/lanewise/internal/scalar/strfunc"
	"github.com/lanewise/lanewise/kernels"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/templates"
)

// relation is one result of comparing two values, with the kernel that tells it from the heads of strings.
type relation struct {
	order   int
	ofHeads *lane.Kernel
}

var (
	equality   = relation{0, stock.EqualHeads}
	precedence = relation{-1, stock.LessHeads}
)

// stringComparer compares strings by their heads, on vectors, and whole only where those do not decide.
type stringComparer struct {
	left, right      []int64
	marks, undecided kernels.Bitmap
	rows             []int32
}

// headsOf returns the heads of a column's first n rows, in dst's memory if it has room.
func headsOf(dst []int64, c *batch.Column, n int) []int64 {
	dst = memory.Scratch(dst, n)
	switch c.Encoding {
	case batch.Flat:
		strfunc.Heads(dst, c.Data, c.Offsets)
	case batch.Constant:
		stock.ProgressionInt64(dst, strfunc.Head(c.Bytes(0)), 0)
	default:
		for row := range dst {
			dst[row] = strfunc.Head(c.Bytes(row))
		}
	}
	return dst
}

// mark sets holds to the frame's rows in which a has a relation to b.
func (s *stringComparer) mark(holds kernels.Bitmap, f *program.Frame, r relation, a, b *batch.Column) {
	s.left, s.right = headsOf(s.left, a, f.Len), headsOf(s.right, b, f.Len)
	for _, row := range s.compareHeads(holds, r) {
		if !f.Has(int(row)) {
			return
		}
		holds.Set(int(row), bytes.Compare(a.Bytes(int(row)), b.Bytes(int(row))) == r.order)
	}
}

// compareHeads returns the rows that are undecided.
func (s *stringComparer) compareHeads(holds kernels.Bitmap, r relation) []int32 {
	n := len(s.left)
	s.undecided = column.Resize(s.undecided, (n+7)/8)
	r.ofHeads.Call(n, lane.Data(holds), lane.Data(s.undecided), lane.Data(s.left), lane.Data(s.right))
	s.rows = column.Indexes(s.rows, s.undecided, n)
	return s.rows
}

// markAmong adds to found the rows of a flat column that equal one of a few strings.
func (s *stringComparer) markAmong(found kernels.Bitmap, c *batch.Column, members ...[]byte) {
	s.left = headsOf(s.left, c, c.Len)
	s.marks = column.Resize(s.marks, (c.Len+7)/8)
	for _, member := range members {
		head := strfunc.Head(member)
		kernels.WithinInt64(s.marks, s.left, head, head)
		s.confirm(s.marks, c, member, bytes.Equal)
		kernels.Or(found, found, s.marks, c.Len)
	}
}

// markStarting sets found to the rows of a flat column that start with a prefix.
func (s *stringComparer) markStarting(found kernels.Bitmap, c *batch.Column, prefix []byte) {
	s.left = headsOf(s.left, c, c.Len)
	least, greatest := strfunc.HeadsWithPrefix(prefix)
	kernels.WithinInt64(found, s.left, least, greatest)
	s.confirm(found, c, prefix, bytes.HasPrefix)
}

// confirm clears the marked rows that fail a test against a string, if that is too long for a head to have proved it.
func (s *stringComparer) confirm(marks kernels.Bitmap, c *batch.Column, sought []byte, holds func(value, sought []byte) bool) {
	if len(sought) <= templates.HeadBytes {
		return
	}
	s.rows = column.Indexes(s.rows, marks, c.Len)
	for _, row := range s.rows {
		marks.Set(int(row), holds(c.Data[c.Offsets[row]:c.Offsets[row+1]], sought))
	}
}
