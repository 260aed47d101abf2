package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// maxNameBytes is where PostgreSQL would cut a name short without asking.
const maxNameBytes = 63

// Create implements datastore.Target.
func (d *Datastore) Create(ctx context.Context, tables []*change.Table, types []datastore.UserType) (err error) {
	defer d.explain(&err, change.TargetNotReady)
	for _, t := range tables {
		if max(len(t.Name.Schema), len(t.Name.Name)) > maxNameBytes {
			return change.LimitExceeded.Errorf("the name %s is longer than the %d bytes that PostgreSQL allows", t.Name, maxNameBytes).
				Hintf("Give a shorter @target_table.")
		}
	}
	return d.inTransaction(ctx, func(tx querier) error {
		if err := tell(ctx, tx, lockDefinitions); err != nil {
			return err
		}
		if err := createTypes(ctx, tx, types); err != nil {
			return err
		}
		for _, t := range tables {
			if err := createMissing(ctx, tx, "to_regclass", t.Name.Schema, quoteTable(t.Name), createTable(t)); err != nil {
				return err
			}
		}
		return nil
	})
}

func createTypes(ctx context.Context, tx querier, types []datastore.UserType) error {
	for _, t := range types {
		if err := createMissing(ctx, tx, "to_regtype", t.Schema, t.Name, t.Create); err != nil {
			return err
		}
	}
	return nil
}

// lockDefinitions makes our DDL on a target take turns: two IF NOT EXISTS at once would collide.
const lockDefinitions = `select pg_advisory_xact_lock(x'6d696c6c72616365'::int8)`

func createMissing(ctx context.Context, tx querier, lookup, schema, name, statement string) error {
	type found struct {
		Schema         bool
		User, Database string
	}
	f, err := ask[found](ctx, tx, `select json_build_object('schema', exists (select from pg_namespace where nspname = $1),
		'user', quote_ident(current_user), 'database', quote_ident(current_database()))`, schema)
	if err != nil {
		return err
	}
	refuse := func(err error, grant string) error {
		e, answered := errors.AsType[*pgconn.PgError](err)
		if !answered || passing(e) {
			return err
		}
		refusal := change.TargetNotReady.Errorf("cannot create %s on the target: %s", name, serverSays(e))
		if strings.HasPrefix(statement, "CREATE EXTENSION") {
			return refusal.Hintf("Run on the target, as a superuser: %s CASCADE", statement)
		}
		if e.Code == insufficientPrivilege {
			return refusal.Hintf("Run on the target: GRANT %s TO %s", grant, f.User)
		}
		return refusal.Hintf("Create it there yourself, or what it depends on, and try again. The statement was: %s", statement)
	}
	onDatabase, onSchema := "CREATE ON DATABASE "+f.Database, "USAGE, CREATE ON SCHEMA "+quote(schema)
	if !f.Schema {
		if err := tell(ctx, tx, "CREATE SCHEMA "+quote(schema)); err != nil {
			return refuse(err, onDatabase)
		}
	}
	exists, err := ask[bool](ctx, tx, fmt.Sprintf("select %s($1) is not null", lookup), name)
	if err == nil && !exists {
		err = tell(ctx, tx, statement)
	}
	return refuse(err, onSchema)
}

func typeClause(c change.Column) string {
	if c.Type.Collation == "" {
		return c.Type.Name
	}
	return c.Type.Name + " COLLATE " + c.Type.Collation
}

func columnClause(c change.Column) string {
	clause := quote(c.Name) + " " + typeClause(c)
	if c.Generated != "" {
		clause += " GENERATED ALWAYS AS (" + c.Generated + ") STORED"
	}
	if c.NotNull {
		clause += " NOT NULL"
	}
	return clause
}

func createTable(t *change.Table) string {
	var lines []string
	for _, c := range t.Columns {
		lines = append(lines, columnClause(c))
	}
	if len(t.Key) > 0 {
		key := "PRIMARY KEY (" + quoteList(t.Names(t.Key)) + ")"
		if t.KeyDeferrable {
			key += " DEFERRABLE"
		}
		lines = append(lines, key)
	}
	if len(t.Identity) > 0 && (t.KeyDeferrable || !slices.Equal(t.Identity, t.Key)) {
		lines = append(lines, "UNIQUE ("+quoteList(t.Names(t.Identity))+")") // rows are looked up by it
	}
	create := fmt.Sprintf("CREATE TABLE %s (%s)", quoteTable(t.Name), strings.Join(lines, ", "))
	return strings.Join(append([]string{create}, searchIndexes(t)...), "; ")
}

func quoteList(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = quote(name)
	}
	return strings.Join(quoted, ", ")
}

// HasRows implements datastore.Database.
func (d *Datastore) HasRows(ctx context.Context, table change.TableName) (_ bool, err error) {
	defer d.explain(&err, change.TargetNotReady)
	return ask[bool](ctx, d.pool, fmt.Sprintf("select exists (select from %s)", quoteTable(table)))
}
