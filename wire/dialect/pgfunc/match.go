package pgfunc

import (
	"regexp"
	"strings"

	"millrace/wire/dialect/pgtypes"
)

func matching(flags string, want bool) Body {
	return func(s Scope, args []Value) (Value, error) {
		text, source, flags := args[0].(string), args[1].(string), optional(args, 2, flags)
		if flags == likeFlag+"i" { // by lower case, which is not Go's folding
			text, source, flags = strings.ToLower(text), strings.ToLower(source), likeFlag
		}
		p, err := s.patternFor(text, source, flags)
		if err != nil {
			return nil, err
		}
		return p.MatchString(text) == want, nil
	}
}

// find returns the first match of args[1] in args[0], or with the flag g every one, as offsets of it and its groups.
func (s Scope) find(args []Value, flags string, groups bool) ([][]int, error) {
	p, err := s.patternFor(args[0].(string), args[1].(string), flags)
	switch {
	case err != nil:
		return nil, err
	case p.unsureExtent, groups && p.unsureGroups && p.NumSubexp() > 0:
		return nil, pgtypes.Unsupported(s.Func.Name + " with mixed quantifiers, or with groups and alternatives that start alike,")
	case !strings.Contains(flags, "g"):
		return p.FindAllStringSubmatchIndex(args[0].(string), 1), nil
	case p.MatchString("") && s.Func.Name != "regexp_split_to_array" && s.Func.Name != "regexp_split_to_table":
		// Go passes over an empty match that follows another match.
		return nil, pgtypes.Unsupported("repeating a regular expression that can match nothing")
	}
	matches := p.FindAllStringSubmatchIndex(args[0].(string), pgtypes.MaxItems+1)
	return matches, pgtypes.CheckItems(int64(len(matches)))
}

// captured returns a match's groups, or the whole match if there are none.
func captured(text string, match []int) pgtypes.Array {
	if len(match) > 2 {
		match = match[2:]
	}
	groups := make([]Value, len(match)/2)
	for i := range groups {
		if match[2*i] >= 0 {
			groups[i] = text[match[2*i]:match[2*i+1]]
		}
	}
	return pgtypes.NewArray(groups...)
}

func firstMatch(groups bool, pick func(text string, match []int) Value) Body {
	return func(s Scope, args []Value) (Value, error) {
		flags := optional(args, 2, "")
		if strings.Contains(flags, "g") {
			return nil, pgtypes.Invalid("%s does not take the flag g", s.Func.Name)
		}
		matches, err := s.find(args, flags, groups)
		if len(matches) == 0 {
			return nil, err
		}
		return pick(args[0].(string), matches[0]), nil
	}
}

func allMatches(s Scope, args []Value, yield func(Value) bool) error {
	matches, err := s.find(args, optional(args, 2, ""), true)
	for _, match := range matches {
		if err != nil || !yield(captured(args[0].(string), match)) {
			break
		}
	}
	return err
}

var backReference = regexp.MustCompile(`\\[1-9&\\]`)

func replaceMatches(s Scope, args []Value) (Value, error) {
	text, replacement := args[0].(string), args[2].(string)
	matches, err := s.find(args, optional(args, 3, ""), strings.Contains(replacement, `\`))
	var result strings.Builder
	from := 0
	for i := 0; i < len(matches) && err == nil; i++ {
		match := matches[i]
		result.WriteString(text[from:match[0]])
		result.WriteString(backReference.ReplaceAllStringFunc(replacement, func(reference string) string {
			switch group := 2 * strings.IndexByte("&123456789", reference[1]); {
			case group < 0:
				return `\`
			case group < len(match) && match[group] >= 0:
				return text[match[group]:match[group+1]]
			}
			return ""
		}))
		from, err = match[1], pgtypes.CheckBytes(int64(result.Len()))
	}
	return result.String() + text[from:], err
}

func splitMatches(s Scope, args []Value) (Value, error) {
	text, from := args[0].(string), 0
	matches, err := s.find(args, optional(args, 2, "")+"g", false)
	var parts []Value
	for _, match := range matches {
		if match[0] < len(text) && match[1] > from {
			parts, from = append(parts, text[from:match[0]]), match[1]
		}
	}
	return pgtypes.NewArray(append(parts, text[from:])...), err
}

func matches() []Func {
	groups := firstMatch(true, func(text string, match []int) Value { return captured(text, match) })
	funcs := []Func{
		Scalar("like_escape(text, text) text", try2(likeEscape)),
		Scalar("similar_to_escape(text) text", similarEscape), Scalar("similar_to_escape(text, text) text", similarEscape),
		Scalar("substring(text, text) text", firstMatch(true, func(text string, match []int) Value { return captured(text, match).Items[0] })),
		Scalar("regexp_substr(text, text) text", firstMatch(false, func(text string, match []int) Value { return text[match[0]:match[1]] })),
		Scalar("regexp_count(text, text) int4", func(s Scope, args []Value) (Value, error) {
			matches, err := s.find(args, "g", false)
			return int64(len(matches)), err
		}),
	}
	for _, flags := range []string{"", ", text"} {
		funcs = append(funcs,
			Scalar("regexp_like(text, text"+flags+") bool", matching("", true)),
			Scalar("regexp_match(text, text"+flags+") _text", groups), Set("regexp_matches(text, text"+flags+") _text", allMatches),
			Scalar("regexp_replace(text, text, text"+flags+") text", replaceMatches),
			Scalar("regexp_split_to_array(text, text"+flags+") _text", splitMatches),
			Set("regexp_split_to_table(text, text"+flags+") text", itemsOf(splitMatches)),
		)
	}
	for symbol, flags := range map[string]string{"~": "", "~*": "i", "~~": likeFlag, "~~*": likeFlag + "i"} {
		funcs = append(funcs, family("text bpchar", symbol+"(T, text) bool", matching(flags, true))...)
		funcs = append(funcs, family("text bpchar", "!"+symbol+"(T, text) bool", matching(flags, false))...)
	}
	return funcs
}
