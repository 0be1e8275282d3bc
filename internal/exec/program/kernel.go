package program

import (
	"fmt"
	"unsafe"

	"github.com/lanewise/lanewise/internal/lane"
	"github.com/lanewise/lanewise/internal/lane/stock"
)

// Call adds a call of a stock kernel. It takes a slot for each operand that is not an Out, and
// returns one for each that is.
func (b *Builder) Call(k *lane.Kernel, args ...Slot) []Slot {
	if k == nil {
		b.misuse("a family of kernels has none for a type")
		const mostResults = 8
		return make([]Slot, mostResults) // enough for the caller to carry on to Build
	}
	return b.call(&step{name: k.Name, kernel: k, rule: rulesOfKernels()[k]}, args)
}

// CallUser is Call for a kernel that may panic. It runs only on batches, and its panic is an error.
func (b *Builder) CallUser(k *lane.Kernel, args ...Slot) []Slot {
	s := &step{name: "user " + k.Name, kernel: k, stage: varying}
	s.start = func() action {
		call := s.callKernel()
		return func(r *Runner, n int, in, out []*register) (err error) {
			defer func() {
				if cause := recover(); cause != nil {
					err = fmt.Errorf("kernel %s panicked: %v", k.Name, cause)
				}
			}()
			return call(r, n, in, out)
		}
	}
	return b.call(s, args)
}

func (b *Builder) call(s *step, args []Slot) []Slot {
	k := s.kernel
	var results []slot
	for _, o := range k.Operands {
		if o.Role == lane.Out {
			results = append(results, slot{size: o.Size})
			continue
		}
		if len(s.in) == len(args) {
			b.misuse("kernel %s lacks its operand %s", k.Name, o.Name)
			continue
		}
		arg := args[len(s.in)]
		if !b.slots[arg].suits(o) {
			b.misuse("operand %s of kernel %s is of the wrong kind or size", o.Name, k.Name)
		}
		if o.Role == lane.GroupState {
			s.groupBytes, s.few = o.Size, stock.Few(k)
		}
		s.in = append(s.in, arg)
		s.effect = s.effect || b.slots[arg].isState()
	}
	if len(s.in) < len(args) {
		b.misuse("kernel %s has too many operands", k.Name)
	}
	s.kind = kernelStep
	if s.start == nil {
		s.start = s.callKernel
	}
	return b.add(s, results...)
}

func (s *slot) suits(o lane.Operand) bool {
	switch o.Role {
	case lane.In:
		return s.shape == lanes && s.size == o.Size
	case lane.Scalar:
		return s.shape == lanes && max(s.size, 1) == max(o.Size, 1) && s.stage != varying // a bool is a byte
	case lane.Table, lane.State, lane.GroupState:
		return s.shape == pointer
	}
	return false
}

// inOperandOrder interleaves a call's inputs and results as its kernel takes them.
func inOperandOrder[T any](k *lane.Kernel, in, out []T) []T {
	all := make([]T, len(k.Operands))
	for i, o := range k.Operands {
		if o.Role == lane.Out {
			all[i], out = out[0], out[1:]
		} else {
			all[i], in = in[0], in[1:]
		}
	}
	return all
}

func (s *step) callKernel() action {
	var operands []*register
	k := s.kernel
	args := make([]unsafe.Pointer, len(k.Operands))
	return func(r *Runner, n int, in, out []*register) error {
		if operands == nil {
			operands = inOperandOrder(k, in, out)
		}
		for i, o := range operands {
			args[i] = o.data
		}
		switch {
		case s.few != nil && r.Groups == FewGroups:
			s.few.Call(n, args...)
		case n == 1:
			k.Twin(args, 0, 1) // so that planning needs no target
		case s.rule != nil && r.proof.provesAll(s):
			s.rule.unchecked.Call(n, args...)
			r.unchecked += n
		default:
			r.fellBack += k.CallSplit(r.vectorRows(s, n), n, args...)
		}
		return nil
	}
}

// Source returns the inputs of the call of a kernel that wrote s, or nil if s came from elsewhere.
func (b *Builder) Source(s Slot, k *lane.Kernel) []Slot {
	if w := b.slots[s].writer; w != nil && w.kind == kernelStep && w.kernel == k {
		return w.in
	}
	return nil
}

// implies reports whether y plainly has every bit of x.
func (b *Builder) implies(x, y Slot) bool {
	if x == y || x == False || y == True {
		return true
	}
	both := b.Source(x, stock.And)
	return both != nil && (both[0] == y || both[1] == y)
}

// And returns the rows that are in both bitmaps.
func (b *Builder) And(x, y Slot) Slot {
	switch {
	case b.implies(x, y):
		return x
	case b.implies(y, x):
		return y
	}
	return b.Call(stock.And, min(x, y), max(x, y))[0]
}

// Or returns the rows that are in either bitmap.
func (b *Builder) Or(x, y Slot) Slot {
	switch {
	case b.implies(x, y):
		return y
	case b.implies(y, x):
		return x
	}
	return b.Call(stock.Or, min(x, y), max(x, y))[0]
}

// AndNot returns the rows that are in x and not in y.
func (b *Builder) AndNot(x, y Slot) Slot {
	switch {
	case b.implies(x, y):
		return False
	case x == True, y == False, b.Source(y, stock.Not) != nil:
		return b.And(x, b.Not(y))
	}
	return b.Call(stock.AndNot, x, y)[0]
}

// Xor returns the rows that are in just one of two bitmaps.
func (b *Builder) Xor(x, y Slot) Slot {
	x, y = min(x, y), max(x, y)
	switch x {
	case y:
		return False
	case True:
		return b.Not(y)
	case False:
		return y
	}
	return b.Call(stock.Xor, x, y)[0]
}

// Not returns the rows that are not in a bitmap.
func (b *Builder) Not(x Slot) Slot {
	if x == True || x == False {
		return Bool(x == False)
	}
	if negated := b.Source(x, stock.Not); negated != nil {
		return negated[0]
	}
	return b.Call(stock.Not, x)[0]
}
