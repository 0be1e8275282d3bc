package aggregate

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/lanewise/lanewise/internal/exec/keys"
	"github.com/lanewise/lanewise/internal/exec/program"
	"github.com/lanewise/lanewise/internal/exec/run"
	"github.com/lanewise/lanewise/internal/lane"
	"github.com/lanewise/lanewise/internal/sql/expr"
	"github.com/lanewise/lanewise/internal/sql/function"
	"github.com/lanewise/lanewise/internal/sql/logical"
	"github.com/lanewise/lanewise/typesys"
)

// Plan filters rows, groups them, and gives each group's keys and then its calls.
// It is safe for concurrent use.
//
// One program computes the filters, the keys and the arguments. Without keys it holds the folds as
// well, so that all fuse into one loop. With keys, a table numbers the rows' groups, and a second
// program holds the folds.
type Plan struct {
	program *program.Program
	keep    program.Slot   // the rows that pass the filters
	columns []typesys.Type // of the program's outputs, of which the keys are the first
	keys    []typesys.Type
	origins []int        // see run.Needs' GroupedBy
	omitted []bool       // by key
	hasher  *keys.Hasher // of the keys; nil without
	blocks  blocksPlan
	rows    *statesPlan
	sets    []*setPlan
	results []result

	anyOrder  bool
	keyFields typesys.Schema
	samples   []samplesPlan
	merging   func() (*Plan, error) // newMerging, made at the first spill
}

// setPlan is the distinct values of some arguments in each group, and the accumulators of them.
type setPlan struct {
	args    []program.Value
	columns []int
	states  *statesPlan
}

type result struct {
	typ    typesys.Type
	states int // 0 for Plan.rows, and then one for each set
	read   reader

	partials []partial // what a spill keeps of the call's states
	merging  method    // it takes those
}

// New plans an aggregation. Each filter is evaluated only where the earlier ones are true.
func New(filters, groupBy []*expr.Expr, calls []logical.Call) (*Plan, error) {
	b := program.NewBuilder()
	scope := function.NewScope(b)
	for _, filter := range filters {
		scope = scope.Where(filter)
	}
	p := newPlan(b, scope.Guard(), len(groupBy) > 0)
	for _, key := range groupBy {
		p.addKey(scope.Value(key), key.Field())
		origin := run.Computed
		if key.Op == expr.OpColumn {
			origin = key.Index
		}
		p.origins = append(p.origins, origin)
	}
	for _, call := range calls {
		p.addCall(scope, call)
	}
	if err := p.build(); err != nil {
		return nil, err
	}
	return p, nil
}

// newPlan starts a plan whose program is in the making. It then takes the keys, the results, and build.
func newPlan(b *program.Builder, keep program.Slot, hasKeys bool) *Plan {
	p := &Plan{keep: keep}
	p.merging = sync.OnceValues(p.newMerging)
	outputs := map[string]int{}
	output := func(v program.Value) int {
		key := fmt.Sprint(v)
		if _, ok := outputs[key]; !ok {
			outputs[key] = b.Output(v)
			p.columns = append(p.columns, v.Type)
		}
		return outputs[key]
	}
	p.rows = &statesPlan{lowering: b, column: output, builder: program.NewBuilder()}
	if !hasKeys {
		p.rows.builder, p.rows.guard = b, p.keep
		p.rows.inline, p.rows.hasEmpty = true, true
	}
	return p
}

func (p *Plan) addKey(v program.Value, f typesys.Field) {
	p.rows.lowering.Output(v)
	p.keyFields = append(p.keyFields, typesys.Field{Name: fmt.Sprint("key", len(p.keys)), Type: f.Type, Nullable: f.Nullable})
	p.keys = append(p.keys, f.Type)
	p.columns = append(p.columns, f.Type)
	p.omitted = append(p.omitted, false)
}

func (p *Plan) build() (err error) {
	b := p.rows.lowering
	if len(p.columns) > 0 && p.keep != program.True {
		b.Keep(p.keep)
	}
	for _, states := range p.statesPlans() {
		if err := states.build(); err != nil {
			return err
		}
	}
	if p.program, err = b.Build(); err != nil || len(p.keys) == 0 {
		return err
	}
	first := make([]int, len(p.keys))
	for i := range first {
		first[i] = i
	}
	if p.hasher, err = keys.NewHasher(first, p.keyFields); err != nil {
		return err
	}
	return p.planBlocks()
}

// Keys returns how many of the result's columns are keys.
func (p *Plan) Keys() int { return len(p.keys) }

// AllowAnyOrder spares a run that partitions or spills from putting its groups in the order of their first rows. It must precede any run.
func (p *Plan) AllowAnyOrder() { p.anyOrder = true }

// OmitKey gives NULLs in place of a key that nothing reads, which spares copying it. It must precede any run.
func (p *Plan) OmitKey(i int) { p.omitted[i] = true }

func (p *Plan) addCall(scope *function.Scope, call logical.Call) {
	m := methodOf(call)
	args := lowerArguments(scope, call)
	states := 0
	if needsSet(call) {
		states = 1 + p.set(args)
		args = slices.Clone(args)
		for i := range args {
			args[i].Valid = program.True
		}
	}
	r := result{typ: call.Type, states: states, read: m.plan(p.statesPlans()[states], args)}
	p.planPartials(&r, m, args)
	p.results = append(p.results, r)
}

// lowerArguments returns a call's rowArguments, with the decidingArgument NULL where its FILTER does not hold.
// An argument raises no error in a row that the FILTER, or a NULL in another, leaves out.
func lowerArguments(scope *function.Scope, call logical.Call) []program.Value {
	counted := program.True
	if call.Filter != nil {
		counted = scope.Truth(call.Filter)
	}
	exprs := rowArguments(call)
	if len(exprs) == 0 {
		return []program.Value{{Type: boolean, Valid: counted, Data: program.True}}
	}
	args := make([]program.Value, len(exprs))
	_, keyFirst := methodOf(call).(picking)
	_, firstDecides := methodOf(call).(gathering)
	valid := counted
	for i := range exprs {
		if keyFirst {
			i = len(exprs) - 1 - i
		}
		args[i] = scope.Under(valid).Value(exprs[i])
		if i == 0 || !firstDecides {
			valid = scope.And(valid, args[i].Valid)
		}
	}
	deciding := &args[decidingArgument(call)]
	deciding.Valid = scope.And(deciding.Valid, counted)
	return args
}

// set returns the position of the set of some arguments.
func (p *Plan) set(args []program.Value) int {
	if i := slices.IndexFunc(p.sets, func(s *setPlan) bool { return fmt.Sprint(s.args) == fmt.Sprint(args) }); i >= 0 {
		return i
	}
	s := &setPlan{args: args}
	for _, v := range args {
		s.columns = append(s.columns, p.rows.column(v))
	}
	position := func(v program.Value) int {
		return slices.IndexFunc(args, func(arg program.Value) bool { return arg.Data == v.Data })
	}
	s.states = &statesPlan{lowering: p.rows.lowering, column: position, builder: program.NewBuilder(), hasEmpty: true}
	p.sets = append(p.sets, s)
	return len(p.sets) - 1
}

func (p *Plan) statesPlans() []*statesPlan {
	plans := []*statesPlan{p.rows}
	for _, s := range p.sets {
		plans = append(plans, s.states)
	}
	return plans
}

// Recipes returns the runs of steps that are worth fusing.
func (p *Plan) Recipes() []*lane.Recipe {
	recipes := p.program.Recipes()
	for _, states := range p.statesPlans() {
		if states.grouped != nil {
			recipes = append(recipes, states.grouped.Recipes()...)
		}
	}
	return recipes
}

// NeverFuse leaves a new plan without recipes.
func (p *Plan) NeverFuse() {
	p.program.NeverFuse()
	for _, states := range p.statesPlans() {
		if states.grouped != nil {
			states.grouped.NeverFuse()
		}
	}
}

// Explain lists the steps, one a line.
func (p *Plan) Explain(style program.Style) string {
	var text strings.Builder
	text.WriteString(p.program.Explain(style))
	if len(p.keys) > 0 {
		fmt.Fprintf(&text, "group = number the keys %v\n", p.keys)
	}
	for i, states := range p.statesPlans() {
		if i > 0 {
			fmt.Fprintf(&text, "keep the distinct values of %v, and at the end:\n", p.sets[i-1].types())
		}
		for _, c := range states.collections {
			fmt.Fprintln(&text, c.name)
		}
		if len(states.popcounts) > 0 {
			fmt.Fprintln(&text, "count the bits of each mask")
		}
		if states.grouped != nil {
			text.WriteString(states.grouped.Explain(style))
		}
	}
	return text.String()
}

func (s *setPlan) types() []typesys.Type {
	types := make([]typesys.Type, len(s.args))
	for i, v := range s.args {
		types[i] = v.Type
	}
	return types
}
