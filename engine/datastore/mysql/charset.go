package mysql

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"millrace/engine/value"
)

// converter appends text of one character set as UTF-8.
type converter func(ctx context.Context, dst []byte, text string) ([]byte, error)

// conversion names a converter. Unless exact, it puts ? for what has no meaning in Unicode, as the server does.
type conversion struct {
	charset string
	exact   bool
}

// hasHoles reports whether a character set can hold bytes that have no meaning in Unicode.
func hasHoles(charset string) bool {
	return !strings.HasPrefix(charset, "utf") && !slices.Contains([]string{"", "binary", "latin1", "ucs2"}, charset)
}

// exactText returns the expression that reads a text as UTF-8, or if that would lose something, as value.RawText has it.
// The server writes ? or U+FFFD for what it cannot convert, so there are then more of those than before.
func exactText(expression, charset string) string {
	if !hasHoles(charset) {
		return "CONVERT(" + expression + " USING utf8mb4)"
	}
	known := "REPLACE(CONVERT(%[1]s USING utf8mb4) COLLATE utf8mb4_bin, '?', '')"
	if charset != "gb18030" { // which has U+FFFD
		known = "REPLACE(" + known + ", _utf8mb4 X'EFBFBD', '')"
	}
	// A result beyond max_allowed_packet is NULL, which must not pass for the value.
	return fmt.Sprintf("IF(CHAR_LENGTH("+known+") <=> CHAR_LENGTH(REPLACE(%[1]s, '?', '')), CONVERT(%[1]s USING utf8mb4), "+
		"IFNULL(CONCAT(X'%[2]X', %[3]s, CAST(HEX(%[1]s) AS BINARY)), X'%[2]X'))", expression, value.RawText, literal(charset+" "))
}

var rawForm = regexp.MustCompile(`^(\w+) ([0-9A-F]+)$`)

// rawText takes apart a value that is as value.RawText has it. The bytes come as a literal.
func rawText(data []byte) (charset, bytes string, raw bool) {
	if !value.IsRawText(data) {
		return "", "", false
	}
	m := rawForm.FindSubmatch(data[1:])
	if m == nil {
		return "", "", false
	}
	return string(m[1]), "X'" + string(m[2]) + "'", true
}

// converter returns the one for a column's values, or nil for a character set that needs none.
func (d *Datastore) converter(ctx context.Context, charset string) (converter, error) {
	return d.converterFor(ctx, conversion{charset, true})
}

// converterFor asks the server, the only authority: its latin1, for one, is neither ISO's nor Windows'. It gives
// a table of the bytes that are characters on their own, and converts any text that has others.
func (d *Datastore) converterFor(ctx context.Context, wanted conversion) (converter, error) {
	charset := wanted.charset
	if charset == "" || charset == "binary" || strings.HasPrefix(charset, "utf8") {
		return nil, nil
	} else if known, ok := d.converters.Load(wanted); ok {
		return known.(converter), nil
	}
	const plainly = "CONVERT(v USING utf8mb4)"
	byServer := func(ctx context.Context, dst []byte, expression, text string) ([]byte, error) {
		rows, err := d.ask(ctx, "SELECT "+expression+" FROM (SELECT CONVERT("+string(appendHex(nil, []byte(text)))+" USING "+quote(charset)+") v) given")
		if err != nil {
			return dst, err
		} else if rows[0][0] == "" { // it did not take the bytes for text at all
			return fmt.Appendf(append(dst, value.RawText), "%s %X", charset, text), nil
		}
		return append(dst, rows[0][0]...), nil
	}
	width, err := d.ask(ctx, "SELECT MAXLEN FROM information_schema.CHARACTER_SETS WHERE CHARACTER_SET_NAME = "+literal(charset))
	if err != nil {
		return nil, err
	}
	singles := make([]byte, either(len(width) > 0 && width[0][0] == "1" && charset != "ascii", 256, utf8.RuneSelf))
	for i := range singles {
		singles[i] = byte(i)
	}
	converted, err := byServer(ctx, nil, plainly, string(singles))
	if err != nil {
		return nil, err
	}
	table := []rune(string(converted))
	if len(table) != len(singles) { // every character has several bytes
		table = nil
	}
	expression, simple := either(wanted.exact, exactText("v", charset), plainly), len(table) == 256
	convert := converter(func(ctx context.Context, dst []byte, text string) ([]byte, error) {
		start := len(dst)
		for i := range len(text) {
			b := text[i]
			lost := int(b) < len(table) && wanted.exact && (table[b] == '?' && b != '?' || table[b] == utf8.RuneError)
			if lost && simple {
				return fmt.Appendf(append(dst[:start], value.RawText), "%s %X", charset, text), nil
			} else if lost || int(b) >= len(table) {
				return byServer(ctx, dst[:start], expression, text)
			}
			dst = utf8.AppendRune(dst, table[b])
		}
		return dst, nil
	})
	d.converters.Store(wanted, convert)
	return convert, nil
}
