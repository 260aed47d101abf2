package postgres

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgproto3/v2"

	"millrace/wire/gate"
	"millrace/wire/internal/wiretest"
)

func TestAnUnknownLoginFailsLikeAWrongPassword(t *testing.T) {
	s := start(t, gate.Policy{})
	_, err := s.try(s.config("password=wrong"))
	wrong := wantError(t, err, "28P01", "Msg 18456: ")
	_, err = s.try(s.config("user=nobody"))
	unknown := wantError(t, err, "28P01", "Msg 18456: ")
	unknown.Message = strings.Replace(unknown.Message, "nobody", "admin", 1)
	equal(t, unknown, wrong)

	salt := func(login string) string {
		c := s.dial()
		c.send(hello(login), &pgproto3.SASLInitialResponse{AuthMechanism: mechanism, Data: []byte("n,,n=,r=abc")})
		c.expect("AuthenticationSASL")
		_, factors, _ := strings.Cut(string(must(c.frontend.Receive()).(*pgproto3.AuthenticationSASLContinue).Data), ",s=")
		return factors
	}
	equal(t, salt("nobody"), salt("NOBODY"))
	equal(t, len(salt("nobody")), len(salt("admin")))
	equal(t, salt("nobody") == salt("no one"), false)
}

func TestNoLoginGoesWithoutItsPassword(t *testing.T) {
	s := start(t, gate.Policy{})
	config := s.config("")
	config.Password = ""
	_, err := s.try(config)
	wantError(t, err, "28P01", "Msg 18456: ")
	equal(t, s.connect("user=ADMIN").Ping(t.Context()), nil)
}

func TestOtherMachinesNeedTLS(t *testing.T) {
	s := startOn(t, wiretest.Distant(t), gate.Policy{TLS: wiretest.TLS()})
	_, err := s.try(s.config(""))
	wantError(t, err, "28000", "must use TLS")
	equal(t, s.connect("sslmode=require").Ping(t.Context()), nil)

	s = startOn(t, wiretest.Distant(t), gate.Policy{AllowPlaintext: true})
	equal(t, s.connect("sslmode=prefer").Ping(t.Context()), nil)
}

func TestTextSentBeforeTheHandshakeIsNotTakenAsEncrypted(t *testing.T) {
	c := start(t, gate.Policy{TLS: wiretest.TLS()}).dial()
	c.send(&pgproto3.SSLRequest{}, hello("admin"))
	answer, _ := io.ReadAll(c.socket) // ends in a reset or not, as timing has it
	equal(t, strings.Contains(string(answer), mechanism), false)
}

func TestEncryptionThatIsNotOfferedIsDeclined(t *testing.T) {
	c := start(t, gate.Policy{}).dial()
	for _, request := range []pgproto3.FrontendMessage{&pgproto3.GSSEncRequest{}, &pgproto3.SSLRequest{}} {
		c.send(request)
		answer := make([]byte, 1)
		must(c.socket.Read(answer))
		equal(t, string(answer), "N")
	}
	c.send(hello("admin"))
	c.expect("AuthenticationSASL")
}

func TestANewerClientIsToldToFallBack(t *testing.T) {
	s := start(t, gate.Policy{})
	config := s.config("max_protocol_version=3.2")
	equal(t, must(s.try(config)).Ping(t.Context()), nil)

	c, startup := s.dial(), hello("admin")
	startup.Parameters["_pq_.future"] = "on"
	c.send(startup)
	const want = "v\x00\x00\x00\x18\x00\x03\x00\x00\x00\x00\x00\x01_pq_.future\x00"
	answer := make([]byte, len(want))
	must(io.ReadFull(c.socket, answer))
	equal(t, string(answer), want)
	c.expect("AuthenticationSASL")
}

func TestStartupParameters(t *testing.T) {
	s := start(t, gate.Policy{})
	conn := s.connect(`options='-c application_name=my\\ app --dialect=tsql'`).PgConn()
	equal(t, conn.ParameterStatus("application_name"), "my app")
	equal(t, conn.ParameterStatus("client_encoding"), "UTF8")
	equal(t, conn.ParameterStatus("standard_conforming_strings"), "on")
	must(conn.Exec(t.Context(), "SET application_name = 'next'").ReadAll())
	equal(t, conn.ParameterStatus("application_name"), "next")

	s.connect("dbname=admin")
	_, err := s.try(s.config("dbname=nowhere"))
	wantError(t, err, "3D000", "Msg 911: ")
	_, err = s.try(s.config("options=-x"))
	wantError(t, err, "22023", "start-up option -x")
	_, err = s.try(s.config("replication=database"))
	wantError(t, err, "0A000", "replication")
}

func TestTheLoginDeadlineDropsOnlyClientsThatHaveNotLoggedIn(t *testing.T) {
	s := start(t, gate.Policy{LoginTimeout: time.Second})
	conn := s.connect("")
	s.dial().expect("FATAL 57014, closed")
	equal(t, conn.Ping(t.Context()), nil)
}
