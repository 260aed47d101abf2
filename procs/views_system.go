package procs

import (
	"context"
	"slices"
	"time"

	"millrace/catalog"
	"millrace/engine"
)

func systemViews(eng *engine.Engine) []View {
	return []View{
		NewView("databases", "The databases that the caller may use.", Anyone, Columns[catalog.Datastore]{
			TextColumn("name", "The database.", func(d catalog.Datastore) string { return d.Name }),
			IntColumn("database_id", "Its number, which a rename keeps.", func(d catalog.Datastore) int { return int(d.Number) }),
			TimeColumn("create_date", "When it was created or attached, in UTC.", func(d catalog.Datastore) time.Time { return d.Created }).NullIfZero(),
			TextColumn("state_desc", "Always `ONLINE`.", func(catalog.Datastore) string { return "ONLINE" }),
			BitColumn("is_cdc_enabled", "Whether it is enabled for change data capture.", func(d catalog.Datastore) bool { return d.CDC }),
			BitColumn("is_published", "Whether it is the source of a subscription.", func(d catalog.Datastore) bool {
				return len(eng.Catalog.State().SubscriptionsFrom(d.ID)) > 0
			}),
		}, func(_ context.Context, caller Caller) ([]catalog.Datastore, error) {
			return caller.databases(eng.Catalog.State()), nil
		}),

		NewView("schemas", "The current database's schemas.", Anyone, Columns[string]{
			TextColumn("name", "The schema.", func(name string) string { return name }),
			IntColumn("schema_id", "Its number.", schemaID),
		}, func(ctx context.Context, caller Caller) ([]string, error) {
			c, err := contentsOf(ctx, eng, caller)
			return c.schemas, err
		}),

		NewView("objects", "The current database's tables, views and change functions that the caller has some right to.", Anyone, objectColumns,
			func(ctx context.Context, caller Caller) ([]object, error) {
				c, err := contentsOf(ctx, eng, caller)
				return c.objects, err
			}),

		NewView("tables", "The tables in `sys.objects`, those in `cdc` included.", Anyone, append(slices.Clip(objectColumns),
			BitColumn("is_tracked_by_cdc", "Whether it has a capture instance.", func(o object) bool { return o.tracked }),
		), func(ctx context.Context, caller Caller) ([]object, error) {
			c, err := contentsOf(ctx, eng, caller)
			return c.tables(), err
		}),

		NewView("columns", "The columns of the tables in `sys.tables`.", Anyone, Columns[objectColumn]{
			IntColumn("object_id", "As in `sys.tables`.", func(c objectColumn) int { return c.object }),
			TextColumn("name", "The column.", func(c objectColumn) string { return c.name }),
			IntColumn("column_id", "Its number, which a rename keeps.", func(c objectColumn) int { return c.id }),
			TextColumn("type_name", "Its type in its own engine's terms.", func(c objectColumn) string { return c.typeName }),
			IntColumn("max_length", "For text, in characters, and for binary; -1 if it has no limit.", func(c objectColumn) int { return c.info.Length }),
			IntColumn("precision", "A number's digits; 0 for other types.", func(c objectColumn) int { return c.info.Precision }),
			IntColumn("scale", "How many of them follow the point.", func(c objectColumn) int { return c.info.Scale }),
			BitColumn("is_nullable", "Whether it takes NULL.", func(c objectColumn) bool { return c.nullable }),
			BitColumn("is_computed", "Whether it is generated.", func(c objectColumn) bool { return c.computed }),
		}, func(ctx context.Context, caller Caller) ([]objectColumn, error) { return columnsIn(ctx, eng, caller) }),
	}
}

var objectColumns = Columns[object]{
	TextColumn("name", "Its name.", func(o object) string { return o.name.Name }),
	IntColumn("object_id", "Its number; in PostgreSQL, its OID.", func(o object) int { return o.id }),
	IntColumn("schema_id", "As in `sys.schemas`.", func(o object) int { return schemaID(o.name.Schema) }),
	TextColumn("type", "`U` for a table, `V` for a view, `IF` for a function.", func(o object) string { return o.kind }),
	TextColumn("type_desc", "The same in words, such as `USER_TABLE`.", func(o object) string { return objectTypes[o.kind] }),
	TimeColumn("create_date", "For what a capture instance made, in UTC.", func(o object) time.Time { return o.created }).NullIfZero(),
	BitColumn("is_ms_shipped", "1 for what is in `cdc`.", func(o object) bool { return o.own == 0 }),
}
