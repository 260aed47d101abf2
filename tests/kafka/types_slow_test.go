//go:build slow

package kafka_test

import (
	"fmt"
	"strings"
)

// sample is a type with some of its values, separated by " | ".
type sample struct{ typ, values string }

// samples is a table with a column for each, which is named for its type.
type samples []sample

func (s sample) column() string {
	return strings.NewReplacer("[]", "s", " ", "_", "(", "_", ",", "_", ")", "", `"`, "_", "'", "", "-", "_").Replace("a_" + s.typ)
}

func (all samples) each(format func(sample) string) string {
	var parts []string
	for _, s := range all {
		parts = append(parts, format(s))
	}
	return strings.Join(parts, ", ")
}

func (all samples) create(table, constraint string) string {
	return fmt.Sprintf("CREATE TABLE %s (id int PRIMARY KEY, %s)", table, all.each(func(s sample) string { return s.column() + " " + s.typ + constraint }))
}

// insert has rows from the id first, until every value has been in one. A column that has run out of them has rest, or else its first again.
func (all samples) insert(table string, first int, rest string) string {
	var rows []string
	for more := true; more; {
		more = false
		rows = append(rows, fmt.Sprintf("(%d, %s)", first+len(rows), all.each(func(s sample) string {
			values := strings.Split(s.values, " | ")
			if len(rows) < len(values) {
				more = true
				return values[len(rows)]
			} else if rest == "" {
				return values[0]
			}
			return rest
		})))
	}
	return "INSERT INTO " + table + " VALUES " + strings.Join(rows, ", ")
}

const userTypes = `CREATE TYPE mood AS ENUM ('sad', 'a,b'); CREATE TYPE pair AS (n int, s text);
	CREATE DOMAIN amount AS numeric(10,2); CREATE DOMAIN price AS amount; CREATE DOMAIN feeling AS mood;
	CREATE DOMAIN moment AS timestamp(3); CREATE DOMAIN document AS json; CREATE DOMAIN list AS int[]`

const (
	days   = "'2024-02-29' | '0044-03-15 BC' | '0001-01-01 BC' | '0001-01-01' | '1582-10-10' | '10000-01-01' | 'infinity' | '-infinity'"
	floats = "0.1 | 1 | '-0' | 1e10 | 1e-7 | 'NaN' | 'Infinity' | '-Infinity'"
	aUUID  = "123e4567-e89b-12d3-a456-426655440000"
)

// postgresKeys are types that can be a key, and whose keys have the same bytes on both sides.
var postgresKeys = samples{
	{"boolean", "true | false"}, {"smallint", "-32768"}, {"bigint", "9007199254740993 | -9223372036854775808"},
	{"numeric", "-1.50 | 0.000 | 1e30 | 128 | -128 | -129 | 1e-40 | repeat('123456789', 20)::numeric"}, {"numeric(10,2)", "-1.28 | 0 | 99999999.99"},
	{"date", days + " | '5874897-12-31'"}, {"timestamp", days + " | '1969-12-31 23:59:59.999999'"},
	{"timestamptz", days + " | '2024-02-29 01:02:03.5+01' | '294276-12-31 23:59:59.999999'"},
	{"char(4)", "'é' | ''"}, {"varchar(9)", "'NULL'"}, {"text", `E'😀日\t\n\x01\x1f\x7f\u2028/<"\\' | ''`}, {"bytea", `'\x00ff' | ''`}, {"uuid", "'" + aUUID + "'"},
}

var postgresTypes = append(samples{
	{"integer", "2147483647"}, {"oid", "4294967295"}, {"real", floats + " | 1.2345678"}, {"float8", floats + " | 0.30000000000000004 | 1e300"},
	{"numeric(2,5)", "0.00099"}, {"numeric(10)", "5"}, {"money", "'-1234.5' | '92233720368547758.07' | '-92233720368547758.08'"},
	{"time", "'23:59:59.999999' | '24:00'"}, {"time(3)", "'01:02:03.5'"}, {"time(0)", "'01:02:03'"},
	{"timetz", "'01:02:03.5+05:30' | '24:00+00' | '23:00-08' | '12:00:00.000001+00'"},
	{"timestamp(3)", days + " | '1969-12-31 23:59:59.5'"}, {"timestamp(4)", "'2024-01-01 00:00:00.1234'"}, {"timestamptz(3)", "'2024-02-29 01:02:03.5'"}, {"timestamptz(0)", "'2024-02-29'"},
	{"interval", "'1 year -2 days 3.5 s' | '0' | '1 mon' | '-00:00:00.000001' | '-1 day +1000:00:00'"}, {`"char"`, `'a' | '\377'`},
	{"json", `'{"a": 1,  "a": 9007199254740993}' | 'null'`}, {"jsonb", `'[1.0, "é"]'`}, {"xml", "'<a>&amp;</a>'"}, {"tsvector", "'a:1 b'"},
	{"bit", "B'1' | B'0'"}, {"bit(9)", "B'100000001' | B'000000001' | B'000000000'"}, {"varbit", "B'10' | B'' | repeat('1', 70)::varbit"}, {"varbit(1)", "B'1'"},
	{"inet", "'10.0.0.1/8'"}, {"cidr", "'::/0'"}, {"macaddr", "'08:00:2b:01:02:03'"}, {"macaddr8", "'08:00:2b:01:02:03:04:05'"},
	{"int4range", "'[1,)'"}, {"int8range", "'empty'"}, {"numrange", "'[1.0,2]'"}, {"daterange", "'[2024-01-01,)'"}, {"tsrange", "'[2024-01-01,)'"}, {"tstzrange", "'[2024-01-01,)'"},
	{"point", "'(0.1,2)' | '(NaN,Infinity)'"}, {"mood", "'sad' | 'a,b'"}, {"feeling", "'sad'"}, {"price", "1.5"}, {"moment", "'2024-01-01'"}, {"document", "'1'"}, {"list", "'{1}'"},
	{"citext", "'A'"}, {"hstore", `'a=>NULL, "b c"=>"\"é"' | ''`}, {"ltree", "'a.b'"}, {"isbn", "'0-393-04002-X'"},
	{"int[]", "'{1,NULL}' | '{}' | '[0:1]={1,2}'"}, {"smallint[]", "'{1}'"}, {"bigint[]", "'{9007199254740993}'"}, {"bool[]", "'{t,f}'"}, {"oid[]", "'{1}'"},
	{"real[]", "'{1.5,NaN}'"}, {"float8[]", "'{0.1}'"}, {"numeric[]", "'{1.50,NULL}'"}, {"numeric(10,2)[]", "'{1.5}'"},
	{"text[]", `'{"a,b","NULL",NULL,"","\\\"","{"}'`}, {"varchar(9)[]", "'{a}'"}, {"char(3)[]", "'{a}'"}, {"bytea[]", `'{"\\x00ff"}'`},
	{"date[]", "'{2024-01-01,infinity}'"}, {"time[]", "'{01:02:03.123456}'"}, {"time(3)[]", "'{01:02:03.5}'"}, {"timetz[]", "'{01:02:03.5+01}'"},
	{"timestamp[]", "'{2024-01-01 01:02:03.123456}'"}, {"timestamp(3)[]", "'{2024-01-01}'"}, {"timestamptz[]", "'{2024-01-01 01:02:03.5}'"},
	{"uuid[]", "'{" + aUUID + "}'"}, {"json[]", `'{"{\"a\": 1}"}'`}, {"jsonb[]", "'{1}'"}, {"inet[]", "'{10.0.0.1}'"}, {"int4range[]", `'{"[1,2)"}'`},
	{"citext[]", "'{a}'"}, {"ltree[]", "'{a.b}'"}, {"hstore[]", "'{a=>b}'"},
}, postgresKeys...)

// postgresFigures are never required.
var postgresFigures = samples{
	{"line", "'{1,2,3}'"}, {"circle", "'<(0.5,-1),2>'"}, {"box", "'(3,4),(1,2)' | '(1,1),(1,1)'"}, {"lseg", "'[(0,0),(1,1e300)]'"},
	{"path", "'[(0,0),(1,1),(2,0)]' | '((0,0),(1,1),(2,0))' | '[(1,2)]'"}, {"polygon", "'((0,0),(1,1),(1,0))' | '((0,0),(1,1),(1,0),(0,0))' | '((1,2))'"},
}

// postgresToasted are the types for which Debezium has a marker. Each value is large enough to be moved out of a row that is too long.
var postgresToasted = samples{
	{"text", "repeat('x', 99)"}, {"bytea", "repeat('x', 99)::bytea"}, {"jsonb", "to_jsonb(repeat('x', 99))"}, {"xml", "repeat('x', 99)::xml"},
	{"hstore", "hstore('a', repeat('x', 99))"}, {"int[]", "'{1,2,3}'"}, {"bigint[]", "'{1,2}'"}, {"date[]", "'{2024-01-01,2024-01-02}'"},
	{"text[]", "'{a,b,c}'"}, {"jsonb[]", "'{1,2}'"}, {"uuid[]", "'{" + aUUID + "}'"}, {"bytea[]", "'{a,b,c}'"},
}

// postgresDifferences has the values of docs/kafka-records.md on which the two differ. A field that Debezium leaves out is "".
var postgresDifferences = []struct {
	sample
	ours, theirs string
}{
	{sample{"pair", "'(1,a)'"}, `"(1,a)"`, ""},
	{sample{"int4multirange", "'{[1,3)}'"}, `"{[1,3)}"`, ""},
	{sample{"tsquery", "'a & !b'"}, `"'a' & !'b'"`, ""},
	{sample{"pg_lsn", "'16/B374D848'"}, `"16/B374D848"`, ""},
	{sample{"interval[]", "'{1 day}'"}, `"{\"1 day\"}"`, ""},
	{sample{"amount[]", "'{1.5}'"}, `["1.50"]`, ""},
	{sample{"mood[]", "'{sad}'"}, `["sad"]`, `["sad"]`},
	{sample{"hstore", "'zz=>1, b=>2'"}, `"{\"b\":\"2\",\"zz\":\"1\"}"`, `"{\"zz\":\"1\",\"b\":\"2\"}"`},
	{sample{"name", "'a'"}, `"a"`, "null"},
	{sample{"interval", "'8.2 s'"}, "8200000", "8199999"},
	{sample{"timetz", "'12:00-15:59:59'"}, `"03:59:59Z"`, "null"},
	{sample{"text DEFAULT 'x'", "NULL"}, "null", `"x"`},
}

var mysqlTypes = samples{
	{"tinyint", "-128"}, {"tinyint unsigned", "255"}, {"boolean", "1 | 2"}, {"smallint", "-32768"}, {"smallint unsigned", "65535"},
	{"mediumint", "-8388608"}, {"mediumint unsigned", "16777215"}, {"int", "-2147483648"}, {"int unsigned", "4294967295"}, {"int(5) zerofill", "7"},
	{"bigint", "9007199254740993"}, {"bigint unsigned", "18446744073709551615 | 0"}, {"decimal(65,30)", "-1.5 | 99999999999999999999999999999999999.5"},
	{"float", "1.25 | 0.1"}, {"float(7,3)", "0.1"}, {"double", "0.1 | 1e300"}, {"bit(1)", "1 | 0"}, {"bit(9)", "257 | 1"}, {"bit(64)", "18446744073709551615"},
	{"year", "1901"}, {"date", "'1000-01-01' | '9999-12-31'"}, {"time", "'-838:59:59'"}, {"time(6)", "'01:02:03.000001'"},
	{"datetime", "'2024-01-01 01:02:03'"}, {"datetime(3)", "'2024-01-01 01:02:03.5'"}, {"datetime(6)", "'1969-12-31 23:59:59.999999'"},
	{"timestamp", "'2024-01-01 01:02:03'"}, {"timestamp(6)", "'2024-01-01 01:02:03.123456'"},
	{"char(4)", "'é'"}, {"varchar(9) CHARACTER SET latin1", "'é'"}, {"text", `'😀\n"'`}, {"binary(4)", "x'61'"}, {"varbinary(4)", "''"}, {"blob", "x'00ff'"},
	{"enum('a','its','x,y')", "'x,y' | 'its'"}, {"set('a','b','c')", "'c,a' | ''"}, {"json", `'[9007199254740993]' | '"é"'`},
	{"point", "POINT(1, 2) | ST_GeomFromText('POINT(10 20)', 4326)"}, {"polygon", "ST_GeomFromText('POLYGON((0 0, 1 0, 1 1, 0 0))')"},
	{"geometry", "ST_GeomFromText('LINESTRING(0 0, 1 1)', 4326)"}, {"vector(2)", "x'0000803f00000040'"},
}
