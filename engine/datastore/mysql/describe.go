package mysql

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

const userSchemas = "NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys')"

// relation is a table as the server's catalog has it now. Its table and columns have no ids.
type relation struct {
	change.Table
	engine string
	// transactional is set for an engine that has snapshots and rolls back.
	transactional bool
	// periodEnd names the column that tells current rows from past ones, in a system-versioned table.
	periodEnd string
	// unreadable, if set, says why its rows cannot be read from the log, and the cure.
	unreadable, cure string
}

// The period columns of a system-versioned table that does not declare any. Only the log shows them.
const (
	hiddenStart = "row_start"
	hiddenEnd   = "row_end"
)

func where(schemaColumn string, name change.TableName) string {
	return fmt.Sprintf(" WHERE %s = %s AND TABLE_NAME = %s", schemaColumn, literal(name.Schema), literal(name.Name))
}

// listedTables is followed by a condition. Asking for ENGINE has MariaDB open each table's definition.
const listedTables = "SELECT TABLE_SCHEMA, TABLE_NAME, TABLE_TYPE, ENGINE FROM information_schema.TABLES"

func isTable(kind string) bool { return kind == "BASE TABLE" || kind == "SYSTEM VERSIONED" }

func isTransactional(engine string) bool {
	return strings.EqualFold(engine, "InnoDB") || strings.EqualFold(engine, "RocksDB")
}

func (c *conn) list(ctx context.Context) (listing datastore.Listing, _ error) {
	schemas, err := c.ask(ctx, "SELECT SCHEMA_NAME FROM information_schema.SCHEMATA WHERE SCHEMA_NAME "+userSchemas)
	if err != nil {
		return listing, err
	}
	for _, row := range schemas {
		listing.Schemas = append(listing.Schemas, row[0])
	}
	tables, err := c.ask(ctx, "SELECT TABLE_SCHEMA, TABLE_NAME, TABLE_TYPE FROM information_schema.TABLES WHERE TABLE_SCHEMA "+userSchemas+" ORDER BY 1, 2")
	for _, row := range tables {
		t := datastore.Listed{Name: change.TableName{Schema: row[0], Name: row[1]}, View: row[2] == "VIEW"}
		if t.Name.Name == datastore.BookmarkTable {
			t.Unmappable = "holds Millrace's bookmarks"
		} else if !isTable(row[2]) {
			t.Unmappable = "is a " + strings.ToLower(row[2])
		}
		listing.Tables = append(listing.Tables, t)
	}
	return listing, err
}

// describe returns nil if there is no such table.
func (c *conn) describe(ctx context.Context, name change.TableName) (*relation, error) {
	rows, err := c.ask(ctx, listedTables+where("TABLE_SCHEMA", name))
	if err != nil || len(rows) == 0 || !isTable(rows[0][2]) {
		return nil, err
	}
	r := &relation{Table: change.Table{Name: name}, engine: rows[0][3], periodEnd: either(rows[0][2] == "SYSTEM VERSIONED", hiddenEnd, "")}
	if r.transactional = isTransactional(r.engine); !r.transactional {
		r.unreadable, r.cure = "its engine, "+r.engine+", has no snapshots to copy it from", "ALTER TABLE "+quoteTable(name)+" ENGINE = InnoDB"
	}
	for _, part := range []func(context.Context, *relation) error{c.describeColumns, c.describeKeys, c.describeCascades} {
		if err := part(ctx, r); err != nil {
			return nil, err
		}
	}
	// DDL between those queries would leave the keys naming other columns.
	again := &relation{Table: change.Table{Name: name}}
	if err := c.describeColumns(ctx, again); err != nil {
		return nil, err
	} else if !slices.Equal(again.ColumnNames(), r.ColumnNames()) {
		return c.describe(ctx, name)
	}
	return either(len(r.Columns) > 0, r, nil), nil
}

func (c *conn) describeColumns(ctx context.Context, r *relation) error {
	rows, err := c.ask(ctx, `SELECT COLUMN_NAME, COLUMN_TYPE, COLLATION_NAME, IS_NULLABLE, COLUMN_DEFAULT IS NOT NULL, COLUMN_DEFAULT,
		EXTRA, GENERATION_EXPRESSION, COLUMN_COMMENT, `+either(c.maria, "NULL", "SRS_ID")+" FROM information_schema.COLUMNS"+where("TABLE_SCHEMA", r.Name)+" ORDER BY ORDINAL_POSITION")
	if err != nil {
		return err
	}
	for _, row := range rows {
		name, typ, collation, notNull, hasDefault, shownDefault := row[0], row[1], row[2], row[3] == "NO", row[4] == "1", row[5]
		extra, generated, comment, srid := strings.ToUpper(row[6]), row[7], row[8], row[9]
		alter := "ALTER TABLE " + quoteTable(r.Name)
		if plain, remark, odd := strings.Cut(typ, " /*"); odd && !strings.HasSuffix(typ, ")") {
			typ, r.unreadable = plain, "its column "+name+" is stored in a form that Millrace cannot read from the log"
			r.cure = either(strings.Contains(remark, "COMPRESSED"), alter+" MODIFY "+quote(name)+" … -- without COMPRESSED", alter+" FORCE")
		}
		column := change.Column{Name: name, Type: newType(typ, collation), Encoding: change.MySQLText, NotNull: notNull}
		if classOf(column.Type) == unknownClass {
			r.unreadable, r.cure = "its column "+name+" has the type "+typ+", which Millrace does not know", alter+" MODIFY "+quote(name)+" …"
		}
		if typ == "year(2)" {
			r.unreadable, r.cure = "its column "+name+" is a year(2), which the server prints without the century that it logs", alter+" MODIFY "+quote(name)+" year"
		}
		if err := c.mendLabels(ctx, r.Name, &column); err != nil {
			return err
		}
		var attributes []string
		switch {
		case generated == "ROW START" || generated == "ROW END":
			if r.periodEnd = either(generated == "ROW END", name, r.periodEnd); keyword(column.Type) != "timestamp" {
				r.unreadable, r.cure = "it is versioned by transaction id, which the server logs only as statements", "-- version it by TIMESTAMP(6) columns"
			}
			column.HasDefault = true
		case c.maria && strings.Contains(generated, "????"): // the catalog has lost a character of the expression, so the values are carried
		case generated != "":
			column.Generated = either(c.maria, generated, mendExpression(generated))
			attributes = append(attributes, either(strings.Contains(extra, "VIRTUAL"), virtual, "STORED"))
		case hasDefault && (!c.maria || shownDefault != "NULL"):
			given, err := c.mendDefault(ctx, r.Name, column, c.defaultOf(column.Type, shownDefault, extra))
			if err != nil {
				return err
			}
			column.HasDefault, attributes = true, append(attributes, given)
		case strings.Contains(extra, autoIncrement):
			column.HasDefault, attributes = true, append(attributes, autoIncrement)
		}
		attributes = append(attributes, otherAttributes.FindAllString(extra, -1)...)
		if srid != "" {
			attributes = append(attributes, "/*!80003 SRID "+srid+" */") // which MariaDB passes over
		}
		if comment != "" {
			attributes = append(attributes, "COMMENT "+literal(comment))
		}
		column.Attributes = strings.TrimSpace(strings.Join(attributes, " "))
		r.Columns = append(r.Columns, column)
	}
	return nil
}

// These come first among a column's attributes, if at all.
const (
	virtual       = "VIRTUAL"
	autoIncrement = "AUTO_INCREMENT"
)

var (
	otherAttributes = regexp.MustCompile(`ON UPDATE CURRENT_TIMESTAMP(\(\d?\))?|INVISIBLE`)
	plainDefault    = regexp.MustCompile(`(?i)^(-?[\d.]+(e-?\d+)?|[bx]?'([^'\\]|''|\\.)*'|0x[\da-f]*|current_timestamp(\(\d?\))?)$`)
)

// defaultOf returns a default as SQL. MariaDB shows it so; MySQL shows a string bare, and an expression escaped.
func (c *conn) defaultOf(t change.Type, shown, extra string) string {
	switch class := classOf(t); {
	case !c.maria && strings.Contains(extra, "DEFAULT_GENERATED"):
		shown = mendExpression(shown)
	case !c.maria && class != bitClass && (class != bytesClass || !strings.HasPrefix(shown, "0x")):
		return literal(shown)
	}
	return either(plainDefault.MatchString(shown) && !unbounded(t), shown, "("+shown+")")
}

func (c *conn) describeKeys(ctx context.Context, r *relation) error {
	rows, err := c.ask(ctx, "SELECT INDEX_NAME, COLUMN_NAME FROM information_schema.STATISTICS"+where("TABLE_SCHEMA", r.Name)+
		" AND NON_UNIQUE = 0 ORDER BY INDEX_NAME <> 'PRIMARY', INDEX_NAME, SEQ_IN_INDEX")
	for _, row := range rows {
		if n := len(r.Unique); n == 0 || r.Unique[n-1].Name != row[0] {
			r.Unique = append(r.Unique, change.Index{Name: row[0], Primary: row[0] == "PRIMARY"})
		}
		if index := &r.Unique[len(r.Unique)-1]; row[1] != r.periodEnd || row[1] == "" { // current rows are unique without it
			index.Columns = append(index.Columns, r.ColumnNamed(row[1]))
		}
	}
	r.Unique = slices.DeleteFunc(r.Unique, func(index change.Index) bool { return slices.Contains(index.Columns, -1) }) // on an expression
	chooseIdentity(&r.Table)
	return err
}

// chooseIdentity fills in a table's key and identity from its unique indexes.
func chooseIdentity(t *change.Table) {
	for _, index := range t.Unique {
		if index.Primary {
			t.Key, t.Identity = index.Columns, index.Columns
			for _, at := range t.Key { // rows are found by it, so its values have to be carried
				if c := &t.Columns[at]; c.Generated != "" {
					c.Generated, c.Attributes = "", ""
				}
			}
		} else if t.Identity == nil && !slices.ContainsFunc(index.Columns, func(at int) bool { return !t.Columns[at].NotNull || t.Columns[at].Generated != "" }) {
			t.Identity = index.Columns
		}
	}
}

func (d *Datastore) describe(ctx context.Context, name change.TableName) (*relation, error) {
	return read(ctx, d, func(ctx context.Context, c *conn) (*relation, error) { return c.describe(ctx, name) })
}
