package dialect

import (
	"encoding/hex"
	"strconv"
	"strings"
	"unicode/utf8"
)

// An escape reads what follows a backslash, which is never empty. It returns what that
// stands for and how many bytes it took: none if it is malformed.
type escape func(text string) (value string, length int)

// escapes returns the rule for the dialect's plain strings; nil if a backslash is only a backslash.
func (l *lexer) escapes() escape {
	if l.dialect == MySQL {
		return mysqlEscape
	}
	return nil
}

// quoted reads from an opening quote to closing, which stands for itself when doubled.
func (l *lexer) quoted(closing byte, unescape escape) (string, error) {
	var value strings.Builder
	rest := l.rest()
	for i := 1; i < len(rest); i++ {
		switch c, last := rest[i], i+1 == len(rest); {
		case c == '\\' && unescape != nil && !last:
			text, n := unescape(rest[i+1:])
			if n == 0 {
				return "", syntaxError(l.line, "malformed escape in a string")
			}
			value.WriteString(text)
			i += n
		case c != closing:
			value.WriteByte(c)
		case !last && rest[i+1] == closing:
			value.WriteByte(c)
			i++
		default:
			// MySQL's drivers write binary data as strings.
			if l.dialect != MySQL && !utf8.ValidString(value.String()) {
				return "", syntaxError(l.line, "text that is not UTF-8")
			}
			l.skip(i + 1)
			return value.String(), nil
		}
	}
	return "", syntaxError(l.line, "unclosed %c", rest[0])
}

func (l *lexer) quotedName(t *Token) (err error) {
	closing := l.byteAt(0)
	if closing == '[' {
		closing = ']'
	}
	t.Kind = QuotedName
	if t.Value, err = l.quoted(closing, nil); err == nil && t.Value == "" {
		return syntaxError(t.Line, "empty name")
	}
	return err
}

// quotedDigits reads x'ff' or b'01'. To PostgreSQL both are bit strings.
func (l *lexer) quotedDigits(t *Token) error {
	prefix := l.skip(1)
	digits, err := l.quoted('\'', nil)
	switch {
	case err != nil:
		return err
	case l.dialect == Postgres:
		return &LineError{t.Line, Postgres.Unsupported("a bit string")}
	case strings.EqualFold(prefix, "x"):
		t.Kind = Binary
		t.Value, err = l.unhex(digits)
		return err
	case strings.Trim(digits, "01") != "":
		return syntaxError(t.Line, "malformed bit string")
	}
	t.Kind, t.Value = bits, l.text[t.offset:l.pos]
	return nil
}

func (l *lexer) unhex(digits string) (string, error) {
	if len(digits)%2 == 1 {
		digits = "0" + digits
	}
	value, err := hex.DecodeString(digits)
	if err != nil {
		return "", syntaxError(l.line, "malformed binary constant")
	}
	return string(value), nil
}

// dollarQuoted reads $tag$…$tag$.
func (l *lexer) dollarQuoted() (string, error) {
	n := 1
	for isWordStart(l.byteAt(n)) || isDigit(l.byteAt(n)) {
		n++
	}
	if l.byteAt(n) != '$' {
		return "", syntaxError(l.line, "incorrect syntax near '$'")
	}
	tag := l.rest()[:n+1]
	value, _, closed := strings.Cut(l.rest()[len(tag):], tag)
	if !closed {
		return "", syntaxError(l.line, "unclosed dollar quote")
	}
	l.skip(len(value) + 2*len(tag))
	return value, nil
}

func mysqlEscape(text string) (string, int) {
	if i := strings.IndexByte("0bnrtZ", text[0]); i >= 0 {
		return "\x00\b\n\r\t\x1a"[i : i+1], 1
	}
	if text[0] == '%' || text[0] == '_' {
		return `\` + text[:1], 1 // left for LIKE
	}
	return text[:1], 1
}

func postgresEscape(text string) (string, int) {
	if i := strings.IndexByte("bfnrt", text[0]); i >= 0 {
		return "\b\f\n\r\t"[i : i+1], 1
	}
	if text[0] == 'u' || text[0] == 'U' {
		r, _, tail, err := strconv.UnquoteChar(`\`+text[:min(len(text), 9)], 0)
		if err != nil {
			return "", 0
		}
		return string(r), min(len(text), 9) - len(tail)
	}
	if octal := leading(text, "01234567", 3); octal != "" {
		n, _ := strconv.ParseUint(octal, 8, 16)
		return string([]byte{byte(n)}), len(octal)
	}
	if digits := leading(text[1:], "0123456789abcdefABCDEF", 2); text[0] == 'x' && digits != "" {
		n, _ := strconv.ParseUint(digits, 16, 8)
		return string([]byte{byte(n)}), 1 + len(digits)
	}
	return text[:1], 1
}

// leading returns up to limit bytes from the start of text that are all in set.
func leading(text, set string, limit int) string {
	text = text[:min(len(text), limit)]
	return text[:len(text)-len(strings.TrimLeft(text, set))]
}
