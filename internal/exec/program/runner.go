package program

import (
	"slices"
	"unsafe"

	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/internal/lane"
	"github.com/lanewise/lanewise/internal/scalar/watch"
	"github.com/lanewise/lanewise/kernels"
	"github.com/lanewise/lanewise/runtime/batch"
)

// Runner runs a Program for one worker. Once its buffers have grown it allocates nothing.
type Runner struct {
	Groups Groups // of the next batches

	program *Program
	params  map[string]*batch.Column
	epoch   int            // changes when the parameters may have
	fixed   []*register    // by slot: the literals, invariants and states
	fused   []fusedKernels // by run
	proof   proof          // from the last Foresee
	main    *machine
	redoers []*machine
	batch   *batch.Batch
	rows    int
	outputs []*batch.Column

	slicer    column.Slicer
	measured  []*batch.Column
	mostRows  int // that RunPart takes, if not 0
	crowdedAt int // the bytes of strings at which a step gives up, if not 0

	mostText       int64
	invariantBytes int // of the columns that setUp has made
	watch          watch.Watch
	profile        *Profile
	fellBack       int // rows that vectors have left to scalar code
	unchecked      int // rows that a proof has spared a check
}

// Groups is what is known of the groups of a batch, which decides how grouped folds run.
type Groups uint8

const (
	// AnyGroups leaves the folds to scalar code.
	AnyGroups Groups = iota
	// GroupsApart are as lane.RowsApart asks, so wide folds can run on vectors.
	GroupsApart
	// FewGroups are at most lane.FewGroups, and rows of group 0 do not count. Each state must hold
	// [lane.FoldLanes][lane.FewGroups] accumulators. The program must be unfused, and TakesFewGroups.
	FewGroups
)

// Mode says how programs run. It does not change what they give.
type Mode struct {
	Fused   map[string]*lane.Kernel // each takes the place of the recipe that has its key
	Profile *Profile                // or nil
	// MostText, if not 0, bounds the bytes of the strings that one step makes of one batch.
	MostText int64
	// Stop, if not nil, ends a run in mid-step.
	Stop watch.Source
}

// Limits returns the mode without its fused kernels and its profile, which belong to one program.
func (m Mode) Limits() Mode { return Mode{MostText: m.MostText, Stop: m.Stop} }

// NewRunner returns a runner with the given parameters, each a column of one row.
func (p *Program) NewRunner(params map[string]*batch.Column, mode Mode) (*Runner, error) {
	r := &Runner{program: p, profile: mode.Profile, fixed: make([]*register, len(p.slots)), outputs: make([]*batch.Column, len(p.outputs))}
	for i := range p.slots {
		if s := &p.slots[i]; s.stage == literal {
			r.fixed[i] = s.value
		} else if s.stage == invariant || s.isState() {
			r.fixed[i] = &register{size: s.size}
		}
	}
	return r, r.Reset(params, mode)
}

// Reset gives the runner other parameters and fused kernels. It keeps what buffers it can.
func (r *Runner) Reset(params map[string]*batch.Column, mode Mode) error {
	r.mostText, r.watch = mode.MostText, watch.Of(mode.Stop)
	r.mostRows = 0
	clear(r.proof.proven)
	if err := r.setUp(params); err != nil {
		return err
	}
	var chosen []fusedKernels
	if len(mode.Fused) > 0 {
		r.program.describe()
		for _, run := range r.program.runs {
			chosen = append(chosen, fusedKernels{mode.Fused[run.key], mode.Fused[run.uncheckedKey]})
		}
	}
	if r.main == nil || !slices.Equal(chosen, r.fused) {
		r.fused = chosen
		r.layOut()
	}
	return nil
}

func (r *Runner) setUp(params map[string]*batch.Column) error {
	if len(r.program.setup) == 0 {
		return nil
	}
	r.params, r.invariantBytes = params, 0
	r.epoch++
	if r.main != nil {
		r.main.stale = true
	}
	for _, m := range r.redoers {
		m.stale = true
	}
	for _, s := range r.program.setup {
		in, results := make([]*register, len(s.in)), make([]slot, len(s.out))
		for i, arg := range s.in {
			in[i] = r.fixed[arg]
		}
		for i, out := range s.out {
			results[i] = r.program.slots[out]
		}
		values, err := s.once(r, in, results)
		if err != nil {
			return err
		}
		for i, out := range s.out {
			*r.fixed[out] = *values[i]
			if c := values[i].column; c != nil && s.copies {
				r.invariantBytes += column.Size(c)
			}
		}
	}
	return nil
}

func (r *Runner) layOut() {
	m := newMachine(r)
	r.main, r.redoers = m, nil
	for i, run := range r.program.runs {
		if r.fused != nil && r.fused[i].checked != nil {
			m.addFused(run, r.fused[i])
			continue
		}
		for _, s := range run.steps {
			m.addStep(s)
		}
	}
	var kept []*register
	for _, s := range r.program.kept {
		g := m.asRows(s, true)
		m.pinned[g] = true
		kept = append(kept, g)
	}
	m.assignBuffers()
	m.assignTexts(kept)
	m.measureLanes()
}

// vectorRows returns how many of n rows the assembly of a step, or of its run, may take.
func (r *Runner) vectorRows(s *step, n int) int {
	if s.groupBytes > 0 && r.Groups != GroupsApart {
		return 0
	}
	return n
}

// Bind points a slot from Builder.State at this worker's state.
func (r *Runner) Bind(state Slot, p unsafe.Pointer) { r.fixed[state].data = p }

// Pointer returns what a state was bound to.
func (r *Runner) Pointer(state Slot) unsafe.Pointer { return r.fixed[state].data }

// Run runs the program on a batch that is not empty.
func (r *Runner) Run(b *batch.Batch) error {
	r.batch, r.rows = b, b.Len
	r.main.prepare(b.Len)
	if err := r.main.execute(b.Len); err != nil {
		return err
	}
	for i, s := range r.program.outputs {
		r.outputs[i] = r.Column(s)
	}
	return nil
}

// Outputs returns the columns that the last Run gave. They last as long as its batch, and until
// the next Run.
func (r *Runner) Outputs() []*batch.Column { return r.outputs }

// Column returns a slot that holds a whole column. Like Bits and Rows, it reads a kept slot after
// Run, or a slot of a Do step during that step.
func (r *Runner) Column(s Slot) *batch.Column { return r.main.registers[s].column }

// Bits returns a slot that holds a bitmap.
func (r *Runner) Bits(s Slot) kernels.Bitmap { return r.main.registers[s].bits(r.rows) }

// Rows returns a slot that holds lanes.
func Rows[T any](r *Runner, s Slot) []T { return column.As[T](r.main.registers[s].bytes(r.rows)) }

// Bytes returns the size of the runner's buffers, with the columns that it last computed.
func (r *Runner) Bytes() int {
	total := r.main.bytes()
	for _, m := range r.redoers {
		total += m.bytes()
	}
	return total
}
