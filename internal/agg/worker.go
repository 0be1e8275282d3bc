package agg

import (
	"unsafe"

	"github.com/lanewise/lanewise/internal/agg/budget"
	"github.com/lanewise/lanewise/internal/agg/group"
	"github.com/lanewise/lanewise/internal/colops"
	"github.com/lanewise/lanewise/internal/flow"
	"github.com/lanewise/lanewise/internal/lane"
	"github.com/lanewise/lanewise/internal/program"
	"github.com/lanewise/lanewise/kernels"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/typesys"
)

// worker is the partial result of one thread.
type worker struct {
	plan   *Plan
	env    *flow.Env
	memory budget.Budget
	runner *program.Runner
	table  *group.Table // nil without keys
	rows   *bank
	sets   []*set

	// births says when the groups first appeared, and ages ranks that among all threads' groups.
	births []birth
	ages   []int

	groups    []int32
	compacted []*batch.Column
	buffers   []colops.Buffer
}

// birth is a batch that began the groups [from, to).
type birth struct {
	position flow.Position
	from, to int32
}

func newWorker(p *Plan) *worker {
	w := &worker{plan: p, compacted: make([]*batch.Column, p.columns), buffers: make([]colops.Buffer, p.columns)}
	if len(p.keys) > 0 {
		w.table = group.NewTable(p.keys, &w.memory)
	}
	w.rows = newBank(p.rows, &w.memory)
	for _, s := range p.sets {
		w.sets = append(w.sets, newSet(s, w.table != nil, &w.memory))
	}
	return w
}

// begin empties the worker for a run.
func (w *worker) begin(env *flow.Env, account batch.Account) (err error) {
	w.env, w.births, w.ages = env, w.births[:0], w.ages[:0]
	if err := w.memory.Open(account); err != nil {
		return err
	}
	if w.runner == nil {
		w.runner, err = w.plan.program.NewRunner(env.Params, env.Mode)
	} else {
		err = w.runner.Reset(env.Params, env.Mode)
	}
	if err != nil {
		return err
	}
	for _, s := range w.sets {
		if err := s.begin(env); err != nil {
			return err
		}
	}
	if err := w.rows.begin(env); err != nil {
		return err
	}
	if w.table != nil {
		w.table.Reset()
		return w.rows.resize(w.table.Len())
	}
	if err := w.rows.resize(keylessGroups); err != nil {
		return err
	}
	w.rows.bind(w.runner, w.rows.measures, firstLane)
	return nil
}

// Consume implements flow.Consumer.
func (w *worker) Consume(b *batch.Batch, first flow.Position) error {
	if err := w.runner.Run(b); err != nil {
		return err
	}
	if w.table == nil {
		if err := w.rows.drain(w.runner, w.rows.measures, nil, b.Len); err != nil || w.plan.columns == 0 {
			return err
		}
	}
	columns, keep, n := w.kept(b.Len)
	if n == 0 {
		return nil
	}
	w.groups = budget.Scratch(w.groups, n)
	if err := w.assign(columns, keep, first); err != nil {
		return err
	}
	for _, s := range w.sets {
		if err := s.add(w.groups, columns, keep); err != nil {
			return err
		}
	}
	return w.rows.add(w.groups, columns, first)
}

// kept returns the program's outputs and which of their n rows passed the filters, or nil for all.
// Where few failed, sending those to the spare group is cheaper than taking them out.
func (w *worker) kept(rows int) (columns []*batch.Column, keep kernels.Bitmap, n int) {
	columns = w.runner.Outputs()
	if w.plan.keep == program.True {
		return columns, nil, rows
	}
	keep = w.runner.Bits(w.plan.keep)
	switch n = keep.Count(rows); {
	case n == 0 || n == rows:
		return columns, nil, n
	case n > rows-rows/8:
		return columns, keep, rows
	}
	for i, c := range columns {
		w.compacted[i] = w.buffers[i].Filter(c, keep, n)
	}
	return w.compacted, nil, n
}

// assign sets the rows' groups.
func (w *worker) assign(columns []*batch.Column, keep kernels.Bitmap, first flow.Position) error {
	if w.table == nil {
		w.groups[0] = theGroup
		for filled := 1; filled < len(w.groups); {
			filled += copy(w.groups[filled:], w.groups[:filled])
		}
		if groups, spare := lane.Data(w.groups), int32(group.Spare); keep != nil {
			orElseKernels[4].Call(len(w.groups), groups, groups, lane.Data(keep), unsafe.Pointer(&spare))
		}
		return nil
	}
	before := w.table.Len()
	if err := w.table.Assign(w.groups, columns[:len(w.plan.keys)], keep); err != nil {
		return err
	}
	if w.table.Len() > before && w.env.Threads > 1 {
		if err := budget.Reserve(&w.memory, &w.births, len(w.births)+1); err != nil {
			return err
		}
		w.births = append(w.births, birth{first, int32(before), int32(w.table.Len())})
	}
	return w.rows.resize(w.table.Len())
}

// merge takes in the groups of another worker, which it spoils.
func (w *worker) merge(other *worker) error {
	if err := other.rows.gatherStandIns(); err != nil {
		return err
	}
	into := intoTheGroup[:]
	if w.table != nil {
		other.table.Seal()
		into = nil
		if err := budget.Extend(&other.memory, &into, other.table.Len()); err != nil {
			return err
		}
		defer budget.Free(&other.memory, &into)
		err := eachChunk(w.env, other.table, w.plan.keys, func(from int, keys []*batch.Column) error {
			return w.table.Assign(into[from:][:keys[0].Len], keys, nil)
		})
		if err != nil {
			return err
		}
		if err := w.mergeAges(other.ages, into); err != nil {
			return err
		}
		if err := w.rows.resize(w.table.Len()); err != nil {
			return err
		}
	}
	for i, s := range w.sets {
		if err := s.merge(w.env, other.sets[i], into); err != nil {
			return err
		}
	}
	return w.rows.merge(other.rows, into)
}

func (w *worker) mergeAges(ages []int, into []int32) error {
	known := len(w.ages)
	if err := budget.Extend(&w.memory, &w.ages, w.table.Len()); err != nil {
		return err
	}
	for g, age := range ages {
		if to := into[g]; int(to) >= known || age < w.ages[to] {
			w.ages[to] = age
		}
	}
	return nil
}

// seal readies the worker's banks for reading.
func (w *worker) seal() error {
	if w.table != nil {
		w.table.Seal()
	}
	for _, s := range w.sets {
		if err := s.seal(w.env, w.rows.groups); err != nil {
			return err
		}
	}
	return w.rows.seal(w.env)
}

// chunkGroups is how many groups are moved at a time.
const chunkGroups = 1024

// eachChunk visits a table's keys in order, with the number of the first group of each chunk.
func eachChunk(env *flow.Env, table *group.Table, types []typesys.Type, visit func(from int, keys []*batch.Column) error) error {
	builders, keys := make([]*colops.Builder, len(types)), make([]*batch.Column, len(types))
	for i, t := range types {
		builders[i] = colops.NewBuilder(t)
	}
	var groups []int32
	for from := group.Spare + 1; from < table.Len(); from += chunkGroups {
		groups = sequence(groups, from, min(chunkGroups, table.Len()-from))
		for i, b := range builders {
			b.Reset()
			if table.AppendKeys(b, i, groups); b.Err() != nil {
				return b.Err()
			}
			keys[i] = b.Column()
		}
		if err := visit(from, keys); err != nil {
			return err
		}
		if err := env.Context.Err(); err != nil {
			return err
		}
	}
	return nil
}

// sequence returns n numbers from first on, in dst if it has room.
func sequence(dst []int32, first, n int) []int32 {
	dst = budget.Scratch(dst, n)
	for i := range dst {
		dst[i] = int32(first + i)
	}
	return dst
}
