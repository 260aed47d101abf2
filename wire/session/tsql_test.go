package session

import (
	"testing"

	"millrace/engine/change"
	"millrace/wire/dialect"
)

func TestTSQLQueries(t *testing.T) {
	c := connect(t, dialect.TSQL)
	c.expect("SELECT TOP 2 [name], lag FROM [sys].[jobs] ORDER BY lag", "audit|NULL; finance|0.25")
	c.expect("SELECT DISTINCT TOP (1) state FROM sys.jobs ORDER BY state DESC", "MIRRORING")
	c.expect("SELECT name FROM sys.jobs WHERE lag = (SELECT TOP 1 lag FROM sys.jobs ORDER BY lag DESC)", "hr")
	c.expect("SELECT name FROM sys.jobs ORDER BY name OFFSET 1 ROWS FETCH NEXT 2 ROWS ONLY", "finance; hr")
	c.expect(`SELECT job = name, precision "p" FROM sys.jobs WHERE busy = 1 ORDER BY job DESC`, "hr|2; finance|7")
	c.expect(`SELECT name FROM sys.jobs WHERE problem LIKE N'%C:\ %' AND state = 'failed  '`, "audit")
	c.expect("SELECT 5 / 2, '1' + '2', '1' + 2, 'a' + NULL, len('ab  '), round(1.25, 1), round(15, -1)", "2|12|3|NULL|2|1.30|20")
	c.expect("SELECT sum(bytes) / 2, avg(bytes), count_big(*) FROM sys.jobs WHERE busy = 1", "1026|1026|2")
	c.expect("SELECT isnull(problem, 'none'), isnull(lag, 0) FROM sys.jobs WHERE name IN ('AUDIT', 'hr') ORDER BY name", `100% of c:\ is used|0; none|12.5`)
	c.expect("SELECT CAST(2.7 AS int), CONVERT(varchar(10), 12) + '!', CAST(2.5 AS decimal), CAST('abc' AS nvarchar(2)), CAST(7 AS bit), CAST(1 AS float) / 4",
		"2|12!|3|ab|1|0.25")
	c.expect("SELECT datediff(day, '2025-01-31 23:59', at), dateadd(hour, -1, at), CAST(at AS date) FROM sys.jobs WHERE name = 'hr'",
		"1|2025-01-31 23:00:01.5|2025-02-01")
	c.expect("SELECT count(*), db_name(), suser_name() FROM sys.jobs WHERE at < getdate()", "3|master|admin")
	c.expect("SET NOCOUNT ON DECLARE @n int = 2 PRINT 'n is ' + CAST(@n AS varchar) SELECT @n", "-- n is 2; 2")
	c.expect("DECLARE @s sysname SELECT @n = len(name), @s = name FROM sys.jobs ORDER BY name SELECT @n, @s, @@ROWCOUNT", "5|sales|4")
	c.expect("SELECT @n = 9 FROM sys.jobs WHERE 1 = 0 SELECT @n = @n + 1 SELECT @n", "6")
	c.expect("SELECT iif(0x01 = 0x0100, 1, 0), CONVERT(varchar(9), CAST(0xab AS binary(2)), 1), datediff(day, getdate() - 2, getdate())", "1|0xAB00|2")
	c.refuses("SELECT @n = 1, 2", 141, "cannot also return")
	c.expectPrepared("SELECT TOP (?) name FROM sys.jobs WHERE bytes > ? ORDER BY name", "audit", int64(1), int64(4))

	c.refuses("SELECT 'a' + 1", 245, `cannot read "a" as integer`)
	c.refuses("SELECT CAST(1234 AS varchar(2))", 8115, "out of range")
	c.refuses("SET @undeclared = 1", 137, "DECLARE @undeclared")
	for query, name := range map[string]string{
		"SELECT TOP 10 PERCENT name FROM sys.jobs":           "PERCENT",
		"SELECT TOP 1 name FROM sys.jobs UNION SELECT 'a'":   "TOP beside UNION",
		"SELECT name FROM sys.jobs WHERE name LIKE '[a-f]%'": "[ in a LIKE pattern",
		"SELECT CAST(at AS varchar) FROM sys.jobs":           "converting timestamp to text",
		"SELECT CONVERT(varchar, at, 120) FROM sys.jobs":     "CONVERT with a style",
		"SELECT 1 / 3.0":                               "dividing decimals",
		"SELECT @n = @n + 1 FROM sys.jobs":             "reading @n",
		"SELECT * FROM sys.jobs WITH (NOLOCK)":         "a table hint",
		"SELECT datediff(month, at, at) FROM sys.jobs": "the date part month",
		"WHILE 1 = 1 PRINT 'x'":                        "WHILE",
	} {
		c.refuses(query, change.NotSupported.Number, name)
	}
}

func TestTSQLConditions(t *testing.T) {
	c := inShop(t, dialect.TSQL)
	const script = `IF OBJECT_ID('dbo.t') IS NOT NULL DROP TABLE dbo.t; ELSE PRINT 'new'
		CREATE TABLE t (id int)
		IF NOT EXISTS (SELECT 1 FROM t) BEGIN
			BEGIN TRAN INSERT t VALUES (1); COMMIT TRAN
			IF NULL = 1 PRINT 'no' ELSE SELECT CASE id WHEN 1 THEN 'one' ELSE 'other' END FROM t
		END ELSE DELETE t
		IF 1 = 0 DELETE t
		WAITFOR DELAY '00:00:00.001'
		SELECT count(*), CONVERT(binary(2), '0xAB', 1) FROM t`
	c.expect(script, `-- new; one; 1|\xab00`)
	c.expect(script, `one; 1|\xab00`)
	c.refuses("IF 1 = 0 BEGIN DELETE t", 102, "ends too early")
	c.refuses("IF 1 / 0 = 1 PRINT 'a' ELSE PRINT 'b'", 8134, "")
}
