package aggregate

import (
	"cmp"
	"unsafe"

	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/internal/exec/hashtable"
	"github.com/lanewise/lanewise/internal/exec/program"
	"github.com/lanewise/lanewise/internal/exec/run"
	"github.com/lanewise/lanewise/internal/lane"
	"github.com/lanewise/lanewise/internal/memory"
	"github.com/lanewise/lanewise/internal/scalar/watch"
	"github.com/lanewise/lanewise/internal/sql/function"
	"github.com/lanewise/lanewise/runtime/batch"
)

// Without keys there is one group. The lanes of fold kernels follow it as groups of their own,
// which are merged into it at the end.
const (
	theGroup      = hashtable.Spare + 1
	firstLane     = theGroup + 1
	keylessGroups = firstLane + lane.FoldLanes
)

// states is the aggregate states of a part's groups: an accumulator for each state of a statesPlan.
type states struct {
	plan         *statesPlan
	reservation  *memory.Reservation
	accumulators []accumulator
	groups       int
	rows         int64 // that the folds have had
	constants    []*batch.Column

	runner    *program.Runner // of plan.grouped
	input     batch.Batch     // the groups, then each fold's argument
	feeds     []feed
	args      []*batch.Column
	copies    copies
	few       few
	conflicts conflicts
	touched   byte // keeps the loads of touch from being optimized away
}

// feed turns a column into an argument of a grouped fold.
type feed struct {
	flat   column.Buffer
	column batch.Column
	data   []byte
	// magnitude, unless 0, is more than that of any value that counts in the morsel.
	magnitude uint64
}

func newStates(p *statesPlan, reservation *memory.Reservation) *states {
	st := &states{plan: p, reservation: reservation}
	for _, start := range p.accumulators {
		st.accumulators = append(st.accumulators, start(reservation))
	}
	if p.grouped != nil {
		st.feeds = make([]feed, 1+len(p.folds))
		st.input.Columns = make([]*batch.Column, len(st.feeds))
	}
	return st
}

// reset forgets all groups, and gives their large buffers back to the pool.
func (st *states) reset() {
	st.groups, st.rows = 0, 0
	for _, a := range st.accumulators {
		a.reset()
	}
	for i := range st.feeds {
		st.feeds[i].magnitude = 0
	}
	st.copies.reset()
	st.few.reset()
}

// begin readies empty states for a run.
func (st *states) begin(env *run.Env) (err error) {
	for _, a := range st.accumulators {
		switch a := a.(type) {
		case *picks:
			a.watch = watch.Of(env.Context)
		case *keptRows:
			a.context = env.Context
		}
	}
	switch {
	case st.runner != nil:
		err = st.runner.Reset(nil, env.Mode)
	case st.plan.grouped != nil:
		st.runner, err = st.plan.grouped.NewRunner(nil, env.Mode)
	}
	return cmp.Or(err, st.few.begin(st.plan, env.Mode))
}

// foresee spares sums from measuring each batch of a morsel whose ranges are known. The runner is the one that computes their arguments.
func (st *states) foresee(r *program.Runner) {
	for i, f := range st.plan.folds {
		if _, checks := st.accumulators[f.state].(checker); !checks {
			continue
		}
		// A looser bound would soon seem to overflow, where the values themselves may be small.
		const mostUseful = 1 << 44
		st.feeds[1+i].magnitude = 0
		if magnitude := r.Magnitude(f.column); magnitude < mostUseful {
			st.feeds[1+i].magnitude = uint64(magnitude) + 1
		}
	}
}

func (st *states) resize(groups int) error {
	if groups <= st.groups {
		return nil
	}
	for _, m := range st.accumulators {
		if err := m.resize(groups); err != nil {
			return err
		}
	}
	st.groups = groups
	return nil
}

// bind points the folds of a program at their accumulators.
func (st *states) bind(r *program.Runner, accumulators []accumulator, firstGroup int) {
	for _, f := range st.plan.folds {
		r.Bind(f.pointer, accumulators[f.state].(folder).address(firstGroup))
	}
}

// drain takes what a run of the folds' program left.
func (st *states) drain(r *program.Runner, accumulators []accumulator, groups []int32, n int) error {
	for _, p := range st.plan.popcounts {
		accumulators[p.state].(*counts).values[theGroup] += int64(r.Bits(p.mask).Count(n))
	}
	for _, f := range st.plan.folds {
		if err := accumulators[f.state].(folder).drain(r, f.results, groups, n); err != nil {
			return err
		}
	}
	return nil
}

// add updates all but the inline accumulators with rows of the stream.
func (st *states) add(groups []int32, columns []*batch.Column, first run.Position) error {
	for _, c := range st.plan.collections {
		st.args = st.args[:0]
		for _, column := range c.columns {
			st.args = append(st.args, columns[column])
		}
		if err := st.accumulators[c.state].(collector).add(groups, st.args, first); err != nil {
			return err
		}
	}
	if st.runner == nil {
		return nil
	}
	st.rows += int64(len(groups))
	switch {
	case st.few.pay(st):
		if err := st.few.use(st, 1+fewAccumulators); err != nil {
			return err
		}
		return st.fold(st.few.accumulators, groups, columns, program.FewGroups)
	case st.copies.pay(st):
		if err := st.copies.spread(st, groups); err != nil {
			return err
		}
		return st.fold(st.copies.accumulators, st.copies.groups, columns, program.GroupsApart)
	case st.plan.hasWideFolds && st.conflicts.find(groups):
		if err := st.fold(st.accumulators, st.conflicts.apart(groups), columns, program.GroupsApart); err != nil || st.conflicts.count == 0 {
			return err
		}
		groups, columns = st.conflicts.aside(groups, columns, st.plan.folds)
	}
	return st.fold(st.accumulators, groups, columns, program.AnyGroups)
}

// mostInShortLoop is how many folds of a word each still make a loop so short that its own cache misses overlap.
const mostInShortLoop = 2

// fold runs the grouped folds.
func (st *states) fold(accumulators []accumulator, groups []int32, columns []*batch.Column, known program.Groups) error {
	n := len(groups)
	runner := st.runner
	firstGroup := 0
	if known == program.FewGroups {
		runner, firstGroup = st.few.runner, theGroup
	}
	runner.Groups = known
	st.feeds[0].column = batch.Column{Type: integer, Len: n, Data: column.AsBytes(groups)}
	st.input.Len, st.input.Columns[0] = n, &st.feeds[0].column
	for i, f := range st.plan.folds {
		if st.plan.hasWideFolds || len(st.plan.folds) > mostInShortLoop {
			st.touched += accumulators[f.state].(folder).touch(groups)
		}
		if f.column < 0 {
			continue
		}
		c, err := st.feeds[1+i].withoutNulls(columns[f.column], f.identity)
		if s, ok := accumulators[f.state].(checker); ok && err == nil {
			c, err = s.check(groups, c, st.feeds[1+i].magnitude)
		}
		if err != nil {
			return err
		}
		st.input.Columns[1+i] = c
	}
	st.bind(runner, accumulators, firstGroup)
	if err := runner.Run(&st.input); err != nil {
		return err
	}
	return st.drain(runner, accumulators, groups, n)
}

// withoutNulls returns c with identity, unless that is nil, in place of each NULL.
func (f *feed) withoutNulls(c *batch.Column, identity []byte) (*batch.Column, error) {
	c, err := f.flat.Flatten(c)
	if err != nil || c.Validity == nil || identity == nil {
		return c, err
	}
	f.data = column.Resize(f.data, c.Len*len(identity))
	orElseKernels[len(identity)].Call(c.Len, lane.Data(f.data), lane.Data(c.Data), lane.Data(c.Validity), unsafe.Pointer(&identity[0]))
	f.column = batch.Column{Type: c.Type, Len: c.Len, Data: f.data}
	return &f.column, nil
}

func (st *states) merge(other *states, moves []hashtable.Move) error {
	if len(moves) == 0 {
		return nil
	}
	for i, m := range st.accumulators {
		if err := m.merge(other.accumulators[i], moves); err != nil {
			return err
		}
	}
	return nil
}

// fromLanes merges the lanes of the folds without keys.
var fromLanes = movesTo(firstLane, keylessGroups, func(int32) int32 { return theGroup })

// movesTo moves the groups [first, end).
func movesTo(first, end int, to func(g int32) int32) []hashtable.Move {
	moves := make([]hashtable.Move, end-first)
	for i := range moves {
		moves[i] = hashtable.Move{From: int32(first + i), To: to(int32(first + i))}
	}
	return moves
}

// closeInput follows the last row, and readies the states for merging.
func (st *states) closeInput() error {
	if err := st.mergeReplicas(); err != nil {
		return err
	}
	if st.plan.inline {
		for _, f := range st.plan.folds {
			a := st.accumulators[f.state]
			if err := a.merge(a, fromLanes); err != nil {
				return err
			}
		}
	}
	for _, a := range st.accumulators {
		var err error
		switch a := a.(type) {
		case interface{ sortByGroup() error }:
			err = a.sortByGroup()
		case *picks:
			err = a.storeWords()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// seal follows the last merge, and readies the states for reading.
func (st *states) seal(env *run.Env) error {
	st.constants = st.constants[:0]
	for _, e := range st.plan.constants {
		value, err := function.EvalWithin(e, env.Params, env.Mode)
		if err != nil {
			return err
		}
		st.constants = append(st.constants, value)
	}
	for _, a := range st.accumulators {
		if p, ok := a.(*picks); ok {
			p.sealed = p.store[0].Column()
		}
	}
	return nil
}

// keptValues returns how many values the readers of sealed states go through, beside one for each group.
func (st *states) keptValues() (values int) {
	for _, m := range st.accumulators {
		switch m := m.(type) {
		case *samples:
			values += len(m.sorted)
		case *keptRows:
			values += len(m.sorted)
		}
	}
	return values
}
