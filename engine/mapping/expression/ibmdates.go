package expression

import (
	"strconv"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql/types"
)

// Each format has a letter for each digit: c is a century's flag, and j the day of the year.
var (
	dateFormats = map[string]string{
		"*YMD": "yymmdd", "*MDY": "mmddyy", "*DMY": "ddmmyy", "*YYMD": "yyyymmdd", "*CYMD": "cyymmdd",
		"*JUL": "yyjjj", "*CJUL": "cyyjjj", "*YJUL": "yyyyjjj",
	}
	centuryFormats = map[string]string{"*YMD": "yymmdd", "*MDY": "mmddyy", "*DMY": "ddmmyy", "*YM": "yymm", "*MY": "mmyy", "*JUL": "yyjjj"}
)

const defaultPivot = 40

func centuryOf(year, pivot int) int {
	if year < pivot {
		return 20
	}
	return 19
}

func isDigits(s string) bool { return s != "" && digitCount(s) == len(s) }

// digits returns t as text. A number gets back the leading zeros that it has lost.
func (c *compiler) digits(t term, count int) term {
	if !t.kind.isNumber() {
		return c.argument(t, textKind)
	}
	return c.fold(apply1(aText, c.argument(t, intKind), func(n int64) (string, error) {
		s := strconv.FormatInt(n, 10)
		if n < 0 {
			return "", notA("date or time", s)
		}
		return strings.Repeat("0", max(count-len(s), 0)) + s, nil
	}), t.at)
}

// field returns the number that stands where format has letter.
func field(digits, format, letter string) int {
	n, _ := strconv.Atoi(digits[strings.Index(format, letter) : strings.LastIndex(format, letter)+1])
	return n
}

var dateSeparators = strings.NewReplacer("-", "", "/", "")

func toDate(c *compiler, args []term) term {
	format := option(args[1], dateFormats)
	if args[0].kind.isInstant() {
		return c.convert(args[0], dateKind)
	}
	return apply1(aDate, c.digits(args[0], len(format)), func(s string) (time.Time, error) {
		digits := dateSeparators.Replace(strings.Trim(s, blanks))
		switch {
		case isDigits(digits) && strings.Trim(digits, "0") == "": // how IBM i writes "no date"
			return dateOf(1901, 1, 1)
		case !isDigits(digits) || len(digits) != len(format):
			return time.Time{}, notA("date of the form "+format, s)
		}
		return dateIn(digits, format)
	})
}

func dateIn(digits, format string) (time.Time, error) {
	year := field(digits, format, "y")
	switch {
	case format[0] == 'c':
		year += 1900 + 100*min(field(digits, format, "c"), 1)
	case !strings.Contains(format, "yyyy"):
		year += 100 * centuryOf(year, defaultPivot)
	}
	if !strings.Contains(format, "j") {
		return dateOf(year, field(digits, format, "m"), field(digits, format, "d"))
	}
	at := time.Date(year, time.January, field(digits, format, "j"), 0, 0, 0, 0, time.UTC)
	if at.Year() != year || !isHeld(at) {
		return at, notA("valid date of the form "+format, digits)
	}
	return at, nil
}

func toDateTime(c *compiler, args []term) term {
	date, clock := c.fold(toDate(c, args[:2]), args[0].at), c.fold(toTime(c, args[2:]), args[2].at)
	return apply2(shape{kind: timestampKind, scale: clock.scale}, c.finite(date), clock, func(at time.Time, span types.Timespan) (time.Time, error) {
		return inRange(at.Add(span.AsTimeDuration()))
	})
}

func toTime(c *compiler, args []term) term {
	if k := args[0].kind; k == timeKind || k == timestampKind {
		return c.convert(args[0], timeKind)
	}
	return apply1(shape{kind: timeKind}, c.digits(args[0], len("hhmmss")), func(s string) (types.Timespan, error) {
		span, ok := readClock(strings.ToUpper(strings.Trim(s, blanks)))
		if !ok {
			return 0, notA("valid time", s)
		}
		return types.Timespan(span.Microseconds()), nil
	})
}

// readClock reads hhmmss, h:m[:s] with one kind of separator, or h:m and then A, P, AM or PM.
func readClock(s string) (_ time.Duration, ok bool) {
	numbers := strings.TrimRight(s, "APM")
	half := s[len(numbers):]
	numbers = strings.TrimRight(numbers, blanks)
	var parts []string
	switch n := digitCount(numbers); {
	case n == len(numbers) && (n == 5 || n == 6):
		parts = []string{numbers[:n-4], numbers[n-4 : n-2], numbers[n-2:]}
	case n < len(numbers) && strings.Contains(":,.", numbers[n:n+1]):
		parts = strings.SplitN(numbers, numbers[n:n+1], 4)
	default:
		parts = strings.Fields(numbers)
	}
	if len(parts) < 2 || len(parts) > 3 {
		return 0, false
	}
	var hms [3]int
	for i, part := range parts {
		n, _ := strconv.Atoi(part)
		if !isDigits(part) || len(part) > 2 || n > 59 {
			return 0, false
		}
		hms[i] = n
	}
	switch twelve := len(parts) == 2 && hms[0] >= 1 && hms[0] <= 12; half {
	case "":
		ok = hms[0] < 24
	case "A", "AM":
		hms[0], ok = hms[0]%12, twelve
	case "P", "PM":
		hms[0], ok = hms[0]%12+12, twelve
	}
	return time.Duration(hms[0]*3600+hms[1]*60+hms[2]) * time.Second, ok
}

func century(c *compiler, args []term) term {
	format := option(args[1], centuryFormats)
	pivot := optional(args, 2, intLiteral(defaultPivot))
	t := apply2(textOf(len(format)+2), c.digits(args[0], len(format)), pivot, func(s string, pivot int64) (string, error) {
		switch {
		case pivot < 0 || pivot > 99:
			return "", reject("the pivot of %%CENTURY must be from 0 to 99, not %d", pivot)
		case !isDigits(s) || len(s) != len(format):
			return "", notA("date of the form "+format, s)
		}
		at := strings.Index(format, "y")
		return s[:at] + strconv.Itoa(centuryOf(field(s, format, "y"), int(pivot))) + s[at:], nil
	})
	if args[0].kind.isNumber() {
		t = c.convert(c.fold(t, args[0].at), intKind)
		t.shape = anInt
	}
	return t
}
