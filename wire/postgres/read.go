package postgres

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"millrace/engine/change"
)

// errRead sets a lost connection apart from a message that pgproto3 could not decode.
var errRead = errors.New("cannot read from the client")

// boundedReader is the pgproto3.ChunkReader that refuses a message before making room for it.
type boundedReader struct {
	from  io.Reader
	limit int
}

func (r *boundedReader) Next(n int) ([]byte, error) {
	if n > r.limit {
		return nil, change.LimitExceeded.Errorf("a message of %d bytes is over the limit of %d", n, r.limit).
			Hintf("Send fewer statements, or smaller values, at a time.")
	}
	// Room is made as the bytes come, so that announcing a message costs the server nothing.
	var buf []byte
	for len(buf) < n {
		more := min(n-len(buf), max(3*len(buf), firstRoom))
		buf = append(buf, make([]byte, more)...)
		if _, err := io.ReadFull(r.from, buf[len(buf)-more:]); err != nil {
			return nil, fmt.Errorf("%w: %w", errRead, err)
		}
	}
	return slices.Clip(buf), nil
}

const (
	firstRoom   = 64 << 10
	chunkSize   = 8 << 10
	chunksAhead = 64
)

// readAhead keeps reading a socket while a statement runs, which is the only way to learn that
// the client has gone. It stops when it is chunksAhead reads ahead, so that memory is bounded.
type readAhead struct {
	chunks chan []byte
	unread []byte
}

// start reads from socket until that fails, and then calls ended.
func (r *readAhead) start(socket io.Reader, ended func()) {
	r.chunks = make(chan []byte, chunksAhead)
	go func() {
		defer close(r.chunks)
		defer ended()
		buf := make([]byte, chunkSize)
		for {
			n, err := socket.Read(buf)
			if n > 0 {
				r.chunks <- bytes.Clone(buf[:n])
			}
			if err != nil {
				return
			}
		}
	}()
}

func (r *readAhead) Read(p []byte) (int, error) {
	if len(r.unread) == 0 {
		var open bool
		if r.unread, open = <-r.chunks; !open {
			return 0, io.EOF
		}
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// stop waits for the goroutine, if it was started. The socket must be closed first.
func (r *readAhead) stop() {
	if r.chunks != nil {
		_, _ = io.Copy(io.Discard, r)
	}
}
