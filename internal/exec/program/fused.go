package program

import (
	"unsafe"

	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/internal/lane"
)

// fusedKernels has the kernels of a run's two recipes. Either may be nil.
type fusedKernels struct{ checked, unchecked *lane.Kernel }

// fusedRun calls a fused kernel, and does the rows that it leaves on the steps that it replaced.
type fusedRun struct {
	run      *run
	kernels  fusedKernels
	operands []*register // ending with the bitmap of rows to redo
	args     []unsafe.Pointer
	inputs   []Slot // the varying slots that the steps read from earlier runs

	redoer  *machine // made when first needed
	in, out []*register
	rows    []int32 // to redo
	counter column.Counter
	unfused int // how many more batches skip the fused kernel
}

// When more than one row in redoShare is redone, the fused kernel sits out restBatches.
const (
	redoShare   = 4
	restBatches = 16
)

func (m *machine) addFused(r *run, kernels fusedKernels) {
	f := &fusedRun{run: r, kernels: kernels, args: make([]unsafe.Pointer, len(r.operands)+1)}
	o := op{do: m.profile.measure(part{run: r}, f.do)}
	known := map[Slot]bool{}
	for _, s := range r.steps {
		o.effect = o.effect || s.effect
		for _, in := range s.in {
			if !known[in] && m.fixed[in] == nil {
				f.inputs, o.in = append(f.inputs, in), append(o.in, m.asIs(in))
			}
			known[in] = true
		}
		for _, out := range s.out {
			known[out] = true
		}
	}
	for _, s := range r.results {
		o.out = append(o.out, m.asIs(s))
	}
	for _, s := range r.operands {
		f.operands = append(f.operands, m.asIs(s))
	}
	redo := new(register)
	f.operands, o.out = append(f.operands, redo), append(o.out, redo)
	m.ops = append(m.ops, o)
}

func (f *fusedRun) do(r *Runner, n int, in, out []*register) error {
	results, redo := out[:len(out)-1], out[len(out)-1].bits(n)
	if f.unfused > 0 {
		f.unfused--
		r.fellBack += n
		return f.doUnfused(n, in, results)
	}
	for i, g := range f.operands {
		f.args[i] = g.data
	}
	clear(redo)
	kernel := f.kernels.checked
	if f.kernels.unchecked != nil && r.proof.provesAll(f.run.provable...) {
		kernel = f.kernels.unchecked
		r.unchecked += n
	}
	redone := kernel.CallSplit(r.vectorRows(f.run.steps[0], n), n, f.args...)
	if redo.First(n) < 0 {
		r.fellBack += redone
		return nil
	}
	f.rows = column.Indexes(f.rows, redo, n)
	r.fellBack += max(redone, len(f.rows))
	if len(f.rows) > n/redoShare {
		f.unfused = restBatches
	}
	return f.redo(r, n, in, results)
}

func (f *fusedRun) makeRedoer(r *Runner) {
	m := newMachine(r)
	f.redoer, r.redoers = m, append(r.redoers, m)
	for _, s := range f.inputs {
		g := m.asIs(s)
		f.in = append(f.in, g)
		if r.program.slots[s].shape == lanes {
			m.buffers = append(m.buffers, &buffer{g.size, []*register{g}})
		}
	}
	for _, s := range f.run.steps {
		m.addStep(s)
	}
	for _, s := range f.run.results {
		f.out = append(f.out, m.asIs(s))
		m.pinned[m.asIs(s)] = true
	}
	m.assignBuffers()
}

func (f *fusedRun) redo(r *Runner, n int, in, results []*register) error {
	if f.redoer == nil {
		f.makeRedoer(r)
	}
	count := len(f.rows)
	all := f.counter.First(count)
	f.redoer.prepare(count)
	for i, g := range f.in {
		g.data = g.buffer
		g.column = in[i].column
		g.rows = f.rows
		if g.column == nil {
			g.moveRows(all, in[i], f.rows, count, n)
		}
	}
	groups := r.Groups
	r.Groups = AnyGroups // the rows have moved together
	err := f.redoer.execute(count)
	r.Groups = groups
	if err != nil {
		return err
	}
	for i, g := range results {
		g.moveRows(f.rows, f.out[i], all, n, count)
	}
	return nil
}

func (f *fusedRun) doUnfused(n int, in, results []*register) error {
	f.redoer.prepare(n)
	for i, g := range f.in {
		g.data = in[i].data
		g.column = in[i].column
		g.rows = nil
	}
	if err := f.redoer.execute(n); err != nil {
		return err
	}
	for i, g := range results {
		copy(g.bytes(n), f.out[i].bytes(n))
	}
	return nil
}
