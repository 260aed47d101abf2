package mirror_test

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"millrace/tests/rig"
)

func TestEveryBuiltInType(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{source: ownDatabase(t)})
	p.source.Super.Exec(namedObjects)
	p.target.Super.Exec(`CREATE VIEW oids_differ AS SELECT 1`, namedObjects)

	samples := map[string][]string{}
	for _, name := range p.source.Query(`
		SELECT typname FROM pg_type t WHERE typnamespace = 'pg_catalog'::regnamespace AND typtype NOT IN ('c', 'p')
		AND NOT EXISTS (SELECT FROM pg_type WHERE typarray = t.oid)`) {
		if slices.Contains(outputOnly, name) {
			continue
		}
		if len(builtinSamples[name]) < 2 {
			t.Fatalf("builtinSamples lacks values of the type %s", name)
		}
		samples[`"`+name+`"`] = builtinSamples[name]
	}
	p.mirrorTypes(samples)
}

func TestUserTypesModifiersAndArrays(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{source: ownDatabase(t)})
	p.source.Super.Exec(extensions)
	p.target.Super.Exec(extensions)
	p.source.Exec(userTypes)
	p.mirrorTypes(otherSamples)
}

func TestTypesThatNoTargetAcceptsAreRefused(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	for _, name := range outputOnly {
		p.source.Exec(`CREATE TABLE t (id int PRIMARY KEY, internal ` + name + `)`)
		p.Refuses(onTables("map_table", "t"), notSupported, "internal", name)
		p.source.Exec(`DROP TABLE t`)
	}
}

// typeTable holds one type's samples. Each has a column n that numbers its rows, and v.
type typeTable struct {
	name, fill string
	keyless    bool
}

// mirrorTypes sends each type's samples, alone and in arrays, as values, as keys and in keyless rows.
func (p *pair) mirrorTypes(samples map[string][]string) {
	var tables []typeTable
	for _, typ := range slices.Sorted(maps.Keys(samples)) {
		tables = append(tables, p.createTypeTables(typ, samples[typ])...)
	}
	step := func(sql func(typeTable) string) {
		p.t.Helper()
		var batch []string
		for _, table := range tables {
			batch = append(batch, strings.ReplaceAll(sql(table), "{t}", table.name))
		}
		p.source.Exec(strings.Join(batch, ";\n"))
		p.level()
	}
	p.mirror()

	// These find their rows only if the stream gives the values that the copy gave.
	// From a keyless table goes one of each row's two copies, for every other row.
	change := func(table typeTable) string {
		if table.keyless {
			return `DELETE FROM {t} WHERE ctid IN (SELECT max(ctid) FROM {t} WHERE n % 2 = 0 GROUP BY v::text); UPDATE {t} SET n = n + 100`
		}
		return `UPDATE {t} SET n = n + 100`
	}
	step(change)
	p.ExpectVerified("FINANCE")
	step(func(typeTable) string { return `DELETE FROM {t}` })
	step(func(table typeTable) string { return table.fill })

	// One row takes the value, or the key, that another has just given up.
	step(func(typeTable) string {
		return `WITH gone AS (DELETE FROM {t} WHERE n = (SELECT max(n) FROM {t}) RETURNING v)
			UPDATE {t} SET v = (SELECT v FROM gone LIMIT 1) WHERE n = 1`
	})
}

var (
	notInNames  = regexp.MustCompile(`\W+`)
	cannotBeKey = regexp.MustCompile(`no default operator class|could not identify a comparison function`)
)

func (p *pair) createTypeTables(typ string, samples []string) []typeTable {
	p.t.Helper()
	literals := make([]string, len(samples))
	for i, sample := range samples {
		literals[i] = fmt.Sprintf("(%d, %s::%s)", i+1, rig.Literal(sample), typ)
	}
	from := ` FROM (VALUES ` + strings.Join(literals, ", ") + `) samples (n, v)`
	array := `ARRAY[v, NULL::` + typ + `, v]`
	if strings.HasSuffix(typ, "[]") {
		array = `v`
	} else if strings.HasSuffix(typ, `vector"`) { // ARRAY[] would take a vector for an array of its elements
		array = `format('{"%s",NULL}', replace(v::text, '\', '\\'))::` + typ + `[]`
	}
	prefix := strings.Trim(notInNames.ReplaceAllString(strings.ReplaceAll(typ, "[]", "s"), "_"), "_")

	var tables []typeTable
	add := func(use, columns, rows string) error {
		table := typeTable{name: prefix + "_" + use, keyless: use == "keyless"}
		table.fill = `INSERT INTO ` + table.name + ` ` + rows + ` ON CONFLICT DO NOTHING`
		err := p.source.Try(`CREATE TABLE ` + table.name + ` (` + strings.ReplaceAll(columns, "{type}", typ) + `); ` + table.fill)
		if err == nil {
			tables = append(tables, table)
		}
		return err
	}
	err := errors.Join(
		add("value", `n int PRIMARY KEY, v {type}, a {type}[]`, `SELECT n, v, `+array+from+` UNION ALL SELECT 0, NULL, NULL`),
		// The rows differ in n only as odd and even, so that v alone tells most of them apart.
		add("keyless", `n int, v {type}, a {type}[]`, `SELECT 2 - n % 2, v, `+array+from+`, generate_series(1, 2) UNION ALL SELECT 0, NULL, NULL`),
	)
	if err == nil {
		err = add("key", `n int, v {type} PRIMARY KEY`, `SELECT n, v`+from)
		if raised, ok := errors.AsType[*pgconn.PgError](err); ok && cannotBeKey.MatchString(raised.Message) {
			return tables
		}
	}
	if err == nil {
		err = add("array_key", `n int, v {type}[] PRIMARY KEY`, `SELECT n, `+array+from)
	}
	if err != nil {
		p.t.Fatalf("%s: %v", typ, err)
	}
	return tables
}

func TestDatabaseEncodings(t *testing.T) {
	type encodings struct{ source, target string }
	each(t, map[string]encodings{
		"to UTF8":   {"WIN1252", "UTF8"},
		"from UTF8": {"UTF8", "WIN1252"},
		"neither":   {"LATIN9", "WIN1252"},
	}, func(t *testing.T, e encodings) {
		p := newPair(t, setup{
			source: rig.SharedPostgres(t).NewDatabase(t, "ENCODING '"+e.source+"'"),
			target: sharedTarget(t, "ENCODING '"+e.target+"'"),
		})
		const values = `'é€', ARRAY['é€'], '"é€"', '"é€"', '<a>é€</a>', 'é€'`
		p.mapAll(`CREATE TYPE "é" AS ENUM ('é€'); CREATE TABLE "café" ("clé" text, a varchar[], j json, b jsonb, x xml, e "é");
			INSERT INTO "café" VALUES (` + values + `)`)
		p.Exec(start + wait)
		p.source.Exec(`UPDATE "café" SET "clé" = "clé" || 'ÿ'; INSERT INTO "café" VALUES (` + values + `)`)
		p.Exec(wait)
		const rows = `SELECT * FROM "café" ORDER BY 1`
		p.target.Expect(rows, p.source.Query(rows)...)

		if e.source == "UTF8" {
			p.source.Exec(`INSERT INTO "café" ("clé") VALUES ('😀')`)
			p.Refuses(wait, rowRejected, "café", "WIN1252")
		}
	})
}

// Such a database stores whatever bytes it is given.
func TestBytesThatAreNotTextStopTheSubscription(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{source: rig.SharedPostgres(t).NewDatabase(t, "ENCODING 'SQL_ASCII'")})
	p.mirror(keylessTable)
	p.source.Exec(`INSERT INTO k VALUES (convert_from('\xe9', 'SQL_ASCII'))`)
	p.Refuses(wait, gap, "0xe9")
	p.target.Expect(`SELECT v FROM k`, "copied")
	p.source.Exec(`DELETE FROM k WHERE v <> 'copied'`)
	p.cureGap()
}
