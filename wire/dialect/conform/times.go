package conform

import (
	"cmp"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/wire/dialect"
)

const day = 24 * time.Hour

// dayZero is the time that T-SQL reads 0 as.
var dayZero = time.Date(1900, 1, 1, 0, 0, 0, 0, time.UTC)

// datePart is a unit of DATEADD, DATEDIFF and DATEPART.
type datePart struct {
	// It lasts either so many months or a fixed length.
	months int64
	length time.Duration
	of     func(time.Time) int
}

var dateParts = map[string]datePart{
	"year":        {months: 12, of: time.Time.Year},
	"quarter":     {months: 3, of: func(t time.Time) int { return (int(t.Month()) + 2) / 3 }},
	"month":       {months: 1, of: func(t time.Time) int { return int(t.Month()) }},
	"week":        {length: 7 * day, of: func(t time.Time) int { return (t.YearDay()+5-int(t.Weekday()))/7 + 1 }},
	"day":         {length: day, of: time.Time.Day},
	"dayofyear":   {length: day, of: time.Time.YearDay},
	"weekday":     {length: day, of: func(t time.Time) int { return int(t.Weekday()) + 1 }},
	"hour":        {length: time.Hour, of: time.Time.Hour},
	"minute":      {length: time.Minute, of: time.Time.Minute},
	"second":      {length: time.Second, of: time.Time.Second},
	"millisecond": {length: time.Millisecond, of: func(t time.Time) int { return t.Nanosecond() / 1e6 }},
	"microsecond": {length: time.Microsecond, of: func(t time.Time) int { return t.Nanosecond() / 1e3 }},
}

var shortDateParts = map[string]string{
	"yy": "year", "yyyy": "year", "qq": "quarter", "q": "quarter", "mm": "month", "m": "month", "wk": "week", "ww": "week",
	"dd": "day", "d": "day", "dy": "dayofyear", "y": "dayofyear", "dw": "weekday", "w": "weekday", "hh": "hour",
	"mi": "minute", "n": "minute", "ss": "second", "s": "second", "ms": "millisecond", "mcs": "microsecond",
}

// ordinal numbers the unit in which t lies. Weeks start on Sunday.
func (p datePart) ordinal(t time.Time) int64 {
	if p.months > 0 {
		return (12*int64(t.Year()) + int64(t.Month()) - 1) / p.months
	}
	sunday := time.Date(0, 12, 31, 0, 0, 0, 0, time.UTC)
	return (t.UnixMicro() - sunday.UnixMicro()) / p.length.Microseconds()
}

// add stops at the end of a month that is too short.
func (p datePart) add(t time.Time, n int64) (cell, error) {
	last := time.Date(9999, 12, 31, 23, 59, 59, 999999000, time.UTC)
	if n > p.ordinal(last)-p.ordinal(t) || n < p.ordinal(time.Time{})-p.ordinal(t) {
		return nil, outOfRange()
	}
	if p.months == 0 {
		return time.UnixMicro(t.UnixMicro() + n*p.length.Microseconds()).UTC(), nil
	}
	moved := t.AddDate(0, int(n*p.months), 0)
	if moved.Day() != t.Day() {
		moved = moved.AddDate(0, 0, -moved.Day())
	}
	return moved, nil
}

func (b binder) now([]sql.Expression) (sql.Expression, error) {
	return expression.NewLiteral(b.ctx.QueryTime().UTC().Truncate(time.Microsecond), types.DatetimeMaxPrecision), nil
}

// shiftTime reports whether the operation is on a time and a number of days.
func (b binder) shiftTime(op string, x, y sql.Expression) (_ sql.Expression, ok bool, err error) {
	if op == "+" && b.class(y) == timeClass {
		x, y = y, x
	}
	if b.class(x) != timeClass || x.Type(b.ctx) == types.Date || !b.class(y).isNumber() || op != "+" && op != "-" {
		return nil, false, nil
	}
	perDay := expression.NewLiteral(day.Milliseconds(), types.Int64)
	if y, err = b.arithmetic("*", y, perDay); err == nil {
		y, err = b.sign([]sql.Expression{y, expression.NewLiteral(op, b.text())})
	}
	if err == nil {
		x, err = b.dateAdd([]sql.Expression{expression.NewLiteral("millisecond", b.text()), y, x})
	}
	return x, true, err
}

// dated reads the arguments of a date function: a part, and then times, which may be given as days from dayZero.
func (b binder) dated(part sql.Expression, times ...sql.Expression) (name string, _ []sql.Expression, err error) {
	written, _ := constant(part)
	name = cmp.Or(shortDateParts[strings.ToLower(written)], strings.ToLower(written))
	if _, ok := dateParts[name]; !ok {
		return "", nil, b.dialect.Unsupported("the date part " + written).Hintf("Use one from year to microsecond.")
	}
	for i := 0; i < len(times) && err == nil; i++ {
		times[i], err = b.coerce(times[i], types.DatetimeMaxPrecision)
	}
	return name, times, err
}

func (b binder) dateAdd(args []sql.Expression) (sql.Expression, error) {
	part, start, err := b.dated(args[0], args[2])
	if err != nil {
		return nil, err
	}
	count, err := b.coerce(args[1], types.Int64)
	if err != nil {
		return nil, err
	}
	sum := &scalar{name: "add " + part, typ: types.DatetimeMaxPrecision, args: append(start, count), apply: func(args []cell) (cell, error) {
		return dateParts[part].add(args[0].(time.Time), args[1].(int64))
	}}
	if args[2].Type(b.ctx) == types.Date {
		return b.coerce(sum, types.Date)
	}
	return sum, nil
}

// dateDiff counts the boundaries crossed, not the time that passed.
func dateDiff(typ sql.Type) function {
	return function{3, 3, func(b binder, args []sql.Expression) (sql.Expression, error) {
		part, ends, err := b.dated(args[0], args[1], args[2])
		return &scalar{name: "datediff " + part, typ: typ, args: ends, apply: func(args []cell) (cell, error) {
			return dateParts[part].ordinal(args[1].(time.Time)) - dateParts[part].ordinal(args[0].(time.Time)), nil
		}}, err
	}}
}

func (b binder) datePart(args []sql.Expression) (sql.Expression, error) {
	part, times, err := b.dated(args[0], args[1])
	if err != nil {
		return nil, err
	}
	return map1(part, types.Int32, times[0], func(t time.Time) int64 { return int64(dateParts[part].of(t)) }), nil
}

func partOfDate(part string) function {
	return function{1, 1, func(b binder, args []sql.Expression) (sql.Expression, error) {
		return b.datePart([]sql.Expression{expression.NewLiteral(part, b.text()), args[0]})
	}}
}

// timesOfDay readies a comparison of time values, some of which may be written as strings.
func (b binder) timesOfDay(operands []sql.Expression) ([]sql.Expression, error) {
	times := make([]sql.Expression, len(operands))
	for i, operand := range operands {
		text, isText := constant(operand)
		if times[i] = operand; isText {
			value, _, err := types.Time.Convert(b.ctx, text)
			if err != nil || !strings.Contains(text, ":") {
				return nil, dialect.ConversionFailed.Errorf("cannot read %.64q as a time", text).Hintf("Write it as in '23:59:00'.")
			}
			times[i] = expression.NewLiteral(value, types.Time)
		} else if typ := operand.Type(b.ctx); !types.IsTimespan(typ) && classOf(typ) != unknownClass && !isLiteralNull(operand) {
			return nil, b.dialect.Unsupported("comparing a time with " + classOf(typ).String())
		}
	}
	return times, nil
}

func isLiteralNull(e sql.Expression) bool {
	literal, ok := e.(*expression.Literal)
	return ok && literal.Value() == nil
}
