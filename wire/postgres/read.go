package postgres

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"millrace/engine/change"
	"millrace/wire/gate"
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

// chunkReader gives what has been read ahead.
type chunkReader struct {
	chunks chan []byte
	unread []byte
}

// readAhead ends the connection when its client has gone. It waits when it is chunksAhead reads ahead, so that memory is bounded.
func readAhead(ctx context.Context, c *gate.Conn) *chunkReader {
	chunks := make(chan []byte, chunksAhead)
	c.ReadAhead(func() {
		defer close(chunks)
		defer c.Disconnect()
		buf := make([]byte, chunkSize)
		for ctx.Err() == nil {
			n, err := c.Socket.Read(buf)
			if n > 0 {
				select {
				case chunks <- bytes.Clone(buf[:n]):
				case <-ctx.Done():
				}
			}
			if err != nil {
				return
			}
		}
	})
	return &chunkReader{chunks: chunks}
}

func (r *chunkReader) Read(p []byte) (int, error) {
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
