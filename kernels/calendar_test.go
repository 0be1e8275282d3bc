package kernels

import (
	"math"
	"math/big"
	"testing"
	"time"

	"github.com/lanewise/lanewise/internal/lane/lanetest"
)

func midnight(days int32) time.Time { return time.Unix(int64(days)*86400, 0).UTC() }

func firstOf(year int, month time.Month) time.Time {
	return time.Date(year, month, 1, 0, 0, 0, 0, time.UTC)
}

func testDates() []int32 {
	dates := around[int32](1500, math.MaxInt32, math.MinInt32+9, math.MaxInt32-11, 0, -25508, -719468)
	for day := range int32(1500) {
		dates = append(dates, 10900+day) // across 2000-02-29
	}
	return dates
}

func TestDatePartsAgreeWithPackageTime(t *testing.T) {
	dates := testDates()
	got, other := make([]int32, len(dates)), make([]int32, len(dates))
	lanetest.OnEachTarget(t, func(t *testing.T) {
		for name, part := range map[string]struct {
			kernel func(part, days []int32)
			want   func(time.Time) int
		}{
			"year":         {year, time.Time.Year},
			"quarter":      {quarter, func(t time.Time) int { return int(t.Month()+2) / 3 }},
			"month":        {month, func(t time.Time) int { return int(t.Month()) }},
			"day":          {dayOfMonth, time.Time.Day},
			"day of year":  {dayOfYear, time.Time.YearDay},
			"day of week":  {dayOfWeek, func(t time.Time) int { return int(t.Weekday()) + 1 }},
			"week":         {func(p, d []int32) { weekOfYear(p, other, d) }, func(t time.Time) int { _, w := t.ISOWeek(); return w }},
			"year of week": {func(p, d []int32) { weekOfYear(other, p, d) }, func(t time.Time) int { y, _ := t.ISOWeek(); return y }},
		} {
			part.kernel(got, dates)
			for i, date := range dates {
				if want := part.want(midnight(date)); int(got[i]) != want {
					t.Fatalf("the %s of %v is %d, want %d", name, midnight(date), got[i], want)
				}
			}
		}
	})
}

func TestDateArithmeticAgreesWithPackageTime(t *testing.T) {
	dates := testDates()
	months := around[int32](len(dates), 0, 12, -12, math.MaxInt32)
	got, overflow := make([]int32, len(dates)), NewBitmap(len(dates))
	lanetest.OnEachTarget(t, func(t *testing.T) {
		check := func(name string, want func(i int, d time.Time) time.Time) {
			for i, date := range dates {
				days := want(i, midnight(date)).Unix() / 86400
				if fits := days == int64(int32(days)); overflow.Get(i) == fits || fits && int64(got[i]) != days {
					t.Fatalf("%s of %v (row %d) is %d, overflow: %t; want %d", name, midnight(date), i, got[i], overflow.Get(i), days)
				}
			}
		}
		startOfYear(got, overflow, dates)
		check("StartOfYear", func(_ int, d time.Time) time.Time { return firstOf(d.Year(), 1) })
		startOfQuarter(got, overflow, dates)
		check("StartOfQuarter", func(_ int, d time.Time) time.Time { return firstOf(d.Year(), d.Month()-(d.Month()-1)%3) })
		startOfMonth(got, overflow, dates)
		check("StartOfMonth", func(_ int, d time.Time) time.Time { return firstOf(d.Year(), d.Month()) })
		startOfWeek(got, overflow, dates)
		check("StartOfWeek", func(_ int, d time.Time) time.Time { return d.AddDate(0, 0, -int(d.Weekday()+6)%7) })
		endOfMonth(got, overflow, dates)
		check("EndOfMonth", func(_ int, d time.Time) time.Time { return firstOf(d.Year(), d.Month()+1).AddDate(0, 0, -1) })
		addMonths(got, overflow, dates, months)
		check("AddMonths", func(i int, d time.Time) time.Time {
			first := firstOf(d.Year()+int(months[i]/12), d.Month()+time.Month(months[i]%12))
			return first.AddDate(0, 0, min(d.Day(), first.AddDate(0, 1, -1).Day())-1)
		})
	})
}

func TestClockAgreesWithPackageTime(t *testing.T) {
	const n, microsPerDay = 2003, 86400e6
	micros := around[int64](n, 0, microsPerDay, -microsPerDay, 3600e6, math.MaxInt64)
	offsets := make([]int64, n)
	for i := range offsets {
		offsets[i] = []int64{0, 18 * 3600e6, -18 * 3600e6, 561e6}[i%4]
	}
	lanetest.OnEachTarget(t, func(t *testing.T) {
		days, elapsed, joined, overflow := make([]int32, n), make([]int64, n), make([]int64, n), NewBitmap(n)
		splitLocalDay(days, elapsed, micros, offsets)
		joinDay(joined, overflow, days, elapsed)
		past, seconds := make([]int64, n), make([]int64, n)
		unixSeconds(seconds, micros)
		for i := range n {
			local := time.UnixMicro(micros[i]).Add(time.Duration(offsets[i] * 1000))
			if uint64(elapsed[i]) >= microsPerDay || !midnight(days[i]).Add(time.Duration(elapsed[i]*1000)).Equal(local) {
				t.Fatalf("%v split into %d and %d", local.UTC(), days[i], elapsed[i])
			}
			wall := new(big.Int).Add(big.NewInt(micros[i]), big.NewInt(offsets[i]))
			if overflow.Get(i) == wall.IsInt64() || wall.IsInt64() && joined[i] != wall.Int64() {
				t.Fatalf("%v joined to %d, overflow: %t", wall, joined[i], overflow.Get(i))
			}
			if want := time.UnixMicro(micros[i]).Unix(); seconds[i] != want {
				t.Fatalf("%d has %d seconds, want %d", micros[i], seconds[i], want)
			}
		}
		for unit, kernel := range map[int64]func(past, timeOfDay []int64){
			3600e6: pastHour, 60e6: pastMinute, 1e6: pastSecond, 1e3: pastMillisecond,
		} {
			kernel(past, elapsed)
			for i := range n {
				if past[i] != elapsed[i]%unit {
					t.Fatalf("%d is %d past a multiple of %d", elapsed[i], past[i], unit)
				}
			}
		}
	})
}
