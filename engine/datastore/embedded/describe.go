package embedded

import (
	"context"
	"slices"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// URL implements datastore.Datastore.
func (d *Database) URL() string { return "embedded:" }

// Identify implements datastore.Datastore.
func (d *Database) Identify(context.Context) (string, error) { return "embedded " + d.id.String(), nil }

// Check implements datastore.Datastore. Neither role has a prerequisite.
func (d *Database) Check(context.Context, datastore.Role) ([]datastore.Prerequisite, error) {
	return nil, d.checkOpen()
}

// Tables implements datastore.Datastore. Views are listed too, as unmappable.
func (d *Database) Tables(context.Context) (datastore.Listing, error) {
	h, err := d.latest()
	return datastore.Listing{DefaultSchema: DefaultSchema, Schemas: slices.Clone(h.defs.Schemas), Tables: h.defs.list()}, err
}

func (d *definitions) list() (all []datastore.Listed) {
	for _, t := range d.sorted() {
		all = append(all, datastore.Listed{ID: t.ID, Name: t.Name})
	}
	for _, v := range d.Views {
		all = append(all, datastore.Listed{ID: v.ID, Name: v.Name, View: true, Unmappable: "is a view, which has no changes of its own"})
	}
	return all
}

// Describe implements datastore.Datastore.
func (d *Database) Describe(_ context.Context, tables []change.TableID) (map[change.TableID]*change.Table, error) {
	h, err := d.latest()
	found := map[change.TableID]*change.Table{}
	for _, id := range tables {
		if t := h.defs.tables[id]; t != nil {
			found[id] = t.described
		}
	}
	return found, err
}

// Indexes implements datastore.Database.
func (d *Database) Indexes(_ context.Context, table change.TableID) (names []string, _ error) {
	h, err := d.latest()
	if t := h.defs.tables[table]; t != nil {
		for _, index := range t.allIndexes() {
			names = append(names, index.Name)
		}
	}
	return names, err
}
