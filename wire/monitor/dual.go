package monitor

import (
	"bufio"
	"crypto/tls"
	"io"
	"net"
	"sync"
)

// tlsHandshake is the first byte of TLS, and of no HTTP method.
const tlsHandshake = 0x16

// dualListener lets each client choose TLS or not on one port, as the SQL protocols do.
type dualListener struct {
	net.Listener
	tls *tls.Config
}

func (l dualListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &dualConn{Conn: conn}
	c.stream = sync.OnceValue(func() io.ReadWriter {
		peeked := bufferedConn{conn, bufio.NewReader(conn)}
		// An error shows again in the read that follows.
		if first, err := peeked.reader.Peek(1); err != nil || first[0] != tlsHandshake || l.tls == nil {
			return peeked
		}
		c.secure = true
		return tls.Server(peeked, l.tls)
	})
	return c, nil
}

// dualConn finds out at its first read, which is under the server's deadline and holds up no other client.
type dualConn struct {
	net.Conn
	stream func() io.ReadWriter
	secure bool
}

func (c *dualConn) Read(p []byte) (int, error)  { return c.stream().Read(p) }
func (c *dualConn) Write(p []byte) (int, error) { return c.stream().Write(p) }

type bufferedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c bufferedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }
