package postgres

import (
	"io"
	"net"
	"time"
)

// link is what a stream reads from. It keeps the time, so that the clock is read for a buffer and not for each message.
//
// It reads as soon as it can. Pausing between reads has the server send more and smaller packets,
// unless the socket's buffer is made small too, and then the kernel drops some.
type link struct {
	io.Reader
	// Once socket is set, a read may wait for patience. heard is when the last one returned.
	socket         net.Conn
	patience       time.Duration
	heard, renewed time.Time
}

func (l *link) wrap(r io.Reader) io.Reader {
	l.Reader = r
	return l
}

func (l *link) Read(p []byte) (int, error) {
	if now := time.Now(); l.socket != nil && now.Sub(l.renewed) > time.Second {
		l.renewed = now
		_ = l.socket.SetReadDeadline(now.Add(l.patience))
	}
	n, err := l.Reader.Read(p)
	l.heard = time.Now()
	return n, err
}
