package mysql

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

// sample is a type with its edge values, separated by " | ".
type sample struct{ typ, values string }

// portable has the values of MySQL's types that every engine can hold.
var portable = []sample{
	{"tinyint", "-128 | 127"}, {"tinyint unsigned", "255 | 0"}, {"smallint", "-32768"}, {"smallint unsigned", "65535"}, {"year", "1901 | 2155 | 0"},
	{"mediumint", "-8388608"}, {"mediumint unsigned", "16777215"}, {"int", "-2147483648"}, {"boolean", "0 | 1"},
	{"bigint", "-9223372036854775808 | 9007199254740993"}, {"bigint unsigned", "18446744073709551615"},
	{"bit(1)", "0 | 1"}, {"bit(9)", "257"}, {"bit(64)", "18446744073709551615 | 0"},
	{"decimal(65,30)", "-0.000000000000000000000000000001 | 0 | 99999999999999999999999999999999999.5"}, {"decimal(4,4)", "-0.9999 | 0"},
	{"float", "1.2345678 | -3.4028234e38 | 1.1754944e-38 | 16777217"}, {"double", "0.1 | 1.7976931348623157e308 | -5e-324"},
	{"date", "'1000-01-01' | '9999-12-31'"}, {"datetime(6)", "'2024-10-27 02:30:00.000001' | '9999-12-31 23:59:59.999999'"},
	{"timestamp(3) NULL", "'1970-01-01 00:00:01' | '2024-10-27 00:30:00' | '2024-10-27 01:30:00' | '2038-01-19 03:14:07.5'"},
	{"time(6)", "'838:59:58.999999' | '-00:00:00.000001' | '00:00:00'"}, {"time", "'838:59:59' | '-838:59:59'"},
	{"char(4)", "'' | 'é' | ' a'"}, {"char(100)", "'😀'"}, {"varchar(300)", `'' | 'a ' | '\\N' | 'NULL' | 'it''s\t\n\\' | 'a|b'`},
	{"tinytext", "REPEAT('é', 100)"}, {"text", "'😀' | REPEAT('x', 9000)"}, {"mediumtext", "' '"}, {"longtext", `'\r\n'`},
	{"binary(4)", "x'61000000' | x'00000000'"}, {"varbinary(9)", "'' | x'00ff275c00'"},
	{"tinyblob", "x'00'"}, {"blob", "x'5c78'"}, {"mediumblob", "'' | x'ff'"}, {"longblob", "UNHEX(REPEAT('00ff', 3000))"},
	{`enum('a','it''s','x,y','2')`, `'a' | 'it''s' | 'x,y' | '2'`}, {"set('a','b','c')", "'' | 'c,a'"},
	{"json", `'null' | '"text"' | '1.0' | '{"b": [1, 2.5, 1e300, null], "aa": "é\\n, \\":", "c": 18446744073709551615}'`},
	{"point", "POINT(1, 2)"}, {"geometry", "ST_GeomFromText('LINESTRING(0 0, 1 1)')"}, {"linestring", "ST_GeomFromText('LINESTRING(0 0, 0.1 1)')"},
	{"polygon", "ST_GeomFromText('POLYGON((0 0, 1 0, 1 1, 0 0))')"}, {"multipoint", "ST_GeomFromText('MULTIPOINT(0 0, 1 1)')"},
	{"multilinestring", "ST_GeomFromText('MULTILINESTRING((0 0, 1 1))')"}, {"multipolygon", "ST_GeomFromText('MULTIPOLYGON(((0 0, 1 0, 1 1, 0 0)))')"},
	{"geometrycollection", "ST_GeomFromText('GEOMETRYCOLLECTION(POINT(1 2))')"},
}

// onServers has those that an embedded database cannot define.
var onServers = []sample{
	{"int(5) unsigned zerofill", "7 | 4294967295"}, {"decimal(6,2) zerofill", "1.5"}, {"double(9,2)", "1.25 | 0.1"}, {"float(7,3) unsigned", "0.1"},
	{"time(2)", "'-838:59:59' | '-00:00:00.01' | '-01:00:00.5'"}, {"time(3)", "'-00:00:01.001'"}, {"date", "'0001-01-01' | '0999-12-31'"},
	{"varchar(9) CHARACTER SET latin1", "_latin1 x'80819D' | 'abc'"}, {"varchar(9) CHARACTER SET sjis", "'日本' | 'abc'"},
	{"char(3) CHARACTER SET utf16", "'😀' | 'a'"}, {"varchar(3) COLLATE utf8mb4_bin", "'a' | 'A'"}, {"set('a','b','é') CHARACTER SET latin1", "'' | 'a,é'"},
	{`enum('a\\b','','(c)')`, "1 | 2 | 3"}, {"enum('a','A') COLLATE utf8mb4_bin", "1 | 2"}, {"char(0)", "''"}, {"binary(0)", "''"},
}

var onlyMariaDB = []sample{
	{"uuid", "'123e4567-e89b-12d3-a456-426655440000' | '00000000-0000-0000-0000-000000000000' | 'f81d4fae-7dec-41d0-a765-00a0c91e6b00' | '018f3c9e-7dec-71d0-a765-00a0c91e6b00'"},
	{"inet6", "'::' | '2001:db8::' | '::ffff:1.2.3.4' | '::1.2.3.4' | '1:0:2:3:4:5:6:7' | '1:2:3:4:5:6:7:0'"}, {"inet4", "'10.0.0.0'"},
	{"decimal(40,38)", "-0.00000000000000000000000000000000000001"},
}

var onlyMySQL = []sample{{"point SRID 4326", "ST_GeomFromText('POINT(10 20)', 4326)"}}

// wideLabels are those that MySQL 8 shows a reader in no way.
var wideLabels = []sample{{"set('a','😀')", "2 | 3"}, {"enum('😀','😁','?') COLLATE utf8mb4_bin", "1 | 2 | 3"}}

var vectors = []sample{{"vector(2)", "x'0000803f00000040' | x'0000803f'"}}

// peculiar has the values that some unlike engine cannot hold.
var peculiar = []sample{
	{"date", "'0000-00-00' | '2024-00-15' | '2023-02-31' | '0000-01-01'"}, {"datetime(2)", "'0000-00-00' | '2024-00-15 01:02:03.5' | '0000-00-00 01:02:03'"},
	{"timestamp NULL", "0"}, {"enum('a','b')", "'invalid' | 'b'"}, {"tinytext", "CONCAT('a', CHAR(0))"}, {"boolean", "2"},
	{"json", `'"a\\u0000"' | '"\\\\u0000"'`},
}

var postgresPortable = []sample{
	{"boolean", "true | false"}, {"smallint", "-32768"}, {"integer", "2147483647"}, {"bigint", "-9223372036854775808 | 9007199254740993"}, {"oid", "4294967295"},
	{"numeric(65,30)", "-0.000000000000000000000000000001 | 99999999999999999999999999999999999.5"}, {"numeric", "0 | -1.50 | 12345678901234567890.123456789"},
	{"real", "1.2345678 | -3.4028234e38 | 1e-45"}, {"double precision", "0.1 | 1.7976931348623157e308 | -5e-324"},
	{"date", "'0001-01-01' | '9999-12-31'"}, {"timestamp", "'0001-01-01' | '9999-12-31 23:59:59.999999'"},
	{"timestamptz(3)", "'2024-10-27 02:30:00+02' | '2024-10-27 02:30:00+01' | '2500-01-01 00:00:00.5+00'"}, {"time", "'00:00:00.000001' | '24:00'"},
	{"interval", "'1 year -2 days 3.5 seconds' | '0'"}, {"char(4)", "'é' | ''"}, {"varchar(9)", `'' | 'a ' | '\N' | 'NULL'`}, {"varchar", "' '"},
	{"text", `'😀' | repeat('x', 9000) | E'it''s\t\n\\'`}, {"bytea", `'' | '\x00ff275c00'`}, {"uuid", "'123e4567-e89b-12d3-a456-426655440000'"},
	{"json", `'null' | '{"a": 1,  "a": 2}'`}, {"jsonb", `'null' | '"text"' | '[1.0, 18446744073709551615, {"é": null}]'`},
	{"integer[]", "'{}' | '{1,NULL}'"}, {"text[]", `'{"a,b","NULL",""}'`},
}

// onlyPostgres has those that an embedded database cannot define.
var onlyPostgres = []sample{
	{"numeric", "1e80 | 1e-80 | 'NaN' | '-Infinity'"}, {"numeric(3,-2)", "12300"}, {"numeric(2,5)", "0.00099"}, {"numeric(80,40)", "1.5"}, {"time(0)", "'23:59:59'"},
	{"jsonb", "'123456789012345678901234567890.1'"}, {"integer[]", "'[0:1]={1,NULL}' | '{{1},{2}}'"}, {"timetz", "'01:02:03+05:30'"}, {"money", "'-1234.5'"},
	{"bit(9)", "B'100000001'"}, {"varbit", "B''"}, {"inet", "'10.0.0.1/8'"}, {"cidr", "'::/0'"}, {"macaddr", "'08:00:2b:01:02:03'"}, {"macaddr8", "'08:00:2b:01:02:03:04:05'"},
	{"xml", "'<a>&amp;</a>'"}, {"int4range", "'empty' | '[1,)'"}, {"tstzmultirange", "'{[2024-01-01,2024-02-01)}'"}, {"tsvector", "'a:1 b'"}, {"tsquery", "'a & !b'"},
	{"point", "'(0.1,2)'"}, {"line", "'{1,2,3}'"}, {"lseg", "'[(0,0),(1,1)]'"}, {"box", "'(1,1),(0,0)'"}, {"path", "'[(0,0),(1,1)]'"},
	{"polygon", "'((0,0),(1,1),(1,0))'"}, {"circle", "'<(0,0),1>'"}, {"pg_lsn", "'16/B374D848'"}, {"jsonpath", "'$.a'"}, {"name", "'a'"}, {`"char"`, "'a'"},
}

var postgresPeculiar = []sample{
	{"date", "'infinity' | '0044-03-15 BC' | '10000-01-01' | '0002-11-30 BC'"}, {"timestamp", "'-infinity' | '0001-12-31 23:59:59 BC'"},
	{"real", "'NaN' | '-Infinity' | '-0'"}, {"double precision", "'Infinity' | '-0'"}, {"numeric(5,2)", "'NaN'"},
}

// randomValues make literals that every engine reads alike.
var randomValues = map[string]func(*rand.Rand) string{
	"bigint":           func(r *rand.Rand) string { return fmt.Sprint(int64(r.Uint64())) },
	"bigint unsigned":  func(r *rand.Rand) string { return fmt.Sprint(r.Uint64()) },
	"decimal(65,30)":   randomDecimal,
	"numeric(65,30)":   randomDecimal,
	"float":            randomSingle,
	"real":             randomSingle,
	"double":           randomDouble,
	"double precision": randomDouble,
	"datetime(6)":      randomMoment,
	"timestamp":        randomMoment,
	"time(6)": func(r *rand.Rand) string {
		return fmt.Sprintf("'%s%02d:%02d:%02d.%06d'", "-"[:r.IntN(2)], r.IntN(838), r.IntN(60), r.IntN(60), r.IntN(1e6))
	},
	"text": func(r *rand.Rand) string {
		letters, text := []string{"a", "A", " ", "''", `"`, "\n", "é", "日", "😀", "%", "?"}, "'"
		for range r.IntN(20) {
			text += letters[r.IntN(len(letters))]
		}
		return text + "'"
	},
}

func randomDecimal(r *rand.Rand) string { return fmt.Sprintf("%d.%d", int64(r.Uint64()), r.Uint64()) }

func randomSingle(r *rand.Rand) string {
	return fmt.Sprintf("%.17e", float32(math.Ldexp(r.Float64()-0.5, r.IntN(200)-100)))
}

func randomDouble(r *rand.Rand) string {
	return fmt.Sprintf("%.17e", math.Ldexp(r.Float64()-0.5, r.IntN(2000)-1000))
}

func randomMoment(r *rand.Rand) string {
	return fmt.Sprintf("'%d-%02d-%02d %02d:%02d:%02d.%06d'", 1000+r.IntN(9000), 1+r.IntN(12), 1+r.IntN(28), r.IntN(24), r.IntN(60), r.IntN(60), r.IntN(1e6))
}

// generator makes a table with a column for each sample, and seeded rows for it.
type generator struct {
	samples []sample
	random  *rand.Rand
}

func newGenerator(samples ...[]sample) generator {
	return generator{slices.Concat(samples...), rand.New(rand.NewPCG(7, 7))}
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

// insert begins with each edge value in turn, and goes on at random.
func (g generator) insert(table string, from, to int) string {
	var rows []string
	for id := from; id < to; id++ {
		rows = append(rows, fmt.Sprintf("(%d, %s)", id, g.each(func(_ string, s sample) string {
			values := append(strings.Split(s.values, " | "), "NULL")
			if id-from < len(values) {
				return values[id-from]
			} else if random := randomValues[s.typ]; random != nil {
				return random(g.random)
			}
			return values[g.random.IntN(len(values))]
		})))
	}
	return "INSERT INTO " + table + " VALUES " + strings.Join(rows, ", ")
}
