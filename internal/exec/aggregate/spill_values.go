package aggregate

import (
	"cmp"
	"slices"
	"sync"

	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/internal/exec/hashtable"
	"github.com/lanewise/lanewise/internal/exec/keys"
	"github.com/lanewise/lanewise/internal/exec/run"
	"github.com/lanewise/lanewise/internal/exec/sort"
	"github.com/lanewise/lanewise/internal/memory"
	"github.com/lanewise/lanewise/internal/sql/function"
	"github.com/lanewise/lanewise/kernels"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/typesys"
)

// The values of a set or of samples may all be one group's. So they are spilled apart from the partial rows, and
// sorted by their keys and themselves. One pass over them then gives each group a further partial row.

// valueSort is the sort of rows that have a group's keys and then some values.
type valueSort struct {
	run.Sink
	types  []typesys.Type
	adding sync.Mutex
	add    run.Emit
}

func (s *spilled) newValueSort(values []typesys.Type) (v *valueSort, err error) {
	v = &valueSort{types: slices.Concat(s.plan.keys, values)}
	if v.Sink, err = s.beginSort(s.env, v.types, sort.Ascending(0, len(v.types)), len(v.types)); err != nil {
		return v, err
	}
	consumer, err := v.Consumer(0)
	v.add = run.Appender(consumer, 0)
	return v, err
}

// valueWriter adds values of a part's groups to a valueSort.
type valueWriter struct {
	*valueSort
	part     *part
	builders []*column.Builder
	rows     batch.Batch
	pace     pace
}

func (v *valueSort) newWriter(p *part) *valueWriter {
	return &valueWriter{valueSort: v, part: p, builders: buildersOf(v.types), rows: batch.Batch{Columns: make([]*batch.Column, len(v.types))}}
}

// values returns the builders that take the next values. They should be given about pace.rows.
func (w *valueWriter) values() []*column.Builder { return w.builders[len(w.part.plan.keys):] }

// flush writes the values in the builders, which belong to some groups.
func (w *valueWriter) flush(groups []int32) error {
	w.rows.Len = len(groups)
	for i, b := range w.builders {
		defer b.Reset()
		if i < len(w.part.plan.keys) {
			w.part.table.AppendKeys(b, i, groups)
		}
		if err := b.Err(); err != nil {
			return err
		}
		w.rows.Columns[i] = b.Column()
	}
	w.pace.note(&w.rows)
	w.adding.Lock()
	defer w.adding.Unlock()
	return w.add(&w.rows)
}

// each gives take the sorted rows, with a mark on each that differs from the one before in some first columns. It ends the sort.
func (v *valueSort) each(env *run.Env, compared int, take func(b *batch.Batch, marks []uint8) error) error {
	defer v.End()
	sorted, err := v.Finish()
	if err != nil {
		return err
	}
	changes := make([]keys.Changes, compared)
	var marks []uint8
	return env.Drain(sorted, func(b *batch.Batch) error {
		marks = memory.Scratch(marks, b.Len)
		clear(marks)
		for i := range changes {
			if err := changes[i].Mark(marks, 1, b.Columns[i]); err != nil {
				return err
			}
		}
		return take(b, marks)
	})
}

// writeSets empties the sets of a part.
func (sp *spiller) writeSets(p *part) error {
	for i, s := range p.sets {
		w := sp.sets[i].newWriter(p)
		err := s.drain(new(hashtable.Duplicates), 0, func(entries []int32) (int, error) {
			taken, groups := s.appendValues(w.values(), entries, w.pace.rows())
			return taken, w.flush(groups)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// writeSamples empties those of one of a part's states.
func (sp *spiller) writeSamples(p *part, states int) error {
	for i, plan := range sp.plan.samples {
		if plan.states != states {
			continue
		}
		s := p.statesOf(states).accumulators[plan.state].(*samples)
		w := sp.samples[i].newWriter(p)
		for c := range s.chunks {
			chunk := &s.chunks[c]
			for from := 0; from < len(chunk.ranks); {
				to := min(from+w.pace.rows(), len(chunk.ranks))
				column.AppendSlice(w.values()[0], chunk.ranks[from:to])
				if err := w.flush(chunk.groups[from:to]); err != nil {
					return err
				}
				from = to
			}
			chunk.free(s.reservation)
		}
	}
	return nil
}

// addSet writes the partial rows of the calls that read a set, by way of an empty part.
func (sp *spiller) addSet(p *part, i int) error {
	states, keys := p.sets[i].states, len(sp.plan.keys)
	write := func() error {
		if err := cmp.Or(states.resize(p.end()), sp.prepare(p, 1+i)); err != nil {
			return err
		}
		if err := sp.writeGroups(span{p, theGroup, int32(p.end())}, 1+i, lastPosition); err != nil {
			return err
		}
		p.reset()
		return p.start(sp.env)
	}
	var isNew kernels.Bitmap
	err := sp.sets[i].each(sp.env, len(sp.sets[i].types), func(b *batch.Batch, marks []uint8) error {
		isNew = memory.Scratch(isNew, (b.Len+7)/8)
		for row, mark := range marks {
			isNew.Set(row, mark != 0)
		}
		p.groups = memory.Scratch(p.groups, b.Len)
		if err := p.assign(b.Columns, nil); err != nil {
			return err
		}
		hashtable.Discard(p.groups, isNew)
		if err := states.resize(p.end()); err != nil {
			return err
		}
		if err := states.add(p.groups, b.Columns[keys:], 0); err != nil {
			return err
		}
		if p.end() < cachedGroups && p.reservation.Bytes() < sp.account.Allowance()/2 {
			return nil
		}
		return write()
	})
	if err != nil {
		return err
	}
	return write()
}

// addPercentiles writes the partial rows of the calls that read some samples.
func (sp *spiller) addPercentiles(i int) error {
	plan := sp.plan.samples[i]
	asked := make([]percentiles, len(plan.orderings))
	for j, o := range plan.orderings {
		value, err := function.EvalWithin(o.percentage, sp.env.Params, sp.env.Mode)
		if err != nil {
			return err
		}
		if asked[j], err = o.ask(value); err != nil {
			return err
		}
	}
	ranks := &sortedRanks{account: sp.account}
	defer ranks.close()
	endGroup := func() error {
		if ranks.len() == 0 {
			return nil
		}
		for j, result := range plan.results {
			asked[j].append(sp.partials[result][0], int64(ranks.len()), ranks.nth)
		}
		column.Append(sp.positions, lastPosition(0))
		ranks.clear()
		if sp.positions.Len() < sp.pace.rows() {
			return ranks.failure
		}
		return cmp.Or(ranks.failure, sp.flush())
	}
	err := sp.samples[i].each(sp.env, len(sp.keys), func(b *batch.Batch, marks []uint8) error {
		values := batch.Values[int64](b.Columns[len(sp.keys)])
		for row, mark := range marks {
			if mark != 0 {
				if err := endGroup(); err != nil {
					return err
				}
				for k, out := range sp.keys {
					out.AppendRange(b.Columns[k], row, row+1)
				}
			}
			ranks.add(values[row])
		}
		return ranks.failure
	})
	if err != nil {
		return err
	}
	return cmp.Or(endGroup(), sp.flush())
}

// sortedRanks is one group's samples in order. All but the last are in a file.
type sortedRanks struct {
	account *memory.Account
	file    *memory.File // or nil
	offset  int64        // of the first
	written int
	last    []int64
	failure error
}

func (r *sortedRanks) len() int { return r.written + len(r.last) }

func (r *sortedRanks) clear() { r.written, r.last = 0, r.last[:0] }

func (r *sortedRanks) add(rank int64) {
	r.last = append(r.last, rank)
	if len(r.last) == cap(r.last) && 8*len(r.last) >= r.account.BlockBytes() && r.failure == nil {
		r.failure = r.write()
	}
}

func (r *sortedRanks) write() (err error) {
	if r.file == nil {
		if r.file, err = r.account.CreateFile(); err != nil {
			return err
		}
	}
	offset, err := r.file.Append(column.AsBytes(r.last))
	if r.written == 0 {
		r.offset = offset
	}
	r.written += len(r.last)
	r.last = r.last[:0]
	return err
}

func (r *sortedRanks) nth(i int64) int64 {
	if written := int64(r.written); i >= written {
		return r.last[i-written]
	}
	var rank [1]int64
	r.failure = cmp.Or(r.failure, r.file.ReadAt(column.AsBytes(rank[:]), r.offset+8*i))
	return rank[0]
}

func (r *sortedRanks) close() {
	if r.file != nil {
		r.file.Close()
	}
}
