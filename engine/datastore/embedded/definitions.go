package embedded

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cockroachdb/pebble/v2"

	"millrace/engine/change"
	"millrace/engine/datastore/embedded/overlay"
)

// DefaultSchema is the schema that every database has.
const DefaultSchema = "dbo"

const (
	// schemaSeparator joins a database's name to a schema's, for the SQL engine.
	schemaSeparator = "/"
	maxNameLength   = 128
)

var reservedSchemas = []string{"sys", "cdc", "information_schema", "pg_catalog"}

// definitions is all that DDL has made. It is never changed once shared.
type definitions struct {
	*names
	tables map[change.TableID]*tableDef
	byName map[change.TableName]*tableDef
}

type names struct {
	Schemas []string  `json:"schemas"`
	Views   []viewDef `json:"views"`
}

func loadDefinitions(view *overlay.View, k keys) (*definitions, error) {
	d := &definitions{&names{Schemas: []string{DefaultSchema}}, map[change.TableID]*tableDef{}, map[change.TableName]*tableDef{}}
	if err := load(view.Base, k.of(namesKey), d.names); err != nil {
		return nil, err
	}
	return d, each(view, k.all(tableKey), func(_, data []byte) (bool, error) {
		t, err := decodeTable(data)
		if err == nil {
			d.tables[t.ID], d.byName[folded(t.Name)] = t, t
		}
		return true, err
	})
}

// saveSince adds to batch what differs from old.
func (d *definitions) saveSince(old *definitions, batch *pebble.Batch, k keys) (err error) {
	if d.names != old.names {
		err = save(batch, k.of(namesKey), d.names)
	}
	for id, t := range d.tables {
		if t != old.tables[id] {
			err = errors.Join(err, save(batch, k.of(tableKey, uint64(id)), t))
		}
	}
	for id := range old.tables {
		if d.tables[id] == nil {
			err = errors.Join(err, batch.Delete(k.of(tableKey, uint64(id)), nil), batch.Delete(k.of(counterKey, uint64(id)), nil))
		}
	}
	return err
}

func folded(name change.TableName) change.TableName {
	return change.TableName{Schema: strings.ToLower(name.Schema), Name: strings.ToLower(name.Name)}
}

func (d *definitions) table(name change.TableName) *tableDef { return d.byName[folded(name)] }

// sorted returns the tables in the order of their creation.
func (d *definitions) sorted() []*tableDef {
	return slices.SortedFunc(maps.Values(d.tables), func(a, b *tableDef) int { return cmp.Compare(a.ID, b.ID) })
}

// replacing returns the definitions with next in the place of old. Either may be nil.
func (d *definitions) replacing(old, next *tableDef) *definitions {
	d = &definitions{d.names, maps.Clone(d.tables), maps.Clone(d.byName)}
	if old != nil {
		delete(d.tables, old.ID)
		delete(d.byName, folded(old.Name))
	}
	if next != nil {
		d.tables[next.ID], d.byName[folded(next.Name)] = next, next
	}
	return d
}

func (d *definitions) withNames(schemas []string, views []viewDef) *definitions {
	return &definitions{&names{schemas, views}, d.tables, d.byName}
}

func (d *definitions) storages() map[storage]bool {
	all := map[storage]bool{}
	for _, t := range d.tables {
		for _, s := range t.storages() {
			all[*s] = true
		}
	}
	return all
}

// schema returns a schema's name as it was created.
func (n *names) schema(name string) (string, bool) {
	for _, schema := range n.Schemas {
		if strings.EqualFold(schema, name) {
			return schema, true
		}
	}
	return "", false
}

// view returns the index of a view, or -1.
func (n *names) view(name change.TableName) int {
	return slices.IndexFunc(n.Views, func(v viewDef) bool { return folded(v.Name) == folded(name) })
}

func checkName(kind, name string) error {
	if name == "" || !utf8.ValidString(name) || strings.ContainsRune(name, 0) || utf8.RuneCountInString(name) > maxNameLength {
		return change.InvalidArgument.Errorf("%.40q cannot name a %s", name, kind).Hintf("Give a name of 1 to %d characters.", maxNameLength)
	}
	return nil
}

var (
	schemaExists   = change.Code{Number: 2714, SQLState: "42P06"}
	noSuchSchema   = change.Code{Number: 2760, SQLState: "3F000"}
	schemaNotEmpty = change.Code{Number: 3729, SQLState: "2BP01"}
)

func errNoSchema(name string) error {
	return noSuchSchema.Errorf("schema %.128s does not exist", name).Hintf("sys.schemas lists them, and CREATE SCHEMA makes one.")
}

func (tx *txn) createSchema(name string) error {
	if err := checkName("schema", name); err != nil {
		return err
	}
	if slices.Contains(reservedSchemas, strings.ToLower(name)) {
		return change.InvalidArgument.Errorf("the schema name %s is reserved", name).Hintf("Choose another name.")
	}
	if strings.Contains(name, schemaSeparator) {
		return change.InvalidArgument.Errorf("the schema name %s holds a %s", name, schemaSeparator).Hintf("Choose a name without one.")
	}
	if _, exists := tx.defs.schema(name); exists {
		return schemaExists.Errorf("schema %s already exists", name).Hintf("Choose another name.")
	}
	tx.defs = tx.defs.withNames(append(slices.Clone(tx.defs.Schemas), name), tx.defs.Views)
	return nil
}

func (tx *txn) dropSchema(given string) error {
	name, exists := tx.defs.schema(given)
	if !exists {
		return errNoSchema(given)
	}
	if name == DefaultSchema {
		return change.InvalidArgument.Errorf("the schema %s cannot be dropped", name).Hintf("Drop its tables, or the database.")
	}
	for _, listed := range tx.defs.list() {
		if listed.Name.Schema == name {
			return schemaNotEmpty.Errorf("cannot drop schema %s: it holds %s", name, listed.Name.Name).Hintf("Drop its tables and views first.")
		}
	}
	tx.defs = tx.defs.withNames(slices.DeleteFunc(slices.Clone(tx.defs.Schemas), func(s string) bool { return s == name }), tx.defs.Views)
	return nil
}
