package memtable

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/internal/memory"
	"github.com/lanewise/lanewise/internal/source/files"
	"github.com/lanewise/lanewise/internal/source/stats"
	"github.com/lanewise/lanewise/kernels"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/typesys"
)

// One row in so many must be left, at most, for dropping the others to pay:
const (
	sparseForNumbers = 2
	sparseForHint    = 4  // if the query will test those that are left again
	sparseForCopies  = 16 // if that copies strings or nested values
)

// scanFilter is a filter that a scan evaluates.
type scanFilter struct {
	stages         []stage
	wanted         []bool
	givesSelection bool // or else the filter is a hint
}

type stage struct {
	files.Stage
	rejects  *stats.Condition // or nil
	interval *interval        // or nil
}

func newScanFilter(scan *tableScan, filter files.Filter) *scanFilter {
	f := &scanFilter{wanted: filter.Wanted, stages: make([]stage, len(filter.Stages))}
	for i, given := range filter.Stages {
		s := &f.stages[i]
		s.Stage = given
		if s.Rejects == nil {
			continue
		}
		s.rejects = stats.AllOf(*s.Rejects)
		if scan.batchSize >= 8 { // see takeMarked
			s.interval = intervalOf(given, scan.table.schema[scan.columns[s.Columns[0]]].Type)
		}
	}
	return f
}

// filterReader evaluates a filter in up to three ways. It leaves out the stages that a segment's bounds pass,
// tests intervals on the whole segment as it is stored, and runs the other stages on each batch of what is left.
type filterReader struct {
	*tableReader
	tests []files.Test        // by stage; each is made when first needed
	held  *memory.Reservation // by those

	active  []int          // the stages to run on the segment's batches
	marks   kernels.Bitmap // the segment's rows that pass its intervals; empty if it has none
	sparse  int            // which of the sparseFor constants suits the segment
	failure error          // of the row after those that were given

	selected kernels.Bitmap // of the window's rows
	count    int            // of its set bits

	// Where few rows pass the stages, they wait for those of later windows, to be read together.
	waiting []int32 // their places in the segment
	given   int     // of those

	spare           kernels.Bitmap
	places, thinned []int32
	selection       batch.Column
	result          batch.Batch
}

func (r *filterReader) Start(morsel int) error {
	if err := r.tableReader.Start(morsel); err != nil {
		return err
	}
	r.active, r.marks, r.failure = r.active[:0], r.marks[:0], nil
	r.waiting, r.given = r.waiting[:0], 0
	mayFail := false // testing an interval first would then hide the error
	for i := range r.filter.stages {
		s := &r.filter.stages[i]
		if s.rejects != nil && !s.rejects.MayHold(r.bounds) || !mayFail && r.markInterval(s) {
			continue
		}
		if err := r.makeTest(i); err != nil {
			return err
		}
		r.active = append(r.active, i)
		mayFail = mayFail || s.MayFail
	}
	r.sparse = r.sparseForSegment()
	return nil
}

func (r *filterReader) makeTest(stage int) error {
	if r.tests == nil {
		r.tests, r.held = make([]files.Test, len(r.filter.stages)), r.newReservation()
	}
	if r.tests[stage] != nil {
		return nil
	}
	test, err := r.filter.stages[stage].New(r.held, r.magnitude)
	if err == nil {
		r.tests[stage] = test
	}
	return err
}

func (r *filterReader) bounds(path batch.Path) stats.Bounds {
	return r.segment.boundsAt(r.columns, path)
}

func (r *filterReader) magnitude(column int) float64 {
	bounds := r.bounds(batch.Path{column})
	return bounds.Magnitude()
}

// markInterval narrows the marks by a stage, and reports whether it could.
func (r *filterReader) markInterval(s *stage) bool {
	if s.interval == nil {
		return false
	}
	at := r.columns[s.interval.column]
	c := r.segment.Columns[at]
	r.spare = column.Resize(r.spare, (c.Len+7)/8)
	if s.NullFails && c.Validity != nil || !s.interval.mark(r.spare, c, r.segment.packedAt(at)) {
		return false
	}
	if len(r.marks) == 0 {
		r.marks, r.spare = r.spare, r.marks
	} else {
		kernels.And(r.marks, r.marks, r.spare, c.Len)
	}
	return true
}

func (r *filterReader) sparseForSegment() int {
	for i, at := range r.columns {
		c := r.segment.Columns[at]
		if c.Offsets == nil && !c.Type.IsNested() {
			continue
		}
		if r.filter.wanted[i] || slices.ContainsFunc(r.active, func(s int) bool { return slices.Contains(r.filter.stages[s].Columns, i) }) {
			return sparseForCopies
		}
	}
	if r.filter.givesSelection {
		return sparseForNumbers
	}
	return sparseForHint
}

func (r *filterReader) Next() (*batch.Batch, error) {
	if !r.findRows() {
		return nil, r.failure
	}
	for i, isWanted := range r.filter.wanted {
		if isWanted {
			r.need(i)
		}
	}
	places := cap(r.places) + cap(r.thinned) + cap(r.waiting)
	if err := r.countBuffers(cap(r.marks) + cap(r.spare) + cap(r.selected) + 4*places); err != nil {
		return nil, err
	}
	return r.give(), nil
}

// findRows sets the window and the selection of the next batch, and reports whether there is one.
func (r *filterReader) findRows() bool {
	if r.given > 0 && r.takeWaiting() {
		return true
	}
	for r.failure == nil && 2*len(r.waiting) < r.batchSize && r.take() {
		r.runStages()
		isFew := len(r.active) > 0 && r.count*sparseForCopies <= r.window.to-r.window.from
		switch {
		case r.count == 0:
		case isFew || len(r.waiting) > 0:
			r.addWaiting()
		default:
			return true
		}
	}
	return r.takeWaiting()
}

// addWaiting adds the selected rows of the window to those that wait.
func (r *filterReader) addWaiting() {
	w := &r.window
	if w.marks != nil {
		r.places = placesOf(r.places, w.marks, w.to-w.from)
		w.marks, w.places = nil, r.places
	}
	for row := range r.selected.Ones(w.count) {
		if w.places != nil {
			row = int(w.places[row])
		}
		r.waiting = append(r.waiting, int32(w.from+row))
	}
}

// takeWaiting makes a window of the next rows that wait, and reports whether there are any.
func (r *filterReader) takeWaiting() bool {
	places := r.waiting[r.given:min(r.given+r.batchSize, len(r.waiting))]
	if len(places) == 0 {
		r.waiting, r.given = r.waiting[:0], 0
		return false
	}
	r.given += len(places)
	r.window = window{to: r.segment.Len, count: len(places), places: places}
	r.selectWindow()
	return true
}

// take moves the window on and sets the selection, and reports whether there are more rows.
func (r *filterReader) take() bool {
	if len(r.marks) > 0 {
		return r.takeMarked()
	}
	more := r.advance(r.batchSize)
	r.selectWindow()
	return more
}

// selectWindow begins a batch of the window's rows, with all selected and no column read.
func (r *filterReader) selectWindow() {
	clear(r.batch.Columns)
	r.batch.Len, r.count = r.window.count, r.window.count
	r.selected = files.SelectAll(r.selected, r.count)
}

// takeMarked is take where there are marks. If those are few, it gathers a whole batch of them.
func (r *filterReader) takeMarked() bool {
	step := r.batchSize &^ 7 // each window's marks start on a byte
	if !r.advance(step) {
		return false
	}
	w := &r.window
	marks := r.marks[w.from/8:]
	count := marks.Count(w.count)
	if count*r.sparse > w.count {
		r.selectWindow()
		copy(r.selected, marks)
		r.count = count
		return true
	}
	for w.to < r.segment.Len {
		rows := min(step, r.segment.Len-w.to)
		more := r.marks[w.to/8:].Count(rows)
		if count+more > r.batchSize {
			break
		}
		w.to, count = w.to+rows, count+more
	}
	r.next = w.to
	r.keepOnly(marks, count)
	return true
}

// keepOnly leaves the window with the marked rows of its stretch, of which there are count.
func (r *filterReader) keepOnly(marks kernels.Bitmap, count int) {
	w := &r.window
	w.count = count
	if rows := w.to - w.from; column.IsSparse(count, rows) {
		r.places = placesOf(r.places, marks, rows)
		w.places = r.places
	} else {
		w.marks = marks[:(rows+7)/8]
	}
	r.selectWindow()
}

func (r *filterReader) runStages() {
	for _, i := range r.active {
		if r.count == 0 {
			return
		}
		for _, c := range r.filter.stages[i].Columns {
			r.need(c)
		}
		// A later stage sees only the rows before an earlier one's failure, so its own comes first.
		if err := r.tests[i](&r.batch, r.selected); err != nil {
			r.failure = err
		}
		r.count = r.selected.Count(r.batch.Len)
		if r.count > 0 && r.count*r.sparse <= r.batch.Len {
			r.thin()
		} else if r.count > 0 && !r.filter.givesSelection {
			r.active = r.active[:0] // the hint does not pay in this segment
		}
	}
}

// thin drops the rows that are not selected. The columns are then read again.
func (r *filterReader) thin() {
	w := &r.window
	switch rows := w.to - w.from; {
	case w.isWhole():
		r.spare, r.selected = r.selected, r.spare
		r.keepOnly(r.spare, r.count)
		return
	case !column.IsSparse(r.count, rows):
		return
	case w.places == nil:
		r.places = placesOf(r.places, w.marks, rows)
	}
	r.thinned = slices.Grow(r.thinned[:0], w.count)[:w.count]
	r.thinned = r.thinned[:kernels.Compress(r.thinned, r.places, r.selected)]
	r.places, r.thinned = r.thinned, r.places
	w.count, w.marks, w.places = r.count, nil, r.places
	r.selectWindow()
}

// need reads a column, unless that is done.
func (r *filterReader) need(i int) {
	if r.batch.Columns[i] == nil {
		r.read(i)
	}
}

// give returns the wanted columns, and then any selection.
func (r *filterReader) give() *batch.Batch {
	if !r.filter.givesSelection {
		return &r.batch
	}
	r.result = batch.Batch{Len: r.batch.Len, Columns: r.result.Columns[:0]}
	for i, c := range r.batch.Columns {
		if !r.filter.wanted[i] {
			c = nil
		}
		r.result.Columns = append(r.result.Columns, c)
	}
	r.selection = batch.Column{Type: typesys.Of(typesys.Boolean), Len: r.batch.Len, Data: r.selected}
	r.result.Columns = append(r.result.Columns, &r.selection)
	return &r.result
}

// placesOf is column.Indexes for a long stretch with a few marks in each word.
// It takes four from each, whether they are there or not, so that no branch depends on how many are.
func placesOf(spare []int32, marks kernels.Bitmap, rows int) []int32 {
	const atOnce, rowsPerMark = 4, 256
	count := marks.Count(rows)
	if count*rowsPerMark < rows {
		return column.Indexes(spare, marks, rows)
	}
	places := slices.Grow(spare[:0], count+atOnce)[:count+atOnce]
	row, found := 0, 0
	for ; row+64 <= rows; row += 64 {
		word := binary.LittleEndian.Uint64(marks[row/8:])
		at := found
		found += bits.OnesCount64(word)
		for more := true; more; more = word != 0 {
			next := (*[atOnce]int32)(places[at:])
			second := word & (word - 1)
			third := second & (second - 1)
			fourth := third & (third - 1)
			next[0], next[1] = int32(row+bits.TrailingZeros64(word)), int32(row+bits.TrailingZeros64(second))
			next[2], next[3] = int32(row+bits.TrailingZeros64(third)), int32(row+bits.TrailingZeros64(fourth))
			word, at = fourth&(fourth-1), at+atOnce
		}
	}
	places = places[:found]
	for last := range marks[row/8:].Ones(rows - row) {
		places = append(places, int32(row+last))
	}
	return places
}
