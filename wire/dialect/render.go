package dialect

import (
	"fmt"
	"sort"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/dolthub/vitess/go/vt/vterrors"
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

// syntaxError points at the user's token, since the engine's message quotes our rendering.
func (r rendering) syntaxError(err error) error {
	tokens := r.tokens
	if syntax, ok := vterrors.AsSyntaxError(err); ok {
		// The position is one past the last byte read, and counts from 1.
		if read := r.between(0, syntax.Position-1); len(read) > 0 {
			tokens = read
		}
	}
	return unexpected(tokens[len(tokens)-1])
}

func (r rendering) nameColumns(d Dialect, selection *sqlparser.Select) error {
	for _, item := range selection.SelectExprs {
		if column, ok := item.(*sqlparser.AliasedExpr); ok {
			if err := d.adaptAlias(column); err != nil {
				return err
			}
			r.nameColumn(column)
		}
	}
	return nil
}

// nameColumn gives a computed column with no alias the name that MySQL would.
func (r rendering) nameColumn(column *sqlparser.AliasedExpr) {
	tokens := r.between(column.StartParsePos-1, column.EndParsePos)
	if at(tokens, 0).is(",") { // the parser's span may start a token early
		tokens = tokens[1:]
	}
	if !column.As.IsEmpty() || len(tokens) == 0 {
		return
	}
	if name, ok := column.Expr.(*sqlparser.ColName); ok && !strings.HasPrefix(name.Name.String(), "@") {
		return
	}
	if column.InputExpression = r.written(tokens); len(tokens) == 1 && tokens[0].Kind == String {
		column.InputExpression = tokens[0].Value
	}
}
