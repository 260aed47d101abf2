package mysql

import (
	"io"
	"net"
	"testing"
	"time"

	"millrace/engine/change"
	"millrace/wire/gate"
	"millrace/wire/internal/wiretest"
)

func TestLogin(t *testing.T) {
	s := start(t)
	for _, credentials := range []string{"admin", "admin:wrong", "nobody:" + password, "root", ""} {
		_, err := s.try(credentials, "")
		wantError(t, err, loginFailed, "Access denied")
	}
	_, err := s.try("admin:"+password, "nowhere")
	wantError(t, err, change.Code{Number: 911, SQLState: "3D000"}, "nowhere")
	_, err = s.try("admin:"+password, "?collation=big5_chinese_ci")
	wantError(t, err, change.NotSupported, "utf8mb4")
	must(s.try("ADMIN:"+password, "MSDB?tls=skip-verify&charset=utf8mb4&maxAllowedPacket=0")).expect("SELECT database(), user()", "msdb|admin@%")
}

func TestAnotherMachineNeedsTLS(t *testing.T) {
	s := startOn(t, wiretest.Distant(t), gate.Policy{TLS: wiretest.TLS()})
	_, err := s.try("admin:"+password, "")
	wantError(t, err, change.Code{Number: change.LoginRefused.Number, SQLState: "28000"}, "--allow-plaintext")
	s.connect("?tls=skip-verify").expect("SELECT 1", "1")
	startOn(t, wiretest.Distant(t), gate.Policy{AllowPlaintext: true}).connect("").expect("SELECT 1", "1")
}

func TestSilentClientIsDropped(t *testing.T) {
	s := startOn(t, wiretest.Loopback(t), gate.Policy{LoginTimeout: time.Millisecond})
	socket := must(net.Dial("tcp", s.Addr))
	defer socket.Close()
	if _, err := io.ReadAll(socket); err != nil {
		t.Errorf("the connection was not closed cleanly: %v", err)
	}
}
