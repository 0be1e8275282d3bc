package aggregate

import (
	"cmp"
	"math"
	"slices"

	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/internal/exec/run"
	"github.com/lanewise/lanewise/internal/exec/spill"
	"github.com/lanewise/lanewise/internal/memory"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/typesys"
)

// cachedGroups is about the most whose table and states stay in the cache.
const cachedGroups = 1 << 14

// makeRoom follows a batch, and spills the worker's groups if the sink holds too much.
func (w *worker) makeRoom() error {
	if w.spillsEarly && w.local.end() >= cachedGroups {
		return w.spill()
	}
	if !w.mustSpill() {
		return nil
	}
	if err := w.groupAll(); err != nil || !w.mustSpill() {
		return err
	}
	groups := 0
	for _, p := range w.parts() {
		groups += p.end()
	}
	w.spillsEarly = groups > w.rows/2 && groups > cachedGroups
	return w.spill()
}

// groupAll groups the rows that wait in blocks, which may turn out to take far less than they might have.
func (w *worker) groupAll() error {
	if err := w.radix.closeBlock(); err != nil {
		return err
	}
	return w.radix.groupBacklog()
}

func (w *worker) mustSpill() bool {
	own := w.local.reservation.Bytes() + w.radix.reservation.Bytes()
	if w.radix.hasGroups {
		for _, p := range w.radix.parts {
			own += p.reservation.Bytes()
		}
	}
	toFinish := w.radix.backlogRows * w.radix.groupBytes
	if w.plan.isHolistic() {
		toFinish += own / 2
	}
	if w.plan.picksLargeValues() {
		toFinish += own
	}
	return w.radix.account.MustSpill(own, toFinish, w.radix.threads)
}

// parts returns those that have the worker's groups.
func (w *worker) parts() []*part {
	if !w.radix.hasGroups {
		return []*part{w.local}
	}
	return append([]*part{w.local}, w.radix.parts...)
}

// spill writes all of the worker's groups, and leaves it none.
func (w *worker) spill() (err error) {
	if w.spiller == nil {
		if w.spiller, err = w.radix.newSpiller(); err != nil {
			return err
		}
	}
	if err := w.groupAll(); err != nil {
		return err
	}
	for _, p := range w.parts() {
		if err := cmp.Or(w.spiller.writeSets(p), w.spiller.prepare(p, 0)); err != nil {
			return err
		}
	}
	stretches := slices.Concat(w.stretches, w.radix.stretches)
	if w.local.table == nil {
		stretches = []stretch{{0, []span{{w.local, theGroup, theGroup + 1}}}}
	}
	for _, stretch := range stretches {
		for _, s := range stretch.spans {
			if err := w.spiller.writeGroups(s, 0, func(g int32) run.Position { return stretch.positionOf(s, g) }); err != nil {
				return err
			}
		}
	}
	w.reset()
	if err := w.local.start(w.radix.env); err != nil {
		return err
	}
	w.bindFolds()
	return nil
}

// positionOf returns one that orders a group among all others as its first row does.
func (s *stretch) positionOf(within span, g int32) run.Position {
	if s.isBlock() {
		return s.position + run.Position(within.part.firstRows[g])
	}
	return s.position + run.Position(g-within.from)
}

// lastPosition is that of a partial row which adds to a group that another has begun.
func lastPosition(int32) run.Position { return math.MaxInt64 }

// spiller writes one thread's partial rows.
type spiller struct {
	*spilled
	out       *spill.Partitioner
	keys      []*column.Builder
	partials  [][]*column.Builder // by result
	positions *column.Builder
	nulls     map[*column.Builder]*batch.Column // stand for the builders that are left empty
	view      view
	memory    memory.Reservation
	pace      pace
	batch     batch.Batch
}

func (s *sink) newSpiller() (_ *spiller, err error) {
	s.spilling.Lock()
	defer s.spilling.Unlock()
	if s.spilled == nil {
		s.spilled = &spilled{sink: s, file: spill.NewFile(s.account)}
		s.spilled.failure = s.spilled.begin()
	}
	if s.spilled.failure != nil {
		return nil, s.spilled.failure
	}
	sp := &spiller{
		spilled: s.spilled, keys: buildersOf(s.plan.keys), positions: column.NewBuilder(bigint),
		nulls: map[*column.Builder]*batch.Column{}, view: view{scratch: map[stateKey]any{}}, memory: memory.Reservation{Account: s.account},
	}
	for _, r := range s.plan.results {
		var builders []*column.Builder
		for _, c := range r.partials {
			b := column.NewBuilder(c.typ)
			builders, sp.nulls[b] = append(builders, b), column.ConstantNull(c.typ)
		}
		sp.partials = append(sp.partials, builders)
	}
	sp.out, err = s.spilled.file.NewPartitioner(s.env, s.plan.hasher, 0)
	return sp, err
}

func buildersOf(types []typesys.Type) []*column.Builder {
	builders := make([]*column.Builder, len(types))
	for i, t := range types {
		builders[i] = column.NewBuilder(t)
	}
	return builders
}

// prepare takes the samples out of one of a part's states, and readies the rest for reading.
func (sp *spiller) prepare(p *part, states int) error {
	if err := sp.writeSamples(p, states); err != nil {
		return err
	}
	if err := p.statesOf(states).closeInput(); err != nil {
		return err
	}
	return p.statesOf(states).seal(sp.env)
}

// writeGroups writes a partial row for each of some groups, with the calls that read one of their part's states.
func (sp *spiller) writeGroups(s span, states int, positionOf func(g int32) run.Position) error {
	for s.from < s.to {
		sp.view.states, sp.view.groups = s.part.statesOf(states), sp.view.groups[:0]
		for range min(sp.pace.rows(), int(s.to-s.from)) {
			sp.view.groups = append(sp.view.groups, s.from)
			column.Append(sp.positions, positionOf(s.from))
			s.from++
		}
		for i, out := range sp.keys {
			s.part.table.AppendKeys(out, i, sp.view.groups)
		}
		for i, r := range sp.plan.results {
			for j, c := range r.partials {
				if r.states != states || c.read == nil {
					continue
				}
				if err := c.read(sp.partials[i][j], &sp.view); err != nil {
					return err
				}
			}
		}
		if err := sp.flush(); err != nil {
			return err
		}
	}
	return nil
}

// flush writes the partial rows in the builders.
func (sp *spiller) flush() error {
	builders, n := slices.Concat(sp.keys, slices.Concat(sp.partials...), []*column.Builder{sp.positions}), sp.positions.Len()
	if n == 0 {
		return nil
	}
	sp.batch = batch.Batch{Len: n, Columns: sp.batch.Columns[:0]}
	held := 0
	for _, b := range builders {
		if err := b.Err(); err != nil {
			return err
		}
		c := b.Column()
		if b.Len() == 0 {
			c = sp.nulls[b]
			c.Len = n
		}
		sp.batch.Columns = append(sp.batch.Columns, c)
		held += b.Size()
	}
	sp.pace.note(&sp.batch)
	err := cmp.Or(sp.memory.Set(held), sp.env.Context.Err())
	if err == nil {
		err = sp.out.Append(&sp.batch)
	}
	for _, b := range builders {
		b.Reset()
	}
	return err
}

// pace chooses how many rows to copy at a time, by the size of the last ones. Its zero value starts with one.
type pace struct{ next int }

func (p *pace) rows() int { return max(p.next, 1) }

func (p *pace) note(b *batch.Batch) {
	const mostRows, mostBytes = 2048, 256 << 10
	bytes := 0
	for _, c := range b.Columns {
		bytes += column.Size(c)
	}
	p.next = min(4*p.rows(), mostRows, mostBytes/max(bytes/b.Len, 1))
}
