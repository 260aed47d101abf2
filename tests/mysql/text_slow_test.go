//go:build slow

package mysql

import (
	"fmt"
	"strings"
	"testing"

	"millrace/tests/rig"
)

// Each character set gets every string of one byte that it takes, and some of two.
func TestEveryCharacterSet(t *testing.T) {
	onEach(t, func(p *pair) {
		charsets := p.src.Query("SELECT CHARACTER_SET_NAME FROM information_schema.CHARACTER_SETS WHERE CHARACTER_SET_NAME <> 'binary' ORDER BY 1")
		var columns []string
		for _, charset := range charsets {
			columns = append(columns, fmt.Sprintf("c_%s varchar(4) CHARACTER SET %[1]s", charset))
		}
		p.src.Exec("SET sql_mode = ''", "CREATE TABLE t (id int, "+strings.Join(columns, ", ")+")")
		insert := func(first int) {
			for b := range 256 {
				given := []string{fmt.Sprintf(", x'%02x'", b)}
				if b%8 == 0 && b != 0xd8 { // which would be half of a surrogate pair
					given = append(given, fmt.Sprintf(", x'%02xa1'", b+1))
				}
				for _, bytes := range given {
					p.src.Exec(fmt.Sprintf("INSERT INTO t VALUES (%d%s)", first, strings.Repeat(bytes, len(charsets))))
					first++
				}
			}
		}
		insert(0)
		p.mirror("t")
		insert(1000)
		p.src.Exec("UPDATE t SET id = id + 5000 WHERE id < 1000")
		p.Exec(wait)
		for _, charset := range charsets {
			column := "c_" + charset
			if charset == "armscii8" || charset == "sjis" { // these have two codes for some characters
				column = "CONVERT(" + column + " USING utf8mb4)"
			}
			p.same("SELECT HEX(" + column + ") FROM t ORDER BY id")
		}
		p.copies(1)
		p.Exec("EXEC sp_cdc_add_derived_column 'S', 't', 'loud', '%UPPER(c_hebrew)'; EXEC sp_cdc_flag_for_refresh 'S', 't'")
		p.Refuses(wait, 50017, "no meaning in Unicode")
	})
}

func TestGeneratedColumnsThatTheCatalogGarbles(t *testing.T) {
	onEach(t, func(p *pair) {
		p.src.Exec("CREATE TABLE t (id int, a text AS (CONCAT(id, '😀')) STORED, b text AS (CONCAT(id, '😁')) VIRTUAL)", "INSERT INTO t (id) VALUES (1), (2)")
		p.mirror("t")
		p.src.Exec("INSERT INTO t (id) VALUES (3)", "UPDATE t SET id = 4 WHERE id = 1", "DELETE FROM t WHERE id = 2")
		p.same(allOfT)
		p.copies(1)
	})
}

func TestLabelsThatTheCatalogGarbles(t *testing.T) {
	onEach(t, func(p *pair) {
		p.src.Exec("CREATE TABLE t (id int PRIMARY KEY, e enum('z','😀') NOT NULL DEFAULT '😀')", "INSERT INTO t VALUES (1, 'z')")
		p.mirror("t")
		p.src.Exec("INSERT INTO t (id) VALUES (2)")
		if p.src.Value(isMySQL8) == "1" {
			p.Refuses(wait, 50017, "(id)=(2)")
			p.dst.Exec("ALTER TABLE t MODIFY e varchar(1) NOT NULL")
			p.Exec("EXEC sp_cdc_reassign_table 'S', 't'; " + start)
		}
		p.same(allOfT)
		p.copies(1)
	})
}

func TestNamesThatPostgresWouldConfuse(t *testing.T) {
	onEach(t, func(p *pair) {
		pg, long := rig.SharedPostgres(p.t).NewDatabase(p.t), strings.Repeat("n", 64)
		p.attach("pg", pg.SuperURL())
		p.src.Exec("CREATE TABLE "+long+" (id int)", "CREATE TABLE wordy ("+long+" int)", "CREATE TABLE `Order` (`a.b` int, `\"` int)", "CREATE TABLE `order` (id int)",
			"INSERT INTO `Order` VALUES (1, 2)", "INSERT INTO `order` VALUES (3)")
		p.Exec("EXEC sp_cdc_add_subscription 'P', 'src', 'pg'")
		p.Refuses("EXEC sp_cdc_map_table 'P', '"+long+"'", 50006, "63 bytes")
		p.Refuses("EXEC sp_cdc_map_table 'P', 'wordy'", 50006, "63 bytes")
		p.Exec(`EXEC sp_cdc_map_table 'P', '"Order"'`)
		p.Refuses(`EXEC sp_cdc_map_table 'P', '"order"'`, 50003, "@target_table")
		p.Exec(`EXEC sp_cdc_map_table 'P', '"order"', 'lesser'; EXEC sp_cdc_start_mirror 'P'; EXEC sp_cdc_wait 'P'`)
		pg.Super.Expect(`SELECT "a.b", """", id FROM "Order", lesser`, "1|2|3")
		p.src.Exec("ALTER TABLE `order` ADD " + long + " int DEFAULT 1")
		p.Refuses("EXEC sp_cdc_wait 'P'", 50006, "63 bytes")
	})
}
