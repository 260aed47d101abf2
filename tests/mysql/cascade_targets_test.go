package mysql

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"millrace/engine/datastore"
	"millrace/tests/rig"
)

// fanOut is a pair whose source can also go to PostgreSQL and to an embedded database, in the subscriptions pg and here.
type fanOut struct {
	*pair
	pg *rig.Database
}

func newFanOut(p *pair) fanOut {
	f := fanOut{p, rig.SharedPostgres(p.t).NewDatabase(p.t)}
	p.attach("pg", f.pg.TargetURL())
	p.Exec("CREATE DATABASE here; USE here")
	return f
}

func (f fanOut) start() {
	f.t.Helper()
	f.Exec(f.mapAll() + ";" + start)
	f.subscribe("src", "pg", f.src.Name+".*")
	f.subscribe("src", "here", f.src.Name+".*")
}

// rows waits, and returns the rows of all targets.
func (f fanOut) rows() (all []string) {
	f.t.Helper()
	f.Exec(wait + "; EXEC sp_cdc_wait 'pg'; EXEC sp_cdc_wait 'here'")
	for _, table := range f.src.Query("SHOW TABLES") {
		query := "SELECT * FROM " + table
		for target, rows := range map[string][]string{"dst": f.dst.Query(query), "pg": f.pg.Query(query), "here": f.Query(query)} {
			for _, row := range rows {
				all = append(all, fmt.Sprintf("%s.%s %q", target, table, row))
			}
		}
	}
	slices.Sort(all)
	return all
}

// sameByStream checks that the stream alone has led each target to what a copy gives it.
func (f fanOut) sameByStream() {
	f.t.Helper()
	f.Exec(wait)
	f.copies(len(f.src.Query("SHOW TABLES")))
	f.sameAsCopied()
}

// sameAsCopied checks that a copy changes nothing, which holds however a target writes its values.
func (f fanOut) sameAsCopied() {
	f.t.Helper()
	streamed := f.rows()
	f.Exec("EXEC sp_cdc_flag_for_refresh 'S', '*.*'; EXEC sp_cdc_flag_for_refresh 'pg', '*.*'; EXEC sp_cdc_flag_for_refresh 'here', '*.*'")
	if copied := f.rows(); !slices.Equal(streamed, copied) {
		only := func(these, others []string) string {
			return strings.Join(slices.DeleteFunc(slices.Clone(these), func(row string) bool { return slices.Contains(others, row) }), "\n")
		}
		f.t.Fatalf("only the stream gave\n%s\nand only the copy\n%s", only(streamed, copied), only(copied, streamed))
	}
}

// chain is three tables tied by a key of one type. Each has the first three values; the fourth is for an update.
type chain struct {
	// types has one for all levels, or one for each. So have pg and dst, if the user makes those targets.
	types, values, pg, dst string
	// respelt is set if the last table has the values in upper case.
	respelt bool
}

func levelsOf(types string) []any {
	each := strings.Split(types, " / ")
	return []any{each[0], each[min(1, len(each)-1)], each[len(each)-1]}
}

func (c chain) create(f fanOut, name string) {
	const plain = "CREATE TABLE @1 (k %s PRIMARY KEY); CREATE TABLE @2 (k %s, n int, v int, PRIMARY KEY (k, n)); CREATE TABLE @3 (id int PRIMARY KEY, k %s, n int)"
	named := strings.NewReplacer("@", name)
	f.src.Exec(named.Replace(rules.Replace(fmt.Sprintf(`CREATE TABLE @1 (k %s PRIMARY KEY);
		CREATE TABLE @2 (k %s, n int, v int, PRIMARY KEY (k, n), FOREIGN KEY (k) REFERENCES @1 (k) BOTH);
		CREATE TABLE @3 (id int PRIMARY KEY, k %s, n int, FOREIGN KEY (k, n) REFERENCES @2 (k, n) BOTH)`, levelsOf(c.types)...))))
	for i, v := range strings.Split(c.values, ", ")[:3] {
		f.src.Exec(fmt.Sprintf("INSERT INTO %s1 VALUES (%s); INSERT INTO %[1]s2 VALUES (%[2]s, 1, %[3]d); INSERT INTO %[1]s3 VALUES (%[3]d, %[2]s, 1)", name, v, i))
	}
	if c.respelt {
		f.src.Exec(named.Replace("UPDATE @3 SET k = UPPER(k)"))
	}
	if c.pg != "" {
		f.pg.Exec(named.Replace(fmt.Sprintf(plain, levelsOf(c.pg)...)))
		f.pg.Grant(named.Replace("GRANT ALL ON @1, @2, @3 TO " + f.pg.TargetRole))
	}
	if c.dst != "" {
		f.dst.Exec(named.Replace(fmt.Sprintf(plain, levelsOf(c.dst)...)))
	}
}

const (
	uuids   = "'123e4567-e89b-12d3-a456-426614174000', '00000000-0000-0000-0000-000000000000', 'ffffffff-ffff-4fff-8fff-ffffffffffff', 'a23e4567-e89b-12d3-a456-426614174000'"
	bytes16 = "X'00FF00FF00FF00FF00FF00FF00FF0000', X'27005C00000000000000000000000020', X'00000000000000000000000000000000', X'20202020202020202020202020202020'"
)

var chains = map[string]chain{
	"bytes":     {types: "binary(16)", values: bytes16},
	"varbytes":  {types: "varbinary(4)", values: "X'', X'00', X'0000', X'20'"},
	"uuid":      {types: "uuid", values: uuids},
	"inet":      {types: "inet6", values: "'::1', '::ffff:1.2.3.4', '2001:db8::', '::'"},
	"decimal":   {types: "decimal(30,3)", values: "123456789012345678901234567.100, 123456789012345678901234567.101, 0, -1.5"},
	"double":    {types: "double", values: "0.1, 1e300, 3, -1e-300"},
	"datetime":  {types: "datetime(3)", values: "'2020-01-01 00:00:00.5', '2020-01-01', '9999-12-31 23:59:59.999', '1000-01-01 00:00:00.01'"},
	"timestamp": {types: "timestamp(2)", values: "'2020-01-01 00:00:00.5', '2020-01-01', '2030-01-01', '1999-01-01 00:00:00.01'"},
	"time":      {types: "time(1)", values: "'-838:00:00', '25:00:00.5', '00:00:00', '-00:00:00.5'"},
	"year":      {types: "year", values: "1901, 2155, 2000, 1999"},
	"enum":      {types: "enum('b','a','1','it''s')", values: "'a', '1', 'b', 'it''s'"},
	"set":       {types: "set('b','a')", values: "'a', '', 'b', 'b,a'"},
	"bit":       {types: "bit(10)", values: "b'0', b'1000000000', b'1', b'100111'"},
	"unsigned":  {types: "bigint unsigned", values: "18446744073709551615, 18446744073709551614, 0, 9223372036854775808"},
	"zerofill":  {types: "int(5) zerofill", values: "1, 2, 3, 4"},
	"char":      {types: "char(4) / varchar(6) / char(5)", values: "'a', 'é', '', 'abcd'"},
	"varchar":   {types: "varchar(6) / char(6) / char(6)", values: "'a ', 'b', '', 'B '"},
	"wide":      {types: "varchar(6) CHARSET utf16", values: "'a', '😀', 'é', 'ü'", respelt: true},

	"own_uuid":    {types: "char(36)", values: strings.ToUpper(uuids), pg: "uuid"},
	"own_int":     {types: "int", values: "1, 2, 3, 4", pg: "bigint / numeric(12,2) / int", dst: "bigint"},
	"own_decimal": {types: "decimal(5,2)", values: "1, 2.5, 3, 4", pg: "numeric / text / varchar(9)"},
	"own_time":    {types: "datetime(3)", values: "'2020-01-01', '2020-01-02', '2020-01-03', '2020-01-04'", pg: "text / timestamptz / timestamp", dst: "datetime(6)"},
	"own_bytes":   {types: "binary(16)", values: bytes16, dst: "varbinary(20)"},
	"own_padded":  {types: "varchar(6) COLLATE utf8mb4_nopad_bin", values: "'a', 'b', 'c', 'B'", pg: "text / char(9) / text"},
	"own_text": {
		types: "varchar(6)", values: "'a', 'é', 'c', 'É'", respelt: true, pg: "text / varchar(9) / char(9)",
		dst: "varchar(9) COLLATE utf8mb4_unicode_ci / varchar(9) COLLATE utf8mb4_nopad_bin / varchar(9) COLLATE utf8mb4_bin",
	},
}

func (c chain) change(f fanOut, name string) {
	v := strings.Split(c.values, ", ")
	f.src.Exec(fmt.Sprintf("DELETE FROM %s1 WHERE k = %s; UPDATE %[1]s1 SET k = %[4]s WHERE k = %[3]s", name, v[0], v[1], v[3]))
	f.src.Expect("SELECT COUNT(*) FROM "+name+"3", "2")
}

func TestCascadesByEachTypeOfKey(t *testing.T) {
	f := newFanOut(onMariaDB(t))
	names := rig.Size([]string{"bytes", "own_int", "own_text"}, slices.Sorted(maps.Keys(chains)))
	for _, name := range names {
		chains[name].create(f, name)
	}
	f.start()
	for _, name := range names {
		chains[name].change(f, name)
	}
	f.sameByStream()
}

func TestLinkedTargetsThatSpellKeysDifferentlyAreRefused(t *testing.T) {
	f := newFanOut(onMariaDB(t))
	chain{types: "decimal(5,2)", values: "1, 2, 3", pg: "int / int / text"}.create(f, "t")
	f.Refuses("EXEC sp_cdc_add_subscription 'pg', 'src', 'pg'; EXEC sp_cdc_map_table 'pg', '"+f.src.Name+".*'", 50005, "have k as integer, and not as text", "same type")

	f.src.Exec(`CREATE TABLE a (id int PRIMARY KEY);
		CREATE TABLE b (id int PRIMARY KEY, k int UNIQUE, FOREIGN KEY (id) REFERENCES a (id) ON DELETE CASCADE);
		CREATE TABLE c (k int PRIMARY KEY, FOREIGN KEY (k) REFERENCES b (k) ON DELETE CASCADE)`)
	f.pg.Exec("CREATE TABLE b (id int PRIMARY KEY, k smallint)")
	f.pg.Grant("GRANT ALL ON b TO " + f.pg.TargetRole)
	f.Exec("EXEC sp_cdc_map_table 'pg', 'a'; EXEC sp_cdc_map_table 'pg', 'b', @on_invalid = 'null'")
	f.Refuses("EXEC sp_cdc_map_table 'pg', 'c'", 50005, "have NULL where k cannot hold a value")
}

func TestRespeltUUIDIsNotSearchedForEver(t *testing.T) {
	f := newFanOut(onMariaDB(t))
	c := chain{types: "char(36)", values: uuids, pg: "uuid"}
	c.create(f, "t")
	f.src.Exec("INSERT t2 SELECT k, seq, 0 FROM t1, seq_2_to_2500")
	f.subscribe("src", "pg", f.src.Name+".*")
	f.src.Exec("UPDATE t1 SET k = UPPER(k); DELETE FROM t1 WHERE k LIKE 'f%'")
	f.Exec("EXEC sp_cdc_wait 'pg'")
	f.pg.Expect("SELECT count(*) FROM t2", "5000")
}

func TestCascadesUnderAConflictRule(t *testing.T) {
	p := onMariaDB(t)
	c := chain{types: "int", values: "1, 2, 3, 4"}
	c.create(fanOut{pair: p}, "t")
	p.Exec(p.mapAll() + "; EXEC sp_cdc_set_conflict_rule 'S', 't2', 'target_wins';" + start)
	p.dst.Exec("INSERT t2 VALUES (4, 1, 9)")
	c.change(fanOut{pair: p}, "t")
	p.same("SELECT * FROM t3 ORDER BY id")
	p.dst.Expect("SELECT * FROM t2 ORDER BY k", "2|1|1", "3|1|2", "4|1|9")
	p.Expect("SELECT COUNT(*) FROM sys.cdc_conflicts", "1")
}

// A target is searched by folds wherever no two plain texts are equal without them being so.
func TestFoldsHoldForTheirCollations(t *testing.T) {
	onEach(t, func(p *pair) {
		p.src.Exec("CREATE TABLE t (v varchar(2) COLLATE ascii_bin)")
		for c := ' '; c <= '~'; c++ {
			p.src.Exec(fmt.Sprintf("INSERT t VALUES (CHAR(%d))", c))
		}
		p.src.Exec("INSERT t SELECT CONCAT(a.v, b.v) FROM t a, t b WHERE a.v REGEXP '[acs -]' UNION ALL SELECT ''")
		for _, row := range p.src.Query("SELECT COLLATION_NAME, CHARACTER_SET_NAME FROM information_schema.COLLATIONS WHERE CHARACTER_SET_NAME IS NOT NULL") {
			if collation, charset, _ := strings.Cut(row, "|"); (datastore.Spelling{Collation: collation}).Folds() != nil {
				p.src.Expect(fmt.Sprintf(`SELECT '%[1]s', GROUP_CONCAT(v) FROM t WHERE HEX(CONVERT(CONVERT(v USING %[2]s) USING ascii)) = HEX(v)
					GROUP BY CONVERT(v USING %[2]s) COLLATE %[1]s HAVING COUNT(DISTINCT LOWER(RTRIM(v))) > 1`, collation, charset))
			}
		}
	})
}

var habits = map[string]struct{ create, load string }{
	"a column that the server stamps": {
		threeLevels + "; ALTER TABLE middle ADD at timestamp NOT NULL DEFAULT '2020-01-01' ON UPDATE CURRENT_TIMESTAMP, ADD twice int AS (v * 2) STORED",
		"UPDATE top SET id = 20 WHERE id = 2",
	},
	"deletes from several tables": {threeLevels, `DELETE top, bottom FROM top JOIN bottom USING (id) WHERE id < 3; DELETE top FROM top JOIN middle USING (id) WHERE id = 5;
		DELETE IGNORE middle, top FROM top JOIN middle USING (id) WHERE id IN (6, 7); UPDATE top JOIN bottom USING (id) SET top.id = top.id + 20, v = 1 WHERE bottom.id = 9`},
	"savepoints and XA": {threeLevels, `BEGIN; DELETE FROM top WHERE id = 1; SAVEPOINT s; DELETE FROM top WHERE id = 2; ROLLBACK TO s; COMMIT;
		XA START 'cascade'; DELETE FROM top WHERE id = 3; XA END 'cascade'; XA PREPARE 'cascade'; XA COMMIT 'cascade';
		XA START 'cascade'; DELETE FROM top WHERE id = 4; XA END 'cascade'; XA PREPARE 'cascade'; XA ROLLBACK 'cascade'`},
	"triggers": {threeLevels + `; CREATE TRIGGER saves BEFORE DELETE ON top FOR EACH ROW UPDATE middle SET top = 10 WHERE top = OLD.id AND id < 3;
		CREATE TRIGGER leaves AFTER DELETE ON top FOR EACH ROW INSERT INTO middle VALUES (OLD.id + 20, NULL, 0)`, "DELETE FROM top WHERE id < 5"},
	"a cycle": {threeLevels + "; ALTER TABLE top ADD bottom int, ADD FOREIGN KEY (bottom) REFERENCES bottom (id) ON DELETE CASCADE; UPDATE top SET bottom = 1 + id % 3 WHERE id <= 4",
		"DELETE FROM middle WHERE id = 1"},
	"a versioned parent": {strings.Replace(threeLevels, "KEY);", "KEY) WITH SYSTEM VERSIONING;", 1),
		"DELETE FROM top WHERE id = 1; UPDATE top SET id = 20 WHERE id = 2; REPLACE top VALUES (3); INSERT top VALUES (1); INSERT middle VALUES (1, 1, 1); DELETE HISTORY FROM top"},
	"versioned tables": {strings.NewReplacer("KEY);", "KEY) WITH SYSTEM VERSIONING;", "CASCADE);", "CASCADE) WITH SYSTEM VERSIONING;").Replace(threeLevels),
		"UPDATE middle SET v = 1; DELETE FROM top WHERE id = 1; UPDATE top SET id = 20 WHERE id = 2; REPLACE top VALUES (3); REPLACE middle VALUES (4, 4, 4); DELETE FROM middle WHERE id = 5; DELETE HISTORY FROM middle"},
	"a parent with repeated keys": {`CREATE TABLE p (id int PRIMARY KEY, k int, INDEX (k)); INSERT p VALUES (1, 1), (2, 1), (3, 2), (4, 3);
		CREATE TABLE c (k int, f float, j json, b blob, t text, d datetime(3), FOREIGN KEY (k) REFERENCES p (k) ON DELETE CASCADE ON UPDATE CASCADE);
		INSERT c SELECT k, 0.1, '{"a":  1}', X'00FF', 'a ', '2020-01-01' FROM p; INSERT c SELECT * FROM c`, "DELETE FROM p WHERE id = 1; UPDATE p SET k = k + 1 WHERE k > 1"},
	"odd names": {"CREATE TABLE p (`a``), (é` int PRIMARY KEY); INSERT p VALUES (1), (2);" +
		"CREATE TABLE c (id int PRIMARY KEY, `ON DELETE SET NULL\n_` int, CONSTRAINT `x\n  y` FOREIGN KEY (`ON DELETE SET NULL\n_`) REFERENCES p (`A``), (É`) ON DELETE CASCADE); INSERT c VALUES (1, 1), (2, 2)", "DELETE FROM p LIMIT 1"},
}

func TestCascadesUnderEachHabit(t *testing.T) {
	t.Parallel()
	for _, name := range rig.Size([]string{"a cycle", "versioned tables"}, slices.Sorted(maps.Keys(habits))) {
		t.Run(name, func(t *testing.T) {
			f, h := newFanOut(onMariaDB(t)), habits[name]
			f.src.Exec(h.create)
			f.start()
			f.src.Exec(h.load)
			f.sameByStream()
		})
	}
}
