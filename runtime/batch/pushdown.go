package batch

import "github.com/lanewise/lanewise/kernels"

// Hints tell a Source what work a query lets it leave out. It may ignore any of them, since the
// query still filters and unnests what it is given. Columns are positions in Request.Columns.
type Hints struct {
	// Conditions are all true of every row that the query keeps.
	Conditions []Condition
	// Filter, if not nil, tells from a few columns which rows the query may keep.
	Filter *Filter
	// Unused lists the parts of nested columns that the query never looks at, and that may be NULL.
	Unused []Path
	// Unnest, if not nil, is a collection whose elements the query only takes one by one. A row
	// may then be given several times, each time with the next of its elements: see Batch.Resumed.
	Unnest Path
}

// Path names a column, or a part of one: the column, then a position in Type.Fields for each level.
type Path []int

// Test is the form of a Condition. Later releases may add tests: a Source must take one that it
// does not know to hold of every row.
type Test uint8

// The tests. The comparisons are SQL's: false of NULL, and with NaN above all numbers.
const (
	Equal Test = iota
	NotEqual
	Less
	LessOrEqual
	Greater
	GreaterOrEqual
	IsNull
	IsNotNull
	AllOf // all of Terms hold
	AnyOf // one of Terms holds
)

// Condition is a test of a column, or of a field of a STRUCT.
type Condition struct {
	Test Test
	Path Path
	// Value is what a comparison compares with: one row that is not NULL. Its type is the column's,
	// or one to which SQL widens that: another number, a more precise timestamp, or TIMESTAMP_NTZ
	// for a DATE.
	Value *Column
	// Terms are the parts of AllOf and AnyOf, which have no Path.
	Terms []Condition
}

// Filter evaluates a query's WHERE clause for a Source.
type Filter struct {
	Columns []int // those that it looks at
	// New returns a function for one thread. Given a batch in which those columns are set,
	// it returns a bit for each row that the query may keep, or nil for all.
	New func() (func(*Batch) kernels.Bitmap, error)
}
