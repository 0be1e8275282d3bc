package exec

import (
	"slices"

	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/internal/exec/program"
	"github.com/lanewise/lanewise/internal/lane/stock"
	"github.com/lanewise/lanewise/internal/memory"
	"github.com/lanewise/lanewise/kernels"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/typesys"
)

// Explode gives a row for each element of its input's last column, an ARRAY or a MAP. The row has
// the input's other columns, then the element's position if asked for, then the chosen parts.
// A batch counts elements, so a long collection spans many.
type Explode struct {
	noProgram
	Input    Node
	Carried  int // the input's other columns
	Position bool
	Parts    []int // children of the collection
	Outer    bool  // an empty or NULL collection gives one row of NULLs
}

// Inputs implements Node.
func (n *Explode) Inputs() []Node { return []Node{n.Input} }

// Describe implements Node.
func (n *Explode) Describe(program.Style) string {
	text := "Explode the last column"
	if n.Position {
		text += ", with positions"
	}
	if n.Outer {
		text += ", outer"
	}
	return text
}

func (n *Explode) cut(c *cutter, to *feed, after *link) { n.Input.cut(c, to, &link{n, after}) }

func (n *Explode) keeps() keeps {
	k := keeps{columns: make([]int, n.Carried)}
	for i := range k.columns {
		k.columns[i] = i
	}
	return k
}

func (n *Explode) newTransform() transform { return &explodeReader{Explode: n} }

type explodeReader struct {
	*Explode
	input     batch.Reader
	batchSize int
	memory    memory.Reservation

	in    *batch.Batch
	row   int   // the cursor: a row of in,
	given int32 // and how many of its elements are done

	sized      []*batch.Column // the carried columns of in whose rows vary in size, and are copied for each element
	sizedParts []*batch.Column // likewise, of the collection's children

	shared   batch.Batch // the input, as shareStrings gives it
	counter  column.Counter
	isPacked bool // see findPacked

	// These describe the batch being made.
	runs     []elementRun // unless isPacked
	rows     []int32      // the one of in for each element
	first    int          // its first element in the collection's children, or -1 if they are not one range there
	indexes  []int32
	buffers  []column.Buffer
	builders []*column.Builder // of the parts, and last of the positions
	batch    batch.Batch
}

// elementRun is consecutive elements of one collection.
type elementRun struct {
	row, position int32
	first, count  int32 // in the collection's children; first is -1 for an outer row
}

func (r *explodeReader) open(run *Run, input batch.Reader) error {
	r.input, r.batchSize = input, run.BatchSize
	r.memory = memory.Reservation{Account: run.Account("explode")}
	return nil
}

func (r *explodeReader) close() {
	r.memory.Release()
	r.input, r.in = nil, noRows
	clear(r.shared.Columns[:cap(r.shared.Columns)])
	clear(r.sized[:cap(r.sized)])
	clear(r.sizedParts[:cap(r.sizedParts)])
}

func (r *explodeReader) Start(morsel int) error {
	r.in = noRows
	r.row, r.given = 0, 0
	return r.input.Start(morsel)
}

func (r *explodeReader) Next() (*batch.Batch, error) {
	if r.row == r.in.Len {
		r.in, r.row = noRows, 0 // the input reuses that batch, even if it then gives another
		in, err := r.input.Next()
		if in == nil || err != nil || in.Len == 0 {
			return in, err
		}
		r.in = r.shareStrings(in)
		r.findSized()
		r.findPacked()
	}
	carried, collection := r.in.Columns[:len(r.in.Columns)-1], r.in.Columns[len(r.in.Columns)-1]
	if r.isPacked {
		r.advancePacked(collection.Offsets[:r.in.Len+1])
	} else {
		r.advance(collection)
	}
	if len(r.rows) == 0 {
		return noRows, nil
	}
	if r.buffers == nil {
		r.buffers = make([]column.Buffer, len(carried)+len(r.Parts))
		for _, part := range r.Parts {
			r.builders = append(r.builders, column.NewBuilder(collection.Type.Fields[part].Type))
		}
		r.builders = append(r.builders, column.NewBuilder(typesys.Of(typesys.Int)))
	}
	r.batch.Len, r.batch.Columns = len(r.rows), r.batch.Columns[:0]
	if err := r.repeat(carried); err != nil {
		return nil, err
	}
	if r.Position {
		r.number(collection)
	}
	if err := r.unnest(collection); err != nil {
		return nil, err
	}
	return &r.batch, r.account()
}

// shareStrings makes dictionaries of the strings that many elements will repeat, so that they are not copied, hashed or tested for each.
func (r *explodeReader) shareStrings(in *batch.Batch) *batch.Batch {
	const leastRepeats = 4
	last := len(in.Columns) - 1
	if elementCount(in.Columns[last]) < leastRepeats*in.Len {
		return in
	}
	r.shared = batch.Batch{Len: in.Len, Columns: append(r.shared.Columns[:0], in.Columns...), Resumed: in.Resumed}
	for i, c := range in.Columns[:last] {
		if in.Len == 1 || c.Encoding != batch.Flat || c.Type.Layout() != typesys.Variable || column.FlatSize(c, 0, c.Len) > explodedBytes/last {
			continue
		}
		entries := column.Clone(c) // operators may keep them
		validity := entries.Validity
		entries.Validity = nil
		r.shared.Columns[i] = &batch.Column{Type: c.Type, Encoding: batch.Dictionary, Len: c.Len, Validity: validity, Data: column.AsBytes(r.counter.First(in.Len)), Entries: entries}
	}
	return &r.shared
}

// elementCount returns about how many elements the rows of a collection have in all.
func elementCount(c *batch.Column) int {
	switch {
	case c.Offsets == nil:
		return 0
	case c.Encoding == batch.Constant:
		return c.Len * int(min(c.Offsets[1]-c.Offsets[0], 1<<10))
	}
	return int(c.Offsets[c.Len] - c.Offsets[0])
}

// explodedBytes is about the most that a batch copies. One run takes no copy, however large its row.
const explodedBytes = 4 << 20

// findSized leaves out the columns that cannot take much in any batch, since measuring each row costs more than copying it.
func (r *explodeReader) findSized() {
	r.sized, r.sizedParts = r.sized[:0], r.sizedParts[:0]
	last := len(r.in.Columns) - 1
	share := explodedBytes / (last + len(r.Parts) + 1)
	for _, c := range r.in.Columns[:last] {
		if c.Encoding == batch.Flat && !program.InLanes(c.Type) && column.Widest(c) > share/r.batchSize {
			r.sized = append(r.sized, c)
		}
	}
	isFlat := r.in.Columns[last].Encoding == batch.Flat // so no element is given twice
	collection, _ := r.in.Columns[last].Locate(0)
	for _, part := range r.Parts {
		c := collection.Children[part]
		if program.InLanes(c.Type) {
			continue
		}
		if !isFlat || column.FlatSize(c, int(collection.Offsets[0]), int(collection.Offsets[collection.Len])) > share {
			r.sizedParts = append(r.sizedParts, c)
		}
	}
}

// findPacked notes whether the rows to give are just the collection's elements as they lie, so that no row needs looking at.
func (r *explodeReader) findPacked() {
	c := r.in.Columns[len(r.in.Columns)-1]
	r.isPacked = c.Encoding == batch.Flat && c.Offsets != nil && len(r.sized)+len(r.sizedParts) == 0
	if !r.isPacked || !r.Outer && c.Validity == nil {
		return
	}
	r.indexes = memory.Scratch(r.indexes, c.Len)
	stock.Lengths(r.indexes, c.Offsets)
	if r.Outer {
		r.isPacked = !column.HasNulls(c) && stock.LeastInt32(r.indexes, 1) > 0
		return
	}
	elements, _ := kernels.SumInts(r.indexes, c.Validity)
	r.isPacked = elements == int64(c.Offsets[c.Len]-c.Offsets[0]) // no NULL hides any
}

// advancePacked is advance without a branch for each row: it counts the rows that start at each element, and adds those up.
func (r *explodeReader) advancePacked(offsets []int32) {
	first, last := offsets[r.row]+r.given, offsets[len(offsets)-1]
	end := first + int32(min(r.batchSize, int(last-first)))
	r.first, r.rows = int(first), memory.Scratch(r.rows, int(end-first))
	clear(r.rows)
	starts := offsets[r.row+1:]
	started, _ := slices.BinarySearch(starts, end)
	for _, start := range starts[:started] {
		r.rows[start-first]++
	}
	stock.RunningEnds(r.rows, r.rows, int32(r.row))
	r.row += started
	r.given = end - offsets[r.row]
	if end == last {
		r.row, r.given = r.in.Len, 0
	}
}

// runBytes returns what it takes to copy some elements at the cursor, each with its row.
func (r *explodeReader) runBytes(first, count int) (bytes int) {
	for _, c := range r.sized {
		bytes += count * column.FlatSize(c, r.row, r.row+1)
	}
	for _, c := range r.sizedParts {
		bytes += column.FlatSize(c, first, first+count)
	}
	return bytes
}

// advance moves the cursor over a batch's worth of elements, and notes their runs and rows.
func (r *explodeReader) advance(collection *batch.Column) {
	r.runs = r.runs[:0]
	n, contiguous := 0, true
	bytes := 0
	for end := int32(-1); r.row < r.in.Len && n < r.batchSize && bytes <= explodedBytes; {
		var first, length int32
		if !collection.IsNull(r.row) {
			values, i := collection.Locate(r.row)
			first, length = values.Offsets[i], values.Offsets[i+1]-values.Offsets[i]
		}
		count := min(length-r.given, int32(r.batchSize-n))
		if count > 0 {
			first += r.given
			bytes += r.runBytes(int(first), int(count))
			if bytes > explodedBytes && n > 0 {
				break
			}
			contiguous = contiguous && (n == 0 || first == end)
			r.runs = append(r.runs, elementRun{int32(r.row), int32(r.in.Resumed) + r.given, first, count})
			n, end = n+int(count), first+count
		} else if r.Outer {
			r.runs = append(r.runs, elementRun{int32(r.row), 0, -1, 1})
			n, contiguous = n+1, false
		}
		r.given += count
		if r.given == length {
			r.row, r.given = r.row+1, 0
		}
	}
	r.first, r.rows = -1, r.rows[:0]
	if contiguous && n > 0 {
		r.first = int(r.runs[0].first)
	}
	for _, run := range r.runs {
		for range run.count {
			r.rows = append(r.rows, run.row)
		}
	}
}

// repeat gives each element the other columns of its row.
func (r *explodeReader) repeat(carried []*batch.Column) error {
	if row := r.rows[0]; row == r.rows[len(r.rows)-1] {
		for i, c := range carried {
			r.batch.Columns = append(r.batch.Columns, r.buffers[i].Repeat(c, int(row), r.batch.Len))
		}
		return nil
	}
	for i, c := range carried {
		repeated, err := r.buffers[i].Take(c, r.rows)
		if err != nil {
			return err
		}
		r.batch.Columns = append(r.batch.Columns, repeated)
	}
	return nil
}

func (r *explodeReader) number(collection *batch.Column) {
	b := r.builders[len(r.Parts)]
	b.Reset()
	positions := column.Extend[int32](b, r.batch.Len)
	if r.isPacked {
		for i, row := range r.rows {
			positions[i] = int32(r.in.Resumed+r.first+i) - collection.Offsets[row]
		}
	} else {
		r.numberRuns(b, positions)
	}
	r.batch.Columns = append(r.batch.Columns, b.Column())
}

func (r *explodeReader) numberRuns(b *column.Builder, positions []int32) {
	at := 0
	for _, run := range r.runs {
		if run.first < 0 {
			b.SetNull(at)
		}
		for i := range run.count {
			positions[at] = run.position + i
			at++
		}
	}
}

func (r *explodeReader) unnest(collection *batch.Column) error {
	if collection.Encoding == batch.Dictionary {
		collection = collection.Entries
	}
	if first := r.first; first >= 0 {
		buffers := r.buffers[len(r.buffers)-len(r.Parts):]
		for i, part := range r.Parts {
			r.batch.Columns = append(r.batch.Columns, buffers[i].Slice(collection.Children[part], first, first+r.batch.Len))
		}
		return nil
	}
	r.indexes = r.indexes[:0]
	for _, run := range r.runs {
		for i := range run.count {
			r.indexes = append(r.indexes, run.first+i)
		}
	}
	for i, part := range r.Parts {
		b := r.builders[i]
		b.Reset()
		b.AppendRowsOrNull(collection.Children[part], r.indexes)
		if err := b.Err(); err != nil {
			return err
		}
		r.batch.Columns = append(r.batch.Columns, b.Column())
	}
	return nil
}

func (r *explodeReader) account() error {
	bytes := 0
	for i := range r.buffers {
		bytes += r.buffers[i].Size()
	}
	for _, b := range r.builders {
		bytes += b.Size()
	}
	return r.memory.Set(bytes)
}
