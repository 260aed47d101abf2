package catalog

import (
	"fmt"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/google/uuid"
)

// The last maxEvents events are kept, each with up to maxEventLength characters of its message.
const (
	maxEvents      = 10_000
	maxEventLength = 2000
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
	return c.events.add(pebble.NoSync, 1, func(_ int, id int64) Event {
		e.ID, e.Time, e.Message = id, time.Now(), fmt.Sprintf("%.*s", maxEventLength, e.Message)
		return e
	})
}

// Events returns the kept events, oldest first.
func (c *Catalog) Events() ([]Event, error) { return c.events.all() }
