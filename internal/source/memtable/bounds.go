package memtable

import (
	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/internal/source/stats"
	"github.com/lanewise/lanewise/kernels"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/typesys"
)

// boundsOf returns what lets scans skip a segment by one of its columns.
func boundsOf(c *batch.Column) stats.Bounds {
	b := stats.Bounds{NoNulls: !column.HasNulls(c)}
	b.AllNull = c.Validity != nil && c.Validity.First(c.Len) < 0
	if b.AllNull {
		return b
	}
	ends := column.NewBuilder(c.Type)
	switch t := c.Type; {
	case t.Layout() == typesys.Variable:
		b.Min, b.Max = textBounds(c)
		return b
	case t.Kind == typesys.Float:
		column.AppendSlice(ends, extremes[float32](c, c.Validity))
	case t.Kind == typesys.Double:
		column.AppendSlice(ends, extremes[float64](c, c.Validity))
	case t.Kind == typesys.DecFloat:
		return b
	case t.Layout() == typesys.Nanos:
		micros := extremes[int64](c.Children[0], c.Validity)
		ends.AppendNanos(micros[0], 0)
		ends.AppendNanos(micros[1], 999)
	case t.Width() == 1:
		column.AppendSlice(ends, extremes[int8](c, c.Validity))
	case t.Width() == 2:
		column.AppendSlice(ends, extremes[int16](c, c.Validity))
	case t.Width() == 4:
		column.AppendSlice(ends, extremes[int32](c, c.Validity))
	case t.Width() == 8:
		column.AppendSlice(ends, extremes[int64](c, c.Validity))
	default:
		return b
	}
	b.Min, b.Max = stats.ValueAt(ends.Column(), 0), stats.ValueAt(ends.Column(), 1)
	b.NoNaNs = !b.Max.IsNaN()
	return b
}

func extremes[T int8 | int16 | int32 | int64 | float32 | float64](c *batch.Column, valid kernels.Bitmap) []T {
	values := batch.Values[T](c)[:c.Len]
	least, _ := kernels.Min(values, valid)
	greatest, _ := kernels.Max(values, valid)
	return []T{least, greatest}
}

// boundsAt takes a path that starts with a place among some columns.
func (s *segment) boundsAt(columns []int, path batch.Path) stats.Bounds {
	if s.bounds == nil || len(path) > 1 {
		return stats.Bounds{}
	}
	return s.bounds[columns[path[0]]]
}

// wanted returns the segments that a request's conditions do not rule out.
func (t *Table) wanted(request batch.Request) (segments []segment) {
	if len(t.segments) < 2 || t.segments[0].bounds == nil || len(request.Hints.Conditions) == 0 {
		return t.segments
	}
	condition := stats.AllOf(request.Hints.Conditions...)
	for _, s := range t.segments {
		if condition.MayHold(func(path batch.Path) stats.Bounds { return s.boundsAt(request.Columns, path) }) {
			segments = append(segments, s)
		}
	}
	return segments
}

// Bounds implements stats.Scan.
func (s *tableScan) Bounds(morsel, column int) stats.Bounds {
	return s.segments[morsel].boundsAt(s.columns, batch.Path{column})
}

// Magnitude implements stats.Measured.
func (s *tableScan) Magnitude(morsel, column int) float64 {
	bounds := s.Bounds(morsel, column)
	return bounds.Magnitude()
}

// Exact implements stats.Scan. The bounds are not exact for all types, and the rows are quick to read.
func (s *tableScan) Exact(int) (*stats.Exact, error) { return nil, nil }
