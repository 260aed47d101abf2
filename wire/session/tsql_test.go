package session

import (
	"context"
	"testing"
	"time"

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
		"SELECT CONVERT(varchar, at, 131) FROM sys.jobs":     "the style 131",
		"SELECT 1.0 / bytes FROM sys.jobs":                   "dividing decimals",
		"SELECT @n = @n + 1 FROM sys.jobs":                   "reading @n",
		"SELECT try_cast(1 AS int)":                          "TRY_CAST",
		"SELECT @@ERROR":                                     "@@ERROR",
		"SELECT 1 & 2 + 3":                                   "& before +",
		"SELECT @n += 1":                                     "+= outside SET",
		"SELECT * FROM sys.jobs WITH (NOLOCK, UPDLOCK)":      "a table hint",
		"SELECT datediff(ns, at, at) FROM sys.jobs":          "the date part ns",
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

func TestTSQLValues(t *testing.T) {
	c := connect(t, dialect.TSQL)
	c.expect("DECLARE @t datetime = '2024-01-31 09:05:07.250', @d date = '20240229'", "")
	for expression, want := range map[string]string{
		"dateadd(month, 1, @t), dateadd(yy, 1, @d), dateadd(qq, -1, @t)":                                            "2024-02-29 09:05:07.25|2025-02-28|2023-10-31 09:05:07.25",
		"dateadd(ms, 750, @t), dateadd(week, 1, @d), dateadd(day, 1.9, @d)":                                         "2024-01-31 09:05:08|2024-03-07|2024-03-01",
		"dateadd(day, datediff(day, 0, @t), 0), @t + 0.5, 1 + @t":                                                   "2024-01-31 00:00:00|2024-01-31 21:05:07.25|2024-02-01 09:05:07.25",
		"datediff(year, '2024-12-31', '2025-01-01'), datediff(mm, @t, @d), datediff(ms, @t, '2024-01-31 09:05:08')": "1|1|750",
		"datediff(week, '2025-01-04', '2025-01-05'), datediff(week, '2025-01-05', '2025-01-11')":                    "1|0",
		"datepart(week, '2025-01-04'), datepart(wk, '2025-01-05'), datepart(ww, '2023-01-01'), datepart(dw, @t)":    "1|2|1|4",
		"year(@d), month(@d), day(@d), datepart(dy, @d), datepart(hour, @t)":                                        "2024|2|29|60|9",
		"'at ' + CAST(@t AS varchar), CAST(@d AS varchar), CONVERT(varchar(10), @t, 120)":                           "at Jan 31 2024  9:05AM|2024-02-29|2024-01-31",
		"CONVERT(varchar, @t, 121), CONVERT(char(8), @t, 112), CONVERT(varchar, @d, 126)":                           "2024-01-31 09:05:07.250|20240131|2024-02-29",
		"CONVERT(date, '02/03/2025', 103), CONVERT(datetime, '02/03/2025 10:00:00', 101)":                           "2025-03-02|2025-02-03 10:00:00",
		"1 / 3.0, 200 / 3.0, 2.00 / 3, 1 / 30000.00, 7 / 2":                                                         "0.333333|66.666666|0.666666|0.00003333|3",
		"replace('aXbx', 'x', '--'), charindex('B', 'abcb', 3), right('abc', 2), right('abc', 5), quotename('a]b')": "a--b--|4|bc|abc|[a]]b]",
		"CAST('a' AS char(3)) + char(33) + N''":                                                                     "a  !",
		"0x0108 & 8, 6 & 3, CAST(0x0100 AS int), CAST(@t AS datetime2(1))":                                          "8|2|256|2024-01-31 09:05:07.3",
		"CAST('2024/1/5' AS date), CAST('5 OCT 2024' AS date), CAST('2024-01-05 1:00 PM' AS datetime)":              "2024-01-05|2024-10-05|2024-01-05 13:00:00",
	} {
		c.expect("SELECT "+expression, want)
	}
	c.expect("SELECT n AS 'a b', 'c' = n, n 'd' FROM (SELECT count(*) AS 'n' FROM sys.jobs j WITH (NOLOCK, ROWLOCK)) x ORDER BY [a b], c, d", "4|4|4")
	c.expect("SELECT avg(CAST(bytes AS decimal(9,1))) FROM sys.jobs (NOLOCK) WHERE busy = 1", "1026.500000")
	c.refuses("SELECT dateadd(year, 8000, @t)", 8115, "out of range")
	c.refuses("SELECT datediff(ms, '2000-01-01', @t)", 8115, "out of range")
	c.refuses("SELECT CONVERT(date, '31/01/2025', 101)", 245, "in the style 101")
	c.refuses("SELECT 1 / 0.0", 8134, "")
}

func TestTSQLLoops(t *testing.T) {
	c := connect(t, dialect.TSQL)
	c.expect(`DECLARE @i int = 0, @j int, @s varchar(40) = ''
		WHILE 1 = 1 BEGIN
			SET @i += 1
			IF @i = 2 CONTINUE
			IF @i > 3 BREAK
			SET @j = 0
			WHILE @j < 9 BEGIN SET @j = @j + 1 IF @j > @i BREAK SET @s += CAST(@j AS varchar) END
			BEGIN SET @s += ';' END
		END
		SELECT @s`, "1;123;")
	c.expect("SET @i *= 1 + 1 WHILE @i > 99 PRINT 'never' SELECT @i", "8")
	c.expect("PRINT 'a'\nIF @i = 8 BEGIN PRINT 'b'\nRETURN END\nPRINT 'c'\nGO\nPRINT 'd'", "-- a; -- b; -- d")
	c.expect("WHILE @i < 10 BEGIN DECLARE @kept int, @reset int = 0 SET @kept = isnull(@kept, 0) + 1 SET @reset += 1 SET @i += 1 END SELECT @kept, @reset", "2|1")
	c.expect("IF 1 = 0 DECLARE @y int = 1 SELECT @y", "NULL")
	c.expect("SET @s = '0:0:0.001' SELECT @@ROWCOUNT WAITFOR DELAY @s SELECT @@ROWCOUNT IF @@ROWCOUNT = 1 SELECT @@ROWCOUNT", "1; 0; 0")
	for _, swallowing := range []string{"PRINT 'a'\nsp_say", "SET @i = 1 sp_say", "DECLARE @z int = (1) sp_say"} {
		c.refuses(swallowing, 102, "sp_say")
	}
	c.refuses("PRINT 'a' BREAK", 102, "outside any WHILE")

	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if err := c.Run(ctx, "WHILE 1 = 1 CONTINUE", new(oneValue)); !change.Cancelled.Matches(err) {
		t.Errorf("an endless loop ended with %v", err)
	}
}

func TestTSQLRaises(t *testing.T) {
	c := connect(t, dialect.TSQL)
	c.expect("DECLARE @s sysname = 'x' RAISERROR('%s is %-3d|%04i|%x, 100%% %s', 10, 1, @s, 7, 8, 255) WITH NOWAIT, LOG", "-- x is 7  |0008|ff, 100% (null)")
	c.refuses("RAISERROR(N'no %.2s', 16, -1, 'luck')", 50000, "no lu")
	c.refuses("THROW 51000, '100% wrong', 1", 51000, "100% wrong")
	c.refuses("THROW 1, 'a', 1", change.InvalidArgument.Number, "from 50000")
	c.refuses("RAISERROR('%q', 0, 1)", 2787, "%q")
	c.refuses("RAISERROR('a', 16)", 102, "")
	c.refuses("RAISERROR(50001, 16, 1)", change.NotSupported.Number, "by its number")
}

func TestTSQLSettingsThatChangeNothing(t *testing.T) {
	c := inShop(t, dialect.TSQL)
	const notice = "-- that setting of database Shop makes no difference here"
	c.expect("SET ANSI_NULLS, QUOTED_IDENTIFIER ON SET ANSI_PADDING OFF SET NOCOUNT, XACT_ABORT ON", "")
	c.expect("SHOW xact_abort", "ON")
	for _, statement := range []string{
		"ALTER DATABASE [shop] SET RECOVERY FULL, ALLOW_SNAPSHOT_ISOLATION ON", "ALTER DATABASE CURRENT SET COMPATIBILITY_LEVEL = 150",
		"ALTER DATABASE shop SET SINGLE_USER WITH ROLLBACK IMMEDIATE", "EXEC dbo.sp_changedbowner @loginame = N'sa', @map = false",
		"ALTER AUTHORIZATION ON DATABASE::[shop] TO [sa]",
	} {
		c.expect(statement, notice)
	}
	c.refuses("ALTER DATABASE nowhere SET RECOVERY FULL", 911, "nowhere")
	c.refuses("ALTER TABLE nowhere CHECK CONSTRAINT ALL", 208, "nowhere")
	c.refuses("CREATE TABLE t (id int) ALTER TABLE dbo.t WITH CHECK CHECK CONSTRAINT nothing", 3728, "nothing")
	for statement, name := range map[string]string{
		"ALTER DATABASE shop SET READ_ONLY":            "READ_ONLY",
		"ALTER DATABASE shop SET CHANGE_TRACKING = ON": "CHANGE_TRACKING ON",
		"EXEC sp_changedbowner 'clerk'":                "db_owner",
		"ALTER TABLE t NOCHECK CONSTRAINT ALL":         "NOCHECK",
		"SET ANSI_NULLS OFF":                           "ansi_nulls",
		"SET ROWCOUNT 5":                               "rowcount",
	} {
		c.refuses(statement, change.NotSupported.Number, name)
	}
}

func TestTSQLHasInformationSchema(t *testing.T) {
	c := inShop(t, dialect.TSQL)
	c.expect(`CREATE TABLE Orders (id int NOT NULL, item nvarchar(9)) USE master
		SELECT COLUMN_NAME, IS_NULLABLE, CHARACTER_MAXIMUM_LENGTH FROM shop.INFORMATION_SCHEMA.COLUMNS
		WHERE TABLE_SCHEMA = 'dbo' AND TABLE_NAME = 'ORDERS' ORDER BY ORDINAL_POSITION`, "id|NO|NULL; item|YES|9")
	c.refuses("DELETE INFORMATION_SCHEMA.TABLES", 259, "built in")
}

func TestRowsAreToldApartByTheirCollation(t *testing.T) {
	c := inShop(t, dialect.TSQL)
	c.do("CREATE TABLE t (name varchar(9)) INSERT t VALUES ('Ann'), ('ANN'), ('Ann '), ('Bo')")
	c.expect("SELECT DISTINCT name FROM t", "Ann; Bo")
	c.expect("SELECT name FROM t UNION SELECT 'bo'", "Ann; Bo")
	c.expect("SELECT 'a' EXCEPT SELECT 'A'", "")
	c.expect("SELECT count(*) FROM (SELECT name FROM t INTERSECT SELECT 'BO') x", "1")
	c.expect("SET dialect = 'mysql'; SELECT DISTINCT name FROM t", "Ann; Ann ; Bo")
	c.expect("SHOW FULL COLUMNS FROM t", "name|varchar(9)|utf8mb4_0900_as_ci|YES||NULL|||")
}

func TestObjectsOfEveryKindHaveNumbers(t *testing.T) {
	c := inShop(t, dialect.TSQL)
	c.do("CREATE TABLE t (id int PRIMARY KEY); CREATE VIEW v AS SELECT id FROM t; EXEC sp_cdc_enable_db; EXEC sp_cdc_enable_table 'dbo', 't', @role_name = NULL")
	c.expect("SELECT name, type FROM sys.objects WHERE object_id IN (OBJECT_ID('dbo.v', 'V'), OBJECT_ID('t', 'V'), OBJECT_ID('cdc.fn_cdc_get_net_changes_dbo_t'))",
		"v|V; fn_cdc_get_net_changes_dbo_t|IF")
	c.expect("SELECT count(*) FROM sys.objects GROUP BY object_id HAVING count(*) > 1", "")
	c.expect("USE master SELECT OBJECT_NAME(OBJECT_ID('[shop].dbo.[t]'), DB_ID('shop')), OBJECT_NAME(OBJECT_ID('shop..v'), DB_ID('shop')), OBJECT_ID('none.dbo.t')", "t|v|NULL")
}
