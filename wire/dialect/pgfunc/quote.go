package pgfunc

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"millrace/wire/dialect/pgtypes"
)

// keywords has those that a name must be quoted to be, by their category in pg_get_keywords.
var keywords = func() map[string]string {
	categories := map[string]string{}
	for category, words := range map[string]string{
		"R": `all analyse analyze and any array as asc asymmetric both case cast check collate column constraint create current_catalog
			current_date current_role current_time current_timestamp current_user default deferrable desc distinct do else end except false
			fetch for foreign from grant group having in initially intersect into lateral leading limit localtime localtimestamp not null
			offset on only or order placing primary references returning select session_user some symmetric table then to trailing true
			union unique user using variadic when where window with`,
		"T": `authorization binary collation concurrently cross current_schema freeze full ilike inner is isnull join left like natural
			notnull outer overlaps right similar tablesample verbose`,
		"C": `between bigint bit boolean char character coalesce dec decimal exists extract float greatest grouping inout int integer
			interval least national nchar none normalize nullif numeric out overlay position precision real row setof smallint substring
			time timestamp treat trim values varchar xmlattributes xmlconcat xmlelement xmlexists xmlforest xmlnamespaces xmlparse xmlpi
			xmlroot xmlserialize xmltable`,
	} {
		for word := range strings.FieldsSeq(words) {
			categories[word] = category
		}
	}
	return categories
}()

var plainName = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)

// QuoteName is quote_ident.
func QuoteName(name string) string {
	if plainName.MatchString(name) && keywords[name] == "" {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// QuoteText is quote_literal.
func QuoteText(text string) string {
	quoted := "'" + strings.NewReplacer(`'`, `''`, `\`, `\\`).Replace(text) + "'"
	if strings.Contains(text, `\`) {
		return "E" + quoted
	}
	return quoted
}

func quoteValue(s Scope, args []Value) (Value, error) {
	text, err := pgtypes.Cast(s.Env, args[0], s.Args[0], pgtypes.Text)
	if text == nil || err != nil {
		return "NULL", err
	}
	return QuoteText(text.(string)), nil
}

var formatSpecifier = regexp.MustCompile(`(?s)%(?:([1-9]\d{0,4})\$)?(-?)(\d{0,5})(.?)`)

func format(s Scope, args []Value) (_ Value, err error) {
	if args[0] == nil {
		return nil, nil
	}
	last, size := 0, 0
	result := formatSpecifier.ReplaceAllStringFunc(args[0].(string), func(specifier string) (text string) {
		if specifier == "%%" || err != nil {
			return "%"
		}
		parts := formatSpecifier.FindStringSubmatch(specifier)
		if last++; parts[1] != "" {
			last, _ = strconv.Atoi(parts[1])
		}
		if last >= len(args) {
			err = pgtypes.Invalid("too few arguments for format()")
			return ""
		}
		text, err = formatOne(s, parts[4], args[last], s.Args[last])
		width, _ := strconv.Atoi(parts[3])
		size += len(text) + width
		err = cmp.Or(err, pgtypes.CheckBytes(int64(size)))
		blanks := strings.Repeat(" ", max(width-int(length(text)), 0))
		if parts[2] == "-" {
			return text + blanks
		}
		return blanks + text
	})
	return result, err
}

func formatOne(s Scope, verb string, v Value, t *pgtypes.Type) (string, error) {
	quote, known := map[string]func(string) string{"s": strings.Clone, "I": QuoteName, "L": QuoteText}[verb]
	switch {
	case !known:
		return "", pgtypes.Unsupported("the specifier %" + verb + " of format()")
	case v == nil && verb == "I":
		return "", pgtypes.InvalidAs("22004", "null values cannot be formatted as an SQL identifier")
	case v == nil:
		return map[string]string{"L": "NULL"}[verb], nil
	}
	text, err := t.Format(s.Env, v)
	return quote(text), err
}

func quoting() []Func {
	return []Func{
		Scalar("quote_ident(text) text", Of1(QuoteName)),
		Scalar("quote_literal(any) text", quoteValue), Scalar("quote_nullable(any) text", quoteValue).OnNull(),
		Scalar("format(text) text", format), Scalar("format(text, any...) text", format).OnNull(),
		Set("pg_get_keywords() (word text, catcode char)", func(s Scope, _ []Value, yield func(Value) bool) error {
			for _, word := range slices.Sorted(maps.Keys(keywords)) {
				if !yield(s.Record(word, keywords[word])) {
					break
				}
			}
			return nil
		}),
	}
}
