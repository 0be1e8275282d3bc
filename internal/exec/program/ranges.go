package program

import (
	"math"
	"slices"

	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/typesys"
)

// A slot's magnitude is how far from zero its integers can be, in the rows that are not NULL.
// A source may know that of its columns, and each step's rule carries it on. If x and y are within 1,000, then in
//
//	t, overflow = MulInt32(x, y); check(overflow)
//
// t is within a million, which fits. The step is then proven, and runs as MulSmallInt32, which looks for no overflow.

// roundingMargin covers what a magnitude, and one rule's arithmetic on it, can lose as a float.
const roundingMargin = 1 + 0x1p-40

// proof is what follows from the magnitudes of a program's columns and parameters.
type proof struct {
	magnitudes []float64 // by slot
	proven     []bool    // by the first result of a step
}

func (p *Program) newProof() proof {
	return proof{magnitudes: make([]float64, len(p.slots)), proven: make([]bool, len(p.slots))}
}

// prove applies the steps' rules in turn. It takes the magnitudes of the batch's columns, and of the slots that no rule gives.
func (p *Program) prove(known proof, ofColumn func(int) float64, ofOther func(Slot) float64) {
	of := func(s Slot) float64 {
		if p.hasRule(s) {
			return known.magnitudes[s]
		}
		return ofOther(s)
	}
	for _, s := range p.ruled {
		var a, b float64
		switch operands := s.in[s.rule.first:]; len(operands) {
		case 0:
			a = ofColumn(s.rule.column)
		case 1:
			a = of(operands[0])
		default:
			a, b = of(operands[0]), of(operands[1])
		}
		result := s.out[0]
		most := s.rule.result(a, b) * roundingMargin
		known.magnitudes[result] = min(most, p.slots[result].greatestMagnitude())
		known.proven[result] = s.rule.unchecked != nil && s.rule.suffices(a, b, most)
	}
}

// provesAll reports whether each of some steps may run unchecked.
func (p *proof) provesAll(steps ...*step) bool {
	for _, s := range steps {
		if p.proven == nil || !p.proven[s.out[0]] {
			return false
		}
	}
	return true
}

// hasRule reports whether a proof has the magnitude of a slot.
func (p *Program) hasRule(s Slot) bool {
	info := &p.slots[s]
	return info.stage == varying && info.writer != nil && info.writer.rule != nil && info.writer.out[0] == s
}

// greatestMagnitude is what the slot's width allows.
func (s *slot) greatestMagnitude() float64 {
	if s.shape != lanes || s.size == 0 {
		return math.Inf(1)
	}
	return math.Ldexp(1, 8*s.size-1)
}

// magnitude reads a uniform register of lanes as an integer.
func (g *register) magnitude() float64 {
	switch one := g.bytes(1); g.size {
	case 1:
		return math.Abs(float64(int8(one[0])))
	case 2:
		return math.Abs(float64(column.As[int16](one)[0]))
	case 4:
		return math.Abs(float64(column.As[int32](one)[0]))
	case 8:
		return math.Abs(float64(column.As[int64](one)[0]))
	case 16:
		n := column.As[typesys.Int128](one)[0]
		if n.Hi < 0 {
			return float64(^n.Hi)*0x1p64 + float64(^n.Lo) + 1
		}
		return float64(n.Hi)*0x1p64 + float64(n.Lo)
	}
	return math.Inf(1)
}

// provable returns the steps that small enough columns and parameters would prove.
func (p *Program) provable() proof {
	best := p.newProof()
	p.prove(best, func(int) float64 { return 1 }, func(s Slot) float64 {
		switch info := &p.slots[s]; {
		case info.stage == literal && info.shape == lanes:
			return info.value.magnitude()
		case info.stage == invariant:
			return 1
		default:
			return info.greatestMagnitude()
		}
	})
	return best
}

// Foresee gives the magnitudes of the columns of integers and DECIMALs, any of which may be infinite.
// They must hold for every batch until the next call of Foresee or Reset.
func (r *Runner) Foresee(ofColumn func(index int) float64) {
	p := r.program
	if r.proof.proven == nil {
		r.proof = p.newProof()
	}
	p.prove(r.proof, ofColumn, r.magnitudeWithoutRule)
}

func (r *Runner) magnitudeWithoutRule(s Slot) float64 {
	info := &r.program.slots[s]
	if one := r.fixed[s]; one != nil && info.shape == lanes {
		return one.magnitude()
	}
	return info.greatestMagnitude()
}

// Magnitude returns how far from zero one of the Outputs can be, given the last Foresee.
func (r *Runner) Magnitude(output int) float64 {
	s := r.program.outputs[output]
	if !r.program.hasRule(s) {
		return math.Inf(1)
	}
	return r.proof.magnitudes[s]
}

// HasChecksToProve reports whether Foresee can spare the program any work.
func (p *Program) HasChecksToProve() bool {
	return slices.ContainsFunc(p.ruled, func(s *step) bool { return s.rule.unchecked != nil })
}
