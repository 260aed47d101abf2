package mysql

import (
	"fmt"
	"strings"
	"testing"
)

// These follow the servers' grammars of a column's definition, of an index and of a table's options.
func TestEveryAttributeAndIndex(t *testing.T) {
	onEach(t, func(p *pair) {
		definitions := []string{
			"id serial, v int NOT NULL", "id int, v int, KEY (v DESC), KEY USING HASH (id)", "id int NOT NULL, v int NOT NULL, UNIQUE (v, id)", "id int UNIQUE, v int",
			"id int, v int, h int AS (id + 1) STORED UNIQUE", "id int, v int, s varchar(9) NOT NULL DEFAULT (CONCAT(id, 'é')), UNIQUE (s(3))",
			"id int, v int, s text, FULLTEXT (s)", "id int, v int, FTS_DOC_ID bigint unsigned AUTO_INCREMENT PRIMARY KEY, s text, FULLTEXT (s)",
			"id int, v int, b bit(9) NOT NULL DEFAULT b'100000001', PRIMARY KEY (b, id)", "id int, v int, b binary(3) NOT NULL DEFAULT 'a', f float DEFAULT 0.1, PRIMARY KEY (b, f, id)",
			"id int, v int, e enum('z','é') DEFAULT 'é', s varchar(3) DEFAULT '😀?', t set('a','b') DEFAULT 'a,b', n int DEFAULT -1 CHECK (n < 0), PRIMARY KEY (e, t, id)",
			`id int, v int, s varchar(9) BINARY DEFAULT 'a\\b''\n' COMMENT 'é\\', u national char(4) DEFAULT 'NULL', d date DEFAULT '2020-01-01', x varbinary(3) DEFAULT x'00ff27'`,
			`id int, v int, ü text, a text AS (CONCAT_WS('', ü, 'é''\\?')) STORED, b text AS (CONCAT(v, _latin1'` + "\xe9" + `'))`,
			"id int, v int, row_start int DEFAULT 1, row_end int DEFAULT 2, hidden int NOT NULL DEFAULT 3 INVISIBLE",
			"id int, v int) ROW_FORMAT = REDUNDANT PARTITION BY RANGE (id) SUBPARTITION BY KEY (v) SUBPARTITIONS 2 (PARTITION a VALUES LESS THAN (9), PARTITION b VALUES LESS THAN MAXVALUE",
		}
		if p.maria {
			definitions = append(definitions, "id int, v int, s text DEFAULT (id), UNIQUE (s) USING HASH, KEY (v) IGNORED", "id int, v int, p int AS (v) PERSISTENT, g point REF_SYSTEM_ID = 4326",
				"id int, v int, u uuid NOT NULL DEFAULT UUID() PRIMARY KEY, a inet6 DEFAULT '::1'", "id int, v int, s varchar(9) COLLATE utf8mb4_uca1400_as_cs DEFAULT 'a'")
		} else {
			definitions = append(definitions, "id int, v int, j json DEFAULT (JSON_ARRAY(1, 2)), KEY ((CAST(j AS UNSIGNED ARRAY))), UNIQUE ((id + 1)), KEY (v) INVISIBLE",
				"id int COLUMN_FORMAT FIXED STORAGE DISK, v int, g point SRID 4326, s text, FULLTEXT (s) WITH PARSER ngram")
		}
		for i, definition := range definitions {
			p.src.Exec(fmt.Sprintf("CREATE TABLE t%d (%s); INSERT INTO t%[1]d (id, v) VALUES (1, 1), (2, 2)", i, definition))
		}
		if !p.maria {
			definitions = append(definitions, "a generated invisible primary key")
			p.src.Exec(fmt.Sprintf("SET sql_generate_invisible_primary_key = ON; CREATE TABLE t%d (id int, v int); INSERT INTO t%[1]d VALUES (1, 1), (2, 2)", len(definitions)-1))
		}
		p.Exec("EXEC sp_cdc_map_table 'S', '" + p.src.Name + ".*', '" + p.dst.Name + ".*'; " + start)
		for i := range definitions {
			p.src.Exec(fmt.Sprintf("INSERT INTO t%d (id, v) VALUES (3, 3); UPDATE t%[1]d SET id = 10, v = 5 WHERE id = 1; DELETE FROM t%[1]d WHERE id = 2", i))
		}
		p.Exec(wait)
		for i := range definitions {
			p.same(fmt.Sprintf("SELECT * FROM t%d ORDER BY id", i), fmt.Sprintf(`SELECT COLUMN_NAME, COLUMN_TYPE, COLLATION_NAME, IS_NULLABLE, COLUMN_DEFAULT, EXTRA, COLUMN_COMMENT%s
				FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = 't%d' ORDER BY ORDINAL_POSITION`, map[bool]string{false: ", SRS_ID"}[p.maria], i))
		}
		p.copies(len(definitions))
		p.dst.Expect("INSERT INTO t0 (v) VALUES (0); SELECT LAST_INSERT_ID() > 3", "1") // ready for a cutover
	})
}

func TestTablesThatCannotBeReadAreRefused(t *testing.T) {
	onEach(t, func(p *pair) {
		refused := map[string]string{}
		for _, engine := range p.src.Query(`SELECT ENGINE FROM information_schema.ENGINES WHERE SUPPORT = 'YES' AND ENGINE NOT IN ('PERFORMANCE_SCHEMA', 'SEQUENCE')`) {
			refused["(id int NOT NULL) ENGINE = "+engine] = "ENGINE = InnoDB"
		}
		if p.maria {
			refused["(id int, s text COMPRESSED)"], refused["(id int, s varchar(9) COMPRESSED)"], refused["(id int, y year(2))"] = "COMPRESSED", "COMPRESSED", "year(2)"
		}
		for definition, cure := range refused {
			p.src.Exec("CREATE TABLE t " + definition)
			p.Refuses(p.mapping("t"), 50013, cure)
			p.src.Exec("DROP TABLE t")
		}
	})
}

func TestGeneratedColumnsOnAnUnlikeTarget(t *testing.T) {
	onEach(t, func(p *pair) {
		p.src.Exec("CREATE TABLE t (id int PRIMARY KEY, v int, twice int AS (v * 2) STORED)", "INSERT INTO t (id, v) VALUES (1, 1)")
		mapped := p.Exec("CREATE DATABASE here; EXEC sp_cdc_add_subscription 'H', 'src', 'here'; EXEC sp_cdc_map_table 'H', 't'")
		if notices := strings.Join(mapped.Notices, " "); !strings.Contains(notices, "twice") {
			p.t.Fatalf("the notices are %q", notices)
		}
		p.Exec("EXEC sp_cdc_add_derived_column 'H', 't', 'doubled', 'v * 2'; EXEC sp_cdc_start_mirror 'H'; EXEC sp_cdc_wait 'H'")
		p.Expect("SELECT * FROM here.t", "1|1|2")
	})
}

func TestNewLabelsAndCollationsNeedNoCopy(t *testing.T) {
	onEach(t, func(p *pair) {
		p.src.Exec("CREATE TABLE t (id varchar(9) PRIMARY KEY, e enum('a'), s set('a'), x text) CHARACTER SET latin1", "INSERT INTO t VALUES ('é', 'a', 'a', 'é')")
		p.mirror("t")
		p.src.Exec("ALTER TABLE t MODIFY e enum('a','b'), MODIFY s set('a','b')", "INSERT INTO t VALUES ('b', 'b', 'a,b', '')",
			"ALTER TABLE t CONVERT TO CHARACTER SET utf8mb4 COLLATE utf8mb4_bin", "INSERT INTO t VALUES ('B', 'a', '', '😀')")
		p.same(allOfT)
		p.copies(1)
	})
}
