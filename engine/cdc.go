package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
)

func cdcCode(number uint16) change.Code { return change.Code{Number: number, SQLState: "22023"} }

// SQL Server's numbers.
var (
	// notEnabled is for a database that is not enabled for change data capture.
	notEnabled = change.Code{Number: 22901, SQLState: "55000"}
	// noSuchInstance is for a capture instance that does not exist.
	noSuchInstance = change.Code{Number: 22920, SQLState: "42704"}
	// notTracked is for a table that has no capture instance.
	notTracked = change.Code{Number: 22985, SQLState: "42704"}

	cdcSchemaExists  = cdcCode(22906)
	markOutOfRange   = cdcCode(22957)
	notOfThatTable   = cdcCode(22960)
	markNotCommitted = cdcCode(22964)
	cannotEnable     = cdcCode(22989)
)

// Enabled returns a database if it is enabled for change data capture.
func (e *Engine) Enabled(name string) (catalog.Datastore, error) {
	d, _ := e.Catalog.State().Datastore(name)
	if d.CDC {
		return d, nil
	}
	refusal := notEnabled.Errorf("database %s is not enabled for change data capture", name)
	if d.ID == uuid.Nil {
		return d, refusal.Hintf("USE the database that you mean.")
	}
	return d, refusal.Hintf("Enable it with sys.sp_cdc_enable_db.")
}

// withEnabled runs work on an enabled database, in its turn.
func (e *Engine) withEnabled(ctx context.Context, name string, work func(catalog.Datastore, *store) error) error {
	if _, err := e.Enabled(name); err != nil {
		return err
	}
	return e.withDatastore(ctx, name, func(d catalog.Datastore, s *store) error {
		if _, err := e.Enabled(name); err != nil {
			return err
		}
		return work(d, s)
	})
}

// EnableDatabase lets a database have capture instances. It sets up nothing in the database itself.
func (e *Engine) EnableDatabase(ctx context.Context, name string, notify datastore.Notify) error {
	if slices.Contains(catalog.SystemDatabases, strings.ToLower(name)) {
		return cannotEnable.Errorf("%s is a system database, which cannot be enabled for change data capture", name).
			Hintf("USE the database that you mean, or make one with CREATE DATABASE.")
	}
	return e.withDatastore(ctx, name, func(d catalog.Datastore, s *store) error {
		if d.CDC {
			notify("Database " + d.Name + " is already enabled for change data capture.")
			return nil
		}
		if s.db == nil {
			return errNoSource
		}
		if p, taken := e.Catalog.State().Principal(d.ID, "cdc"); taken {
			return cdcSchemaExists.Errorf("database %s has a user or role named %s, a name which change data capture needs", d.Name, p.Name).Hintf("Drop it first.")
		}
		if err := datastore.Require(ctx, s.db, datastore.AsSource); err != nil {
			return err
		}
		return e.setEnabled(s, true)
	})
}

// DisableDatabase removes all of a database's capture instances and jobs.
func (e *Engine) DisableDatabase(ctx context.Context, name string, notify datastore.Notify) error {
	err := e.withEnabled(ctx, name, func(_ catalog.Datastore, s *store) error {
		if err := e.removeInstances(ctx, s, func(catalog.Instance) bool { return true }); err != nil {
			return err
		}
		defer e.tidyOrDefer(ctx, s, notify)
		return e.setEnabled(s, false)
	})
	if notEnabled.Matches(err) {
		notify("Database " + name + " is not enabled for change data capture.")
		return nil
	}
	return err
}

func (e *Engine) setEnabled(s *store, enabled bool) error {
	err := e.update(func(state *catalog.State) error {
		if state.Datastores.Edit(s.id, func(d *catalog.Datastore) { d.CDC = enabled }); !enabled {
			state.DropJobs(s.id)
		}
		return nil
	})
	if err == nil {
		e.reportOn(s, catalog.Info, map[bool]string{true: "enabled", false: "disabled"}[enabled]+" change data capture")
	}
	return err
}

// DisableTable removes one of a table's capture instances, or with the name "all" each of them.
func (e *Engine) DisableTable(ctx context.Context, database, schema, table, instance string, notify datastore.Notify) error {
	return e.withEnabled(ctx, database, func(d catalog.Datastore, s *store) error {
		instances, err := e.InstancesOn(ctx, d, schema, table)
		if err != nil {
			return err
		}
		if !strings.EqualFold(instance, allInstances) {
			source := instances[0].Source
			if instances = slices.DeleteFunc(instances, func(i catalog.Instance) bool { return !strings.EqualFold(i.Name, instance) }); len(instances) == 0 {
				return notOfThatTable.Errorf("%s has no capture instance %s", source, instance).
					Hintf("sp_cdc_help_change_data_capture lists its instances, and 'all' means each of them.")
			}
		}
		if err := e.removeInstances(ctx, s, func(i catalog.Instance) bool {
			return slices.ContainsFunc(instances, func(chosen catalog.Instance) bool { return chosen.ID == i.ID })
		}); err != nil {
			return err
		}
		e.tidyOrDefer(ctx, s, notify)
		return nil
	})
}

// InstancesOn returns a table's capture instances, of which it must have some. The table is found by
// its present name or, if it is gone or out of reach, by the last name that capture saw.
func (e *Engine) InstancesOn(ctx context.Context, d catalog.Datastore, schema, table string) ([]catalog.Instance, error) {
	instances := e.Catalog.State().InstancesOf(d.ID)
	captured := func(t datastore.Listed) bool {
		return slices.ContainsFunc(instances, func(i catalog.Instance) bool { return i.Table == t.ID })
	}
	name := pattern{schema: word{text: schema}, table: word{text: table}}
	live, unreachable := e.Tables(ctx, d.ID)
	_, found, err := name.find(live)
	if err == nil && !slices.ContainsFunc(found, captured) {
		missing := datastore.Listing{}
		for _, i := range instances {
			if !slices.ContainsFunc(live.Tables, func(t datastore.Listed) bool { return t.ID == i.Table }) {
				missing.Schemas, missing.Tables = append(missing.Schemas, i.Source.Schema), append(missing.Tables, datastore.Listed{ID: i.Table, Name: i.Source})
			}
		}
		var remembered []datastore.Listed
		if _, remembered, err = name.find(missing); len(remembered) > 0 {
			found, unreachable = remembered, nil
		}
	}
	if err := cmp.Or(err, unreachable); err != nil {
		return nil, err
	}
	if len(found) == 0 || name.star() {
		return nil, noSourceTable(d, schema, table)
	}
	if instances = slices.DeleteFunc(instances, func(i catalog.Instance) bool { return i.Table != found[0].ID }); len(instances) == 0 {
		return nil, notTracked.Errorf("%s is not enabled for change data capture", found[0].Name).Hintf("sp_cdc_enable_table enables it.")
	}
	return instances, nil
}

// removeInstances frees some instances' changes. The jobs go with the last one.
func (e *Engine) removeInstances(ctx context.Context, s *store, which func(catalog.Instance) bool) error {
	var removed []catalog.Instance
	err := e.switchOver(func() error {
		return s.scanner.Remove(ctx, func(state *catalog.State) error {
			for _, i := range state.InstancesOf(s.id) {
				if which(i) {
					state.DropInstance(i)
					removed = append(removed, i)
				}
			}
			return nil
		})
	})
	s.tidy.Store(false)
	for _, i := range removed {
		e.reportOn(s, catalog.Info, "removed the capture instance "+i.Name)
	}
	return err
}
