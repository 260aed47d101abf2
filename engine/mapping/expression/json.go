package expression

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/engine/value"
)

func jsonFunctions() map[string]function {
	return map[string]function{
		"->":           takes(member, jsonKind, anyKind),
		"->>":          takes(asText(member), jsonKind, anyKind),
		"JSON_EXTRACT": takes(extractPath, jsonKind, textKind),
		"JSON_VALUE":   takes(asText(extractPath), jsonKind, textKind),
		"JSON_UNQUOTE": takes(asText(func(_ *compiler, args []term) term { return args[0] }), jsonKind),
		"JSON_VALID": takes(func(_ *compiler, args []term) term {
			return apply1(aBool, args[0], func(s string) (bool, error) { return checkJSON(s) == nil, nil })
		}, textKind),
		"JSON_LENGTH,JSON_ARRAY_LENGTH,JSONB_ARRAY_LENGTH": takes(func(c *compiler, args []term) term {
			return c.engineCall("json_length", aBigint, document(args[0]))
		}, jsonKind),
		"JSON_OBJECT,JSON_BUILD_OBJECT,JSONB_BUILD_OBJECT": takes(buildObject).mayTake(anyKind).orMore(),
		"JSON_ARRAY,JSON_BUILD_ARRAY,JSONB_BUILD_ARRAY":    takes(buildArray).mayTake(anyKind).orMore(),
	}
}

func checkJSON(s string) error {
	if !json.Valid([]byte(s)) {
		return notA("JSON document", s)
	}
	return nil
}

// document parses JSON for the engine, whose own parser would round its numbers.
func document(t term) term {
	return apply1(aJSON, t, func(s string) (any, error) { return value.ParseJSON([]byte(s)) })
}

func extractPath(c *compiler, args []term) term {
	e := c.instance("json_extract", args)
	if path, ok := constantOf[string](args[1]); ok {
		if _, err := c.frame.evaluate(e, []any{types.JSONDocument{Val: types.JsonObject{}}, path}); err != nil {
			panic(failed(args[1].at, err))
		}
	}
	return apply(aJSON, []term{document(args[0]), args[1]}, func(f *Frame, values []any) (any, error) {
		found, err := f.evaluate(e, values)
		if found == nil || err != nil {
			return nil, err
		}
		text, err := value.Append(nil, types.JSON, found)
		return string(text), err
	})
}

// member takes MySQL's path, which is a constant that starts with $, or PostgreSQL's key or index.
func member(c *compiler, args []term) term {
	if path, _ := constantOf[string](args[1]); strings.HasPrefix(path, "$") {
		return extractPath(c, args)
	}
	if args[1].kind == intKind {
		return apply2(aJSON, args[0], args[1], func(s string, i int64) (any, error) {
			var items []json.RawMessage
			isArray := json.Unmarshal([]byte(s), &items) == nil
			if i < 0 {
				i += int64(len(items))
			}
			if isArray && i >= 0 && i < int64(len(items)) {
				return string(items[i]), nil
			}
			return nil, nil
		})
	}
	return apply2(aJSON, args[0], c.argument(args[1], textKind), func(s, key string) (any, error) {
		var members map[string]json.RawMessage
		if json.Unmarshal([]byte(s), &members) == nil && members[key] != nil {
			return string(members[key]), nil
		}
		return nil, nil
	})
}

func asText(build builder) builder {
	return func(c *compiler, args []term) term { return apply1(aText, build(c, args), unquoteJSON) }
}

// unquoteJSON gives a string's content, NULL for null, and anything else as it is.
func unquoteJSON(s string) (any, error) {
	switch s = strings.TrimSpace(s); {
	case s == "null":
		return nil, nil
	case strings.HasPrefix(s, `"`):
		var content string
		err := json.Unmarshal([]byte(s), &content)
		return content, err
	}
	return s, nil
}

// encoded returns t as JSON text, which is never NULL.
func (c *compiler) encoded(t term) term {
	switch {
	case t.kind.isNumber(), t.kind == boolKind, t.kind == jsonKind:
		t = c.convert(c.finite(t), textKind)
	default:
		t = c.fold(apply1(aText, c.argument(t, textKind), quoteJSON), t.at)
	}
	return c.fold(coalesce(c, []term{t, textLiteral("null")}), t.at)
}

func quoteJSON(s string) (string, error) {
	if len(s) > maxResult {
		return "", errTooLong
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(s)
	return strings.TrimSuffix(out.String(), "\n"), err
}

func buildArray(c *compiler, args []term) term {
	for i, t := range args {
		args[i] = c.encoded(t)
	}
	return enclose("[", args, "]")
}

func buildObject(c *compiler, args []term) term {
	var members []term
	for ; len(args) > 1; args = args[2:] {
		key, _ := quoteJSON(known[string](c.argument(args[0], textKind), "key "+strconv.Itoa(len(members)+1)))
		members = append(members, concat(c, []term{textLiteral(key + ": "), c.encoded(args[1])}))
	}
	if len(args) > 0 {
		panic(invalid(args[0].at, "this key has no value"))
	}
	return enclose("{", members, "}")
}

func enclose(opener string, items []term, closer string) term {
	return apply(aJSON, items, func(_ *Frame, values []any) (any, error) {
		inside, err := join(values, ", ")
		return opener + inside + closer, err
	})
}
