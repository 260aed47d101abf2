package changelog

import (
	"encoding/binary"
	"time"

	"millrace/engine/change"
)

// Every key begins with catalog.LogKeys and the log's UUID. Then:
//
//	'h'                        the head (JSON)
//	'r'                        retention: the floor, the holds and what is kept (JSON)
//	't' table                  what the source last told of a table (JSON)
//	'd' number                 a table definition (JSON)
//	's' LSN ordinal            a segment's index
//	'b' table LSN ordinal      a block: one table's changes within that segment
//	'l' LSN ordinal table at   a slice of a large block, from that byte on
//	'm' LSN                    commits up to that one: n × (LSN time id), fixed in width
//	'n' time LSN               nothing; it finds those commits by the last one's time
//
// A segment is named by its last transaction and the first ordinal that it holds of it.
// Numbers in keys are big-endian; those in the values below are varints.
//
//	index:  version  open  n × (counter offset id time first count)  m × (table bytes changes)
//	block:  version  records…
//	stub:   version  size (8 bytes), in place of a block that is in slices
//	record: counter  ordinal  op  definition  old values…  new values…
//	value:  0 for absent, 1 for NULL, or 2+length and the bytes
const (
	headKey       = 'h'
	retentionKey  = 'r'
	trackedKey    = 't'
	definitionKey = 'd'
	segmentKey    = 's'
	blockKey      = 'b'
	sliceKey      = 'l'
	commitsKey    = 'm'
	timeKey       = 'n'

	blockFormat = 1
	stubFormat  = 2
)

// keyspace is the prefix of one log's keys.
type keyspace string

func (k keyspace) of(kind byte) []byte { return append([]byte(k), kind) }

func (k keyspace) numbered(kind byte, n uint64) []byte {
	return binary.BigEndian.AppendUint64(k.of(kind), n)
}

func (k keyspace) segment(at place) []byte { return at.append(k.of(segmentKey)) }

func (k keyspace) block(table change.TableID, at place) []byte {
	return at.append(k.numbered(blockKey, uint64(table)))
}

// blocksEnd is after every block of a table.
func (k keyspace) blocksEnd(table change.TableID) []byte { return k.block(table, place{lsn: Latest}) }

// place is a change's position: its transaction, and its ordinal there.
type place struct {
	lsn     change.LSN
	ordinal uint64
}

func (p place) append(key []byte) []byte {
	return binary.BigEndian.AppendUint64(p.lsn.Append(key), p.ordinal)
}

// lsnOf returns the LSN in a segment's or a block's key.
func lsnOf(key []byte) change.LSN {
	return change.LSNFromBytes([change.LSNSize]byte(key[len(key)-change.LSNSize-8:]))
}

// index describes a segment: whole transactions in commit order, or one part of a large one.
// Only the first may have begun in an earlier segment.
type index struct {
	// open is set when the last transaction goes on in the next segment.
	open   bool
	txns   []indexedTxn
	blocks []indexedBlock
}

type indexedTxn struct {
	change.Txn
	first, count uint64 // the ordinals that the segment holds
}

type indexedBlock struct {
	table          change.TableID
	bytes, changes uint64
}

func (x *index) place() place {
	last := x.txns[len(x.txns)-1]
	return place{last.LSN, last.first}
}

// has reports whether a transaction goes on from at in this segment.
func (x *index) has(at place) bool {
	i := at.lsn.Counter - x.txns[0].LSN.Counter
	return i < uint64(len(x.txns)) && place{x.txns[i].LSN, x.txns[i].first} == at
}

func (x *index) encode() []byte {
	b := []byte{blockFormat, 0}
	if x.open {
		b[1] = 1
	}
	b = appendNumbers(b, uint64(len(x.txns)))
	for _, t := range x.txns {
		b = appendNumbers(b, t.LSN.Counter, uint64(t.Offset), t.ID, uint64(t.Time.UnixMicro()), t.first, t.count)
	}
	b = appendNumbers(b, uint64(len(x.blocks)))
	for _, block := range x.blocks {
		b = appendNumbers(b, uint64(block.table), block.bytes, block.changes)
	}
	return b
}

func decodeIndex(key, value []byte) (*index, error) {
	d := newDecoder(value)
	x := &index{open: d.number() == 1}
	x.txns = make([]indexedTxn, d.count())
	for i := range x.txns {
		t := &x.txns[i]
		t.LSN = change.LSN{Epoch: lsnOf(key).Epoch, Counter: d.number()}
		t.Offset, t.ID, t.Time = change.Offset(d.number()), d.number(), time.UnixMicro(int64(d.number()))
		t.first, t.count = d.number(), d.number()
		if t.count == 0 || t.count > maxSegmentChanges {
			d.fail()
		}
	}
	x.blocks = make([]indexedBlock, d.count())
	for i := range x.blocks {
		x.blocks[i] = indexedBlock{change.TableID(d.number()), d.number(), d.number()}
	}
	if len(x.txns) == 0 {
		d.fail()
	}
	return x, d.err
}

func appendRecord(b []byte, at place, definition uint64, c change.Change) []byte {
	b = appendNumbers(b, at.lsn.Counter, at.ordinal, uint64(c.Op), definition)
	return appendRow(appendRow(b, c.Old), c.New)
}

func appendRow(b []byte, row change.Row) []byte {
	for _, v := range row {
		b = v.Append(b)
	}
	return b
}

func appendNumbers(b []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		b = binary.AppendUvarint(b, n)
	}
	return b
}
