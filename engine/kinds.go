package engine

import (
	"strings"

	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/datastore/embedded"
	"millrace/engine/datastore/kafka"
	"millrace/engine/datastore/mysql"
	"millrace/engine/datastore/postgres"
	"millrace/engine/mapping"
)

// A feed is refused with these, wherever a database is needed.
var (
	errNoSource = change.NotSupported.Errorf("a Kafka datastore can only be a target").
			Hintf("Capture changes in a PostgreSQL, MySQL, MariaDB or embedded database.")
	errNoRows = change.NotSupported.Errorf("a Kafka topic holds a record of each change, and no rows to look at or update").
			Hintf("That needs a database as the target.")
)

// open returns a datastore without connecting to it. An outside one gets its kind from its URL.
func (e *Engine) open(d *catalog.Datastore) (datastore.Datastore, error) {
	if d.Kind == catalog.Embedded {
		return embedded.Open(e.DB, d.ID, e.guard(d.ID))
	}
	switch scheme, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(d.URL)), "://"); scheme {
	case "postgres", "postgresql":
		d.Kind = catalog.Postgres
		return postgres.Open(d.ID, d.URL)
	case "mysql", "mariadb":
		d.Kind = catalog.MySQL
		return mysql.Open(e.DB, d.ID, d.URL)
	case "kafka":
		d.Kind = catalog.Kafka
		return kafka.Open(kafka.Config{URL: d.URL, Version: e.Version, Tables: e.topicsOf(d.ID)})
	}
	return nil, change.InvalidArgument.Errorf("that is not a datastore's URL").
		Hintf("Write postgres://user:password@host:5432/database, mysql://user:password@host:3306/database or kafka://host:9092.")
}

// topicsOf describes a Kafka datastore's topics by their mappings.
func (e *Engine) topicsOf(id uuid.UUID) func() []*change.Table {
	return func() (topics []*change.Table) {
		state := e.Catalog.State()
		for _, m := range state.Mappings.Where(func(m catalog.Mapping) bool { return state.SubscriptionWithID(m.Subscription).Target == id }) {
			topics = append(topics, mapping.Topic(m.Shape))
		}
		return topics
	}
}

// erase removes what a closed datastore keeps in the instance's own store.
func erase(closed datastore.Datastore) error {
	switch db := closed.(type) {
	case *embedded.Database:
		return db.Destroy()
	case *mysql.Datastore:
		return db.Forget()
	}
	return nil
}
