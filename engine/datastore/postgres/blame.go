package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// blame says what is wrong with a change, unless the fault is not the change's.
func (w *writer) blame(ctx context.Context, c change.Change, failed *stepError) error {
	var cause string
	cure := datastore.Mend
	switch e, answered := errors.AsType[*pgconn.PgError](failed.cause); {
	case failed.miscounted:
		cause = datastore.Miscount(failed.affected).Error()
	case !answered || !blamesRow(e):
		return failed.cause
	default:
		if c.Op == change.Update && strings.HasPrefix(e.Code, "23") && e.Code != uniqueViolation {
			e.Detail = "" // it lists the whole row, which may still hold a column that has since been excluded
		}
		cause, cure = serverSays(e), cureFor(e, cure)
	}
	return &datastore.RowError{Index: failed.change, Err: change.RowRejected.
		Errorf("cannot %s a row of %s, with %s: %s", c.Op, c.Table.Name, w.showKey(ctx, c), cause).
		Hintf("%s", cure)}
}

// blamesRow reports whether an error came from a row, or from the target's own code run on it.
func blamesRow(e *pgconn.PgError) bool {
	inFunction := strings.Contains(e.Where, "function")
	return !passing(e) && (inFunction || !strings.HasPrefix(e.Code, "42") && !strings.HasPrefix(e.Code, "25"))
}

// cureFor knows the errors that copying the table again would not cure.
func cureFor(e *pgconn.PgError, usual string) string {
	switch {
	case strings.HasPrefix(e.Routine, "enum_"):
		return "Add the label on the target, with ALTER TYPE … ADD VALUE, or RENAME VALUE if the source did that, and start the subscription again."
	case e.Code == notNullViolation:
		return "On the target, give that column a default or drop its NOT NULL. " + datastore.Reassign
	case e.Code == checkViolation, strings.HasPrefix(e.Code, "22"):
		return datastore.Refit
	case strings.HasPrefix(e.Code, "42"):
		return "Rows are written with an empty search_path. Give the target's function its own, with ALTER FUNCTION … SET search_path, and start the subscription again."
	}
	return usual
}

// showKey has the server print the values that a row is known by.
func (w *writer) showKey(ctx context.Context, c change.Change) string {
	const maxShown = 8
	row, columns := c.Old, c.Table.Identity
	if row == nil {
		row = c.New
	}
	if len(columns) == 0 {
		columns = c.Table.Key
	}
	if len(columns) == 0 {
		for i := range min(len(row), maxShown) {
			columns = append(columns, i)
		}
	}
	fields := w.layouts[c.Table.Name].fields
	_ = w.Rollback(ctx) // on a connection that is lost, the values show as bytes
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	var values []string
	for _, i := range columns {
		shown := fmt.Sprintf(`\x%.30x`, row[i].Data)
		result := w.conn.PgConn().ExecParams(ctx, fmt.Sprintf("select coalesce(left($1::%s::text, 60), 'NULL')", fields[i].carrier),
			[][]byte{parameter(row[i])}, nil, allBinary, nil).Read()
		if result.Err == nil {
			shown = string(result.Rows[0][0])
		}
		values = append(values, shown)
	}
	return fmt.Sprintf("(%s)=(%s)", strings.Join(c.Table.Names(columns), ", "), strings.Join(values, ", "))
}
