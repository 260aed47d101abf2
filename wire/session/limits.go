package session

import "time"

// Limits bound what clients can take of the server, on both protocols together.
type Limits struct {
	// Connections is how many may be logged in. Sysadmins have ReservedConnections more.
	Connections int
	// QueryMemory is the size of the live heap, in bytes, above which queries are ended.
	QueryMemory int64
	// Stall is how long a client may leave output unread, or be silent while it holds a lock or a snapshot. Zero is no limit.
	Stall time.Duration
	// Transaction is how long a connection may hold a lock or a snapshot without a break. Zero is no limit.
	Transaction time.Duration
	// LoginDelay is the longest that one failed login is made to wait. Zero slows none.
	LoginDelay time.Duration
}

// ReservedConnections let a sysadmin look into a server that is full.
const ReservedConnections = 10

// DefaultLimits are those of a new Server.
var DefaultLimits = Limits{Connections: 10_000, QueryMemory: 4 << 30, Stall: time.Hour, Transaction: 24 * time.Hour, LoginDelay: 2 * time.Second}

// alarm calls a function unless it is stopped in time. Its zero value is stopped.
type alarm struct{ timer *time.Timer }

// start does nothing if the alarm is already set, or if there is no limit.
func (a *alarm) start(limit time.Duration, ring func()) {
	if a.timer == nil && limit > 0 {
		a.timer = time.AfterFunc(limit, ring)
	}
}

func (a *alarm) stop() {
	if a.timer != nil {
		a.timer.Stop()
		a.timer = nil
	}
}
