package program

import (
	"cmp"
	"slices"
	"sync"

	"github.com/lanewise/lanewise/internal/lane"
)

// Program is a finished list of steps. It is safe for concurrent use.
type Program struct {
	slots       []slot
	setup       []*step // these depend on parameters alone
	runs        []*run
	outputs     []Slot
	kept        []Slot  // with the outputs
	copies      bool    // some step makes strings or collections
	sizedInputs []int   // the columns of the batch that it may make them of
	ruled       []*step // the steps of the runs that have rules
	// describe gives the runs their recipes, which only fusion and Explain need.
	describe func()
}

// run is a stretch of a program: one opaque step, or kernels and checks.
type run struct {
	steps    []*step
	recipe   *lane.Recipe // nil unless fusing would pay
	key      string
	operands []Slot // of the fused kernel
	results  []Slot // written here and read later
	// provable has the steps whose checks known ranges can drop. If there are any, unchecked is the recipe without those.
	provable     []*step
	unchecked    *lane.Recipe
	uncheckedKey string
}

// A program goes through these phases in turn, as many times as it needs to.
const (
	opaquePhase = iota
	kernelPhase
	wordGroupsPhase // grouped folds of up to a word, which are scalar loops
	wideGroupsPhase // the others
	phases
)

// longestRun bounds the time that compiling one fused kernel takes.
const longestRun = 400

// longestScalarRun is the grouped folds whose pointers all fit in registers.
const longestScalarRun = 5

// Build drops the steps that nothing needs, and orders the rest.
func (b *Builder) Build() (*Program, error) {
	if b.err != nil {
		return nil, b.err
	}
	p := &Program{slots: slices.Clone(b.slots), outputs: b.outputs, kept: slices.Concat(b.kept, b.outputs)}
	p.describe = sync.OnceFunc(p.writeRecipes)
	var steps []*step
	for _, s := range p.live(b.steps) {
		if s.stage == varying {
			steps = append(steps, s)
		} else {
			p.setup = append(p.setup, s)
		}
	}
	p.findCopies(steps, b.sizedInputs)
	when := p.schedule(steps)
	slices.SortStableFunc(steps, func(x, y *step) int { return cmp.Compare(when[x], when[y]) })
	for i, s := range steps {
		if i == 0 || s.kind == opaqueStep || when[s] != when[steps[i-1]] || p.runs[len(p.runs)-1].isFull() {
			p.runs = append(p.runs, new(run))
		}
		last := p.runs[len(p.runs)-1]
		last.steps = append(last.steps, s)
		if s.rule != nil {
			p.ruled = append(p.ruled, s)
		}
	}
	return p, nil
}

func (r *run) isFull() bool {
	return len(r.steps) == longestRun || len(r.steps) == longestScalarRun && r.steps[0].phase() == wordGroupsPhase
}

// GroupedFolds counts those into a word, and the wide ones, which gain from GroupsApart.
func (p *Program) GroupedFolds() (words, wide int) {
	for _, r := range p.runs {
		switch r.steps[0].phase() {
		case wordGroupsPhase:
			words += len(r.steps)
		case wideGroupsPhase:
			wide += len(r.steps)
		}
	}
	return words, wide
}

// TakesFewGroups reports whether every grouped fold has a form for FewGroups.
func (p *Program) TakesFewGroups() bool {
	return !slices.ContainsFunc(p.runs, func(r *run) bool {
		return slices.ContainsFunc(r.steps, func(s *step) bool { return s.groupBytes > 0 && s.few == nil })
	})
}

// isRoot reports whether a step matters apart from its results.
func (s *step) isRoot() bool { return s.effect || s.kind == checkStep }

func (p *Program) live(steps []*step) []*step {
	needed := make([]bool, len(p.slots))
	for _, s := range p.kept {
		needed[s] = true
	}
	var live []*step
	for _, s := range slices.Backward(steps) {
		if s.isRoot() || slices.ContainsFunc(s.out, func(out Slot) bool { return needed[out] }) {
			live = append(live, s)
			for _, in := range s.in {
				needed[in] = true
			}
		}
	}
	slices.Reverse(live)
	return live
}

func (s *step) phase() int {
	switch {
	case s.kind == opaqueStep:
		return opaquePhase
	case s.groupBytes > 8:
		return wideGroupsPhase
	case s.groupBytes > 0:
		return wordGroupsPhase
	}
	return kernelPhase
}

// schedule gives each step a time, which is its phase plus a multiple of phases. Steps go as early
// as they can, so a check precedes any that its garbage could trip. Then pure kernels move as late
// as they can, so that their results stay in the run that reads them.
func (p *Program) schedule(steps []*step) map[*step]int {
	when, end := p.earliest(steps, 0)
	if p.copies {
		// Effects wait for the steps that copy, at which RunPart may start again.
		copied := 0
		for _, s := range steps {
			if s.copies {
				copied = max(copied, when[s]+1)
			}
		}
		when, end = p.earliest(steps, copied)
	}
	due := map[*step]int{}
	for _, s := range slices.Backward(steps) {
		if s.phase() == kernelPhase && !s.isRoot() {
			latest, read := due[s]
			if !read {
				latest = end
			}
			when[s] = latest - (latest-kernelPhase)%phases
		}
		for _, in := range s.in {
			writer := p.slots[in].writer
			if latest, read := due[writer]; !read || when[s] < latest {
				due[writer] = when[s]
			}
		}
	}
	return when
}

// earliest returns the first time that each step can have, and the last of those that is a kernel's.
func (p *Program) earliest(steps []*step, firstEffect int) (when map[*step]int, end int) {
	when = make(map[*step]int, len(steps))
	checked := 0
	for _, s := range steps {
		ready := 0
		if s.afterChecks {
			ready = checked
		}
		if s.effect {
			ready = max(ready, firstEffect)
		}
		for _, in := range s.in {
			ready = max(ready, when[p.slots[in].writer])
		}
		when[s] = ready + (s.phase()-ready%phases+phases)%phases
		if s.phase() == kernelPhase {
			end = max(end, when[s])
		}
		if s.kind == checkStep {
			checked = max(checked, when[s])
		}
	}
	return when, end
}
