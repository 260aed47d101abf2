package dialect

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/dolthub/go-mysql-server/sql"
)

// anyNames has every schema, and no table.
type anyNames struct{}

func (anyNames) Place(Name, Role) (string, error)     { return "db", nil }
func (anyNames) IsView(string, string) bool           { return false }
func (anyNames) IsSchema(string) bool                 { return true }
func (anyNames) Table(_, _ string) sql.Table          { return nil }
func (anyNames) TableFunction(n Name) (string, error) { return n.Object, nil }
func (anyNames) Function(Name) (string, bool, error)  { return "", false, nil }
func (anyNames) InTSQL(string) bool                   { return true }

func TestSplitting(t *testing.T) {
	for _, test := range []struct {
		dialect Dialect
		text    string
		want    []string
	}{
		{Postgres, "\ufeffGO\n;; -- nothing\n", nil},
		{Postgres, "SELECT ';', $x$;$$\nGO\n$x$, \";\" /* ; /* ; */ ; */; PRINT 1", []string{"SELECT ';', $x$;$$\nGO\n$x$, \";\"", "PRINT 1"}},
		{Postgres, `SELECT 'c:\'; SELECT E'\';'`, []string{`SELECT 'c:\'`, `SELECT E'\';'`}},
		{Postgres, "SELECT 1 AS\nprint, 2 go\nUNION\nSELECT 3, 4\nSELECT 5", []string{"SELECT 1 AS\nprint, 2 go\nUNION\nSELECT 3, 4", "SELECT 5"}},
		{MySQL, `SELECT 'c:\';', ";" # ;` + "\n; SELECT 1--1", []string{`SELECT 'c:\';', ";"`, "SELECT 1--1"}},
		{TSQL, "USE [a;]]b]\r\nGo \r\nDECLARE @v int EXEC @v = p 1, x SELECT (SELECT @v)", []string{"USE [a;]]b]", "DECLARE @v int", "EXEC @v = p 1, x", "SELECT (SELECT @v)"}},
		{TSQL, "INSERT t SELECT 1 SELECT 2 UPDATE t SET a = 1 SET @v = 1 DELETE t DROP TABLE IF EXISTS t", []string{"INSERT t SELECT 1", "SELECT 2", "UPDATE t SET a = 1", "SET @v = 1", "DELETE t", "DROP TABLE IF EXISTS t"}},
		{TSQL, "ALTER TABLE t DROP COLUMN a ALTER TABLE t ADD b int REFERENCES u ON DELETE SET NULL DROP TABLE u", []string{"ALTER TABLE t DROP COLUMN a", "ALTER TABLE t ADD b int REFERENCES u ON DELETE SET NULL", "DROP TABLE u"}},
		{TSQL, "CREATE TRIGGER g ON t AFTER INSERT AS DELETE u", []string{"CREATE TRIGGER g ON t AFTER INSERT AS DELETE u"}},
		{MySQL, "INSERT INTO t\nSELECT 1\nON DUPLICATE KEY\nUPDATE a = 1", []string{"INSERT INTO t\nSELECT 1\nON DUPLICATE KEY\nUPDATE a = 1"}},
		{MySQL, `SET dialect = 'tsql'; PRINT '\'; PRINT 2`, []string{"SET dialect = 'tsql'", `PRINT '\'`, "PRINT 2"}},
	} {
		statements, err := Parse(test.text, test.dialect)
		var got []string
		for _, s := range statements {
			got = append(got, s.Text)
		}
		if err != nil || !slices.Equal(got, test.want) {
			t.Errorf("%q in %s\ngot  %q (error: %v)\nwant %q", test.text, test.dialect, got, err, test.want)
		}
	}
}

func TestSyntaxErrorsGiveTheLineAndNoPassword(t *testing.T) {
	for _, text := range []string{
		"PRINT 1;\nEXEC p 'a' 'secret'", "\nEXEC p 'secret", "\nEXEC p 1_000", "\nEXEC p 0xZZ", "\nEXEC p 1 OUTPUT", "\n/* secret", "\nTOP 1",
		"SELECT 1,\nFROM 'secret'", "SELECT\nCAST(1 AS 'secret')", "SELECT 1\nOFFSET 1 'secret'",
	} {
		statements, err := Parse(text, TSQL)
		if err == nil {
			_, err = statements[0].Action.(*Query).Translate(sql.NewEmptyContext(), anyNames{})
		}
		if e, ok := errors.AsType[*LineError](err); !ok || e.Line != 2 || e.Err.Code != BadSyntax || strings.Contains(e.Error(), "secret") {
			t.Errorf("%q gave %#v", text, err)
		}
	}
}

// No text makes the parser or the translator panic.
func FuzzTranslate(f *testing.F) {
	for _, seed := range []string{
		"DECLARE @v decimal(5, 2) = 1; EXEC @v = d.sys.p N'a', @b = 0x01, @c = @v OUTPUT\nGO\nCALL p(a => ?)",
		"SELECT TOP (1) a = CONVERT(varchar(2), b), dateadd(day, 1, c) FROM d.sys.v ORDER BY 1 OFFSET 1 ROWS FETCH NEXT 1 ROWS ONLY",
		"SELECT a::numeric(3) || $1, CAST(-b AS double precision), avg(c), CASE d WHEN 1 THEN date 'x' END FROM t WHERE e NOT ILIKE E'\\x41' ORDER BY 1 NULLS LAST LIMIT 1",
		"CREATE TABLE d..t (a int IDENTITY(2, 1) CONSTRAINT k PRIMARY KEY CLUSTERED, b text DEFAULT ('x') REFERENCES u ON DELETE SET NULL, CHECK (a > 0)) ON [PRIMARY]",
		"ALTER TABLE t ADD c numeric(3, 1) NOT NULL, ALTER COLUMN b TYPE int, DROP CONSTRAINT k; DROP INDEX s.i; CREATE UNIQUE INDEX ON t (a DESC) WITH (fillfactor = 1)",
		"INSERT INTO s.t (a) VALUES (DEFAULT) RETURNING a; UPDATE t AS x SET a = b, b = a; DELETE FROM t; CREATE VIEW v (a) AS SELECT * FROM d.cdc.f(1, @v) f",
		"IF @v = 1 BEGIN PRINT CASE WHEN 1 = 1 THEN 1 ELSE 2 END ; END ELSE IF 1 = 2 EXEC p ELSE WAITFOR DELAY '00:00:01'",
		"EXEC sp_rename 't.a', 'b', 'COLUMN'; SELECT @v = CONVERT(varchar, a.b.c, 1) FROM t",
		"SET @a = 1, @@b = 2; SHOW TABLES WHERE a IN (1) /*! AND b BETWEEN 1 AND 2 */",
	} {
		words := strings.Fields(strings.NewReplacer("(", " ( ", ")", " ) ", ",", " , ").Replace(seed))
		for i := range words { // cut short, and with a word left out
			f.Add(strings.Join(words[:i+1], " "))
			f.Add(strings.Join(slices.Delete(slices.Clone(words), i, i+1), " "))
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, d := range []Dialect{Postgres, MySQL, TSQL} {
			statements, _ := Parse(text, d)
			for _, s := range statements {
				if q, ok := s.Action.(*Query); ok {
					if tree, err := q.Translate(sql.NewEmptyContext(), anyNames{}); tree == nil && err == nil {
						t.Errorf("%q gave neither a tree nor an error", s.Text)
					}
				}
			}
		}
	})
}
