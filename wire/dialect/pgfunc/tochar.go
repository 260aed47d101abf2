package pgfunc

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"millrace/wire/dialect/pgtypes"
)

const (
	datePatterns = `A\.D\.|A\.M\.|AD|AM|B\.C\.|BC|CC|DAY|DDD|DD|DY|D|FF[1-6]|FX|HH24|HH12|HH|IDDD|ID|IW|IYYY|IYY|IY|I|J|MI|MM|MONTH|MON|MS|OF|P\.M\.|PM|Q|RM|` +
		`SSSSS|SSSS|SS|TZH|TZM|TZ|US|WW|W|Y,YYY|YYYY|YYY|YY|Y`
	maxTemplateBytes = 4096
)

// templatePiece matches a pattern with its prefix and suffix, or else quoted text, or one character.
var templatePiece = regexp.MustCompile(`(?s)(FM|fm|TM|tm)?(Day|Dy|Month|Mon|` + datePatterns + `|` +
	strings.ToLower(strings.ReplaceAll(datePatterns, `\.`, `[.]`)) + `)(TH|th)?|"((?:\\.|[^"])*)"?|\\(")|(.)`)

// piece is one part of a template: text, or else a pattern.
type piece struct {
	text, pattern, suffix string
	// bare is the prefix FM, which drops padding.
	bare bool
}

var quotedEscape = regexp.MustCompile(`(?s)\\(.)`)

func readTemplate(template string) (pieces []piece, err error) {
	if len(template) > maxTemplateBytes {
		return nil, pgtypes.Unsupported("a template of more than 4096 bytes")
	}
	for _, m := range templatePiece.FindAllStringSubmatch(template, -1) {
		pieces = append(pieces, piece{quotedEscape.ReplaceAllString(m[4], "$1") + m[5] + m[6], m[2], m[3], m[1] != ""})
	}
	return pieces, nil
}

// moment is what a template is filled in from. An interval has no date.
type moment struct {
	date             *time.Time
	year, month, day int64
	micros, offset   int64
	zone             string
}

// number returns a numeric pattern's value and width. The width is 0 for any other.
func (m moment) number(pattern string) (n int64, width int) {
	last := func(year int64) (int64, int) {
		if len(pattern) < 4 {
			year %= []int64{10, 100, 1000}[len(pattern)-1]
		}
		return year, len(pattern)
	}
	switch pattern {
	case "HH24":
		return m.micros / pgtypes.Hour, 2
	case "HH", "HH12":
		return cmp.Or(m.micros/pgtypes.Hour%12, 12), 2
	case "MI":
		return m.micros / pgtypes.Minute % 60, 2
	case "SS":
		return m.micros / pgtypes.Second % 60, 2
	case "SSSS", "SSSSS":
		return m.micros / pgtypes.Second, 1
	case "DD":
		return m.day, 2
	case "MM":
		return m.month, 2
	case "YYYY", "YYY", "YY", "Y":
		return last(m.year)
	}
	if m.date == nil {
		return 0, 0
	}
	t := *m.date
	isoYear, week := t.ISOWeek()
	switch pattern {
	case "IYYY", "IYY", "IY", "I":
		isoYear, _ = pgtypes.CommonEra(isoYear)
		return last(int64(isoYear))
	case "IW":
		return int64(week), 2
	case "ID":
		return isoWeekday(t), 1
	case "IDDD":
		return int64(week-1)*7 + isoWeekday(t), 3
	case "D":
		return int64(t.Weekday()) + 1, 1
	case "DDD":
		return int64(t.YearDay()), 3
	case "WW":
		return int64(t.YearDay()+6) / 7, 2
	case "W":
		return (m.day + 6) / 7, 1
	case "Q":
		return (m.month + 2) / 3, 1
	}
	return 0, 0
}

// word returns a pattern's text in title case, and the width to pad it to.
func (m moment) word(pattern string) (text string, width int, ok bool) {
	either := func(second bool, words ...string) string {
		if !strings.Contains(pattern, ".") {
			words = []string{strings.ReplaceAll(words[0], ".", ""), strings.ReplaceAll(words[1], ".", "")}
		}
		return map[bool]string{false: words[0], true: words[1]}[second]
	}
	fraction := fmt.Sprintf("%06d", m.micros%pgtypes.Second)
	switch pattern {
	case "MS":
		return fraction[:3], 0, true
	case "US":
		return fraction, 0, true
	case "FF1", "FF2", "FF3", "FF4", "FF5", "FF6":
		return fraction[:pattern[2]-'0'], 0, true
	case "AM", "PM", "A.M.", "P.M.":
		return either(m.micros/pgtypes.Hour%24 >= 12, "A.M.", "P.M."), 0, true
	}
	if m.date == nil {
		return "", 0, false
	}
	switch pattern {
	case "MONTH":
		return m.date.Month().String(), 9, true
	case "MON":
		return m.date.Month().String()[:3], 0, true
	case "DAY":
		return m.date.Weekday().String(), 9, true
	case "DY":
		return m.date.Weekday().String()[:3], 0, true
	case "AD", "BC", "A.D.", "B.C.":
		return either(m.date.Year() <= 0, "A.D.", "B.C."), 0, true
	case "TZ":
		return m.zone, 0, true
	case "OF":
		return pgtypes.FormatOffset(m.offset / 60 * 60), 0, true
	case "TZH":
		return pgtypes.FormatOffset(m.offset)[:3], 0, true
	case "TZM":
		return fmt.Sprintf("%02d", max(m.offset, -m.offset)/60%60), 0, true
	}
	return "", 0, false
}

func ordinalSuffix(n int64) string {
	if last := n % 10; last >= 1 && last <= 3 && n/10%10 != 1 {
		return []string{"ST", "ND", "RD"}[last-1]
	}
	return "TH"
}

func casedLike(model, text string) string {
	switch model {
	case strings.ToUpper(model):
		return strings.ToUpper(text)
	case strings.ToLower(model):
		return strings.ToLower(text)
	}
	return text
}

func (m moment) fill(template string) (Value, error) {
	pieces, err := readTemplate(template)
	var out strings.Builder
	for _, p := range pieces {
		pattern := strings.ToUpper(p.pattern)
		if n, width := m.number(pattern); width > 0 {
			if p.bare {
				width = 0
			}
			if fmt.Fprintf(&out, "%0*d", width, n); p.suffix != "" {
				out.WriteString(casedLike(p.suffix, ordinalSuffix(n)))
			}
		} else if text, width, ok := m.word(pattern); ok && p.suffix == "" && (!p.bare || pattern != "OF") {
			if p.bare {
				width = 0
			}
			fmt.Fprintf(&out, "%-*s", width, casedLike(p.pattern, text))
		} else if out.WriteString(p.text); pattern != "" {
			return nil, pgtypes.Unsupported("the pattern " + p.pattern + p.suffix + " of to_char")
		}
	}
	if template == "" || err != nil {
		return nil, err
	}
	return out.String(), nil
}

func instantToChar(s Scope, args []Value) (Value, error) {
	at, zone := args[0].(instant), s.zoneOf(s.Args[0])
	if !at.Finite() {
		return nil, nil
	}
	wall := at.Wall(zone)
	t := wall.Time()
	year, _ := pgtypes.CommonEra(t.Year())
	m := moment{date: &t, year: int64(year), month: int64(t.Month()), day: int64(t.Day()), micros: int64(wall.Clock()), offset: int64(wall-at) / pgtypes.Second}
	if s.Args[0] == pgtypes.TimestampTZ {
		m.zone = pgtypes.ZoneAbbreviation(zone, at)
	}
	return m.fill(args[1].(string))
}

func spanToChar(s span, template string) (Value, error) {
	if s.Months < 0 || s.Days < 0 || s.Micros < 0 {
		return nil, pgtypes.Unsupported("to_char of a negative interval")
	}
	return moment{year: int64(s.Months / 12), month: int64(s.Months % 12), day: int64(s.Days), micros: s.Micros}.fill(template)
}

// readWidths has the patterns that to_date and to_timestamp read as digits, with how many each takes before another.
var readWidths = map[string]int{"YYYY": 4, "MM": 2, "DD": 2, "HH24": 2, "HH12": 2, "HH": 2, "MI": 2, "SS": 2, "MS": 3, "US": 6}

var (
	leadingDigits = regexp.MustCompile(`^\d{1,9}`)
	leadingWord   = regexp.MustCompile(`^[A-Za-z]+`)
)

// readFields reads text that follows its template closely. PostgreSQL guesses at much else, which is refused here.
func readFields(text, template string) (map[string]int64, error) {
	pieces, err := readTemplate(template)
	if err != nil {
		return nil, err
	}
	fields, rest := map[string]int64{}, strings.TrimSpace(text)
	for i, p := range pieces {
		pattern, taken := strings.ToUpper(p.pattern), p.text
		switch word := leadingWord.FindString(rest); {
		case rest == "":
			return fields, nil
		case readWidths[pattern] > 0 && p.suffix == "":
			taken = leadingDigits.FindString(rest)
			if fraction := pattern == "MS" || pattern == "US"; fraction || i+1 < len(pieces) && readWidths[strings.ToUpper(pieces[i+1].pattern)] > 0 {
				taken = taken[:min(len(taken), readWidths[pattern])]
				if fraction {
					fields["fraction"], _ = strconv.ParseInt((taken + "000000")[:6], 10, 64)
				}
			}
			fields[pattern], _ = strconv.ParseInt(taken, 10, 64)
		case pattern == "MON" && len(word) == 3, pattern == "MONTH" && strings.EqualFold(word, time.Month(pgtypes.MonthNamed(word)).String()):
			taken, fields["MM"] = word, pgtypes.MonthNamed(word)
		case (pattern == "AM" || pattern == "PM") && slices.Contains([]string{"AM", "PM"}, strings.ToUpper(word)):
			taken, fields["PM"] = word, int64(strings.Count(strings.ToUpper(word), "P"))
		}
		var follows bool
		if rest, follows = strings.CutPrefix(rest, taken); !follows || taken == "" {
			return nil, pgtypes.Unsupported(fmt.Sprintf("reading %.32q with the template %.32q", text, template)).
				Hintf("Give text that follows a template of YYYY, MM, Mon, Month, DD, HH24, HH12, AM, MI, SS, MS and US exactly.")
		}
	}
	return fields, nil
}

func fromChar(s Scope, args []Value) (Value, error) {
	fields, err := readFields(args[0].(string), args[1].(string))
	if err != nil {
		return nil, err
	}
	hour := fields["HH24"] + fields["HH12"] + fields["HH"]
	_, twelve := fields["HH12"]
	_, plain := fields["HH"]
	if _, halved := fields["PM"]; twelve || plain || halved {
		if hour < 1 || hour > 12 {
			return nil, badFields()
		}
		hour = hour%12 + 12*fields["PM"]
	}
	date, err := civil(cmp.Or(fields["YYYY"], -1), cmp.Or(fields["MM"], 1), cmp.Or(fields["DD"], 1))
	if hour > 23 || fields["MI"] > 59 || fields["SS"] > 59 {
		return nil, badFields()
	} else if err != nil || s.Returns == pgtypes.Date {
		return date, err
	}
	start, err := date.Start()
	return (start + instant(hour*pgtypes.Hour+fields["MI"]*pgtypes.Minute+fields["SS"]*pgtypes.Second+fields["fraction"])).In(s.Location()), err
}

func formatting() []Func {
	return slices.Concat(
		family(instantTypes, "to_char(T, text) text", instantToChar), family("int4 int8 float8 numeric", "to_char(T, text) text", numberToChar),
		family("int8 numeric", "pg_size_pretty(T) text", sizePretty),
		[]Func{
			Scalar("to_char(interval, text) text", try2(spanToChar)),
			Scalar("to_date(text, text) date", fromChar), Scalar("to_timestamp(text, text) timestamptz", fromChar),
		},
	)
}
