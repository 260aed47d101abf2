package mirror_test

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"millrace/tests/rig"
)

// inTurn runs a subtest for each case, one after the other on the same servers.
// Each has a new subscription, and a new schema s on both sides.
func inTurn[C any](t *testing.T, onDDL string, cases map[string]C, test func(p *pair, c C)) {
	shared := newPair(t, setup{})
	shared.Exec(drop)
	for _, name := range slices.Sorted(maps.Keys(cases)) {
		t.Run(name, func(t *testing.T) {
			p := shared.in(t)
			p.source.Exec(`CREATE SCHEMA s`)
			p.Exec(`EXEC sys.sp_cdc_add_subscription 'FINANCE', 'shop', 'reports', '` + onDDL + `'`)
			defer func() {
				p.sourceNet.Resume()
				p.Exec(end + drop)
				left := p.source.Query(leftovers)
				p.source.Super.Exec(`DROP SCHEMA IF EXISTS s, elsewhere CASCADE`)
				p.target.Super.Exec(`DROP SCHEMA IF EXISTS s, elsewhere CASCADE`)
				if len(left) > 0 {
					t.Errorf("the source still has %q", left)
				}
			}()
			test(p, cases[name])
		})
	}
}

// in returns the pair for use by a subtest.
func (p *pair) in(t *testing.T) *pair {
	sub := *p
	sub.t, sub.slot = t, ""
	sub.Millrace, sub.source, sub.target = p.In(t), p.source.In(t), p.target.In(t)
	sub.Client = sub.Connect(rig.MySQLProtocol)
	return &sub
}

// An alteration of s.t, and a write to what the table then is.
type alteration struct{ ddl, write string }

const plainWrite = `INSERT INTO s.t (id) VALUES (9)`

var alterations = map[string]alteration{
	"column added":                {`ALTER TABLE s.t ADD c int`, plainWrite},
	"column added with a default": {`ALTER TABLE s.t ADD c int DEFAULT 7`, plainWrite},
	"generated column added":      {`ALTER TABLE s.t ADD c int GENERATED ALWAYS AS (a * 2) STORED`, plainWrite},
	"column dropped":              {`ALTER TABLE s.t DROP a`, plainWrite},
	"column dropped and added":    {`ALTER TABLE s.t DROP b; ALTER TABLE s.t ADD b int`, plainWrite},
	"column renamed":              {`ALTER TABLE s.t RENAME a TO c`, plainWrite},
	"column names swapped":        {`ALTER TABLE s.t RENAME a TO c; ALTER TABLE s.t RENAME b TO a; ALTER TABLE s.t RENAME c TO b`, plainWrite},
	"column retyped":              {`ALTER TABLE s.t ALTER a TYPE bigint USING a * 100`, plainWrite},
	"column retyped at one width": {`ALTER TABLE s.t ALTER a TYPE real`, `INSERT INTO s.t (id, a) VALUES (9, 1.5)`},
	"column lengthened":           {`ALTER TABLE s.t ALTER name TYPE varchar(20)`, `INSERT INTO s.t (id, name) VALUES (9, 'longer than before')`},
	"key changed":                 {`ALTER TABLE s.t DROP CONSTRAINT t_pkey, ADD PRIMARY KEY (id, a)`, `INSERT INTO s.t (id, a) VALUES (1, 9)`},
	"key dropped":                 {`ALTER TABLE s.t DROP CONSTRAINT t_pkey`, `INSERT INTO s.t (id) VALUES (1)`},
	"table renamed":               {`ALTER TABLE s.t RENAME TO u`, `INSERT INTO s.u (id) VALUES (9)`},
	"table moved":                 {`CREATE SCHEMA elsewhere; ALTER TABLE s.t SET SCHEMA elsewhere`, `INSERT INTO elsewhere.t (id) VALUES (9)`},
	"table swapped":               {`CREATE TABLE s.shadow (LIKE s.t INCLUDING ALL); ALTER TABLE s.t RENAME TO old; ALTER TABLE s.shadow RENAME TO t`, plainWrite},
	"table dropped and created":   {`DROP TABLE s.t; CREATE TABLE s.t (id int PRIMARY KEY, a int, b int, name varchar(5))`, plainWrite},
	"table unpublished":           {`ALTER PUBLICATION {name} DROP TABLE s.t`, plainWrite},
	"table set unlogged":          {`ALTER PUBLICATION {name} DROP TABLE s.t; ALTER TABLE s.t SET UNLOGGED`, plainWrite},
}

// alter runs sql as the application, or as the superuser if it is about our publication.
func (p *pair) alter(sql string) {
	p.t.Helper()
	if strings.Contains(sql, "{name}") {
		p.onSlot(sql)
		return
	}
	p.source.Exec(sql)
}

const alteredTable = `CREATE TABLE s.t (id int PRIMARY KEY, a int, b int, name varchar(5)); INSERT INTO s.t VALUES (1, 10, 20, 'one')`

// PostgreSQL's log says nothing of an alteration until the table's next row, if there is one.
func TestAlterationStopsWithNoRowAfterIt(t *testing.T) {
	t.Parallel()
	inTurn(t, "stop", alterations, func(p *pair, c alteration) {
		p.source.Exec(alteredTable)
		p.Exec(onTables("map_table", "s.t") + start + wait)
		p.alter(c.ddl)
		p.Refuses(wait, definitionChanged, "s.t", "sp_cdc_readd_table")
		p.Expect(state, "FAILED")
		p.target.Expect(`SELECT * FROM s.t`, "1|10|20|one")
	})
}

// needPerson has the alterations that are not followed unasked, and what each needs before a readd.
var needPerson = map[string]struct{ source, target string }{
	"key changed":               {target: `ALTER TABLE s.t DROP CONSTRAINT t_pkey, ADD PRIMARY KEY (id, a)`},
	"key dropped":               {target: `ALTER TABLE s.t DROP CONSTRAINT t_pkey`},
	"table swapped":             {},
	"table dropped and created": {},
	"table unpublished":         {},
	"table set unlogged":        {source: `ALTER TABLE s.t SET LOGGED`},
}

// levelColumns is level for one table, whose target may have more columns.
func (p *pair) levelColumns(table string) {
	p.t.Helper()
	p.Exec(wait)
	columns := `FROM pg_attribute WHERE attrelid = '` + table + `'::regclass AND attnum > 0 AND NOT attisdropped`
	names := p.source.Value(`SELECT string_agg(quote_ident(attname), ', ') ` + columns)
	for _, query := range []string{
		fmt.Sprintf(`SELECT ROW(%s)::text FROM %s ORDER BY 1`, names, table),
		fmt.Sprintf(`SELECT attname, format_type(atttypid, atttypmod) %s AND attname = ANY ('{%s}') ORDER BY 1`, columns, names),
	} {
		p.target.Expect(query, p.source.Query(query)...)
	}
}

// Millrace reads these rows only when the source's catalog has moved on. They are never misread.
func TestAlterationIsFollowedBetweenTheRowsAroundIt(t *testing.T) {
	t.Parallel()
	inTurn(t, "follow", alterations, func(p *pair, c alteration) {
		p.source.Exec(alteredTable)
		p.Exec(onTables("map_table", "s.t") + start + wait)
		p.sourceNet.Stall()
		p.source.Exec(`UPDATE s.t SET a = 11`)
		p.alter(c.ddl)
		p.source.Exec(c.write)
		p.sourceNet.Resume()
		if cure, stops := needPerson[strings.ReplaceAll(path.Base(p.t.Name()), "_", " ")]; stops {
			p.Refuses(wait, definitionChanged, "s.t", "sp_cdc_readd_table")
			p.Refuses(start+wait, definitionChanged, "s.t")
			if got := p.target.Value(`SELECT * FROM s.t`); got != "1|11|20|one" && got != "1|10|20|one" {
				p.t.Fatalf("the target has %s, which the source never had", got)
			}
			p.source.Exec(cure.source)
			p.target.Super.Exec(cure.target)
			p.Exec(onTables("readd_table", "s.t"))
		}
		table := p.source.Value(`SELECT oid::regclass FROM pg_class WHERE relname IN ('t', 'u') AND relkind = 'r'`)
		p.levelColumns(table)
		p.source.Exec(`UPDATE ` + table + ` SET id = id + 100`)
		p.levelColumns(table)
	})
}

// By the time Millrace looks, the source's catalog is as it was. The rows in between must not be lost or misread.
func TestAlterationThatIsUndoneIsNotMissed(t *testing.T) {
	t.Parallel()
	inTurn(t, "stop", map[string][]string{
		"column": {`ALTER TABLE s.t RENAME a TO c; ALTER TABLE s.t RENAME b TO a; ALTER TABLE s.t RENAME c TO b`, `UPDATE s.t SET a = 0`,
			`ALTER TABLE s.t RENAME a TO c; ALTER TABLE s.t RENAME b TO a; ALTER TABLE s.t RENAME c TO b`},
		"type":        {`ALTER TABLE s.t ALTER a TYPE real`, `UPDATE s.t SET a = 1.5`, `ALTER TABLE s.t ALTER a TYPE int`},
		"publication": {`ALTER PUBLICATION {name} DROP TABLE s.t`, plainWrite, `ALTER PUBLICATION {name} ADD TABLE s.t`},
		"row filter":  {`ALTER PUBLICATION {name} SET TABLE s.t WHERE (id < 5)`, plainWrite},
		"operations":  {`ALTER PUBLICATION {name} SET (publish = 'update')`, plainWrite},
	}, func(p *pair, statements []string) {
		p.source.Exec(alteredTable)
		p.Exec(onTables("map_table", "s.t") + start + wait)
		p.sourceNet.Stall()
		for _, sql := range statements {
			p.alter(sql)
		}
		p.sourceNet.Resume()
		if _, err := p.Try(wait); err == nil {
			rig.ExpectSame(p.source, p.target)
		} else if text := err.Error(); !strings.Contains(text, fmt.Sprint(definitionChanged)) && !strings.Contains(text, fmt.Sprint(gap)) {
			p.t.Fatal(err)
		}
	})
}

func TestAlterationsThatChangeNoRowsAreIgnored(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	p.Exec(drop + `EXEC sys.sp_cdc_add_subscription 'FINANCE', 'shop', 'reports', 'stop'`)
	p.mirror(`CREATE TABLE k (v text, id serial PRIMARY KEY); INSERT INTO k VALUES ('copied')`)
	noRefresh := p.forbidRefresh("k")
	for _, ddl := range []string{
		`CREATE INDEX ON k (v)`,
		`CREATE INDEX CONCURRENTLY ON k (id, v)`,
		`REINDEX TABLE CONCURRENTLY k`,
		`ALTER TABLE k ALTER v SET DEFAULT 'x', ALTER v SET STATISTICS 10, ADD CHECK (v <> ''), SET (fillfactor = 80)`,
		`ALTER TABLE k RENAME CONSTRAINT k_pkey TO other`,
		`COMMENT ON TABLE k IS 'DROP TABLE k'; GRANT SELECT (v) ON k TO PUBLIC`,
		`VACUUM (FREEZE, ANALYZE) k`,
		`CREATE SCHEMA other; CREATE TABLE other.k AS TABLE k; ALTER TABLE other.k DROP v; DROP TABLE other.k`,
	} {
		t.Log(ddl)
		p.source.Exec(ddl)
		p.write("after")
		p.level()
	}
	noRefresh()
}

const partitionedTable = `
	CREATE TABLE s.t (id int PRIMARY KEY, v int) PARTITION BY RANGE (id);
	CREATE TABLE s.low PARTITION OF s.t FOR VALUES FROM (0) TO (10);
	CREATE TABLE s.high PARTITION OF s.t FOR VALUES FROM (10) TO (20);
	INSERT INTO s.t VALUES (1, 1), (11, 11);
	CREATE TABLE s.plain (id int PRIMARY KEY, v int); INSERT INTO s.plain VALUES (1, 1)`

// unlogged are the statements that change a table's rows, or might, without logging them.
var unlogged = map[string][]string{
	"rewrite":                         {`ALTER TABLE s.plain ALTER v TYPE int USING v * 100`},
	"rewrite of a key":                {`ALTER TABLE s.plain ALTER id TYPE int USING id + 1`, `UPDATE s.plain SET v = 2`},
	"rewrite of the root":             {`ALTER TABLE s.t ALTER v TYPE int USING v * 100`},
	"partition truncated":             {`TRUNCATE s.low`},
	"partition refilled":              {`TRUNCATE s.low; INSERT INTO s.t VALUES (1, 2)`},
	"partition detached":              {`ALTER TABLE s.t DETACH PARTITION s.low`},
	"partition detached concurrently": {`ALTER TABLE s.t DETACH PARTITION s.low CONCURRENTLY`, `INSERT INTO s.low VALUES (2, 2)`},
	"partition dropped":               {`DROP TABLE s.low`},
	"partition attached": {`CREATE TABLE s.more (LIKE s.t INCLUDING ALL); INSERT INTO s.more VALUES (21, 21)`,
		`ALTER TABLE s.t ATTACH PARTITION s.more DEFAULT`, `UPDATE s.t SET v = 0`},
	"partition changed while detached": {`ALTER TABLE s.t DETACH PARTITION s.low; UPDATE s.low SET v = 2;
		ALTER TABLE s.t ATTACH PARTITION s.low FOR VALUES FROM (0) TO (10)`},
}

func (p *pair) mirrorPartitionsAndRun(statements []string) {
	p.t.Helper()
	p.source.Exec(partitionedTable)
	p.Exec(onTables("map_table", "s.t") + onTables("map_table", "s.plain") + start + wait)
	p.source.Exec(statements...)
}

func TestUnloggedChangeIsFollowedByACopy(t *testing.T) {
	t.Parallel()
	inTurn(t, "follow", unlogged, func(p *pair, statements []string) {
		p.mirrorPartitionsAndRun(statements)
		p.level("s.t", "s.plain")
		p.source.Exec(`UPDATE s.t SET v = -v; UPDATE s.plain SET v = -v`)
		p.level("s.t", "s.plain")
	})
}

func TestUnloggedChangeStopsIfAskedTo(t *testing.T) {
	t.Parallel()
	inTurn(t, "stop", unlogged, func(p *pair, statements []string) {
		p.mirrorPartitionsAndRun(statements)
		p.Refuses(wait, definitionChanged, "sp_cdc_flag_for_refresh")
		p.Exec(onTables("flag_for_refresh", "s.*") + start)
		p.level("s.t", "s.plain")
	})
}

func TestChangesMadeWhileMillraceIsDownAreFound(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	p.source.Exec(`CREATE SCHEMA s`)
	p.mirrorPartitionsAndRun(nil)
	p.Kill()
	p.source.Exec(`UPDATE s.t SET v = 2`, `TRUNCATE s.low`, `ALTER TABLE s.plain ALTER v TYPE int USING v * 100`)
	p.Start()
	p.level()

	p.Kill()
	p.source.Exec(`ALTER TABLE s.plain ADD c int DEFAULT 7`)
	p.Start()
	p.level()
}

// These keep the columns as they are, and change what the stored values mean.
func TestAlteredTypeIsNotMisread(t *testing.T) {
	t.Parallel()
	inTurn(t, "follow", map[string]string{
		"enum label renamed":  `ALTER TYPE s.mood RENAME VALUE 'sad' TO 'low'`,
		"enum labels swapped": `ALTER TYPE s.mood RENAME VALUE 'sad' TO 'x'; ALTER TYPE s.mood RENAME VALUE 'glad' TO 'sad'; ALTER TYPE s.mood RENAME VALUE 'x' TO 'glad'`,
		"attribute added":     `ALTER TYPE s.point ADD ATTRIBUTE z int`,
		"attribute replaced":  `ALTER TYPE s.point DROP ATTRIBUTE x, ADD ATTRIBUTE z int`,
	}, func(p *pair, ddl string) {
		p.source.Exec(`CREATE TYPE s.mood AS ENUM ('sad', 'glad'); CREATE TYPE s.point AS (x int, y int);
			CREATE TABLE s.t (id int PRIMARY KEY, m s.mood, p s.point); INSERT INTO s.t VALUES (1, 'sad', '(1,2)')`)
		p.Exec(onTables("map_table", "s.t") + start + wait)
		p.source.Exec(ddl)
		p.Refuses(wait, definitionChanged, "s.t")
	})
}

func TestTransactionThatAltersATableIsNotSplit(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	p.mirror(keylessTable, `CREATE TABLE t (id int PRIMARY KEY)`)
	noRefresh := p.forbidRefresh("k")
	gate := p.closeGate("k")
	p.source.Exec(`INSERT INTO t VALUES (1); ALTER TABLE t ADD c int DEFAULT 7; INSERT INTO t VALUES (2, 2); INSERT INTO k VALUES ('gate')`)
	gate.awaitArrival()
	p.target.Expect(`SELECT count(c) FROM t`, "0")
	gate.open()
	p.level()
	noRefresh()
}
