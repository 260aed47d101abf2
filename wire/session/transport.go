package session

import (
	"crypto/tls"
	"net"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/engine/change"
)

const (
	defaultMaxMessage   = 16 << 20
	defaultLoginTimeout = 30 * time.Second
)

// Transport is the policy that both protocols apply to a connection. Its zero value
// offers no TLS, and so serves loopback only.
type Transport struct {
	// TLS is offered to clients unless it is nil.
	TLS *tls.Config
	// AllowPlaintext lets a peer on another machine log in without TLS.
	AllowPlaintext bool
	// MaxMessage bounds one message from a client, in bytes. Zero means 16 MiB.
	MaxMessage int
	// LoginTimeout bounds the time from connecting to being logged in. Zero means 30 seconds.
	LoginTimeout time.Duration
}

// WithDefaults returns t with its zero limits filled in.
func (t Transport) WithDefaults() Transport {
	if t.MaxMessage == 0 {
		t.MaxMessage = defaultMaxMessage
	}
	if t.LoginTimeout == 0 {
		t.LoginTimeout = defaultLoginTimeout
	}
	return t
}

// Announce shows MaxMessage to the drivers that ask for @@max_allowed_packet. That holds for the whole process.
func (t Transport) Announce() error {
	configureEngine()
	return sql.SystemVariables.AssignValues(map[string]any{"max_allowed_packet": t.WithDefaults().MaxMessage})
}

// CheckPlaintext returns an error unless peer may log in without TLS.
func (t Transport) CheckPlaintext(peer net.Addr) error {
	if tcp, ok := peer.(*net.TCPAddr); t.AllowPlaintext || ok && tcp.IP.IsLoopback() {
		return nil
	}
	return plaintextRefused.Errorf("a connection from another machine must use TLS").
		Hintf("Turn TLS on in the client, or start the server with --allow-plaintext.")
}

var plaintextRefused = change.Code{Number: change.LoginRefused.Number, SQLState: "28000"}
