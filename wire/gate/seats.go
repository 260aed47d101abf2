package gate

import (
	"container/list"
	"sync"

	"millrace/engine/change"
)

// Drivers and pools know a full server by MySQL's number and PostgreSQL's SQLSTATE.
var tooManyConnections = change.Code{Number: 1040, SQLState: "53300"}

const (
	// reservedSeats let a sysadmin look into a server that is full.
	reservedSeats = 10
	// spareArrivals may wait to log in beyond the seats that are free, so that a full server can say that it is.
	spareArrivals = 100
)

// seats counts the connections. Those that have yet to log in are counted apart, so that they cannot fill the server.
type seats struct {
	mu sync.Mutex
	// arriving has a *Conn for each that has yet to log in, oldest first.
	arriving list.List
	taken    int
}

func (s *seats) arrive(c *Conn, limit int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// The oldest goes, and not the newest: a real client logs in at once, and silent ones cannot keep it out.
	if room := max(limit-s.taken, 0) + spareArrivals; s.arriving.Len() >= room {
		s.arriving.Remove(s.arriving.Front()).(*Conn).cancel(
			tooManyConnections.Errorf("more than %d connections are waiting to log in", room).Hintf("Connect again."))
	}
	c.arrival = s.arriving.PushBack(c)
}

func (s *seats) take(c *Conn, limit int, sysadmin bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := c.Dropped(); err != nil { // it is late, or its place has gone to another
		return err
	}
	if s.taken >= limit && (!sysadmin || s.taken-limit >= reservedSeats) {
		return tooManyConnections.Errorf("the server has its limit of %d connections", limit).
			Hintf("Close some, or start the server with a higher --max-connections.")
	}
	s.arriving.Remove(c.arrival)
	s.taken++
	c.seated = true
	return nil
}

func (s *seats) leave(c *Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.arriving.Remove(c.arrival); c.seated {
		s.taken--
	}
}
