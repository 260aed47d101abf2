// Package changetable reads a capture instance's changes from the change log, as the rows of
// SQL Server's change tables and change functions.
//
// Nothing is stored twice: a change table is a way of looking at its table's blocks. A reader
// takes its view of the log before it checks its range, so cleanup never shortens an answer.
package changetable

import (
	"cmp"
	"encoding/binary"
	"slices"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/changelog"
)

// Operation is the value of __$operation.
type Operation int32

// The operations.
const (
	Delete       Operation = 1
	Insert       Operation = 2
	BeforeUpdate Operation = 3
	AfterUpdate  Operation = 4
	Merge        Operation = 5
)

// Row is a row of a change table.
type Row struct {
	LSN change.LSN
	// Command counts from 1 in each transaction.
	Command   uint64
	Operation Operation
	Mask      Mask
	// Values has a value for each captured column. One that was dropped or is generated is absent.
	Values change.Row
	layout *layout
}

// Sequence returns __$seqval, which rises through the whole change table.
func (r *Row) Sequence() (seqval [change.LSNSize]byte) {
	binary.BigEndian.PutUint64(seqval[:], r.LSN.Counter<<16)
	binary.BigEndian.PutUint32(seqval[6:], uint32(r.Command))
	return seqval
}

// Mask is one big-endian number, in which the first captured column is the lowest bit.
type Mask []byte

func (m Mask) set(column int) { m[len(m)-1-column/8] |= 1 << (column % 8) }

// Has reports whether the bit of a column, counted from 1, is set.
func (m Mask) Has(ordinal int64) bool {
	return ordinal >= 1 && ordinal <= int64(len(m))*8 && m[int64(len(m))-1-(ordinal-1)/8]&(1<<((ordinal-1)%8)) != 0
}

// Reader reads one instance's change table. It must be closed.
type Reader struct {
	// Instance is as it was when the Reader was opened, and Max is the database's maximum LSN then.
	Instance catalog.Instance
	Max      change.LSN

	log     *changelog.TableReader
	reverse bool
	records []changelog.Record
	// layout is that of the last record.
	layout *layout

	all, changed Mask
	rows         [2]Row
	queued       []Row
}

// Open returns a Reader of the instance that current looks up. It has no rows until Seek.
func Open(log *changelog.Log, table change.TableID, current func() (catalog.Instance, error)) (*Reader, error) {
	// In this order, the view has every change up to the maximum and from the minimum.
	last, _, err := log.LastCommit()
	if err != nil {
		return nil, err
	}
	r := &Reader{Max: last.LSN}
	if r.log, err = log.ReadTable(table); err != nil {
		return nil, err
	}
	if r.Instance, err = current(); err != nil {
		_ = r.Close()
		return nil, err
	}
	width := len(r.Instance.Columns)
	r.all, r.changed = make(Mask, (width+7)/8), make(Mask, (width+7)/8)
	for i := range width {
		r.all.set(i)
	}
	r.rows[0].Values, r.rows[1].Values = make(change.Row, width), make(change.Row, width)
	return r, nil
}

// Close releases the Reader's view of the log.
func (r *Reader) Close() error { return r.log.Close() }

// Seek starts on the rows that the change table has within a range.
func (r *Reader) Seek(within changelog.Range, reverse bool) {
	if within.From.Before(r.Instance.Start) {
		within.From = r.Instance.Start
	}
	if r.Max.Before(within.To) {
		within.To = r.Max
	}
	r.log.Seek(within, reverse)
	r.reverse, r.records, r.queued = reverse, nil, nil
}

// Next returns the next row, or nil at the end. It is valid until the next call.
func (r *Reader) Next() (*Row, error) {
	for len(r.queued) == 0 {
		if len(r.records) == 0 {
			var err error
			if r.records, err = r.log.Next(); len(r.records) == 0 {
				return nil, err
			}
		}
		record := &r.records[0]
		r.records = r.records[1:]
		if r.queued = r.rows[:r.expand(record)]; r.reverse {
			slices.Reverse(r.queued)
		}
	}
	row := &r.queued[0]
	r.queued = r.queued[1:]
	return row, nil
}

// expand puts a record's rows into r.rows, and returns how many there are.
func (r *Reader) expand(record *changelog.Record) int {
	if r.layout == nil || record.Table != r.layout.table {
		r.layout = newLayout(&r.Instance, record.Table)
	}
	first, second := &r.rows[0], &r.rows[1]
	switch record.Op {
	case change.Insert:
		r.fill(first, record, Insert, record.New)
		return 1
	case change.Delete:
		r.fill(first, record, Delete, record.Old)
		return 1
	case change.Update:
		r.fill(first, record, Delete, record.Old)
		r.fill(second, record, Insert, record.New)
	default:
		return 0
	}

	clear(r.changed)
	rows, rekeyed := 0, false
	for i, after := range second.Values {
		if after.State == change.Absent {
			second.Values[i] = first.Values[i]
		} else if !after.Same(first.Values[i]) {
			r.changed.set(i)
			rows, rekeyed = 2, rekeyed || slices.Contains(r.Instance.Key, i)
		}
	}
	if !rekeyed {
		first.Operation, second.Operation, first.Mask, second.Mask = BeforeUpdate, AfterUpdate, r.changed, r.changed
	}
	return rows
}

func (r *Reader) fill(row *Row, record *changelog.Record, operation Operation, image change.Row) {
	row.LSN, row.Command, row.Operation, row.Mask, row.layout = record.LSN, record.Ordinal+1, operation, r.all, r.layout
	for i := range r.layout.columns {
		c := &r.layout.columns[i]
		if row.Values[i] = (change.Value{}); c.at >= 0 {
			row.Values[i] = image[c.at]
		}
		if c.retype != nil && row.Values[i].State == change.Present {
			row.Values[i].Data = c.retype(row.Values[i].Data)
		}
	}
}

// BadRange is SQL Server's number for every wrong argument to a change function.
var BadRange = change.Code{Number: 313, SQLState: "22023"}

// Check says why a change function cannot answer for a range in full.
func (r *Reader) Check(within changelog.Range) error {
	i := r.Instance
	if within.From.Before(i.Start) || r.Max.Before(within.To) || within.To.Before(within.From) {
		refusal := BadRange.Errorf("the range %s to %s is not valid for capture instance %s, which has %s to %s", within.From, within.To, i.Name, i.Start, r.Max)
		switch {
		case within.From == change.LSN{}:
			return refusal.Hintf("sys.fn_cdc_get_min_lsn gives zero for a name that it does not know. Start from sys.fn_cdc_get_min_lsn('%s').", i.Name)
		case within.From.Before(i.Start):
			return refusal.Hintf("Earlier changes were cleaned up, or never captured. Load the table afresh, or do without them and start from sys.fn_cdc_get_min_lsn('%s').", i.Name)
		case r.Max.Before(within.To):
			return refusal.Hintf("End at sys.fn_cdc_get_max_lsn() at the latest.")
		}
		return refusal.Hintf("The range ends before it starts: nothing has been captured since. Ask again once sys.fn_cdc_get_max_lsn() has moved.")
	}
	for _, ddl := range slices.Backward(i.History) {
		last := cmp.Or(ddl.Through, ddl.LSN)
		if ddl.Break && !last.Before(within.From) && !within.To.Before(ddl.LSN) {
			return BadRange.Errorf("at %s the rows of %s changed without a record in capture instance %s: %s", ddl.LSN, i.Source, i.Name, ddl.Command).
				Hintf("Load the table afresh, and go on from %s.", last.Next())
		}
	}
	return nil
}
