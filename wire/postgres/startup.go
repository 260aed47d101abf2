package postgres

import (
	"encoding/binary"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgproto3/v2"

	"millrace/engine/change"
	"millrace/wire/dialect"
	"millrace/wire/session"
)

// A connection's first packets have one of these in place of a protocol version.
const (
	cancelCode = 1234<<16 | 5678
	tlsCode    = 1234<<16 | 5679
	gssCode    = 1234<<16 | 5680
)

// greet settles encryption and returns the start-up message, or nil if the client came only to cancel.
func (c *conn) greet() (*pgproto3.StartupMessage, error) {
	asked := map[uint32]bool{}
	for {
		packet, err := c.readPacket()
		if err != nil {
			return nil, err
		}
		code := binary.BigEndian.Uint32(packet)
		switch {
		case code == cancelCode:
			var request pgproto3.CancelRequest
			if request.Decode(packet) == nil {
				c.server.cancels.cancel(request)
			}
			return nil, nil
		case code != tlsCode && code != gssCode:
			if err := c.CheckEncryption(); err != nil {
				return nil, err
			}
			return c.negotiate(packet)
		case asked[code] || c.Encrypted():
			return nil, protocolViolation.Errorf("the client asked for encryption twice")
		case code == tlsCode && c.server.TLS != nil:
			err = c.startTLS()
		default:
			_, err = c.Socket.Write([]byte{'N'})
		}
		if err != nil {
			return nil, err
		}
		asked[code] = true
	}
}

// readPacket reads a start-up packet itself, since pgproto3 refuses every version but 3.0.
func (c *conn) readPacket() ([]byte, error) {
	header, err := c.in.Next(4)
	if err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(header)
	if size < 8 || size > maxLoginMessage {
		return nil, protocolViolation.Errorf("this is not a PostgreSQL start-up packet of at most %d bytes", maxLoginMessage).
			Hintf("Connect to this port with a PostgreSQL client.")
	}
	return c.in.Next(int(size) - len(header))
}

func (c *conn) startTLS() error {
	if _, err := c.Socket.Write([]byte{'S'}); err != nil {
		return err
	}
	err := c.StartTLS()
	c.in.from = c.Socket
	return err
}

// negotiate decodes a start-up packet, and tells a newer client to fall back to version 3.0.
func (c *conn) negotiate(packet []byte) (*pgproto3.StartupMessage, error) {
	major, minor := binary.BigEndian.Uint16(packet), binary.BigEndian.Uint16(packet[2:])
	if major != 3 {
		return nil, change.NotSupported.Errorf("version %d.%d of the protocol is not supported", major, minor).
			Hintf("Use a client that speaks version 3.")
	}
	binary.BigEndian.PutUint32(packet, pgproto3.ProtocolVersionNumber)
	startup := new(pgproto3.StartupMessage)
	if startup.Decode(packet) != nil {
		return nil, malformed()
	}
	var extensions []string
	for _, name := range slices.Sorted(maps.Keys(startup.Parameters)) {
		if strings.HasPrefix(name, "_pq_.") {
			extensions = append(extensions, name)
			delete(startup.Parameters, name)
		}
	}
	if minor > 0 || len(extensions) > 0 {
		_, c.failed = c.Out.Write(negotiateProtocolVersion(extensions))
	}
	return startup, nil
}

// negotiateProtocolVersion encodes the one message that pgproto3 lacks.
func negotiateProtocolVersion(refused []string) []byte {
	msg := binary.BigEndian.AppendUint32([]byte{'v', 0, 0, 0, 0}, pgproto3.ProtocolVersionNumber)
	msg = binary.BigEndian.AppendUint32(msg, uint32(len(refused)))
	for _, name := range refused {
		msg = append(append(msg, name...), 0)
	}
	binary.BigEndian.PutUint32(msg[1:], uint32(len(msg)-1))
	return msg
}

func (c *conn) openSession(params map[string]string) (*session.Session, error) {
	settings, err := startupSettings(params)
	if err != nil {
		return nil, err
	}
	login, database := params["user"], params["database"]
	s, err := c.Open(c.login, database, dialect.Postgres)
	if err != nil && database == login {
		// Given no database, psql asks for one with the user's name.
		s, err = c.Open(c.login, "", dialect.Postgres)
	}
	if err != nil {
		return nil, err
	}
	if err := s.Start(settings); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// startupSettings returns what a start-up message sets, with those in "options" first.
func startupSettings(params map[string]string) ([]session.Setting, error) {
	settings, err := parseOptions(params["options"])
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(params)) {
		switch value := params[name]; name {
		case "user", "database", "options":
		case "replication":
			if !slices.Contains([]string{"0", "false", "no", "off"}, value) {
				return nil, change.NotSupported.Errorf("this server does not take replication connections").
					Hintf("Connect without the replication parameter.")
			}
		default:
			settings = append(settings, session.Setting{Name: name, Value: value})
		}
	}
	return settings, nil
}

// parseOptions reads PGOPTIONS: "-c name=value" or "--name=value", where a backslash escapes a space.
func parseOptions(options string) ([]session.Setting, error) {
	// A start-up parameter cannot hold a zero byte, so one can stand for an escaped space.
	words := strings.Fields(strings.NewReplacer(`\\`, `\`, `\ `, "\x00").Replace(options))
	var settings []session.Setting
	for i := 0; i < len(words); i++ {
		word := words[i]
		if word == "-c" && i+1 < len(words) {
			i++
			word += words[i]
		}
		name, value, ok := strings.Cut(strings.ReplaceAll(word, "\x00", " "), "=")
		if !ok || !strings.HasPrefix(name, "-c") && !strings.HasPrefix(name, "--") {
			return nil, change.InvalidArgument.Errorf("cannot read the start-up option %s", name).Hintf("Write each as -c name=value.")
		}
		settings = append(settings, session.Setting{Name: strings.ReplaceAll(name[2:], "-", "_"), Value: value})
	}
	return settings, nil
}
