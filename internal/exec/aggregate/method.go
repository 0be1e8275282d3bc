package aggregate

import (
	"unsafe"

	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/internal/exec/hashtable"
	"github.com/lanewise/lanewise/internal/exec/program"
	"github.com/lanewise/lanewise/internal/exec/run"
	"github.com/lanewise/lanewise/internal/lane"
	"github.com/lanewise/lanewise/internal/memory"
	"github.com/lanewise/lanewise/internal/sql/expr"
	"github.com/lanewise/lanewise/internal/sql/logical"
	"github.com/lanewise/lanewise/runtime/batch"
)

// method computes one call.
type method interface {
	// plan asks for the accumulators that the call needs, and says how to read its result from them.
	// It takes the call's rowArguments, of which the decidingArgument is NULL in the rows that do not count.
	plan(p *statesPlan, args []program.Value) reader
	// slide appends the call's result for each frame.
	slide(out *column.Builder, f *frames) error
}

// repeatBlind is a method on which DISTINCT has no effect.
type repeatBlind interface{ ignoresRepeats() }

func methodOf(call logical.Call) method {
	switch {
	case call.Whole == nil:
		return methods[call.Name](call)
	case call.Merges:
		return methodOf(*call.Whole).(merger).merging()
	}
	return methodOf(*call.Whole).(stateful).partial()
}

// unary is a method whose arguments after the first are constant by rule.
type unary interface{ readsOneColumn() }

// rowArguments returns a call's arguments but for those that are constant by rule.
func rowArguments(call logical.Call) []*expr.Expr {
	switch methodOf(call).(type) {
	case unary:
		return call.Args[:1]
	case gathering:
		return withoutSetting(call.Args)
	}
	return call.Args
}

// decidingArgument returns the one of a call's rowArguments that is NULL in the rows that do not count.
func decidingArgument(call logical.Call) int {
	if _, ok := methodOf(call).(gathering); ok {
		return 0
	}
	return len(rowArguments(call)) - 1
}

// needsSet reports whether a call's method must be given each distinct value once.
func needsSet(call logical.Call) bool {
	switch m := methodOf(call).(type) {
	case repeatBlind:
		return false
	case gathering:
		return call.Distinct && !m.isDistinct
	}
	return call.Distinct
}

// reader appends a call's results for some groups. Threads may read different groups at once.
type reader func(out *column.Builder, v *view) error

// view is some groups of a finished part's states.
type view struct {
	*states
	groups   []int32
	counts   []int64
	words    []int64
	moments  moments
	joined   []int64             // the samples of a group that several parts had
	reserved *memory.Reservation // counts joined
	scratch  map[stateKey]any
}

// stateKey names a state among those of all a plan's sets, which one view may read in turn.
type stateKey struct {
	plan  *statesPlan
	state int
}

// scratchOf returns memory that a view keeps for reading a state, always as the same type.
func scratchOf[T any](v *view, state int) *T {
	key := stateKey{v.plan, state}
	if v.scratch[key] == nil {
		v.scratch[key] = new(T)
	}
	return v.scratch[key].(*T)
}

// accumulator holds one state for each group of one thread.
type accumulator interface {
	// resize adds empty groups until there are n.
	resize(n int) error
	// reset forgets all groups, and gives their large buffers back to the pool.
	reset()
	// merge adds groups of other, which has the same type, to its own. It follows the last row.
	merge(other accumulator, moves []hashtable.Move) error
}

// folder is an accumulator that a fold kernel updates.
type folder interface {
	accumulator
	// address returns that of the kernel's accumulators from a group on.
	address(group int) unsafe.Pointer
	// touch brings the accumulators of some groups into the cache, unless they all fit there.
	// The caller must keep the result.
	touch(groups []int32) byte
	// drain takes the kernel's further results for n rows. If groups is nil, all are in theGroup.
	drain(r *program.Runner, results []program.Slot, groups []int32, n int) error
}

// checker is a folder that sees each batch before its grouped kernel does.
type checker interface {
	// check returns what the kernel is to add of a flat column without NULLs. No value
	// that counts is further from zero than magnitude, unless that is 0.
	check(groups []int32, c *batch.Column, magnitude uint64) (*batch.Column, error)
}

// collector is an accumulator that Go code updates.
type collector interface {
	accumulator
	// add takes the rows of a batch, of which those in the group Spare do not count.
	add(groups []int32, args []*batch.Column, first run.Position) error
}

// fold describes a fold kernel.
type fold struct {
	kernel *lane.Kernel
	// identity is an argument that changes no accumulator. If it is nil, the kernel's argument, if
	// any, is followed by a bitmap of the rows that count.
	identity []byte
	// hasRest names the kernel that tells which of this one's results are rests to drain. If it is
	// empty, any result is a bitmap of the rows that were left whole.
	hasRest *lane.Kernel
	start   func(reservation *memory.Reservation) folder
}

// collection describes a collector.
type collection struct {
	name  string
	start func(reservation *memory.Reservation) collector
}

func bytesOf[T any](value T) []byte { return column.AsBytes([]T{value}) }

// perGroup is a value for each group.
type perGroup[T any] struct {
	reservation *memory.Reservation
	values      []T
}

func (p *perGroup[T]) resize(n int) error { return memory.Extend(p.reservation, &p.values, n) }

func (p *perGroup[T]) reset() { memory.Trim(p.reservation, &p.values) }

func (p *perGroup[T]) address(group int) unsafe.Pointer { return unsafe.Pointer(&p.values[group]) }

// touch overlaps many misses, where the long loop of the folds would overlap few.
func (p *perGroup[T]) touch(groups []int32) (sum byte) {
	const cacheBytes = 1 << 20
	values := p.values
	if int(unsafe.Sizeof(values[0]))*len(values) > cacheBytes {
		for _, g := range groups {
			sum += *(*byte)(unsafe.Pointer(&values[g]))
		}
	}
	return sum
}

func (p *perGroup[T]) drain(*program.Runner, []program.Slot, []int32, int) error { return nil }
