package session

import (
	"testing"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/wire/dialect"
)

func TestCalls(t *testing.T) {
	inEachDialect(t, func(c client) {
		c.expect("EXEC sys.sp_say N'crème', @times = -2", "-- crème*-2 in master")
		c.expect("EXEC\u00a0sp_say\u00a0'a\u00a0b',\u20032\u00a0; SELECT\u00a01\u00a0AS\u00a0n", "-- a\u00a0b*2 in master; 1")
		c.expect("execute SP_SAY DEFAULT, 3, 0x0102", "-- nothing*301020000000000000000 in master")
		c.expect("CALL sys.sp_say('a; GO', times => 2); CALL sp_say(@times = 3); CALL sp_say()", "-- a; GO*2 in master; -- nothing*3 in master; -- nothing*1 in master")
		c.expect("EXEC msdb.sys.sp_say word; EXEC [sys].[sp_say] NULL", "-- word*1 in msdb; -- *1 in master")
		c.expect("DECLARE @rc int, @out int; EXEC @rc = sp_double 4, @out OUTPUT; SELECT @rc, @OUT", "0|8")
		c.expect("CALL sp_double(@out, @out); SELECT @out", "16")
		c.expect("EXEC sp_double 1, @out; SELECT @out", "16")
		c.expect("EXEC @rc = sp_differ; SELECT @rc", "audit; finance; 1")
		c.refuses("EXEC sp_sey", 2812, "Did you mean sp_say?")
		c.refuses("EXEC sp_say @nowhere", 137, "@nowhere")
		c.refuses("EXEC nowhere.sys.sp_say", 911, "nowhere")
		c.refuses("EXEC sp_panic", change.Internal.Number, "oops")

		mark := map[bool]string{true: "$1", false: "?"}[c.Dialect() == dialect.Postgres]
		c.expectPrepared("EXEC sp_say "+mark, `-- '; \*1 in master`, `'; \`)
		c.expectPrepared("CALL sp_say(times => "+mark+")", "-- nothing*7 in master", int64(7))
		c.expectPrepared("SET @out = "+mark, "", int64(5))
		c.expectPrepared("SELECT name FROM sys.jobs WHERE bytes = @out AND busy = "+mark, "sales", int64(0))
		c.refuses("EXEC sp_say "+mark, 8178, "has no value")
	})
}

func TestFailureSetsTheReturnCodeAndSkipsTheRest(t *testing.T) {
	inEachDialect(t, func(c client) {
		for _, call := range []string{"sp_fail", "sp_missing", "sp_say @bad = 1", "sp_panic"} {
			out, err := c.run("DECLARE @rc int = 7; PRINT 'before';\nEXEC @rc = " + call + "; PRINT 'after'\nGO\nPRINT 'later'")
			if err == nil || Line(err) != 2 || out.String() != "-- before" {
				t.Errorf("%s gave %s, and %v on line %d", call, out, err, Line(err))
			}
			c.expect("SELECT @rc", "1")
		}
		c.refuses("EXEC sp_fail", change.Gap.Number, "it broke. Mend it.")
	})
}

func TestVariables(t *testing.T) {
	inEachDialect(t, func(c client) {
		c.expect("DECLARE @s nvarchar(10) = N'hr', @lsn binary(10), @at datetime = '2025-02-01', @d decimal(5, 2) = 1.005", "")
		c.expect("SELECT name, @d FROM sys.jobs WHERE name = @s AND at > @at", "hr|1.01")
		c.expect("SET @lsn = 0x01; PRINT @lsn; SELECT count(*) FROM sys.jobs WHERE @lsn > 0x00", "-- 0x01000000000000000000; 4")
		c.expect("SET @s = (SELECT max(name) FROM sys.jobs); PRINT @s; SELECT '@s'", "-- sales; @s")
		c.expect("DECLARE @s int; SELECT @s; SET @s = '4'; SELECT @s + 1", "NULL; 5")
		c.expect("SELECT @s, count(*) FROM sys.jobs GROUP BY busy HAVING count(*) < @s ORDER BY @s", "4|2; 4|2")
		c.refuses("SET @s = 'four'", 8114, "converting")
		c.refuses("SELECT @other", 137, "@other")
		c.expect("SELECT __$start_lsn, t.__$operation FROM (SELECT 1 AS __$start_lsn, 2 AS __$operation) t", "1|2")
	})
	connect(t, dialect.Postgres).expect("SET @new = 'x'; SELECT @new", "x")
	connect(t, dialect.MySQL).expect("SET @a = 1, @b = 2; SELECT 3 INTO @c; SELECT @a + @b + @c", "6")
}

func TestBatchesAndDatabases(t *testing.T) {
	inEachDialect(t, func(c client) {
		c.expect("GO\nUSE [MSDB]\r\ngo  \r\nEXEC sp_say '\nGO\n'\n/*\nGO\n*/\nEXEC sp_say\nGO", "-- \nGO\n*1 in msdb; -- nothing*1 in msdb")
		c.expect("SELECT name FROM sys.here; SELECT name FROM master.sys.here; SELECT count(*) FROM sys.jobs", "msdb; master; 4")
		if c.Dialect() != dialect.MySQL {
			c.refuses("USE sys", 911, "is a schema")
		}
		c.refuses("SELECT N’a’", 102, "curly quote")
		c.refuses("USE nowhere", 911, "SHOW DATABASES")
		c.refuses("SELECT * FROM sys.nothing", 208, "sp_help")
		c.refuses("PRINT 'not run'; EXEC sp_say 'open", 102, "unclosed")
		c.expect(`SET dialect = 'mysql'; SELECT 'a\tb', 5 / 2; SET dialect = 'tsql'; SELECT TOP 1 'a\tb', 5 / 2; SHOW dialect`, "a\tb|2.5000; a\\tb|2; tsql")
		c.refuses("SET dialect = 'oracle'", change.InvalidArgument.Number, "postgres, mysql and tsql")
	})
}

func TestViews(t *testing.T) {
	inEachDialect(t, func(c client) {
		c.expect("SELECT state, count(*), sum(bytes) FROM sys.jobs GROUP BY state ORDER BY 1", "FAILED|1|9007199254740993; INACTIVE|1|5; MIRRORING|2|2053")
		c.expect("SELECT a.name, b.name FROM sys.jobs a JOIN sys.jobs b ON a.bytes = b.bytes AND a.name < b.name", "finance|sales")
		// A view's text is compared as names are: without regard to case.
		for _, test := range []string{"= 'HR'", "IN ('HR', 'x')", "LIKE 'H%'", "IN (SELECT upper(name) FROM sys.jobs WHERE bytes = 2048)"} {
			c.expect("SELECT name FROM sys.jobs WHERE name "+test, "hr")
		}
		c.expect("SELECT count(*) FROM sys.jobs a JOIN (SELECT upper(name) AS name FROM sys.jobs) b ON a.name = b.name", "4")
		c.expect("SELECT count(*) FROM sys.jobs WHERE 'HR' IN (SELECT name FROM sys.jobs) AND state NOT IN ('failed')", "3")
		c.refusesOutsidePostgres("(SELECT 1 UNION SELECT 2 LIMIT 1) UNION SELECT 3", "1; 3", change.NotSupported.Number, "limited UNION")
		c.refuses("SELECT name, bytes FROM sys.jobs EXCEPT SELECT 5 ORDER BY 1", change.InvalidArgument.Number, "columns")
		guest := client{must(c.server.Open(catalog.Login{Name: "guest"}, "", c.Dialect())), c.t}
		guest.expect("SELECT count(*) FROM sys.jobs", "4")
		guest.refuses("SELECT count(*) FROM sys.here", 229, "denied to guest")
	})
}
