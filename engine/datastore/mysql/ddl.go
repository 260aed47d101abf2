package mysql

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"millrace/engine/change"
)

// The first words of a statement tell what it can do to a table, whether or not it can be parsed.
var (
	// Whatever begins otherwise is taken for a write. One with no words is a remark of the server's.
	writesNothing = regexp.MustCompile(`^(|CREATE|ALTER|DROP|RENAME|TRUNCATE|GRANT|REVOKE|SET|FLUSH|OPTIMIZE|REPAIR|(UN)?INSTALL|RELEASE|ANALYZE( LOCAL)? TABLES?) `)
	createsTable  = regexp.MustCompile(`^CREATE (OR REPLACE )?(TEMPORARY )?TABLE `)
	definesTable  = regexp.MustCompile(`^(TRUNCATE |(ALTER (ONLINE |IGNORE )*|DROP |RENAME |CREATE OR REPLACE )TABLES? |(CREATE (OR REPLACE )?(UNIQUE )?|DROP )INDEX )`)
	beforeTable   = regexp.MustCompile(`^(?i:TABLES?|TRUNCATE|EXISTS|ON)$`)
	ignores       = regexp.MustCompile(`^ALTER (ONLINE )*IGNORE `)
	replaces      = regexp.MustCompile(`^(DROP|CREATE OR REPLACE) (TABLE|SEQUENCE|DATABASE|SCHEMA) (IF EXISTS )?`)
)

// follow works out what a statement did to the watched tables.
func (w *watch) follow(ctx context.Context, q statement) error {
	if convert, err := w.source.converterFor(ctx, conversion{charset: charsetOf(w.server.collations[q.collation])}); err != nil {
		return err
	} else if convert != nil {
		text, err := convert(ctx, nil, q.text)
		if q.text = string(text); err != nil {
			return err
		}
	}
	words := q.words()
	start := opening(words)
	if !writesNothing.MatchString(start) {
		return w.followWrite(ctx, q, words, false)
	}
	w.reconsider(words)
	if createsTable.MatchString(start) && q.selects() {
		if err := w.followWrite(ctx, q, words, true); err != nil {
			return err
		}
	}
	switch replaced := replaces.FindStringSubmatch(start); {
	case replaced != nil && strings.Count(replaced[0], " ") == len(words): // it names nothing
	case replaced != nil && (replaced[2] == "DATABASE" || replaced[2] == "SCHEMA"):
		schema := words[strings.Count(replaced[0], " ")]
		for _, t := range w.all() {
			if w.named(change.TableName{Schema: schema, Name: t.table.Name.Name}) == t {
				w.drop(w.stated(t, q), "was dropped")
			}
		}
	case replaced != nil:
		names := words[strings.Count(replaced[0], " "):]
		if replaced[1] != "DROP" { // only the first name is replaced
			names = names[:either(len(names) > 2 && names[1] == ".", 3, 1)]
		}
		for _, t := range w.mentioned(q, names) {
			w.drop(w.stated(t, q), "was dropped")
		}
	case definesTable.MatchString(start):
		w.unsettleDependents(words)
		if mentioned := w.mentioned(q, words); len(mentioned) > 0 {
			return w.followDDL(q, ignores.MatchString(start), mentioned)
		}
	}
	return nil
}

// opening joins the first words, with a space after each and none within: a quoted name may be `IF EXISTS`.
func opening(words []string) string {
	first := slices.Clone(words[:min(len(words), 6)])
	for i, word := range first {
		first[i] = strings.ReplaceAll(strings.ToUpper(word), " ", "_")
	}
	return strings.Join(first, " ") + " "
}

// mentioned returns the watched tables that a statement may name.
func (w *watch) mentioned(q statement, words []string) (found []*watched) {
	for i, word := range words {
		name := change.TableName{Schema: q.schema, Name: word}
		if i >= 2 && words[i-1] == "." {
			name.Schema = words[i-2]
		}
		t := w.named(name)
		if t == nil && beforeTable.MatchString(name.Schema) { // MariaDB takes .t for t
			t = w.named(change.TableName{Schema: q.schema, Name: word})
		}
		if t != nil && (i+1 == len(words) || words[i+1] != ".") && !slices.Contains(found, t) {
			found = append(found, t)
		}
	}
	return found
}

// stated notes the statement that leads to a table's next definition.
func (w *watch) stated(t *watched, q statement) *watched {
	t.table = plain(t.table)
	t.table.Statement = q.shown()
	return t
}

// altered unsettles a table, and notes the statement that did it.
func (w *watch) altered(t *watched, q statement) *trace {
	w.unsettle(t)
	next := *t.Trace // the last one may be among the news
	next.Columns, next.Statements, next.Lax = slices.Clone(next.Columns), append(slices.Clip(next.Statements), q.shown()), next.Lax || !q.mode.HasStrictMode()
	t.Trace = &next
	return t.Trace
}

func (w *watch) followDDL(q statement, ignoring bool, mentioned []*watched) error {
	switch tree := either(q.private, nil, q.parse()).(type) {
	case *ast.TruncateTableStmt:
		if t := w.named(q.name(tree.Table)); t != nil {
			return w.send(change.Change{Table: t.table, Op: change.Truncate})
		}
	case *ast.RenameTableStmt:
		for _, pair := range tree.TableToTables {
			w.rename(w.named(q.name(pair.OldTable)), q, q.name(pair.NewTable))
		}
	case *ast.AlterTableStmt:
		w.alter(q, tree, ignoring)
	case *ast.CreateIndexStmt:
		w.alter(q, &ast.AlterTableStmt{Table: tree.Table}, false)
	case *ast.DropIndexStmt:
		w.alter(q, &ast.AlterTableStmt{Table: tree.Table}, false)
	default:
		for _, t := range mentioned {
			w.altered(t, q)
			w.lapse(t, change.Lapse{Cause: "was named in DDL that " + either(q.private, "may have meant a temporary table", "Millrace cannot read"), Routine: true})
		}
	}
	return nil
}

func (w *watch) rename(t *watched, q statement, to change.TableName) {
	if t == nil {
		return
	}
	for _, d := range w.dependentsOf(t.table.Name) {
		w.lapseBelow(d.watched, "had the table renamed that its foreign key "+d.key.Name+" refers to")
	}
	delete(w.tables, w.key(t.table.Name))
	if other := w.named(to); other != nil {
		w.drop(other, "was replaced by another table")
	}
	w.stated(t, q).table.Name, t.probe, w.tables[w.key(to)] = w.key(to), nil, t
	w.define(t, t.table)
}

func (w *watch) alter(q statement, tree *ast.AlterTableStmt, ignoring bool) {
	t := w.named(q.name(tree.Table))
	moved := change.Lapse{Cause: "had rows removed or brought in by ALTER TABLE", Routine: true}
	for _, spec := range tree.Specs {
		if spec.Tp == ast.AlterTableExchangePartition && w.named(q.name(spec.NewTable)) != nil {
			w.lapse(w.stated(w.named(q.name(spec.NewTable)), q), moved)
		}
	}
	if t == nil {
		return
	}
	w.altered(t, q).follow(tree.Specs, &t.LastColumn)
	w.define(t, t.table)
	w.followKeys(t, q)
	for _, spec := range tree.Specs {
		switch spec.Tp {
		case ast.AlterTableRenameTable:
			w.rename(t, q, q.name(spec.NewTable))
		case ast.AlterTableDropPartition, ast.AlterTableTruncatePartition, ast.AlterTableExchangePartition, ast.AlterTableImportTablespace,
			ast.AlterTableDiscardTablespace, ast.AlterTableImportPartitionTablespace, ast.AlterTableDiscardPartitionTablespace:
			ignoring = true
		case ast.AlterTableReorganizePartition: // it drops the rows that a new list leaves out
			ignoring = ignoring || slices.ContainsFunc(spec.PartDefinitions, func(p *ast.PartitionDefinition) bool {
				_, listed := p.Clause.(*ast.PartitionDefinitionClauseIn)
				return listed
			})
		}
		for _, option := range spec.Options { // another engine may not keep the rows, though the table comes back
			ignoring = ignoring || option.Tp == ast.TableOptionEngine && !isTransactional(option.StrValue)
		}
	}
	if ignoring {
		w.lapse(t, moved)
	}
}
