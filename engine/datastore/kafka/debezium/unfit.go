package debezium

import (
	"errors"
	"fmt"
	"slices"

	"millrace/engine/change"
	"millrace/engine/value"
)

// Why a value does not fit its form.
var (
	errMalformed  = errors.New("it is not a value of that type")
	errNotFinite  = errors.New("it is not a finite number")
	errOutOfRange = errors.New("it is out of range")
	errTooFine    = errors.New("it would be rounded")
	errNoSuchDay  = errors.New("it is not a day of the calendar")
	errDimensions = errors.New("it has more than one dimension")
)

// Nulled returns row with NULL for each value outside the key that a record cannot hold, and how many those are.
// It serves @on_invalid, once AppendValue has failed with change.RowRejected. row itself is not changed.
func (f *Format) Nulled(row change.Row) (_ change.Row, count int) {
	row = slices.Clone(row)
	for at, v := range row {
		if c := &f.columns[at]; v.State == change.Present && !c.inKey {
			if _, err := c.write(nil, v.Data); err != nil {
				row[at] = change.ValueOf(nil)
				count++
			}
		}
	}
	return row, count
}

func (f *Format) errUnfit(row change.Row, at int, data []byte, why error) error {
	const longest = 40
	c, shown := f.table.Columns[at], ""
	if text := value.AsText(c)(data); len(text) <= longest {
		shown = fmt.Sprintf(" %q", text)
	}
	cure := "Correct the value on the source and run sp_cdc_flag_for_refresh. "
	if !f.columns[at].inKey {
		cure += "Or have such values become NULL, with @on_invalid of sp_cdc_change_mapping, or leave the column out, with its @exclude_columns. "
	}
	return change.RowRejected.Errorf("cannot send %s of %s to Kafka: column %s is %s, and a record cannot hold its value%s: %v",
		f.Describe(row), f.origin.Table, c.Name, c.Type.Name, shown, why).Hintf("%sThen start the subscription.", cure)
}

func (f *Format) errAbsent(at int) error {
	return change.SourceNotReady.Errorf("a row of %s was logged without its value for column %s, which its record needs", f.origin.Table, f.table.Columns[at].Name).
		Hintf("Have the source log whole rows, with REPLICA IDENTITY FULL or binlog_row_image = FULL. Then run sp_cdc_flag_for_refresh, and start the subscription.")
}

// Describe names a row by its key, for a message.
func (f *Format) Describe(row change.Row) string {
	return value.NameRow(f.table, f.table.Identity, row)
}
