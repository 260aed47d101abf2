package mysql

import (
	"testing"
)

func TestOnlyCommittedRowsArrive(t *testing.T) {
	onEach(t, func(p *pair) {
		p.src.Exec(createT, "CREATE TABLE plain (a int) ENGINE = MyISAM")
		p.mirror("t")
		if p.maria { // MySQL refuses these under GTIDs
			p.src.Exec("BEGIN; INSERT INTO t VALUES (1, 1); SAVEPOINT s; INSERT INTO t VALUES (2, 2); INSERT INTO plain VALUES (1); ROLLBACK TO s; COMMIT",
				"BEGIN; INSERT INTO t VALUES (3, 3); CREATE TEMPORARY TABLE x (a int); ROLLBACK",
				"CREATE SEQUENCE q; SELECT NEXTVAL(q); CREATE TABLE squeezed (a text COMPRESSED); INSERT INTO squeezed VALUES ('a')")
		}
		p.src.Exec("INSERT INTO plain VALUES (2)", "CREATE TABLE copied SELECT * FROM t",
			"XA START 'a'; INSERT INTO t VALUES (4, 4); XA END 'a'; XA PREPARE 'a'; XA ROLLBACK 'a'",
			"XA START 'b'; INSERT INTO t VALUES (5, 5); XA END 'b'; XA COMMIT 'b' ONE PHASE")
		held := p.src.Connect()
		held.Exec("XA START 'c'; INSERT INTO t VALUES (6, 6); XA END 'c'; XA PREPARE 'c'")
		p.same(allOfT)
		p.restart()
		held.Exec("XA COMMIT 'c'")
		p.same(allOfT)
		p.src.Exec("TRUNCATE t", "INSERT INTO t VALUES (7, 7)")
		p.same(allOfT)
		p.copies(1)
	})
}

func TestSessionsThatLogOtherwise(t *testing.T) {
	onEach(t, func(p *pair) {
		p.src.Exec("CREATE TABLE t (id int PRIMARY KEY, v int DEFAULT 5, s text)", "CREATE TABLE other (a int)", "INSERT INTO t VALUES (1, 1, 'kept')")
		p.mirror("t")
		p.src.Exec("SET binlog_row_image = MINIMAL; UPDATE t SET v = 9; SET binlog_row_image = FULL",
			"SET binlog_format = STATEMENT; INSERT INTO other VALUES (1); SET binlog_format = ROW")
		if !p.maria {
			p.src.Exec("SET binlog_transaction_compression = ON; INSERT INTO t VALUES (2, 2, REPEAT('x', 5000)); SET binlog_transaction_compression = OFF")
		}
		p.same(allOfT)
		p.copies(1)
		p.src.Exec("SET binlog_row_image = MINIMAL; INSERT INTO t (id) VALUES (3); SET binlog_row_image = FULL")
		p.same(allOfT)
		p.src.Exec("SET binlog_format = STATEMENT; UPDATE /* a remark */ t SET v = 0; SET binlog_format = ROW")
		p.Refuses(wait, 50016, "logged as text")
	})
}

func TestSchemaChangesAreFollowedFromThePast(t *testing.T) {
	onEach(t, func(p *pair) {
		p.src.Exec(createT, "INSERT INTO t VALUES (1, 1)")
		p.mirror("t")
		p.src.Exec("ALTER TABLE t ADD a decimal(5,2) NOT NULL DEFAULT -7, ADD b varchar(9) DEFAULT 'it''s', ADD n int")
		p.same(allOfT)
		p.millrace.Kill()
		p.src.Exec("INSERT INTO t VALUES (2, 2, 2, 'b', 2)", "ALTER TABLE t ADD c int FIRST", "INSERT INTO t VALUES (3, 3, 3, 3, 'c', 3)",
			"ALTER TABLE t CHANGE v n bigint, CHANGE n v int, MODIFY b varchar(20)", "UPDATE t SET n = 5000000000 WHERE id = 1",
			"/* a remark */ ALTER TABLE `"+p.src.Name+"`.t DROP c", "RENAME TABLE t TO u", "INSERT INTO u VALUES (4, 4, 4, 'a longer string', 4)")
		p.millrace.Start()
		p.restart()
		const all = "SELECT id, n, a, b, v FROM u ORDER BY id"
		p.same(all)
		p.copies(1)
		p.src.Exec("ALTER TABLE u MODIFY a decimal(5,0), ADD at datetime(6) DEFAULT CURRENT_TIMESTAMP(6)")
		p.same(all, "SELECT at FROM u ORDER BY id")
		p.src.Exec("CREATE TABLE shadow LIKE u", "RENAME TABLE u TO old, shadow TO u")
		p.Refuses(wait, 50016, "another table has taken its name")
		p.Exec("EXEC sp_cdc_readd_table 'S', 'u'")
		p.src.Exec("INSERT INTO u (id, a) VALUES (9, 9)")
		p.same(all)
		p.src.Exec("DROP TABLE u")
		p.Refuses(wait, 50016, "was dropped")
	})
}

func TestRowsThatChangeWithoutBeingLogged(t *testing.T) {
	onEach(t, func(p *pair) {
		p.src.Exec(createT+" PARTITION BY HASH (id) PARTITIONS 2", "INSERT INTO t VALUES (1, 1), (2, 2)", "CREATE TABLE plain (a int) ENGINE = MyISAM")
		p.Refuses(p.mapping("plain"), 50013, "ENGINE = InnoDB")
		p.mirror("t")
		p.src.Exec("ALTER TABLE t TRUNCATE PARTITION p0")
		p.same(allOfT)
		if p.maria {
			p.src.Exec("ALTER TABLE t WAIT 5 ADD u uuid DEFAULT UUID()")
			p.same(allOfT)
		}
	})
}

func TestXARowsThatWereNotKeptAreCopied(t *testing.T) {
	onEach(t, func(p *pair) {
		p.src.Exec("CREATE TABLE t (id int PRIMARY KEY, v longtext)")
		p.mirror("t")
		p.src.Exec("XA START 'large'; INSERT INTO t VALUES (1, REPEAT('x', 300000)); XA END 'large'; XA PREPARE 'large'; XA COMMIT 'large'")
		p.same("SELECT id, LENGTH(v) FROM t")
		p.copies(2)
	})
}

func TestHiddenAndGeneratedColumns(t *testing.T) {
	onEach(t, func(p *pair) {
		p.src.Exec(`CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, v int DEFAULT 3 COMMENT 'it''s', s varchar(9) DEFAULT 'a''b', hidden int INVISIBLE,
			twice int AS (v * 2) VIRTUAL, joined varchar(20) AS (CONCAT(s, 'x')) STORED, at timestamp(6) NULL DEFAULT CURRENT_TIMESTAMP(6) ON UPDATE CURRENT_TIMESTAMP(6))`,
			map[bool]string{true: "ALTER TABLE t ADD big text UNIQUE", false: "CREATE INDEX f ON t ((v + 1))"}[p.maria],
			"SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO'", "INSERT INTO t (id, hidden) VALUES (0, 1)")
		p.mirror("t")
		p.src.Exec("INSERT INTO t (hidden) VALUES (2)", "UPDATE t SET v = 4")
		p.same("SELECT t.*, hidden FROM t ORDER BY id",
			"SELECT COLUMN_DEFAULT, EXTRA, COLUMN_COMMENT FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = 't' ORDER BY ORDINAL_POSITION")
		p.copies(1)
	})
}
