package dialect

import (
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const byteOrderMark = "\ufeff"

// lexer cuts text into tokens. It is a plain value, so a copy of it is a bookmark.
type lexer struct {
	text    string
	dialect Dialect
	pos     int
	line    int
	// lastLine is the line on which the previous token ended.
	lastLine int
	// operandEnd is where the previous token ended, if it could take a subscript.
	operandEnd int
	// brackets counts PostgreSQL's that are open. inArray is set where one would start an array's items.
	brackets int
	inArray  bool
	// conditional is set inside MySQL's /*! … */, whose content is SQL.
	conditional bool
	// marks counts the ? placeholders so far.
	marks int
}

func newLexer(text string, d Dialect) lexer {
	return lexer{text: text, dialect: d, line: 1, operandEnd: -1}
}

func (l *lexer) rest() string { return l.text[l.pos:] }

// byteAt returns the byte n places ahead, or 0 past the end.
func (l *lexer) byteAt(n int) byte {
	if l.pos+n >= len(l.text) {
		return 0
	}
	return l.text[l.pos+n]
}

func (l *lexer) skip(n int) string {
	passed := l.rest()[:n]
	l.pos += n
	l.line += strings.Count(passed, "\n")
	return passed
}

func (l *lexer) skipWhile(ok func(byte) bool) string {
	n := 0
	for l.pos+n < len(l.text) && ok(l.byteAt(n)) {
		n++
	}
	return l.skip(n)
}

// word ends at any space, such as the no-break one that comes with text pasted from a web page.
func (l *lexer) word() string {
	end := strings.IndexFunc(l.rest(), func(r rune) bool { return unicode.IsSpace(r) || r < utf8.RuneSelf && !isWordPart(byte(r)) })
	if end < 0 {
		end = len(l.rest())
	}
	return l.skip(end)
}

func (l *lexer) next() (Token, error) {
	if err := l.skipBlanks(); err != nil {
		return Token{}, err
	}
	t := Token{Line: l.line, offset: l.pos, startsLine: l.line > l.lastLine}
	if l.pos == len(l.text) {
		t.Line = max(l.lastLine, 1)
		return t, nil
	}
	if err := l.scan(&t); err != nil {
		return Token{}, err
	}
	t.Text = l.text[t.offset:l.pos]
	l.lastLine = l.line
	if t.isName() || t.is(")", "]") || t.Kind == Placeholder {
		l.operandEnd = l.pos
	}
	if t.is("[") {
		l.brackets++
	} else if t.is("]") && l.brackets > 0 {
		l.brackets--
	}
	l.inArray = t.is("array") || l.brackets > 0 && t.is("[", ",")
	return t, nil
}

func (l *lexer) skipBlanks() error {
	for {
		l.skip(len(l.rest()) - len(strings.TrimLeftFunc(l.rest(), unicode.IsSpace)))
		switch rest := l.rest(); {
		case strings.HasPrefix(rest, byteOrderMark):
			l.skip(len(byteOrderMark))
		case l.atLineComment():
			l.skipWhile(func(c byte) bool { return c != '\n' })
		case l.dialect == MySQL && strings.HasPrefix(rest, "/*!"):
			l.skip(3)
			l.skipWhile(isDigit)
			l.conditional = true
		case l.conditional && strings.HasPrefix(rest, "*/"):
			l.skip(2)
			l.conditional = false
		case strings.HasPrefix(rest, "/*"):
			if err := l.skipBlockComment(); err != nil {
				return err
			}
		default:
			return nil
		}
	}
}

func (l *lexer) atLineComment() bool {
	dashes := strings.HasPrefix(l.rest(), "--")
	if l.dialect != MySQL {
		return dashes
	}
	// To MySQL 1--1 is 2. Dashes that start a line are a comment all the same, as in T-SQL scripts.
	return l.byteAt(0) == '#' || dashes && (l.byteAt(2) <= ' ' || l.line > l.lastLine)
}

func (l *lexer) skipBlockComment() error {
	rest, depth := l.rest(), 1
	for i := 2; i+1 < len(rest); i++ {
		switch pair := rest[i : i+2]; {
		case pair == "/*" && l.dialect != MySQL:
			depth++
			i++
		case pair == "*/":
			i++
			if depth--; depth == 0 {
				l.skip(i + 1)
				return nil
			}
		}
	}
	return syntaxError(l.line, "unclosed comment")
}

// scan moves past one token, and fills in its kind and value.
func (l *lexer) scan(t *Token) (err error) {
	c, second := l.byteAt(0), l.byteAt(1)
	switch lower := c | ' '; {
	case c == '\'', c == '"' && l.dialect == MySQL:
		t.Kind = String
		t.Value, err = l.quoted(c, l.escapes())
	case lower == 'n' && second == '\'':
		l.skip(1)
		t.Kind = String
		t.Value, err = l.quoted('\'', l.escapes())
	case lower == 'e' && second == '\'' && l.dialect == Postgres:
		l.skip(1)
		t.Kind = String
		t.Value, err = l.quoted('\'', postgresEscape)
	case (lower == 'x' || lower == 'b') && second == '\'' && l.dialect != TSQL:
		err = l.quotedDigits(t)
	case c == '"', c == '`', c == '[' && !l.atSubscript():
		err = l.quotedName(t)
	case c == '0' && second|' ' == 'x':
		l.skip(2)
		t.Kind = Binary
		t.Value, err = l.unhex(l.word())
	case isDigit(c), c == '.' && isDigit(second):
		err = l.number(t)
	case c == '@' && second == '@' && isWordStart(l.byteAt(2)):
		l.skip(2)
		t.Kind, t.Value = systemVariable, "@@"+l.skipWhile(func(c byte) bool { return isWordPart(c) || c == '.' })
	case c == '@' && isWordPart(second):
		l.skip(1)
		t.Kind, t.Value = Variable, l.word()
	case c == '?' && l.dialect != Postgres, c == '$' && isDigit(second) && l.dialect != MySQL:
		err = l.placeholder(t)
	case c == '$' && l.dialect == Postgres:
		t.Kind = String
		t.Value, err = l.dollarQuoted()
	case isWordStart(c):
		t.Kind, t.Value = Word, l.word()
		if t.startsLine && strings.EqualFold(t.Value, "go") && l.atLineEnd() {
			t.Kind = separator
		} else if strings.ContainsAny(t.Value, "‘’“”") {
			err = &LineError{t.Line, syntaxError(t.Line, "a curly quote").Err.Hintf("A word processor puts those in. Type straight ones.")}
		}
	default:
		t.Kind, t.Value = operator, l.skip(operatorLength(l.rest()))
	}
	return err
}

// atSubscript tells PostgreSQL's a[1] from a name in brackets.
func (l *lexer) atSubscript() bool {
	return l.dialect == Postgres && (l.pos == l.operandEnd || l.inArray || isDigit(l.byteAt(1)) || l.byteAt(1) == ']')
}

func (l *lexer) atLineEnd() bool {
	ahead := *l
	return ahead.skipBlanks() != nil || ahead.line > l.line || ahead.rest() == ""
}

func (l *lexer) number(t *Token) error {
	l.skipWhile(isDigit)
	if l.byteAt(0) == '.' {
		l.skip(1)
		l.skipWhile(isDigit)
	}
	if sign := l.byteAt(1); l.byteAt(0)|' ' == 'e' && (isDigit(sign) || (sign == '+' || sign == '-') && isDigit(l.byteAt(2))) {
		l.skip(2)
		l.skipWhile(isDigit)
	}
	// Otherwise 1_000 and 0b11 would pass for a number with an alias.
	if l.word() != "" {
		return syntaxError(l.line, "malformed number")
	}
	t.Kind, t.Value = Number, l.text[t.offset:l.pos]
	return nil
}

func (l *lexer) placeholder(t *Token) error {
	var n int
	if l.skip(1) == "?" {
		l.marks++
		n = l.marks
	} else {
		n, _ = strconv.Atoi(l.skipWhile(isDigit)) // an overflow gives the largest int
	}
	if n < 1 || n > math.MaxUint16 {
		return syntaxError(l.line, "a placeholder's number is not between 1 and %d", math.MaxUint16)
	}
	t.Kind, t.Index = Placeholder, uint16(n-1)
	return nil
}

// longOperators has the longest first.
var longOperators = []string{"<=>", "->>", "<>", "!=", "<=", ">=", "=>", ":=", "::", "||", "&&", "<<", ">>", "->"}

func operatorLength(text string) int {
	for _, op := range longOperators {
		if strings.HasPrefix(text, op) {
			return len(op)
		}
	}
	return 1
}

func isDigit(c byte) bool     { return c >= '0' && c <= '9' }
func isLetter(c byte) bool    { return c|' ' >= 'a' && c|' ' <= 'z' }
func isWordStart(c byte) bool { return isLetter(c) || c == '_' || c >= utf8.RuneSelf }
func isWordPart(c byte) bool  { return isWordStart(c) || isDigit(c) || c == '$' }
