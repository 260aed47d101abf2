// Package sql_test runs the scripts of this folder against real servers. README.md gives their format.
package sql_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"millrace/tests/rig"
)

var rewrite = flag.Bool("rewrite", false, "replace the expected output of steps that do not match")

func TestScripts(t *testing.T) {
	paths, err := filepath.Glob("*.sql")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no scripts: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(path, ".sql"), func(t *testing.T) {
			t.Parallel()
			// One after the other, so that the second checks what the first has rewritten.
			t.Run("postgres", func(t *testing.T) { newWorld(t, rig.PostgresProtocol).runScript(path, *rewrite) })
			t.Run("mysql", func(t *testing.T) { newWorld(t, rig.MySQLProtocol).runScript(path, false) })
		})
	}
}

func (w *world) runScript(path string, rewrite bool) {
	t := w.t
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	s, err := parse(string(text))
	if err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	for i, st := range s.steps {
		if st.prompt == "await>" {
			w.millrace.Await(st.text, st.want...)
			continue
		}
		got, err := w.run(st.prompt, w.expand.Replace(st.text))
		if err != nil {
			t.Fatalf("%s:%d: %v", path, st.line, err)
		}
		if satisfies(got, replaceAll(w.expand, st.want)) {
			continue
		}
		if s.steps[i].want = replaceAll(w.contract, got); !rewrite {
			t.Fatalf("%s:%d\n%s %s\n---- got\n%s\n---- want\n%s", path, st.line, st.prompt, st.text,
				strings.Join(got, "\n"), strings.Join(st.want, "\n"))
		}
	}
	if rewrite && s.String() != string(text) {
		if err := os.WriteFile(path, []byte(s.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// world is what one run of a script acts on.
type world struct {
	t                *testing.T
	millrace         *rig.Client
	source, target   *rig.Database
	expand, contract *strings.Replacer // placeholders to their values, and back
}

func newWorld(t *testing.T, protocol rig.Protocol) *world {
	server := rig.SharedPostgres(t)
	w := &world{t: t, source: server.NewDatabase(t), target: server.NewDatabase(t)}
	w.millrace = rig.StartMillrace(t).Connect(protocol)

	var forward, back []string
	for _, p := range [][2]string{ // a value comes before any that is part of it
		{"{source_url}", w.source.SourceURL()}, {"{target_url}", w.target.TargetURL()},
		{"{owner}", w.source.Owner}, {"{source_role}", w.source.SourceRole}, {"{target_role}", w.target.TargetRole},
		{"{target_db}", w.target.Name}, {"{source_db}", w.source.Name},
		{"{server}", server.Addr()}, {"{password}", rig.Password},
	} {
		forward, back = append(forward, p[0], p[1]), append(back, p[1], p[0])
	}
	w.expand, w.contract = strings.NewReplacer(forward...), strings.NewReplacer(back...)
	return w
}

// run returns a step's output. An error that a server raised is output too.
func (w *world) run(prompt, text string) ([]string, error) {
	var result rig.Result
	var err error
	switch prompt {
	case "millrace>":
		result, err = w.millrace.Try(text)
	case "include>":
		w.runScript(text, false)
	case "compare>":
		tables := slices.DeleteFunc(strings.Fields(text), func(name string) bool { return name == "*" })
		result.Rows = rig.Diff(w.source, w.target, tables...)
	default:
		sessions := map[string]*rig.Session{
			"source>": w.source.Session, "source#": w.source.Super,
			"target>": w.target.Session, "target#": w.target.Super,
		}
		result.Rows, err = sessions[prompt].TryQuery(text)
	}

	var lines []string
	for _, notice := range result.Notices {
		lines = append(lines, noticePrefix+notice)
	}
	for _, row := range result.Rows {
		if row == "" {
			row = "(empty)"
		}
		lines = append(lines, row)
	}
	if raised, ok := errors.AsType[*rig.Error](err); ok {
		lines, err = append(lines, fmt.Sprintf("ERROR %d: %s", raised.Number, raised.Text)), nil
	} else if raised, ok := errors.AsType[*pgconn.PgError](err); ok {
		lines, err = append(lines, fmt.Sprintf("ERROR %s: %s", raised.Code, raised.Message)), nil
	}
	return replaceAll(strings.NewReplacer("\n", `\n`), lines), err
}

func replaceAll(r *strings.Replacer, lines []string) []string {
	replaced := make([]string, len(lines))
	for i, line := range lines {
		replaced[i] = r.Replace(line)
	}
	return replaced
}
