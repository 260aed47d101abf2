package session

import (
	"time"
)

// Limits bound what sessions can take of the server, on both protocols together.
type Limits struct {
	// QueryMemory is the size of the live heap, in bytes, above which queries are ended.
	QueryMemory int64
	// Stall is how long a client may leave output unread, or be silent while it holds a lock or a snapshot. Zero is no limit.
	Stall time.Duration
	// Transaction is how long a connection may hold a lock or a snapshot without a break. Zero is no limit.
	Transaction time.Duration
}

// DefaultLimits are those of a new Server.
var DefaultLimits = Limits{QueryMemory: 4 << 30, Stall: time.Hour, Transaction: 24 * time.Hour}
