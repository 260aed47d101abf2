package monitor

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"millrace/catalog"
	"millrace/engine"
	"millrace/engine/change"
	"millrace/wire/gate"
	"millrace/wire/internal/wiretest"
)

// still is an engine that has only mappings. Unless stuck is nil, a read waits for it to close.
type still struct {
	mappings []engine.MappingStatus
	stuck    chan struct{}
}

func (still) Datastores(context.Context) []*engine.DatastoreStatus { return nil }
func (still) Jobs() []engine.JobStatus                             { return nil }
func (e still) Mappings() []engine.MappingStatus                   { return e.mappings }
func (e still) Subscriptions() []engine.SubscriptionStatus {
	if e.stuck != nil {
		<-e.stuck
	}
	return nil
}

type served struct {
	t       *testing.T
	address string
	client  *http.Client
}

func start(t *testing.T, s Server, far bool) served {
	lender := httptest.NewTLSServer(nil) // for its certificate, and a client that trusts it
	lender.Close()
	s.Policy.TLS = &tls.Config{Certificates: lender.TLS.Certificates}
	listen := wiretest.Loopback
	if far {
		listen = wiretest.Distant
	}
	listener := listen(t)
	done := make(chan error)
	go func() { done <- s.Serve(t.Context(), listener) }()
	t.Cleanup(func() {
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	return served{t, listener.Addr().String(), lender.Client()}
}

func (s served) expect(scheme, path string, status int, mention string) {
	s.t.Helper()
	response, err := s.client.Get(scheme + "://" + s.address + path)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	if body, err := io.ReadAll(response.Body); err != nil || response.StatusCode != status || !strings.Contains(string(body), mention) {
		s.t.Errorf("%s %s: got %s, %v and\n%s\nwant %d with %q", scheme, path, response.Status, err, body, status, mention)
	}
}

func TestAnotherMachineNeedsTLSForMetrics(t *testing.T) {
	for name, c := range map[string]struct {
		far, allowed bool
		status       int
		mention      string
	}{
		"this machine":           {false, false, http.StatusOK, "millrace_build_info"},
		"another":                {true, false, http.StatusForbidden, "--allow-plaintext"},
		"another, with the flag": {true, true, http.StatusOK, "millrace_build_info"},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, Server{Engine: still{}, Policy: gate.Policy{AllowPlaintext: c.allowed}}, c.far)
			for range 2 { // the second time, on the same connections
				s.expect("http", "/metrics", c.status, c.mention)
				s.expect("https", "/metrics", http.StatusOK, "millrace_build_info")
				s.expect("http", "/healthz", http.StatusOK, "ok\n")
				s.expect("https", "/healthz", http.StatusOK, "ok\n")
				s.expect("http", "/", http.StatusNotFound, "/metrics")
			}
		})
	}
}

func TestAnEngineThatHangsIsUnhealthy(t *testing.T) {
	e := still{stuck: make(chan struct{})}
	defer close(e.stuck)
	s := start(t, Server{Engine: e, Timeout: time.Second}, false)
	s.expect("http", "/healthz", http.StatusServiceUnavailable, "does not answer")
	s.expect("http", "/metrics", http.StatusServiceUnavailable, "timeout")
}

func TestAClientThatStopsHalfwayIsDropped(t *testing.T) {
	s := start(t, Server{Engine: still{}, Timeout: 50 * time.Millisecond}, false)
	for _, sent := range []string{"", "GET /metrics HTTP/1.1\r\n", "\x16\x03"} {
		conn, err := net.Dial("tcp", s.address)
		if err == nil {
			defer conn.Close()
			_, err = io.WriteString(conn, sent)
		}
		if err == nil {
			time.AfterFunc(time.Minute, func() { conn.Close() })
			_, err = io.ReadAll(conn)
		}
		if err != nil {
			t.Errorf("after %q: %v", sent, err)
		}
	}
}

func TestNoNameFailsAScrape(t *testing.T) {
	var e still
	for _, name := range []change.TableName{{Schema: "a.b", Name: "c"}, {Schema: "a", Name: "b.c"}, {Schema: "q\"\\\n", Name: "\xff"}} {
		m := engine.MappingStatus{SubscriptionName: "S", Moved: catalog.Counts{Inserts: 2}}
		m.Source = &change.Table{Name: name}
		e.mappings = append(e.mappings, m)
	}
	s := start(t, Server{Engine: e}, false)
	s.expect("http", "/metrics", http.StatusOK, `millrace_changes_total{operation="insert",subscription="S",table="a.b.c"} 4`)
	s.expect("http", "/metrics", http.StatusOK, `table="q\"\\\n.`+"\uFFFD"+`"} 2`)
}
