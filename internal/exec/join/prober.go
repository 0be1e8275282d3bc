package join

import (
	"math"

	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/internal/diag/sqlerr"
	"github.com/lanewise/lanewise/internal/exec/rowstore"
	"github.com/lanewise/lanewise/internal/lane/stock"
	"github.com/lanewise/lanewise/internal/memory"
	"github.com/lanewise/lanewise/kernels"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/typesys"
)

// Prober joins one thread's batches with a Table. Its zero value is ready to open, and it keeps its
// buffers from run to run. A call of Next does about a batch of work, and so may give no rows.
//
// The rows before a failing one are given before its error, so that the size of batches does not
// decide whether a query with a LIMIT fails.
type Prober struct {
	table    *Table
	plan     *Plan
	input    batch.Reader
	router   *router  // the input, if the table has spilled
	searches []search // by index
	tester   tester
	buffers  memory.Reservation
	lookups  memory.Reservation // what the hash tables' probers hold

	in      *batch.Batch
	isBusy  bool  // in has rows whose matches are not all known
	end     int   // the rows of in from here on follow a failure
	failure error // to give once the output is
	limit   int   // the most pairs in a batch
	pass    int   // the search in hand
	quota   int   // see search.walk
	walked  pairs

	settled        int32          // the rows before it have been given, or are in the output
	found, unknown kernels.Bitmap // of a join that only asks whether there is a match
	onlyMatches    []rowstore.ID  // of each row of a Single join

	output   pairs
	given    int // of the output
	gatherer gatherer
	mark     batch.Column
	batch    batch.Batch
}

var noRows = new(batch.Batch)

// Open starts a run. The table must have finished.
func (p *Prober) Open(t *Table, input batch.Reader) error {
	p.table, p.plan, p.input = t, t.plan, input
	if s := t.spilled.Load(); s != nil {
		router, err := s.newRouter(input)
		if err != nil {
			return err
		}
		p.input, p.router = router, router
	}
	p.buffers = memory.Reservation{Account: t.account}
	p.lookups = memory.Reservation{Account: t.account}
	p.searches = memory.Reuse(p.searches, len(t.indexes))
	for i, x := range t.indexes {
		p.searches[i].open(x, &p.lookups)
	}
	return p.tester.open(t.plan, t.env)
}

// Close ends a run, if one is open.
func (p *Prober) Close() {
	for i := range p.searches {
		p.searches[i].close()
	}
	if p.router != nil {
		p.router.close()
		p.router = nil
	}
	p.gatherer.free()
	p.tester.gatherer.free()
	p.buffers.Release()
	p.lookups.Release()
	p.table, p.input, p.in = nil, nil, nil
}

// Start implements batch.Reader.
func (p *Prober) Start(morsel int) error {
	p.isBusy, p.failure = false, nil
	p.clearOutput()
	return p.input.Start(morsel)
}

func (p *Prober) clearOutput() {
	p.output.resize(0)
	p.given = 0
}

// Next implements batch.Reader.
func (p *Prober) Next() (*batch.Batch, error) {
	if p.given < len(p.output.rows) {
		return p.give()
	}
	p.clearOutput()
	if !p.isBusy {
		if p.failure != nil {
			return nil, p.failure
		}
		in, err := p.input.Next()
		if in == nil || err != nil || in.Len == 0 {
			return in, err
		}
		if err := p.begin(in); err != nil {
			return nil, err
		}
	}
	if err := p.advance(); err != nil {
		return nil, err
	}
	return p.give()
}

func (p *Prober) begin(in *batch.Batch) error {
	p.in, p.end, p.isBusy = in, in.Len, true
	p.settled = 0
	p.limit = p.table.batchRows(p.table.widest + p.widestRepeated())
	if p.plan.Kind.givesOnlyProbe() {
		p.found = filledBitmap(p.found, in.Len, false)
		p.unknown = filledBitmap(p.unknown, in.Len, false)
	}
	if p.plan.Kind == Single {
		p.onlyMatches = memory.Scratch(p.onlyMatches, in.Len)
		fill(p.onlyMatches, noRow)
	}
	return p.beginPass(0)
}

// widestRepeated returns the bytes of the longest values of the batch that pairs may repeat, together.
func (p *Prober) widestRepeated() (bytes int) {
	if p.searches[0].isUnique() && len(p.searches) == 1 || p.plan.AsOf {
		return 0
	}
	for _, columns := range [...][]int{p.plan.ProbeOutputs, p.tester.probeReads} {
		for _, i := range columns {
			if c := p.in.Columns[i]; c.Encoding == batch.Flat && rowstore.MovesByReference(c.Type) {
				bytes += column.Widest(c)
			}
		}
	}
	return bytes
}

func (p *Prober) beginPass(pass int) error {
	p.pass, p.quota = pass, math.MaxInt
	// One match may be enough, so a row meets its span a little at a time, unless that could hide an error.
	if p.plan.Kind.givesOnlyProbe() && !p.plan.MayFail() {
		p.quota = 1
	}
	s := &p.searches[pass]
	if err := s.find(p.in); err != nil {
		return err
	}
	s.dropFrom(p.end)
	if err := s.findSpans(p.in); err != nil {
		return err
	}
	if pass > 0 && !s.isUnique() {
		s.dropSpent(p.found)
	}
	return nil
}

// advance does the next part of the batch, and may set the output.
func (p *Prober) advance() error {
	s, kind := &p.searches[p.pass], p.plan.Kind
	switch {
	case kind.givesOnlyProbe():
		return p.seekAny(s)
	case kind == Single:
		p.seekOnly(s)
		return nil
	case kind.givesOnlyBuild() && !s.isUnique() && !s.testsPairs() && len(s.orders) <= 1:
		s.noteMatches()
		p.isBusy = false
		return nil
	}
	p.match(s)
	p.isBusy = !s.isWalked()
	if kind.HasTail() {
		p.table.noteMatches(p.walked.ids)
	}
	switch kind {
	case Inner, Right:
		p.output, p.walked = p.walked, p.output
	case Left, Full:
		p.pad(s)
	}
	return nil
}

// match sets walked to the next pairs that match. It notes the rows for which a Test is NULL.
func (p *Prober) match(s *search) {
	s.walk(&p.walked, p.limit, p.quota)
	if compared := s.comparedKeys(); len(compared) > 0 {
		p.walked.dropUnequal(compared, p.in, &p.table.rows.Store)
	}
	if p.plan.condition == nil || len(p.walked.rows) == 0 {
		return
	}
	n, err := p.tester.runToFailure(p.table, p.in, p.walked)
	if err != nil {
		p.fail(p.walked.rows[n], err)
	}
	if p.plan.Test != nil {
		for _, at := range p.tester.where(p.plan.isUnknown, n) {
			p.unknown.Set(int(p.walked.rows[at]), true)
		}
	}
	p.walked.keepOnly(p.tester.where(p.plan.holds, n))
}

// fail ends the batch at a row.
func (p *Prober) fail(row int32, err error) {
	p.end, p.failure = int(row), err
	p.searches[p.pass].dropFrom(p.end)
}

// pad makes the output of the walked pairs, and of the rows among them that have no match.
func (p *Prober) pad(s *search) {
	if p.settled == 0 && s.isWalked() && (s.isUnique() || p.plan.AsOf) {
		p.outputAll()
		fill(p.output.ids, noRow)
		for i, row := range p.walked.rows {
			p.output.ids[row] = p.walked.ids[i]
		}
		return
	}
	for i, row := range p.walked.rows {
		p.padBefore(row)
		p.output.add(row, p.walked.ids[i])
		p.settled = row + 1
	}
	if s.isWalked() {
		p.padBefore(int32(p.end))
	} else {
		p.padBefore(s.hits[s.cursor])
	}
}

func (p *Prober) padBefore(row int32) {
	for ; p.settled < row; p.settled++ {
		p.output.add(p.settled, noRow)
	}
}

var errSecondMatch = sqlerr.ScalarSubqueryTooManyRows.Errorf("a subquery that is used as a value gave more than one row")

// seekOnly is advance for a Single join. A row is given only when it is known to have no second match.
func (p *Prober) seekOnly(s *search) {
	p.match(s)
	for i, row := range p.walked.rows {
		if p.onlyMatches[row] != noRow {
			p.fail(row, errSecondMatch)
			break
		}
		p.onlyMatches[row] = p.walked.ids[i]
	}
	p.isBusy = !s.isWalked()
	if !p.isBusy {
		p.outputAll()
		copy(p.output.ids, p.onlyMatches)
	}
}

func (p *Prober) outputAll() {
	p.output.resize(p.end)
	stock.ProgressionInt32(p.output.rows, 0, 1)
}

// seekAny is advance for the joins that only ask whether a row has a match.
func (p *Prober) seekAny(s *search) error {
	matches := p.found
	if p.pass > 0 {
		matches = p.unknown
	}
	isExact := !s.testsPairs() && !s.skipsRows()
	if isExact && p.plan.Kind == Semi {
		p.output.resize(len(s.hits))
		copy(p.output.rows, s.hits)
		p.isBusy = false
		return nil
	}
	rows := s.hits
	if !isExact {
		p.match(s)
		rows = p.walked.rows
	}
	for _, row := range rows {
		matches.Set(int(row), true)
	}
	if !isExact && s.isWalked() {
		s.dropSpent(matches)
		p.quota = min(p.quota, math.MaxInt/2) * 2
	}
	switch {
	case !isExact && !s.isWalked():
	case p.pass+1 < len(p.searches):
		return p.beginPass(p.pass + 1)
	default:
		p.isBusy = false
		p.outputFound()
	}
	return nil
}

// outputFound makes the output of what seekAny has learnt.
func (p *Prober) outputFound() {
	n := p.end
	if n == 0 {
		return
	}
	if p.plan.Kind == Mark {
		p.outputAll()
		p.mark = batch.Column{Type: typesys.Of(typesys.Boolean), Len: n, Data: p.found[:(n+7)/8]}
		kernels.AndNot(p.unknown, p.unknown, p.found, n)
		if p.unknown.First(n) >= 0 {
			kernels.Not(p.unknown, p.unknown, n)
			p.mark.Validity = p.unknown[:(n+7)/8]
		}
		return
	}
	if p.plan.Kind == Anti {
		kernels.Not(p.found, p.found, n)
	}
	p.output.rows = column.Indexes(p.output.rows, p.found, n)
	p.output.resize(len(p.output.rows))
}

// give gathers the columns of the next rows of the output.
func (p *Prober) give() (*batch.Batch, error) {
	plan, n := p.plan, len(p.output.rows)-p.given
	if n == 0 {
		return noRows, p.account()
	}
	if !plan.Kind.givesOnlyProbe() {
		n = min(n, p.limit)
	}
	some := p.output.slice(p.given, p.given+n)
	p.given += n
	p.batch.Len = n
	p.batch.Columns = memory.Reuse(p.batch.Columns, len(plan.ProbeOutputs)+len(plan.BuildOutputs))
	if err := p.gatherer.probeColumns(p.batch.Columns, p.in, plan.ProbeOutputs, some.rows); err != nil {
		return nil, err
	}
	gather := p.gatherer.paddedColumns
	if plan.Kind.NeedsMatch() {
		gather = p.gatherer.buildColumns
	}
	if err := gather(p.batch.Columns[len(plan.ProbeOutputs):], &p.table.rows.Store, plan.BuildOutputs, some.ids); err != nil {
		return nil, err
	}
	if plan.Kind == Mark {
		p.batch.Columns = append(p.batch.Columns, &p.mark)
	}
	return &p.batch, p.account()
}

// givenRows returns the rows of the input's batch that a batch which was just given came from.
func (p *Prober) givenRows(b *batch.Batch) []int32 { return p.output.rows[p.given-b.Len : p.given] }

func (p *Prober) account() error { return p.buffers.Set(p.gatherer.size() + p.tester.size()) }
