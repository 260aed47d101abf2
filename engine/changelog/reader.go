package changelog

import (
	"errors"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"millrace/engine/change"
)

// Piece is a transaction, or as much of a large one as a segment holds.
type Piece struct {
	change.Txn
	// Changes has those of the wanted tables, in the source's order. They stay valid, and their values' bytes may be shared.
	Changes []change.Change
	// Last is set on the piece that ends the transaction.
	Last bool
}

// Reader reads transactions in commit order, a segment at a time. Its caller must hold the log.
type Reader struct {
	definitions
	wants func(change.TableID) bool
	next  place
	spare change.Row // rows are cut from this, to save allocations
}

// Read returns a Reader of the transactions after an LSN.
func (l *Log) Read(after change.LSN, wants func(change.TableID) bool) *Reader {
	return &Reader{definitions: newDefinitions(l), wants: wants, next: place{lsn: after.Next()}}
}

// Next returns some further pieces, or none if the reader has passed the given LSN,
// which must not be beyond the head.
func (r *Reader) Next(through change.LSN) ([]Piece, error) {
	if through.Epoch != r.next.lsn.Epoch {
		return nil, ErrOutOfReach
	}
	if through.Before(r.next.lsn) {
		return nil, nil
	}
	x, err := r.log.segmentWith(r.next)
	if err != nil {
		return nil, err
	}
	pieces, err := r.decode(x)
	if err != nil {
		return nil, err
	}
	base := x.txns[0].LSN.Counter
	pieces = pieces[r.next.lsn.Counter-base : min(through.Counter-base+1, uint64(len(pieces)))]
	if last := pieces[len(pieces)-1]; last.Last {
		r.next = place{lsn: last.LSN.Next()}
	} else {
		r.next.ordinal += x.txns[0].count
	}
	return pieces, nil
}

// After returns the transaction that follows an LSN, if there is one yet.
func (l *Log) After(lsn change.LSN) (change.Txn, bool, error) {
	pieces, err := l.Read(lsn, func(change.TableID) bool { return false }).Next(l.Head().LSN)
	if len(pieces) == 0 {
		return change.Txn{}, false, err
	}
	return pieces[0].Txn, true, nil
}

// segmentWith returns the index of the segment in which a transaction goes on from at.
func (l *Log) segmentWith(at place) (x *index, err error) {
	if x := l.recentSegment(at); x != nil {
		return x, nil
	}
	it, err := l.db.NewIter(&pebble.IterOptions{LowerBound: l.keys.segment(at), UpperBound: l.keys.of(segmentKey + 1)})
	if err != nil {
		return nil, err
	}
	defer closeIter(it, &err)
	if !it.First() {
		return nil, ErrOutOfReach
	}
	if x, err = decodeIndex(it.Key(), it.Value()); err != nil {
		return nil, err
	}
	if !x.has(at) {
		return nil, ErrOutOfReach
	}
	return x, nil
}

// recentSegment spares a reader that keeps up a search through every level of the store. It returns nil if in any doubt.
func (l *Log) recentSegment(at place) *index {
	l.mu.Lock()
	hint := l.recent[at.lsn.Counter%recentSegments]
	l.mu.Unlock()
	if hint.from != at {
		return nil
	}
	key := l.keys.segment(hint.name)
	value, closer, err := l.db.Get(key)
	if err != nil {
		return nil
	}
	defer closer.Close()
	if x, err := decodeIndex(key, value); err == nil && x.has(at) {
		return x
	}
	return nil
}

// decode merges a segment's wanted blocks. Every record says where it belongs, so it is put
// straight into its slot, and the slots of unwanted tables are squeezed out afterwards.
func (r *Reader) decode(x *index) ([]Piece, error) {
	pieces := make([]Piece, len(x.txns))
	total := uint64(0)
	for i, t := range x.txns {
		pieces[i] = Piece{Txn: t.Txn, Last: i < len(x.txns)-1 || !x.open}
		total += t.count
	}
	blocks := slices.DeleteFunc(x.blocks, func(b indexedBlock) bool { return !r.wants(b.table) })
	if len(blocks) == 0 {
		return pieces, nil
	}
	slots := make([]change.Change, total)
	for i, t := range x.txns {
		pieces[i].Changes, slots = slots[:t.count:t.count], slots[t.count:]
	}
	for _, b := range blocks {
		key := r.log.keys.block(b.table, x.place())
		value, closer, err := r.log.db.Get(key)
		if errors.Is(err, pebble.ErrNotFound) {
			return nil, damaged("a block is missing")
		} else if err != nil {
			return nil, readError(err)
		}
		data, err := r.log.sharedBlock(key, value)
		if err := errors.Join(err, closer.Close()); err != nil {
			return nil, err
		}
		if err := r.decodeBlock(data, b.changes, x, pieces); err != nil {
			return nil, err
		}
		if len(data) > segmentBytes/8 {
			r.spare = nil // the rows that were cut from it would keep their block for as long as the next ones live
		}
	}
	for i := range pieces {
		pieces[i].Changes = slices.DeleteFunc(pieces[i].Changes, func(c change.Change) bool { return c.Table == nil })
	}
	return pieces, nil
}

func (r *Reader) decodeBlock(data []byte, changes uint64, x *index, pieces []Piece) error {
	d := newDecoder(data)
	for range changes {
		counter, ordinal, op, definition := d.header()
		txn := counter - x.txns[0].LSN.Counter
		if txn >= uint64(len(pieces)) || ordinal-x.txns[txn].first >= x.txns[txn].count || op < uint64(change.Insert) || op > uint64(change.Action) {
			d.fail()
		}
		if d.err != nil {
			break
		}
		table, err := r.definition(definition)
		if err != nil {
			return err
		}
		c := change.Change{Table: table, Op: change.Op(op)}
		if c.Op.HasOld() {
			c.Old = d.row(r.newRow(len(table.Columns)))
		}
		if c.Op.HasNew() {
			c.New = d.row(r.newRow(len(table.Columns)))
		}
		pieces[txn].Changes[ordinal-x.txns[txn].first] = c
	}
	if len(d.rest) > 0 {
		d.fail()
	}
	return d.err
}

func (r *Reader) newRow(width int) change.Row {
	if len(r.spare) <= width { // never nil, even for a table without columns
		r.spare = make(change.Row, max(width, 512))
	}
	row := r.spare[:width:width]
	r.spare = r.spare[width:]
	return row
}
