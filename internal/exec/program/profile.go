package program

import (
	"fmt"
	"time"
)

// Profile holds what the steps of some programs did. It serves one thread, and runners that are
// made for it. Its zero value is ready.
type Profile struct{ tallies map[part]*tally }

// part is a step, or a fused run of them.
type part struct {
	step *step
	run  *run
}

type tally struct {
	rows, fellBack, unchecked int
	time                      time.Duration
}

// measure returns an action that is tallied, unless p is nil.
func (p *Profile) measure(of part, do action) action {
	if p == nil {
		return do
	}
	if p.tallies == nil {
		p.tallies = map[part]*tally{}
	}
	if p.tallies[of] == nil {
		p.tallies[of] = new(tally)
	}
	t := p.tallies[of]
	return func(r *Runner, n int, in, out []*register) error {
		start, fellBack, unchecked := time.Now(), r.fellBack, r.unchecked
		err := do(r, n, in, out)
		t.rows += n
		t.fellBack += min(r.fellBack-fellBack, n)
		t.unchecked += min(r.unchecked-unchecked, n)
		t.time += time.Since(start)
		return err
	}
}

// describe returns nothing for a part that did not run.
func (p *Profile) describe(of part) string {
	if p == nil || p.tallies[of] == nil || p.tallies[of].rows == 0 {
		return ""
	}
	t := p.tallies[of]
	if of.step != nil && of.step.kind != kernelStep {
		return fmt.Sprintf("  [%s]", Figures(t.rows, t.time))
	}
	text := fmt.Sprintf("%s, %.3g%% fell back", Figures(t.rows, t.time), 100*float64(t.fellBack)/float64(t.rows))
	if t.unchecked > 0 {
		text += fmt.Sprintf(", %.3g%% known not to overflow", 100*float64(t.unchecked)/float64(t.rows))
	}
	return "  [" + text + "]"
}

// Figures spells what a step or an operator did.
func Figures(rows int, spent time.Duration) string {
	return fmt.Sprintf("rows: %d, %.3f ms", rows, spent.Seconds()*1000)
}
