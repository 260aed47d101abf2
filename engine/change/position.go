package change

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"time"
)

// LSN is a transaction's place in a change log. The counter rises with commit order;
// the epoch rises when the log had to start afresh, after a gap.
type LSN struct {
	Epoch   uint16 `json:"epoch"`
	Counter uint64 `json:"counter"`
}

// LSNSize is the length of an LSN's binary form.
const LSNSize = 10

// LSNFromBytes reverses Append.
func LSNFromBytes(b [LSNSize]byte) LSN {
	return LSN{binary.BigEndian.Uint16(b[:]), binary.BigEndian.Uint64(b[2:])}
}

// Append adds the binary(10) form, which sorts as LSNs do.
func (l LSN) Append(b []byte) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint16(b, l.Epoch), l.Counter)
}

// Compare orders two LSNs as cmp.Compare does.
func (l LSN) Compare(other LSN) int {
	return cmp.Or(cmp.Compare(l.Epoch, other.Epoch), cmp.Compare(l.Counter, other.Counter))
}

// Before reports whether l is earlier than other.
func (l LSN) Before(other LSN) bool { return l.Compare(other) < 0 }

// Next returns the LSN that follows l in its epoch.
func (l LSN) Next() LSN { return LSN{l.Epoch, l.Counter + 1} }

// Previous returns the LSN before l in its epoch.
func (l LSN) Previous() LSN { return LSN{l.Epoch, l.Counter - 1} }

func (l LSN) String() string { return fmt.Sprintf("0x%X", l.Append(nil)) }

// Offset is a place in a source's own log. Transactions' offsets rise with commit order.
// As a boundary it is exclusive: it covers the transactions whose offsets are smaller.
type Offset uint64

// Position is where reading a source resumes.
type Position struct {
	Offset Offset `json:"offset"`
	// Resume is whatever else the source needs to go on, and to tell that it is the same server.
	Resume []byte `json:"resume"`
}

// Txn identifies a committed source transaction.
type Txn struct {
	// LSN is given by the change log.
	LSN    LSN
	Offset Offset
	// ID is the source's own number for the transaction.
	ID   uint64
	Time time.Time
}
