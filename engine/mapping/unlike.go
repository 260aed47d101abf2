package mapping

import (
	"fmt"
	"slices"
	"strings"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/value"
)

// maxPostgresName is where PostgreSQL would cut a name short without asking.
const maxPostgresName = 63

// Counterpart returns the table that the other engine needs to hold source's rows.
// A generated column is left out: its values are not logged, and its expression would not run there.
func Counterpart(source *change.Table, name change.TableName) (*change.Table, error) {
	target := &change.Table{ID: source.ID, Name: name}
	var from []int
	for at, c := range source.Columns {
		if c.Generated != "" {
			continue
		}
		if slices.ContainsFunc(target.Columns, func(other change.Column) bool { return strings.EqualFold(other.Name, c.Name) }) {
			return nil, change.TargetNotReady.Errorf("cannot create %s: %s has two columns named %s, which differ only in case", name, source.Name, c.Name).
				Hintf("Rename one on the source, or create the target yourself, with the one that you need.")
		}
		if c.Encoding == change.MySQLText && len(c.Name) > maxPostgresName {
			return nil, change.LimitExceeded.Errorf("cannot create %s: the name of column %s is longer than the %d bytes that PostgreSQL allows", name, c.Name, maxPostgresName).
				Hintf("Rename that column on the source.")
		}
		target.Columns, from = append(target.Columns, value.Counterpart(c)), append(from, at)
	}
	// A deferrable key may be broken within a transaction, which no other engine allows.
	if key := positions(source.Key, from); !source.KeyDeferrable && !slices.Contains(key, -1) {
		target.Key = key
	}
	target.Identity = positions(source.Identity, from)
	return target, nil
}

// Converted returns paired columns, each set to reach a target of the other engine in that column's own type.
func Converted(columns []catalog.ColumnMapping, source, target *change.Table) ([]catalog.ColumnMapping, error) {
	columns = slices.Clone(columns)
	for i, mapped := range columns {
		at := source.ColumnWithID(mapped.Source)
		from, to := source.Columns[at], target.Columns[target.ColumnNamed(mapped.Target)]
		columns[i].As = &to.Type
		fitting := value.Counterpart(from)
		if _, ok := value.Converter(from, converted(from, columns[i])); !ok {
			return nil, change.TargetNotReady.Errorf("cannot write to %s: its column %s is %s, which does not take a %s", target.Name, to.Name, to.Type.Name, from.Type.Name).
				Hintf("On the target, change that column to %s.", fitting.Type.Name)
		}
		if to.Encoding == change.MySQLText && slices.Contains(source.Identity, at) && !value.KeepsDistinct(to) {
			return nil, change.TargetNotReady.Errorf("cannot find rows in %s: its column %s has the collation %s, to which distinct keys of the source may be equal", target.Name, to.Name, to.Type.Collation).
				Hintf("On the target, change that column to %s COLLATE utf8mb4_0900_bin.", to.Type.Name)
		}
	}
	return columns, nil
}

// converted returns the column that comes out for from.
func converted(from change.Column, mapped catalog.ColumnMapping) change.Column {
	to := value.Counterpart(from)
	to.Name, to.Type = mapped.Target, *mapped.As
	return to
}

// converter returns the conversion of one column, which may find that its values were not logged as text.
func converter(m catalog.Mapping, from, to change.Column) value.Convert {
	convert, ok := value.Converter(from, to)
	if ok && from.Encoding != change.PostgresBinary {
		return convert
	}
	return func([]byte) ([]byte, error) {
		return nil, change.NotSupported.Errorf("column %s of %s was logged in a form that the target cannot read", from.Name, m.Source.Name).
			Hintf("Copy the table again: run sp_cdc_flag_for_refresh, and start the subscription.")
	}
}

// rejected is the error for a value of row that the target's column cannot hold.
func (p *Plan) rejected(row change.Row, column int, why error) error {
	if change.NotSupported.Matches(why) {
		return why
	}
	to := p.Target.Columns[column]
	return change.RowRejected.Errorf("cannot copy %s of %s: column %s of %s is %s, and cannot hold its value%s: %v",
		p.describe(row), p.source.Name, to.Name, p.Target.Name, to.Type.Name, shown(row[p.from[column]].Data), why).
		Hintf("Correct the value on the source and run sp_cdc_flag_for_refresh. Or give the target's column a type that holds it, " +
			"such as text, then unmap the table and map it again. Then start the subscription.")
}

// shown returns a short value for a message. A long one is no help there.
func shown(data []byte) string {
	const longest = 40
	if len(data) <= longest {
		return fmt.Sprintf(" %q", data)
	}
	return ""
}

func (p *Plan) describe(row change.Row) string {
	key := p.source.Identity
	if len(key) == 0 {
		key = p.source.Key
	}
	var parts []string
	for _, at := range key {
		if row[at].State == change.Present {
			text := fmt.Sprintf("%.100q", row[at].Data)
			parts = append(parts, p.source.Columns[at].Name+" = "+text[1:len(text)-1])
		}
	}
	if len(parts) == 0 {
		return "a row"
	}
	return "the row (" + strings.Join(parts, ", ") + ")"
}
