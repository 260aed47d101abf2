package differential_test

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgtype"

	"millrace/tests/rig"
)

// grammar has the ways to write each symbol, over the tables people p and orders o. A symbol in
// lower case ends in one of the same name in upper case, which has only columns and constants.
var grammar = map[string][]string{
	"INT":  {"p.id", "p.age", "p.boss", "o.person", "nullif(o.quantity, 2147483647)", "0", "2", "(-3)", "34", "NULL::int"},
	"NUM":  {"p.balance", "o.price", "0.5", "12.50", "(-0.001)", "NULL::numeric"},
	"TEXT": {"p.name", "p.city", "p.code", "o.item", "'oats'::text", "'Oslo'::text", "''::text", "'é '::varchar", "NULL::text"},
	"TIME": {"p.seen", "o.placed", "p.born::timestamp", "timestamp '2025-01-31 10:00'"},
	"BOOL": {"p.active", "true", "false", "NULL::bool", "(p.id = o.person)", "(o.id > 3)", "(p.city = 'Oslo')", "(o.person IN (1, 4))"},

	"int": {
		"({int} + {int})", "({int}::int8 * {int})", "({int} / nullif({int}, 0))", "({int} % 7)", "abs({int})", "length({text})", "strpos({text}, {text})",
		"coalesce({int}, {int})", "greatest({int}, {int})", "CASE WHEN {bool} THEN {int} ELSE {int} END", "({time}::date - {time}::date)", "{bool}::int",
		"(SELECT count(*) FROM orders q WHERE q.person = {int})", "(SELECT max(q.age) FROM people q WHERE q.id < {int})",
	},
	"num": {
		"({num} + {int})", "({num} * {num})", "({num} / nullif({num}, 0))", "({int} / 3.0)", "round({num}, 1)", "trunc({num})", "ceil({num})", "(- {num})",
		"({num} % 2.5)", "least({num}, {int})", "nullif({num}, {num})", "extract({unit} from {time})", "extract(epoch from {time} - {time})",
		"CASE {int} WHEN {int} THEN {num} WHEN 2 THEN {int} END",
	},
	"text": {
		"({text} || {text})", "({text} || {num})", "upper({text})", "lower({text})", "trim({text})", "substr({text}, {INT}, 3)", "left({text}, {INT})",
		"replace({text}, 'o', {text})", "coalesce({text}, {text})", "concat({int}, {bool}, {text})", "{time}::text", "lpad({text}, 5, '.')",
		"to_char({time}, '{format}')", "split_part({text}, 'a', 2)", "greatest({text}, {text})", "({time} - {time})::text", "{num}::float8::text",
	},
	"time": {
		"({time} + interval '{span}')", "({time} - {INT} * interval '{span}' / 100)", "date_trunc('{unit}', {time})", "coalesce({time}, {time})",
		"(p.paid AT TIME ZONE '{zone}')", "({time} AT TIME ZONE '{zone}')::timestamp", "least({time}, {time})",
	},
	"bool": {
		"({int} {op} {int})", "({num} {op} {int})", "({text} {op} {text})", "({time} {op} {time})", "({bool} AND {bool})", "({bool} OR {bool})", "(NOT {bool})",
		"({any} IS NULL)", "({text} IS DISTINCT FROM {text})", "({int} BETWEEN {int} AND {num})", "({int} NOT IN ({int}, {int}))", "({text} ILIKE '%O%')",
		"({text} LIKE '_a%')", "({text} ~ '^[A-Z].*[a-n]$')", "({int} = ANY (ARRAY[{int}, {int}]))", "(({int}, {text}) {op} ({int}, {text}))",
		"({int} NOT IN (SELECT person FROM orders WHERE id < {int}))", "({num} {op} ALL (SELECT price FROM orders WHERE person = p.id))",
		"EXISTS (SELECT FROM people q WHERE q.boss = {int} AND q.age {op} {int})", "({bool} IS NOT TRUE)",
	},

	"any":    {"{int}", "{num}", "{text}", "{time}", "{bool}"},
	"op":     {"=", "<>", "<", "<=", ">", ">="},
	"unit":   {"year", "quarter", "month", "week", "day", "hour", "second"},
	"span":   {"1 month", "-1 day", "90 minutes", "1 year 1 day 00:00:00.5"},
	"zone":   {"UTC", "Europe/Oslo", "America/Los_Angeles", "Asia/Kolkata"},
	"format": {"YYYY-MM-DD HH24:MI", "Dy Mon FMDD", "IW/IYYY", "HH12 AM", "Month"},
	"order":  {"", " DESC", " NULLS FIRST", " DESC NULLS LAST"},
	"side":   {"", "LEFT", "RIGHT", "FULL"},
	"from":   {"people p, orders o", "people p {side} JOIN orders o ON o.person = p.id", "orders o {side} JOIN people p ON p.boss = o.person AND {bool}"},
	"set":    {"UNION", "UNION ALL", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL"},
	"frame":  {"", " ROWS 2 PRECEDING", " ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING", " ROWS BETWEEN 1 FOLLOWING AND 3 FOLLOWING"},
	// Values that are equal and are written differently, as 1.0 and 1.00 are, stay out of keys: which is shown is not defined.
	"key":       {"{int}", "{text}::text", "{time}", "{bool}"},
	"aggregate": {"count({any})", "sum({int})", "sum({num})", "avg({int})", "avg({num})", "min({text}::text)", "max({time})", "bool_and({bool})"},
	"query": {
		"SELECT {any}, {any}, {any} FROM {from} WHERE {bool}",
		"SELECT p.id, o.id FROM {from} WHERE {bool} AND {bool} ORDER BY {any} IS NULL, coalesce({key}){order}, p.id{order}, o.id LIMIT 9 OFFSET 1",
		"SELECT {key}, {aggregate}, {aggregate} FILTER (WHERE {bool}), count(DISTINCT {any}) FROM {from} GROUP BY 1 HAVING count({any}) > 0",
		"SELECT DISTINCT {key}, {key} FROM {from} ORDER BY 1{order}, 2{order}",
		"SELECT DISTINCT ON (1) {key}, p.id, o.id FROM {from} ORDER BY 1, 2{order}, 3{order}",
		"SELECT {int}, {text}::text FROM {from} {set} SELECT {int}, {text}::text FROM {from} WHERE {bool}",
		"SELECT {aggregate} OVER (PARTITION BY {key} ORDER BY p.id, o.id{frame}), rank() OVER (ORDER BY {key}{order}) FROM {from}",
		"WITH w AS (SELECT {int} AS k, {any} AS v FROM {from} WHERE {bool}) SELECT v, name FROM w {side} JOIN people ON k = id WHERE k IS DISTINCT FROM 2",
	},
}

var symbol = regexp.MustCompile(`\{(\w+)\}`)

func expand(random *rand.Rand, name string, depth int) string {
	if leaves := strings.ToUpper(name); grammar[leaves] != nil && random.IntN(5) >= depth {
		name = leaves
	}
	return symbol.ReplaceAllStringFunc(grammar[name][random.IntN(len(grammar[name]))], func(inner string) string {
		return expand(random, strings.Trim(inner, "{}"), depth-1)
	})
}

func TestGeneratedQueries(t *testing.T) {
	t.Parallel()
	p := newPair(t, testdata(t, "tables.sql"))
	count, compared := rig.Size(600, 10000), 0
	for seed := range uint64(count) {
		query := expand(rand.New(rand.NewPCG(seed, 0)), "query", 6)
		got, want := p.both(query, pgtype.TextFormatCode)
		// Whether a row meets an overflow depends on the plan, so only queries that PostgreSQL answers count.
		if want.err != nil {
			continue
		}
		compared++
		// A plan that folds coalesce(name, NULL) away shows name's length, so the types are those from before planning.
		prepared, err := p.postgres.Prepare(t.Context(), "", query, nil)
		if err != nil {
			t.Fatal(err)
		}
		want.columns = described(prepared.Fields)
		if difference := got.difference(want); difference != "" {
			t.Errorf("seed %d: %s\n%s", seed, query, difference)
		}
	}
	if compared < count*9/10 {
		t.Errorf("PostgreSQL answered only %d of %d queries", compared, count)
	}
}
