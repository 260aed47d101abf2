package mysql

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
)

// appendDocument writes JSON for a json column. MySQL 8 reads some doubles in a document as their neighbours, though
// it reads a number in SQL exactly. So those are put in place afterwards.
func appendDocument(dst, document []byte) ([]byte, error) {
	var tree any
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	if !slices.ContainsFunc(jsonToken.FindAll(document, -1), isLongDouble) || decoder.Decode(&tree) != nil {
		return appendLiteral(dst, jsonClass, document)
	}
	replacements := appendDoubles(nil, "$", tree)
	if replacements == nil {
		return appendLiteral(dst, jsonClass, document)
	}
	dst, err := appendLiteral(append(dst, "JSON_REPLACE("...), jsonClass, document)
	return append(append(dst, replacements...), ')'), err
}

// isLongDouble reports whether a token is a number that one exact division does not give.
func isLongDouble(token []byte) bool {
	const safeDigits = 15
	if token[0] == '"' || len(token) <= safeDigits && !bytes.ContainsAny(token, "eE") {
		return false
	}
	_, notSigned := strconv.ParseInt(string(token), 10, 64)
	_, notUnsigned := strconv.ParseUint(string(token), 10, 64)
	return notSigned != nil && notUnsigned != nil
}

// appendDoubles writes the path and the value of each long double under a node.
func appendDoubles(dst []byte, path string, node any) []byte {
	switch node := node.(type) {
	case json.Number:
		if f, err := node.Float64(); err == nil && isLongDouble([]byte(node)) {
			return strconv.AppendFloat(append(appendString(append(dst, ','), []byte(path)), ','), f, 'e', -1, 64)
		}
	case []any:
		for i, element := range node {
			dst = appendDoubles(dst, path+"["+strconv.Itoa(i)+"]", element)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(node)) {
			quoted, _ := json.Marshal(key)
			dst = appendDoubles(dst, path+"."+string(quoted), node[key])
		}
	}
	return dst
}
