package mysql

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/value"
)

// trace is what DDL has done to a table since it was last settled.
type trace struct {
	Since      change.Offset `json:"since"`
	Columns    []traced      `json:"columns"`
	Statements []string      `json:"statements,omitzero"`
	// Lax is set if some of it ran outside strict mode, where values are made to fit.
	Lax bool `json:"lax,omitzero"`
}

// traced is a column under its latest name.
type traced struct {
	ID   change.ColumnID `json:"id"`
	Name string          `json:"name"`
	// Fill is set for a new column, if its definition tells what the rows got.
	Fill *fill `json:"fill,omitzero"`
	// Redefined counts its new definitions.
	Redefined int `json:"redefined,omitzero"`
}

func (t *trace) find(name string) int {
	return slices.IndexFunc(t.Columns, func(c traced) bool { return strings.EqualFold(c.Name, name) })
}

func (w *watch) unsettle(t *watched) {
	if t.probe, t.binding, w.unsettled[t] = nil, nil, true; t.Trace != nil {
		return
	}
	t.Trace = &trace{Since: w.at}
	for _, c := range t.table.Columns {
		t.Trace.Columns = append(t.Trace.Columns, traced{ID: c.ID, Name: c.Name})
	}
}

// settle gives a table the definition that it has turned out to have.
func (w *watch) settle(t *watched, r *relation) {
	next, trace := r.Table, t.Trace
	next.ID, next.Name, next.Columns = t.table.ID, t.table.Name, slices.Clone(r.Columns)
	next.Statement = cmp.Or(strings.Join(trace.Statements, "; "), t.table.Statement)
	unexplained := &change.Lapse{Cause: "was altered in a way that the log does not explain", Routine: true}
	if len(trace.Columns) != len(next.Columns) {
		next.Lapse = unexplained
	}
	for i := range next.Columns {
		c := &next.Columns[i]
		at := trace.find(c.Name)
		if at < 0 {
			t.LastColumn++
			c.ID, next.Lapse = t.LastColumn, unexplained
			continue
		}
		story := trace.Columns[at]
		c.ID = story.ID
		if was := t.table.ColumnWithID(c.ID); was >= 0 && rewrites(t.table.Columns[was], *c, story, trace.Lax) {
			next.Lapse = cmp.Or(next.Lapse, &change.Lapse{Cause: "had the values of its column " + c.Name + " computed anew", Routine: true, Rewritten: true})
		} else if v, known := story.Fill.valueIn(*c); was < 0 && known {
			if next.Fills == nil {
				next.Fills = map[change.ColumnID]change.Value{}
			}
			next.Fills[c.ID] = v
		}
	}
	rekeyed := !next.SameCascades(t.table)
	switch {
	case r.unreadable != "":
		next.Lapse = &change.Lapse{Cause: fmt.Sprintf("can no longer be captured: %s (%s)", r.unreadable, r.cure)}
	case len(next.Cascades) > 0 && len(t.table.Cascades) == 0:
		next.Lapse = &change.Lapse{Cause: "now " + datastore.Unlogged(next.Cascades[0]), Routine: true}
	case rekeyed:
		next.Lapse = cmp.Or(next.Lapse, &change.Lapse{Cause: "had its cascading foreign keys changed", Routine: true, Cascaded: true})
	}
	if next.Lapse != nil {
		next.Lapse.Seen = w.at
	}
	t.Trace, t.probe, t.PeriodEnd = nil, nil, r.periodEnd
	delete(w.unsettled, t)
	w.checkReferences(t, &next)
	if w.define(t, &next); rekeyed {
		w.passDown(t)
	}
}

// rewrites reports whether a column's values may have changed with its definition. Of two definitions in a row, the first is not known.
func rewrites(was, now change.Column, story traced, lax bool) bool {
	numbered := func(c change.Column) bool { return strings.HasPrefix(c.Attributes, autoIncrement) }
	retyped := was.Type.Name != now.Type.Name
	return story.Redefined > 1 || numbered(now) && !numbered(was) || retyped && !value.KeepsValues(was, now) ||
		keyword(now.Type) == "timestamp" && now.NotNull && !was.NotNull || // each NULL becomes the time
		lax && (now.NotNull && !was.NotNull || retyped && !value.Widens(was, now) || charsetOf(was.Type.Collation) != charsetOf(now.Type.Collation))
}

// follow takes the columns through one ALTER TABLE, in which each name is one from before the statement.
func (t *trace) follow(specs []*ast.AlterTableSpec, last *change.ColumnID) {
	before := trace{Columns: slices.Clone(t.Columns)}
	edit := func(was *ast.ColumnName, name string, redefined bool) {
		if at := before.find(was.Name.O); at >= 0 {
			if t.Columns[at].Name = name; redefined {
				t.Columns[at].Fill = nil
				t.Columns[at].Redefined++
			}
		}
	}
	for _, spec := range specs {
		switch spec.Tp {
		case ast.AlterTableDropColumn:
			edit(spec.OldColumnName, "", false)
		case ast.AlterTableRenameColumn:
			edit(spec.OldColumnName, spec.NewColumnName.Name.O, false)
		case ast.AlterTableChangeColumn:
			edit(spec.OldColumnName, spec.NewColumns[0].Name.Name.O, true)
		case ast.AlterTableModifyColumn:
			edit(spec.NewColumns[0].Name, spec.NewColumns[0].Name.Name.O, true)
		case ast.AlterTableOption:
			if slices.ContainsFunc(spec.Options, func(o *ast.TableOption) bool {
				return o.Tp == ast.TableOptionCharset && o.UintValue == ast.TableOptionCharsetWithConvertTo
			}) {
				for i := range t.Columns {
					t.Columns[i].Fill = nil
					t.Columns[i].Redefined++
				}
			}
		}
	}
	t.Columns = slices.DeleteFunc(t.Columns, func(c traced) bool { return c.Name == "" })
	for _, spec := range specs {
		for _, c := range spec.NewColumns {
			if spec.Tp == ast.AlterTableAddColumns && t.find(c.Name.Name.O) < 0 {
				// Another clause may give it another default.
				alone := !slices.ContainsFunc(specs, func(other *ast.AlterTableSpec) bool {
					return other.Tp != ast.AlterTableAddColumns && len(other.NewColumns) > 0 && other.NewColumns[0].Name.Name.L == c.Name.Name.L
				})
				*last++
				t.Columns = append(t.Columns, traced{ID: *last, Name: c.Name.Name.O, Fill: either(alone, fillOf(c), nil)})
			}
		}
	}
}
