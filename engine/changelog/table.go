package changelog

import (
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"millrace/engine/change"
)

// Record is a change with its place in the log.
type Record struct {
	change.Change
	LSN     change.LSN
	Ordinal uint64
}

// TableReader reads one table's changes as they were when it was opened, whatever is trimmed since.
// It leaves out foreign keys' actions, which are no rows.
type TableReader struct {
	definitions
	table change.TableID
	it    *pebble.Iterator

	within  Range
	reverse bool
	more    bool
	// These are used again for each block.
	data    []byte
	records []Record
	values  change.Row
}

// ReadTable returns a reader that must be positioned with Seek, and closed.
func (l *Log) ReadTable(table change.TableID) (*TableReader, error) {
	it, err := l.db.NewIter(&pebble.IterOptions{
		LowerBound: l.keys.numbered(blockKey, uint64(table)), UpperBound: l.keys.blocksEnd(table),
	})
	return &TableReader{definitions: newDefinitions(l), table: table, it: it}, err
}

// Seek starts on a range, which must not go beyond the head.
func (r *TableReader) Seek(within Range, reverse bool) {
	r.within, r.reverse = within, reverse
	// A block is named by its segment's last transaction, so the first one past the range can still reach into it.
	switch {
	case within.To.Before(within.From):
		r.more = false
	case reverse:
		r.more = r.it.SeekGE(r.log.keys.block(r.table, place{lsn: within.To.Next()})) || r.it.Last()
	default:
		r.more = r.it.SeekGE(r.log.keys.block(r.table, place{lsn: within.From}))
	}
}

// Next returns some further records, or none at the end. They are valid until the next call.
func (r *TableReader) Next() ([]Record, error) {
	for r.records = r.records[:0]; r.more && len(r.records) == 0; {
		last := lsnOf(r.it.Key())
		if last.Before(r.within.From) {
			break
		}
		value, err := r.it.ValueAndErr()
		if err != nil {
			return nil, readError(err)
		}
		if r.data, err = r.log.readBlock(r.data, r.it.Key(), value, r.inView); err != nil {
			return nil, err
		}
		if err := r.decode(last.Epoch); err != nil {
			return nil, err
		}
		if r.reverse {
			slices.Reverse(r.records)
			r.more = r.it.Prev()
		} else {
			r.more = !r.within.To.Before(last) && r.it.Next()
		}
	}
	if err := r.it.Error(); err != nil {
		return nil, readError(err)
	}
	return r.records, nil
}

func (r *TableReader) inView(options *pebble.IterOptions) (*pebble.Iterator, error) {
	return r.it.Clone(pebble.CloneOptions{IterOptions: options})
}

func (r *TableReader) decode(epoch uint16) error {
	r.values = r.values[:0]
	row := func(d *decoder, width int) change.Row {
		start := len(r.values)
		r.values = append(r.values, make(change.Row, width)...)
		return d.row(r.values[start:len(r.values):len(r.values)])
	}
	d := newDecoder(r.data)
	for len(d.rest) > 0 {
		counter, ordinal, op, definition := d.header()
		record := Record{LSN: change.LSN{Epoch: epoch, Counter: counter}, Ordinal: ordinal}
		if d.err != nil || r.within.To.Before(record.LSN) {
			break
		}
		var err error
		if record.Table, err = r.definition(definition); err != nil {
			return err
		}
		if record.Op = op; record.Op.HasOld() {
			record.Old = row(d, len(record.Table.Columns))
		}
		if record.Op.HasNew() {
			record.New = row(d, len(record.Table.Columns))
		}
		if record.LSN.Before(r.within.From) {
			r.values = r.values[:0]
		} else if record.Op != change.Action {
			r.records = append(r.records, record)
		}
	}
	return d.err
}

// Close releases what the reader kept from being freed.
func (r *TableReader) Close() (err error) {
	closeIter(r.it, &err)
	return err
}
