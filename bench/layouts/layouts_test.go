package layouts

import (
	"bytes"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	goarrow "github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lanewise/lanewise/bench/harness"
	"github.com/lanewise/lanewise/runtime/arrow"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/runtime/layout"
	"github.com/lanewise/lanewise/runtime/rows"
	"github.com/lanewise/lanewise/runtime/unsaferow"
)

const batchRows = 1024

func orders(n int) []OrdersRecord {
	r, records := rand.New(rand.NewPCG(1, 2)), make([]OrdersRecord, n)
	for i := range records {
		records[i] = OrdersRecord{
			ID: int64(i), Customer: r.Int64(), Quantity: r.Int32N(100), Store: int16(r.IntN(500)), Paid: r.IntN(2) == 0,
			Price: r.Float64(), Weight: r.Float32(), City: []string{"Oslo", "Lisbon", "Buenos Aires", "Ulaanbaatar"}[r.IntN(4)],
		}
		if r.IntN(10) > 0 {
			records[i].Discount = sql.Null[float64]{V: r.Float64(), Valid: true}
		}
		if r.IntN(10) == 0 {
			records[i].Coupon = sql.Null[int32]{V: r.Int32(), Valid: true}
		}
	}
	return records
}

func ordersBatch(b *testing.B, n int) *batch.Batch {
	columns, err := arrow.FromRecord(build(array.NewRecordBuilder(memory.DefaultAllocator, ordersArrow), orders(n)))
	harness.Check(b, err)
	return columns
}

var ordersArrow = arrow.ToSchema(OrdersSchema(), arrow.Options{})

func measure(b *testing.B, name string, f func()) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			f()
		}
	})
}

// measureOurs times a conversion on each target, and its limit: a copy of the bytes that it reads and writes.
func measureOurs(b *testing.B, name string, limit, convert func()) {
	for target := range harness.OnTargets(b) {
		measure(b, name+"/"+target.String(), convert)
	}
	measure(b, name+"/"+harness.Limit, limit)
}

func BenchmarkUnsafeRow(b *testing.B) {
	columns := ordersBatch(b, batchRows)
	encoder, decoder := unsaferow.NewEncoder(OrdersSchema()), unsaferow.NewDecoder(OrdersSchema())
	encoded, err := encoder.Encode(columns)
	harness.Check(b, err)
	var written unsaferow.Rows
	read := make([]batch.Column, len(columns.Columns))
	readRows(read, OrdersSchema(), encoded)
	again := &batch.Batch{Len: batchRows}
	for i := range read {
		again.Columns = append(again.Columns, &read[i])
	}
	if writeRows(&written, again); !bytes.Equal(written.Data, encoded.Data) {
		b.Fatal("the loops give other bytes")
	}

	limit := harness.Copier(harness.ColumnBytes(columns.Columns) + len(written.Data) + harness.Size(written.Offsets))
	measureOurs(b, "encode", limit, func() { _, err = encoder.Encode(columns); harness.Check(b, err) })
	measure(b, "encode/loop", func() { writeRows(&written, columns) })
	measureOurs(b, "decode", limit, func() { _, err = decoder.Decode(written); harness.Check(b, err) })
	measure(b, "decode/loop", func() { readRows(read, OrdersSchema(), written) })
}

// BenchmarkStructsToArrow converts 64 chunks in each run of a plan, as a stream would.
func BenchmarkStructsToArrow(b *testing.B) {
	chunks := slices.Repeat([][]OrdersRecord{orders(batchRows)}, 64)
	copyChunk := harness.Copier(harness.Size(chunks[0]) + harness.ColumnBytes(ordersBatch(b, batchRows).Columns))
	limit := func() {
		for range chunks {
			copyChunk()
		}
	}
	builder := array.NewRecordBuilder(memory.DefaultAllocator, ordersArrow)
	for _, c := range []struct {
		name    string
		structs layout.Definition
	}{{"generated", OrdersLayout()}, {"stock", rows.Definition[OrdersRecord]()}} {
		registry, err := layout.NewRegistry(c.structs, arrow.Definition(arrow.Options{}))
		harness.Check(b, err)
		plan, err := layout.NewPlan(registry, layout.From(rows.Layout[OrdersRecord](), OrdersSchema(), chunks...), arrow.Layout)
		harness.Check(b, err)
		for record, err := range plan.Run(b.Context()) {
			if harness.Check(b, err); !array.RecordEqual(record, build(builder, chunks[0])) {
				b.Fatal("the builders give another record")
			}
		}
		measureOurs(b, c.name, limit, func() {
			for _, err := range plan.Run(b.Context()) {
				harness.Check(b, err)
			}
		})
		measure(b, c.name+"/loop", func() {
			for _, chunk := range chunks {
				build(builder, chunk).Release()
			}
		})
	}
}

// BenchmarkArrowAndBack shares its buffers, so it can beat the limit, which copies them once.
func BenchmarkArrowAndBack(b *testing.B) {
	for _, n := range []int{1 << 10, 1 << 20} {
		columns, schema := ordersBatch(b, n), OrdersSchema()
		// Strings are left out: their offsets are checked on the way in.
		columns.Columns, schema = columns.Columns[:9], schema[:9]
		measureOurs(b, fmt.Sprint("rows=", n), harness.Copier(2*harness.ColumnBytes(columns.Columns)), func() {
			record, err := arrow.ToRecord(schema, columns, arrow.Options{})
			harness.Check(b, err)
			_, err = arrow.FromRecord(record)
			harness.Check(b, err)
			record.Release()
		})
	}
}

func build(builder *array.RecordBuilder, records []OrdersRecord) goarrow.RecordBatch {
	builder.Reserve(len(records))
	f := builder.Fields()
	id, customer, quantity, store := f[0].(*array.Int64Builder), f[1].(*array.Int64Builder), f[2].(*array.Int32Builder), f[3].(*array.Int16Builder)
	paid, price, weight := f[4].(*array.BooleanBuilder), f[5].(*array.Float64Builder), f[6].(*array.Float32Builder)
	discount, coupon, city := f[7].(*array.Float64Builder), f[8].(*array.Int32Builder), f[9].(*array.StringBuilder)
	for i := range records {
		r := &records[i]
		id.Append(r.ID)
		customer.Append(r.Customer)
		quantity.Append(r.Quantity)
		store.Append(r.Store)
		paid.Append(r.Paid)
		price.Append(r.Price)
		weight.Append(r.Weight)
		if r.Discount.Valid {
			discount.Append(r.Discount.V)
		} else {
			discount.AppendNull()
		}
		if r.Coupon.Valid {
			coupon.Append(r.Coupon.V)
		} else {
			coupon.AppendNull()
		}
		city.Append(r.City)
	}
	return builder.NewRecordBatch()
}
