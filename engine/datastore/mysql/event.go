package mysql

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	protocol "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
	"github.com/klauspost/compress/zstd"

	"millrace/engine/change"
)

// event is one event of the log, with its header and without its checksum. The library is left to decode
// only those that we want, since it fails on some types of column, in whatever table they are.
type event []byte

const (
	headerSize = replication.EventHeaderSize
	sizeAt     = 9
	flagsAt    = 17
	// tableNumberSize is the length of the number that begins a table map and its row events.
	tableNumberSize = 6
	// queryFieldsSize is the length of the fixed fields that begin a statement's event.
	queryFieldsSize = 13
)

func (e event) kind() replication.EventType { return replication.EventType(e[4]) }
func (e event) body() []byte                { return e[headerSize:] }
func (e event) has(flag uint16) bool        { return binary.LittleEndian.Uint16(e[flagsAt:])&flag != 0 }

// bare returns an event that the library has left undecoded.
func bare(raw *replication.BinlogEvent, body []byte) event {
	e := event(raw.RawData[:headerSize+len(body)])
	binary.LittleEndian.PutUint32(e[sizeAt:], uint32(len(e)))
	return e
}

func isRows(kind replication.EventType) bool {
	return kind >= replication.WRITE_ROWS_EVENTv1 && kind <= replication.DELETE_ROWS_EVENTv1 ||
		kind >= replication.WRITE_ROWS_EVENTv2 && kind <= replication.DELETE_ROWS_EVENTv2 || kind == replication.PARTIAL_UPDATE_ROWS_EVENT ||
		kind >= replication.MARIADB_WRITE_ROWS_COMPRESSED_EVENT_V1 && kind <= replication.MARIADB_DELETE_ROWS_COMPRESSED_EVENT_V1
}

func tableNumber(e event) uint64 { return protocol.FixedLengthInt(e.body()[:tableNumberSize]) }

func mappedName(e event) change.TableName {
	schema := e.body()[tableNumberSize+2:]
	table := schema[2+int(schema[0]):]
	return change.TableName{Schema: string(schema[1 : 1+int(schema[0])]), Name: string(table[1 : 1+int(table[0])])}
}

// maxEvent is the most that a server sends in one packet, with room for a header.
const maxEvent = 1<<30 + 1<<10

// readEvent returns io.EOF at the end of a run of events. Up to credit bytes are allocated
// on the header's word alone, and more only as they arrive.
func readEvent(r *bufio.Reader, credit int64) (event, error) {
	header, err := r.Peek(headerSize)
	if err != nil {
		return nil, either(len(header) == 0, err, io.ErrUnexpectedEOF)
	}
	size := int64(binary.LittleEndian.Uint32(header[sizeAt:]))
	if size < headerSize || size > max(credit, maxEvent) {
		return nil, fmt.Errorf("one says that it has %d bytes", size)
	}
	if size <= credit {
		e := make(event, size)
		_, err = io.ReadFull(r, e)
		return e, err
	}
	e, err := io.ReadAll(io.LimitReader(r, size))
	if err == nil && int64(len(e)) < size {
		err = io.ErrUnexpectedEOF
	}
	return e, err
}

func eachEvent(from io.Reader, credit int64, take func(event) error) error {
	for r := bufio.NewReader(from); ; {
		e, err := readEvent(r, credit)
		if err == nil {
			err = take(e)
		} else if errors.Is(err, io.EOF) {
			return nil
		} else {
			err = change.Damaged.Errorf("cannot read a transaction's events: %v", err)
		}
		if err != nil {
			return err
		}
	}
}

// unpack passes on the events of a transaction that MySQL has compressed. The payload follows a list of fields that ends in 0.
func unpack(e event, take func(event) error) error {
	rest := e.body()
	for rest[0] != replication.OTW_PAYLOAD_HEADER_END_MARK {
		size, _, n := protocol.LengthEncodedInt(rest[1:])
		rest = rest[1+n:][size:]
	}
	const maxWindow = 128 << 20 // that of the highest level
	r, err := zstd.NewReader(bytes.NewReader(rest[1:]), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	if err != nil {
		return err
	}
	defer r.Close()
	return eachEvent(r, largeEvent, func(inner event) error {
		if inner.kind() == e.kind() { // no server nests them, and one could hold itself
			return cannotDecode(e.kind())
		}
		return take(inner)
	})
}

// deflated returns the part of an event that MariaDB has compressed, if there is one.
func (e event) deflated() []byte {
	body, bitmaps := e.body(), uint64(1)
	switch e.kind() {
	case replication.MARIADB_QUERY_COMPRESSED_EVENT:
		schema, settings := int(body[8]), int(binary.LittleEndian.Uint16(body[11:]))
		return body[queryFieldsSize+settings+schema+1:]
	case replication.MARIADB_UPDATE_ROWS_COMPRESSED_EVENT_V1:
		bitmaps = 2
		fallthrough
	case replication.MARIADB_WRITE_ROWS_COMPRESSED_EVENT_V1, replication.MARIADB_DELETE_ROWS_COMPRESSED_EVENT_V1:
		columns, _, n := protocol.LengthEncodedInt(body[tableNumberSize+2:])
		return body[tableNumberSize+2+n:][bitmaps*((columns+7)/8):]
	}
	return nil
}

// overstated reports whether an event says that it inflates to more than it can. The library would allocate that much first.
func (e event) overstated() bool {
	const bestRatio, maxStated = 1032, math.MaxUint32 // deflate's, and MariaDB's
	data := e.deflated()
	return len(data) > 0 && protocol.BFixedLengthInt(data[1:][:data[0]&7]) > min(maxStated, bestRatio*uint64(len(data)))
}
