package engine

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/mapping"
	"millrace/engine/mapping/expression"
	"millrace/engine/value"
)

// DerivedColumn is the dialog's fields. In a change, what is nil or empty stays as it is.
type DerivedColumn struct {
	Name, Expression         string
	DataType, CopyColumn     string
	Length, Precision, Scale *int64
	Description              *string
	Both                     *bool
}

// editShape revises the one table that a name stands for, without its history.
func (e *Engine) editShape(ctx context.Context, name, table string, notify datastore.Notify, edit func(subscription, *catalog.Shape, *change.Table) error) error {
	return e.withSubscription(ctx, name, func(sub subscription) error {
		m, err := e.oneMapping(sub.Subscription, table)
		if err != nil {
			return err
		}
		chosen := []catalog.Mapping{m}
		if err := e.reshape(ctx, sub, chosen, notify, func() ([]revision, error) {
			return e.revise(ctx, sub, e.fresh(chosen), func(m *catalog.Mapping, target *change.Table) error { return edit(sub, &m.Shape, target) })
		}); err != nil || e.runner(sub.ID) == nil {
			return err
		}
		if err := e.houseDerived(ctx, sub, notify); err != nil {
			notify("The target has no column for that yet, and gets one at the next start: " + err.Error())
		}
		return nil
	})
}

func (e *Engine) oneMapping(sub catalog.Subscription, table string) (m catalog.Mapping, err error) {
	from, err := parsePattern(table)
	if err != nil {
		return m, err
	}
	found, err := matchMappings(e.Catalog.State().MappingsOf(sub.ID), from)
	switch {
	case err != nil:
		return m, err
	case from.star():
		return m, change.InvalidArgument.Errorf("%s is not one table", from.typed).Hintf("Name a table, as schema.table.")
	case len(found) == 0:
		return m, change.NotFound.Errorf("subscription %s maps no table %s", sub.Name, from.typed).Hintf("sys.cdc_table_mappings lists the mapped tables.")
	}
	return found[0], nil
}

// VerifyExpression returns the type of an expression's results over a mapped table.
func (e *Engine) VerifyExpression(name, table, text string) (change.Column, error) {
	sub, err := e.Catalog.State().Subscription(name)
	if err != nil {
		return change.Column{}, err
	}
	m, err := e.oneMapping(sub, table)
	if err != nil {
		return change.Column{}, err
	}
	return mapping.Verify(m.Shape, len(m.Derived), text)
}

// AddDerived gives a mapping a derived column, which fills the target's column of the same name.
func (e *Engine) AddDerived(ctx context.Context, name, table string, given DerivedColumn, notify datastore.Notify) error {
	var remark string
	err := e.editShape(ctx, name, table, notify, func(sub subscription, s *catalog.Shape, target *change.Table) error {
		d := catalog.Derived{Column: change.Column{Name: unquoted(given.Name)}}
		if err := s.AddDerived(d); err != nil {
			return err
		}
		if !slices.ContainsFunc(target.Columns, func(c change.Column) bool { return strings.EqualFold(c.Name, d.Name) }) {
			if err := mapping.CheckCreatable(*s, d.Name); err != nil && s.Created {
				return err
			}
			switch s.Derived[len(s.Derived)-1].Homeless = s.Created; {
			case !s.Created:
				remark = fmt.Sprintf("%s has no column %s. Add one and run sp_cdc_reassign_table, or use it in sp_cdc_map_column.", s.Target, d.Name)
			case e.runner(sub.ID) == nil:
				remark = fmt.Sprintf("%s gets a column %s at the next start, unless sp_cdc_map_column has used it for another.", s.Target, d.Name)
			}
		}
		return define(ctx, sub, s, len(s.Derived)-1, given)
	})
	if err == nil && remark != "" {
		notify(remark)
	}
	return err
}

// ChangeDerived changes a derived column.
func (e *Engine) ChangeDerived(ctx context.Context, name, table string, given DerivedColumn, notify datastore.Notify) error {
	return e.editShape(ctx, name, table, notify, func(sub subscription, s *catalog.Shape, _ *change.Table) error {
		at, err := findDerived(*s, given.Name)
		if err != nil {
			return err
		}
		was := s.Derived[at].Type
		if err := define(ctx, sub, s, at, given); err != nil {
			return err
		}
		s.Derived[at].Homeless = s.Derived[at].Homeless || s.Created && s.Derived[at].Type != was
		return nil
	})
}

// DropDerived removes a derived column that no expression reads. The target's column keeps its data.
func (e *Engine) DropDerived(ctx context.Context, name, table, column string, notify datastore.Notify) error {
	return e.editShape(ctx, name, table, notify, func(_ subscription, s *catalog.Shape, _ *change.Table) error {
		at, err := findDerived(*s, column)
		if err != nil {
			return err
		}
		if user := mapping.User(*s, at); user != "" {
			return change.InUse.Errorf("derived column %s is used by %s", s.Derived[at].Name, user).Hintf("Change or drop that first.")
		}
		s.Derived = slices.Delete(slices.Clone(s.Derived), at, at+1)
		return nil
	})
}

// unquoted returns a name without the quotes or brackets that it may have been typed in.
func unquoted(typed string) string {
	if p, err := parsePattern(typed); err == nil && p.schema.text == "" {
		return p.table.text
	}
	return strings.TrimSpace(typed)
}

func findDerived(s catalog.Shape, name string) (int, error) {
	at := s.DerivedNamed(unquoted(name))
	if at < 0 {
		return at, change.NotFound.Errorf("%s has no derived column %s", s.Source.Name, name).Hintf("sys.cdc_derived_columns lists them.")
	}
	return at, nil
}

// define gives a derived column what the user has said of it.
func define(ctx context.Context, sub subscription, s *catalog.Shape, at int, given DerivedColumn) error {
	s.Derived = slices.Clone(s.Derived)
	d := &s.Derived[at]
	d.Expression, d.Description, d.Both = cmp.Or(given.Expression, d.Expression), *cmp.Or(given.Description, &d.Description), *cmp.Or(given.Both, &d.Both)
	typed, err := mapping.Verify(*s, at, d.Expression)
	if err != nil {
		return err
	}
	sized := cmp.Or(given.Length, given.Precision, given.Scale) != nil
	inherits := given.DataType == "" && (given.CopyColumn != "" || d.Type.Name != "")
	switch {
	case given.CopyColumn != "" && given.DataType != "":
		return change.InvalidArgument.Errorf("@copy_column gives the data type, so @data_type cannot too").Hintf("Leave one of them out.")
	case given.CopyColumn != "":
		if typed, err = columnToCopy(ctx, sub, *s, given.CopyColumn); err != nil {
			return err
		}
		d.DataType = value.Of(typed).Info.DataType
	case given.DataType != "":
		d.DataType, sized = given.DataType, true
	case d.DataType != "":
		typed = d.Column
	case given.Length != nil:
		d.DataType = "varchar"
	case sized:
		d.DataType = "decimal"
	}
	if sized {
		// Half of a decimal's size leaves the other half as it was, or as it was copied.
		if has := value.Of(typed).Info; inherits && has.Precision > 0 && (has.DataType == "decimal" || has.DataType == "numeric") {
			given.Precision, given.Scale = cmp.Or(given.Precision, new(int64(has.Precision))), cmp.Or(given.Scale, new(int64(has.Scale)))
		}
		if typed, err = expression.Declare(d.DataType, given.Length, given.Precision, given.Scale); err != nil {
			return err
		}
		d.DataType = strings.ToLower(strings.TrimSpace(sizeSyntax.ReplaceAllString(d.DataType, "")))
	}
	if d.Type, d.Encoding, d.Declared = typed.Type, typed.Encoding, typed.Declared; d.Encoding == change.PostgresBinary {
		d.Encoding = change.PostgresText
	}
	return nil
}

var sizeSyntax = regexp.MustCompile(`\s*\([^)]*\)`)

var copiedSyntax = regexp.MustCompile(`^(.*)\.(` + wordSyntax + `)$`)

// columnToCopy finds a column of the mapped table, or [schema.]table.column on its source.
func columnToCopy(ctx context.Context, sub subscription, s catalog.Shape, typed string) (change.Column, error) {
	table, column := s.WithDerived(), typed
	if p, err := parsePattern(typed); err != nil || p.schema.text != "" {
		parts := copiedSyntax.FindStringSubmatch(typed)
		if parts == nil {
			return change.Column{}, change.InvalidArgument.Errorf("%.200q is not a column's name", typed).Hintf("Write column, or schema.table.column.")
		}
		if table, err = findSource(ctx, sub, parts[1]); err != nil {
			return change.Column{}, err
		}
		column = parts[2]
	}
	return pickColumn(column, table)
}

func findSource(ctx context.Context, sub subscription, typed string) (*change.Table, error) {
	p, err := parsePattern(typed)
	if err != nil {
		return nil, err
	}
	listing, err := sub.source.db.Tables(ctx)
	if err != nil {
		return nil, err
	}
	_, found, err := p.find(listing)
	if err != nil || len(found) == 0 || p.star() {
		return nil, cmp.Or[error](err, change.NotFound.Errorf("the source has no table %s", p.typed).Hintf("Write column, or schema.table.column."))
	}
	tables, err := datastore.DescribeNamed(ctx, sub.source.db, []change.TableName{found[0].Name})
	if err == nil && tables[found[0].Name] == nil {
		err = change.NotFound.Errorf("%s was dropped just now", found[0].Name)
	}
	return tables[found[0].Name], err
}
