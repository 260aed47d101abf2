// Package mirror_test tests a whole Millrace from outside, where a script in tests/sql cannot:
// under concurrent writers, killed processes and failing networks, or over many generated cases.
package mirror_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"millrace/tests/rig"
)

// The error numbers, as clients see them.
const (
	notSupported      = 50005
	timedOut          = 50008
	unreachable       = 50011
	loginRefused      = 50012
	sourceNotReady    = 50013
	targetNotReady    = 50014
	gap               = 50015
	definitionChanged = 50016
	rowRejected       = 50017
	bookmarkMoved     = 50018
)

const (
	start = `EXEC sys.sp_cdc_start_mirror 'FINANCE';`
	end   = `EXEC sys.sp_cdc_end_replication 'FINANCE';`
	drop  = `EXEC sys.sp_cdc_drop_subscription 'FINANCE';`
	state = `SELECT state FROM sys.cdc_subscriptions WHERE name = 'FINANCE'`
)

var wait = fmt.Sprintf(`EXEC sys.sp_cdc_wait 'FINANCE', %d;`, int(rig.Patience.Seconds())*2/3)

// onTables is a call of a procedure that takes the subscription and a table.
func onTables(procedure, tables string) string {
	return fmt.Sprintf(`EXEC sys.sp_cdc_%s 'FINANCE', %s;`, procedure, rig.Literal(tables))
}

// targets is apart from the sources' server, so that an applier which a test holds up delays nobody's slot.
var targets = sync.OnceValues(func() (*rig.Postgres, error) { return rig.NewPostgres(rig.OwnIdentity()) })

// pair is the subscription FINANCE, from the datastore shop to reports. Millrace reaches each through a proxy.
type pair struct {
	*rig.Millrace
	t                    *testing.T
	source, target       *rig.Database
	sourceNet, targetNet *rig.Proxy
	slot                 string // its name, once onSlot has looked it up
}

// setup is how a pair differs from the usual one, which is on the shared servers.
type setup struct {
	source, target *rig.Database
	flags          []string
}

// ownDatabase is on a server that the test may stop, or hold a writing transaction open in.
func ownDatabase(t *testing.T, options ...rig.Option) *rig.Database {
	t.Helper()
	return rig.StartPostgres(t, options...).NewDatabase(t)
}

func sharedTarget(t *testing.T, clauses ...string) *rig.Database {
	t.Helper()
	server, err := targets()
	if err != nil {
		t.Fatal(err)
	}
	return server.NewDatabase(t, clauses...)
}

// newPair adds the datastores and the subscription.
func newPair(t *testing.T, s setup) *pair {
	t.Helper()
	if s.source == nil {
		s.source = rig.SharedPostgres(t).NewDatabase(t)
	}
	if s.target == nil {
		s.target = sharedTarget(t)
	}
	p := &pair{t: t, source: s.source, target: s.target, sourceNet: s.source.Server.NewProxy(t), targetNet: s.target.Server.NewProxy(t)}
	p.Millrace = rig.StartMillrace(t, s.flags...)
	p.Client = p.Connect(rig.MySQLProtocol) // the first query in PostgreSQL's dialect costs each server two seconds
	p.Exec(addDatastore("shop", p.sourceNet.Route(p.source.SourceURL())) +
		addDatastore("reports", p.targetNet.Route(p.target.TargetURL())) +
		`EXEC sys.sp_cdc_add_subscription 'FINANCE', 'shop', 'reports'`)
	return p
}

func addDatastore(name, url string) string {
	return fmt.Sprintf(`EXEC sys.sp_cdc_add_datastore '%s', %s;`, name, rig.Literal(url))
}

// keylessTable shows a change that is applied twice, which a key could hide or reject.
const keylessTable = `CREATE TABLE k (v text); INSERT INTO k VALUES ('copied')`

// mapAll runs sql on the source, and maps the tables that are then there.
func (p *pair) mapAll(sql ...string) {
	p.t.Helper()
	p.source.Exec(sql...)
	p.Exec(onTables("map_table", "public.*"))
}

// mirror is mapAll, then a start and a level.
func (p *pair) mirror(sql ...string) {
	p.t.Helper()
	p.mapAll(sql...)
	p.Exec(start)
	p.level()
}

// level waits for the target to catch up, and checks that the tables, by default all, are equal.
func (p *pair) level(tables ...string) {
	p.t.Helper()
	p.Exec(wait)
	rig.ExpectSame(p.source, p.target, tables...)
}

// write adds a row to k, in a transaction of its own.
func (p *pair) write(v string) {
	p.t.Helper()
	p.source.Exec(`INSERT INTO k VALUES (` + rig.Literal(v) + `)`)
}

// forbidRefresh returns a check that no table of this name has been copied again since now.
// A refresh would make up for changes that the stream lost or repeated, and so hide the fault.
func (p *pair) forbidRefresh(table string) (check func()) {
	p.t.Helper()
	witness := p.target.Super.Value(`SELECT xmin FROM ` + table + ` WHERE v = 'copied'`)
	return func() {
		p.t.Helper()
		p.target.Super.Expect(`SELECT xmin FROM `+table+` WHERE v = 'copied'`, witness)
	}
}

// ourSlot is a FROM clause for the source's permanent slot.
const ourSlot = ` FROM pg_replication_slots WHERE database = current_database() AND NOT temporary`

// onSlot runs sql as the source's superuser, with {name} for the name of the slot and the publication.
func (p *pair) onSlot(sql string) {
	p.t.Helper()
	if p.slot == "" {
		p.slot = p.source.Value(`SELECT slot_name` + ourSlot)
	}
	p.source.Super.Exec(p.source.Expand(strings.ReplaceAll(sql, "{name}", p.slot)))
}

// awaitAcknowledged waits until the source has been told that it may forget all that is committed now.
func (p *pair) awaitAcknowledged() {
	p.t.Helper()
	now := p.source.Value(`SELECT pg_current_wal_flush_lsn()`)
	p.source.Await(`SELECT confirmed_flush_lsn >= '`+now+`'`+ourSlot, "t")
}

// awaitSlotIdle waits for the source to notice that its reader has gone.
func (p *pair) awaitSlotIdle() {
	p.t.Helper()
	p.source.Await(`SELECT active`+ourSlot, "f")
}

// A gate holds up whoever writes the value 'gate' to a target table, in the middle of their transaction.
type gate struct{ target *rig.Database }

// closeGate puts a closed gate on a target table's column v.
func (p *pair) closeGate(table string) gate {
	p.t.Helper()
	p.target.Super.Exec(`
		CREATE OR REPLACE FUNCTION pass_gate() RETURNS bool LANGUAGE sql AS 'SELECT pg_advisory_xact_lock_shared(1); SELECT true';
		ALTER TABLE `+table+` ADD CHECK (CASE v WHEN 'gate' THEN public.pass_gate() ELSE true END) NOT VALID`,
		`SELECT pg_advisory_lock(1)`)
	return gate{p.target}
}

func (g gate) awaitArrival() {
	g.target.Await(`
		SELECT count(*) > 0 FROM pg_locks JOIN pg_database d ON d.oid = database
		WHERE locktype = 'advisory' AND NOT granted AND datname = current_database()`, "t")
}

func (g gate) open() { g.target.Super.Expect(`SELECT pg_advisory_unlock(1)`, "t") }

// rowsAround is a query for n rows of text, with this one in the middle.
func rowsAround(middle string, n int) string {
	return fmt.Sprintf(`SELECT CASE n WHEN %d THEN '%s' ELSE 'row ' || n END FROM generate_series(1, %d) n`, n/2, middle, n)
}

// interruptions are the ways to break off work in progress. Millrace has to go on by itself after each.
var interruptions = map[string]func(p *pair){
	"kill":        func(p *pair) { p.Kill(); p.sourceNet.Cut(); p.targetNet.Cut(); p.Start() },
	"sigterm":     func(p *pair) { p.Stop(); p.sourceNet.Cut(); p.targetNet.Cut(); p.Start() },
	"network cut": func(p *pair) { p.sourceNet.Cut(); p.targetNet.Cut() },
}

// each runs a parallel subtest for each case.
func each[C any](t *testing.T, cases map[string]C, test func(t *testing.T, c C)) {
	t.Parallel()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, c)
		})
	}
}
