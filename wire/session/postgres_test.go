package session

import (
	"cmp"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"millrace/engine/change"
	"millrace/tests/rig"
	"millrace/wire/dialect"
)

const jobsTable = `
CREATE SCHEMA sys;
CREATE TABLE sys.jobs (name text, state text, problem text, bytes int8, lag float8, busy int2, at timestamp, precision int8);
INSERT INTO sys.jobs VALUES
	('audit', 'FAILED', '100% of c:\ is used', 9007199254740993, NULL, 0, NULL, 5),
	('finance', 'MIRRORING', NULL, 5, 0.25, 1, '2025-01-31 23:59:00', 7),
	('hr', 'MIRRORING', NULL, 2048, 12.5, 1, '2025-02-01 00:00:01.5', 2),
	('sales', 'INACTIVE', 'ended', 5, 2.5, 0, '2024-06-01 12:00:00', 5)`

// Each query gives the column names and rows that a real PostgreSQL gives, or fails where it does.
func TestAnswersArePostgres(t *testing.T) {
	reference := must(pgconn.Connect(t.Context(), rig.SharedPostgres(t).NewDatabase(t).OwnerURL()))
	defer reference.Close(t.Context())
	must(reference.Exec(t.Context(), jobsTable).ReadAll())
	c := connect(t, dialect.Postgres)
	for query := range strings.Lines(string(must(os.ReadFile("testdata/postgres.sql")))) {
		if query = strings.TrimSpace(query); query == "" || strings.HasPrefix(query, "--") {
			continue
		}
		out, err := c.run(query)
		query, fails := strings.CutSuffix(query, "-- fails")
		want, wantErr := answerOf(t, reference, query)
		if fails {
			refusal, _ := errors.AsType[*pgconn.PgError](wantErr)
			if refusal == nil || err == nil || change.Internal.Matches(err) ||
				strings.HasPrefix(refusal.Code, "220") && change.Explain(err).Code.SQLState[:2] != "22" {
				t.Errorf("%s\ngot  %s (error: %v)\nwant error: %v", query, out, err, wantErr)
			}
			continue
		}
		var names []string
		for _, column := range out.schema {
			names = append(names, column.Name)
		}
		if got := strings.Join(names, "|") + ": " + out.String(); got != want || cmp.Or(err, wantErr) != nil {
			t.Errorf("%s\ngot  %s (error: %v)\nwant %s (error: %v)", query, got, err, want, wantErr)
		}
	}
}

func answerOf(t *testing.T, conn *pgconn.PgConn, query string) (string, error) {
	reader := conn.ExecParams(t.Context(), query, nil, nil, nil, nil)
	var names, lines []string
	for _, field := range reader.FieldDescriptions() {
		names = append(names, field.Name)
	}
	for reader.NextRow() {
		var cells []string
		for _, cell := range reader.Values() {
			if cell == nil {
				cell = []byte("NULL")
			}
			cells = append(cells, string(cell))
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	_, err := reader.Close()
	return strings.Join(names, "|") + ": " + strings.Join(lines, "; "), err
}

func TestPostgresPlaceholders(t *testing.T) {
	c := connect(t, dialect.Postgres)
	c.expectPrepared("SELECT name FROM sys.jobs WHERE bytes = $1", "audit", "9007199254740993")
	c.expectPrepared("SELECT name FROM sys.jobs WHERE bytes = $1", "", int64(9007199254740992))
	c.expectPrepared("SELECT name FROM sys.jobs WHERE state IN ($2, $1) ORDER BY 1 LIMIT $3 OFFSET $4", "finance; hr", "FAILED", "MIRRORING", int64(2), int64(1))
	c.expectPrepared("SELECT name FROM sys.jobs WHERE at > $1::timestamptz AND name LIKE $2", "hr", "2025-02-01 02:00:00+02", "h%")
	c.expectPrepared("SELECT $1::int + 1, $2 || 'b', 7 / $3, $4::text", "3|ab|3|NULL", "2", "a", "2", nil)
	c.expectPrepared("SELECT name FROM sys.jobs WHERE lag BETWEEN $1 AND $2", "sales", 0.5, "3")
}

func TestWhatPostgresDriversSend(t *testing.T) {
	c := connect(t, dialect.Postgres)
	c.expect("-- ping", "")
	c.expect("SET extra_float_digits = 3; SET application_name = 'PostgreSQL JDBC Driver'; SHOW application_name", "PostgreSQL JDBC Driver")
	c.expect("SET DateStyle = 'ISO';SET extra_float_digits = 2;show transaction_isolation", "read committed")
	c.expect("SET client_encoding TO 'UTF8'; SET NAMES 'utf8'; SET TIME ZONE 'UTC'; RESET ALL", "")
	c.expect("SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL READ COMMITTED; show transaction isolation level", "read committed")
	c.expect("select pg_catalog.version(), current_schema(), current_database(), current_user", "PostgreSQL 15.0 (Millrace)|dbo|master|admin")
	c.expect("SELECT CAST('test plain returns' AS VARCHAR(60)) AS anon_1", "test plain returns")
	c.expect(`CALL sp_say('2025-01-02T00:00:00'::timestamp, 1, '\x0102'::bytea)`, "-- 2025-01-02T00:00:00*101020000000000000000 in master")
	c.refuses("CALL sp_say('a', 2.7::int)", change.NotSupported.Number, "Leave it out")
	c.refuses("SET standard_conforming_strings = off", change.NotSupported.Number, "It is always on")

	c.refuses("BEGIN; SELECT 1 / 0", 8134, "division by zero")
	c.refuses("SELECT 1", 3930, "ROLLBACK")
	c.expect("ROLLBACK; BEGIN READ ONLY; EXEC sp_say; ROLLBACK", "-- nothing*1 in master; -- procedures take effect at once, and ROLLBACK does not undo them")
}
