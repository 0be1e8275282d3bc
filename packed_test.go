package lanewise_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lanewise/lanewise"
	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/internal/diag"
	"github.com/lanewise/lanewise/internal/query"
	"github.com/lanewise/lanewise/internal/source/memtable"
	"github.com/lanewise/lanewise/internal/tools/coltest"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/typesys"
)

// packedRows fills one segment, and enough of another for it to be packed.
const packedRows = 1<<16 + 20_001

// packable returns rows that a loaded table stores in each of its ways, and that it stores otherwise in each segment.
func packable() lanewise.Source {
	r := rand.New(rand.NewPCG(5, 6))
	var schema typesys.Schema
	rows := batch.Batch{Len: packedRows}
	add := func(name string, t typesys.Type, nulls bool, put func(b *column.Builder, row int)) {
		b := column.NewBuilder(t)
		for row := range packedRows {
			if put(b, row); nulls && r.IntN(9) == 0 {
				b.SetNull(row)
			}
		}
		schema, rows.Columns = append(schema, typesys.Field{Name: name, Type: t, Nullable: nulls}), append(rows.Columns, b.Finish())
	}
	bigints := func(value func(row int) int64) func(*column.Builder, int) {
		return func(b *column.Builder, row int) { column.Extend[int64](b, 1)[0] = value(row) }
	}
	ints := func(base, span int32) func(*column.Builder, int) {
		return func(b *column.Builder, row int) {
			column.Extend[int32](b, 1)[0] = base + int32(row>>16) + r.Int32N(span)
		}
	}
	floats := []float64{math.Inf(-1), -1.5, math.Copysign(0, -1), 0, 0.05, 0.07, 3, math.Inf(1), math.NaN(), -math.NaN()}
	add("id", bigint, false, bigints(func(row int) int64 { return int64(row) }))
	add("top", bigint, true, bigints(func(int) int64 { return math.MaxInt64 - r.Int64N(256) }))
	add("bottom", bigint, false, bigints(func(row int) int64 { return math.MinInt64 + r.Int64N(257<<(row>>16*20)) }))
	add("wide", bigint, true, bigints(func(row int) int64 { return int64(r.Uint64()) >> (row >> 16 * 60) }))
	add("price", typesys.Type{Kind: typesys.Decimal, Precision: 15, Scale: 2}, true, bigints(func(int) int64 { return r.Int64N(2000) - 1000 }))
	add("moment", typesys.Of(typesys.TimestampNTZ), true, bigints(func(row int) int64 { return 1_700_000_000e6 + int64(row)*1000 }))
	add("n", typesys.Of(typesys.Int), true, ints(1_000_000, 100))
	add("day", typesys.Of(typesys.Date), false, ints(19_000, 1000))
	add("small", typesys.Of(typesys.SmallInt), true, func(b *column.Builder, _ int) { column.Extend[int16](b, 1)[0] = int16(r.IntN(256) - 128) })
	add("d", typesys.Of(typesys.Double), true, func(b *column.Builder, _ int) { column.Extend[float64](b, 1)[0] = floats[r.IntN(len(floats))] })
	add("f", typesys.Of(typesys.Float), false, func(b *column.Builder, row int) {
		column.Extend[float32](b, 1)[0] = float32(r.IntN(64+row>>16)) / 10
	})
	add("ns", typesys.Type{Kind: typesys.TimestampNTZ, Precision: 9}, true, func(b *column.Builder, row int) {
		b.AppendNanos(1_700_000_000e6+2*int64(row), r.Int32N(1000))
	})
	add("word", typesys.Of(typesys.String), true, func(b *column.Builder, row int) { b.AppendBytes(fmt.Appendf(nil, "w%d%d", row>>16, r.IntN(150))) })
	add("text", typesys.Of(typesys.String), true, func(b *column.Builder, row int) { b.AppendBytes(fmt.Appendf(nil, "%06d", row)) })
	return memtable.New(schema, rows)
}

// sameRows compares the results of two queries bit for bit.
func sameRows(t *testing.T, sql string, plain, packed lanewise.Source, options ...lanewise.Option) {
	t.Helper()
	want, got := describe(t, prepare(t, sql, plain)), describe(t, prepare(t, sql, packed, options...))
	if !slices.Equal(got, want) {
		t.Errorf("%s:\ngot  %.400s\nwant %.400s", sql, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func TestPackedTables(t *testing.T) {
	plain := packable()
	loaded, err := lanewise.Load(t.Context(), plain)
	check(t, err)
	live, err := lanewise.NewLiveTable(plain.Schema())
	check(t, err)
	check(t, live.AppendSource(t.Context(), plain))

	const digest = "SELECT count(*), bit_xor(xxhash64(id, top, bottom, wide, price, moment, n, day, small, d, f, word%s)), max(ns), count(ns) FROM t WHERE "
	conditions := []string{
		"id >= 0", "id < 0", "id = 65536", "id BETWEEN 32767 AND 70000", "id > 100.5 AND id <= 200.5", "id = 7.5", "id < 1e3", "id <> 5",
		"top > 9223372036854775700", "top > 5", "top < 5", "top IS NOT NULL", "bottom < -9223372036854775700", "bottom >= 0",
		"wide > 0", "wide BETWEEN -3 AND 3", "price < 2", "price >= -0.005 AND price < 0.015", "price = -9.99", "price > -1.001",
		"moment < TIMESTAMP_NTZ '2023-11-14 22:13:21.0005'", "day > TIMESTAMP_NTZ '2022-02-01 00:00:01'", "day <= DATE '2022-02-01'",
		"n = 1000000", "n > 1000070 AND day < DATE '2023-01-01'", "n < 5000000000", "small <= -128", "small < 1000", "small > NULL",
		"d = 0", "d < 0", "d BETWEEN 0.05 AND 0.07", "d > 1e300", "d = double('nan')", "d < double('nan')", "d = 1", "f <= 0.3", "f > 6.25",
		"ns > TIMESTAMP_NTZ '2023-11-14 22:13:20.07'", "ns <= '2023-11-14 22:13:20.000700500'", "ns > '2023-11-14 22:13:20.000701500'", "word = 'w07'", "word >= 'w1'", "word < 'w1'", "text < '000100'", "text LIKE '07%'",
		"n < 1000040 AND id % 10 = 0 AND word LIKE '%1%' AND f < 3", "id % 2 = 0 AND small % 2 = 0",
		"id % 1000 = 0 OR id BETWEEN 9000 AND 20000", "small > 80 AND (id % 50 = 0 OR id > 30000)", "id % 3 = 0 AND small % 7 = 0 AND n % 2 = 0", "id IN (SELECT id * 50 FROM t WHERE id < 2000)", "n > 1000020 AND id IN (SELECT id * 3 FROM t)",
	}
	for i, condition := range conditions {
		if testing.Short() && i%6 != 2 {
			continue
		}
		sameRows(t, fmt.Sprintf(digest, "")+condition, plain, loaded, lanewise.BatchSize([]int{4096, 1001, 1 << 17}[i%3]))
		sameRows(t, fmt.Sprintf(digest, ", text")+condition, plain, live)
	}
	for _, sql := range []string{
		"SELECT * FROM t WHERE n = 1000001 AND id % 4 = 0",
		"SELECT * FROM t ORDER BY text DESC LIMIT 5",
		"SELECT word, id FROM t ORDER BY word NULLS LAST, id LIMIT 5",
		"SELECT id, text, f, word FROM t ORDER BY day, id OFFSET 85500",
		"SELECT id FROM t WHERE 10 div (id - 9000) = 0 AND n > 1000050 LIMIT 3",
		// The ranges of the second segment rule overflow out, and those of the first do not.
		"SELECT id % 3, sum(price * (1 - price)), sum(id * n), avg(wide), avg(top), try_sum(bottom) FROM t WHERE small > 0 GROUP BY 1",
	} {
		sameRows(t, sql, plain, loaded)
	}
	sameRows(t, "SELECT * FROM t WHERE id > 85500 AND n > 1000050", plain, loaded, lanewise.BatchSize(5))
	if _, err := countRows(t.Context(), prepare(t, "SELECT id FROM t WHERE 10 div (id - 9000) = 0", loaded)); err == nil {
		t.Error("a filter divided by zero without an error")
	}

	_, err = live.DropBefore("moment", time.UnixMicro(1_700_000_030e6).UTC())
	check(t, err)
	sameRows(t, fmt.Sprintf(digest, ", text")+"moment IS NULL OR moment >= TIMESTAMP_NTZ '2023-11-14 22:13:50'", plain, live)
	wantIntegers(t, "SELECT count(*) FROM t WHERE moment < TIMESTAMP_NTZ '2023-11-14 22:13:50'", live, 0)

	t.Run("a scan gives ordinary columns", func(t *testing.T) {
		for i := range plain.Schema() {
			request := batch.Request{Columns: []int{i}, BatchSize: 5003}
			if got, want := firstOfBatches(t, loaded, request), firstOfBatches(t, plain, request); !slices.Equal(got[:100], want[:100]) {
				t.Errorf("column %d: got %v, want %v", i, got, want)
			}
		}
	})
	t.Run("text has bounds", func(t *testing.T) {
		for _, sql := range []string{"SELECT id FROM t WHERE word = 'w17'", "SELECT id FROM t WHERE text < '01'", "SELECT id FROM t ORDER BY text DESC LIMIT 1"} {
			if plan, err := prepare(t, sql, loaded).Analyze(t.Context(), nil); err != nil || !strings.Contains(plan, "read 1 of 2 segments") {
				t.Errorf("%s: got error %v and\n%s", sql, err, plan)
			}
		}
	})
	t.Run("known ranges drop overflow checks", func(t *testing.T) {
		for _, sql := range []string{
			"SELECT try_multiply(wide, id) FROM t", "SELECT sum(try_multiply(wide, id) % 10) FROM t", "SELECT id FROM t WHERE try_multiply(wide, id) > 5",
		} {
			for _, table := range []lanewise.Source{loaded, live} {
				plan, err := prepare(t, sql, table).Analyze(t.Context(), nil)
				if err != nil || !regexp.MustCompile(`MulInt64.* [1-9][0-9](\.[0-9])?% known not to overflow`).MatchString(plan) {
					t.Errorf("%s: want no check in the second segment alone, but got error %v and\n%s", sql, err, plan)
				}
			}
			sameRows(t, sql, plain, loaded)
		}
		for _, sql := range []string{"SELECT wide * id FROM t", "SELECT max(top + id) FROM t", "SELECT id FROM t WHERE n * 2200 > small"} {
			if _, err := countRows(t.Context(), prepare(t, sql, loaded)); err == nil || !strings.Contains(err.Error(), "ARITHMETIC_OVERFLOW") {
				t.Errorf("%s: got error %v", sql, err)
			}
		}
	})
	t.Run("the declaration differs", func(t *testing.T) {
		const sql = "SELECT count(*), sum(id) FROM t WHERE n > 1000090"
		count := func(declared typesys.Field, table lanewise.Source) (rows []string, _ error) {
			schema := slices.Clone(plain.Schema())
			schema[schema.Index(declared.Name)] = declared
			q, err := query.Prepare(diag.Source{Text: sql}, query.Tables{"t": memtable.New(schema)}, query.Options{})
			check(t, err)
			for b, err := range q.Plan.Run(t.Context(), query.Tables{"t": table}, nil, query.Options{}) {
				if err != nil {
					return nil, err
				}
				rows = append(rows, coltest.Row(b.Columns[0], 0), coltest.Row(b.Columns[1], 0))
			}
			return rows, nil
		}
		wider := typesys.Field{Name: "n", Type: bigint, Nullable: true}
		want, err := count(wider, plain)
		check(t, err)
		if got, err := count(wider, loaded); err != nil || !slices.Equal(got, want) {
			t.Errorf("declared wider: got %v and error %v, want %v", got, err, want)
		}
		if _, err := count(typesys.Field{Name: "n", Type: typesys.Of(typesys.Int)}, loaded); err == nil || !strings.Contains(err.Error(), "declared NOT NULL") {
			t.Errorf("declared NOT NULL: got error %v", err)
		}
	})
}

// firstOfBatches returns the first ten rows of each batch of a scan of one column.
func firstOfBatches(t *testing.T, source lanewise.Source, request batch.Request) (rows []string) {
	scan, err := source.Scan(t.Context(), request)
	check(t, err)
	reader := scan.NewReader()
	check(t, reader.Start(0))
	for {
		b, err := reader.Next()
		check(t, err)
		if b == nil {
			check(t, scan.Close())
			return rows
		}
		check(t, column.Check(b.Columns[0], &source.Schema()[request.Columns[0]].Type, b.Len))
		for row := range 10 {
			rows = append(rows, coltest.Row(b.Columns[0], row))
		}
	}
}

func TestBoundsOfLongText(t *testing.T) {
	long := strings.Repeat("x", 100)
	values := slices.Repeat([]string{long + "a"}, 1<<16+2)
	values[1], values[1<<16] = long+"c", strings.Repeat("\xff", 100)
	source, err := lanewise.FromSlices(lanewise.Slice("s", typesys.Of(typesys.String), values))
	check(t, err)
	loaded, err := lanewise.Load(t.Context(), source)
	check(t, err)
	for _, test := range []string{"=", "<>", "<", ">", "<="} {
		sameRows(t, fmt.Sprintf("SELECT count(*) FROM t WHERE s %s '%sc'", test, long), source, loaded)
	}
}
