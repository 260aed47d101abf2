package procs

import (
	"context"
	"slices"
	"time"

	"millrace/catalog"
	"millrace/engine"
	"millrace/engine/change"
	"millrace/engine/value"
)

// instancePart is an instance, or one of its columns, key columns or history entries.
type instancePart struct {
	*catalog.Instance
	ordinal int
	column  change.Column
	info    value.Info
	ddl     catalog.DDL
}

func wholeInstance(i *catalog.Instance) []instancePart { return []instancePart{{Instance: i}} }

func columnsOf(i *catalog.Instance) (parts []instancePart) {
	for at, c := range i.Columns {
		parts = append(parts, instancePart{Instance: i, ordinal: at + 1, column: c, info: value.Of(c).Info})
	}
	return parts
}

func keyOf(i *catalog.Instance) (parts []instancePart) {
	for at, column := range i.Key {
		parts = append(parts, instancePart{Instance: i, ordinal: at + 1, column: i.Columns[column]})
	}
	return parts
}

func historyOf(i *catalog.Instance) (parts []instancePart) {
	for _, ddl := range i.History {
		parts = append(parts, instancePart{Instance: i, ddl: ddl})
	}
	return parts
}

func partsOf(instances []catalog.Instance, split func(*catalog.Instance) []instancePart) (parts []instancePart) {
	for at := range instances {
		parts = append(parts, split(&instances[at])...)
	}
	return parts
}

// The columns that the cdc tables and the help procedures share.
var (
	objectIDColumn     = IntColumn("object_id", "The change table's.", func(p instancePart) int { return int(p.ObjectID) })
	sourceIDColumn     = IntColumn("source_object_id", "The source table's.", func(p instancePart) int { return objectID(p.Table) })
	sourceSchemaColumn = TextColumn("source_schema", "The source table's schema.", func(p instancePart) string { return p.Source.Schema })
	sourceTableColumn  = TextColumn("source_table", "Its name.", func(p instancePart) string { return p.Source.Name })
	instanceColumn     = TextColumn("capture_instance", "The capture instance.", func(p instancePart) string { return p.Name })
	columnNameColumn   = TextColumn("column_name", "The column.", func(p instancePart) string { return p.column.Name })
	columnIDColumn     = IntColumn("column_id", "Its number in the source table.", func(p instancePart) int { return int(p.column.ID) })
	ordinalColumn      = IntColumn("column_ordinal", "Its place in the change table's own columns and in the mask, from 1.", func(p instancePart) int { return p.ordinal })

	instanceColumns = Columns[instancePart]{
		LSNColumn("start_lsn", "Its minimum LSN.", func(p instancePart) change.LSN { return p.Start }),
		nullColumn[instancePart]("end_lsn", Binary10),
		BitColumn("supports_net_changes", "Whether it has a net changes function.", func(p instancePart) bool { return p.Net }),
		nullColumn[instancePart]("has_drop_pending", Bit),
		TextColumn("role_name", "Its gating role.", func(p instancePart) string { return p.Role }).NullIfZero(),
		TextColumn("index_name", "The index that identifies a row.", func(p instancePart) string { return p.Index }).NullIfZero(),
		TextColumn("filegroup_name", "As it was given.", func(p instancePart) string { return p.Filegroup }).NullIfZero(),
		TimeColumn("create_date", "In UTC.", func(p instancePart) time.Time { return p.Created }),
	}
	ddlColumns = Columns[instancePart]{
		BitColumn("required_column_update", "Whether a captured column's type changed.", func(p instancePart) bool { return p.ddl.Retyped }),
		TextColumn("ddl_command", "The statement; for an attached database, one that has the same effect.", func(p instancePart) string { return p.ddl.Command }),
		LSNColumn("ddl_lsn", "Where capture met it.", func(p instancePart) change.LSN { return p.ddl.LSN }),
		TimeColumn("ddl_time", "When that was committed, in UTC.", func(p instancePart) time.Time { return p.ddl.Time }),
	}
)

func captureViews(eng *engine.Engine) []View {
	view := func(name, doc string, split func(*catalog.Instance) []instancePart, columns ...Columns[instancePart]) View {
		return NewView(name, doc+" It shows the instances that the caller may read.", Anyone, slices.Concat(columns...),
			func(_ context.Context, caller Caller) ([]instancePart, error) {
				return partsOf(caller.readable(eng.Catalog.State()), split), nil
			})
	}
	return []View{
		view("cdc.change_tables", "The capture instances.", wholeInstance,
			Columns[instancePart]{objectIDColumn, IntColumn("version", "Always 0.", func(instancePart) int { return 0 }), sourceIDColumn, instanceColumn},
			instanceColumns,
			Columns[instancePart]{BitColumn("partition_switch", "Always 1.", func(instancePart) bool { return true })}),
		view("cdc.captured_columns", "The captured columns.", columnsOf, Columns[instancePart]{
			objectIDColumn, columnNameColumn, columnIDColumn,
			TextColumn("column_type", "Its type in the source's own terms.", func(p instancePart) string { return p.info.DataType }),
			ordinalColumn,
			BitColumn("is_computed", "Whether it is generated, and so always NULL.", func(p instancePart) bool { return p.column.Generated != "" }),
			nullColumn[instancePart]("masking_function", NVarChar(4000)),
		}),
		view("cdc.index_columns", "The columns that identify a row.", keyOf, Columns[instancePart]{
			objectIDColumn, columnNameColumn, IntColumn("index_ordinal", "Its place in the key, from 1.", func(p instancePart) int { return p.ordinal }), columnIDColumn,
		}),
		view("cdc.ddl_history", "The DDL and truncations that capture has met.", historyOf, Columns[instancePart]{sourceIDColumn, objectIDColumn}, ddlColumns),
	}
}
