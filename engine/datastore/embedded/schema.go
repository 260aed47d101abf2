package embedded

import (
	"context"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/engine/change"
)

// schema is one schema, as one statement's SQL engine sees it.
type schema struct {
	statement *Statement
	db        *Database
	// database is the database's present name.
	database, name string
	// spelled is the name as the statement has it. The engine compares the two exactly for a foreign key.
	spelled string
}

var _ interface {
	sql.TableCreator
	sql.IndexedTableCreator
	sql.TableDropper
	sql.TableRenamer
	sql.ViewDatabase
} = schema{}

// Schema returns a schema to the statement in ctx. database is the database's present name.
func (d *Database) Schema(ctx context.Context, database, name string) (sql.Database, bool) {
	for _, found := range d.Schemas(ctx, database) {
		if s := found.(schema); strings.EqualFold(s.name, name) {
			s.spelled = name
			return s, true
		}
	}
	return nil, false
}

// Schemas returns every schema to the statement in ctx.
func (d *Database) Schemas(ctx context.Context, database string) (all []sql.Database) {
	statement, err := statementOf(ctx)
	if err != nil {
		return nil
	}
	r, _ := statement.reading(d) // whatever failed does so again at the first table
	if r == nil {
		return nil
	}
	for _, name := range r.defs.Schemas {
		all = append(all, schema{statement, d, database, name, name})
	}
	return all
}

// CreateSchema adds a schema, as part of the statement in ctx.
func (d *Database) CreateSchema(ctx context.Context, name string) error {
	statement, err := statementOf(ctx)
	if err != nil {
		return err
	}
	return statement.define(ctx, d, func(tx *txn) error { return tx.createSchema(name) })
}

// DropSchema removes an empty schema, as part of the statement in ctx.
func (d *Database) DropSchema(ctx context.Context, name string) error {
	statement, err := statementOf(ctx)
	if err != nil {
		return err
	}
	return statement.define(ctx, d, func(tx *txn) error { return tx.dropSchema(name) })
}

func (s schema) Name() string { return s.engineName(s.spelled) }

// engineName returns what the engine calls a schema of this database.
func (s schema) engineName(name string) string {
	if strings.EqualFold(name, DefaultSchema) {
		return s.database
	}
	return s.database + schemaSeparator + name
}

// sibling reverses engineName. It fails for a schema of another database.
func (s schema) sibling(engineName string) (string, bool) {
	database, name, qualified := strings.Cut(engineName, schemaSeparator)
	if !qualified {
		name = DefaultSchema
	}
	return name, strings.EqualFold(database, s.database)
}

func (s schema) qualify(name string) change.TableName {
	return change.TableName{Schema: s.name, Name: name}
}

// definitions returns those that the statement binds to.
func (s schema) definitions(ctx context.Context) (*definitions, error) {
	statement := s.statement
	if statement.eager && statement.session.tx == nil {
		if _, err := statement.writer(ctx, s.db); err != nil {
			return nil, err
		}
	}
	statement.eager = false
	r, err := statement.reading(s.db)
	if err != nil {
		return nil, err
	}
	r.bound = true
	return r.defs, nil
}

func (s schema) define(ctx context.Context, step func(*txn) error) error {
	return s.statement.define(ctx, s.db, step)
}

func (s schema) GetTableInsensitive(ctx *sql.Context, name string) (sql.Table, bool, error) {
	defs, err := s.definitions(ctx)
	if err != nil {
		return nil, false, err
	}
	def := defs.table(s.qualify(name))
	if def == nil {
		return nil, false, nil
	}
	t := &table{schema: s, known: def}
	if s.statement.intent.Truncates {
		return truncatable{t}, true, nil
	}
	return t, true, nil
}

func (s schema) GetTableNames(ctx *sql.Context) (names []string, err error) {
	defs, err := s.definitions(ctx)
	if err != nil {
		return nil, err
	}
	for _, t := range defs.tables {
		if t.Name.Schema == s.name {
			names = append(names, t.Name.Name)
		}
	}
	slices.Sort(names)
	return names, nil
}

func (s schema) CreateTable(ctx *sql.Context, name string, columns sql.PrimaryKeySchema, collation sql.CollationID, comment string) error {
	t := newTableDef(s.qualify(name), collation)
	t.Comment = comment
	if err := t.setColumns(columns, func(string) change.ColumnID { return 0 }); err != nil {
		return err
	}
	return s.define(ctx, func(tx *txn) error { return tx.createTable(t) })
}

func (s schema) CreateIndexedTable(ctx *sql.Context, name string, columns sql.PrimaryKeySchema, key sql.IndexDef, collation sql.CollationID, comment string) error {
	if err := checkWholeKey(key.Columns); err != nil {
		return err
	}
	return s.CreateTable(ctx, name, columns, collation, comment)
}

// checkWholeKey refuses a primary key on the beginning of a column.
func checkWholeKey(key []sql.IndexColumn) error {
	for _, c := range key {
		if c.Length > 0 {
			return sql.ErrUnsupportedIndexPrefix.New(c.Name)
		}
	}
	return nil
}

func (s schema) DropTable(ctx *sql.Context, name string) error {
	return s.define(ctx, func(tx *txn) error {
		t := tx.defs.table(s.qualify(name))
		if t == nil {
			return sql.ErrTableNotFound.New(name)
		}
		if child, key := tx.defs.referrerElsewhere(ctx, t); child != nil {
			return sql.ErrForeignKeyDropTable.New(t.Name, key)
		}
		return tx.redefine(s.statement.ddl, t, nil, effects{Lapse: &change.Lapse{Cause: "was dropped", Dropped: true}})
	})
}

func (s schema) RenameTable(ctx *sql.Context, oldName, newName string) error {
	return s.define(ctx, func(tx *txn) error {
		t := tx.defs.table(s.qualify(oldName))
		if t == nil {
			return sql.ErrTableNotFound.New(oldName)
		}
		next := t.draft()
		if next.Name.Name = newName; oldName == newName || folded(next.Name) != folded(t.Name) {
			if err := tx.checkNameFree(next.Name); err != nil {
				return err
			}
		}
		return tx.redefine(s.statement.ddl, t, next, effects{})
	})
}
