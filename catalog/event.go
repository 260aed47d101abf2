package catalog

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/google/uuid"
)

// The last MaxEvents events are kept, each with up to MaxEventLength characters of its message.
const (
	MaxEvents      = 10_000
	MaxEventLength = 2000
)

// Severity ranks an event.
type Severity string

// The severities.
const (
	Info    Severity = "INFO"
	Warning Severity = "WARNING"
	Error   Severity = "ERROR"
)

// Event is something that an operator may want to know happened.
type Event struct {
	ID             int64     `json:"id"`
	Time           time.Time `json:"time"`
	Datastore      string    `json:"datastore,omitzero"`
	Subscription   string    `json:"subscription,omitzero"`
	SubscriptionID uuid.UUID `json:"subscription_id,omitzero"`
	SourceTable    string    `json:"source_table,omitzero"`
	Severity       Severity  `json:"severity"`
	Message        string    `json:"message"`
}

// Record stores an event under the next id. It is not synced: events only describe.
func (c *Catalog) Record(e Event) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	c.lastEvent++
	e.ID, e.Time, e.Message = c.lastEvent, time.Now(), fmt.Sprintf("%.*s", MaxEventLength, e.Message)
	text, err := json.Marshal(e)
	if err != nil {
		return err
	}
	if e.ID > MaxEvents {
		err = c.db.Delete(eventKey(e.ID-MaxEvents), pebble.NoSync)
	}
	return errors.Join(err, c.db.Set(eventKey(e.ID), text, pebble.NoSync))
}

// Events returns the kept events, oldest first.
func (c *Catalog) Events() (events []Event, err error) {
	it, err := eventIterator(c.db)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, it.Close()) }()
	for it.First(); it.Valid(); it.Next() {
		var e Event
		if err := json.Unmarshal(it.Value(), &e); err != nil {
			return nil, err
		}
		events = append(events, e)
	}
	return events, nil
}

func lastEventID(db *pebble.DB) (id int64, err error) {
	it, err := eventIterator(db)
	if err != nil {
		return 0, err
	}
	if it.Last() {
		id = int64(binary.BigEndian.Uint64(it.Key()[1:]))
	}
	return id, it.Close()
}

func eventIterator(db *pebble.DB) (*pebble.Iterator, error) {
	return db.NewIter(&pebble.IterOptions{LowerBound: []byte{eventKeys}, UpperBound: []byte{eventKeys + 1}})
}

func eventKey(id int64) []byte { return binary.BigEndian.AppendUint64([]byte{eventKeys}, uint64(id)) }
