package mysql

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// Publish implements datastore.Source. The server logs every table, so only the registry hears of it.
func (d *Datastore) Publish(ctx context.Context, tables []change.TableID, _ datastore.Notify) error {
	return d.publish(ctx, tables, errDropped)
}

// PublishWhole implements datastore.Source. Before images are always whole.
// A table that is gone is passed over, since its capture instances last until a scan has reached the drop.
func (d *Datastore) PublishWhole(ctx context.Context, tables []change.TableID, _ datastore.Notify) error {
	return d.publish(ctx, tables, func(change.TableID) error { return nil })
}

func (d *Datastore) publish(ctx context.Context, tables []change.TableID, gone func(change.TableID) error) (err error) {
	defer d.explain(&err, change.SourceNotReady)
	known, err := d.registry.read()
	if err != nil {
		return err
	}
	wanted := slices.DeleteFunc(slices.Clone(tables), func(id change.TableID) bool {
		e := known.Tables[id&^historyBit]
		return e != nil && e.Publication != 0 && (e.History || id&historyBit == 0)
	})
	if tables = withoutHistory(wanted); len(tables) == 0 {
		return nil
	}
	since, err := d.now(ctx) // first, so that the stream sees any DDL that the definitions miss
	if err != nil {
		return err
	}
	relations, err := d.relations(ctx, tables)
	if err != nil {
		return err
	}
	for _, id := range tables {
		switch r := relations[id]; {
		case r == nil:
			if err := gone(id); err != nil {
				return err
			}
		case r.unreadable != "":
			return change.SourceNotReady.Errorf("cannot capture %s: %s", r.Name, r.unreadable).Hintf("Run on the source: %s", r.cure)
		}
	}
	return d.registry.update(func(r *register) {
		for id := range relations {
			if e := r.Tables[id]; e != nil && e.Publication == 0 {
				r.Last++
				e.Publication, e.Since = r.Last, since.offset()
			}
			if e := r.Tables[id]; e != nil && slices.Contains(wanted, id|historyBit) {
				e.History = true
			}
		}
	})
}

// Retain implements datastore.Source.
func (d *Datastore) Retain(_ context.Context, tables, whole []change.TableID, _ datastore.Notify) error {
	kept := slices.Concat(tables, whole)
	return d.registry.update(func(r *register) {
		for id, e := range r.Tables {
			if e.History = e.History && slices.Contains(kept, id|historyBit); !e.History && !slices.Contains(kept, id) {
				e.Publication, e.Since = 0, 0
			}
		}
	})
}

// Release implements datastore.Source.
func (d *Datastore) Release(ctx context.Context, notify datastore.Notify) error {
	if err := d.Retain(ctx, nil, nil, notify); err != nil {
		return err
	}
	return d.registry.update(func(r *register) { r.Pin = "" })
}

// Leftovers implements datastore.Source.
func (d *Datastore) Leftovers() string {
	return "-- nothing: Millrace sets nothing up on a MySQL source"
}

// UseText implements datastore.Source. Values are always text.
func (d *Datastore) UseText(bool) {}

// Types implements datastore.Source. There are no user-defined types.
func (d *Datastore) Types(context.Context, []change.TableID) ([]datastore.UserType, error) {
	return nil, nil
}

// Retained implements datastore.Source. The server expires its log by age, and keeps none for a reader.
func (d *Datastore) Retained(context.Context) (int64, error) { return 0, nil }

// Pin implements datastore.Source. What became of the published tables meanwhile can only be told by their names.
func (d *Datastore) Pin(ctx context.Context, _ datastore.Notify) (_ change.Position, err error) {
	defer d.explain(&err, change.SourceNotReady)
	var published []change.TableID
	if err := d.registry.update(func(r *register) { r.Pin, published = "", r.published() }); err != nil {
		return change.Position{}, err
	}
	server, err := read(ctx, d, func(ctx context.Context, c *conn) (server, error) { return c.server(ctx) })
	if err != nil {
		return change.Position{}, err
	}
	relations, err := d.relations(ctx, published)
	if err != nil {
		return change.Position{}, err
	}
	at := resume{Pin: rand.Text(), Maria: server.maria, Server: server.name}
	at.moveTo(server.end)
	data, err := json.Marshal(at)
	if err != nil {
		return change.Position{}, err
	}
	d.progress.with(func() { d.progress.markers, d.progress.reached, d.progress.hopeless = nil, 0, false })
	return change.Position{Offset: server.end.offset(), Resume: data}, d.registry.update(func(r *register) {
		r.Pin = at.Pin
		for _, id := range r.published() {
			if r.Last++; relations[id] == nil && slices.Contains(published, id) {
				delete(r.Tables, id)
			} else {
				r.Tables[id].Publication, r.Tables[id].Since = r.Last, 0
			}
		}
	})
}
