package engine

import (
	"context"
	"errors"
	"strings"

	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/changelog"
	"millrace/engine/datastore"
	"millrace/engine/datastore/postgres"
)

// openDatastore returns the datastore that a URL names, without connecting.
func openDatastore(id uuid.UUID, url string) (db datastore.Datastore, kind string, err error) {
	switch scheme, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(url)), "://"); scheme {
	case "postgres", "postgresql":
		db, err = postgres.Open(id, url)
		return db, catalog.Postgres, err
	case "mysql", "mariadb", "kafka":
		return nil, "", change.NotSupported.Errorf("this release has no %s datastores", scheme).Hintf("Give a postgres:// URL.")
	}
	return nil, "", change.InvalidArgument.Errorf("that is not a datastore's URL").Hintf("Write postgres://user:password@host:5432/database.")
}

// connectTo opens a datastore, and makes sure that it lets us in.
func connectTo(ctx context.Context, d *catalog.Datastore) (db datastore.Datastore, err error) {
	if db, d.Kind, err = openDatastore(d.ID, d.URL); err != nil {
		return nil, err
	}
	if _, err := db.Identify(ctx); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

// AddDatastore attaches an outside database under a name.
func (e *Engine) AddDatastore(ctx context.Context, name, url string) error {
	if err := e.Catalog.State().CheckNewDatastore(name); err != nil {
		return err
	}
	d := catalog.Datastore{ID: uuid.New(), Name: name, URL: url}
	log, err := changelog.Open(e.DB, d.ID)
	if err != nil {
		return err
	}
	db, err := connectTo(ctx, &d)
	if err != nil {
		return err
	}
	if err := e.Catalog.Update(func(s *catalog.State) error {
		if err := s.CheckNewDatastore(name); err != nil {
			return err
		}
		s.Datastores.Put(d)
		e.putStore(e.newStore(d, db, log)) // before anyone can look it up
		return nil
	}); err != nil {
		db.Close()
		return err
	}
	e.report(catalog.Event{Datastore: name, Severity: catalog.Info, Message: "added the datastore " + db.URL()})
	return nil
}

func (e *Engine) putStore(s *store) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.stores[s.id] = s
}

// ChangeDatastore gives a datastore a new URL, and moves its running work over to that.
func (e *Engine) ChangeDatastore(ctx context.Context, name, url string) error {
	release, err := e.takeTurn(ctx)
	if err != nil {
		return err
	}
	defer release()
	d, err := e.Catalog.State().Datastore(name)
	if err != nil {
		return err
	}
	d.URL = url
	db, err := connectTo(ctx, &d)
	if err != nil {
		return err
	}
	uses := func(sub catalog.Subscription) bool { return sub.Source == d.ID || sub.Target == d.ID }
	routes := e.routes(ctx)
	routes.databases[d.ID] = db
	for _, sub := range e.Catalog.State().Subscriptions.Where(uses) {
		if err == nil {
			err = routes.check(e.Catalog.State().MappingsOf(sub.ID))
		}
	}
	if err != nil {
		db.Close()
		return err
	}

	e.switching.Lock()
	defer e.switching.Unlock()
	defer e.reconcile()
	e.halt(uses)
	if err := e.Catalog.Update(func(s *catalog.State) error {
		s.Datastores.Put(d)
		// A password is changed on the server first, and a subscription may have been refused since.
		for _, sub := range s.Subscriptions.Where(uses) {
			if sub.Failure != nil && sub.Failure.Code == change.LoginRefused {
				sub.Started, sub.Failure = true, nil
				s.Subscriptions.Put(sub)
			}
		}
		return nil
	}); err != nil {
		db.Close()
		return err
	}
	old := e.store(d.ID)
	old.close()
	e.putStore(e.newStore(d, db, old.log))
	e.report(catalog.Event{Datastore: d.Name, Severity: catalog.Info, Message: "changed the datastore's URL to " + db.URL()})
	return nil
}

// CheckDatastore tests a datastore's prerequisites.
func (e *Engine) CheckDatastore(ctx context.Context, name string) ([]datastore.Prerequisite, error) {
	release, err := e.takeTurn(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	d, err := e.Catalog.State().Datastore(name)
	if err != nil {
		return nil, err
	}
	db := e.store(d.ID).db
	asSource, err := db.Check(ctx, datastore.AsSource)
	if err != nil {
		return nil, err
	}
	asTarget, err := db.Check(ctx, datastore.AsTarget)
	return append(asSource, asTarget...), err
}

// DropDatastore detaches a datastore, once all that we set up there is gone. With force it does so regardless.
func (e *Engine) DropDatastore(ctx context.Context, name string, force bool, notify datastore.Notify) error {
	release, err := e.takeTurn(ctx)
	if err != nil {
		return err
	}
	defer release()
	d, err := e.Catalog.State().Datastore(name)
	if err != nil {
		return err
	}
	if err := e.Catalog.State().CheckUnused(d); err != nil {
		return err
	}
	s := e.store(d.ID)
	switch err := e.tidy(ctx, s, notify); {
	case err == nil:
	case errors.Is(err, context.Canceled):
		return err
	case !force:
		cause := change.Explain(err)
		return cause.Code.Errorf("cannot remove what Millrace set up in %s: %s", d.Name, cause.Message).
			Hintf("Try again when that is cured. If the database is gone for good, pass @force = 1.")
	case e.Catalog.State().DatastoreWithID(d.ID).Published:
		notify("If the database still exists, it goes on keeping its log until you run there: " + s.db.Leftovers())
	default:
		notify("If the database still exists, its table " + datastore.BookmarkTable + " is left behind.")
	}
	if err := e.Catalog.Update(func(state *catalog.State) error { state.Datastores.Delete(d); return nil }); err != nil {
		return err
	}
	e.mu.Lock()
	delete(e.stores, d.ID)
	e.mu.Unlock()
	s.close()
	e.report(catalog.Event{Datastore: d.Name, Severity: catalog.Info, Message: "dropped the datastore"})
	return s.log.Destroy()
}
