package pgtypes

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// DaysPerMonth is what an interval takes a month for, where it must.
const DaysPerMonth = 30

// unitNames has the other names of each unit.
var unitNames = map[string]string{
	"microsecond": "microseconds us usec usecs useconds", "millisecond": "milliseconds ms msec msecs mseconds",
	"second": "seconds s sec secs", "minute": "minutes m min mins", "hour": "hours h hr hrs", "day": "days d", "week": "weeks w",
	"month": "months mon mons", "quarter": "qtr", "year": "years y yr yrs", "decade": "decades dec decs",
	"century": "centuries c cent", "millennium": "millennia mil mils",
}

var units = func() map[string]string {
	units := map[string]string{}
	for unit, names := range unitNames {
		for name := range strings.FieldsSeq(names) {
			units[name] = unit
		}
	}
	return units
}()

// Unit returns the full name of a unit of time, in the singular. Any other word comes back in lower case.
func Unit(name string) string {
	name = strings.ToLower(name)
	if unit, ok := units[name]; ok {
		return unit
	}
	return name
}

// UnitLengths has the units that an interval can be written in.
var UnitLengths = map[string]Span{
	"microsecond": {Micros: 1}, "millisecond": {Micros: 1000}, "second": {Micros: Second}, "minute": {Micros: Minute}, "hour": {Micros: Hour},
	"day": {Days: 1}, "week": {Days: 7},
	"month": {Months: 1}, "year": {Months: 12}, "decade": {Months: 120}, "century": {Months: 1200}, "millennium": {Months: 12000},
}

var (
	spanPart = regexp.MustCompile(`^[\s,@]*([+-]?)\s*(?:(\d{1,10}):(\d{1,2})(?::(\d{1,2}(?:\.\d*)?))?|(\d{1,10})-(\d{1,2})|(\d+\.?\d*|\.\d+)\s*([a-z]*))`)
	isoSpan  = regexp.MustCompile(strings.ReplaceAll(`^P(?:#Y)?(?:#M)?(?:#W)?(?:#D)?(?:T(?:#H)?(?:#M)?(?:#S)?)?$`, "#", `(-?[\d.]+)`))
)

// spanBuilder adds up the parts of an interval's text.
type spanBuilder struct {
	months, days, micros float64
	// whole has the microseconds that a float would not keep exactly.
	whole int64
	seen  map[string]bool
	bad   bool
}

// ParseSpan reads an interval. A last number with no unit is in the one given.
func ParseSpan(text, bareUnit string) (Span, error) {
	rest, ago := strings.CutSuffix(strings.ToLower(text), " ago")
	if parts := isoSpan.FindStringSubmatch(text); parts != nil && text != "P" {
		rest = "0 us"
		for i, unit := range []string{"year", "month", "week", "day", "hour", "minute", "second"} {
			if parts[i+1] != "" {
				rest += " " + parts[i+1] + unit
			}
		}
	}
	b := spanBuilder{seen: map[string]bool{}, bad: rest == "" || len(text) > maxDateTimeText}
	for !b.bad && strings.TrimSpace(rest) != "" {
		part := spanPart.FindStringSubmatch(rest)
		if part == nil {
			return Span{}, badText(Interval, text)
		}
		rest = rest[len(part[0]):]
		switch sign, next := part[1], spanPart.FindStringSubmatch(rest); {
		case part[2] != "":
			b.bad = atoi(part[3]) > 59 || atoi(strings.Split(part[4], ".")[0]) > 60
			b.add(sign+part[2], "hour")
			b.add(sign+part[3], "minute")
			b.add(sign+"0"+part[4], "second")
		case part[5] != "":
			b.bad = atoi(part[6]) > 11
			b.add(sign+part[5], "year")
			b.add(sign+part[6], "month")
		case part[8] != "":
			b.add(sign+part[7], Unit(part[8]))
		case next != nil && (next[2] != "" || Unit(next[8]) == "hour"):
			b.add(sign+part[7], "day")
		default:
			b.bad = next != nil
			b.add(sign+part[7], bareUnit)
		}
	}
	switch {
	case b.bad:
		return Span{}, badText(Interval, text)
	case math.Abs(b.months) > math.MaxInt32 || math.Abs(b.days) > math.MaxInt32 || math.Abs(b.micros) >= math.MaxInt64:
		return Span{}, invalidSpanField.Errorf("interval field value out of range: %.64q", text).Hintf("Write a shorter interval.")
	case ago:
		return Span{-int32(b.months), -int32(b.days), -b.whole}, nil
	}
	return Span{int32(b.months), int32(b.days), b.whole}, nil
}

// add spills a fraction of a year into months, of a month into days, and of a day into microseconds.
func (b *spanBuilder) add(number, unit string) {
	length, known := UnitLengths[unit]
	digits, decimals, _ := strings.Cut(number, ".")
	count, _ := strconv.ParseFloat(digits, 64) // 0 if there is only a sign
	fraction, err := strconv.ParseFloat("0."+decimals+"0", 64)
	if b.bad = b.bad || err != nil || !known || b.seen[unit]; strings.HasPrefix(number, "-") {
		fraction = -fraction
	}
	b.seen[unit] = true
	b.months += count * float64(length.Months)
	b.days += count * float64(length.Days)
	b.micros += count * float64(length.Micros)
	b.whole += atoi(digits) * length.Micros
	switch {
	case length.Months > 1:
		b.months += math.RoundToEven(fraction * float64(length.Months))
	case length.Micros == 0:
		days, rest := math.Modf(fraction * float64(length.Months*DaysPerMonth+length.Days))
		b.days += days
		b.whole += int64(math.RoundToEven(rest * float64(DayLength)))
	default:
		b.whole += int64(math.RoundToEven(fraction * float64(length.Micros)))
	}
}

func appendSpan(buf []byte, s Span) []byte {
	var parts []string
	// After a negative part, a positive one shows its sign.
	plus := ""
	for i, count := range []int32{s.Months / 12, s.Months % 12, s.Days} {
		if count == 0 {
			continue
		}
		unit := [...]string{"year", "mon", "day"}[i]
		if count != 1 {
			unit += "s"
		}
		if count < 0 {
			parts, plus = append(parts, fmt.Sprintf("%d %s", count, unit)), "+"
		} else {
			parts, plus = append(parts, fmt.Sprintf("%s%d %s", plus, count, unit)), ""
		}
	}
	if s.Micros < 0 {
		plus = ""
	}
	if s.Micros != 0 || parts == nil {
		parts = append(parts, plus+string(appendClock(nil, s.Micros)))
	}
	return append(buf, strings.Join(parts, " ")...)
}

// length is what intervals are compared by: whole days, and the microseconds beyond.
func (s Span) length() (days, micros int64) {
	days = FloorDiv(s.Micros, DayLength)
	return int64(s.Months)*DaysPerMonth + int64(s.Days) + days, s.Micros - days*DayLength
}
