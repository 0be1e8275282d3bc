package aggregate

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/lanewise/lanewise/internal/exec/run"
	"github.com/lanewise/lanewise/internal/exec/sort"
	"github.com/lanewise/lanewise/internal/exec/spill"
	"github.com/lanewise/lanewise/internal/memory"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/typesys"
)

// reordering merges the spilled partitions, and puts their groups back in the order of their first rows.
//
// One sort of them all would end in a merge on one thread if it spilled. So the groups are rather written out by ranges
// of their positions, which threads sort in memory as they are read. A partition is a fair sample of the groups, so the
// first one tells where to cut the ranges, and whether they will fit.
type reordering struct {
	*spilled
	merging *Plan
	types   []typesys.Type // of the results, and then the position

	results      *spill.File
	sampleBlocks []spill.Block // the results of the first partition
	sample       positionSample
	ranges       spill.Partitions
	whole        run.Sink // nil unless one sort takes all the groups
}

func newReordering(s *spilled, merging *Plan) *reordering {
	r := &reordering{spilled: s, merging: merging, types: slices.Clone(merging.keys), results: spill.NewFile(s.account)}
	for _, result := range merging.results {
		r.types = append(r.types, result.typ)
	}
	return r
}

func (r *reordering) end() {
	r.results.Close()
	if r.whole != nil {
		r.whole.End()
	}
}

func (r *reordering) finish() (batch.Scan, error) {
	if len(r.plan.keys) == 0 {
		return r.sortWhole()
	}
	if err := r.mergeSample(); err != nil {
		return nil, err
	}
	// A range is about as large as a partition's results. A sort also needs a word for each row, and room to gather.
	rows, bytes := spill.Total(r.sampleBlocks)
	rangeBytes := bytes + 8*rows
	if spill.Fanout*rangeBytes <= int64(r.account.Allowance()) || 2*rangeBytes > int64(r.roomForEach()) {
		return r.sortWhole()
	}
	if err := r.writeRanges(); err != nil {
		return nil, err
	}
	return run.Generate(spill.Fanout, r.sortRange), nil
}

func (r *reordering) mergeSample() (err error) {
	w := r.results.NewWriter()
	take := func(b *batch.Batch) error {
		r.sample.add(positionsOf(b))
		return w.Append(b)
	}
	merging := r.newMerger(r.merging, r.roomForEach(), take).merge(r.file, r.partitions[0], 0)
	r.sampleBlocks, err = w.Take()
	return cmp.Or(merging, err)
}

func positionsOf(results *batch.Batch) []int64 {
	return batch.Values[int64](results.Columns[len(results.Columns)-1])[:results.Len]
}

func (r *reordering) mergingThreads() int { return min(r.env.Threads, spill.Fanout) }

// mergeAll gives the results of each partition to one of the threads' functions.
func (r *reordering) mergeAll(threads []run.Emit) error {
	defer r.file.Close()
	mergers := make([]*partitionMerger, len(threads))
	for i, take := range threads {
		mergers[i] = r.newMerger(r.merging, r.roomForEach(), take)
	}
	return r.env.Parallel(spill.Fanout, func(thread, i int) error {
		if i == 0 && r.sampleBlocks != nil {
			return r.results.Each(r.env, r.sampleBlocks, threads[thread])
		}
		return mergers[thread].merge(r.file, r.partitions[i], 0)
	})
}

func (r *reordering) beginSortByPosition(env *run.Env) (run.Sink, error) {
	position := len(r.types) - 1
	return r.beginSort(env, r.types, sort.Ascending(position, position+1), position)
}

func (r *reordering) sortWhole() (_ batch.Scan, err error) {
	if r.whole, err = r.beginSortByPosition(r.env); err != nil {
		return nil, err
	}
	threads := make([]run.Emit, r.mergingThreads())
	for i := range threads {
		consumer, err := r.whole.Consumer(i)
		if err != nil {
			return nil, err
		}
		threads[i] = run.Appender(consumer, i)
	}
	if err := r.mergeAll(threads); err != nil {
		return nil, err
	}
	r.results.Close()
	return r.whole.Finish()
}

func (r *reordering) writeRanges() error {
	bounds := r.sample.bounds()
	partitioners, threads := make([]*spill.Partitioner, r.mergingThreads()), make([]run.Emit, r.mergingThreads())
	for i := range threads {
		p, err := r.results.NewPartitioner(r.env, nil, 0)
		if err != nil {
			return err
		}
		var ranges []uint8
		partitioners[i], threads[i] = p, func(b *batch.Batch) error {
			ranges = bounds.find(ranges, positionsOf(b))
			return p.AppendTo(ranges, b)
		}
	}
	err := r.mergeAll(threads)
	for _, p := range partitioners {
		if err == nil {
			err = p.Finish(&r.ranges)
		}
		p.Release()
	}
	return err
}

// sortRange gives the groups of a range. Its sort can still spill, if the range is far larger than was expected.
func (r *reordering) sortRange(i int, emit run.Emit) error {
	env := r.env.OnOneThread()
	sink, beginning := r.beginSortByPosition(env)
	defer sink.End()
	consumer, err := sink.Consumer(0)
	if err := errors.Join(beginning, err); err != nil {
		return err
	}
	if err := r.results.Each(env, r.ranges[i], run.Appender(consumer, 0)); err != nil {
		return err
	}
	sorted, err := sink.Finish()
	if err != nil {
		return err
	}
	return env.Drain(sorted, emit)
}

// positionSample keeps positions at even steps, which double whenever it has too many.
type positionSample struct {
	kept     []int64
	seen     int
	stepBits int
}

func (s *positionSample) add(positions []int64) {
	const most = 64 * spill.Fanout
	for _, position := range positions {
		if len(s.kept) == most {
			for i := range most / 2 {
				s.kept[i] = s.kept[2*i]
			}
			s.kept = s.kept[:most/2]
			s.stepBits++
		}
		if s.seen&(1<<s.stepBits-1) == 0 {
			s.kept = append(s.kept, position)
		}
		s.seen++
	}
}

// rangeBounds has the first position of each range, and one past those of the last.
type rangeBounds [spill.Fanout + 1]int64

// bounds divides a sample that is not empty evenly.
func (s *positionSample) bounds() *rangeBounds {
	slices.Sort(s.kept)
	bounds := rangeBounds{0: math.MinInt64, spill.Fanout: math.MaxInt64}
	for i := 1; i < spill.Fanout; i++ {
		bounds[i] = s.kept[i*len(s.kept)/spill.Fanout]
	}
	return &bounds
}

// find returns the range of each position, in dst's memory if it has room.
func (b *rangeBounds) find(dst []uint8, positions []int64) []uint8 {
	dst = memory.Scratch(dst, len(positions))
	at := 0
	for i, position := range positions {
		// A partition's groups mostly ascend.
		if position < b[at] || position >= b[at+1] {
			at = 0
			for step := spill.Fanout / 2; step > 0; step /= 2 {
				if position >= b[at+step] {
					at += step
				}
			}
		}
		dst[i] = uint8(at)
	}
	return dst
}
