package dialect

import (
	"slices"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"millrace/engine/change"
)

// joined returns the tables in a FROM, in order, and whether USING or NATURAL merges some of their columns.
func joined(from sqlparser.TableExprs) (tables sqlparser.TableExprs, merges bool) {
	for _, table := range from {
		var inner sqlparser.TableExprs
		switch t := table.(type) {
		case *sqlparser.JoinTableExpr:
			inner = sqlparser.TableExprs{t.LeftExpr, t.RightExpr}
			merges = merges || t.Condition.Using != nil || strings.HasPrefix(t.Join, "natural")
		case *sqlparser.ParenTableExpr:
			inner = t.Exprs
		default:
			tables = append(tables, table)
		}
		more, alsoMerges := joined(inner)
		tables, merges = append(tables, more...), merges || alsoMerges
	}
	return tables, merges
}

// exposedName is what the rest of a query calls a table in its FROM.
func exposedName(table sqlparser.TableExpr) string {
	switch t := table.(type) {
	case *sqlparser.AliasedTableExpr:
		if name, ok := t.Expr.(sqlparser.TableName); ok && t.As.IsEmpty() {
			return name.Name.String()
		}
		return t.As.String()
	case *sqlparser.TableFuncExpr:
		if t.Alias.IsEmpty() {
			return t.Name[strings.LastIndex(t.Name, SchemaSeparator)+1:]
		}
		return t.Alias.String()
	case *sqlparser.JSONTableExpr:
		return t.Alias.String()
	}
	return ""
}

// spreadStars writes SELECT x, * as SELECT x, a.*, b.*, since the engine takes a bare * only in first place.
// It tells tables apart by name alone there, so two with one name are refused, as in T-SQL.
func spreadStars(s *sqlparser.Select) error {
	tables, merges := joined(s.From)
	var stars sqlparser.SelectExprs
	seen := map[string]bool{}
	for _, table := range tables {
		name := exposedName(table)
		if seen[strings.ToLower(name)] {
			return change.Code{Number: 1013, SQLState: "42712"}.Errorf("two tables in FROM have the name %.128s", name).Hintf("Give one an alias.")
		}
		seen[strings.ToLower(name)] = name != ""
		stars = append(stars, &sqlparser.StarExpr{TableName: sqlparser.TableName{Name: sqlparser.NewTableIdent(name)}})
	}
	for i := len(s.SelectExprs) - 1; i > 0 && stars != nil; i-- {
		if star, ok := s.SelectExprs[i].(*sqlparser.StarExpr); ok && star.TableName.IsEmpty() {
			if merges {
				return change.NotSupported.Errorf("* after another column is not supported beside USING or NATURAL").Hintf("Put the * first.")
			}
			s.SelectExprs = slices.Replace(s.SelectExprs, i, i+1, stars...)
		}
	}
	return nil
}
