// Package cdc_test tests change data capture from outside, on an embedded database and on an attached PostgreSQL.
package cdc_test

import (
	"fmt"
	"strings"
	"testing"

	"millrace/tests/rig"
)

// The error numbers that several tests expect.
const (
	noSuchObject      = 208
	badRange          = 313
	jobState          = 22022
	notEnabled        = 22901
	gap               = 50015
	definitionChanged = 50016
)

const (
	ordersTable = `CREATE TABLE orders (id int PRIMARY KEY, item varchar(20), qty int)`
	scan        = `EXEC sys.sp_cdc_scan;`
	startJob    = `EXEC sys.sp_cdc_start_job;`
	stopJob     = `EXEC sys.sp_cdc_stop_job;`
	maxLSN      = `sys.fn_cdc_get_max_lsn()`
	zeroLSN     = `0x00000000000000000000`
	countOrders = `SELECT count(*) FROM cdc.orders_CT`
	jobSettings = `SELECT job_type, maxtrans, maxscans, continuous, pollinginterval, retention, threshold
		FROM msdb.dbo.cdc_jobs WHERE database_id = DB_ID() ORDER BY job_type`
	defaultCapture = "capture|500|10|1|5|0|0"
	defaultCleanup = "cleanup|0|0|0|0|4320|5000"
)

// shop is a Millrace whose client is in the database shop, which is embedded unless pg is set.
type shop struct {
	*rig.Millrace
	t      *testing.T
	pg     *rig.Database
	schema string // the default one
}

func embeddedShop(t *testing.T) *shop {
	t.Helper()
	s := &shop{Millrace: rig.StartMillrace(t), t: t, schema: "dbo"}
	s.Exec(`CREATE DATABASE shop; USE shop`)
	return s
}

func postgresShop(t *testing.T) *shop {
	t.Helper()
	return attach(t, rig.SharedPostgres(t).NewDatabase(t))
}

func attach(t *testing.T, pg *rig.Database) *shop {
	t.Helper()
	s := &shop{Millrace: rig.StartMillrace(t), t: t, pg: pg, schema: "public"}
	s.Exec(`EXEC sys.sp_cdc_add_datastore 'shop', ` + rig.Literal(pg.SourceURL()))
	s.enter()
	return s
}

// onBoth runs a test on each kind of database.
func onBoth(t *testing.T, test func(t *testing.T, s *shop)) {
	t.Parallel()
	for name, open := range map[string]func(*testing.T) *shop{"embedded": embeddedShop, "postgres": postgresShop} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, open(t))
		})
	}
}

// onPostgres is for what only an outside source can do.
func onPostgres(t *testing.T) *shop {
	t.Parallel()
	return postgresShop(t)
}

// speak moves the client to another protocol.
func (s *shop) speak(protocol rig.Protocol) {
	s.t.Helper()
	s.Client = s.Connect(protocol)
	s.Exec(`USE shop`)
}

// resume starts a server that was stopped or killed.
func (s *shop) resume() {
	s.t.Helper()
	s.Start()
	s.enter()
}

// enter moves the client to the database. The first query in PostgreSQL's dialect costs a server two
// seconds, so the quick run reads an outside source's changes in T-SQL.
func (s *shop) enter() {
	s.t.Helper()
	if s.Exec(`USE shop`); s.pg != nil {
		s.Exec(`SET dialect = '` + rig.Size("tsql", "postgres") + `'`)
	}
}

// source runs SQL as the application would: through Millrace if the database is embedded, and else directly.
func (s *shop) source(sql string) []string {
	s.t.Helper()
	if s.pg != nil {
		return s.pg.Query(sql)
	}
	return s.Query(sql)
}

// write runs each statement on the source.
func (s *shop) write(statements ...string) {
	s.t.Helper()
	for _, sql := range statements {
		s.source(sql)
	}
}

// capture is write, then a scan. It returns the LSN of the last commit that changed a captured table.
func (s *shop) capture(statements ...string) string {
	s.t.Helper()
	s.write(statements...)
	s.Exec(scan)
	return s.lsn(`(SELECT max(start_lsn) FROM cdc.lsn_time_mapping WHERE tran_id <> 0x00)`)
}

// insertOrders commits a transaction for each id.
func (s *shop) insertOrders(first, last int) {
	s.t.Helper()
	for id := first; id <= last; id++ {
		s.write(fmt.Sprintf(`INSERT INTO orders VALUES (%d, 'rye', 1)`, id))
	}
}

// enableCall enables a table of the default schema. Each of more is a named argument.
func (s *shop) enableCall(table, instance string, more ...string) string {
	arguments := append([]string{rig.Literal(s.schema), rig.Literal(table), rig.Literal(instance), "@role_name = NULL"}, more...)
	return `EXEC sys.sp_cdc_enable_table ` + strings.Join(arguments, ", ")
}

func (s *shop) disableCall(table, instance string) string {
	return fmt.Sprintf(`EXEC sys.sp_cdc_disable_table '%s', '%s', '%s'`, s.schema, table, instance)
}

// track runs a definition, and enables the database and each table, under an instance of the table's name.
func (s *shop) track(definition string, tables ...string) {
	s.t.Helper()
	s.write(definition)
	s.Exec(`EXEC sys.sp_cdc_enable_db`)
	for _, table := range tables {
		s.Exec(s.enableCall(table, table))
	}
}

// subscribe adds the subscription FINANCE, to a new embedded database reports.
func (s *shop) subscribe() {
	s.t.Helper()
	s.Exec(`CREATE DATABASE reports; EXEC sys.sp_cdc_add_subscription 'FINANCE', 'shop', 'reports'`)
}

func (s *shop) value(expression string) string {
	s.t.Helper()
	rows := s.Query(`SELECT ` + expression)
	if len(rows) != 1 {
		s.t.Fatalf("got rows %q, want one\nin: SELECT %s", rows, expression)
	}
	return rows[0]
}

// lsn evaluates an expression, and returns it as a literal. Literals sort as their LSNs do.
func (s *shop) lsn(expression string) string {
	s.t.Helper()
	return literal(s.value(expression))
}

func literal(cell string) string { return strings.Replace(cell, `\x`, "0x", 1) }

func minLSN(instance string) string { return `sys.fn_cdc_get_min_lsn('` + instance + `')` }
func next(lsn string) string        { return `sys.fn_cdc_increment_lsn(` + lsn + `)` }
func previous(lsn string) string    { return `sys.fn_cdc_decrement_lsn(` + lsn + `)` }

// changes is a FROM clause for a change function, whose kind is all or net.
func changes(kind, instance, from, to, option string) string {
	return fmt.Sprintf(` FROM cdc.fn_cdc_get_%s_changes_%s(%s, %s, '%s')`, kind, instance, from, to, option)
}

// everything is changes over an instance's whole range.
func everything(kind, instance, option string) string {
	return changes(kind, instance, minLSN(instance), maxLSN, option)
}

// refusesRange checks that both change functions of orders raise error 313.
func (s *shop) refusesRange(from, to string, mentions ...string) {
	s.t.Helper()
	for _, kind := range []string{"all", "net"} {
		s.Refuses(`SELECT id`+changes(kind, "orders", from, to, "all"), badRange, mentions...)
	}
}

// withReturnCode makes a call set @rc.
func withReturnCode(call string) string {
	return `DECLARE @rc int; EXEC @rc = ` + strings.TrimPrefix(call, "EXEC ")
}

// fails checks that a call raises an error and returns 1. A mismatch does not end the test.
func (s *shop) fails(call string, number int, mentions ...string) {
	s.t.Helper()
	_, err := s.Try(withReturnCode(call))
	if err == nil || !strings.HasPrefix(err.Error(), fmt.Sprintf("error %d:", number)) {
		s.t.Errorf("got %v, want error %d\nin: %s", err, number, call)
		return
	}
	expectMentions(s.t, err.Error(), mentions...)
	if rc := s.value("@rc"); rc != "1" {
		s.t.Errorf("got return code %s, want 1\nin: %s", rc, call)
	}
}

// succeeds checks that a call returns 0 and no rows, and returns its notices.
func (s *shop) succeeds(call string) string {
	s.t.Helper()
	result := s.Exec(withReturnCode(call))
	if rc := s.value("@rc"); rc != "0" || len(result.Rows) > 0 {
		s.t.Fatalf("got return code %s and rows %q, want 0 and none\nin: %s", rc, result.Rows, call)
	}
	return strings.Join(result.Notices, "\n")
}

// unchanged returns a check that each query still gives the rows that it gives now.
func (s *shop) unchanged(queries ...string) (check func()) {
	s.t.Helper()
	before := map[string][]string{}
	for _, query := range queries {
		before[query] = s.Query(query)
	}
	return func() {
		s.t.Helper()
		for query, rows := range before {
			s.Expect(query, rows...)
		}
	}
}

// cells returns the chosen cells of each row, for results that no SELECT can narrow.
func (s *shop) cells(call string, positions ...int) []string {
	s.t.Helper()
	var rows []string
	for _, row := range s.Query(call) {
		all := strings.Split(row, "|")
		var chosen []string
		for _, position := range positions {
			chosen = append(chosen, all[position])
		}
		rows = append(rows, strings.Join(chosen, "|"))
	}
	return rows
}

func expectRows(t *testing.T, got []string, want ...string) {
	t.Helper()
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		t.Errorf("got rows %q, want %q", got, want)
	}
}

func expectMentions(t *testing.T, text string, mentions ...string) {
	t.Helper()
	for _, mention := range mentions {
		if !strings.Contains(text, mention) {
			t.Errorf("%q is not in: %s", mention, text)
		}
	}
}
