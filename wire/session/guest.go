package session

import (
	"container/list"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"slices"
	"sync"
	"time"

	"millrace/catalog"
	"millrace/engine/change"
)

// Drivers and pools know a full server by MySQL's number and PostgreSQL's SQLSTATE.
var tooManyConnections = change.Code{Number: 1040, SQLState: "53300"}

// spareArrivals may wait to log in beyond the places that are free, so that a full server can say that it is.
const spareArrivals = 100

// guests counts the connections. Those that have yet to log in are counted apart, so that they cannot fill the server.
type guests struct {
	mu sync.Mutex
	// arriving has a *Guest for each that has yet to log in, oldest first.
	arriving list.List
	seated   int
}

// Guest is a connection as the limits see it, from its first byte to its last.
type Guest struct {
	server  *Server
	peer    net.Addr
	ctx     context.Context
	cancel  context.CancelCauseFunc
	arrival *list.Element
	late    alarm
	seated  bool
}

// Admit takes in a new connection, which must Leave. The context ends if a limit drops it.
func (s *Server) Admit(ctx context.Context, peer net.Addr, loginTime time.Duration) (context.Context, *Guest) {
	g := &Guest{server: s, peer: peer}
	g.ctx, g.cancel = context.WithCancelCause(ctx)
	g.late.start(loginTime, func() {
		g.cancel(change.TimedOut.Errorf("the client did not log in within %v", loginTime).
			Hintf("Connect again, or start the server with a higher --max-login-time."))
	})
	all := &s.guests
	all.mu.Lock()
	defer all.mu.Unlock()
	// The oldest goes, and not the newest: a real client logs in at once, and silent ones cannot keep it out.
	if limit := max(s.Limits.Connections-all.seated, 0) + spareArrivals; all.arriving.Len() >= limit {
		all.arriving.Remove(all.arriving.Front()).(*Guest).cancel(
			tooManyConnections.Errorf("more than %d connections are waiting to log in", limit).Hintf("Connect again."))
	}
	g.arrival = all.arriving.PushBack(g)
	return g.ctx, g
}

// Seat counts the connection as logged in, if there is room.
func (g *Guest) Seat(login catalog.Login) error {
	all, limit := &g.server.guests, g.server.Limits.Connections
	all.mu.Lock()
	defer all.mu.Unlock()
	g.late.stop()
	if err := g.Dropped(); err != nil { // it is late, or its place has gone to another
		return err
	}
	if all.seated >= limit && (!login.Sysadmin || all.seated-limit >= ReservedConnections) {
		return tooManyConnections.Errorf("the server has its limit of %d connections", limit).
			Hintf("Close some, or start the server with a higher --max-connections.")
	}
	all.arriving.Remove(g.arrival)
	all.seated++
	g.seated = true
	return nil
}

// Leave gives the connection's place up.
func (g *Guest) Leave() {
	g.late.stop()
	g.cancel(nil)
	all := &g.server.guests
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.arriving.Remove(g.arrival); g.seated {
		all.seated--
	}
}

// Attend has the connection dropped if its session holds on for too long, or to too much.
func (g *Guest) Attend(s *Session) { s.tenure.drop = g.drop }

// drop logs the reason, since a client that is not listening may never hear it.
func (g *Guest) drop(reason *change.Error) {
	if g.ctx.Err() == nil {
		slog.Warn("dropping a client", "peer", g.peer.String(), "reason", reason.Message)
	}
	g.cancel(reason)
}

// Dropped returns the limit that has ended the connection, or nil.
func (g *Guest) Dropped() error {
	if reason, ok := errors.AsType[*change.Error](context.Cause(g.ctx)); ok {
		return reason
	}
	return nil
}

// Writer drops a client that stops reading, since whatever is writing to it may hold a lock.
func (g *Guest) Writer(socket io.Writer) io.Writer { return watchedWriter{g, socket} }

type watchedWriter struct {
	guest  *Guest
	socket io.Writer
}

func (w watchedWriter) Write(p []byte) (written int, err error) {
	const piece = 1 << 20 // each gets the whole limit, so that a slow line is no stall
	limit := w.guest.server.Limits.Stall
	for part := range slices.Chunk(p, piece) {
		var stall alarm
		stall.start(limit, func() {
			w.guest.drop(change.TimedOut.Errorf("the client left its results unread for %v", limit).
				Hintf("Read them sooner, or start the server with a higher --max-stall-time."))
		})
		n, err := w.socket.Write(part)
		stall.stop()
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}
