package engine

import (
	"context"

	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
)

// routes tells where mappings lead, by asking the databases who they are: two URLs can name one.
type routes struct {
	state      *catalog.State
	databases  map[uuid.UUID]datastore.Datastore
	identify   func(datastore.Datastore) (string, error)
	identities map[uuid.UUID]string
}

// end is one table of one datastore.
type end struct {
	datastore uuid.UUID
	table     change.TableName
}

func (e *Engine) routes(ctx context.Context) *routes {
	r := &routes{
		state: e.Catalog.State(), databases: map[uuid.UUID]datastore.Datastore{}, identities: map[uuid.UUID]string{},
		identify: func(db datastore.Datastore) (string, error) { return db.Identify(ctx) },
	}
	for _, s := range e.allStores() {
		r.databases[s.id] = s.datastore
	}
	return r
}

// identity returns who a datastore is. One that does not answer is taken to be none of those that do.
func (r *routes) identity(id uuid.UUID) string {
	if _, known := r.identities[id]; !known {
		identity, err := r.identify(r.databases[id])
		if r.identities[id] = identity; err != nil {
			r.identities[id] = id.String()
		}
	}
	return r.identities[id]
}

func (r *routes) same(a, b end) bool {
	return a.table == b.table && (a.datastore == b.datastore || r.identity(a.datastore) == r.identity(b.datastore))
}

func (r *routes) ends(m catalog.Mapping) (from, to end) {
	sub := r.state.SubscriptionWithID(m.Subscription)
	return end{sub.Source, m.Source.Name}, end{sub.Target, m.Target}
}

// check refuses a mapping whose refresh would clear rows that some mapping needs: its own source, another's
// target, or a table that its source is fed from.
func (r *routes) check(mappings []catalog.Mapping) error {
	// feeding holds the mappings by the name of their target.
	feeding := map[change.TableName]map[uuid.UUID]catalog.Mapping{}
	for _, m := range append(r.state.Mappings.All(), mappings...) {
		if feeding[m.Target] == nil {
			feeding[m.Target] = map[uuid.UUID]catalog.Mapping{}
		}
		feeding[m.Target][m.ID] = m
	}
	feeder := func(table end, except uuid.UUID) (catalog.Mapping, bool) {
		for id, m := range feeding[table.table] {
			if _, to := r.ends(m); id != except && r.same(to, table) {
				return m, true
			}
		}
		return catalog.Mapping{}, false
	}

	for _, m := range mappings {
		from, to := r.ends(m)
		if r.same(from, to) {
			return change.InvalidArgument.Errorf("%s would be mapped onto itself: the source and the target are the same database", from.table).
				Hintf("Give another @target_table, or a target that is another database.")
		}
		if other, taken := feeder(to, m.ID); taken {
			return change.AlreadyExists.Errorf("%s is already the target of %s in subscription %s",
				to.table, other.Source.Name, r.state.SubscriptionWithID(other.Subscription).Name).
				Hintf("Each refresh would clear the other's rows. Give another @target_table.")
		}
		passed := map[uuid.UUID]bool{}
		for before, fed := feeder(from, m.ID); fed && !passed[before.ID]; before, fed = feeder(from, m.ID) {
			passed[before.ID] = true
			if from, _ = r.ends(before); r.same(from, to) {
				return change.InvalidArgument.Errorf("%s is fed from %s by subscription %s, so its changes would go round in a circle",
					m.Source.Name, to.table, r.state.SubscriptionWithID(before.Subscription).Name).Hintf("Replicate in one direction only.")
			}
		}
	}
	return nil
}
