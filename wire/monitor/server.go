// Package monitor serves /metrics and /healthz over HTTP.
//
// There is no login, so an answer holds only numbers and the names of what users defined: never
// a row, a URL, or an error's text, which can quote both.
package monitor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/net/netutil"
	"golang.org/x/sync/singleflight"

	"millrace/engine"
	"millrace/wire/gate"
)

const (
	// defaultTimeout is under the ten seconds that Prometheus waits, and over the two that a source has to answer.
	defaultTimeout = 8 * time.Second
	idleTimeout    = 2 * time.Minute
	// maxConnections keeps clients from taking the files that the store needs.
	maxConnections = 128
	maxScrapes     = 16
	maxHeaderBytes = 16 << 10
)

// Engine is the state that is served. Only Datastores asks another server anything, and it gives up in time.
type Engine interface {
	Datastores(context.Context) []*engine.DatastoreStatus
	Subscriptions() []engine.SubscriptionStatus
	Mappings() []engine.MappingStatus
	Jobs() []engine.JobStatus
}

// Server answers for one instance.
type Server struct {
	Engine      Engine
	Version     string
	MaxLogBytes int64
	// Policy has the certificate, and says who may do without TLS.
	Policy gate.Policy
	// Timeout bounds each of reading a request, working out the answer, and writing it. Zero means 8 seconds.
	Timeout time.Duration
}

// Serve answers in HTTP and HTTPS alike until ctx ends. Once it returns, the listener is closed and the Engine is no longer read.
func (s Server) Serve(ctx context.Context, listener net.Listener) error {
	if s.Timeout == 0 {
		s.Timeout = defaultTimeout
	}
	reads := new(readLock)
	defer reads.close()
	server := &http.Server{
		Handler:           s.routes(ctx, reads),
		ReadHeaderTimeout: s.Timeout, ReadTimeout: s.Timeout, WriteTimeout: 2 * s.Timeout, IdleTimeout: idleTimeout,
		MaxHeaderBytes: maxHeaderBytes,
		ErrorLog:       slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
		ConnContext:    func(ctx context.Context, c net.Conn) context.Context { return context.WithValue(ctx, connKey{}, c) },
	}
	// A scrape that is cut off is only made again, so no client is waited for.
	defer context.AfterFunc(ctx, func() { server.Close() })()
	err := server.Serve(dualListener{netutil.LimitListener(listener, maxConnections), s.Policy.TLS})
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return fmt.Errorf("cannot serve HTTP on %s: %w", listener.Addr(), err)
}

// readLock lets the store be closed although a request that was cut off or timed out is still at work.
type readLock struct {
	mu     sync.RWMutex
	closed bool
}

func (l *readLock) pass(read func()) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	if !l.closed {
		read()
	}
}

func (l *readLock) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
}

type connKey struct{}

func (s Server) routes(ctx context.Context, reads *readLock) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), newCollector(ctx, s, reads))
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", s.guarded(promhttp.HandlerFor(registry, promhttp.HandlerOpts{Timeout: s.Timeout, MaxRequestsInFlight: maxScrapes})))
	routes.Handle("GET /healthz", s.health(reads))
	routes.HandleFunc("GET /", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "Millrace serves /metrics and /healthz.", http.StatusNotFound)
	})
	return routes
}

// guarded holds a client to the rule of the SQL protocols on TLS.
func (s Server) guarded(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn := r.Context().Value(connKey{}).(*dualConn)
		if err := s.Policy.CheckPlaintext(conn.RemoteAddr()); err != nil && !conn.secure {
			http.Error(w, err.Error(), http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// health fails only for what a restart may cure, so not for a source or a target. Reading
// the subscriptions takes the locks of the change logs, which a disk that hangs would hold.
func (s Server) health(reads *readLock) http.HandlerFunc {
	var checks singleflight.Group // so that those which hang do not pile up
	check := func() (any, error) {
		reads.pass(func() { s.Engine.Subscriptions() })
		return nil, nil
	}
	return func(w http.ResponseWriter, _ *http.Request) {
		select {
		case <-checks.DoChan("", check):
			fmt.Fprintln(w, "ok")
		case <-time.After(s.Timeout):
			http.Error(w, "The engine does not answer. Check the disk of the instance folder.", http.StatusServiceUnavailable)
		}
	}
}
