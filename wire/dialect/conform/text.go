package conform

import (
	"slices"
	"strings"
	"unicode/utf8"

	"millrace/wire/dialect/pgtypes"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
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

// length counts characters, less the spaces at the end.
func (b binder) length(args []sql.Expression) (sql.Expression, error) {
	args, _, err := b.texts("length", args)
	return map1("length", types.Int32, args[0], func(s string) int64 { return int64(utf8.RuneCountInString(trimRight(s))) }), err
}

func right(s string, n int64) string {
	return s[len(pgtypes.Left(s, int64(utf8.RuneCountInString(s))-n)):]
}

func bracketed(s string) string { return "[" + strings.ReplaceAll(s, "]", "]]") + "]" }

// side is LEFT or RIGHT.
func side(name string, cut func(string, int64) string) function {
	return function{2, 2, func(b binder, args []sql.Expression) (sql.Expression, error) {
		text, typ, err := b.texts(name, args[:1])
		if err != nil {
			return nil, err
		}
		count, err := b.expect("a length", args[1], types.Int32)
		return &scalar{name: name, typ: typ, args: append(text, count), apply: func(args []cell) (cell, error) {
			if args[1].(int64) < 0 {
				return nil, b.dialect.Unsupported(name + " of a negative length")
			}
			return cut(args[0].(string), args[1].(int64)), nil
		}}, err
	}}
}

// character is CHAR or NCHAR. Only ASCII is the same in every code page.
func (b binder) character(args []sql.Expression) (sql.Expression, error) {
	code, err := b.expect("char", args[0], types.Int32)
	return &scalar{name: "char", typ: b.text(), args: []sql.Expression{code}, apply: func(args []cell) (cell, error) {
		if n := args[0].(int64); n > 0 && n < utf8.RuneSelf {
			return string(rune(n)), nil
		}
		return nil, b.dialect.Unsupported("char of a code outside 1 to 127").Hintf("Write the character in a string.")
	}}, err
}

// find returns where sought next occurs in text under a collation, in characters, or -1. It gives up if the statement is cancelled.
func (b binder) find(typ sql.Type, text, sought []rune, from int) int {
	weight := typ.(sql.StringType).Collation().Sorter()
	for i := from; len(sought) > 0 && i+len(sought) <= len(text) && (i%64 > 0 || b.ctx.Err() == nil); i++ {
		if slices.EqualFunc(text[i:i+len(sought)], sought, func(a, b rune) bool { return weight(a) == weight(b) }) {
			return i
		}
	}
	return -1
}

// charIndex takes what to look for, where, and perhaps from which position.
func (b binder) charIndex(args []sql.Expression) (sql.Expression, error) {
	operands, typ, err := b.texts("charindex", args[:2])
	var start sql.Expression = expression.NewLiteral(int32(1), types.Int32)
	if len(args) == 3 && err == nil {
		start, err = b.expect("a position", args[2], types.Int32)
	}
	return &scalar{name: "charindex", typ: types.Int32, args: append(operands, start), apply: func(args []cell) (cell, error) {
		return int64(b.find(typ, []rune(args[1].(string)), []rune(args[0].(string)), int(max(args[2].(int64)-1, 0))) + 1), b.ctx.Err()
	}}, err
}

func (b binder) replace(args []sql.Expression) (sql.Expression, error) {
	operands, typ, err := b.texts("replace", args)
	return &scalar{name: "replace", typ: typ, args: operands, apply: func(args []cell) (cell, error) {
		var out strings.Builder
		text, sought, from := []rune(args[0].(string)), []rune(args[1].(string)), 0
		for i := b.find(typ, text, sought, 0); i >= 0; i = b.find(typ, text, sought, from) {
			out.WriteString(string(text[from:i]) + args[2].(string))
			if err := pgtypes.CheckBytes(int64(out.Len())); err != nil {
				return nil, err
			}
			from = i + len(sought)
		}
		return out.String() + string(text[from:]), b.ctx.Err()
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
		text := pgtypes.Left(args[0].(string), skip+length)
		return text[len(pgtypes.Left(text, skip)):], nil
	}}, err
}

// concatenate joins values as text. A NULL makes the result NULL unless it is to be skipped.
func (b binder) concatenate(args []sql.Expression, skipNulls bool) (_ sql.Expression, err error) {
	s := &scalar{name: "||", typ: b.commonText(args), args: make([]sql.Expression, len(args)), takesNull: skipNulls}
	if skipNulls {
		s.name = "concat"
	}
	for i := 0; i < len(args) && err == nil; i++ {
		if b.class(args[i]) == bytesClass {
			return nil, b.dialect.Unsupported("concatenating binary").Hintf("Write CONVERT(varchar(max), value, 1).")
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
