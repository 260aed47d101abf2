package postgres

import (
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/jackc/pgproto3/v2"

	"millrace/wire/gate"
)

// rawClient sends and checks the protocol's messages one by one.
type rawClient struct {
	t        testing.TB
	socket   net.Conn
	frontend *pgproto3.Frontend
	key      pgproto3.CancelRequest
}

func (s *testServer) raw(socket net.Conn) *rawClient {
	s.t.Cleanup(func() { socket.Close() })
	return &rawClient{t: s.t, socket: socket, frontend: pgproto3.NewFrontend(pgproto3.NewChunkReader(socket), socket)}
}

func (s *testServer) dial() *rawClient { return s.raw(must(net.Dial("tcp", s.Addr))) }

func (s *testServer) loggedIn() *rawClient {
	conn := s.connect("").PgConn()
	must(0, conn.SyncConn(s.t.Context())) // or a reader that a slow write started might take the next answer
	taken := must(conn.Hijack())
	c := s.raw(taken.Conn)
	c.key = pgproto3.CancelRequest{ProcessID: taken.PID, SecretKey: binary.BigEndian.Uint32(taken.SecretKey)}
	return c
}

func hello(login string) *pgproto3.StartupMessage {
	return &pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersionNumber, Parameters: map[string]string{"user": login}}
}

// send writes the messages all at once, as a pipelining client does.
func (c *rawClient) send(messages ...pgproto3.FrontendMessage) {
	var buf []byte
	for _, msg := range messages {
		buf = must(msg.Encode(buf))
	}
	must(c.socket.Write(buf))
}

// expect takes the next messages, separated by commas, and "closed" for the connection's end.
func (c *rawClient) expect(want string) {
	c.t.Helper()
	var got []string
	for range strings.SplitSeq(want, ", ") {
		got = append(got, c.next())
		if last := got[len(got)-1]; !strings.Contains(want, last) {
			break
		}
	}
	if strings.Join(got, ", ") != want {
		c.t.Fatalf("got  %s\nwant %s", strings.Join(got, ", "), want)
	}
}

func (c *rawClient) next() string {
	switch msg, _ := c.frontend.Receive(); msg := msg.(type) {
	case nil:
		return "closed"
	case *pgproto3.ErrorResponse:
		return msg.Severity + " " + msg.Code
	case *pgproto3.DataRow:
		return fmt.Sprintf("%s", msg.Values)
	case *pgproto3.CommandComplete:
		return string(msg.CommandTag)
	case *pgproto3.ParameterDescription:
		return fmt.Sprint("parameters ", msg.ParameterOIDs)
	case *pgproto3.ReadyForQuery:
		return "ready " + string(msg.TxStatus)
	default:
		return strings.TrimPrefix(fmt.Sprintf("%T", msg), "*pgproto3.")
	}
}

type (
	parse    = pgproto3.Parse
	bind     = pgproto3.Bind
	describe = pgproto3.Describe
	execute  = pgproto3.Execute
	query    = pgproto3.Query
)

var syncUp = &pgproto3.Sync{}

func TestPortalsAreFetchedInTurnAndEndWithTheirTransaction(t *testing.T) {
	c := start(t, gate.Policy{}).loggedIn()
	c.send(&parse{Name: "s", Query: "SELECT whole FROM sys.samples WHERE whole > $1"}, &describe{ObjectType: 'S', Name: "s"}, &pgproto3.Flush{})
	c.expect("ParseComplete, parameters [20], RowDescription")
	from := func(portal, n string) *bind {
		return &bind{DestinationPortal: portal, PreparedStatement: "s", Parameters: [][]byte{[]byte(n)}}
	}
	c.send(from("a", "0"), from("b", "1"), &execute{Portal: "a", MaxRows: 2}, &execute{Portal: "b", MaxRows: 1},
		&execute{Portal: "a"}, &execute{Portal: "a"}, syncUp, &execute{Portal: "b"}, syncUp)
	c.expect("BindComplete, BindComplete, [1], [2], PortalSuspended, [2], PortalSuspended, [3], SELECT 1, SELECT 0, ready I, ERROR 34000, ready I")

	c.send(&query{String: "BEGIN"}, from("a", "0"), &execute{Portal: "a", MaxRows: 1}, syncUp, &execute{Portal: "a", MaxRows: 1}, syncUp)
	c.expect("BEGIN, ready T, BindComplete, [1], PortalSuspended, ready T, [2], PortalSuspended, ready T")
	c.send(&pgproto3.Close{ObjectType: 'P', Name: "a"}, &pgproto3.Close{ObjectType: 'S', Name: "s"}, &pgproto3.Close{ObjectType: 'S', Name: "s"},
		&query{String: "COMMIT"}, from("a", "0"), syncUp)
	c.expect("CloseComplete, CloseComplete, CloseComplete, COMMIT, ready I, ERROR 26000, ready I")
}

func TestDeallocateDropsPreparedStatements(t *testing.T) {
	c := start(t, gate.Policy{}).loggedIn()
	a, b := &parse{Name: "a", Query: "SELECT 1"}, &parse{Name: "b", Query: "SELECT 2"}
	c.send(a, b, &query{String: "DEALLOCATE A"}, a, b, syncUp)
	c.expect("ParseComplete, ParseComplete, DEALLOCATE, ready I, ParseComplete, ERROR 42P05, ready I")
	c.send(&query{String: "DEALLOCATE ALL; DEALLOCATE b"}, a, b, syncUp)
	c.expect("DEALLOCATE ALL, ERROR 26000, ready I, ParseComplete, ParseComplete, ready I")
}

func TestEmptyStatementsAndThoseWithoutRows(t *testing.T) {
	c := start(t, gate.Policy{}).loggedIn()
	c.send(&query{String: " ; -- nothing"}, &parse{}, &bind{}, &describe{ObjectType: 'P'}, &execute{}, syncUp)
	c.expect("EmptyQueryResponse, ready I, ParseComplete, BindComplete, NoData, EmptyQueryResponse, ready I")
	c.send(&parse{Query: "SET application_name = ''"}, &bind{}, &execute{}, &execute{}, syncUp)
	c.expect("ParseComplete, BindComplete, SET, ERROR 55000, ready I")
}

func TestAnErrorSkipsToTheNextSync(t *testing.T) {
	c := start(t, gate.Policy{}).loggedIn()
	c.send(&parse{Name: "one", Query: "SELECT 1"}, syncUp)
	c.expect("ParseComplete, ready I")
	for state, faults := range map[string][]pgproto3.FrontendMessage{
		"42P05": {&parse{Name: "one", Query: "SELECT 2"}},
		"26000": {&bind{PreparedStatement: "two"}, &describe{ObjectType: 'S', Name: "two"}},
		"34000": {&execute{Portal: "p"}, &describe{ObjectType: 'P', Name: "p"}},
		"08P01": {
			&bind{PreparedStatement: "one", Parameters: [][]byte{nil}},
			&bind{PreparedStatement: "one", ResultFormatCodes: []int16{2}},
			&bind{PreparedStatement: "one", ResultFormatCodes: []int16{0, 1}},
			&describe{ObjectType: 'X'},
		},
	} {
		for _, fault := range faults {
			c.send(fault, &bind{PreparedStatement: "one"}, &execute{}, &pgproto3.Flush{})
			c.expect("ERROR " + state)
			c.send(syncUp, &bind{PreparedStatement: "one"}, &execute{}, syncUp)
			c.expect("ready I, BindComplete, [1], SELECT 1, ready I")
		}
	}
	c.send(&pgproto3.CopyDone{}, &pgproto3.FunctionCall{})
	c.expect("ERROR 0A000, ready I")
}

func TestACallEndsWhenItsClientLeaves(t *testing.T) {
	s := start(t, gate.Policy{})
	c := s.loggedIn()
	c.send(&parse{Query: "EXEC sp_block"}, &bind{}, &execute{}, syncUp)
	<-s.Blocked
	c.send(&query{String: "SELECT 1"})
	c.socket.Close()
	<-s.Released
}

func TestAWrongKeyCancelsNothingAndShutdownEndsEveryClient(t *testing.T) {
	s := start(t, gate.Policy{})
	busy, idle, stranger, canceller := s.loggedIn(), s.loggedIn(), s.dial(), s.dial()
	busy.send(&query{String: "EXEC sp_block"})
	<-s.Blocked
	busy.key.SecretKey++
	canceller.send(&busy.key)
	canceller.expect("closed")

	s.Stop()
	busy.expect("NoticeResponse, FATAL 57P01, closed")
	idle.expect("FATAL 57P01, closed")
	stranger.expect("FATAL 57P01, closed")
}

func frame(kind, body string) string {
	return kind + string(binary.BigEndian.AppendUint32(nil, uint32(len(body)+4))) + body
}

func TestABadMessageEndsOnlyItsOwnConnection(t *testing.T) {
	s := start(t, gate.Policy{MaxMessage: 1 << 20})
	bystander := s.connect("")
	greeted := func() *rawClient {
		c := s.dial()
		c.send(hello("admin"))
		c.expect("AuthenticationSASL")
		return c
	}
	for _, c := range []struct {
		client       func() *rawClient
		bytes, state string
	}{
		{s.dial, "GET / HTTP/1.1\r\n\r\n", "08P01"},
		{s.dial, frame("", ""), "08P01"},
		{s.dial, frame("", "\x00\x02\x00\x00"), "0A000"},
		{s.dial, frame("", "\x00\x03\x00\x00user"), "08P01"},
		{s.dial, frame("", "\x00\x03\x00\x00database\x00master\x00\x00"), "08P01"},
		{greeted, frame("p", mechanism+"\x00"), "08P01"},
		{greeted, frame("p", "PLAIN\x00\x00\x00\x00\x01x"), "08P01"},
		{greeted, frame("Q", "SELECT 1\x00"), "08P01"},
		{greeted, frame("p", strings.Repeat("x", maxLoginMessage+1)), "54000"},
		{s.loggedIn, frame("Q", ""), "08P01"},
		{s.loggedIn, frame("f", ""), "08P01"},
		{s.loggedIn, frame("F", "\x00"), "08P01"},
		{s.loggedIn, frame("P", "unended"), "08P01"},
		{s.loggedIn, frame("B", "\x00\x00\x00\x00\x00\x01\xff\xff\xff\xfe"), "08P01"},
		{s.loggedIn, frame("p", "again"), "08P01"},
		{s.loggedIn, frame("?", ""), "08P01"},
		{s.loggedIn, "Q\x00\x00\x00\x00", "08P01"},
		{s.loggedIn, "Q\xff\xff\xff\xff", "54000"},
		{s.loggedIn, frame("Q", strings.Repeat(" ", 2<<20)+"\x00"), "54000"},
	} {
		client := c.client()
		must(io.WriteString(client.socket, c.bytes))
		client.expect("FATAL " + c.state + ", closed")
	}
	must(bystander.Exec(t.Context(), "EXEC sp_echo $1", strings.Repeat("x", 1<<19)))
}
