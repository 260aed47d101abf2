package main

import (
	"database/sql"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	_ "github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"millrace/tests/rig"
)

// drivers connects to a database on each protocol. Both send a query that has arguments as prepared, and read binary rows.
func drivers(t *testing.T, m *rig.Millrace, database, mysqlOptions string) (*pgx.Conn, *sql.DB) {
	config := must(pgx.ParseConfig(adminURL(m.Addr(rig.PostgresProtocol), rig.Password)))
	config.Database = database
	pg := must(pgx.ConnectConfig(t.Context(), config))
	t.Cleanup(func() { pg.Close(t.Context()) })
	my := must(sql.Open("mysql", fmt.Sprintf("admin:%s@tcp(%s)/%s?%s", rig.Password, m.Addr(rig.MySQLProtocol), database, mysqlOptions)))
	t.Cleanup(func() { my.Close() })
	return pg, my
}

// firstRow returns the cells as the MySQL driver writes them.
func firstRow(db *sql.DB, query string, args ...any) (string, error) {
	rows, err := db.Query(query, args...)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	if !rows.Next() {
		return "", rows.Err()
	}
	cells := make([]string, len(must(rows.Columns())))
	places := make([]any, len(cells))
	for i := range cells {
		places[i] = &cells[i]
	}
	err = rows.Scan(places...)
	return strings.Join(cells, "|"), err
}

func TestDriversCountRowsAndKeepTransactions(t *testing.T) {
	m := rig.StartMillrace(t)
	m.Exec("CREATE DATABASE shop; USE shop; CREATE TABLE t (id serial PRIMARY KEY, n int, ok boolean, data bytea, at timestamp, price numeric(5, 2))")
	pg, my := drivers(t, m, "shop", "")
	_, matching := drivers(t, m, "shop", "clientFoundRows=true")
	ctx, at := t.Context(), time.Date(2025, 1, 31, 23, 59, 0, 5000, time.UTC)

	tx := must(pg.Begin(ctx))
	var id int32
	equal(t, tx.QueryRow(ctx, "INSERT INTO t (n, ok, data, at, price) VALUES ($1, $2, $3, $4, $5) RETURNING id", 5, true, []byte{0, 255}, at, 1.25).Scan(&id), nil)
	equal(t, must(firstRow(my, "SELECT count(*) FROM t")), "0")
	equal(t, tx.Commit(ctx), nil)
	equal(t, must(firstRow(my, "SELECT n, ok, hex(data), at, price FROM t WHERE id = ?", id)), "5|1|00FF|2025-01-31 23:59:00.000005|1.25")

	inserted := must(my.Exec("INSERT INTO t (n, data) VALUES (?, ?), (?, NULL)", 6, []byte{255}, 7))
	equal(t, fmt.Sprint(must(inserted.RowsAffected()), must(inserted.LastInsertId())), "2 2")
	equal(t, must(must(my.Exec("UPDATE t SET n = ?", 5)).RowsAffected()), 2)
	equal(t, must(must(matching.Exec("UPDATE t SET n = ?", 5)).RowsAffected()), 3)
	equal(t, must(pg.Exec(ctx, "UPDATE t SET n = $1, ok = $2", 5, false)).String(), "UPDATE 3")
	equal(t, must(pg.Exec(ctx, "DELETE FROM t WHERE data = $1", []byte{255})).String(), "DELETE 1")

	undone := must(my.Begin())
	must(undone.Exec("DELETE FROM t"))
	equal(t, undone.Rollback(), nil)
	equal(t, must(pg.Exec(ctx, "INSERT INTO t (n) SELECT n FROM t")).String(), "INSERT 0 2")
}

func TestEmbeddedTypesOnBothProtocols(t *testing.T) {
	m := rig.StartMillrace(t)
	m.Connect(rig.MySQLProtocol).Exec(`CREATE DATABASE shop; USE shop;
		CREATE TABLE t (a tinyint unsigned, b mediumint, c bigint unsigned, d decimal(9, 3), e float, f double, g bit(16), h year, i time(6), j date,
			k datetime(3), l varchar(5) CHARACTER SET latin1, m binary(2), n enum('x', 'y'), o set('u', 'v'), p json, q boolean);
		EXEC sp_cdc_enable_db; EXEC sp_cdc_enable_table 'dbo', 't', @role_name = NULL;
		INSERT INTO t VALUES (255, -5, 18446744073709551615, 1.5, 0.1, 1e300, 0x4142, 2024, '-838:59:59', '0001-01-01',
			'2025-01-31 23:59:00.12', 'é', 'ab', 'y', 'u,v', '[1]', true);
		EXEC sp_cdc_scan`)
	pg, my := drivers(t, m, "shop", "")
	for _, table := range []string{"t", "cdc.dbo_t_CT"} {
		query := "SELECT a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q FROM " + table
		const want = "255|-5|18446744073709551615|1.500|0.1|1e+300|AB|2024|-838:59:59.000000|0001-01-01|2025-01-31 23:59:00.120|é|ab|y|u,v|[1]|1"
		equal(t, must(firstRow(my, query)), want)
		equal(t, must(firstRow(my, query+" WHERE a = ?", 255)), want)

		values := must(pgx.CollectOneRow(must(pg.Query(t.Context(), query)), pgx.CollectableRow.Values))
		values[2], values[3] = must(values[2].(pgtype.Numeric).Value()), must(values[3].(pgtype.Numeric).Value())
		equal(t, fmt.Sprint(values), "[255 -5 18446744073709551615 1.500 0.1 1e+300 [65 66] 2024 {-3020399000000 0 0 true} 0001-01-01 00:00:00 +0000 UTC "+
			"2025-01-31 23:59:00.12 +0000 UTC é [97 98] y u,v [1] true]")
	}
}

func TestMySQLsTimeIsAnIntervalInPostgres(t *testing.T) {
	m := rig.StartMillrace(t)
	my := m.Connect(rig.MySQLProtocol)
	my.Exec("CREATE DATABASE shop; USE shop; CREATE TABLE t (lap time(6) PRIMARY KEY); INSERT INTO t VALUES ('-838:59:59'), ('00:00:01'), ('24:00:00')")
	m.Exec("USE shop; INSERT INTO t VALUES ('100 hours'); CREATE TABLE u (at time); INSERT INTO u VALUES ('10:00')")
	m.Expect("SELECT lap FROM t ORDER BY 1", "-838:59:59", "00:00:01", "24:00:00", "100:00:00")
	m.Expect("SELECT lap FROM t WHERE lap = '1 day'", "24:00:00")
	m.Expect("SELECT pg_typeof(lap), pg_typeof(at) FROM t, u LIMIT 1", "interval|time without time zone")
	m.Refuses("INSERT INTO t VALUES ('900 hours')", 50005, "839 hours")
}

func TestAnAttachedDatabaseServesItsChangesAlone(t *testing.T) {
	m, source := rig.StartMillrace(t), rig.SharedPostgres(t).NewDatabase(t)
	app := source.Connect()
	app.Exec("CREATE TABLE t (id int PRIMARY KEY, a timestamp, b date, c float8, d numeric, e int[], f date)")
	m.Exec("EXEC sp_cdc_add_datastore 'shop', " + rig.Literal(source.SuperURL()) + "; USE shop; EXEC sp_cdc_enable_db; EXEC sp_cdc_enable_table 'public', 't', @role_name = NULL")
	app.Exec("INSERT INTO t VALUES (1, '-infinity', '0044-03-15 BC', 'NaN', 1.50, '{1,2}', 'infinity')")
	m.Exec("USE shop; EXEC sp_cdc_scan")

	const query = "SELECT a, b, c, d, e, f FROM cdc.public_t_CT"
	for _, protocol := range []rig.Protocol{rig.PostgresProtocol, rig.MySQLProtocol} {
		client := m.Connect(protocol)
		client.Exec("USE shop")
		client.Expect(query, "-infinity|0044-03-15 BC|NaN|1.50|{1,2}|infinity")
		for _, text := range []string{"SELECT * FROM t", "DELETE FROM public.t", "CREATE TABLE u (id int)"} {
			client.Refuses(text, 50005, "attached database", "Connect to that database directly")
		}
	}

	pg, my := drivers(t, m, "shop", "")
	values := must(pgx.CollectOneRow(must(pg.Query(t.Context(), query)), pgx.CollectableRow.Values))
	equal(t, fmt.Sprint(values[0], values[1].(time.Time).Year(), math.IsNaN(values[2].(float64)), values[5]), "-infinity -43 true infinity")
	if _, err := firstRow(my, query+" WHERE id = ?", 1); err == nil || !strings.Contains(err.Error(), "the column a has no form") {
		t.Errorf("a binary row with an infinite time gave %v", err)
	}
}
