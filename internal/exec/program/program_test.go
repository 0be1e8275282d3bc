package program

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/internal/lane"
	"github.com/lanewise/lanewise/internal/lane/stock"
	"github.com/lanewise/lanewise/kernels"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/typesys"
)

var (
	bigint  = typesys.Of(typesys.BigInt)
	varchar = typesys.Of(typesys.String)
	xField  = typesys.Field{Name: "x", Type: bigint}
)

func numbers(values ...int64) *batch.Column {
	return &batch.Column{Type: bigint, Len: len(values), Data: column.AsBytes(values)}
}

func words(values ...string) *batch.Column {
	b := column.NewBuilder(varchar)
	for _, v := range values {
		b.AppendString(v)
	}
	return b.Finish()
}

func dictionary(entries *batch.Column, codes ...int32) *batch.Column {
	return &batch.Column{Type: entries.Type, Encoding: batch.Dictionary, Len: len(codes), Data: column.AsBytes(codes), Entries: entries}
}

func batchOf(columns ...*batch.Column) *batch.Batch {
	return &batch.Batch{Len: columns[0].Len, Columns: columns}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func show(c *batch.Column) string {
	cells := make([]string, c.Len)
	for i := range cells {
		cells[i] = strings.Trim(Cell{c, i}.String(), `'"`)
	}
	return strings.Join(cells, " ")
}

func expectOutput(t *testing.T, r *Runner, in *batch.Batch, want string) {
	t.Helper()
	if err := r.Run(in); err != nil {
		t.Fatal(err)
	}
	if got := show(r.Outputs()[0]); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func checkedAdd(b *Builder, x, y Value) Value {
	out := b.Call(stock.AddInt64, x.Data, y.Data)
	b.Check(out[1], func(cells []Cell) error { return fmt.Errorf("%s + %s", cells[0], cells[1]) }, x, y)
	return ValueOf(bigint, out...)
}

func TestStepsAreSharedFoldedAndDropped(t *testing.T) {
	b := NewBuilder()
	x := b.Input(0, xField).Data
	b.Call(stock.MulInt64, x, x)
	three := b.Call(stock.AddUnchecked, Const(b, int64(1)), Const(b, int64(2)))[0]
	rate := b.Call(stock.AddUnchecked, b.Param(typesys.Field{Name: "p", Type: bigint}).Data, three)[0]
	sum := b.Call(stock.AddUnchecked, b.Call(stock.MulUnchecked, x, rate)[0], b.Call(stock.MulUnchecked, x, rate)[0])
	b.Output(ValueOf(bigint, sum...))
	p := must(b.Build())
	if got, want := p.Explain(Style{}), "once: t1 = AddUnchecked(:p, 3)\nt2 = MulUnchecked(x, t1)\nt3 = AddUnchecked(t2, t2)\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	r := must(p.NewRunner(map[string]*batch.Column{"p": numbers(2)}, Mode{}))
	expectOutput(t, r, batchOf(numbers(1, 2)), "10 20")
	if err := r.Reset(map[string]*batch.Column{"p": numbers(7)}, Mode{}); err != nil {
		t.Fatal(err)
	}
	expectOutput(t, r, batchOf(numbers(1)), "20")
	expectOutput(t, r, batchOf(dictionary(numbers(5, 6), 1, 0, 1)), "120 100 120")
	expectOutput(t, r, batchOf(new(column.Buffer).Repeat(numbers(3), 0, 5)), "60 60 60 60 60")
	if err := r.Reset(nil, Mode{}); err == nil || !strings.Contains(err.Error(), ":p has no value") {
		t.Errorf("without its parameter: %v", err)
	}
}

func TestMisuseIsAnError(t *testing.T) {
	for want, misuse := range map[string]func(*Builder){
		"has none for a type":  func(b *Builder) { b.Call(stock.AddFor(stock.NoType)) },
		"lacks its operand b":  func(b *Builder) { b.Call(stock.And, True) },
		"too many operands":    func(b *Builder) { b.Call(stock.Not, True, True) },
		"operand a of kernel":  func(b *Builder) { b.Call(stock.AddInt64, True, True) },
		"operand limit of ker": func(b *Builder) { b.Call(stock.ExceedsInt64, Const(b, int64(0)), b.Input(0, xField).Data) },
	} {
		b := NewBuilder()
		misuse(b)
		if _, err := b.Build(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestMemoryDoesNotGrowWithTheSteps(t *testing.T) {
	const steps, rows = 2000, 64
	b := NewBuilder()
	v := b.Input(0, xField)
	for i := range int64(steps) {
		v = checkedAdd(b, v, ValueOf(bigint, Const(b, i+1)))
	}
	b.Output(v)
	r, in := must(must(b.Build()).NewRunner(nil, Mode{})), batchOf(numbers(make([]int64, rows)...))
	expectOutput(t, r, in, strings.TrimSpace(strings.Repeat(fmt.Sprint(steps*(steps+1)/2, " "), rows)))
	if most := (mostSpread + 5) * 8 * rows; r.Bytes() > most {
		t.Errorf("the runner holds %d bytes, want at most %d", r.Bytes(), most)
	}
	if n := testing.AllocsPerRun(5, func() { _ = r.Run(in) }); n != 0 {
		t.Errorf("%g allocations for a batch", n)
	}
}

// shout gives its argument in upper case. It fails on "bad", and gives NULL for "none".
func shout(rows *int) Function {
	return Function{Name: "shout", Result: varchar, Nullable: true, New: func() Func {
		return func(f *Frame) error {
			*rows += f.Len
			for i := range f.Len {
				word := f.Args[0].Bytes(i)
				f.Append(bytes.ToUpper(word))
				if f.Failed.Set(i, string(word) == "bad"); string(word) == "none" {
					f.SetNull(i)
				}
			}
			return nil
		}
	}}
}

func TestFunctionsRunOncePerEntry(t *testing.T) {
	b, rows := NewBuilder(), 0
	word := b.Input(0, typesys.Field{Type: varchar})
	loud, failed := b.Apply(shout(&rows), word)
	b.Check(failed, func(cells []Cell) error { return errors.New(cells[0].String()) }, word)
	b.Output(loud)
	b.Output(word)
	r, entries := must(must(b.Build()).NewRunner(nil, Mode{})), words("a", "bad", "none")
	expectOutput(t, r, batchOf(dictionary(entries, 0, 2, 0, 0)), "A NULL A A")
	in := batchOf(dictionary(entries, 2, 0))
	expectOutput(t, r, in, "NULL A")
	if rows != entries.Len || r.Outputs()[0].Encoding != batch.Dictionary || r.Outputs()[1] != in.Columns[0] {
		t.Errorf("computed %d rows, giving %+v", rows, r.Outputs())
	}
	if n := testing.AllocsPerRun(5, func() { _ = r.Run(in) }); n != 0 {
		t.Errorf("%g allocations for a batch", n)
	}
	if err := r.Run(batchOf(dictionary(entries, 0, 1))); err == nil || !strings.Contains(err.Error(), "bad") {
		t.Errorf("a row of the bad entry gave %v", err)
	}
	expectOutput(t, r, batchOf(dictionary(words("x", "y"), 1, 0)), "Y X")
	expectOutput(t, r, batchOf(words("none", "b")), "NULL B")
	rows = 0
	expectOutput(t, r, batchOf(new(column.Buffer).Repeat(entries, 0, 3)), "A A A")
	expectOutput(t, r, batchOf(dictionary(words(slices.Repeat([]string{"z"}, 1000)...), 7, 8)), "Z Z")
	if rows != 3 {
		t.Errorf("a constant and two rows of a large dictionary took %d rows", rows)
	}
}

func TestCombinationsThatNeverComeTakeLittleMemory(t *testing.T) {
	const huge = 1 << 26
	b, most := NewBuilder(), 0
	grow := func(f *Frame) error {
		for row := range f.Len {
			size := 1
			if !bytes.Equal(f.Args[0].Bytes(row), f.Args[1].Bytes(row)) {
				size = huge
			}
			if err := f.CheckRoom(int64(size)); err != nil {
				return err
			}
			f.Append(bytes.Repeat(f.Args[0].Bytes(row), size))
			most = max(most, len(f.Out.Data))
		}
		return nil
	}
	grown, _ := b.Apply(Function{Name: "grow", Result: varchar, New: func() Func { return grow }},
		b.Input(0, typesys.Field{Name: "x", Type: varchar}), b.Input(1, typesys.Field{Name: "y", Type: varchar}))
	b.Output(grown)
	r, entries := must(must(b.Build()).NewRunner(nil, Mode{})), words("a", "b")
	same := dictionary(entries, 0, 1, 1, 0)
	if expectOutput(t, r, batchOf(same, same), "a b b a"); most >= huge {
		t.Errorf("four letters took %d bytes", most)
	}
	if err := r.Run(batchOf(dictionary(entries, 0), dictionary(entries, 1))); err != nil {
		t.Errorf("a huge result that a row needs gave %v", err)
	}
}

// fuse stands in for the compiler on the recipe of x + 1 + :p. It also leaves negative rows.
func fuse(t *testing.T, p *Program, calls *int) map[string]*lane.Kernel {
	recipes := p.Recipes()
	if len(recipes) != 2 {
		t.Fatalf("%d recipes, want one with checks and one without", len(recipes))
	}
	var origins []lane.Origin
	for _, v := range recipes[0].Values {
		origins = append(origins, v.Origin)
	}
	if want := []lane.Origin{lane.Temp, lane.Temp, lane.Passed, lane.Literal, lane.Result, lane.Temp, lane.Param}; !slices.Equal(origins, want) {
		t.Fatalf("the recipe's values are %v, want %v", origins, want)
	}
	twin := func(args []unsafe.Pointer, from, to int) {
		*calls++
		x, sum := unsafe.Slice((*int64)(args[0]), to), unsafe.Slice((*int64)(args[1]), to)
		redo := kernels.Bitmap(unsafe.Slice((*byte)(args[3]), bitmapBytes(to)))
		for i := from; i < to; i++ {
			sum[i] = x[i] + 1 + *(*int64)(args[2])
			if redo.Set(i, x[i] < 0 || sum[i] < 0); redo.Get(i) {
				sum[i] = 666
			}
		}
	}
	return map[string]*lane.Kernel{recipes[0].Key(): {Twin: twin, Vector: new(lane.Routines)}}
}

func TestFusedRunsRedoTheirMarkedRows(t *testing.T) {
	b := NewBuilder()
	b.Output(checkedAdd(b, checkedAdd(b, b.Input(0, xField), ValueOf(bigint, Const(b, int64(1)))), b.Param(typesys.Field{Name: "p", Type: bigint})))
	p, calls := must(b.Build()), 0
	fused := fuse(t, p, &calls)
	r := must(p.NewRunner(map[string]*batch.Column{"p": numbers(10)}, Mode{Fused: fused}))
	in := batchOf(numbers(1, -2, 3, 4, 5, 6, -7, 8, 9))
	expectOutput(t, r, in, "12 9 14 15 16 17 4 19 20")
	if n := testing.AllocsPerRun(5, func() { _ = r.Run(in) }); n != 0 {
		t.Errorf("%g allocations for a batch", n)
	}
	if err := r.Reset(map[string]*batch.Column{"p": numbers(20)}, Mode{Fused: fused}); err != nil {
		t.Fatal(err)
	}
	expectOutput(t, r, in, "22 19 24 25 26 27 14 29 30")
	if err := r.Run(batchOf(numbers(1, -2, 3, 4, 5, 6, 7, math.MaxInt64-1))); err == nil || err.Error() != "9223372036854775807 + 20" {
		t.Errorf("overflow gave %v", err)
	}
	calls = 0
	for range restBatches + 1 {
		expectOutput(t, r, batchOf(numbers(-1, -2, 3)), "20 19 24")
	}
	if expectOutput(t, r, in, "22 19 24 25 26 27 14 29 30"); calls != 2 {
		t.Errorf("the fused kernel ran %d times, want once before its rest and once after", calls)
	}
}

func TestKnownRangesChooseTheUncheckedKernel(t *testing.T) {
	b := NewBuilder()
	b.Output(checkedAdd(b, checkedAdd(b, b.Input(0, xField), ValueOf(bigint, Const(b, int64(1)))), b.Param(typesys.Field{Name: "p", Type: bigint})))
	p, checked, unchecked := must(b.Build()), 0, 0
	fused := fuse(t, p, &checked)
	fused[p.Recipes()[1].Key()] = fuse(t, p, &unchecked)[p.Recipes()[0].Key()]
	r := must(p.NewRunner(map[string]*batch.Column{"p": numbers(0)}, Mode{Fused: fused}))
	for _, c := range []struct {
		column        float64 // or 0, if the runner is not told
		param         int64
		wantUnchecked int
	}{{100, 10, 1}, {0, 10, 0}, {math.Inf(1), 10, 0}, {0x1p62, 1 << 61, 1}, {0x1p62, 1 << 62, 0}} {
		if err := r.Reset(map[string]*batch.Column{"p": numbers(c.param)}, Mode{Fused: fused}); err != nil {
			t.Fatal(err)
		}
		if c.column > 0 {
			r.Foresee(func(int) float64 { return c.column })
		}
		checked, unchecked = 0, 0
		expectOutput(t, r, batchOf(numbers(5)), fmt.Sprint(6+c.param))
		if unchecked != c.wantUnchecked || checked != 1-c.wantUnchecked {
			t.Errorf("%+v: the unchecked kernel ran %d times, and the checked one %d", c, unchecked, checked)
		}
	}
}

func TestKernelsGatherAfterOpaqueSteps(t *testing.T) {
	b := NewBuilder()
	x, total := b.Input(0, xField).Data, b.State()
	square := b.Call(stock.MulUnchecked, x, x)[0] // written first, but needed only after the opaque step
	numbered := b.Do("number", nil, []int{8}, func(r *Runner, n int, out []Slot) error {
		for i := range n {
			*(*int64)(r.Pointer(total))++
			Rows[int64](r, out[0])[i] = *(*int64)(r.Pointer(total))
		}
		return nil
	})
	late := b.Do("copy", []Slot{b.Call(stock.AddUnchecked, numbered[0], numbered[0])[0]}, []int{0}, func(r *Runner, n int, out []Slot) error {
		r.Bits(out[0]).Fill(0, n, true)
		return nil
	})
	b.Output(ValueOf(bigint, b.Call(stock.SelectInt64, late[0], b.Call(stock.AddUnchecked, square, numbered[0])[0], x)...))
	p := must(b.Build())
	if recipes := p.Recipes(); len(recipes) != 1 || len(recipes[0].Steps) != 3 {
		t.Errorf("want one run of three steps:\n%s", p.Explain(Style{Fused: true}))
	}
	r, count := must(p.NewRunner(nil, Mode{})), int64(100)
	r.Bind(total, unsafe.Pointer(&count))
	expectOutput(t, r, batchOf(numbers(2, 3)), "105 111")
}
