package pgfunc

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"millrace/wire/dialect/pgtypes"
)

// toJSON writes a value as to_json does.
func toJSON(env *pgtypes.Env, t *pgtypes.Type, v Value) (text string, err error) {
	switch v := v.(type) {
	case nil:
		return "null", nil
	case bool:
		return strconv.FormatBool(v), nil
	case array:
		items, err := eachJSON(env, v.Items, func(int) *pgtypes.Type { return t.Element })
		return v.Nest(items, "[", ",", "]"), err
	case pgtypes.Row:
		members, err := eachJSON(env, v.Values, func(i int) *pgtypes.Type { return v.Fields[i].Type })
		for i := range members {
			members[i] = pgtypes.QuoteJSON(v.Fields[i].Name) + ":" + members[i]
		}
		return "{" + strings.Join(members, ",") + "}", err
	}
	text, err = t.Format(env, v)
	switch at, isInstant := v.(instant); {
	case t == pgtypes.JSON, t == pgtypes.JSONB, t.Category == pgtypes.NumericCategory && !t.IsReg() && t != pgtypes.OID && !strings.ContainsAny(text, "nN"):
		return text, err
	case isInstant && at.Finite():
		stamp, bc := strings.CutSuffix(strings.Replace(text, " ", "T", 1), " BC")
		if t == pgtypes.TimestampTZ && stamp[len(stamp)-3] != ':' {
			stamp += ":00"
		}
		text = stamp + map[bool]string{true: " BC"}[bc]
	}
	return pgtypes.QuoteJSON(text), err
}

func eachJSON(env *pgtypes.Env, values []Value, typeOf func(int) *pgtypes.Type) ([]string, error) {
	texts, size := make([]string, len(values)), 0
	for i, v := range values {
		text, err := toJSON(env, typeOf(i), v)
		texts[i], size = text, size+len(text)
		if err = cmp.Or(err, pgtypes.CheckBytes(int64(size))); err != nil {
			return nil, err
		}
	}
	return texts, nil
}

// document returns text as the function's type of JSON.
func (s Scope) document(text string, err error) (Value, error) {
	if err != nil || s.Returns == pgtypes.JSON {
		return text, err
	}
	return pgtypes.NormalJSON(text)
}

func valueToJSON(s Scope, args []Value) (Value, error) {
	return s.document(toJSON(s.Env, s.Args[0], args[0]))
}

func (s Scope) argumentType(i int) *pgtypes.Type { return s.Args[i%len(s.Args)] }

func buildArray(s Scope, args []Value) (Value, error) {
	items, err := eachJSON(s.Env, args, s.argumentType)
	return s.document("["+strings.Join(items, ", ")+"]", err)
}

// buildObject takes keys and values in turn.
func buildObject(s Scope, args []Value, open, closing string) (Value, error) {
	texts, err := eachJSON(s.Env, args, s.argumentType)
	if len(args)%2 != 0 {
		return nil, pgtypes.Invalid("%s takes keys and values in pairs", s.Func.Name)
	}
	var members []string
	for pair := range slices.Chunk(texts, 2) {
		switch pgtypes.JSONKind(pair[0]) {
		case "null", "array", "object":
			return nil, pgtypes.Invalid("a key must be a scalar, and not NULL")
		case "number", "boolean":
			pair[0] = pgtypes.QuoteJSON(pair[0])
		}
		members = append(members, pair[0]+" : "+pair[1])
	}
	return s.document(open+strings.Join(members, ", ")+closing, err)
}

// member returns what a key or a subscript picks from a document. In a path, text may be either.
func member(document string, step Value, inPath bool) (string, bool) {
	members, kind := pgtypes.Members(document), pgtypes.JSONKind(document)
	if key, named := step.(string); named && kind == "object" {
		for _, m := range slices.Backward(members) {
			if m.Key == key {
				return m.Text, true
			}
		}
	} else if n, err := strconv.ParseInt(key, 10, 32); named && inPath && err == nil {
		step = n
	}
	at, numbered := step.(int64)
	if at < 0 {
		at += int64(len(members))
	}
	if !numbered || kind != "array" || at < 0 || at >= int64(len(members)) {
		return "", false
	}
	return members[at].Text, true
}

// picking is the body of ->, #> and their kin.
func picking(inPath bool) Body {
	return func(s Scope, args []Value) (Value, error) {
		document, steps := args[0].(string), args[1:]
		if path, ok := args[1].(array); ok {
			steps = path.Items
		}
		if kind := pgtypes.JSONKind(document); s.Args[0] == pgtypes.JSONB && !inPath && kind != "object" && kind != "array" {
			document = "[" + document + "]" // as jsonb keeps a scalar
		}
		for _, step := range steps {
			var found bool
			if document, found = member(document, step, inPath); !found {
				return nil, nil
			}
		}
		return asType(document, s.Returns), nil
	}
}

func asType(document string, t *pgtypes.Type) Value {
	if t == pgtypes.Text {
		return pgtypes.JSONText(document)
	}
	return document
}

func membersOf(document Value, kind string) ([]pgtypes.Member, error) {
	if found := pgtypes.JSONKind(document.(string)); found != kind {
		return nil, pgtypes.Invalid("the document is a JSON %s, and an %s is needed", found, kind)
	}
	return pgtypes.Members(document.(string)), nil
}

func listing(kind string, row func(Scope, pgtypes.Member) Value) func(Scope, []Value, func(Value) bool) error {
	return func(s Scope, args []Value, yield func(Value) bool) error {
		members, err := membersOf(args[0], kind)
		for _, m := range members {
			if !yield(row(s, m)) {
				break
			}
		}
		return err
	}
}

func containsJSON(outer, inner string, top bool) bool {
	kind, members := pgtypes.JSONKind(outer), pgtypes.Members(outer)
	switch innerKind := pgtypes.JSONKind(inner); {
	case top && kind == "array" && innerKind != "array" && innerKind != "object":
		inner = "[" + inner + "]"
	case kind != innerKind, kind != "array" && kind != "object":
		return pgtypes.JSONB.Compare(outer, inner) == 0
	}
	return !slices.ContainsFunc(pgtypes.Members(inner), func(sought pgtypes.Member) bool {
		return !slices.ContainsFunc(members, func(m pgtypes.Member) bool { return m.Key == sought.Key && containsJSON(m.Text, sought.Text, false) })
	})
}

// named finds an object's key, or an array's string.
func named(document, key string) func(pgtypes.Member) bool {
	object, quoted := pgtypes.JSONKind(document) == "object", pgtypes.QuoteJSON(key)
	return func(m pgtypes.Member) bool { return object && m.Key == key || !object && m.Text == quoted }
}

func hasKey(document, key string) bool {
	return document == pgtypes.QuoteJSON(key) || slices.ContainsFunc(pgtypes.Members(document), named(document, key))
}

func hasKeys(all bool) Body {
	return of2(func(document string, keys array) bool {
		return all != slices.ContainsFunc(present(keys.Items), func(key Value) bool { return hasKey(document, key.(string)) != all })
	})
}

func removeKey(document, key string) (string, error) {
	kind := pgtypes.JSONKind(document)
	if kind != "object" && kind != "array" {
		return "", pgtypes.Invalid("cannot delete from a scalar")
	}
	return pgtypes.JoinJSONB(kind, slices.DeleteFunc(pgtypes.Members(document), named(document, key))), nil
}

func concatJSON(a, b string) (string, error) {
	kind := "object"
	if pgtypes.JSONKind(a) != kind || pgtypes.JSONKind(b) != kind {
		kind = "array"
	}
	var members []pgtypes.Member
	for _, document := range []string{a, b} {
		if pgtypes.JSONKind(document) != kind {
			document = "[" + document + "]"
		}
		members = append(members, pgtypes.Members(document)...)
	}
	return pgtypes.JoinJSONB(kind, members), pgtypes.CheckBytes(int64(len(a) + len(b)))
}

func documents() []Func {
	object := func(s Scope, args []Value) (Value, error) { return buildObject(s, args, "{", "}") }
	element := listing("array", func(s Scope, m pgtypes.Member) Value { return asType(m.Text, s.Returns) })
	pair := listing("object", func(s Scope, m pgtypes.Member) Value { return s.Record(m.Key, asType(m.Text, s.Columns[1].Type)) })
	contains := of2(func(outer, inner string) bool { return containsJSON(outer, inner, true) })
	funcs := []Func{
		Scalar("row_to_json(record) json", valueToJSON), Scalar("array_to_json(anyarray) json", valueToJSON),
		Scalar("@>(jsonb, jsonb) bool", contains), Scalar("<@(jsonb, jsonb) bool", swapped(contains)),
		Scalar("?(jsonb, text) bool", of2(hasKey)), Scalar("?|(jsonb, _text) bool", hasKeys(false)), Scalar("?&(jsonb, _text) bool", hasKeys(true)),
		Scalar("||(jsonb, jsonb) jsonb", try2(concatJSON)), Scalar("-(jsonb, text) jsonb", try2(removeKey)),
	}
	for _, t := range []string{"json", "jsonb"} {
		of := strings.NewReplacer("T", t).Replace
		funcs = append(funcs,
			Scalar(of("->(T, text) T"), picking(false)), Scalar(of("->(T, int4) T"), picking(false)),
			Scalar(of("->>(T, text) text"), picking(false)), Scalar(of("->>(T, int4) text"), picking(false)),
			Scalar(of("#>(T, _text) T"), picking(true)), Scalar(of("#>>(T, _text) text"), picking(true)),
			Scalar(of("T_extract_path(T, text...) T"), picking(true)), Scalar(of("T_extract_path_text(T, text...) text"), picking(true)),
			Scalar(of("to_T(anyelement) T"), valueToJSON), Scalar(of("T_typeof(T) text"), Of1(pgtypes.JSONKind)),
			Scalar(of("T_build_array() T"), buildArray), Scalar(of("T_build_array(any...) T"), buildArray).OnNull(),
			Scalar(of("T_build_object() T"), object), Scalar(of("T_build_object(any...) T"), object).OnNull(),
			Scalar(of("T_array_length(T) int4"), func(_ Scope, args []Value) (Value, error) {
				members, err := membersOf(args[0], "array")
				return int64(len(members)), err
			}),
			Set(of("T_array_elements(T) (value T)"), element), Set(of("T_array_elements_text(T) (value text)"), element),
			Set(of("T_each(T) (key text, value T)"), pair), Set(of("T_each_text(T) (key text, value text)"), pair),
			Set(of("T_object_keys(T) text"), listing("object", func(_ Scope, m pgtypes.Member) Value { return m.Key })),
			gathering(of("T_agg(anyelement) T"), aggregateArray).OnNull(),
			gathering(of("T_object_agg(any, any) T"), func(s Scope, args []Value) (Value, error) { return buildObject(s, args, "{ ", " }") }).OnNull(),
		)
	}
	return funcs
}

// aggregateArray puts records and arrays on lines of their own, as PostgreSQL does.
func aggregateArray(s Scope, values []Value) (Value, error) {
	items, err := eachJSON(s.Env, values, s.argumentType)
	for i := 1; i < len(items); i++ {
		if values[i] != nil && (s.Args[0].IsArray() || s.Args[0] == pgtypes.Record) {
			items[i] = "\n " + items[i]
		}
	}
	return s.document("["+strings.Join(items, ", ")+"]", err)
}
