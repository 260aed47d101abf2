package mirror_test

import "strings"

var textSamples = []string{
	"a", "A", "", " ", "a ", "NULL", `\N`, `\.`, "\n\\.\n", "tab\there", "line\r\nbreak", `back\slash\`, `it's "quoted"`,
	"{a,b}", "(,)", "é😀\u200b\U0010ffff", "\x01\x7f", "$1 %s ? --",
}

var (
	dateSamples = []string{"2024-02-29", "0044-03-15 BC", "4713-01-01 BC", "0001-01-01", "1582-10-10", "10000-01-01", "infinity", "-infinity"}
	timeSamples = []string{"00:00", "24:00", "23:59:59.999999", "12:00:00.000001"}
	jsonSamples = []string{
		`null`, `"null"`, `"text"`, `1.0`, `1.00`, `9007199254740993`, `1e400`, `{"a": 1, "a": 2}`, ` {"b":1 ,"a":[ ]} `, `"\u00e9\n\\\""`,
		`[0.1234567890123456789012345678901234567890]`,
	}
	floatSamples = []string{"0", "-0", "NaN", "Infinity", "-Infinity", "0.1", "1.2345678"}
)

func with(samples []string, more ...string) []string { return append(more, samples...) }

// builtinSamples has at least two unequal values, in text, for each type of PostgreSQL's own.
// The reg types name objects that have other OIDs on the target.
var builtinSamples = map[string][]string{
	"aclitem":        {"postgres=arwdDxt/postgres", "=r/postgres"},
	"bit":            {"0", "1"},
	"bool":           {"t", "f"},
	"box":            {"(2,2),(0,0)", "(4,1),(0,0)", "(0.1,1e300),(-0,-1e-300)"},
	"bpchar":         textSamples,
	"bytea":          {`\x`, `\x00`, `\x61000000`, `\x5c2e0a`, `\xffffffff`, `\x` + strings.Repeat("00ff", 300)},
	"char":           {"a", "", `\377`, `\`, " "},
	"cid":            {"0", "4294967295"},
	"cidr":           {"192.0.2.0/24", "2001:db8::/32", "0.0.0.0/0"},
	"circle":         {"<(0,0),1>", "<(5,5),1>", "<(0.1,-0),0>"},
	"date":           with(dateSamples, "5874897-12-31"),
	"datemultirange": {"{}", "{[2024-01-01,2024-02-01),[2025-01-01,)}"},
	"daterange":      {"empty", "(,)", "[-infinity,infinity]", `["0044-03-15 BC",2024-02-29)`},
	"float4":         with(floatSamples, "3.4028235e38", "1e-45", "16777217"),
	"float8":         with(floatSamples, "1.7976931348623157e308", "5e-324", "0.30000000000000004", "9007199254740993"),
	"inet":           {"192.0.2.1", "192.0.2.1/24", "::ffff:192.0.2.1", "2001:db8::1/64"},
	"int2":           {"0", "-32768", "32767"},
	"int2vector":     {"1 2 -3", "7", ""},
	"int4":           {"0", "-2147483648", "2147483647"},
	"int4multirange": {"{}", "{(,0),[1,3)}"},
	"int4range":      {"empty", "(,)", "[1,2)", "[-2147483648,2147483647)"},
	"int8":           {"0", "-9223372036854775808", "9223372036854775807", "9007199254740993"},
	"int8multirange": {"{}", "{[1,3),[9007199254740993,)}"},
	"int8range":      {"empty", "(,0]", "[9007199254740993,9223372036854775807)"},
	"interval":       {"0", "1 mon", "30 days", "720 hours", "-1 year 2 days -00:00:00.01", "178000000 years", "-2562047788:00:54.775807"},
	"json":           with(jsonSamples, `"\u0000"`),
	"jsonb":          jsonSamples,
	"jsonpath":       {"$", `strict $.a[*] ? (@ > 1.50 && @ like_regex "^\\d" flag "i")`},
	"line":           {"{1,-1,0}", "{2,-2,0}", "{0.1,1e300,-0}"},
	"lseg":           {"[(0,0),(1,1)]", "[(0,0),(1,1.0000001)]"},
	"macaddr":        {"00:00:00:00:00:00", "08:00:2b:01:02:ff"},
	"macaddr8":       {"00:00:00:00:00:00:00:00", "08:00:2b:01:02:03:04:ff"},
	"money":          {"0", "-92233720368547758.08", "92233720368547758.07", "1234.50"},
	"name":           with(textSamples, strings.Repeat("n", 63)),
	"numeric": {"0", "0.000", "1.0", "1.00", "NaN", "Infinity", "-Infinity", "9007199254740993", "1e-1000", "1e1000",
		"-1234567890123456789012345678901234567890.0123456789"},
	"nummultirange":  {"{}", "{[1.0,2.00),(3,)}"},
	"numrange":       {"empty", "[1.0,2]", "[1.00,2]", "(,NaN]"},
	"oid":            {"0", "4294967295"},
	"oidvector":      {"1 2 4294967295", "7", ""},
	"path":           {"[(0,0),(1,1)]", "((0,0),(1,1))", "[(5,5),(0.1,6)]"},
	"pg_lsn":         {"0/0", "FFFFFFFF/FFFFFFFF"},
	"pg_snapshot":    {"10:20:10,14,15", "5:5:"},
	"point":          {"(0,0)", "(-0,0)", "(0.0000001,0)", "(NaN,Infinity)"},
	"polygon":        {"((0,0),(1,1),(1,0))", "((1,1),(1,0),(0,0))", "((0.1,0))"},
	"refcursor":      textSamples,
	"regclass":       {"named.anchor", "pg_class", "-"},
	"regcollation":   {"named.anchor", `"C"`},
	"regconfig":      {"named.anchor", "english"},
	"regdictionary":  {"named.anchor", "simple"},
	"regnamespace":   {"named", "pg_catalog"},
	"regoper":        {"named.===", "||/"},
	"regoperator":    {"named.===(int,int)", "+(int,int)"},
	"regproc":        {"named.anchor", "now"},
	"regprocedure":   {"named.anchor(int,int)", "abs(int)"},
	"regrole":        {"postgres", "pg_monitor"},
	"regtype":        {"named.anchor", "int", "timestamptz[]"},
	"text":           textSamples,
	"tid":            {"(0,0)", "(4294967295,65535)"},
	"time":           timeSamples,
	"timestamp":      with(dateSamples, "294276-12-31 23:59:59.999999", "2024-03-31 02:30", "1999-12-31 23:59:59.999999"),
	"timestamptz":    with(dateSamples, "2024-10-27 02:30+02", "2024-10-27 02:30+01", "1883-11-18 12:00-04:56:02", "294276-12-31 23:59:59.999999+00"),
	"timetz":         with(timeSamples, "12:00+15:59", "12:00-15:59:59", "13:00+01", "12:00+00"),
	"tsmultirange":   {"{}", `{["2024-01-01 00:00:00.000001",infinity]}`},
	"tsquery":        {"a", "", `'it''s':*AB & !(b <2> c | d)`},
	"tsrange":        {"empty", "(,)", `["0044-03-15 12:00 BC",infinity)`},
	"tstzmultirange": {"{}", `{["2024-10-27 02:30+02","2024-10-27 02:30+01")}`},
	"tstzrange":      {"empty", `["2024-10-27 02:30+02","2024-10-27 02:30+01")`},
	"tsvector":       {"a", "", `'it''s':1A,2 'é\\':16383`},
	"txid_snapshot":  {"10:20:10,14,15", "5:5:"},
	"uuid":           {"00000000-0000-0000-0000-000000000000", "ffffffff-ffff-ffff-ffff-ffffffffff00"},
	"varbit":         {"", "0", "00", "10", strings.Repeat("1", 65)},
	"varchar":        textSamples,
	"xid":            {"0", "4294967295"},
	"xid8":           {"0", "18446744073709551615"},
	"xml":            {"<a/>", "<a></a>", "", "text <b>é</b> &amp;", `<?xml version="1.0" standalone="yes"?><a/>`, "<!DOCTYPE a>\n<a/>"},
}

// outputOnly are the types that PostgreSQL stores but accepts from no client.
var outputOnly = []string{
	"gtsvector", "pg_brin_bloom_summary", "pg_brin_minmax_multi_summary", "pg_dependencies", "pg_mcv_list", "pg_ndistinct", "pg_node_tree",
}

// namedObjects are what the reg samples refer to.
const namedObjects = `
	CREATE SCHEMA named; GRANT USAGE ON SCHEMA named TO PUBLIC;
	CREATE VIEW named.anchor AS SELECT 1;
	CREATE COLLATION named.anchor FROM "C";
	CREATE TEXT SEARCH CONFIGURATION named.anchor (COPY = simple);
	CREATE TEXT SEARCH DICTIONARY named.anchor (TEMPLATE = simple);
	CREATE FUNCTION named.anchor(int, int) RETURNS bool RETURN $1 = $2;
	CREATE OPERATOR named.=== (FUNCTION = named.anchor, LEFTARG = int, RIGHTARG = int)`

const userTypes = `
	CREATE TYPE mood AS ENUM ('sad', '', 'NULL', 'it''s, "ok"', '😀');
	CREATE DOMAIN positive AS numeric(10,2) CHECK (VALUE > 0);
	CREATE DOMAIN small AS positive CHECK (VALUE < 100);
	CREATE DOMAIN moods AS mood[];
	CREATE DOMAIN document AS json;
	CREATE TYPE pair AS (n numeric, s text);
	CREATE TYPE nested AS (p pair, ps pair[], m mood, at timestamptz);
	CREATE DOMAIN checked_pair AS pair CHECK ((VALUE).n IS DISTINCT FROM 0);
	CREATE TYPE mood_range AS RANGE (subtype = mood);
	CREATE TYPE text_range AS RANGE (subtype = text, collation = "C")`

const extensions = `CREATE EXTENSION citext; CREATE EXTENSION hstore; CREATE EXTENSION ltree; CREATE EXTENSION isn`

// otherSamples are for types with modifiers, arrays of odd shapes, and the types of userTypes and extensions.
var otherSamples = map[string][]string{
	"char(5)":                {"a", "", "abcde", "é  "},
	"varchar(3)":             {"a ", "é😀é"},
	"bit(64)":                {strings.Repeat("1", 64), strings.Repeat("0", 63) + "1"},
	"varbit(9)":              {"1", "100000000"},
	"numeric(5,-2)":          {"1234567", "-100", "NaN"},
	"numeric(40,20)":         {"0", "12345678901234567890.12345678901234567890"},
	"time(0)":                {"24:00", "00:00:01"},
	"timestamptz(3)":         {"2024-01-01 00:00:00.001+00", "infinity"},
	"interval year to month": {"1 year", "-1 mon"},
	"int[]":                  {"{}", "{NULL}", "[0:1]={1,NULL}", "{1,NULL}", "{{1,2},{3,4}}", "[-2:-1][5:5]={{1},{2}}"},
	"text[]":                 {`{""}`, `{NULL}`, `{"NULL"}`, `{{"a,b","{"},{"\\","\""}}`},
	"box[]":                  {"{(1,1),(0,0);(2,2),(1,1)}", "{}"},
	"mood":                   {"sad", "", "NULL", `it's, "ok"`, "😀"},
	"positive":               {"0.01", "99999999.99"},
	"small":                  {"1", "99.5"},
	"moods":                  {"{}", `[0:2]={sad,NULL,"NULL"}`},
	"document":               jsonSamples,
	"pair":                   {"(,)", `(1.0,"")`, `(1.00,"")`, `(,"a,""b"" \\")`},
	"nested":                 {"(,,,)", `("(1,a)","{""(2,b)"",NULL}",sad,"0044-03-15 12:00+00 BC")`},
	"checked_pair":           {"(1,a)", "(2,)"},
	"mood_range":             {"empty", "[sad,😀)"},
	"mood_multirange":        {"{}", "{[sad,😀)}"},
	"text_range":             {`["",a)`, `["a,b","c\\"]`},
	"citext":                 {"a", "A", "b"},
	"hstore":                 {"", `a=>NULL, "b c"=>"\""`},
	"ltree":                  {"", "a.b.c"},
	"isbn":                   {"0-393-04002-X", "978-0-306-40615-7"},

	"information_schema.sql_identifier": {"a", "B"},
	"information_schema.yes_or_no":      {"YES", "NO"},
}
