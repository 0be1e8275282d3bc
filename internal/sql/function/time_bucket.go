package function

import (
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"regexp"
	"strings"

	"github.com/lanewise/lanewise/internal/diag/sqlerr"
	"github.com/lanewise/lanewise/internal/exec/program"
	"github.com/lanewise/lanewise/internal/lane/stock"
	"github.com/lanewise/lanewise/internal/scalar/format"
	"github.com/lanewise/lanewise/internal/scalar/zone"
	"github.com/lanewise/lanewise/internal/sql/expr"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/typesys"
)

func init() {
	register(Function{Name: "time_bucket", Args: takes(3), Optional: 1, Bind: bindTimeBucket,
		Doc: "time_bucket(width, x[, origin | offset | zone]) is the start of the bucket that holds a date or a timestamp, as in DuckDB."})
}

// The default origins, in microseconds: the first day of 2000 for months, and otherwise its first Monday.
const (
	monthsOrigin = 10957 * microsPerDay
	weeksOrigin  = 10959 * microsPerDay
)

// finerThanMicros finds the parts of a width that an interval cannot hold: a count of nanoseconds,
// or the digits of seconds past the sixth.
var finerThanMicros = regexp.MustCompile(`(?i)(?:^|\s)([+-]?)\s*(?:(\d+)\s+nanoseconds?|\d*\.\d{6}(\d{1,3})\s+seconds?)\b`)

// parseWidth reads text such as '5 minutes'. It gives an interval or, if none can hold it, a BIGINT of nanoseconds.
func parseWidth(text string) (*Expr, error) {
	nanos := new(big.Int)
	coarse := finerThanMicros.ReplaceAllStringFunc(text, func(part string) string {
		found := finerThanMicros.FindStringSubmatch(part)
		digits := (found[3] + "000")[:3]
		if found[2] != "" {
			digits, part = strings.TrimLeft(found[2], "0"), " 0 microseconds"
		}
		const tooMany = 30 // for any interval
		count, _ := new(big.Int).SetString(found[1]+"0"+digits[:min(len(digits), tooMany)], 10)
		nanos.Add(nanos, count)
		return part
	})
	width, err := IntervalLiteral(coarse)
	if err != nil {
		return nil, sqlerr.CannotParseInterval.Errorf("%s is not a width such as '5 minutes', '3 months' or '100 nanoseconds'", format.Quote(text))
	}
	if nanos.Sign() == 0 {
		return width, nil
	}
	thousand := big.NewInt(1000)
	nanos.Add(nanos, new(big.Int).Mul(big.NewInt(format.At[int64](width.Value, 0)), thousand))
	switch micros, rest := new(big.Int).QuoRem(nanos, thousand, new(big.Int)); {
	case rest.Sign() == 0 && micros.IsInt64():
		return expr.Fixed(durationType, micros.Int64()), nil
	case nanos.IsInt64():
		return expr.BigInt(nanos.Int64()), nil
	}
	return nil, sqlerr.IntervalArithmeticOverflow.Errorf("the width %s is too long to count in nanoseconds", format.Quote(text))
}

// widthOfText reads widths that planning does not know, and so cannot choose another type for.
var widthOfText = &Function{
	Name: "width_of_text",
	Batch: func() program.Func {
		widths := patternCache[int64]{compile: parseDuration}
		return func(f *program.Frame) error {
			out := batch.Values[int64](f.Out)
			for i := 0; f.Has(i); i++ {
				width := widths.at(f.Args[0], i)
				f.Failed.Set(i, width == nil)
				out[i] = 1
				if width != nil {
					out[i] = *width
				}
			}
			return nil
		}
	},
	Word: func(v []program.Cell) error {
		return sqlerr.CannotParseInterval.Errorf("%s is not a width such as '5 minutes'; only a constant may count months or nanoseconds", v[0])
	},
}

func parseDuration(text string) (*int64, error) {
	width, err := parseWidth(text)
	if err != nil || width.Type.Kind != typesys.DayTimeInterval {
		return nil, err
	}
	micros := format.At[int64](width.Value, 0)
	return &micros, nil
}

// bucketWidth returns a width as parseWidth does.
func (env *Env) bucketWidth(e *Expr) (*Expr, error) {
	switch text, ok, err := constantText(e); {
	case err != nil:
		return nil, err
	case ok:
		return parseWidth(text)
	}
	switch e = env.Settle(e); {
	case e.Type.IsInterval():
		return e, nil
	case e.Type.Kind == typesys.String:
		return env.node(widthOfText, durationType, e), nil
	}
	width, err := env.Coerce(e, durationType)
	if err != nil {
		return nil, sqlerr.DatatypeMismatch.Errorf("a width is an interval, or text such as '5 minutes', but %s is %s", e.Brief(), e.Type)
	}
	return width, nil
}

func bindTimeBucket(env *Env, f *Function, args []*Expr) (*Expr, error) {
	width, err := env.bucketWidth(args[0])
	if err != nil {
		return nil, err
	}
	x := args[1]
	if !isMoment(x.Type) {
		if x, err = env.Coerce(x, timestampType); err != nil {
			return nil, cannotTake(f.Name, args...)
		}
	}
	if len(args) == 2 {
		return env.inUTC(x, func(wall *Expr) (*Expr, error) { return env.bucket(width, wall, defaultOrigin(width)) })
	}
	third := args[2]
	if text, ok := literalText(third); ok {
		if _, isTimestamp := format.ScanTimestamp(text); !isTimestamp {
			if _, err := zone.Load(text); err != nil {
				return nil, fmt.Errorf("%w; or give %s a timestamp as its origin", err, f.Name)
			}
			return env.bucketInZone(width, x, third)
		}
	}
	if third.Type.IsInterval() {
		return env.inUTC(x, func(wall *Expr) (*Expr, error) { return env.bucketWithOffset(width, wall, third) })
	}
	if third.Type.Kind == typesys.String {
		if third, err = env.Coerce(third, x.Type); err != nil {
			return nil, err
		}
	}
	both, err := env.Unify(f.Name, x, third)
	if err != nil {
		return nil, err
	}
	origin, err := env.wallInUTC(both[1])
	if err != nil {
		return nil, err
	}
	return env.inUTC(both[0], func(wall *Expr) (*Expr, error) { return env.bucket(width, wall, origin) })
}

func defaultOrigin(width *Expr) *Expr {
	if width.Type.Kind == typesys.YearMonthInterval {
		return expr.Fixed(wallTimeType, int64(monthsOrigin))
	}
	return expr.Fixed(wallTimeType, int64(weeksOrigin))
}

// wallInUTC returns a date or a timestamp as a TIMESTAMP_NTZ, without the query's zone.
func (env *Env) wallInUTC(e *Expr) (*Expr, error) {
	if e.Type.Kind == typesys.Date {
		return env.convert(e, wallTimeType)
	}
	return env.asKind(e, typesys.TimestampNTZ), nil
}

// inUTC applies change to the wallInUTC of e, and gives the result e's kind.
func (env *Env) inUTC(e *Expr, change func(wall *Expr) (*Expr, error)) (*Expr, error) {
	wall, err := env.wallInUTC(e)
	if err != nil {
		return nil, err
	}
	changed, err := change(wall)
	if err != nil {
		return nil, err
	}
	if e.Type.Kind == typesys.Date {
		return env.convert(changed, dateType)
	}
	return env.asKind(changed, e.Type.Kind), nil
}

func (env *Env) bucketWithOffset(width, wall, offset *Expr) (*Expr, error) {
	earlier, err := env.builtin("-", wall, offset)
	if err != nil {
		return nil, err
	}
	start, err := env.bucket(width, earlier, defaultOrigin(width))
	if err != nil {
		return nil, err
	}
	return env.builtin("+", start, offset)
}

// bucketInZone counts days and months on a zone's calendar, and shorter units as the time since the origin there.
func (env *Env) bucketInZone(width, x, zoneName *Expr) (*Expr, error) {
	if width.Type.Kind != typesys.YearMonthInterval && !width.Type.Equal(daysType) {
		origin, err := env.builtin("to_utc_timestamp", env.asKind(defaultOrigin(width), typesys.Timestamp), zoneName)
		if err != nil {
			return nil, err
		}
		instant, err := env.Coerce(x, asPreciseAs(typesys.Timestamp, x))
		if err != nil {
			return nil, err
		}
		return env.bucket(width, instant, origin)
	}
	wall, err := env.builtin("from_utc_timestamp", x, zoneName)
	if err != nil {
		return nil, err
	}
	start, err := env.bucket(width, wall, defaultOrigin(width))
	if err != nil {
		return nil, err
	}
	return env.builtin("to_utc_timestamp", start, zoneName)
}

var bucketStart = &Function{Name: "time_bucket", Lower: onCalendar(lowerBucket)}

// bucket rounds a timestamp down, in UTC. The origin is no more precise than it.
func (env *Env) bucket(width, x, origin *Expr) (*Expr, error) {
	t := x.Type
	if width.Type.Kind == typesys.BigInt {
		t.Precision = 9
	}
	x, err := env.convert(x, t)
	if err != nil {
		return nil, err
	}
	return env.node(bucketStart, t, width, x, origin), nil
}

func lowerBucket(c *calendar, e *Expr, args []Value) Value {
	width, x, origin := args[0], args[1], args[2]
	c.Fail(c.Call(stock.LessEqualInt64, c.intervalCount(width).Data, c.bigint(0))[0], func(v []program.Cell) error {
		return sqlerr.InvalidParameterValue.Errorf("the width of time_bucket must be positive, not %s", v[0])
	}, width)
	switch width.Type.Kind {
	case typesys.YearMonthInterval:
		days := c.bucketOfMonths(e.Args[0], width, x, origin)
		return Value{Data: c.checked(stock.JoinDay, days, c.bigint(0)), Nanos: program.Const(c.Builder, int32(0))}
	case typesys.BigInt:
		nanos, _ := e.Args[0].Integer()
		return c.bucketOfNanos(nanos, x, origin)
	}
	micros := x.Data
	if origin.Type.Layout() == typesys.Nanos { // a time is in the bucket before until it reaches the origin's nanoseconds
		early := c.Call(stock.LessInt32, x.Nanos, origin.Nanos)[0]
		micros = c.minus(micros, c.Call(stock.SelectInt64, early, c.bigint(1), c.bigint(0))[0])
	}
	phase := c.Call(stock.FloorMod, origin.Data, width.Data)[0]
	return Value{Data: c.checked(stock.BucketStart, micros, phase, width.Data), Nanos: c.nanosOf(origin)}
}

// bucketOfMonths gives the first day of the bucket. One of a single month needs no division, and no origin.
func (c *calendar) bucketOfMonths(written *Expr, width, x, origin Value) program.Slot {
	days := c.Call(stock.SplitDay, x.Data)[0]
	if written.Op == expr.OpLiteral && !written.Nullable && format.At[int32](written.Value, 0) == 1 {
		return c.checked(stock.StartOfMonth, days)
	}
	originMonth := c.Call(stock.MonthNumber, c.Call(stock.SplitDay, origin.Data)[0])[0]
	return c.checked(stock.MonthBucketStart, days, originMonth, width.Data)
}

// bucketOfNanos takes remainders step by step, as the nanoseconds since the origin may not fit 64 bits.
func (c *calendar) bucketOfNanos(width int64, x, origin Value) Value {
	remainder := func(n program.Slot) program.Slot { return c.Call(stock.FloorMod, n, c.bigint(width))[0] }
	past := c.widened(c.Call(stock.SubInt32, x.Nanos, c.nanosOf(origin))[0])
	switch micros := c.minus(x.Data, origin.Data); {
	case width > math.MaxInt64/1001:
		scaled, _ := zipRows(c.Scope, "nanoseconds modulo a width", bigintType,
			Value{Type: bigintType, Data: remainder(micros)}, Value{Type: bigintType, Data: c.bigint(width)}, nanosModulo)
		past = c.plus(past, scaled.Data)
	case width > 0 && 1000%width != 0:
		past = c.plus(past, c.times(remainder(micros), 1000))
	}
	return program.ValueOf(x.Type, c.Call(stock.AddNanos, x.Data, x.Nanos, c.minus(c.bigint(0), remainder(past)))...)
}

func nanosModulo(micros, width int64) (int64, bool) {
	hi, lo := bits.Mul64(uint64(micros), 1000)
	return int64(bits.Rem64(hi, lo, uint64(width))), true
}
