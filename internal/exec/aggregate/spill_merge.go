package aggregate

import (
	"errors"
	"slices"

	"github.com/lanewise/lanewise/internal/exec/run"
	"github.com/lanewise/lanewise/internal/exec/sort"
	"github.com/lanewise/lanewise/internal/exec/spill"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/typesys"
)

// spilled is what the workers of a sink have written out.
type spilled struct {
	*sink
	failure    error // of begin
	file       *spill.File
	partitions spill.Partitions // of partial rows
	sets       []*valueSort
	samples    []*valueSort
	ordering   *reordering // nil until the input has ended
}

func (s *spilled) begin() error {
	for _, set := range s.plan.sets {
		values, err := s.newValueSort(set.types())
		if s.sets = append(s.sets, values); err != nil {
			return err
		}
	}
	for range s.plan.samples {
		values, err := s.newValueSort([]typesys.Type{bigint})
		if s.samples = append(s.samples, values); err != nil {
			return err
		}
	}
	return nil
}

func (s *spilled) end() {
	s.file.Close()
	for _, values := range slices.Concat(s.sets, s.samples) {
		values.End()
	}
	if s.ordering != nil {
		s.ordering.end()
	}
}

// beginSort starts a sort of rows of some types.
func (s *spilled) beginSort(env *run.Env, types []typesys.Type, by []sort.Key, outputs int) (run.Sink, error) {
	plan := &sort.Plan{Keys: by, Outputs: outputs, Operator: s.plan.operatorName(), AnyOfTies: true}
	for _, t := range types {
		plan.Input = append(plan.Input, typesys.Field{Type: t})
	}
	return plan.Begin(env)
}

// finish follows the last row, and returns the results.
func (s *spilled) finish() (batch.Scan, error) {
	workers := s.workers[:s.threads]
	if err := s.env.Parallel(len(workers), func(_, i int) error { return workers[i].spill() }); err != nil {
		return nil, err
	}
	// A set's values may be the samples of a percentile.
	for i := range s.sets {
		if err := workers[0].spiller.addSet(workers[0].local, i); err != nil {
			return nil, err
		}
	}
	for i := range s.samples {
		if err := workers[0].spiller.addPercentiles(i); err != nil {
			return nil, err
		}
	}
	for _, w := range workers {
		if err := w.spiller.out.Finish(&s.partitions); err != nil {
			return nil, err
		}
		w.spiller.memory.Release()
		w.spiller = nil
	}
	plan, err := s.plan.merging()
	if err != nil {
		return nil, err
	}
	if s.plan.anyOrder {
		return s.mergeAsRead(plan), nil
	}
	s.ordering = newReordering(s, plan)
	return s.ordering.finish()
}

// roomForEach returns the bytes that a thread may hold to merge a partition. The other half is for what takes the results.
func (s *spilled) roomForEach() int {
	room := s.account.Allowance() / 2 / min(s.env.Threads, spill.Fanout)
	if s.plan.picksLargeValues() {
		return room / 2
	}
	return room
}

func (s *spilled) newMerger(plan *Plan, room int, emit run.Emit) *partitionMerger {
	m := &partitionMerger{env: s.env.OnOneThread(), sink: new(sink), room: room, emit: emit}
	m.sink.init(plan, withoutRadix)
	return m
}

// mergeAsRead returns a scan whose morsels are the partitions.
func (s *spilled) mergeAsRead(plan *Plan) batch.Scan {
	room := s.roomForEach()
	return run.Generate(spill.Fanout, func(i int, emit run.Emit) error {
		withoutPositions := func(b *batch.Batch) error {
			return emit(&batch.Batch{Len: b.Len, Columns: b.Columns[:len(b.Columns)-1]})
		}
		return s.newMerger(plan, room, withoutPositions).merge(s.file, s.partitions[i], 0)
	})
}

// partitionMerger merges the partial rows of partitions, on one thread.
type partitionMerger struct {
	env  *run.Env
	sink *sink
	room int // the bytes that it may hold
	emit run.Emit
}

var errNoRoom = errors.New("the groups of a partition do not fit")

// merge splits a partition again if its groups do not fit.
func (m *partitionMerger) merge(file *spill.File, blocks []spill.Block, level int) error {
	if len(blocks) == 0 {
		return nil
	}
	if err := m.mergeWhole(file, blocks, level+1 < spill.Levels); !errors.Is(err, errNoRoom) {
		return err
	}
	file, partitions, err := file.Repartition(m.env, blocks, m.sink.plan.hasher, level+1)
	if err != nil {
		return err
	}
	defer file.Close()
	for i := 0; i < spill.Fanout && err == nil; i++ {
		err = m.merge(file, partitions[i], level+1)
	}
	return err
}

// isWorthSplitting reports whether it is the groups that take so many bytes, and not what any sink needs.
func isWorthSplitting(groups, bytes int) bool { return groups >= 32 || groups > 1 && bytes > 1<<20 }

func (m *partitionMerger) mergeWhole(file *spill.File, blocks []spill.Block, canSplit bool) error {
	s := m.sink
	s.begin(m.env, m.env.Account(s.plan.operatorName()))
	defer s.End()
	w, err := s.addWorker()
	if err != nil {
		return err
	}
	if rows, bytes := spill.Total(blocks); w.local.table != nil && 3*bytes < int64(m.room) {
		w.local.table.Expect(int(rows))
	}
	err = file.Each(m.env, blocks, func(b *batch.Batch) error {
		if canSplit && s.account.Held() > m.room && isWorthSplitting(w.local.end()-theGroup, s.account.Held()) {
			return errNoRoom
		}
		return w.Consume(b, 0)
	})
	if err != nil {
		return err
	}
	groups, err := s.Finish()
	if err != nil {
		return err
	}
	return m.env.Drain(groups, m.emit)
}
