package value

import (
	"bytes"
	"context"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/engine/change"
)

// ParseJSON reads a document that a user wrote, with every digit of its numbers.
func ParseJSON(text []byte) (any, error) {
	document, err := decodeJSON(text)
	if err != nil {
		return nil, sql.ErrInvalidJson.New(change.Explain(err).Message)
	}
	return document, nil
}

// decodeJSON keeps the numbers that the engine's own parser would round to a float.
func decodeJSON(data []byte) (any, error) {
	var document any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if !json.Valid(data) || decoder.Decode(&document) != nil {
		return nil, malformed(data, "JSON document")
	}
	document, ok := exactNumbers(document)
	if !ok {
		return nil, malformed(data, "JSON document with numbers of a usable size")
	}
	return types.JSONDocument{Val: document}, nil
}

func exactNumbers(node any) (_ any, ok bool) {
	switch node := node.(type) {
	case json.Number:
		return exactNumber(string(node))
	case []any:
		for i := range node {
			if node[i], ok = exactNumbers(node[i]); !ok {
				return nil, false
			}
		}
	case map[string]any:
		for key := range node {
			if node[key], ok = exactNumbers(node[key]); !ok {
				return nil, false
			}
		}
	}
	return node, true
}

func exactNumber(text string) (_ any, ok bool) {
	// A float keeps any decimal of this many digits.
	const safeDigits = 15
	f, err := strconv.ParseFloat(text, 64)
	padded := strings.Contains(text, ".") && strings.HasSuffix(text, "0") // jsonb keeps the 0 of 2.50
	if err == nil && len(text) <= safeDigits && !strings.ContainsAny(text, "eE") && !padded {
		return f, true
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, true
	}
	if n, err := strconv.ParseUint(text, 10, 64); err == nil {
		return n, true
	}
	exact, _, inexact := apd.NewFromString(text)
	if inexact != nil {
		return nil, false
	}
	if rounded, _ := new(apd.Decimal).SetFloat64(f); err == nil && rounded.Cmp(exact) == 0 && !padded {
		return f, true
	}
	return exact, true
}

func appendJSON(dst []byte, v any) ([]byte, error) {
	ctx := context.Background()
	document, _, err := types.JSON.Convert(ctx, v)
	wrapped, ok := document.(sql.JSONWrapper)
	if err != nil || !ok {
		return nil, sql.ErrInvalidJson.New(err)
	}
	text, err := types.JsonToMySqlString(ctx, wrapped)
	return append(dst, text...), err
}
