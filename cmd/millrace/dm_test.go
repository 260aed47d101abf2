package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"millrace/tests/rig"
)

// shop is an instance with two stopped subscriptions. Finance maps orders and items, and the other items and notes.
type shop struct {
	*rig.Millrace
	t *testing.T
}

// stock is a subscription's name that would break SQL if it were spliced in.
const stock = "O'Stock;--"

// quickDialect spares a new server the seconds that it takes to compile PostgreSQL's parser.
const quickDialect = "SET dialect = 'tsql'"

func newShop(t *testing.T) shop {
	t.Parallel()
	m := rig.StartMillrace(t)
	m.Exec(quickDialect)
	m.Exec(`CREATE DATABASE shop; CREATE DATABASE books; CREATE DATABASE depot; USE shop;
		CREATE TABLE orders (id int PRIMARY KEY, n int); CREATE TABLE items (id int PRIMARY KEY, n int); CREATE TABLE notes (id int PRIMARY KEY, n int);
		INSERT INTO orders VALUES (1, 10); INSERT INTO items VALUES (1, 10);
		EXEC sp_cdc_add_subscription 'Finance', 'shop', 'books';
		EXEC sp_cdc_map_table 'Finance', 'dbo.orders', 'dbo.sales'; EXEC sp_cdc_map_table 'Finance', 'dbo.items';
		EXEC sp_cdc_add_subscription 'O''Stock;--', 'shop', 'depot';
		EXEC sp_cdc_map_table 'O''Stock;--', 'dbo.items'; EXEC sp_cdc_map_table 'O''Stock;--', 'dbo.notes'`)
	return shop{m, t}
}

func (s shop) command(line string) *exec.Cmd { return s.Command(strings.Fields(line)...) }

func (s shop) succeeds(cmd *exec.Cmd) outcome {
	s.t.Helper()
	got := run(s.t, cmd)
	if got.status != 0 {
		s.t.Fatalf("%v: %+v", cmd.Args[1:], got)
	}
	return got
}

func (s shop) do(line string) outcome {
	s.t.Helper()
	return s.succeeds(s.command(line))
}

func (s shop) refuses(line string, mentions ...string) {
	s.t.Helper()
	refused(s.t, s.command(line), mentions...)
}

// mappings checks a column for Finance's items and orders, then the other's items and notes.
func (s shop) mappings(column, want string) {
	s.t.Helper()
	equal(s.t, strings.Join(s.Query("SELECT "+column+" FROM sys.cdc_table_mappings ORDER BY subscription, source_table"), " "), want)
}

func (s shop) states(want ...string) {
	s.t.Helper()
	s.Expect("SELECT state FROM sys.cdc_subscriptions ORDER BY name", want...)
}

func matches(t *testing.T, got, pattern string) {
	t.Helper()
	if !regexp.MustCompile(pattern).MatchString(got) {
		t.Errorf("got\n%q\nwant a match of\n%s", got, pattern)
	}
}

func TestDMReassignRereadsTargets(t *testing.T) {
	s := newShop(t)
	const mapped = "SELECT count(*) FROM sys.cdc_column_mappings WHERE target_column = 'n'"
	s.Exec("USE books; ALTER TABLE sales DROP COLUMN n; ALTER TABLE items DROP COLUMN n; USE depot; ALTER TABLE items DROP COLUMN n; ALTER TABLE notes DROP COLUMN n")

	s.refuses("dmreassigntable -s Finance -t dbo.sales", "maps no table dbo.sales", "Hint:") // the target's name
	s.refuses("dmreassigntable -s Finance nowhere -A", "no subscription named nowhere", "Hint:")
	s.refuses("dmreassigntable -s Finance -t dbo.orders dbo.notes", "dbo.notes")
	s.refuses("dmreassigntable -s Finance -A -t dbo.orders", "exclude each other", "Hint:")
	s.refuses("dmreassigntable -s Finance -A -L 12", "-L cannot be")
	s.Expect(mapped, "4")

	got := s.do("dmreassigntable -s Finance " + stock + " -t dbo.orders dbo.notes -L de_DE.UTF-8")
	matches(t, got.stderr, `(?s)^dbo.sales no longer has its column n mapped.*\ndbo.notes no longer has`)
	s.Expect(mapped, "2")

	// The example of IBM's page, through a link.
	equal(t, os.Symlink("default", filepath.Join(s.Home, "NEWINSTANCE")), nil)
	example := s.command("-I NEWINSTANCE -s FINANCE -A")
	link := filepath.Join(t.TempDir(), "dmreassigntable")
	equal(t, os.Symlink(example.Path, link), nil)
	example.Path, example.Args[0], example.Env = link, link, append(example.Env, "TSINSTANCE=other")
	s.succeeds(example)
	s.Expect(mapped, "1")
	s.succeeds(s.Command("dmreassigntable", "-s", "Finance "+stock, "-t", "dbo.items dbo.notes"))
	s.Expect(mapped, "0")
}

func TestDMChoosesItsServerAndHelps(t *testing.T) {
	s := newShop(t)
	in := func(variable, line string) *exec.Cmd {
		cmd := s.command(line)
		cmd.Env = append(cmd.Env, "TSINSTANCE="+variable)
		return cmd
	}
	equal(t, os.Symlink("default", filepath.Join(s.Home, "NEWINSTANCE")), nil)
	s.succeeds(in("NEWINSTANCE", "dmreassigntable -s Finance -A"))
	refused(t, in("other", "dmreassigntable -s Finance -A"), "the instance other", "is not running")
	s.succeeds(in("other", "-I default dmreassigntable -s Finance -A"))
	s.succeeds(in("other", "dmreassigntable -s Finance -A --url "+s.URL("master")))

	for _, line := range []string{"dmreassigntable -?", "dmreassigntable -s x -h", "dmreassigntable --help", "help dmreassigntable"} {
		matches(t, s.do(line).stdout, `dmreassigntable \[-I name\] -s subscription(?s:.*)\n  -ma `)
	}
	matches(t, s.do("dmshowevents -?").stdout, `\n  -h +print a header`)
}

func TestDMReassignSwitchesMappingTypes(t *testing.T) {
	s := newShop(t)
	for _, step := range []struct{ flags, want string }{
		{"-t dbo.orders -ms", "STANDARD STANDARD"},
		{"-t dbo.orders -ma", "STANDARD ADAPTIVE_APPLY"},
		{"-t dbo.orders -ma", "STANDARD ADAPTIVE_APPLY"},
		{"-A", "STANDARD ADAPTIVE_APPLY"},
		{"-A -ms -ma", "ADAPTIVE_APPLY ADAPTIVE_APPLY"},
		{"-A -ma -ms", "STANDARD STANDARD"},
	} {
		s.do("dmreassigntable -s Finance " + step.flags)
		s.mappings("mapping_type", step.want+" STANDARD STANDARD")
	}

	const attempted = "User attempted to change the mapping type for target table "
	s.Exec("EXEC sp_cdc_unmap_table 'O''Stock;--', 'dbo.notes'; EXEC sp_cdc_map_table 'O''Stock;--', 'dbo.notes', 'dbo.audit', 'live_audit'")
	s.refuses("dmreassigntable -s Finance "+stock+" -A -ma", attempted+"dbo.audit from LIVE_AUDIT to ADAPTIVE_APPLY. This is not supported.\n")
	s.refuses("dmreassigntable -s "+stock+" -t dbo.notes -ms", attempted+"dbo.audit from LIVE_AUDIT to STANDARD. This is not supported.\n")
	s.mappings("mapping_type", "STANDARD STANDARD STANDARD LIVE_AUDIT")

	s.Exec("EXEC sp_cdc_unmap_table 'O''Stock;--', 'dbo.notes'; EXEC sp_cdc_map_table 'O''Stock;--', 'dbo.notes', 'dbo.memos', 'adaptive_apply'")
	s.do("dmreassigntable -s " + stock + " -A -ma")
	s.refuses("dmreassigntable -s "+stock+" -A -ms",
		attempted+"dbo.memos from ADAPTIVE_APPLY to STANDARD, but the mapping type was not previously a standard mapping. This is not supported.\n")
	s.mappings("mapping_type", "STANDARD STANDARD ADAPTIVE_APPLY ADAPTIVE_APPLY")
}

func TestDMHealsADriftedTarget(t *testing.T) {
	s := newShop(t)
	s.do("dmstartmirror -n -A")
	s.states("INACTIVE", "INACTIVE")
	s.Exec("INSERT INTO books.dbo.sales VALUES (2, 0); INSERT INTO orders VALUES (2, 20); INSERT INTO notes VALUES (1, 1)")

	s.refuses("dmstartmirror -n -w -A", "subscription Finance has failed", "dmreassigntable -ma")
	s.Expect("SELECT id FROM depot.dbo.notes", "1")
	equal(t, s.do("dmgetsubscriptionstatus -p -A").stdout, "Finance     FAILED\n"+stock+"  INACTIVE\n")
	matches(t, s.do("status").stdout, `\nFinance +shop +books +FAILED .*\n  Msg 50017: .*\n  Hint: .*dmreassigntable -ma`)
	matches(t, s.do("dmshowevents -s finance -c 1").stdout, `^[^|]+\|S\|Finance\|\d+\|ERROR\|millrace\|[^|\n]+\n$`)

	s.do("dmreassigntable -s Finance -t dbo.orders -ma")
	s.do("dmstartmirror -n -s Finance")
	s.Restart() // that the mapping was Standard is not forgotten
	s.Exec(quickDialect)
	s.do("dmreassigntable -s Finance -t dbo.orders -ms")
	s.Expect("SELECT id, n FROM books.dbo.sales ORDER BY id", "1|10", "2|20")
}

func TestDMTableStatus(t *testing.T) {
	s := newShop(t)
	both := " -s Finance " + stock
	s.refuses("dmpark"+both+" -t dbo.orders dbo.nothing", "dbo.nothing", "Hint:")
	s.refuses("dmpark"+both+" nowhere -A", "no subscription named nowhere")
	s.refuses("dmpark -s Finance -t dbo.notes", "dbo.notes")
	s.mappings("status", "REFRESH REFRESH REFRESH REFRESH")

	s.do("dmpark" + both + " -t dbo.orders DBO.Notes")
	s.mappings("status", "REFRESH PARKED REFRESH PARKED")
	s.do("dmmarktablecapturepoint" + both + " -A")
	s.mappings("status", "ACTIVE ACTIVE ACTIVE ACTIVE")
	s.do("dmflagforrefresh" + both + " -t dbo.items")
	s.mappings("status", "REFRESH ACTIVE REFRESH ACTIVE")

	matches(t, s.do("dmrefresh -f -s Finance").stderr, `(?m)^Copied dbo.items to dbo.items: 1 row`)
	s.Expect("SELECT count(*) FROM books.dbo.sales", "0")
	s.do("dmrefresh -a -A")
	s.Expect("SELECT count(*) FROM books.dbo.sales", "1")
	s.mappings("status", "ACTIVE ACTIVE ACTIVE ACTIVE")

	const readded = "SELECT subscription, source_table FROM sys.cdc_events WHERE message = 're-added' ORDER BY event_id"
	s.do("dmreaddtable -t dbo.items -a")
	s.do("dmreaddtable -s Finance -t dbo.items")
	s.Expect(readded, "Finance|dbo.items", stock+"|dbo.items", "Finance|dbo.items")
	s.Exec("EXEC sp_cdc_add_subscription 'empty', 'books', 'depot'")
	s.do("dmreaddtable -A")
	equal(t, len(s.Query(readded)), 7)
	s.mappings("status", "ACTIVE ACTIVE ACTIVE ACTIVE")

	matches(t, s.do("dmshowevents -a -h -c 2").stdout, `^TIME\|AGENTTYPE\|SUBSCRIPTION\|EVENTID\|SEVERITY\|EVENTPROGRAM\|EVENTTEXT\n`+
		`\d{4}-\d\d-\d\d [\d:.]+\|S\|O'Stock;--\|\d+\|INFO\|millrace\|dbo.\w+: re-added\n.*re-added\n$`)
	matches(t, s.do("dmshowevents -s empty").stdout, `^.*\|empty\|.*added the subscription.*\n$`)
	s.refuses("dmshowevents -s nowhere", "no subscription named nowhere")
}

func TestDMStartsAndEnds(t *testing.T) {
	s := newShop(t)
	s.refuses("dmstartmirror -s Finance nowhere", "no subscription named nowhere")
	s.refuses("dmstartmirror -n -t noon -s Finance", "cannot be 'noon'", "Hint:")
	s.states("INACTIVE", "INACTIVE")
	for _, flags := range [][2]string{{"", ""}, {"-c", "-c"}, {"-n -t 2999-01-31 18:00 -nw", "-i"}, {"", "-a"}, {"", "-se"}} {
		s.do("dmstartmirror -s Finance " + flags[0])
		s.Exec("EXEC sp_cdc_wait 'Finance'")
		equal(t, s.do("dmgetsubscriptionstatus -s finance FINANCE").stdout, "Finance  MIRRORING\n")
		s.Exec("UPDATE orders SET n = n + 1")
		s.do("dmendreplication -A " + flags[1])
		s.states("INACTIVE", "INACTIVE")
	}
	s.Expect("SELECT n FROM books.dbo.sales", "15")

	waiting := rig.StartProgram(t, s.command("dmstartmirror -n -t 2999-01-31 -s Finance"))
	s.Await("SELECT state FROM sys.cdc_subscriptions ORDER BY name", "MIRRORING", "INACTIVE")
	s.do("dmendreplication -se -t 2998-01-31 -s Finance")
	s.states("MIRRORING", "INACTIVE")
	s.do("dmendreplication -se -t 2001-01-31 -s Finance")
	must(waiting.Wait())
	s.states("INACTIVE", "INACTIVE")
}

func TestDMRefreshIsCancelledByAnInterrupt(t *testing.T) {
	s := newShop(t)
	// The copy cannot finish while another writer has the target.
	writer := s.Connect(rig.PostgresProtocol)
	writer.Exec(quickDialect)
	writer.Exec("USE books; BEGIN; INSERT INTO items VALUES (9, 9)")
	var stderr strings.Builder
	cmd := s.command("dmrefresh -A")
	cmd.Stderr = &stderr
	equal(t, cmd.Start(), nil)
	s.Await("SELECT state FROM sys.cdc_subscriptions WHERE refresh_percent IS NOT NULL", "REFRESHING")
	matches(t, s.do("status").stdout, `\nFinance +shop +books +REFRESHING .* 2 to refresh\n  \[[#-]{20}\] +\d+% copying dbo\.`)

	equal(t, cmd.Process.Signal(os.Interrupt), nil)
	if err := cmd.Wait(); err == nil || !strings.Contains(stderr.String(), "interrupted") {
		t.Errorf("got %v and %q", err, stderr.String())
	}
	s.states("INACTIVE", "INACTIVE")
	s.mappings("status", "REFRESH REFRESH REFRESH REFRESH")
}
