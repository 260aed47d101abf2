package mysql

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	protocol "github.com/go-mysql-org/go-mysql/mysql"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// definer writes definitions for one server, from those of any server or of an embedded database.
type definer struct {
	*conn
	collations []string
}

func (d *Datastore) define(ctx context.Context, work func(definer) error) error {
	return d.alone(ctx, func(c *conn) error {
		collations, err := c.collations(ctx)
		if err != nil {
			return err
		}
		// In strict mode DDL fails where it would change a value or a type.
		if err := c.tell(ctx, "SET foreign_key_checks = 0, lock_wait_timeout = 1, sql_mode = CONCAT(@@sql_mode, ',STRICT_ALL_TABLES')"); err != nil {
			return err
		}
		return work(definer{c, slices.Collect(maps.Values(collations))})
	})
}

// typeClause stands in for what the server lacks. A collation's stand-in tells all strings apart, so that no two keys become one.
func (d definer) typeClause(t change.Type) string {
	const finestDecimal, floatSize = 30, 4
	switch length, scale := sizes(t); {
	case classOf(t) == addressClass && !d.maria:
		return "varchar(45) COLLATE ascii_bin"
	case keyword(t) == "decimal" && scale > finestDecimal && !d.maria:
		return fmt.Sprintf("varchar(%d) COLLATE ascii_bin", length+len("-0."))
	case keyword(t) == "vector" && d.maria:
		return fmt.Sprintf("varbinary(%d)", length*floatSize)
	case t.Collation == "":
		return t.Name
	}
	for _, collation := range []string{t.Collation, "utf8mb4_0900_bin", "utf8mb4_nopad_bin"} {
		// MariaDB has MySQL's newer collations only as other names for its own, and only in its later releases.
		if slices.Contains(d.collations, collation) && (!d.maria || !strings.Contains(collation, "_0900_")) {
			return t.Name + " COLLATE " + quote(collation)
		}
	}
	return t.Name
}

func (d definer) columnClause(c change.Column) string {
	clause := quote(c.Name) + " " + d.typeClause(c.Type)
	if c.Generated != "" {
		return clause + " AS (" + c.Generated + ") " + either(c.Attributes == "", "STORED", c.Attributes)
	}
	return strings.TrimSpace(clause + either(c.NotNull, " NOT NULL ", " NULL ") + c.Attributes)
}

// Create implements datastore.Target. DDL cannot be rolled back, so on failure it drops what it has made.
func (d *Datastore) Create(ctx context.Context, tables []*change.Table, _ []datastore.UserType) (err error) {
	defer d.explain(&err, change.TargetNotReady)
	return d.define(ctx, func(c definer) error {
		var undo []string
		for _, t := range tables {
			switch err := c.create(ctx, t); {
			case err == nil:
				undo = append(undo, "DROP TABLE "+quoteTable(t.Name))
			case !is(err, protocol.ER_TABLE_EXISTS_ERROR):
				_ = c.tell(ctx, undo...) // an empty table that stays is used by the next attempt
				return err
			}
		}
		return nil
	})
}

func (d definer) create(ctx context.Context, t *change.Table) error {
	columns := boundKeys(t)
	for i, c := range columns {
		if rest, numbered := strings.CutPrefix(c.Attributes, autoIncrement); numbered && slices.Index(t.Key, i) != 0 && slices.Index(t.Identity, i) != 0 {
			columns[i].Attributes = rest // it would need an index of its own
		}
	}
	first := d.createTable(t, columns)
	err := d.tell(ctx, first)
	if is(err, protocol.ER_BAD_DB_ERROR) {
		err = d.tell(ctx, "CREATE DATABASE IF NOT EXISTS "+quote(t.Name.Schema), first)
	}
	if is(err, protocol.ER_TOO_BIG_ROWSIZE, protocol.ER_TOO_BIG_FIELDLENGTH) { // only a text is kept outside the row's 64 KiB
		const short = 60
		for i, c := range columns {
			if length, _ := sizes(c.Type); keyword(c.Type) == "varchar" && length > short && !slices.Contains(slices.Concat(append(datastore.Searched(t), t.Key, t.Identity)...), i) {
				columns[i].Type.Name, columns[i].Attributes = "mediumtext", ""
			}
		}
		err = d.tell(ctx, d.createTable(t, columns))
	}
	switch {
	case err == nil || passing(err) || is(err, protocol.ER_TABLE_EXISTS_ERROR):
		return err
	case is(err, protocol.ER_TABLEACCESS_DENIED_ERROR, protocol.ER_DBACCESS_DENIED_ERROR):
		account, _ := d.account(ctx)
		return change.TargetNotReady.Errorf("cannot create %s on the target: %s", t.Name, causeOf(err)).
			Hintf("Give a @target_table in another database, or run on the target: GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, DROP, TRIGGER ON %s.* TO %s", quote(t.Name.Schema), account)
	}
	return change.TargetNotReady.Errorf("cannot create %s on the target: %s", t.Name, causeOf(err)).
		Hintf("Create it there yourself, and try again. The statement was: %s", first)
}

// boundKeys returns a table's columns, with the strings in its keys cut to what an index holds. A longer value stops the subscription.
func boundKeys(t *change.Table) []change.Column {
	const maxKeyBytes, maxOtherBytes = 3072, 32
	columns := slices.Clone(t.Columns)
	for _, key := range append(datastore.Searched(t), t.Key, t.Identity) {
		room, wide := maxKeyBytes, slices.Clone(key)
		size := func(at int) int {
			typ := columns[at].Type
			length, _ := sizes(typ)
			return either(unbounded(typ), maxKeyBytes+1, either(classOf(typ) == textClass || classOf(typ) == bytesClass, length*widthOf(typ.Collation), maxOtherBytes))
		}
		slices.SortFunc(wide, func(a, b int) int { return size(a) - size(b) })
		for i, at := range wide {
			if typ, share := &columns[at].Type, room/(len(wide)-i); size(at) > share && (unbounded(*typ) || strings.HasPrefix(typ.Name, "var")) {
				typ.Name = fmt.Sprintf("%s(%d)", either(typ.Collation == "", "varbinary", "varchar"), share/widthOf(typ.Collation))
			}
			room -= size(at)
		}
	}
	return columns
}

func (d definer) createTable(t *change.Table, columns []change.Column) string {
	var lines []string
	for _, c := range columns {
		lines = append(lines, d.columnClause(c))
	}
	if len(t.Key) > 0 {
		lines = append(lines, "PRIMARY KEY ("+quoteList(t.Names(t.Key))+")")
	}
	if len(t.Identity) > 0 && !slices.Equal(t.Identity, t.Key) {
		lines = append(lines, "UNIQUE ("+quoteList(t.Names(t.Identity))+")") // rows are looked up by it
	}
	for _, index := range datastore.Searched(t) {
		if !slices.ContainsFunc(index, func(at int) bool { return unbounded(columns[at].Type) }) {
			lines = append(lines, "INDEX ("+quoteList(t.Names(index))+")")
		}
	}
	return fmt.Sprintf("CREATE TABLE %s (%s) ENGINE = InnoDB ROW_FORMAT = DYNAMIC", quoteTable(t.Name), strings.Join(lines, ", "))
}

// HasRows implements datastore.Database.
func (d *Datastore) HasRows(ctx context.Context, table change.TableName) (_ bool, err error) {
	defer d.explain(&err, change.TargetNotReady)
	rows, err := d.ask(ctx, "SELECT 1 FROM "+quoteTable(table)+" LIMIT 1")
	return len(rows) > 0, err
}
