package exec

import (
	"context"
	"slices"
	"sync"

	"github.com/lanewise/lanewise/internal/exec/filter"
	"github.com/lanewise/lanewise/internal/memory"
	"github.com/lanewise/lanewise/internal/source/files"
	"github.com/lanewise/lanewise/internal/source/memtable"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/typesys"
)

// Term is the names of the columns that a term of a filter reads.
type Term []string

// ShouldSelect reports whether a source does best to evaluate a filter itself, as it then
// decodes or widens less. It takes nil if the terms are not known.
func ShouldSelect(source batch.Source, terms []Term) bool {
	table := memtable.Selecting(source)
	if table == nil {
		return files.CanSelect(source)
	}
	// Most floats are read as they are, so their tests gain more by being fused with what follows.
	gains := func(term Term) bool { return !slices.ContainsFunc(term, table.HasPlainFloats) }
	return len(terms) == 0 || slices.ContainsFunc(terms, gains)
}

// Terms returns those of the scan's filter.
func (n *Scan) Terms() []Term {
	terms := make([]Term, len(n.Filter.Terms()))
	for i, term := range n.Filter.Terms() {
		for _, column := range filter.ColumnsOf(term) {
			terms[i] = append(terms[i], n.Columns[column].Name)
		}
	}
	return terms
}

// startSelecting starts a scan that evaluates a filter, as files.Select does.
func startSelecting(ctx context.Context, source batch.Source, request batch.Request, where files.Filter) (batch.Scan, error) {
	if files.CanSelect(source) {
		return files.Select(ctx, source, request, where)
	}
	if table := memtable.Selecting(source); table != nil {
		return table.Select(request, where)
	}
	scan, err := source.Scan(ctx, request)
	if err != nil {
		return nil, err
	}
	return &selectingScan{Scan: scan, filter: where, account: request.Memory}, nil
}

// selectingScan evaluates a filter on the batches of a source that cannot, such as a
// loaded table with a column that the query declares wider.
type selectingScan struct {
	batch.Scan
	filter  files.Filter
	account batch.Account

	mutex   sync.Mutex
	readers []*selectingReader
}

func (s *selectingScan) NewReader() batch.Reader {
	r := &selectingReader{Reader: s.Scan.NewReader(), filter: s.filter, held: memory.Reservation{Account: s.account}}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.readers = append(s.readers, r)
	return r
}

func (s *selectingScan) Close() error {
	for _, r := range s.readers {
		r.held.Release()
	}
	return s.Scan.Close()
}

type selectingReader struct {
	batch.Reader
	filter  files.Filter
	tests   []files.Test
	held    memory.Reservation
	failure error // of the row after those that were given

	selection batch.Column
	result    batch.Batch
}

func (r *selectingReader) Start(morsel int) error {
	for _, stage := range r.filter.Stages[len(r.tests):] {
		test, err := stage.New(&r.held, nil)
		if err != nil {
			return err
		}
		r.tests = append(r.tests, test)
	}
	r.failure = nil
	return r.Reader.Start(morsel)
}

func (r *selectingReader) Next() (*batch.Batch, error) {
	if r.failure != nil {
		return nil, r.failure
	}
	b, err := r.Reader.Next()
	if b == nil || err != nil || b.Len == 0 {
		return b, err
	}
	selected := files.SelectAll(r.selection.Data, b.Len)
	for _, test := range r.tests {
		if err := test(b, selected); err != nil {
			r.failure = err
		}
	}
	r.result = batch.Batch{Len: b.Len, Columns: r.result.Columns[:0], Resumed: b.Resumed}
	for i, c := range b.Columns {
		if !r.filter.Wanted[i] {
			c = nil
		}
		r.result.Columns = append(r.result.Columns, c)
	}
	r.selection = batch.Column{Type: typesys.Of(typesys.Boolean), Len: b.Len, Data: selected}
	r.result.Columns = append(r.result.Columns, &r.selection)
	return &r.result, nil
}
