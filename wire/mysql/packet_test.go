package mysql

import (
	"bufio"
	"encoding/binary"
	"net"
	"strings"
	"testing"

	vitess "github.com/dolthub/vitess/go/mysql"

	"millrace/engine/change"
	"millrace/wire/gate"
)

// rawClient sends what go-sql-driver never does. The framing is the same in both directions.
type rawClient struct {
	conn
	t testing.TB
}

func (s *testServer) dial() (c *rawClient, salt []byte) {
	c = &rawClient{t: s.t}
	socket := must(net.Dial("tcp", s.Addr))
	c.Conn = &gate.Conn{Socket: socket, Out: bufio.NewWriter(socket)}
	s.t.Cleanup(func() { c.Socket.Close() })
	f := fields{rest: must(c.ask())}
	f.cString()
	f.take(4)
	salt = []byte(f.cString())
	f.take(18)
	return c, append(salt, f.cString()...)
}

func (s *testServer) logIn() *rawClient {
	c, salt := s.dial()
	c.send(c.packet().uint32(capabilities).zeros(28).cString("admin").bytes(vitess.ScrambleMysqlNativePassword(salt, []byte(password))))
	c.expectOK()
	return c
}

func (c *rawClient) command(code byte, body packet) *rawClient {
	c.sequence = 0
	c.send(append(packet{code}, body...))
	return c
}

func (c *rawClient) expectOK() []byte {
	c.t.Helper()
	answer := must(c.ask())
	if answer[0] != vitess.OKPacket {
		c.t.Fatalf("got %q, want OK", answer)
	}
	return answer
}

func (c *rawClient) expectError(code change.Code) {
	c.t.Helper()
	if answer := must(c.ask()); answer[0] != vitess.ErrPacket || binary.LittleEndian.Uint16(answer[1:]) != code.Number {
		c.t.Fatalf("got %q, want error %d", answer, code.Number)
	}
}

// preparePrint prepares PRINT ? as statement 1.
func (c *rawClient) preparePrint() *rawClient {
	c.command(vitess.ComPrepare, packet("PRINT ?")).expectOK()
	must(c.ask()) // the parameter
	must(c.ask()) // the end of parameters
	return c
}

func execute() packet { return packet{}.uint32(1).byte(0).uint32(1).byte(0) }

func TestParameterTypes(t *testing.T) {
	c := start(t).logIn().preparePrint()
	for _, test := range []struct {
		types, value packet
		want         string
	}{
		{packet{1, typeTiny, 0}, packet{0xff}, "-1"},
		{packet{0}, packet{0xfe}, "-2"}, // the type is kept from the last execution
		{packet{1, typeShort, 0x80}, packet{0xff, 0xff}, "65535"},
		{packet{1, typeFloat, 0}, packet{0, 0, 0xc0, 0x3f}, "1.5"},
		{packet{1, typeNewDecimal, 0}, packet{}.string("12345678901234567890.10"), "12345678901234567890.10"},
		{packet{1, typeDate, 0}, packet{4}.uint16(2025).byte(1).byte(31), "2025-01-31 00:00:00"},
		{packet{1, typeDateTime, 0}, packet{11}.uint16(2025).raw("\x01\x1f\x02\x03\x04").uint32(5), "2025-01-31 02:03:04.000005"},
		{packet{1, typeTime, 0}, packet{8, 1}.uint32(1).raw("\x02\x03\x04"), "-26:03:04.000000"},
		{packet{1, typeBlob, 0}, packet{}.string("a"), "0x61"},
	} {
		ok := c.command(vitess.ComStmtExecute, append(append(execute(), test.types...), test.value...)).expectOK()
		if warnings := binary.LittleEndian.Uint16(ok[5:]); warnings != 1 {
			t.Errorf("the count of warnings is %d", warnings)
		}
		c.command(vitess.ComQuery, packet("SHOW WARNINGS"))
		var answers []string
		for range 7 { // the count, three columns, their end, the row and its end
			answers = append(answers, string(must(c.ask())))
		}
		if !strings.HasSuffix(answers[5], string(packet{}.string(test.want))) {
			t.Errorf("got %q, want %s", answers[5], test.want)
		}
	}
}

func TestCommandsBesideQueries(t *testing.T) {
	c := start(t).logIn().preparePrint()
	c.command(vitess.ComFieldList, nil).expectError(unknownCommand)
	c.command(vitess.ComStmtExecute, append(execute(), 1, typeDate, 0, 0)).expectError(change.InvalidArgument)
	c.command(vitess.ComStmtReset, packet{}.uint32(1)).expectOK()
	c.command(vitess.ComQuery, packet("SET @v = 1")).expectOK()
	c.command(vitess.ComResetConnection, nil).expectOK()
	c.command(vitess.ComStmtExecute, execute()).expectError(noSuchStatement)
	c.command(vitess.ComQuery, packet("PRINT @v")).expectError(change.Code{Number: 137})
	c.command(vitess.ComPing, nil).expectOK()
}

func TestMalformedMessageEndsOnlyItsConnection(t *testing.T) {
	s := start(t)
	bystander := s.connect("")
	early, _ := s.dial()
	early.send(packet("\x03SELECT 1"))
	empty := s.logIn()
	empty.sequence = 0
	empty.send(nil)
	for _, c := range []*rawClient{
		early, empty,
		s.logIn().preparePrint().command(vitess.ComStmtExecute, execute().byte(0)),
		s.logIn().preparePrint().command(vitess.ComStmtExecute, append(execute(), 1, typeBlob, 0).length(1<<60)),
		s.logIn().preparePrint().command(vitess.ComStmtSendLongData, packet{}.uint32(1).uint16(9)),
	} {
		c.expectError(protocolViolation)
		if _, err := c.ask(); err == nil {
			t.Error("the connection is still open")
		}
	}
	large, _ := s.dial()
	large.send(make(packet, maxLoginMessage+1))
	large.expectError(messageTooLarge)
	bystander.expect("SELECT 1", "1")
}
