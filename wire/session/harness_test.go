package session

import (
	"context"
	"fmt"
	"log/slog"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/procs"
	"millrace/wire/dialect"
	"millrace/wire/dialect/pgtypes"
)

var allDialects = []dialect.Dialect{dialect.Postgres, dialect.MySQL, dialect.TSQL}

type job struct {
	name, state, problem string
	bytes                int64
	lag                  float64
	busy                 bool
	at                   time.Time
}

var jobColumns = procs.Columns[job]{
	procs.TextColumn("name", "", func(j job) string { return j.name }),
	procs.TextColumn("state", "", func(j job) string { return j.state }),
	procs.TextColumn("problem", "", func(j job) string { return j.problem }).NullIfZero(),
	procs.BigIntColumn("bytes", "", func(j job) int64 { return j.bytes }),
	procs.FloatColumn("lag", "", func(j job) float64 { return j.lag }).NullIfZero(),
	procs.BitColumn("busy", "", func(j job) bool { return j.busy }),
	procs.TimeColumn("at", "", func(j job) time.Time { return j.at }).NullIfZero(),
	procs.BigIntColumn("precision", "", func(j job) int64 { return int64(len(j.name)) }),
}

var jobs = []job{
	{"audit", "FAILED", `100% of c:\ is used`, 9007199254740993, 0, false, time.Time{}},
	{"finance", "MIRRORING", "", 5, 0.25, true, time.Date(2025, 1, 31, 23, 59, 0, 0, time.UTC)},
	{"hr", "MIRRORING", "", 2048, 12.5, true, time.Date(2025, 2, 1, 0, 0, 1, 500_000_000, time.UTC)},
	{"sales", "INACTIVE", "ended", 5, 2.5, false, time.Date(2024, 6, 1, 12, 0, 0, 0, time.UTC)},
}

var testViews = []procs.View{
	procs.NewView("jobs", "", procs.Anyone, jobColumns, func(context.Context, procs.Caller) ([]job, error) { return jobs, nil }),
	procs.NewView("here", "", procs.Sysadmin, jobColumns[:1], func(_ context.Context, c procs.Caller) ([]job, error) {
		return []job{{name: c.Database}}, nil
	}),
}

var testProcs = []procs.Proc{{
	Name: "sp_say",
	Params: []procs.Param{
		{Name: "text", Type: procs.NVarCharMax, Default: procs.Default(procs.TextValue("nothing"))},
		{Name: "times", Type: procs.Int, Default: procs.Default(procs.IntValue(1))},
		{Name: "lsn", Type: procs.Binary10, Default: procs.Default(procs.Null)},
	},
	Run: func(_ context.Context, call *procs.Call) error {
		call.Noticef("%s*%d%x in %s", call.Text("text"), call.Int("times"), call.Bytes("lsn"), call.Database)
		return nil
	},
}, {
	Name: "sp_double", Params: []procs.Param{{Name: "n", Type: procs.Int}, {Name: "twice", Type: procs.Int, Output: true}},
	Run: func(_ context.Context, call *procs.Call) error {
		return call.SetOutput("twice", procs.IntValue(2*call.Int("n")))
	},
}, {
	Name: "sp_fail",
	Run: func(context.Context, *procs.Call) error {
		return change.Gap.Errorf("it broke").Hintf("Mend it.")
	},
}, {
	Name: "sp_differ", Columns: jobColumns[:1].Schema(),
	Run: func(_ context.Context, call *procs.Call) error {
		call.SetReturnCode(1)
		return call.Rows(jobColumns[:1].Rows(jobs[:2]))
	},
}, {
	Name: "sp_panic",
	Run:  func(context.Context, *procs.Call) error { panic("oops") },
}}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newServer(t testing.TB) *Server {
	store := must(catalog.OpenStore(t.TempDir(), slog.New(slog.DiscardHandler)))
	t.Cleanup(func() { store.Close() })
	cat := must(catalog.Open(store.DB))
	if err := cat.Update(func(state *catalog.State) error {
		state.Logins.Put(catalog.Login{Name: "admin", Sysadmin: true})
		state.Logins.Put(catalog.Login{Name: "guest"})
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	return NewServer(cat, procs.NewRegistry(cat, testProcs, testViews))
}

type client struct {
	*Session
	t *testing.T
}

func connect(t *testing.T, d dialect.Dialect) client {
	s := must(newServer(t).Open(catalog.Login{Name: "admin"}, "", d))
	t.Cleanup(s.Close)
	return client{s, t}
}

func inEachDialect(t *testing.T, test func(c client)) {
	for _, d := range allDialects {
		t.Run(d.String(), func(t *testing.T) { test(connect(t, d)) })
	}
}

// transcript has a line for each row and each notice, with cells as psql would show them.
type transcript struct {
	schema sql.Schema
	lines  []string
}

func (o *transcript) Columns(schema sql.Schema) error { o.schema = schema; return nil }
func (o *transcript) Done(Result) error               { return nil }
func (o *transcript) Notice(text string)              { o.lines = append(o.lines, "-- "+text) }
func (o *transcript) String() string                  { return strings.Join(o.lines, "; ") }

func (o *transcript) Row(row sql.Row) error {
	ctx, cells := sql.NewEmptyContext(), make([]string, len(row))
	for i, column := range o.schema {
		switch typ := column.Type; {
		case row[i] == nil:
			cells[i] = "NULL"
		case typ.ValueType() == reflect.TypeFor[pgtypes.Value]():
			cells[i] = must(typ.SQL(ctx, nil, row[i])).ToString()
		case types.IsBoolean(typ):
			cells[i] = fmt.Sprint(must(sql.ConvertToBool(ctx, row[i])))[:1]
		case types.IsBinaryType(typ):
			cells[i] = fmt.Sprintf(`\x%x`, row[i])
		case types.IsDatetimeType(typ):
			cells[i] = row[i].(time.Time).Format("2006-01-02 15:04:05.999999")
		default:
			cells[i] = must(typ.SQL(ctx, nil, row[i])).ToString()
		}
	}
	o.lines = append(o.lines, strings.Join(cells, "|"))
	return nil
}

func (c client) run(text string) (*transcript, error) {
	out := new(transcript)
	return out, c.Run(c.t.Context(), text, out)
}

func (c client) expect(text, want string) {
	c.t.Helper()
	if out, err := c.run(text); err != nil || out.String() != want {
		c.t.Errorf("%s\ngot  %s (error: %v)\nwant %s", text, out, err, want)
	}
}

// refuses checks that text fails with the number, and with the mention in its message or hint.
func (c client) refuses(text string, number uint16, mention string) {
	c.t.Helper()
	out, err := c.run(text)
	if err == nil || change.Explain(err).Code.Number != number || !strings.Contains(err.Error(), mention) {
		c.t.Errorf("%.200s\ngot  %s (error: %v)\nwant error %d with %q", text, out, err, number, mention)
	}
}

// refusesOutsidePostgres is for what only the postgres dialect can answer.
func (c client) refusesOutsidePostgres(text, want string, number uint16, mention string) {
	c.t.Helper()
	if c.Dialect() == dialect.Postgres {
		c.expect(text, want)
	} else {
		c.refuses(text, number, mention)
	}
}

func (c client) expectPrepared(text, want string, args ...any) {
	c.t.Helper()
	out := new(transcript)
	prepared, err := c.Prepare(c.t.Context(), text, nil)
	var portal *Portal
	if err == nil {
		portal, err = c.Bind(prepared, args)
	}
	if err == nil {
		_, err = portal.Fetch(c.t.Context(), 0, out)
	}
	if err != nil || out.String() != want {
		c.t.Errorf("%s with %v\ngot  %s (error: %v)\nwant %s", text, args, out, err, want)
	}
}
