package exec

import (
	"slices"

	"github.com/lanewise/lanewise/internal/exec/join"
	"github.com/lanewise/lanewise/internal/memory"
	"github.com/lanewise/lanewise/internal/source/files"
	"github.com/lanewise/lanewise/kernels"
	"github.com/lanewise/lanewise/runtime/batch"
)

// keyFilter is a join's run-time filter on a column.
type keyFilter struct {
	*join.Filter
	column int
}

// keyFilters is those on the rows at one place in a plan.
//
// The joins still test every row, so a filter need not, and how many it tests varies from run to run. So that
// this cannot decide whether a query fails, none passes an operator that may. One that is handed to another
// feed is applied in full before its sink, which therefore always takes the same rows.
type keyFilters []keyFilter

// through moves filters to the input of an operator, given the origins of its first columns. It also returns those that stay.
func (filters keyFilters) through(origins []int) (moved, left keyFilters) {
	for _, f := range filters {
		if f.column < len(origins) && origins[f.column] != computed {
			moved = append(moved, keyFilter{f.Filter, origins[f.column]})
		} else {
			left = append(left, f)
		}
	}
	return moved, left
}

// completeBuilds runs the build sides of the pipeline's joins, the last first, and takes their filters and those
// that were handed to its feed as far towards the source as they go. It stops, and reports false, at a join that no row would pass.
func (p *pipelineState) completeBuilds(handed keyFilters) (mayMatch bool, err error) {
	p.siftings = memory.Reuse(p.siftings, len(p.path)+1)
	filters := handed
	for i, o := range slices.Backward(p.path) {
		k, above := o.keeps(), filters
		if k.mayFail {
			k.columns = nil
		}
		filters, p.siftings[i+1].filters = above.through(k.columns)
		if k.selects {
			p.siftings[i+1].filters, p.siftings[i].isEarly = above, true
		}
		if n, ok := o.(*Join); ok {
			own, mayMatch, err := n.complete(p.run, above)
			if !mayMatch || err != nil {
				return false, err
			}
			filters = append(own, filters...)
		}
	}
	p.reaching, p.siftings[0].filters = filters, filters
	p.siftings[len(p.path)] = sifting{filters: handed, isExact: true}
	if p.isTail {
		return true, p.run.builds[p.source.(*Join)].complete(p.run, nil)
	}
	return true, nil
}

// prepareSiftings follows the opening of the source, which may have taken some of them over.
func (p *pipelineState) prepareSiftings() (err error) {
	for i := range p.siftings {
		s := &p.siftings[i]
		if !s.isExact && (p.rows.splitsRows || i == 0 && p.rows.isSifted) {
			s.filters = nil
		}
		if s.filters, err = s.filters.sieving(); err != nil {
			return err
		}
	}
	return nil
}

// conditions returns the bounds, which statistics can rule out.
func (filters keyFilters) conditions() (conditions []batch.Condition) {
	for _, f := range filters {
		conditions = append(conditions, f.Conditions(f.column)...)
	}
	return conditions
}

// sieving returns those that can test rows.
func (filters keyFilters) sieving() (ready keyFilters, err error) {
	for _, f := range filters {
		isReady, err := f.PrepareSieves()
		if err != nil {
			return nil, err
		}
		if isReady {
			ready = append(ready, f)
		}
	}
	return ready, nil
}

// stages returns sieving filters as a scan that selects runs them.
func (filters keyFilters) stages() (stages []files.Stage) {
	for _, f := range filters {
		newTest := func(*memory.Reservation, func(int) float64) (files.Test, error) {
			var sieve join.Sieve
			sieve.Open(f.Filter, false)
			return func(b *batch.Batch, selected kernels.Bitmap) error { return sieve.Sift(b.Columns[f.column], selected) }, nil
		}
		stages = append(stages, files.Stage{Columns: []int{f.column}, MayMove: true, TakesEntries: true, New: newTest})
	}
	return stages
}

// hint returns sieving filters as any other scan takes them, or nil if they read all of so many columns.
func (filters keyFilters) hint(columns int) *batch.Filter {
	hint := new(batch.Filter)
	for _, f := range filters {
		hint.Columns = append(hint.Columns, f.column)
	}
	slices.Sort(hint.Columns)
	hint.Columns = slices.Compact(hint.Columns)
	if len(hint.Columns) == 0 || len(hint.Columns) == columns {
		return nil
	}
	hint.New = func() (func(*batch.Batch) kernels.Bitmap, error) {
		sieves := make([]join.Sieve, len(filters))
		for i, f := range filters {
			sieves[i].Open(f.Filter, false)
		}
		var selected kernels.Bitmap
		return func(b *batch.Batch) kernels.Bitmap {
			selected = files.SelectAll(selected, b.Len)
			for i, f := range filters {
				if sieves[i].Sift(b.Columns[f.column], selected) != nil {
					return nil
				}
			}
			return selected
		}, nil
	}
	return hint
}
