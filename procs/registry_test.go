package procs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/catalog"
	"millrace/engine/change"
)

// transcript is a Reply that keeps a line for each notice and row.
type transcript []string

func (t *transcript) Notice(text string) { *t = append(*t, text) }

func (t *transcript) Rows(rows []sql.Row) error {
	for _, row := range rows {
		var cells []string
		for _, cell := range row {
			cells = append(cells, strings.Replace(fmt.Sprint(cell), "<nil>", "NULL", 1))
		}
		*t = append(*t, strings.Join(cells, "|"))
	}
	return nil
}

var (
	admin  = Caller{Login: "admin", Database: "master"}
	reader = Caller{Login: "reader", Database: "master"}
)

var addJob = Proc{
	Name: "sp_add_job", Doc: "Adds a job. It starts at once.", Example: "EXEC sys.sp_add_job 'capture'",
	Params: []Param{
		{Name: "job_type", Type: NVarChar(7), Doc: "capture | cleanup"},
		{Name: "retention", Type: BigInt, Default: Default(IntValue(4320)), Doc: "Minutes."},
		{Name: "fFailed", Type: Bit, Default: Default(Null), Output: true, Doc: "Set on failure."},
	},
	Run: func(_ context.Context, call *Call) error {
		call.Noticef("%s %d %v", call.Text("job_type"), call.Int("retention"), call.IsNull("fFailed"))
		if err := call.SetOutput("fFailed", IntValue(7)); err != nil {
			return err
		}
		switch call.Text("job_type") {
		case "differ":
			call.SetReturnCode(1)
		case "fail":
			return change.InUse.Errorf("busy")
		}
		return nil
	},
}

var attach = Proc{
	Name:   "sp_attach",
	Params: []Param{{Name: "name", Type: Sysname}, {Name: "url", Type: NVarChar(60), Secret: true}},
	Run: func(_ context.Context, call *Call) error {
		call.Noticef("trying %s", call.Text("url"))
		return fmt.Errorf("cannot attach %q at %s", call.Text("name"), call.Text("url"))
	},
}

type job struct {
	name    string
	runs    int64
	lag     float64
	enabled bool
	last    time.Time
	lsn     [10]byte
}

var jobs = NewView("jobs", "The jobs.", Sysadmin, Columns[job]{
	TextColumn("name", "Its name.", func(j job) string { return j.name }).NullIfZero(),
	BigIntColumn("runs", "How often.", func(j job) int64 { return j.runs }),
	FloatColumn("lag", "Seconds.", func(j job) float64 { return j.lag }).NullIf(func(j job) bool { return !j.enabled }),
	BitColumn("enabled", "If on.", func(j job) bool { return j.enabled }),
	TimeColumn("last", "When.", func(j job) time.Time { return j.last }).NullIfZero(),
	LSNColumn("lsn", "Where.", func(j job) change.LSN { return change.LSNFromBytes(j.lsn) }).NullIfZero(),
}, func(context.Context, Caller) ([]job, error) {
	return []job{{}, {"a", 2, 0, true, time.Date(2025, 1, 2, 3, 0, 0, 0, time.FixedZone("", 3600)), [10]byte{9: 1}}}, nil
})

func testRegistry(t *testing.T) *Registry {
	t.Helper()
	store, err := catalog.OpenStore(t.TempDir(), slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	cat, err := catalog.Open(store.DB)
	if err != nil {
		t.Fatal(err)
	}
	if err := cat.Update(func(s *catalog.State) error {
		s.Logins.Put(catalog.Login{Name: "admin", Sysadmin: true})
		s.Logins.Put(catalog.Login{Name: "reader"})
		s.Datastores.Put(catalog.Datastore{Name: "Shop"})
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	ping := Proc{Name: "sp_ping", Needs: Anyone, Run: func(context.Context, *Call) error { return nil }}
	return NewRegistry(cat, []Proc{ping, addJob, attach}, []View{jobs})
}

func text(s string) Arg              { return Arg{Value: TextValue(s)} }
func named(name string, v Value) Arg { return Arg{Name: name, Value: v} }

func TestBinding(t *testing.T) {
	r := testRegistry(t)
	for _, c := range []struct {
		args []Arg
		want string
	}{
		{[]Arg{text("capture")}, "capture 4320 true"},
		{[]Arg{text("capture"), text(" 12 "), text("true")}, "capture 12 false"},
		{[]Arg{text("capture"), {Default: true}, {Value: IntValue(1)}}, "capture 4320 false"},
		{[]Arg{text("capture"), {Value: Null}}, "capture 0 true"},
		{[]Arg{named("RETENTION", IntValue(5)), named("Job_Type", IntValue(42))}, "42 5 true"},
		{[]Arg{text("ééééééé"), named("ffailed", BitValue(false))}, "ééééééé 4320 false"},
	} {
		var said transcript
		outcome, err := r.Exec(t.Context(), admin, "SYS.SP_add_job", c.args, &said)
		if err != nil || outcome.ReturnCode != 0 || said[0] != c.want {
			t.Errorf("got %q, %+v, %v; want %q", said, outcome, err, c.want)
		}
	}
}

func TestCallsThatAreRefusedBeforeTheyRun(t *testing.T) {
	r := testRegistry(t)
	for _, c := range []struct {
		caller  Caller
		proc    string
		args    []Arg
		number  uint16
		mention string
	}{
		{admin, "sp_add_job", []Arg{named("retention", Null), text("x")}, 119, "argument 2"},
		{admin, "sp_add_job", nil, 201, "EXEC sys.sp_add_job @job_type, @retention = 4320, @fFailed = NULL OUTPUT."},
		{admin, "sp_add_job", []Arg{{Default: true}}, 201, "@job_type"},
		{admin, "sp_add_job", []Arg{text("x"), named("JOB_TYPE", Null)}, 8143, "@job_type"},
		{admin, "sp_add_job", []Arg{text("x"), {}, {}, {}}, 8144, "too many"},
		{admin, "sp_add_job", []Arg{named("retension", Null)}, 8145, "Did you mean @retention?"},
		{admin, "sp_add_job", []Arg{named("zebra", Null)}, 8145, "The call is"},
		{admin, "sp_ping", []Arg{{}}, 8146, "no parameters"},
		{admin, "sp_add_job", []Arg{text("x"), text("soon")}, 8114, "nvarchar to bigint for @retention"},
		{admin, "sp_add_job", []Arg{text("captures")}, 8114, "at most 7 characters"},
		{admin, "sp_add_job", []Arg{text("x"), {Output: true}}, 8162, "@retention"},
		{admin, "sp_add_jbo", nil, 2812, "Did you mean sp_add_job?"},
		{admin, "dbo.sp_ping", nil, 2812, "sp_help lists"},
		{admin, strings.Repeat("x", 1<<20), nil, 2812, "sp_help lists"},
		{admin, "sp_help", []Arg{text("sys.job")}, 15009, "Did you mean jobs?"},
		{reader, "sp_add_job", []Arg{text("x")}, 229, "sysadmin"},
		{Caller{Login: "dropped"}, "sp_ping", nil, 229, "no longer exists"},
	} {
		var said transcript
		outcome, err := r.Exec(t.Context(), c.caller, c.proc, c.args, &said)
		e, ok := errors.AsType[*change.Error](err)
		if !ok || e.Code.Number != c.number || !strings.Contains(e.Error(), c.mention) || outcome.ReturnCode != 1 || said != nil {
			t.Errorf("got %q, %+v, %v; want error %d that mentions %q", said, outcome, err, c.number, c.mention)
		}
	}
}

func TestReturnCodesAndOutputs(t *testing.T) {
	r := testRegistry(t)
	for jobType, want := range map[string]string{"capture": "0 map[1:1] <nil>", "differ": "1 map[1:1] <nil>", "fail": "1 map[1:1] busy"} {
		outcome, err := r.Exec(t.Context(), admin, "sp_add_job", []Arg{text(jobType), {Name: "fFailed", Output: true}}, new(transcript))
		if got := fmt.Sprint(outcome.ReturnCode, " ", outcome.Outputs, " ", err); got != want {
			t.Errorf("%s: got %s, want %s", jobType, got, want)
		}
	}
}

func TestSecretsAreNeverRepeated(t *testing.T) {
	r := testRegistry(t)
	const url = `postgres://app:hunter2"@db/shop`
	for _, args := range [][]Arg{
		{text("shop"), text(url)},
		{text(url), text("shop")},
		{text("shop"), text("host=db password=hunter2")},
		{text("shop"), text(url + strings.Repeat("x", 60))},
		{text("shop"), text(url), text(url)},
	} {
		var said transcript
		_, err := r.Exec(t.Context(), admin, "sp_attach", args, &said)
		if all := fmt.Sprint(said, err); err == nil || strings.Contains(all, "hunter2") {
			t.Errorf("got %s", all)
		}
	}
}

func TestViews(t *testing.T) {
	r := testRegistry(t)
	view := r.views[0]
	rows, err := r.read(t.Context(), admin, view)
	if got, want := fmt.Sprint(rows, err), "[[<nil> 0 <nil> 0 <nil> <nil>] [a 2 0 1 2025-01-02 02:00:00 +0000 UTC [0 0 0 0 0 0 0 0 0 1]]] <nil>"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	for i, cell := range rows[1] {
		if got, want := reflect.TypeOf(cell), view.Schema[i].Type.ValueType(); got != want {
			t.Errorf("%s holds %s, and the SQL engine expects %s", view.Schema[i].Name, got, want)
		}
	}
	if _, err := r.read(t.Context(), reader, view); !permissionDenied.Matches(err) {
		t.Errorf("a login outside sysadmin got %v", err)
	}
}

func TestDatabases(t *testing.T) {
	r := testRegistry(t)
	for name, want := range map[string]string{"MASTER": "master", "msdb": "msdb", "shop": "Shop", "sys": ""} {
		if got, ok := r.Database(name); got != want || ok != (want != "") {
			t.Errorf("%s: got %q, %v", name, got, ok)
		}
	}
}

func TestHelp(t *testing.T) {
	r := testRegistry(t)
	for name, want := range map[Value]string{
		Null: `
procedure|sp_add_job|NULL|NULL|Adds a job.
procedure|sp_attach|NULL|NULL|
procedure|sp_help|NULL|NULL|Lists the procedures and views, or describes one of them.
procedure|sp_ping|NULL|NULL|
view|jobs|NULL|NULL|The jobs.`,
		TextValue("sys.SP_ADD_JOB"): `
procedure|sp_add_job|NULL|NULL|Adds a job. It starts at once.
parameter|@job_type|nvarchar(7)|required|capture | cleanup
parameter|@retention|bigint|4320|Minutes.
parameter|@fFailed|bit OUTPUT|NULL|Set on failure.
permission|NULL|NULL|NULL|sysadmin
example|NULL|NULL|NULL|EXEC sys.sp_add_job 'capture'`,
		TextValue("jobs"): `
view|jobs|NULL|NULL|The jobs.
column|name|nvarchar(max) NULL|NULL|Its name.
column|runs|bigint|NULL|How often.
column|lag|float NULL|NULL|Seconds.
column|enabled|bit|NULL|If on.
column|last|datetime NULL|NULL|When.
column|lsn|binary(10) NULL|NULL|Where.
permission|NULL|NULL|NULL|sysadmin`,
	} {
		var said transcript
		_, err := r.Exec(t.Context(), reader, "sp_help", []Arg{{Value: name}}, &said)
		if got := "\n" + strings.Join(said, "\n"); err != nil || got != want {
			t.Errorf("%s: got %v%s\nwant%s", name, err, got, want)
		}
	}
}

func TestReferenceCoversEveryObject(t *testing.T) {
	r := testRegistry(t)
	r.topics = []topic{{title: "Jobs", procs: []Proc{addJob}}}
	page := r.Reference()
	for _, want := range []string{
		"| Jobs | |\n|---|---|\n| [`sp_add_job`](#sp_add_job) | Adds a job. |\n",
		"### sp_add_job\n\nAdds a job. It starts at once.\n\nPermission: sysadmin.\n\n```sql\nEXEC sys.sp_add_job 'capture'\n```\n",
		"| `@job_type` | nvarchar(7) | required | capture \\| cleanup |\n",
		"## Views\n\n### jobs\n",
		"| `lsn` | binary(10) NULL | Where. |\n",
	} {
		if !strings.Contains(page, want) {
			t.Errorf("no %q in\n%s", want, page)
		}
	}
}
