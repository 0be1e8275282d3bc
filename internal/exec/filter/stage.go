package filter

import (
	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/internal/exec/program"
	"github.com/lanewise/lanewise/internal/memory"
	"github.com/lanewise/lanewise/internal/sql/expr"
	"github.com/lanewise/lanewise/internal/sql/function"
	"github.com/lanewise/lanewise/kernels"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/typesys"
)

// stage is consecutive terms as one program, which narrows a selection.
type stage struct {
	terms   []*expr.Expr
	columns []int       // that they read
	rejects []Condition // if not nil, a row that meets none of these passes
	program *program.Program
	width   int // the scan's columns, after which the program finds the selection
	keep    program.Slot
}

func newStage(columns typesys.Schema, terms []*expr.Expr) (*stage, error) {
	b := program.NewBuilder()
	scope := function.NewScope(b).Where(Selection(columns))
	for _, term := range terms {
		scope = scope.Where(term)
	}
	b.Keep(scope.Guard())
	p, err := b.Build()
	return &stage{terms: terms, columns: ColumnsOf(terms...), program: p, width: len(columns), keep: scope.Guard()}, err
}

// tester runs a stage for one thread.
type tester struct {
	*stage
	runner *program.Runner
	check  func(b *batch.Batch, column int) error
	held   *memory.Reservation
	bytes  int // of the runner, in held
	// magnitude, if not nil, knows the ranges of the next batch's columns.
	magnitude func(column int) float64

	input     batch.Batch
	selection batch.Column
	passed    kernels.Bitmap // the last run
	joined    kernels.Bitmap // the memory of passed, if that run was in parts
}

func (s *stage) newTester(params map[string]*batch.Column, mode program.Mode, held *memory.Reservation) (_ *tester, err error) {
	t := &tester{stage: s, held: held}
	t.selection.Type = typesys.Of(typesys.Boolean)
	t.input.Columns = make([]*batch.Column, s.width+1)
	t.input.Columns[s.width] = &t.selection
	t.runner, err = s.program.NewRunner(params, mode)
	return t, err
}

// run runs the program on the selected ones of n rows.
func (t *tester) run(columns []*batch.Column, n int, selected kernels.Bitmap) error {
	for _, i := range t.columns {
		t.input.Columns[i] = columns[i]
	}
	t.input.Len = n
	t.selection.Len, t.selection.Data = n, selected
	for done := 0; done < n; {
		rows, err := t.runner.RunPart(&t.input, done, n)
		if err != nil {
			return err
		}
		t.passed = t.runner.Bits(t.keep)
		if rows < n {
			t.joined = column.Resize(t.joined, (n+7)/8)
			t.joined.Copy(done, t.passed, 0, rows)
			t.passed = t.joined
		}
		done += rows
	}
	return nil
}

// passing returns the rows that passed the last run.
func (t *tester) passing() kernels.Bitmap { return t.passed }

// test is a files.Test.
func (t *tester) test(b *batch.Batch, selected kernels.Bitmap) error {
	for _, i := range t.columns {
		if err := t.check(b, i); err != nil {
			clear(selected)
			return err
		}
	}
	if t.magnitude != nil {
		t.runner.Foresee(t.magnitude)
	}
	if err := t.run(b.Columns, b.Len, selected); err != nil {
		return t.stopAtFailure(b, selected, err)
	}
	copy(selected, t.passing())
	return t.account()
}

func (t *tester) account() error {
	bytes := t.runner.Bytes()
	if err := t.held.Adjust(bytes - t.bytes); err != nil {
		return err
	}
	t.bytes = bytes
	return nil
}

// stopAtFailure finds the first row that fails, by bisection, and returns its error. It leaves selected
// the rows before it that pass, so that the batch size does not decide whether a LIMIT meets the error.
func (t *tester) stopAtFailure(b *batch.Batch, selected kernels.Bitmap, failure error) error {
	passing, trial := kernels.NewBitmap(b.Len), kernels.NewBitmap(b.Len)
	for good, bad := 0, b.Len; bad-good > 1; {
		middle := (good + bad) / 2
		copy(trial, selected)
		trial.Fill(middle, b.Len-middle, false)
		if err := t.run(b.Columns, b.Len, trial); err != nil {
			bad, failure = middle, err
		} else {
			good = middle
			copy(passing, t.passing())
		}
	}
	copy(selected, passing)
	return failure
}
