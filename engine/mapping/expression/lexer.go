package expression

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type class uint8

const (
	endToken class = iota
	wordToken
	nameToken // in brackets or backticks
	stringToken
	numberToken
	symbolToken
)

type token struct {
	class class
	// text has no quotes or escapes left. key is the symbol, or the word in upper case.
	text, key string
	at, end   int
}

// symbols has each before its own prefixes.
var symbols = strings.Fields(`<=> ->> !~* -> <= >= <> != || :: := && << >> ~* !~ ( ) , + - * / % & | ^ ~ = < > . ; ? @ $ : !`)

// lex returns the tokens of text, the last of which is an endToken.
func lex(text string) []token {
	count := 0
	for at, r := range text {
		if count++; count > maxLength {
			panic(invalid(at, "the expression is longer than %d characters", maxLength).hint("Split it among several derived columns."))
		}
		if r == utf8.RuneError && !strings.HasPrefix(text[at:], "\uFFFD") {
			panic(invalid(at, "the expression is not valid UTF-8"))
		}
	}
	var tokens []token
	for at := skipBlanks(text, 0); at < len(text); {
		t := scan(text, at)
		tokens, at = append(tokens, t), skipBlanks(text, t.end)
	}
	return append(tokens, token{at: len(text), end: len(text)})
}

func skipBlanks(text string, at int) int {
	for {
		rest := strings.TrimLeftFunc(text[at:], unicode.IsSpace)
		at = len(text) - len(rest)
		switch {
		case strings.HasPrefix(rest, "--"):
			_, rest, _ = strings.Cut(rest, "\n")
		case strings.HasPrefix(rest, "/*"):
			var closed bool
			if _, rest, closed = strings.Cut(rest[2:], "*/"); !closed {
				panic(invalid(at, "a comment is not closed").hint("End it with */."))
			}
		default:
			return at
		}
		at = len(text) - len(rest)
	}
}

func scan(text string, at int) token {
	rest := text[at:]
	r, _ := utf8.DecodeRuneInString(rest)
	switch {
	case r == '\'' || r == '"':
		t := scanQuoted(text, at, stringToken, rest[0])
		if r == '"' {
			t.text = expandCodes(t)
		}
		return t
	case r == '`':
		return scanQuoted(text, at, nameToken, '`')
	case r == '[':
		return scanQuoted(text, at, nameToken, ']')
	case startsWord(r):
		word := rest[:len(rest)-len(strings.TrimLeftFunc(rest, continuesWord))]
		return token{wordToken, word, strings.ToUpper(word), at, at + len(word)}
	}
	if n := numberLength(rest); n > 0 {
		if next, _ := utf8.DecodeRuneInString(rest[n:]); continuesWord(next) || next == '.' {
			panic(invalid(at, "this is not a number").hint("If it is a column's name, write it in [brackets]."))
		}
		return token{numberToken, rest[:n], "", at, at + n}
	}
	for _, s := range symbols {
		if strings.HasPrefix(rest, s) {
			return token{symbolToken, s, s, at, at + len(s)}
		}
	}
	if strings.ContainsRune("‘’“”", r) {
		panic(invalid(at, "a curly quote cannot start a string").hint("Use a straight one."))
	}
	panic(invalid(at, "the character %q has no meaning here", r))
}

func startsWord(r rune) bool { return r == '_' || unicode.IsLetter(r) }

func continuesWord(r rune) bool {
	return startsWord(r) || unicode.IsDigit(r) || unicode.IsMark(r) || r == '$'
}

// scanQuoted reads up to closer, which stands for itself when doubled.
func scanQuoted(text string, at int, c class, closer byte) token {
	var content []byte
	for i := at + 1; i < len(text); i++ {
		if text[i] == closer {
			if i++; i == len(text) || text[i] != closer {
				return token{c, string(content), "", at, i}
			}
		}
		content = append(content, text[i])
	}
	panic(invalid(at, "a quote is not closed").hint("End it with %c. Inside it, write that character twice.", closer))
}

// expandCodes replaces each <<nn>> by the character with that code.
func expandCodes(t token) string {
	var out []byte
	for rest := t.text; rest != ""; {
		if inside, ok := strings.CutPrefix(rest, "<<"); ok {
			if n := digitCount(inside); n > 0 && strings.HasPrefix(inside[n:], ">>") {
				code, err := strconv.Atoi(inside[:n])
				if err != nil || code > unicode.MaxASCII || n > 1 && inside[0] == '0' {
					panic(invalid(t.at, "<<%.10s>> is not a character code", inside[:n]).hint("Codes run from 0 to 127, without leading zeros."))
				}
				out, rest = append(out, byte(code)), inside[n+2:]
				continue
			}
		}
		out, rest = append(out, rest[0]), rest[1:]
	}
	return string(out)
}

func digitCount(s string) int {
	n := 0
	for n < len(s) && s[n]-'0' <= 9 {
		n++
	}
	return n
}

// numberLength measures the unsigned number that s starts with, if any.
func numberLength(s string) int {
	n := digitCount(s)
	if strings.HasPrefix(s[n:], ".") {
		n += 1 + digitCount(s[n+1:])
	}
	if n == 0 || s[:n] == "." {
		return 0
	}
	if e := n + 1; e < len(s) && (s[n] == 'e' || s[n] == 'E') {
		if s[e] == '+' || s[e] == '-' {
			e++
		}
		if digits := digitCount(s[e:]); digits > 0 {
			return e + digits
		}
	}
	return n
}
