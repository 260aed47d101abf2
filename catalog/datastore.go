package catalog

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"millrace/engine/change"
)

// SystemDatabases exist in every instance.
var SystemDatabases = []string{"master", "msdb"}

// firstDatabaseNumber follows those of SQL Server's four system databases.
const firstDatabaseNumber = 5

// reservedNames would be mistaken for a schema or a client's own database.
var reservedNames = append([]string{"sys", "cdc", "dbo", "information_schema", "pg_catalog", "mysql"}, SystemDatabases...)

// The kinds of datastore.
const (
	Postgres = "postgres"
	// MySQL stands for MariaDB too.
	MySQL = "mysql"
	// Kafka is only ever a target.
	Kafka = "kafka"
	// Embedded databases live in the instance, and have no URL.
	Embedded = "embedded"
)

// Datastore is a database: an outside one attached under a name, or an embedded one.
type Datastore struct {
	// ID also names its change log, and what Millrace creates in the database.
	ID   uuid.UUID `json:"id"`
	Name string    `json:"name"`
	Kind string    `json:"kind"`
	// Number is its database_id.
	Number  int32     `json:"number,omitzero"`
	Created time.Time `json:"created,omitzero"`
	// CDC is set while it is enabled for change data capture.
	CDC bool `json:"cdc,omitzero"`
	// URL may hold a password, and is never shown as it stands.
	URL string `json:"url"`
	// Published is set before anything is set up in the database for reading it, and
	// cleared once all of that is gone.
	Published bool `json:"published,omitzero"`
	// StaleBookmarks lists dropped subscriptions whose bookmarks have yet to be removed.
	StaleBookmarks []uuid.UUID `json:"stale_bookmarks,omitzero"`
}

func (d Datastore) key() string { return d.ID.String() }

// Datastore finds a datastore by name.
func (s *State) Datastore(name string) (Datastore, error) {
	found, ok := s.Datastores.find(func(d Datastore) bool { return fold(d.Name) == fold(name) })
	if !ok {
		if strings.Contains(name, "/") {
			name = "like that, which may be a URL" // and may hold a password
		}
		return Datastore{}, change.NotFound.Errorf("there is no datastore named %s", cmp.Or(name, "'' or NULL")).
			Hintf("sys.cdc_datastores lists them, and sp_cdc_add_datastore adds one.")
	}
	return found, nil
}

// DatastoreWithID returns the datastore that another entry refers to.
func (s *State) DatastoreWithID(id uuid.UUID) Datastore {
	d, _ := s.Datastores.get(id.String())
	return d
}

// CheckNewDatastore says why a datastore cannot be added under this name.
func (s *State) CheckNewDatastore(name string) error {
	if err := checkName("datastore", name); err != nil {
		return err
	}
	if slices.Contains(reservedNames, fold(name)) {
		return change.InvalidArgument.Errorf("the name %s is reserved", name).Hintf("Choose another name for the datastore.")
	}
	if other, err := s.Datastore(name); err == nil {
		return change.AlreadyExists.Errorf("there is already a datastore named %s", other.Name).
			Hintf("Choose another name, or give it a new URL with sp_cdc_change_datastore.")
	}
	return nil
}

// AddDatastore adds d, with the next number, if its name is valid and free.
func (s *State) AddDatastore(d Datastore) error {
	if err := s.CheckNewDatastore(d.Name); err != nil {
		return err
	}
	d.Number = s.nextDatabaseNumber()
	s.Datastores.Put(d)
	return nil
}

func (s *State) nextDatabaseNumber() int32 {
	next := int32(firstDatabaseNumber)
	for _, d := range s.Datastores.All() {
		next = max(next, d.Number+1)
	}
	return next
}

// DropDatastore removes d with its capture instances, jobs, users and roles.
func (s *State) DropDatastore(d Datastore) {
	s.Instances.deleteWhere(func(i Instance) bool { return i.Database == d.ID })
	s.DropJobs(d.ID)
	s.dropPrincipals(d.ID)
	s.Datastores.Delete(d)
}

// CheckUnused says why a datastore cannot be dropped.
func (s *State) CheckUnused(d Datastore) error {
	for _, sub := range s.Subscriptions.All() {
		if sub.Source == d.ID || sub.Target == d.ID {
			return change.InUse.Errorf("datastore %s is used by subscription %s", d.Name, sub.Name).
				Hintf("Drop the subscription first, with sp_cdc_drop_subscription.")
		}
	}
	return nil
}
