package mapping

import (
	"slices"
	"strings"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/value"
)

// maxPostgresName is where PostgreSQL would cut a name short without asking.
const maxPostgresName = 63

// Define returns the target table to create for a shape that has no columns yet.
func Define(s catalog.Shape) (*change.Table, error) {
	if s.Topic {
		return Topic(s), nil
	}
	source, target := s.Source, &change.Table{ID: s.Source.ID, Name: s.Target}
	for _, c := range source.Columns {
		if slices.Contains(s.Excluded, c.Name) || c.Generated != "" && !generates(s) {
			continue
		}
		if s.Unlike && slices.ContainsFunc(target.Columns, func(other change.Column) bool { return strings.EqualFold(other.Name, c.Name) }) {
			return nil, change.TargetNotReady.Errorf("cannot create %s: %s has two columns named %s, which differ only in case", s.Target, source.Name, c.Name).
				Hintf("Rename one on the source, or create the target yourself, with the one that you need.")
		}
		if s.Text == change.PostgresText && len(c.Name) > maxPostgresName {
			return nil, change.LimitExceeded.Errorf("cannot create %s: the name of column %s is longer than the %d bytes that PostgreSQL allows", s.Target, c.Name, maxPostgresName).
				Hintf("Rename that column on the source.")
		}
		c = TargetColumn(s, c)
		c.NotNull = c.NotNull && s.Type != catalog.LiveAudit && !s.NullInvalid
		target.Columns = append(target.Columns, c)
	}
	for _, j := range journalColumns[s.Type] {
		target.Columns = append(target.Columns, j.target(s.Text))
	}
	switch {
	case s.Type == catalog.LiveAudit:
	case len(s.KeyColumns) > 0:
		target.Key = named(target, s.KeyColumns)
	case s.Unlike && source.KeyDeferrable: // it may be broken within a transaction, which no other engine allows
		target.Identity = named(target, source.Names(source.Identity))
	default:
		target.Key, target.KeyDeferrable = named(target, source.Names(source.Key)), source.KeyDeferrable
		target.Identity = named(target, source.Names(source.Identity))
	}
	for _, at := range slices.Concat(target.Key, target.Identity) {
		target.Columns[at].NotNull = true
	}
	for _, key := range source.Cascades {
		if key.Columns = named(target, source.Names(key.Columns)); key.Columns != nil {
			target.Cascades = append(target.Cascades, key)
		}
	}
	return target, nil
}

// generates reports whether a created target can compute the source's generated columns, whose values are not logged.
func generates(s catalog.Shape) bool { return !s.Unlike && len(s.Excluded) == 0 }

// TargetColumn returns a source or derived column as the target would define it.
func TargetColumn(s catalog.Shape, c change.Column) change.Column {
	switch {
	case s.Unlike && s.Text == change.MySQLText && c.Encoding == s.Text && !catalog.IsDerived(c.ID):
		return value.Portable(c)
	case (c.Encoding == change.MySQLText) == (s.Text == change.MySQLText):
		return c
	case catalog.IsDerived(c.ID) && c.Type.Base == "time": // an embedded column of that type may hold a span
		c.Declared = "time without time zone"
		fallthrough
	case catalog.IsDerived(c.ID) && c.Declared != "":
		return change.Column{ID: c.ID, Name: c.Name, Encoding: s.Text, Type: change.Type{Name: c.Declared, Base: c.Declared, Modifier: -1}}
	}
	return value.Counterpart(c)
}

// named returns the indexes of some columns, or nil unless the table has them all.
func named(t *change.Table, names []string) (columns []int) {
	for _, name := range names {
		if columns = append(columns, t.ColumnNamed(name)); t.ColumnNamed(name) < 0 {
			return nil
		}
	}
	return columns
}
