package limits

import (
	"net"
	"strings"
	"testing"
	"time"

	"millrace/tests/rig"
)

func TestAFullServerRefusesAllButSysadmins(t *testing.T) {
	s := start(t, "--max-connections", "3")
	first := s.connect(rig.PostgresProtocol, "ann")
	s.connect(rig.MySQLProtocol, "ann")
	turnsAway := func(login string) {
		for protocol, code := range map[rig.Protocol]string{rig.PostgresProtocol: "53300", rig.MySQLProtocol: "1040"} {
			_, err := s.dial(protocol, login, rig.Password)
			wantError(t, err, "limit of 3 connections")
			wantError(t, err, code)
		}
	}
	turnsAway("ann")

	first.close()
	rig.Await(t, func() error {
		_, err := s.dial(rig.MySQLProtocol, "ann", rig.Password)
		return err
	})
	for range 10 {
		s.connect(rig.MySQLProtocol, "admin").exec("SELECT 1")
	}
	turnsAway("admin")
}

func TestSilentConnectionsKeepNobodyOut(t *testing.T) {
	s := start(t, "--max-connections", "2", "--max-login-time", "1h")
	var silent []net.Conn
	for range 200 {
		silent = append(silent, s.silent(rig.PostgresProtocol))
	}
	s.connect(rig.PostgresProtocol, "ann").exec("SELECT 1")
	if said := s.lastWords(silent[0]); !strings.Contains(said, "waiting to log in") {
		t.Errorf("the oldest was told %q", said)
	}
}

func TestLoginTime(t *testing.T) {
	t.Parallel()
	s := server{rig.StartMillrace(t, "--max-login-time", "50ms"), t}
	for _, protocol := range protocols {
		if said := s.lastWords(s.silent(protocol)); !strings.Contains(said, "did not log in within 50ms") {
			t.Errorf("on %s, the client was told %q", protocol, said)
		}
	}
}

func TestMessageSize(t *testing.T) {
	s := start(t, "--max-message-size", "100KiB")
	s.Expect("SELECT @@max_allowed_packet", "102400")
	for _, protocol := range protocols {
		c := s.connect(protocol, "ann")
		c.exec("SELECT '" + strings.Repeat("x", 99<<10) + "'")
		wantError(t, c.try("SELECT '"+strings.Repeat("x", 100<<10)+"'"), "102400")
	}
}

// Only the least time is checked, which no slow machine can fail.
func TestFailedLoginsAreSlowed(t *testing.T) {
	s := start(t)
	for _, login := range []string{"ann", "nobody"} {
		for i, least := range []time.Duration{100 * time.Millisecond, 200 * time.Millisecond, 400 * time.Millisecond} {
			began := time.Now()
			_, err := s.dial(protocols[i%2], login, "wrong")
			if took := time.Since(began); err == nil || took < least {
				t.Errorf("failure %d of %s took %v, and gave %v", i+1, login, took, err)
			}
		}
	}
	s.connect(rig.MySQLProtocol, "ann").exec("SELECT 1")
}
