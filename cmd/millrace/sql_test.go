package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"millrace/tests/rig"
)

const script = `-- A GO inside a string is no separator.
DECLARE @rc int;
SELECT N'crème
GO
', 0x0a, NULL;
go

PRINT 'next';
EXEC @rc = sys.sp_hlep;
SELECT 'after';
GO
SELECT @rc
`

const scriptError = "next\nline 9: Msg 2812: could not find the stored procedure sys.sp_hlep\nHint: Did you mean sp_help?\n"

func TestSQL(t *testing.T) {
	m := rig.StartMillrace(t)
	sql := func(args ...string) *exec.Cmd {
		return m.Command(append([]string{"sql", "--format", "plain"}, args...)...)
	}
	piped := func(text string, args ...string) *exec.Cmd {
		cmd := sql(args...)
		cmd.Stdin = strings.NewReader(text)
		return cmd
	}
	stopped := outcome{"crème\nGO\n|0x0A|NULL\n", scriptError, 1}

	t.Run("an error stops the script unless it is to keep going", func(t *testing.T) {
		equal(t, run(t, sql("-c", script)), stopped)
		equal(t, run(t, piped(script, "--keep-going")), outcome{stopped.stdout + "after\n1\n", scriptError, 1})
	})

	t.Run("a batch with a syntax error is not run, and the others are", func(t *testing.T) {
		const broken = "SELECT 1\nGO\nSELECT 2;\nEXEC sp_help @a = ,;\nGO\nSELECT 3\n\nSELECT nope"
		const first = "line 4: Msg 102: incorrect syntax near ','\n" +
			"Hint: Write EXEC name 'it''s', 2, @parameter = @variable: with commas, and no parentheses. Put a function's result in a variable first.\n"
		equal(t, run(t, piped(broken)), outcome{"1\n", first, 1})
		got := run(t, piped(broken, "--keep-going"))
		equal(t, got.stdout, "1\n3\n")
		equal(t, strings.HasPrefix(got.stderr, first+"line 8: Msg 207: "), true)
	})

	t.Run("a script runs the same however it was saved", func(t *testing.T) {
		crlf := strings.ReplaceAll(script, "\n", "\r\n")
		for _, saved := range []string{
			crlf, strings.ReplaceAll(script, "\n", "\r"), "\ufeff" + script, strings.TrimSpace(script),
			must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)),
			must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(script)),
		} {
			path := filepath.Join(t.TempDir(), "script.sql")
			equal(t, os.WriteFile(path, []byte(saved), 0o600), nil)
			equal(t, run(t, sql("-f", path)), stopped)
		}
		refused(t, piped(must(charmap.Windows1252.NewEncoder().String(script))), "line 3 of the script is not UTF-8")
	})

	t.Run("a script written for SQL Server runs unchanged, and again", func(t *testing.T) {
		text := string(must(os.ReadFile("testdata/setup.sql")))
		const rows = "2|small|-!\n3|large|größer!\nMill|Sacks|22\n"
		for _, saved := range []string{
			text, strings.ToLower(text), strings.ToUpper(text),
			must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(strings.TrimSpace(text), "\n", "\r\n"))),
		} {
			path := filepath.Join(t.TempDir(), "setup.sql")
			equal(t, os.WriteFile(path, []byte(strings.ReplaceAll(saved, "%D", "%d")), 0o600), nil)
			got := run(t, sql("-f", path))
			if !strings.EqualFold(got.stdout, rows) || !strings.HasSuffix(strings.ToLower(got.stderr), "3 sacks were filled\ndone in 2025\n") {
				t.Errorf("got %+v", got)
			}
		}
	})

	t.Run("what is not supported is refused by name and line, before its batch runs", func(t *testing.T) {
		for statement, name := range map[string]string{
			"BEGIN TRY PRINT 1 END TRY": "TRY … CATCH", "DECLARE c CURSOR FOR SELECT 1": "DECLARE CURSOR", "GOTO done": "GOTO",
			"EXEC sp_executesql N'PRINT 1'": "sp_executesql", "EXEC ('PRINT 1')": "EXEC of a string", "DBCC CHECKDB": "DBCC",
			"GO 5": "GO with", ":setvar db shop": "the sqlcmd command :setvar", "IF 1 = 0 BACKUP DATABASE a TO DISK = 'a'": "BACKUP",
		} {
			refused(t, piped("\nGO\nSELECT 'not run'\n"+statement), "line 4: Msg 50005: "+name)
		}
	})

	t.Run("options", func(t *testing.T) {
		equal(t, run(t, piped("")), outcome{})
		equal(t, run(t, piped("SELECT 1", "-c", "")), outcome{})
		equal(t, run(t, sql("-d", "MSDB", "--dialect", "mysql", "-c", `SELECT database(), "a"`)), outcome{stdout: "msdb|a\n"})
		equal(t, run(t, sql("--format", "csv", "-c", "SELECT 1 AS a WHERE 1 = 0; SELECT 2 AS b")), outcome{stdout: "a\nb\n2\n"})
		refused(t, sql("-d", "nowhere", "-c", "SELECT 1"), "Msg 911")
		refused(t, sql("-f", filepath.Join(t.TempDir(), "missing.sql")), "missing.sql")
		refused(t, sql("script.sql"), "only options", "-f")
		refused(t, sql("-f", "a", "-c", "b"), "command", "file")
		refused(t, sql("--format", "xml"), "table, plain, csv or json")
		refused(t, sql("--dialect", "cobol"), "tsql")
		refused(t, sql("--url", "postgres://admin:a b@:x"), "cannot read --url")
	})

	t.Run("settings meant for PostgreSQL are ignored", func(t *testing.T) {
		cmd := sql("-c", "SELECT 1")
		cmd.Env = append(cmd.Env, "PGDATABASE=shop", "PGUSER=app", "PGPORT=1", "PGSSLMODE=verify-full", "PGOPTIONS=-x", "PGSERVICE=none")
		equal(t, run(t, cmd), outcome{stdout: "1\n"})
	})

	t.Run("Ctrl-C ends the script", func(t *testing.T) {
		cmd := sql("--dialect", "mysql", "--keep-going", "-c", "PRINT 'started';\nSELECT sleep(3600)\nGO\nPRINT 'more'")
		stderr := bufio.NewReader(must(cmd.StderrPipe()))
		equal(t, cmd.Start(), nil)
		equal(t, must(stderr.ReadString('\n')), "started\n")
		equal(t, cmd.Process.Signal(os.Interrupt), nil)
		rest := string(must(io.ReadAll(stderr)))
		// The signal may land in a statement, or between two.
		cancelled := strings.Contains(rest, "Msg 50007") || strings.Contains(rest, "interrupted at")
		if err := cmd.Wait(); err == nil || !cancelled || strings.Contains(rest, "more") {
			t.Errorf("got %v and %q", err, rest)
		}
	})

	t.Run("a URL takes its password from the environment", func(t *testing.T) {
		url := "postgres://admin@" + m.Addr(rig.PostgresProtocol) + "/msdb"
		equal(t, run(t, sql("-I", "none", "--url", url, "-c", "SELECT db_name()")), outcome{stdout: "msdb\n"})
	})

	t.Run("every format", func(t *testing.T) {
		for format, want := range map[string]string{
			"table": "n  s  b     z\n-  -  ----  ----\n1  a  0x0A  NULL\n(1 row)\n\n",
			"plain": "1|a|0x0A|NULL\n",
			"csv":   "n,s,b,z\n1,a,0x0A,\n",
			"json":  "[\n  {\"n\": 1, \"s\": \"a\", \"b\": \"0x0A\", \"z\": null}\n]\n",
		} {
			equal(t, run(t, sql("--format", format, "-c", "SELECT 1 AS n, 'a' AS s, 0x0a AS b, NULL AS z")), outcome{stdout: want})
		}
	})

	t.Run("version", func(t *testing.T) {
		equal(t, strings.HasPrefix(run(t, m.Command("--version")).stdout, "millrace version "), true)
	})
}
