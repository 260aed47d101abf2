package dialect

import (
	"slices"
	"strings"
)

// Kind is the sort of thing that a token is.
type Kind uint8

// The kinds of token, with what Value holds for each.
const (
	end            Kind = iota
	separator           // a line that holds only GO
	Word                // a keyword or an unquoted name, as written
	QuotedName          // the name
	String              // the text, with its escapes resolved
	Number              // the digits, with no sign
	Binary              // the bytes
	Variable            // the name, with no @
	Placeholder         // nothing; see Token.Index
	bits                // MySQL's b'01', as written
	systemVariable      // as written
	operator            // as written; punctuation too
)

// Token is one lexical unit.
type Token struct {
	Kind Kind
	// startsLine is set when only blanks and comments come before it on its line.
	startsLine bool
	// Index is a placeholder's number, from 0.
	Index uint16
	Line  int
	// Text is the token as written, and offset is where it starts in the message.
	Text   string
	offset int
	Value  string
}

// is reports whether t is one of the given keywords or operators.
func (t Token) is(words ...string) bool {
	return (t.Kind == Word || t.Kind == operator) &&
		slices.ContainsFunc(words, func(w string) bool { return strings.EqualFold(t.Value, w) })
}

func (t Token) isName() bool { return t.Kind == Word || t.Kind == QuotedName }

// at returns tokens[i], or the end token where there is none.
func at(tokens []Token, i int) Token {
	if i < 0 || i >= len(tokens) {
		return Token{}
	}
	return tokens[i]
}

// folded returns a name as PostgreSQL reads it.
func (t Token) folded() string {
	if t.Kind == Word {
		return strings.ToLower(t.Value)
	}
	return t.Value
}
