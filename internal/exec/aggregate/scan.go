package aggregate

import (
	"sync"

	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/internal/exec/hashtable"
	"github.com/lanewise/lanewise/internal/memory"
	"github.com/lanewise/lanewise/kernels"
	"github.com/lanewise/lanewise/runtime/batch"
)

// scan gives the finished groups, in the order of their first rows.
type scan struct {
	*sink
	morsels []morsel

	lending sync.Mutex
	readers []*groupReader // kept between runs
	lent    int
}

// morsel is some groups of a local part, or else the groups that began in a block.
type morsel struct {
	local hashtable.Span
	block []span
}

const longestMorsel = 1 << 16

// cutMorsels gives each thread a few morsels, unless that leaves too few values to read in each.
func (s *scan) cutMorsels() {
	if len(s.plan.keys) == 0 {
		s.morsels = append(s.morsels, morsel{local: hashtable.Span{From: theGroup, To: theGroup + 1}})
		return
	}
	const morselsPerThread, leastValues = 4, 1 << 13
	groups, values := 0, 0
	for _, p := range s.parts {
		groups = max(groups, p.end())
		values += p.states.keptValues()
	}
	morsels := min(morselsPerThread*(s.env.Threads-1), (groups+values)/leastValues) + 1
	length := int32(min(groups/morsels+1, longestMorsel))
	var room [8]hashtable.Span
	for _, stretch := range s.stretches {
		if stretch.isBlock() {
			s.morsels = append(s.morsels, morsel{block: stretch.spans})
			continue
		}
		for _, local := range appendCut(room[:0], stretch.spans[0].inTable(), length) {
			s.morsels = append(s.morsels, morsel{local: local})
		}
	}
}

func (s *scan) Morsels() int { return len(s.morsels) }

func (s *scan) NewReader() batch.Reader {
	s.lending.Lock()
	defer s.lending.Unlock()
	if s.lent == len(s.readers) {
		s.readers = append(s.readers, newGroupReader(s))
	}
	r := s.readers[s.lent]
	s.lent++
	r.reservation = memory.Reservation{Account: s.account}
	return r
}

func (s *scan) Close() error { return nil }

func (s *scan) end() {
	for _, r := range s.readers[:s.lent] {
		r.release()
	}
	clear(s.morsels)
	s.morsels, s.lent = s.morsels[:0], 0
}

type groupReader struct {
	scan        *scan
	reservation memory.Reservation
	builders    []*column.Builder
	nulls       []*batch.Column // by column; nil but for an omitted key
	views       []view          // of a part's own states, and then of each set's
	groups      []int32
	batch       batch.Batch

	rest hashtable.Span // of a local morsel

	// A block's groups are read a partition at a time, and then taken in the order of their first rows.
	isFirst  kernels.Bitmap // by row of the block
	resultOf []int32        // likewise: the row of the builders
	order    []int32
	taken    int // of order
	ordered  []*column.Builder
}

func newGroupReader(s *scan) *groupReader {
	p := s.plan
	r := &groupReader{scan: s, views: make([]view, 1+len(p.sets))}
	for i := range r.views {
		r.views[i].scratch = map[stateKey]any{}
		r.views[i].reserved = &r.reservation
	}
	r.nulls = make([]*batch.Column, len(p.keys)+len(p.results))
	for i, t := range p.keys {
		r.builders = append(r.builders, column.NewPooledBuilder(t))
		if p.omitted[i] {
			r.nulls[i] = column.ConstantNull(t)
		}
	}
	for _, result := range p.results {
		r.builders = append(r.builders, column.NewPooledBuilder(result.typ))
	}
	r.batch.Columns = make([]*batch.Column, len(r.builders))
	for _, b := range r.builders {
		r.ordered = append(r.ordered, column.NewPooledBuilder(b.Type()))
	}
	return r
}

func (r *groupReader) Start(i int) error {
	m := r.scan.morsels[i]
	r.rest = m.local
	r.order, r.taken = r.order[:0], 0
	if m.block == nil {
		return nil
	}
	return r.readBlock(m.block)
}

func (r *groupReader) Next() (*batch.Batch, error) {
	if r.taken < len(r.order) {
		return r.nextOfBlock(), nil
	}
	r.groups = r.scan.duplicates.TakeOriginals(r.groups[:0], &r.rest, r.scan.env.BatchSize)
	if len(r.groups) == 0 {
		return nil, nil
	}
	r.resetBuilders()
	if err := r.appendGroups(r.scan.parts[r.rest.Table]); err != nil {
		return nil, err
	}
	return r.batchOf(r.builders, len(r.groups)), nil
}

func (r *groupReader) batchOf(builders []*column.Builder, n int) *batch.Batch {
	r.batch.Len = n
	for i, null := range r.nulls {
		if null == nil {
			r.batch.Columns[i] = builders[i].Column()
		} else {
			null.Len = n
			r.batch.Columns[i] = null
		}
	}
	return &r.batch
}

// readBlock builds the results of all the groups that began in a block, and sets their order.
func (r *groupReader) readBlock(spans []span) error {
	r.resetBuilders()
	r.resultOf = memory.Scratch(r.resultOf, blockRows)
	r.isFirst = memory.Scratch(r.isFirst, blockRows/8)
	clear(r.isFirst)
	built := int32(0)
	for _, s := range spans {
		rest := s.inTable()
		r.groups = r.scan.duplicates.TakeOriginals(r.groups[:0], &rest, blockRows)
		if len(r.groups) == 0 {
			continue
		}
		if err := r.appendGroups(s.part); err != nil {
			return err
		}
		for _, g := range r.groups {
			row := s.part.firstRows[g]
			r.isFirst[row/8] |= 1 << (row % 8)
			r.resultOf[row] = built
			built++
		}
	}
	r.order = column.Indexes(r.order, r.isFirst, blockRows)
	for i, row := range r.order {
		r.order[i] = r.resultOf[row]
	}
	return nil
}

func (r *groupReader) nextOfBlock() *batch.Batch {
	rows := r.order[r.taken:min(r.taken+r.scan.env.BatchSize, len(r.order))]
	r.taken += len(rows)
	for i, out := range r.ordered {
		if r.nulls[i] == nil {
			out.Reset()
			out.AppendRows(r.builders[i].Column(), rows)
		}
	}
	return r.batchOf(r.ordered, len(rows))
}

func (r *groupReader) resetBuilders() {
	for _, b := range r.builders {
		b.Reset()
	}
}

// release gives the large buffers back to the pool.
func (r *groupReader) release() {
	const mostKept = 64 << 10
	for i := range r.views {
		memory.Free(&r.reservation, &r.views[i].joined)
	}
	for i, b := range r.builders {
		if b.Size() > mostKept {
			b.Free()
			r.ordered[i].Free()
		}
	}
}

// appendGroups appends the keys and the results of the groups in hand.
func (r *groupReader) appendGroups(p *part) error {
	r.views[0].states = p.states
	for i, s := range p.sets {
		r.views[1+i].states = s.states
	}
	keys := len(p.plan.keys)
	for i, out := range r.builders[:keys] {
		if p.plan.omitted[i] {
			continue
		}
		p.table.AppendKeys(out, i, r.groups)
		if err := out.Err(); err != nil {
			return err
		}
	}
	for i, out := range r.builders[keys:] {
		result := &p.plan.results[i]
		v := &r.views[result.states]
		v.groups = r.groups
		if err := result.read(out, v); err != nil {
			return err
		}
		if err := out.Err(); err != nil {
			return err
		}
	}
	return nil
}
