package lanewise_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/lanewise/lanewise"
	"github.com/lanewise/lanewise/internal/diag/sqlerr"
	"github.com/lanewise/lanewise/internal/scalar/zone"
	"github.com/lanewise/lanewise/internal/tools/sqltest"
	"github.com/lanewise/lanewise/kernels"
	"github.com/lanewise/lanewise/typesys"
)

// The buckets in microseconds are DuckDB 1.5's. Spark has no nanoseconds, so those were worked out from the rules.
func TestTimeFunctionsBeyondSpark(t *testing.T) {
	losAngeles, err := zone.Load("America/Los_Angeles")
	check(t, err)
	now := lanewise.Now(time.Date(2024, 7, 5, 3, 4, 5, 678_901_999, time.UTC))
	run := func(expression string) (string, error) {
		sql := "SELECT string(" + expression + ") AS x FROM (SELECT TIMESTAMP '2024-07-05 03:04:05' AS ltz, DATE '2024-07-05' AS d, " +
			"TIMESTAMP_NTZ '2024-07-05 03:04:05' AS ntz, TIMESTAMP_NTZ '1969-12-31 23:59:59.999999876' AS ns)"
		_, line, err := answer(t, sql, nil, nil, lanewise.TimeZone(losAngeles), now)
		if err != nil {
			return "", err
		}
		var row struct{ X string }
		err = json.Unmarshal(line, &row)
		return row.X, err
	}
	for _, c := range [][2]string{
		{"time_bucket(INTERVAL 1 DAY, ltz)", "2024-07-04 17:00:00"},
		{"time_bucket(INTERVAL 5 HOURS, ltz)", "2024-07-05 03:00:00"},
		{"time_bucket('1 month', ltz)", "2024-06-30 17:00:00"},
		{"time_bucket(INTERVAL 1 DAY, ltz, TIMESTAMP '2024-01-01 00:00:00')", "2024-07-05 01:00:00"},
		{"time_bucket(INTERVAL 1 DAY, ltz, 'America/Los_Angeles')", "2024-07-05 00:00:00"},
		{"time_bucket(INTERVAL 5 HOURS, ltz, 'America/Los_Angeles')", "2024-07-05 01:00:00"},
		{"time_bucket(INTERVAL 2 MONTHS, ntz, '2024-01-15 10:00:00')", "2024-07-01 00:00:00"},
		{"time_bucket(INTERVAL 5 HOURS, d)", "2024-07-05"},
		{"time_bucket('1 week', d)", "2024-07-01"},
		{"time_bucket(INTERVAL 7 DAYS, d, INTERVAL 1 DAY)", "2024-07-02"},
		{"time_bucket(INTERVAL 1 MONTH, d, INTERVAL 10 DAYS)", "2024-06-11"},
		{"time_bucket(INTERVAL 7 DAYS, d, TIMESTAMP_NTZ '2024-01-15 10:00:00')", "2024-07-01 10:00:00"},
		{"time_bucket(INTERVAL 7 MONTHS, ns)", "1969-09-01 00:00:00"},
		{"time_bucket(INTERVAL 1 MONTH, ns, TIMESTAMP_NTZ '2024-01-15 10:00:00')", "1969-12-01 00:00:00"},
		{"time_bucket(INTERVAL 1 MONTH, d, NULL) IS NULL", "true"},
		{"time_bucket(concat(day(d), ' minutes'), ntz)", "2024-07-05 03:00:00"},
		{"time_bucket(NULL, d) IS NULL AND time_bucket('1 day', NULL) IS NULL AND time_bucket('1 day', d, NULL) IS NULL", "true"},
		{"time_bucket(INTERVAL 100 NANOSECONDS, ns)", "1969-12-31 23:59:59.9999998"},
		{"time_bucket('0.0000005 seconds', ns)", "1969-12-31 23:59:59.9999995"},
		{"window(ns, '50 nanoseconds').end", "1969-12-31 23:59:59.9999999"},
		{"window_time(window(ns, '1 second'))", "1969-12-31 23:59:59.999999999"},
		{"date_format(ns, 'ss.SSSSSSSSS')", "59.999999876"},
		{"timestampadd(NANOSECOND, 125, ns)", "1970-01-01 00:00:00.000000001"},
		{"timestampadd(NANOSECOND, -1, ntz)", "2024-07-05 03:04:04.999999999"},
		{"ns + make_interval(0, 2, 0, 1)", "1970-03-01 23:59:59.999999876"},
		{"timestampdiff(NANOSECOND, ns, DATE '1970-01-01')", "124"},
		{"timestampdiff(SECOND, ns, TIMESTAMP_NTZ '1970-01-01 00:00:00.999999875')", "0"},
		{"timestampdiff(SECOND, TIMESTAMP_NTZ '1970-01-01 00:00:00.999999875', ns)", "0"},
		{"timestampdiff(MONTH, ns, TIMESTAMP_NTZ '1970-01-31 23:59:59.999999875')", "0"},
		{"timestampdiff(MONTH, ns, TIMESTAMP_NTZ '1970-01-31 23:59:59.999999876')", "1"},
		{"concat_ws(' ', current_date, current_time(2), localtimestamp(), unix_timestamp(), current_timezone())",
			"2024-07-04 20:04:05.67 2024-07-04 20:04:05.678901 1720148645 America/Los_Angeles"},
	} {
		if got, err := run(c[0]); got != c[1] || err != nil {
			t.Errorf("%s is %s, %v; want %s", c[0], got, err, c[1])
		}
	}
	for expression, want := range map[string]sqlerr.Class{
		"time_bucket(INTERVAL 0 DAYS, d)":            sqlerr.InvalidParameterValue,
		"time_bucket('-5 nanoseconds', ns)":          sqlerr.InvalidParameterValue,
		"time_bucket('1 month 1 day', d)":            sqlerr.CannotParseInterval,
		"time_bucket('1 day', ltz, 'Europe/Pariss')": sqlerr.InvalidTimezone,
		"time_bucket(5, d)":                          sqlerr.DatatypeMismatch,
		"timestampadd(YEAR, 9000, ns)":               sqlerr.DatetimeOverflow,
		"coalesce(make_interval(1))":                 sqlerr.UnsupportedFeature,
		"window(ntz, '1 day', '1 microsecond').end":  sqlerr.QueryTooComplex,
	} {
		if _, err := run(expression); !errors.Is(err, want) {
			t.Errorf("%s gave %v; want %s", expression, err, want)
		}
	}
}

func TestTimeBucketsOfAnyWidth(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	times := make([]time.Time, 70)
	for i := range times {
		times[i] = time.Unix(random.Int64N(250e9)-30e9, random.Int64N(1e9))
	}
	source, err := lanewise.FromSlices(lanewise.Slice("ts", typesys.Type{Kind: typesys.Timestamp, Precision: 9}, times))
	check(t, err)
	nanosOf := func(t time.Time) *big.Int {
		n := big.NewInt(t.Unix())
		return n.Add(n.Mul(n, big.NewInt(1e9)), big.NewInt(int64(t.Nanosecond())))
	}
	origin := time.Date(2001, 2, 3, 4, 5, 6, 789_012_345, time.UTC)
	for _, width := range []int64{1, 7, 250, 1000, 1001, 3000, 60e9, 1e15 + 1, 4e18 + 1} {
		var want strings.Builder
		for _, ts := range times {
			past := new(big.Int).Sub(nanosOf(ts), nanosOf(origin))
			fmt.Fprintf(&want, "{\"x\":\"%v\"}\n", past.Sub(nanosOf(ts), past.Mod(past, big.NewInt(width))))
		}
		sql := fmt.Sprintf("SELECT string(unix_nanos(time_bucket('%d nanoseconds', ts, '%s'))) AS x FROM t", width, origin.Format(time.RFC3339Nano))
		onEachTarget(t, func(target kernels.Target) {
			if _, got, err := answer(t, sql, lanewise.Tables{"t": source}, nil); string(got) != want.String() {
				t.Errorf("on %v, %s gave %v and\n%s", target, sql, err, got)
			}
		})
	}
}

func TestBucketWidthAsAParameter(t *testing.T) {
	for _, width := range []any{"5 minutes", 5 * time.Minute} {
		const sql = "SELECT minute(time_bucket(:width, TIMESTAMP '2024-01-01 00:07:00')) AS x"
		if _, got, err := answer(t, sql, nil, lanewise.Params{"width": width}); string(got) != "{\"x\":5}\n" {
			t.Errorf("a %T gave %s, %v", width, got, err)
		}
	}
}

func TestEachRunHasItsOwnTime(t *testing.T) {
	q, err := lanewise.Prepare("SELECT unix_micros(now()) AS x", nil)
	check(t, err)
	if len(q.Params()) > 0 {
		t.Errorf("it has the parameters %v", q.Params())
	}
	microsOfRun := func(options ...lanewise.Option) int64 {
		line, err := sqltest.JSONLines(q.Schema(), q.Run(t.Context(), nil, options...))
		check(t, err)
		var row struct{ X int64 }
		check(t, json.Unmarshal(line, &row))
		return row.X
	}
	for _, want := range []int64{5, 7} {
		if got := microsOfRun(lanewise.Now(time.UnixMicro(want))); got != want {
			t.Errorf("now() is %d, want %d", got, want)
		}
	}
	if got := time.UnixMicro(microsOfRun()); time.Since(got).Abs() > time.Hour {
		t.Errorf("now() is %v, far from the clock", got)
	}
}
