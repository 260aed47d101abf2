package dialect

import (
	"strconv"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
)

const day = 24 * time.Hour

// timeUnits are those of fixed length, so not months or years.
var timeUnits = map[Dialect]map[string]time.Duration{
	Postgres: {
		"s": time.Second, "sec": time.Second, "secs": time.Second, "second": time.Second, "seconds": time.Second,
		"m": time.Minute, "min": time.Minute, "mins": time.Minute, "minute": time.Minute, "minutes": time.Minute,
		"h": time.Hour, "hour": time.Hour, "hours": time.Hour, "d": day, "day": day, "days": day, "week": 7 * day, "weeks": 7 * day,
	},
	TSQL: {
		"second": time.Second, "ss": time.Second, "s": time.Second, "minute": time.Minute, "mi": time.Minute, "n": time.Minute,
		"hour": time.Hour, "hh": time.Hour, "day": day, "dd": day, "d": day,
	},
}

func (b binder) now([]sql.Expression) (sql.Expression, error) {
	return expression.NewLiteral(b.ctx.QueryTime().UTC().Truncate(time.Microsecond), types.DatetimeMaxPrecision), nil
}

func (b binder) today([]sql.Expression) (sql.Expression, error) {
	return expression.NewLiteral(b.ctx.QueryTime().UTC().Truncate(day), types.Date), nil
}

// interval is a constant that can only be added to a time, or taken from one.
type interval struct {
	*scalar
	seconds int64
}

// interval reads text such as '1 hour 30 minutes'.
func (b binder) interval(arg sql.Expression) (sql.Expression, error) {
	text, _ := constant(arg)
	words := strings.Fields(strings.ToLower(text))
	ok, seconds := len(words) > 0 && len(words)%2 == 0, int64(0)
	for i := 0; ok && i < len(words); i += 2 {
		n, err := strconv.ParseInt(words[i], 10, 24)
		unit, known := timeUnits[Postgres][words[i+1]]
		ok, seconds = err == nil && known, seconds+n*int64(unit/time.Second)
	}
	if !ok {
		return nil, b.dialect.Unsupported("this form of interval").Hintf("Write whole seconds, minutes, hours, days or weeks, as in '5 minutes'.")
	}
	return interval{&scalar{name: "interval", typ: types.Time, apply: func([]cell) (cell, error) {
		return nil, b.dialect.Unsupported("an interval that is not added to a time")
	}}, seconds}, nil
}

// shiftTime reports whether the operation is on a time and an interval or, in T-SQL, a number of days.
func (b binder) shiftTime(op string, x, y sql.Expression) (_ sql.Expression, ok bool, err error) {
	if b.dialect == TSQL && b.class(x) == timeClass && x.Type(b.ctx) != types.Date && b.class(y) == intClass && (op == "+" || op == "-") {
		days, err := b.sign([]sql.Expression{y, expression.NewLiteral(op, b.text())})
		if err == nil {
			x, err = b.addTime(day, days, x)
		}
		return x, true, err
	}
	if _, swap := x.(interval); swap && op == "+" {
		x, y = y, x
	}
	span, ok := y.(interval)
	if !ok || op != "+" && op != "-" {
		return nil, false, nil
	}
	if op == "-" {
		span.seconds = -span.seconds
	}
	shifted, err := b.addTime(time.Second, expression.NewLiteral(span.seconds, types.Int64), x)
	return shifted, true, err
}

func (b binder) addTime(unit time.Duration, count, start sql.Expression) (_ sql.Expression, err error) {
	if count, err = b.expect("a count", count, types.Int64); err != nil {
		return nil, err
	}
	start, err = b.expect("time arithmetic", start, types.DatetimeMaxPrecision)
	return &scalar{name: "add " + unit.String(), typ: types.DatetimeMaxPrecision, args: []sql.Expression{count, start}, apply: func(args []cell) (cell, error) {
		const beyondAnyYear = 1 << 40
		n, t := max(min(args[0].(int64), beyondAnyYear), -beyondAnyYear), args[1].(time.Time)
		if t = time.Unix(t.Unix()+n*int64(unit/time.Second), int64(t.Nanosecond())).UTC(); t.Year() < 1 || t.Year() > 9999 {
			return nil, outOfRange()
		}
		return t, nil
	}}, err
}

func (b binder) datePart(arg sql.Expression) (time.Duration, error) {
	name, _ := constant(arg)
	unit, ok := timeUnits[TSQL][strings.ToLower(name)]
	if !ok {
		return 0, b.dialect.Unsupported("the date part " + name).Hintf("Use second, minute, hour or day.")
	}
	return unit, nil
}

func (b binder) dateAdd(args []sql.Expression) (sql.Expression, error) {
	unit, err := b.datePart(args[0])
	if err != nil {
		return nil, err
	}
	sum, err := b.addTime(unit, args[1], args[2])
	if err == nil && args[2].Type(b.ctx) == types.Date {
		return b.coerce(sum, types.Date)
	}
	return sum, err
}

// dateDiff counts the boundaries crossed, not the time that passed.
func (b binder) dateDiff(args []sql.Expression) (sql.Expression, error) {
	unit, err := b.datePart(args[0])
	ends := make([]sql.Expression, 2)
	for i := 0; i < len(ends) && err == nil; i++ {
		ends[i], err = b.expect("datediff", args[i+1], types.DatetimeMaxPrecision)
	}
	return &scalar{name: "datediff " + unit.String(), typ: types.Int32, args: ends, apply: func(args []cell) (cell, error) {
		from, to := args[0].(time.Time).Truncate(unit), args[1].(time.Time).Truncate(unit)
		return (to.Unix() - from.Unix()) / int64(unit/time.Second), nil
	}}, err
}

// timesOfDay readies a comparison of time values, some of which may be written as strings.
func (b binder) timesOfDay(operands []sql.Expression) ([]sql.Expression, error) {
	times := make([]sql.Expression, len(operands))
	for i, operand := range operands {
		text, isText := constant(operand)
		if times[i] = operand; isText {
			value, _, err := types.Time.Convert(b.ctx, text)
			if err != nil || !strings.Contains(text, ":") {
				return nil, ConversionFailed.Errorf("cannot read %.64q as a time", text).Hintf("Write it as in '23:59:00'.")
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
