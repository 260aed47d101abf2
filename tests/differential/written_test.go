package differential_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgtype"
)

// A file in testdata has a statement on each line, which may end in a note:
//
//	-- fails          both must fail, with the same SQLSTATE
//	-- refused: name  PostgreSQL takes it, and Millrace refuses it by that name
//	-- with: a|b      the values of $1 and $2
func (p pair) runFile(name string, formats ...int16) {
	for line := range strings.Lines(testdata(p.t, name)) {
		statement, note, _ := strings.Cut(strings.TrimSpace(line), " -- ")
		if statement == "" || strings.HasPrefix(statement, "--") {
			continue
		}
		if construct, ok := strings.CutPrefix(note, "refused: "); ok {
			p.checkRefusal(statement, construct)
			continue
		}
		var params [][]byte
		if values, ok := strings.CutPrefix(note, "with: "); ok {
			for value := range strings.SplitSeq(values, "|") {
				params = append(params, []byte(value))
			}
		}
		for _, format := range formats {
			got, want := p.both(statement, format, params...)
			if difference := got.difference(want); difference != "" || (want.err != nil) != (note == "fails") {
				p.t.Errorf("%s%s", line, cmp.Or(difference, want.String()))
				break
			}
		}
	}
}

func (p pair) checkRefusal(statement, construct string) {
	p.ask(p.postgres, "BEGIN", pgtype.TextFormatCode, nil)
	got, want := p.both(statement, pgtype.TextFormatCode)
	p.ask(p.postgres, "ROLLBACK", pgtype.TextFormatCode, nil)
	if !got.refused() || !strings.Contains(got.err.Message, construct) || want.err != nil {
		p.t.Errorf("%s\ngot  %s\nwant a refusal of %s, where PostgreSQL gives %s", statement, got, construct, want)
	}
}

func TestQueries(t *testing.T) {
	t.Parallel()
	p := newPair(t, testdata(t, "tables.sql"))
	for _, name := range []string{"numbers", "text", "times", "containers", "queries", "windows", "errors", "refused"} {
		t.Run(name, func(t *testing.T) {
			pair{t, p.millrace, p.postgres}.runFile(name+".sql", pgtype.TextFormatCode, pgtype.BinaryFormatCode)
		})
	}
}

func TestStatefulScripts(t *testing.T) {
	for _, name := range []string{"writes", "sessions", "catalog"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			newPair(t).runFile(name+".sql", pgtype.TextFormatCode)
		})
	}
}
