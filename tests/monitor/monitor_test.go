// Package monitor_test scrapes a whole Millrace, and reads the views that millrace status does.
package monitor_test

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"millrace/tests/rig"
)

type instance struct {
	*rig.Millrace
	t *testing.T
}

func startInstance(t *testing.T) instance {
	t.Parallel()
	m := rig.StartMillrace(t, "--http", "127.0.0.1:0", "--max-log-size", "1GiB")
	m.Client = m.Connect(rig.MySQLProtocol) // the first query in PostgreSQL's dialect is slow
	return instance{m, t}
}

func (in instance) get(path string) string {
	in.t.Helper()
	response, err := (&http.Client{Timeout: rig.Patience}).Get("http://" + in.HTTPAddr() + path)
	if err != nil {
		in.t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		in.t.Fatalf("%s: %s, %v\n%s", path, response.Status, err, body)
	}
	return string(body)
}

// await waits for a scrape in which each pattern matches a line, after its "millrace_", and returns that scrape.
func (in instance) await(patterns ...string) (page string) {
	in.t.Helper()
	rig.Await(in.t, func() error {
		page = in.get("/metrics")
		for _, pattern := range patterns {
			if !regexp.MustCompile(`(?m)^millrace_` + pattern + `$`).MatchString(page) {
				return fmt.Errorf("no line matches %s in\n%s", pattern, page[strings.Index(page, "millrace_"):])
			}
		}
		return nil
	})
	return page
}

func read(t *testing.T, path string) string {
	text, err := os.ReadFile("../../" + path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func metricsIn(text string) []string {
	names := map[string]bool{}
	for _, name := range regexp.MustCompile(`\bmillrace_\w+`).FindAllString(text, -1) {
		names[name] = true
	}
	return slices.Sorted(maps.Keys(names))
}

// checkNames holds a scrape that has every metric to Prometheus's rules, the manual and the alerts.
func checkNames(t *testing.T, page string) {
	if problems, err := promlint.New(strings.NewReader(page)).Lint(); err != nil || len(problems) > 0 {
		t.Errorf("the linter says: %v, %v", problems, err)
	}
	served, rules := metricsIn(page), read(t, "examples/alerts.yml")
	if documented := metricsIn(read(t, "docs/monitoring.md")); !slices.Equal(documented, served) {
		t.Errorf("the manual has\n%v\nand the server\n%v", documented, served)
	}
	if len(metricsIn(rules)) == 0 {
		t.Error("the alerts name no metric")
	}
	for _, name := range metricsIn(rules) {
		if !slices.Contains(served, name) {
			t.Errorf("an alert names %s, which is not served", name)
		}
	}
	for _, selector := range regexp.MustCompile(`(millrace_\w+)\{(\w+)=~?"(.*?)"`).FindAllStringSubmatch(rules, -1) {
		for value := range strings.SplitSeq(selector[3], "|") {
			if !regexp.MustCompile(`(?m)^` + selector[1] + `\{.*\b` + selector[2] + `="` + value + `"`).MatchString(page) {
				t.Errorf("an alert selects %s by %s=%q, which is not served", selector[1], selector[2], value)
			}
		}
	}
}

func TestMetricsFollowASubscription(t *testing.T) {
	in := startInstance(t)
	server := rig.SharedPostgres(t)
	source, target := server.NewDatabase(t), server.NewDatabase(t)
	sourceNet, targetNet := server.NewProxy(t), server.NewProxy(t)
	sourceURL, targetURL := sourceNet.Route(source.SourceURL()), targetNet.Route(target.TargetURL())
	const wait = "EXEC sp_cdc_wait 'FINANCE';"
	source.Exec(`CREATE TABLE t (k text PRIMARY KEY, v text); INSERT INTO t SELECT 'private' || n, 'private' FROM generate_series(1, 5000) n; ANALYZE t`)
	in.Exec(`EXEC sp_cdc_add_datastore 'shop', ` + rig.Literal(sourceURL) + `; EXEC sp_cdc_add_datastore 'books', ` + rig.Literal(targetURL) + `;
		USE shop; EXEC sp_cdc_enable_db; EXEC sp_cdc_enable_table 'public', 't', @role_name = NULL;
		EXEC sp_cdc_add_subscription 'FINANCE', 'shop', 'books'; EXEC sp_cdc_map_table 'FINANCE', 'public.t'`)
	var shown strings.Builder
	await := func(patterns ...string) string {
		t.Helper()
		page := in.await(patterns...)
		shown.WriteString(page + in.get("/healthz"))
		return page
	}
	const sub = `subscription="FINANCE"`
	state := func(name string) string { return `subscription_state{state="` + name + `",` + sub + `} 1` }
	changes := func(operation string, n int) string {
		return `changes_total{operation="` + operation + `",` + sub + `,table="public.t"} ` + strconv.Itoa(n)
	}
	await(state("inactive"), `subscription_info{source="shop",`+sub+`,target="books"} 1`, `log_limit_bytes 1.073741824e\+09`,
		`subscription_tables{status="refresh",`+sub+`} 1`, `job_state{datastore="shop",state="running",type="cleanup"} 1`)

	half := sourceNet.HoldData("private4000")
	in.Exec("EXEC sp_cdc_start_mirror 'FINANCE'")
	half.Await()
	await(state("refreshing"), `refresh_progress_ratio{`+sub+`} 0\.[1-8]\d?`)
	sourceNet.Resume()
	in.Exec(wait)
	source.Exec(`INSERT INTO t VALUES ('a'), ('b'), ('c')`, `UPDATE t SET v = 'private' WHERE k IN ('a', 'b')`, `DELETE FROM t WHERE k = 'c'`)
	in.Exec(wait)
	page := await(state("mirroring"), changes("insert", 3), changes("update", 2), changes("delete", 1),
		`refresh_rows_total{`+sub+`,table="public.t"} 5000`, `subscription_lag_seconds{`+sub+`} 0`, `subscription_error_number{`+sub+`} 0`,
		`capture_changes_total{datastore="shop"} 6`, `source_retained_bytes{datastore="shop"} [1-9].*`, `datastore_state{datastore="shop",state="capturing"} 1`)
	if strings.Contains(page, "millrace_refresh_progress_ratio") {
		t.Error("a refresh that has ended still shows its progress")
	}
	in.Await("SELECT sum(changes), sum(rows_copied) FROM sys.cdc_throughput WHERE subscription = 'FINANCE'", "6|5000")

	t.Log("A scrape is answered while neither server is, and shows the silence as lag.")
	sourceNet.Stall()
	targetNet.Stall()
	if page := await(`subscription_lag_seconds{` + sub + `} [1-9].*`); strings.Contains(page, "millrace_source_retained_bytes") {
		t.Error("a source that does not answer has a figure for what it retains")
	}
	sourceNet.Resume()
	targetNet.Resume()

	t.Log("A failure shows as its number, though its text has a key.")
	target.Super.Exec(`INSERT INTO t VALUES ('private twice')`)
	source.Exec(`INSERT INTO t VALUES ('private twice')`)
	await(state("failed"), `subscription_error_number{`+sub+`} 50017`, `subscription_errors_total{severity="error",`+sub+`} 1`, changes("insert", 3))
	in.Expect("SELECT error_number, last_error LIKE '%private twice%', right(last_error, char_length(error_hint)) = error_hint FROM sys.cdc_subscriptions", "50017|1|1")
	for _, secret := range []string{"private", rig.Password, "postgres://", "127.0.0.1", source.SourceRole, target.TargetRole, source.Name} {
		if strings.Contains(shown.String(), secret) {
			t.Errorf("%q was served", secret)
		}
	}
	checkNames(t, withEveryMetric(shown.String()))

	t.Log("Counters start from zero. One that fell only a little would be read as a burst of its whole value.")
	in.Restart()
	await(state("failed"), changes("insert", 0))
	in.Exec("EXEC sp_cdc_drop_subscription 'FINANCE'")
	if page := in.get("/metrics"); strings.Contains(page, "FINANCE") {
		t.Errorf("a dropped subscription is still served:\n%s", page)
	}
}

// withEveryMetric merges scrapes into one, which has each metric as it first came.
func withEveryMetric(scrapes string) string {
	var page strings.Builder
	seen := map[string]bool{}
	for _, family := range strings.Split(strings.ReplaceAll(scrapes, "\nok\n", "\n"), "# HELP ")[1:] {
		if name, _, _ := strings.Cut(family, " "); !seen[name] {
			seen[name] = true
			page.WriteString("# HELP " + family)
		}
	}
	return page.String()
}

func TestAJobShowsItsWorkAndItsFailure(t *testing.T) {
	in := startInstance(t)
	source := rig.SharedPostgres(t).NewDatabase(t)
	source.Exec(`CREATE TABLE t (k int PRIMARY KEY)`)
	in.Exec(`EXEC sp_cdc_add_datastore 'shop', ` + rig.Literal(source.SourceURL()) + `;
		USE shop; EXEC sp_cdc_enable_db; EXEC sp_cdc_enable_table 'public', 't', @role_name = NULL; EXEC sp_cdc_stop_job 'capture'`)
	const job = " FROM sys.cdc_job_states WHERE job_type = 'capture'"
	source.Exec(`INSERT INTO t VALUES (1), (2)`)
	in.await(`job_state{datastore="shop",state="stopped",type="capture"} 1`, `capture_lag_seconds{datastore="shop"} 0\.\d*[1-9].*|millrace_capture_lag_seconds.*} [1-9].*`)
	in.Expect("SELECT state, lag_seconds > 0, last_error"+job, "STOPPED|1|NULL")
	in.Exec("EXEC sp_cdc_start_job 'capture'")
	in.await(`capture_changes_total{datastore="shop"} 2`, `capture_lag_seconds{datastore="shop"} 0`, `job_state{datastore="shop",state="running",type="capture"} 1`)
	in.Await("SELECT sum(changes) FROM sys.cdc_throughput WHERE job_name = 'cdc.shop_capture'", "2")

	in.Stop()
	const slot = " FROM pg_replication_slots WHERE database = current_database()"
	source.Await("SELECT active"+slot, "f")
	source.Super.Exec("SELECT pg_drop_replication_slot(slot_name)" + slot)
	in.Start()
	in.await(`job_state{datastore="shop",state="failed",type="capture"} 1`, `datastore_error_number{datastore="shop"} 50015`,
		`datastore_errors_total{datastore="shop",severity="error"} [1-9]`, `capture_failures_total{datastore="shop"} [1-9]`)
	in.Expect("SELECT state, error_number, error_hint LIKE '%sp_cdc_start_job%'"+job, "FAILED|50015|1")
	in.Exec("USE shop; EXEC sp_cdc_start_job 'capture'")
	in.Await("SELECT state, error_number"+job, "RUNNING|NULL")
}

func TestThroughputIsForOwners(t *testing.T) {
	in := startInstance(t)
	in.Exec(`CREATE DATABASE shop; CREATE DATABASE books; CREATE LOGIN ann WITH PASSWORD = '` + rig.Password + `';
		USE books; CREATE USER ann FOR LOGIN ann;
		USE shop; CREATE USER ann FOR LOGIN ann; CREATE TABLE t (id int PRIMARY KEY); EXEC sp_cdc_enable_db;
		EXEC sp_cdc_enable_table 'dbo', 't', @role_name = NULL; EXEC sp_cdc_add_subscription 'FINANCE', 'shop', 'books'`)
	const names = "SELECT DISTINCT coalesce(subscription, job_name) FROM sys.cdc_throughput"
	in.Await(names, "FINANCE", "cdc.shop_cleanup")
	annSees := func(want string) {
		t.Helper()
		url := strings.Replace(in.URL("master"), "admin", "ann", 1)
		if got := rig.Run(t, in.Command("sql", "--url", url, "--format", "plain", "-c", names)); strings.TrimSpace(got) != want {
			t.Errorf("ann sees %q, want %q", got, want)
		}
	}
	annSees("")
	in.Exec("USE shop; ALTER ROLE db_owner ADD MEMBER ann")
	annSees("cdc.shop_cleanup")
	in.Exec("USE books; ALTER ROLE db_owner ADD MEMBER ann")
	annSees("FINANCE\ncdc.shop_cleanup")
}
