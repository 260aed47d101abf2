package mysql

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// Tables implements datastore.Datastore.
func (d *Datastore) Tables(ctx context.Context) (listing datastore.Listing, err error) {
	defer d.explain(&err, change.SourceNotReady)
	present := map[change.TableName]bool{}
	err = d.levelWithStream(ctx, func(known *register) (differs bool, err error) {
		listing, err = read(ctx, d, func(ctx context.Context, c *conn) (datastore.Listing, error) { return c.list(ctx) })
		clear(present)
		for _, t := range listing.Tables {
			present[t.Name] = true
		}
		return slices.ContainsFunc(known.published(), func(id change.TableID) bool { return known.live(id) != nil && !present[known.Tables[id].Table.Name] }), err
	})
	if err != nil {
		return listing, err
	}
	listing.DefaultSchema = d.address.database
	err = d.registry.update(func(r *register) {
		maps.DeleteFunc(r.Tables, func(_ change.TableID, e *entry) bool { return (e.Dropped || !present[e.Table.Name]) && !r.streamed(e) })
		ids := map[change.TableName]change.TableID{}
		for id, e := range r.Tables {
			if !e.Dropped {
				ids[e.Table.Name] = id
			}
		}
		for i, t := range listing.Tables {
			if listing.Tables[i].ID = ids[t.Name]; ids[t.Name] == 0 {
				r.Last++
				id := change.TableID(r.Last)
				listing.Tables[i].ID, r.Tables[id] = id, &entry{Table: &change.Table{ID: id, Name: t.Name}}
			}
		}
	})
	return listing, err
}

// levelWithStream runs look, which compares the server's catalog with the registry, once the stream has had the
// chance to read the DDL that explains a difference. Only the stream can tell a rename from a drop and an addition.
func (d *Datastore) levelWithStream(ctx context.Context, look func(*register) (differs bool, _ error)) error {
	const attempts = 3
	known, err := d.registry.read()
	for attempt := 0; err == nil; attempt++ {
		streamed, level := known.Pin != "" && len(known.published()) > 0, true
		if streamed {
			if level, err = d.catchUp(ctx, attempt > 0); err != nil {
				return err
			}
			if known, err = d.registry.read(); err != nil {
				return err
			}
		}
		if differs, err := look(known); err != nil || !differs || !streamed || attempt == attempts || attempt > 0 && !level {
			return err
		}
	}
	return err
}

// Describe implements datastore.Datastore.
func (d *Datastore) Describe(ctx context.Context, tables []change.TableID) (_ map[change.TableID]*change.Table, err error) {
	defer d.explain(&err, change.SourceNotReady)
	relations, err := d.relations(ctx, withoutHistory(tables))
	described := map[change.TableID]*change.Table{}
	for _, id := range tables {
		if r := relations[id]; r != nil {
			described[id] = &r.Table
		} else if r = relations[id&^historyBit]; r != nil && r.periodEnd != "" {
			described[id] = historyOf(&r.Table, r.periodEnd)
		}
	}
	return described, err
}

// relations returns those of some tables that exist, with their ids.
func (d *Datastore) relations(ctx context.Context, tables []change.TableID) (map[change.TableID]*relation, error) {
	found := map[change.TableID]*relation{}
	if len(tables) == 0 {
		return found, nil
	}
	if err := d.levelWithStream(ctx, func(known *register) (differs bool, _ error) {
		clear(found)
		for _, id := range tables {
			e := known.live(id)
			if e == nil {
				continue
			}
			r, err := d.describe(ctx, e.Table.Name)
			if err != nil {
				return false, err
			} else if r == nil {
				differs = differs || known.streamed(e)
				continue
			}
			now, _ := e.identify(r)
			found[id], differs = r, differs || known.streamed(e) && len(now.Differences(e.Table)) > 0
		}
		return differs, nil
	}); err != nil {
		return nil, err
	}
	return found, d.registry.update(func(known *register) {
		for id, r := range found {
			e := known.live(id)
			if e == nil {
				delete(found, id)
				continue
			}
			if !known.streamed(e) {
				e.adopt(r)
			}
			now, _ := e.identify(r)
			r.Table = *now
		}
	})
}

// askAbout runs a query of information_schema for each of some tables.
func (d *Datastore) askAbout(ctx context.Context, tables []change.TableID, query string, row func(change.TableID, []string)) (err error) {
	defer d.explain(&err, change.SourceNotReady)
	known, err := d.registry.read()
	if err != nil {
		return err
	}
	for _, id := range tables {
		if e := known.live(id); e != nil {
			rows, err := d.ask(ctx, query+where("TABLE_SCHEMA", e.Table.Name))
			if err != nil {
				return err
			}
			for _, cells := range rows {
				row(id, cells)
			}
		}
	}
	return nil
}

// Indexes implements datastore.Database.
func (d *Datastore) Indexes(ctx context.Context, table change.TableID) (names []string, _ error) {
	err := d.askAbout(ctx, []change.TableID{table}, "SELECT DISTINCT INDEX_NAME FROM information_schema.STATISTICS",
		func(_ change.TableID, row []string) { names = append(names, row[0]) })
	return names, err
}

// Sizes implements datastore.Source.
func (d *Datastore) Sizes(ctx context.Context, tables []change.TableID) (map[change.TableID]datastore.Size, error) {
	all := map[change.TableID]datastore.Size{}
	return all, d.askAbout(ctx, tables, "SELECT TABLE_ROWS, DATA_LENGTH FROM information_schema.TABLES", func(id change.TableID, row []string) {
		all[id] = datastore.Size{Rows: number(row[0]), Bytes: number(row[1])}
	})
}

// number reads a whole number that the server printed, or NULL as 0.
func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

// Parents implements datastore.Target.
func (d *Datastore) Parents(ctx context.Context) (_ map[change.TableName][]change.TableName, err error) {
	defer d.explain(&err, change.TargetNotReady)
	rows, err := d.ask(ctx, `SELECT DISTINCT TABLE_SCHEMA, TABLE_NAME, REFERENCED_TABLE_SCHEMA, REFERENCED_TABLE_NAME
		FROM information_schema.KEY_COLUMN_USAGE WHERE REFERENCED_TABLE_NAME IS NOT NULL AND TABLE_SCHEMA `+userSchemas)
	parents := map[change.TableName][]change.TableName{}
	for _, row := range rows {
		child := change.TableName{Schema: row[0], Name: row[1]}
		parents[child] = append(parents[child], change.TableName{Schema: row[2], Name: row[3]})
	}
	return parents, err
}
