package rig

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgconn"
)

type postgresDriver struct {
	conn    *pgconn.PgConn
	notices []string
}

func dialPostgres(ctx context.Context, addr string) (driver, error) {
	config, err := pgconn.ParseConfig(fmt.Sprintf("postgres://admin:%s@%s/master?sslmode=prefer", Password, addr))
	if err != nil {
		return nil, err
	}
	d := &postgresDriver{}
	config.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) { d.notices = append(d.notices, withHint(n.Message, n.Hint)) }
	d.conn, err = pgconn.ConnectConfig(ctx, config)
	return d, err
}

func (d *postgresDriver) run(ctx context.Context, batch string) (Result, error) {
	d.notices = nil
	result, err := textRows(d.conn.Exec(ctx, batch))
	if raised, ok := errors.AsType[*pgconn.PgError](err); ok {
		var number int
		if _, scanErr := fmt.Sscanf(raised.Message, "Msg %d:", &number); scanErr == nil {
			_, message, _ := strings.Cut(raised.Message, ": ")
			err = &Error{Number: number, Text: withHint(message, raised.Hint)}
		}
	}
	result.Notices = d.notices
	return result, err
}

// withHint joins a cause and its cure as Millrace does on the MySQL protocol, which has no field for a hint.
func withHint(message, hint string) string {
	if hint == "" {
		return message
	}
	return message + ". " + hint
}

func (d *postgresDriver) close() { _ = d.conn.Close(context.Background()) }

type mysqlDriver struct {
	pool *sql.DB
	conn *sql.Conn
}

func dialMySQL(ctx context.Context, addr string) (driver, error) {
	config := mysql.NewConfig()
	config.User, config.Passwd, config.Addr, config.DBName = "admin", Password, addr, "master"
	return openMySQL(ctx, config)
}

func openMySQL(ctx context.Context, config *mysql.Config) (*mysqlDriver, error) {
	config.MultiStatements = true
	config.Logger = &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	pool := sql.OpenDB(connector)
	conn, err := pool.Conn(ctx)
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	return &mysqlDriver{pool, conn}, nil
}

func (d *mysqlDriver) run(ctx context.Context, batch string) (Result, error) {
	result, err := d.query(ctx, batch)
	if raised, ok := errors.AsType[*mysql.MySQLError](err); ok {
		err = &Error{Number: int(raised.Number), Text: raised.Message}
	} else if err != nil {
		return result, err
	}
	warnings, warningsErr := d.query(ctx, "SHOW WARNINGS")
	if warningsErr != nil {
		return result, warningsErr
	}
	for _, row := range warnings.Rows {
		if cells := strings.SplitN(row, "|", 3); cells[0] != "Error" { // level, code, message
			result.Notices = append(result.Notices, cells[2])
		}
	}
	return result, err
}

// query returns the rows of every result set.
func (d *mysqlDriver) query(ctx context.Context, batch string) (result Result, _ error) {
	rows, err := d.conn.QueryContext(ctx, batch)
	if err != nil {
		return result, err
	}
	defer rows.Close()
	for more := true; more; more = rows.NextResultSet() {
		columns, err := rows.Columns()
		if err != nil {
			return result, err
		}
		result.Columns = cmp.Or(strings.Join(columns, "|"), result.Columns)
		cells, into := make([][]byte, len(columns)), make([]any, len(columns))
		for i := range cells {
			into[i] = &cells[i]
		}
		for rows.Next() {
			if err := rows.Scan(into...); err != nil {
				return result, err
			}
			result.Rows = append(result.Rows, joinCells(cells))
		}
	}
	return result, rows.Err()
}

func (d *mysqlDriver) close() {
	_ = d.conn.Close()
	_ = d.pool.Close()
}
