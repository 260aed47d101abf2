package mysql

import (
	"bytes"
	"encoding/binary"
	"io"
)

// A message travels as frames, of which all but the last are full:
//
//	| length: 3 bytes | sequence: 1 byte | payload |
//
// The sequence starts at 0 with each command, and runs on through its answer.
const maxFrame = 1<<24 - 1

// message is what a client sent, or the reason that it could not be read.
type message struct {
	payload []byte
	// next is the sequence number with which the answer starts.
	next byte
	err  error
}

// readMessage reads nothing past the end of the message, and nothing of a frame that is over the limit.
func readMessage(r io.Reader, sequence byte, limit int) message {
	var payload bytes.Buffer
	for {
		var header [4]byte
		if _, err := io.ReadFull(r, header[:]); err != nil {
			return message{err: err}
		}
		size := int(binary.LittleEndian.Uint32(header[:]) & maxFrame)
		switch sequence++; {
		case header[3]+1 != sequence:
			return message{next: sequence, err: malformed()}
		case payload.Len()+size > limit:
			return message{next: sequence, err: tooLarge(limit)}
		}
		if _, err := io.CopyN(&payload, r, int64(size)); err != nil {
			return message{err: err}
		}
		if size < maxFrame {
			return message{payload: payload.Bytes(), next: sequence}
		}
	}
}

// maxScratch keeps an idle connection from holding on to its largest row.
const maxScratch = 64 << 10

// packet starts a message, in a buffer that is reused once it has been sent.
func (c *conn) packet() packet { return c.scratch[:0] }

// send queues a message.
func (c *conn) send(p packet) {
	if c.scratch = p; cap(p) > maxScratch {
		c.scratch = nil
	}
	for more := true; more && c.failed == nil; c.sequence++ {
		size := min(len(p), maxFrame)
		if _, c.failed = c.Out.Write([]byte{byte(size), byte(size >> 8), byte(size >> 16), c.sequence}); c.failed == nil {
			_, c.failed = c.Out.Write(p[:size])
		}
		p, more = p[size:], size == maxFrame
	}
}

func (c *conn) flush() error {
	if c.failed == nil {
		c.failed = c.Out.Flush()
	}
	return c.failed
}

// packet is a message being written.
type packet []byte

func (p packet) byte(b byte) packet       { return append(p, b) }
func (p packet) uint16(n uint16) packet   { return binary.LittleEndian.AppendUint16(p, n) }
func (p packet) uint32(n uint32) packet   { return binary.LittleEndian.AppendUint32(p, n) }
func (p packet) raw(s string) packet      { return append(p, s...) }
func (p packet) zeros(n int) packet       { return append(p, make([]byte, n)...) }
func (p packet) cString(s string) packet  { return p.raw(s).byte(0) }
func (p packet) string(s string) packet   { return p.length(uint64(len(s))).raw(s) }
func (p packet) bytes(data []byte) packet { return append(p.length(uint64(len(data))), data...) }

// integer appends the low size bytes of n.
func (p packet) integer(n uint64, size int) packet {
	return binary.LittleEndian.AppendUint64(p, n)[:len(p)+size]
}

// length appends a length-encoded integer.
func (p packet) length(n uint64) packet {
	switch {
	case n < nullValue:
		return p.byte(byte(n))
	case n < 1<<16:
		return p.byte(0xfc).integer(n, 2)
	case n < 1<<24:
		return p.byte(0xfd).integer(n, 3)
	default:
		return p.byte(0xfe).integer(n, 8)
	}
}

// nullValue stands in a text row where a length would.
const nullValue = 0xfb

// fields reads a message. Past the end it gives zero values and sets short, so one check at the end will do.
type fields struct {
	rest  []byte
	short bool
}

func (f *fields) take(n uint64) []byte {
	if n > uint64(len(f.rest)) {
		f.rest, f.short = nil, true
		return nil
	}
	taken := f.rest[:n]
	f.rest = f.rest[n:]
	return taken
}

func (f *fields) integer(size int) uint64 {
	var padded [8]byte
	copy(padded[:], f.take(uint64(size)))
	return binary.LittleEndian.Uint64(padded[:])
}

// bytes reads a length-encoded string.
func (f *fields) bytes() []byte {
	n := f.integer(1)
	switch n {
	case 0xfc:
		n = f.integer(2)
	case 0xfd:
		n = f.integer(3)
	case 0xfe:
		n = f.integer(8)
	}
	return f.take(n)
}

// cString reads up to a zero byte or, as some clients leave the last one out, to the end.
func (f *fields) cString() string {
	text, rest, _ := bytes.Cut(f.rest, []byte{0})
	f.rest = rest
	return string(text)
}
