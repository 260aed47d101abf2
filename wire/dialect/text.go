package dialect

import (
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// texts returns a function's arguments, which have to be text, in one collation.
func (b binder) texts(function string, args []sql.Expression) (_ []sql.Expression, _ sql.Type, err error) {
	typ, converted := b.commonText(args), make([]sql.Expression, len(args))
	for i := 0; i < len(args) && err == nil; i++ {
		converted[i], err = b.expect(function, args[i], typ)
	}
	return converted, typ, err
}

func textFunction(name string, f func(string) string) function {
	return function{1, 1, func(b binder, args []sql.Expression) (sql.Expression, error) {
		args, typ, err := b.texts(name, args)
		return map1(name, typ, args[0], f), err
	}}
}

func trimLeft(s string) string  { return strings.TrimLeft(s, " ") }
func trimRight(s string) string { return strings.TrimRight(s, " ") }
func trim(s string) string      { return strings.Trim(s, " ") }

// length counts characters, less the spaces at the end in T-SQL.
func (b binder) length(args []sql.Expression) (sql.Expression, error) {
	args, _, err := b.texts("length", args)
	return map1("length", types.Int32, args[0], func(s string) int64 {
		if b.dialect == TSQL {
			s = trimRight(s)
		}
		return int64(utf8.RuneCountInString(s))
	}), err
}

func left(s string, n int64) string {
	for i := range s {
		if n--; n < 0 {
			return s[:i]
		}
	}
	return s
}

func (b binder) left(args []sql.Expression) (sql.Expression, error) {
	text, typ, err := b.texts("left", args[:1])
	if err != nil {
		return nil, err
	}
	count, err := b.expect("a length", args[1], types.Int64)
	return &scalar{name: "left", typ: typ, args: append(text, count), apply: func(args []cell) (cell, error) {
		if args[1].(int64) < 0 {
			return nil, b.dialect.Unsupported("left of a negative length")
		}
		return left(args[0].(string), args[1].(int64)), nil
	}}, err
}

// substring counts from 1. A start before that uses up part of the length.
func (b binder) substring(args []sql.Expression) (sql.Expression, error) {
	operands, typ, err := b.texts("substring", args[:1])
	for i := 1; i < len(args) && err == nil; i++ {
		var count sql.Expression
		count, err = b.expect("a position", args[i], types.Int32)
		operands = append(operands, count)
	}
	return &scalar{name: "substring", typ: typ, args: operands, apply: func(args []cell) (cell, error) {
		skip, length := args[1].(int64)-1, args[2].(int64)
		if length < 0 {
			return nil, b.dialect.Unsupported("substring of a negative length")
		}
		text := left(args[0].(string), skip+length)
		return text[len(left(text, skip)):], nil
	}}, err
}

// concatenate joins values as text. A NULL makes the result NULL unless it is to be skipped.
func (b binder) concatenate(args []sql.Expression, skipNulls bool) (_ sql.Expression, err error) {
	s := &scalar{name: "||", typ: b.commonText(args), args: make([]sql.Expression, len(args)), takesNull: skipNulls}
	if skipNulls {
		s.name = "concat"
	}
	for i := 0; i < len(args) && err == nil; i++ {
		if c := b.class(args[i]); c == bytesClass || c == boolClass {
			return nil, b.dialect.Unsupported("concatenating " + c.String()).Hintf("Cast it to text.")
		}
		s.args[i], err = b.coerce(args[i], s.typ)
	}
	s.apply = func(args []cell) (cell, error) {
		var joined strings.Builder
		for _, arg := range args {
			text, _ := arg.(string)
			joined.WriteString(text)
		}
		return joined.String(), nil
	}
	return s, err
}
