package mysql

import (
	"crypto/sha1" //nolint:gosec // mysql_native_password is defined on SHA-1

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

// logIn settles encryption, and has the client prove that it knows a login's password. It returns the database asked for.
func (c *conn) logIn() (database string, err error) {
	salt, err := vitess.NewSalt()
	if err != nil {
		return "", err
	}
	c.greet(string(salt))
	h, err := c.readHello()
	switch {
	case err != nil:
	case h.can(vitess.CapabilityClientSSL):
		h, err = c.startTLS()
	default:
		err = c.CheckEncryption()
	}
	if err != nil {
		return "", err
	}
	if h.method != "" && h.method != nativePassword {
		c.send(c.packet().byte(vitess.AuthSwitchRequestPacket).cString(nativePassword).cString(string(salt)))
		if h.proof, err = c.ask(); err != nil {
			return "", err
		}
	}
	login, known := c.server.Sessions.Login(h.login)
	right := known && len(h.proof) == sha1.Size && vitess.VerifyHashedMysqlNativePassword(h.proof, salt, login.MySQLNative)
	if err := c.Judge(h.login, right); err != nil {
		return "", err
	}
	if !right {
		return "", loginFailed.Errorf("Access denied for user '%.128s'", h.login).Hintf("Check the login's name and its password.")
	}
	if err := checkCharacterSet(h.collation); err != nil {
		return "", err
	}
	c.login, c.foundRows, c.multiStatements = login, h.can(vitess.CapabilityClientFoundRows), h.can(vitess.CapabilityClientMultiStatements)
	return h.database, c.Seat(login)
}

func (c *conn) greet(salt string) {
	offered := uint32(capabilities)
	if c.server.TLS != nil {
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
	msg := readMessage(c.Socket, c.sequence, maxLoginMessage)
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

func (c *conn) startTLS() (hello, error) {
	if c.server.TLS == nil {
		return hello{}, protocolViolation.Errorf("this server does not offer TLS").Hintf("Turn TLS off in the client.")
	}
	if err := c.StartTLS(); err != nil {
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
	opened, err := c.Open(c.login, database, dialect.MySQL)
	if err != nil {
		return err
	}
	if c.session != nil {
		c.session.Close()
	}
	c.session, c.longBytes = opened, 0
	clear(c.statements)
	opened.Identify(c.id, c.kill)
	return nil
}
