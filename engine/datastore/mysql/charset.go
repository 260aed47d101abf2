package mysql

import (
	"context"
	"strings"
	"unicode/utf8"
)

// converter appends text of one character set as UTF-8.
type converter func(ctx context.Context, dst []byte, text string) ([]byte, error)

// converter returns nil for a character set that needs none. The server is the only authority on the others:
// its latin1, for one, is neither ISO's nor Windows'. So it is asked for a table of the bytes that are characters
// on their own, and for any text that has others.
func (d *Datastore) converter(ctx context.Context, charset string) (converter, error) {
	if charset == "" || charset == "binary" || strings.HasPrefix(charset, "utf8") {
		return nil, nil
	} else if known, ok := d.decoders.Load(charset); ok {
		return known.(converter), nil
	}
	byServer := func(ctx context.Context, dst []byte, text string) ([]byte, error) {
		rows, err := d.ask(ctx, "SELECT CONVERT(CONVERT("+string(appendHex(nil, []byte(text)))+" USING "+quote(charset)+") USING utf8mb4)")
		if err != nil {
			return dst, err
		}
		return append(dst, rows[0][0]...), nil
	}
	width, err := d.ask(ctx, "SELECT MAXLEN FROM information_schema.CHARACTER_SETS WHERE CHARACTER_SET_NAME = "+literal(charset))
	if err != nil {
		return nil, err
	}
	singles := make([]byte, either(len(width) > 0 && width[0][0] == "1", 256, utf8.RuneSelf))
	for i := range singles {
		singles[i] = byte(i)
	}
	converted, err := byServer(ctx, nil, string(singles))
	if err != nil {
		return nil, err
	}
	table := []rune(string(converted))
	if len(table) != len(singles) { // every character has several bytes
		table = nil
	}
	convert := converter(func(ctx context.Context, dst []byte, text string) ([]byte, error) {
		start := len(dst)
		for i := range len(text) {
			if int(text[i]) >= len(table) {
				return byServer(ctx, dst[:start], text)
			}
			dst = utf8.AppendRune(dst, table[text[i]])
		}
		return dst, nil
	})
	d.decoders.Store(charset, convert)
	return convert, nil
}
