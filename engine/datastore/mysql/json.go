package mysql

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var jsonToken = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*`)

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

// checkJSONNumbers refuses a number that MySQL would round to a double, which it does without a warning.
func checkJSONNumbers(document []byte) error {
	for _, token := range jsonToken.FindAll(document, -1) {
		if !isLongDouble(token) {
			continue
		}
		f, _ := strconv.ParseFloat(string(token), 64)
		given, okGiven := new(big.Rat).SetString(string(token))
		if kept, ok := new(big.Rat).SetString(strconv.FormatFloat(f, 'e', -1, 64)); !ok || !okGiven || kept.Cmp(given) != 0 {
			return errors.New("a number in it would be rounded")
		}
	}
	return nil
}

var (
	jsonPart        = regexp.MustCompile(jsonToken.String() + `|[,:] ?`)
	needlessEscapes = strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&", `\u2028`, "\u2028", `\u2029`, "\u2029")
)

// appendJSON respells the library's text as the server's, which has a space after each comma and colon.
func appendJSON(dst []byte, text string) []byte {
	return append(dst, jsonPart.ReplaceAllStringFunc(text, func(part string) string {
		switch part[0] {
		case '"':
			return needlessEscapes.Replace(part)
		case ',', ':':
			return part[:1] + " "
		}
		if f, _ := strconv.ParseFloat(part, 64); strings.Contains(part, "e") || part == strconv.FormatFloat(f, 'f', 1, 64) {
			return jsonDouble(f)
		}
		return part
	})...)
}

// jsonDouble has an exponent only in place of more than 14 leading zeros, or of trailing zeros beyond 15 digits.
func jsonDouble(f float64) string {
	mantissa, power, _ := strings.Cut(strconv.FormatFloat(f, 'e', -1, 64), "e")
	exponent, plain := number(power), strconv.FormatFloat(f, 'f', -1, 64)
	switch fraction := strings.Contains(plain, "."); {
	case exponent < -15 || exponent >= 15 && !fraction:
		return mantissa + "e" + strconv.FormatInt(exponent, 10)
	case fraction:
		return plain
	}
	return plain + ".0"
}
