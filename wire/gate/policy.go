package gate

import (
	"cmp"
	"crypto/tls"
	"net"
	"time"

	"millrace/engine/change"
	"millrace/wire/sqlengine"
)

// Policy says who may connect, and how. Its zero value offers no TLS, and so serves loopback only.
type Policy struct {
	// TLS is offered to clients unless it is nil.
	TLS *tls.Config
	// AllowPlaintext lets a peer on another machine log in without TLS.
	AllowPlaintext bool
	// Connections is how many may be logged in. Sysadmins have a few more.
	Connections int
	// MaxMessage bounds one message from a client, in bytes.
	MaxMessage int
	// LoginTimeout bounds the time from connecting to being logged in.
	LoginTimeout time.Duration
	// LoginDelay is the longest that one failed login is made to wait. Zero slows none.
	LoginDelay time.Duration
}

// DefaultPolicy has the limits of a server that is given none.
var DefaultPolicy = Policy{Connections: 10_000, MaxMessage: sqlengine.DefaultMaxMessage, LoginTimeout: 30 * time.Second, LoginDelay: 2 * time.Second}

// withDefaults fills in the limits that cannot be zero.
func (p Policy) withDefaults() Policy {
	p.Connections = cmp.Or(p.Connections, DefaultPolicy.Connections)
	p.MaxMessage = cmp.Or(p.MaxMessage, DefaultPolicy.MaxMessage)
	p.LoginTimeout = cmp.Or(p.LoginTimeout, DefaultPolicy.LoginTimeout)
	return p
}

var loginRefused = change.Code{Number: change.LoginRefused.Number, SQLState: "28000"}

// CheckPlaintext returns an error unless peer may log in without TLS.
func (p Policy) CheckPlaintext(peer net.Addr) error {
	if tcp, ok := peer.(*net.TCPAddr); p.AllowPlaintext || ok && tcp.IP.IsLoopback() {
		return nil
	}
	return loginRefused.Errorf("a connection from another machine must use TLS").
		Hintf("Turn TLS on in the client, or start the server with --allow-plaintext.")
}
