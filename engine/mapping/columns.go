package mapping

import (
	"fmt"
	"slices"
	"strings"

	"millrace/catalog"
	"millrace/engine/change"
)

// Columns pairs the columns that have the same name. Its remarks tell of those left over.
func Columns(source, target *change.Table) (columns []catalog.ColumnMapping, remarks []string, err error) {
	for _, from := range source.Columns {
		at := namesake(from.Name, source, target)
		if at < 0 {
			remarks = append(remarks, fmt.Sprintf("%s has no column %s, so that column of %s is left out.", target.Name, from.Name, source.Name))
			continue
		}
		switch to := target.Columns[at]; {
		case to.Generated != "" && from.Generated == "":
			return nil, nil, change.TargetNotReady.Errorf("column %s of %s is generated, so it cannot take the source's values", to.Name, target.Name).
				Hintf("Make it an ordinary column on the target, with ALTER COLUMN … DROP EXPRESSION.")
		case to.Generated != "":
		case from.Generated != "":
			return nil, nil, change.TargetNotReady.Errorf("cannot fill column %s of %s: on the source it is generated, and such values are not logged", to.Name, target.Name).
				Hintf("Drop the column on the target, and add it again as GENERATED ALWAYS AS (%s) STORED.", from.Generated)
		default:
			columns = append(columns, catalog.ColumnMapping{Target: to.Name, Type: to.Type.Name, Source: from.ID})
		}
	}
	if len(columns) == 0 && len(source.Columns) > 0 {
		return nil, nil, change.InvalidArgument.Errorf("no column of %s can be copied to %s", source.Name, target.Name).
			Hintf("Columns are paired by name, and at least one pair is needed.")
	}
	return columns, remarks, nil
}

// namesake finds a source column's name in the target. Case is ignored only where that is unambiguous on both sides.
func namesake(name string, source, target *change.Table) int {
	if at := target.ColumnNamed(name); at >= 0 {
		return at
	}
	alike := func(t *change.Table) (found []int) {
		for i, c := range t.Columns {
			if strings.EqualFold(c.Name, name) {
				found = append(found, i)
			}
		}
		return found
	}
	if found := alike(target); len(found) == 1 && len(alike(source)) == 1 {
		return found[0]
	}
	return -1
}

// CheckFilled says which column of the target needs a value that m does not give it.
func CheckFilled(m catalog.Mapping, target *change.Table) error {
	for _, c := range target.Columns {
		filled := slices.ContainsFunc(m.Columns, func(mapped catalog.ColumnMapping) bool { return mapped.Target == c.Name })
		if c.NotNull && !filled && !c.HasDefault && c.Generated == "" {
			return change.TargetNotReady.Errorf("nothing fills column %s of %s, which is NOT NULL", c.Name, target.Name).
				Hintf("On the target, give that column a default, or drop its NOT NULL.")
		}
	}
	return nil
}

// Rebound returns m for a table that was made anew with the same name and columns, as by a dump and restore.
func Rebound(m catalog.Mapping, source *change.Table) (_ catalog.Mapping, ok bool) {
	was := *m.Source
	was.ID, was.Columns = source.ID, slices.Clone(was.Columns)
	columns := slices.Clone(m.Columns)
	for i := range was.Columns {
		at := source.ColumnNamed(was.Columns[i].Name)
		if at < 0 {
			return m, false
		}
		for j, mapped := range m.Columns {
			if mapped.Source == was.Columns[i].ID {
				columns[j].Source = source.Columns[at].ID
			}
		}
		was.Columns[i].ID = source.Columns[at].ID
	}
	if len(source.Differences(&was)) > 0 {
		return m, false
	}
	m.Source, m.Columns = source, columns
	return m, true
}
