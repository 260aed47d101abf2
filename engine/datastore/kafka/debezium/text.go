package debezium

import (
	"encoding/base64"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"millrace/engine/value"
)

const hexDigits = "0123456789ABCDEF"

// escapes has, for each ASCII byte that needs one, the letter that follows its backslash. Any other byte has 'u'.
var escapes = func() (letters [256]byte) {
	for b := range letters {
		if b < ' ' || b >= utf8.RuneSelf {
			letters[b] = 'u'
		}
	}
	letters['"'], letters['\\'] = '"', '\\'
	letters['\b'], letters['\t'], letters['\n'], letters['\f'], letters['\r'] = 'b', 't', 'n', 'f', 'r'
	return letters
}()

// appendString escapes just what JsonConverter does, and in the same way, so that a key has the bytes that Debezium gives it.
func appendString(dst, text []byte) ([]byte, error) {
	dst = append(dst, '"')
	copied := 0
	for i := 0; i < len(text); {
		letter := escapes[text[i]]
		if letter == 0 {
			i++
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		switch {
		case r == utf8.RuneError && size == 1:
			return nil, value.ErrRawText
		case size == 2 || size == 3:
			i += size
			continue
		}
		switch dst = append(dst, text[copied:i]...); {
		case letter != 'u':
			dst = append(dst, '\\', letter)
		case size == 1:
			dst = appendCode(dst, r)
		default:
			high, low := utf16.EncodeRune(r)
			dst = appendCode(appendCode(dst, high), low)
		}
		i += size
		copied = i
	}
	return append(append(dst, text[copied:]...), '"'), nil
}

func appendCode(dst []byte, r rune) []byte {
	return append(dst, '\\', 'u', hexDigits[r>>12], hexDigits[r>>8&15], hexDigits[r>>4&15], hexDigits[r&15])
}

// quote returns a name as a JSON string.
func quote(name string) string {
	quoted, _ := appendString(nil, []byte(strings.ToValidUTF8(name, string(utf8.RuneError))))
	return string(quoted)
}

func appendBase64(dst, data []byte) ([]byte, error) {
	return append(base64.StdEncoding.AppendEncode(append(dst, '"'), data), '"'), nil
}
