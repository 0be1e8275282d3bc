// Package rowstore holds the rows of an operator that needs all of its input, and reads them back by ID.
//
// Rows are kept by column, in chunks that never move. An ID is a chunk's number above a row's place in
// it: with chunks of up to 8 rows, row 2 of chunk 3 has ID 3<<3 | 2. An operator works on IDs, such as by
// sorting them, and gathers values only for the rows that it gives out:
//
//	collector.Begin(account, stable) // then each thread feeds its collector.Writer
//	collector.Seal()
//	prices, err := gatherer.Gather(&collector.Store, priceColumn, ids)
//	collector.Release() // the chunks' buffers go back to the pool
package rowstore

import (
	"cmp"
	"errors"
	"math"
	"math/bits"
	"slices"

	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/internal/exec/run"
	"github.com/lanewise/lanewise/internal/lane/stock"
	"github.com/lanewise/lanewise/internal/memory"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/typesys"
)

// ChunkRows is the most rows in a Chunk.
const ChunkRows = 1 << 14

// Chunk is consecutive rows. Its columns are flat, or dictionaries of strings.
type Chunk struct {
	batch.Batch
	Thread int // whose consumer stored it

	first   run.Position
	columns []batch.Column
	memory  *memory.Reservation
	buffers [][]byte // those that the chunk owns
}

// Reset gives an empty chunk a shape. Each column must then be set by Copy or Refer.
func (c *Chunk) Reset(r *memory.Reservation, rows, columns int) {
	c.memory, c.Len = r, rows
	c.columns = memory.Reuse(c.columns, columns)
	c.Columns = memory.Reuse(c.Columns, columns)
	for i := range c.columns {
		c.Columns[i] = &c.columns[i]
	}
}

// Refer makes column i share the buffers of src, which must not change.
func (c *Chunk) Refer(i int, src *batch.Column) { c.columns[i] = *src }

// Copy makes column i a copy of all of src's buffers, but for a dictionary's entries.
func (c *Chunk) Copy(i int, src *batch.Column) error {
	c.Refer(i, src)
	return c.own(&c.columns[i])
}

// own replaces a column's buffers by copies.
func (c *Chunk) own(values *batch.Column) error {
	offsets := column.AsBytes(values.Offsets)
	for _, buffer := range [...]*[]byte{(*[]byte)(&values.Validity), &values.Data, &offsets} {
		var copied []byte
		if err := memory.Resize(c.memory, &copied, len(*buffer)); err != nil {
			return err
		}
		if copied != nil {
			copy(copied, *buffer)
			c.buffers = append(c.buffers, copied)
		}
		*buffer = copied
	}
	values.Offsets = column.As[int32](offsets)
	values.Children = slices.Clone(values.Children)
	for i, child := range values.Children {
		copied := *child
		values.Children[i] = &copied
		if err := c.own(&copied); err != nil {
			return err
		}
	}
	return nil
}

// Free empties the chunk, and gives its buffers back.
func (c *Chunk) Free() {
	for i := range c.buffers {
		memory.Free(c.memory, &c.buffers[i])
	}
	c.buffers = c.buffers[:0]
	clear(c.columns)
}

// AppendChunk appends an empty chunk, which is one that lies past the slice's length if there is any.
func AppendChunk(chunks []*Chunk) []*Chunk {
	last := len(chunks)
	chunks = memory.Reuse(chunks, last+1)
	if chunks[last] == nil {
		chunks[last] = new(Chunk)
	}
	return chunks
}

// ID names a row of a Store. IDs ascend in the order of the rows.
type ID = uint32

// Store is chunks in order. It does not own them.
type Store struct {
	Chunks  []*Chunk
	Rows    int
	Shift   uint // the bits of an ID that give a row's place in its chunk
	columns []Column
}

var errTooManyRows = errors.New("a sort, a window or the build side of a join takes at most 2,147,483,647 rows")

// Collect makes the store the rows of some writers, in the order of their positions.
func (s *Store) Collect(types []typesys.Type, writers ...*Writer) error {
	s.Chunks = s.Chunks[:0]
	for _, w := range writers {
		if err := w.sealStaged(); err != nil {
			return err
		}
		s.Chunks = append(s.Chunks, w.chunks...)
	}
	slices.SortStableFunc(s.Chunks, func(a, b *Chunk) int { return cmp.Compare(a.first, b.first) })
	return s.Index(types)
}

// Index prepares the chunks for reading by ID.
func (s *Store) Index(types []typesys.Type) error {
	rows, longest := int64(0), 1
	for _, c := range s.Chunks {
		rows += int64(c.Len)
		longest = max(longest, c.Len)
	}
	s.Rows, s.Shift = int(rows), ShiftFor(longest)
	if rows > math.MaxInt32 || s.IDBits() > 32 {
		return errTooManyRows
	}
	s.columns = memory.Reuse(s.columns, len(types))
	for i, t := range types {
		stored := &s.columns[i]
		stored.Parts = stored.Parts[:0]
		for _, c := range s.Chunks {
			stored.Parts = append(stored.Parts, c.Columns[i])
		}
		stored.Index(t, s.Shift)
	}
	return nil
}

// Encode makes a column of strings codes into one dictionary, which has an entry for each row. The caller counts that.
func (s *Store) Encode(index int) {
	c := &s.columns[index]
	values := column.NewBuilder(c.Type)
	for _, part := range c.Parts {
		values.AppendRange(part, 0, part.Len)
	}
	entries := values.Finish()
	entries.Validity = nil
	codes := make([]int32, s.Rows)
	stock.ProgressionInt32(codes, 0, 1)
	for _, part := range c.Parts {
		*part = dictionaryOf(&batch.Column{Len: part.Len, Validity: part.Validity, Data: column.AsBytes(codes[:part.Len])}, c.Type, entries)
		codes = codes[part.Len:]
	}
	c.Index(c.Type, s.Shift)
}

// Forget drops what Index keeps of the chunks, so that their buffers can be collected.
func (s *Store) Forget() {
	for i := range s.columns {
		s.columns[i].forget()
	}
}

// Column returns a column of an indexed store.
func (s *Store) Column(i int) *Column { return &s.columns[i] }

// Positions gives those that some rows had in their source.
func (s *Store) Positions(dst []run.Position, ids []ID) {
	for i, id := range ids {
		dst[i] = s.Chunks[id>>s.Shift].first + run.Position(id&(1<<s.Shift-1))
	}
}

// RowsForBatch returns how many of some rows, from the first on, to gather at once from so many first columns.
func (s *Store) RowsForBatch(columns int, ids []ID, batchBytes int) int {
	stored := s.columns[:columns]
	if !slices.ContainsFunc(stored, func(c Column) bool { return c.hasLargeValues }) {
		return len(ids)
	}
	bytes := 0
	for n, id := range ids {
		for i := range stored {
			if c := &stored[i]; c.hasLargeValues {
				bytes += column.RowSize(c.Locate(id))
			}
		}
		if bytes >= batchBytes {
			return n + 1
		}
	}
	return len(ids)
}

// IDBits returns the bits that the store's IDs need.
func (s *Store) IDBits() uint { return s.Shift + uint(bits.Len(uint(max(len(s.Chunks)-1, 0)))) }

// ShiftFor returns the Shift of a store whose longest chunk has so many rows.
func ShiftFor(rows int) uint { return uint(bits.Len(uint(rows - 1))) }

// Types returns the types of a schema's columns.
func Types(schema typesys.Schema) []typesys.Type {
	types := make([]typesys.Type, len(schema))
	for i, f := range schema {
		types[i] = f.Type
	}
	return types
}
