package expression

import (
	"regexp"
	"strings"
)

// Patterns are Go's regular expressions, which take time in proportion to the text, whatever the pattern.
func matchFunctions() map[string]function {
	return map[string]function{
		"LIKE":                       takes(like("(?s)"), textKind, textKind).mayTake(textKind),
		"ILIKE":                      takes(like("(?is)"), textKind, textKind).mayTake(textKind),
		"~,REGEXP,RLIKE,REGEXP_LIKE": takes(matches(""), textKind, textKind),
		"~*":                         takes(matches("(?i)"), textKind, textKind),
		"REGEXP_SUBSTR":              takes(firstMatch, textKind, textKind),
		"REGEXP_REPLACE":             takes(replaceMatches, textKind, textKind, textKind).mayTake(textKind),
		"STARTS_WITH": takes(func(_ *compiler, args []term) term {
			return apply2(aBool, args[0], args[1], func(s, prefix string) (bool, error) { return strings.HasPrefix(s, prefix), nil })
		}, textKind, textKind),
	}
}

// pattern returns a term whose value is a *regexp.Regexp. A constant one is compiled once.
func (c *compiler) pattern(t term, translate func(string) (string, error)) term {
	return c.fold(apply1(shape{}, t, func(s string) (*regexp.Regexp, error) {
		if len(s) > maxLength {
			return nil, reject("a pattern is longer than %d bytes", maxLength)
		}
		source, err := translate(s)
		if err != nil {
			return nil, err
		}
		return regexp.Compile(source)
	}), t.at)
}

func withFlags(flags string) func(string) (string, error) {
	return func(s string) (string, error) { return flags + s, nil }
}

func isMatch(s string, re *regexp.Regexp) (bool, error) { return re.MatchString(s), nil }

func matches(flags string) builder {
	return func(c *compiler, args []term) term {
		return apply2(aBool, args[0], c.pattern(args[1], withFlags(flags)), isMatch)
	}
}

func like(flags string) builder {
	return func(c *compiler, args []term) term {
		escape := optional(args, 2, textLiteral(`\`))
		mark := known[string](escape, "ESCAPE")
		if escape.size > 1 {
			panic(invalid(escape.at, "ESCAPE takes one character"))
		}
		return apply2(aBool, args[0], c.pattern(args[1], func(s string) (string, error) {
			source, err := likeSource(s, mark)
			return flags + `\A` + source + `\z`, err
		}), isMatch)
	}
}

func likeSource(pattern, escape string) (string, error) {
	var out strings.Builder
	escaped := false
	for _, r := range pattern {
		switch {
		case !escaped && string(r) == escape:
			escaped = true
			continue
		case !escaped && r == '%':
			out.WriteString(".*")
		case !escaped && r == '_':
			out.WriteString(".")
		default:
			out.WriteString(regexp.QuoteMeta(string(r)))
		}
		escaped = false
	}
	if escaped {
		return "", reject("the pattern %s ends with its escape character", quoted(pattern)).Hintf("Write that character twice.")
	}
	return out.String(), nil
}

func firstMatch(c *compiler, args []term) term {
	return apply2(args[0].shape, args[0], c.pattern(args[1], withFlags("")), func(s string, re *regexp.Regexp) (any, error) {
		if at := re.FindStringIndex(s); at != nil {
			return s[at[0]:at[1]], nil
		}
		return nil, nil
	})
}

// replaceMatches replaces every match as MySQL does, or with flags, as PostgreSQL does.
func replaceMatches(c *compiler, args []term) term {
	flags := known[string](optional(args, 3, textLiteral("g")), "the flags")
	if strings.Trim(flags, "gi") != "" {
		panic(invalid(args[3].at, "the flags of REGEXP_REPLACE are g, for every match, and i, to ignore case"))
	}
	prefix, all := "", strings.Contains(flags, "g")
	if strings.Contains(flags, "i") {
		prefix = "(?i)"
	}
	return apply(aText, []term{args[0], c.pattern(args[1], withFlags(prefix)), args[2]}, func(_ *Frame, v []any) (any, error) {
		const mostMatches = 1 << 18
		s, re, replacement := v[0].(string), v[1].(*regexp.Regexp), v[2].(string)
		limit := 1
		if all {
			limit = mostMatches/(re.NumSubexp()+1) + 1
		}
		found := re.FindAllStringSubmatchIndex(s, limit)
		if all && len(found) == limit {
			return nil, reject("REGEXP_REPLACE finds more than %d matches", limit-1)
		}
		var out []byte
		done := 0
		for _, groups := range found {
			var err error
			if out, err = expand(append(out, s[done:groups[0]]...), replacement, s, groups); err != nil {
				return nil, err
			}
			done = groups[1]
		}
		return string(out) + s[done:], nil
	})
}

// expand appends a replacement, in which \1 and $1 both stand for a group.
func expand(out []byte, replacement, s string, groups []int) ([]byte, error) {
	for i := 0; i < len(replacement); i++ {
		switch b, rest := replacement[i], replacement[i+1:]; {
		case (b == '\\' || b == '$') && digitCount(rest) > 0:
			group := 2 * int(rest[0]-'0')
			if group >= len(groups) {
				return nil, reject("the pattern has no group %c", rest[0]).Hintf(`For the character itself, write \%c.`, b)
			}
			if i++; groups[group] >= 0 {
				out = append(out, s[groups[group]:groups[group+1]]...)
			}
		case b == '\\' && (strings.HasPrefix(rest, `\`) || strings.HasPrefix(rest, "$")):
			out, i = append(out, rest[0]), i+1
		default:
			out = append(out, b)
		}
		if len(out) > maxResult {
			return nil, errTooLong
		}
	}
	return out, nil
}
