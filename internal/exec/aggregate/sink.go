package aggregate

import (
	"cmp"
	"slices"
	"sync"

	"github.com/lanewise/lanewise/internal/exec/hashtable"
	"github.com/lanewise/lanewise/internal/exec/run"
	"github.com/lanewise/lanewise/internal/memory"
	"github.com/lanewise/lanewise/runtime/batch"
)

// NewSink returns a sink that runs the plan. It gives groups in the order in which they first
// appear in the source, however many threads there are.
func (p *Plan) NewSink() run.Sink {
	s := new(sink)
	s.init(p, defaultPolicy)
	s.maySpill = len(p.keys) > 0 || p.isHolistic()
	return s
}

// Needs asks for rows in order.
func (p *Plan) Needs() run.Needs { return run.Needs{GroupedBy: p.origins} }

type sink struct {
	plan      *Plan
	policyFor func(*run.Env) radixPolicy
	maySpill  bool
	workers   []*worker // those of this run come first, and the others are kept for the next

	env         *run.Env
	account     *memory.Account
	reservation memory.Reservation
	policy      radixPolicy
	threads     int
	inputEnded  bool

	parts      []*part
	stretches  []stretch // in the order of the source
	duplicates hashtable.Duplicates
	scan       scan

	spilling sync.Mutex
	spilled  *spilled // nil until a worker spills
}

func (s *sink) init(p *Plan, policyFor func(*run.Env) radixPolicy) {
	s.plan, s.policyFor = p, policyFor
	s.scan.sink = s
}

func (s *sink) Begin(env *run.Env, _ *run.Input) error {
	s.begin(env, env.Account(s.plan.operatorName()))
	return nil
}

func (p *Plan) operatorName() string {
	if len(p.keys) == 0 {
		return "aggregation"
	}
	return "GROUP BY"
}

func (s *sink) begin(env *run.Env, account *memory.Account) {
	s.env, s.account = env, account
	s.reservation = memory.Reservation{Account: account}
	s.policy = s.policyFor(env)
}

func (s *sink) Consumer(int) (run.Consumer, error) { return s.addWorker() }

func (s *sink) addWorker() (*worker, error) {
	if s.threads == len(s.workers) {
		s.workers = append(s.workers, newWorker(s.plan))
	}
	w := s.workers[s.threads]
	if err := w.begin(s); err != nil {
		s.workers = slices.Delete(s.workers, s.threads, s.threads+1)
		return nil, err
	}
	s.threads++
	return w, nil
}

func (s *sink) End() {
	if s.spilled != nil {
		s.spilled.end()
		s.spilled = nil
	}
	s.scan.end()
	s.duplicates.Release(&s.reservation)
	for _, w := range s.workers[:s.threads] {
		w.reset()
	}
	clear(s.stretches)
	s.parts, s.stretches = s.parts[:0], s.stretches[:0]
	s.threads, s.inputEnded = 0, false
	s.env = nil
	s.account.Close()
}

func (s *sink) Finish() (batch.Scan, error) {
	if s.spilled != nil {
		return s.spilled.finish()
	}
	if err := s.finish(); err != nil {
		return nil, err
	}
	s.scan.cutMorsels()
	return &s.scan, nil
}

// finish follows the last row. It leaves each key's states in the oldest group that has the key.
func (s *sink) finish() error {
	if s.threads == 0 {
		if _, err := s.addWorker(); err != nil {
			return err
		}
	}
	if err := s.groupBacklogs(); err != nil {
		return err
	}
	s.listParts()
	if err := s.findDuplicates(); err != nil {
		return err
	}
	for i := range s.plan.sets {
		if err := s.addDistinctValues(i); err != nil {
			return err
		}
	}
	if err := s.eachStates((*states).closeInput); err != nil {
		return err
	}
	if err := s.mergeDuplicates(); err != nil {
		return err
	}
	return s.eachStates(func(st *states) error { return st.seal(s.env) })
}

// groupBacklogs groups the blocks that still wait. While no worker has radix partitions of its own, they
// all share one set, in which each key is inserted once and needs no merging.
func (s *sink) groupBacklogs() error {
	workers := s.workers[:s.threads]
	var blocks []*block
	shared := true
	for _, w := range workers {
		if err := w.radix.closeBlock(); err != nil {
			return err
		}
		blocks = append(blocks, w.radix.backlog...)
		shared = shared && !w.radix.hasGroups
	}
	s.inputEnded = true
	if shared {
		slices.SortFunc(blocks, func(a, b *block) int { return cmp.Compare(a.position, b.position) })
		if err := workers[0].radix.group(s.env, blocks); err != nil {
			return err
		}
	}
	for _, w := range workers {
		if !shared {
			if err := w.radix.group(s.env, w.radix.backlog); err != nil {
				return err
			}
		}
		w.radix.dropBacklog()
	}
	return nil
}

// listParts sets the parts and the stretches.
func (s *sink) listParts() {
	for _, w := range s.workers[:s.threads] {
		s.parts = append(s.parts, w.local)
		s.stretches = append(append(s.stretches, w.stretches...), w.radix.stretches...)
	}
	for _, w := range s.workers[:s.threads] {
		if w.radix.hasGroups {
			s.parts = append(s.parts, w.radix.parts...)
		}
	}
	for i, p := range s.parts {
		p.index = i
	}
	if s.plan.anyOrder && len(s.parts) > s.threads {
		s.listWholeParts()
		return
	}
	slices.SortFunc(s.stretches, func(a, b stretch) int { return cmp.Compare(a.position, b.position) })
}

// listWholeParts makes each part one stretch, so that its groups are read as they lie in memory.
func (s *sink) listWholeParts() {
	clear(s.stretches)
	s.stretches = s.stretches[:0]
	for _, p := range s.parts {
		s.stretches = append(s.stretches, stretch{spans: []span{{p, theGroup, int32(p.end())}}})
	}
}

func (s *sink) findDuplicates() error {
	if len(s.plan.keys) == 0 {
		return nil
	}
	if len(s.parts) == 1 {
		s.parts[0].table.Seal()
		return nil
	}
	tables := make([]*hashtable.Table, len(s.parts))
	for i, p := range s.parts {
		tables[i] = p.table
	}
	var spans []hashtable.Span
	for _, stretch := range s.stretches {
		for _, span := range stretch.spans {
			spans = appendCut(spans, span.inTable(), longestMorsel)
		}
	}
	if len(s.parts) > s.threads {
		s.duplicates.Disjoint = radixPartitions // the last worker's
	}
	return s.duplicates.Find(s.env, &s.reservation, tables, spans)
}

// appendCut appends the groups of a span, as spans of at most some length.
func appendCut(spans []hashtable.Span, whole hashtable.Span, length int32) []hashtable.Span {
	for from := whole.From; from < whole.To; from += length {
		spans = append(spans, hashtable.Span{Table: whole.Table, From: from, To: min(from+length, whole.To)})
	}
	return spans
}

var theGroupToItself = []hashtable.Move{{From: theGroup, To: theGroup}}

func (s *sink) mergeDuplicates() error {
	if len(s.plan.keys) == 0 {
		for _, p := range s.parts[1:] {
			if err := s.parts[0].take(p, theGroupToItself); err != nil {
				return err
			}
		}
		return nil
	}
	return s.env.Parallel(len(s.duplicates.Moves), func(_, i int) error {
		moves := s.duplicates.Moves[i]
		return s.parts[moves.To].take(s.parts[moves.From], moves.Groups)
	})
}

// eachStates visits the states of all parts and their sets, a part to a thread.
func (s *sink) eachStates(visit func(*states) error) error {
	return s.env.Parallel(len(s.parts), func(_, i int) error {
		for _, set := range s.parts[i].sets {
			if err := visit(set.states); err != nil {
				return err
			}
		}
		return visit(s.parts[i].states)
	})
}
