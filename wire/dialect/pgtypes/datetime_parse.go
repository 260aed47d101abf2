package pgtypes

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	clockPattern = `(?P<h>\d{1,2}):(?P<i>\d{1,2})(?::(?P<s>\d{1,2})(?P<f>\.\d*)?)?\s*(?P<half>[ap]m\b)?`
	zonePattern  = `\s*(?P<era>(?:bc|ad)\b)?\s*(?P<zone>[+-]\s*[\d:]+|[a-z][\w/+:-]*?)??\s*(?P<era>bc|ad)?$`
	afterDate    = `(?:(?:t|,?\s+)` + clockPattern + `)?` + zonePattern
	weekday      = `^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+)?`
)

// dateTimeForms are the ways of writing a date that have one meaning under DateStyle MDY.
var dateTimeForms = []*regexp.Regexp{
	regexp.MustCompile(`(?i)^(?P<y>\d{3,7})[-/.](?P<m>\d{1,2}|[a-z]{3,9})[-/.](?P<d>\d{1,2})` + afterDate),
	regexp.MustCompile(`(?i)^(?P<y>\d{4})(?P<m>\d\d)(?P<d>\d\d)` + afterDate),
	regexp.MustCompile(`(?i)^(?P<y>\d{4})(?P<m>\d\d)(?P<d>\d\d)[t ](?P<h>\d\d)(?P<i>\d\d)(?P<s>\d\d)(?P<f>\.\d*)?` + zonePattern),
	regexp.MustCompile(`(?i)^(?P<m>\d{1,2})[-/](?P<d>\d{1,2})[-/](?P<y>\d{4})` + afterDate),
	regexp.MustCompile(`(?i)` + weekday + `(?P<m>[a-z]{3,9})[\s-]+(?P<d>\d{1,2})[,\s-]+(?P<y>\d{4})` + afterDate),
	regexp.MustCompile(`(?i)` + weekday + `(?P<d>\d{1,2})[\s-]+(?P<m>[a-z]{3,9})[,\s-]+(?P<y>\d{4})` + afterDate),
	regexp.MustCompile(`(?i)^` + clockPattern + zonePattern),
}

// maxDateTimeText is far more than any date or interval needs.
const maxDateTimeText = 256

func (t *Type) parseDateTime(env *Env, text string) (Value, error) {
	if at, ok := namedInstant(env, strings.ToLower(text)); ok && (t != Time || strings.EqualFold(text, "now")) {
		if t != TimestampTZ && strings.EqualFold(text, "epoch") {
			at = at.In(env.Location())
		}
		return Cast(env, at, TimestampTZ, t)
	}
	parts := matchDateTime(text)
	if parts == nil || parts["y"] == "" && t != Time || parts["h"] == "" && t == Time {
		return nil, badText(t, text)
	}
	clock, validClock := clockFrom(parts)
	day, validDay := dayFrom(parts)
	if !validClock || !validDay {
		return nil, BadDateField.Errorf("date/time field value out of range: %.64q", text).Hintf("Write it as in '2025-01-31 23:59:00'.")
	}
	zone, err := writtenZone(env, parts["zone"])
	switch {
	case err != nil:
		return nil, badText(t, text)
	case t == Time:
		return Clock(clock), nil
	case t == Date:
		return DayOf(day)
	}
	at, err := InstantOf(day.Add(time.Duration(clock) * time.Microsecond))
	if t == TimestampTZ {
		at = at.In(zone)
	}
	return at, err
}

func namedInstant(env *Env, name string) (Instant, bool) {
	now, _ := InstantOf(env.TransactionStart)
	switch name {
	case "infinity":
		return LastInstant, true
	case "-infinity":
		return FirstInstant, true
	case "epoch":
		return Instant(-UnixEpoch * Second), true
	case "now":
		return now, true
	case "yesterday", "today", "tomorrow":
		midnight, _ := (now.Wall(env.Location()).Day() + map[string]Day{"yesterday": -1, "tomorrow": 1}[name]).Start()
		return midnight.In(env.Location()), true
	}
	return 0, false
}

func matchDateTime(text string) map[string]string {
	for i := 0; i < len(dateTimeForms) && len(text) <= maxDateTimeText; i++ {
		if groups := dateTimeForms[i].FindStringSubmatch(text); groups != nil {
			parts := map[string]string{}
			for at, name := range dateTimeForms[i].SubexpNames() {
				parts[name] = cmp.Or(parts[name], groups[at])
			}
			return parts
		}
	}
	return nil
}

// atoi reads digits that a pattern has matched, and takes none for 0.
func atoi(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64)
	return n
}

func clockFrom(parts map[string]string) (micros int64, valid bool) {
	hour, minute, second := atoi(parts["h"]), atoi(parts["i"]), atoi(parts["s"])
	if half := strings.ToLower(parts["half"]); half != "" {
		if hour > 12 {
			return 0, false
		}
		if hour %= 12; half == "pm" {
			hour += 12
		}
	}
	fraction, _ := strconv.ParseFloat("0"+parts["f"], 64)
	micros = hour*Hour + minute*Minute + second*Second + int64(math.RoundToEven(fraction*float64(Second)))
	return micros, minute < 60 && second <= 60 && micros <= DayLength
}

func dayFrom(parts map[string]string) (_ time.Time, valid bool) {
	if parts["y"] == "" {
		return time.Time{}, true
	}
	year := atoi(parts["y"])
	if strings.EqualFold(parts["era"], "bc") {
		year = -year
	}
	return CivilDate(year, cmp.Or(atoi(parts["m"]), MonthNamed(parts["m"])), atoi(parts["d"]))
}

// CivilDate returns a day's midnight in UTC, if there is such a day. A year BC is negative.
func CivilDate(year, month, day int64) (_ time.Time, valid bool) {
	if year == 0 {
		return time.Time{}, false
	} else if year < 0 {
		year++
	}
	t := time.Date(int(year), time.Month(month), int(day), 0, 0, 0, 0, time.UTC)
	return t, int64(t.Month()) == month && int64(t.Day()) == day
}

// MonthNamed takes a month's name or its first three letters. It returns 0 for anything else.
func MonthNamed(name string) int64 {
	for month := time.January; month <= time.December; month++ {
		if full := month.String(); strings.EqualFold(name, full) || strings.EqualFold(name, full[:3]) {
			return int64(month)
		}
	}
	return 0
}

// writtenZone reads the zone that ends a timestamp, where + is east of Greenwich.
func writtenZone(env *Env, name string) (*time.Location, error) {
	if name == "" {
		return env.Location(), nil
	}
	if name[0] != '+' && name[0] != '-' {
		return ZoneNamed(name)
	}
	digits := strings.TrimSpace(name[1:])
	if n := len(digits); n > 2 && !strings.Contains(digits, ":") {
		digits = digits[:n-2] + ":" + digits[n-2:]
	}
	seconds, ok := parseOffset(name[:1] + digits)
	if !ok || max(seconds, -seconds) >= 16*3600 {
		return nil, unknownZone(name)
	}
	return time.FixedZone(name, seconds), nil
}
