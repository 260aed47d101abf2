package engine

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/changelog"
	"millrace/engine/datastore"
)

// connectTo opens a datastore, and makes sure that it lets us in.
func (e *Engine) connectTo(ctx context.Context, d *catalog.Datastore) (datastore.Datastore, error) {
	db, err := e.open(d)
	if err != nil {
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
	return e.add(ctx, catalog.Datastore{Name: name, URL: url})
}

func (e *Engine) add(ctx context.Context, d catalog.Datastore) error {
	if err := e.Catalog.State().CheckNewDatastore(d.Name); err != nil {
		return err
	}
	d.ID, d.Created = uuid.New(), time.Now()
	log, err := changelog.Open(e.DB, d.ID)
	if err != nil {
		return err
	}
	db, err := e.connectTo(ctx, &d)
	if err != nil {
		return err
	}
	s := e.newStore(d, db, log)
	if err := e.Catalog.Update(func(state *catalog.State) error {
		err := state.AddDatastore(d)
		if err == nil {
			e.putStore(s) // before anyone can look it up
		}
		return err
	}); err != nil {
		db.Close()
		return err
	}
	e.reportOn(s, catalog.Info, strings.TrimSpace("added the database "+strings.TrimSuffix(db.URL(), "embedded:")))
	return nil
}

// withDatastore runs work on a datastore, in its turn.
func (e *Engine) withDatastore(ctx context.Context, name string, work func(catalog.Datastore, *store) error) error {
	var d catalog.Datastore
	release, err := e.takeTurns(ctx, func(state *catalog.State) (_ []uuid.UUID, err error) {
		d, err = state.Datastore(name)
		return []uuid.UUID{d.ID}, err
	})
	if err != nil {
		return err
	}
	defer release()
	return work(d, e.store(d.ID))
}

func checkAttached(d catalog.Datastore) error {
	if d.Kind == catalog.Embedded {
		return change.InvalidArgument.Errorf("%s is an embedded database, and not an attached one", d.Name).
			Hintf("It has no URL, and DROP DATABASE removes it.")
	}
	return nil
}

// ChangeDatastore gives a datastore a new URL, and moves its running work over to that.
func (e *Engine) ChangeDatastore(ctx context.Context, name, url string, notify datastore.Notify) error {
	var d catalog.Datastore
	release, err := e.takeTurns(ctx, func(state *catalog.State) (_ []uuid.UUID, err error) {
		d, err = state.Datastore(name)
		turns := []uuid.UUID{d.ID, routing}
		for _, sub := range state.Subscriptions.Where(using(d)) { // a cutover holds no other turn
			turns = append(turns, sub.ID)
		}
		return turns, err
	})
	if err != nil {
		return err
	}
	defer release()
	if err := checkAttached(d); err != nil {
		return err
	}
	d.URL = url
	return e.reconnect(ctx, d, e.store(d.ID), notify)
}

func using(d catalog.Datastore) func(catalog.Subscription) bool {
	return func(sub catalog.Subscription) bool { return sub.Source == d.ID || sub.Target == d.ID }
}

func (e *Engine) reconnect(ctx context.Context, d catalog.Datastore, old *store, notify datastore.Notify) error {
	kind := d.Kind
	db, err := e.connectTo(ctx, &d)
	if err != nil {
		return err
	}
	if d.Kind != kind {
		db.Close()
		return change.InvalidArgument.Errorf("%s is a %s datastore, and cannot become a %s one", d.Name, kind, d.Kind).
			Hintf("Add the other database under a name of its own, with sp_cdc_add_datastore.")
	}
	uses := using(d)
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

	if d.Published && !sameDatabase(ctx, old.db, db) {
		notify("That is another database than before. The old one goes on keeping its log until you run there: " + old.db.Leftovers())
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
	old.close()
	e.putStore(e.newStore(d, db, old.log))
	e.report(catalog.Event{Datastore: d.Name, Severity: catalog.Info, Message: "changed the datastore's URL to " + db.URL()})
	return nil
}

// sameDatabase gives the benefit of the doubt to an old URL that no longer works.
func sameDatabase(ctx context.Context, old, next datastore.Datastore) bool {
	ctx, cancel := context.WithTimeout(ctx, viewTimeout)
	defer cancel()
	was, oldErr := old.Identify(ctx)
	now, err := next.Identify(ctx)
	return oldErr != nil || err != nil || was == now
}

// CheckDatastore tests a datastore's prerequisites.
func (e *Engine) CheckDatastore(ctx context.Context, name string) (all []datastore.Prerequisite, _ error) {
	err := e.withDatastore(ctx, name, func(_ catalog.Datastore, s *store) error {
		roles := []datastore.Role{datastore.AsSource, datastore.AsTarget}
		if s.db == nil {
			roles = roles[1:]
		}
		for _, role := range roles {
			some, err := s.datastore.Check(ctx, role)
			if err != nil {
				return err
			}
			all = append(all, some...)
		}
		return nil
	})
	return all, err
}

// DropDatastore detaches a datastore, once all that we set up there is gone. With force it does so regardless.
func (e *Engine) DropDatastore(ctx context.Context, name string, force bool, notify datastore.Notify) error {
	return e.withDatastore(ctx, name, func(d catalog.Datastore, s *store) error {
		if err := cmp.Or(checkAttached(d), e.Catalog.State().CheckUnused(d)); err != nil {
			return err
		}
		switch err := e.vacate(ctx, s, notify); {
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
		return e.remove(d, s)
	})
}

// vacate removes all that we set up in a database. Its change tables stay unless it answers.
func (e *Engine) vacate(ctx context.Context, s *store, notify datastore.Notify) error {
	if len(e.Catalog.State().InstancesOf(s.id)) > 0 {
		if _, err := s.db.Identify(ctx); err != nil {
			return err
		}
		if err := e.removeInstances(ctx, s, func(catalog.Instance) bool { return true }); err != nil {
			return err
		}
	}
	return e.tidy(ctx, s, notify)
}

// remove takes a datastore out of the instance, with all that is stored for it.
func (e *Engine) remove(d catalog.Datastore, s *store) error {
	if err := e.switchOver(func() error {
		s.jobs.Close()
		if err := e.Catalog.Update(func(state *catalog.State) error { state.DropDatastore(d); return nil }); err != nil {
			return err
		}
		e.mu.Lock()
		defer e.mu.Unlock()
		delete(e.stores, d.ID)
		return nil
	}); err != nil {
		return err
	}
	e.report(catalog.Event{Datastore: d.Name, Severity: catalog.Info, Message: "dropped the database"})
	s.capture.Stop()
	s.datastore.Close()
	return errors.Join(erase(s.datastore), s.log.Destroy())
}
