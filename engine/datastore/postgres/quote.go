package postgres

import (
	"strings"

	"github.com/jackc/pgx/v5"

	"millrace/engine/change"
)

func quote(name string) string { return pgx.Identifier{name}.Sanitize() }

func quoteTable(name change.TableName) string {
	return pgx.Identifier{name.Schema, name.Name}.Sanitize()
}

func quoteList(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = quote(name)
	}
	return strings.Join(quoted, ", ")
}

// columnList returns quoted names in parentheses, or nothing for a table without columns.
func columnList(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "(" + strings.Join(names, ", ") + ")"
}

// literal relies on standard_conforming_strings, which pinSettings sets.
func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
