// Package program runs straight-line programs over batches.
//
// A program is a list of steps over slots. Each slot is written once and holds a value for every
// row: lanes of some width, a bitmap, or a whole column. Programs know nothing of SQL: NULLs,
// guards and filters are bitmaps like any other. A step calls a kernel, checks a bitmap of failed
// rows, or runs Go code on the whole batch. Neighbouring kernels and checks form a run, which one
// fused kernel can replace.
package program

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/internal/lane"
	"github.com/lanewise/lanewise/internal/scalar/watch"
	"github.com/lanewise/lanewise/runtime/batch"
)

// Slot names something that steps read.
type Slot int32

// The bitmaps that every program has.
const (
	True Slot = iota
	False
)

// shape is what a slot holds.
type shape uint8

const (
	lanes       shape = iota // size bytes a row; a bitmap if size is 0
	wholeColumn              // a *batch.Column
	pointer                  // a kernel's table, or a worker's state
)

// stage says when a slot's contents are known.
type stage uint8

const (
	literal   stage = iota // while building
	invariant              // with the parameters
	varying                // with each batch
)

type slot struct {
	shape  shape
	size   int
	stage  stage
	name   string
	value  *register // a literal's
	writer *step     // nil for a literal or a state
}

func (s *slot) isState() bool { return s.shape == pointer && s.stage == varying }

type kind uint8

const (
	opaqueStep kind = iota
	kernelStep
	checkStep
)

// action does a step's work on n rows. Each worker has its own.
type action func(r *Runner, n int, in, out []*register) error

type step struct {
	kind    kind
	name    string
	in, out []Slot
	kernel  *lane.Kernel
	start   func() action
	// groupBytes is the size of the accumulator of a grouped fold, and otherwise 0.
	groupBytes int
	few        *lane.Kernel // the form of a grouped fold for FewGroups, or nil
	rule       *rule        // or nil, if known ranges say nothing of its result
	// stage is that of the latest input. A step that sets a later one is not done ahead of it.
	stage  stage
	effect bool // it runs though nothing reads its results, and is never shared
	// afterChecks keeps it from meeting the garbage of a row that an earlier check fails.
	afterChecks bool
	mayFail     bool // though it is no check
	// A step copies if it makes strings or collections, and makesText if it is a function that gives strings.
	copies, makesText bool
	note              fmt.Stringer // what it helps to compute, or nil
}

// Builder makes a Program. Steps whose inputs are literals are done at once, and a step that
// repeats an earlier one gives that one's results.
type Builder struct {
	slots       []slot
	steps       []*step
	shared      map[string][]Slot // the results of steps, by name and inputs
	literals    map[string]Slot   // by their bytes
	columns     map[valueKey]Slot // the columns that values came from
	sizedInputs map[Slot]int      // the batch's columns that are not in lanes, and their positions
	outputs     []Slot
	kept        []Slot
	note        fmt.Stringer
	err         error
}

// NewBuilder returns the builder of an empty program.
func NewBuilder() *Builder {
	b := &Builder{shared: map[string][]Slot{}, literals: map[string]Slot{}, columns: map[valueKey]Slot{}, sizedInputs: map[Slot]int{}}
	for _, bit := range []byte{True: 1, False: 0} {
		b.newSlot(slot{value: uniformRegister(0, []byte{bit})})
	}
	return b
}

func (b *Builder) newSlot(s slot) Slot {
	b.slots = append(b.slots, s)
	return Slot(len(b.slots) - 1)
}

// Abort makes Build fail with err, unless it has failed already.
func (b *Builder) Abort(err error) {
	if b.err == nil {
		b.err = err
	}
}

func (b *Builder) misuse(format string, args ...any) {
	b.Abort(fmt.Errorf("internal error: "+format, args...))
}

// Describe labels the steps that follow, for people. It returns the earlier label.
func (b *Builder) Describe(note fmt.Stringer) fmt.Stringer {
	note, b.note = b.note, note
	return note
}

// Bool returns True or False.
func Bool(v bool) Slot {
	if v {
		return True
	}
	return False
}

// Const returns a slot in which every row is v, a number or a struct of numbers.
func Const[T any](b *Builder, v T) Slot { return b.constant(column.AsBytes([]T{v})) }

func (b *Builder) constant(bytes []byte) Slot {
	s, ok := b.literals[string(bytes)]
	if !ok {
		s = b.newSlot(slot{size: len(bytes), value: uniformRegister(len(bytes), bytes)})
		b.literals[string(bytes)] = s
	}
	return s
}

// Table returns a slot for a kernel's table operand. The values must not change.
func Table[T any](b *Builder, values []T) Slot {
	return b.newSlot(slot{shape: pointer, name: "table", value: &register{data: unsafe.Pointer(&values), uniform: true}})
}

// DeriveTable adds a step that makes a kernel's table, and so many words beside it, of a value that depends
// on parameters alone. It returns the table's slot and then theirs.
func DeriveTable[T any](b *Builder, name string, from Value, words int, derive func(*batch.Column) ([]T, []uint64)) []Slot {
	source := b.Column(from)
	if b.slots[source].stage != invariant {
		b.misuse("%s must depend on parameters alone", name)
	}
	run := func(_ *Runner, _ int, in, out []*register) error {
		table, words := derive(in[0].column)
		out[0].data = unsafe.Pointer(&table)
		for i, word := range words {
			*(*uint64)(out[1+i].data) = word
		}
		return nil
	}
	results := append([]slot{{shape: pointer, name: "table"}}, slices.Repeat([]slot{{size: 8}}, words)...)
	return b.add(&step{name: name, in: []Slot{source}, start: stateless(run)}, results...)
}

// State returns a slot for a pointer that each worker gives to Runner.Bind.
func (b *Builder) State() Slot {
	return b.newSlot(slot{shape: pointer, stage: varying, name: "state"})
}

// Literal returns the bytes of a slot of lanes, if they are known already.
func (b *Builder) Literal(s Slot) ([]byte, bool) {
	if info := &b.slots[s]; info.stage == literal && info.shape == lanes {
		return info.value.bytes(1), true
	}
	return nil, false
}

// Width returns the bytes that a row of a slot takes, 0 for a bitmap.
func (b *Builder) Width(s Slot) int { return b.slots[s].size }

// Keep makes a slot readable after Runner.Run.
func (b *Builder) Keep(s Slot) { b.kept = append(b.kept, s) }

// Output adds v to the columns that Runner.Outputs gives, and returns its position.
func (b *Builder) Output(v Value) int {
	b.outputs = append(b.outputs, b.Column(v))
	return len(b.outputs) - 1
}

// Do adds a step that runs Go code on every batch. It may read the slots in, and writes a new
// slot for each of outSizes, which counts the bytes of a row or is 0 for a bitmap.
func (b *Builder) Do(name string, in []Slot, outSizes []int, run func(r *Runner, n int, out []Slot) error) []Slot {
	results := make([]slot, len(outSizes))
	for i, size := range outSizes {
		results[i].size = size
	}
	s := &step{name: name, in: slices.Clone(in), stage: varying, effect: true}
	s.start = stateless(func(r *Runner, n int, _, _ []*register) error { return run(r, n, s.out) })
	return b.add(s, results...)
}

func stateless(a action) func() action { return func() action { return a } }

// add appends a step that writes new slots like results, unless it is shared or folded away.
func (b *Builder) add(s *step, results ...slot) []Slot {
	for _, in := range s.in {
		s.stage = max(s.stage, b.slots[in].stage)
	}
	if s.effect {
		return b.append(s, results)
	}
	key := append([]byte(s.name), 0)
	for _, in := range s.in {
		key = binary.AppendUvarint(key, uint64(in))
	}
	out, ok := b.shared[string(key)]
	if !ok {
		if out, ok = b.fold(s, results); !ok {
			out = b.append(s, results)
		}
		b.shared[string(key)] = out
	}
	return out
}

func (b *Builder) append(s *step, results []slot) []Slot {
	s.stage, s.note = max(s.stage, invariant), b.note
	for _, result := range results {
		result.stage, result.writer = s.stage, s
		s.out = append(s.out, b.newSlot(result))
	}
	b.steps = append(b.steps, s)
	return slices.Clip(s.out)
}

// fold does a step on literals now. A row's failure is only a bit here: it becomes an error
// when a check meets a row.
func (b *Builder) fold(s *step, results []slot) ([]Slot, bool) {
	if s.stage != literal || b.err != nil {
		return nil, false
	}
	in := make([]*register, len(s.in))
	for i, arg := range s.in {
		in[i] = b.slots[arg].value
	}
	// A longer string waits for a run's memory limit, and longer work for a run that can be cancelled.
	brief := &watch.Allowance{Quanta: 2, Refusal: errors.ErrUnsupported}
	values, err := s.once(&Runner{mostText: 1 << 20, watch: watch.Of(brief)}, in, results)
	if err != nil {
		return nil, false
	}
	out := make([]Slot, len(values))
	for i, v := range values {
		switch {
		case results[i].shape == wholeColumn:
			out[i] = b.constantColumn(v.column)
		case v.size == 0:
			out[i] = Bool(v.bits(1).Get(0))
		default:
			out[i] = b.constant(v.bytes(1))
		}
	}
	return out, true
}

// once does a step on one row, and returns its results as uniform registers.
func (s *step) once(r *Runner, in []*register, results []slot) ([]*register, error) {
	out := make([]*register, len(results))
	for i, result := range results {
		out[i] = uniformRegister(result.size, nil)
	}
	if err := s.start()(r, 1, in, out); err != nil {
		return nil, err
	}
	for i, o := range out {
		if o.column != nil {
			o.column = new(column.Buffer).Repeat(o.column, 0, 1)
		} else if results[i].shape != pointer {
			out[i] = uniformRegister(o.size, o.bytes(1))
		}
	}
	return out, nil
}
