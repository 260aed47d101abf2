package procs

import (
	"context"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
)

// helpRow is one fact about a procedure or a view.
type helpRow struct {
	kind, name, dataType, byDefault, doc string
}

var helpColumns = Columns[helpRow]{
	TextColumn("kind", "`procedure`, `view`, `parameter`, `column`, `permission` or `example`.", func(r helpRow) string { return r.kind }),
	TextColumn("name", "The name of what the row describes.", func(r helpRow) string { return r.name }).NullIfZero(),
	TextColumn("data_type", "The type of a parameter or a column.", func(r helpRow) string { return r.dataType }).NullIfZero(),
	TextColumn("default_value", "A parameter's default, or `required`.", func(r helpRow) string { return r.byDefault }).NullIfZero(),
	TextColumn("description", "What it is for.", func(r helpRow) string { return r.doc }),
}

func (r *Registry) help() Proc {
	return Proc{
		Name: "sp_help",
		Doc:  "Lists the procedures and views, or describes one of them.",
		Params: []Param{
			optional("objname", NVarChar(776), "The procedure or view to describe. NULL lists them all."),
		},
		Needs:   Anyone,
		Example: "EXEC sys.sp_help 'sp_help'",
		Columns: helpColumns.Schema(),
		Run: func(_ context.Context, call *Call) error {
			if call.IsNull("objname") {
				return call.Rows(helpColumns.Rows(summaries(r.procs, r.views)))
			}
			rows, err := r.describe(call.Text("objname"))
			if err != nil {
				return err
			}
			return call.Rows(helpColumns.Rows(rows))
		},
	}
}

// summaries gives each object's first sentence, so that the list fits a terminal.
func summaries(procs []Proc, views []View) []helpRow {
	var rows []helpRow
	add := func(kind, name, doc string) {
		if first, _, more := strings.Cut(doc, ". "); more {
			doc = first + "."
		}
		rows = append(rows, helpRow{kind: kind, name: name, doc: doc})
	}
	for _, proc := range procs {
		add("procedure", proc.Name, proc.Doc)
	}
	for _, view := range views {
		add("view", view.Name, view.Doc)
	}
	return rows
}

func (r *Registry) describe(name string) ([]helpRow, error) {
	if proc, err := r.Lookup(name); err == nil {
		rows := []helpRow{{kind: "procedure", name: proc.Name, doc: proc.Doc}}
		rows = append(rows, describeParams(proc.Params)...)
		rows = append(rows, describeColumns(proc.Columns)...)
		return append(rows, helpRow{kind: "permission", doc: proc.Needs.String()}, helpRow{kind: "example", doc: proc.Example}), nil
	}
	bare, names := unqualified(name), r.procNames()
	for _, view := range r.views {
		if strings.EqualFold(view.Name, bare) {
			rows := append([]helpRow{{kind: "view", name: view.Name, doc: view.Doc}}, describeColumns(view.Schema)...)
			return append(rows, helpRow{kind: "permission", doc: view.Needs.String()}), nil
		}
		names = append(names, view.Name)
	}
	return nil, noSuchObject.Errorf("there is no procedure or view %s", name).
		Hintf("%s", suggest(bare, names, "EXEC sys.sp_help lists them."))
}

func describeParams(params []Param) []helpRow {
	var rows []helpRow
	for _, param := range params {
		row := helpRow{"parameter", "@" + param.Name, param.Type.String(), "required", param.Doc}
		if param.Output {
			row.dataType += " OUTPUT"
		}
		if param.Default != nil {
			row.byDefault = param.Default.Literal()
		}
		rows = append(rows, row)
	}
	return rows
}

func describeColumns(schema sql.Schema) []helpRow {
	var rows []helpRow
	for _, column := range schema {
		typ := TypeOf(column.Type)
		if typ == TinyInt {
			// The SQL engine holds both alike, and Columns offers only bit.
			typ = Bit
		}
		row := helpRow{kind: "column", name: column.Name, dataType: typ.String(), doc: column.Comment}
		if column.Nullable {
			row.dataType += " NULL"
		}
		rows = append(rows, row)
	}
	return rows
}
