// Package differential_test runs the same statements on Millrace and on a real PostgreSQL, and compares the answers.
package differential_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"millrace/tests/rig"
)

const notSupported = "Msg 50005"

// pair is a connection to each, in databases that have the same tables.
type pair struct {
	t                  *testing.T
	millrace, postgres *pgconn.PgConn
}

func newPair(t *testing.T, scripts ...string) pair {
	reference, m := rig.SharedPostgres(t).NewDatabase(t, "LOCALE 'C.UTF-8'"), rig.StartMillrace(t)
	reference.Exec("CREATE SCHEMA dbo")
	m.Exec("CREATE DATABASE shop")
	connect := func(url string) *pgconn.PgConn {
		conn, err := pgconn.Connect(t.Context(), url)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close(t.Context()) })
		for _, script := range append([]string{"SET TimeZone = 'UTC'; SET search_path = dbo; SET jit = off"}, scripts...) {
			if _, err := conn.Exec(t.Context(), script).ReadAll(); err != nil {
				t.Fatalf("%s: %v", url, err)
			}
		}
		return conn
	}
	return pair{t, connect(m.URL("shop")), connect(reference.OwnerURL())}
}

func testdata(t *testing.T, name string) string {
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// answer is all that a client learns from a statement.
type answer struct {
	columns, rows []string
	tag           string
	err           *pgconn.PgError
}

func (a answer) String() string {
	if a.err != nil {
		return a.err.Error()
	}
	return fmt.Sprintf("%.400s %.800s %s", strings.Join(a.columns, ", "), strings.Join(a.rows, "; "), a.tag)
}

func (a answer) refused() bool {
	return a.err != nil && strings.HasPrefix(a.err.Message, notSupported) && a.err.Code == "0A000"
}

// difference is empty if a is what was wanted.
func (a answer) difference(want answer) string {
	if a.err != nil && want.err != nil && a.err.Code == want.err.Code {
		return ""
	}
	if a.err != nil || want.err != nil || len(a.rows) != len(want.rows) || len(a.columns) != len(want.columns) || a.tag != want.tag {
		return fmt.Sprintf("got  %s\nwant %s", a, want)
	}
	wanted := slices.Concat(want.columns, want.rows)
	for i, got := range slices.Concat(a.columns, a.rows) {
		if got != wanted[i] {
			return fmt.Sprintf("got  %s\nwant %s", got, wanted[i])
		}
	}
	return ""
}

func described(fields []pgconn.FieldDescription) (columns []string) {
	for _, field := range fields {
		columns = append(columns, fmt.Sprintf("%s:%d(%d)", field.Name, field.DataTypeOID, field.TypeModifier))
	}
	return columns
}

func (p pair) ask(conn *pgconn.PgConn, statement string, format int16, params [][]byte) (a answer) {
	reader := conn.ExecParams(p.t.Context(), statement, params, nil, nil, []int16{format})
	a.columns = described(reader.FieldDescriptions())
	for reader.NextRow() {
		var cells []string
		for _, cell := range reader.Values() {
			switch {
			case cell == nil:
				cells = append(cells, "∅")
			case format == pgtype.BinaryFormatCode:
				cells = append(cells, fmt.Sprintf("%x", cell))
			default:
				cells = append(cells, string(cell))
			}
		}
		a.rows = append(a.rows, strings.Join(cells, "|"))
	}
	tag, err := reader.Close()
	if a.err, _ = errors.AsType[*pgconn.PgError](err); err != nil && a.err == nil {
		p.t.Fatalf("%s: %v", statement, err)
	}
	if a.tag = tag.String(); !isOrdered(statement) {
		slices.Sort(a.rows)
	}
	return a
}

// isOrdered reports whether the statement's last ORDER BY is outside all parentheses.
func isOrdered(statement string) bool {
	at := strings.LastIndex(statement, "ORDER BY")
	return at >= 0 && strings.Count(statement[at:], "(") == strings.Count(statement[at:], ")")
}

// both returns Millrace's answer and PostgreSQL's.
func (p pair) both(statement string, format int16, params ...[]byte) (got, want answer) {
	return p.ask(p.millrace, statement, format, params), p.ask(p.postgres, statement, format, params)
}
