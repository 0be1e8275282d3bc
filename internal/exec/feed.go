package exec

import (
	"errors"
	"fmt"
	"sort"

	"github.com/lanewise/lanewise/internal/exec/program"
	"github.com/lanewise/lanewise/internal/exec/run"
	"github.com/lanewise/lanewise/internal/memory"
	"github.com/lanewise/lanewise/runtime/batch"
)

// feed is the pipelines that share a sink. Its rows are those of each in turn.
type feed struct {
	number    int // for people: feeds are numbered as they finish
	root      Node
	pipelines []*pipeline
	arms      int      // counts those that are always needed
	sink      *Breaker // nil if the rows go to a stream
	isShared  bool     // several pipelines depend on it
	joins     []*Join  // in its pipelines
	users     int      // the pipelines that need it, if it is the build side of a join
}

func (f *feed) add(p *pipeline) { f.pipelines = append(f.pipelines, p) }

// Union gives the rows of each of its parts in turn.
type Union struct {
	noProgram
	Parts []Node
}

// Inputs implements Node.
func (n *Union) Inputs() []Node { return n.Parts }

// Describe implements Node.
func (*Union) Describe(program.Style) string { return "Union all" }

func (n *Union) cut(c *cutter, to *feed, after *link) {
	for _, part := range n.Parts {
		part.cut(c, to, after)
	}
}

// wavePipelines is how many pipelines of a feed are open at once, so that a long UNION ALL holds the
// buffers of only a few arms. It decides which arms a LIMIT never opens, so threads must not change it.
const wavePipelines = 16

// feedState is a feed in a run. It opens the pipelines a wave at a time, and numbers their morsels together.
type feedState struct {
	*feed
	run     *Run
	handed  keyFilters       // those on the rows that its sink takes
	wave    []*pipelineState // those that are open
	opened  int              // pipelines, in this wave and before
	earlier int              // morsels before this wave
	morsels int              // in this wave
	// kept is the pipelines' state for the next run, if they are one wave.
	kept []*pipelineState
}

func (f *feedState) begin(r *Run) {
	f.run = r
	f.opened, f.earlier = 0, 0
}

// nextWave closes the open pipelines and opens the next ones. It reports whether there were any.
func (f *feedState) nextWave() (bool, error) {
	f.earlier += f.morsels
	if err := f.close(); err != nil {
		return false, err
	}
	for f.opened < len(f.pipelines) {
		next := f.pipelines[f.opened]
		if !next.isNeeded(f.run) {
			f.opened++
			if err := next.releaseBuilds(f.run); err != nil {
				return false, err
			}
			continue
		}
		if len(f.wave) == wavePipelines || next.isTail && len(f.wave) > 0 {
			break
		}
		if err := f.run.Context.Err(); err != nil {
			return false, err
		}
		p := f.stateOf(f.opened)
		f.wave = append(f.wave, p)
		f.opened++
		if err := p.open(f.run, f.handed); err != nil {
			return false, err
		}
		p.first = f.morsels
		f.morsels += p.rows.Morsels()
		if f.earlier+f.morsels > run.MaxMorsels {
			return false, fmt.Errorf("UNION ALL has more than %d morsels", run.MaxMorsels)
		}
	}
	return len(f.wave) > 0, nil
}

func (f *feedState) stateOf(i int) *pipelineState {
	if f.kept != nil && f.kept[i] != nil {
		return f.kept[i]
	}
	p := newPipelineState(f.pipelines[i], f.run)
	p.isArm = f.arms > 1
	p.isKept = f.arms <= wavePipelines
	if p.isKept {
		f.kept = memory.Reuse(f.kept, len(f.pipelines))
		f.kept[i] = p
	}
	return p
}

// close ends the wave.
func (f *feedState) close() (err error) {
	for _, p := range f.wave {
		err = errors.Join(err, p.close())
	}
	clear(f.wave)
	f.wave, f.morsels = f.wave[:0], 0
	return err
}

// end is close for the last wave that is wanted. It also ends the build sides that later ones would have needed.
func (f *feedState) end() error {
	err := f.close()
	if f.run != nil {
		for _, n := range f.joins {
			err = errors.Join(err, f.run.builds[n].end())
		}
	}
	f.run, f.handed = nil, nil
	return err
}

// morsel finds one of the wave's.
func (f *feedState) morsel(number int) morsel {
	p := f.wave[sort.Search(len(f.wave), func(i int) bool { return f.wave[i].first > number })-1]
	return morsel{p, number - p.first}
}

// cursor is one thread's place in a wave.
type cursor struct {
	pipeline *pipelineState
	reader   batch.Reader
}

func (c *cursor) start(m morsel, thread int) error {
	reader, transforms, err := m.pipeline.reader(thread)
	if err != nil {
		return err
	}
	c.pipeline, c.reader = m.pipeline, reader
	m.announce(transforms)
	return reader.Start(m.number)
}

// next returns the morsel's next batch, which may be empty, or nil after the last.
func (c *cursor) next() (*batch.Batch, error) {
	b, err := c.reader.Next()
	if b == nil && err == nil {
		err = c.pipeline.noteDone()
	}
	return b, err
}

// eachBatch gives take the rows of a morsel, until it fails or stopped says why to give up.
func eachBatch(m morsel, thread int, stopped func() error, take func(*batch.Batch) error) error {
	var c cursor
	if err := c.start(m, thread); err != nil {
		return err
	}
	for {
		if err := stopped(); err != nil {
			return err
		}
		b, err := c.next()
		if b == nil || err != nil {
			return err
		}
		if b.Len == 0 {
			continue
		}
		if err := take(b); err != nil {
			return err
		}
	}
}

// errStopped ends the work of a thread whose rows are no longer wanted.
var errStopped = errors.New("the query was stopped")

// interrupted returns why a thread should give up, or nil.
func (r *Run) interrupted(stopped bool) error {
	if stopped {
		return errStopped
	}
	return r.Context.Err()
}
