package mysql

import (
	"fmt"
	"testing"
)

func TestRowsAreFoundFromPartialImages(t *testing.T) {
	onEach(t, func(p *pair) {
		// The server logs the key that was declared first.
		const create = "CREATE TABLE %s (id int NOT NULL, v int NOT NULL, w int, UNIQUE z (id), UNIQUE a (v)); INSERT INTO %[1]s VALUES (1, 1, 1), (2, 2, 2)"
		p.src.Exec(fmt.Sprintf(create, "t"), fmt.Sprintf(create, "u"))
		p.Exec(p.mapping("u", "'adaptive_apply'"))
		p.mirror("t")
		p.src.Exec("SET binlog_row_image = MINIMAL; DELETE FROM u WHERE id = 1; UPDATE t SET w = 5; DELETE FROM t WHERE id = 1")
		p.same(allOfT, "SELECT * FROM u")
	})
}

// Values that the log leaves out must not be written as NULL, or as the target's defaults.
func TestMappingTypesUnderPartialImages(t *testing.T) {
	onEach(t, func(p *pair) {
		for table, mappingType := range map[string]string{"a": "adaptive_apply", "l": "live_audit", "s": "soft_delete"} {
			p.src.Exec("CREATE TABLE "+table+" (id int PRIMARY KEY, v int, w int)", "INSERT INTO "+table+" VALUES (1, 1, 1), (2, 2, 2)")
			p.Exec(p.mapping(table, "'"+mappingType+"'"))
		}
		p.Exec(start)
		p.src.Exec("SET binlog_row_image = MINIMAL; UPDATE a SET v = 5; UPDATE s SET v = 3 WHERE id = 1; DELETE FROM s WHERE id = 2")
		p.same("SELECT * FROM a ORDER BY id")
		p.dst.Expect("SELECT * FROM s ORDER BY id", "1|3|1|0", "2|2|2|1")
		p.dst.Exec("DELETE FROM a WHERE id = 1")
		p.src.Exec("UPDATE a SET v = 6")
		p.Refuses(wait, 50013, "without some of its values")
		p.Exec("EXEC sp_cdc_flag_for_refresh 'S', 'a'; " + start)
		p.same("SELECT * FROM a ORDER BY id")
		p.src.Exec("UPDATE l SET v = 5")
		p.Refuses(wait, 50013, "before image")
	})
}

func TestStatementsThatReachATableUnnamed(t *testing.T) {
	onOwn(t, func(p *pair) {
		p.src.Exec(createT, "CREATE TABLE other (a int)", "CREATE TABLE fires (a int)", "CREATE VIEW through AS SELECT * FROM t", p.showTriggers(),
			"CREATE TRIGGER g AFTER INSERT ON fires FOR EACH ROW UPDATE t SET v = v + 1", "INSERT INTO t VALUES (1, 1)",
			"CREATE FUNCTION bump() RETURNS int DETERMINISTIC BEGIN UPDATE t SET v = v + 1; RETURN 1; END")
		p.mirror("t")
		for statement, cause := range map[string]string{
			"INSERT INTO fires VALUES (1)": "the trigger g", "UPDATE through SET v = v + 1": "is a view",
			"INSERT INTO other VALUES (bump())": "stored function bump", "DO bump()": "stored function bump",
		} {
			p.src.Exec("SET binlog_format = STATEMENT; " + statement + "; SET binlog_format = ROW")
			p.Refuses(wait, 50016, cause)
			p.Exec("EXEC sp_cdc_flag_for_refresh 'S', 't'; " + start)
			p.same(allOfT)
		}
	})
}

func TestSavepointsByAnySpelling(t *testing.T) {
	p := onMariaDB(t) // MySQL refuses this under GTIDs
	p.src.Exec(createT, "CREATE TABLE plain (a int) ENGINE = MyISAM")
	p.mirror("t")
	for i, names := range [][2]string{{"s", "S"}, {"`é`", "E"}, {"`a``b`", "`a``B`"}, {"s; SAVEPOINT `s```; SET sql_mode = ANSI_QUOTES", `"s"`}} {
		p.src.Exec(fmt.Sprintf(`BEGIN; INSERT INTO t VALUES (%d, 1); SAVEPOINT %s; INSERT INTO t VALUES (-1, 2); INSERT INTO plain VALUES (1);
			ROLLBACK TO %s; COMMIT`, i, names[0], names[1]))
	}
	p.same(allOfT)
	p.copies(1)
}

func TestUnloggedWritesShowAsDrift(t *testing.T) {
	onEach(t, func(p *pair) {
		p.src.Exec(createT)
		p.mirror("t")
		p.src.Exec("SET sql_log_bin = 0; INSERT INTO t VALUES (1, 1); SET sql_log_bin = 1")
		p.Expect("EXEC sp_cdc_verify 'S'", p.src.Name+".t|1|1|0|0|0")
		p.src.Exec("UPDATE t SET v = 2")
		p.Refuses(wait, 50017, "(id)=(1)", "no such row")
		p.Exec("EXEC sp_cdc_flag_for_refresh 'S', 't'; " + start)
		p.same(allOfT)
	})
}
