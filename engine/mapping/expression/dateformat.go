package expression

import (
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql/types"
)

// piece is a part of a date's pattern: one field in Go's notation, or text that stands for itself.
type piece struct {
	layout, text string
	upper        bool
}

// notation is one product's way to write a date's pattern.
type notation struct {
	fields map[string]string
	// quote surrounds text. Letters outside it are fields, unless only those that follow a mark are.
	quote, mark byte
	// runs is set if a field is a whole run of one letter.
	runs bool
}

var (
	javaNotation = notation{quote: '\'', runs: true, fields: byName(map[string]string{
		"y,yyy,yyyy": "2006", "yy": "06", "M": "1", "MM": "01", "MMM": "Jan", "MMMM": "January", "d": "2", "dd": "02", "DDD": "002",
		"E,EE,EEE": "Mon", "EEEE": "Monday", "H": unpaddedHour, "HH": "15", "h": "3", "hh": "03", "m": "4", "mm": "04", "s": "5", "ss": "05",
		"SSS": "000", "a,aa": "PM", "z,zz,zzz": "MST", "Z": "-0700", "X": "Z07", "XX": "Z0700", "XXX": "Z07:00",
	})}
	postgresNotation = notation{quote: '"', fields: byName(map[string]string{
		"YYYY,yyyy": "2006", "YY,yy": "06", "MM,mm": "01", "Mon,MON": "Jan", "FMMonth,FMMONTH": "January", "DD,dd": "02", "DDD,ddd": "002",
		"FMMM": "1", "FMDD": "2", "Dy,DY": "Mon", "FMDay,FMDAY": "Monday", "HH24,hh24": "15", "HH12,hh12,HH,hh": "03", "MI,mi": "04",
		"SS,ss": "05", "MS,ms": "000", "US,us": "000000", "AM,PM": "PM", "am,pm": "pm",
	})}
	mysqlNotation = notation{mark: '%', fields: byName(map[string]string{
		"%Y": "2006", "%y": "06", "%m": "01", "%c": "1", "%b": "Jan", "%M": "January", "%d": "02", "%e": "2", "%j": "002", "%a": "Mon", "%W": "Monday",
		"%H": "15", "%k": unpaddedHour, "%h,%I": "03", "%l": "3", "%i": "04", "%s,%S": "05", "%f": "000000", "%p": "PM", "%T": "15:04:05", "%r": "03:04:05 PM",
	})}
)

// unpaddedHour is the one field that Go has no notation for.
const unpaddedHour = "H"

func patternFunctions() map[string]function {
	return map[string]function{
		"DATE_FORMAT": takes(mysqlNotation.formatter, anyKind, textKind),
		"TO_CHAR":     takes(postgresNotation.formatter, anyKind, textKind),
		"STR_TO_DATE": takes(mysqlNotation.parser, textKind, textKind),
		"TO_DATE": takes(func(c *compiler, args []term) term {
			return c.convert(c.fold(postgresNotation.parser(c, args), args[0].at), dateKind)
		}, textKind, textKind),
		"TO_TIMESTAMP": takes(func(c *compiler, args []term) term {
			if len(args) == 1 {
				return fromEpoch(c, []term{c.argument(args[0], decimalKind)})
			}
			t := postgresNotation.parser(c, []term{c.argument(args[0], textKind), args[1]})
			return c.convert(c.fold(t, args[0].at), timestampKind)
		}, anyKind).mayTake(textKind),
	}
}

func (n notation) pieces(pattern term) (pieces []piece) {
	inQuotes := false
	for rest := known[string](pattern, "the pattern"); rest != ""; {
		r, size := utf8.DecodeRuneInString(rest)
		switch special := rune(n.quote | n.mark); {
		case r == special && strings.HasPrefix(rest[1:], rest[:1]):
			pieces, size = append(pieces, piece{text: rest[:1]}), 2
		case r == special && n.quote != 0:
			inQuotes = !inQuotes
		case r == special, n.mark == 0 && !inQuotes && r < utf8.RuneSelf && unicode.IsLetter(r):
			name := n.fieldAt(rest)
			if name == "" {
				panic(unsupported(pattern.at, "the pattern has no supported field at %s", quoted(rest)).hint("See the fields in docs/expressions.md."))
			}
			pieces, size = append(pieces, piece{layout: n.fields[name], upper: n.quote == '"' && name == strings.ToUpper(name)}), len(name)
		default:
			pieces = append(pieces, piece{text: rest[:size]})
		}
		rest = rest[size:]
	}
	if inQuotes {
		panic(invalid(pattern.at, "a quote in the pattern is not closed"))
	}
	return pieces
}

// fieldAt returns the longest field's name that pattern starts with.
func (n notation) fieldAt(pattern string) (longest string) {
	for name := range n.fields {
		if rest, ok := strings.CutPrefix(pattern, name); ok && len(name) > len(longest) && (!n.runs || !strings.HasPrefix(rest, name[:1])) {
			longest = name
		}
	}
	return longest
}

func (n notation) formatter(c *compiler, args []term) term {
	t, pieces := args[0], n.pieces(args[1])
	switch {
	case t.kind.isNumber():
		panic(invalid(t.at, "expected a date or a time, not %s", t.kind).hint("To format a number, use %%TOCHARFORMAT."))
	case t.kind == timeKind:
		t = c.fold(apply1(aTimestamp, t, func(span types.Timespan) (time.Time, error) {
			if span < 0 || int64(span) >= microsPerDay {
				return time.Time{}, notA("time of day", span.String())
			}
			return time.UnixMicro(int64(span)).UTC(), nil
		}), t.at)
	}
	longest := time.Date(2000, time.September, 27, 22, 22, 22, 0, time.UTC) // a Wednesday
	size := utf8.RuneCountInString(formatDate(longest, pieces))
	return apply1(textOf(size), c.argument(t, timestampKind), func(at time.Time) (string, error) { return formatDate(at, pieces), nil })
}

func formatDate(at time.Time, pieces []piece) string {
	var out []byte
	for _, p := range pieces {
		switch {
		case p.layout == "":
			out = append(out, p.text...)
		case p.layout == unpaddedHour:
			out = append(out, strings.TrimPrefix(at.Format("15"), "0")...)
		case isFraction(p.layout):
			out = append(out, at.Format("." + p.layout)[1:]...)
		case p.upper:
			out = append(out, strings.ToUpper(at.Format(p.layout))...)
		default:
			out = at.AppendFormat(out, p.layout)
		}
	}
	return string(out)
}

func isFraction(layout string) bool { return strings.HasPrefix(layout, "000") }

// parser reads dates with Go's parser, since the engine's takes 30 February for a day in March.
func (n notation) parser(_ *compiler, args []term) term {
	pieces, layout, result := n.pieces(args[1]), "", aDate
	for i, p := range pieces {
		field := p.layout
		// Between separators, a number needs no leading zero.
		if alone := (i == 0 || pieces[i-1].layout == "") && (i+1 == len(pieces) || pieces[i+1].layout == ""); alone && len(field) == 2 && field != "06" {
			field = strings.TrimPrefix(field, "0")
		}
		switch {
		case field == "" && !strings.Contains(" -/.,:T", p.text), isFraction(field) && !strings.HasSuffix(layout, "."):
			panic(unsupported(args[1].at, "a pattern for reading can only have a blank, T or one of -/.,: between its fields, and a point before a fraction"))
		case isFraction(field):
			field = "999999"
		case field == unpaddedHour:
			field = "15"
		}
		if layout += field + p.text; strings.ContainsAny(field, "3459") {
			result = aTimestamp
		}
	}
	if !strings.Contains(layout, "06") {
		panic(invalid(args[1].at, "a pattern for reading needs a year"))
	}
	return apply1(result, args[0], func(s string) (time.Time, error) {
		at, err := time.Parse(layout, strings.Trim(s, blanks))
		if err != nil || !isHeld(at) {
			return at, notA("valid date in that pattern", s)
		}
		return at, nil
	})
}
