package batch

import (
	"context"

	"github.com/lanewise/lanewise/typesys"
)

// Source is a table that queries can scan, many at once.
//
// If it also has a method Explain() string, a query's Explain shows that text below its scan.
type Source interface {
	// Schema returns the table's columns, which must pass Validate. The caller must not change them.
	Schema() typesys.Schema
	// Scan starts a pass over the table, which the caller closes.
	Scan(ctx context.Context, request Request) (Scan, error)
}

// Request says what a query needs of a Source.
type Request struct {
	Columns   []int // positions in the schema; batches have these columns, in this order
	BatchSize int   // the most rows in a batch; at least 1
	// Memory, if not nil, is told of the buffers that the scan holds.
	Memory Account
	Hints  Hints
}

// Account counts memory against a query's limit. It is safe for concurrent use.
type Account interface {
	// Reserve is called before allocating. It fails if the bytes would pass the limit.
	Reserve(bytes int) error
	// Release gives back bytes that were reserved.
	Release(bytes int)
}

// Scan is one pass over a Source, cut into morsels that threads take one at a time.
type Scan interface {
	// Morsels returns their number. The table's rows are those of morsel 0, then 1, and so on.
	Morsels() int
	// NewReader returns a reader for one thread. Several threads may call it at once.
	NewReader() Reader
	// Close releases the scan and its readers.
	Close() error
}

// Reader reads morsels, reusing its buffers.
type Reader interface {
	// Start moves to the beginning of a morsel, whose number must be from 0 to Morsels()-1.
	Start(morsel int) error
	// Next returns the morsel's next rows, or nil after the last. The batch is not empty,
	// must not be changed, and is valid until the next call.
	Next() (*Batch, error)
}
