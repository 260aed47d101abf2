package procs

import (
	"fmt"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
)

const referenceHeading = `# Procedures, views and functions

<!-- Generated from the definitions in procs/. Change those, not this page. -->

All are in the schema ` + "`sys`" + ` unless named with another. A procedure returns 0, or raises an error and returns 1.
` + "`sp_cdc_verify` and `sp_cdc_cutover`" + ` also return 1, with no error, when the target is not right.
` + "[`sp_help`](#sp_help)" + ` shows the procedures and views in a session. The scalar [functions](#functions) come last;
[Change data capture](cdc.md#reading-changes) has the change tables and their functions.
`

// Reference renders the manual's page of procedures and views, in Markdown.
func (r *Registry) Reference() string {
	var page strings.Builder
	page.WriteString(referenceHeading)
	for _, t := range r.topics {
		fmt.Fprintf(&page, "\n| %s | |\n|---|---|\n", t.title)
		for _, row := range summaries(t.procs, t.views) {
			fmt.Fprintf(&page, "| [`%s`](#%s) | %s |\n", row.name, strings.ReplaceAll(row.name, ".", ""), cell(row.doc))
		}
	}
	page.WriteString("\n## Procedures\n")
	for _, proc := range r.procs {
		fmt.Fprintf(&page, "\n### %s\n\n%s\n\nPermission: %s.\n\n```sql\n%s\n```\n", proc.Name, proc.Doc, proc.Needs, proc.Example)
		if len(proc.Params) > 0 {
			page.WriteString("\n| Parameter | Type | Default | Meaning |\n|---|---|---|---|\n")
		}
		for _, row := range describeParams(proc.Params) {
			fmt.Fprintf(&page, "| `%s` | %s | %s | %s |\n", row.name, row.dataType, cell(row.byDefault), cell(row.doc))
		}
		writeColumns(&page, proc.Columns)
	}
	page.WriteString("\n## Views\n")
	for _, view := range r.views {
		fmt.Fprintf(&page, "\n### %s\n\n%s\n\nPermission: %s.\n", view.Name, view.Doc, view.Needs)
		writeColumns(&page, view.Schema)
	}
	page.WriteString("\n## Functions\n\n| Function | Returns | Meaning |\n|---|---|---|\n")
	for _, f := range r.functions {
		fmt.Fprintf(&page, "| `%s` | %s | %s |\n", f.signature(), f.Result, cell(f.Doc))
	}
	return page.String()
}

func writeColumns(page *strings.Builder, schema sql.Schema) {
	if len(schema) > 0 {
		page.WriteString("\n| Column | Type | Meaning |\n|---|---|---|\n")
	}
	for _, row := range describeColumns(schema) {
		fmt.Fprintf(page, "| `%s` | %s | %s |\n", row.name, row.dataType, cell(row.doc))
	}
}

// cell keeps text inside one cell of a Markdown table.
var cell = strings.NewReplacer("|", `\|`, "\n", " ").Replace
