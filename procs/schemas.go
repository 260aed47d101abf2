package procs

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/catalog"
	"millrace/engine/datastore/embedded"
)

// Embedded returns an embedded database by its name.
func (r *Registry) Embedded(database string) (*embedded.Database, bool) {
	if r.engine == nil {
		return nil, false
	}
	return r.engine.Embedded(database)
}

// Schema returns a schema that Millrace provides in the caller's database, for one statement.
// The SQL engine knows it as the database sqlName.
func (r *Registry) Schema(caller Caller, schema, sqlName string) (sql.Database, bool) {
	s := builtInSchema{registry: r, caller: caller, sqlName: sqlName}
	switch schema = strings.ToLower(schema); {
	case schema == sysSchema:
	case schema == cdcSchema && caller.database(r.catalog.State()).CDC:
		s.prefix = cdcSchema + "."
	case schema == dboSchema && strings.EqualFold(caller.Database, "msdb"):
		s.prefix = "msdb.dbo."
	default:
		return nil, false
	}
	return s, true
}

type builtInSchema struct {
	registry *Registry
	caller   Caller
	sqlName  string
	// prefix begins the names of its views.
	prefix string
}

func (s builtInSchema) Name() string { return s.sqlName }

func (s builtInSchema) IsReadOnly() bool { return true }

func (s builtInSchema) isCDC() bool { return s.prefix == cdcSchema+"." }

func (s builtInSchema) views() (views []View) {
	for _, view := range s.registry.views {
		if name, ok := strings.CutPrefix(view.Name, s.prefix); ok && !strings.Contains(name, ".") {
			views = append(views, view)
		}
	}
	return views
}

func (s builtInSchema) GetTableNames(*sql.Context) (names []string, _ error) {
	state := s.registry.catalog.State()
	for _, view := range s.views() {
		if view.Needs.check(state, s.caller, "SELECT", view.Name) == nil {
			names = append(names, view.Name[len(s.prefix):])
		}
	}
	if s.isCDC() && s.caller.access(state).Reader() {
		names = append(names, timeMappingName)
		for _, i := range s.caller.readable(state) {
			names = append(names, i.Name+changeTableSuffix)
		}
	}
	return names, nil
}

func (s builtInSchema) GetTableInsensitive(_ *sql.Context, name string) (sql.Table, bool, error) {
	for _, view := range s.views() {
		if bare := view.Name[len(s.prefix):]; strings.EqualFold(bare, name) {
			return &viewTable{tableInfo: s.describe(bare, view.Schema), in: s, view: view}, true, nil
		}
	}
	if !s.isCDC() {
		return nil, false, nil
	}
	state := s.registry.catalog.State()
	d := s.caller.database(state)
	if strings.EqualFold(name, timeMappingName) {
		if !s.caller.access(state).Reader() {
			return nil, false, s.caller.refuse(state, permissionDenied, "SELECT", s.prefix+timeMappingName, catalog.ReaderRole)
		}
		return s.timeMapping(d), true, nil
	}
	split := max(0, len(name)-len(changeTableSuffix))
	i, ok := state.Instance(d.ID, name[:split])
	if !ok || !strings.EqualFold(name[split:], changeTableSuffix) {
		return nil, false, nil
	}
	if err := s.caller.checkReads(state, i, i.Name+changeTableSuffix); err != nil {
		return nil, false, err
	}
	return s.changeTable(i), true, nil
}

// tableInfo is the part of sql.Table that describes a table.
type tableInfo struct {
	name, database string
	schema         sql.Schema
}

func (s builtInSchema) describe(name string, columns sql.Schema) tableInfo {
	schema := columns.Copy()
	for _, column := range schema {
		column.Source, column.DatabaseSource = name, s.sqlName
	}
	return tableInfo{name, s.sqlName, schema}
}

func (t tableInfo) Name() string                   { return t.name }
func (t tableInfo) String() string                 { return t.name }
func (t tableInfo) Schema(*sql.Context) sql.Schema { return t.schema }
func (t tableInfo) Collation() sql.CollationID     { return sql.Collation_Default }
