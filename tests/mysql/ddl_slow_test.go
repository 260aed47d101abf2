//go:build slow

package mysql

import (
	"fmt"
	"strings"
	"testing"

	"millrace/tests/rig"
)

// alteration has a table of its own, @, which is made before " -- " and changed after it. Whether the change is
// followed or has the table copied again, the targets must then equal the source.
type alteration struct {
	only       rig.Flavor
	statements string
}

func retype(from, values, to string) alteration {
	return alteration{"", "CREATE TABLE @ (id int AUTO_INCREMENT PRIMARY KEY, v " + from + "); INSERT INTO @ (v) VALUES " + values + " -- ALTER TABLE @ MODIFY v " + to}
}

const (
	twoRows   = "CREATE TABLE @ (id int PRIMARY KEY, v int, w int); INSERT INTO @ VALUES (1, 1, 5), (2, 1, 6) -- "
	oneString = "CREATE TABLE @ (id int PRIMARY KEY, v varchar(9)) CHARACTER SET latin1; INSERT INTO @ VALUES (1, 'é') -- "
	listed    = "CREATE TABLE @ (id int PRIMARY KEY, v int) PARTITION BY LIST (id) (PARTITION a VALUES IN (1, 2), PARTITION b VALUES IN (3)); INSERT INTO @ VALUES (1, 1), (2, 2), (3, 3) -- "
)

var alterations = []alteration{
	retype("binary(2)", "('a')", "binary(4)"), retype("varbinary(4)", "('a')", "binary(4)"), retype("varchar(4)", "('a ')", "char(4)"),
	retype("enum('a','b')", "('a')", "enum('A','b')"), retype("enum('a','b')", "('a')", "enum('b','a','c')"), retype("set('a','b')", "('a,b')", "set('b','a')"),
	retype("enum('a','b')", "('b')", "int"), retype("int", "(5)", "year"), retype("smallint", "(5)", "year"), retype("tinyint", "(5)", "year"),
	retype("int(5) zerofill", "(7)", "varchar(9)"), retype("float", "(1.2345678)", "varchar(20)"), retype("double", "(1.2345)", "double(5,2)"),
	retype("float", "(0.1)", "double"), retype("decimal(5,2)", "(1.25)", "decimal(5,1)"), retype("time(3)", "('01:02:03.5')", "time"),
	retype("bit(8)", "(65)", "varchar(9)"), retype("bit(8)", "(65)", "bit(16)"), retype("bit(8)", "(65)", "int"), retype("int", "(65)", "bit(32)"),
	retype("varchar(9) CHARACTER SET latin1", "('é')", "varbinary(9)"),
	retype("varchar(9) CHARACTER SET latin1", "('é')", "varchar(9) CHARACTER SET utf8mb4; INSERT INTO @ (v) VALUES ('😀')"),
	{"", oneString + "ALTER TABLE @ CONVERT TO CHARACTER SET utf8mb4; INSERT INTO @ VALUES (2, '😀')"},
	{"", "CREATE TABLE @ (id int, v varchar(9) PRIMARY KEY); INSERT INTO @ VALUES (1, 'a') -- ALTER TABLE @ MODIFY v varchar(9) COLLATE utf8mb4_bin; INSERT INTO @ VALUES (2, 'A')"},
	{"", oneString + "SET sql_mode = ''; ALTER TABLE @ CONVERT TO CHARACTER SET ascii; ALTER TABLE @ CONVERT TO CHARACTER SET latin1; SET sql_mode = DEFAULT"},
	{rig.MySQL, twoRows + "ALTER TABLE @ ENGINE = BLACKHOLE; ALTER TABLE @ ENGINE = InnoDB"},
	{"", twoRows + "ALTER TABLE @ /*T! CHANGE v w int, CHANGE w v int, */ COMMENT 'x'; UPDATE @ SET v = 7 WHERE id = 1"},
	{"", twoRows + "ALTER TABLE @ /*!50500 ADD a int DEFAULT 1, */ /*!99999 ADD b int, */ ADD c int DEFAULT 2 # DROP v\n"},
	{"", twoRows + `SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES'; ALTER TABLE "@" ADD "a" varchar(9) DEFAULT 'a\n'; SET sql_mode = DEFAULT`},
	{"", twoRows + "SET NAMES latin1; ALTER TABLE @ ADD a varchar(9) DEFAULT 'é'; SET NAMES utf8mb4"},
	{"", twoRows + "SET binlog_format = STATEMENT; CREATE TEMPORARY TABLE @ (a int); TRUNCATE @; DROP TABLE @; SET binlog_format = ROW"},
	{"", twoRows + "SET binlog_format = STATEMENT; CREATE TEMPORARY TABLE @ (v int, w int); ALTER TABLE @ CHANGE v w int, CHANGE w v int; DROP TABLE @; SET binlog_format = ROW"},
	{"", listed + "ALTER TABLE @ REORGANIZE PARTITION a INTO (PARTITION a VALUES IN (1))"},
	{"", listed + "ALTER TABLE @ DROP PARTITION a"},
	{"", listed + "CREATE TABLE @_x (id int PRIMARY KEY, v int); INSERT INTO @_x VALUES (3, 9); ALTER TABLE @ EXCHANGE PARTITION b WITH TABLE @_x"},
	{"", listed + "DELETE FROM @ WHERE id = 3; UPDATE @ SET id = 3 WHERE id = 1"},
	{"", twoRows + "ALTER TABLE @ ADD a varchar(9) DEFAULT _latin1'é'"},
	{rig.MariaDB, twoRows + "SET sql_mode = EMPTY_STRING_IS_NULL; ALTER TABLE @ ADD a varchar(9) DEFAULT ''; SET sql_mode = DEFAULT"},
	{rig.MariaDB, listed + "ALTER TABLE @ CONVERT PARTITION a TO TABLE @_x"},
	{rig.MariaDB, twoRows + "ALTER IGNORE TABLE @ ADD UNIQUE (v)"},
	{rig.MariaDB, twoRows + "ALTER IGNORE ONLINE TABLE @ CHANGE v w int, CHANGE w v int"},
	{rig.MariaDB, twoRows + "SET STATEMENT max_statement_time = 99 FOR TRUNCATE @"},
	{rig.MariaDB, twoRows + "TRUNCATE TABLE .@"},
	{rig.MariaDB, twoRows + "SET binlog_alter_two_phase = ON; ALTER TABLE @ CHANGE v w int, CHANGE w v int, ALGORITHM = COPY; SET binlog_alter_two_phase = OFF"},
	{rig.MariaDB, twoRows + "ALTER TABLE @ ADD SYSTEM VERSIONING; UPDATE @ SET v = 2; DELETE FROM @ WHERE id = 1"},
	{rig.MariaDB, twoRows + "ALTER TABLE @ ADD SYSTEM VERSIONING; DELETE FROM @ WHERE id = 1; ALTER TABLE @ DROP SYSTEM VERSIONING; UPDATE @ SET v = 3"},
}

func TestAlterationsLeaveNoValueWrong(t *testing.T) {
	onEach(t, func(p *pair) {
		cases := map[string]string{}
		for i, a := range alterations {
			if a.only == "" || a.only == p.src.Server.Flavor {
				table := fmt.Sprint("t", i)
				setUp, change, _ := strings.Cut(strings.ReplaceAll(a.statements, "@", table), " -- ")
				p.src.Exec(setUp)
				cases[table] = change
			}
		}
		followed, fresh := rig.SharedPostgres(p.t).NewDatabase(p.t), rig.SharedPostgres(p.t).NewDatabase(p.t)
		p.attach("followed", followed.SuperURL())
		p.attach("fresh", fresh.SuperURL())
		p.subscribe("src", "followed", p.src.Name+".*")
		p.Exec("EXEC sp_cdc_map_table 'S', '" + p.src.Name + ".*', '" + p.dst.Name + ".*'; " + start)
		p.millrace.Kill() // so that the catalog is ahead of every statement
		for i := range alterations {
			if change := cases[fmt.Sprint("t", i)]; change != "" {
				p.src.Exec(change)
			}
		}
		p.millrace.Start()
		p.Exec(wait + "; EXEC sp_cdc_wait 'followed'")
		p.subscribe("src", "fresh", p.src.Name+".*")
		for table, change := range cases {
			query := "SELECT " + p.src.Value("SELECT GROUP_CONCAT(COLUMN_NAME) FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = '"+table+"'") +
				" FROM " + table + " ORDER BY id"
			for _, sides := range [][2]*rig.Session{{p.dst.Session, p.src.Session}, {followed.Super, fresh.Super}} {
				if got, want := fmt.Sprintf("%q", sides[0].Query(query)), fmt.Sprintf("%q", sides[1].Query(query)); got != want {
					p.t.Errorf("after %s\ngot %s, want %s", change, got, want)
				}
			}
		}
	})
}

func TestTablesThatAreReplaced(t *testing.T) {
	onEach(t, func(p *pair) {
		statements := []string{"DROP TABLES IF EXISTS other, t; " + createT, "DROP DATABASE @; CREATE DATABASE @; USE @; " + createT}
		if p.maria {
			statements = append(statements, "CREATE OR REPLACE TABLE t (id int PRIMARY KEY) SELECT 5 id, 5 v", "CREATE OR REPLACE DATABASE @; USE @; "+createT,
				"CREATE OR REPLACE SEQUENCE t; DROP SEQUENCE t; "+createT)
		}
		p.src.Exec(createT)
		p.mirror("t")
		for i, statement := range statements {
			p.src.Exec(strings.ReplaceAll(statement, "@", p.src.Name), fmt.Sprintf("INSERT INTO t VALUES (%d, 1)", i))
			p.Refuses(wait, 50016, "was dropped")
			p.Exec("EXEC sp_cdc_readd_table 'S', 't'")
			p.same(allOfT)
		}
	})
}
