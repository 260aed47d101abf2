package dialect

import (
	"net/url"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"millrace/engine/change"
)

// StoredView is a view as it is kept: as it was written, behind a comment that has the rest. It is
// translated at each use, so it means the same whoever reads it, from wherever.
type StoredView struct {
	Dialect Dialect
	// Database is the identifier of the one that its names are in.
	Database string
	// Path is the search_path, or the schema in use, under which it was made, unless that was the default.
	Path string
	// Text is its CREATE VIEW.
	Text string
}

func (v StoredView) String() string {
	return "/* " + strings.TrimSpace(v.Dialect.String()+" "+v.Database+" "+url.QueryEscape(v.Path)) + " */ " + v.Text
}

// ReadView reverses String. It reports false if text is not a stored view.
func ReadView(text string) (v StoredView, ok bool) {
	comment, rest, closed := strings.Cut(text, "*/")
	words := append(strings.Fields(comment), "", "", "", "")
	d, err := Named(words[1])
	path, _ := url.QueryUnescape(words[3])
	return StoredView{d, words[2], path, strings.TrimSpace(rest)}, closed && words[0] == "/*" && err == nil
}

// Query parses the view's statement.
func (v StoredView) Query() (*Query, error) {
	statements, err := Parse(v.Text, v.Dialect)
	if err != nil {
		return nil, change.Explain(err) // its lines are not the reader's
	}
	return statements[0].Action.(*Query), nil
}

// Translate is for a view that the SQL engine runs. names must be those of its database.
func (v StoredView) Translate(ctx *sql.Context, names Names) (sqlparser.Statement, error) {
	q, err := v.Query()
	if err != nil {
		return nil, err
	}
	t, err := q.translate(ctx, names, true)
	if err != nil {
		return nil, change.Explain(err)
	}
	return t.Tree, nil
}

// ViewQuery returns what follows the AS of a CREATE VIEW.
func (q *Query) ViewQuery() string {
	return q.written(slices.IndexFunc(q.tokens, func(t Token) bool { return t.is("as") }) + 1)
}

// prepareView gives the engine the view's query as written, behind its dialect.
func (t *Translation) prepareView(view *sqlparser.DDL) error {
	tokens := t.query.tokens
	if i := slices.IndexFunc(tokens, func(t Token) bool { return t.Kind == Variable || t.Kind == Placeholder }); i >= 0 {
		return &LineError{tokens[i].Line, change.NotSupported.Errorf("a variable or a placeholder in a view is not supported").
			Hintf("Write its value, or filter when you read the view.")}
	}
	view.SubStatementStr = StoredView{Dialect: t.Dialect, Text: t.query.ViewQuery()}.String()
	return nil
}

// written returns q as the user wrote it, from one of its tokens on.
func (q *Query) written(from int) string {
	last := q.tokens[len(q.tokens)-1]
	return q.source[q.tokens[from].offset : last.offset+len(last.Text)]
}
