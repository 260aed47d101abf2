package sql_test

import (
	"path/filepath"
	"strings"
	"testing"

	"millrace/tests/rig"
)

// server is either kind of database server.
type server interface {
	Addr() string
	Root(t testing.TB, database string) *rig.Session
}

// guides has what each guide says that its reader needs: a source with a database shop, and a database on the target.
var guides = map[string]struct {
	mariaDB bool
	target  string
}{
	"move-a-database.md": {mariaDB: true, target: "shop"},
	"reporting-copy.md":  {target: "reports"},
	"etl.md":             {target: "warehouse"},
}

// Each run has servers of its own, so that a guide's logins and grants are all that there is.
func TestGuides(t *testing.T) {
	inEachProtocol(t, "../../docs/guides/*.md", func(t *testing.T, path string, protocol rig.Protocol) {
		needs, ok := guides[filepath.Base(path)]
		if !ok {
			t.Fatalf("%s is not among the guides", path)
		}
		var source server
		if needs.mariaDB {
			source = rig.StartMySQL(t, rig.MariaDB)
			source.Root(t, "").Exec("CREATE DATABASE shop")
		} else {
			source = rig.StartPostgres(t)
			source.Root(t, "postgres").Exec("CREATE DATABASE shop")
		}
		target := rig.StartPostgres(t)
		target.Root(t, "postgres").Exec("CREATE DATABASE " + needs.target)

		w := &world{
			t: t, millrace: rig.StartMillrace(t).Connect(protocol), lsns: lsns{},
			sessions: map[string]*rig.Session{
				"source#": source.Root(t, "shop"), "target#": target.Root(t, needs.target), "target>": target.Login(t, "app", needs.target),
			},
			expand:   strings.NewReplacer("@db1/", "@"+source.Addr()+"/", "@db2/", "@"+target.Addr()+"/", "secret", rig.Password),
			contract: strings.NewReplacer(),
		}
		w.runScript(path, false)
	})
}

// runTyped runs a page's block as psql and mysql would: a statement at a time, with a header above the rows.
// A block whose output is not shown only has to succeed.
func (w *world) runTyped(st step) (lines []string, _ error) {
	for statement := range strings.SplitSeq(strings.TrimSuffix(w.lsns.Replace(w.expand.Replace(st.text)), ";\n"), ";\n") {
		result, err := w.send(st.prompt, statement)
		if err == nil && st.into != "" {
			w.load(st.into, result.Rows)
		}
		if st.want == nil {
			result = rig.Result{}
		} else if err == nil && result.Columns != "" {
			result.Rows = append([]string{result.Columns}, result.Rows...)
		}
		output, failure := outputOf(result, err)
		for _, line := range output {
			lines = append(lines, asTyped(line))
		}
		w.lsns.learn(lines, st.want)
		if err != nil {
			return lines, failure
		}
	}
	return lines, nil
}

// load does the part of the reader's program, which carries rows to the target.
func (w *world) load(table string, rows []string) {
	for _, row := range rows {
		w.sessions["target#"].Exec("INSERT INTO " + table + " VALUES (" + strings.ReplaceAll(rig.Literal(row), "|", "', '") + ")")
	}
}
