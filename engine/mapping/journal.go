package mapping

import (
	"cmp"
	"slices"
	"time"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/value"
)

// entry is what is known of a row image beside its values.
type entry struct {
	kind string
	txn  change.Txn
	// finding is set for an image that only finds a row.
	finding bool
}

// entries returns those of a change's before and after images.
func entries(op change.Op, txn change.Txn) (old, next entry) {
	if op == change.Update {
		return entry{kind: oldImage, txn: txn}, entry{kind: newImage, txn: txn}
	}
	return entry{kind: deleted, txn: txn}, entry{kind: inserted, txn: txn}
}

// IBM's codes for the kinds of entry.
const (
	inserted   = "PT"
	oldImage   = "UB"
	newImage   = "UP"
	deleted    = "DL"
	entered    = "FI"
	left       = "FD"
	refreshed  = "RR"
	cleared    = "CR"
	refreshing = "RS"
)

// journalColumn is a column that a mapping type fills by itself. Its values begin as those of an embedded column.
type journalColumn struct {
	journal catalog.Journal
	name    string
	typ     string
	// postgres is its type on PostgreSQL, where that is not typ's counterpart.
	postgres *change.Type
}

var journalColumns = map[catalog.MappingType][]journalColumn{
	catalog.LiveAudit: {
		{journal: catalog.EntryType, name: "audtype", typ: "varchar(2)"},
		{catalog.Timestamp, "audtime", "datetime(6)", &change.Type{Name: timestampTZ, Base: timestampTZ, Modifier: -1}},
		{journal: catalog.User, name: "auduser", typ: "varchar(128)"},
	},
	catalog.SoftDelete: {{journal: catalog.Deleted, name: "is_deleted", typ: "tinyint(1)"}},
}

const timestampTZ = "timestamp with time zone"

func (j journalColumn) source() change.Column {
	return change.Column{Name: j.name, Type: change.Type{Name: j.typ, Modifier: -1}, Encoding: change.MySQLText}
}

// target returns the column as it is created.
func (j journalColumn) target(text change.Encoding) change.Column {
	c := j.source()
	if text == change.MySQLText {
		c.Type = value.TypeOf(value.Of(c).Type)
		return c
	}
	if c = value.Counterpart(c); j.postgres != nil {
		c.Type = *j.postgres
	}
	return c
}

func journalColumnFor(journal catalog.Journal) journalColumn {
	all := slices.Concat(journalColumns[catalog.LiveAudit], journalColumns[catalog.SoftDelete])
	return all[slices.IndexFunc(all, func(j journalColumn) bool { return j.journal == journal })]
}

// journalValue returns the way to a journal column's values. A time is cut to what the column holds.
func journalValue(journal catalog.Journal, to change.Column) func(entry) (change.Value, error) {
	convert, _ := value.Converter(journalColumnFor(journal).source(), to)
	unit := value.Resolution(to)
	return func(e entry) (v change.Value, err error) {
		text := []byte(e.kind)
		switch {
		case journal == catalog.User: // no source logs it
			return change.ValueOf(nil), nil
		case journal == catalog.Timestamp:
			text = e.txn.Time.UTC().Truncate(unit).AppendFormat(nil, "2006-01-02 15:04:05.000000")
		case journal == catalog.Deleted && e.kind == deleted:
			text = []byte("1")
		case journal == catalog.Deleted:
			text = []byte("0")
		}
		v.Data, err = convert(text)
		v.State = change.Present
		return v, err
	}
}

// audit appends a row for each image of c that passes the filter.
func (p *Plan) audit(out []change.Change, c change.Change, txn change.Txn) ([]change.Change, error) {
	if c.Op == change.Truncate {
		return p.appendMarker(out, entry{kind: cleared, txn: txn})
	}
	old, next := entries(c.Op, txn)
	was, errOld := p.admits(c.Old, c.Old, old)
	is, errNew := p.admits(c.New, c.Old, next)
	if err := cmp.Or(errOld, errNew); err != nil {
		return out, err
	}
	if c.Op == change.Update && was != is {
		old.kind, next.kind = left, entered
	}
	add := func(image change.Row, e entry, before bool) error {
		if p.program != nil {
			p.program.load(image, c.Old, e, before)
		}
		row, err := p.fill(image, e)
		if err == nil && row.Partial() {
			err = p.errPartial()
		}
		out = append(out, change.Change{Table: p.Target, Op: change.Insert, New: row})
		return err
	}
	var err error
	if was {
		err = add(c.Old, old, true)
	}
	if is && err == nil {
		err = add(c.New, next, false)
	}
	return out, err
}

// ofJournal reports whether a field's values come from the journal, and from no column.
func (f *field) ofJournal() bool {
	return f.journal != nil || f.formula != nil && f.formula.volatile && len(f.formula.reads) == 0
}

// journalOnly returns a target row that has the journal's values, and other in the rest. It is nil without such columns.
func (p *Plan) journalOnly(e entry, other change.State) (row change.Row, err error) {
	if !slices.ContainsFunc(p.fields, func(f field) bool { return f.ofJournal() }) {
		return nil, nil
	}
	if row = make(change.Row, len(p.fields)); p.program != nil {
		p.program.load(nil, nil, e, false)
	}
	for i := range p.fields {
		switch f := &p.fields[i]; {
		case f.journal != nil:
			row[i], err = f.journal(e)
		case f.ofJournal():
			row[i], err = p.program.value(f.formula)
		default:
			row[i].State = other
		}
		if err == nil && row[i].State == change.Present {
			err = p.finish(&p.fields[i], &row[i], e.finding)
		}
		if err != nil {
			return nil, p.rejected(nil, i, err)
		}
	}
	return row, nil
}

// appendMarker adds an audit row for something that happened to the whole table.
func (p *Plan) appendMarker(out []change.Change, e entry) ([]change.Change, error) {
	row, err := p.journalOnly(e, change.Null)
	if row == nil {
		return out, err
	}
	return append(out, change.Change{Table: p.Target, Op: change.Insert, New: row}), nil
}

// Flag returns the values that mark a row of a soft_delete target as deleted. The others are absent.
func (p *Plan) Flag(txn change.Txn) (change.Row, error) {
	return p.journalOnly(entry{kind: deleted, txn: txn}, change.Absent)
}

// Restart returns what comes before a refresh's rows in a target that keeps its history. An audit
// table is told of the refresh only if it takes a row of NULLs.
func (p *Plan) Restart(target *change.Table, started time.Time) ([]change.Change, error) {
	if p.Type == catalog.SoftDelete {
		return []change.Change{{Table: p.Target, Op: change.Truncate}}, nil
	}
	for i, f := range p.fields {
		if at := target.ColumnNamed(p.Target.Columns[i].Name); at >= 0 && !f.ofJournal() && target.Columns[at].NotNull {
			return nil, nil
		}
	}
	return p.appendMarker(nil, entry{kind: refreshing, txn: change.Txn{Time: started}})
}
