package agg

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/lanewise/lanewise/internal/agg/budget"
	"github.com/lanewise/lanewise/internal/agg/group"
	"github.com/lanewise/lanewise/internal/colops"
	"github.com/lanewise/lanewise/internal/flow"
	"github.com/lanewise/lanewise/runtime/batch"
)

// NewSink returns a sink that runs the plan. It gives groups in the order in which they first
// appear in the source, however many threads there are.
func (p *Plan) NewSink() flow.Sink { return &sink{plan: p} }

type sink struct {
	plan    *Plan
	env     *flow.Env
	account batch.Account
	workers []*worker // of this run
	idle    []*worker
	scan    scan
}

// mostKept is the most bytes of a worker that is kept for the next run.
const mostKept = 1 << 20

func (s *sink) Begin(env *flow.Env) error {
	operator := "GROUP BY"
	if len(s.plan.keys) == 0 {
		operator = "aggregation"
	}
	s.env, s.account = env, env.Account(operator)
	return nil
}

func (s *sink) Consumer(int) (flow.Consumer, error) {
	if len(s.idle) == 0 {
		s.idle = append(s.idle, newWorker(s.plan))
	}
	w := s.idle[len(s.idle)-1]
	s.idle = slices.Delete(s.idle, len(s.idle)-1, len(s.idle))
	if err := w.begin(s.env, s.account); err != nil {
		return nil, err
	}
	s.workers = append(s.workers, w)
	return w, nil
}

func (s *sink) End() {
	for _, w := range slices.Backward(s.workers) {
		if w != nil && w.memory.Held() <= mostKept {
			w.env, s.idle = nil, append(s.idle, w)
		}
	}
	clear(s.workers)
	s.env, s.workers = nil, s.workers[:0]
	s.scan.end()
}

func (s *sink) Finish() (batch.Scan, error) {
	if len(s.workers) == 0 {
		if _, err := s.Consumer(0); err != nil {
			return nil, err
		}
	}
	var order []int32
	if len(s.workers) > 1 {
		var err error
		if order, err = s.merge(); err != nil {
			return nil, err
		}
	}
	w := s.workers[0]
	s.scan.worker, s.scan.order, s.scan.groups = w, order, 1
	if w.table != nil {
		s.scan.groups = w.table.Len() - 1
	}
	if err := w.seal(); err != nil {
		return nil, err
	}
	s.scan.morselGroups = morselGroups(s.scan.groups, w.rows.keptValues(), s.env.Threads)
	return &s.scan, nil
}

// merge merges the workers in pairs until the first has all. It returns that one's groups in the
// order of their first appearance, or nil if there are no keys.
func (s *sink) merge() (order []int32, err error) {
	var births int
	if len(s.plan.keys) > 0 {
		if births, err = s.setAges(); err != nil {
			return nil, err
		}
	}
	for n := len(s.workers); n > 1; n -= n / 2 {
		err := s.env.Parallel(n/2, func(_, i int) error {
			other := &s.workers[n-1-i]
			err := s.workers[i].merge(*other)
			if (*other).memory.Held() > mostKept {
				(*other).memory.Close()
				*other = nil
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	w := s.workers[0]
	if w.table == nil {
		return nil, nil
	}
	if err := s.account.Reserve(4 * births); err != nil {
		return nil, err
	}
	order = make([]int32, births)
	for g := group.Spare + 1; g < len(w.ages); g++ {
		order[w.ages[g]] = int32(g)
	}
	budget.Free(&w.memory, &w.ages)
	return slices.DeleteFunc(order, func(g int32) bool { return g == group.Spare }), nil
}

// setAges numbers the groups of all workers by when they appeared, and returns how many there are.
func (s *sink) setAges() (int, error) {
	type ownedBirth struct {
		*birth
		owner *worker
	}
	var births []ownedBirth
	for _, w := range s.workers {
		if err := budget.Extend(&w.memory, &w.ages, w.table.Len()); err != nil {
			return 0, err
		}
		for i := range w.births {
			births = append(births, ownedBirth{&w.births[i], w})
		}
	}
	slices.SortFunc(births, func(a, b ownedBirth) int { return cmp.Compare(a.position, b.position) })
	age := 0
	for _, b := range births {
		for g := b.from; g < b.to; g++ {
			b.owner.ages[g] = age
			age++
		}
	}
	return age, nil
}

// scan gives the finished groups of a worker.
type scan struct {
	worker               *worker
	order                []int32 // nil for the order of their numbers
	groups, morselGroups int
	first                *groupReader // kept between runs
	lent                 atomic.Bool
}

const longestMorsel = 1 << 16

// morselGroups gives each thread a few morsels, unless that leaves too few values to read in each.
func morselGroups(groups, values, threads int) int {
	const morselsPerThread, leastValues = 4, 1 << 13
	morsels := min(morselsPerThread*(threads-1), (groups+values)/leastValues) + 1
	return min(groups/morsels+1, longestMorsel)
}

func (s *scan) Morsels() int { return (s.groups + s.morselGroups - 1) / s.morselGroups }

func (s *scan) NewReader() batch.Reader {
	if s.lent.Swap(true) {
		return newGroupReader(s)
	}
	if s.first == nil {
		s.first = newGroupReader(s)
	}
	return s.first
}

func (s *scan) Close() error { return nil }

func (s *scan) end() {
	if s.worker != nil && s.worker.memory.Held() > mostKept {
		s.first = nil
	}
	s.worker, s.order = nil, nil
	s.lent.Store(false)
}

type groupReader struct {
	scan     *scan
	next, to int
	builders []*colops.Builder
	batch    batch.Batch
	views    []view // by bank
	groups   []int32
}

func newGroupReader(s *scan) *groupReader {
	p := s.worker.plan
	r := &groupReader{scan: s, views: make([]view, 1+len(p.sets))}
	for i := range r.views {
		r.views[i].scratch = map[int]any{}
	}
	for _, t := range p.keys {
		r.builders = append(r.builders, colops.NewBuilder(t))
	}
	for _, result := range p.results {
		r.builders = append(r.builders, colops.NewBuilder(result.typ))
	}
	r.batch.Columns = make([]*batch.Column, len(r.builders))
	return r
}

func (r *groupReader) Start(morsel int) error {
	r.next = morsel * r.scan.morselGroups
	r.to = min(r.next+r.scan.morselGroups, r.scan.groups)
	return nil
}

func (r *groupReader) Next() (*batch.Batch, error) {
	w := r.scan.worker
	n := min(r.to-r.next, w.env.BatchSize)
	if n == 0 {
		return nil, nil
	}
	if r.scan.order != nil {
		r.groups = append(r.groups[:0], r.scan.order[r.next:][:n]...)
	} else {
		r.groups = sequence(r.groups, theGroup+r.next, n)
	}
	r.next, r.batch.Len = r.next+n, n
	r.views[0].bank = w.rows
	for i, s := range w.sets {
		r.views[1+i].bank = s.bank
	}
	for i, out := range r.builders {
		out.Reset()
		if call := i - len(w.plan.keys); call < 0 {
			w.table.AppendKeys(out, i, r.groups)
		} else {
			result := &w.plan.results[call]
			v := &r.views[result.bank]
			v.groups = r.groups
			if err := result.read(out, v); err != nil {
				return nil, err
			}
		}
		if err := out.Err(); err != nil {
			return nil, err
		}
		r.batch.Columns[i] = out.Column()
	}
	return &r.batch, nil
}
