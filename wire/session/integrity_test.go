package session

import (
	"cmp"
	"testing"

	"millrace/wire/dialect"
)

func TestAViewIsNeverTakenForItsTable(t *testing.T) {
	inEachShop(t, func(c client) {
		c.do("CREATE TABLE t (id int PRIMARY KEY, old int); INSERT INTO t VALUES (1, 1), (2, 0)")
		c.do("CREATE VIEW v AS SELECT id FROM t WHERE old = 1")
		for _, text := range []string{"TRUNCATE TABLE v", "DROP TABLE v", "ALTER TABLE v DROP COLUMN id", "CREATE INDEX i ON v (id)"} {
			c.refuses(text, 4909, "is a view")
		}
		c.expect("SELECT count(*) FROM t", "2")
	})
}

func TestModifiedColumnKeepsItsMeaning(t *testing.T) {
	c := inShop(t, dialect.MySQL)
	c.do(`CREATE TABLE t (id int PRIMARY KEY, size enum('s', 'm'), rights set('read', 'admin'), day date, doc text, price decimal(5,2),
			twice decimal(6,2) AS (price * 2) STORED, w int AS (id * 2) VIRTUAL, KEY (w));
		INSERT INTO t (id, size, rights, day, doc, price) VALUES (1, 'm', 'read', '2020-03-04', '[9007199254740993]', 1.75);
		ALTER TABLE t MODIFY rights set('admin', 'read'); ALTER TABLE t MODIFY day varchar(10); ALTER TABLE t MODIFY doc json;
		ALTER TABLE t MODIFY price decimal(5,0); ALTER TABLE t MODIFY w int AS (id * 7) VIRTUAL; ALTER TABLE t MODIFY size varchar(1) FIRST`)
	c.expect("SELECT size, id, rights, day, cast(doc AS char), price, twice, w FROM t WHERE w = 7", "m|1|read|2020-03-04|[9007199254740993]|2|4.00|7")
	c.refuses("ALTER TABLE t MODIFY day varchar(4)", 2628, "2020-03-04")
	c.another("admin", "shop", dialect.Postgres).refuses("ALTER TABLE t ALTER id TYPE boolean", notSupported, "boolean")
}

func TestAnIndexChangesNoAnswer(t *testing.T) {
	c := inShop(t, dialect.MySQL)
	c.do(`CREATE TABLE t (id int PRIMARY KEY, d date, at datetime, f float, n decimal(5,2), KEY (d), KEY (at), KEY (f), KEY (n));
		INSERT INTO t VALUES (1, '2020-01-01', '2020-01-01 00:00:01', 0.1, 1.5); SET @near = 1.499`)
	for condition, count := range map[string]string{
		"d < cast('2020-01-01 12:00:00' AS datetime)": "1", "d >= cast('2020-01-01 12:00:00' AS datetime)": "0", "d = '2020-01-01'": "1",
		"at > '2020-01-01 00:00:00.6'": "1", "at <> '2020-01-01 00:00:00.6'": "1", "at = '2020-01-01 00:00:00.6'": "0",
		"f > 0.1": "1", "n < 1000": "1", "n = 1.5": "1", "n > 1.499": "1", "n < 1.501": "1",
		"n = 1.501": "0", "1.499 < n": "1", "n > @near": "1", "n <=> (1.501)": "0", "n BETWEEN 1.501 AND 2": "0", "n IN (1.501, 7)": "0",
		"n = '1.501'": "0", "n = '1.50'": "1", "1.501e0 = n": "0", "n < n * 1.001": "1", "n IN (1.5, 7)": "1", "n NOT IN (1.501)": "1",
		"at NOT IN ('2020-01-01 00:00:00.6')": "1", "at BETWEEN '2020-01-01 00:00:01.4' AND '2021-01-01'": "0", "d < now()": "1",
	} {
		c.expect("SELECT count(*) FROM t WHERE "+condition, count)
	}
}

func TestJSONKeepsEveryDigit(t *testing.T) {
	const long = "[9007199254740993]"
	inEachShop(t, func(c client) {
		mark, ok := map[dialect.Dialect]string{dialect.MySQL: "?", dialect.Postgres: "$1"}[c.Dialect()]
		if !ok {
			return // T-SQL has no such type
		}
		source := map[dialect.Dialect]string{dialect.MySQL: "j", dialect.Postgres: "j::json"}[c.Dialect()]
		c.do(`CREATE TABLE t (id int PRIMARY KEY, j json); CREATE TABLE u (id int, j text); INSERT INTO u VALUES (2, '` + long + `');
			INSERT INTO t VALUES (1, '` + long + `'), (3, NULL), (5, DEFAULT); INSERT INTO t SELECT id, ` + source + ` FROM u ORDER BY id; UPDATE t SET j = '` + long + `' WHERE id = 3`)
		c.expectPrepared("INSERT INTO t VALUES (4, "+mark+")", "", long)
		c.another("admin", "shop", dialect.MySQL).expect("SELECT cast(j AS char) FROM t ORDER BY id", long+"; "+long+"; "+long+"; "+long+"; NULL")
		c.refuses("INSERT INTO t VALUES (6, '[')", 245, "")
	})
}

func TestAParentIsGuardedFromAnySchema(t *testing.T) {
	inEachShop(t, func(c client) {
		c.do(`CREATE SCHEMA a; CREATE SCHEMA b; CREATE TABLE a.t (id int PRIMARY KEY);
			CREATE TABLE b.t (id int PRIMARY KEY, parent int, FOREIGN KEY (parent) REFERENCES a.t (id))`)
		c.refuses("TRUNCATE TABLE a.t", 4712, "")
		c.refuses("DROP TABLE a.t", 3726, "")
		c.refuses("ALTER TABLE a.t DROP "+cmp.Or(map[dialect.Dialect]string{dialect.Postgres: "CONSTRAINT t_pkey"}[c.Dialect()], "PRIMARY KEY"), 3726, "")
		c.do("DROP TABLE b.t; DROP TABLE a.t")
	})
}

func TestACascadeKeepsChecksAndGeneratedColumns(t *testing.T) {
	c := inShop(t, dialect.MySQL)
	c.do(`CREATE TABLE p (id int PRIMARY KEY); INSERT INTO p VALUES (5);
		CREATE TABLE c (p int CHECK (p < 10), twice int AS (p * 2) VIRTUAL, FOREIGN KEY (p) REFERENCES p (id) ON UPDATE CASCADE); INSERT INTO c (p) VALUES (5)`)
	c.refuses("UPDATE p SET id = 50", 547, "")
	c.expect("UPDATE p SET id = 6; SELECT * FROM c", "6|12")
}

func TestCountDistinctTakesAnyString(t *testing.T) {
	c := inShop(t, dialect.MySQL)
	c.do(`CREATE TABLE t (lsn binary(2), name varchar(9) COLLATE utf8mb4_0900_ai_ci, a text, b longtext);
		INSERT INTO t VALUES (0x0080, 'ann', 'x,', 'y'), (0x0081, 'Ann', 'x', ',y'), (0x0081, NULL, NULL, repeat('z', 70000))`)
	c.expect("SELECT count(DISTINCT a, b), count(DISTINCT b) FROM t", "2|3")
	for _, d := range []dialect.Dialect{dialect.MySQL, dialect.Postgres, dialect.TSQL} {
		c.another("admin", "shop", d).expect("SELECT count(DISTINCT lsn), count(DISTINCT name) FROM t HAVING count(DISTINCT lsn) > 1", "2|1")
	}
}

func TestForeignKeysOnDecimalsAndTimes(t *testing.T) {
	c := inShop(t, dialect.MySQL)
	c.do(`CREATE TABLE p (n decimal(5,2), d date, PRIMARY KEY (n, d)); INSERT INTO p VALUES (1.5, '2020-01-01');
		CREATE TABLE c (n decimal(5,2), d date, FOREIGN KEY (n, d) REFERENCES p (n, d)); INSERT INTO c SELECT * FROM p`)
	c.refuses("INSERT INTO c VALUES (1.5, '2020-01-02')", 547, "")
}
