package scan

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/lanewise/lanewise/internal/colops"
	"github.com/lanewise/lanewise/internal/flow"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/typesys"
)

// footerReaders is the number of files whose metadata Open reads at once.
const footerReaders = 8

// Table is a batch.Source over files of one format.
type Table struct {
	schema typesys.Schema
	files  []*tableFile
	fsys   fs.FS
	only   *handle // a table of one file keeps it open; others open theirs as they read them
	closed atomic.Bool
}

type tableFile struct {
	File
	name    string // in the table's file system
	display string
	version version
	// err is why File is nil. It fails only the scans that cannot rule the file out by its folders.
	err       error
	positions []int                 // of the table's columns in the file, or Absent
	keys      map[int]*batch.Column // the values that its folders give to the table's columns
}

func (f *tableFile) wrap(err error) error { return fmt.Errorf("%s: %w", f.display, err) }

// OpenReaderAt returns the table in one file. The name is for errors.
func OpenReaderAt(format Format, r io.ReaderAt, size int64, name string) (*Table, error) {
	f := &tableFile{display: name, version: version{size: size}}
	f.File, f.err = format(r, size)
	t := &Table{files: []*tableFile{f}, only: &handle{ReaderAt: r}}
	if err := t.mergeSchemas(); err != nil {
		return nil, err
	}
	return t, nil
}

// Open reads the metadata of the listed files, and returns them as one table.
func Open(format Format, l *Listing) (*Table, error) {
	t := &Table{fsys: l.fsys}
	folders := make([][]string, len(l.names))
	for i, name := range l.names {
		t.files = append(t.files, &tableFile{name: name, display: l.display(name)})
		folders[i] = l.folders(name)
	}
	var next atomic.Int64
	var readers sync.WaitGroup
	for range min(footerReaders, len(t.files)) {
		readers.Go(func() {
			for i := next.Add(1); i <= int64(len(t.files)); i = next.Add(1) {
				t.readMetadata(format, t.files[i-1])
			}
		})
	}
	readers.Wait()
	err := t.mergeSchemas()
	if err == nil {
		err = t.addPartitionColumns(folders)
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func (t *Table) readMetadata(format Format, f *tableFile) {
	h, err := openFile(t.fsys, f.name)
	if err != nil {
		f.err = err
		return
	}
	f.version = h.version
	f.File, f.err = format(h.ReaderAt, h.size)
	if len(t.files) == 1 {
		t.only = h
	} else {
		h.Close()
	}
}

func (t *Table) mergeSchemas() error {
	first := slices.IndexFunc(t.files, func(f *tableFile) bool { return f.err == nil })
	if first < 0 {
		return t.files[0].wrap(t.files[0].err)
	}
	t.schema = t.files[first].Schema()
	for _, f := range t.files[first+1:] {
		if f.err == nil {
			t.schema = mergeFields(t.schema, f.Schema())
		}
	}
	for _, f := range t.files {
		if f.err == nil {
			f.positions = matchFields(t.schema, f.Schema())
		}
	}
	return nil
}

// Schema implements batch.Source.
func (t *Table) Schema() typesys.Schema { return t.schema }

// Close releases the table. Its scans must have ended.
func (t *Table) Close() error {
	if t.closed.Swap(true) || t.only == nil || t.only.Closer == nil {
		return nil
	}
	return t.only.Close()
}

// Scan implements batch.Source. A morsel is a group that statistics do not rule out.
func (t *Table) Scan(ctx context.Context, request batch.Request) (batch.Scan, error) {
	if t.closed.Load() {
		return nil, t.files[0].wrap(fs.ErrClosed)
	}
	if err := colops.CheckRequest(request, t.schema); err != nil {
		return nil, err
	}
	if t.only != nil {
		if err := t.only.check(); err != nil {
			return nil, t.files[0].wrap(err)
		}
	}
	s := &tableScan{table: t, ctx: ctx, request: request, condition: allOf(request.Hints.Conditions)}
	if filter := request.Hints.Filter; filter != nil {
		s.filters = []*batch.Filter{filter}
	}
	for _, f := range t.files {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := s.addMorsels(f); err != nil {
			return nil, f.wrap(err)
		}
	}
	return s, nil
}

type tableScan struct {
	table             *Table
	ctx               context.Context
	request           batch.Request
	condition         *condition
	morsels           []morsel
	filters           []*batch.Filter
	standIns, counted bool
	failures          map[int]*condition // by column: see SpareCompared

	groupsRead, bytesRead atomic.Int64

	mu      sync.Mutex
	readers []*reader
}

type morsel struct {
	file  *scannedFile
	group int
}

// scannedFile is a file as one scan sees it.
type scannedFile struct {
	*tableFile
	columns []int   // the scan's, as positions in the table
	shapes  []Shape // of those
}

func (s *tableScan) addMorsels(file *tableFile) error {
	f := &scannedFile{tableFile: file, columns: s.request.Columns}
	if !s.condition.mayHold(f.keyBounds) {
		return nil
	}
	if f.err != nil {
		return f.err
	}
	for i, column := range f.columns {
		shape, err := shapeOf(s.table.schema[column], f.Schema(), f.positions[column], below(s.request.Hints.Unused, i))
		if err != nil {
			return fmt.Errorf("column %w", err)
		}
		f.shapes = append(f.shapes, shape)
	}
	for group, rows := range f.Groups() {
		if rows > 0 && s.condition.mayHold(func(path batch.Path) Bounds { return f.bounds(group, path) }) {
			s.morsels = append(s.morsels, morsel{f, group})
		}
	}
	return nil
}

func (s *tableScan) Morsels() int { return len(s.morsels) }

// Bounds implements Bounded.
func (s *tableScan) Bounds(morsel, column int) Bounds {
	return s.morsels[morsel].file.bounds(s.morsels[morsel].group, batch.Path{column})
}

// Summary implements flow.Summarizer.
func (s *tableScan) Summary() string {
	var groups int
	var size int64
	for _, f := range s.table.files {
		if size += f.version.size; f.err == nil {
			groups += len(f.Groups())
		}
	}
	read := s.bytesRead.Load()
	return fmt.Sprintf("read %d of %d row groups and %s of %s; skipped %s", s.groupsRead.Load(), groups,
		flow.ByteCount(read), flow.ByteCount(size), flow.ByteCount(max(size-read, 0)))
}

func (s *tableScan) NewReader() batch.Reader {
	r := newReader(s)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.readers = append(s.readers, r)
	return r
}

func (s *tableScan) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.readers {
		r.leaveFile()
	}
	s.readers = nil
	return nil
}
