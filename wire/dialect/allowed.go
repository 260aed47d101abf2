package dialect

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"millrace/engine/change"
	"millrace/wire/dialect/pgtypes"
)

// This file lists what may reach the SQL engine. The engine has no accounts of its own, so
// it would let anyone read and write files; and it speaks MySQL, so of T-SQL
// only what means the same there is let through.

// knownStatements start statements that we do not run. They are refused by name, and not as bad syntax.
var knownStatements = strings.Fields(`analyze backup binlog change checkpoint close comment copy dbcc deallocate
	deny discard do fetch flush grant handler install listen load lock merge notify prepare purge
	raiserror restore return revoke stop throw unlisten unlock vacuum`)

var showKinds = []string{
	"character set", "charset", "collation", "columns", "create table", "create view", "databases", "engines", "events", "fields",
	"function status", "index", "plugins", "procedure status", "schemas", "status", "table status", "tables",
	"triggers", "variables", "warnings",
}

// checkStatement admits the kinds of statement that the session is ready for.
func (q *Query) checkStatement(tree sqlparser.Statement) error {
	switch s := tree.(type) {
	case sqlparser.SelectStatement, *sqlparser.Set, *sqlparser.Kill,
		*sqlparser.Insert, *sqlparser.Update, *sqlparser.Delete, *sqlparser.AlterTable:
		return nil
	case *sqlparser.DDL:
		if s.TriggerSpec == nil && s.ProcedureSpec == nil && s.EventSpec == nil && s.User.IsEmpty() && !s.Temporary {
			return nil
		}
	case *sqlparser.Show:
		if !slices.Contains(showKinds, strings.ToLower(s.Type)) {
			return UnsupportedStatement("SHOW " + strings.ToUpper(s.Type))
		}
		return nil
	case *sqlparser.Explain:
		if _, ok := s.Statement.(sqlparser.SelectStatement); ok {
			return nil
		}
	}
	return UnsupportedStatement("this form of " + strings.ToUpper(q.tokens[0].Text))
}

// checkTokens refuses, by name, what the engine's parser would reject or misread.
func (q *Query) checkTokens() error {
	if q.step != nil {
		return nil
	}
	if first := q.tokens[0]; first.is(knownStatements...) || first.is("rename", "replace") && q.Dialect != MySQL {
		return UnsupportedStatement(strings.ToUpper(first.Text))
	}
	if kind := q.objectKind(); kind.Kind == Word && !kind.is("table", "tables") && (!kind.is("view", "index") || !q.tokens[0].is("create", "drop")) {
		return UnsupportedStatement(strings.ToUpper(q.tokens[0].Text + " " + kind.Text))
	}
	for i, t := range q.tokens {
		switch {
		case t.is("lateral"): // the engine loses rows
			return &LineError{t.Line, change.NotSupported.Errorf("LATERAL is not supported").Hintf("Use a subquery or a plain join.")}
		case t.Kind == QuotedName && strings.HasPrefix(t.Value, "@") && (!at(q.tokens, i-1).is("as") || at(q.tokens, i+1).is("(")): // the engine sees a variable
			return &LineError{t.Line, change.NotSupported.Errorf("a name cannot start with @").Hintf("Write a variable without quotes.")}
		}
	}
	return nil
}

// objectKind is the word that says what a CREATE, ALTER, DROP or RENAME acts on.
func (q *Query) objectKind() Token {
	if !q.tokens[0].is("create", "alter", "drop", "rename") {
		return Token{}
	}
	i := 1
	for at(q.tokens, i).is("or", "replace", "alter", "unique", "clustered", "nonclustered", "algorithm", "=", "merge", "undefined", "temptable") {
		i++
	}
	return at(q.tokens, i)
}

// otherGlobals are the @@ variables of T-SQL's that we lack. Any other is left to the engine, since MySQL's clients ask in any dialect.
var otherGlobals = strings.Fields("datefirst dbts error fetch_status identity language nestlevel options procid servername servicename spid")

// foreign names the T-SQL construct at token i, if the engine lacks it or means something else by it.
func foreign(tokens []Token, i int) string {
	before, t, after := at(tokens, i-1), tokens[i], at(tokens, i+1)
	switch {
	case t.is(compoundOperators...) && after.is("="):
		return t.Text + "= outside SET @variable"
	case t.Kind == operator:
		if !t.is("(", ")", ",", ".", "=", "<>", "!=", "<", "<=", ">", ">=", "+", "-", "*", "/", "%", "&") {
			return "the operator " + t.Text
		}
	case t.Kind == systemVariable && slices.Contains(otherGlobals, strings.ToLower(t.Value[2:])):
		return t.Text
	case t.Kind != Word, before.is(".", "as"):
	case t.is("apply", "array", "collate", "describe", "explain", "extract", "for", "full", "into", "over", "pivot",
		"recursive", "rollup", "similar", "symmetric", "tablesample", "values", "window"),
		t.is("any", "some", "filter") && after.is("("),
		t.is("all") && before.Kind == operator && after.is("("),
		t.is("ilike", "option", "try_cast", "try_convert", "datename", "within"):
		return strings.ToUpper(t.Text)
	case t.is("distinct") && after.is("on", "from"), t.is("nulls") && after.is("first", "last"):
		return strings.ToUpper(t.Text + " " + after.Text)
	case t.is("insert", "update", "delete") && before.is(")", "("):
		return strings.ToUpper(t.Text) + " inside or after WITH"
	case t.is("at") && after.is("time"):
		return "AT TIME ZONE"
	case t.is("with") && after.is("("):
		return "a table hint"
	}
	return ""
}

// checkNode refuses, in every dialect, what reaches beyond the session and what the engine gets wrong.
func checkNode(node sqlparser.SQLNode) error {
	switch n := node.(type) {
	case *sqlparser.Into:
		if len(n.Variables) == 0 {
			return noFiles("INTO OUTFILE or DUMPFILE")
		}
	case *sqlparser.SetOp:
		return checkSides(n)
	case *sqlparser.ConvertType:
		if n.Length != nil && strings.EqualFold(n.Type, "binary") { // which is padded to its length
			length, _ := strconv.ParseInt(string(n.Length.Val), 10, 64) // too many digits give the largest
			return pgtypes.CheckBytes(length)
		}
	case *sqlparser.FuncExpr:
		switch n.Name.Lowered() {
		case "load_file":
			return noFiles("LOAD_FILE")
		case "get_lock": // its locks would outlive their connection
			return UnsupportedStatement("GET_LOCK")
		}
	}
	return nil
}

func checkSides(op *sqlparser.SetOp) error {
	if left, ok := unparenthesized(op.Left).(*sqlparser.SetOp); ok && left.Limit != nil { // the engine would limit the whole
		return change.NotSupported.Errorf("a limited UNION inside another is not supported").Hintf("Put the inner one in FROM.")
	}
	if left, right := width(op.Left), width(op.Right); left != right && left > 0 && right > 0 { // the engine would panic
		return change.InvalidArgument.Errorf("one side of %s has %d columns, and the other %d", strings.ToUpper(op.Type), left, right).
			Hintf("Select as many on each side.")
	}
	return nil
}

func unparenthesized(s sqlparser.SelectStatement) sqlparser.SelectStatement {
	if inner, ok := s.(*sqlparser.ParenSelect); ok {
		return unparenthesized(inner.Select)
	}
	return s
}

// width is how many columns s selects, or 0 if a * hides that.
func width(s sqlparser.SelectStatement) int {
	switch s := unparenthesized(s).(type) {
	case *sqlparser.SetOp:
		return width(s.Left)
	case *sqlparser.Select:
		for _, column := range s.SelectExprs {
			if _, star := column.(*sqlparser.StarExpr); star {
				return 0
			}
		}
		return len(s.SelectExprs)
	}
	return 0
}

func noFiles(name string) error {
	return change.NotSupported.Errorf("%s is not supported: statements cannot reach the server's files", name).
		Hintf("Read and write files in the client.")
}
