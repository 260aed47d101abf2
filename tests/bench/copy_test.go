package bench_test

import (
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"millrace/tests/rig"
)

// copyWithMillrace times a new subscription, from mapping its tables until the target is level with the source.
func copyWithMillrace(b *testing.B, source process, url, tables string, target *rig.Database) sample {
	m := startMillrace(b)
	m.Exec(fmt.Sprintf(`EXEC sp_cdc_add_datastore 'shop', %s; EXEC sp_cdc_add_datastore 'reports', %s;
		EXEC sp_cdc_add_subscription 'S', 'shop', 'reports'`, rig.Literal(url), rig.Literal(target.TargetURL())))
	result := measure(b, source, postgresProcess(b, target), func() {
		m.Exec(fmt.Sprintf(`EXEC sp_cdc_map_table 'S', '%s'; EXEC sp_cdc_start_mirror 'S'; EXEC sp_cdc_wait 'S', 600`, tables))
	}).with(b, m)
	m.Exec(`EXEC sp_cdc_end_replication 'S'; EXEC sp_cdc_drop_subscription 'S'`)
	m.Stop()
	return result
}

// discard drops a target's copies, so that the next side pays nothing for them.
func discard(target *rig.Database) {
	target.Super.Exec("DROP TABLE "+strings.Join(target.Tables(), ", "), `CHECKPOINT`)
}

// BenchmarkCopy times the first copy from PostgreSQL to PostgreSQL, into empty tables with a primary key.
// A subscription copies two tables at once, so the rows come both in one table and in several.
func BenchmarkCopy(b *testing.B) {
	for name, tables := range []int{1, 4} {
		b.Run([]string{"one", "four"}[name], func(b *testing.B) {
			rows := scaled(3_000_000)
			source, target := startPostgres(b), startPostgres(b)
			var schema []string
			for i := range tables {
				named := strings.NewReplacer("sales", fmt.Sprint("sales", i))
				schema = append(schema, named.Replace(salesTable))
				source.Exec(schema[i], fmt.Sprintf(`%s(1, %d) n`, named.Replace(salesRows), rows/tables))
			}
			source.Super.Exec(`CREATE PUBLICATION peer FOR ALL TABLES`, `VACUUM ANALYZE`, `CHECKPOINT`)
			from := postgresProcess(b, source)
			checked := func(result sample) sample {
				rig.ExpectSame(source, target)
				discard(target)
				return result
			}
			compare(b, fmt.Sprintf("Initial copy of %s rows in %s", count(rows), []string{"one table", "four tables"}[name]), func() {},
				side{"Subscription", func() sample {
					result := measure(b, from, postgresProcess(b, target), func() {
						target.Exec(schema...)
						target.Super.Exec(`CREATE SUBSCRIPTION peer CONNECTION ` + rig.Literal(source.SuperURL()) + ` PUBLICATION peer WITH (binary = true)`)
						awaitValue(b, target.Super, `SELECT bool_and(srsubstate IN ('f', 's', 'r')) FROM pg_subscription_rel`, "t") // f: its rows are committed
					})
					target.Super.Exec(`DROP SUBSCRIPTION peer`)
					return checked(result)
				}},
				side{"Millrace", func() sample { return checked(copyWithMillrace(b, from, source.SourceURL(), "public.*", target)) }})
		})
	}
}

// BenchmarkUnlikeCopy times the first copy of four tables from MariaDB to PostgreSQL. Each side creates the tables and their keys.
func BenchmarkUnlikeCopy(b *testing.B) {
	const tables = 4
	rows := scaled(3_000_000)
	source, target := startMariaDB(b).NewDatabase(b), startPostgres(b)
	for i := range tables {
		source.Exec(fmt.Sprintf(`CREATE TABLE sales%d (id bigint PRIMARY KEY, customer int, item varchar(20), note text, quantity int,
				price decimal(10,2), paid boolean, placed datetime);
			INSERT INTO sales%[1]d SELECT seq, seq %% 9973, CONCAT('item ', seq %% 1000), MD5(seq), seq %% 7, seq %% 100000 / 100, seq %% 2 = 0,
				'2026-01-01' + INTERVAL seq SECOND FROM seq_1_to_%d`, i, rows/tables))
	}
	from := mariaDBProcess(b, source)
	checked := func(result sample) sample {
		for i := range tables {
			table := fmt.Sprint("sales", i)
			target.Super.Expect(`SELECT count(*), sum(('x' || left(md5(concat_ws(',', id, customer, item, note, quantity, price, paid::int,
				placed::timestamp)), 8))::bit(32)::bigint) FROM `+table,
				source.Value(`SELECT COUNT(*), SUM(CAST(CONV(LEFT(MD5(CONCAT_WS(',', id, customer, item, note, quantity, price, paid,
				placed)), 8), 16, 10) AS UNSIGNED)) FROM `+table))
			target.Super.Expect(`SELECT count(*) FROM pg_index WHERE indisprimary AND indrelid = '`+table+`'::regclass`, "1")
		}
		discard(target)
		return result
	}
	// pgloader makes a datetime a timestamptz, puts the tables in a schema named for their database, and alters the target's search_path.
	target.Super.Exec(target.Expand(`ALTER DATABASE {database} SET timezone = 'UTC'; ALTER DATABASE {database} OWNER TO {target_role}`),
		`SET timezone = 'UTC'; SET search_path = public, `+source.Name)
	compare(b, "Initial copy of "+count(rows)+" rows, MariaDB to PostgreSQL", func() {},
		side{"pgloader", func() sample {
			cmd := exec.Command("pgloader", "--root-dir", b.TempDir(), source.SourceURL(), target.TargetURL())
			result := measure(b, from, postgresProcess(b, target), func() { run(b, cmd) })
			result.between = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
			result.peak = cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10
			return checked(result)
		}},
		side{"Millrace", func() sample { return checked(copyWithMillrace(b, from, source.SourceURL(), source.Name+".*", target)) }})
}

func run(b *testing.B, cmd *exec.Cmd) {
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%s, which scripts/install-test-servers --bench installs: %v\n%s", cmd.Args[0], err, out)
	}
}

// BenchmarkManyTables times the first copy of tables so small that only the work for each table counts.
func BenchmarkManyTables(b *testing.B) {
	tables := scaled(500)
	source, target := startPostgres(b), startPostgres(b)
	source.Exec(fmt.Sprintf(`DO $$ BEGIN FOR i IN 1..%d LOOP
		EXECUTE format('CREATE TABLE t%%s (id int PRIMARY KEY, v text); INSERT INTO t%%1$s VALUES (1, ''a'')', i); END LOOP; END $$`, tables))
	all := times(takeTurns(func() {}, side{"Millrace", func() sample {
		result := copyWithMillrace(b, postgresProcess(b, source), source.SourceURL(), "public.*", target)
		rig.ExpectSame(source, target)
		discard(target)
		return result
	}})[0])
	asides.add("Initial copy of "+count(tables)+" tables of one row", duration(median(all)), duration(percentile(all, 99)))
	b.ReportMetric(0, "ns/op")
}
