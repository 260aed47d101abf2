package session

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"millrace/engine/change"
	"millrace/wire/dialect"
)

func TestFilesAreOutOfReach(t *testing.T) {
	dir := t.TempDir()
	in, out := filepath.Join(dir, "in"), filepath.Join(dir, "out")
	if err := os.WriteFile(in, []byte("1"), 0o600); err != nil {
		t.Fatal(err)
	}
	inEachDialect(t, func(c client) {
		for _, text := range []string{
			"SELECT LOAD_FILE('{in}')", "SELECT `load_file`('{in}')", "SET @v = load_file('{in}')", "PRINT load_file('{in}')",
			"SELECT 1 FROM sys.jobs WHERE EXISTS (SELECT load_file('{in}'))", "SHOW DATABASES WHERE load_file('{in}')",
			"SELECT 1 INTO OUTFILE '{out}'", "SELECT 1 INTO DUMPFILE '{out}'", "SELECT 1 UNION SELECT 2 FROM sys.jobs INTO OUTFILE '{out}'",
			"LOAD DATA INFILE '{in}' INTO TABLE t", "LOAD DATA LOCAL INFILE '{in}' INTO TABLE t",
			"PREPARE s FROM 'SELECT 1'",
		} {
			c.expect("DECLARE @v int", "")
			if text = strings.NewReplacer("{in}", in, "{out}", out).Replace(text); c.Dialect() == dialect.Postgres && strings.Contains(text, "FILE '"+out) {
				c.refuses(text, 102, "syntax")
			} else {
				c.refuses(text, change.NotSupported.Number, "not supported")
			}
		}
	})
	connect(t, dialect.MySQL).refuses("SELECT 1 /*!50000 INTO OUTFILE '"+out+"' */", change.NotSupported.Number, "OUTFILE")
	if _, err := os.Stat(out); !os.IsNotExist(err) {
		t.Errorf("the file was written: %v", err)
	}
}

func TestGlobalsAndAccountsAreOff(t *testing.T) {
	c := connect(t, dialect.MySQL)
	for _, text := range []string{
		"SET GLOBAL local_infile = 1", "SET @@global.local_infile = 1", "SET @a = 1, GLOBAL local_infile = 1",
		"SET PERSIST local_infile = 1", "SET PERSIST_ONLY local_infile = 1", "SET @@persist.local_infile = 1",
		"SET GLOBAL TRANSACTION READ ONLY",
		"GRANT ALL ON *.* TO u", "REVOKE ALL ON *.* FROM u", "SHOW GRANTS", "FLUSH PRIVILEGES", "RENAME USER admin TO u",
		"CHANGE REPLICATION SOURCE TO SOURCE_PORT = 1", "START REPLICA", "BINLOG 'x'",
	} {
		c.refuses(text, change.NotSupported.Number, "not supported")
	}
	c.refuses("SET local_infile = 1", change.InvalidArgument.Number, "GLOBAL")
	c.refuses("SELECT * FROM mysql.user", 911, "mysql")
	c.expect("SELECT @@global.local_infile, @@global.transaction_read_only, @@secure_file_priv", "0|0|/dev/null/none")
	connect(t, dialect.Postgres).refuses("SET GLOBAL local_infile = 1", change.NotSupported.Number, "SET GLOBAL")
}

func TestWhatMySQLDriversSend(t *testing.T) {
	c := connect(t, dialect.MySQL)
	c.expect("select @@version_comment limit 1; SELECT DATABASE(), version(), @@max_allowed_packet", "Millrace; master|8.0.33-Millrace|16777216")
	c.expect("SET NAMES utf8mb4; SET NAMES 'utf8mb4' COLLATE 'utf8mb4_general_ci'; SET AUTOCOMMIT = 0; SET character_set_results = NULL", "")
	c.expect("set autocommit=1, sql_mode = concat(@@sql_mode,',STRICT_TRANS_TABLES'); SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED", "")
	c.expect("SHOW VARIABLES WHERE Variable_name IN ('time_zone', 'auto_increment_increment')", "auto_increment_increment|1; time_zone|+00:00")
	c.expect(`/* a driver */SELECT @@session.auto_increment_increment AS a, @@lower_case_table_names, @@transaction_isolation`, "1|0|READ-COMMITTED")
	c.expect("START TRANSACTION READ ONLY; SHOW TABLES; SHOW TABLES FROM sys; COMMIT", "here; jobs")
	c.expect("SHOW DATABASES", "information_schema; master; msdb; sys")
	c.expect("SELECT sum(bytes) OVER (ORDER BY name DESC ROWS UNBOUNDED PRECEDING) FROM sys.jobs WHERE bytes < 9 ORDER BY 1", "5; 10")
	c.refuses("SET NAMES gbk", change.NotSupported.Number, "UTF-8")
	c.refuses("SET sql_mode = 'NO_BACKSLASH_ESCAPES'", change.NotSupported.Number, "sql_mode")
}

func TestMySQLQueries(t *testing.T) {
	c := connect(t, dialect.MySQL)
	c.expect("SELECT 'a' = 'A', 'a' IN ('A'), 1 IN (2, NULL), sum(bytes) / 2 FROM sys.jobs", "t|t|NULL|4503599627371525.5000")
	c.expect("SELECT now() > max(at), count(*) FROM sys.jobs WHERE at < utc_timestamp() - INTERVAL 1 HOUR", "t|3")
	var names []string
	for _, column := range must(c.run("DECLARE @v int; SELECT -1, (1+ 1), N'a', @v, count(*), Database()")).schema {
		names = append(names, column.Name)
	}
	if got := strings.Join(names, "|"); got != "-1|(1+ 1)|a|@v|count(*)|Database()" {
		t.Errorf("the columns are %s", got)
	}
}

func TestLimits(t *testing.T) {
	inEachDialect(t, func(c client) {
		for _, text := range []string{
			"SELECT " + strings.Repeat("(", 10_000) + "1" + strings.Repeat(")", 10_000),
			"SELECT 1" + strings.Repeat(" + 1", 100_000),
			"SELECT 1" + strings.Repeat(" UNION SELECT 1", 1000),
			"EXEC sp_say '" + strings.Repeat("x", 1<<20) + "', 1",
			strings.Repeat(";", 2_000_000),
		} {
			c.refuses(text, change.LimitExceeded.Number, "")
		}
		c.expect("SELECT 1"+strings.Repeat(" + 1", 900), "901")
	})
}

func TestShowStatusCountsForTheSession(t *testing.T) {
	c := inShop(t, dialect.MySQL)
	c.do(createKeyed)
	c.expect("DELETE FROM k; SHOW STATUS WHERE Variable_name IN ('Com_delete', 'Com_insert', 'Com_update')", "Com_delete|1; Com_insert|1; Com_update|0")
}
