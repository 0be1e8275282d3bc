package aggregate

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/internal/diag/sqlerr"
	"github.com/lanewise/lanewise/internal/exec/run"
	"github.com/lanewise/lanewise/internal/lane/stock"
	"github.com/lanewise/lanewise/internal/memory"
	"github.com/lanewise/lanewise/internal/scalar/exact"
	"github.com/lanewise/lanewise/internal/sql/expr"
	"github.com/lanewise/lanewise/internal/sql/function"
	"github.com/lanewise/lanewise/internal/sql/logical"
	"github.com/lanewise/lanewise/internal/tools/coltest"
	"github.com/lanewise/lanewise/kernels"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/templates"
	"github.com/lanewise/lanewise/typesys"
)

// testTable grows a column for each expression that is asked of it.
type testTable struct {
	r       *rand.Rand
	rows    int
	columns []*batch.Column
}

func (t *testTable) add(c *batch.Column) *expr.Expr {
	t.columns = append(t.columns, c)
	return expr.Column(len(t.columns)-1, typesys.Field{Name: fmt.Sprint("c", len(t.columns)), Type: c.Type, Nullable: c.Validity != nil})
}

func (t *testTable) random(typ typesys.Type) *expr.Expr {
	values, nullShare := []int{1, 3, 20, 1000}[t.r.IntN(4)], []float64{0, 0, 0.1, 0.9}[t.r.IntN(4)]
	return t.add(randomColumn(t.r, typ, t.rows, values, nullShare))
}

func (t *testTable) anyType() typesys.Type { return testTypes[t.r.IntN(len(testTypes))] }

func (t *testTable) condition() *expr.Expr {
	b, share := column.NewBuilder(boolean), []float64{0, 0.3, 0.95, 0.95}[t.r.IntN(4)]
	for range t.rows {
		b.AppendBool(t.r.Float64() < share)
	}
	return t.add(b.Finish())
}

func (t *testTable) holds(condition *expr.Expr, row int) bool {
	return condition == nil || kernels.Bitmap(t.columns[condition.Index].Data).Get(row)
}

// referenced is the functions that expect knows.
var referenced = strings.Fields(`avg bool_and bool_or count count_if max max_by median min min_by percentile
	stddev stddev_pop sum try_avg try_sum var_pop variance`)

func (t *testTable) randomCall(tb testing.TB, mayBeDistinct bool) logical.Call {
	var args []*expr.Expr
	name := referenced[t.r.IntN(len(referenced))]
	switch name {
	case "bool_and", "bool_or", "count_if":
		args = append(args, t.random(boolean))
	case "count":
		for range t.r.IntN(3) {
			args = append(args, t.random(t.anyType()))
		}
	case "min", "max":
		args, mayBeDistinct = append(args, t.random(t.anyType())), false
	case "min_by", "max_by":
		args, mayBeDistinct = append(args, t.random(t.anyType()), t.random(t.anyType())), false
	case "percentile", "median":
		name, args = "percentile", append(args, t.random(double), expr.Fixed(double, testPercentage))
	case "sum", "avg", "try_sum", "try_avg":
		numeric := slices.DeleteFunc(slices.Clone(testTypes), func(t typesys.Type) bool { return !t.IsNumeric() })
		args = append(args, t.random(numeric[t.r.IntN(len(numeric))]))
	default:
		args = append(args, t.random(double))
	}
	call := mustResolve(tb, name, mayBeDistinct && len(args) > 0 && t.r.IntN(3) == 0, args...)
	if t.r.IntN(4) == 0 {
		call.Filter = t.condition()
	}
	return call
}

func (t *testTable) columnsOf(exprs []*expr.Expr) (columns []*batch.Column) {
	for _, e := range exprs {
		c := e.Value
		if c == nil {
			c = t.columns[e.Index]
		}
		columns = append(columns, c)
	}
	return columns
}

// expect describes a call's result for each set of rows, and reports false on overflow.
func (t *testTable) expect(call logical.Call, sets [][]int) ([]string, bool) {
	out, fits := column.NewBuilder(call.Type), true
	for _, rows := range sets {
		rows = slices.DeleteFunc(slices.Clone(rows), func(row int) bool { return !t.holds(call.Filter, row) })
		fits = expect(out, call, t.columnsOf(call.Args), rows) && fits
	}
	return coltest.Rows(out.Column()), fits
}

// batch returns some rows, with each column flat or as a dictionary.
func (t *testTable) batch(from, to int) *batch.Batch {
	b := &batch.Batch{Len: to - from}
	for _, whole := range t.columns {
		c := new(column.Buffer).Slice(whole, from, to)
		if t.r.IntN(4) == 0 {
			entries := *whole
			entries.Validity = nil
			var codes []byte
			for row := from; row < to; row++ {
				codes = append(codes, bytesOf(int32(row))...)
			}
			c = &batch.Column{Type: c.Type, Encoding: batch.Dictionary, Len: c.Len, Validity: c.Validity, Data: codes, Entries: &entries}
		} else if c.Len == 1 {
			c = new(column.Buffer).Repeat(c, 0, 1)
		}
		b.Columns = append(b.Columns, c)
	}
	return b
}

// run deals the table's batches to random threads, and returns the result's columns.
func (t *testTable) run(sink run.Sink, env *run.Env) (result []*batch.Column, err error) {
	defer sink.End()
	if err := sink.Begin(env, new(run.Input)); err != nil {
		return nil, err
	}
	consumers := make([]run.Consumer, min(env.Threads, t.rows))
	for i := range consumers {
		if consumers[i], err = sink.Consumer(i); err != nil {
			return nil, err
		}
	}
	for from := 0; from < t.rows; from += env.BatchSize {
		if err := consumers[t.r.IntN(len(consumers))].Consume(t.batch(from, min(from+env.BatchSize, t.rows)), run.StartOf(from)); err != nil {
			return nil, err
		}
	}
	scan, err := sink.Finish()
	if err != nil {
		return nil, err
	}
	var builders []*column.Builder
	for morsel, reader := 0, scan.NewReader(); morsel < scan.Morsels(); morsel++ {
		if err := reader.Start(morsel); err != nil {
			return nil, err
		}
		for b, err := reader.Next(); b != nil || err != nil; b, err = reader.Next() {
			if err != nil {
				return nil, err
			}
			for i, c := range b.Columns {
				if i == len(builders) {
					builders = append(builders, column.NewBuilder(c.Type))
				}
				builders[i].AppendRange(c, 0, b.Len)
			}
		}
	}
	for _, b := range builders {
		result = append(result, b.Finish())
	}
	return result, nil
}

func newEnv(threads, batchSize int) *run.Env {
	return &run.Env{Context: context.Background(), Threads: threads, BatchSize: batchSize, Memory: &memory.Quota{Limit: 1 << 30}}
}

func mustResolve(tb testing.TB, name string, distinct bool, args ...*expr.Expr) logical.Call {
	tb.Helper()
	call, err := function.NewEnv(nil).AggregateCall(name, args, distinct)
	if err != nil {
		tb.Fatal(err)
	}
	return call
}

func mustPlan(tb testing.TB, filters, keys []*expr.Expr, calls ...logical.Call) *Plan {
	tb.Helper()
	p, err := New(filters, keys, calls)
	if err != nil {
		tb.Fatal(err)
	}
	return p
}

func TestGroupsAgreeWithTheReference(t *testing.T) {
	targets := kernels.Targets()
	current, err := kernels.CurrentTarget()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = kernels.UseTarget(current) }()
	for seed := range uint64(400) {
		r := rand.New(rand.NewPCG(seed, 0))
		table := &testTable{r: r, rows: []int{0, 5, 40, 150, 150}[r.IntN(5)]}
		var filters, keys []*expr.Expr
		var calls []logical.Call
		for range r.IntN(2) {
			filters = append(filters, table.condition())
		}
		for range r.IntN(3) {
			keys = append(keys, table.random(table.anyType()))
		}
		reshape := func(rows int, key func(row int) int64) {
			table = &testTable{r: r, rows: rows}
			keys, filters = []*expr.Expr{table.add(countingColumn(rows, key))}, []*expr.Expr{table.condition()}[:r.IntN(2)]
		}
		switch seed % 8 {
		case 0: // groups that seldom repeat within a vector
			reshape(600, func(int) int64 { return r.Int64N(200) << (seed / 16 % 3 * 24) })
		case 1: // groups that fit in registers, and then perhaps one more
			groups := 1 + r.Int64N(4)
			reshape(3500, func(row int) int64 { return r.Int64N(groups + int64(row/3200)) })
		}
		for range 1 + r.IntN(4) {
			calls = append(calls, table.randomCall(t, true))
		}
		var groups [][]int
		known := map[string]int{}
		if len(keys) == 0 {
			groups, known[""] = [][]int{nil}, 0
		}
		for row := range table.rows {
			if len(filters) > 0 && !table.holds(filters[0], row) {
				continue
			}
			key := keyOf(table.columnsOf(keys), row)
			if _, ok := known[key]; !ok {
				known[key], groups = len(groups), append(groups, nil)
			}
			groups[known[key]] = append(groups[known[key]], row)
		}
		want, allFit := make([][]string, len(calls)), true
		for i, call := range calls {
			var fits bool
			want[i], fits = table.expect(call, groups)
			allFit = allFit && fits
		}
		plan, anyOrder := mustPlan(t, filters, keys, calls...), seed%3 == 0 && len(keys) > 0
		if anyOrder {
			plan.AllowAnyOrder()
		}
		sink := plan.NewSink().(*sink)
		for i, env := range []*run.Env{newEnv(1, 1024), newEnv(2, 1), newEnv(5, 7), newEnv(3, 70), newEnv(2, 3), newEnv(6, 11), newEnv(1, 50)} {
			if i >= 4 { // partition as soon as the keys are hashed, and group the blocks at the end, or now and then
				sink.policyFor = func(*run.Env) radixPolicy { return radixPolicy{backlog: []int{1 << 30, 2000}[(i+int(seed/8))%2]} }
			}
			if err := kernels.UseTarget(targets[(i+int(seed))%len(targets)]); err != nil {
				t.Fatal(err)
			}
			got, err := table.run(sink, env)
			switch {
			case !allFit && (errors.Is(err, sqlerr.ArithmeticOverflow) || errors.Is(err, sqlerr.NumericValueOutOfRange)):
				continue
			case err != nil || !allFit:
				t.Fatalf("seed %d: got error %v; overflow expected: %v", seed, err, !allFit)
			case len(groups) == 0 && got == nil:
				continue
			case anyOrder:
				got = inOrderOf(known, got, len(keys))
			}
			for k, c := range table.columnsOf(keys) {
				for g, rows := range groups {
					if got, want := identity(got[k], g), identity(c, rows[0]); got != want {
						t.Fatalf("seed %d, run %d: key %d of group %d is %s, want %s", seed, i, k, g, got, want)
					}
				}
			}
			for k, call := range calls {
				if got := coltest.Rows(got[len(keys)+k]); !slices.Equal(got, want[k]) {
					t.Fatalf("seed %d, run %d: %s giving %s, distinct %v:\n got %v\nwant %v", seed, i, call.Name, call.Type, call.Distinct, got, want[k])
				}
			}
		}
	}
}

func keyOf(keys []*batch.Column, row int) (key string) {
	for _, c := range keys {
		key += identity(c, row) + ","
	}
	return key
}

// inOrderOf sorts a result by the ranks of its keys.
func inOrderOf(ranks map[string]int, result []*batch.Column, keys int) (sorted []*batch.Column) {
	rows := make([]int32, result[0].Len)
	rankOf := make([]int, len(rows))
	for row := range rows {
		rows[row], rankOf[row] = int32(row), ranks[keyOf(result[:keys], row)]
	}
	slices.SortFunc(rows, func(a, b int32) int { return rankOf[a] - rankOf[b] })
	for _, c := range result {
		b := column.NewBuilder(c.Type)
		b.AppendRows(c, rows)
		sorted = append(sorted, b.Finish())
	}
	return sorted
}

func TestFramesAgreeWithTheReference(t *testing.T) {
	for seed := range uint64(500) {
		r := rand.New(rand.NewPCG(seed, 1))
		table := &testTable{r: r, rows: 1 + r.IntN(40)}
		call := table.randomCall(t, false)
		var starts, ends []int32
		var frames [][]int
		firstEnd := r.IntN(8)
		if seed%4 == 0 { // to the last row, like UNBOUNDED FOLLOWING
			firstEnd = table.rows
		}
		for start, end, pace := 0, firstEnd, 1+r.IntN(4); len(frames) < 25; start, end = start+r.IntN(pace), end+r.IntN(4) {
			start, end = min(start, table.rows), min(end, table.rows)
			starts, ends, frames = append(starts, int32(start)), append(ends, int32(end)), append(frames, nil)
			for row := start; row < end; row++ {
				frames[len(frames)-1] = append(frames[len(frames)-1], row)
			}
		}
		var filter kernels.Bitmap
		if call.Filter != nil {
			filter = table.columns[call.Filter.Index].Data
		}
		out := column.NewBuilder(call.Type)
		err := NewSliding(call, nil).Append(t.Context(), out, table.columnsOf(call.Args), filter, starts, ends, newEnv(1, 1).Account("test"))
		want, fits := table.expect(call, frames)
		if fits != (err == nil) {
			t.Fatalf("seed %d: got error %v; overflow expected: %v", seed, err, !fits)
		}
		if got := coltest.Rows(out.Column()); fits && !slices.Equal(got, want) {
			t.Fatalf("seed %d: %s giving %s:\n got %v\nwant %v", seed, call.Name, call.Type, got, want)
		}
	}
}

func countingColumn(rows int, value func(row int) int64) *batch.Column {
	b := column.NewBuilder(bigint)
	for row := range rows {
		column.Append(b, value(row))
	}
	return b.Finish()
}

func TestManyGroupsKeepTheirOrderAcrossThreads(t *testing.T) {
	const groups, scatter = 1<<18 + 5000, 0x5851f42d4c957f2d
	table := &testTable{r: rand.New(rand.NewPCG(1, 1)), rows: 2 * groups}
	key := table.add(countingColumn(table.rows, func(row int) int64 { return int64(row%groups) * scatter }))
	row := table.add(countingColumn(table.rows, func(row int) int64 { return int64(row) }))
	plan := mustPlan(t, nil, []*expr.Expr{key}, mustResolve(t, "max_by", false, row, row), mustResolve(t, "sum", true, row))
	got, err := table.run(plan.NewSink(), newEnv(3, 1000))
	if err != nil || got[0].Len != groups {
		t.Fatal(got, err)
	}
	for g := range int64(groups) {
		key, last, sum := batch.Values[int64](got[0])[g], batch.Values[int64](got[1])[g], batch.Values[int64](got[2])[g]
		if key != g*scatter || last != g+groups || sum != 2*g+groups {
			t.Fatalf("group %d has key %d, last row %d and sum %d", g, key, last, sum)
		}
	}
}

// Tables refer to the strings of blocks in which most rows begin a group, and copy those of the others.
func TestTextKeysOutliveTheirBlocks(t *testing.T) {
	const groups = 90_000
	table := &testTable{r: rand.New(rand.NewPCG(1, 1)), rows: 2 * groups}
	text := func(group int) string { return strings.Repeat("-", group%110) + strconv.Itoa(group) }
	b := column.NewBuilder(stringType)
	for row := range table.rows {
		b.AppendString(text(row % groups))
	}
	key := table.add(b.Finish())
	plan := mustPlan(t, nil, []*expr.Expr{key}, mustResolve(t, "count", false, key))
	for _, backlog := range []int{blockBytes, 1 << 30} {
		for threads := 1; threads <= 2; threads++ {
			s := new(sink)
			s.init(plan, func(*run.Env) radixPolicy { return radixPolicy{leastGroups: 1000, newShare: 0.7, backlog: backlog} })
			got, err := table.run(s, newEnv(threads, 1000))
			if err != nil || got[0].Len != groups {
				t.Fatal(got, err)
			}
			for g := range groups {
				if string(got[0].Bytes(g)) != text(g) || batch.Values[int64](got[1])[g] != 2 {
					t.Fatalf("group %d is %q, with %d rows", g, got[0].Bytes(g), batch.Values[int64](got[1])[g])
				}
			}
		}
	}
}

func TestBlocksWaitWhileTheirGroupsWouldTakeMore(t *testing.T) {
	const rows, scatter = 400_000, 1<<40 + 12345
	for groups, wantEarly := range map[int64]bool{rows: false, 5000: true} {
		table := &testTable{r: rand.New(rand.NewPCG(1, 1)), rows: rows}
		key := table.add(countingColumn(rows, func(row int) int64 { return int64(row) * 7919 % groups * scatter }))
		s := new(sink)
		s.init(mustPlan(t, nil, []*expr.Expr{key}, mustResolve(t, "count", false, key)), func(*run.Env) radixPolicy {
			return radixPolicy{leastGroups: 1000, newShare: 0.7, backlog: 1 << 20, longestBacklog: 1 << 30}
		})
		env := newEnv(1, 1000)
		s.begin(env, env.Account("test"))
		w, err := s.addWorker()
		for from := 0; from < rows && err == nil; from += env.BatchSize {
			err = w.Consume(new(column.Slicer).Slice(&batch.Batch{Len: rows, Columns: table.columns}, from, from+env.BatchSize), run.Position(from))
		}
		if err != nil || !w.radix.started || w.radix.hasGroups != wantEarly {
			t.Errorf("%d groups: got error %v; partitioned: %t; grouped before the end: %t", groups, err, w.radix.started, w.radix.hasGroups)
		}
		s.End()
	}
}

func TestBeatenRowsAreLetGo(t *testing.T) {
	table := &testTable{r: rand.New(rand.NewPCG(1, 1)), rows: 4000}
	b := column.NewBuilder(stringType)
	for row := range table.rows {
		b.AppendString(fmt.Sprintf("%01000d", row))
	}
	column, env := b.Finish(), newEnv(1, 2)
	env.Memory.Limit = 1 << 20
	got, err := table.run(mustPlan(t, nil, nil, mustResolve(t, "max", false, table.add(column))).NewSink(), env)
	if err != nil || string(got[0].Bytes(0)) != string(column.Bytes(table.rows-1)) {
		t.Fatal(got, err)
	}
}

func TestNarrowSumsAreEmptiedInTime(t *testing.T) {
	s := narrowSummation[int32](stock.SumInt32).fold(mustPlan(t, nil, nil).rows).start(new(memory.Reservation)).(*sums[int64, exact.Int, *exact.Int])
	if err := s.resize(theGroup + 1); err != nil {
		t.Fatal(err)
	}
	const rounds, rows = 40, templates.NarrowRows / 4
	for range rounds {
		s.values[theGroup] += rows * math.MinInt32 // as the kernel would
		if err := s.drain(nil, nil, nil, rows); err != nil {
			t.Fatal(err)
		}
	}
	var total exact.Int
	if s.read(&total, theGroup); total.Mean(rounds*rows) != math.MinInt32 {
		t.Errorf("the sum is %v", total.Big())
	}
}

func TestMemoryLimitNamesTheOperator(t *testing.T) {
	table := &testTable{r: rand.New(rand.NewPCG(1, 1)), rows: 20_000}
	x := table.add(countingColumn(table.rows, func(row int) int64 { return int64(row) }))
	for operator, plans := range map[string][]*Plan{
		"GROUP BY":    {mustPlan(t, nil, []*expr.Expr{x})},
		"aggregation": {mustPlan(t, nil, nil, mustResolve(t, "count", true, x)), mustPlan(t, nil, nil, mustResolve(t, "median", false, x))},
	} {
		for _, plan := range plans {
			sink, env := plan.NewSink(), newEnv(2, 500)
			env.Memory.Limit = 1000 // too little even to spill
			if _, err := table.run(sink, env); !errors.Is(err, sqlerr.MemoryLimitExceeded) || !strings.Contains(err.Error(), operator) {
				t.Errorf("%s: got error %v", operator, err)
			}
			if _, err := table.run(sink, newEnv(2, 500)); err != nil {
				t.Errorf("%s, run again with more memory: %v", operator, err)
			}
		}
	}
}

func TestSteadyStateAllocatesNothing(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	table := &testTable{r: r, rows: 300}
	filter := table.add(randomColumn(r, boolean, table.rows, 10, 0.1))
	s, x := table.add(randomColumn(r, stringType, table.rows, 10, 0.1)), table.add(countingColumn(table.rows, func(row int) int64 { return int64(row) }))
	calls := []logical.Call{
		mustResolve(t, "avg", false, x), mustResolve(t, "stddev", false, x), mustResolve(t, "min", false, s),
		mustResolve(t, "max_by", false, s, x), mustResolve(t, "count", true, s), mustResolve(t, "bool_or", false, filter),
	}
	for _, keys := range [][]*expr.Expr{nil, {s, x}} {
		sink, b := mustPlan(t, []*expr.Expr{filter}, keys, calls...).NewSink(), table.batch(0, table.rows)
		if err := sink.Begin(newEnv(1, table.rows), new(run.Input)); err != nil {
			t.Fatal(err)
		}
		consumer, err := sink.Consumer(0)
		if err != nil {
			t.Fatal(err)
		}
		consume := func() { err = consumer.Consume(b, 0) }
		for range 2 * copiesOfEach { // until the copies pay
			consume()
		}
		if n := testing.AllocsPerRun(20, consume); n != 0 || err != nil {
			t.Errorf("%d keys: %v allocations, error %v", len(keys), n, err)
		}
	}
}

func TestResolve(t *testing.T) {
	column := func(t typesys.Type) *expr.Expr { return expr.Column(0, typesys.Field{Name: "x", Type: t}) }
	null, maps := expr.Null(typesys.Of(typesys.Null)), typesys.ArrayOf(typesys.MapOf(integer, integer))
	for _, c := range []struct {
		name string
		args []*expr.Expr
		want string // a type or an error class, as Spark 4.1 gives
	}{
		{"SUM", []*expr.Expr{column(typesys.DecimalOf(30, 2))}, "DECIMAL(38,2)"},
		{"mean", []*expr.Expr{column(typesys.DecimalOf(38, 37))}, "DECIMAL(38,38)"},
		{"sum", []*expr.Expr{null}, "DOUBLE"},
		{"min", []*expr.Expr{null}, "VOID"},
		{"every", []*expr.Expr{null}, "BOOLEAN"},
		{"std", []*expr.Expr{column(integer)}, "DOUBLE"},
		{"max_by", []*expr.Expr{column(maps), column(integer)}, maps.String()},
		{"max_by", []*expr.Expr{column(integer), column(maps)}, "DATATYPE_MISMATCH"},
		{"sum", []*expr.Expr{column(boolean)}, "DATATYPE_MISMATCH"},
		{"avg", []*expr.Expr{column(typesys.Of(typesys.Date))}, "DATATYPE_MISMATCH"},
		{"bool_and", []*expr.Expr{column(integer)}, "DATATYPE_MISMATCH"},
		{"percentile", []*expr.Expr{column(integer), null}, "DATATYPE_MISMATCH"},
		{"percentile", []*expr.Expr{column(integer), column(double)}, "DATATYPE_MISMATCH"},
		{"percentile", []*expr.Expr{column(integer), expr.Int(2)}, "DATATYPE_MISMATCH"},
		{"sum", []*expr.Expr{column(integer), column(integer)}, "WRONG_NUM_ARGS"},
	} {
		call, err := function.NewEnv(nil).AggregateCall(c.name, c.args, false)
		if err != nil && !errors.Is(err, sqlerr.Class(c.want)) || err == nil && call.Type.String() != c.want {
			t.Errorf("%s%v: got %s and error %v, want %s", c.name, c.args, call.Type, err, c.want)
		}
	}
}

func TestMediansOfManyRowsAcrossThreads(t *testing.T) {
	const groups, each = 7, 40001
	table := &testTable{r: rand.New(rand.NewPCG(1, 1)), rows: groups * each}
	values := column.NewBuilder(double)
	for row := range table.rows {
		column.Append(values, float64(row))
	}
	key := table.add(countingColumn(table.rows, func(row int) int64 { return int64(row % groups) }))
	plan := mustPlan(t, nil, []*expr.Expr{key}, mustResolve(t, "percentile", false, table.add(values.Finish()), expr.Fixed(double, 0.5)))
	got, err := table.run(plan.NewSink(), newEnv(3, 1000))
	if err != nil || got[1].Len != groups {
		t.Fatal(got, err)
	}
	for g, median := range batch.Values[float64](got[1])[:groups] {
		if want := float64(each/2*groups + g); median != want {
			t.Errorf("group %d has the median %v, want %v", g, median, want)
		}
	}
}

func TestRepeatedGroupingsReuseTheirMemory(t *testing.T) {
	const groups, scatter = 300_000, 0x5851f42d4c957f2d
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // collections age the pool
	table := &testTable{r: rand.New(rand.NewPCG(1, 1)), rows: groups}
	key := table.add(countingColumn(table.rows, func(row int) int64 { return int64(row) * scatter }))
	sink := mustPlan(t, nil, []*expr.Expr{key}, mustResolve(t, "max_by", false, key, key), mustResolve(t, "median", false, key)).NewSink()
	var buffer column.Buffer
	allocated := func() uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		defer sink.End()
		if err := sink.Begin(newEnv(1, 1000), new(run.Input)); err != nil {
			t.Fatal(err)
		}
		consumer, err := sink.Consumer(0)
		for from := 0; from < groups && err == nil; from += 1000 {
			rows := buffer.Slice(table.columns[0], from, from+1000)
			err = consumer.Consume(&batch.Batch{Len: rows.Len, Columns: []*batch.Column{rows}}, run.Position(from))
		}
		if err == nil {
			_, err = sink.Finish()
		}
		if err != nil {
			t.Fatal(err)
		}
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	allocated()
	if bytes := allocated(); bytes > 8*groups {
		t.Errorf("the second run allocated %d bytes", bytes)
	}
}
