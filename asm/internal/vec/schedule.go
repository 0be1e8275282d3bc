package vec

import "slices"

// scheduler orders the instructions of a loop's body.
type scheduler struct {
	order []*Node
	done  map[*Node]bool
}

// inLoop reports whether n is an instruction that runs in each turn.
func (n *Node) inLoop() bool { return n.home == nil && !n.invariant }

// interleave adds the instructions of some vectors, one of each in turn, and then the last nodes.
func (s *scheduler) interleave(turns []turn, last []*Node) {
	var orders [][]*Node
	for _, t := range turns {
		orders = append(orders, t.schedule())
	}
	for i := 0; slices.ContainsFunc(orders, func(o []*Node) bool { return i < len(o) }); i++ {
		for _, order := range orders {
			if i < len(order) {
				s.add(order[i], (*Node).inLoop)
			}
		}
	}
	for _, n := range last {
		s.add(n, (*Node).inLoop)
	}
}

// hold has the allocator load some values now, ahead of their uses.
func (s *scheduler) hold(loads []*Node) {
	for _, n := range loads {
		s.order = append(s.order, &Node{Class: Effect, Args: []*Node{n}, Emit: func(Placement) {}})
	}
}

// add appends n after whatever it needs, if wanted.
func (s *scheduler) add(n *Node, wanted func(*Node) bool) {
	if !s.done[n] && wanted(n) {
		s.done[n] = true
		for _, arg := range n.Args {
			s.add(arg, wanted)
		}
		s.order = append(s.order, n)
	}
}

// schedule tries the order of the source and the order of need, and keeps the one that takes
// fewer registers.
func (t turn) schedule() []*Node {
	roots := slices.DeleteFunc(slices.Concat(t.results, t.masks), func(n *Node) bool { return n == nil })
	all := scheduler{done: map[*Node]bool{}}
	for _, n := range slices.Concat(roots, t.updates, t.stores) {
		all.add(n, (*Node).inLoop)
	}
	bySource := slices.DeleteFunc(slices.Clone(all.order), func(n *Node) bool { return n.rank == 0 || n.Class == Effect })
	slices.SortStableFunc(bySource, func(a, b *Node) int { return a.rank - b.rank })

	var best []*Node
	least := 0
	for _, first := range [][]*Node{nil, bySource} {
		g := newGreedy(all.order, t)
		for _, n := range slices.Concat(first, roots) {
			g.demand(n)
		}
		for _, n := range t.updates {
			g.demand(n.Args[0])
		}
		for _, n := range slices.Concat(t.stores, t.updates) {
			g.demand(n)
		}
		if p := pressure(g.order); best == nil || p[Vector]+p[Mask] < least {
			best, least = g.order, p[Vector]+p[Mask]
		}
	}
	return best
}

// greedy schedules nodes when they are needed, or sooner if that frees a register.
type greedy struct {
	scheduler
	users   map[*Node][]*Node
	waiting map[*Node]int // how many of its users have yet to run
	updates []*Node
}

func newGreedy(nodes []*Node, t turn) *greedy {
	g := &greedy{scheduler{done: map[*Node]bool{}}, map[*Node][]*Node{}, map[*Node]int{}, t.updates}
	for _, n := range nodes {
		for _, arg := range n.Args {
			g.users[arg] = append(g.users[arg], n)
			g.waiting[arg]++
		}
	}
	for _, mask := range t.masks {
		g.waiting[mask]++
	}
	return g
}

func (g *greedy) demand(n *Node) {
	if g.done[n] || !n.inLoop() {
		return
	}
	deepestFirst := slices.Clone(n.Args)
	slices.SortStableFunc(deepestFirst, func(a, b *Node) int { return b.depth - a.depth })
	for _, arg := range deepestFirst {
		g.demand(arg)
	}
	if !g.done[n] {
		g.run(n)
	}
}

func (g *greedy) run(n *Node) {
	g.done[n], g.order = true, append(g.order, n)
	for _, arg := range n.Args {
		g.waiting[arg]--
	}
	for _, touched := range append(slices.Clone(n.Args), n) {
		if touched.inLoop() && g.waiting[touched] <= 2 || touched == n {
			for _, user := range g.users[touched] {
				if g.frees(user) {
					g.run(user)
				}
			}
		}
	}
	for _, update := range g.updates {
		// An accumulator takes its new value once nothing needs the old one.
		if versions := update.updates.versions; !g.done[update] && g.ready(update) &&
			!slices.ContainsFunc(versions, func(old *Node) bool { return g.waiting[old] > 0 }) {
			g.run(update)
		}
	}
}

func (g *greedy) ready(n *Node) bool {
	return !slices.ContainsFunc(n.Args, func(arg *Node) bool { return arg.inLoop() && !g.done[arg] })
}

// frees reports whether n can run now, and is the last user of a register.
func (g *greedy) frees(n *Node) bool {
	return !g.done[n] && n.Class != Effect && g.ready(n) &&
		slices.ContainsFunc(n.Args, func(arg *Node) bool { return arg.inLoop() && g.waiting[arg] == 1 })
}

// pressure returns the most registers of each class that a loop's body needs at once, if its
// invariants and accumulators stay in memory.
func pressure(order []*Node) (most [Effect]int) {
	remaining := map[*Node]int{}
	for _, n := range order {
		for _, arg := range n.Args {
			remaining[arg]++
		}
	}
	var live [Effect + 1]int
	held := map[*Node]bool{}
	for _, n := range order {
		need := live
		for i, arg := range n.Args {
			remaining[arg]--
			switch {
			case held[arg], n.region != nil:
			case arg.home != nil && arg.home.Kind == InOperand && remaining[arg] > 0:
				held[arg] = true
				live[arg.Class]++
				need[arg.Class]++
			case n.Memory == 0 || i < len(n.Args)-1 && !n.Commutes:
				need[arg.Class]++
			}
		}
		for _, arg := range n.Args {
			if held[arg] && remaining[arg] == 0 {
				held[arg] = false
				live[arg.Class]--
			}
		}
		held[n] = true
		live[n.Class]++
		if need[Vector] += n.Temps; n.Early {
			need[n.Class]++
		}
		for c := range most {
			if n.region != nil { // all else is spilled meanwhile
				need[c] = n.region.need[c]
			}
			most[c] = max(most[c], need[c], live[c])
		}
	}
	return most
}
