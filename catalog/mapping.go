package catalog

import (
	"cmp"
	"slices"

	"github.com/google/uuid"

	"millrace/engine/change"
)

// MappingType is how a source change is applied to the target.
type MappingType string

// Standard repeats each change; a duplicate or missing row is an error.
const Standard MappingType = "STANDARD"

// Method is how a target table is kept up to date.
type Method string

// Mirror follows the source's log.
const Mirror Method = "MIRROR"

// TableStatus is where a mapping stands.
type TableStatus string

// The statuses of a mapping.
const (
	// Refresh means that the table has yet to be copied.
	Refresh TableStatus = "REFRESH"
	// Active means that the target holds the copy, and takes the changes since.
	Active TableStatus = "ACTIVE"
)

// Mapping sends one source table to one target table.
type Mapping struct {
	ID           uuid.UUID `json:"id"`
	Subscription uuid.UUID `json:"subscription"`
	// Source is the definition that the mapping was made for.
	Source *change.Table    `json:"source"`
	Target change.TableName `json:"target"`
	// Created is set if Millrace makes, or made, the target table.
	Created bool            `json:"created,omitzero"`
	Columns []ColumnMapping `json:"columns"`
	Type    MappingType     `json:"type"`
	Method  Method          `json:"method"`
	Status  TableStatus     `json:"status"`
	// Copy names the refresh that is wanted. The target's bookmark says whether it was done.
	Copy   uuid.UUID `json:"copy"`
	Counts Counts    `json:"counts"`
}

// ColumnMapping fills one target column.
type ColumnMapping struct {
	Target string          `json:"target"`
	Type   string          `json:"type"`
	Source change.ColumnID `json:"source"`
	// As is the type that values are converted to, for a target of another engine.
	As *change.Type `json:"as,omitzero"`
}

// Counts is the work done for a mapping. It is for people: a crash can lose the last few seconds.
type Counts struct {
	Copied  int64 `json:"copied"`
	Inserts int64 `json:"inserts"`
	Updates int64 `json:"updates"`
	Deletes int64 `json:"deletes"`
}

func (m Mapping) key() string { return m.ID.String() }

// Converts reports whether the target is of another engine, so that the source must send text.
func (m Mapping) Converts() bool { return len(m.Columns) > 0 && m.Columns[0].As != nil }

// FlagForRefresh asks for a new copy of the table.
func (m *Mapping) FlagForRefresh() {
	m.Status, m.Copy = Refresh, uuid.New()
}

// MappingsOf returns a subscription's mappings, in the order of their source tables' names.
func (s *State) MappingsOf(subscription uuid.UUID) []Mapping {
	found := s.Mappings.Where(func(m Mapping) bool { return m.Subscription == subscription })
	slices.SortFunc(found, func(a, b Mapping) int {
		return cmp.Or(cmp.Compare(a.Source.Name.Schema, b.Source.Name.Schema), cmp.Compare(a.Source.Name.Name, b.Source.Name.Name))
	})
	return found
}

// MappingWithID returns a mapping, or the zero value if it is gone.
func (s *State) MappingWithID(id uuid.UUID) Mapping {
	m, _ := s.Mappings.get(id.String())
	return m
}

// TablesInUse returns the tables of a source that must be captured.
func (s *State) TablesInUse(source uuid.UUID) []change.TableID {
	var tables []change.TableID
	for _, m := range s.Mappings.All() {
		if s.SubscriptionWithID(m.Subscription).Source == source {
			tables = append(tables, m.Source.ID)
		}
	}
	return tables
}
