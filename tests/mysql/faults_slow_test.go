//go:build slow

package mysql

import (
	"fmt"
	"strings"
	"testing"

	"millrace/tests/rig"
)

func TestOtherGTIDs(t *testing.T) {
	onOwn(t, func(p *pair) {
		p.src.Exec(createT)
		p.mirror("t")
		sessions := []string{"SET gtid_domain_id = 7", "SET server_id = 99", "SET gtid_seq_no = 5000", "SET gtid_domain_id = 0"}
		if !p.maria {
			sessions = []string{"SET gtid_next = 'AUTOMATIC:tag'", "SET gtid_next = 'aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa:50'", "SET gtid_next = AUTOMATIC"}
		}
		for i, set := range sessions {
			p.src.Exec(fmt.Sprintf("%s; INSERT INTO t VALUES (%d, 1)", set, i) + map[bool]string{true: "; SET gtid_next = AUTOMATIC"}[!p.maria])
			p.same(allOfT)
			p.restart()
		}
		p.same(allOfT)
		p.copies(1)
		if !p.maria { // as a dump from another server does when it is loaded
			p.src.Exec("SET GLOBAL gtid_purged = '+bbbbbbbb-bbbb-bbbb-bbbb-bbbbbbbbbbbb:1-9'")
			p.Refuses(wait, 50015)
			p.Exec("EXEC sp_cdc_flag_for_refresh 'S', 't'; " + start)
			p.src.Exec("UPDATE t SET v = 2")
			p.same(allOfT)
		}
	})
}

func TestCutAndSilentLinks(t *testing.T) {
	onEach(t, func(p *pair) {
		from, to := p.route("src", p.src.Server, p.src.SourceURL()), p.route("dst", p.dst.Server, p.dst.TargetURL())
		p.src.Exec("CREATE TABLE k (n int, s text)")
		p.mirror("k")
		const digest = "SELECT COUNT(*), SUM(n), SUM(CRC32(s)) FROM k"
		insert := "INSERT INTO k WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 900) SELECT n, REPEAT(IF(n = 600, '%s', 'x'), 500) FROM r"
		middle := from.HoldData("halfway")
		p.src.Exec(fmt.Sprintf(insert, "halfway"))
		middle.Await()
		from.Cut()
		p.same(digest)

		to.Cut()
		from.Abandon()
		p.src.Exec(fmt.Sprintf(insert, "y"))
		p.dst.Await(digest, p.src.Value(digest))
		p.copies(1)
	})
}

// The target lacks the large column, which has to be let go all the same.
func TestAHugeTransactionTakesLittleMemory(t *testing.T) {
	t.Parallel()
	const rows, size, limit = 6000, 100_000, 384 << 20
	p := newPair(t, rig.StartMySQL(t, rig.MariaDB), rig.SharedMySQL(t, rig.MariaDB))
	p.src.Exec("CREATE TABLE t (id int PRIMARY KEY, s mediumtext)")
	p.dst.Exec("CREATE TABLE t (id int PRIMARY KEY)")
	p.mirror("t")
	p.src.Exec(fmt.Sprintf("INSERT INTO t SELECT seq, REPEAT('x', %d) FROM seq_1_to_%d", size, rows))
	p.same("SELECT COUNT(*) FROM t")
	if peak := p.millrace.PeakMemory(); peak > limit {
		t.Fatalf("a transaction of %d MB took %d MB", rows*size>>20, peak>>20)
	}
}

func TestFailover(t *testing.T) {
	onOwn(t, func(p *pair) {
		link, flavor := p.route("src", p.src.Server, p.src.SourceURL()), p.src.Server.Flavor
		p.src.Exec(createT, "INSERT INTO t VALUES (1, 1)")
		p.mirror("t")
		follow := "CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = %d, SOURCE_USER = 'root', SOURCE_AUTO_POSITION = 1; START REPLICA"
		if p.maria {
			follow = "CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = %d, MASTER_USER = 'root', MASTER_USE_GTID = slave_pos; START REPLICA"
		}
		heir, laggard := rig.StartMySQL(p.t, flavor, "--log-slave-updates").NewDatabase(p.t), rig.StartMySQL(p.t, flavor, "--log-slave-updates").NewDatabase(p.t)
		for _, replica := range []*rig.MySQLDatabase{heir, laggard} {
			replica.Exec(p.resetLog(), fmt.Sprintf(follow, p.src.Server.Port))
			replica.Await("SELECT id FROM "+p.src.Name+".t", "1")
			replica.Exec("USE " + p.src.Name)
		}
		laggard.Exec("STOP REPLICA")
		p.src.Exec("INSERT INTO t VALUES (2, 2)")
		p.same(allOfT)
		heir.Await("SELECT COUNT(*) FROM t", "2")
		heir.Exec("STOP REPLICA", "INSERT INTO t VALUES (3, 3)")
		link.Redirect(heir.Server)
		p.Exec(wait)
		p.dst.Expect(allOfT, "1|1", "2|2", "3|3")
		p.copies(1)

		laggard.Exec("INSERT INTO t VALUES (4, 4)", "INSERT INTO t VALUES (5, 5)", "INSERT INTO t VALUES (6, 6)") // its numbers pass those that were read
		link.Redirect(laggard.Server)
		p.Refuses(wait, 50015)
	})
}

// A commit that waits for a replica is in the log, and no snapshot has it yet.
func TestACommitThatIsLoggedButNotVisible(t *testing.T) {
	onOwn(t, func(p *pair) {
		p.src.Exec(createT, "CREATE TABLE u LIKE t")
		p.mirror("u")
		setting := "SET GLOBAL rpl_semi_sync_master_"
		if !p.maria {
			p.src.Exec("INSTALL PLUGIN rpl_semi_sync_source SONAME 'semisync_source.so'")
			setting = "SET GLOBAL rpl_semi_sync_source_"
		}
		p.src.Exec(setting+"wait_point = AFTER_SYNC", setting+"timeout = 3000", setting+"enabled = ON")
		writer, done := p.src.Connect(), make(chan error, 1)
		go func() {
			done <- writer.Try("BEGIN; INSERT INTO t VALUES (1, 1); INSERT INTO u VALUES (1, 1); COMMIT")
		}()
		p.src.Await("SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE STATE LIKE 'Waiting for semi-sync%'", "1")
		p.Exec(p.mapping("t") + "; EXEC sp_cdc_flag_for_refresh 'S', 'u'")
		if err := <-done; err != nil {
			p.t.Fatal(err)
		}
		p.same(allOfT, "SELECT * FROM u")
	})
}

// The snapshot is taken, and the first table's copy is held, while the others are written to and redefined.
func TestChangesUnderASnapshot(t *testing.T) {
	onEach(t, func(p *pair) {
		link := p.route("src", p.src.Server, p.src.SourceURL())
		changes := []string{
			"UPDATE @ SET id = 9 WHERE id = 1; DELETE FROM @ WHERE id = 2", "ALTER TABLE @ ADD w int DEFAULT 7", "ALTER TABLE @ MODIFY v bigint", "TRUNCATE @",
			"ALTER TABLE @ RENAME COLUMN v TO id, RENAME COLUMN id TO v", "OPTIMIZE TABLE @", "ALTER TABLE @ DROP v, ADD v int DEFAULT 8",
		}
		for i, change := range changes {
			first, second := fmt.Sprint("a", i), fmt.Sprint("b", i)
			p.src.Exec("CREATE TABLE "+first+" (s text)", "INSERT INTO "+first+" VALUES (CONCAT('he', 'ld'))", "CREATE TABLE "+second+" (id int, v int)", "INSERT INTO "+second+" VALUES (1, 5), (2, 6)")
			p.Exec("EXEC sp_cdc_end_replication 'S'; " + p.mapping(first) + "; " + p.mapping(second) + fmt.Sprintf("; EXEC sp_cdc_set_refresh_order 'S', 1, '%s %s'", first, second))
			copying := link.HoldData("\x04held")
			p.Exec("EXEC sp_cdc_start_mirror 'S'")
			copying.Await()
			p.src.Exec(strings.ReplaceAll(change+"; UPDATE @ SET v = v + 1; INSERT INTO @ (id) VALUES (3)", "@", second))
			link.Resume()
			p.same("SELECT id, v FROM " + second + " ORDER BY id, v")
		}
	})
}

func TestServersThatLeaveThingsOut(t *testing.T) {
	onOwn(t, func(p *pair) {
		if p.maria {
			p.src.Exec("SET GLOBAL mysql56_temporal_format = OFF", "CREATE TABLE old (id int, at time(3), whole time)", "SET GLOBAL mysql56_temporal_format = ON")
			p.Refuses(p.mapping("old"), 50013, "FORCE")
			p.src.Exec("INSERT INTO old VALUES (1, '-01:00:00.5', '-01:00:00')")
		}
		p.src.Exec(createT, "CREATE TABLE plain (s longtext) ENGINE = MyISAM")
		p.mirror("t")
		p.src.Exec("SET GLOBAL binlog_row_metadata = MINIMAL", "INSERT INTO t VALUES (1, 1)", "SET GLOBAL binlog_row_metadata = FULL")
		p.Refuses(wait, 50016, "binlog_row_metadata")
		p.Exec("EXEC sp_cdc_flag_for_refresh 'S', 't'; " + start)

		p.src.Exec("SET GLOBAL binlog_checksum = NONE", "INSERT INTO t VALUES (2, 2)", "SET GLOBAL binlog_checksum = CRC32", "INSERT INTO t VALUES (3, 3)")
		p.same(allOfT)
		p.src.Exec("SET GLOBAL binlog_stmt_cache_size = 4096, GLOBAL max_binlog_stmt_cache_size = 4096")
		if p.src.Connect().Try("INSERT INTO plain VALUES (REPEAT('x', 100000)), (REPEAT('y', 100000))") == nil {
			p.t.Fatal("the server has logged it")
		}
		p.src.Exec("INSERT INTO t VALUES (4, 4)") // MariaDB gives its report no GTID, so a wait can end before that
		p.Refuses(wait, 50015, "failed to log")
	})
}

func TestDatabasesThatAreNotLogged(t *testing.T) {
	onOwn(t, func(p *pair) {
		p.src.Exec("CREATE DATABASE other", "GRANT SELECT ON other.* TO "+p.src.Name+"_source", "CREATE TABLE other.t (id int PRIMARY KEY)", "CREATE TABLE other.u LIKE other.t")
		mapping := "EXEC sp_cdc_map_table 'S', 'other.%s', '" + p.dst.Name + ".%[1]s'"
		p.Exec(fmt.Sprintf(mapping, "t") + "; " + start)
		p.src.Server.Crash(p.t)
		p.src.Server.Start(p.t, "--binlog-ignore-db=other")
		p.src.Exec("INSERT INTO other.t VALUES (1)")
		p.Refuses(wait, 50015, "other", "binlog_ignore_db")
		p.Refuses(fmt.Sprintf(mapping, "u"), 50013, "other", "binlog_ignore_db")
	})
}

func TestServersWithOtherDefaults(t *testing.T) {
	t.Parallel()
	server := rig.StartMySQL(t, rig.MariaDB, "--lower-case-table-names=1", "--sql-mode=ORACLE,EMPTY_STRING_IS_NULL,PAD_CHAR_TO_FULL_LENGTH,NO_BACKSLASH_ESCAPES",
		"--explicit-defaults-for-timestamp=OFF", "--character-set-server=latin1", "--max-allowed-packet=1M", "--transaction-isolation=READ-UNCOMMITTED")
	p := newPair(t, server, server)
	p.src.Exec("SET sql_mode = ''", "CREATE TABLE Mixed (id int PRIMARY KEY, c char(3), at timestamp NULL, n timestamp NOT NULL DEFAULT '2020-01-01', b longblob) WITH SYSTEM VERSIONING",
		`INSERT INTO MIXED (id, c) VALUES (1, ''), (2, '\\')`, "SET GLOBAL system_versioning_asof = '2020-01-01 00:00:00'", "CREATE TABLE T (id int)", "INSERT INTO t VALUES (1)")
	p.mirror("mixed", "t")
	p.dst.Exec("SET sql_mode = ''")
	p.src.Exec("INSERT INTO MIXED (id, c) VALUES (3, '')", "TRUNCATE "+strings.ToUpper(p.src.Name)+".T")
	p.same("SELECT * FROM mixed ORDER BY id", allOfT)
	p.copies(2)
	p.src.Exec("UPDATE mixed SET b = REPEAT(x'00', 1048570) WHERE id = 1")
	p.Refuses(wait, 50017, "(id)=(1)", "max_allowed_packet")
}

func TestTargetsRestoredOrTakenOver(t *testing.T) {
	onEach(t, func(p *pair) {
		p.src.Exec("CREATE TABLE k (n int)", "INSERT INTO k VALUES (1)")
		p.mirror("k")
		p.Exec("EXEC sp_cdc_end_replication 'S'")
		p.dst.Exec("CREATE TABLE k_kept SELECT * FROM k", "CREATE TABLE bookmarks_kept SELECT * FROM millrace_bookmarks")
		p.Exec(p.enable("k")) // which keeps the log
		p.src.Exec("INSERT INTO k VALUES (2)")
		p.Exec(start + "; EXEC sp_cdc_end_replication 'S'")
		p.dst.Exec("DELETE FROM k; INSERT INTO k SELECT * FROM k_kept; REPLACE INTO millrace_bookmarks SELECT * FROM bookmarks_kept")
		p.Exec(start)
		p.same("SELECT * FROM k ORDER BY n")
		p.copies(1)

		p.dst.Exec("UPDATE millrace_bookmarks SET revision = revision + 1, applier = 'another'")
		p.src.Exec("INSERT INTO k VALUES (3)")
		p.Refuses(wait, 50018)
		p.dst.Expect("SELECT * FROM k ORDER BY n", "1", "2")
	})
}
