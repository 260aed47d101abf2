package session

import (
	"strings"
	"testing"

	"millrace/wire/dialect"
)

func TestTSQLDefinitions(t *testing.T) {
	c := inShop(t, dialect.TSQL)
	c.do(`CREATE TABLE [dbo].[Customers] (
			[Id] [int] IDENTITY(100, 1) NOT NULL,
			Name nvarchar(50) NOT NULL CONSTRAINT UQ_Name UNIQUE NONCLUSTERED,
			Active bit NOT NULL CONSTRAINT DF_Active DEFAULT ((1)),
			Credit money NULL, Notes nvarchar(max) DEFAULT N'none', Seen datetime DEFAULT (getdate()), Token uniqueidentifier DEFAULT newid(),
			CONSTRAINT [PK_Customers] PRIMARY KEY CLUSTERED ([Id] ASC) WITH (PAD_INDEX = OFF, ALLOW_ROW_LOCKS = ON) ON [PRIMARY],
		) ON [PRIMARY] TEXTIMAGE_ON [PRIMARY]
		CREATE TABLE Orders (Id bigint IDENTITY PRIMARY KEY, Customer int FOREIGN KEY REFERENCES dbo.Customers (Id) ON DELETE SET NULL, Size tinyint, Lsn binary(10))
		CREATE NONCLUSTERED INDEX IX_Size ON dbo.Orders (Size DESC) INCLUDE (Lsn)
		INSERT Customers (Name, Credit) VALUES (N'Ann  ', 1.5), (N'Bob', NULL)
		INSERT INTO Orders VALUES (100, 2.9, 0x01), (101, '255', NULL)
		UPDATE Customers SET Active = 'false', Notes = Name + '!' WHERE Name = 'BOB'
		DELETE Customers WHERE Name = 'ann'`)
	c.expect("SELECT Id, Name, Active + 0, Notes, len(Token) FROM Customers WHERE Active = 0 AND Seen <= dateadd(second, 1, getdate())", "101|Bob|0|Bob!|36")
	c.expect("SELECT * FROM Orders WHERE Lsn = 0x01", `1|NULL|2|\x01000000000000000000`)
	c.refuses("INSERT Customers (Name) VALUES ('bob')", 2627, "")
	c.do(`ALTER TABLE Orders ADD Code varchar(2) NOT NULL DEFAULT 'x', Spare int, Other int
		ALTER TABLE Orders DROP COLUMN Spare, Other
		ALTER TABLE Orders ALTER COLUMN Code nvarchar(9)
		ALTER TABLE Orders ADD CONSTRAINT DF_Size DEFAULT 7 FOR Size
		ALTER TABLE Orders WITH CHECK ADD CONSTRAINT CK_Size CHECK (Size > 1)
		DROP INDEX IX_Size ON Orders
		EXEC sp_rename 'dbo.Orders.Code', 'Label', 'COLUMN'
		EXEC sp_rename N'[dbo].[Orders]', N'Sales'
		SET IDENTITY_INSERT dbo.Sales ON
		INSERT Sales (Id) VALUES (8)
		INSERT Sales (Label) VALUES (NULL), ('long one')`)
	c.expect("SELECT Id, Size, Label FROM Sales WHERE Id > 2 ORDER BY Id", "8|7|x; 9|7|NULL; 10|7|long one")
	c.do("ALTER TABLE Sales ADD Later int DEFAULT 1, Filled int DEFAULT 2 WITH VALUES INSERT Sales (Id) VALUES (11)")
	c.expect("SELECT Later, Filled FROM Sales WHERE Id > 9 ORDER BY Id", "NULL|2; 1|2")
	c.refuses("ALTER TABLE Sales ADD Needed int NOT NULL", 4901, "DEFAULT")
	c.refuses("ALTER TABLE Sales DROP CONSTRAINT PK_Sales", 3728, "DROP PRIMARY KEY")
}

func TestWritesAreRefusedByName(t *testing.T) {
	c := inShop(t, dialect.TSQL)
	c.do("CREATE TABLE t (a int PRIMARY KEY, b int)")
	for d, texts := range map[dialect.Dialect]map[string]string{
		dialect.TSQL: {
			"INSERT t OUTPUT inserted.a VALUES (1, 2)":                      "OUTPUT",
			"DELETE TOP (1) FROM t":                                         "TOP",
			"MERGE t USING t u ON 1 = 1 WHEN MATCHED THEN DELETE":           "MERGE",
			"SELECT * INTO u FROM t":                                        "INTO",
			"CREATE TABLE #u (a int)":                                       "a temporary table",
			"CREATE TABLE u (a int IDENTITY(1, 2))":                         "identity",
			"CREATE TABLE u (a int, b AS a + 1)":                            "a computed column",
			"CREATE TABLE u (a int PRIMARY KEY WITH (IGNORE_DUP_KEY = ON))": "IGNORE_DUP_KEY",
			"CREATE PROCEDURE p AS DELETE t":                                "CREATE PROCEDURE",
			"DECLARE @t TABLE (id int)":                                     "table variable",
		},
		dialect.MySQL: {
			"CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET new.b = 1": "CREATE TRIGGER",
			"CREATE TEMPORARY TABLE u (a int)":                               "CREATE TEMPORARY",
			"CREATE TABLE u (a text DEFAULT (load_file('x')))":               "LOAD_FILE",
			"INSERT INTO t SELECT 1, load_file('x')":                         "LOAD_FILE",
		},
	} {
		session := c.another("admin", "shop", d)
		for text, name := range texts {
			session.refuses(text, notSupported, name)
		}
	}
}

func TestPreparedWrites(t *testing.T) {
	inEachShop(t, func(c client) {
		marks := strings.NewReplacer("$1", "?", "$2", "?", "$3", "?")
		if c.Dialect() == dialect.Postgres {
			marks = strings.NewReplacer()
		}
		c.expectPrepared("CREATE TABLE t (id int PRIMARY KEY, item varchar(9), day date)", "")
		c.expectPrepared(marks.Replace("INSERT INTO t VALUES ($1, $2, $3)"), "", "1", "it's", "2025-01-31")
		c.expectPrepared(marks.Replace("INSERT INTO t (day, id) VALUES ($1, $2 + 1)"), "", nil, int64(1))
		c.expectPrepared(marks.Replace("UPDATE t SET item = $1, id = id + $2 WHERE id = $3"), "", "rye", int64(5), int64(2))
		c.do("DECLARE @item nvarchar(9)")
		c.expectPrepared(marks.Replace("SET @item = (SELECT item FROM t WHERE id = $1)"), "", int64(7))
		c.expect("SELECT *, @item FROM t ORDER BY id", "1|it's|2025-01-31|rye; 7|rye|NULL|rye")
		c.expectPrepared(marks.Replace("DELETE FROM t WHERE item = $1"), "", "rye")
		c.expect("SELECT id FROM t", "1")
	})
}

func TestMySQLPassesThrough(t *testing.T) {
	c := inShop(t, dialect.MySQL)
	c.do(`CREATE TABLE t (id int unsigned AUTO_INCREMENT PRIMARY KEY, size enum('s', 'm') CHECK (size IN ('s', 'm')), n int DEFAULT (1 + 1), KEY (n)) ENGINE = InnoDB;
		INSERT INTO shop.t SET size = 'm'; INSERT INTO t (id) VALUES (1) ON DUPLICATE KEY UPDATE n = n + 1; REPLACE t VALUES (2, 's', 9);
		CREATE SCHEMA old; CREATE TABLE old.t LIKE t; INSERT INTO old.t SELECT * FROM t; RENAME TABLE old.t TO old.u;
		UPDATE t JOIN old.u USING (id) SET t.n = u.n * 2; DELETE t FROM t JOIN old.u ON u.id = t.id WHERE u.n = 9; CREATE VIEW v AS SELECT n FROM t`)
	c.expect("SELECT * FROM t; SHOW TABLES FROM old; SHOW DATABASES", "1|m|6; u; Shop; information_schema; master; msdb; old; sys")
	c.expect("SELECT table_schema, table_name FROM information_schema.tables WHERE table_name IN ('t', 'u', 'v') ORDER BY 2, length(table_schema)", "Shop|t; old|u; Shop/old|u; Shop|v")
	c.expect("USE old; SELECT database(); SHOW TABLES; CREATE VIEW w AS SELECT count(*) FROM u; USE `shop/sys`; SELECT name FROM tables ORDER BY 1", "Shop/old; u; t; u")
	c.expect("USE shop; SELECT * FROM old.w; DROP VIEW old.w", "2")
	c.expect("SELECT table_name FROM information_schema.views WHERE table_schema = database()", "v")
	c.expect("SELECT avg(x), avg(1), avg(1e0) FROM (SELECT 123456789012345678.91 AS x UNION ALL SELECT 123456789012345678.93) s", "123456789012345678.920000|1.0000|1")
	c.refuses("DESCRIBE nothing", 1146, "nothing")
	c.do("SHOW CREATE TABLE old.u; SHOW COLUMNS FROM u FROM old; SHOW INDEX FROM t; DESCRIBE v; SHOW CREATE VIEW v; SHOW TABLE STATUS; SELECT * FROM information_schema.views")
}

func TestAChangeOfLetterCaseIsWritten(t *testing.T) {
	c := inShop(t, dialect.TSQL)
	c.do(`CREATE TABLE p (name varchar(9) PRIMARY KEY, id int UNIQUE); CREATE TABLE k (id int PRIMARY KEY REFERENCES p (id), note varchar(9));
		INSERT p VALUES ('ann', 1); INSERT k VALUES (1, 'x')`)
	c.expect("UPDATE p SET name = 'Ann'; UPDATE k SET note = upper(note) WHERE id = 1; SELECT name, note FROM p, k", "Ann|X")
	my := c.another("admin", "shop", dialect.MySQL)
	my.expect("INSERT INTO p VALUES ('ann', 1) ON DUPLICATE KEY UPDATE name = 'ANN'; SELECT name FROM p", "ANN")
	my.expect("UPDATE p JOIN k USING (id) SET k.note = 'x'; SELECT note FROM k", "x")
	my.expect("UPDATE p LEFT JOIN k ON k.id = 0 SET k.note = 'none', p.name = 'anN'; SELECT name, note FROM p, k", "anN|x")
	my.expect("UPDATE p JOIN k USING (id) SET k.note = 'y', p.name = 'bob'; SELECT name, note FROM p, k", "bob|y")
}

func TestDroppingAColumnOfTheKey(t *testing.T) {
	c := inShop(t, dialect.MySQL)
	c.do(`CREATE TABLE pairs (a int, b int, v int, PRIMARY KEY (a, b)); INSERT INTO pairs VALUES (1, 1, 0), (1, 2, 0);
		CREATE TABLE counted (id int AUTO_INCREMENT PRIMARY KEY, v int); INSERT INTO counted (v) VALUES (7), (7);
		CREATE TABLE parent (id int PRIMARY KEY, v int); CREATE TABLE child (id int, FOREIGN KEY (id) REFERENCES parent (id))`)
	c.another("admin", "shop", dialect.TSQL).refuses("ALTER TABLE pairs DROP COLUMN a", 5074, "DROP PRIMARY KEY")
	c.refuses("ALTER TABLE parent DROP COLUMN id", 3726, "")
	c.refuses("ALTER TABLE pairs DROP COLUMN b", 2627, "")
	c.expect("ALTER TABLE pairs DROP COLUMN v, DROP COLUMN a; SELECT * FROM pairs", "1; 2")
	c.refuses("INSERT INTO pairs VALUES (2)", 2627, "")
	c.expect("ALTER TABLE counted DROP COLUMN id; INSERT INTO counted VALUES (7); SELECT * FROM counted", "7; 7; 7")
}
