//go:build slow

package mysql

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"millrace/tests/rig"
)

func (p *pair) resetLog() string {
	return map[bool]string{true: "RESET MASTER", false: "RESET BINARY LOGS AND GTIDS"}[p.maria]
}

// route has a datastore reached through a proxy, which can only follow a link without TLS.
func (p *pair) route(name string, server *rig.MySQLServer, url string) *rig.Proxy {
	link := server.NewProxy(p.t)
	p.Exec(fmt.Sprintf("EXEC sp_cdc_change_datastore '%s', '%s?sslmode=disable'", name, link.Route(url)))
	return link
}

func TestSettingsCrashesAndGaps(t *testing.T) {
	onOwn(t, func(p *pair) {
		p.src.Exec(createT, "CREATE TABLE big (id int PRIMARY KEY, s longtext)", "SET GLOBAL binlog_row_metadata = MINIMAL")
		p.Refuses(p.mapping("t"), 50013, "binlog_row_metadata = 'FULL'")
		p.src.Exec("SET GLOBAL binlog_row_metadata = FULL")
		p.mirror("t", "big")
		p.src.Exec("BEGIN")
		for id := range 12 { // more than the spool keeps in memory
			p.src.Exec(fmt.Sprintf("INSERT INTO big VALUES (%d, REPEAT('x', 1000000))", id))
		}
		p.src.Exec("COMMIT", "FLUSH BINARY LOGS")
		if p.maria {
			p.src.Exec("SET GLOBAL log_bin_compress = ON, log_bin_compress_min_len = 10", "UPDATE big SET s = REPEAT('y', 999) WHERE id = 1", "ALTER TABLE t ADD w int")
		}
		p.same("SELECT id, SHA2(s, 224) FROM big ORDER BY id")
		p.src.Server.Crash(p.t)
		p.src.Server.Start(p.t)
		p.src.Exec("INSERT INTO t (id) VALUES (1)")
		p.same(allOfT)
		p.copies(2)

		p.millrace.Kill()
		p.src.Exec("INSERT INTO t (id) VALUES (2)", p.resetLog())
		for id := 3; id < 60; id++ { // past the numbers that were read
			p.src.Exec(fmt.Sprintf("INSERT INTO t (id) VALUES (%d)", id))
		}
		p.millrace.Start()
		p.restart()
		p.Refuses(wait, 50015, "sp_cdc_flag_for_refresh")
		p.Exec("EXEC sp_cdc_flag_for_refresh 'S', 't big'; " + start)
		p.same(allOfT)
	})
}

func TestMySQLWithoutGTIDsIntoMariaDB(t *testing.T) {
	t.Parallel()
	p := newPair(t, rig.StartMySQL(t, rig.MySQL, "--gtid-mode=OFF"), rig.SharedMySQL(t, rig.MariaDB))
	p.src.Exec("CREATE TABLE t (id varchar(9) PRIMARY KEY, j json)", `INSERT INTO t VALUES ('a', '{"a": [1]}')`)
	p.mirror("t")
	p.src.Exec(`INSERT INTO t VALUES ('b', '{"b": [1, "x"]}')`, "FLUSH BINARY LOGS", "ALTER TABLE t ADD v int DEFAULT 1")
	p.same(allOfT)
	p.restart()
	p.src.Exec("UPDATE t SET v = 2")
	p.same(allOfT)
	p.copies(1)
}

func TestSysbenchThroughKills(t *testing.T) {
	onEach(t, func(p *pair) {
		host, port, _ := strings.Cut(p.src.Server.Addr(), ":")
		p.src.Exec(fmt.Sprintf("CREATE USER %s_app; GRANT ALL ON %[1]s.* TO %[1]s_app", p.src.Name))
		sysbench := func(args ...string) *exec.Cmd {
			return exec.Command("sysbench", append([]string{"oltp_write_only", "--mysql-host=" + host, "--mysql-port=" + port,
				"--mysql-user=" + p.src.Name + "_app", "--mysql-db=" + p.src.Name, "--tables=2", "--table-size=5000"}, args...)...)
		}
		rig.Run(p.t, sysbench("prepare"))
		pg := rig.SharedPostgres(p.t).NewDatabase(p.t)
		p.attach("pg", pg.SuperURL())
		link := p.route("src", p.src.Server, p.src.SourceURL())
		p.src.Exec("UPDATE sbtest2 SET pad = 'halfway' WHERE id BETWEEN 4000 AND 4100")
		load := rig.StartProgram(p.t, sysbench("--threads=2", "--rate=200", "--time=0", "run"))
		killAt := func(text string, provoke func()) {
			hold := link.HoldData(text)
			provoke()
			hold.Await()
			p.millrace.Kill()
			link.Cut()
			p.millrace.Start()
		}
		killAt("halfway", func() { p.Exec(p.mapping("sbtest1") + "; " + p.mapping("sbtest2") + "; EXEC sp_cdc_start_mirror 'S'") })
		p.Exec(wait)
		p.src.Exec("UPDATE sbtest2 SET pad = 'midway' WHERE id BETWEEN 4500 AND 4600")
		p.Exec(wait)
		killAt("midway", func() {
			p.Exec("EXEC sp_cdc_add_subscription 'pg', 'src', 'pg'; EXEC sp_cdc_map_table 'pg', '" + p.src.Name + ".*'; EXEC sp_cdc_start_mirror 'pg'")
		})
		for round := range 5 {
			p.Exec(wait + "; EXEC sp_cdc_wait 'pg'")
			mark := fmt.Sprint("round ", round)
			killAt(mark, func() {
				p.src.Exec("UPDATE sbtest1 SET pad = IF(id = 900, '" + mark + "', pad), k = k + 1 WHERE id <= 1000")
			})
		}
		load.Kill()
		p.src.Await("SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE USER = '"+p.src.Name+"_app'", "0")
		p.Exec("EXEC sp_cdc_wait 'pg'")
		for _, query := range []string{"SELECT * FROM sbtest1 ORDER BY id", "SELECT * FROM sbtest2 ORDER BY id"} {
			p.same(query)
			pg.Super.Expect(query, p.src.Query(query)...)
		}
		p.Expect("SELECT MIN(inserts) > 0 FROM sys.cdc_table_mappings", "1")
	})
}

func TestAPurgedLogIsAGap(t *testing.T) {
	onOwn(t, func(p *pair) {
		p.src.Exec(createT)
		p.mirror("t")
		p.millrace.Kill()
		p.src.Exec("INSERT INTO t VALUES (1, 1)", "FLUSH BINARY LOGS")
		rig.Await(p.t, func() error { // a file is kept while it has a reader
			p.src.Exec("PURGE BINARY LOGS BEFORE NOW() + INTERVAL 1 DAY")
			if logs := p.src.Query("SHOW BINARY LOGS"); len(logs) > 1 {
				return fmt.Errorf("the logs are %q", logs)
			}
			return nil
		})
		p.millrace.Start()
		p.restart()
		p.Refuses(wait, 50015, "no longer has its log")
	})
}

// A text column shows the stream's spelling, which has to be the server's.
func TestJSONIsSpeltAsTheServerSpellsIt(t *testing.T) {
	t.Parallel()
	server := rig.SharedMySQL(t, rig.MySQL)
	p := newPair(t, server, server)
	p.src.Exec("CREATE TABLE t (id int PRIMARY KEY, j json)")
	p.dst.Exec("CREATE TABLE t (id int PRIMARY KEY, j longtext)")
	p.mirror("t")
	p.src.Exec(`INSERT INTO t VALUES
		(1, '[1e14, 1e15, -1.5e300, 1234567.5, 1234567890123456.5, 12345678901234567e0, 1e-5, 1e-15, 1e-16, 1.2345678901234567e-15, -0.0, 0.1]'),
		(2, '{"b": {}, "aa": ["a, b: \\"c\\" \\u0001 é <&>", true, null, 18446744073709551615]}'),
		(3, JSON_ARRAY(1.50, DATE '2024-01-02', TIMESTAMP '2024-01-02 03:04:05', TIME '01:02:03', x'ff'))`)
	p.same(allOfT)
	p.src.Exec("SET binlog_row_value_options = PARTIAL_JSON", "UPDATE t SET j = JSON_SET(j, '$[0]', 2) WHERE id = 1")
	p.Refuses(wait, 50016, "binlog_row_value_options")
}

func TestOtherIndexesAndShapes(t *testing.T) {
	onEach(t, func(p *pair) {
		vector, value := "varbinary(8)", "x'0000803f00000040'"
		if !p.maria && p.src.Value("SELECT VERSION() >= '9'") == "1" {
			vector = "vector(2)"
		}
		p.src.Exec(`CREATE TABLE t (id text, v ` + vector + `, s text CHARACTER SET latin1, g polygon NOT NULL, c geometrycollection, n int,
			PRIMARY KEY (id(20)), FULLTEXT (s), SPATIAL (g), UNIQUE (n DESC), CHECK (n > 0)) ROW_FORMAT = COMPRESSED`)
		insert := "INSERT INTO t VALUES ('%[1]d', " + value + ", 'é', ST_GeomFromText('POLYGON((0 0, 1 0, 1 1, 0 0))'), GeometryCollection(POINT(1, 2)), %[1]d)"
		p.src.Exec(fmt.Sprintf(insert, 1))
		p.mirror("t")
		p.src.Exec(fmt.Sprintf(insert, 2), "OPTIMIZE TABLE t", "UPDATE t SET s = 'ü'")
		p.same(allOfT)
		p.copies(1)
	})
}

func TestPartialImagesAndLoadsAsStatements(t *testing.T) {
	t.Parallel()
	p, file := newPair(t, rig.StartMySQL(t, rig.MariaDB), rig.SharedMySQL(t, rig.MariaDB)), filepath.Join(t.TempDir(), "rows")
	p.src.Exec("CREATE TABLE t (id int PRIMARY KEY, v int, s text)", "CREATE TABLE other LIKE t", p.showTriggers(), "INSERT INTO t VALUES (1, 1, 'kept')", "SELECT 2, 2, 'b' INTO OUTFILE '"+file+"'")
	p.mirror("t")
	p.src.Exec("SET binlog_row_image = NOBLOB; UPDATE t SET v = 9; SET binlog_format = STATEMENT", "LOAD DATA INFILE '"+file+"' INTO TABLE other")
	p.same(allOfT)
	p.copies(1)
	p.src.Exec("LOAD DATA INFILE '" + file + "' INTO TABLE t")
	p.Refuses(wait, 50016, "logged as text")
}

func TestJSONNumbersOnMySQL(t *testing.T) {
	t.Parallel()
	m := rig.StartMillrace(t)
	source, target := newPlace(t, m, embeddedAsPostgres, "src"), newPlace(t, m, string(rig.MySQL), "dst")
	g := newGenerator([]sample{{"jsonb", "'0.1'"}})
	source.query(g.create("t", "int PRIMARY KEY"))
	for id := range 300 {
		x, _ := strconv.ParseFloat(randomDouble(g.random), 64)
		source.query(fmt.Sprintf(`INSERT INTO t VALUES (%d, '[%v, {"": %v, "é \"a''\\.<": [1, %[2]v]}]'), (-1 - %[1]d, '%[2]v')`, id, x, g.random.Float64()*1000))
	}
	m.Exec("EXEC sp_cdc_add_subscription 'S', 'src', 'dst'; EXEC sp_cdc_map_table 'S', 't'; " + start)
	g.compare(t, "t", source, target, false)
	source.query("CREATE TABLE keyless AS SELECT * FROM t")
	m.Exec("EXEC sp_cdc_map_table 'S', 'keyless'; " + wait)
	source.query("UPDATE keyless SET id = id + 1")
	m.Exec(wait)
	g.compare(t, "keyless", source, target, false)
	source.query("INSERT INTO t VALUES (1000, '123456789012345678901234567890.1')")
	m.Refuses(wait, 50017, "(id)=(1000)", "rounded")
}
