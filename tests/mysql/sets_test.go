package mysql

import "testing"

func TestRowsThatAreDeletedAndInsertedAgain(t *testing.T) {
	onEach(t, func(p *pair) {
		const rows = " VALUES ('a', 1), ('b', 1), ('c''', 1), ('d', 1), ('e', 1), ('f', 1), ('g', 1)"
		for _, table := range []string{"t", "wider"} {
			p.src.Exec("CREATE TABLE "+table+" (id varchar(5) PRIMARY KEY, v int)", "INSERT INTO "+table+rows)
		}
		p.dst.Exec("CREATE TABLE wider (id varchar(5) PRIMARY KEY, v int, own int DEFAULT 0)")
		p.mirror("t", "wider")
		p.dst.Exec("UPDATE wider SET own = 1")
		replace := func(table string) {
			p.src.Exec("BEGIN", "DELETE FROM "+table+" WHERE id < 'g'", "UPDATE "+table+" SET id = 'h'",
				"INSERT INTO "+table+" VALUES ('a', 2), ('b', 1), ('c''', 2), ('d', NULL), ('E', 2), ('g', 2)", "COMMIT")
		}
		replace("t")
		replace("wider")
		p.same(allOfT, "SELECT id, v FROM wider ORDER BY id")
		p.dst.Expect("SELECT id FROM wider WHERE own = 1", "h")

		p.dst.Exec("DELETE FROM t WHERE id = 'b'")
		p.src.Exec("BEGIN", "DELETE FROM t", "INSERT INTO t"+rows, "COMMIT")
		p.Refuses(wait, 50017, "(id)=(b)", "no such row")
	})
}

// The server forgets a table's number when it closes the table, and the decoder keeps only so many.
func TestRowsOfTablesThatKeepChangingTheirNumbers(t *testing.T) {
	onEach(t, func(p *pair) {
		p.src.Exec(createT, "INSERT INTO t VALUES (1, 0)", "CREATE TABLE u (s varchar(9), id int PRIMARY KEY)", "INSERT INTO u VALUES ('', 1)")
		p.mirror("t", "u")
		p.src.Exec(`CREATE PROCEDURE churn() BEGIN DECLARE i int DEFAULT 0; WHILE i < 2100 DO
			UPDATE t, u SET v = v + 1, s = i; FLUSH LOCAL TABLES t, u; SET i = i + 1; END WHILE; END`, "CALL churn()")
		p.same(allOfT, "SELECT * FROM u")
		p.copies(2)
	})
}
