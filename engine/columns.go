package engine

import (
	"cmp"
	"context"
	"slices"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/mapping"
)

// MapColumn has an expression fill a target column. An empty one leaves it unmapped.
func (e *Engine) MapColumn(ctx context.Context, name, table, column, text string, notify datastore.Notify) error {
	return e.editShape(ctx, name, table, notify, func(_ subscription, s *catalog.Shape, target *change.Table) error {
		to, err := pickColumn(column, target)
		if err != nil {
			return err
		}
		return mapping.MapColumn(s, to, text)
	})
}

// SetConflictRule gives a Standard mapping a conflict rule, or none if rule is empty.
func (e *Engine) SetConflictRule(ctx context.Context, name, table string, rule catalog.Rule, columns, compare string, notify datastore.Notify) error {
	switch compares := rule == catalog.LargestWins || rule == catalog.SmallestWins; {
	case compares && compare == "":
		return change.InvalidArgument.Errorf("the rule %s needs a column to compare", rule).Hintf("Name it in @compare_column.")
	case !compares && compare != "" || rule == "" && columns != "":
		return change.InvalidArgument.Errorf("the rule %s has no use for those columns", cmp.Or(rule, "none")).
			Hintf("@compare_column is for largest_wins and smallest_wins, and @columns for any rule but none.")
	}
	return e.editShape(ctx, name, table, notify, func(_ subscription, s *catalog.Shape, target *change.Table) (err error) {
		if rule != "" && s.Type != catalog.Standard {
			return change.NotSupported.Errorf("conflict rules are for Standard mappings, and that of %s is %s", s.Source.Name, s.Type).
				Hintf("Map the table with the @mapping_type 'standard'.")
		}
		s.Conflicts = catalog.ConflictRule{Rule: rule}
		for _, typed := range SplitList(columns) {
			column, err := comparedColumn(*s, typed, target)
			if err != nil {
				return err
			}
			s.Conflicts.Columns = append(s.Conflicts.Columns, column)
		}
		if compare != "" {
			s.Conflicts.Compare, err = comparedColumn(*s, compare, target)
		}
		return err
	})
}

// comparedColumn returns the target column of that name, or else the one that a source or derived column of that name fills.
func comparedColumn(s catalog.Shape, typed string, target *change.Table) (string, error) {
	to, unknown := pickColumn(typed, target)
	if unknown == nil {
		return to.Name, nil
	}
	if from, err := pickColumn(typed, s.WithDerived()); err == nil {
		if at := slices.IndexFunc(s.Columns, func(c catalog.ColumnMapping) bool { return c.Source == from.ID }); at >= 0 {
			return s.Columns[at].Target, nil
		}
	}
	return "", unknown
}
