// Package unlike tests PostgreSQL's values in embedded databases and change tables, and the way back.
package unlike

import (
	"fmt"
	"strings"
	"testing"

	"millrace/tests/rig"
)

// start attaches a PostgreSQL database as pg, beside the embedded database here, where the client then is.
func start(t *testing.T) (*rig.Millrace, *rig.Database) {
	t.Parallel()
	m, pg := rig.StartMillrace(t), rig.SharedPostgres(t).NewDatabase(t)
	m.Exec(fmt.Sprintf("EXEC sp_cdc_add_datastore 'pg', %s; CREATE DATABASE here; USE here", rig.Literal(pg.SuperURL())))
	return m, pg
}

func mirror(m *rig.Millrace, subscription, source, target, tables string) {
	m.Exec(fmt.Sprintf(`EXEC sp_cdc_add_subscription '%s', '%s', '%s'; EXEC sp_cdc_map_table '%[1]s', '%[4]s';
		EXEC sp_cdc_start_mirror '%[1]s'; EXEC sp_cdc_wait '%[1]s'`, subscription, source, target, tables))
}

const everyType = `
	CREATE SCHEMA sales;
	CREATE TYPE mood AS ENUM ('calm', 'cross');
	CREATE DOMAIN price AS numeric(12,2);
	CREATE TABLE sales.things (
		code text PRIMARY KEY, b boolean, i2 smallint, i8 bigint, f4 real, f8 float8, p price, n numeric, d date, ts timestamp, tz timestamptz(3),
		t time, c char(4), v varchar(10), raw bytea, u uuid, j json, m mood, list int[], span interval, big text,
		twice bigint GENERATED ALWAYS AS (i2 * 2::bigint) STORED);
	ALTER TABLE sales.things ALTER big SET STORAGE EXTERNAL;
	CREATE TABLE sales.keyless (n int, s text);
	CREATE TABLE sales.seats (n int PRIMARY KEY DEFERRABLE, badge bytea NOT NULL UNIQUE);
	INSERT INTO sales.seats VALUES (1, ''), (2, '\x00');
	ALTER TABLE sales.seats REPLICA IDENTITY USING INDEX seats_badge_key;
	CREATE FUNCTION fill(low int, high int) RETURNS void LANGUAGE sql AS $$
		INSERT INTO sales.things
		SELECT 'k' || g, random() < 0.5, random() * 65000 - 32500, (random() - 0.5) * 1.8e19, random(), 10 ^ (random() * 600 - 300),
			random() * 1e9, random()::numeric / 7 * 1e70, date '0001-01-01' + (random() * 3650000)::int,
			timestamp '0001-01-01' + random() * interval '3650000 days', now() + random() * interval '90 years',
			time '00:00' + random() * interval '1 day', 'é', left(md5(g::text), g % 10), decode(left(md5(g::text), g % 4 * 2), 'hex'),
			md5(g::text)::uuid, json_build_object('n', g), 'cross', array[g, null], g * interval '1 month 1 s', repeat(md5(g::text), 300)
		FROM generate_series(low, high) g;
		INSERT INTO sales.keyless SELECT g % 7, nullif(repeat('x', g % 3), 'x') FROM generate_series(low, high) g $$`

// The source judges the round trip: each value, cast back to its own type, must be what it was.
func TestPostgresToEmbeddedAndBack(t *testing.T) {
	m, pg := start(t)
	pg.Exec(everyType, "SELECT setseed(0.5), fill(1, 200)", `INSERT INTO sales.things (code) VALUES ('a'), ('A'), ('a '), ('á'), ('')`)
	back := rig.SharedPostgres(t).NewDatabase(t)
	m.Exec("EXEC sp_cdc_add_datastore 'back', " + rig.Literal(back.TargetURL()))
	mirror(m, "IN", "pg", "here", "sales.*")
	mirror(m, "OUT", "here", "back", "dbo.*")
	m.Expect("SELECT target_table FROM sys.cdc_table_mappings ORDER BY 1",
		"dbo.keyless", "dbo.seats", "dbo.things", "public.keyless", "public.seats", "public.things")

	same := func() {
		t.Helper()
		m.ExpectVerified("IN")
		m.ExpectVerified("OUT")
		for _, query := range []string{
			`SELECT code, b, i2, i8, f4, f8, p, n, d, ts, tz::timestamp, t::time, c, v, raw, u, j, m, list, span, md5(big) FROM %s.things ORDER BY code COLLATE "C"`,
			"SELECT * FROM %s.keyless ORDER BY 1, 2", "SELECT * FROM %s.seats ORDER BY 1",
		} {
			back.Expect(fmt.Sprintf(query, "public"), pg.Query(fmt.Sprintf(query, "sales"))...)
		}
	}
	same()
	pg.Exec("SELECT fill(201, 400)",
		"UPDATE sales.things SET b = NOT b, v = '' WHERE i2 > 0", // leaves big, which is then absent
		"UPDATE sales.things SET code = upper(code) WHERE code LIKE 'k1%'",
		"DELETE FROM sales.things WHERE code = 'a' OR i2 < -20000", "UPDATE sales.seats SET n = 3 - n",
		"UPDATE sales.keyless SET n = n + 1 WHERE s IS NULL", "DELETE FROM sales.keyless WHERE ctid = (SELECT min(ctid) FROM sales.keyless)")
	same()
	m.Restart()
	pg.Exec("TRUNCATE sales.keyless", "SELECT fill(401, 410)")
	same()
}

// A like subscription reads binary values, and the unlike one that joins it needs text.
func TestLikeAndUnlikeTargetsShareASource(t *testing.T) {
	m, pg := start(t)
	like := rig.SharedPostgres(t).NewDatabase(t)
	const insert = "INSERT INTO readings SELECT g, g / 8.0 FROM generate_series(%d, %[1]d + 99) g"
	pg.Exec("CREATE TABLE readings (id int PRIMARY KEY, level numeric(9,3))")
	m.Exec("EXEC sp_cdc_add_datastore 'twin', " + rig.Literal(like.TargetURL()))
	mirror(m, "TWIN", "pg", "twin", "readings")
	m.Exec("EXEC sp_cdc_end_replication 'TWIN'")
	pg.Exec(fmt.Sprintf(insert, 0))
	mirror(m, "IN", "pg", "here", "readings")
	pg.Exec(fmt.Sprintf(insert, 100), "UPDATE readings SET level = -level")
	m.Exec("EXEC sp_cdc_start_mirror 'TWIN'; EXEC sp_cdc_wait 'TWIN'; EXEC sp_cdc_wait 'IN'")
	rig.ExpectSame(pg, like, "public.readings")
	m.Expect("SELECT * FROM readings ORDER BY id", pg.Query("SELECT * FROM readings ORDER BY id")...)
}

func TestEmbeddedTypesInPostgres(t *testing.T) {
	m, pg := start(t)
	my := m.Connect(rig.MySQLProtocol)
	my.Exec(`USE here; CREATE TABLE things (
		id bigint unsigned PRIMARY KEY, ok boolean, y year, bits bit(9), f float, d decimal(30,10), at timestamp(3), span time,
		c char(3), e enum('a','b'), s set('x','y'), j json, raw varbinary(4), twice int AS (y * 2) STORED)`)
	const insert = `INSERT INTO things (id, ok, y, bits, f, d, at, span, c, e, s, j, raw) VALUES
		(%s, true, 2024, 257, 0.1, -1.5, '2020-01-02 03:04:05.5', '-838:59:58.5', 'é', 'b', 'y,x', '{"a": [1, null]}', 0x00ff)`
	const stored = `|t|2024|257|0.1|-1.5000000000|2020-01-02 03:04:05.5+00|-838:59:58.5|é|b|x,y|{"a": [1, null]}|\x00ff|4048`
	my.Exec(fmt.Sprintf(insert, "1"))
	mirror(m, "OUT", "here", "pg", "things")
	my.Exec(fmt.Sprintf(insert, "18446744073709551615") + "; EXEC sp_cdc_wait 'OUT'")
	pg.Super.Expect("SELECT * FROM things ORDER BY id", "1"+stored, "18446744073709551615"+stored)

	my.Exec("UPDATE things SET ok = 2 WHERE id = 1")
	m.Refuses("EXEC sp_cdc_wait 'OUT'", 50017, "dbo.things", "id = 1", "column ok", "neither 0 nor 1")
	my.Exec("UPDATE things SET ok = 0 WHERE id = 1; EXEC sp_cdc_flag_for_refresh 'OUT', 'things'; EXEC sp_cdc_start_mirror 'OUT'; EXEC sp_cdc_wait 'OUT'")
	pg.Super.Expect("SELECT ok FROM things ORDER BY id", "f", "t")
}

func TestAValueThatDoesNotFitStopsItsWholeTransaction(t *testing.T) {
	m, pg := start(t)
	pg.Exec("CREATE TABLE leases (id int PRIMARY KEY, until date)")
	mirror(m, "IN", "pg", "here", "leases")
	pg.Exec("INSERT INTO leases VALUES (1, '2030-01-01')", "INSERT INTO leases VALUES (2, '2030-01-01'), (3, 'infinity')")
	m.Refuses("EXEC sp_cdc_wait 'IN'", 50017, "public.leases", "id = 3", "column until", "sp_cdc_reassign_table")
	m.Expect("SELECT id FROM leases", "1")

	m.Exec(`EXEC sp_cdc_unmap_table 'IN', 'leases'; DROP TABLE leases; CREATE TABLE leases (id bigint PRIMARY KEY, until text);
		EXEC sp_cdc_map_table 'IN', 'leases'; EXEC sp_cdc_start_mirror 'IN'; EXEC sp_cdc_wait 'IN'`)
	m.Expect("SELECT * FROM leases ORDER BY id", "1|2030-01-01", "2|2030-01-01", "3|infinity")
}

func TestExistingTargetsNeverRoundOrCut(t *testing.T) {
	m, pg := start(t)
	m.Exec("CREATE TABLE Prices (ID int PRIMARY KEY, amount decimal(10,3), note varchar(9)); INSERT INTO prices VALUES (1, 1.25, 'ab')")
	pg.Exec("CREATE TABLE prices (id bigint PRIMARY KEY, amount numeric(5,2), note varchar(2))")
	mirror(m, "OUT", "here", "pg", "prices")
	for set, why := range map[string]string{"amount = 1.255, note = 'ab'": "rounded", "amount = 1.25, note = 'ab '": "3 characters"} {
		m.Exec("UPDATE prices SET " + set + "; EXEC sp_cdc_start_mirror 'OUT'")
		m.Refuses("EXEC sp_cdc_wait 'OUT'", 50017, why)
		pg.Expect("SELECT * FROM prices", "1|1.25|ab")
		m.Exec("EXEC sp_cdc_flag_for_refresh 'OUT', 'prices'")
	}
}

func TestMappingRefusals(t *testing.T) {
	m, pg := start(t)
	pg.Exec(`CREATE TABLE codes (code text PRIMARY KEY); CREATE TABLE notes (note text); CREATE TABLE twins ("a" int, "A" int);
		CREATE TABLE pair (id int); CREATE SCHEMA other; CREATE TABLE other.pair (id int); CREATE TABLE "Pair" (id int)`)
	m.Connect(rig.MySQLProtocol).Exec("USE here; CREATE TABLE codes (code varchar(9) COLLATE utf8mb4_0900_ai_ci PRIMARY KEY); CREATE TABLE notes (note int)")
	m.Exec("EXEC sp_cdc_add_subscription 'IN', 'pg', 'here'; EXEC sp_cdc_map_table 'IN', '\"pair\"'")
	m.Refuses("EXEC sp_cdc_map_table 'IN', 'codes'", 50014, "utf8mb4_0900_bin")
	m.Refuses("EXEC sp_cdc_map_table 'IN', 'notes'", 50014, "longtext")
	m.Refuses("EXEC sp_cdc_map_table 'IN', 'twins'", 50014, "differ only in case")
	m.Refuses("EXEC sp_cdc_map_table 'IN', 'other.pair'", 50003, "dbo.pair")
	m.Refuses(`EXEC sp_cdc_map_table 'IN', '"Pair"'`, 50003, "dbo.pair")
	m.Exec("CREATE TABLE wordy (" + strings.Repeat("é", 32) + " int); EXEC sp_cdc_add_subscription 'OUT', 'here', 'pg'")
	m.Refuses("EXEC sp_cdc_map_table 'OUT', 'wordy'", 50006, "63 bytes")
	m.Expect("SELECT source_table FROM sys.cdc_table_mappings", "public.pair")
}

func TestChangeTablesShowOddValues(t *testing.T) {
	m, pg := start(t)
	pg.Exec("CREATE TABLE odd (id int PRIMARY KEY, d date, ts timestamp, n numeric, p numeric(5,2), f4 real, f8 float8, list int[])")
	m.Exec("USE pg; EXEC sp_cdc_enable_db; EXEC sp_cdc_enable_table 'public', 'odd', @role_name = NULL")
	pg.Exec(`INSERT INTO odd VALUES
		(1, 'infinity', '-infinity', 'NaN', 'NaN', 'Infinity', 'NaN', '{}'),
		(2, '0044-03-15 BC', '20000-01-01 00:00:00.5', 1e80, 1.5, '-Infinity', 'Infinity', '{1,NULL}'),
		(3, '0001-01-01', '0999-01-01 10:00', 1e-40, -2, 1.5, 2.5, NULL)`)
	m.Exec("EXEC sp_cdc_scan")
	my := m.Connect(rig.MySQLProtocol)
	same := func(c *rig.Client, query string) {
		t.Helper()
		c.Expect(fmt.Sprintf(query, "pg.cdc.public_odd_CT"), pg.Query(fmt.Sprintf(query, "odd"))...)
	}
	for _, c := range []*rig.Client{m.Client, my} {
		same(c, "SELECT id, d, ts, n, p, list FROM %s ORDER BY d")
		same(c, "SELECT min(ts), max(d), max(n), sum(p) FROM %s")
	}
	same(m.Client, "SELECT f4, f8, d > '2000-01-01', ts < '2000-01-01', n > 0, p > 0 FROM %s ORDER BY id")
	// The MySQL driver parses floats, and prints them in Go's way.
	my.Expect("SELECT f4, f8 FROM pg.cdc.public_odd_CT ORDER BY id", "+Inf|NaN", "-Inf|+Inf", "1.5|2.5")
}
