package dialect

import (
	"fmt"
	"strings"

	"millrace/wire/dialect/pgfunc"
)

// Unnamed stands for a name that the engine's grammar wants and the dialect's does not:
// the table of DROP INDEX, or the columns that a foreign key refers to.
const Unnamed = "@unnamed"

// Step is one step of a definition in the postgres dialect, in the SQL engine's own grammar.
type Step struct {
	Text string
	// kept and declared go by columns' names, in lower case.
	kept     map[string]Kept
	declared map[string]string
}

// Kept says what a column keeps when MySQL's MODIFY restates it, besides its default and its identity.
type Kept struct {
	Type, Nullability bool
	// Nulls is for an added one that can be NULL: the rows that exist do not get its default.
	Nulls bool
}

// Restating starts a Step that modifies a column.
func Restating(column string, kept Kept) Step {
	return Step{kept: map[string]Kept{strings.ToLower(column): kept}}
}

// Declare names the type of PostgreSQL's that a column's stands for.
func (s *Step) Declare(column, typ string) {
	if s.declared == nil {
		s.declared = map[string]string{}
	}
	s.declared[strings.ToLower(column)] = typ
}

// Query returns the step, to be translated.
func (s Step) Query() (*Query, error) {
	p := parser{lexer: newLexer(s.Text, MySQL)}
	q := &Query{Dialect: Postgres, source: s.Text, step: &s}
	p.advance()
	p.collect(q, func(Token) bool { return false })
	return q, p.err
}

// Respell writes a default or a check, which is kept in the engine's SQL, with PostgreSQL's quotes.
func Respell(stored string) string {
	var text strings.Builder
	l, from := newLexer(stored, MySQL), 0
	for t, err := l.next(); err == nil && t.Kind != end; t, err = l.next() {
		spelled := t.Text
		switch t.Kind { //nolint:exhaustive // the rest are alike in both
		case QuotedName:
			spelled = pgfunc.QuoteName(t.Value)
		case String:
			spelled = pgfunc.QuoteText(t.Value)
		case Binary:
			spelled = fmt.Sprintf(`'\x%x'::bytea`, t.Value)
		}
		text.WriteString(stored[from:t.offset] + spelled)
		from = t.offset + len(t.Text)
	}
	return text.String()
}

// NamesIn returns the words of a check that may be the names of columns.
func NamesIn(stored string) (names []string) {
	l := newLexer(stored, MySQL)
	for t, err := l.next(); err == nil && t.Kind != end; t, err = l.next() {
		if t.isName() {
			names = append(names, t.Value)
		}
	}
	return names
}
