package procs

import (
	"cmp"
	"context"
	"hash/crc32"
	"slices"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/catalog"
	"millrace/engine"
	"millrace/engine/change"
	"millrace/engine/value"
)

// The schemas that Millrace provides.
const (
	sysSchema = "sys"
	cdcSchema = "cdc"
	dboSchema = "dbo"
)

// The types of object, as SQL Server abbreviates them.
const (
	userTable      = "U"
	userView       = "V"
	inlineFunction = "IF"
)

var objectTypes = map[string]string{userTable: "USER_TABLE", userView: "VIEW", inlineFunction: "SQL_INLINE_TABLE_VALUED_FUNCTION"}

// object is a row of sys.objects.
type object struct {
	kind    string
	id      int
	name    change.TableName
	created time.Time
	tracked bool
	// own is the table's id in its database, or 0 for one in cdc.
	own change.TableID
}

// objectID keeps a table's own number, which in PostgreSQL is its OID.
func objectID(table change.TableID) int { return int(int32(table)) }

// schemaID gives SQL Server's numbers to its schemas, and to the others one that follows from the name.
func schemaID(name string) int {
	const firstFree = 100
	return cmp.Or(map[string]int{dboSchema: 1, sysSchema: 4, cdcSchema: 5}[name], firstFree+int(crc32.ChecksumIEEE([]byte(name))>>2))
}

var metadataTables = []string{"change_tables", "captured_columns", "index_columns", "ddl_history", timeMappingName}

// contents is what a caller may know of in its database.
type contents struct {
	defaultSchema string
	schemas       []string
	objects       []object
}

func contentsOf(ctx context.Context, eng *engine.Engine, caller Caller) (c contents, err error) {
	state := eng.Catalog.State()
	d, access := caller.database(state), caller.access(state)
	c.defaultSchema, c.schemas = dboSchema, []string{dboSchema}
	if d.Kind != "" && (access.Reader() || access.Writer()) {
		listing, err := eng.Tables(ctx, d.ID)
		if err != nil {
			return c, err
		}
		c.defaultSchema, c.schemas = listing.DefaultSchema, listing.Schemas
		captured := state.TablesCaptured(d.ID)
		for _, t := range listing.Tables {
			if t.Unmappable == "" {
				c.objects = append(c.objects, object{kind: userTable, id: objectID(t.ID), name: t.Name, tracked: slices.Contains(captured, t.ID), own: t.ID})
			} else if t.View {
				c.objects = append(c.objects, object{kind: userView, id: objectID(t.ID), name: t.Name, own: t.ID})
			}
		}
	}
	if c.schemas = append(c.schemas, sysSchema); !d.CDC {
		return c, nil
	}
	if !slices.Contains(c.schemas, cdcSchema) {
		c.schemas = append(c.schemas, cdcSchema)
	}
	for i, name := range metadataTables {
		c.objects = append(c.objects, object{kind: userTable, id: engine.FirstObjectID - len(metadataTables) + i, name: change.TableName{Schema: cdcSchema, Name: name}})
	}
	for _, i := range caller.readable(state) {
		c.objects = append(c.objects, object{kind: userTable, id: int(i.ObjectID), name: change.TableName{Schema: cdcSchema, Name: i.Name + changeTableSuffix}, created: i.Created})
		c.objects = append(c.objects, changeFunctionObject(i, allChangesPrefix, 0))
		if i.Net {
			c.objects = append(c.objects, changeFunctionObject(i, netChangesPrefix, 1))
		}
	}
	return c, nil
}

// changeFunctionObject takes its number from the change table's, below those of the metadata tables.
func changeFunctionObject(i catalog.Instance, prefix string, nth int) object {
	id := engine.FirstObjectID - len(metadataTables) - 1 - 2*(int(i.ObjectID)-engine.FirstObjectID) - nth
	name := change.TableName{Schema: cdcSchema, Name: prefix + i.Name}
	return object{kind: inlineFunction, id: id, name: name, created: i.Created}
}

func (c contents) tables() []object {
	return slices.DeleteFunc(slices.Clone(c.objects), func(o object) bool { return o.kind != userTable })
}

// find takes a name of one or two parts.
func (c contents) find(typed string) (object, bool) {
	names := make([]change.TableName, len(c.objects))
	for i, o := range c.objects {
		names[i] = o.name
	}
	if at := engine.FindTable(typed, c.defaultSchema, names); at >= 0 {
		return c.objects[at], true
	}
	return object{}, false
}

// objectColumn is a row of sys.columns.
type objectColumn struct {
	object, id         int
	name, typeName     string
	nullable, computed bool
	info               value.Info
}

func columnsIn(ctx context.Context, eng *engine.Engine, caller Caller) (columns []objectColumn, err error) {
	c, err := contentsOf(ctx, eng, caller)
	if err != nil {
		return nil, err
	}
	var own []change.TableID
	for _, o := range c.tables() {
		if o.own != 0 {
			own = append(own, o.own)
		}
	}
	state := eng.Catalog.State()
	tables, err := eng.Describe(ctx, caller.database(state).ID, own)
	if err != nil {
		return nil, err
	}
	builtIn := map[string]sql.Schema{timeMappingName: timeMappingColumns.Schema()}
	for _, view := range captureViews(eng) {
		builtIn[view.Name[len(cdcSchema)+1:]] = view.Schema
	}
	for _, i := range caller.readable(state) {
		builtIn[i.Name+changeTableSuffix] = newChangeRows(i, tableLayout).schema
	}
	for _, o := range c.tables() {
		if o.own == 0 {
			for at, column := range builtIn[o.name.Name] {
				info := value.Of(change.Column{Type: value.TypeOf(column.Type), Encoding: change.MySQLText}).Info
				columns = append(columns, objectColumn{o.id, at + 1, column.Name, info.DataType, column.Nullable, false, info})
			}
		} else if table := tables[o.own]; table != nil {
			for _, column := range table.Columns {
				info := value.Of(column).Info
				columns = append(columns, objectColumn{o.id, int(column.ID), column.Name, info.DataType, !column.NotNull, column.Generated != "", info})
			}
		}
	}
	return columns, nil
}
