package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// view is a transaction that sees the target as it was at its start.
type view struct {
	target  *Datastore
	conn    *pgx.Conn
	unguard func()
}

// View implements datastore.Database. The tables are locked first, since one that is truncated later looks empty to every snapshot.
func (d *Datastore) View(ctx context.Context, tables []change.TableName) (_ datastore.View, err error) {
	defer d.explain(&err, change.TargetNotReady)
	v := &view{target: d, unguard: func() {}}
	if v.conn, err = d.connect(ctx, func(*pgx.ConnConfig) {}); err != nil {
		return nil, err
	}
	script := "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;"
	for _, name := range tables {
		script += "LOCK TABLE " + quoteTable(name) + " IN ACCESS SHARE MODE;"
	}
	if err := tell(ctx, v.conn, script+"SELECT"); err != nil {
		v.Close()
		return nil, err
	}
	return v, nil
}

func (v *view) Close() {
	v.unguard()
	hangUp(v.conn.PgConn())
}

func (v *view) Read(ctx context.Context, table *change.Table) (_ *change.Table, _ datastore.Rows, err error) {
	d := v.target
	defer d.explain(&err, change.TargetNotReady)
	l, err := d.layOut(ctx, v.conn, table)
	if err != nil {
		return nil, nil, err
	}
	described, stored := *table, l.target.table()
	described.Columns = slices.Clone(table.Columns)
	var formats []int16
	for i, c := range table.Columns {
		if to := stored.Columns[stored.ColumnNamed(c.Name)].Type; to.Base != c.Type.Base || to.Modifier != c.Type.Modifier {
			if described.Columns[i].Type = to; to.Base != c.Type.Base {
				described.Columns[i].Encoding = change.PostgresText
			}
		}
		formats = append(formats, formatOf(described.Columns[i].Encoding))
	}
	v.unguard = d.guard(v.conn.PgConn(), always)
	result := v.conn.PgConn().ExecParams(ctx, fmt.Sprintf("SELECT %s FROM %s", strings.Join(l.names(), ", "), l.target.only()), nil, nil, nil, formats)
	row := make(change.Row, len(table.Columns))
	return &described, func() (_ change.Row, err error) {
		if result.NextRow() {
			for i, data := range result.Values() {
				row[i] = change.ValueOf(data)
			}
			return row, nil
		}
		defer d.explain(&err, change.TargetNotReady)
		defer v.unguard()
		_, err = result.Close()
		return nil, err
	}, nil
}
