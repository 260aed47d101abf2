package mirror_test

import (
	"strings"
	"testing"

	"millrace/tests/rig"
)

// largeTable has enough rows for its indexes to be built after them.
const largeTable = `CREATE TABLE t (id int PRIMARY KEY, a int, b int, c int, d text, e int);
	INSERT INTO t SELECT n, n, n, n, n, n FROM generate_series(1, 12000) n`

// rebuiltBy returns the indexes of the target's t that work has replaced, and checks that nothing else about them differs.
func (p *pair) rebuiltBy(work func()) string {
	p.t.Helper()
	const (
		from        = ` FROM pg_index JOIN pg_class x ON x.oid = indexrelid WHERE indrelid = 't'::regclass`
		definitions = `SELECT pg_get_indexdef(x.oid), indisclustered, indisreplident, obj_description(x.oid), relowner,
			array(SELECT conname || pg_get_constraintdef(oid) FROM pg_constraint WHERE conindid = x.oid ORDER BY 1)` + from + ` ORDER BY 1`
	)
	before, last := p.target.Super.Query(definitions), p.target.Super.Value(`SELECT max(x.oid)`+from)
	work()
	p.target.Super.Expect(definitions, before...)
	return strings.Join(p.target.Super.Query(`SELECT relname`+from+` AND x.oid > `+last+` ORDER BY 1`), " ")
}

func TestALargeCopyLeavesIndexesAsTheyWere(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	p.mapAll(largeTable)
	copied := func(want string, setUp ...string) {
		t.Helper()
		p.target.Super.Exec(setUp...)
		if got := p.rebuiltBy(func() { p.Exec(onTables("flag_for_refresh", "public.t") + refresh) }); got != want {
			t.Fatalf("rebuilt %q, want %q", got, want)
		}
		rig.ExpectSame(p.source, p.target)
	}
	copied(`odd "name t_b_c_key t_pkey`,
		`CREATE INDEX "odd ""name" ON t (d COLLATE "C" text_pattern_ops DESC, a) WITH (fillfactor = 70)`,
		`ALTER TABLE t ADD UNIQUE NULLS NOT DISTINCT (b) INCLUDE (c), ADD UNIQUE (c) DEFERRABLE, ADD EXCLUDE (e WITH =)`,
		`CREATE INDEX clustered ON t (a); ALTER TABLE t CLUSTER ON clustered`,
		`CREATE INDEX remarked ON t (b); COMMENT ON INDEX remarked IS 'kept'`,
		`CREATE INDEX ON t (lower(d)); CREATE UNIQUE INDEX identifying ON t (id); ALTER TABLE t REPLICA IDENTITY USING INDEX identifying`)
	copied(`odd "name`, `ALTER TABLE t ADD FOREIGN KEY (a) REFERENCES t (b); CREATE VIEW v AS SELECT * FROM t GROUP BY id`)
	copied("", `CREATE PUBLICATION onward FOR TABLE t`)
	copied("", `DROP PUBLICATION onward`, p.target.Expand(`ALTER TABLE t OWNER TO {owner}; GRANT ALL ON t TO {target_role}`))
}

func TestALargeCopyThatBreaksAKeyChangesNothing(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	p.mapAll(largeTable, `UPDATE t SET a = 7 WHERE id = 11000`)
	p.target.Super.Exec(`ALTER TABLE t ADD UNIQUE (a); INSERT INTO t VALUES (0)`)
	if got := p.rebuiltBy(func() { p.Refuses(refresh, rowRejected, "t_a_key", "(a)=(7)") }); got != "" {
		t.Fatalf("rebuilt %s", got)
	}
	p.target.Expect(`SELECT id FROM t`, "0")
}

// A column of regclass has the whole source read as text.
func TestTextIsCopiedExactly(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	const rows = `INSERT INTO t SELECT 'pg_class', v, array[v], convert_to(v, 'UTF8') FROM generate_series(1, 40),
		unnest(array['', NULL, '\N', '\.', E'\n\\.\n', E'a\tb\r\nc\\', 'é"']) v`
	p.mirror(`CREATE TABLE t (r regclass, v text, list text[], data bytea)`, rows)
	p.source.Exec(rows)
	p.level()
}
