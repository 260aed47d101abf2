package rig

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"time"
)

// Proxy stands between a client and a server, on loopback, and makes the network fail.
// It reads the server's messages, so the connection must not use TLS.
type Proxy struct {
	t        testing.TB
	listener net.Listener
	workers  sync.WaitGroup
	framing  framing

	mu      sync.Mutex
	changed *sync.Cond // a link was cut or may flow again
	server  string
	links   map[*link]bool
	stalled bool // new links start stalled
	hold    *Hold
}

// link is one proxied connection.
type link struct {
	client, server net.Conn
	stalled, cut   bool
	// asked is set once the client has sent the statement whose reply a hold waits for.
	asked *Hold
}

// framing is how a protocol divides what the server sends into messages.
type framing struct {
	headerSize int
	// read returns a message's type, as PostgreSQL would name it, and its whole size.
	read func(header []byte) (kind byte, size int)
	// tagged is set if a reply names its command.
	tagged bool
}

// NewProxy starts a proxy that ends with the test.
func (p *Postgres) NewProxy(t testing.TB) *Proxy {
	t.Helper()
	return newProxy(t, p.Addr(), framing{5, func(header []byte) (byte, int) { return header[0], 1 + int(binary.BigEndian.Uint32(header[1:])) }, true})
}

// NewProxy starts a proxy that ends with the test. Every packet counts as data.
func (s *MySQLServer) NewProxy(t testing.TB) *Proxy {
	t.Helper()
	return newProxy(t, s.Addr(), framing{4, func(header []byte) (byte, int) { return 'd', 4 + int(binary.LittleEndian.Uint32(header)&0xFFFFFF) }, false})
}

func newProxy(t testing.TB, server string, f framing) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	x := &Proxy{t: t, listener: listener, framing: f, server: server, links: map[*link]bool{}}
	x.changed = sync.NewCond(&x.mu)
	accepting := make(chan struct{})
	go func() {
		defer close(accepting)
		x.accept()
	}()
	t.Cleanup(func() {
		_ = listener.Close()
		<-accepting
		x.Cut()
		x.workers.Wait()
	})
	return x
}

// Route turns a URL of the server into one that goes through the proxy.
func (x *Proxy) Route(url string) string {
	x.mu.Lock()
	defer x.mu.Unlock()
	return strings.Replace(url, x.server, x.listener.Addr().String(), 1)
}

// Redirect cuts every connection and sends new ones to another server, as a failover does.
func (x *Proxy) Redirect(server interface{ Addr() string }) {
	x.mu.Lock()
	x.server = server.Addr()
	x.mu.Unlock()
	x.Cut()
}

// Cut closes every connection. New ones work.
func (x *Proxy) Cut() { x.eachLink(false, (*link).close) }

// Stall stops all traffic, on new connections too, without closing any, until Resume.
func (x *Proxy) Stall() { x.eachLink(true, func(l *link) { l.stalled = true }) }

// Abandon silences the present connections, so that neither end hears of the other again. New ones work.
func (x *Proxy) Abandon() { x.eachLink(false, func(l *link) { l.stalled = true }) }

// Resume delivers what Stall or a Hold kept back.
func (x *Proxy) Resume() { x.eachLink(false, func(l *link) { l.stalled = false }) }

func (x *Proxy) eachLink(stallNew bool, change func(*link)) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.stalled = stallNew
	for l := range x.links {
		change(l)
	}
	x.changed.Broadcast()
}

// A Hold stalls one connection just before a message that the server has sent reaches the client.
// Follow its Await with Resume to deliver the message, or with Cut to lose it.
type Hold struct {
	t       testing.TB
	kinds   string // the message types to look in; none to look at what the client sends
	text    []byte
	reached chan struct{}
}

// HoldReply catches the next reply with this command tag. Losing that to "COMMIT" leaves a client in doubt.
// MySQL has no tags, so there it is the reply to the next statement that ends so.
func (x *Proxy) HoldReply(tag string) *Hold {
	if !x.framing.tagged {
		return x.holdNext("", tag)
	}
	return x.holdNext("C", tag+"\x00")
}

// HoldData catches the next row that holds this text, of a query, a COPY or a replication stream.
func (x *Proxy) HoldData(text string) *Hold { return x.holdNext("dD", text) }

func (x *Proxy) holdNext(kinds, text string) *Hold {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.hold = &Hold{t: x.t, kinds: kinds, text: []byte(text), reached: make(chan struct{})}
	return x.hold
}

// Await returns once the message is caught.
func (h *Hold) Await() {
	h.t.Helper()
	select {
	case <-h.reached:
	case <-time.After(Patience):
		h.t.Fatalf("no message with %q passed through the proxy", h.text)
	}
}

func (x *Proxy) accept() {
	for {
		client, err := x.listener.Accept()
		if err != nil {
			return
		}
		x.mu.Lock()
		server, err := net.Dial("tcp", x.server)
		if err != nil {
			x.mu.Unlock()
			_ = client.Close()
			continue
		}
		l := &link{client: client, server: server, stalled: x.stalled}
		x.links[l] = true
		x.mu.Unlock()

		x.workers.Go(func() {
			_, _ = io.Copy(requests{valve{x, l, server}}, client)
			x.finish(l)
		})
		x.workers.Go(func() {
			_ = x.relayReplies(l)
			x.finish(l)
		})
	}
}

// relayReplies copies the server's messages, watching for the one to hold.
func (x *Proxy) relayReplies(l *link) error {
	in, out := bufio.NewReaderSize(l.server, 64<<10), bufio.NewWriterSize(valve{x, l, l.client}, 64<<10)
	for {
		header, err := in.Peek(x.framing.headerSize)
		if err != nil {
			return err
		}
		kind, size := x.framing.read(header)
		start, err := in.Peek(min(size, in.Size()))
		if err != nil {
			return err
		}
		if hold := x.catch(l, kind, start[x.framing.headerSize:]); hold != nil {
			if err := out.Flush(); err != nil {
				return err
			}
			x.mu.Lock()
			l.stalled = true
			x.mu.Unlock()
			close(hold.reached)
		}
		if _, err := io.CopyN(out, in, int64(size)); err != nil {
			return err
		}
		if in.Buffered() < x.framing.headerSize {
			if err := out.Flush(); err != nil {
				return err
			}
		}
	}
}

// catch takes the hold that waits for this message, if there is one.
func (x *Proxy) catch(l *link, kind byte, body []byte) *Hold {
	x.mu.Lock()
	defer x.mu.Unlock()
	hold := x.hold
	if hold == nil || hold != l.asked && (strings.IndexByte(hold.kinds, kind) < 0 || !bytes.Contains(body, hold.text)) {
		return nil
	}
	x.hold = nil
	return hold
}

// awaitFlow blocks while the link is stalled.
func (x *Proxy) awaitFlow(l *link) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for l.stalled && !l.cut {
		x.changed.Wait()
	}
}

// finish passes on the end of a connection, which a stall keeps back like anything else.
func (x *Proxy) finish(l *link) {
	x.awaitFlow(l)
	x.mu.Lock()
	defer x.mu.Unlock()
	l.close()
	delete(x.links, l)
}

func (l *link) close() {
	l.cut = true
	_ = l.client.Close()
	_ = l.server.Close()
}

// valve writes to one end of a link whenever the link flows.
type valve struct {
	proxy *Proxy
	link  *link
	to    net.Conn
}

func (v valve) Write(b []byte) (int, error) {
	v.proxy.awaitFlow(v.link)
	return v.to.Write(b)
}

// requests is the valve to the server. It watches for the statement whose reply is to be held.
type requests struct{ valve }

func (r requests) Write(b []byte) (int, error) {
	r.proxy.mu.Lock()
	if hold := r.proxy.hold; hold != nil && hold.kinds == "" && bytes.HasSuffix(b, hold.text) {
		r.link.asked = hold
	}
	r.proxy.mu.Unlock()
	return r.valve.Write(b)
}
