package aggregate

import (
	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/internal/exec/program"
	"github.com/lanewise/lanewise/internal/exec/run"
	"github.com/lanewise/lanewise/internal/memory"
	"github.com/lanewise/lanewise/kernels"
	"github.com/lanewise/lanewise/runtime/batch"
)

// worker is one thread's share of an aggregation.
type worker struct {
	plan      *Plan
	runner    *program.Runner
	buffers   memory.Reservation // the runner's
	local     *part
	radix     partitioner
	stretches []stretch
	// extends is whether the next rows follow those of the last stretch, with no other thread's between.
	extends bool
	morsel  int // of the last batch

	compactor column.Compactor

	spiller *spiller // nil until it spills
	rows    int      // since it last did
	// spillsEarly keeps its table within the cache, since a large one did little to reduce its rows.
	spillsEarly bool
}

func newWorker(p *Plan) *worker { return &worker{plan: p, local: newPart(p)} }

// begin readies an empty worker for a run.
func (w *worker) begin(s *sink) (err error) {
	if w.runner == nil {
		w.runner, err = w.plan.program.NewRunner(s.env.Params, s.env.Mode)
	} else {
		err = w.runner.Reset(s.env.Params, s.env.Mode)
	}
	if err != nil {
		return err
	}
	w.radix.sink = s
	w.buffers = memory.Reservation{Account: s.account}
	if err := w.local.begin(s.env, s.account); err != nil {
		return err
	}
	w.spiller, w.spillsEarly = nil, false
	w.bindFolds()
	return nil
}

func (w *worker) bindFolds() {
	if w.local.table == nil {
		w.local.states.bind(w.runner, w.local.states.accumulators, firstLane)
	}
}

// reset follows a run or a spill.
func (w *worker) reset() {
	w.local.reset()
	w.radix.reset()
	clear(w.stretches)
	w.stretches = w.stretches[:0]
	w.extends, w.rows = false, 0
}

// Foresee implements run.Foreseer.
func (w *worker) Foresee(m run.Morsel) {
	w.runner.Foresee(m.Magnitude)
	if w.local.table != nil {
		w.local.states.foresee(w.runner)
	}
}

// Consume implements run.Consumer.
func (w *worker) Consume(b *batch.Batch, first run.Position) error {
	for done := 0; done < b.Len; {
		rows, err := w.compute(b, done)
		if err != nil {
			return err
		}
		if err := w.add(rows, first+run.Position(done)); err != nil {
			return err
		}
		if w.radix.maySpill {
			if err := w.makeRoom(); err != nil {
				return err
			}
		}
		done += rows
	}
	return nil
}

// compute runs the program on some rows from one on, and returns how many. Rows may share one long
// value, of which each of their groups would keep a copy, so it takes only as many as could all do that.
func (w *worker) compute(b *batch.Batch, from int) (rows int, err error) {
	const copiedBytes = 4 << 20
	rows, err = w.runner.RunPart(b, from, b.Len)
	if err != nil || w.local.table == nil {
		return rows, err
	}
	fitting := rows
	arguments := w.runner.Outputs()[len(w.plan.keys):]
	for i, c := range arguments {
		if c.Encoding != batch.Flat && !program.InLanes(c.Type) {
			fitting = column.RowsWithin(arguments[i:i+1], 0, fitting, copiedBytes)
		}
	}
	if fitting < rows {
		return w.runner.RunPart(b, from, from+fitting)
	}
	return rows, nil
}

// add takes the rows that the program last ran on.
func (w *worker) add(rows int, first run.Position) error {
	if err := w.buffers.Set(w.runner.Bytes()); err != nil {
		return err
	}
	if w.local.table == nil {
		return w.addWithoutKeys(rows, first)
	}
	if first.Morsel() > w.morsel+1 {
		w.extends = false
		if err := w.radix.closeBlock(); err != nil {
			return err
		}
	}
	w.morsel = first.Morsel()
	partitions := w.radix.takes(w.runner.Outputs())
	columns, keep, n := w.kept(rows, partitions)
	w.rows += n
	switch {
	case n == 0:
		return nil
	case partitions:
		w.extends = false
		return w.radix.add(columns, n, first)
	}
	return w.addLocally(columns, keep, n, first)
}

// addWithoutKeys follows a run of the program, which holds the folds.
func (w *worker) addWithoutKeys(rows int, first run.Position) error {
	states := w.local.states
	if err := states.drain(w.runner, states.accumulators, nil, rows); err != nil || len(w.plan.columns) == 0 {
		return err
	}
	columns, keep, n := w.kept(rows, false)
	if n == 0 {
		return nil
	}
	return w.local.add(columns, keep, n, first)
}

func (w *worker) addLocally(columns []*batch.Column, keep kernels.Bitmap, n int, first run.Position) error {
	// Rows that wait in a block come before these.
	if err := w.radix.closeBlock(); err != nil {
		return err
	}
	before := w.local.end()
	if err := w.local.add(columns, keep, n, first); err != nil {
		return err
	}
	after := w.local.end()
	if after == before {
		return nil
	}
	if w.extends {
		w.stretches[len(w.stretches)-1].spans[0].to = int32(after)
	} else {
		w.stretches = append(w.stretches, stretch{first, []span{{w.local, int32(before), int32(after)}}})
		w.extends = true
	}
	if w.spiller != nil {
		return nil // its rows are partitioned on their way to the file
	}
	return w.radix.observe(w.local, after-before, n)
}

// kept returns the program's outputs and which of their n rows passed the filters, or nil for all.
// Where few failed, sending those to the spare group is cheaper than taking them out, unless they must go.
func (w *worker) kept(rows int, mustCompact bool) (columns []*batch.Column, keep kernels.Bitmap, n int) {
	columns = w.runner.Outputs()
	if w.plan.keep == program.True {
		return columns, nil, rows
	}
	keep = w.runner.Bits(w.plan.keep)
	n = keep.Count(rows)
	switch {
	case n == 0 || n == rows:
		return columns, nil, n
	case n > rows-rows/8 && !mustCompact:
		return columns, keep, rows
	}
	return w.compactor.Compact(columns, keep, rows, n), nil, n
}
