package cdc_test

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"millrace/tests/rig"
)

const (
	addJob    = `EXEC sys.sp_cdc_add_job `
	dropJob   = `EXEC sys.sp_cdc_drop_job `
	helpJobs  = `EXEC sys.sp_cdc_help_jobs`
	guid      = `[0-9A-F]{8}(-[0-9A-F]{4}){3}-[0-9A-F]{12}`
	jobNameAt = 2
)

// The examples of SQL Server's page on sp_cdc_add_job, with the two blanks that end its lines.
var (
	captureExample = strings.Join([]string{
		"USE AdventureWorks2012;", "GO", "EXEC sys.sp_cdc_add_job @job_type = N'capture';", "GO",
	}, "  \n")
	cleanupExample = strings.Join([]string{
		"USE AdventureWorks2012;", "GO", "EXEC sys.sp_cdc_add_job",
		"     @job_type = N'cleanup'", "    ,@start_job = 0", "    ,@retention = 5760;",
	}, "  \n")
)

func (s *shop) url(login, database string) string {
	return "postgres://" + login + ":" + rig.Password + "@" + s.Addr(rig.PostgresProtocol) + "/" + database
}

// psqlFile is psql -f.
func (s *shop) psqlFile(script string) *exec.Cmd {
	path := filepath.Join(s.t.TempDir(), "example.sql")
	if err := os.WriteFile(path, []byte(script), 0o600); err != nil {
		s.t.Fatal(err)
	}
	return rig.ClientCommand(s.t, "psql", "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", "-f", path, s.url("admin", "master"))
}

// mariadbInput is mariadb <.
func (s *shop) mariadbInput(script string) *exec.Cmd {
	host, port, _ := net.SplitHostPort(s.Addr(rig.MySQLProtocol))
	cmd := rig.ClientCommand(s.t, "mariadb", "--no-defaults", "--protocol=tcp", "--host="+host, "--port="+port,
		"--user=admin", "--password="+rig.Password)
	cmd.Stdin = strings.NewReader(script)
	return cmd
}

// ownInput is millrace sql <.
func (s *shop) ownInput(script string) *exec.Cmd {
	cmd := s.Command("sql")
	cmd.Stdin = strings.NewReader(script)
	return cmd
}

func TestExamplesRunAsPrinted(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		if s.pg == nil {
			s.Exec(`CREATE DATABASE AdventureWorks2012`)
		} else {
			s.Exec(`USE master; EXEC sys.sp_cdc_drop_datastore 'shop';
				EXEC sys.sp_cdc_add_datastore 'AdventureWorks2012', ` + rig.Literal(s.pg.SourceURL()))
		}
		s.Exec(`USE AdventureWorks2012`)
		s.track(ordersTable, "orders")
		for _, client := range []func(string) *exec.Cmd{s.psqlFile, s.mariadbInput, s.ownInput} {
			for _, scripts := range [][]string{
				{captureExample, cleanupExample},
				{captureExample + "\n", cleanupExample + "\n"},
				{captureExample + "\n\n" + cleanupExample + "\n"},
			} {
				s.Exec(dropJob + `'capture';` + dropJob + `'cleanup'`)
				for _, script := range scripts {
					cmd := client(script)
					for line := range strings.Lines(rig.Run(t, cmd)) {
						if !strings.Contains(line, "started successfully") {
							t.Errorf("%s printed %q", cmd.Path, line)
						}
					}
				}
				s.Expect(jobSettings, defaultCapture, "cleanup|0|0|0|0|5760|5000")
				expectRows(t, s.cells(helpJobs, jobNameAt), "cdc.AdventureWorks2012_capture", "cdc.AdventureWorks2012_cleanup")
				s.fails(startJob, jobState)
				s.fails(`EXEC sys.sp_cdc_stop_job 'cleanup'`, jobState)
			}
		}
	})
}

var badJobs = map[int][]string{
	201:   {``, `@start_job = 0`},
	8114:  {`'capture', @maxtrans = 'many'`, `'capture', @maxtrans = 2147483648`, `'cleanup', @retention = 9223372036854775808`, `'capture', @start_job = 'perhaps'`, `'capture or else cleanup'`},
	8143:  {`'capture', @maxtrans = 1, @maxtrans = 2`, `'capture', @job_type = 'cleanup'`},
	8144:  {`'capture', 1, 1, 1, 1, 1, NULL, NULL, 0, 0`},
	8145:  {`'capture', @max_trans = 1`},
	22850: {`'cleanup', @threshold = 0`, `'cleanup', @threshold = -1`},
	22970: {`'capture', @maxscans = 0`, `'capture', @maxscans = -1`},
	22990: {`'capture', @pollinginterval = -1`, `'capture', @pollinginterval = 86400`, `'capture', @pollinginterval = 86400, @maxtrans = 0`},
	22991: {`'capture', @maxtrans = 0`, `'capture', @maxtrans = -1`, `'capture', @maxtrans = 0, @maxscans = 0`},
	22992: {`NULL`, `''`, `'both'`, `'captures'`, `'both', @maxtrans = 0`},
	22994: {`'cleanup', @retention = 0`, `'cleanup', @retention = -1`, `'cleanup', @retention = 52494801`, `'cleanup', @retention = 0, @threshold = 0`},
	22995: {`'capture', @retention = 60`, `'capture', @retention = 0`, `'capture', @threshold = 1`, `'capture', @threshold = 0, @pollinginterval = -1`},
	22996: {
		`'cleanup', @maxtrans = 1`, `'cleanup', @maxscans = 1`, `'cleanup', @continuous = 1`, `'cleanup', @pollinginterval = 1`,
		`'cleanup', @maxtrans = 0`, `'cleanup', @maxscans = 0`, `'cleanup', @continuous = 0`, `'cleanup', @pollinginterval = 0, @retention = 0`,
	},
	22999: {`'capture', @continuous = 0, @pollinginterval = 1`},
}

func TestBadJobArgumentsChangeNothing(t *testing.T) {
	onBoth(t, func(_ *testing.T, s *shop) {
		refuseAll := func() {
			for _, protocol := range []rig.Protocol{rig.MySQLProtocol, rig.PostgresProtocol} {
				s.speak(protocol)
				same := s.unchanged(helpJobs)
				for number, calls := range badJobs {
					for _, arguments := range calls {
						s.fails(addJob+arguments, number)
						same()
					}
				}
			}
		}
		s.fails(addJob+`'capture'`, notEnabled, "sp_cdc_enable_db")
		s.fails(addJob+`'both'`, notEnabled)
		s.Exec(`EXEC sys.sp_cdc_enable_db`)
		s.Expect(helpJobs)
		refuseAll()
		s.Exec(addJob + `'capture';` + addJob + `'cleanup'`)
		refuseAll()
	})
}

func TestJobSettingsAndTheirBounds(t *testing.T) {
	onBoth(t, func(_ *testing.T, s *shop) {
		s.Exec(`EXEC sys.sp_cdc_enable_db`)
		for arguments, want := range map[string]string{
			`'capture'`:      defaultCapture,
			`N'  CapTure  '`: defaultCapture,
			`'capture', 1, NULL, NULL, NULL, NULL, NULL, NULL`: defaultCapture,
			`'capture', DEFAULT, DEFAULT, 3`:                   "capture|500|3|1|5|0|0",
			`'capture', 0, 1, 1, 1, 0`:                         "capture|1|1|1|0|0|0",
			`'capture', 1, 2147483647, 2147483647, 1, 86399`:   "capture|2147483647|2147483647|1|86399|0|0",
			`'capture', @continuous = 0`:                       "capture|500|10|0|0|0|0",
			`'capture', @continuous = 0, @pollinginterval = 0`: "capture|500|10|0|0|0|0",
			`@pollinginterval = 9, @JOB_TYPE = 'capture'`:      "capture|500|10|1|9|0|0",
			`'cleanup'`: defaultCleanup,
			`'cleanup', 1, NULL, NULL, NULL, NULL, NULL, NULL`:     defaultCleanup,
			`'cleanup', 1, NULL, NULL, NULL, NULL, 1, 1`:           "cleanup|0|0|0|0|1|1",
			`'cleanup', @retention = 52494800, @threshold = '250'`: "cleanup|0|0|0|0|52494800|250",
			`'cleanup', @threshold = 9223372036854775807`:          "cleanup|0|0|0|0|4320|9223372036854775807",
		} {
			s.succeeds(addJob + arguments)
			s.Expect(jobSettings, want)
			jobType, _, _ := strings.Cut(want, "|")
			s.succeeds(dropJob + rig.Literal(jobType))
			s.Expect(helpJobs)
		}
	})
}

func TestAddingAJobThatExistsKeepsIt(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		s.Exec(`EXEC sys.sp_cdc_enable_db;` + addJob + `'capture', @maxtrans = 7;` + addJob + `'cleanup', @retention = 60`)
		same := s.unchanged(helpJobs)
		expectMentions(t, s.succeeds(addJob+`'capture'`), "cdc.shop_capture")
		expectMentions(t, s.succeeds(addJob+`'capture', @maxtrans = 7`), "cdc.shop_capture")
		expectMentions(t, s.succeeds(addJob+`'cleanup', @retention = 60, @threshold = 5000`), "cdc.shop_cleanup")
		for _, arguments := range []string{`'capture', @maxtrans = 500`, `'capture', @continuous = 0`, `'cleanup', @threshold = 1`} {
			s.fails(addJob+arguments, 22836, "sp_cdc_change_job")
		}
		s.write(ordersTable)
		s.Exec(s.enableCall("orders", "orders"))
		same()
	})
}

func TestJobsComeWithTheFirstTableAndGoWithTheLast(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		s.track(ordersTable + `; CREATE TABLE items (id int PRIMARY KEY)`)
		s.Expect(helpJobs)
		expectMentions(t, s.succeeds(s.enableCall("orders", "orders")), "cdc.shop_capture", "cdc.shop_cleanup")
		s.Expect(jobSettings, defaultCapture, defaultCleanup)
		s.fails(startJob, jobState)

		// A job that was dropped on purpose stays dropped.
		s.Exec(dropJob + `'cleanup';` + s.enableCall("items", "items"))
		s.Expect(jobSettings, defaultCapture)
		s.Exec(addJob + `'cleanup';` + s.disableCall("orders", "orders"))
		s.Expect(jobSettings, defaultCapture, defaultCleanup)
		s.Exec(s.disableCall("items", "all"))
		s.Expect(helpJobs)
		s.Exec(s.enableCall("items", "items"))
		s.Expect(jobSettings, defaultCapture, defaultCleanup)
	})
}

func TestJobNameThatIsTakenGetsAnIdentifier(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		s.track(ordersTable, "orders")
		s.Exec(`USE master; EXEC sp_renamedb 'shop', 'old_shop'; USE old_shop`)
		expectRows(t, s.cells(helpJobs, jobNameAt), "cdc.shop_capture", "cdc.shop_cleanup")
		s.capture(`INSERT INTO orders VALUES (1, 'rye', 1)`)
		s.Expect(countOrders, "1")

		s.Exec(dropJob + `'cleanup';` + addJob + `'cleanup'`)
		expectRows(t, s.cells(helpJobs, jobNameAt), "cdc.shop_capture", "cdc.old_shop_cleanup")

		s.Exec(`CREATE DATABASE SHOP; USE SHOP; EXEC sys.sp_cdc_enable_db;` + addJob + `'capture';` + addJob + `'cleanup'`)
		names := strings.Join(s.cells(helpJobs, jobNameAt), " ")
		if !regexp.MustCompile(`^cdc\.SHOP_capture\.` + guid + ` cdc\.SHOP_cleanup$`).MatchString(names) {
			t.Errorf("the jobs are named %s", names)
		}
		s.Expect(`SELECT count(DISTINCT job_id), count(DISTINCT database_id) FROM msdb.dbo.cdc_jobs`, "4|2")
	})
}

func TestSubscriptionTakesTheCaptureJobsPlace(t *testing.T) {
	onBoth(t, func(_ *testing.T, s *shop) {
		s.track(ordersTable, "orders")
		s.Exec(`EXEC sys.sp_cdc_change_job 'capture', @maxtrans = 7, @pollinginterval = 0;` + stopJob + startJob)
		s.subscribe()
		s.Exec(`CREATE DATABASE audit; EXEC sys.sp_cdc_add_subscription 'AUDIT', 'shop', 'audit'`)
		s.Expect(jobSettings, defaultCleanup)
		s.fails(addJob+`'capture'`, 22911)
		s.fails(addJob+`'capture', @maxtrans = 0`, 22911)
		s.succeeds(addJob + `'capture', @check_for_logreader = 1`)
		s.Expect(jobSettings, defaultCleanup)

		// The change table is fed with no job and no scan, and a scan takes its turn.
		s.insertOrders(1, 1)
		s.Await(countOrders, "1")
		s.Exec(`EXEC sys.sp_cdc_map_table 'FINANCE', 'orders'; EXEC sys.sp_cdc_start_mirror 'FINANCE'`)
		s.capture(`INSERT INTO orders VALUES (2, 'oat', 1)`)
		s.Expect(countOrders, "2")

		s.Exec(`EXEC sys.sp_cdc_end_replication 'FINANCE'; EXEC sys.sp_cdc_drop_subscription 'FINANCE'`)
		s.Expect(jobSettings, defaultCleanup)
		s.Kill()
		s.resume()
		s.Exec(`EXEC sys.sp_cdc_drop_subscription 'AUDIT'`)
		s.Expect(jobSettings, "capture|7|10|1|0|0|0", defaultCleanup)
		s.insertOrders(3, 3)
		s.Await(`SELECT id FROM cdc.orders_CT`, "1", "2", "3")
	})
}

func TestFirstTableBesideASubscriptionGetsOnlyCleanup(t *testing.T) {
	onBoth(t, func(_ *testing.T, s *shop) {
		s.subscribe()
		s.track(ordersTable, "orders")
		s.Expect(jobSettings, defaultCleanup)
		s.insertOrders(1, 1)
		s.Await(countOrders, "1")

		// Being a target is no obstacle.
		s.Exec(`USE reports; EXEC sys.sp_cdc_enable_db;` + addJob + `'capture'; USE shop`)

		s.Exec(`EXEC sys.sp_cdc_drop_subscription 'FINANCE'`)
		s.Expect(jobSettings, defaultCapture, defaultCleanup)
		s.fails(startJob, jobState)
	})
}

func TestJobsNeedDBOwner(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		s.Exec(`CREATE LOGIN etl WITH PASSWORD = '` + rig.Password + `'; CREATE USER etl FOR LOGIN etl;
			ALTER ROLE db_datareader ADD MEMBER etl; ALTER ROLE db_datawriter ADD MEMBER etl`)
		asETL := func(call string) string {
			return rig.Run(t, rig.ClientCommand(t, "psql", "--no-psqlrc", "--quiet", "--tuples-only",
				"-c", withReturnCode(call), "-c", `SELECT 'returned', @rc`, "--no-align", s.url("etl", "shop")))
		}

		// Permission is checked before the database's state and the arguments.
		expectMentions(t, asETL(addJob+`'both'`), "Msg 22904", "returned|1")
		s.Exec(`EXEC sys.sp_cdc_enable_db`)
		for _, call := range []string{addJob + `'capture'`, changeJob, startJob, stopJob} {
			expectMentions(t, asETL(call), "Msg 22904", "returned|1")
		}
		s.Expect(helpJobs)

		s.Exec(`ALTER ROLE db_owner ADD MEMBER etl`)
		expectMentions(t, asETL(addJob+`'capture'`), "returned|0")
		s.Expect(jobSettings, defaultCapture)
	})
}
