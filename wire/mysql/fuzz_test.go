package mysql

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"testing"
	"time"

	vitess "github.com/dolthub/vitess/go/mysql"

	"millrace/engine/change"
)

// answers reads until the server closes the connection. A failure inside the server is the test's.
func (c *rawClient) answers() (payloads [][]byte) {
	c.t.Helper()
	_ = c.flush() // the server need not wait for the end
	_ = c.Socket.SetDeadline(time.Now().Add(time.Minute))
	said, err := io.ReadAll(c.Socket)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		c.t.Fatalf("the connection is still open after %q", said)
	}
	for f := (fields{rest: said}); len(f.rest) > 0; {
		payload := f.take(f.integer(4) & maxFrame)
		if bytes.HasPrefix(payload, binary.LittleEndian.AppendUint16([]byte{vitess.ErrPacket}, change.Internal.Number)) {
			c.t.Fatalf("got %q", payload)
		}
		payloads = append(payloads, payload)
	}
	return payloads
}

// No answers to the greeting get a stranger in.
func FuzzHandshake(f *testing.F) {
	hello := packet{}.uint32(capabilities).zeros(28).cString("admin").bytes(make([]byte, 20)).cString("master")
	f.Add([]byte(hello), []byte{})
	f.Add([]byte(hello.cString("caching_sha2_password")), make([]byte, 20))
	shared := start(f)
	f.Fuzz(func(t *testing.T, first, second []byte) {
		c, _ := (&testServer{t: t, Server: shared.Server}).dial()
		c.send(first)
		c.sequence++
		c.send(second)
		_ = c.flush()
		_ = c.Socket.(*net.TCPConn).CloseWrite()
		for _, payload := range c.answers() {
			if bytes.HasPrefix(payload, []byte{vitess.OKPacket}) {
				t.Fatalf("it was let in: %q", payload)
			}
		}
	})
}

// The input is commands, each after a byte of length, so that a change to one leaves the rest framed.
func FuzzCommands(f *testing.F) {
	command := func(code byte, body packet) packet { return packet{}.bytes(append(packet{code}, body...)) }
	first := packet{}.uint32(1)
	for code, value := range map[byte]string{
		typeTiny: "\x01", typeLongLong: "12345678", typeDouble: "12345678", typeNewDecimal: "\x031.5", typeBlob: "\x01a", 253: "\x01a",
		typeDateTime: "\x0b\xe9\x07\x01\x1f\x02\x03\x04\x05\x00\x00\x00", typeTime: "\x08\x01\x01\x00\x00\x00\x02\x03\x04",
	} {
		for _, query := range []string{"SELECT ?", "EXEC sp_echo ?"} {
			f.Add([]byte(slices.Concat(command(vitess.ComPrepare, packet(query)), command(vitess.ComStmtExecute, append(execute(), 1, code, 0).raw(value)))))
		}
	}
	f.Add([]byte(slices.Concat(command(vitess.ComPrepare, packet("PRINT ?")), command(vitess.ComStmtSendLongData, first.uint16(0).raw("long")),
		command(vitess.ComStmtExecute, append(execute(), 1, typeBlob, 0)), command(vitess.ComStmtReset, first), command(vitess.ComStmtClose, first),
		command(vitess.ComSetOption, packet{0, 0}), command(vitess.ComInitDB, packet("msdb")), command(vitess.ComQuery, packet("BEGIN; PRINT 1")), command(vitess.ComResetConnection, nil))))
	shared := start(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		c := (&testServer{t: t, Server: shared.Server}).logIn()
		for in := (fields{rest: data[:min(len(data), 1<<12)]}); len(in.rest) > 0; {
			c.sequence = 0
			size := in.integer(1)
			c.send(in.take(min(size, uint64(len(in.rest)))))
		}
		// Quitting cancels the command before it, so that is a ping.
		c.command(vitess.ComPing, nil).command(vitess.ComQuit, nil).answers()
	})
}
