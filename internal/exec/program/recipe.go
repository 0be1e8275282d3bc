package program

import (
	"slices"

	"github.com/lanewise/lanewise/internal/lane"
)

// Recipes returns the runs that are worth fusing.
func (p *Program) Recipes() []*lane.Recipe {
	p.describe()
	var recipes []*lane.Recipe
	for _, r := range p.runs {
		if r.recipe != nil {
			recipes = append(recipes, r.recipe)
		}
		if r.unchecked != nil {
			recipes = append(recipes, r.unchecked)
		}
	}
	return recipes
}

// NeverFuse leaves a new program without recipes. It is for one that generated code cannot foresee.
func (p *Program) NeverFuse() { p.describe = func() {} }

func (p *Program) writeRecipes() {
	lastReader := make([]*run, len(p.slots))
	for _, r := range p.runs {
		for _, s := range r.steps {
			for _, in := range s.in {
				lastReader[in] = r
			}
		}
	}
	afterwards := new(run)
	for _, s := range p.kept {
		lastReader[s] = afterwards
	}
	best := p.provable()
	for _, r := range p.runs {
		if r.worthFusing() {
			p.writeRecipe(r, lastReader)
			r.writeUnchecked(best)
		}
	}
}

// worthFusing leaves out runs of bitmap logic alone, which are faster bytewise than in lanes.
func (r *run) worthFusing() bool {
	calls, inLanes := 0, false
	for _, s := range r.steps {
		if s.kind == kernelStep {
			calls, inLanes = calls+1, inLanes || !s.kernel.Bytewise
		}
	}
	return calls > 1 && inLanes
}

func (p *Program) writeRecipe(r *run, lastReader []*run) {
	r.recipe = new(lane.Recipe)
	index := map[Slot]int{}
	valueOf := func(s Slot, written bool) int {
		if i, ok := index[s]; ok {
			return i
		}
		info := &p.slots[s]
		v := lane.Value{Origin: lane.Passed, Name: info.name}
		switch {
		case written && lastReader[s] != nil && lastReader[s] != r:
			v.Origin, r.results = lane.Result, append(r.results, s)
		case written:
			v.Origin = lane.Temp
		case info.shape == lanes && info.stage == literal:
			v.Origin, v.Bytes = lane.Literal, info.value.bytes(1)
		case info.shape == lanes && info.stage == invariant:
			v.Origin = lane.Param
		}
		if v.Origin != lane.Temp && v.Origin != lane.Literal {
			r.operands = append(r.operands, s)
		}
		index[s] = len(r.recipe.Values)
		r.recipe.Values = append(r.recipe.Values, v)
		return index[s]
	}
	for _, s := range r.steps {
		call, operands := lane.Step{Kernel: lane.Bail, Note: s.describe()}, s.in[:1]
		if s.kind == kernelStep {
			call.Kernel, operands = s.kernel.Name, inOperandOrder(s.kernel, s.in, s.out)
		}
		for _, operand := range operands {
			call.Args = append(call.Args, valueOf(operand, slices.Contains(s.out, operand)))
		}
		r.recipe.Steps = append(r.recipe.Steps, call)
	}
	r.key = r.recipe.Key()
}

// writeUnchecked adds a second recipe, if a proof can drop some of the first one's checks. Both have the same operands.
func (r *run) writeUnchecked(best proof) {
	steps := slices.Clone(r.recipe.Steps)
	for i, s := range r.steps {
		if s.rule != nil && best.provesAll(s) {
			r.provable = append(r.provable, s)
			steps[i].Kernel = s.rule.unchecked.Name
			steps[i].Note += ", where it cannot overflow"
		}
	}
	if r.provable != nil {
		r.unchecked = &lane.Recipe{Values: r.recipe.Values, Steps: steps}
		r.uncheckedKey = r.unchecked.Key()
	}
}

func (s *step) describe() string {
	if s.note == nil {
		return ""
	}
	return s.note.String()
}
