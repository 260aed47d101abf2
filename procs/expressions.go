package procs

import (
	"cmp"
	"context"
	"strings"

	"millrace/catalog"
	"millrace/engine"
	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/value"
)

var (
	oneTableParam    = Param{Name: "source_table", Type: tableNameType, Doc: "The mapped table, as `schema.table`."}
	derivedNameParam = Param{Name: "name", Type: Sysname, Doc: "The derived column's name, unique among the source and derived columns."}
	expressionParam  = Param{Name: "expression", Type: NVarCharMax, Doc: "An [expression](expressions.md) over the source's columns and the derived ones."}
)

// derivedParams serves both the call that adds and the one that changes, in which NULL keeps what is there.
func derivedParams(expression Param, evaluation Value) []Param {
	return []Param{
		subscriptionParam, oneTableParam, derivedNameParam, expression,
		optional("data_type", Sysname, "The result's type, such as `varchar` or `decimal(10,2)`. A new column has the expression's own by default."),
		optional("length", Int, "The longest result, for text or bytes. A longer one stops the subscription."),
		optional("precision", Int, "The digits of a decimal."),
		optional("scale", Int, "How many of them follow the point."),
		optional("description", NVarChar(4000), "What the column is for."),
		{Name: "evaluation", Type: Sysname, Default: Default(evaluation), Doc: "`after` leaves the before image NULL. `both` fills it, as a key or a conflict rule needs."},
		optional("copy_column", NVarChar(780), "In place of `@data_type`: a column of this table, or `schema.table.column` on the source, whose type, length and precision it takes."),
	}
}

func (c *Call) derivedColumn() (d engine.DerivedColumn, err error) {
	d = engine.DerivedColumn{
		Name: c.Text("name"), Expression: c.Text("expression"), DataType: c.trimmed("data_type"), CopyColumn: c.trimmed("copy_column"),
		Length: unlessNull(c, "length", c.Int), Precision: unlessNull(c, "precision", c.Int), Scale: unlessNull(c, "scale", c.Int),
		Description: unlessNull(c, "description", c.Text),
	}
	if !c.IsNull("evaluation") {
		var word string
		word, err = c.choice("evaluation", "after", "both")
		d.Both = new(word == "both")
	}
	return d, cmp.Or(err, c.checkExpression())
}

// checkExpression refuses a blank one, which could be taken for NULL.
func (c *Call) checkExpression() error {
	if c.IsNull("expression") || c.trimmed("expression") != "" {
		return nil
	}
	return change.InvalidArgument.Errorf("@expression is empty").Hintf(`For an empty string, write '""'.`)
}

// typeColumns describes the type of a row's column.
func typeColumns[R any](column func(R) change.Column, name func(R) string) Columns[R] {
	info := func(r R) value.Info { return value.Of(column(r)).Info }
	inexact := func(r R) bool { return info(r).Radix != 10 || info(r).Precision == 0 }
	return Columns[R]{
		TextColumn("data_type", "The type's name.", func(r R) string { return cmp.Or(name(r), column(r).Declared, info(r).DataType) }),
		IntColumn("length", "For text and bytes of a limited length.", func(r R) int { return info(r).Length }).NullIf(func(r R) bool { return info(r).Length <= 0 }),
		IntColumn("precision", "The digits of an exact number.", func(r R) int { return info(r).Precision }).NullIf(inexact),
		IntColumn("scale", "How many of them follow the point.", func(r R) int { return info(r).Scale }).NullIf(inexact),
	}
}

func expressionProcs(eng *engine.Engine) []Proc {
	type deriver func(ctx context.Context, subscription, table string, d engine.DerivedColumn, notify datastore.Notify) error
	derive := func(run deriver) func(context.Context, *Call) error {
		return func(ctx context.Context, call *Call) error {
			d, err := call.derivedColumn()
			if err != nil {
				return err
			}
			return run(ctx, call.Text("subscription"), call.Text("source_table"), d, call.notify)
		}
	}
	result := typeColumns(func(c change.Column) change.Column { return c }, func(change.Column) string { return "" })
	return forOwners(eng.Catalog, []Proc{{
		Name:    "sp_cdc_add_derived_column",
		Doc:     "Adds a computed column to the source side of a mapping. It fills the target's column of the same name.",
		Params:  derivedParams(expressionParam, TextValue("after")),
		Example: "EXEC sys.sp_cdc_add_derived_column 'FINANCE', 'public.orders', 'total', 'price * quantity', 'decimal', @precision = 12, @scale = 2",
		Run:     derive(eng.AddDerived),
	}, {
		Name:    "sp_cdc_change_derived_column",
		Doc:     "Changes a derived column. What is left out or NULL stays as it is.",
		Params:  derivedParams(optional("expression", NVarCharMax, expressionParam.Doc), Null),
		Example: "EXEC sys.sp_cdc_change_derived_column 'FINANCE', 'public.orders', 'total', 'ROUND(price * quantity, 2)'",
		Run:     derive(eng.ChangeDerived),
	}, {
		Name:    "sp_cdc_drop_derived_column",
		Doc:     "Removes a derived column that no expression uses. The target's column keeps its data.",
		Params:  []Param{subscriptionParam, oneTableParam, derivedNameParam},
		Example: "EXEC sys.sp_cdc_drop_derived_column 'FINANCE', 'public.orders', 'total'",
		Run: func(ctx context.Context, call *Call) error {
			return eng.DropDerived(ctx, call.Text("subscription"), call.Text("source_table"), call.Text("name"), call.notify)
		},
	}, {
		Name:    "sp_cdc_verify_expression",
		Doc:     "Returns the type of an expression's results, or an error that gives the place of its mistake.",
		Params:  []Param{subscriptionParam, oneTableParam, expressionParam},
		Example: "EXEC sys.sp_cdc_verify_expression 'FINANCE', 'public.orders', '%UPPER(item)'",
		Columns: result.Schema(),
		Run: func(_ context.Context, call *Call) error {
			column, err := eng.VerifyExpression(call.Text("subscription"), call.Text("source_table"), call.Text("expression"))
			if err != nil {
				return err
			}
			return call.Rows(result.Rows([]change.Column{column}))
		},
	}, {
		Name: "sp_cdc_map_column",
		Doc:  "Says what fills a target column: a column of another name, a constant or an expression.",
		Params: []Param{
			subscriptionParam, oneTableParam,
			{Name: "target_column", Type: NVarChar(260), Doc: "The column to fill."},
			{Name: "expression", Type: NVarCharMax, Doc: expressionParam.Doc + " NULL leaves the column unmapped."},
		},
		Example: "EXEC sys.sp_cdc_map_column 'FINANCE', 'public.orders', 'order_id', 'id'",
		Run: func(ctx context.Context, call *Call) error {
			if err := call.checkExpression(); err != nil {
				return err
			}
			return eng.MapColumn(ctx, call.Text("subscription"), call.Text("source_table"), call.Text("target_column"), call.Text("expression"), call.notify)
		},
	}, {
		Name: "sp_cdc_set_conflict_rule",
		Doc:  "Has a standard mapping resolve a duplicate, missing or changed target row, and record it in `sys.cdc_conflicts`.",
		Params: []Param{
			subscriptionParam, oneTableParam,
			{Name: "rule", Type: Sysname, Doc: "`none`, `source_wins`, `target_wins`, `largest_wins` or `smallest_wins`."},
			optional("columns", NVarCharMax, "A list of the target columns that are compared with the before image. By default, all that can be."),
			optional("compare_column", NVarChar(260), "The column whose largest or smallest value wins. NULL is lowest, and a tie goes to the target."),
		},
		Example: "EXEC sys.sp_cdc_set_conflict_rule 'FINANCE', 'public.orders', 'largest_wins', @compare_column = 'updated_at'",
		Run: func(ctx context.Context, call *Call) error {
			word, err := call.choice("rule", "none", string(catalog.SourceWins), string(catalog.TargetWins), string(catalog.LargestWins), string(catalog.SmallestWins))
			if err != nil {
				return err
			}
			return eng.SetConflictRule(ctx, call.Text("subscription"), call.Text("source_table"), catalog.Rule(strings.TrimPrefix(word, "none")),
				call.trimmed("columns"), call.trimmed("compare_column"), call.notify)
		},
	}})
}
