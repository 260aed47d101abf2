package engine

import (
	"cmp"
	"context"
	"strings"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
)

// EnableTable adds a capture instance, and returns once it has every change from then on.
func (e *Engine) EnableTable(ctx context.Context, database string, request NewInstance, notify datastore.Notify) error {
	return e.withEnabled(ctx, database, func(d catalog.Datastore, s *store) error {
		table, err := sourceTable(ctx, d, s.db, request)
		if err != nil {
			return err
		}
		instance, err := newInstance(e.Catalog.State(), d, table, request)
		if instanceExists.Matches(err) {
			if err = e.removeIfDropped(ctx, s, instance.Name); err == nil {
				instance, err = newInstance(e.Catalog.State(), d, table, request)
			}
		}
		if noSuchIndex.Matches(err) {
			err = cmp.Or(checkIndexIsAbsent(ctx, s.db, table, request.Index), err)
		}
		if err != nil {
			return err
		}
		if err := datastore.Require(ctx, s.db, datastore.AsSource); err != nil {
			return err
		}
		var remarks []string
		if err := e.startInstance(ctx, s, instance, func(text string) { remarks = append(remarks, text) }, notify); err != nil {
			e.tidyOrDefer(ctx, s, func(string) {})
			return err
		}
		for _, c := range table.Cascades {
			remarks = append(remarks, table.Name.String()+" "+datastore.Unlogged(c)+". Its change table will lack those rows.")
		}
		tell(remarks, notify)
		e.reportOn(s, catalog.Info, "added the capture instance "+instance.Name+", for "+table.Name.String())
		return nil
	})
}

// checkIndexIsAbsent tells an index that cannot identify rows from one that does not exist.
func checkIndexIsAbsent(ctx context.Context, db datastore.Database, table *change.Table, name string) error {
	names, err := db.Indexes(ctx, table.ID)
	if found, _ := (word{text: name}).pick(names); found != "" {
		return indexNotUnique.Errorf("index %s does not identify a row of %s", found, table.Name).Hintf(indexRule)
	}
	return err
}

// removeIfDropped does for one instance what a scan will do once it gets there, so that its name is free now.
func (e *Engine) removeIfDropped(ctx context.Context, s *store, name string) error {
	i, ok := e.Catalog.State().Instance(s.id, name)
	if !ok {
		return nil
	}
	tables, err := s.db.Describe(ctx, []change.TableID{i.Table})
	if err != nil || tables[i.Table] != nil {
		return err
	}
	defer s.tidy.Store(false)
	return s.scanner.Remove(ctx, func(state *catalog.State) error { state.Instances.Delete(i); return nil })
}

// startInstance passes remark what holds only if it succeeds, and waiting what holds it up.
func (e *Engine) startInstance(ctx context.Context, s *store, instance catalog.Instance, remark, waiting datastore.Notify) error {
	if err := e.setPublished(s, true); err != nil {
		return err
	}
	if err := s.db.PublishWhole(ctx, []change.TableID{instance.Table}, remark); err != nil {
		return err
	}
	s.retryCapture()
	defer e.demand(&s.enabling, true)()
	addJobsAndRole := func(state *catalog.State) error {
		if len(state.InstancesOf(s.id)) == 1 {
			for _, job := range state.AddDefaultJobs(state.DatastoreWithID(s.id)) {
				remark("Job '" + job.Name + "' started successfully.")
			}
		}
		if instance.Role == "" {
			return nil
		}
		return state.EnsureRole(s.id, instance.Role)
	}
	return s.capture.WhileConnected(ctx, waiting, func(ctx context.Context) error { return s.scanner.Add(ctx, instance, addJobsAndRole) })
}

func noSourceTable(d catalog.Datastore, schema, table string) error {
	return noSuchTable.Errorf("database %s has no table %s.%s", d.Name, schema, table).Hintf("sys.tables and sys.schemas list what it has.")
}

func sourceTable(ctx context.Context, d catalog.Datastore, db datastore.Datastore, request NewInstance) (*change.Table, error) {
	if strings.EqualFold(request.Schema, "cdc") {
		return nil, tableInCDCSchema.Errorf("a table in the schema cdc cannot be captured").Hintf("That schema holds the change tables.")
	}
	listing, err := db.Tables(ctx)
	if err != nil {
		return nil, err
	}
	_, found, err := pattern{schema: word{text: request.Schema}, table: word{request.Table, request.Table == "*"}}.find(listing)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, noSourceTable(d, request.Schema, request.Table)
	}
	if t := found[0]; t.Unmappable != "" {
		return nil, noSuchTable.Errorf("%s %s, and cannot be captured", t.Name, t.Unmappable).Hintf("Name an ordinary or a partitioned table.")
	}
	tables, err := db.Describe(ctx, []change.TableID{found[0].ID})
	if err == nil && tables[found[0].ID] == nil {
		err = noSourceTable(d, request.Schema, request.Table)
	}
	return tables[found[0].ID], err
}
