package datastore

import "millrace/engine/change"

// Take reads rows until enough says so of one, and then reports that there may be more, or else to the end.
// The row that was enough may be huge, so it is not copied, and is valid only until next is called again.
func (next Rows) Take(enough func(change.Row) bool) (taken []change.Row, more bool, _ error) {
	for {
		row, err := next()
		if row == nil || err != nil {
			return taken, false, err
		}
		if enough(row) {
			return append(taken, row), true, nil
		}
		taken = append(taken, row.Clone())
	}
}

// InBatches gives send all the rows, as inserts, whenever they come to so many bytes with overhead for each value. It must not keep them.
func (next Rows) InBatches(table *change.Table, bytes, overhead int, send func(inserts []change.Change) error) error {
	var inserts []change.Change
	for {
		size := 0
		rows, more, err := next.Take(func(row change.Row) bool {
			size += row.Size() + overhead*len(row)
			return size >= bytes
		})
		if len(rows) == 0 || err != nil {
			return err
		}
		for _, row := range rows {
			inserts = append(inserts, change.Change{Table: table, Op: change.Insert, New: row})
		}
		if err := send(inserts); err != nil || !more {
			return err
		}
		clear(inserts)
		inserts = inserts[:0]
	}
}

// AsBeforeImages returns a change for each key, which finds its row as a delete would.
func AsBeforeImages(keys []change.Row) []change.Change {
	changes := make([]change.Change, len(keys))
	for i, key := range keys {
		changes[i].Old = key
	}
	return changes
}
