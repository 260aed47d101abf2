package mysql

import (
	"io"
	"net"
	"testing"
	"time"

	"millrace/engine/change"
	"millrace/wire/session"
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

// afar is a loopback listener whose clients seem to be on another machine.
type afar struct{ net.Listener }

type afarConn struct{ net.Conn }

func (l afar) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return afarConn{conn}, err
}

func (afarConn) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.ParseIP("192.0.2.1")} }

func TestAnotherMachineNeedsTLS(t *testing.T) {
	s := startOn(t, afar{loopback()}, session.Transport{TLS: testTLS()})
	_, err := s.try("admin:"+password, "")
	wantError(t, err, change.Code{Number: change.LoginRefused.Number, SQLState: "28000"}, "--allow-plaintext")
	s.connect("?tls=skip-verify").expect("SELECT 1", "1")
	startOn(t, afar{loopback()}, session.Transport{AllowPlaintext: true}).connect("").expect("SELECT 1", "1")
}

func TestSilentClientIsDropped(t *testing.T) {
	s := startOn(t, loopback(), session.Transport{LoginTimeout: time.Millisecond})
	socket := must(net.Dial("tcp", s.addr))
	defer socket.Close()
	if _, err := io.ReadAll(socket); err != nil {
		t.Errorf("the connection was not closed cleanly: %v", err)
	}
}
