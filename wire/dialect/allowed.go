package dialect

import (
	"slices"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"millrace/engine/change"
)

// This file lists what may reach the SQL engine. The engine has no accounts of its own, so
// it would let anyone read and write files; and it speaks MySQL, so for the other dialects
// only what means the same there is let through.

// knownStatements start statements that we do not run. They are refused by name, and not as bad syntax.
var knownStatements = strings.Fields(`alter analyze backup binlog change checkpoint close copy create dbcc deallocate
	delete discard do drop fetch flush grant handler if insert install listen load lock merge notify prepare purge
	raiserror release rename replace restore return revoke save savepoint stop throw truncate unlisten unlock
	update vacuum waitfor while`)

var showKinds = []string{
	"character set", "charset", "collation", "columns", "create table", "databases", "engines", "events", "fields",
	"function status", "index", "plugins", "procedure status", "schemas", "status", "table status", "tables",
	"triggers", "variables", "warnings",
}

// checkStatement admits the kinds of statement that the session is ready for.
func (q *Query) checkStatement(tree sqlparser.Statement) error {
	switch s := tree.(type) {
	case sqlparser.SelectStatement, *sqlparser.Set, *sqlparser.Kill:
		return nil
	case *sqlparser.Show:
		if !slices.Contains(showKinds, strings.ToLower(s.Type)) {
			return unsupportedStatement("SHOW " + strings.ToUpper(s.Type))
		}
		return nil
	case *sqlparser.Explain:
		if _, ok := s.Statement.(sqlparser.SelectStatement); ok {
			return nil
		}
	}
	return unsupportedStatement("this form of " + strings.ToUpper(q.tokens[0].Text))
}

// checkTokens refuses, by name, what the engine's parser would reject or misread.
func (q *Query) checkTokens() error {
	if first := q.tokens[0]; first.is(knownStatements...) {
		return unsupportedStatement(strings.ToUpper(first.Text))
	}
	for i, t := range q.tokens {
		switch {
		case t.is("lateral"): // the engine loses rows
			return &LineError{t.Line, change.NotSupported.Errorf("LATERAL is not supported").Hintf("Use a subquery or a plain join.")}
		case t.Kind == QuotedName && strings.HasPrefix(t.Value, "@") && !at(q.tokens, i-1).is("as"): // the engine sees a variable
			return &LineError{t.Line, change.NotSupported.Errorf("a name cannot start with @").Hintf("Write a variable without quotes.")}
		case q.Dialect != MySQL:
			if construct := q.foreign(i); construct != "" {
				return &LineError{t.Line, q.Dialect.Unsupported(construct)}
			}
		}
	}
	return nil
}

// foreign names the construct at token i, if the engine lacks it or means something else by it.
func (q *Query) foreign(i int) string {
	before, t, after := at(q.tokens, i-1), q.tokens[i], at(q.tokens, i+1)
	word := strings.ToUpper(t.Text)
	switch {
	case t.Kind == operator && !t.is("(", ")", ",", ".", "=", "<>", "!=", "<", "<=", ">", ">=", "+", "-", "*", "%"):
		return "the operator " + t.Text
	case t.Kind == String && after.Kind == String:
		return "a string next to a string"
	case t.Kind != Word, before.is(".", "as"):
		return ""
	case t.is("apply", "array", "cast", "collate", "convert", "describe", "div", "explain", "extract", "fetch", "for", "ilike",
		"interval", "into", "isnull", "notnull", "nulls", "over", "regexp", "rlike", "rollup", "similar", "xor"),
		t.is("any", "some", "filter") && after.is("("),
		t.is("all") && before.Kind == operator && after.is("("),
		t.is("top") && q.Dialect == TSQL:
		return word
	case t.is("date", "time", "timestamp") && after.Kind == String:
		return word + " before a string"
	case t.is("distinct") && after.is("on", "from"):
		return "DISTINCT " + strings.ToUpper(after.Text)
	case t.is("at") && after.is("time"):
		return "AT TIME ZONE"
	case t.is("offset") && (after.Kind == Number || after.Kind == Placeholder) && !at(q.tokens, i-2).is("limit"):
		return "OFFSET without LIMIT before it"
	case t.is("like") && q.Dialect == TSQL && (after.Kind != String || strings.ContainsAny(after.Value, `[\`)):
		return `LIKE with [, \ or a pattern that is not a string`
	}
	return ""
}

// sharedFunctions mean the same in every dialect.
var sharedFunctions = []string{"abs", "coalesce", "count", "database", "lower", "max", "min", "nullif", "sum", "upper"}

// ownFunctions gives the engine's name for a dialect's other functions. The session supplies those that the engine lacks.
var ownFunctions = map[Dialect]map[string]string{
	Postgres: {
		"avg": "avg", "char_length": "char_length", "length": "char_length", "replace": "replace",
		"now": "utc_now", "current_timestamp": "utc_now", "version": "pg_version",
		"current_database": "database", "current_schema": "default_schema", "current_user": "login_name",
	},
	TSQL: {"db_name": "database", "getutcdate": "utc_now", "sysutcdatetime": "utc_now", "suser_name": "login_name"},
}

// adapt checks one node of q's tree, and renames the function if it is a call.
func (q *Query) adapt(node sqlparser.SQLNode) error {
	switch n := node.(type) {
	case *sqlparser.Into:
		if len(n.Variables) == 0 {
			return noFiles("INTO OUTFILE or DUMPFILE")
		}
	case *sqlparser.FuncExpr:
		return q.adaptCall(n)
	}
	if q.Dialect == MySQL {
		return nil
	}
	switch n := node.(type) {
	case sqlparser.TableName:
		if schema := strings.ToLower(n.DbQualifier.String()); schema == "pg_catalog" || schema == "information_schema" {
			return change.NotSupported.Errorf("%s is not supported in the %s dialect", schema, q.Dialect).
				Hintf("EXEC sys.sp_help lists the views.")
		}
	case *sqlparser.AliasedExpr:
		if _, ok := n.Expr.(*sqlparser.ComparisonExpr); ok && q.Dialect == TSQL {
			return q.Dialect.Unsupported("SELECT name = value")
		}
	case *sqlparser.SubstrExpr:
		return q.Dialect.Unsupported("the function substring")
	case *sqlparser.TrimExpr:
		return q.Dialect.Unsupported("the function trim")
	case *sqlparser.AndExpr, *sqlparser.OrExpr, *sqlparser.NotExpr, *sqlparser.ParenExpr, *sqlparser.ComparisonExpr,
		*sqlparser.RangeCond, *sqlparser.IsExpr, *sqlparser.ExistsExpr, *sqlparser.SQLVal, *sqlparser.NullVal,
		sqlparser.BoolVal, *sqlparser.ColName, sqlparser.ValTuple, *sqlparser.Subquery, *sqlparser.BinaryExpr,
		*sqlparser.UnaryExpr, *sqlparser.CaseExpr:
	case sqlparser.Expr:
		name, _, _ := strings.Cut(sqlparser.String(n), "(")
		return q.Dialect.Unsupported(name)
	}
	return nil
}

func (q *Query) adaptCall(call *sqlparser.FuncExpr) error {
	name := call.Name.Lowered()
	switch name {
	case "load_file":
		return noFiles("LOAD_FILE")
	case "get_lock": // its locks would outlive their connection
		return unsupportedStatement("GET_LOCK")
	}
	if q.Dialect == MySQL {
		return nil
	}
	if own, ok := ownFunctions[q.Dialect][name]; ok {
		call.Name = sqlparser.NewColIdent(own)
	} else if !slices.Contains(sharedFunctions, name) {
		return q.Dialect.Unsupported("the function " + name)
	}
	if strings.EqualFold(call.Qualifier.String(), "pg_catalog") {
		call.Qualifier = sqlparser.TableIdent{}
	}
	return nil
}

func noFiles(name string) error {
	return change.NotSupported.Errorf("%s is not supported: statements cannot reach the server's files", name).
		Hintf("Read and write files in the client.")
}
