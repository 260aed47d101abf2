package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/datastore/embedded"
)

// SQL Server's numbers.
var (
	databaseExists   = change.Code{Number: 1801, SQLState: "42P04"}
	noDatabaseToDrop = change.Code{Number: 3701, SQLState: "3D000"}
	systemDatabase   = change.Code{Number: 3708, SQLState: "42501"}
	noSuchDatabase   = change.Code{Number: 15010, SQLState: "3D000"}
)

// CreateDatabase makes an embedded database.
func (e *Engine) CreateDatabase(ctx context.Context, name string) error {
	return asDatabaseError(e.add(ctx, catalog.Datastore{Name: name, Kind: catalog.Embedded}), name, noSuchDatabase)
}

// DropDatabase removes an embedded database, with its rows, change tables and jobs.
func (e *Engine) DropDatabase(ctx context.Context, name string) error {
	return asDatabaseError(e.withDatastore(ctx, name, func(d catalog.Datastore, s *store) error {
		if d.Kind != catalog.Embedded {
			return change.InvalidArgument.Errorf("%s is an attached database", d.Name).Hintf("sp_cdc_drop_datastore detaches it, and leaves its tables alone.")
		}
		if err := e.Catalog.State().CheckUnused(d); err != nil {
			return err
		}
		return e.remove(d, s)
	}), name, noDatabaseToDrop)
}

// RenameDatabase gives a database of either kind a new name. Its jobs keep theirs.
func (e *Engine) RenameDatabase(ctx context.Context, name, newName string) error {
	err := e.withDatastore(ctx, name, func(d catalog.Datastore, s *store) error {
		if err := e.Catalog.Update(func(state *catalog.State) error {
			state.Datastores.Delete(d)
			err := state.CheckNewDatastore(newName)
			d.Name = newName
			state.Datastores.Put(d)
			return err
		}); err != nil {
			return asDatabaseError(err, newName, noSuchDatabase)
		}
		e.reportOn(s, catalog.Info, "renamed the database "+name)
		return nil
	})
	return asDatabaseError(err, name, noSuchDatabase)
}

// asDatabaseError puts the catalog's refusals of a name in SQL Server's terms.
func asDatabaseError(err error, name string, missing change.Code) error {
	system := slices.Contains(catalog.SystemDatabases, strings.ToLower(name))
	switch {
	case change.AlreadyExists.Matches(err), system && change.InvalidArgument.Matches(err):
		return databaseExists.Errorf("database %s already exists", name).Hintf("Choose another name.")
	case change.NotFound.Matches(err) && system:
		return systemDatabase.Errorf("%s is a system database", name).Hintf("It cannot be dropped or renamed.")
	case change.NotFound.Matches(err):
		return missing.Errorf("database %s does not exist", name).Hintf("sys.databases lists them.")
	}
	return err
}

// Embedded returns an embedded database by its name.
func (e *Engine) Embedded(name string) (*embedded.Database, bool) {
	d, _ := e.Catalog.State().Datastore(name)
	s := e.store(d.ID)
	if s == nil {
		return nil, false
	}
	db, ok := s.db.(*embedded.Database)
	return db, ok
}

// guard tells an embedded database what its capture instances depend on.
func (e *Engine) guard(database uuid.UUID) embedded.Guard {
	return func(table change.TableID) (p embedded.Protection) {
		for _, i := range e.Catalog.State().InstancesOf(database) {
			if i.Table != table {
				continue
			}
			if p.Tracked = true; i.Index != "" {
				p.Indexes = append(p.Indexes, i.Index)
			}
			for _, c := range i.Columns {
				p.Columns = append(p.Columns, c.ID)
			}
		}
		return p
	}
}

// Tables lists a database's own tables.
func (e *Engine) Tables(ctx context.Context, database uuid.UUID) (datastore.Listing, error) {
	s := e.store(database)
	if s == nil {
		return datastore.Listing{}, nil
	}
	return s.datastore.Tables(ctx)
}

// Describe returns the definitions of some of a database's own tables.
func (e *Engine) Describe(ctx context.Context, database uuid.UUID, tables []change.TableID) (map[change.TableID]*change.Table, error) {
	s := e.store(database)
	if s == nil {
		return nil, nil
	}
	return s.datastore.Describe(ctx, tables)
}
