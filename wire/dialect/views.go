package dialect

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"millrace/engine/change"
)

// A view is kept as it was written, behind a comment that has its dialect and its database's
// identifier, and is translated at each use. So it means the same whoever reads it, from wherever.

// StoredView is the text under which the view that t creates is kept.
func (t *Translation) StoredView(database string) string {
	return "/* " + t.dialect.String() + " " + database + " */ " + t.query.written(0)
}

// ViewDatabase returns the database that was given to StoredView, or false if text is not a stored view.
func ViewDatabase(text string) (string, bool) {
	_, database, ok := viewHeader(text)
	return database, ok
}

// TranslateView translates a stored view. names must be those of its database.
func TranslateView(ctx *sql.Context, text string, names Names) (sqlparser.Statement, error) {
	d, _, _ := viewHeader(text)
	statements, err := Parse(text, d)
	if err != nil {
		return nil, change.Explain(err) // its lines are not the reader's
	}
	t, err := statements[0].Action.(*Query).translate(ctx, names, true)
	if err != nil {
		return nil, change.Explain(err)
	}
	return t.Tree, nil
}

// viewHeader reads the comment that starts a stored view, or its query.
func viewHeader(text string) (d Dialect, database string, ok bool) {
	comment, _, closed := strings.Cut(text, "*/")
	words := append(strings.Fields(comment), "", "", "")
	d, err := Named(words[1])
	return d, words[2], closed && words[0] == "/*" && err == nil
}

// prepareView gives the engine the view's query as written, behind its dialect.
func (t *Translation) prepareView(view *sqlparser.DDL) error {
	tokens := t.query.tokens
	if i := slices.IndexFunc(tokens, func(t Token) bool { return t.Kind == Variable || t.Kind == Placeholder }); i >= 0 {
		return &LineError{tokens[i].Line, change.NotSupported.Errorf("a variable or a placeholder in a view is not supported").
			Hintf("Write its value, or filter when you read the view.")}
	}
	as := slices.IndexFunc(tokens, func(t Token) bool { return t.is("as") })
	view.SubStatementStr = "/* " + t.dialect.String() + " */ " + t.query.written(as+1)
	return nil
}

// written returns q as the user wrote it, from one of its tokens on.
func (q *Query) written(from int) string {
	last := q.tokens[len(q.tokens)-1]
	return q.source[q.tokens[from].offset : last.offset+len(last.Text)]
}
