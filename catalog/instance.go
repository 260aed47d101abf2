package catalog

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"millrace/engine/change"
)

// MaxInstanceName bounds a capture instance's name, in characters.
const MaxInstanceName = 100

// Instance is a capture instance: one table's changes, kept for SQL to read.
type Instance struct {
	ID       uuid.UUID `json:"id"`
	Database uuid.UUID `json:"database"`
	Name     string    `json:"name"`
	// ObjectID is that of its change table.
	ObjectID int32          `json:"object_id"`
	Table    change.TableID `json:"table"`
	// Source is the table's name, as capture last saw it.
	Source change.TableName `json:"source"`
	// Columns are those captured. Each keeps its place when dropped, and follows a new name or type.
	Columns []change.Column `json:"columns"`
	// Index names the unique index that identifies a row, and Key lists its columns as indexes into Columns.
	Index string `json:"index,omitzero"`
	Key   []int  `json:"key,omitzero"`
	Net   bool   `json:"net,omitzero"`
	// Role is the gating role, if there is one.
	Role      string    `json:"role,omitzero"`
	Filegroup string    `json:"filegroup,omitzero"`
	Created   time.Time `json:"created"`

	// Start is its minimum LSN, which only rises.
	Start change.LSN `json:"start"`
	// Definition is the source table as of Seen, the last definition that capture passed.
	Definition *change.Table `json:"definition"`
	Seen       change.LSN    `json:"seen"`
	History    []DDL         `json:"history,omitzero"`
	// Retyping is set once a column has a wider type, until the rewrite is seen that may belong to it.
	Retyping bool `json:"retyping,omitzero"`
	// Guessed is the source's offset up to which changes may have been given to the wrong columns.
	Guessed change.Offset `json:"guessed,omitzero"`
}

// DDL is something that happened to a captured table, other than to its rows.
type DDL struct {
	LSN     change.LSN `json:"lsn"`
	Time    time.Time  `json:"time"`
	Command string     `json:"command"`
	// Retyped is set if a captured column's type changed.
	Retyped bool `json:"retyped,omitzero"`
	// Break is set if rows changed without a record, so that no range may span it.
	Break bool `json:"break,omitzero"`
	// Through is where a break ends, if that is not where it starts.
	Through change.LSN `json:"through,omitzero"`
}

func (i Instance) key() string { return i.ID.String() }

// NameClashes reports whether a change table could not tell one of its captured columns from another column.
func NameClashes(captured []change.Column, at int) bool {
	c := captured[at]
	return strings.HasPrefix(c.Name, "__$") ||
		slices.ContainsFunc(captured, func(other change.Column) bool { return other.ID != c.ID && strings.EqualFold(other.Name, c.Name) })
}

// DropInstance removes a capture instance. A database's jobs go with its last.
func (s *State) DropInstance(i Instance) {
	if s.Instances.Delete(i); len(s.InstancesOf(i.Database)) == 0 {
		s.DropJobs(i.Database)
	}
}

// InstancesOf returns a database's capture instances, oldest first.
func (s *State) InstancesOf(database uuid.UUID) []Instance {
	found := s.Instances.Where(func(i Instance) bool { return i.Database == database })
	slices.SortFunc(found, func(a, b Instance) int { return cmp.Compare(a.ObjectID, b.ObjectID) })
	return found
}

// TablesCaptured returns the tables of a database that have a capture instance.
func (s *State) TablesCaptured(database uuid.UUID) (tables []change.TableID) {
	for _, i := range s.InstancesOf(database) {
		tables = append(tables, i.Table)
	}
	return tables
}

// Instance finds a capture instance by name.
func (s *State) Instance(database uuid.UUID, name string) (Instance, bool) {
	return s.Instances.find(func(i Instance) bool { return i.Database == database && fold(i.Name) == fold(name) })
}
