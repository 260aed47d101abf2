package procs

import (
	"context"
	"slices"
	"strings"

	"millrace/catalog"
	"millrace/engine"
	"millrace/engine/change"
	"millrace/engine/value"
)

// SQL Server's numbers.
var (
	halfATableName  = cdcCode(22972)
	missingOrDenied = change.Code{Number: 22981, SQLState: "42704"}
)

func columnListColumn(name, doc string, split func(*catalog.Instance) []instancePart) Column[instancePart] {
	return TextColumn(name, doc, func(p instancePart) string {
		var names []string
		for _, part := range split(p.Instance) {
			names = append(names, "["+strings.ReplaceAll(part.column.Name, "]", "]]")+"]")
		}
		return strings.Join(names, ", ")
	}).NullIfZero()
}

func notNumeric(p instancePart) bool { return p.info.Precision == 0 }

var (
	instanceNameColumns = Columns[instancePart]{sourceSchemaColumn, sourceTableColumn, instanceColumn}
	helpDDLColumns      = slices.Concat(instanceNameColumns, ddlColumns)

	helpInstanceColumns = slices.Concat(instanceNameColumns, Columns[instancePart]{objectIDColumn, sourceIDColumn}, instanceColumns, Columns[instancePart]{
		columnListColumn("index_column_list", "The key, as `[a], [b]`.", keyOf),
		columnListColumn("captured_column_list", "The captured columns, likewise.", columnsOf),
	})
	helpColumnColumns = slices.Concat(instanceNameColumns, Columns[instancePart]{
		columnNameColumn, columnIDColumn, ordinalColumn,
		TextColumn("data_type", "Its type in the source's own terms.", func(p instancePart) string { return p.info.DataType }),
		IntColumn("character_maximum_length", "-1 if it has no limit.", func(p instancePart) int { return p.info.Length }).NullIfZero(),
		IntColumn("numeric_precision", "A number's digits.", func(p instancePart) int { return p.info.Precision }).NullIf(notNumeric),
		IntColumn("numeric_precision_radix", "Their base: 10, or 2 for a float.", func(p instancePart) int { return p.info.Radix }).NullIf(notNumeric),
		IntColumn("numeric_scale", "How many of them follow the point.", func(p instancePart) int { return p.info.Scale }).NullIf(notNumeric),
		IntColumn("datetime_precision", "The digits of a time's fraction of a second.", func(p instancePart) int { return p.info.DatetimePrecision }).
			NullIf(func(p instancePart) bool { return p.info.DatetimePrecision == value.NotTemporal }),
	})
)

func captureHelpProcs(eng *engine.Engine) []Proc {
	aboutInstance := func(name, doc string, columns Columns[instancePart], split func(*catalog.Instance) []instancePart) Proc {
		return Proc{
			Name: name, Doc: doc, Params: []Param{instanceParam}, Needs: Anyone, Columns: columns.Schema(), Example: "EXEC sys." + name + " 'dbo_orders'",
			Run: whenEnabled(eng, func(_ context.Context, call *Call, _ catalog.Datastore) error {
				i, ok := call.instance(eng.Catalog.State(), call.name("capture_instance"))
				if !ok {
					return missingOrDenied.Errorf("there is no capture instance %s that %s may read", call.name("capture_instance"), call.Login).
						Hintf("sp_cdc_help_change_data_capture lists those that there are.")
				}
				return call.Rows(columns.Rows(split(&i)))
			}),
		}
	}
	return []Proc{{
		Name: "sp_cdc_help_change_data_capture",
		Doc:  "Lists the capture instances that the caller may read, or those of one table.",
		Params: []Param{
			optional("source_schema", Sysname, "The table's schema."),
			optional("source_name", Sysname, "The table's name. Give both, or neither."),
		},
		Needs:   Anyone,
		Columns: helpInstanceColumns.Schema(),
		Example: "EXEC sys.sp_cdc_help_change_data_capture",
		Run: whenEnabled(eng, func(ctx context.Context, call *Call, d catalog.Datastore) error {
			instances, err := instancesAsked(ctx, eng, call, d)
			if err != nil {
				return err
			}
			return call.Rows(helpInstanceColumns.Rows(partsOf(instances, wholeInstance)))
		}),
	},
		aboutInstance("sp_cdc_get_captured_columns", "Describes the columns of a capture instance that the caller may read.", helpColumnColumns, columnsOf),
		aboutInstance("sp_cdc_get_ddl_history", "Lists the DDL and truncations of a capture instance that the caller may read.", helpDDLColumns, historyOf),
	}
}

func instancesAsked(ctx context.Context, eng *engine.Engine, call *Call, d catalog.Datastore) ([]catalog.Instance, error) {
	state := eng.Catalog.State()
	readable := call.readable(state)
	switch {
	case call.IsNull("source_schema") != call.IsNull("source_name"):
		return nil, halfATableName.Errorf("only one of @source_schema and @source_name was given").Hintf("Give both, or neither.")
	case call.IsNull("source_name"):
		return readable, nil
	case !call.access(state).Reader():
		return nil, nil // an error would tell which tables exist
	}
	onTable, err := eng.InstancesOn(ctx, d, call.name("source_schema"), call.name("source_name"))
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(readable, func(i catalog.Instance) bool { return i.Table != onTable[0].Table }), nil
}
