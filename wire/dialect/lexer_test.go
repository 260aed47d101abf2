package dialect

import (
	"strings"
	"testing"
)

// Tokens are the text's own bytes, in order, and whatever is quoted comes back as one token.
func FuzzLexer(f *testing.F) {
	for _, seed := range []string{
		"SELECT N'a''b', E'\\x41\\u00e9\\101', U&'\\0041', $t$;$t$, x'0f', b'1', 0x, 1.e-3, $1, ?, @v, @@a.b", "[a]]b] `a``b` \"a\"\"b\" a::b <=> c",
		"\ufeff-- a\r\nGO 2\n# b\n/* /* c */ */ /*!50000 1 */ 'a'\n'b' '\\'",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, d := range []Dialect{Postgres, MySQL, TSQL} {
			l, read := newLexer(text, d), 0
			for token, err := l.next(); err == nil && token.Kind != end; token, err = l.next() {
				if token.Text == "" || token.offset < read || !strings.HasPrefix(l.text[token.offset:], token.Text) {
					t.Fatalf("in %s, %+v does not follow byte %d", d, token, read)
				}
				read = token.offset + len(token.Text)
			}
			quoted := strings.ReplaceAll(text, "'", "''")
			if d == MySQL {
				quoted = strings.ReplaceAll(quoted, `\`, `\\`)
			}
			l = newLexer("'"+quoted+"'", d)
			if token, err := l.next(); err == nil && (token.Kind != String || token.Value != text || len(token.Text) != len(quoted)+2) {
				t.Fatalf("in %s, the string came back as %+v", d, token)
			}
		}
	})
}
