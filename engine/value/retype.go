package value

import (
	"bytes"
	"math/big"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/engine/change"
)

// Retyper returns the way from a column's earlier type to its present one. It writes a value as the source now would,
// so that a key is the same bytes on both sides of the change. What the type cannot hold exactly stays as it was.
func Retyper(from, to change.Column) func(data []byte) []byte {
	c := converter{from: Of(from), to: Of(to), toPostgres: to.Encoding != change.MySQLText}
	convert, related := Converter(from, to)
	return func(data []byte) []byte {
		if c.from.kind == binary {
			return data
		}
		text, err := c.digits(data)
		switch {
		case err != nil:
			return data
		case types.IsBit(c.to.Type):
			if n, ok := new(big.Int).SetString(string(text), 10); ok {
				return n.Bytes()
			}
		case c.to.kind == textual && c.toPostgres:
			return c.asPostgresText(text, from.Type, to.Type)
		case related:
			if exact, err := convert(data); err == nil {
				return c.asPrinted(exact, to.Type)
			}
		}
		return text
	}
}

func (c converter) asPostgresText(text []byte, from, to change.Type) []byte {
	switch from.Base {
	case pgBoolean:
		text = postgresBooleanWords[string(text)]
	case pgChar:
		text = bytes.TrimRight(text, " ")
	}
	if short := c.to.Info.Length - utf8.RuneCount(text); to.Base == pgChar && short > 0 {
		return append(bytes.Clone(text), bytes.Repeat([]byte(" "), short)...)
	}
	return text
}

var postgresBooleanWords = map[string][]byte{"f": []byte("false"), "t": []byte("true")}

// asPrinted turns a time that PostgreSQL would read into the one that it would write.
func (c converter) asPrinted(text []byte, to change.Type) []byte {
	if !c.toPostgres || c.to.kind != datetime && c.to.kind != clock {
		return text
	}
	if text = trimFraction(text); to.Base == pgTimestampTZ {
		text = append(text, "+00"...)
	}
	return text
}

// trimFraction drops the zeros that end a fraction, and its point if nothing is left.
func trimFraction(text []byte) []byte {
	if !bytes.ContainsRune(text, '.') {
		return text
	}
	return bytes.TrimSuffix(bytes.TrimRight(text, "0"), []byte("."))
}
