package kafka

import "github.com/twmb/franz-go/pkg/kgo"

const (
	outboxRecords = 256
	slabBytes     = 256 << 10
)

// outbox gathers records. The client keeps them until they are sent, so they are cut from slabs that are never used again.
type outbox struct {
	records []kgo.Record
	size    int
	slab    []byte
}

// room returns an empty slice to append a key or a value to.
func (o *outbox) room() []byte {
	if cap(o.slab) < slabBytes/16 {
		o.slab = make([]byte, 0, slabBytes)
	}
	return o.slab
}

// keep takes what was appended to room.
func (o *outbox) keep(data []byte) []byte {
	if len(data) <= cap(o.slab) { // otherwise append has moved it
		o.slab = o.slab[len(data):len(data)]
	}
	return data[:len(data):len(data)]
}

func (o *outbox) add(r kgo.Record) {
	o.records, o.size = append(o.records, r), o.size+len(r.Value)
}

func (o *outbox) full() bool { return len(o.records) >= outboxRecords || o.size >= 4*slabBytes }

func (o *outbox) take() []kgo.Record {
	records := o.records
	o.records, o.size = make([]kgo.Record, 0, min(len(records), outboxRecords)+2), 0
	return records
}
