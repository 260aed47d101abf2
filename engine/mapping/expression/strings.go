package expression

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

func textFunctions() map[string]function {
	return map[string]function{
		"||,CONCAT,%CONCAT":           takes(concat, textKind).orMore(),
		"CONCAT_WS":                   takes(concatWithSeparator, textKind, textKind).orMore(),
		"UPPER,UCASE,%UPPER":          takes(engineText("upper"), textKind),
		"LOWER,LCASE,%LOWER":          takes(engineText("lower"), textKind),
		"INITCAP":                     takes(capitalizer(func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), textKind),
		"REVERSE":                     takes(engineText("reverse"), textKind),
		"SUBSTRING,SUBSTR,%SUBSTRING": takes(substring, textKind, intKind).mayTake(intKind),
		"LEFT":                        takes(end("left"), textKind, intKind),
		"RIGHT":                       takes(end("right"), textKind, intKind),
		"SUBSTRING_INDEX":             takes(engineText("substring_index"), textKind, textKind, intKind),
		"SPLIT_PART":                  takes(splitPart, textKind, textKind, intKind),
		"TRIM,BTRIM":                  takes(trimmer(strings.Trim), textKind).mayTake(textKind),
		"LTRIM,%LTRIM":                takes(trimmer(strings.TrimLeft), textKind).mayTake(textKind),
		"RTRIM,%RTRIM":                takes(trimmer(strings.TrimRight), textKind).mayTake(textKind),
		"LPAD":                        takes(padder(true), textKind, intKind).mayTake(textKind),
		"RPAD":                        takes(padder(false), textKind, intKind).mayTake(textKind),
		"REPEAT":                      takes(repeat, textKind, intKind),
		"REPLACE":                     takes(replace, textKind, textKind, textKind),
		"TRANSLATE":                   takes(translator(everywhere), textKind, textKind, textKind),
		"INSTR,STRPOS":                takes(engine("instr", aBigint), textKind, textKind),
		"POSITION,LOCATE": takes(func(c *compiler, args []term) term {
			return c.engineCall("instr", aBigint, args[1], args[0])
		}, textKind, textKind),
		"LENGTH,CHAR_LENGTH,CHARACTER_LENGTH": takes(length, anyKind),
		"ASCII":                               takes(firstCode, textKind),
		"CHR,CHAR":                            takes(character, intKind),
	}
}

// atMost bounds a text's size by a count, if that is a constant.
func atMost(size int, count term) shape {
	if n, ok := constantOf[int64](count); ok && n < int64(size) {
		return textOf(int(max(n, 0)))
	}
	return textOf(size)
}

func concat(_ *compiler, args []term) term {
	size := 0
	for _, t := range args {
		size += t.size
	}
	return apply(textOf(size), args, func(_ *Frame, values []any) (any, error) { return join(values, "") })
}

func concatWithSeparator(_ *compiler, args []term) term {
	size := -args[0].size
	for _, t := range args[1:] {
		size += args[0].size + t.size
	}
	return applyToNulls(textOf(size), args, func(_ *Frame, values []any) (any, error) {
		if values[0] == nil {
			return nil, nil
		}
		return join(values[1:], values[0].(string))
	})
}

// join passes over NULLs.
func join(values []any, separator string) (string, error) {
	size := 0
	for _, v := range values {
		if s, ok := v.(string); ok {
			size += len(s) + len(separator)
		}
	}
	if size > maxResult {
		return "", errTooLong
	}
	var out strings.Builder
	out.Grow(size)
	before := ""
	for _, v := range values {
		if s, ok := v.(string); ok {
			out.WriteString(before)
			out.WriteString(s)
			before = separator
		}
	}
	return out.String(), nil
}

// count refuses a negative length, to which each engine gives its own meaning.
func (c *compiler) count(t term) term {
	return c.fold(apply1(t.shape, t, func(n int64) (int64, error) {
		if n < 0 {
			return 0, reject("a length cannot be negative, and is %d", n).Hintf("Use GREATEST(length, 0).")
		}
		return min(n, 1<<31-1), nil
	}), t.at)
}

func substring(c *compiler, args []term) term {
	start := c.fold(apply1(aBigint, args[1], func(n int64) (int64, error) {
		if n == 0 {
			return 0, reject("a substring cannot start at 0").Hintf("Count from 1, or from -1 at the end.")
		}
		return n, nil
	}), args[1].at)
	count := c.count(optional(args, 2, intLiteral(1<<31-1)))
	return c.engineCall("substring", atMost(args[0].size, count), args[0], start, count)
}

func end(name string) builder {
	return func(c *compiler, args []term) term {
		return c.engineCall(name, atMost(args[0].size, args[1]), args[0], c.count(args[1]))
	}
}

func splitPart(_ *compiler, args []term) term {
	return apply(args[0].shape, args, func(_ *Frame, v []any) (any, error) {
		s, separator, n := v[0].(string), v[1].(string), v[2].(int64)
		if n == 0 || separator == "" {
			return nil, reject("SPLIT_PART needs a separator that is not empty, and a position other than 0")
		}
		if n < 0 {
			n += int64(strings.Count(s, separator)) + 2
		}
		for part := range strings.SplitSeq(s, separator) {
			if n--; n == 0 {
				return part, nil
			}
		}
		return "", nil
	})
}

func trimmer(trim func(s, characters string) string) builder {
	return func(_ *compiler, args []term) term {
		return apply2(args[0].shape, args[0], optional(args, 1, textLiteral(" ")), func(s, characters string) (string, error) {
			return trim(s, characters), nil
		})
	}
}

// padder refuses text that is longer already, which both engines would cut short.
func padder(left bool) builder {
	return func(c *compiler, args []term) term {
		args = []term{args[0], c.count(args[1]), optional(args, 2, textLiteral(" "))}
		return apply(atMost(unlimited, args[1]), args, func(_ *Frame, v []any) (any, error) {
			return pad(v[0].(string), int(v[1].(int64)), v[2].(string), left)
		})
	}
}

func pad(s string, width int, fill string, left bool) (string, error) {
	short, runes := width-utf8.RuneCountInString(s), []rune(fill)
	switch {
	case short < 0:
		return "", reject("%s is longer than the %d characters that it is to be padded to", quoted(s), width).Hintf("Pad to more, or shorten it with LEFT.")
	case fill == "":
		return s, nil
	case len(s)+short*len(fill)/len(runes) > maxResult:
		return "", errTooLong
	}
	padding := strings.Repeat(fill, short/len(runes)) + string(runes[:short%len(runes)])
	if left {
		return padding + s, nil
	}
	return s + padding, nil
}

func repeat(c *compiler, args []term) term {
	return apply2(textOf(args[0].size*atMost(unlimited, args[1]).size), args[0], c.count(args[1]), func(s string, n int64) (string, error) {
		if len(s)*int(n) > maxResult {
			return "", errTooLong
		}
		return strings.Repeat(s, int(n)), nil
	})
}

func replace(_ *compiler, args []term) term {
	return apply(textOf(args[0].size*max(args[2].size, 1)), args, func(_ *Frame, v []any) (any, error) {
		s, from, to := v[0].(string), v[1].(string), v[2].(string)
		switch {
		case from == "":
			return s, nil
		case len(to) > len(from) && len(s)+strings.Count(s, from)*(len(to)-len(from)) > maxResult:
			return nil, errTooLong
		}
		return strings.ReplaceAll(s, from, to), nil
	})
}

func capitalizer(splits func(rune) bool) builder {
	return func(_ *compiler, args []term) term {
		return apply1(args[0].shape, args[0], func(s string) (string, error) {
			starts := true
			return strings.Map(func(r rune) rune {
				first := starts
				if starts = splits(r); first {
					return unicode.ToTitle(r)
				}
				return unicode.ToLower(r)
			}, s), nil
		})
	}
}

func length(c *compiler, args []term) term {
	if args[0].kind == bytesKind {
		return apply1(aBigint, args[0], func(data []byte) (int64, error) { return int64(len(data)), nil })
	}
	return apply1(aBigint, c.convert(args[0], textKind), func(s string) (int64, error) { return int64(utf8.RuneCountInString(s)), nil })
}

func firstCode(_ *compiler, args []term) term {
	return apply1(anInt, args[0], func(s string) (int64, error) {
		r, _ := utf8.DecodeRuneInString(s + "\x00")
		return int64(r), nil
	})
}

func character(_ *compiler, args []term) term {
	return apply1(textOf(1), args[0], func(n int64) (string, error) {
		if n < 0 || n > unicode.MaxRune || !utf8.ValidRune(rune(n)) {
			return "", reject("no character has the code %d", n)
		}
		return string(rune(n)), nil
	})
}
