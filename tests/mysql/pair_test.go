// Package mysql tests MySQL and MariaDB as sources and targets, end to end.
package mysql

import (
	"fmt"
	"strings"
	"testing"

	"millrace/tests/rig"
)

// pair is a Millrace with the datastores src and dst, and the subscription S between them.
type pair struct {
	*rig.Client
	t        *testing.T
	millrace *rig.Millrace
	src, dst *rig.MySQLDatabase
	maria    bool
}

// onEach runs a test on the shared server of each flavor.
func onEach(t *testing.T, test func(*pair)) {
	t.Parallel()
	for _, flavor := range rig.Flavors {
		t.Run(string(flavor), func(t *testing.T) {
			t.Parallel()
			test(newPair(t, rig.SharedMySQL(t, flavor), rig.SharedMySQL(t, flavor)))
		})
	}
}

// onOwn is onEach, with a source of the test's own. A write that is logged as text, or an XA transaction
// that is left prepared, needs that too: it concerns every reader of the server.
func onOwn(t *testing.T, test func(*pair)) {
	t.Parallel()
	for _, flavor := range rig.Flavors {
		t.Run(string(flavor), func(t *testing.T) {
			t.Parallel()
			test(newPair(t, rig.StartMySQL(t, flavor), rig.SharedMySQL(t, flavor)))
		})
	}
}

// onMariaDB makes a pair for a test that needs only one flavor.
func onMariaDB(t *testing.T) *pair {
	t.Parallel()
	return newPair(t, rig.SharedMySQL(t, rig.MariaDB), rig.SharedMySQL(t, rig.MariaDB))
}

func newPair(t *testing.T, from, to *rig.MySQLServer) *pair {
	p := &pair{t: t, millrace: rig.StartMillrace(t), src: from.NewDatabase(t), dst: to.NewDatabase(t), maria: from.Flavor == rig.MariaDB}
	p.Client = p.millrace.Connect(rig.MySQLProtocol)
	p.attach("src", p.src.SourceURL())
	p.attach("dst", p.dst.TargetURL())
	p.Exec("EXEC sp_cdc_add_subscription 'S', 'src', 'dst'")
	return p
}

func (p *pair) attach(name, url string) {
	p.t.Helper()
	p.Exec(fmt.Sprintf("EXEC sp_cdc_add_datastore '%s', '%s'", name, url))
}

// mapping returns the call that maps a table to its namesake in dst.
func (p *pair) mapping(table string, options ...string) string {
	return strings.Join(append([]string{fmt.Sprintf("EXEC sp_cdc_map_table 'S', '%s', '%s.%[1]s'", table, p.dst.Name)}, options...), ", ")
}

// showTriggers returns the grant by which the source's login can see that a table has no triggers.
func (p *pair) showTriggers() string {
	return fmt.Sprintf("GRANT TRIGGER ON %s.* TO %[1]s_source", p.src.Name)
}

// enable returns the calls that give a table of src a capture instance of its own name.
func (p *pair) enable(table string) string {
	return fmt.Sprintf("USE src; EXEC sp_cdc_enable_db; EXEC sp_cdc_enable_table '%s', '%s', @role_name = NULL, @capture_instance = '%[2]s'", p.src.Name, table)
}

const (
	start = "EXEC sp_cdc_start_mirror 'S'; " + wait
	wait  = "EXEC sp_cdc_wait 'S'"
)

func (p *pair) mirror(tables ...string) {
	p.t.Helper()
	for _, table := range tables {
		p.Exec(p.mapping(table))
	}
	p.Exec(start)
}

// subscribe mirrors a whole schema in another subscription, named for its target.
func (p *pair) subscribe(source, target, tables string) {
	p.t.Helper()
	p.Exec(fmt.Sprintf(`EXEC sp_cdc_add_subscription '%[2]s', '%[1]s', '%[2]s'; EXEC sp_cdc_map_table '%[2]s', '%[3]s';
		EXEC sp_cdc_start_mirror '%[2]s'; EXEC sp_cdc_wait '%[2]s'`, source, target, tables))
}

// same waits, and checks that queries give the same on both sides.
func (p *pair) same(queries ...string) {
	p.t.Helper()
	p.Exec(wait)
	for _, query := range queries {
		p.dst.Expect(query, p.src.Query(query)...)
	}
}

// copies checks how many times tables have been copied, so that a refresh cannot hide a fault of the stream.
func (p *pair) copies(want int) {
	p.t.Helper()
	if events := p.Query("SELECT message FROM sys.cdc_events WHERE subscription = 'S'"); strings.Count(strings.Join(events, "\n"), "\ncopied ") != want {
		p.t.Fatalf("want %d copies, and the events are:\n%s", want, strings.Join(events, "\n"))
	}
}

func (p *pair) restart() {
	p.millrace.Kill()
	p.millrace.Start()
	p.Client = p.millrace.Connect(rig.MySQLProtocol)
}

const (
	createT = "CREATE TABLE t (id int PRIMARY KEY, v int)"
	allOfT  = "SELECT * FROM t ORDER BY id"
)
