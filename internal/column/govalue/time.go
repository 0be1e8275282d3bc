package govalue

import (
	"math"
	"time"

	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/internal/diag/sqlerr"
	"github.com/lanewise/lanewise/kernels"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/typesys"
	"github.com/lanewise/lanewise/typesys/nanotime"
)

const (
	secondsPerDay           = 24 * 60 * 60
	firstSecond, lastSecond = nanotime.MinMicros / 1_000_000, nanotime.MaxMicros / 1_000_000
)

// Time is the codec of a DATE or a timestamp. It gives times in UTC. For a DATE or a
// TIMESTAMP_NTZ it takes what a time's own calendar and clock show. Digits past the column's
// precision are dropped.
func Time() Codec[time.Time] { return Codec[time.Time]{clock{}} }

type clock struct{}

func (clock) fits(t typesys.Type) bool { return t.Kind == typesys.Date || t.IsTimestamp() }

func (clock) decode(dst span, c *batch.Column, from int) error {
	for i := range dst.n {
		if c.Type.Kind == typesys.Date {
			*at[time.Time](dst, i) = time.Unix(int64(valueAt[int32](c, from+i))*secondsPerDay, 0).UTC()
		} else {
			*at[time.Time](dst, i) = stampAt(c, from+i).Time()
		}
	}
	return nil
}

func stampAt(c *batch.Column, row int) nanotime.Timestamp {
	if c.Type.Precision == 0 {
		return nanotime.Timestamp{EpochMicros: valueAt[int64](c, row)}
	}
	values, i := c.Locate(row)
	return nanotime.Timestamp{EpochMicros: valueAt[int64](values.Children[0], i), NanosWithinMicro: int64(valueAt[int32](values.Children[1], i))}
}

func (clock) encode(b *column.Builder, src span) error {
	t := b.Type()
	var days, nanos []int32
	var micros []int64
	switch {
	case t.Kind == typesys.Date:
		days = column.Extend[int32](b, src.n)
	case t.Precision == 0:
		micros = column.Extend[int64](b, src.n)
	default:
		micros, nanos = b.ExtendNanos(src.n)
	}
	for i := range src.n {
		v := at[time.Time](src, i)
		second, fraction := v.Unix(), uint32(v.Nanosecond())
		if t.Kind != typesys.Timestamp && v.Location() != time.UTC {
			_, offset := v.Zone()
			second += int64(offset)
		}
		switch {
		case second < firstSecond || second > lastSecond:
			return sqlerr.DatetimeOverflow.Errorf("%v is outside the years 0001 to 9999", *v)
		case days != nil:
			days[i] = int32(uint64(second-firstSecond)/secondsPerDay) + firstSecond/secondsPerDay
		case nanos != nil:
			nanos[i] = int32(fraction % 1000)
			fallthrough
		default:
			micros[i] = second*1_000_000 + int64(fraction/1000)
		}
	}
	narrow(nanos, t)
	return nil
}

// appendInstant appends a time to a TIMESTAMP of 6 or 9 digits, unless it is out of range.
func appendInstant(b *column.Builder, v *time.Time, hasNanos bool) (ok bool) {
	second, fraction := v.Unix(), uint32(v.Nanosecond())
	if second < firstSecond || second > lastSecond {
		return false
	}
	if micros := second*1_000_000 + int64(fraction/1000); hasNanos {
		b.AppendNanos(micros, int32(fraction%1000))
	} else {
		column.Append(b, micros)
	}
	return true
}

func narrow(nanos []int32, t typesys.Type) {
	if t.Precision < 9 && nanos != nil {
		kernels.NarrowNanos(nanos, nanos, int32(t.Precision))
	}
}

// stamps converts nanotime.Timestamp, for a timestamp of any precision.
var stamps = &scalar[nanotime.Timestamp]{
	kinds: []typesys.Kind{typesys.Timestamp, typesys.TimestampNTZ},
	get:   func(c *batch.Column, row int) (nanotime.Timestamp, error) { return stampAt(c, row), nil },
	put: func(b *column.Builder, v *nanotime.Timestamp) error {
		switch precision := b.Type().Precision; {
		case !v.Valid():
			return sqlerr.DatetimeOverflow.Errorf("%d microseconds and %d nanoseconds are no timestamp: "+
				"the year must be 0001 to 9999, and the nanoseconds 0 to 999", v.EpochMicros, v.NanosWithinMicro)
		case precision == 0:
			column.Append(b, v.EpochMicros)
		default:
			unit := [...]int64{7: 100, 8: 10, 9: 1}[precision]
			b.AppendNanos(v.EpochMicros, int32(v.NanosWithinMicro/unit*unit))
		}
		return nil
	},
}

// Duration is the codec of a day-time interval, or of a TIME as the time since midnight.
func Duration() Codec[time.Duration] {
	kinds := []typesys.Kind{typesys.Time, typesys.DayTimeInterval}
	return Codec[time.Duration]{&scalar[time.Duration]{kinds: kinds, get: getDuration, put: putDuration}}
}

func getDuration(c *batch.Column, row int) (time.Duration, error) {
	v := time.Duration(valueAt[int64](c, row))
	switch {
	case c.Type.Kind == typesys.Time:
		return v, nil
	case v < math.MinInt64/time.Microsecond || v > math.MaxInt64/time.Microsecond:
		return 0, sqlerr.IntervalArithmeticOverflow.Errorf("an interval of %d microseconds is too long for a time.Duration", int64(v))
	}
	return v * time.Microsecond, nil
}

func putDuration(b *column.Builder, v *time.Duration) error {
	switch t := b.Type(); {
	case t.Kind == typesys.DayTimeInterval:
		_, last := t.Units()
		unit := [...]time.Duration{typesys.Day: 24 * time.Hour, typesys.Hour: time.Hour, typesys.Minute: time.Minute, typesys.Second: time.Microsecond}[last]
		column.Append(b, v.Truncate(unit).Microseconds())
	case *v < 0 || *v >= 24*time.Hour:
		return sqlerr.DatetimeOverflow.Errorf("%v is not a time of day", *v)
	default:
		column.Append(b, int64(*v))
	}
	return nil
}
