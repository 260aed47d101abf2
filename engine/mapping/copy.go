package mapping

import (
	"slices"
	"time"

	"millrace/engine/change"
	"millrace/engine/value"
)

// Copied returns the target's row for one that a refresh has read, or nil if the filter leaves it out.
func (p *Plan) Copied(source change.Row, at time.Time) (change.Row, error) {
	return p.row(source, nil, entry{kind: refreshed, txn: change.Txn{Time: at}})
}

// ForLoad makes a plan fit only for Copied, and quicker at it: each row is valid just until the next. Rows that go from
// MySQL to PostgreSQL come out in binary, if all their values can.
func (p *Plan) ForLoad() {
	p.reused = make(change.Row, len(p.fields))
	target, fields := *p.Target, slices.Clone(p.fields)
	target.Columns = slices.Clone(target.Columns)
	for i := range fields {
		f := &fields[i]
		if f.from < 0 || f.convert == nil {
			return
		}
		if f.convert = value.Packer(p.Source.Columns[f.from], target.Columns[i]); f.convert == nil {
			return
		}
		target.Columns[i].Encoding = change.PostgresBinary
	}
	p.Target, p.fields = &target, fields
}
