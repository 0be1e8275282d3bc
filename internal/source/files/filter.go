package files

import (
	"cmp"
	"context"
	"errors"
	"math/bits"
	"slices"

	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/internal/memory"
	"github.com/lanewise/lanewise/internal/source/stats"
	"github.com/lanewise/lanewise/kernels"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/typesys"
)

// Filter is a WHERE clause that a scan evaluates a stage at a time. Each column is decoded when it
// is first needed, and only for the rows that are left by then: this is late materialization.
type Filter struct {
	Stages []Stage
	Wanted []bool // the columns to give; the others are read only as far as a stage needs them
}

// Stage is a part of a Filter.
type Stage struct {
	Columns []int // that it reads
	// Rejects, if not nil, is an AnyOf that just the rows that do not pass meet. Where statistics rule it out, the stage is not run.
	Rejects *batch.Condition
	// MayFail is set if a value can make its test fail, and NullFails if a NULL breaks the declaration of a column.
	MayFail, NullFails bool
	// MayMove lets the stage change places with others that have it, which come last. Its test must not fail.
	MayMove bool
	// TakesEntries lets the test of one column be given values that no selected row has, such as a dictionary's entries.
	TakesEntries bool
	// New returns one thread's test, which counts its buffers in held. If magnitude is not nil,
	// it is stats.Measured's for the morsel that is being tested.
	New func(held *memory.Reservation, magnitude func(column int) float64) (Test, error)
}

// Test clears the bits of the rows that do not pass. If a row fails, it clears the bits from that row on too.
type Test func(b *batch.Batch, selected kernels.Bitmap) error

// CanSelect reports whether Select takes a source, or its Snapshot.
func CanSelect(source batch.Source) bool {
	if l := liveOf(source); l != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		return l.latest != nil && l.latest.isColumnar()
	}
	t, ok := source.(*Table)
	return ok && t.isColumnar()
}

// Select starts a scan that evaluates a filter. Its batches end in a selection: a BOOLEAN column that marks the rows that pass.
func Select(ctx context.Context, source batch.Source, request batch.Request, filter Filter) (batch.Scan, error) {
	t, ok := source.(*Table)
	if !ok || !t.isColumnar() {
		return nil, errors.New("internal error: the source cannot evaluate a filter")
	}
	s := t.newGroupScan(ctx, request, filter)
	s.selects = true
	return t.start(ctx, request, s)
}

// SelectAll returns a bitmap of n set bits, in the memory of another if that has room.
func SelectAll(spare kernels.Bitmap, n int) kernels.Bitmap {
	all := kernels.Bitmap(column.Resize(spare, (n+7)/8))
	all.Fill(0, n, true)
	return all
}

// isCoded reports whether a column is one that only Coded's ReadCoded gives.
func isCoded(c *batch.Column) bool { return c.Encoding == batch.Dictionary && c.Type.Width() > 0 }

// HintedFilter returns the Filter for a request's hints.
func HintedFilter(request batch.Request) Filter {
	hint := request.Hints.Filter
	if hint == nil {
		return Filter{}
	}
	newTest := func(*memory.Reservation, func(int) float64) (Test, error) {
		keep, err := hint.New()
		return func(b *batch.Batch, selected kernels.Bitmap) error {
			copy(selected, keep(b)) // nil keeps all
			return nil
		}, err
	}
	return Filter{Stages: []Stage{{Columns: hint.Columns, New: newTest}}, Wanted: slices.Repeat([]bool{true}, len(request.Columns))}
}

const (
	// In the time that it takes to skip to a span, about so many rows can be decoded, or left as codes.
	rowsPerSpan      = 64
	codedRowsPerSpan = 512
	// One row in so many must be left, at most, for dropping the others to pay: before the next
	// stage, and before codes are looked up.
	sparseForStage  = 16
	sparseForLookUp = 2
)

// selector is a reader's state of a Filter.
type selector struct {
	Filter
	rejects  []*stats.Condition // by stage, or nil
	tests    []Test             // likewise
	verdicts []*verdicts        // likewise
	held     memory.Reservation
	bytes    int     // of the columns' buffers, in held
	active   []int   // the stages that the group's statistics do not answer
	tallies  []tally // by stage
	columns  []selectorColumn
	failure  error // of the row after those that were given

	selected kernels.Bitmap // of the batch's rows
	count    int            // of its set bits
	sifted   kernels.Bitmap
	// Once rows are dropped that are too scattered to skip, picked has the others' places in the reader's spans.
	picked, rows []int32
	spans        []Span

	selection batch.Column
	result    batch.Batch
}

// tally counts the rows that a stage has tested, and those that passed.
type tally struct{ tested, passed int }

func (t tally) share() float64 { return float64(t.passed+1) / float64(t.tested+1) }

type selectorColumn struct {
	// lastUse is the place in active of the last stage that reads it, or len(active) if it is wanted, or unused.
	lastUse int
	read    bool
	buffers [2]column.Buffer // each result is made from the one before, so they take turns
	turn    int
}

const unused = -1

func (c *selectorColumn) nextBuffer() *column.Buffer {
	c.turn ^= 1
	return &c.buffers[c.turn]
}

// selectorOf returns one that can tell which columns a group needs, but has no tests.
func selectorOf(scan *groupScan) *selector {
	return &selector{
		Filter: scan.filter, rejects: scan.rejects,
		tallies: make([]tally, len(scan.filter.Stages)), columns: make([]selectorColumn, len(scan.request.Columns)),
	}
}

func newSelector(scan *groupScan) (*selector, error) {
	s := selectorOf(scan)
	s.held.Account = scan.request.Memory
	s.selection.Type = typesys.Of(typesys.Boolean)
	for _, stage := range s.Stages {
		test, err := stage.New(&s.held, nil)
		if err != nil {
			return nil, err
		}
		s.tests = append(s.tests, test)
		s.verdicts = append(s.verdicts, newVerdicts(&stage, test, len(s.columns)))
	}
	return s, nil
}

// start finds the stages that a group needs, and their columns.
func (s *selector) start(m morsel) {
	s.active, s.failure = s.active[:0], nil
	for i, rejects := range s.rejects {
		if rejects == nil || rejects.MayHold(m.bounds) {
			s.active = append(s.active, i)
		}
	}
	// Those that have passed fewest rows go first, and spare the others from decoding theirs.
	if first := slices.IndexFunc(s.active, func(i int) bool { return s.Stages[i].MayMove }); first >= 0 {
		slices.SortStableFunc(s.active[first:], func(a, b int) int { return cmp.Compare(s.tallies[a].share(), s.tallies[b].share()) })
	}
	for i := range s.columns {
		s.columns[i].lastUse = unused
	}
	for place, stage := range s.active {
		for _, i := range s.Stages[stage].Columns {
			s.columns[i].lastUse = place
		}
	}
	for i, isWanted := range s.Wanted {
		if isWanted {
			s.columns[i].lastUse = len(s.active)
		}
	}
}

// account counts the copies of the rows that were kept.
func (s *selector) account() error {
	bytes := 0
	for i := range s.columns {
		buffers := &s.columns[i].buffers
		bytes += buffers[0].Size() + buffers[1].Size()
	}
	for _, v := range s.verdicts {
		bytes += v.size()
	}
	if err := s.held.Adjust(bytes - s.bytes); err != nil {
		return err
	}
	s.bytes = bytes
	return nil
}

// selectAll starts a batch of n rows.
func (s *selector) selectAll(n int) { s.selected, s.count = SelectAll(s.selected, n), n }

// test runs a stage. A later stage sees only rows before an earlier one's failure, so its own comes first.
func (s *selector) test(stage int, b *batch.Batch) {
	if v := s.verdicts[stage]; v == nil || !v.apply(b, s.selected, s.count) {
		s.failure = cmp.Or(s.tests[stage](b, s.selected), s.failure)
	}
	s.tally(stage, b.Len)
}

// tally follows a stage, on a batch of n rows.
func (s *selector) tally(stage, n int) {
	s.tallies[stage].tested += s.count
	s.count = s.selected.Count(n)
	s.tallies[stage].passed += s.count
}

// withSelection returns the wanted columns of a batch, and then its selection.
func (s *selector) withSelection(b *batch.Batch) *batch.Batch {
	s.result = batch.Batch{Len: b.Len, Columns: s.result.Columns[:0], Resumed: b.Resumed}
	for i, c := range b.Columns {
		if !s.Wanted[i] {
			c = nil
		}
		s.result.Columns = append(s.result.Columns, c)
	}
	s.selection.Len, s.selection.Data = b.Len, s.selected
	s.result.Columns = append(s.result.Columns, &s.selection)
	return &s.result
}

// selectAmongRead runs the stages on a batch whose columns are all read, and leaves those as they are.
func (s *selector) selectAmongRead(b *batch.Batch) {
	s.selectAll(b.Len)
	for _, stage := range s.active {
		s.test(stage, b)
	}
}

// readSelected reads a batch, a stage at a time. If no row passes, its columns mean nothing.
func (r *reader) readSelected() error {
	s, b := r.selector, &r.batch
	r.take(r.limit)
	taken := b.Len
	s.selectAll(taken)
	s.picked = s.picked[:0]
	for i := range s.columns {
		s.columns[i].read = false
	}
	for place := range s.active {
		if err := r.runStage(place); err != nil {
			return err
		}
		if s.count == 0 {
			return nil
		}
		if err := r.thin(place); err != nil {
			return err
		}
	}
	return r.readWanted(taken)
}

// runStage reads the columns of the stage at a place, and tests them.
func (r *reader) runStage(place int) error {
	s := r.selector
	stage := s.active[place]
	if isDone, err := r.sift(place); isDone || err != nil {
		return err
	}
	for _, i := range s.Stages[stage].Columns {
		if err := r.readCoded(i); err != nil {
			return err
		}
	}
	s.test(stage, &r.batch)
	return nil
}

// sift is runStage for a column that nothing else reads, and that can test its codes as it decodes them. It reports whether it could.
func (r *reader) sift(place int) (bool, error) {
	s, n := r.selector, r.batch.Len
	stage := s.active[place]
	v := s.verdicts[stage]
	if v == nil || len(r.spans) > 1 || len(s.picked) > 0 {
		return false, nil
	}
	c := &s.columns[v.column]
	sifter, canSift := r.columns[v.column].(Sifter)
	if !canSift || c.read || c.lastUse > place {
		return false, nil
	}
	s.sifted = column.Resize(s.sifted, (n+7)/8)
	isDone, err := sifter.Sift(s.sifted, r.spans[0], func(entries *batch.Column) kernels.Bitmap { return v.of(entries, s.count) })
	if !isDone || err != nil {
		return false, err
	}
	c.read = true
	kernels.And(s.selected, s.selected, s.sifted, n)
	s.tally(stage, n)
	return true, nil
}

// readWanted follows the last stage of a batch that began with so many rows.
func (r *reader) readWanted(taken int) (err error) {
	s, b := r.selector, &r.batch
	hasCodes := false
	for i, isWanted := range s.Wanted {
		if !isWanted {
			continue
		}
		if err := r.readCoded(i); err != nil {
			return err
		}
		hasCodes = hasCodes || isCoded(b.Columns[i])
	}
	if hasCodes && s.count < b.Len && s.count*sparseForLookUp <= taken {
		if err := s.drop(b, len(s.active)-1); err != nil {
			return err
		}
	}
	for i, isWanted := range s.Wanted {
		if isWanted && isCoded(b.Columns[i]) {
			if b.Columns[i], err = s.columns[i].nextBuffer().Flatten(b.Columns[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// thin follows the stage at a place. It drops rows if few are selected, or if the columns to come can skip them.
func (r *reader) thin(place int) error {
	s, b := r.selector, &r.batch
	if s.count == b.Len {
		return nil
	}
	mostSpans := r.mostSpans()
	isSparse := s.count*sparseForStage <= b.Len || len(s.picked) > 0
	if !isSparse && (2*s.count > b.Len || countRuns(s.selected, b.Len) > mostSpans) {
		return nil
	}
	if err := s.drop(b, place); err != nil {
		return err
	}
	if s.narrow(r.spans, mostSpans) {
		r.spans, s.spans = s.spans, r.spans
		s.picked = s.picked[:0]
	}
	return nil
}

// mostSpans returns how many it pays to cut the reader's spans into, for the columns that are not yet read.
func (r *reader) mostSpans() (most int) {
	rows := rowsIn(r.spans)
	for i, decoder := range r.columns {
		if c := &r.selector.columns[i]; c.read || c.lastUse == unused {
			continue
		}
		if _, ok := decoder.(Coded); !ok || r.file.shapes[i].Type.Width() == 0 {
			return 1 + rows/rowsPerSpan
		}
		most = 1 + rows/codedRowsPerSpan
	}
	return most
}

// countRuns returns about how many runs of set bits there are.
func countRuns(marks kernels.Bitmap, n int) (runs int) {
	var before uint64
	for _, word := range column.As[uint64](marks[:n/8]) {
		runs += bits.OnesCount64(word &^ (word<<1 | before>>63))
		before = word
	}
	return runs
}

// readCoded reads the batch's rows of a column, unless that is done.
func (r *reader) readCoded(i int) error {
	s, c := r.selector, &r.selector.columns[i]
	if c.read {
		return nil
	}
	if picker, ok := r.columns[i].(Picker); ok && r.scan.selects && len(s.picked) > 0 && len(r.spans) == 1 {
		if values, err := picker.PickCoded(r.spans[0], s.picked); values != nil || err != nil {
			r.batch.Columns[i], c.read = values, true
			return err
		}
	}
	read := r.columns[i].Read
	if coded, ok := r.columns[i].(Coded); ok && r.scan.selects {
		read = coded.ReadCoded
	}
	values, err := read(r.spans)
	if err == nil && len(s.picked) > 0 {
		values, err = c.nextBuffer().Take(values, s.picked)
	}
	r.batch.Columns[i], c.read = values, true
	return err
}

// drop leaves only the selected rows in the batch, in the columns that are needed after the stage at a place.
func (s *selector) drop(b *batch.Batch, place int) (err error) {
	s.rows = column.Indexes(s.rows, s.selected, b.Len)
	b.Len = s.count
	s.selectAll(b.Len)
	for i := range s.columns {
		if c := &s.columns[i]; c.read && c.lastUse > place {
			if b.Columns[i], err = c.nextBuffer().Take(b.Columns[i], s.rows); err != nil {
				return err
			}
		}
	}
	if len(s.picked) > 0 {
		for i, row := range s.rows {
			s.rows[i] = s.picked[row]
		}
	}
	s.picked, s.rows = s.rows, s.picked
	return nil
}

// narrow sets s.spans to the picked rows of spans, unless that takes too many.
func (s *selector) narrow(spans []Span, most int) bool {
	s.spans = s.spans[:0]
	var first int64 // the place of spans[0]
	for _, place := range s.picked {
		for int64(place)-first >= spans[0].To-spans[0].From {
			first += spans[0].To - spans[0].From
			spans = spans[1:]
		}
		row := spans[0].From + int64(place) - first
		s.spans = appendSpan(s.spans, Span{row, row + 1})
		if len(s.spans) > most {
			return false
		}
	}
	return true
}
