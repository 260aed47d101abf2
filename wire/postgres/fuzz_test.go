package postgres

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"

	"github.com/jackc/pgproto3/v2"

	"millrace/wire/gate"
)

// answers reads until the server closes the connection. A failure inside the server is the test's.
func (c *rawClient) answers() []byte {
	c.t.Helper()
	_ = c.socket.SetDeadline(time.Now().Add(time.Minute))
	said, err := io.ReadAll(c.socket)
	if errors.Is(err, os.ErrDeadlineExceeded) || bytes.Contains(said, []byte("Msg 50000")) {
		c.t.Fatalf("got %q and %v", said, err)
	}
	return said
}

// No bytes get a stranger in, and its connection ends when they do.
func FuzzStartup(f *testing.F) {
	greeting := string(must(hello("admin").Encode(nil)))
	first := frame("p", mechanism+"\x00\x00\x00\x00\x0bn,,n=,r=abc")
	for _, seed := range []string{
		greeting + first + frame("p", "c=biws,r=abc,p=AAAA"), frame("", "\x04\xd2\x16\x30") + frame("", "\x04\xd2\x16\x2f") + greeting,
		frame("", "\x04\xd2\x16\x2e12345678"), frame("", "\x00\x03\x00\x02_pq_.a\x00b\x00user\x00admin\x00options\x00-c a=b\x00\x00"),
	} {
		f.Add([]byte(seed))
	}
	shared := start(f, gate.Policy{})
	f.Fuzz(func(t *testing.T, data []byte) {
		c := (&testServer{t: t, Server: shared.Server}).dial()
		_, _ = c.socket.Write(data[:min(len(data), 1<<14)]) // the server need not wait for the end
		_ = c.socket.(*net.TCPConn).CloseWrite()
		if said := c.answers(); bytes.Contains(said, must((&pgproto3.AuthenticationOk{}).Encode(nil))) {
			t.Fatalf("it was let in: %q", said)
		}
	})
}

// The input is messages, each a type, a byte of length and a body, so that a change to one leaves the rest framed.
func FuzzMessages(f *testing.F) {
	add := func(messages ...pgproto3.FrontendMessage) {
		var seed []byte
		for _, msg := range messages {
			whole := must(msg.Encode(nil))
			seed = append(append(seed, whole[0], byte(len(whole)-5)), whole[5:]...)
		}
		f.Add(seed)
	}
	add(&pgproto3.Query{String: "BEGIN"}, &pgproto3.Parse{Name: "s", Query: "SELECT * FROM sys.samples WHERE whole > $1"}, &pgproto3.Describe{ObjectType: 'S', Name: "s"},
		&pgproto3.Bind{DestinationPortal: "p", PreparedStatement: "s", Parameters: [][]byte{[]byte("0")}, ResultFormatCodes: []int16{1}},
		&pgproto3.Execute{Portal: "p", MaxRows: 1}, &pgproto3.Sync{}, &pgproto3.Describe{ObjectType: 'P', Name: "p"}, &pgproto3.Execute{Portal: "p"},
		&pgproto3.Close{ObjectType: 'P', Name: "p"}, &pgproto3.Flush{}, &pgproto3.CopyDone{}, &pgproto3.FunctionCall{})
	const four, eight = "\x00\x00\x00\x01", "\x00\x00\x00\x00\x00\x00\x00\x01"
	for oid, value := range map[uint32]string{
		16: "\x01", 17: "a", 20: eight, 23: four, 701: eight, 1082: four, 1083: eight, 1184: eight, 1186: eight + eight, 2950: eight + eight, 3802: "\x01{}",
		1700: "\x00\x01\x00\x00\x00\x00\x00\x02\x00\x07", 1007: four + "\x00\x00\x00\x00\x00\x00\x00\x17" + four + four + "\x00\x00\x00\x04" + four,
	} {
		for _, query := range []string{"SELECT $1", "EXEC sp_echo $1"} {
			add(&pgproto3.Parse{Query: query, ParameterOIDs: []uint32{oid}}, &pgproto3.Bind{ParameterFormatCodes: []int16{1}, Parameters: [][]byte{[]byte(value)}}, &pgproto3.Execute{})
		}
	}
	shared := start(f, gate.Policy{})
	must(shared.connect("").Exec(f.Context(), "SELECT 1")) // the parser takes longer to start than one input may
	f.Fuzz(func(t *testing.T, data []byte) {
		var sent string
		for data = data[:min(len(data), 1<<12)]; len(data) >= 2; {
			body := data[2:min(2+int(data[1]), len(data))]
			sent, data = sent+frame(string(data[:1]), string(body)), data[2+len(body):]
		}
		c := (&testServer{t: t, Server: shared.Server}).loggedIn()
		must(io.WriteString(c.socket, sent+frame("S", "")+frame("X", "")))
		c.answers()
	})
}

func TestBinaryTimesAreKeptInRange(t *testing.T) {
	conn := start(t, gate.Policy{}).connect("").PgConn()
	for _, c := range []struct {
		oid         uint32
		value, want string
	}{
		{1082, "\x7f\xff\xff\xff", "infinity"}, {1082, "\xff\xff\xff\xff", "1999-12-31"}, {1082, "\x80\x00\x00\x01", ""},
		{1083, "\x00\x00\x00\x14\x1d\xd7\x60\x00", "24:00:00"}, {1083, "\x00\x00\x00\x14\x1d\xd7\x60\x01", ""}, {1083, "\xff\xff\xff\xff\xff\xff\xff\xff", ""},
		{1114, "\x80\x00\x00\x00\x00\x00\x00\x00", "-infinity"}, {1114, "\xff\xff\xff\xff\xff\xff\xff\xff", "1999-12-31 23:59:59.999999"},
		{1114, "\x80\x00\x00\x00\x00\x00\x00\x01", ""}, {1184, "\x7f\xff\xff\xff\xff\xff\xff\xfe", ""},
	} {
		result := conn.ExecParams(t.Context(), "SELECT $1", [][]byte{[]byte(c.value)}, []uint32{c.oid}, []int16{1}, nil).Read()
		if c.want == "" {
			wantError(t, result.Err, "22008", "not a valid")
		} else {
			equal(t, string(must(result.Rows, result.Err)[0][0]), c.want)
		}
	}
}
