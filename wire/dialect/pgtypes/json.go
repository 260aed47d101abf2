package pgtypes

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// A document is kept as text, and opened one level at a time.

const maxJSONDepth = 256

// Member is a key of an object with its value's text, or an array's element, which has no key.
type Member struct{ Key, Text string }

func checkJSON(text string) error {
	if !json.Valid([]byte(text)) {
		return invalidText.Errorf("invalid input syntax for type json: %.64q", text).Hintf(`Write a document such as '{"a": [1, null]}'.`)
	}
	return nil
}

// JSONKind returns object, array, string, number, boolean or null.
func JSONKind(document string) string {
	switch strings.TrimLeft(document, blanks)[0] {
	case '{':
		return "object"
	case '[':
		return "array"
	case '"':
		return "string"
	case 't', 'f':
		return "boolean"
	case 'n':
		return "null"
	}
	return "number"
}

// Members opens an object or an array that is known to be valid. Any other value has none.
func Members(document string) (members []Member) {
	decoder := json.NewDecoder(strings.NewReader(document))
	opening, _ := decoder.Token()
	for _, nested := opening.(json.Delim); nested && decoder.More(); {
		key := json.Token("")
		if opening == json.Delim('{') {
			key, _ = decoder.Token()
		}
		var text json.RawMessage
		if decoder.Decode(&text) != nil {
			break
		}
		members = append(members, Member{key.(string), string(text)})
	}
	return members
}

// JSONText returns a string without its quotes, NULL for null, and any other document as it is.
func JSONText(document string) Value {
	var text *string
	if json.Unmarshal([]byte(document), &text) != nil {
		return strings.Trim(document, blanks)
	} else if text == nil {
		return nil
	}
	return *text
}

var jsonEscaper = func() *strings.Replacer {
	pairs := []string{`"`, `\"`, `\`, `\\`, "\b", `\b`, "\f", `\f`, "\n", `\n`, "\r", `\r`, "\t", `\t`}
	for c := range ' ' {
		pairs = append(pairs, string(c), fmt.Sprintf(`\u%04x`, c))
	}
	return strings.NewReplacer(pairs...)
}()

// QuoteJSON escapes only what it must, as PostgreSQL does.
func QuoteJSON(text string) string { return `"` + jsonEscaper.Replace(text) + `"` }

// NormalJSON returns the jsonb of a document.
func NormalJSON(text string) (string, error) {
	if err := checkJSON(text); err != nil {
		return "", err
	}
	return normalize(strings.Trim(text, blanks), 0)
}

func normalize(text string, depth int) (_ string, err error) {
	switch kind := JSONKind(text); {
	case depth > maxJSONDepth:
		return "", Unsupported(fmt.Sprintf("jsonb that is nested more than %d deep", maxJSONDepth))
	case kind == "string":
		unquoted := JSONText(text).(string)
		return QuoteJSON(unquoted), CheckText(unquoted)
	case kind == "number":
		number, err := ParseNumeric(text)
		if err != nil {
			return "", err
		}
		return number.Text('f'), nil
	case kind == "object", kind == "array":
		members := Members(text)
		for i := 0; i < len(members) && err == nil; i++ {
			members[i].Text, err = normalize(members[i].Text, depth+1)
		}
		return JoinJSONB(kind, members), err
	}
	return text, nil
}

// JoinJSONB makes an object or an array of members that are jsonb. Of two with one key, it keeps the last.
func JoinJSONB(kind string, members []Member) string {
	var texts []string
	if kind == "array" {
		for _, m := range members {
			texts = append(texts, m.Text)
		}
		return "[" + strings.Join(texts, ", ") + "]"
	}
	slices.SortStableFunc(members, func(a, b Member) int { return cmp.Or(len(a.Key)-len(b.Key), strings.Compare(a.Key, b.Key)) })
	for i, m := range members {
		if i+1 == len(members) || members[i+1].Key != m.Key {
			texts = append(texts, QuoteJSON(m.Key)+": "+m.Text)
		}
	}
	return "{" + strings.Join(texts, ", ") + "}"
}

var jsonOrder = []string{"null", "string", "number", "boolean", "array", "object"}

// compareJSONB follows PostgreSQL, down to an empty array's being below all else unless it is nested.
func compareJSONB(a, b string, nested bool) int {
	kind := JSONKind(a)
	switch {
	case a == b:
		return 0
	case !nested && (a == "[]" || b == "[]"):
		return compareBool(a != "[]", b != "[]")
	case kind != JSONKind(b):
		return slices.Index(jsonOrder, kind) - slices.Index(jsonOrder, JSONKind(b))
	case kind == "number":
		x, _ := ParseNumeric(a)
		y, _ := ParseNumeric(b)
		return x.Cmp(y)
	case kind == "string", kind == "boolean":
		return strings.Compare(JSONText(a).(string), JSONText(b).(string))
	}
	x, y := Members(a), Members(b)
	if len(x) != len(y) {
		return len(x) - len(y)
	}
	return slices.CompareFunc(x, y, func(m, n Member) int {
		return cmp.Or(strings.Compare(m.Key, n.Key), compareJSONB(m.Text, n.Text, true))
	})
}

func appendJSONBKey(key []byte, document string) []byte {
	switch kind := JSONKind(document); kind {
	case "number":
		number, _ := ParseNumeric(document)
		return Numeric.AppendKey(key, number)
	case "object", "array":
		key = append(key, document[0])
		for _, m := range Members(document) {
			key = appendJSONBKey(Text.AppendKey(key, m.Key), m.Text)
		}
		return append(key, ']')
	}
	return Text.AppendKey(key, document)
}
