package exec

import (
	"cmp"

	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/internal/exec/program"
	"github.com/lanewise/lanewise/internal/lane"
	"github.com/lanewise/lanewise/internal/memory"
	"github.com/lanewise/lanewise/internal/sql/expr"
	"github.com/lanewise/lanewise/internal/sql/function"
	"github.com/lanewise/lanewise/kernels"
	"github.com/lanewise/lanewise/runtime/batch"
)

// Compute filters rows and computes columns, in one program.
type Compute struct {
	Input Node
	// RowByRow is set under a Limit. The rows before a failing one are then given before its error,
	// so that the batch size does not decide whether the query fails.
	RowByRow bool

	filters, outputs []*expr.Expr
	program          *program.Program
	keep             program.Slot
	kept             keeps
}

// NewCompute returns a node that gives outputs for the rows that pass each filter in turn.
func NewCompute(input Node, filters, outputs []*expr.Expr) (*Compute, error) {
	b := program.NewBuilder()
	scope := function.NewScope(b)
	for _, condition := range filters {
		scope = scope.Where(condition)
	}
	for _, e := range outputs {
		b.Output(scope.Result(e))
	}
	n := &Compute{Input: input, filters: filters, outputs: outputs, keep: scope.Guard()}
	if n.keep != program.True {
		b.Keep(n.keep)
	}
	var err error
	if n.program, err = b.Build(); err != nil {
		return nil, err
	}
	n.kept = keeps{rows: len(filters) == 0, selects: len(filters) > 0, mayFail: n.program.MayFail()}
	for _, e := range outputs {
		origin := computed
		if e.Op == expr.OpColumn {
			origin = e.Index
		}
		n.kept.columns = append(n.kept.columns, origin)
	}
	return n, nil
}

// Inputs implements Node.
func (n *Compute) Inputs() []Node { return []Node{n.Input} }

// Recipes implements Node.
func (n *Compute) Recipes() []*lane.Recipe { return n.program.Recipes() }

// NeverFuse leaves a new node without recipes.
func (n *Compute) NeverFuse() { n.program.NeverFuse() }

// Describe implements Node.
func (n *Compute) Describe(style program.Style) string {
	text := "Select " + cmp.Or(List(n.outputs, ", "), "no columns")
	if len(n.filters) > 0 {
		text += " where " + List(n.filters, " then ")
	}
	return text + "\n" + n.program.Explain(style)
}

// Expressions returns the node's filters and outputs.
func (n *Compute) Expressions() (filters, outputs []*expr.Expr) { return n.filters, n.outputs }

func (n *Compute) cut(c *cutter, to *feed, after *link) { n.Input.cut(c, to, &link{n, after}) }

func (n *Compute) keeps() keeps { return n.kept }

func (n *Compute) newTransform() transform { return &computeReader{Compute: n} }

type computeReader struct {
	*Compute
	input     batch.Reader
	runner    *program.Runner
	compactor column.Compactor
	batch     batch.Batch
	memory    memory.Reservation

	in   *batch.Batch // whose rows are not all done, or nil
	done int
	step int // the most rows to take at once, which halve while a failing one is sought
}

func (r *computeReader) open(run *Run, input batch.Reader) (err error) {
	r.input, r.in = input, nil
	r.memory = memory.Reservation{Account: run.Account("SELECT")}
	if r.runner != nil {
		return r.runner.Reset(run.Params, run.Mode)
	}
	r.runner, err = r.program.NewRunner(run.Params, run.Mode)
	return err
}

func (r *computeReader) close() {
	r.memory.Release()
	r.input, r.in = nil, nil
}

func (r *computeReader) foresee(magnitude func(column int) float64) {
	if r.program.HasChecksToProve() {
		r.runner.Foresee(magnitude)
	}
}

func (r *computeReader) Start(morsel int) error {
	r.in = nil
	return r.input.Start(morsel)
}

func (r *computeReader) Next() (*batch.Batch, error) {
	b, keep, err := r.nextSelected()
	if keep == nil || err != nil {
		return b, err
	}
	count := keep.Count(b.Len)
	if count == 0 {
		return noRows, nil
	}
	b.Columns, b.Len = r.compactor.Compact(b.Columns, keep, b.Len, count), count
	return b, r.account()
}

func (r *computeReader) nextSelected() (_ *batch.Batch, keep kernels.Bitmap, err error) {
	if r.in == nil {
		in, err := r.input.Next()
		if in == nil || err != nil || in.Len == 0 {
			return in, nil, err
		}
		r.in = in
		r.done, r.step = 0, in.Len
	}
	rows, err := r.runner.RunPart(r.in, r.done, min(r.done+r.step, r.in.Len))
	if err != nil && r.RowByRow && rows > 1 {
		r.step = rows / 2
		return noRows, nil, nil
	}
	if err != nil {
		return nil, nil, err
	}
	r.batch = batch.Batch{Len: rows, Columns: r.runner.Outputs(), Resumed: r.in.Resumed}
	r.done += rows
	if r.done == r.in.Len {
		r.in = nil
	}
	if r.keep != program.True {
		keep = r.runner.Bits(r.keep)
	}
	return &r.batch, keep, r.account()
}

func (r *computeReader) account() error {
	return r.memory.Set(r.runner.Bytes() + r.compactor.Size())
}
