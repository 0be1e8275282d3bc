package layout

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// Transition converts chunks from one layout to another, keeping their rows and schema.
type Transition struct {
	from, to Layout
	cost     int
	link     link
}

// NewTransition returns a transition from rows to batches, batches to rows, or batches to batches.
// Costs only compare with each other. Ours are 1 to share memory, 10 to copy columns,
// and 100 to transpose.
func NewTransition[In, Out any](from Type[In], to Type[Out], cost int, start func(Setup) (Step[In, Out], error)) Transition {
	return Transition{from, to, cost, linkOf(start)}
}

// From returns the layout that the transition needs.
func (t Transition) From() Layout { return t.from }

// To returns the layout that the transition gives.
func (t Transition) To() Layout { return t.to }

// Cost returns what the planner counts for the transition.
func (t Transition) Cost() int { return t.cost }

// String returns the names of both layouts, as "from -> to".
func (t Transition) String() string { return fmt.Sprintf("%v -> %v", t.from, t.to) }

// Definition is a layout with transitions to and from it.
type Definition struct {
	Layout      Layout
	Transitions []Transition
}

// Registry is a set of layouts and transitions. It never changes. The zero value knows only Heap.
type Registry struct {
	layouts     []Layout // but for Heap
	transitions []Transition
}

// NewRegistry returns a registry of Heap and the given layouts.
func NewRegistry(definitions ...Definition) (Registry, error) { return Registry{}.With(definitions...) }

// With returns a registry that also has the given layouts, which may refer to each other.
// It refuses a name or a transition that it has already, and a transition from a layout to itself.
func (r Registry) With(definitions ...Definition) (Registry, error) {
	r = Registry{slices.Clone(r.layouts), slices.Clone(r.transitions)}
	for _, d := range definitions {
		if err := r.admitLayout(d.Layout); err != nil {
			return Registry{}, err
		}
		r.layouts = append(r.layouts, d.Layout)
	}
	for _, d := range definitions {
		for _, t := range d.Transitions {
			if err := r.admitTransition(t, d.Layout); err != nil {
				return Registry{}, fmt.Errorf("the transition %v %w", t, err)
			}
			r.transitions = append(r.transitions, t)
		}
	}
	return r, nil
}

func (r Registry) knows(layout Layout) bool {
	return layout == Heap || slices.Contains(r.layouts, layout)
}

func (r Registry) admitLayout(layout Layout) error {
	if layout == nil || layout.String() == "" {
		return errors.New("a layout has no name")
	}
	sameName := func(other Layout) bool { return other.String() == layout.String() }
	if sameName(Heap) || sameName(Any) || slices.ContainsFunc(r.layouts, sameName) {
		return fmt.Errorf("a layout called %v is already registered", layout)
	}
	return nil
}

func (r Registry) admitTransition(t Transition, owner Layout) error {
	switch {
	case t.link == nil:
		return errors.New("has no function")
	case t.from == t.to:
		return errors.New("leads from a layout to itself")
	case t.from != owner && t.to != owner:
		return fmt.Errorf("is registered with %v, which is neither of its ends", owner)
	case !r.knows(t.from) || !r.knows(t.to):
		return errors.New("has an end that is not registered")
	case t.from.HoldsRows() && t.to.HoldsRows():
		return errors.New("joins two row types; one end must be a batch type")
	case t.cost < 0 || t.cost > math.MaxInt32:
		return fmt.Errorf("costs %d; a cost is from 0 to %d", t.cost, math.MaxInt32)
	case slices.ContainsFunc(r.transitions, func(u Transition) bool { return u.from == t.from && u.to == t.to }):
		return errors.New("is already registered")
	}
	return nil
}

// route is a chain of transitions that ends at a layout.
type route struct {
	end   Layout
	cost  int64
	chain []Transition
}

func compareRoutes(a, b route) int {
	return cmp.Or(cmp.Compare(a.cost, b.cost), cmp.Compare(len(a.chain), len(b.chain)),
		slices.CompareFunc(a.chain, b.chain, func(s, t Transition) int { return strings.Compare(s.to.String(), t.to.String()) }))
}

// Chain returns the cheapest transitions from one layout to another: none if they are the same.
// Among equally cheap chains it takes the shortest, and then the first by the names of its layouts,
// so the order of registration does not matter.
func (r Registry) Chain(from, to Layout) ([]Transition, error) {
	// This is Dijkstra's algorithm.
	frontier, settled := map[Layout]route{from: {end: from}}, map[Layout]bool{}
	var reachable []string
	for len(frontier) > 0 {
		best := slices.MinFunc(slices.Collect(maps.Values(frontier)), compareRoutes)
		if best.end == to {
			return best.chain, nil
		}
		delete(frontier, best.end)
		if settled[best.end] = true; best.end != from {
			reachable = append(reachable, best.end.String())
		}
		for _, t := range r.transitions {
			if t.from != best.end || settled[t.to] {
				continue
			}
			longer := route{t.to, best.cost + int64(t.cost), append(slices.Clip(best.chain), t)}
			if known, ok := frontier[t.to]; !ok || compareRoutes(longer, known) < 0 {
				frontier[t.to] = longer
			}
		}
	}
	slices.Sort(reachable)
	return nil, fmt.Errorf("no chain of transitions leads from %s to %s; %v reaches %s",
		r.describe(from), r.describe(to), from, cmp.Or(strings.Join(reachable, ", "), "nothing"))
}

func (r Registry) describe(layout Layout) string {
	if r.knows(layout) {
		return layout.String()
	}
	return fmt.Sprintf("%v (which is not registered)", layout)
}
