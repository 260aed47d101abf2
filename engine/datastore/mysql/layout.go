package mysql

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/value"
)

// layout is how rows of one description go into one target table.
type layout struct {
	rows   *change.Table
	target *relation
	name   string // quoted
	// fields has an entry for each column of rows.
	fields []field
	// upserts is set if a row's identity is the only way for it to collide with another.
	upserts bool
	// indexed is set if a unique index finds a row by its identity.
	indexed bool
}

// field is the target's column for some values.
type field struct {
	change.Column
	quoted string
	class  class
	// blankIsInvalid is set for an enum without the label ''. It can still hold that, as the mark of an invalid label.
	blankIsInvalid bool
}

// columns returns the target's, in the order of the rows' own.
func (l *layout) columns() []change.Column {
	columns := make([]change.Column, len(l.fields))
	for i, f := range l.fields {
		columns[i] = f.Column
	}
	return columns
}

// Accepts implements datastore.Target.
func (d *Datastore) Accepts(ctx context.Context, table *change.Table) (err error) {
	defer d.explain(&err, change.TargetNotReady)
	_, err = read(ctx, d, func(ctx context.Context, c *conn) (*layout, error) { return c.layOut(ctx, table) })
	return err
}

func (c *conn) layOut(ctx context.Context, rows *change.Table) (*layout, error) {
	refuse := func(cause, cure string, args ...string) error {
		return change.TargetNotReady.Errorf("cannot write to %s: %s", rows.Name, cause).Hintf("%s%s", cure, strings.Join(args, ""))
	}
	r, err := c.describe(ctx, rows.Name)
	if err != nil {
		return nil, err
	} else if r == nil {
		return nil, datastore.NoTarget(rows.Name)
	}
	l := &layout{rows: rows, target: r, name: quoteTable(rows.Name)}
	if !r.transactional {
		return nil, refuse("its engine, "+r.engine+", does not commit with the bookmark", "Run on the target: ALTER TABLE ", l.name, " ENGINE = InnoDB")
	}
	triggers, err := c.ask(ctx, "SELECT TRIGGER_NAME FROM information_schema.TRIGGERS WHERE EVENT_OBJECT_SCHEMA = "+
		literal(rows.Name.Schema)+" AND EVENT_OBJECT_TABLE = "+literal(rows.Name.Name))
	if err != nil {
		return nil, err
	} else if len(triggers) > 0 {
		return nil, refuse("its trigger "+triggers[0][0]+" would fire again for replicated rows, and the server cannot silence it",
			"Run on the target: DROP TRIGGER ", quote(rows.Name.Schema), ".", quote(triggers[0][0]))
	}
	for _, from := range rows.Columns {
		at := columnLike(&r.Table, from.Name)
		if at < 0 {
			return nil, refuse("it has no column "+from.Name, "Put the column back. ", datastore.Reassign)
		}
		to := r.Columns[at]
		if from.Generated == "" && (to.Generated != "" || !holds(from, to)) {
			return nil, refuse(fmt.Sprintf("its column %s is %s, which cannot hold every %s exactly", to.Name, either(to.Generated != "", "generated", to.Type.Name), from.Type.Name),
				"On the target, change that column to ", from.Type.Name, ". ", datastore.Reassign)
		}
		class := classOf(to.Type)
		l.fields = append(l.fields, field{to, quote(to.Name), class, class == enumClass && !slices.Contains(labelsOf(to.Type), "")})
	}
	l.upserts = len(r.Unique) == 1 && slices.Equal(slices.Sorted(slices.Values(r.Names(r.Unique[0].Columns))), slices.Sorted(slices.Values(rows.Names(rows.Identity))))
	l.indexed = slices.ContainsFunc(r.Unique, func(index change.Index) bool {
		return !slices.ContainsFunc(index.Columns, func(at int) bool {
			return !slices.ContainsFunc(rows.Identity, func(i int) bool { return l.fields[i].Name == r.Columns[at].Name })
		})
	})
	return l, nil
}

// holds reports whether the server either stores a column's values exactly in another, or warns. It rounds
// floats and times without a word, and pads or trims fixed-length strings.
func holds(from, to change.Column) bool {
	have, want := classOf(from.Type), classOf(to.Type)
	switch first := keyword(to.Type); {
	case from.Type.Name == to.Type.Name:
		return true
	case want == exactClass:
		_, scale := sizes(from.Type)
		return have == exactClass && first != "year" && (scale == 0 || first == "decimal")
	case want == textClass && first != "char":
		return have == textClass || have == enumClass || have == setClass || have == jsonClass || have == addressClass || keyword(from.Type) == "decimal"
	case want == bytesClass && (first == "varbinary" || unbounded(to.Type)):
		return have == bytesClass
	case want == floatClass || want == doubleClass:
		return have == want && !strings.Contains(to.Type.Name, ",")
	case first == "char" || want == jsonClass:
		return keyword(from.Type) == first || want == jsonClass && have == textClass
	case want == enumClass || want == setClass:
		labels := labelsOf(to.Type)
		return have == want && !slices.ContainsFunc(labelsOf(from.Type), func(label string) bool { return !slices.Contains(labels, label) })
	}
	return have == want && want == timeClass && value.Widens(from, to)
}
