package exec

import (
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/lanewise/lanewise/internal/memory"
	"github.com/lanewise/lanewise/internal/source/stats"
	"github.com/lanewise/lanewise/runtime/batch"
)

// pipeline is a source and the operators between it and the sink of its feed.
type pipeline struct {
	source    source
	operators *link
	// dependencies must finish before the source opens.
	dependencies []*feed
	// streamed, if not nil, runs only as far as the source reads it.
	streamed *feed
	// isTail is set if the source is a Join. It may not start until the pipelines before it have ended.
	isTail bool
	// repeated, if not nil, is streamed as often as the source wants.
	repeated *feed
	joins    []*Join // see findJoins
}

// link is a list of operators, from the source on. The arms of a union share its end.
type link struct {
	operator operator
	next     *link
}

// cutter cuts a plan into pipelines.
type cutter struct {
	feeds  int
	shared map[*Shared]*feed
	builds map[*Join]*feed
}

// feed returns the pipelines that give a node's rows to a sink or, if that is nil, to a stream.
func (c *cutter) feed(root Node, sink *Breaker) *feed {
	f := &feed{root: root, sink: sink}
	root.cut(c, f, nil)
	for _, p := range f.pipelines {
		if p.isAlwaysNeeded() {
			f.arms++
		}
		p.joins = p.findJoins()
		for _, n := range p.joins {
			c.builds[n].users++
			if c.builds[n].users == 1 {
				f.joins = append(f.joins, n)
			}
		}
	}
	c.feeds++
	f.number = c.feeds
	return f
}

// pipelineState is a pipeline in a run.
type pipelineState struct {
	*pipeline
	path        []operator // from the source on
	finished    []*sinkState
	holdsBuilds bool       // it has yet to release their build sides
	siftings    []sifting  // before each operator, and last before the sink
	reaching    keyFilters // those on the source's columns
	table       tableScan  // if the source is a Scan
	stream      stream     // of the streamed feed

	isArm  bool // its feed has other pipelines
	isKept bool // for the next run

	run   *Run
	left  atomic.Int64 // morsels
	rows  rows         // its Scan is nil unless it is open
	first int          // the number of its first morsel in the wave

	joining sync.Mutex // held by a thread that makes its reader
	threads []pipelineThread
}

// pipelineThread is one thread's state of a pipeline.
type pipelineThread struct {
	transforms []transform
	sifters    []sifter     // by sifting
	reader     batch.Reader // of the last of those; nil until the thread comes
}

func newPipelineState(p *pipeline, r *Run) *pipelineState {
	s := &pipelineState{pipeline: p}
	for l := p.operators; l != nil; l = l.next {
		s.path = append(s.path, l.operator)
	}
	for _, f := range p.dependencies {
		s.finished = append(s.finished, r.sinkOf(f))
	}
	s.stream.input.feed = p.streamed
	return s
}

func (p *pipelineState) open(r *Run, handed keyFilters) (err error) {
	p.run, p.holdsBuilds = r, true
	if mayMatch, err := p.completeBuilds(handed); !mayMatch || err != nil {
		p.rows = rows{Scan: storedScan{}}
		return err
	}
	for _, dependency := range p.finished {
		var onGroups keyFilters
		if !dependency.input.isShared {
			onGroups, _ = p.reaching.through(dependency.needs.GroupedBy)
		}
		if err := dependency.complete(r, onGroups); err != nil {
			return err
		}
	}
	defer r.profile.charge(p.source).end()
	if p.rows, err = p.source.open(p); err != nil {
		return err
	}
	p.left.Store(int64(p.rows.Morsels()))
	if p.rows.isTable && r.Progress != nil {
		r.Progress.Total.Add(int64(p.rows.Morsels()))
	}
	return p.prepareSiftings()
}

// reader returns what gives a thread the pipeline's batches, and the transforms that those pass through.
func (p *pipelineState) reader(thread int) (batch.Reader, []transform, error) {
	p.joining.Lock()
	defer p.joining.Unlock()
	for len(p.threads) <= thread {
		p.threads = append(p.threads, pipelineThread{})
	}
	t := &p.threads[thread]
	if t.reader != nil {
		return t.reader, t.transforms, nil
	}
	reader := p.run.profile.measure(p.source, p.rows.NewReader())
	for i, o := range p.path {
		if i == len(t.transforms) {
			t.transforms = append(t.transforms, o.newTransform())
		}
		if err := t.transforms[i].open(p.run, p.sifted(t, i, reader)); err != nil {
			return nil, nil, err
		}
		reader = p.run.profile.measure(o, t.transforms[i])
	}
	t.reader = p.sifted(t, len(p.path), reader)
	return t.reader, t.transforms, nil
}

// sifted returns what applies one of the siftings to a thread's batches.
func (p *pipelineState) sifted(t *pipelineThread, i int, input batch.Reader) batch.Reader {
	if len(p.siftings[i].filters) == 0 {
		return input
	}
	t.sifters = memory.Reuse(t.sifters, len(p.siftings))
	t.sifters[i].open(p.run, p.siftings[i], input)
	return &t.sifters[i]
}

// noteDone counts a morsel that has been read or skipped. After its last, an arm of a union lets go of its buffers.
func (p *pipelineState) noteDone() error {
	if p.rows.isTable && p.run.Progress != nil {
		p.run.Progress.Done.Add(1)
	}
	if p.isArm && p.left.Add(-1) == 0 {
		return p.close()
	}
	return nil
}

// close ends the pipeline's run, however far open got, unless that is done.
func (p *pipelineState) close() (err error) {
	err = p.stream.close()
	if p.rows.Scan != nil {
		err = errors.Join(err, p.rows.Close())
	}
	p.rows = rows{}
	for i := range p.threads {
		p.threads[i].reader = nil
		for _, t := range p.threads[i].transforms {
			t.close()
		}
		for s := range p.threads[i].sifters {
			p.threads[i].sifters[s].close()
		}
	}
	clear(p.siftings)
	p.reaching = nil
	if !p.isKept {
		p.threads = nil // their last batches refer to the source's buffers
	}
	for _, dependency := range p.finished {
		if !dependency.input.isShared {
			err = errors.Join(err, dependency.end())
		}
	}
	if p.holdsBuilds {
		p.holdsBuilds = false
		err = errors.Join(err, p.releaseBuilds(p.run))
	}
	return err
}

// origin returns the source's column that reaches the sink as one of its own, or computed.
// All of the operators on the way must suit.
func (p *pipelineState) origin(column int, suits func(keeps) bool) int {
	return originIn(p.path, column, suits)
}

// originIn is origin for the output of a pipeline's first operators.
func originIn(path []operator, column int, suits func(keeps) bool) int {
	for _, o := range slices.Backward(path) {
		k := o.keeps()
		if column == computed || column >= len(k.columns) || !suits(k) {
			return computed
		}
		column = k.columns[column]
	}
	return column
}

// isStable implements run.Input's Stable.
func (p *pipelineState) isStable(column int) bool {
	if p.rows.stability == nil || len(p.siftings[len(p.path)].filters) > 0 {
		return false
	}
	origin := p.origin(column, func(k keeps) bool { return k.rows })
	return origin != computed && p.rows.stability.IsStable(origin)
}

// morsel is one of an open pipeline. It implements run.Morsel.
type morsel struct {
	pipeline *pipelineState
	number   int // in the source
}

func (m morsel) Bounds(column int) stats.Bounds {
	statistics := m.pipeline.rows.statistics
	origin := m.pipeline.origin(column, func(k keeps) bool { return !k.mayFail })
	if statistics == nil || origin == computed {
		return stats.Bounds{}
	}
	return statistics.Bounds(m.number, origin)
}

func (m morsel) Magnitude(column int) float64 { return m.magnitudeAfter(m.pipeline.path, column) }

// magnitudeAfter is Magnitude for the output of the pipeline's first operators.
func (m morsel) magnitudeAfter(path []operator, column int) float64 {
	origin := originIn(path, column, func(keeps) bool { return true })
	if origin == computed {
		return math.Inf(1)
	}
	return stats.MagnitudeIn(m.pipeline.rows.Scan, m.number, origin)
}

// foreseer is a transform that gains from the magnitudes of each morsel's columns.
type foreseer interface {
	foresee(magnitude func(column int) float64)
}

// announce gives a thread's transforms the morsel's magnitudes.
func (m morsel) announce(transforms []transform) {
	for i, t := range transforms {
		if t, ok := t.(foreseer); ok {
			t.foresee(func(column int) float64 { return m.magnitudeAfter(m.pipeline.path[:i], column) })
		}
	}
}

func (m morsel) Exact() (*stats.Exact, error) {
	if m.pipeline.rows.statistics == nil || len(m.pipeline.path) > 0 {
		return nil, nil
	}
	return m.pipeline.rows.statistics.Exact(m.number)
}
