package mysql

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"runtime"
	"slices"
	"testing"

	"github.com/go-mysql-org/go-mysql/replication"
	"github.com/klauspost/compress/zstd"

	"millrace/engine/change"
)

func newEvent(kind replication.EventType, parts ...[]byte) event {
	e := slices.Concat(make([]byte, headerSize), slices.Concat(parts...))
	e[4] = byte(kind)
	return stating(uint32(len(e)), e)
}

func stating(size uint32, e event) event {
	binary.LittleEndian.PutUint32(e[sizeAt:], size)
	return e
}

func payload(inner event) event {
	return newEvent(replication.TRANSACTION_PAYLOAD_EVENT, must(zstd.NewWriter(nil)).EncodeAll(inner, []byte{replication.OTW_PAYLOAD_HEADER_END_MARK}))
}

// expectRefusal checks that some reading fails, without having allocated what the event asked for.
func expectRefusal(t *testing.T, name string, read func() error) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err := read()
	runtime.ReadMemStats(&after)
	if took := after.TotalAlloc - before.TotalAlloc; !change.Damaged.Matches(err) && !change.NotSupported.Matches(err) || took > 32<<20 {
		t.Errorf("%s: got %v, after allocating %d bytes", name, err, took)
	}
}

func TestACompressedTransactionIsNotTakenAtItsWord(t *testing.T) {
	for _, size := range []int{100, 3 * largeEvent} {
		inner := newEvent(replication.WRITE_ROWS_EVENTv2, bytes.Repeat([]byte("x"), size))
		var got event
		if err := unpack(payload(inner), func(e event) error { got = e; return nil }); err != nil || !bytes.Equal(got, inner) {
			t.Errorf("an event of %d bytes came back with %d, and %v", len(inner), len(got), err)
		}
	}
	small := func() event { return newEvent(replication.WRITE_ROWS_EVENTv2, []byte("rows")) }
	for name, e := range map[string]event{
		"no size":                 payload(stating(0, newEvent(replication.WRITE_ROWS_EVENTv2))),
		"more than it has":        payload(stating(maxEvent, small())),
		"more than any has":       payload(stating(1<<32-1, small())),
		"one inside another":      payload(payload(small())),
		"a field that leads back": newEvent(replication.TRANSACTION_PAYLOAD_EVENT, binary.LittleEndian.AppendUint64([]byte{1, 0xFE}, 1<<64-10)),
	} {
		expectRefusal(t, name, func() error {
			return guarded(e.kind(), func() error { return unpack(e, func(event) error { return nil }) })
		})
	}
}

func deflate(stated uint32, data []byte) []byte {
	packed := bytes.NewBuffer(binary.BigEndian.AppendUint32([]byte{0x84}, stated))
	w := must(zlib.NewWriterLevel(packed, zlib.BestCompression))
	must(w.Write(data))
	must(0, w.Close())
	return packed.Bytes()
}

func TestACompressedEventIsNotTakenAtItsWord(t *testing.T) {
	events := recorded(true)
	d := must(newDecoder(true, events[0]))
	text := bytes.Repeat([]byte(" "), 1<<20)
	query := func(stated uint32) event {
		return newEvent(replication.MARIADB_QUERY_COMPRESSED_EVENT, []byte{8: 4, 12: 0}, []byte("shop\x00"), deflate(stated, text))
	}
	if q, err := decodeStatement(d, query(uint32(len(text)))); err != nil || q.text != string(text) {
		t.Errorf("a text of %d bytes came back with %d, and %v", len(text), len(q.text), err)
	}
	expectRefusal(t, "a statement", func() error { _, err := decodeStatement(d, query(1<<30)); return err })

	tableMap := events[slices.IndexFunc(events, func(e event) bool { return e.kind() == replication.TABLE_MAP_EVENT })]
	columns := must(d.tableMap(stating(uint32(len(tableMap)-replication.BinlogChecksumLength), tableMap[:len(tableMap)-replication.BinlogChecksumLength]))).ColumnCount
	for kind, images := range map[replication.EventType]int{
		replication.MARIADB_WRITE_ROWS_COMPRESSED_EVENT_V1: 1, replication.MARIADB_UPDATE_ROWS_COMPRESSED_EVENT_V1: 2, replication.MARIADB_DELETE_ROWS_COMPRESSED_EVENT_V1: 1,
	} {
		bitmaps := bytes.Repeat([]byte{0xFF}, images*int((columns+7)/8))
		rows := func(stated int) event { // of NULLs only, so that each image is a bitmap too
			return newEvent(kind, tableMap.body()[:tableNumberSize], []byte{0, 0, byte(columns)}, bitmaps, deflate(uint32(stated), bitmaps))
		}
		if got, err := d.rows(rows(len(bitmaps))); err != nil || len(got.Rows) != images {
			t.Errorf("a true %s gave %v and %v", kind, got, err)
		}
		expectRefusal(t, kind.String(), func() error { _, err := d.rows(rows(1 << 30)); return err })
	}
}
