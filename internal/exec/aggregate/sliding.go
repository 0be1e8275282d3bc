package aggregate

import (
	"cmp"
	"context"
	"slices"

	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/internal/exec/program"
	"github.com/lanewise/lanewise/internal/memory"
	"github.com/lanewise/lanewise/internal/scalar/watch"
	"github.com/lanewise/lanewise/internal/sql/logical"
	"github.com/lanewise/lanewise/kernels"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/typesys"
)

// Sliding computes an aggregate over window frames, in time that does not grow with their width.
// It gives what GROUP BY would give for the rows of each frame.
type Sliding struct {
	method method
	key    int     // the argument whose NULLs do not count
	keys   Locator // or nil
}

// Locator finds the value that a row of a column of references stands for.
type Locator interface {
	Locate(references *batch.Column, row int) (*batch.Column, int)
}

// NewSliding prepares a call that is not DISTINCT. It ignores the call's Filter.
// If keys is not nil, the call's last argument comes as references, which it locates.
func NewSliding(call logical.Call, keys Locator) *Sliding {
	return &Sliding{methodOf(call), decidingArgument(call), keys}
}

// Append appends the result for each frame [starts[i], ends[i]) of the flat columns args, leaving
// out the rows that filter, unless it is nil, does not have. Neither starts nor ends may descend.
func (s *Sliding) Append(ctx context.Context, out *column.Builder, args []*batch.Column, filter kernels.Bitmap, starts, ends []int32, account batch.Account) error {
	if len(starts) == 0 {
		return nil
	}
	f := &frames{args: args, counted: filter, starts: starts, ends: ends, rows: int(ends[len(ends)-1]), keys: s.keys, watch: watch.Of(ctx)}
	if len(args) > 0 {
		f.rows = args[0].Len
		f.restrictTo(args[s.key])
	}
	if err := f.reservation.Reopen(account); err != nil {
		return err
	}
	defer f.reservation.Release()
	if count := distinctFrames(starts, ends); count <= len(starts)/2 {
		return s.appendRepeating(out, f, count)
	}
	return cmp.Or(s.method.slide(out, f), out.Err())
}

func distinctFrames(starts, ends []int32) int {
	count := 1
	for i := 1; i < len(starts); i++ {
		if starts[i] != starts[i-1] || ends[i] != ends[i-1] {
			count++
		}
	}
	return count
}

// appendRepeating computes a frame once for all the rows that share it, as peers and partitions do.
func (s *Sliding) appendRepeating(out *column.Builder, f *frames, count int) error {
	starts, ends := f.starts, f.ends
	var room []int32
	if err := memory.Extend(&f.reservation, &room, len(starts)+2*count); err != nil {
		return err
	}
	defer memory.Free(&f.reservation, &room)
	picks := room[2*count:]
	f.starts, f.ends = room[:0:count], room[count:count]
	for i := range starts {
		if i == 0 || starts[i] != starts[i-1] || ends[i] != ends[i-1] {
			f.starts, f.ends = append(f.starts, starts[i]), append(f.ends, ends[i])
		}
		picks[i] = int32(len(f.starts) - 1)
	}
	results := column.NewPooledBuilder(out.Type())
	defer results.Free()
	if err := cmp.Or(s.method.slide(results, f), results.Err(), f.reservation.Adjust(results.Size())); err != nil {
		return err
	}
	if !program.InLanes(out.Type()) {
		if err := f.reservation.Grow(sizeOfRows(results.Column(), picks)); err != nil {
			return err
		}
	}
	out.AppendRows(results.Column(), picks)
	return out.Err()
}

// frames is the input of method.slide.
type frames struct {
	args         []*batch.Column
	rows         int
	counted      kernels.Bitmap // nil for all rows
	starts, ends []int32
	keys         Locator
	reservation  memory.Reservation
	watch        watch.Watch
}

// frameWork is what a frame counts for in the watch, where each may take a microsecond.
const frameWork = 64

func (f *frames) counts(row int32) bool { return f.counted == nil || f.counted.Get(int(row)) }

// follow tells of each row that counts as it enters the frames and as it leaves them, and calls emit for each frame.
func (f *frames) follow(enter, leave func(row int32), emit func() error) error {
	var from, to int32
	for i, start := range f.starts {
		for ; from < min(start, to) && f.watch.Spend(frameWork); from++ {
			if f.counts(from) {
				leave(from)
			}
		}
		for from, to = start, max(to, start); to < f.ends[i] && f.watch.Spend(frameWork); to++ {
			if f.counts(to) {
				enter(to)
			}
		}
		if !f.watch.Spend(frameWork) {
			return f.watch.Err()
		}
		if err := emit(); err != nil {
			return err
		}
	}
	return nil
}

// restrictTo stops counting the rows in which c is NULL.
func (f *frames) restrictTo(c *batch.Column) {
	if c.Type.Kind == typesys.Null {
		f.counted = kernels.NewBitmap(f.rows)
	} else if c.Validity != nil {
		f.counted = f.countedWith(c.Validity, kernels.And)
	}
}

// countedWith returns the counted rows combined with a mask.
func (f *frames) countedWith(mask kernels.Bitmap, combine func(dst, a, b kernels.Bitmap, n int)) kernels.Bitmap {
	combined, counted := kernels.NewBitmap(f.rows), f.counted
	if counted == nil {
		counted = combined
		counted.Fill(0, f.rows, true)
	}
	combine(combined, counted, mask, f.rows)
	return combined
}

// frameCounter counts the bits of a mask, or all rows if it is nil, in frames that only move forward.
type frameCounter struct {
	mask           kernels.Bitmap
	toStart, toEnd prefixCounter
}

type prefixCounter struct{ row, count int32 }

func (p *prefixCounter) before(mask kernels.Bitmap, row int32) int32 {
	for ; p.row < row; p.row++ {
		p.count += int32(mask[p.row>>3] >> (p.row & 7) & 1)
	}
	return p.count
}

func (c *frameCounter) count(start, end int32) int64 {
	switch {
	case start >= end:
		return 0
	case c.mask == nil:
		return int64(end - start)
	}
	return int64(c.toEnd.before(c.mask, end) - c.toStart.before(c.mask, start))
}

// slideTotals appends the result of each frame's exact sum.
func slideTotals[Total any, P mergeable[Total]](out *column.Builder, f *frames, addRow func(*Total, *batch.Column, int), finish finisher[Total]) error {
	s := slider[Total, P]{frames: f, addRow: addRow, finish: finish}
	defer memory.Free(&f.reservation, &s.suffixes)
	rows := frameCounter{mask: f.counted}
	for i := 0; i < len(f.starts); i++ {
		if !f.watch.Spend(frameWork) {
			return f.watch.Err()
		}
		start, end := f.starts[i], f.ends[i]
		count := rows.count(start, end)
		if count == 0 {
			out.AppendNulls(1)
			continue
		}
		if start >= s.next || start > s.pivot {
			if n := f.shrinking(i); n > 0 {
				if err := s.appendBackwards(out, f.starts[i:i+n], end); err != nil {
					return err
				}
				i += n - 1
				continue
			}
			if err := s.movePivot(start, end); err != nil {
				return err
			}
		}
		if err := finish(out, s.sum(start, end), count); err != nil {
			return err
		}
	}
	return nil
}

// shrinking returns how many frames from i on have one end, if they are many and lose half of their rows, or else 0.
func (f *frames) shrinking(i int) int {
	const leastFrames = 16
	first, end := f.starts[i], f.ends[i]
	n := 1
	for i+n < len(f.ends) && f.ends[i+n] == end {
		n++
	}
	if n < leastFrames || f.starts[i+n-1]-first < (end-first)/2 {
		return 0
	}
	return n
}

// slider sums frames without ever subtracting, so a NaN or a tiny exponent leaves with its row.
// A frame is split at a pivot: the sums of all suffixes of the rows before it are stored, and
// the rows after it have a running sum. When the start passes the pivot, that moves to the end.
type slider[Total any, P mergeable[Total]] struct {
	frames *frames // embedding would compile its methods again for each Total
	addRow func(*Total, *batch.Column, int)
	finish finisher[Total]

	suffixes      []Total // suffixes[i] is the last i+1 rows before the pivot
	suffixBytes   int     // on the heap, at most
	running, both Total
	pivot, next   int32 // running is the rows [pivot, next)
	backwards     *column.Builder
	reversal      []int32
}

func (s *slider[Total, P]) add(total *Total, row int32) {
	if s.frames.counts(row) {
		s.addRow(total, s.frames.args[0], int(row))
	}
}

// movePivot follows a frame whose start has passed the pivot.
func (s *slider[Total, P]) movePivot(start, end int32) error {
	var empty Total
	s.running = empty
	if start >= s.next {
		s.pivot, s.next = start, start
		return nil
	}
	s.pivot, s.next = end, end
	s.suffixes = s.suffixes[:0]
	if err := memory.Extend(&s.frames.reservation, &s.suffixes, int(end-start)); err != nil {
		return err
	}
	bytes := 0
	for i := range s.suffixes {
		suffix := &s.suffixes[i]
		if i > 0 {
			P(suffix).Merge(&s.suffixes[i-1])
		}
		s.add(suffix, end-1-int32(i))
		bytes += P(suffix).HeapBytes()
		if bytes > s.suffixBytes {
			if err := s.frames.reservation.Grow(bytes - s.suffixBytes); err != nil {
				return err
			}
			s.suffixBytes = bytes
		}
	}
	return nil
}

// sum returns that of a frame that does not start after the pivot. It lasts until the next call.
func (s *slider[Total, P]) sum(start, end int32) *Total {
	for ; s.next < end; s.next++ {
		s.add(&s.running, s.next)
	}
	if start == s.pivot {
		return &s.running
	}
	var empty Total
	s.both = empty
	P(&s.both).Merge(&s.suffixes[s.pivot-start-1])
	P(&s.both).Merge(&s.running)
	return &s.both
}

// appendBackwards computes frames that have one end, such as those up to UNBOUNDED FOLLOWING, from
// the last to the first. They then only gain rows, and one running sum serves them all.
func (s *slider[Total, P]) appendBackwards(out *column.Builder, starts []int32, end int32) error {
	if s.backwards == nil {
		s.backwards = column.NewBuilder(out.Type())
	}
	bytes := len(starts) * (out.Type().Width() + 4)
	if err := s.frames.reservation.Grow(bytes); err != nil {
		return err
	}
	defer s.frames.reservation.Shrink(bytes)
	s.backwards.Reset()
	s.backwards.Grow(len(starts))
	s.reversal = memory.Scratch(s.reversal, len(starts))
	var empty Total
	s.running = empty
	first, count := end, int64(0)
	for i, start := range slices.Backward(starts) {
		if !s.frames.watch.Spend(frameWork) {
			return s.frames.watch.Err()
		}
		for ; first > start; first-- {
			if s.frames.counts(first - 1) {
				s.add(&s.running, first-1)
				count++
			}
		}
		s.reversal[i] = int32(s.backwards.Len())
		if count == 0 {
			s.backwards.AppendNulls(1)
		} else if err := s.finish(s.backwards, &s.running, count); err != nil {
			return err
		}
	}
	out.AppendRows(s.backwards.Column(), s.reversal)
	s.pivot, s.next = 0, 0 // so that the next frame starts afresh
	return nil
}
