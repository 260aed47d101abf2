package embedded_test

import (
	"context"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/dolthub/go-mysql-server/enginetest"
	"github.com/dolthub/go-mysql-server/enginetest/scriptgen/setup"
	"github.com/dolthub/go-mysql-server/memory"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"millrace/engine/datastore/embedded"
	"millrace/engine/datastore/embedded/embeddedtest"
)

// harness runs go-mysql-server's suites, each engine on a new store.
type harness struct {
	t        *testing.T
	setup    []setup.SetupScript
	instance *embeddedtest.Instance
	conn     *embeddedtest.Conn
}

var _ interface {
	enginetest.Harness
	enginetest.SkippingHarness
	enginetest.IndexHarness
	enginetest.ForeignKeyHarness
	enginetest.KeylessTableHarness
} = (*harness)(nil)

func (h *harness) SupportsNativeIndexCreation() bool { return true }
func (h *harness) SupportsForeignKeys() bool         { return true }
func (h *harness) SupportsKeylessTables() bool       { return true }

func (h *harness) SkipQueryTest(query string) bool {
	reason := reasonToSkip(query)
	if reason != "" {
		h.t.Logf("skipped, since %s: %s", reason, query)
	}
	return reason != ""
}

func (h *harness) Setup(scripts ...[]setup.SetupScript) {
	h.setup = nil
	for _, s := range scripts {
		h.setup = append(h.setup, s...)
	}
}

// NewContext starts a statement for the tests that look at the catalog without a query.
func (h *harness) NewContext() *sql.Context {
	ctx, _ := h.conn.Start(context.Background(), "", nil)
	return h.conn.Context(ctx)
}

func (h *harness) NewEngine(t *testing.T) (enginetest.QueryEngine, error) {
	h.instance = embeddedtest.New(t, vfs.NewMem())
	h.instance.Engine.Analyzer.Catalog.StatsProvider = memory.NewStatsProv()
	scripts := h.setup
	if len(scripts) == 0 {
		scripts = setup.MydbData
	}
	h.conn = h.instance.Connect("mydb")
	for _, script := range scripts {
		for _, statement := range script {
			if reasonToSkip(statement) != "" {
				continue
			}
			if _, err := h.conn.Run(t.Context(), statement); err != nil {
				return nil, err
			}
		}
	}
	h.conn = h.instance.Connect("mydb")
	return engine{h.instance, h.conn}, nil
}

// engine does for the suites what a server's session does.
type engine struct {
	instance *embeddedtest.Instance
	conn     *embeddedtest.Conn
}

func (e engine) EngineAnalyzer() *analyzer.Analyzer       { return e.instance.Engine.Analyzer }
func (e engine) EngineEventScheduler() sql.EventScheduler { return nil }

func (e engine) Close() error {
	e.instance.Close()
	return nil
}

func (e engine) PrepareQuery(ctx *sql.Context, query string) (sql.Node, error) {
	return e.instance.Engine.PrepareQuery(e.fresh(ctx), query)
}

func (e engine) AnalyzeQuery(ctx *sql.Context, query string) (sql.Node, error) {
	return e.instance.Engine.AnalyzeQuery(e.fresh(ctx), query)
}

func (e engine) fresh(ctx *sql.Context) *sql.Context {
	inner, _ := e.conn.Start(ctx.Context, "", nil)
	return ctx.WithContext(inner)
}

func (e engine) Query(ctx *sql.Context, query string) (sql.Schema, sql.RowIter, *sql.QueryFlags, error) {
	return e.QueryWithBindings(ctx, query, nil, nil, nil)
}

func (e engine) QueryWithBindings(ctx *sql.Context, query string, _ sqlparser.Statement, bindings map[string]sqlparser.Expr, _ *sql.QueryFlags) (sql.Schema, sql.RowIter, *sql.QueryFlags, error) {
	tree, _ := sqlparser.Parse(query)
	switch tree.(type) {
	case *sqlparser.Begin:
		e.conn.Begin(embedded.ReadCommitted)
	case *sqlparser.Rollback:
		e.conn.Rollback()
	case *sqlparser.Commit:
		if err := e.conn.Commit(); err != nil {
			return nil, nil, nil, err
		}
	}
	schema, rows, err := e.conn.Query(ctx, query, bindings)
	return schema, rows, nil, err
}

func runSuites(t *testing.T, suites map[string]func(*testing.T, enginetest.Harness)) {
	for name, suite := range suites {
		t.Run(name, func(t *testing.T) { suite(t, &harness{t: t}) })
	}
}
