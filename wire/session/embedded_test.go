package session

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/catalog"
	"millrace/engine"
	"millrace/engine/change"
	"millrace/procs"
	"millrace/wire/dialect"
)

var notSupported = change.NotSupported.Number

// inShop connects admin to an embedded database, in an instance that has all its procedures.
func inShop(t *testing.T, d dialect.Dialect) client {
	t.Parallel()
	logger := slog.New(slog.DiscardHandler)
	store := must(catalog.OpenStore(t.TempDir(), logger))
	t.Cleanup(func() { store.Close() })
	cat := must(catalog.Open(store.DB))
	if err := cat.Update(func(state *catalog.State) error {
		state.Logins.Put(catalog.Login{Name: "admin", Sysadmin: true})
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	eng := must(engine.Open(engine.Config{DB: store.DB, Catalog: cat, Logger: logger, MaxLogBytes: 1 << 30}))
	t.Cleanup(func() { eng.Close() })
	c := client{&Session{server: NewServer(cat, procs.New(eng))}, t}.another("admin", "", d)
	c.do("CREATE DATABASE Shop; USE shop")
	return c
}

func inEachShop(t *testing.T, test func(c client)) {
	for _, d := range allDialects {
		t.Run(d.String(), func(t *testing.T) { test(inShop(t, d)) })
	}
}

func (c client) another(login, database string, d dialect.Dialect) client {
	found, _ := c.server.Login(login)
	s := must(c.server.Open(found, database, d))
	c.t.Cleanup(s.Close)
	return client{s, c.t}
}

// do runs statements whose output does not matter.
func (c client) do(text string) {
	c.t.Helper()
	if _, err := c.run(text); err != nil {
		c.t.Errorf("%s\nfailed on line %d: %v", text, Line(err), err)
	}
}

// tags has the command tag of each statement.
type tags struct {
	transcript
	all []string
}

func (o *tags) Done(r Result) error {
	if r.Counted {
		r.Command += fmt.Sprint(" ", r.Rows)
	}
	o.all = append(o.all, r.Command)
	return nil
}

func TestNamesAndTags(t *testing.T) {
	inEachShop(t, func(c client) {
		var out tags
		renamed := "sales_t"
		if c.Dialect() == dialect.MySQL {
			renamed = "sales.sales_t"
		}
		err := c.Run(c.t.Context(), `CREATE SCHEMA sales; CREATE TABLE public.t (id int PRIMARY KEY, n int); CREATE TABLE [sales].[t] (id int);
			INSERT INTO shop..t VALUES (1, 1), (2, 2); UPDATE dbo.t SET n = 2; DELETE FROM Shop.DBO.T WHERE id = 2; INSERT INTO sales.t SELECT 7;
			CREATE INDEX by_n ON t (n); CREATE VIEW sales.v AS SELECT n + 1 AS m FROM t; ALTER TABLE sales.t RENAME TO `+renamed, &out)
		want := "CREATE SCHEMA, CREATE TABLE, CREATE TABLE, INSERT 2, UPDATE 2, DELETE 1, INSERT 1, CREATE INDEX, CREATE VIEW, ALTER TABLE"
		if got := strings.Join(out.all, ", "); got != want || err != nil {
			c.t.Errorf("got %s (error: %v)", got, err)
		}
		c.expect("SELECT dbo.t.id, shop.dbo.t.n, t.n, sales_t.id FROM dbo.t, sales.sales_t", "1|2|2|7")
		c.expect("SELECT dbo.t.* FROM t; WITH t AS (SELECT 9 AS id) SELECT id FROM t", "1|2; 9")
		c.expect("SELECT 0, * FROM t, sales.sales_t", "0|1|2|7")
		c.do("CREATE TABLE sales.t (id int); INSERT INTO sales.t VALUES (8)")
		c.expect("SELECT count(*) FROM dbo.t WHERE EXISTS (SELECT 1 FROM sales.t WHERE Sales.t.id = dbo.t.id)", "0")
		c.refusesOutsidePostgres("SELECT * FROM dbo.t, sales.t", "1|2|8", 1013, "alias")
		c.refuses("DROP TABLE sales.t; DELETE FROM sales.v", notSupported, "is a view")
		c.expect("USE master; SELECT m FROM shop.sales.v; SELECT count(*) FROM shop.sys.tables; SELECT db_name(db_id('shop'))", "3; 2; Shop")
		c.refuses("SELECT * FROM t", 208, "USE the database")
		c.refuses("CREATE TABLE t (id int)", notSupported, "CREATE DATABASE")
		c.refuses("SELECT * FROM nowhere.dbo.t", 911, "nowhere")
		c.refuses("USE shop; SELECT * FROM shop.nope.t", 208, "no schema nope")
		c.refuses("CREATE TABLE shop.nope.t (id int)", 2760, "CREATE SCHEMA")
		c.refuses("SELECT * FROM cdc.change_tables", 208, "sp_cdc_enable_db")
		for _, text := range []string{"DELETE FROM sys.tables", "CREATE TABLE cdc.x (id int)", "DROP VIEW sys.tables", "CREATE SCHEMA cdc", "DROP SCHEMA sys"} {
			c.refuses(text, 259, "built in")
		}
		c.refuses("DROP TABLE t, sales.sales_t", notSupported, "two schemas")
		c.do("DROP VIEW sales.v; TRUNCATE TABLE sales.sales_t; DROP TABLE sales.sales_t; DROP TABLE IF EXISTS sales.sales_t; DROP SCHEMA sales")
		c.expect("DROP SCHEMA IF EXISTS sales; CREATE SCHEMA IF NOT EXISTS public", "-- schema sales does not exist; -- schema public already exists")
	})
}

func TestViolationsHaveTheirCodes(t *testing.T) {
	inEachShop(t, func(c client) {
		c.do(`CREATE TABLE p (id int PRIMARY KEY, code varchar(3) NOT NULL UNIQUE, n smallint CHECK (n > 0));
			CREATE TABLE k (id int, CONSTRAINT to_p FOREIGN KEY (id) REFERENCES p (id)); INSERT INTO p VALUES (1, 'a', 1); INSERT INTO k VALUES (1)`)
		for text, want := range map[string]string{
			"INSERT INTO p VALUES (2, 'b', 1), (1, 'c', 1)": "2627 23505",
			"INSERT INTO p VALUES (2, 'a', 1)":              "2627 23505",
			"INSERT INTO p VALUES (2, NULL, 1)":             "515 23502",
			"INSERT INTO p (id) VALUES (2)":                 "515 23502",
			"UPDATE p SET code = NULL":                      "515 23502",
			"INSERT INTO p VALUES (2, 'long', 1)":           "2628 22001",
			"UPDATE p SET code = 'long'":                    "2628 22001",
			"INSERT INTO p VALUES (2, 'b', 40000)":          "8115 22003",
			"UPDATE p SET n = 40000":                        "8115 22003",
			"INSERT INTO p VALUES ('x', 'b', 1)":            "245 22P02",
			"UPDATE p SET n = 0":                            "547 23514",
			"INSERT INTO k VALUES (5)":                      "547 23503",
			"DELETE FROM p":                                 "547 23503",
			"INSERT INTO p VALUES (1, 2, 3, 4)":             "213 42601",
			"INSERT INTO p (nope) VALUES (1)":               "207 42703",
			"CREATE TABLE p (id int)":                       "2714 42P07",
			"ALTER TABLE p ADD n int":                       "2705 42701",
			"DROP TABLE p":                                  "3726 2BP01",
			"DROP TABLE nope":                               "208 42P01",
		} {
			_, err := c.run(text)
			if err == nil {
				c.t.Errorf("%s succeeded", text)
			} else if code := change.Explain(err).Code; fmt.Sprint(code.Number, " ", code.SQLState) != want {
				c.t.Errorf("%s: got %v (%v), want %s", text, code, err, want)
			}
		}
		c.another("admin", "shop", dialect.MySQL).refuses("INSERT INTO p VALUES (1, 'a', 1) ON DUPLICATE KEY UPDATE n = 40000", 8115, "")
		c.expect("SELECT * FROM p", "1|a|1")
	})
}

func TestDatabasesComeAndGo(t *testing.T) {
	inEachShop(t, func(c client) {
		other := c.another("admin", "shop", c.Dialect())
		c.do("CREATE TABLE t (id int); INSERT INTO t VALUES (1); CREATE VIEW v AS SELECT id FROM dbo.t")
		c.expect("CREATE DATABASE IF NOT EXISTS SHOP; DROP DATABASE IF EXISTS none", "-- database SHOP already exists; -- database none does not exist")
		c.refuses("CREATE DATABASE x COLLATE latin1_bin", notSupported, "COLLATE")
		c.do("ALTER DATABASE shop MODIFY NAME = store; CREATE DATABASE shop")
		c.expect("SELECT db_name(), id FROM v", "store|1")
		other.refuses("SELECT 1", 911, "renamed to store")
		other.expect("USE store; SELECT id FROM t", "1")
		c.do("DROP DATABASE store")
		c.expect("SELECT db_name()", "master")
		other.refuses("EXEC sp_help", 911, "has been dropped")
	})
}

func TestTransactions(t *testing.T) {
	inEachShop(t, func(c client) {
		other := c.another("admin", "shop", dialect.TSQL)
		begin, save, undo := "START TRANSACTION", "SAVEPOINT a", "ROLLBACK TO SAVEPOINT a"
		if c.Dialect() == dialect.TSQL {
			begin, save, undo = "BEGIN TRAN", "SAVE TRAN a", "ROLLBACK TRAN a"
		}
		c.do("CREATE TABLE t (id int PRIMARY KEY); " + begin + "; INSERT INTO t VALUES (1); " + save + "; INSERT INTO t VALUES (2)")
		other.expect("SELECT count(*) FROM t", "0")
		other.refuses("SET LOCK_TIMEOUT 1; INSERT INTO t VALUES (9)", 1222, "")
		c.refuses("EXEC sp_cdc_enable_db", 574, "COMMIT or ROLLBACK first")
		if c.Dialect() == dialect.Postgres {
			c.refuses("SELECT 1", 3930, "ROLLBACK")
		}
		c.expect(undo+"; SELECT id FROM t; COMMIT", "1")
		c.expect(begin+"; DELETE FROM t; ROLLBACK; SELECT id FROM t", "1")
		c.refuses(begin+"; INSERT INTO t VALUES (3); INSERT INTO t VALUES (4), (1)", 2627, "")
		c.expect("COMMIT; SELECT count(*) FROM t", map[bool]string{true: "1", false: "2"}[c.Dialect() == dialect.Postgres])
		c.refuses(begin+" READ ONLY; DELETE FROM t", 3906, "READ WRITE")

		c.do("ROLLBACK; " + begin + " ISOLATION LEVEL REPEATABLE READ; SELECT * FROM t")
		other.do("INSERT INTO t VALUES (8)")
		c.expect("SELECT count(*) FROM t WHERE id = 8; COMMIT; SELECT count(*) FROM t WHERE id = 8", "0; 1")

		c.do(begin + "; DELETE FROM t WHERE id = 8")
		c.Close()
		other.expect("UPDATE t SET id = 9 WHERE id = 8; SELECT @@ROWCOUNT", "1")
	})
}

func TestEachDialectsOwnTransactions(t *testing.T) {
	c := inShop(t, dialect.TSQL)
	c.expect("CREATE TABLE t (id int) BEGIN TRAN outer_one BEGIN TRAN INSERT t VALUES (1) COMMIT SELECT @@TRANCOUNT ROLLBACK TRAN outer_one SELECT count(*) FROM t", "1; 0")
	c.refuses("SET XACT_ABORT ON BEGIN TRAN CREATE TABLE u (id int) SELECT 1 / 0", 8134, "")
	c.refuses("SELECT * FROM u", 208, "")

	my := c.another("admin", "shop", dialect.MySQL)
	my.expect("SET autocommit = 0; INSERT INTO t VALUES (1); ROLLBACK; INSERT INTO t VALUES (2); CREATE TABLE u (id int); INSERT INTO t VALUES (3)", "")
	c.expect("SELECT id FROM t", "2")
	my.expect("SET autocommit = 1; BEGIN; INSERT INTO t VALUES (4); BEGIN; ROLLBACK", "")
	c.expect("SELECT id FROM t ORDER BY id", "2; 3; 4")
}

func TestViewsKeepTheirDialect(t *testing.T) {
	c := inShop(t, dialect.Postgres)
	c.do(`CREATE TABLE t (id int PRIMARY KEY, n int, s text); CREATE INDEX ON t (n); INSERT INTO t VALUES (5, NULL, 'a'), (7, 1, 'b');
		CREATE VIEW v (half, word) AS SELECT id / 2, s || '!' FROM t ORDER BY n LIMIT 1;
		SET dialect = 'tsql'; CREATE OR ALTER VIEW w AS SELECT TOP 1 half, word + '?' AS word FROM v`)
	for _, d := range allDialects {
		c.another("admin", "", d).expect("SELECT * FROM shop.dbo.w", "3|b!?")
	}
	c.refuses("DECLARE @n int CREATE VIEW x AS SELECT @n AS n", notSupported, "variable")
	c.refuses("CREATE OR ALTER VIEW v AS SELECT * FROM w; SELECT * FROM v", change.LimitExceeded.Number, "defined on itself")
}

func TestChangeData(t *testing.T) {
	inEachShop(t, func(c client) {
		c.do(`CREATE TABLE t (id int PRIMARY KEY, item varchar(9)); EXEC sp_cdc_enable_db; EXEC sp_cdc_enable_table 'dbo', 't', @role_name = NULL;
			INSERT INTO t VALUES (1, 'rye'), (2, 'oats'); UPDATE t SET item = 'spelt' WHERE id = 1; DELETE FROM t WHERE id = 2; EXEC sp_cdc_scan;
			DECLARE @from binary(10) = fn_cdc_get_min_lsn('dbo_t'), @to binary(10), @last binary(10); SET @to = sys.fn_cdc_get_max_lsn();
			SET @last = (SELECT max(__$start_lsn) FROM cdc.dbo_t_CT)`)
		const all = "2|1|rye; 2|2|oats; 4|1|spelt; 1|2|oats"
		c.expect("SELECT __$operation, id, item FROM cdc.fn_cdc_get_all_changes_dbo_t(@from, @to, N'all')", all)
		c.expect("SELECT [__$operation], ID, item FROM [shop].[CDC].[FN_CDC_GET_ALL_CHANGES_dbo_t](shop.sys.fn_cdc_get_min_lsn('dbo_t'), (SELECT max(start_lsn) FROM cdc.lsn_time_mapping), 'all')", all)
		c.expect("SELECT c.__$operation, t.item FROM cdc.fn_cdc_get_all_changes_dbo_t(@from, @to, 'all') c LEFT JOIN t ON t.id = c.id ORDER BY c.__$start_lsn DESC, c.__$seqval", "1|NULL; 4|spelt; 2|spelt; 2|NULL")
		c.expect("SELECT count(*) FROM (SELECT 1 AS one, * FROM cdc.fn_cdc_get_all_changes_dbo_t(@from, @to, 'all')) a WHERE item = 'oats'", "2")
		c.expect("SELECT t.id, n.__$operation FROM t LEFT JOIN cdc.fn_cdc_get_net_changes_dbo_t(@from, @to, 'all') AS n ON n.id = t.id", "1|2")
		c.expect("SELECT count(*) FROM t, cdc.fn_cdc_get_all_changes_dbo_t(@from, @to, 'all') a JOIN cdc.lsn_time_mapping m ON m.start_lsn = a.__$start_lsn WHERE m.tran_end_time <= getdate()", "4")
		c.expect("SELECT __$operation FROM cdc.dbo_t_CT WHERE __$start_lsn BETWEEN @last AND @to AND __$start_lsn > 0x00", "1")
		c.expect("SELECT count(*) FROM cdc.dbo_t_CT WHERE __$start_lsn < @last AND sys.fn_cdc_is_bit_set(sys.fn_cdc_get_column_ordinal('dbo_t', 'id'), __$update_mask) = 1", "2")
		c.expect("SELECT count(*) FROM cdc.dbo_t_CT WHERE sys.fn_cdc_map_lsn_to_time(__$start_lsn) IS NOT NULL GROUP BY __$start_lsn ORDER BY __$start_lsn", "2; 2; 1")
		c.expect("SELECT count(*) FROM msdb.dbo.cdc_jobs WHERE database_id = DB_ID(); SELECT count(*) FROM msdb..cdc_jobs", "2; 2")
		c.expect("CREATE TABLE saved (op int, id int); INSERT INTO saved SELECT __$operation, id FROM cdc.fn_cdc_get_net_changes_dbo_t(@from, @to, 'all'); SELECT * FROM saved", "2|1")
		c.expect(`CREATE VIEW history AS SELECT item FROM cdc.dbo_t_CT;
			CREATE VIEW net AS SELECT id FROM cdc.fn_cdc_get_net_changes_dbo_t(sys.fn_cdc_get_min_lsn('dbo_t'), sys.fn_cdc_get_max_lsn(), 'all');
			DELETE FROM saved WHERE id IN (SELECT id FROM cdc.dbo_t_CT); SELECT count(*) FROM history; SELECT * FROM net; SELECT * FROM saved`, "5; 1")
		my := c.another("admin", "shop", dialect.MySQL)
		my.refuses("UPDATE t JOIN cdc.dbo_t_CT c ON c.id = t.id SET c.item = 'x'", 259, "")
		my.refuses("DELETE c FROM t JOIN cdc.dbo_t_CT c ON c.id = t.id", 259, "")

		from, to := must(c.state.variable("from")).SQL(), must(c.state.variable("to")).SQL()
		marks, literal := "?, ?, ?", "0x%x"
		if c.Dialect() == dialect.Postgres {
			marks, literal = "$1, $2, $3", `'\x%x'`
		}
		c.expectPrepared("SELECT __$operation, id, item FROM cdc.fn_cdc_get_all_changes_dbo_t("+marks+")", all, from, to, "all")
		mark, _, _ := strings.Cut(marks, ",")
		c.expectPrepared("SELECT count(*) FROM cdc.dbo_t_CT WHERE __$start_lsn > sys.fn_cdc_decrement_lsn("+mark+")", "5", from)
		c.expectPrepared("SELECT count(*) FROM cdc.dbo_t_CT WHERE __$start_lsn <= "+mark, "5", to)
		c.expect(fmt.Sprintf("SET @to = "+literal+"; SELECT count(*) FROM cdc.fn_cdc_get_all_changes_dbo_t("+literal+", @to, 'all')", to, from), "4")

		c.refuses("SELECT * FROM cdc.fn_cdc_get_all_changes_dbo_t(@to, @from, 'all')", 313, "")
		c.refuses("SELECT * FROM cdc.fn_cdc_get_all_changes_none(@from, @to, 'all')", 208, "no function")
		c.refusesOutsidePostgres("SELECT min((SELECT count(*) FROM cdc.fn_cdc_get_all_changes_dbo_t(m.start_lsn, @to, 'all'))) FROM cdc.lsn_time_mapping m",
			"1", notSupported, "a column as an argument")
		c.refuses("SELECT sys.fn_none()", 195, "fn_none")
		c.refuses("TRUNCATE TABLE t", 4711, "")
	})
}

func TestComparisonsSeek(t *testing.T) {
	inEachShop(t, func(c client) {
		c.do(`CREATE TABLE t (id bigint PRIMARY KEY, code varchar(9) UNIQUE); EXEC sp_cdc_enable_db; EXEC sp_cdc_enable_table 'dbo', 't', @role_name = NULL;
			DECLARE @lsn binary(10) = 0x01`)
		for _, text := range []string{
			"SELECT * FROM t WHERE id = 5", "SELECT * FROM t WHERE id IN (5, 6)", "SELECT * FROM t WHERE code = 'Ab'", "UPDATE t SET code = 'x' WHERE id = 5",
			"SELECT * FROM cdc.dbo_t_CT WHERE __$start_lsn BETWEEN @lsn AND sys.fn_cdc_increment_lsn(@lsn)",
		} {
			e := execution{Session: c.Session, ctx: c.engineContext(c.t.Context())}
			err := e.inspect(must(dialect.Parse(text, c.Dialect()))[0].Action.(*dialect.Query), func(ctx *sql.Context, q *query) error {
				err := e.plan(ctx, q)
				if err == nil && !strings.Contains(q.node.String(), "IndexedTableAccess") {
					c.t.Errorf("%s reads every row:\n%s", text, q.node)
				}
				return err
			})
			if err != nil {
				c.t.Error(err)
			}
		}
	})
}

func TestEveryPathAsksForPermission(t *testing.T) {
	inEachShop(t, func(c client) {
		c.do(`CREATE TABLE secret (id int); INSERT INTO secret VALUES (1); CREATE VIEW v AS SELECT id FROM secret;
			CREATE LOGIN ann WITH PASSWORD = 'a long password'`)
		ann := c.another("ann", "", c.Dialect())
		my := c.another("ann", "", dialect.MySQL)
		const listed = "SELECT count(*) FROM information_schema.columns WHERE table_name IN ('secret', 'v')"
		if _, err := c.server.Open(ann.login, "shop", c.Dialect()); err == nil || change.Explain(err).Code.Number != 916 {
			c.t.Errorf("connecting gave %v", err)
		}
		for _, text := range []string{"USE shop", "SELECT * FROM shop.dbo.secret", "SELECT * FROM shop.sys.tables", "SELECT shop.sys.fn_cdc_get_max_lsn()", "EXEC shop.sys.sp_help", "SHOW TABLES FROM shop"} {
			ann.refuses(text, 916, "no access")
		}
		my.expect("SHOW DATABASES; "+listed, "information_schema; master; msdb; sys; 0")

		c.do("CREATE USER ann FOR LOGIN ann; ALTER ROLE db_datawriter ADD MEMBER ann")
		ann.expect("USE shop; INSERT INTO secret VALUES (2); SHOW TABLES", "")
		for _, text := range []string{"SELECT * FROM secret", "SELECT * FROM v", "INSERT INTO secret SELECT * FROM secret", "UPDATE secret SET id = (SELECT max(id) FROM v)"} {
			ann.refuses(text, 229, "db_datareader")
		}
		my.expect("USE shop; "+listed, "0")
		for _, text := range []string{
			"SHOW CREATE TABLE secret", "DESCRIBE secret", "INSERT INTO secret VALUES (3) RETURNING id",
			"SELECT * FROM (WITH secret AS (SELECT 1) SELECT * FROM secret) a, secret",
			"INSERT INTO secret SELECT id FROM (WITH v AS (SELECT 1) SELECT * FROM v) a, v",
		} {
			my.refuses(text, 229, "db_datareader")
		}

		ann.do("BEGIN TRANSACTION; INSERT INTO secret VALUES (3)")
		c.do("DROP USER ann")
		ann.refuses("COMMIT", 916, "no access")
		c.do("CREATE USER ann FOR LOGIN ann; ALTER ROLE db_datawriter ADD MEMBER ann")

		c.do("ALTER ROLE db_datawriter DROP MEMBER ann; ALTER ROLE db_datareader ADD MEMBER ann")
		ann.expect("SELECT count(*) FROM v", "2")
		my.expect("SHOW TABLES; "+listed, "secret; v; 2")
		ann.refuses("DELETE FROM secret", 229, "db_datawriter")
		my.refuses("UPDATE secret a JOIN secret b SET a.id = 0", 229, "db_datawriter")
		my.refuses("SELECT * FROM secret FOR UPDATE", 229, "db_datawriter")
		for _, text := range []string{"TRUNCATE TABLE secret", "DROP VIEW v", "ALTER TABLE secret RENAME TO x", "CREATE INDEX i ON secret (id)", "CREATE SCHEMA s"} {
			ann.refuses(text, 262, "db_owner")
		}
		if _, err := ann.run("DROP DATABASE shop"); err == nil || !strings.Contains(err.Error(), "sysadmin") {
			c.t.Errorf("DROP DATABASE gave %v", err)
		}
	})
}
