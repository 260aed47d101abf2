// Package sql_test runs the scripts of this folder, and the SQL of the guides, against real servers. README.md gives their format.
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
	inEachProtocol(t, "*.sql", func(t *testing.T, path string, protocol rig.Protocol) {
		newWorld(t, protocol).runScript(path, *rewrite && protocol == rig.PostgresProtocol)
	})
}

// inEachProtocol runs each file that matches a pattern twice.
func inEachProtocol(t *testing.T, pattern string, run func(t *testing.T, path string, protocol rig.Protocol)) {
	t.Parallel()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no %s: %v", pattern, err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), func(t *testing.T) {
			t.Parallel()
			// One after the other, so that the second checks what the first has rewritten.
			for _, protocol := range []rig.Protocol{rig.PostgresProtocol, rig.MySQLProtocol} {
				t.Run(string(protocol), func(t *testing.T) { run(t, path, protocol) })
			}
		})
	}
}

func (w *world) runScript(path string, rewrite bool) {
	t := w.t
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	read := parse
	if filepath.Ext(path) == ".md" {
		read = parseMarkdown
	}
	s, err := read(string(text))
	if err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	for i, st := range s.steps {
		if st.prompt == "await>" {
			w.millrace.Await(st.text, st.want...)
			continue
		}
		got, err := w.run(st)
		if err != nil {
			t.Fatalf("%s:%d: %v", path, st.line, err)
		}
		if satisfies(got, replaceAll(w.lsns, replaceAll(w.expand, st.want))) {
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
	sessions         map[string]*rig.Session // by prompt
	source, target   *rig.Database           // for compare>
	lsns             lsns
	expand, contract *strings.Replacer // placeholders to their values, and back
}

func newWorld(t *testing.T, protocol rig.Protocol) *world {
	server := rig.SharedPostgres(t)
	w := &world{t: t, source: server.NewDatabase(t), target: server.NewDatabase(t), lsns: lsns{}}
	w.sessions = map[string]*rig.Session{
		"source>": w.source.Session, "source#": w.source.Super,
		"target>": w.target.Session, "target#": w.target.Super,
	}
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
	forward = append(forward, // the README's servers
		"postgres://millrace:secret@db1/shop", w.source.SourceURL(), "postgres://millrace:secret@db2/reports", w.target.TargetURL())
	w.expand, w.contract = strings.NewReplacer(forward...), strings.NewReplacer(back...)
	return w
}

// run returns a step's output.
func (w *world) run(st step) ([]string, error) {
	if st.typed {
		return w.runTyped(st)
	}
	return outputOf(w.send(st.prompt, w.expand.Replace(st.text)))
}

func (w *world) send(prompt, text string) (result rig.Result, _ error) {
	switch prompt {
	case "millrace>":
		return w.millrace.Try(text)
	case "include>":
		w.runScript(text, false)
	case "compare>":
		tables := slices.DeleteFunc(strings.Fields(text), func(name string) bool { return name == "*" })
		result.Rows = rig.Diff(w.source, w.target, tables...)
	default:
		return w.sessions[prompt].TryResult(text)
	}
	return result, nil
}

// outputOf writes a result as a script does. An error that a server raised is output too.
func outputOf(result rig.Result, err error) ([]string, error) {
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

func replaceAll(r interface{ Replace(string) string }, lines []string) []string {
	replaced := make([]string, len(lines))
	for i, line := range lines {
		replaced[i] = r.Replace(line)
	}
	return replaced
}
