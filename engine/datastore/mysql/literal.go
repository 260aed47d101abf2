package mysql

import (
	"bytes"
	"encoding/hex"
	"errors"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"millrace/engine/change"
)

func quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func quoteTable(name change.TableName) string { return quote(name.Schema) + "." + quote(name.Name) }

func quoteList(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = quote(name)
	}
	return strings.Join(quoted, ", ")
}

func unquote(name string) string {
	if len(name) < 2 || name[0] != '`' {
		return name
	}
	return strings.ReplaceAll(name[1:len(name)-1], "``", "`")
}

// appendString quotes text for a session with our settings.
func appendString(dst, text []byte) []byte {
	dst = append(slices.Grow(dst, len(text)+len(text)/16), '\'') // so that a large text is not copied again for the quote after it
	written := 0
	for at, c := range text {
		if escape := escapes[c]; escape != 0 {
			dst, written = append(append(dst, text[written:at]...), '\\', escape), at+1
		}
	}
	return append(append(dst, text[written:]...), '\'')
}

// escapes has what follows a backslash in place of each byte that needs one.
var escapes = [256]byte{'\'': '\'', '\\': '\\', 0: '0'}

func literal(text string) string { return string(appendString(nil, []byte(text))) }

func appendHex(dst, data []byte) []byte {
	return append(hex.AppendEncode(append(dst, "X'"...), data), '\'')
}

var errNotNumber = errors.New("it is not a number")

func isDecimal(text []byte) bool {
	digits, points := bytes.TrimPrefix(text, []byte("-")), 0
	for _, c := range digits {
		if c == '.' {
			points++
		} else if c-'0' > 9 {
			return false
		}
	}
	return len(digits) > points && points <= 1
}

// appendLiteral writes a present value of a class so that the server takes it exactly, to store and to compare.
func appendLiteral(dst []byte, c class, data []byte) ([]byte, error) {
	switch c {
	case exactClass: // unquoted, since a string would be compared as a float
		if !isDecimal(data) {
			return dst, errNotNumber
		}
		return append(dst, data...), nil
	case floatClass, doubleClass: // a float goes as the double that it equals, so that it is not rounded twice
		f, err := strconv.ParseFloat(string(data), either(c == floatClass, 32, 64))
		if err != nil || f-f != 0 {
			return dst, errNotNumber
		}
		return strconv.AppendFloat(dst, f, 'e', -1, 64), nil
	case bitClass:
		return new(big.Int).SetBytes(data).Append(dst, 10), nil
	case bytesClass:
		return appendHex(dst, data), nil
	}
	if !utf8.Valid(data) {
		return dst, errors.New("it is not valid UTF-8")
	}
	return appendString(dst, data), nil
}

func decimal(n uint64) string { return strconv.FormatUint(n, 10) }

// number reads a whole number that the server printed, or NULL as 0.
func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}
