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

const maxStatement = 8 << 10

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

func (q statement) shown() string {
	return strings.ToValidUTF8(q.text[:min(len(q.text), maxStatement)], "")
}

func (q statement) name(t *ast.TableName) change.TableName {
	return change.TableName{Schema: either(t.Schema.O == "", q.schema, t.Schema.O), Name: t.Name.O}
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

// follow takes the columns through one ALTER TABLE, in which each name is one from before the statement.
func (t *trace) follow(specs []*ast.AlterTableSpec, last *change.ColumnID) {
	before := trace{Columns: slices.Clone(t.Columns)}
	edit := func(was *ast.ColumnName, name string, redefined bool) {
		if at := before.find(was.Name.O); at >= 0 {
			if t.Columns[at].Name = name; redefined {
				t.Columns[at].Fill = nil
				t.Columns[at].Redefined++
			}
		}
	}
	for _, spec := range specs {
		switch spec.Tp {
		case ast.AlterTableDropColumn:
			edit(spec.OldColumnName, "", false)
		case ast.AlterTableRenameColumn:
			edit(spec.OldColumnName, spec.NewColumnName.Name.O, false)
		case ast.AlterTableChangeColumn:
			edit(spec.OldColumnName, spec.NewColumns[0].Name.Name.O, true)
		case ast.AlterTableModifyColumn:
			edit(spec.NewColumns[0].Name, spec.NewColumns[0].Name.Name.O, true)
		case ast.AlterTableOption:
			if slices.ContainsFunc(spec.Options, func(o *ast.TableOption) bool {
				return o.Tp == ast.TableOptionCharset && o.UintValue == ast.TableOptionCharsetWithConvertTo
			}) {
				for i := range t.Columns {
					t.Columns[i].Fill = nil
					t.Columns[i].Redefined++
				}
			}
		}
	}
	t.Columns = slices.DeleteFunc(t.Columns, func(c traced) bool { return c.Name == "" })
	for _, spec := range specs {
		for _, c := range spec.NewColumns {
			if spec.Tp == ast.AlterTableAddColumns && t.find(c.Name.Name.O) < 0 {
				// Another clause may give it another default.
				alone := !slices.ContainsFunc(specs, func(other *ast.AlterTableSpec) bool {
					return other.Tp != ast.AlterTableAddColumns && len(other.NewColumns) > 0 && other.NewColumns[0].Name.Name.L == c.Name.Name.L
				})
				*last++
				t.Columns = append(t.Columns, traced{ID: *last, Name: c.Name.Name.O, Fill: either(alone, fillOf(c), nil)})
			}
		}
	}
}
