package aggregate

import (
	"fmt"

	"github.com/lanewise/lanewise/internal/exec/program"
	"github.com/lanewise/lanewise/internal/lane"
	"github.com/lanewise/lanewise/internal/lane/stock"
	"github.com/lanewise/lanewise/internal/memory"
	"github.com/lanewise/lanewise/internal/sql/expr"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/typesys"
)

// statesPlan lists the accumulators that one stream of rows updates. Calls that need the same state share it.
type statesPlan struct {
	// lowering builds the query's own program, to which the calls' arguments belong.
	lowering *program.Builder
	// column returns where the stream has a value.
	column func(program.Value) int
	// Folds are steps of builder. If inline, that is lowering and they are confined
	// to guard. Otherwise it is a program of grouped folds over the stream's columns.
	builder *program.Builder
	inline  bool
	guard   program.Slot
	// hasEmpty is whether a group may have no rows.
	hasEmpty bool

	folds        []plannedFold
	collections  []plannedCollection
	popcounts    []plannedPopcount
	accumulators []func(*memory.Reservation) accumulator
	known        map[string]int // positions in accumulators
	constants    []*expr.Expr
	grouped      *program.Program
	hasWideFolds bool // some grouped fold gains from vectors
	isMostlyWide bool // most do
	takesFew     bool
}

type plannedFold struct {
	state    int
	identity []byte
	column   int // of the argument in the stream, or -1
	pointer  program.Slot
	results  []program.Slot
}

type plannedCollection struct {
	state   int
	name    string
	columns []int
}

type plannedPopcount struct {
	state int
	mask  program.Slot
}

// state returns the position of a state, and whether it is new.
func (p *statesPlan) state(name string, args []program.Value, start func(*memory.Reservation) accumulator) (int, bool) {
	key := fmt.Sprint(name, args)
	i, ok := p.known[key]
	if !ok {
		if p.known == nil {
			p.known = map[string]int{}
		}
		i = len(p.accumulators)
		p.known[key], p.accumulators = i, append(p.accumulators, start)
	}
	return i, !ok
}

// fold returns the position of the state that folds at most one argument.
func (p *statesPlan) fold(f *fold, args ...program.Value) int {
	i, isNew := p.state(f.kernel.Name, args, func(reservation *memory.Reservation) accumulator { return f.start(reservation) })
	if !isNew {
		return i
	}
	b := p.builder
	planned := plannedFold{state: i, identity: f.identity, column: -1, pointer: b.State()}
	kernel, operands := f.kernel, []program.Slot{planned.pointer}
	if !p.inline {
		kernel, operands = stock.Grouped(kernel), append(operands, b.Input(0, typesys.Field{Name: "group", Type: integer}).Data)
	}
	for _, v := range args {
		if p.inline {
			v.Valid = b.And(p.guard, v.Valid)
		} else {
			planned.column = p.column(v)
			nullable := f.identity == nil && v.Valid != program.True
			v = b.Input(1+len(p.folds), typesys.Field{Name: fmt.Sprint("column", planned.column), Type: v.Type, Nullable: nullable})
		}
		if f.identity == nil {
			operands = append(operands, v.Data, v.Valid)
		} else {
			operands = append(operands, orElse(b, v, f.identity))
		}
	}
	if out := b.Call(kernel, operands...); f.hasRest != nil {
		planned.results = []program.Slot{out[0], b.Call(f.hasRest, out[0])[0]}
	} else if len(out) > 0 {
		planned.results = []program.Slot{operands[len(operands)-2], out[0]}
	}
	for _, result := range planned.results {
		b.Keep(result)
	}
	p.folds = append(p.folds, planned)
	return i
}

// orElseKernels is indexed by the bytes of a value.
var orElseKernels = [...]*lane.Kernel{
	1: stock.OrElseUint8, 2: stock.OrElseUint16, 4: stock.OrElseUint32,
	8: stock.OrElseUint64, 16: stock.OrElseInt128,
}

func orElse(b *program.Builder, x program.Value, otherwise []byte) program.Slot {
	if x.Valid == program.True {
		return x.Data
	}
	constant := b.Constant(&batch.Column{Type: x.Type, Encoding: batch.Constant, Len: 1, Data: otherwise})
	return b.Call(orElseKernels[len(otherwise)], x.Data, x.Valid, constant.Data)[0]
}

// collect returns the position of the state that collects args.
func (p *statesPlan) collect(c collection, args ...program.Value) int {
	i, isNew := p.state(c.name, args, func(reservation *memory.Reservation) accumulator { return c.start(reservation) })
	if isNew {
		planned := plannedCollection{state: i, name: c.name}
		for _, v := range args {
			planned.columns = append(planned.columns, p.column(v))
		}
		p.collections = append(p.collections, planned)
	}
	return i
}

// constant returns the position among the constants, which sealing evaluates, of an expression that reads no column.
func (p *statesPlan) constant(e *expr.Expr) int {
	p.constants = append(p.constants, e)
	return len(p.constants) - 1
}

func (p *statesPlan) build() (err error) {
	if !p.inline && len(p.folds) > 0 {
		p.grouped, err = p.builder.Build()
		if err != nil {
			return err
		}
		words, wide := p.grouped.GroupedFolds()
		p.hasWideFolds, p.isMostlyWide = wide > 0, wide > words
		p.takesFew = p.grouped.TakesFewGroups()
	}
	return nil
}
