package postgres

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/jackc/pglogrepl"

	"millrace/engine/change"
)

var errCutShort = errors.New("it is cut short")

// tuples reads a message in place. pglogrepl would allocate for every value, and trusts the counts that it reads.
type tuples struct {
	rest []byte
	bad  bool
}

func (t *tuples) take(n int) []byte {
	if n > len(t.rest) {
		t.rest, t.bad = nil, true
		return make([]byte, 4)
	}
	taken := t.rest[:n:n]
	t.rest = t.rest[n:]
	return taken
}

func (t *tuples) byte() byte     { return t.take(1)[0] }
func (t *tuples) uint32() uint32 { return binary.BigEndian.Uint32(t.take(4)) }

func (t *tuples) text() string {
	text, rest, ended := bytes.Cut(t.rest, []byte{0})
	t.rest, t.bad = rest, t.bad || !ended
	return string(text)
}

func (t *tuples) relation() *pglogrepl.RelationMessage {
	m := &pglogrepl.RelationMessage{RelationID: t.uint32(), Namespace: t.text(), RelationName: t.text(), ReplicaIdentity: t.byte()}
	m.ColumnNum = binary.BigEndian.Uint16(t.take(2))
	for len(m.Columns) < int(m.ColumnNum) && !t.bad {
		m.Columns = append(m.Columns, &pglogrepl.RelationMessageColumn{Flags: t.byte(), Name: t.text(), DataType: t.uint32(), TypeModifier: int32(t.uint32())})
	}
	return m
}

// truncated returns the relations that a Truncate message lists after its options.
func (t *tuples) truncated() (relations []uint32) {
	count := int(t.uint32())
	for t.byte(); len(relations) < count && !t.bad; {
		relations = append(relations, t.uint32())
	}
	return relations
}

// read fills row from one tuple. In a key-only tuple the other columns read as NULL, and are left absent.
func (t *tuples) read(b *binding, row change.Row, keyOnly, isBinary bool) {
	const header = 5 // a value's kind and length
	if int(binary.BigEndian.Uint16(t.take(2))) != len(b.columns) {
		t.bad = true
		return
	}
	rest := t.rest
	for i, at := range b.columns {
		if len(rest) == 0 {
			t.bad = true
			return
		}
		var v change.Value
		switch kind := rest[0]; {
		case kind == 'u':
			rest = rest[1:]
		case kind == 'n':
			v.State, rest = change.Null, rest[1:]
		case kind != 'b' && kind != 't', at >= 0 && (kind == 'b') != isBinary,
			len(rest) < header || int(binary.BigEndian.Uint32(rest[1:])) > len(rest)-header:
			t.bad = true
			return
		default:
			end := header + int(binary.BigEndian.Uint32(rest[1:]))
			v, rest = change.Value{Data: rest[header:end:end], State: change.Present}, rest[end:]
		}
		if at >= 0 && (!keyOnly || b.isKey(i)) {
			row[at] = v
		}
	}
	t.rest = rest
}
