package catalog

import (
	"cmp"
	"strings"

	"github.com/google/uuid"

	"millrace/engine/change"
)

// Method is how a target table is kept up to date.
type Method string

// The methods.
const (
	// Mirror follows the source's log.
	Mirror Method = "MIRROR"
	// CopyOnly takes snapshots, and leaves the table parked between them.
	CopyOnly Method = "REFRESH"
)

// TableStatus is where a mapping stands.
type TableStatus string

// The statuses of a mapping.
const (
	// Refresh means that the table has yet to be copied.
	Refresh TableStatus = "REFRESH"
	// Active means that the target holds the copy, and takes the changes since.
	Active TableStatus = "ACTIVE"
	// Parked means that the table is left out, and its changes are missed.
	Parked TableStatus = "PARKED"
)

// Mapping sends one source table to one target table.
type Mapping struct {
	ID           uuid.UUID `json:"id"`
	Subscription uuid.UUID `json:"subscription"`
	Shape
	// HistoryOf is set for the history of a temporal table. The two have one status, and are copied together.
	HistoryOf uuid.UUID   `json:"history_of,omitzero"`
	Method    Method      `json:"method"`
	Status    TableStatus `json:"status"`
	// Copy names the refresh that is wanted. The target's bookmark says whether it was done.
	Copy uuid.UUID `json:"copy"`
	// Mending has that refresh write only the rows that differ.
	Mending bool `json:"mending,omitzero"`
	// Point is a capture point that was marked in place of a copy, until the bookmark has it.
	Point *Point `json:"point,omitzero"`
	// Order is nil for a table that is in no group of the refresh order.
	Order *Order `json:"order,omitzero"`
	// Readded has the source's changes of definition up to there followed, whatever the subscription's OnDDL.
	Readded *change.LSN `json:"readded,omitzero"`
	// Altering is set while the target is being altered.
	Altering *Altering `json:"altering,omitzero"`
	Counts   Counts    `json:"counts"`
}

// Point is a place in the log after which a table's changes are sent.
type Point struct {
	LSN    change.LSN    `json:"lsn"`
	Offset change.Offset `json:"offset"`
}

// Order is a table's place in the refresh order.
type Order struct {
	Group    int `json:"group"`
	Sequence int `json:"sequence"`
}

// Altering is the intent to alter a target table. If the table no longer has the columns Before, it was done.
type Altering struct {
	Before []string `json:"before"`
	Next   Shape    `json:"next"`
}

// Counts is the work done for a mapping. It is for people: a crash can lose the last few seconds.
type Counts struct {
	Copied  int64 `json:"copied"`
	Inserts int64 `json:"inserts"`
	Updates int64 `json:"updates"`
	Deletes int64 `json:"deletes"`
	// Nulled counts the values that became NULL because the target could not hold them.
	Nulled int64 `json:"nulled,omitzero"`
}

// Add adds more to each count.
func (c *Counts) Add(more Counts) {
	*c = Counts{c.Copied + more.Copied, c.Inserts + more.Inserts, c.Updates + more.Updates, c.Deletes + more.Deletes, c.Nulled + more.Nulled}
}

func (m Mapping) key() string { return m.ID.String() }

// FlagForRefresh asks for a new copy of the table.
func (m *Mapping) FlagForRefresh() {
	m.Status, m.Copy, m.Point, m.Since, m.Stale, m.Mending = Refresh, uuid.New(), nil, Place{}, nil, false
}

// FlagForRepair asks for a refresh that leaves alone the rows that are right.
func (m *Mapping) FlagForRepair() {
	m.FlagForRefresh()
	m.Mending = true
}

// MarkCapturePoint declares that the target equals the source as of a point.
func (m *Mapping) MarkCapturePoint(at Point) {
	m.FlagForRefresh()
	m.Status, m.Point, m.Order, m.Readded = Active, &at, nil, nil
}

// Park leaves the table out, until it is flagged or has a capture point marked.
func (m *Mapping) Park() {
	m.Status, m.Copy, m.Point, m.Order = Parked, uuid.Nil, nil, nil
}

// InScope reports whether a refresh of all tables takes this one. It is false only once a person has parked it.
func (m Mapping) InScope() bool { return m.Copy != uuid.Nil }

// Flagged reports whether the table is to be copied, or is not yet level since its copy.
func (m Mapping) Flagged() bool { return m.Status == Refresh }

// IsActive reports whether the target depends on the log for the table.
func (m Mapping) IsActive() bool { return m.Status == Active }

// Unit identifies what is copied as one: a table with its history.
func (m Mapping) Unit() uuid.UUID { return cmp.Or(m.HistoryOf, m.ID) }

// MappingsOf returns a subscription's mappings, in the order of their source tables' names.
func (s *State) MappingsOf(subscription uuid.UUID) []Mapping {
	return s.Mappings.sorted(func(m Mapping) bool { return m.Subscription == subscription }, func(a, b *Mapping) int {
		return cmp.Or(strings.Compare(a.Source.Name.Schema, b.Source.Name.Schema), strings.Compare(a.Source.Name.Name, b.Source.Name.Name))
	})
}

// MappingWithID returns a mapping, or the zero value if it is gone.
func (s *State) MappingWithID(id uuid.UUID) Mapping {
	m, _ := s.Mappings.get(id.String())
	return m
}

// EditUnits edits some mappings, and the other half of each temporal pair among them.
func (s *State) EditUnits(mappings []Mapping, edit func(*Mapping)) {
	units := map[uuid.UUID]bool{}
	for _, m := range mappings {
		units[m.Unit()] = true
	}
	for _, m := range s.Mappings.Where(func(m Mapping) bool { return units[m.Unit()] }) {
		s.Mappings.Edit(m.ID, edit)
	}
}

// MappingsFrom returns the mappings of every subscription that reads a datastore.
func (s *State) MappingsFrom(source uuid.UUID) []Mapping {
	return s.Mappings.Where(func(m Mapping) bool { return s.SubscriptionWithID(m.Subscription).Source == source })
}

// Mirrored returns the tables that some mappings read from the log, and those of them that need whole before images.
func Mirrored(mappings []Mapping) (tables, whole []change.TableID) {
	for _, m := range mappings {
		if m.Method != Mirror {
			continue
		}
		if tables = append(tables, m.Source.ID); m.NeedsWhole {
			whole = append(whole, m.Source.ID)
		}
	}
	return tables, whole
}

// SourceTables returns the source table of each mapping.
func SourceTables(mappings []Mapping) []change.TableID {
	ids := make([]change.TableID, len(mappings))
	for i, m := range mappings {
		ids[i] = m.Source.ID
	}
	return ids
}
