package join

import (
	"bytes"
	"slices"

	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/internal/exec/rowstore"
	"github.com/lanewise/lanewise/internal/memory"
	"github.com/lanewise/lanewise/kernels"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/typesys"
)

// gatherer makes some columns of pairs. They are valid until its next call for the same side.
type gatherer struct {
	probe   []column.Buffer
	build   []rowstore.Gatherer
	padded  []paddedColumn
	counter column.Counter
	ids     []rowstore.ID
	paired  kernels.Bitmap // the pairs that have a build row
}

// paddedColumn is a build column with NULLs for the pairs that have no build row.
type paddedColumn struct {
	column   batch.Column
	validity kernels.Bitmap
	null     *batch.Column
}

// probeColumns sets dst to some rows of some columns.
func (g *gatherer) probeColumns(dst []*batch.Column, in *batch.Batch, columns []int, rows []int32) (err error) {
	g.probe = memory.Reuse(g.probe, len(columns))
	isWhole := len(columns) > 0 && g.isAll(rows, in.Len)
	for i, from := range columns {
		dst[i] = in.Columns[from]
		if isWhole {
			continue
		}
		if dst[i], err = g.probe[i].Take(dst[i], rows); err != nil {
			return err
		}
	}
	return nil
}

// isAll reports whether some rows are those from 0 to n-1.
func (g *gatherer) isAll(rows []int32, n int) bool {
	if len(rows) != n {
		return false
	}
	return bytes.Equal(column.AsBytes(rows), column.AsBytes(g.counter.First(n)))
}

// buildColumns is probeColumns for the other side. No ID may be noRow.
func (g *gatherer) buildColumns(dst []*batch.Column, store *rowstore.Store, columns []int, ids []rowstore.ID) (err error) {
	g.build = memory.Reuse(g.build, len(columns))
	for i, from := range columns {
		if dst[i], err = g.build[i].Gather(store, from, ids); err != nil {
			return err
		}
	}
	return nil
}

// paddedColumns is buildColumns, but gives NULLs for noRow.
func (g *gatherer) paddedColumns(dst []*batch.Column, store *rowstore.Store, columns []int, ids []rowstore.ID) error {
	if len(columns) == 0 || !slices.Contains(ids, noRow) {
		return g.buildColumns(dst, store, columns, ids)
	}
	n := len(ids)
	g.padded = memory.Reuse(g.padded, len(columns))
	g.ids = append(g.ids[:0], ids...)
	g.paired = filledBitmap(g.paired, n, true)
	for i, id := range ids {
		if id == noRow {
			g.ids[i] = 0
			g.paired.Set(i, false)
		}
	}
	if g.paired.First(n) < 0 {
		for i, from := range columns {
			dst[i] = g.padded[i].nulls(store.Column(from).Type, n)
		}
		return nil
	}
	if err := g.buildColumns(dst, store, columns, g.ids); err != nil {
		return err
	}
	for i := range columns {
		dst[i] = g.padded[i].mask(dst[i], g.paired)
	}
	return nil
}

func (p *paddedColumn) nulls(t typesys.Type, n int) *batch.Column {
	if p.null == nil {
		p.null = column.ConstantNull(t)
	}
	p.null.Len = n
	return p.null
}

func (p *paddedColumn) mask(c *batch.Column, valid kernels.Bitmap) *batch.Column {
	p.column = *c
	p.column.Validity = valid
	if c.Validity != nil {
		p.validity = column.Resize(p.validity, len(valid))
		kernels.And(p.validity, c.Validity, valid, c.Len)
		p.column.Validity = p.validity
	}
	return &p.column
}

func (g *gatherer) size() (total int) {
	for i := range g.probe {
		total += g.probe[i].Size()
	}
	for i := range g.build {
		total += g.build[i].Size()
	}
	return total
}

func (g *gatherer) free() {
	for i := range g.build {
		g.build[i].Free()
	}
}
