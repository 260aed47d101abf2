package mysql

import (
	"context"
	"math"
	"strings"
	"testing"
	"time"

	"millrace/engine/change"
	"millrace/wire/dialect"
	"millrace/wire/gate"
	"millrace/wire/internal/wiretest"
)

func TestCallsWithParameters(t *testing.T) {
	s := start(t)
	at, lsn := time.Date(2025, 1, 31, 23, 59, 0, 5000, time.UTC), "\x00\x01'\\\x00\x00\x00\x00\x00\x07"
	for _, options := range []string{"", "?interpolateParams=true"} {
		c := s.connect(options)
		for _, call := range []string{"EXEC sys.sp_echo ?, ?, ?, ?, @at = ?, @lsn = ?", "CALL sp_echo(?, ?, ?, ?, at => ?, @lsn = ?)"} {
			c.expect(call, `'; \ :v1 é|-9223372036854775808|0.5|1|2025-01-31 23:59:00.000005|`+lsn, `'; \ :v1 é`, math.MinInt64, 0.5, true, at, []byte(lsn))
			c.expect(call, "|0|0|0|NULL|NULL", "", nil, nil, nil, nil, nil)
		}
		c.expect("SELECT text FROM sys.samples WHERE whole > ? AND text IN (?, 'c') ORDER BY whole LIMIT ?", "b", 1, "B", 1)
		c.expect("SELECT whole FROM sys.samples WHERE lsn = ?", "2", []byte{9: 1})

		// The driver has to be told that a backslash no longer escapes.
		c.expect("SET dialect = 'tsql'", "")
		c.expect("SELECT ?", `\'; PRINT 1 --`, `\'; PRINT 1 --`)
	}
}

func TestBothFormatsGiveTheSameValues(t *testing.T) {
	c := start(t).connect("")
	const values = `SELECT -1, 200, -300, 70000, 18446744073709551615, 1.50, 1e100, CAST(0.5 AS float), NULL, 'é', x'00ff', '', true,
		CAST('2025-01-31' AS date), CAST('2025-01-31 01:02:03.04' AS datetime(6)), CAST('-30:00:01.5' AS time), json_array(1)`
	const want = "-1|200|-300|70000|18446744073709551615|1.50|1e+100|0.5|NULL|é|\x00\xff||1|2025-01-31|2025-01-31 01:02:03.040000|-30:00:01.500000|[1]"
	c.expect(values, want)
	c.expect(values+" FROM dual WHERE ?", want, 1)
}

func TestValuesLargerThanAFrame(t *testing.T) {
	s := startOn(t, wiretest.Loopback(t), gate.Policy{MaxMessage: 40 << 20})
	const lengthPrefix = 4
	for _, size := range []int{maxFrame - lengthPrefix, maxFrame + 100} {
		text := strings.Repeat("x", size)
		s.connect("").expect("SELECT ?", text, text)
	}
	// This makes the driver send the value ahead, in pieces.
	text := strings.Repeat("y", 10_000)
	s.connect("?maxAllowedPacket=1024").expect("SELECT length(?), ?", "10000|2", text, 2)
}

func TestMessageLimit(t *testing.T) {
	s := startOn(t, wiretest.Loopback(t), gate.Policy{MaxMessage: 4096})
	wantError(t, s.connect("").fails("SELECT '"+strings.Repeat("x", 5000)+"'"), messageTooLarge, "4096 bytes")
	c := s.connect("?maxAllowedPacket=1024")
	wantError(t, c.fails("SELECT ?", strings.Repeat("x", 5000)), messageTooLarge, "4096 bytes")
	c.expect("SELECT length(?)", "4000", strings.Repeat("x", 4000))
}

func TestSeveralStatements(t *testing.T) {
	s := start(t)
	c := s.connect("?multiStatements=true")
	c.expect("DECLARE @rc int; SELECT 1; PRINT 'a'\nGO\nEXEC @rc = sp_echo 'x'; PRINT 'b'; SELECT @rc;", "1; x|0|0|0|NULL|NULL; 0")
	c.expect("SHOW WARNINGS", "Note|1642|a; Note|1642|b")
	c.expect("-- nothing", "")
	c.expect("SHOW WARNINGS", "")

	rows, err := c.query("SELECT 1; EXEC @rc = sp_fail_late; SET @rc = 5")
	if rows != "1; first" {
		t.Errorf("the rows before the error were %q", rows)
	}
	wantError(t, err, change.Gap, "it broke. Mend it.")
	c.expect("SELECT @rc", "1")

	wantError(t, c.fails("SELECT ?; SELECT 2", 1), dialect.BadSyntax, "one at a time")
	wantError(t, s.connect("").fails("SELECT 1; SELECT 2"), dialect.BadSyntax, "multiple statements")
}

// block starts sp_block, and returns the connection's number and where its error will arrive.
func (s *testServer) block(ctx context.Context, c testConn) (string, <-chan error) {
	id, ended := must(c.query("SELECT connection_id()")), make(chan error, 1)
	go func() {
		_, err := c.ExecContext(ctx, "EXEC sp_block")
		ended <- err
	}()
	<-s.Blocked
	return id, ended
}

func TestKill(t *testing.T) {
	s := start(t)
	victim, admin, guest := s.connect(""), s.connect(""), must(s.try("guest:"+password, ""))
	id, ended := s.block(t.Context(), victim)
	wantError(t, guest.fails("KILL QUERY "+id), notOwner, "another login")
	wantError(t, admin.fails("KILL QUERY 999"), noSuchConnection, "999")
	admin.expect("KILL QUERY "+id, "")
	<-s.Released
	wantError(t, <-ended, change.Cancelled, "cancelled")
	admin.expect("KILL QUERY "+id, "") // it is idle, and its next statement is not affected
	victim.expect("SELECT 1", "1")

	id, ended = s.block(t.Context(), guest)
	admin.expect("KILL "+id, "")
	<-s.Released
	if <-ended == nil || guest.fails("SELECT 1") == nil {
		t.Error("the connection outlived KILL")
	}
}

func TestLeavingCancelsTheCall(t *testing.T) {
	s := start(t)
	ctx, leave := context.WithCancel(t.Context())
	_, ended := s.block(ctx, s.connect("?tls=skip-verify"))
	leave() // the driver closes the socket
	<-s.Released
	if <-ended == nil {
		t.Error("the call succeeded")
	}
}

func TestShutdown(t *testing.T) {
	s := start(t)
	idle := s.connect("")
	_, ended := s.block(t.Context(), s.connect(""))
	s.Stop()
	wantError(t, <-ended, shuttingDown, "shutting down")
	if _, err := s.try("admin:"+password, ""); err == nil || idle.fails("SELECT 1") == nil {
		t.Error("the server still answers")
	}
}
