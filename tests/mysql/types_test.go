package mysql

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"millrace/tests/rig"
)

// sample is a type with its edge values, separated by " | ".
type sample struct{ typ, values string }

// portable has the values that every engine can hold.
var portable = []sample{
	{"tinyint", "-128 | 127"}, {"tinyint unsigned", "255 | 0"}, {"smallint", "-32768"}, {"year", "1901 | 2155 | 0"},
	{"mediumint", "-8388608"}, {"mediumint unsigned", "16777215"}, {"int(5) unsigned zerofill", "7 | 4294967295"},
	{"bigint", "-9223372036854775808 | 9007199254740993"}, {"bigint unsigned", "18446744073709551615"},
	{"decimal(65,30)", "-0.000000000000000000000000000001 | 0 | 99999999999999999999999999999999999.5"}, {"decimal(6,2) zerofill", "1.5"},
	{"float", "1.2345678 | -3.4028234e38 | 1.1754944e-38 | 16777217"}, {"double", "0.1 | 1.7976931348623157e308 | -5e-324"},
	{"date", "'1000-01-01' | '9999-12-31'"}, {"datetime(6)", "'2024-10-27 02:30:00.000001' | '9999-12-31 23:59:59.999999'"},
	{"timestamp(3) NULL", "'1970-01-01 00:00:01' | '2038-01-19 03:14:07.5'"}, {"time(2)", "'-838:59:59' | '-00:00:00.01' | '00:00:00'"}, {"time", "'838:59:59'"},
	{"char(4)", "'' | 'é' | 'a '"}, {"char(100)", "'😀'"}, {"varchar(300)", `'' | 'a ' | '\\N' | 'NULL' | 'it''s\t\n\\'`}, {"text", "'😀' | REPEAT('x', 9000)"},
	{"varchar(9) CHARACTER SET latin1", "_latin1 x'80819D' | 'abc'"}, {"varchar(9) CHARACTER SET sjis", "'日本' | 'abc'"}, {"char(3) CHARACTER SET utf16", "'😀' | 'a'"},
	{"binary(4)", "x'61000000' | x'00000000'"}, {"varbinary(9)", "'' | x'00ff275c00'"}, {"mediumblob", "'' | x'ff'"},
	{`enum('a','it''s','x,y','2')`, "1 | 2 | 3 | 4"}, {"set('a','b','é') CHARACTER SET latin1", "'' | 'a,é'"},
}

// peculiar has those that only a like server can.
var peculiar = []sample{
	{"bit(1)", "0 | 1"}, {"bit(9)", "257"}, {"bit(64)", "18446744073709551615 | 0"}, {"double(9,2)", "1.25 | 0.1"}, {"float(7,3) unsigned", "0.1"},
	{"date", "'0000-00-00' | '2024-00-15' | '2023-02-31'"}, {"datetime(2)", "'0000-00-00' | '2024-00-15 01:02:03.5'"}, {"timestamp NULL", "0"},
	{"enum('a','b')", "'invalid' | 'b'"}, {"tinytext", "CONCAT('a', CHAR(0))"}, {"boolean", "2"}, {"longblob", "REPEAT(x'00ff', 3000)"},
	{"json", `'null' | '"text"' | '1.0' | '{"b": [1, 2.5, 1e300, null], "aa": "é\\n, \\":", "c": 18446744073709551615}'`},
	{"point", "POINT(1, 2)"}, {"geometry", "ST_GeomFromText('LINESTRING(0 0, 1 1)')"}, {"varchar(3) COLLATE utf8mb4_bin", "'a' | 'A'"},
}

var onlyMariaDB = []sample{
	{"uuid", "'123e4567-e89b-12d3-a456-426655440000' | '00000000-0000-0000-0000-000000000000' | 'f81d4fae-7dec-41d0-a765-00a0c91e6b00'"},
	{"inet6", "'::' | '2001:db8::' | '::ffff:1.2.3.4' | '::1.2.3.4' | '1:0:2:3:4:5:6:7' | '1:2:3:4:5:6:7:0'"}, {"inet4", "'10.0.0.0'"}, {"enum('😀','?')", "1 | 2"},
}

// generator makes a table with a column for each sample, and seeded rows for it.
type generator struct {
	samples []sample
	random  *rand.Rand
}

func newGenerator(samples ...sample) generator {
	return generator{samples, rand.New(rand.NewPCG(7, 7))}
}

func (g generator) each(format func(name string, s sample) string) string {
	var parts []string
	for i, s := range g.samples {
		parts = append(parts, format(fmt.Sprint("c", i), s))
	}
	return strings.Join(parts, ", ")
}

func (g generator) create(table, id string) string {
	return fmt.Sprintf("CREATE TABLE %s (id %s, %s)", table, id, g.each(func(name string, s sample) string { return name + " " + s.typ }))
}

func (g generator) insert(table string, from, to int) string {
	var rows []string
	for id := from; id < to; id++ {
		rows = append(rows, fmt.Sprintf("(%d, %s)", id, g.each(func(_ string, s sample) string {
			values := append(strings.Split(s.values, " | "), "NULL")
			return values[g.random.IntN(len(values))]
		})))
	}
	return "INSERT INTO " + table + " VALUES " + strings.Join(rows, ", ")
}

// query shows every bit of each value.
func (g generator) query(table string) string {
	return "SELECT id, " + g.each(func(name string, s sample) string {
		if strings.HasPrefix(s.typ, "float") || strings.HasPrefix(s.typ, "double") {
			return "CAST(" + name + " AS DOUBLE)"
		} else if strings.Contains(s.typ, "blob") || s.typ == "text" {
			return "SHA2(" + name + ", 224)"
		}
		return name
	}) + " FROM " + table + " ORDER BY id"
}

// A keyless row is found by all its values, so changing one proves that the copy and the stream gave the same.
func TestEveryTypeBetweenLikeServers(t *testing.T) {
	onEach(t, func(p *pair) {
		g := newGenerator(append(append([]sample{}, portable...), peculiar...)...)
		if p.maria {
			g.samples = append(g.samples, onlyMariaDB...)
		}
		n := rig.Size(30, 100)
		p.src.Exec("SET sql_mode = 'ALLOW_INVALID_DATES'", g.create("keyed", "int PRIMARY KEY"), g.create("keyless", "int"), g.insert("keyed", 0, n), g.insert("keyless", 0, n))
		p.mirror("keyed", "keyless")
		p.same(g.query("keyed"), g.query("keyless"))
		for _, table := range []string{"keyed", "keyless"} {
			p.src.Exec(g.insert(table, n, 2*n))
			p.same(g.query(table))
			p.src.Exec("UPDATE "+table+" SET c0 = 5", "DELETE FROM "+table+" WHERE id % 3 = 0")
			p.same(g.query(table))
		}
		p.copies(2)
		const columns = "SELECT COLUMN_TYPE, COLLATION_NAME FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = 'keyed' ORDER BY ORDINAL_POSITION"
		p.same(columns)
	})
}

// Each value goes out to an unlike engine and comes back to a server, where it must equal its original.
func TestPortableTypesThereAndBack(t *testing.T) {
	onEach(t, func(p *pair) {
		g := newGenerator(portable...)
		p.src.Exec(g.create("t", "int PRIMARY KEY"), g.insert("t", 0, 30))
		pg, second := rig.SharedPostgres(p.t).NewDatabase(p.t), p.src.Server.NewDatabase(p.t)
		p.attach("pg", pg.SuperURL())
		p.attach("second", second.TargetURL())
		p.Exec("CREATE DATABASE here; USE src; EXEC sp_cdc_enable_db; EXEC sp_cdc_enable_table '" + p.src.Name + "', 't', @role_name = NULL, @capture_instance = 't'")
		for _, hop := range [][2]string{{"src", "pg"}, {"pg", "dst"}, {"src", "here"}, {"here", "second"}} {
			p.subscribe(hop[0], hop[1], "t")
		}
		p.src.Exec(g.insert("t", 30, 60), "UPDATE t SET c0 = 1 WHERE id % 2 = 0", "DELETE FROM t WHERE id % 7 = 0")
		p.Exec("EXEC sp_cdc_wait 'pg'; EXEC sp_cdc_wait 'dst'; EXEC sp_cdc_wait 'here'; EXEC sp_cdc_wait 'second'")
		differing := g.each(func(name string, s sample) string {
			a, b := "a."+name, "b."+name
			if strings.Contains(s.typ, "char") || strings.Contains(s.typ, "text") || strings.Contains(s.typ, "('") {
				a, b = "HEX(CONVERT("+a+" USING utf8mb4))", "HEX("+b+")"
			} else if strings.HasPrefix(s.typ, "time") && !strings.HasPrefix(s.typ, "timestamp") {
				b = "CAST(" + b + " AS TIME(6))"
			}
			return fmt.Sprintf("IF(%s <=> %s, NULL, '%s')", a, b, name)
		})
		for _, back := range []*rig.MySQLDatabase{p.dst, second} {
			back.Expect("SELECT COUNT(*) FROM t", p.src.Value("SELECT COUNT(*) FROM t"))
			p.src.Expect("SELECT DISTINCT CONCAT_WS(' ', "+differing+") FROM t a JOIN "+back.Name+".t b USING (id)", "")
		}
		if rows := p.Query("SELECT * FROM src.cdc.t_CT WHERE __$operation = 2"); len(rows) != 30 {
			p.t.Fatalf("the change table has %d inserts", len(rows))
		}
	})
}

func TestValuesThatPostgresCannotHold(t *testing.T) {
	onEach(t, func(p *pair) {
		pg := rig.SharedPostgres(p.t).NewDatabase(p.t)
		p.attach("pg", pg.SuperURL())
		p.src.Exec("SET sql_mode = ''", "CREATE TABLE t (id int PRIMARY KEY, d date, s text)")
		p.subscribe("src", "pg", "t")
		p.src.Exec("INSERT INTO t VALUES (1, '0000-00-00', 'a'), (2, '2024-00-15', CONCAT('a', CHAR(0)))")
		p.Refuses("EXEC sp_cdc_wait 'pg'", 50017, "id = 1", "column d", "@on_invalid")
		p.Exec("EXEC sp_cdc_change_mapping 'pg', 't', @on_invalid = 'null'; EXEC sp_cdc_start_mirror 'pg'; EXEC sp_cdc_wait 'pg'")
		pg.Super.Expect(allOfT, "1|NULL|a", "2|NULL|NULL")

		pg.Exec("CREATE TABLE words (w text PRIMARY KEY); INSERT INTO words VALUES ('a'), ('A'), ('a ')")
		p.subscribe("pg", "dst", "words")
		p.dst.Expect("SELECT COUNT(*) FROM words", "3")
		pg.Exec("INSERT INTO words VALUES (repeat('x', 768) || ' ')")
		p.Refuses("EXEC sp_cdc_wait 'dst'", 50017, "words", "'w'")
	})
}
