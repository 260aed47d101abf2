package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"millrace/engine/change"
)

// Complete implements datastore.Completer. A column that has since been dropped reads as NULL.
func (d *Datastore) Complete(ctx context.Context, table *change.Table, row change.Row) (whole change.Row, err error) {
	defer d.explain(&err, change.SourceNotReady)
	relations, err := d.describe(ctx, d.pool, table.ID)
	r := relations[table.ID]
	if r == nil {
		return nil, err
	}
	now := r.table()
	var wanted []int
	var selected, terms []string
	var params [][]byte
	var sent, received []int16
	for i, c := range table.Columns {
		column, equals := "NULL", "="
		if at := now.ColumnWithID(c.ID); at >= 0 {
			base, _ := r.types.resolve(r.Columns[at].TypeOID, -1)
			column, equals = quote(now.Columns[at].Name), base.Equals
		}
		if slices.Contains(table.Identity, i) {
			params, sent = append(params, parameter(row[i])), append(sent, formatOf(c.Encoding))
			terms = append(terms, fmt.Sprintf("%s::%s %s $%d::%[2]s", column, c.Type.Base, equals, len(params)))
		} else if row[i].State == change.Absent && c.Generated == "" {
			wanted, selected, received = append(wanted, i), append(selected, column+"::"+c.Type.Base), append(received, formatOf(c.Encoding))
		}
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	err = d.pool.AcquireFunc(ctx, func(conn *pgxpool.Conn) error {
		query := fmt.Sprintf("SELECT %s FROM %s WHERE %s", strings.Join(selected, ", "), r.only(), strings.Join(terms, " AND "))
		result := conn.Conn().PgConn().ExecParams(ctx, query, params, nil, sent, received).Read()
		if len(result.Rows) > 0 {
			whole = slices.Clone(row)
			for i, data := range result.Rows[0] {
				whole[wanted[i]] = change.ValueOf(data)
			}
		}
		return result.Err
	})
	return whole, err
}
