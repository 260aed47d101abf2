package mysql

import (
	"context"
	"crypto/sha1" //nolint:gosec // mysql_native_password is defined on SHA-1
	"crypto/tls"
	"log/slog"

	"github.com/dolthub/go-mysql-server/sql"
	vitess "github.com/dolthub/vitess/go/mysql"

	"millrace/engine/change"
	"millrace/wire/dialect"
)

const (
	protocolVersion = 10
	nativePassword  = string(vitess.MysqlNativePassword)
	// maxLoginMessage leaves room for a driver's connection attributes.
	maxLoginMessage = 64 << 10

	capabilities = vitess.CapabilityClientLongPassword | vitess.CapabilityClientFoundRows | vitess.CapabilityClientLongFlag |
		vitess.CapabilityClientConnectWithDB | vitess.CapabilityClientProtocol41 | vitess.CapabilityClientTransactions |
		vitess.CapabilityClientSecureConnection | vitess.CapabilityClientMultiStatements | vitess.CapabilityClientMultiResults |
		vitess.CapabilityClientPluginAuth | vitess.CapabilityClientPluginAuthLenencClientData | vitess.CapabilityClientConnAttr
)

// hello is a client's answer to the greeting. A request for TLS has only the first two fields.
type hello struct {
	capabilities    uint32
	collation       sql.CollationID
	login, database string
	method          string
	proof           []byte
}

func (h hello) can(capability uint32) bool { return h.capabilities&capability != 0 }

// logIn settles encryption, and has the client prove that it knows a login's password.
func (c *conn) logIn(ctx context.Context) (hello, error) {
	salt, err := vitess.NewSalt()
	if err != nil {
		return hello{}, err
	}
	c.greet(string(salt))
	h, err := c.readHello()
	switch {
	case err != nil:
	case h.can(vitess.CapabilityClientSSL):
		h, err = c.startTLS(ctx)
	default:
		err = c.server.transport.CheckPlaintext(c.socket.RemoteAddr())
	}
	if err != nil {
		return h, err
	}
	if h.method != "" && h.method != nativePassword {
		c.send(c.packet().byte(vitess.AuthSwitchRequestPacket).cString(nativePassword).cString(string(salt)))
		if h.proof, err = c.ask(); err != nil {
			return h, err
		}
	}
	login, known := c.server.sessions.Login(h.login)
	right := known && len(h.proof) == sha1.Size && vitess.VerifyHashedMysqlNativePassword(h.proof, salt, login.MySQLNative)
	if err := c.guest.Judge(h.login, right); err != nil {
		return h, err
	}
	if !right {
		slog.Warn("login failed", "protocol", "mysql", "login", h.login[:min(len(h.login), 128)], "peer", c.socket.RemoteAddr().String())
		return h, loginFailed.Errorf("Access denied for user '%.128s'", h.login).Hintf("Check the login's name and its password.")
	}
	h.login, c.login, c.foundRows = login.Name, login, h.can(vitess.CapabilityClientFoundRows)
	return h, checkCharacterSet(h.collation)
}

func (c *conn) greet(salt string) {
	offered := uint32(capabilities)
	if c.server.transport.TLS != nil {
		offered |= vitess.CapabilityClientSSL
	}
	c.send(c.packet().byte(protocolVersion).cString(dialect.MySQLVersion).uint32(c.id).cString(salt[:8]).
		uint16(uint16(offered)).byte(textCollation).uint16(statusAutocommit).uint16(uint16(offered >> 16)).
		byte(byte(len(salt) + 1)).zeros(10).cString(salt[8:]).cString(nativePassword))
}

// ask sends what is queued, and returns the client's answer.
func (c *conn) ask() ([]byte, error) {
	if err := c.flush(); err != nil {
		return nil, err
	}
	msg := readMessage(c.socket, c.sequence, maxLoginMessage)
	c.sequence = msg.next
	return msg.payload, msg.err
}

func (c *conn) readHello() (hello, error) {
	payload, err := c.ask()
	if err != nil {
		return hello{}, err
	}
	f := fields{rest: payload}
	h := hello{capabilities: uint32(f.integer(4))}
	f.take(4) // the largest message that the client takes
	h.collation = sql.CollationID(f.integer(1))
	f.take(23)
	if len(f.rest) > 0 {
		h.login = f.cString()
		if h.can(vitess.CapabilityClientPluginAuthLenencClientData) {
			h.proof = f.bytes()
		} else {
			h.proof = f.take(f.integer(1))
		}
		if h.can(vitess.CapabilityClientConnectWithDB) {
			h.database = f.cString()
		}
		if h.can(vitess.CapabilityClientPluginAuth) {
			h.method = f.cString()
		}
	}
	if f.short || !h.can(vitess.CapabilityClientProtocol41) {
		return h, malformed()
	}
	return h, nil
}

func (c *conn) startTLS(ctx context.Context) (hello, error) {
	if c.server.transport.TLS == nil {
		return hello{}, protocolViolation.Errorf("this server does not offer TLS").Hintf("Turn TLS off in the client.")
	}
	secure := tls.Server(c.socket, c.server.transport.TLS)
	c.attach(secure)
	if err := secure.HandshakeContext(ctx); err != nil {
		return hello{}, err
	}
	return c.readHello()
}

// checkCharacterSet refuses a client that does not write UTF-8. It admits latin1 all the same,
// since the command-line clients ask for that in the C locale, whatever their input is in.
func checkCharacterSet(collation sql.CollationID) error {
	switch set := collation.CharacterSet(); set {
	case sql.CharacterSet_utf8mb4, sql.CharacterSet_utf8mb3, sql.CharacterSet_ascii, sql.CharacterSet_binary,
		sql.CharacterSet_latin1, sql.CharacterSet_Unspecified:
		return nil
	default:
		return change.NotSupported.Errorf("the character set %s is not supported", set.Name()).
			Hintf("Connect with utf8mb4, as in --default-character-set=utf8mb4.")
	}
}

// openSession replaces the connection's session, if it has one.
func (c *conn) openSession(database string) error {
	opened, err := c.server.sessions.Open(c.login, database, dialect.MySQL)
	if err != nil {
		return err
	}
	if c.session != nil {
		c.session.Close()
	}
	c.session, c.longBytes = opened, 0
	clear(c.statements)
	opened.Identify(c.id, c.kill)
	c.guest.Attend(opened)
	return nil
}
