package mapping

import (
	"errors"
	"fmt"
	"slices"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/value"
)

// converted returns the column that comes out of a conversion.
func converted(s catalog.Shape, mapped catalog.ColumnMapping) change.Column {
	return change.Column{ID: mapped.Source, Name: mapped.Target, Type: *mapped.As, Encoding: s.Text}
}

// converter returns the conversion of one column, which may find that its values were not logged as text.
func converter(s catalog.Shape, from, to change.Column) value.Convert {
	convert, ok := value.Converter(from, to)
	if ok && from.Encoding != change.PostgresBinary {
		return convert
	}
	return func([]byte) ([]byte, error) { return nil, value.Unprintable(s.Source.Name, from.Name) }
}

// rejected is the error for a row that has no value for a column of the target, or -1 for the filter.
func (p *Plan) rejected(row change.Row, column int, why error) error {
	if f, ok := errors.AsType[failure](why); absent(why) {
		return p.errPartial()
	} else if ok {
		return p.program.explain(f, p.describe(row))
	} else if change.NotSupported.Matches(why) {
		return why
	}
	to, f := p.Target.Columns[column], p.fields[column]
	switch {
	case f.formula != nil:
		return p.program.explain(failure{f.formula, change.RowRejected.Errorf("column %s of %s is %s, and cannot hold the result%s: %v",
			to.Name, p.Target.Name, to.Type.Name, shown(f.formula.result.Data), why).
			Hintf("If the target's column is what is too small, alter it and run sp_cdc_reassign_table.")}, p.describe(row))
	case f.from < 0:
		return change.TargetNotReady.Errorf("column %s of %s is %s, and cannot hold what the mapping type writes there: %v", to.Name, p.Target.Name, to.Type.Name, why).
			Hintf("Give that column a wider type. %s", datastore.Reassign)
	}
	return change.RowRejected.Errorf("cannot copy %s of %s: column %s of %s is %s, and cannot hold its value%s: %v",
		p.describe(row), p.Source.Name, to.Name, p.Target.Name, to.Type.Name, shown(row[f.from].Data), why).
		Hintf("Correct the value on the source and run sp_cdc_flag_for_refresh. Or give the target's column a type that holds it, such as text, " +
			"and run sp_cdc_reassign_table. Or have such values become NULL, with @on_invalid of sp_cdc_change_mapping, " +
			"or become something else, with an expression in sp_cdc_map_column. Then start the subscription.")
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
	key := p.Source.Identity
	if len(key) == 0 {
		key = p.Source.Key
	}
	return value.NameRow(p.Source, slices.DeleteFunc(slices.Clone(key), func(at int) bool { return slices.Contains(p.excluded, p.Source.Columns[at].Name) }), row)
}
