package main

import (
	"bufio"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"millrace/tests/rig"
)

// transcript reads what a command prints while it runs.
type transcript struct {
	t      *testing.T
	output *bufio.Reader
	strings.Builder
}

func newTranscript(t *testing.T, output io.ReadCloser) *transcript {
	patience := time.AfterFunc(rig.Patience, func() { output.Close() })
	t.Cleanup(func() { patience.Stop() })
	return &transcript{t: t, output: bufio.NewReader(output)}
}

// await reads up to the next place where text is printed.
func (s *transcript) await(text string) {
	s.t.Helper()
	for from := s.Len(); !strings.HasSuffix(s.String()[from:], text); {
		b, err := s.output.ReadByte()
		if err != nil {
			s.t.Fatalf("%v before %q, in\n%s", err, text, s.String())
		}
		s.WriteByte(b)
	}
}

const financeMirror = `CREATE DATABASE shop; CREATE DATABASE books; USE shop; CREATE TABLE t (id varchar(20) PRIMARY KEY);
	EXEC sp_cdc_enable_db; EXEC sp_cdc_enable_table 'dbo', 't', @role_name = NULL;
	EXEC sp_cdc_add_subscription 'Finance', 'shop', 'books'; EXEC sp_cdc_map_table 'Finance', 'dbo.t';
	EXEC sp_cdc_start_mirror 'Finance'; EXEC sp_cdc_wait 'Finance'`

func TestStatusWatchesAnInstanceFill(t *testing.T) {
	t.Parallel()
	m := rig.StartMillrace(t)
	equal(t, run(t, m.Command("status")), outcome{stdout: noSubscriptions + "\n\n" + noJobs + "\n"})

	watch := m.Command("status", "--watch", "--url", m.URL("master"))
	watch.Env = append(watch.Env, "LC_ALL=C.UTF-8")
	shown := newTranscript(t, must(watch.StdoutPipe()))
	equal(t, watch.Start(), nil)
	shown.await(noJobs)
	m.Exec(quickDialect)
	m.Exec(financeMirror)
	m.Exec("INSERT INTO t VALUES ('a'), ('b'); EXEC sp_cdc_wait 'Finance'")
	shown.await("█")
	equal(t, watch.Process.Signal(os.Interrupt), nil)
	shown.Write(must(io.ReadAll(shown.output)))
	equal(t, watch.Wait(), nil)
	equal(t, strings.ContainsAny(shown.String(), "\x1b\r"), false)

	once := m.Command("status")
	once.Env = append(once.Env, "LC_ALL=C")
	matches(t, run(t, once).stdout, `^SUBSCRIPTION  SOURCE  TARGET  STATE        LAG  ROWS/S  LAST MINUTE +TABLES
Finance       shop    books   MIRRORING +\d+\.\ds +[\d.]+  _+#_*  1 active

JOB               DATABASE  STATE      LAG  ROWS/S  LAST MINUTE
cdc.shop_cleanup  shop      RUNNING      -       0  _{30}
$`)
}

func TestWatchingEndsAtAWrongPassword(t *testing.T) {
	t.Parallel()
	m := rig.StartMillrace(t)
	m.Exec(quickDialect)
	m.Exec("CREATE LOGIN ann WITH PASSWORD = '" + rig.Password + "'")
	watch := m.Command("status", "--watch", "--url", strings.Replace(m.URL("master"), "admin", "ann", 1))
	shown := newTranscript(t, must(watch.StdoutPipe()))
	watch.Stderr = watch.Stdout
	equal(t, watch.Start(), nil)
	shown.await(noJobs)
	m.Exec("DROP LOGIN ann")
	shown.await("millrace: Msg 18456")
	equal(t, watch.Wait() != nil, true)
}
