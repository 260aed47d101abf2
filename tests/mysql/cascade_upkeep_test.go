package mysql

import (
	"strings"
	"testing"

	"millrace/tests/rig"
)

const replaceTop = "SET foreign_key_checks = 0; DROP TABLE top; CREATE TABLE top (id int PRIMARY KEY); INSERT top SELECT id FROM middle; SET foreign_key_checks = 1"

func TestParkedParentThatIsReplacedStopsItsChildren(t *testing.T) {
	t.Parallel()
	for name, around := range map[string][2]string{
		"while mirroring":   {wait, wait},
		"before their copy": {"EXEC sp_cdc_end_replication 'S'; EXEC sp_cdc_flag_for_refresh 'S', 'middle, bottom'", start},
	} {
		t.Run(name, func(t *testing.T) {
			p := onMariaDB(t)
			p.src.Exec(threeLevels)
			p.mirror("top", "middle", "bottom")
			p.Exec("EXEC sp_cdc_park_table 'S', 'top';" + around[0])
			p.src.Exec(replaceTop, "DELETE FROM top WHERE id = 1")
			p.Refuses(around[1], 50016, "top was dropped", "middle cannot be mirrored")
			p.Exec("EXEC sp_cdc_readd_table 'S', 'top';" + start)
			p.src.Exec("DELETE FROM top WHERE id = 2")
			p.same(allLevels[1:]...)
		})
	}
}

func TestCapturePointUnderAParkedParentThatWasReplaced(t *testing.T) {
	p := onMariaDB(t)
	p.src.Exec(threeLevels)
	p.mirror("top", "middle")
	p.Exec("EXEC sp_cdc_end_replication 'S'; EXEC sp_cdc_park_table 'S', 'top'")
	p.src.Exec(replaceTop)
	p.Exec("EXEC sp_cdc_readd_table 'S', 'top'; EXEC sp_cdc_mark_capture_point 'S', 'middle';" + start)
	p.src.Exec("DELETE FROM top WHERE id = 1")
	p.same(allLevels[1])
	p.copies(2)
}

func TestDumpRestoredOverAFamily(t *testing.T) {
	p := onMariaDB(t)
	p.src.Exec(threeLevels)
	p.Exec(p.mapAll() + ";" + start)
	p.src.Exec("DROP TABLE bottom, middle, top", threeLevels)
	p.Refuses(wait, 50016, "was dropped")
	p.Exec("EXEC sp_cdc_readd_table 'S', '*.*';" + start)
	p.src.Exec("DELETE FROM top WHERE id = 1")
	p.same(allLevels...)
}

// A dump creates tables by the alphabet.
func TestNewTablesThatComeBeforeTheirParents(t *testing.T) {
	p := onMariaDB(t)
	p.src.Exec(createT)
	p.Exec(p.mapAll() + ";" + start)
	p.src.Exec("SET foreign_key_checks = 0")
	for _, tie := range []string{"a b", "b c", "c b", "d none"} {
		child, parent, _ := strings.Cut(tie, " ")
		p.src.Exec("CREATE TABLE "+child+" (id int PRIMARY KEY, FOREIGN KEY (id) REFERENCES "+parent+" (id) ON DELETE CASCADE)", "INSERT "+child+" VALUES (1), (2)")
		p.Exec(wait)
	}
	p.src.Exec("SET foreign_key_checks = 1; DELETE FROM c WHERE id = 1")
	p.same("SELECT * FROM a", "SELECT * FROM b", "SELECT * FROM c")
	p.Expect("SELECT COUNT(*) FROM sys.cdc_events WHERE message LIKE '% is not mapped%'", "3")
}

func TestOnlyCascadingKeysStopASubscription(t *testing.T) {
	p := onMariaDB(t)
	p.src.Exec(threeLevels, "UPDATE middle SET v = 10; ALTER TABLE middle ADD CONSTRAINT small CHECK (v < 50), ADD CONSTRAINT upper FOREIGN KEY (v) REFERENCES top (id)")
	p.Exec("EXEC sp_cdc_change_subscription 'S', @on_ddl = 'stop';" + p.mapAll() + ";" + start)
	p.src.Exec("ALTER TABLE middle DROP CONSTRAINT small; ALTER TABLE middle DROP FOREIGN KEY upper; DELETE FROM top WHERE id = 1")
	p.same(allLevels...)
	p.src.Exec("ALTER TABLE middle DROP FOREIGN KEY `UP`; DELETE FROM top WHERE id = 2")
	p.Refuses(wait, 50016, "cascading foreign key added or dropped")
	p.Exec("EXEC sp_cdc_readd_table 'S', 'middle';" + start)
	p.same(allLevels...)
}

// MariaDB refuses to widen such a column.
func TestKeyWidenedWhileTheReaderIsBehind(t *testing.T) {
	hidingCascades(t, func(p *pair) {
		c := chain{types: "varchar(3)", values: "'a', 'b', 'c', 'abcdef'"}
		c.create(fanOut{pair: p}, "t")
		p.Exec(p.mapAll() + ";" + start)
		p.millrace.Kill()
		if p.maria {
			p.src.Exec("ALTER TABLE t3 DROP FOREIGN KEY t3_ibfk_1; ALTER TABLE t2 DROP FOREIGN KEY t2_ibfk_1")
		}
		p.src.Exec("ALTER TABLE t3 MODIFY k varchar(9); ALTER TABLE t2 MODIFY k varchar(9); ALTER TABLE t1 MODIFY k varchar(9)")
		if p.maria {
			p.src.Exec(rules.Replace("ALTER TABLE t2 ADD FOREIGN KEY (k) REFERENCES t1 (k) BOTH; ALTER TABLE t3 ADD FOREIGN KEY (k, n) REFERENCES t2 (k, n) BOTH"))
		}
		c.change(fanOut{pair: p}, "t")
		p.millrace.Start()
		p.Client = p.millrace.Connect(rig.MySQLProtocol)
		p.same("SELECT * FROM t3 ORDER BY id")
	})
}

func TestUpdateThatTheLogDoesNotTellCopiesTheChildOnce(t *testing.T) {
	p := onMariaDB(t)
	p.src.Exec(`CREATE TABLE p (k char(9) PRIMARY KEY); CREATE TABLE c (id int PRIMARY KEY, k varchar(9), FOREIGN KEY (k) REFERENCES p (k) ON UPDATE CASCADE);
		INSERT p SELECT seq FROM seq_1_to_500; INSERT c VALUES (1, '1')`)
	p.mirror("p", "c")
	p.src.Exec("UPDATE p SET k = CONCAT('x', k)")
	p.same("SELECT * FROM c")
	p.copies(3)
}

func TestKeysAreFoundOnAServerThatQuotesNoNames(t *testing.T) {
	t.Parallel()
	p := newPair(t, rig.StartMySQL(t, rig.MariaDB), rig.SharedMySQL(t, rig.MariaDB))
	p.src.Exec(`SET GLOBAL sql_quote_show_create = 0; CREATE TABLE p (id int PRIMARY KEY); INSERT p VALUES (1), (2);
		CREATE TABLE c (é int PRIMARY KEY, FOREIGN KEY (é) REFERENCES p (id) ON DELETE CASCADE); INSERT c VALUES (1), (2)`)
	p.restart()
	p.mirror("p", "c")
	p.src.Exec("DELETE FROM p WHERE id = 1")
	p.same("SELECT * FROM c")
}

func TestCascadeFromAnotherDatabase(t *testing.T) {
	p := onMariaDB(t)
	other := strings.NewReplacer("OTHER", p.src.Name+"-é.x", "SRC", p.src.Name, "DST", p.dst.Name)
	p.src.Exec(other.Replace("CREATE DATABASE `OTHER`; GRANT SELECT ON `OTHER`.* TO SRC_source;" +
		"CREATE TABLE `OTHER`.`p/é` (id int PRIMARY KEY); INSERT `OTHER`.`p/é` VALUES (1), (2);" +
		"CREATE TABLE c (id int PRIMARY KEY, FOREIGN KEY (id) REFERENCES `OTHER`.`p/é` (id) ON DELETE CASCADE); INSERT c VALUES (1), (2)"))
	p.Exec(other.Replace("EXEC sp_cdc_map_table 'S', '[OTHER].*', 'DST.*'"))
	p.mirror("c")
	p.src.Exec(other.Replace("DELETE FROM `OTHER`.`p/é` WHERE id = 1"))
	p.same("SELECT * FROM c")
}
