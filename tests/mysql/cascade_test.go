package mysql

import (
	"fmt"
	"strings"
	"testing"

	"millrace/tests/rig"
)

// hidingCascades runs a test on a server of each flavor that logs no cascades, as MySQL did before 9.6.
func hidingCascades(t *testing.T, test func(*pair)) {
	t.Parallel()
	for _, flavor := range rig.Flavors {
		t.Run(string(flavor), func(t *testing.T) {
			t.Parallel()
			from := rig.SharedMySQL(t, flavor)
			if flavor == rig.MySQL {
				from = rig.StartMySQL(t, flavor, "--loose-innodb-native-foreign-keys=ON")
			}
			test(newPair(t, from, rig.SharedMySQL(t, flavor)))
		})
	}
}

// threeLevels has a chain of keys, and ten rows in each table, each of which refers to its namesake above.
const threeLevels = `CREATE TABLE top (id int PRIMARY KEY);
	CREATE TABLE middle (id int PRIMARY KEY, top int, v int, CONSTRAINT up FOREIGN KEY (top) REFERENCES top (id) ON DELETE CASCADE ON UPDATE CASCADE);
	CREATE TABLE bottom (id int PRIMARY KEY, middle int, v int, CONSTRAINT tie FOREIGN KEY (middle) REFERENCES middle (id) ON DELETE CASCADE);
	INSERT INTO top VALUES (1), (2), (3), (4), (5), (6), (7), (8), (9), (10);
	INSERT INTO middle SELECT id, id, 0 FROM top; INSERT INTO bottom SELECT id, id, 0 FROM top`

var allLevels = []string{"SELECT * FROM top ORDER BY id", "SELECT * FROM middle ORDER BY id", "SELECT * FROM bottom ORDER BY id"}

func (p *pair) mapAll() string {
	return fmt.Sprintf("EXEC sp_cdc_map_table 'S', '%s.*', '%s.*'", p.src.Name, p.dst.Name)
}

func TestCascadesReachEveryLevel(t *testing.T) {
	onEach(t, func(p *pair) {
		p.src.Exec(threeLevels)
		p.mirror("top", "middle", "bottom")
		p.src.Exec("DELETE FROM top WHERE id <= 2; UPDATE top SET id = 30 WHERE id = 3; REPLACE INTO top VALUES (4); DELETE FROM middle WHERE id IN (4, 5)",
			"BEGIN; DELETE FROM top WHERE id = 6; INSERT INTO top VALUES (6); INSERT INTO middle VALUES (6, 6, 1); INSERT INTO bottom VALUES (60, 6, 1); COMMIT",
			"SET foreign_key_checks = 0; DELETE FROM top WHERE id = 7; UPDATE top SET id = 80 WHERE id = 8; SET foreign_key_checks = 1")
		p.same(allLevels...)
		p.dst.Expect("SELECT GROUP_CONCAT(id ORDER BY id) FROM bottom", "3,7,8,9,10,60")
		p.Expect("SELECT deletes FROM sys.cdc_table_mappings WHERE source_table LIKE '%bottom'", "5")
		p.copies(3)
	})
}

func TestCascadeOfMoreRowsThanOneSearchReturns(t *testing.T) {
	p := onMariaDB(t)
	p.src.Exec(threeLevels, "INSERT INTO middle SELECT seq, 1 + seq % 2, 0 FROM seq_11_to_9000; INSERT INTO bottom SELECT seq, seq, 0 FROM seq_11_to_9000")
	p.mirror("top", "middle", "bottom")
	p.src.Exec("DELETE FROM top WHERE id = 1; UPDATE top SET id = 20 WHERE id = 2; DELETE FROM middle WHERE id > 7000")
	p.same(allLevels...)
	p.copies(3)
}

func TestCascadesUnderEachMappingType(t *testing.T) {
	p := onMariaDB(t)
	p.src.Exec(threeLevels)
	p.Exec(p.mapping("top") + ";" + p.mapping("middle", "@mapping_type = 'soft_delete'") + ";" +
		p.mapping("bottom", "@mapping_type = 'adaptive_apply'", "@row_filter = 'id <> 2'") + ";" + start)
	p.dst.Exec("DELETE FROM bottom WHERE id = 3")
	p.src.Exec("DELETE FROM top WHERE id <= 3; INSERT INTO top VALUES (1); UPDATE top SET id = 11 WHERE id = 1; UPDATE top SET id = 40 WHERE id = 4")
	p.same(allLevels[0], allLevels[2])
	p.dst.Expect("SELECT id, top, is_deleted FROM middle WHERE id <= 4 ORDER BY id", "1|1|1", "2|2|1", "3|3|1", "4|40|0")
	p.copies(3)
}

func TestCascadesThatCannotBeReproducedAreRefused(t *testing.T) {
	p := onMariaDB(t)
	p.src.Exec(threeLevels)
	p.Refuses(p.mapping("middle"), 50005, "foreign key up", "would not mirror", "@method = 'refresh'")
	p.Exec(p.mapping("top"))
	for option, cause := range map[string]string{
		"@mapping_type = 'live_audit'": "audit table", "@exclude_columns = 'top'": "not given its column top", "@row_filter = 'top > 1'": "the row filter reads its column top",
	} {
		p.Refuses(p.mapping("middle", option), 50005, cause)
	}
	p.Exec(p.mapping("middle", "@row_filter = 'v = 0'"))
	p.Refuses(p.mapping("bottom"), 50005, "foreign key tie", "row filter")
	p.Exec(p.mapping("bottom", "@method = 'refresh'"))
	p.Refuses("EXEC sp_cdc_change_mapping 'S', 'bottom', @method = 'mirror'", 50005, "row filter")
	p.Exec("EXEC sp_cdc_change_mapping 'S', 'middle', @row_filter = ''; EXEC sp_cdc_change_mapping 'S', 'bottom', @method = 'mirror';" + start)
	p.Refuses("EXEC sp_cdc_unmap_table 'S', 'top'", 50005, "would not mirror")
	p.Refuses("EXEC sp_cdc_change_mapping 'S', 'top', @method = 'refresh'", 50005, "would not mirror")
	p.Refuses("EXEC sp_cdc_park_table 'S', 'middle'", 50005, "parked")
	p.Exec("EXEC sp_cdc_park_table 'S', 'top'")
	p.src.Exec("DELETE FROM top WHERE id = 1")
	p.same(allLevels[1:]...)
	p.Exec("EXEC sp_cdc_unmap_table 'S', 'top, middle, bottom'")
}

func TestChangeTableOfAChildLacksCascades(t *testing.T) {
	p := onMariaDB(t)
	p.src.Exec(threeLevels)
	p.mirror("top", "middle")
	enabled := p.Exec("USE src; EXEC sp_cdc_enable_db; EXEC sp_cdc_enable_table '" + p.src.Name + "', 'middle', @role_name = NULL, @capture_instance = 'm'")
	if !strings.Contains(strings.Join(enabled.Notices, " "), "will lack those rows") {
		t.Fatalf("the notices are %q", enabled.Notices)
	}
	p.src.Exec("DELETE FROM top WHERE id = 1; DELETE FROM middle WHERE id = 2; ALTER TABLE top RENAME COLUMN id TO n")
	p.same(allLevels[1])
	p.Exec("EXEC sp_cdc_scan")
	p.Expect("SELECT __$operation, id FROM cdc.m_CT", "1|2")
	p.Expect("SELECT ddl_command FROM cdc.ddl_history")
}

func TestCascadesAcrossSchemaChanges(t *testing.T) {
	for name, statements := range map[string]string{
		"key dropped": "ALTER TABLE middle DROP FOREIGN KEY up; DELETE FROM top WHERE id = 1",
		"key added and dropped": `ALTER TABLE bottom ADD CONSTRAINT brief FOREIGN KEY (id) REFERENCES top (id) ON DELETE CASCADE;
			UPDATE middle SET top = 2; DELETE FROM top WHERE id = 1; ALTER TABLE bottom DROP FOREIGN KEY brief`,
		"key to a new table": `CREATE TABLE zone (id int PRIMARY KEY); INSERT INTO zone SELECT id FROM top;
			ALTER TABLE top ADD FOREIGN KEY (id) REFERENCES zone (id) ON DELETE CASCADE; DELETE FROM zone WHERE id = 1`,
		"new tables": `CREATE TABLE z (id int PRIMARY KEY); CREATE TABLE a (id int PRIMARY KEY, FOREIGN KEY (id) REFERENCES z (id) ON DELETE CASCADE);
			INSERT INTO z VALUES (1), (2); INSERT INTO a VALUES (1), (2); DELETE FROM z WHERE id = 1`,
		"parent renamed":        "RENAME TABLE top TO peak; DELETE FROM peak WHERE id = 1; RENAME TABLE peak TO top",
		"parent column renamed": "ALTER TABLE top RENAME COLUMN id TO n; DELETE FROM top WHERE n = 1; ALTER TABLE top RENAME COLUMN n TO id",
		"columns moved":         "ALTER TABLE middle ADD w int FIRST; DELETE FROM top WHERE id = 1; UPDATE middle SET w = 1; ALTER TABLE middle DROP w, RENAME COLUMN top TO t",
		"minimal images":        "SET binlog_row_image = MINIMAL; DELETE FROM top WHERE id = 1; UPDATE middle SET v = 1; UPDATE top SET id = 20 WHERE id = 2",
	} {
		t.Run(name, func(t *testing.T) {
			p := onMariaDB(t)
			p.src.Exec(threeLevels)
			p.Exec(p.mapAll() + ";" + start)
			for _, sql := range []string{statements, "DELETE FROM top WHERE id = 9"} {
				p.src.Exec(sql)
				p.Exec(wait)
				for _, table := range p.src.Query("SHOW TABLES") {
					columns := p.src.Value("SELECT GROUP_CONCAT(COLUMN_NAME) FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = '" + table + "'")
					p.same("SELECT " + columns + " FROM " + table + " ORDER BY id")
				}
			}
		})
	}
}

func TestNewKeyToAnUnmappedTableStops(t *testing.T) {
	hidingCascades(t, func(p *pair) {
		p.src.Exec(createT, "CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent VALUES (1), (2); INSERT INTO t VALUES (1, 1), (2, 2)")
		p.mirror("t")
		p.src.Exec("ALTER TABLE t ADD CONSTRAINT tie FOREIGN KEY (v) REFERENCES parent (id) ON DELETE SET NULL; DELETE FROM parent WHERE id = 1")
		p.Refuses(wait, 50005, "foreign key tie", "would not mirror")
		p.mirror("parent")
		p.src.Exec("DELETE FROM parent")
		p.same(allOfT)
	})
}

func TestLinkedTablesCopiedAtDifferentTimes(t *testing.T) {
	p := onMariaDB(t)
	p.src.Exec(threeLevels)
	p.mirror("top", "middle", "bottom")
	p.Exec("EXEC sp_cdc_end_replication 'S'; EXEC sp_cdc_flag_for_refresh 'S', 'middle'")
	p.src.Exec("DELETE FROM top WHERE id = 1") // the copy of middle will not have the row that leads to bottom's
	p.Exec(start)
	p.same(allLevels...)
}
