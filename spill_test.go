package lanewise_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/lanewise/lanewise"
	"github.com/lanewise/lanewise/internal/memory"
	"github.com/lanewise/lanewise/internal/query"
	"github.com/lanewise/lanewise/runtime/batch"
)

// spillingAt makes each operator spill once it holds so many bytes, whatever the limit.
func spillingAt(bytes int64) lanewise.Option {
	return func(o *query.Options) { o.Spill.Allowance = bytes }
}

// disk watches a run's spill files, and fails one of its reads or writes.
type disk struct {
	created, open, calls atomic.Int64
	failsAt              int64 // counting from 1; 0 for never
}

func (d *disk) option(o *query.Options) {
	o.Spill.Wrap = func(s memory.Storage) memory.Storage {
		d.created.Add(1)
		d.open.Add(1)
		return diskFile{s, d}
	}
}

type diskFile struct {
	memory.Storage
	disk *disk
}

func (f diskFile) ReadAt(p []byte, offset int64) (int, error) {
	if f.disk.calls.Add(1) == f.disk.failsAt {
		return 0, syscall.EIO
	}
	return f.Storage.ReadAt(p, offset)
}

func (f diskFile) WriteAt(p []byte, offset int64) (int, error) {
	if f.disk.calls.Add(1) == f.disk.failsAt {
		return 0, syscall.ENOSPC
	}
	return f.Storage.WriteAt(p, offset)
}

func (f diskFile) Close() error {
	f.disk.open.Add(-1)
	return f.Storage.Close()
}

// varied has columns of many types, with NULLs and ties. Most of its rows have one value of big.
const varied = `WITH v AS (SELECT n, least(n % 9, 2) AS big, n * 7919 % 211 AS k, nullif(n * 31 % 17, 3) AS small,
	IF(n % 5 = 0, NULL, concat('s', n * 13 % 101)) AS s, IF(n % 7 = 0, -0D, (n * 37 % 53 - 20) / 4D) AS x,
	CAST(n % 23 AS DECFLOAT) * IF(n % 2 = 0, 1.0DF, 1.00DF) AS money, array(n % 3, n % 4) AS list, n % 3 = 0 AS flag,
	CAST(TIMESTAMP_NTZ '2024-01-01 00:00:00.000000001' + n % 97 * INTERVAL 1 SECOND AS TIMESTAMP_NTZ(9)) AS at FROM t) `

// sameWhenSpilled fails unless a query spills and gives the same lines, in any order if it has a join.
func sameWhenSpilled(t *testing.T, sql string, rows int, hasJoin bool) {
	t.Helper()
	if testing.Short() {
		rows = min(rows, 90)
	}
	tables := lanewise.Tables{"t": &counter{morsels: 6, morselRows: rows / 6}}
	lines := func(options ...lanewise.Option) [][]byte {
		_, text, err := answer(t, varied+sql, tables, nil, options...)
		if err != nil {
			t.Fatalf("%s: %v", sql, err)
		}
		lines := bytes.Split(text, []byte("\n"))
		if hasJoin {
			slices.SortFunc(lines, bytes.Compare)
		}
		return lines
	}
	want := lines()
	for threads, allowance := range map[int]int64{1: 2_000, 3: 1} {
		var d disk
		got := lines(lanewise.Threads(threads), lanewise.BatchSize(61), spillingAt(allowance), d.option)
		if allowance == 1 && d.created.Load() == 0 || len(got) != len(want) {
			t.Fatalf("%s: %d lines and %d files, want %d lines", sql, len(got), d.created.Load(), len(want))
		}
		for i := range want {
			if !bytes.Equal(got[i], want[i]) {
				t.Fatalf("%s\non %d threads, line %d is %s\nwant %s", sql, threads, i, got[i], want[i])
			}
		}
	}
}

func TestSpilledSorts(t *testing.T) {
	for _, order := range []string{"big", "s DESC NULLS FIRST, x", "money, flag DESC", "list DESC, at", "small NULLS LAST LIMIT 700", "NULL, x DESC LIMIT 50"} {
		sameWhenSpilled(t, "SELECT * FROM v ORDER BY "+order, 900, false)
	}
}

func TestSpilledGroupings(t *testing.T) {
	const calls = `count(*), count(s), sum(small), avg(x), stddev(x), sum(money), min(money), max(s), min(x), max(list), bool_or(flag), count_if(flag),
		max_by(n, small), min_by(s, at), max_by(x, s), sum(n) FILTER (WHERE flag), count(DISTINCT s), sum(DISTINCT x), count(DISTINCT small, flag),
		median(x), percentile(x, 0.9), percentile(DISTINCT small, 0.3)`
	for _, keys := range []string{"big", "k", "s, flag", "money, list", "at, x"} {
		sameWhenSpilled(t, "SELECT "+keys+", "+calls+" FROM v GROUP BY "+keys, 600, false)
	}
	for _, sql := range []string{
		"SELECT " + calls + " FROM v",
		"SELECT DISTINCT n % 2500, s FROM v",
		"SELECT k, first(n), sum(DISTINCT n), avg(DISTINCT x), max(DISTINCT s) FROM v GROUP BY k",
		"SELECT k, sum(x), sum(DISTINCT n) FROM v GROUP BY k",
		"SELECT count(*) FROM (SELECT DISTINCT n FROM v)",
		"SELECT k, s, count(*) AS c FROM v GROUP BY k, s ORDER BY c DESC, s, k",
		"SELECT k, s, count(*) AS c FROM v GROUP BY k, s ORDER BY c DESC, s",
		"SELECT big, flag, avg(x), count(*) FROM v GROUP BY ROLLUP (big, flag)",
	} {
		sameWhenSpilled(t, sql, 3000, false)
	}
}

// The allowances have the groups sorted in memory, by ranges, and by a sort that spills.
func TestSpilledGroupsKeepTheirOrder(t *testing.T) {
	tables := lanewise.Tables{"t": &counter{morsels: 6, morselRows: 1500}}
	for _, keys := range []string{"n", "n * 7919 % 4001", "IF(n < 6000, n % 7, n), s", "least(n, 3000), list", "n, repeat('x', IF(n < 100, 2000, 0))"} {
		sql := varied + "SELECT " + keys + ", count(*), sum(x), max(s) FROM v GROUP BY " + keys
		_, want, err := answer(t, sql, tables, nil)
		check(t, err)
		for allowance, threads := range map[int64]int{20_000: 2, 100_000: 1, 150_000: 3, 600_000: 2} {
			_, got, err := answer(t, sql, tables, nil, lanewise.Threads(threads), lanewise.BatchSize(61), spillingAt(allowance))
			if err != nil || !bytes.Equal(got, want) {
				t.Errorf("GROUP BY %s within %d bytes gives other rows, and the error %v", keys, allowance, err)
			}
		}
	}
}

func TestSpilledWindows(t *testing.T) {
	const unframed = `row_number() OVER w, rank() OVER w, dense_rank() OVER w, ntile(7) OVER w, percent_rank() OVER w, cume_dist() OVER w,
		lag(s) OVER w, lead(x, 90, -1) OVER w, lag(s, 2, 'none') IGNORE NULLS OVER w, lead(small, 40) IGNORE NULLS OVER w`
	const framed = `count(*) OVER w, count(s) OVER w, sum(small) OVER w, stddev(x) OVER w, avg(money) OVER w, max(s) OVER w, min(x) OVER w, bool_and(flag) OVER w,
		max_by(n, small) OVER w, min_by(list, s) OVER w, sum(n) FILTER (WHERE flag) OVER w, median(x) OVER w,
		first_value(s) OVER w, last_value(s) IGNORE NULLS OVER w, nth_value(small, 30) IGNORE NULLS OVER w`
	for _, window := range []string{"PARTITION BY big ORDER BY small DESC", "PARTITION BY k ORDER BY s", "ORDER BY money"} {
		sameWhenSpilled(t, "SELECT n, "+unframed+" FROM v WINDOW w AS ("+window+")", 300, false)
	}
	for _, frame := range []string{
		"", "ROWS BETWEEN 3 PRECEDING AND 1 FOLLOWING", "ROWS BETWEEN 60 PRECEDING AND 9 PRECEDING", "ROWS BETWEEN 2 FOLLOWING AND UNBOUNDED FOLLOWING",
		"RANGE BETWEEN 4 PRECEDING AND 2 FOLLOWING", "RANGE BETWEEN 1 FOLLOWING AND 1 FOLLOWING",
	} {
		sameWhenSpilled(t, "SELECT n, "+framed+" FROM v WINDOW w AS (PARTITION BY big ORDER BY small DESC "+frame+")", 240, false)
	}
	for _, sql := range []string{
		"SELECT n, s, sum(x) OVER (PARTITION BY k), median(small) OVER (), max(s) OVER (PARTITION BY big) FROM v",
		"SELECT n, count(*) OVER (), lag(n) OVER (ORDER BY s), rank() OVER (PARTITION BY flag ORDER BY at) FROM v",
		"SELECT n FROM v QUALIFY row_number() OVER (PARTITION BY k ORDER BY x DESC) <= 2",
	} {
		sameWhenSpilled(t, sql, 600, false)
	}
}

func TestSpilledJoins(t *testing.T) {
	for _, on := range []string{"a.k = b.k", "a.big = b.big AND a.n < b.n - 150", "a.s <=> b.s AND a.money = b.money AND a.n + b.n <> 100", "a.n BETWEEN b.x AND b.x + 1"} {
		for _, kind := range []string{"INNER", "LEFT", "RIGHT", "FULL"} {
			sameWhenSpilled(t, "SELECT a.n, b.n, b.s FROM v a "+kind+" JOIN (SELECT * FROM v WHERE n % 4 > 0) b ON "+on, 180, true)
		}
		for _, test := range []string{"EXISTS", "NOT EXISTS"} {
			sameWhenSpilled(t, "SELECT n FROM v a WHERE "+test+" (SELECT 1 FROM v b WHERE b.flag AND "+on+")", 180, true)
		}
		sameWhenSpilled(t, "SELECT n, small IN (SELECT small FROM v b WHERE "+on+") FROM v a", 180, true)
	}
	for _, sql := range []string{
		"SELECT a.n, b.n FROM v a ASOF JOIN v b ON a.big = b.big AND a.at > b.at",
		"SELECT a.n, b.n FROM v a ASOF LEFT JOIN v b ON a.small <= b.small AND a.flag",
		"SELECT n, (small, s) IN (SELECT small, s FROM v WHERE n > 90), (SELECT s FROM v b WHERE b.n > a.n + 20 AND b.n < a.n + 22) FROM v a",
		"SELECT count(*), sum(a.n * c.n) FROM v a JOIN v b USING (k) JOIN v c ON b.s = c.s",
		"SELECT * FROM (WITH RECURSIVE r(i) AS (SELECT n FROM v UNION ALL SELECT i + 50 FROM r JOIN v ON i = n) SELECT i FROM r)",
	} {
		sameWhenSpilled(t, sql, 180, true)
	}
}

// These need far more to finish than their rows take.
func TestLargeKeysAndPicksSpillInTime(t *testing.T) {
	const long = "(SELECT id, concat(id * 37 % 1009, repeat('x', 20000)) AS s FROM range(400))"
	lists := "(SELECT id, array(" + strings.Repeat("CAST(id % 3 AS TINYINT), ", 60) + "CAST(id % 101 AS TINYINT)) AS list FROM range(20000))"
	for _, sql := range []string{
		"SELECT id FROM " + lists + " ORDER BY list",
		"SELECT id FROM " + lists + " ORDER BY list LIMIT 15000",
		"SELECT id % 300, substr(max(s), 1, 5) FROM " + long + " GROUP BY 1",
		"SELECT substr(min(s) OVER w, 1, 5), max_by(id, s) FILTER (WHERE id % 7 = 3) OVER w FROM " + long + " WINDOW w AS (ORDER BY id ROWS 250 PRECEDING)",
	} {
		_, want, unlimited := answer(t, sql, nil, nil)
		_, got, limited := answer(t, sql, nil, nil, lanewise.MemoryLimit(4<<20), lanewise.BatchSize(8))
		if err := errors.Join(unlimited, limited); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%.80s: another answer, or %v", sql, err)
		}
	}
}

func TestManyJoinsShareALimit(t *testing.T) {
	var sums, joins string
	for i := range 40 {
		sums += fmt.Sprintf(" + sum(r%d.v)", i)
		joins += fmt.Sprintf(" LEFT JOIN (SELECT id * 977 AS k, id + %d AS v FROM range(8000)) r%[1]d ON l.id * 977 = r%[1]d.k", i)
	}
	sql := "SELECT 0" + sums + " = 40 * 7999 * 4000 + 780 * 8000 AS ok FROM range(8000) l" + joins
	_, text, err := answer(t, sql, nil, nil, lanewise.MemoryLimit(8<<20), lanewise.BatchSize(256))
	if err != nil || !bytes.Contains(text, []byte("true")) {
		t.Errorf("got %s, %v", text, err)
	}
}

// failsCleanly checks that whichever read or write fails, that is the error, and nothing is left behind.
func failsCleanly(t *testing.T, sql string, morselRows int, allowance int64) {
	synctest.Test(t, func(t *testing.T) {
		budget, folder := lanewise.NewBudget(1<<30), t.TempDir()
		table := &counter{morsels: 4, morselRows: morselRows}
		q := prepare(t, sql, table, lanewise.Threads(2), lanewise.BatchSize(32), spillingAt(allowance), lanewise.MemoryBudget(budget), lanewise.SpillFolder(folder))
		for at := int64(1); ; at += 1 + at/2 {
			d := disk{failsAt: at}
			_, err := countRows(t.Context(), q, d.option)
			left, _ := os.ReadDir(folder)
			if len(left) > 0 || d.open.Load() != 0 || budget.Used() != 0 || table.open.Load() != 0 {
				t.Fatalf("%s: call %d left %v, %d open files and %d bytes", sql, at, left, d.open.Load(), budget.Used())
			}
			if err == nil && d.calls.Load() < at {
				return
			}
			// A LIMIT need not read as far as a failure.
			if err == nil && !strings.Contains(sql, "LIMIT") || err != nil && (!errors.Is(err, lanewise.ErrSpillFailed) || !strings.Contains(err.Error(), folder)) {
				t.Fatalf("%s: call %d gave %v", sql, at, err)
			}
		}
	})
}

func TestSpillsFailCleanly(t *testing.T) {
	for _, sql := range slices.Concat(everyOperator[3:], []string{"SELECT count(DISTINCT n), median(n) FROM t", "SELECT median(n) OVER () FROM t"}) {
		failsCleanly(t, sql, 60, 1)
	}
	failsCleanly(t, "SELECT n, count(*) FROM t GROUP BY n", 1500, 60_000) // sorts by ranges
}

func TestSpillsEndWithTheirQuery(t *testing.T) {
	leavesNothing(t, func(t *testing.T, q *lanewise.Query, _ *counter) {
		for _, cancels := range []bool{false, true} {
			var d disk
			ctx, cancel := context.WithCancel(t.Context())
			for _, err := range q.Run(ctx, nil, spillingAt(20_000), d.option) {
				if !cancels || errors.Is(err, context.Canceled) {
					break
				}
				check(t, err)
				cancel()
			}
			cancel()
			if open := d.open.Load(); open != 0 {
				t.Errorf("%d files are left open", open)
			}
		}
	})
}

func TestSpillErrorsNameTheFolder(t *testing.T) {
	folder := t.TempDir()
	q := prepare(t, "SELECT n FROM t ORDER BY -n", &counter{morsels: 8, morselRows: 50_000}, lanewise.MemoryLimit(4<<20))
	t.Setenv("TMPDIR", folder)
	for want, option := range map[string]lanewise.Option{
		folder + " past their limit of 1.0 MiB": lanewise.SpillLimit(1 << 20),
		filepath.Join(folder, "missing"):        lanewise.SpillFolder(filepath.Join(folder, "missing")),
	} {
		if _, err := countRows(t.Context(), q, option); !errors.Is(err, lanewise.ErrSpillFailed) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestQueriesShareABudget(t *testing.T) {
	const limit, rows = 16 << 20, 300_000
	budget := lanewise.NewBudget(limit)
	var peak atomic.Int64
	table := &counter{morsels: 6, morselRows: rows / 6, meddle: func(int, *batch.Batch) error {
		peak.Store(max(peak.Load(), budget.Used()))
		return nil
	}}
	var running sync.WaitGroup
	for _, sql := range slices.Repeat([]string{
		"SELECT n FROM t ORDER BY CAST(n AS STRING)",
		"SELECT n * 7919 % 1000003, count(*) FROM t GROUP BY 1",
		"SELECT lag(n) OVER (ORDER BY -n) FROM t",
		"SELECT a.n FROM t a JOIN t b ON CAST(a.n AS STRING) = CAST(b.n AS STRING)",
	}, 2) {
		q := prepare(t, sql, table, lanewise.MemoryBudget(budget))
		running.Go(func() {
			if got, err := countRows(t.Context(), q); got != rows || err != nil {
				t.Errorf("%s gave %d rows and %v", sql, got, err)
			}
		})
	}
	running.Wait()
	if peak.Load() > limit || budget.Used() != 0 {
		t.Errorf("the queries held %d bytes, and left %d", peak.Load(), budget.Used())
	}
}

func TestAggregatesOfLongStringsFitTheLimit(t *testing.T) {
	const lengths = "count(*), sum(length(repeat('ab', 20000 + CAST(id % 2 AS INT)))) FROM range(2000)"
	for sql, want := range map[string]string{
		"SELECT " + lengths:                      "2000,80002000",
		"SELECT " + lengths + " GROUP BY id % 2": "1000,40000000 1000,40002000",
		"SELECT sum(length(s)) FROM (SELECT max(IF(id % 2 = 0, repeat('a', 100000), repeat('b', 100000))) AS s FROM range(500) GROUP BY id)": "50000000",
	} {
		got, err := sortedRows(t.Context(), sql, nil, lanewise.MemoryLimit(32<<20))
		if got != want || err != nil {
			t.Errorf("%s gives %s, %v; want %s", sql, got, err, want)
		}
	}
}
