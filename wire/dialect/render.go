package dialect

import (
	"fmt"
	"sort"
	"strings"
)

// rendering is a query written out for the SQL engine, with the way back to what the user wrote.
type rendering struct {
	source string
	tokens []Token
	text   string
	// starts has the offset in text of each token.
	starts []int
}

// render writes every token in the one spelling that the engine's lexer cannot take for
// anything else. Comments are gone, and a blank keeps each token from joining the next.
func (q *Query) render(tokens []Token) rendering {
	var text strings.Builder
	starts := make([]int, len(tokens))
	for i, t := range tokens {
		before := at(tokens, i-1)
		if joined := t.is(".") && before.isName() || before.is(".") && t.isName(); i > 0 && !joined {
			text.WriteByte(' ')
		}
		starts[i] = text.Len()
		text.WriteString(spell(t))
	}
	return rendering{q.source, tokens, text.String(), starts}
}

var stringEscaper = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\x00", `\0`)

func spell(t Token) string {
	switch t.Kind {
	case Word:
		if strings.ContainsFunc(t.Value, func(r rune) bool { return r == '$' || r > '~' }) {
			return QuoteName(t.Value)
		}
		return t.Value
	case QuotedName:
		return QuoteName(t.Value)
	case String:
		return QuoteText(t.Value)
	case Binary:
		return fmt.Sprintf("x'%x'", t.Value)
	case Variable:
		return QuoteName("@" + t.Value)
	case Placeholder:
		return ":" + BindName(int(t.Index))
	default:
		return t.Value
	}
}

// BindName is the engine's name for the placeholder with the given Index.
func BindName(index int) string { return fmt.Sprintf("v%d", index+1) }

// QuoteName writes a name for the SQL engine.
func QuoteName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// QuoteText writes a string for the SQL engine.
func QuoteText(text string) string { return "'" + stringEscaper.Replace(text) + "'" }

// between returns the tokens that start within a span of the rendered text.
func (r rendering) between(from, to int) []Token {
	return r.tokens[sort.SearchInts(r.starts, from):sort.SearchInts(r.starts, max(from, to))]
}

// written returns tokens as the user wrote them.
func (r rendering) written(tokens []Token) string {
	last := tokens[len(tokens)-1]
	return r.source[tokens[0].offset : last.offset+len(last.Text)]
}
