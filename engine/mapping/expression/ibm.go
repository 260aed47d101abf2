package expression

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// ibmFunctions has the % functions that are not other names for SQL's.
func ibmFunctions() map[string]function {
	return map[string]function{
		"%PROPER": takes(capitalizer(func(r rune) bool { return r == ' ' }), textKind),
		"%REPLACE": takes(func(c *compiler, args []term) term {
			where := option(args[1], map[string]stretch{"*ALL": everywhere, "*LEAD": leading, "*TRAIL": trailing})
			return translator(where)(c, []term{args[0], args[2], args[3]})
		}, textKind, textKind, textKind, textKind),
		"%TOCHAR":       takes(toChar, anyKind, intKind),
		"%TOCHARFORMAT": takes(toCharFormat, anyKind, textKind),
		"%TONUMBER":     takes(func(_ *compiler, args []term) term { return args[0] }, decimalKind),
		"%TODATE":       takes(toDate, anyKind, textKind),
		"%TODATETIME":   takes(toDateTime, anyKind, textKind, anyKind),
		"%TOTIME":       takes(toTime, anyKind),
		"%CENTURY":      takes(century, anyKind, textKind).mayTake(intKind),
		"%CURDATE":      takes(clockText(time.DateOnly), textKind),
		"%CURTIME":      takes(clockText("15.04.05"), textKind),
		"%CURTMSTP":     takes(clockText("2006-01-02-15.04.05.000000"), textKind),
	}
}

// option returns what a word such as "*YMD" chooses.
func option[V any](t term, choices map[string]V) V {
	name := known[string](t, "an option")
	chosen, ok := choices[strings.ToUpper(name)]
	if !ok {
		panic(invalid(t.at, "%s is not an option here", quoted(name)).hint("Use one of %s.", strings.Join(slices.Sorted(maps.Keys(choices)), ", ")))
	}
	return chosen
}

// stretch returns the part of s in which the characters of from are translated.
type stretch func(s, from string) (start, end int)

func everywhere(s, _ string) (start, end int) { return 0, len(s) }

func leading(s, from string) (start, end int) { return 0, len(s) - len(strings.TrimLeft(s, from)) }

func trailing(s, from string) (start, end int) { return len(strings.TrimRight(s, from)), len(s) }

func translator(where stretch) builder {
	return func(_ *compiler, args []term) term {
		return apply(args[0].shape, args, func(_ *Frame, v []any) (any, error) {
			s, from, to := v[0].(string), []rune(v[1].(string)), []rune(v[2].(string))
			if len(from) > maxLength {
				return nil, reject("more than %d characters are to be translated", maxLength)
			}
			start, end := where(s, v[1].(string))
			return s[:start] + strings.Map(func(r rune) rune {
				switch i := slices.Index(from, r); {
				case i >= len(to):
					return -1
				case i >= 0:
					return to[i]
				}
				return r
			}, s[start:end]) + s[end:], nil
		})
	}
}

// toChar pads a number with zeros after its sign, and anything else with trailing blanks.
func toChar(c *compiler, args []term) term {
	isNumber := args[0].kind.isNumber()
	return apply2(atMost(unlimited, args[1]), c.argument(args[0], textKind), c.count(args[1]), func(s string, width int64) (string, error) {
		if !isNumber || len(s) > int(width) {
			return pad(s, int(width), " ", false)
		}
		digits := strings.TrimPrefix(s, "-")
		sign := s[:len(s)-len(digits)]
		padded, err := pad(digits, int(width)-len(sign), "0", true)
		return sign + padded, err
	})
}

func toCharFormat(c *compiler, args []term) term {
	switch t := args[0]; {
	case t.kind.isNumber():
		return formatNumber(c.argument(t, decimalKind), args[1])
	case t.kind.isInstant(), t.kind == timeKind:
		return javaNotation.formatter(c, args)
	default:
		return c.argument(t, textKind)
	}
}

func clockText(layout string) builder {
	return func(c *compiler, args []term) term {
		local := option(args[0], map[string]bool{"*LOC": true, "*UTC": false, "*GMT": false})
		c.depends.volatile = true
		return term{shape: textOf(len(layout)), loose: true, eval: func(f *Frame) (any, error) {
			if local {
				return f.time().Format(layout), nil
			}
			return f.time().UTC().Format(layout), nil
		}}
	}
}
