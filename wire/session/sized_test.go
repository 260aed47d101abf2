package session

import (
	"fmt"
	"strings"
	"testing"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/wire/dialect"
)

// nested puts inner in the place of the form's #, again and again.
func nested(form, inner string, depth int) string {
	for range depth {
		inner = strings.Replace(form, "#", inner, 1)
	}
	return inner
}

func listed(item string, count int) string { return strings.Repeat(item+", ", count-1) + item }

// connectSmall is to a server on which a value may have 1 MiB.
func connectSmall(t *testing.T, d dialect.Dialect) client {
	server := newServer(t)
	s := must(server.Open(catalog.Login{Name: "guest"}, "", d))
	s.state.maxKept = 1 << 20
	t.Cleanup(s.Close)
	return client{s, t}
}

func TestAValueIsSizedBeforeItIsBuilt(t *testing.T) {
	c := connectSmall(t, dialect.MySQL)
	c.expect("SET @a = repeat('a', 500000)", "")
	for _, value := range []string{
		"repeat(@a, 2000000000)", "repeat(@a, '2000000000')", "repeat(@a, 0x77359400)", "repeat(@a, 2e9)", "space(1e12)", "lpad('a', 1e12, 'b')", "rpad('a', 1e12, 'b')",
		"replace(@a, 'a', @a)", "regexp_replace(@a, 'a', @a)", "regexp_replace(@a, '', @a)", "regexp_replace(@a, '.+', repeat('$0', 100000))",
		"concat(" + listed("@a", 3) + ")", "concat_ws(@a, " + listed("1", 9) + ")", "export_set(1, @a, @a)", "make_set(-1, " + listed("@a", 3) + ")",
		nested("hex(#)", "'a'", 60), "quote(concat(@a, @a))", nested("json_quote(#)", `'"'`, 60), nested("to_base64(#)", "'a'", 60),
		"CAST('a' AS binary(100000000000))", "CONVERT('a', binary(100000000000))", listed("@a", 3),
	} {
		c.refuses("SELECT "+value, change.LimitExceeded.Number, "would be longer than")
	}
	c.expect("SELECT length(concat(@a, @a)), length(space(1000000)), length(replace(@a, 'b', @a)), length(regexp_replace(@a, '^a', @a))", "1000000|1000000|500000|999999")
	c.expect("SELECT concat(NULL, repeat('a', -1)), repeat(NULL, 1e12), space(-1), lpad(7, 3, 0), concat('a', 'B') = 'AB', concat('a' COLLATE utf8mb4_bin, 'B') = 'AB'", "NULL|NULL||007|t|f")
	c.expect("SELECT regexp_replace(name, '[aeiou]', '') AS short FROM sys.jobs GROUP BY regexp_replace(name, '[aeiou]', '') ORDER BY short", "dt; fnnc; hr; sls")
}

func TestAnArrayIsSizedAsItIsWrittenOut(t *testing.T) {
	c := connect(t, dialect.Postgres)
	for _, value := range []string{"ARRAY[%s]::text", "ROW(%s)::text"} {
		c.refuses("SELECT "+fmt.Sprintf(value, listed("a", 1500))+" FROM repeat('x', 1000000) a", change.LimitExceeded.Number, "256 MiB")
	}
}

func TestAGeometryIsCheckedBeforeItIsRead(t *testing.T) {
	c := connect(t, dialect.MySQL)
	const collection, point = "010700000001000000", "0101000000000000000000f03f0000000000000040"
	c.refuses("SELECT st_geomfromwkb(unhex(concat(repeat('"+collection+"', 100), '"+point+"')))", change.LimitExceeded.Number, "nested")
	c.refuses("SELECT st_geomfromtext(concat(repeat('GEOMETRYCOLLECTION(', 100), 'POINT(1 1)', repeat(')', 100)))", change.LimitExceeded.Number, "nested")
	for _, kind := range []string{"0102000000", "0103000000", "010300000001000000", "0104000000", "0107000000", "0000000002"} {
		c.refuses("SELECT st_geomfromwkb(unhex(concat('"+kind+"7fffff7f', repeat('00', 200))))", change.InvalidArgument.Number, "invalid GIS data")
	}
	const shapes = "GEOMETRYCOLLECTION(POINT(1 2),LINESTRING(0 0,1 1),MULTIPOLYGON(((0 0,1 1,1 0,0 0))))"
	c.expect("SELECT st_astext(st_geomfromwkb(st_aswkb(st_geomfromtext('"+shapes+"')))), st_geomfromwkb(NULL)", shapes+"|NULL")
}

func TestAQueryThatDoublesAtEachLevelIsRefused(t *testing.T) {
	doubling := func(levels int) string {
		var with strings.Builder
		for i := range levels {
			fmt.Fprintf(&with, ", c%d AS (SELECT a.n FROM c%d a, c%[2]d b)", i+1, i)
		}
		return fmt.Sprintf("WITH c0 AS (SELECT 1 AS n)%s SELECT n FROM c%d", &with, levels)
	}
	for _, d := range []dialect.Dialect{dialect.MySQL, dialect.TSQL} {
		c := connect(t, d)
		c.expect(doubling(4), "1")
		c.refuses(doubling(40), change.LimitExceeded.Number, "written out")
		c.refuses("SELECT "+nested("CASE WHEN # BETWEEN 0 AND 1 THEN 1 END", "bytes", 50)+" FROM sys.jobs", change.LimitExceeded.Number, "written out")
	}
	c := connect(t, dialect.MySQL)
	for _, form := range []string{"nullif(#, 1)", "CASE # WHEN 1 THEN 1 WHEN 2 THEN 2 END"} {
		c.refuses("SELECT "+nested(form, "bytes", 50)+" FROM sys.jobs", change.LimitExceeded.Number, "written out")
	}
	c.expect("SELECT "+nested("CASE 1 WHEN 2 THEN 2 WHEN 3 THEN 3 ELSE # END", "7", 50), "7")
}

func TestCommasJoinOnlySoManyTables(t *testing.T) {
	inEachDialect(t, func(c client) {
		c.refuses("SELECT 1 FROM "+listed("sys.jobs", 2000), change.LimitExceeded.Number, "1000 tables")
		c.expect("SELECT count(*) FROM sys.jobs a JOIN sys.jobs b ON a.name = b.name AND a.bytes IN ("+listed("5", 2000)+")", "2")
	})
}

func TestSizedFunctionsServeInDefinitions(t *testing.T) {
	c := inShop(t, dialect.MySQL)
	c.expect("CREATE TABLE sized (id int PRIMARY KEY, a varchar(9) DEFAULT (repeat('x', 2)), b varchar(20) AS (concat(a, lpad(id, 3, '0'))) STORED, CHECK (hex(a) <> '79'))", "")
	c.expect("INSERT INTO sized (id) VALUES (1); UPDATE sized SET id = 2; SELECT * FROM sized", "2|xx|xx002")
	c.refuses("UPDATE sized SET a = 'y'", 547, "")
	c.refuses("CREATE TABLE huge (id int PRIMARY KEY, a longtext DEFAULT (lpad('a', 1000000000000, 'b'))); INSERT INTO huge (id) VALUES (1)", change.LimitExceeded.Number, "lpad")
}

func TestADocumentIsSizedBeforeItIsBuilt(t *testing.T) {
	c := connectSmall(t, dialect.MySQL)
	c.expect("SET @a = repeat('a', 500000), @deep = concat(repeat('[', 900), repeat('1,', 9000), '1', repeat(']', 900))", "")
	doubled := func(first, next string) string {
		return "WITH RECURSIVE r (n, v) AS (SELECT 1, " + first + " UNION ALL SELECT n + 1, " + next + " FROM r WHERE n < 60) SELECT count(*) FROM r"
	}
	for _, query := range []string{
		"SELECT json_array(@a, @a, @a)", "SELECT json_object('a', @a, 'b', @a, 'c', @a)", "SELECT json_set('{}', '$.a', @a, '$.b', @a, '$.c', @a)",
		"SELECT json_pretty(@deep)", "SELECT json_search(@deep, 'all', '%')", "SELECT " + nested("json_extract(#, '$', '$')", "'[1]'", 60),
		"SELECT j, j, j FROM (SELECT json_array(@a) AS j) t",
		doubled("json_array(1)", "json_array(v, v)"), doubled("json_array(1)", "json_merge_preserve(v, v)"), doubled("geomcollection(point(1, 1))", "geomcollection(v, v)"),
	} {
		c.refuses(query, change.LimitExceeded.Number, "would be longer than")
	}
	c.expect(`SELECT concat_ws('|', json_array(1, 'a', json_object('b', NULL), true), json_extract('{"a": [1, 2]}', '$.a[1]'), json_set('{}', '$.a', json_array(1.5))), json_pretty(NULL)`,
		`[1, "a", {"b": null}, true]|2|{"a": [1.5]}|NULL`)
}

func TestBytesAreCheckedBeforeTheyBecomeAGeometry(t *testing.T) {
	c := inShop(t, dialect.MySQL)
	const point, lying = "0x000000000101000000000000000000f03f0000000000000040", "unhex(concat('000000000102000000ffffff7f', repeat('00', 200)))"
	c.do("CREATE TABLE g (id int PRIMARY KEY, g geometry, b blob); INSERT INTO g VALUES (1, " + point + ", " + lying + "), (2, point(3, 4), NULL), (3, DEFAULT, NULL)")
	for _, write := range []string{
		"INSERT INTO g (id, g) VALUES (9, " + lying + ")", "REPLACE INTO g SELECT id, b, b FROM g", "UPDATE g SET g = b",
		"INSERT INTO g (id) VALUES (1) ON DUPLICATE KEY UPDATE g = b",
	} {
		c.refuses(write, change.InvalidArgument.Number, "invalid GIS data")
	}
	for _, definition := range []string{
		"ALTER TABLE g MODIFY b geometry", "ALTER TABLE g ADD h linestring AS (b) STORED", "ALTER TABLE g ALTER g SET DEFAULT (" + lying + ")",
		"CREATE TABLE h (id int PRIMARY KEY, g geometry DEFAULT (" + lying + "))",
	} {
		c.refuses(definition, change.NotSupported.Number, "geometry")
	}
	c.expect("ALTER TABLE g ADD p point DEFAULT (point(0, 0)); SELECT st_astext(g) FROM g", "POINT(1 2); POINT(3 4); NULL")
}
